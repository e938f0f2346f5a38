"""The discovery of new patterns, averaged over a posterior of the parameters.

With j new patterns after i more rows, the next row is new with probability (new_block_weight +
discount * j) / (total + i). For the Pitman-Yor process after n rows in k patterns, new_block_weight
is alpha + k * discount and total is alpha + n.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, ndtri

_DIRECT_TERMS = 64
_MAX_NORMAL_GUESSES = 8
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(32)


@dataclass(frozen=True)
class Discovery:
    """Weighted parameter sets, and the maximum number of new patterns."""

    new_block_weight: np.ndarray
    total: np.ndarray
    discount: np.ndarray  # never exactly 0
    weight: np.ndarray  # sums to 1
    capacity: float = math.inf

    def _sum_over_rows(
        self, term: Callable[[np.ndarray, np.ndarray], np.ndarray], m: int
    ) -> np.ndarray:
        """Sum `term(discount, total + i)` over i < m, in time that is independent of `m`."""
        discount, total = self.discount[:, None], self.total[:, None]
        result: np.ndarray = term(discount, total + np.arange(min(m, _DIRECT_TERMS))).sum(1)
        if m <= _DIRECT_TERMS:
            return result
        # The rest is smooth: integrate over its logarithm, with Euler and Maclaurin's correction.
        start, rest = total + (_DIRECT_TERMS - 0.5), float(m - _DIRECT_TERMS)
        half_width = np.log1p(rest / start) / 2
        x = start * np.exp(half_width * (_NODES + 1))
        ends = np.hstack([start + 0.5, start - 0.5, start + rest + 0.5, start + rest - 0.5])
        correction = term(discount, ends) @ np.array([1, -1, -1, 1]) / 24
        return np.asarray(
            result + (term(discount, x) * x * half_width) @ _NODE_WEIGHTS + correction
        )

    def _compute_log_growth(self, m: int) -> np.ndarray:
        """Return the log of the ratio of rising factorials (total + discount)_m / (total)_m."""
        return self._sum_over_rows(lambda d, x: np.log1p(d / x), m)

    def compute_expected_new(self, m: int) -> float:
        """Return the expected number of new patterns in `m` more rows."""
        means = self.new_block_weight / self.discount * np.expm1(self._compute_log_growth(m))
        return min(float(self.weight @ np.minimum(means, self.capacity)), self.capacity, m)

    def compute_unseen_mass(self, m: int = 0) -> float:
        """Return the probability that the row after `m` more rows is new."""
        log_growth = self._compute_log_growth(m)
        is_below_capacity = (
            self.new_block_weight / self.discount * np.expm1(log_growth) < self.capacity
        )
        return float(
            self.weight
            @ (is_below_capacity * self.new_block_weight * np.exp(log_growth) / (self.total + m))
        )

    def compute_unseen_quantile(self, probability: float) -> float:
        """Return a quantile of the unseen mass, which is a mixture of beta distributions."""

        def compute_cdf_residual(log_mass: float) -> float:
            below = betainc(
                self.new_block_weight, self.total - self.new_block_weight, math.exp(log_mass)
            )
            return float(self.weight @ below) - probability

        return (
            0.0
            if compute_cdf_residual(-70) >= 0
            else math.exp(brentq(compute_cdf_residual, -70, 0, xtol=1e-9))
        )

    def compute_new_quantile(self, m: int, probability: float) -> int:
        """Return a quantile of the number of new patterns in `m` more rows.

        For each set of parameters, the count is taken as the negative binomial or binomial that
        has the chain's exact mean and variance.
        """
        log_growth, scale = self._compute_log_growth(m), self.new_block_weight / self.discount
        log_spread = self._sum_over_rows(lambda d, x: np.log1p(-((d / (x + d)) ** 2)), m)
        mean = np.maximum(scale * np.expm1(log_growth), 1e-300)
        scaled_growth = scale * np.exp(log_growth)
        variance = scaled_growth * (
            scaled_growth * np.expm1(log_spread) + np.expm1(log_growth + log_spread)
        )
        ratio = np.maximum(variance / mean, 1e-9)
        is_overdispersed = ratio > 1
        success_probability = np.minimum(np.minimum(ratio, 1 / ratio), 1 - 1e-9)
        trials = (
            mean / (1 - success_probability) * np.where(is_overdispersed, success_probability, 1)
        )

        def evaluate_cdf(count: int) -> float:
            first = np.where(is_overdispersed, trials, trials - count)
            below = np.where(
                first > 0, betainc(np.maximum(first, 1e-300), count + 1.0, success_probability), 1
            )
            return float(self.weight @ below)

        centre = float(self.weight @ mean)
        spread = math.sqrt(self.weight @ (ratio * mean + (mean - centre) ** 2))
        return _find_quantile(evaluate_cdf, probability, int(min(m, self.capacity)), centre, spread)


def _find_quantile(
    evaluate_cdf: Callable[[int], float],
    probability: float,
    max_count: int,
    mean: float,
    spread: float,
) -> int:
    """Return the least count whose CDF reaches `probability`: by normal guesses, then bisection."""
    low, high, target_score = 0, max_count, float(ndtri(probability))
    last, last_score, attempt_count = mean, 0.0, 0
    while low < high:
        guess = last + (target_score - last_score) * spread
        if attempt_count >= _MAX_NORMAL_GUESSES or not math.isfinite(guess):
            guess = math.isqrt((low + 1) * (high + 1)) - 1
        count = min(max(low, int(guess)), high - 1)
        cdf = evaluate_cdf(count)
        low, high = (low, count) if cdf >= probability else (count + 1, high)
        if (score := float(ndtri(cdf))) != last_score and attempt_count:
            spread = (count - last) / (score - last_score)
        last, last_score, attempt_count = count, score, attempt_count + 1
    return low
