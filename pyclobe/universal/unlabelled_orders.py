"""Counting of patterns, for one scale and symmetric thresholds.

Sort the stimuli by value, and merge equivalent ones, which have the same relation to every other.
The result is an unlabelled order: j positions, each with the lowest position that it ties with.
Every pattern corresponds to exactly one such order and one surjection from the k stimuli onto its
positions.
"""

import math
from collections.abc import Callable

import numpy as np

from pyclobe.universal.counting import count_surjections
from pyclobe.universal.scales import iterate_to_fixed_point

_MAX_ORDERS = 1_000_000
_ESTIMATE_SAMPLE_SIZE = 3000


def find_orders(k: int, first_tie: np.ndarray | None) -> list[np.ndarray]:
    """Return the unlabelled orders that a scale allows: (orders, j) lowest ties for each j >= 1.

    `first_tie` maps each value of the scale to the lowest that it ties with. None allows all
    orders.
    """
    propagate, size = (
        (None, k) if first_tie is None else _create_propagator(_shorten_scale(first_tie, k))
    )
    orders, is_sampled = _extend_orders(k, propagate, size, _ESTIMATE_SAMPLE_SIZE)
    return _extend_orders(k, propagate, size, math.inf)[0] if is_sampled else orders


def _extend_orders(
    k: int, propagate: Callable[..., np.ndarray] | None, size: int, max_orders: float
) -> tuple[list[np.ndarray], bool]:
    """Add one position at a time. Sampling `max_orders` gives a fast estimate of the count."""
    positions, sample_weight = np.arange(min(k, size) + 1), 1.0
    lowest_ties = values = np.zeros((1, 1), np.int64)
    orders = []
    for j in range(1, min(k, size) + 1):
        # Adjacent positions with equal lowest ties are equivalent until a later one separates them.
        equivalences = np.zeros((len(lowest_ties), j + 1), np.int64)
        equivalences[:, 2:] = (lowest_ties[:, 1:] == lowest_ties[:, :-1]) & (
            positions[1:j] > lowest_ties[:, -1:]
        )
        equivalence_counts = equivalences.cumsum(1)
        orders.append(lowest_ties[equivalence_counts[:, -1] == 0])
        if j == min(k, size):
            break
        # The next tie may not skip an equivalent pair, and enough positions must remain for all.
        allowed = (
            (positions[: j + 1] >= lowest_ties[:, -1:])
            & (equivalence_counts == 0)
            & (equivalence_counts[:, -1:] <= k - j)
        )
        parent, next_tie = allowed.nonzero()
        if len(parent) * sample_weight > _MAX_ORDERS:
            raise ValueError(
                f"{k} stimuli on this scale need more than the limit of {_MAX_ORDERS} unlabelled "
                f"orders; semiorders({k}) is an upper bound on the number of patterns"
            )
        if len(parent) > max_orders:
            sample_weight *= len(parent) / max_orders
            selected = np.random.default_rng(0).permutation(len(parent))[: int(max_orders)]
            parent, next_tie = parent[selected], next_tie[selected]
        lowest_ties = np.concatenate([lowest_ties[parent], next_tie[:, None]], 1)
        if propagate:
            values = np.concatenate([values, values[:, -1:]], 1)[parent]
            values, is_feasible = iterate_to_fixed_point(values, lowest_ties, propagate, size)
            values, lowest_ties = values[is_feasible], lowest_ties[is_feasible]
            if not len(lowest_ties):
                break
    return orders, sample_weight > 1


def _shorten_scale(first_tie: np.ndarray, k: int) -> np.ndarray:
    """Truncate evenly spaced runs of a scale to the length that `k` stimuli can use."""
    if len(first_tie) <= 4 * k:
        return first_tie
    index = np.arange(len(first_tie))
    width = index - first_tie
    run_start = np.maximum.accumulate(np.where(np.diff(width, prepend=-1) != 0, index, 0))
    selected = width[index - run_start < (k + 2) * (width + 1)]
    shortened: np.ndarray = np.arange(len(selected)) - selected
    return shortened


def _create_propagator(first_tie: np.ndarray) -> tuple[Callable[..., np.ndarray], int]:
    size = len(first_tie)
    first_above = first_tie.searchsorted(np.arange(size), "right")

    def propagate(values: np.ndarray, lowest_ties: np.ndarray) -> np.ndarray:
        steps = np.arange(lowest_ties.shape[1])
        lowest = lowest_ties + np.arange(0, lowest_ties.size, lowest_ties.shape[1])[:, None]
        # Each position ties with its lowest tie, exceeds the one below that, and has its own value.
        bounds = np.maximum(values, first_above[values.take(lowest - 1)] * (lowest_ties > 0))
        ascending: np.ndarray = np.maximum.accumulate(bounds - steps, 1) + steps
        required = first_tie.take(ascending, mode="clip")
        np.maximum.at(ascending.ravel(), lowest.ravel(), required.ravel())
        return ascending

    return propagate, size


def count_patterns(orders: list[np.ndarray], k: int) -> int:
    """Return the number of patterns of `k` stimuli that have one of `orders`."""
    surjection_counts = count_surjections(k, len(orders))
    return sum(len(lowest_ties) * surjection_counts[j] for j, lowest_ties in enumerate(orders, 1))


def count_anchored_patterns(k: int, first_tie: np.ndarray, anchor: int, is_on_scale: bool) -> int:
    """Count the patterns of `k` stimuli and an anchor whose index in the scale is `anchor`.

    Each position of each order is pinned to the anchor in turn. If the order stays feasible, the
    stimuli fill the other positions, and may also share the anchor's position.
    """
    propagate, size = _create_propagator(first_tie)

    def compute_pinned_feasibility(lowest_ties: np.ndarray, pinned: int) -> np.ndarray:
        values = np.zeros_like(lowest_ties)
        values[:, pinned] = anchor
        values, is_within_scale = iterate_to_fixed_point(values, lowest_ties, propagate, size)
        return np.asarray(is_within_scale & (values[:, pinned] == anchor))

    orders = find_orders(k + 1, first_tie)
    surjection_counts, total = count_surjections(k, len(orders)), 0
    for j, lowest_ties in enumerate(orders, 1):
        for pinned in range(j if len(lowest_ties) else 0):
            is_feasible_alone = is_feasible_shared = compute_pinned_feasibility(lowest_ties, pinned)
            if not is_on_scale:  # a stimulus there needs a value just below or above the anchor
                split = np.insert(
                    lowest_ties + (lowest_ties > pinned), pinned, lowest_ties[:, pinned], 1
                )[is_feasible_alone]
                is_feasible_shared = compute_pinned_feasibility(
                    split, pinned
                ) | compute_pinned_feasibility(split, pinned + 1)
            total += (
                int(is_feasible_alone.sum()) * surjection_counts[j - 1]
                + int(is_feasible_shared.sum()) * surjection_counts[j]
            )
    return total
