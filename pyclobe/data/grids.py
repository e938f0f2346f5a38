"""Detection of values that lie on a grid, as the proportions of a few trials do."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

_MAX_STEPS = 200
_MAX_UNIQUE_VALUES = 5000
_EXACT_TOLERANCE = 1e-6
_ROUNDING_TOLERANCES = (5.1e-5, 5.1e-4, 5.1e-3)  # of values saved to 4, 3 and 2 decimals
_MAX_FALSE_POSITIVE_RATE = 1e-5


class ValueGrid(NamedTuple):
    """Values that are all multiples of 1 / `steps`, and whether they all lie in [0, 1]."""

    steps: int
    is_unit_interval: bool


def _compute_grid_error(values: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
    """Return the distance of each value from the nearest multiple of 1 / `steps`."""
    return np.asarray(abs(values - np.round(values * steps) / steps))


def are_possible_proportions(values: np.ndarray, trial_count: int) -> np.ndarray:
    """Return whether each value is a proportion of `trial_count` trials, allowing for rounding."""
    is_rounded = {d: (_compute_grid_error(values, 10**d) < 1e-7).all() for d in (2, 3, 4)}
    decimals = next((d for d in is_rounded if is_rounded[d]), 6)
    is_near = _compute_grid_error(values, trial_count) <= 0.51 / 10**decimals + 1e-7
    return np.asarray(is_near & (values >= 0) & (values <= 1))


def detect_grid(values: Tensor) -> ValueGrid | None:
    """Return the coarsest grid that holds all the finite `values`, or None if there is none."""
    unique_values = np.unique(values.double().numpy(force=True))
    unique_values = unique_values[np.isfinite(unique_values)]
    if not 0 < len(unique_values) <= _MAX_UNIQUE_VALUES:
        return None
    steps = np.arange(1, _MAX_STEPS + 1)
    errors = _compute_grid_error(unique_values[:, None], steps).max(0)
    is_match = errors <= _EXACT_TOLERANCE
    for tolerance in _ROUNDING_TOLERANCES:
        # A loose match counts only if it is very unlikely for arbitrary values.
        probability = np.minimum(2 * steps * tolerance, 1) ** len(np.unique(unique_values % 1))
        is_match |= (errors <= tolerance) & (probability < _MAX_FALSE_POSITIVE_RATE)
    is_unit_interval = bool(unique_values[0] >= 0 and unique_values[-1] <= 1)
    return ValueGrid(int(steps[is_match][0]), is_unit_interval) if is_match.any() else None
