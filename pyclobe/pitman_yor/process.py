"""The distribution, with its sampler and estimator."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, overload

import numpy as np

from pyclobe.errors import ConvergenceWarning
from pyclobe.pitman_yor.accumulator import (
    PitmanYorProcessAccumulatorFactory,
    Statistics,
    histogram_to_array,
)
from pyclobe.pitman_yor.density import compute_log_probabilities, compute_log_probability
from pyclobe.pitman_yor.encoder import (
    Partition,
    PitmanYorProcessDataEncoder,
    count_block_sizes,
    flatten_sizes,
)
from pyclobe.pitman_yor.fitting import MAX_DISCOUNT, Likelihood
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.validation import create_rng, validate_float, validate_integer

_DRAWS_PER_CHUNK = 2**16
_PARTITIONS_PER_CHUNK = 1000
_MAX_LABELS = 50_000_000  # as Python lists, they take up to 40 bytes each


class Capabilities(NamedTuple):
    """Where the process computes."""

    engine_ready: tuple[str, ...] = ("numpy",)
    kernel_status: str = "numpy_only"
    numpy_only_reason: str = (
        "labels may be tensors, but block sizes are counted and scored on the CPU"
    )


def _validate_discount(value: object) -> float:
    discount = validate_float(value, "discount")
    if not 0 <= discount < 1:
        raise ValueError(f"discount must be at least 0 and below 1, got {discount}")
    return discount


@dataclass
class PitmanYorProcessDistribution:
    """The Pitman-Yor process over partitions. A partition is one label per element.

    Attributes:
        alpha: The concentration, above `-discount`. More gives more blocks.
        discount: From 0 to below 1. More gives more small blocks; 0 is the Dirichlet process.
        num_elements: The size of the partitions that `sampler` draws.
        name: A name for your own use.
        keys: The name under which its accumulators pool.

    Examples:
        >>> from pyclobe.pitman_yor import PitmanYorProcessDistribution
        >>> round(PitmanYorProcessDistribution(1.5, 0.3).log_density([0, 0, 1, 0, 2, 1]), 6)
        -6.102679
    """

    alpha: float = 1.0
    discount: float = 0.0
    num_elements: int | None = None
    name: str | None = None
    keys: str | None = None

    def __post_init__(self) -> None:
        self.alpha = validate_float(self.alpha, "alpha")
        self.discount = _validate_discount(self.discount)
        if not -self.discount < self.alpha < math.inf:
            raise ValueError(
                f"alpha must be finite and above -discount ({0 - self.discount}), got {self.alpha}"
            )
        if self.num_elements is not None:
            self.num_elements = validate_integer(self.num_elements, "num_elements")

    @classmethod
    def compute_capabilities(cls) -> Capabilities:
        """The engines that are supported."""
        return Capabilities()

    def density(self, x: Partition) -> float:
        """The probability of a partition."""
        return math.exp(self.log_density(x))

    def log_density(self, x: Partition) -> float:
        """The log probability of a partition."""
        return compute_log_probability(count_block_sizes(x), self.alpha, self.discount)

    def seq_log_density(self, x: Sequence[np.ndarray]) -> np.ndarray:
        """The log probability of each encoded partition, as float64."""
        scores = np.empty(len(x))
        for span in iterate_slices(len(x), _PARTITIONS_PER_CHUNK):
            scores[span] = compute_log_probabilities(
                *flatten_sizes(x[span]), self.alpha, self.discount
            )
        return scores

    def sampler(self, seed: int | None = None) -> PitmanYorProcessSampler:
        """A sampler of partitions of `num_elements` elements."""
        return PitmanYorProcessSampler(self, seed)

    def estimator(self, pseudo_count: float | None = None) -> PitmanYorProcessEstimator:
        """An estimator of alpha, with this discount. Set its `estimate_discount` to fit both."""
        if pseudo_count:
            raise ValueError(f"pseudo_count has no meaning for this process, got {pseudo_count}")
        return PitmanYorProcessEstimator(
            self.discount, name=self.name, keys=self.keys, num_elements=self.num_elements
        )

    def dist_to_encoder(self) -> PitmanYorProcessDataEncoder:
        """The encoder for `seq_log_density`."""
        return PitmanYorProcessDataEncoder()


class PitmanYorProcessSampler:
    """Draws partitions, in time proportional to their size. A seed makes them repeatable."""

    def __init__(self, dist: PitmanYorProcessDistribution, seed: int | None = None) -> None:
        self.dist = dist
        self.rng = create_rng(seed)

    @overload
    def sample(self, size: None = None, *, batched: bool = True) -> list[int]: ...
    @overload
    def sample(self, size: int, *, batched: bool = True) -> list[list[int]]: ...
    def sample(
        self, size: int | None = None, *, batched: bool = True
    ) -> list[int] | list[list[int]]:
        """Draw partitions. Blocks are numbered as they first appear.

        Args:
            size: How many to draw. By default, one.
            batched: Part of mixle's interface. The draws are the same either way.

        Returns:
            One partition, or a list of `size` of them.
        """
        n = self.dist.num_elements
        if n is None:
            raise ValueError("sampling needs num_elements; give it to the distribution")
        count = 1 if size is None else validate_integer(size, "size")
        if count * max(n, 1) > _MAX_LABELS:
            raise ValueError(
                f"{count} x {n} labels are past the limit of {_MAX_LABELS}; draw fewer at a time"
            )
        partitions = [self._sample_partition(n) for _ in iterate_slices(count, 1, "Sampling")]
        return partitions[0] if size is None else partitions

    def _sample_partition(self, n: int) -> list[int]:
        # A block's weight, size - discount, is 1 per later member plus 1 - discount for itself.
        first_member_weight = 1 - self.dist.discount
        labels, joiner_labels = [0][:n], list[int]()
        blocks, joined = 1, 0
        for start in range(1, n, _DRAWS_PER_CHUNK):
            totals = np.arange(start, min(n, start + _DRAWS_PER_CHUNK)) + self.dist.alpha
            for draw in (self.rng.random(len(totals)) * totals).tolist():
                if draw < joined:
                    label = joiner_labels[int(draw)]
                elif (block := (draw - joined) / first_member_weight) < blocks:
                    label = int(block)
                else:
                    labels.append(blocks)
                    blocks += 1
                    continue
                labels.append(label)
                joiner_labels.append(label)
                joined += 1
        return labels


@dataclass
class PitmanYorProcessEstimator:
    """Fits the process by maximum likelihood.

    Attributes:
        discount: The discount, unless it is estimated.
        estimate_discount: Whether to fit the discount too.
        max_alpha: The largest alpha allowed.
        name: Passed on to the fitted distribution.
        keys: Likewise.
        num_elements: Likewise.

    Examples:
        >>> from pyclobe.pitman_yor import PitmanYorProcessEstimator
        >>> estimator = PitmanYorProcessEstimator()
        >>> accumulator = estimator.accumulator_factory().make()
        >>> accumulator.update([0, 0, 1, 0, 2, 1], 1.0)
        >>> round(estimator.estimate(None, accumulator.value()).alpha, 6)
        1.695769
    """

    discount: float = 0.0
    estimate_discount: bool = False
    max_alpha: float = 1.0e6
    name: str | None = None
    keys: str | None = None
    num_elements: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        self.discount = _validate_discount(self.discount)
        self.max_alpha = validate_float(self.max_alpha, "max_alpha")
        if not 0 < self.max_alpha < math.inf:
            raise ValueError(f"max_alpha must be finite and above 0, got {self.max_alpha}")

    def accumulator_factory(self) -> PitmanYorProcessAccumulatorFactory:
        """A factory of accumulators, whose `value()` is what `estimate` takes."""
        return PitmanYorProcessAccumulatorFactory(self.keys)

    def estimate(self, nobs: float | None, suff_stat: Statistics) -> PitmanYorProcessDistribution:
        """The most likely distribution. `nobs` is not needed.

        It warns if the fit lies on a boundary, or the data say nothing about it.
        """
        elements, blocks, members = map(histogram_to_array, suff_stat[1:])
        likelihood = Likelihood(elements, blocks, members, self.max_alpha)
        problem = None
        if not elements.any():
            alpha, discount = min(1.0, self.max_alpha), self.discount
            problem = "no partition has two elements, so there is nothing to fit"
        elif self.estimate_discount and blocks.any():
            alpha, discount = likelihood.maximize_jointly()
        else:
            discount = 0.0 if self.estimate_discount else self.discount
            alpha = likelihood.maximize_alpha(discount)

        if problem is None and not blocks.any():
            problem = "every partition is one block, so alpha is at its lower boundary, -discount"
        elif problem is None and not members.any():
            problem = "all blocks are singletons, so alpha is at its boundary, max_alpha"
        elif problem is None and (alpha == self.max_alpha or discount == MAX_DISCOUNT):
            problem = "the likelihood still rises at the boundary of max_alpha or of the discount"
        if problem:
            warnings.warn(
                f"{problem}: alpha = {alpha:.6g}, discount = {discount:.6g}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return PitmanYorProcessDistribution(
            alpha, discount, self.num_elements, self.name, self.keys
        )
