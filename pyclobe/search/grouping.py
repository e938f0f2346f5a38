"""Array operations on rows that belong to groups, such as participants or patterns."""

import numpy as np
from numpy.random import Generator


def argmin_by_group(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the index of the least of `values` in each group, in ascending order of group."""
    unique_groups, indices = np.unique(groups, return_inverse=True)
    minima = np.full(len(unique_groups), np.inf)
    np.minimum.at(minima, indices, values)
    best, is_minimum = np.empty(len(unique_groups), np.int64), values == minima[indices]
    best[indices[is_minimum]] = np.flatnonzero(is_minimum)
    return best


def rank_within_groups(groups: np.ndarray) -> np.ndarray:
    """Return each row's position within its group. `groups` is sorted and non-negative."""
    sizes = np.bincount(groups)
    return np.asarray(np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups])


def select_least_by_group(groups: np.ndarray, values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the indices of the `limits[g]` least `values` in each group g, sorted by group."""
    order = values.argsort()
    order = order[groups[order].argsort(stable=True)]
    return np.asarray(order[rank_within_groups(groups[order]) < limits[groups[order]]])


def sample_by_group(
    groups: np.ndarray, weights: np.ndarray, counts: np.ndarray, rng: Generator
) -> np.ndarray:
    """Draw `counts[g]` rows of each group g by systematic sampling. `groups` is sorted.

    A group whose weights are all 0 gives no rows.
    """
    edges = groups.searchsorted(np.arange(len(counts) + 1))
    totals = np.append(0, weights.cumsum())
    group_weights = np.diff(totals[edges])
    drawn = np.arange(len(counts)).repeat(np.where(group_weights > 0, counts, 0))
    fractions = (rank_within_groups(drawn) + rng.random(len(counts))[drawn]) / counts[drawn]
    rows = totals.searchsorted(totals[edges[drawn]] + fractions * group_weights[drawn], "right") - 1
    return np.asarray(rows.clip(edges[drawn], edges[drawn + 1] - 1))
