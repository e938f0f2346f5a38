"""Text labels of patterns."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from torch import Tensor

from pyclobe.ordinal.triangle import antisymmetrize, get_numpy_cell_indices
from pyclobe.utils.memory import get_chunk_size
from pyclobe.utils.progress import iterate_slices

# A label is a sequence of words. Each word is one stimulus name in one of these templates.
_TEMPLATES = ("{}", " > {}", " ~ {}", "({}", " > ({}", " but {}", ", {}", " > {})")
_FIRST, _LOWER, _TIED, _OPENS, _, _BUT, _AND, _CLOSES = range(len(_TEMPLATES))


def format_labels(matrices: Tensor, names: Sequence[str]) -> list[str]:
    """Return a label for each pattern, which determines all of its cells.

    Tiers are joined by ">", and the stimuli in a tier by "~". Any two in a tier are tied, except
    for the pairs after "but": `D > (A ~ B ~ C but A > C)`.
    """
    vocabulary = np.array([s.format(name) for s in _TEMPLATES for name in names], object)
    lengths = np.array([len(word) for word in vocabulary])
    labels: list[str] = []
    for span in iterate_slices(
        len(matrices), get_chunk_size(len(names) ** 2, matrices.device), "Labelling"
    ):
        words, starts = _compute_word_indices(antisymmetrize(matrices[span]).cpu().numpy())
        text = "".join(vocabulary.take(words).tolist())
        ends = np.append(0, np.add.reduceat(lengths.take(words), starts).cumsum())
        labels += [text[start:end] for start, end in pairwise(ends.tolist())]
    return labels


def _compute_word_indices(relations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated word indices of all labels, and the offset of each label."""
    n, k, _ = relations.shape
    scores = np.einsum("nij->ni", relations, dtype=np.int32)
    order = np.argsort(-scores, 1, "stable")
    flat_order = (order + np.arange(0, n * k, k)[:, None]).ravel()
    # Relations within the top j cancel, so their scores add up to their wins over the rest.
    j = np.arange(1, k + 1)
    ends_tier = (scores.take(flat_order).reshape(n, k).cumsum(1) == j * (k - j)).ravel()
    starts_tier = np.roll(ends_tier, 1)
    tier = starts_tier.cumsum() - 1

    high, low = get_numpy_cell_indices(k)
    tiers = tier.reshape(n, k)
    pattern, pair = (tiers[:, high] == tiers[:, low]).nonzero()
    high, low, order = pattern * k + high[pair], pattern * k + low[pair], order.ravel()
    sign = relations.take(flat_order[high] * k + order[low])
    high, low, sign = high[sign != 0], low[sign != 0], sign[sign != 0]
    winner, loser = order[np.where(sign > 0, high, low)], order[np.where(sign > 0, low, high)]

    exceptions = np.bincount(exception_tiers := tier[high], minlength=tier[-1] + 1)
    exception_offsets, rank = exceptions.cumsum() - exceptions, np.arange(len(exception_tiers))
    template = np.where(starts_tier, _LOWER + _OPENS * (exceptions[tier] > 0), _TIED)
    template[::k] += _FIRST - _LOWER
    words = np.empty(n * k + 2 * len(exception_tiers), np.int64)
    positions = np.arange(n * k) + 2 * exception_offsets[tier]
    words[positions] = template * k + order
    after = np.flatnonzero(ends_tier)[exception_tiers] + 1 + 2 * rank
    words[after] = np.where(rank == exception_offsets[exception_tiers], _BUT, _AND) * k + winner
    is_last = rank == exception_offsets[exception_tiers] + exceptions[exception_tiers] - 1
    words[after + 1] = np.where(is_last, _CLOSES, _LOWER) * k + loser
    return words, positions[::k]
