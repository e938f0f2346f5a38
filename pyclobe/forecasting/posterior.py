"""The posterior of the discovery parameters, on an adaptive grid."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import gammaincinv, logsumexp, ndtr

from pyclobe.forecasting.discovery import Discovery

MAX_RARE_COUNT = 6  # only patterns with at most this count are fitted
_MAX_REFINEMENTS = 60
_NEGLIGIBLE_LOG_DENSITY = 8  # relative to the maximum

_NORMAL_NODES, _LEVEL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_LEVELS = ndtr(_NORMAL_NODES)

type Box = list[tuple[float, float]]


def _refine_grid(
    compute_log_density: Callable[..., np.ndarray], bounds: Box, side_length: int
) -> list[np.ndarray]:
    """Return the weights and coordinates of a grid that is refined around the mode."""
    floor, ceiling = low, high = np.array(bounds, float).T
    for _ in range(_MAX_REFINEMENTS):
        step = (high - low) / side_length
        axes = low[:, None] + step[:, None] * (np.arange(side_length) + 0.5)
        points = np.array([axis.ravel() for axis in np.meshgrid(*axes)])
        density = compute_log_density(*points)
        is_significant = density > density.max() - _NEGLIGIBLE_LOG_DENSITY
        first, last = points[:, is_significant].min(1), points[:, is_significant].max(1)
        # The margin lets the grid grow back along a ridge that a coarser one saw only in part.
        margin = np.maximum(1.5 * step, (last - first) / 5)
        refined = np.array([np.maximum(first - margin, floor), np.minimum(last + margin, ceiling)])
        if (abs(refined - [low, high]) < (high - low) / 8).all():
            break
        low, high = refined
    weight = np.exp(density[is_significant] - density.max())
    return [weight / weight.sum(), *points[:, is_significant]]


def fit_rare_patterns(
    sizes: np.ndarray, repeats: np.ndarray, universal: int | None
) -> tuple[Discovery, Discovery]:
    """Fit the Pitman-Yor family to the rare patterns only, as common ones would bias the fit.

    In that family, the expected number of patterns seen r + 1 times is that for r times
    (r - discount) / (r + 1) * n / total. Their level is left free.

    Returns:
        That fit, and a lower bound in which all unseen patterns are equally likely. Among
        populations with the same expected singletons and doubletons, that one is exhausted first.
    """
    n, k = int(sizes @ repeats), int(repeats.sum())
    rare_counts = np.bincount(
        sizes[sizes <= MAX_RARE_COUNT] - 1, repeats[sizes <= MAX_RARE_COUNT], MAX_RARE_COUNT
    )
    r = np.arange(1, MAX_RARE_COUNT)

    # `rate` is (1 - discount) * n / total: how often a singleton would be seen in n rows.
    # `spread` is n / total, which is 0 if all patterns are equally likely.
    def compute_log_proportions(log_rate: np.ndarray, spread: np.ndarray) -> np.ndarray:
        steps = np.log((np.exp(log_rate)[:, None] + (r - 1) * spread[:, None]) / (r + 1))
        relative = np.pad(steps.cumsum(1), [(0, 0), (1, 0)])
        return np.asarray(relative - logsumexp(relative, 1, keepdims=True))

    def compute_log_density(log_rate: np.ndarray, angle: np.ndarray) -> np.ndarray:
        return np.asarray(
            compute_log_proportions(log_rate, np.sin(angle) ** 2) @ rare_counts - abs(log_rate)
        )

    weight, log_rate, angle = _refine_grid(compute_log_density, [(-12, 5), (0, np.pi / 2)], 28)
    rate, spread = np.exp(log_rate)[:, None], np.sin(angle)[:, None] ** 2
    singletons = np.exp(compute_log_proportions(log_rate, spread[:, 0])[:, :1]) * (
        rare_counts.sum() + 0.5
    )
    # The level is uncertain, and so is how many patterns happen to have been missed.
    shape = np.maximum(1 / (1 / (rare_counts.sum() + 0.5) + rate / singletons), 0.5)
    unseen = np.minimum(singletons / n * gammaincinv(shape, _LEVELS) / shape, n / (n + 0.5))
    weight = np.outer(weight, _LEVEL_WEIGHTS / _LEVEL_WEIGHTS.sum())
    capacity = math.inf if universal is None else float(min(universal - k, 10**100))

    def build_discovery(spread: np.ndarray | float) -> Discovery:
        total = n / np.asarray(spread)
        discount = np.maximum(1 - rate / spread, -total / 3)
        parts = np.broadcast_arrays(
            unseen * total, total, discount + 1e-12 * (discount == 0), weight
        )
        new_block_weight, total, discount, weights = (part.ravel() for part in parts)
        return Discovery(new_block_weight, total, discount, weights, capacity)

    return build_discovery(spread), build_discovery(1e-3 * rate)
