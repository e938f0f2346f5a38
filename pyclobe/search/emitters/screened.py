"""Emitters that try candidates on the surrogate, and propose those predicted to be new."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from pyclobe.search.archive import PatternArchive
from pyclobe.search.emitters.base import Emitter, EmitterContext, Proposal, mutate_points
from pyclobe.search.geometry import clip_to_finite
from pyclobe.search.grouping import argmin_by_group, select_least_by_group

_MAX_SCREENED_POINTS = 2000  # per batch, for which candidates are generated
_SCREENED_POINTS_PER_PARTICIPANT = 8  # raises that limit for many participants
_SCREENED_POINTS_PER_PATTERN = 0.15  # raises it for participants with many patterns
_NEWTON_STEPS = 3
_COORDINATE_WEIGHT_EXPONENT = 2
_MAX_NEWTON_STEP = 0.2  # in any coordinate of the unit cube
_MIN_MARGIN, _MAX_MARGIN = 0.001, 0.2  # past a threshold, relative to the surrogate's scale
_MIN_COORDINATE_WEIGHT = 1e-3
_GRADIENT_EPSILON = 1e-12
_SCREENED_ATTEMPT_WEIGHT = 0.1  # of an attempt on the surrogate, relative to an evaluation
_MUTATIONS_PER_PARENT = 4
_MIN_MUTATION_STEP = 0.02
_STEP_OFFSET, _MARGIN_OFFSET = 0.02, 0.002  # bound the uncertainty of a candidate


class Candidates(NamedTuple):
    """Points, the evaluated points that they started from, and their predicted outputs."""

    participants: np.ndarray
    points: np.ndarray
    starts: np.ndarray
    outputs: np.ndarray


class ScreenedEmitter(Emitter):
    """Proposes the least uncertain candidate for each pattern that is predicted to be new."""

    is_selective = True
    candidates_per_point: ClassVar[int]

    @abstractmethod
    def generate_candidates(self, context: EmitterContext, counts: np.ndarray) -> Candidates:
        """Generate the candidates for `counts[p]` points of each participant p."""

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        archive, geometry = context.archive, context.archive.geometry
        limit = max(_SCREENED_POINTS_PER_PARTICIPANT, _MAX_SCREENED_POINTS // len(counts))
        if len(counts) > 1:
            limit = max(limit, int(_SCREENED_POINTS_PER_PATTERN * len(archive.found) / len(counts)))
        limit = min(limit, max(1, geometry.max_rows // (self.candidates_per_point * len(counts))))
        participants, points, starts, outputs = self.generate_candidates(
            context, counts.clip(max=limit)
        )
        keys = geometry.compute_keys(participants, geometry.compute_cells(outputs))
        rows = np.flatnonzero(archive.found.find_rows(keys) < 0)
        # A prediction is more certain after a shorter step, and farther from every threshold.
        margins = geometry.compute_margins(geometry.compute_differences(outputs[rows])).min(1)
        steps = np.linalg.norm(points[rows] - starts[rows], axis=1)
        uncertainties = (steps + _STEP_OFFSET) / (
            margins / context.surrogate.scale + _MARGIN_OFFSET
        )
        best = argmin_by_group(keys[rows], uncertainties)
        rows, target_rows = rows[best], archive.targets.find_rows(keys[rows[best]])
        attempt_counts = np.append(archive.targets.attempt_counts + context.screened_attempts, 0)[
            target_rows
        ]
        rows = rows[
            select_least_by_group(
                participants[rows], uncertainties[best] * (1 + attempt_counts), counts
            )
        ]
        return Proposal(participants[rows], points[rows], keys[rows])


class SurrogateNewtonEmitter(ScreenedEmitter):
    """Takes Newton steps on the surrogate, from each target's nearest point towards its pattern."""

    name = "surrogate_newton"
    candidates_per_point = 6

    def is_applicable(self, archive: PatternArchive) -> bool:
        return bool(np.isfinite(archive.targets.distances).any())

    def generate_candidates(self, context: EmitterContext, counts: np.ndarray) -> Candidates:
        targets = context.archive.targets
        rows = context.sample_targets(self.candidates_per_point * counts)
        np.add.at(context.screened_attempts, rows, _SCREENED_ATTEMPT_WEIGHT)
        participants, starts = targets.participants[rows], targets.points[rows]
        outputs = clip_to_finite(targets.outputs[rows])
        offsets = outputs - context.surrogate.predict_outputs(starts, participants)
        candidates = Candidates(participants, starts, starts, outputs)
        return take_newton_steps(context, candidates, offsets, targets.cells[rows], _NEWTON_STEPS)


class SurrogateMutationEmitter(ScreenedEmitter):
    """Mutates the witnesses of rarely seen patterns."""

    name = "surrogate_mutation"
    candidates_per_point = 32

    def generate_candidates(self, context: EmitterContext, counts: np.ndarray) -> Candidates:
        found, surrogate = context.archive.found, context.surrogate
        rows = context.sample_rare(self.candidates_per_point // _MUTATIONS_PER_PARENT * counts)
        offsets = clip_to_finite(found.outputs[rows]) - surrogate.predict_outputs(
            found.points[rows], found.participants[rows]
        )
        rows, offsets = rows.repeat(_MUTATIONS_PER_PARENT), offsets.repeat(_MUTATIONS_PER_PARENT, 0)
        participants, starts = found.participants[rows], found.points[rows]
        points = mutate_points(starts, context.rng, _MIN_MUTATION_STEP)
        return Candidates(
            participants, points, starts, surrogate.predict_outputs(points, participants) + offsets
        )


def take_newton_steps(
    context: EmitterContext,
    candidates: Candidates,
    offsets: np.ndarray,
    cells: np.ndarray,
    step_count: int,
) -> Candidates:
    """Move each candidate towards its row of `cells`. `offsets` corrects the surrogate."""
    geometry, surrogate, rng = context.archive.geometry, context.surrogate, context.rng
    participants, points, starts, outputs = candidates
    # Random coordinate weights and margins make repeated attempts at one target differ.
    coordinate_weights = (
        rng.random(points.shape) ** _COORDINATE_WEIGHT_EXPONENT + _MIN_COORDINATE_WEIGHT
    )
    margins = surrogate.scale * np.exp(
        rng.uniform(np.log(_MIN_MARGIN), np.log(_MAX_MARGIN), (len(points), 1))
    )
    for _ in range(step_count):
        shortfalls = (
            geometry.compute_shortfalls(geometry.compute_differences(outputs), cells, margins)
            / surrogate.scale
        )
        coefficients = (
            torch.from_numpy(shortfalls) @ torch.from_numpy(geometry.difference_matrix)
        ).numpy()
        gradient = surrogate.compute_gradient(points, participants, coefficients) / surrogate.scale
        direction = gradient * coordinate_weights * np.where(gradient > 0, points < 1, points > 0)
        lengths = np.vecdot(shortfalls, shortfalls) / (
            np.vecdot(direction, gradient) + _GRADIENT_EPSILON
        )
        step = direction * lengths[:, None]
        points = (
            points + step / np.maximum(1, abs(step).max(1, keepdims=True) / _MAX_NEWTON_STEP)
        ).clip(0, 1)
        outputs = surrogate.predict_outputs(points, participants) + offsets
    return Candidates(participants, points, starts, outputs)
