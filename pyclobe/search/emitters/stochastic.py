"""Emitters that take random steps, and do not use the surrogate."""

import numpy as np

from pyclobe.search.archive import PatternArchive
from pyclobe.search.emitters.base import (
    Emitter,
    EmitterContext,
    Proposal,
    create_untargeted_proposal,
    mutate_points,
)

_BOUNDARY_OVERSHOOT = 0.15  # points this far outside the cube are clipped onto its faces
_LINE_CROSSOVER_PROBABILITY = 0.5
_MAX_LINE_STEP = 0.5  # as a fraction of the distance between the parents, in either direction
_UNIFORM_CROSSOVER_RATE = 0.3
_CROSSOVER_NOISE = 0.002


class BoundaryEmitter(Emitter):
    """Draws points from the whole cube, with extra mass on its faces."""

    name = "boundary"

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        shape = int(counts.sum()), context.archive.found.points.shape[1]
        points = context.rng.uniform(-_BOUNDARY_OVERSHOOT, 1 + _BOUNDARY_OVERSHOOT, shape)
        return create_untargeted_proposal(np.arange(len(counts)).repeat(counts), points)


class MutationEmitter(Emitter):
    """Mutates the witnesses of rarely seen patterns."""

    name = "mutation"

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        found, rows = context.archive.found, context.sample_rare(counts)
        return create_untargeted_proposal(
            found.participants[rows], mutate_points(found.points[rows], context.rng)
        )


class CrossoverEmitter(Emitter):
    """Combines two rare witnesses: along the line through them, or parameter by parameter."""

    name = "crossover"

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        found, rng = context.archive.found, context.rng
        rows, partner_rows = context.sample_rare(counts), context.sample_rare(counts)
        participants, count = found.participants[rows], len(rows)
        shuffled = partner_rows[(participants + rng.random(count)).argsort()]  # within participants
        first, second = found.points[rows], found.points[shuffled]
        fractions = np.where(
            rng.random((count, 1)) < _LINE_CROSSOVER_PROBABILITY,
            rng.uniform(-_MAX_LINE_STEP, _MAX_LINE_STEP, (count, 1)),
            rng.random(first.shape) < _UNIFORM_CROSSOVER_RATE,
        )
        noise = rng.normal(0, _CROSSOVER_NOISE, first.shape)
        return create_untargeted_proposal(
            participants, first + fractions * (second - first) + noise
        )


class TargetMutationEmitter(Emitter):
    """Mutates the points that are nearest to target patterns."""

    name = "target_mutation"

    def is_applicable(self, archive: PatternArchive) -> bool:
        return bool(np.isfinite(archive.targets.distances).any())

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        targets, rows = context.archive.targets, context.sample_targets(counts)
        return Proposal(
            targets.participants[rows],
            mutate_points(targets.points[rows], context.rng),
            targets.keys[rows],
        )
