"""`SeparateSurrogates`: a network for each participant, where one shared network is too coarse."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator

from pyclobe.search.surrogate import Surrogate
from pyclobe.search.tables import Evaluations


@dataclass(frozen=True, eq=False)
class SeparateSurrogates:
    """The interface of `Surrogate`, for rows that are sorted by participant."""

    members: tuple[Surrogate, ...]

    @property
    def scale(self) -> float:
        """The scale of the outputs, which the members have from the network that they came from."""
        return self.members[0].scale

    def _split_rows(self, participants: np.ndarray) -> Iterator[tuple[Surrogate, slice]]:
        edges = participants.searchsorted(np.arange(len(self.members) + 1)).tolist()
        return zip(self.members, [slice(*pair) for pair in pairwise(edges)], strict=True)

    def predict_outputs(self, points: np.ndarray, participants: np.ndarray) -> np.ndarray:
        """Return the approximate outputs at `points`, up to a constant for each participant."""
        parts = self._split_rows(participants)
        return np.concatenate(
            [member.predict_outputs(points[rows], participants[rows]) for member, rows in parts]
        )

    def compute_gradient(
        self, points: np.ndarray, participants: np.ndarray, coefficients: np.ndarray
    ) -> np.ndarray:
        """Return the gradient of each point's outputs, weighted by its row of `coefficients`."""
        parts = self._split_rows(participants)
        return np.concatenate(
            [
                member.compute_gradient(points[rows], participants[rows], coefficients[rows])
                for member, rows in parts
            ]
        )

    def train(self, evaluations: Evaluations, step_count: int, rng: Generator) -> Self:
        """Return the networks after `step_count` more steps on each one's own rows."""
        order = evaluations.participants.argsort(stable=True)
        members = (
            member.train(evaluations.take_rows(order[rows]), step_count, rng)
            if len(order[rows])
            else member
            for member, rows in self._split_rows(evaluations.participants[order])
        )
        return type(self)(tuple(members))
