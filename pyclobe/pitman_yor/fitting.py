"""Maximum likelihood: a bracketed root in alpha, inside one in the discount."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq

_MIN_STRENGTH = 1e-12  # of alpha + discount, which must stay above 0
MAX_DISCOUNT = 1 - 1e-9

_BRACKETS = (0.0, 0.25, 0.5, 0.75, 0.95, MAX_DISCOUNT)


@dataclass(frozen=True)
class Likelihood:
    """The log likelihood of an accumulator's three histograms, each from i = 1."""

    elements: np.ndarray
    blocks: np.ndarray
    members: np.ndarray
    max_alpha: float

    def _compute_factors(self, alpha: float, discount: float) -> tuple[np.ndarray, ...]:
        """Return the factors alpha + i, alpha + i * discount and i - discount."""
        i = np.arange(1.0, max(len(self.elements), len(self.blocks), len(self.members)) + 1)
        opening = (i[: len(self.blocks)] - 1) * discount + (alpha + discount)
        return i[: len(self.elements)] + alpha, opening, i[: len(self.members)] - discount

    def evaluate(self, alpha: float, discount: float) -> float:
        """Return the log likelihood."""
        total, opening, joining = map(np.log, self._compute_factors(alpha, discount))
        return float(self.blocks @ opening + self.members @ joining - self.elements @ total)

    def maximize_alpha(self, discount: float) -> float:
        """Return the maximum likelihood alpha at `discount`."""
        totals = np.arange(1.0, len(self.elements) + 1) - discount
        openings = np.arange(len(self.blocks)) * discount

        def compute_gradient(log_strength: float) -> float:
            strength = math.exp(log_strength)
            opening = (self.blocks / (openings + strength)).sum()
            return float(strength * (opening - (self.elements / (totals + strength)).sum()))

        low, high = math.log(_MIN_STRENGTH), math.log(self.max_alpha + discount)
        if compute_gradient(high) >= 0:
            return self.max_alpha
        root = (
            low if compute_gradient(low) <= 0 else brentq(compute_gradient, low, high, xtol=1e-14)
        )
        return min(math.exp(root) - discount, self.max_alpha)

    def _compute_profile_gradient(self, discount: float) -> float:
        _, opening, joining = self._compute_factors(self.maximize_alpha(discount), discount)
        steps = np.arange(1, len(opening) + 1)
        return float((self.blocks * steps / opening).sum() - (self.members / joining).sum())

    def maximize_jointly(self) -> tuple[float, float]:
        """Return the maximum likelihood alpha and discount."""
        gradients = {discount: self._compute_profile_gradient(discount) for discount in _BRACKETS}
        is_maximum = {0.0: gradients[0.0] <= 0, MAX_DISCOUNT: gradients[MAX_DISCOUNT] > 0}
        maxima = [discount for discount in is_maximum if is_maximum[discount]]
        for low, high in pairwise(gradients):
            if gradients[low] > 0 >= gradients[high]:
                maxima.append(brentq(self._compute_profile_gradient, low, high, xtol=1e-13))
        return max(
            ((self.maximize_alpha(d), d) for d in maxima), key=lambda pair: self.evaluate(*pair)
        )
