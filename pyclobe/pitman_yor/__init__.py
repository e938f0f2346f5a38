"""The Pitman-Yor process over partitions."""

from pyclobe.pitman_yor.accumulator import (
    PitmanYorProcessAccumulator,
    PitmanYorProcessAccumulatorFactory,
)
from pyclobe.pitman_yor.encoder import PitmanYorProcessDataEncoder
from pyclobe.pitman_yor.process import (
    PitmanYorProcessDistribution,
    PitmanYorProcessEstimator,
    PitmanYorProcessSampler,
)

__all__ = [
    "PitmanYorProcessAccumulator",
    "PitmanYorProcessAccumulatorFactory",
    "PitmanYorProcessDataEncoder",
    "PitmanYorProcessDistribution",
    "PitmanYorProcessEstimator",
    "PitmanYorProcessSampler",
]
