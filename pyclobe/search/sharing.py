"""`SharedPatterns`: which participants have which patterns, for the transfer of witnesses."""

import numpy as np
from numpy.random import Generator

from pyclobe.search.archive import PatternArchive
from pyclobe.search.grouping import sample_by_group

_MAX_PATTERNS = 2048  # the most widely shared ones, so that memory is linear in the participants
_NEAR_NEIGHBOR_COUNT = 12
_NEAR_NEIGHBOR_WEIGHT = 0.7  # of their proportion with a pattern, against that of all participants
_DONOR_COUNT = 2  # the nearest participants with a pattern, among whom a first attempt chooses
_DONORS_PER_ATTEMPT = 0.5  # raises that number after failures


class SharedPatterns:
    """The found row of each participant and pattern. A gap is a pair that has no row."""

    def __init__(self, archive: PatternArchive, neighbors: np.ndarray) -> None:
        found, targets, count = archive.found, archive.targets, len(neighbors)
        _, first_rows, indices = archive.pattern_index
        patterns = np.bincount(indices).argsort(stable=True)[-_MAX_PATTERNS:]
        width = len(patterns)
        columns = np.full(len(first_rows) + 1, width)  # an extra column takes all other patterns
        columns[patterns] = np.arange(width)
        self._neighbors, self._default_rows = neighbors, first_rows[patterns]
        self._rows = np.full((count, width + 1), -1, np.int32)
        self._rows[found.participants, columns[indices]] = np.arange(len(found))
        attempts = np.zeros((count, width + 1), np.float32)
        attempts[targets.participants, columns[archive.target_patterns]] = targets.attempt_counts

        has_pattern = self._rows[:, :-1] >= 0
        near_proportions = has_pattern[neighbors[:, :_NEAR_NEIGHBOR_COUNT]].mean(1, np.float32)
        proportions = _NEAR_NEIGHBOR_WEIGHT * near_proportions + (
            1 - _NEAR_NEIGHBOR_WEIGHT
        ) * has_pattern.mean(0)
        gaps = self._gap_participants, self._gap_columns = (~has_pattern).nonzero()
        self._gap_attempts = attempts[gaps]
        self._gap_weights = proportions[gaps] / (1 + self._gap_attempts)

    def sample_witnesses(self, counts: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw `counts[p]` gaps of each participant p. Return p, and another's row for each.

        The row is that of a similar participant, if one has the pattern.
        """
        gaps = sample_by_group(self._gap_participants, self._gap_weights, counts, rng)
        participants, columns = self._gap_participants[gaps], self._gap_columns[gaps]
        rows = self._rows[self._neighbors[participants], columns[:, None]]
        donor_ranks = (rows >= 0).cumsum(1, dtype=np.int8)
        max_ranks = _DONOR_COUNT + _DONORS_PER_ATTEMPT * self._gap_attempts[gaps]
        ranks = rng.random(len(gaps)) * np.minimum(donor_ranks[:, -1], max_ranks)
        rows = rows[np.arange(len(gaps)), (donor_ranks > ranks[:, None]).argmax(1)]
        return participants, np.where(rows >= 0, rows, self._default_rows[columns])
