"""Random subsets of people, drawn as counts per pattern."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from pyclobe.utils.progress import iterate_slices

_COUNTS_PER_CHUNK = 2**19
_MAX_PEOPLE_PER_PATTERN_FOR_SHUFFLE = 20  # above this, drawing each pattern's count is faster


def draw_subset_counts(
    counts: np.ndarray, subset_size: int, draw_count: int, rng: Generator, min_chunk_size: int = 1
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield chunks of multivariate hypergeometric draws, each with its slice of all the draws."""
    is_dense = counts.sum() > _MAX_PEOPLE_PER_PATTERN_FOR_SHUFFLE * len(counts)
    method: Literal["count", "marginals"] = "marginals" if is_dense else "count"
    for span in iterate_slices(
        draw_count, max(min_chunk_size, _COUNTS_PER_CHUNK // len(counts)), "Splitting"
    ):
        yield (
            span,
            rng.multivariate_hypergeometric(counts, subset_size, span.stop - span.start, method),
        )
