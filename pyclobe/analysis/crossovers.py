"""The ranges of weight over which each model is best."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
import polars as pl

from pyclobe.analysis.scores import Scores

_GRID_SIZE = 2000
_BISECTION_STEPS = 40

type WeightRange = tuple[str, float, float]


def compute_crossovers(scores: Scores) -> pl.DataFrame:
    """Return a row for each range of weights over which a model has the lowest g."""
    solve = _solve_exactly if scores.aggregate == "sample" else _solve_by_bisection
    table = pl.DataFrame(list(solve(scores)), ["model", "weight_from", "weight_to"], orient="row")
    return table.sort("weight_from", maintain_order=True)


def _solve_exactly(scores: Scores) -> Iterator[WeightRange]:
    """Intersect the models' lines in exact fractions: g squared is linear in the weight."""
    lines = {}
    for name, fit in scores.fits.items():
        miss_rate = 1 - Fraction(int(fit.is_accommodated.sum()), scores.sample.size)
        beta = Fraction(
            int(fit.excess_counts.sum()), len(fit.excess_counts) * max(1, scores.unobserved_count)
        )
        lines[name] = beta**2, miss_rate**2 - beta**2
    for name, (intercept, slope) in lines.items():
        low, high = Fraction(0), Fraction(1)
        for other_intercept, other_slope in lines.values():
            if slope > other_slope:
                high = min(high, (other_intercept - intercept) / (slope - other_slope))
            elif slope < other_slope:
                low = max(low, (other_intercept - intercept) / (slope - other_slope))
            elif intercept > other_intercept:
                high = Fraction(0)
        if low < high:
            yield name, float(low), float(high)


def _solve_by_bisection(scores: Scores) -> Iterator[WeightRange]:
    """Find where the best model changes on a grid of weights, and refine each change."""

    def find_best(weights: np.ndarray) -> np.ndarray:
        distances = np.array([scores.compute_gdistances(name, weights) for name in scores.fits])
        return np.asarray(np.isclose(distances, distances.min(0), rtol=1e-12, atol=0))

    # The grid is finer near 0, where g changes with the square root of the weight.
    grid = ((np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE) ** 2
    for index, (name, is_best) in enumerate(zip(scores.fits, find_best(grid), strict=True)):
        changes = np.flatnonzero(np.diff(is_best))
        low, high = grid[changes], grid[changes + 1]
        for _ in range(_BISECTION_STEPS if len(changes) else 0):
            middle = (low + high) / 2
            is_before = find_best(middle)[index] == is_best[changes]
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
        ranges = list(pairwise([0.0, *low.tolist(), 1.0]))
        yield from ((name, start, end) for start, end in ranges[0 if is_best[0] else 1 :: 2])
