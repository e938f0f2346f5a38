"""The similarity of participants, from their outputs at common probe points."""

import numpy as np
import torch

from pyclobe.search.geometry import clip_to_finite
from pyclobe.utils.progress import iterate_slices

_EMBEDDING_SIZE = 8
_MIN_RELATIVE_VARIATION = 1e-6  # keeps the rounding errors of equal participants near 0
_NEIGHBOR_COUNT = 32
_PARTICIPANTS_PER_CHUNK = 1024


def embed_participants(probe_outputs: np.ndarray) -> np.ndarray:
    """Return the principal components of (participants, outputs) values, the first with SD 1."""
    values = clip_to_finite(np.nan_to_num(probe_outputs))
    left, singular_values, _ = np.linalg.svd(values - values.mean(0), full_matrices=False)
    scale = max(singular_values[0], _MIN_RELATIVE_VARIATION * float(np.linalg.norm(values))) or 1
    components = left * (singular_values / scale * len(values) ** 0.5)
    return np.asarray(components[:, : min(_EMBEDDING_SIZE, len(values) - 1)], np.float32)


def find_neighbors(embeddings: np.ndarray) -> np.ndarray:
    """Return the indices of each participant's nearest other participants, the nearest first."""
    points = torch.from_numpy(embeddings)
    count = min(_NEIGHBOR_COUNT, len(embeddings) - 1)
    parts = []
    for span in iterate_slices(len(points), _PARTICIPANTS_PER_CHUNK):
        distances = torch.cdist(points[span], points)
        distances.diagonal(span.start).fill_(torch.inf)
        parts.append(distances.topk(count, largest=False).indices)
    return torch.cat(parts).numpy()
