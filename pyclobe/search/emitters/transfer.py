"""Emitters that try other participants' witnesses, for patterns that a participant lacks."""

import numpy as np

from pyclobe.search.archive import PatternArchive
from pyclobe.search.emitters.base import Emitter, EmitterContext, Proposal, mutate_points

_JITTER_PROBABILITY = 0.5

_MIN_JITTER, _MAX_JITTER = 0.003, 0.05
_MAX_INTERPOLATION = 1.2  # as a fraction of the way from the nearest point to the witness


class TransferEmitter(Emitter):
    """Proposes the witness of a similar participant."""

    name = "transfer"

    def is_applicable(self, archive: PatternArchive) -> bool:
        return archive.geometry.participant_count > 1

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        found, rng = context.archive.found, context.rng
        participants, rows = context.shared.sample_witnesses(counts, rng)
        points = found.points[rows]
        jittered = np.flatnonzero(rng.random(len(rows)) < _JITTER_PROBABILITY)
        points[jittered] = mutate_points(points[jittered], rng, _MIN_JITTER, _MAX_JITTER)
        return Proposal(
            participants,
            points,
            context.archive.geometry.combine_keys(participants, found.keys[rows]),
        )


class InterpolationEmitter(TransferEmitter):
    """Proposes a point between a similar participant's witness and the target's nearest point."""

    name = "interpolation"

    def ask(self, context: EmitterContext, counts: np.ndarray) -> Proposal:
        targets = context.archive.targets
        participants, points, keys = super().ask(context, counts)
        target_rows = targets.find_rows(keys)
        rows = np.flatnonzero(np.isfinite(np.append(targets.distances, np.inf)[target_rows]))
        starts = targets.points[target_rows[rows]]
        fractions = context.rng.uniform(0, _MAX_INTERPOLATION, (len(rows), 1))

        points[rows] = (starts + fractions * (points[rows] - starts)).clip(0, 1)
        return Proposal(participants, points, keys)
