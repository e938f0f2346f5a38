"""How far ten times as many evaluations could move a model's g.

More search can only add patterns. The next tenfold's gain is extrapolated from the last one's.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from pyclobe.ordinal.formulas import compute_beta, compute_gdistance
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance
from pyclobe.utils.types import Aggregate

_LAST_TENFOLD, _LAST_HALF_DECADE = 0.1, 10**-0.5  # as fractions of the evaluations


_SATURATION_RATIO = 0.3  # of the last two half decades' patterns; below it, gains are discounted
_MIN_RISE = 0.002  # allows for a region that the search has not touched


class GainFactors(NamedTuple):
    """Multiples of the last tenfold's gain: plain, times its growth, and of its uncertainty."""

    tenfold: float
    growth: float
    deviation: float


# For alpha and for beta. They are fitted so that each end of the range holds in about 97% of runs.
_SEARCH_FACTORS = GainFactors(1, 0.1, 0.5), GainFactors(0.5, 0.55, 1)
_DRAW_FACTORS = GainFactors(0.5, 0.1, 2), GainFactors(0, 0.45, 1)


class SearchDepth(NamedTuple):
    """For each pattern, the probability that it was missing after a fraction of the evaluations."""

    are_draws: bool
    evaluations: int
    early: np.ndarray
    late: np.ndarray

    @classmethod
    def from_search(cls, first_seen: np.ndarray, evaluations: int) -> Self:
        """Describe patterns that a search first found at the evaluations `first_seen`."""
        return cls(
            False,
            evaluations,
            first_seen > evaluations * _LAST_TENFOLD,
            first_seen > evaluations * _LAST_HALF_DECADE,
        )

    @classmethod
    def from_draws(cls, counts: np.ndarray, evaluations: int) -> Self:
        """Describe patterns that independent draws gave `counts` times, by thinning the draws."""
        return cls(
            True, evaluations, (1 - _LAST_TENFOLD) ** counts, (1 - _LAST_HALF_DECADE) ** counts
        )

    def estimate_gain(self, weights: np.ndarray, factors: GainFactors) -> float:
        """Return an upper estimate of the total weight of the next tenfold's patterns."""
        late_count, gain = self.late.sum(), weights @ self.early
        # The ratio of the last two half decades' patterns, which is greatest under linear growth.
        ratio = min(1 / _LAST_HALF_DECADE, (late_count + 1) / (self.early.sum() - late_count + 1))
        damping = min(1, ratio / _SATURATION_RATIO)
        deviation = math.sqrt(1 + damping * weights**2 @ self.early)
        return float(np.dot(factors, [damping * gain, gain * (ratio + ratio**2), deviation]))


def find_search_depth(sets: Sequence[PatternData]) -> SearchDepth | None:
    """Return the depth of the concatenated `sets`, if each records a search or random draws."""
    depths = []
    for data in sets:
        if search := data.provenance.search:
            depths.append(SearchDepth.from_search(search.first_seen, search.evaluations))
        elif data.counts is not None and _are_draws(data.counts, data.provenance):
            counts = data.counts.cpu().numpy()
            depths.append(
                SearchDepth.from_draws(counts, int(counts.sum()) + data.provenance.failed_count)
            )
        else:
            return None
    are_draws, evaluations, early, late = zip(*depths, strict=True)
    return SearchDepth(
        any(are_draws),
        round(sum(evaluations) / len(sets)),
        np.concatenate(early),
        np.concatenate(late),
    )


def _are_draws(counts: Tensor, provenance: Provenance) -> bool:
    """Finished patterns that each occur once are a list, and not the result of so many draws."""
    has_runs = provenance.values is not None or bool((counts > 1).any())
    return has_runs and provenance.are_counts_independent


def compute_search_shifts(
    depth: SearchDepth,
    people: np.ndarray,
    is_excess: np.ndarray,
    sizes: tuple[int, int, int],
    weight: float,
    aggregate: Aggregate,
) -> tuple[float, float]:
    """Return the largest fall of g, as a negative number, and its largest rise.

    `people` is the number of people that each pattern accommodates. `sizes` are the numbers of
    people, of pattern sets, and of possible patterns that nobody shows.
    """
    person_count, set_count, unobserved_count = sizes
    alpha, excess = people.sum() / person_count, is_excess.sum()
    alpha_factors, beta_factors = _DRAW_FACTORS if depth.are_draws else _SEARCH_FACTORS
    alphas = np.minimum(
        1, alpha + np.array([0, depth.estimate_gain(people, alpha_factors), 0]) / person_count
    )
    excesses = excess + np.array([0, 0, depth.estimate_gain(is_excess.astype(float), beta_factors)])
    betas = np.minimum(1, compute_beta(excesses / set_count, unobserved_count))
    current, low, high = compute_gdistance(alphas, betas, weight, aggregate).tolist()
    return low - current, high - current + _MIN_RISE
