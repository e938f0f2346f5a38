"""The interface of an emitter, and the sampling that emitters share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from pyclobe.search.archive import PatternArchive
from pyclobe.search.grouping import sample_by_group
from pyclobe.search.separate_surrogates import SeparateSurrogates
from pyclobe.search.sharing import SharedPatterns
from pyclobe.search.surrogate import Surrogate

NO_TARGET = -1

_MIN_STEP, _MAX_STEP = 0.01, 0.5  # standard deviations, in the unit cube
_SPARSE_STEP_PROBABILITY = 0.5  # of a step that changes only about two parameters
_DISTANCE_OFFSET = 0.01  # relative to the surrogate's scale; bounds the weight of a near target
_MIN_OBSERVED_SHARE = 0.3  # of a participant's attempts, while an observed pattern is missed
_UNSHARED_TARGET_WEIGHT = 0.05  # of a pattern that no participant has; one that all have gets 1


class Proposal(NamedTuple):
    """Points to evaluate, each for one participant, and the key of its target or `NO_TARGET`."""

    participants: np.ndarray
    points: np.ndarray
    target_keys: np.ndarray


@dataclass(frozen=True, eq=False)
class EmitterContext:
    """What the emitters of one batch share.

    Attributes:
        neighbors: Each participant's most similar other participants, the nearest first.
        screened_attempts: For each target, attempts that were made on the surrogate only.
    """

    archive: PatternArchive
    surrogate: Surrogate | SeparateSurrogates
    neighbors: np.ndarray
    rng: Generator
    screened_attempts: np.ndarray

    @cached_property
    def shared(self) -> SharedPatterns:
        """Which participants have which patterns."""
        return SharedPatterns(self.archive, self.neighbors)

    def sample_rare(self, counts: np.ndarray) -> np.ndarray:
        """Draw `counts[p]` found rows of each participant p, inversely to their counts."""
        found = self.archive.found
        return sample_by_group(found.participants, 1 / found.counts, counts, self.rng)

    def sample_targets(self, counts: np.ndarray) -> np.ndarray:
        """Draw `counts[p]` target rows of each participant p, favoring the near and untried."""
        return sample_by_group(
            self.archive.targets.participants, self._target_weights, counts, self.rng
        )

    @cached_property
    def _target_weights(self) -> np.ndarray:
        archive, targets = self.archive, self.archive.targets
        participant_count = archive.geometry.participant_count
        weights = (
            1
            / (targets.distances / self.surrogate.scale + _DISTANCE_OFFSET)
            / (1 + targets.attempt_counts)
        )
        if participant_count > 1:
            proportions = np.append(np.bincount(archive.pattern_index[2]), 0) / participant_count
            weights *= _UNSHARED_TARGET_WEIGHT + np.sqrt(proportions)[archive.target_patterns]
        observed, others = (
            np.bincount(targets.participants, weights * mask, participant_count)
            for mask in (targets.is_observed, ~targets.is_observed)
        )
        required = others * _MIN_OBSERVED_SHARE / (1 - _MIN_OBSERVED_SHARE)
        factors = np.divide(
            required, observed, out=np.ones(participant_count), where=observed > 0
        ).clip(1)
        return np.asarray(weights * np.where(targets.is_observed, factors[targets.participants], 1))


class Emitter(ABC):
    """A strategy for proposing points. It has no state: the archive records what happened.

    Attributes:
        name: The key of its statistics in a checkpoint.
        is_selective: Whether it proposes only points that it expects to be new. The batch shrinks
            if it has fewer of those than were requested.
    """

    name: ClassVar[str]
    is_selective: ClassVar[bool] = False

    def is_applicable(self, archive: PatternArchive) -> bool:
        """Return False if the emitter has nothing to start from."""
        return bool(len(archive.found))

    @abstractmethod
    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        """Propose at most `counts[p]` points for each participant p, the most promising first."""


def create_untargeted_proposal(participants: np.ndarray, points: np.ndarray) -> Proposal:
    """Create a proposal of `points`, clipped to the unit cube, that aims at no pattern."""
    return Proposal(participants, points.clip(0, 1), np.full(len(points), NO_TARGET))


def mutate_points(
    points: np.ndarray, rng: Generator, min_step: float = _MIN_STEP, max_step: float = _MAX_STEP
) -> np.ndarray:
    """Add Gaussian steps of log-uniform size. Clipping puts many points on the bounds."""
    count, dimension = points.shape
    sizes = np.exp(rng.uniform(np.log(min_step), np.log(max_step), (count, 1)))
    change_probability = np.where(
        rng.random((count, 1)) < _SPARSE_STEP_PROBABILITY, 1 / dimension, 1
    )
    is_changed = rng.random(points.shape, np.float32) <= change_probability
    is_changed[np.arange(count), rng.integers(dimension, size=count)] = True
    return np.asarray(
        (points + sizes * is_changed * rng.standard_normal(points.shape, np.float32)).clip(0, 1)
    )
