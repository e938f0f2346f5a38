"""`PatternArchive`: what a search has found. Its size grows with patterns, not with evaluations."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch

from pyclobe.data.value_table import SUBSAMPLE_ROWS
from pyclobe.ordinal.triangle import build_matrices, is_semiorder
from pyclobe.search.geometry import PatternGeometry
from pyclobe.search.grouping import argmin_by_group, rank_within_groups
from pyclobe.search.tables import Evaluations, FoundPatterns, PatternRows, TargetPatterns

_NEAREST_CROSSINGS = 10
_MAX_CROSSING_POINTS = 3000  # per batch, beyond the points that found a pattern
_CROSSING_POINTS_PER_PARTICIPANT = 32  # raises that limit for many participants
_CROSSING_POINTS_PER_DISCOVERY = 12  # and further, while they find many patterns
_MAX_OBSERVED_COMPARISONS = 2**18  # of cells per batch, between points and people's patterns
_OBSERVED_COMPARISONS_PER_PARTICIPANT = 2**9
_TARGET_ROW_FACTOR = 8  # the limit on targets, as a multiple of `PatternGeometry.max_rows`
_MIN_UNIFORM_ROWS = 256  # retained for each participant, however many there are
_STALENESS_PER_ATTEMPT = 0.3  # how much farther a point may be, and still replace the nearest
_PROGRESS_RATIO = 0.7  # a distance below this fraction of the last one is clear progress
_PROGRESS_DISCOUNT = 0.5  # of a target's attempt count, after clear progress


@dataclass(frozen=True, eq=False, kw_only=True)
class EvaluatedBatch(Evaluations):
    """Evaluations, sorted by participant, with what is known about their proposals.

    Attributes:
        numbers: Each one's 1-based number among its participant's evaluations.
        is_uniform: Whether it was a uniform draw.
        is_confirmed: Whether it may be a witness. One run of a noisy model may not.
        target_keys: The key of the pattern that it was aimed at, or -1.
    """

    numbers: np.ndarray
    is_uniform: np.ndarray
    is_confirmed: np.ndarray
    target_keys: np.ndarray


@dataclass(frozen=True, eq=False)
class PatternArchive:
    """The found and the target patterns of every participant. It is never modified.

    Attributes:
        uniform: The outputs of each participant's first uniform draws, without their points.
        uniform_draws: The number of uniform draws, which is the same for each participant.
        failed_counts: Each participant's number of failed runs.
    """

    geometry: PatternGeometry
    found: FoundPatterns
    targets: TargetPatterns
    uniform: Evaluations
    uniform_draws: int
    failed_counts: np.ndarray

    @classmethod
    def create(
        cls, geometry: PatternGeometry, dimension: int, participants: np.ndarray, cells: np.ndarray
    ) -> Self:
        """Create an empty archive, with each row of `cells` as an observed target."""
        targets = _create_unapproached_targets(
            geometry, dimension, participants, cells, is_observed=True
        )
        empty = Evaluations(
            participants=participants[:0], points=targets.points[:0], outputs=targets.outputs[:0]
        )
        found = _create_found(empty, targets.keys[:0], cells[:0], participants[:0])
        failed_counts = np.zeros(geometry.participant_count, np.int64)
        return cls(
            geometry,
            found,
            targets.take_rows(targets.keys.argsort()),
            replace(empty, points=np.zeros((0, 0))),
            0,
            failed_counts,
        )

    @cached_property
    def pattern_index(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The sorted hashes of the unique found patterns, a row of each, and each row's index."""
        return np.unique(  # type: ignore[no-any-return]
            self.geometry.combine_keys(0, self.found.keys), return_index=True, return_inverse=True
        )

    @cached_property
    def target_patterns(self) -> np.ndarray:
        """The result of `find_patterns` for each target."""
        return self.find_patterns(self.targets.keys)

    def find_patterns(self, keys: np.ndarray) -> np.ndarray:
        """Return the index in `pattern_index` of each key's pattern, or -1 if nobody has it."""
        hashes, queries = self.pattern_index[0], self.geometry.combine_keys(0, keys)
        indices = hashes[:-1].searchsorted(queries)
        return (
            np.asarray(np.where(hashes[indices] == queries, indices, -1))
            if len(hashes)
            else np.full(len(keys), -1)
        )

    def add_batch(
        self, batch: EvaluatedBatch, screened_attempts: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """Return the archive after `batch`, and the rows of `batch` that found a new pattern.

        A row that found a pattern that people show is listed twice. `screened_attempts` is added
        to the attempt count of each target.
        """
        geometry, participant_count = self.geometry, self.geometry.participant_count
        targets = self._count_attempts(batch, screened_attempts)
        is_failed = np.isnan(batch.outputs).any(1)
        archive = replace(
            self,
            targets=targets,
            uniform_draws=self.uniform_draws + int(batch.is_uniform.sum()) // participant_count,
            failed_counts=self.failed_counts
            + np.bincount(batch.participants[is_failed], minlength=participant_count),
        )
        if not len(valid_rows := np.flatnonzero(~is_failed)):
            return archive, valid_rows
        batch = batch.take_rows(valid_rows) if is_failed.any() else batch
        cells = geometry.compute_cells(batch.outputs)
        keys = geometry.compute_keys(batch.participants, cells)
        found, new_rows = _record_found(self.found, batch, keys, cells)

        reached = targets.find_rows(keys[new_rows])
        observed_rows = new_rows[reached >= 0][targets.is_observed[reached[reached >= 0]]]
        targets = targets.take_rows(np.delete(np.arange(len(targets)), reached[reached >= 0]))
        differences = geometry.compute_differences(batch.outputs)
        _approach_targets(geometry, targets, batch, differences)
        max_points = max(
            _CROSSING_POINTS_PER_DISCOVERY * len(new_rows) if participant_count > 1 else 0,
            _MAX_CROSSING_POINTS,
            _CROSSING_POINTS_PER_PARTICIPANT * participant_count,
        )
        rows = np.union1d(new_rows, np.arange(0, len(batch), -(-len(batch) // max_points)))
        sources = PatternRows(
            keys=keys[rows], cells=cells[rows], **select_evaluations(batch, rows).get_columns()
        )
        targets = _add_crossings(geometry, found, targets, sources, differences[rows])
        archive = replace(
            archive, found=found, targets=targets, uniform=self._extend_uniform(batch)
        )
        return archive, valid_rows[np.concatenate([new_rows, observed_rows])]

    def _count_attempts(
        self, batch: EvaluatedBatch, screened_attempts: np.ndarray
    ) -> TargetPatterns:
        """Count the attempts at each target. Aiming at another participant's pattern adds it."""
        targets = replace(
            self.targets, attempt_counts=self.targets.attempt_counts + screened_attempts
        )
        keys, first, counts = np.unique(batch.target_keys, return_index=True, return_counts=True)
        absent = np.flatnonzero((keys >= 0) & (targets.find_rows(keys) < 0))
        if len(absent) and self.geometry.participant_count > 1:
            patterns = self.find_patterns(keys[absent])
            participants = batch.participants[first[absent]][patterns >= 0]
            rows = self.pattern_index[1][patterns[patterns >= 0]]
            dimension, cells = batch.points.shape[1], self.found.cells[rows]
            targets = targets.insert_rows(
                _create_unapproached_targets(self.geometry, dimension, participants, cells, False)
            )
        rows = targets.find_rows(keys)
        targets.attempt_counts[rows[rows >= 0]] += counts[rows >= 0]
        return targets

    def _extend_uniform(self, batch: EvaluatedBatch) -> Evaluations:
        capacity = max(_MIN_UNIFORM_ROWS, SUBSAMPLE_ROWS // self.geometry.participant_count)
        sizes = np.bincount(self.uniform.participants, minlength=self.geometry.participant_count)
        rows = np.flatnonzero(batch.is_uniform)
        participants = batch.participants[rows]
        rows = rows[sizes[participants] + rank_within_groups(participants) < capacity]
        draws = replace(select_evaluations(batch, rows), points=np.zeros((len(rows), 0)))
        return self.uniform.append_rows(draws) if len(rows) else self.uniform


def select_evaluations(table: Evaluations, rows: np.ndarray) -> Evaluations:
    """Return only the participants, points and outputs of `rows`."""
    return Evaluations(
        participants=table.participants[rows],
        points=table.points[rows],
        outputs=table.outputs[rows],
    )


def _create_found(
    evaluations: Evaluations, keys: np.ndarray, cells: np.ndarray, first_seen: np.ndarray
) -> FoundPatterns:
    return FoundPatterns(
        keys=keys,
        cells=cells,
        counts=np.zeros(len(keys), np.int64),
        uniform_counts=np.zeros(len(keys), np.int64),
        first_seen=first_seen,
        **evaluations.get_columns(),
    )


def _create_unapproached_targets(
    geometry: PatternGeometry,
    dimension: int,
    participants: np.ndarray,
    cells: np.ndarray,
    is_observed: bool,
) -> TargetPatterns:
    count = len(cells)
    return TargetPatterns(
        participants=participants,
        points=np.zeros((count, dimension)),
        outputs=np.zeros((count, geometry.k)),
        keys=geometry.compute_keys(participants, cells),
        cells=cells,
        distances=np.full(count, np.inf),
        attempt_counts=np.zeros(count),
        is_observed=np.full(count, is_observed),
    )


def _record_found(
    found: FoundPatterns, batch: EvaluatedBatch, keys: np.ndarray, cells: np.ndarray
) -> tuple[FoundPatterns, np.ndarray]:
    """Return a copy of `found` that includes `batch`, and the rows of `batch` that were new."""
    unique_keys, first, indices = np.unique(keys, return_index=True, return_inverse=True)
    if not batch.is_confirmed.all():
        first[:] = -1
        first[indices[batch.is_confirmed]] = np.flatnonzero(batch.is_confirmed)
    new = first[(first >= 0) & (found.find_rows(unique_keys) < 0)]
    found = found.insert_rows(
        _create_found(select_evaluations(batch, new), keys[new], cells[new], batch.numbers[new])
    )
    rows = found.find_rows(unique_keys)
    is_found = rows >= 0
    found.counts[rows[is_found]] += np.bincount(indices)[is_found]
    found.uniform_counts[rows[is_found]] += np.bincount(
        indices[batch.is_uniform], minlength=len(rows)
    )[is_found]
    rows, first = rows[first >= 0], first[first >= 0]
    found.points[rows], found.outputs[rows] = batch.points[first], batch.outputs[first]
    return found, new


def _approach_targets(
    geometry: PatternGeometry,
    targets: TargetPatterns,
    batch: EvaluatedBatch,
    differences: np.ndarray,
) -> None:
    """Compare each evaluation with its own target, and a subsample with the observed patterns."""
    aimed_targets = targets.find_rows(batch.target_keys)
    observed = np.flatnonzero(targets.is_observed)
    aimed_rows = np.flatnonzero(aimed_targets >= 0)
    edges = batch.participants.searchsorted(np.arange(geometry.participant_count + 1))
    starts = edges[targets.participants[observed]]
    sizes = np.diff(edges)[targets.participants[observed]]
    max_cells = max(
        _MAX_OBSERVED_COMPARISONS,
        _OBSERVED_COMPARISONS_PER_PARTICIPANT * geometry.participant_count,
    )
    stride = 1 + int(sizes.sum()) * differences.shape[1] // max_cells
    pairs = np.arange(len(observed)).repeat(-(-sizes // stride))
    rows = np.concatenate([aimed_rows, starts[pairs] + stride * rank_within_groups(pairs)])
    target_rows = np.concatenate([aimed_targets[aimed_rows], observed[pairs]])
    distances = abs(geometry.compute_shortfalls(differences[rows], targets.cells[target_rows])).sum(
        1
    )
    _keep_nearer(targets, target_rows, distances, batch, rows)


def _keep_nearer(
    targets: TargetPatterns,
    target_rows: np.ndarray,
    distances: np.ndarray,
    sources: Evaluations,
    rows: np.ndarray,
) -> None:
    """Update `targets` in place with the `rows` of `sources` that are nearer to them."""
    # A point from which many attempts failed may be a local minimum, so a farther one replaces it.
    cutoffs = targets.distances[target_rows] * (
        1 + _STALENESS_PER_ATTEMPT * targets.attempt_counts[target_rows]
    )
    nearer = np.flatnonzero(distances < cutoffs)
    nearer = nearer[argmin_by_group(target_rows[nearer], distances[nearer])]
    target_rows, distances, rows = target_rows[nearer], distances[nearer], rows[nearer]
    previous = targets.distances[target_rows]
    has_progressed = (distances < _PROGRESS_RATIO * previous) & np.isfinite(previous)
    targets.attempt_counts[target_rows[has_progressed]] *= _PROGRESS_DISCOUNT
    targets.distances[target_rows] = distances
    targets.points[target_rows] = sources.points[rows]
    targets.outputs[target_rows] = sources.outputs[rows]


def _add_crossings(
    geometry: PatternGeometry,
    found: FoundPatterns,
    targets: TargetPatterns,
    sources: PatternRows,
    differences: np.ndarray,
) -> TargetPatterns:
    """Make a target of each unfound pattern that lies across one threshold from a source."""
    rule, margins = geometry.rule, geometry.compute_margins(differences)
    last = min(_NEAREST_CROSSINGS, margins.shape[1]) - 1
    rows = np.arange(len(margins)).repeat(last + 1)
    columns = margins.argpartition(last)[:, : last + 1].ravel()
    distances, cells = margins[rows, columns], sources.cells[rows, columns]
    is_above_center = differences[rows, columns] > (rule.upper + rule.lower) / 2
    step_size = 2 if rule.upper == rule.lower else 1  # a tie of zero width is skipped
    steps = np.where(cells == 0, np.where(is_above_center, 1, -1), -step_size * cells)
    keys = geometry.combine_keys(
        sources.participants[rows], sources.keys[rows] + steps * geometry.cell_hashes[columns]
    )

    best = argmin_by_group(keys, distances)
    best = best[found.find_rows(keys[best]) < 0]
    target_rows = targets.find_rows(keys[best])
    existing, new = best[target_rows >= 0], best[target_rows < 0]
    _keep_nearer(
        targets, target_rows[target_rows >= 0], distances[existing], sources, rows[existing]
    )
    new_cells = sources.cells[rows[new]]
    new_cells[np.arange(len(new)), columns[new]] += steps[new].astype(np.int8)
    if rule.is_symmetric:
        first, indices = np.unique(
            geometry.combine_keys(0, keys[new]), return_index=True, return_inverse=True
        )[1:]
        matrices = build_matrices(torch.from_numpy(new_cells[first]), geometry.k)
        is_possible = is_semiorder(matrices, is_weak=rule.upper == 0).numpy()[indices]
        new, new_cells = new[is_possible], new_cells[is_possible]
    new_targets = TargetPatterns(
        keys=keys[new],
        cells=new_cells,
        distances=distances[new],
        attempt_counts=np.zeros(len(new)),
        is_observed=np.zeros(len(new), bool),
        **select_evaluations(sources, rows[new]).get_columns(),
    )
    return _prune_targets(targets.insert_rows(new_targets), geometry) if len(new) else targets


def _prune_targets(targets: TargetPatterns, geometry: PatternGeometry) -> TargetPatterns:
    """Keep the observed targets, and as many of the nearest and least tried as fit the limit."""
    if len(targets) <= (limit := _TARGET_ROW_FACTOR * geometry.max_rows):
        return targets
    costs = targets.distances * (1 + targets.attempt_counts)
    return targets.take_rows(
        np.union1d(costs.argpartition(limit)[:limit], np.flatnonzero(targets.is_observed))
    )
