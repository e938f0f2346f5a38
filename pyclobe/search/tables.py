"""Parallel arrays of evaluations and of patterns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluations:
    """Points of the unit cube, each with a participant index and the model's outputs there."""

    participants: np.ndarray
    points: np.ndarray
    outputs: np.ndarray

    def __len__(self) -> int:
        return len(self.participants)

    def get_columns(self) -> dict[str, np.ndarray]:
        """Return every array by its name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take_rows(self, rows: np.ndarray) -> Self:
        """Return a copy of the rows at the indices `rows`."""
        return type(self)(
            **{name: array.take(rows, 0) for name, array in self.get_columns().items()}
        )

    def append_rows(self, other: Self) -> Self:
        """Return a copy with the rows of `other` at the end."""
        columns = self.get_columns().items()
        return type(self)(
            **{name: np.concatenate([array, getattr(other, name)]) for name, array in columns}
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternRows(Evaluations):
    """A row per participant and pattern, sorted by `keys`, and therefore by participant."""

    keys: np.ndarray
    cells: np.ndarray

    def find_rows(self, keys: np.ndarray) -> np.ndarray:
        """Return the row of each of `keys`, or -1."""
        if not len(self):
            return np.full(keys.shape, -1)
        rows = self.keys[:-1].searchsorted(keys)
        return np.asarray(np.where(self.keys[rows] == keys, rows, -1))

    def insert_rows(self, other: Self) -> Self:
        """Return a sorted copy that also has the rows of `other`, whose keys are new."""
        combined = self.append_rows(other)
        return combined.take_rows(combined.keys.argsort(stable=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class FoundPatterns(PatternRows):
    """Patterns that the model has produced, each with a witness from the latest batch that did.

    Attributes:
        counts: The evaluations that produced the pattern.
        uniform_counts: Those of them that were uniform draws.
        first_seen: The participant's 1-based evaluation number at the first of them.
    """

    counts: np.ndarray
    uniform_counts: np.ndarray
    first_seen: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class TargetPatterns(PatternRows):
    """Patterns not yet produced, each with the evaluation that came nearest to it.

    Attributes:
        distances: That evaluation's summed shortfall, or infinity if there is none yet.
        attempt_counts: The proposals that were aimed at the pattern, discounted by progress.
        is_observed: Whether people show the pattern.
    """

    distances: np.ndarray
    attempt_counts: np.ndarray
    is_observed: np.ndarray
