"""Division of a batch among the emitters, in proportion to their recent yields."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyclobe.search.emitters.base import (
    Emitter,
    EmitterContext,
    Proposal,
    create_untargeted_proposal,
)
from pyclobe.search.emitters.screened import SurrogateMutationEmitter, SurrogateNewtonEmitter
from pyclobe.search.emitters.stochastic import (
    BoundaryEmitter,
    CrossoverEmitter,
    MutationEmitter,
    TargetMutationEmitter,
)
from pyclobe.search.emitters.transfer import InterpolationEmitter, TransferEmitter
from pyclobe.search.grouping import select_least_by_group
from pyclobe.search.space import ParameterSpace

EMITTERS: tuple[Emitter, ...] = (
    SurrogateNewtonEmitter(),
    SurrogateMutationEmitter(),
    TransferEmitter(),
    InterpolationEmitter(),
    CrossoverEmitter(),
    TargetMutationEmitter(),
    MutationEmitter(),
    BoundaryEmitter(),  # last, because it fills any shortfall of the others
)
UNIFORM_INDEX, REPEAT_INDEX, INITIAL_INDEX = -1, -2, -3  # in place of an emitter's index

_UNIFORM_SHARE = 0.04
_MIN_EMITTER_SHARE = 0.015
_YIELD_DECAY = 0.7  # per batch
_YIELD_EXPONENT = 4
_PRIOR_DISCOVERIES = 0.5
_PRIOR_COST_FRACTION = 0.02  # of the emitters' mean cost

type EmitterStatistics = Mapping[str, tuple[float, float]]
"""Each emitter's discounted discoveries and evaluations, by its name."""


class BatchPlan(NamedTuple):
    """The least and greatest points per participant, and whether to use the surrogate."""

    min_size: int
    max_size: int
    is_screened: bool

    def limit_size(self, size: int) -> BatchPlan:
        """Return the plan with at most `size` points per participant."""
        return BatchPlan(min(self.min_size, size), min(self.max_size, size), self.is_screened)


def ask_emitters(
    context: EmitterContext, statistics: EmitterStatistics, space: ParameterSpace, plan: BatchPlan
) -> tuple[Proposal, np.ndarray]:
    """Return the proposal of a batch, sorted by participant, and each point's emitter index.

    The batch is larger the more new patterns the selective emitters predict.
    """
    count, rng = context.archive.geometry.participant_count, context.rng
    applicable = [i for i, emitter in enumerate(EMITTERS) if emitter.is_applicable(context.archive)]
    shares = dict(
        zip(applicable, _compute_shares(statistics, applicable) * (1 - _UNIFORM_SHARE), strict=True)
    )
    selective = [index for index in shares if EMITTERS[index].is_selective]
    others = [index for index in shares if index not in selective]
    quotas = rng.multinomial(plan.max_size, [*(shares[index] for index in selective), 0], count).T
    empty = create_untargeted_proposal(quotas[0, :0], context.archive.found.points[:0])
    parts = {
        index: EMITTERS[index].ask(context, quota) if plan.is_screened else empty
        for index, quota in zip(selective, quotas, strict=False)
    }
    proposal, indices = _concatenate_proposals(parts)
    rows = np.sort(np.unique(proposal.target_keys, return_index=True)[1])  # one for each target

    other_size = np.sum([shares[index] for index in others]) * plan.max_size
    expected_size = int((len(rows) / count + other_size) / (1 - _UNIFORM_SHARE))
    size = min(plan.max_size, max(plan.min_size, expected_size))
    uniform_size = int(rng.binomial(size, _UNIFORM_SHARE))
    limits = np.full(count, size - uniform_size)
    rows = rows[select_least_by_group(proposal.participants[rows], rows, limits)]
    uniform_points = space.draw_uniform(uniform_size * count, rng)
    uniform = create_untargeted_proposal(np.arange(count).repeat(uniform_size), uniform_points)
    parts = {UNIFORM_INDEX: uniform}
    for index in selective:
        parts[index] = Proposal(*(array[rows[indices[rows] == index]] for array in proposal))

    remaining = limits - np.bincount(proposal.participants[rows], minlength=count)
    quotas = rng.multinomial(remaining, _compute_shares(statistics, others)).T
    for index, quota in zip(others, quotas, strict=True):
        parts[index] = EMITTERS[index].ask(context, remaining if index == others[-1] else quota)
        remaining = remaining - np.bincount(parts[index].participants, minlength=count)
    proposal, indices = _concatenate_proposals(parts)
    order = proposal.participants.argsort(stable=True)
    return Proposal(*(array[order] for array in proposal)), indices[order]


def _compute_shares(statistics: EmitterStatistics, indices: list[int]) -> np.ndarray:
    """Return the shares, which sum to 1, of the emitters at `indices` in `EMITTERS`."""
    pairs = [statistics.get(EMITTERS[index].name, (0, 0)) for index in indices]
    discoveries, costs = np.array(pairs, float).T
    prior_cost = _PRIOR_COST_FRACTION * costs.mean() + 1
    yields = (discoveries + _PRIOR_DISCOVERIES) / (costs + prior_cost)
    merits = (yields / yields.max()) ** _YIELD_EXPONENT
    free_share = 1 - _MIN_EMITTER_SHARE * len(indices)
    return np.asarray(_MIN_EMITTER_SHARE + free_share * merits / merits.sum())


def _concatenate_proposals(parts: Mapping[int, Proposal]) -> tuple[Proposal, np.ndarray]:
    indices = np.repeat(list(parts), [len(part.points) for part in parts.values()])
    return Proposal(*map(np.concatenate, zip(*parts.values(), strict=True))), indices


def update_statistics(
    statistics: EmitterStatistics, emitter_indices: np.ndarray, discoveries: np.ndarray
) -> EmitterStatistics:
    """Return the statistics after a batch, whose rows `discoveries` found new patterns."""
    gains, costs = (
        np.bincount(indices[indices >= 0], minlength=len(EMITTERS)).tolist()
        for indices in (emitter_indices[discoveries], emitter_indices)
    )
    updated = {}
    for emitter, gain, cost in zip(EMITTERS, gains, costs, strict=True):
        old_gain, old_cost = statistics.get(emitter.name, (0, 0))
        updated[emitter.name] = _YIELD_DECAY * old_gain + gain, _YIELD_DECAY * old_cost + cost
    return updated
