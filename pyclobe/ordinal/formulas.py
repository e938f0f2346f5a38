"""The formulas of beta, g-distance and the binomial interval, on numbers or arrays."""

import math
from typing import cast

import numpy as np

from pyclobe.utils.types import Aggregate
from pyclobe.utils.validation import validate_choice

TAIL_PROBABILITY = 0.025
"""The probability on each side of a 95% interval."""

_MAX_FLOAT_COUNT = 10**300

type Score = float | np.ndarray


def to_float_count(count: int) -> float:
    """Convert a number of patterns to a float, saturating instead of overflowing."""
    return float(min(count, _MAX_FLOAT_COUNT))


def compute_beta(excess_count: Score, unobserved_count: int) -> np.ndarray:
    """Return the proportion of the unobserved patterns that are predicted, or NaN if none exist."""
    return np.asarray(excess_count / (to_float_count(unobserved_count) or math.nan))


def compute_gdistance(
    alpha: Score, beta: Score, weight: Score, aggregate: Aggregate = "sample"
) -> np.ndarray:
    """Return the g-distance of one set of patterns. A `beta` of NaN is left out."""
    if aggregate == "participant":
        accommodated, missed = (compute_gdistance(own_alpha, beta, weight) for own_alpha in (1, 0))
        return np.asarray(alpha * accommodated + (1 - alpha) * missed)
    return np.asarray(np.sqrt(weight * (1 - alpha) ** 2 + (1 - weight) * np.fmax(beta, 0) ** 2))


def validate_aggregate(aggregate: object) -> Aggregate:
    """Validate the argument `aggregate`."""
    return cast(Aggregate, validate_choice(aggregate, "aggregate", ("sample", "participant")))


def describe_aggregate(aggregate: Aggregate) -> str:
    """Return a sentence that says how g was aggregated."""
    if aggregate == "participant":
        return "g is the mean of each participant's own g."
    return "g is that of the whole sample's alpha and beta."


def compute_clopper_pearson_interval(
    successes: Score, trials: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the exact 95% interval of a binomial proportion."""
    from scipy.special import betaincinv

    low = betaincinv(successes, trials - successes + 1, TAIL_PROBABILITY)
    high = betaincinv(successes + 1, trials - successes, 1 - TAIL_PROBABILITY)
    return np.where(successes > 0, low, 0.0), np.where(successes < trials, high, 1.0)
