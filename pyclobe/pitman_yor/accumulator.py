"""The sufficient statistics of weighted partitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyclobe.pitman_yor.encoder import (
    Partition,
    PitmanYorProcessDataEncoder,
    count_block_sizes,
    flatten_sizes,
)
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_tensor

type Statistics = tuple[float, dict[int, float], dict[int, float], dict[int, float]]


def histogram_to_array(histogram: dict[int, float]) -> np.ndarray:
    """Convert a histogram over 1, 2, ... to an array indexed from 0."""
    indices = np.fromiter(histogram, np.int64, len(histogram))
    weights = np.fromiter(histogram.values(), float, len(histogram))
    if (indices < 1).any() or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("a histogram maps whole numbers from 1 to finite weights, 0 or more")
    return np.bincount(indices - 1, weights).astype(float, copy=False)


class PitmanYorProcessAccumulator:
    """Accumulates sufficient statistics. Accumulators combine in any order, and pickle.

    Args:
        keys: The name under which `key_merge` pools this accumulator with others.
    """

    def __init__(self, keys: str | None = None) -> None:
        self.keys = keys
        self._weight = 0.0
        self._histograms = [np.zeros(0) for _ in range(3)]

    def update(self, x: Partition, weight: float, estimate: object = None) -> None:
        """Add one partition, given as labels. `estimate` is not needed."""
        self.seq_update([count_block_sizes(x)], [weight])

    def initialize(self, x: Partition, weight: float, rng: object = None) -> None:
        """The same as `update`."""
        self.update(x, weight)

    def seq_update(
        self, x: Sequence[np.ndarray], weights: Numbers, estimate: object = None
    ) -> None:
        """Add encoded partitions, with a weight each. `estimate` is not needed."""
        weight_array = to_tensor(weights, "weights").double().numpy(force=True)
        if (
            weight_array.shape != (len(x),)
            or not (np.isfinite(weight_array) & (weight_array >= 0)).all()
        ):
            raise ValueError(
                f"weights must be {len(x)} finite numbers, 0 or more, got {weight_array}"
            )
        sizes, blocks, elements = flatten_sizes(x)
        pairs = [
            (elements, weight_array),
            (blocks, weight_array),
            (sizes, weight_array.repeat(blocks)),
        ]
        # Entry i - 1 is the weight of the values above i.
        self._add(weight_array.sum(), [np.bincount(*pair)[:1:-1].cumsum()[::-1] for pair in pairs])

    def seq_initialize(self, x: Sequence[np.ndarray], weights: Numbers, rng: object = None) -> None:
        """The same as `seq_update`."""
        self.seq_update(x, weights)

    def combine(self, suff_stat: Statistics) -> Self:
        """Add another accumulator's `value()`."""
        self._add(suff_stat[0], [histogram_to_array(histogram) for histogram in suff_stat[1:]])
        return self

    def _add(self, weight: float, histograms: list[np.ndarray]) -> None:
        if not 0 <= weight < np.inf:
            raise ValueError(f"the total weight must be finite, 0 or more, got {weight}")
        self._weight += float(weight)
        for i, added in enumerate(histograms):
            if (missing := len(added) - len(self._histograms[i])) > 0:
                self._histograms[i] = np.append(self._histograms[i], np.zeros(missing))
            self._histograms[i][: len(added)] += added

    def value(self) -> Statistics:
        """The total weight, and for each i from 1 the weight of three things.

        They are the partitions with more than i elements, the partitions with more than i blocks,
        and the blocks with more than i members.
        """
        a, b, d = (dict(enumerate(np.trim_zeros(h, "b").tolist(), 1)) for h in self._histograms)
        return self._weight, a, b, d

    def from_value(self, x: Statistics) -> Self:
        """Replace the statistics with a `value()`."""
        loaded = PitmanYorProcessAccumulator().combine(x)
        self._weight, self._histograms = loaded._weight, loaded._histograms
        return self

    def key_merge(self, stats_dict: dict[str, PitmanYorProcessAccumulator]) -> None:
        """Pool into `stats_dict[keys]`. An accumulator counts once, however often it merges."""
        if self.keys is None:
            return
        pool = stats_dict.get(self.keys)
        if not isinstance(pool, _Pool):
            stats_dict[self.keys] = pool = _Pool(self.keys, pool)
        pool.add_member(self)

    def key_replace(self, stats_dict: dict[str, PitmanYorProcessAccumulator]) -> None:
        """Take over the statistics pooled in `stats_dict[keys]`."""
        if self.keys is not None and self.keys in stats_dict:
            self.from_value(stats_dict[self.keys].value())

    def acc_to_encoder(self) -> PitmanYorProcessDataEncoder:
        """The encoder for `seq_update`."""
        return PitmanYorProcessDataEncoder()


class _Pool(PitmanYorProcessAccumulator):
    """The sum of several accumulators, each of which is counted once."""

    def __init__(self, keys: str, first: PitmanYorProcessAccumulator | None) -> None:
        super().__init__(keys)
        self._members: set[PitmanYorProcessAccumulator] = {self}
        if first is not None:
            self.add_member(first)

    def add_member(self, member: PitmanYorProcessAccumulator) -> None:
        if member not in self._members:
            self._members.add(member)
            self.combine(member.value())


@dataclass(frozen=True)
class PitmanYorProcessAccumulatorFactory:
    """Makes empty accumulators that share `keys`."""

    keys: str | None = None

    def make(self) -> PitmanYorProcessAccumulator:
        """A new accumulator."""
        return PitmanYorProcessAccumulator(self.keys)
