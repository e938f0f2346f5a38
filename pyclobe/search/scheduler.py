"""`Scheduler`: the state of a search, which `ask` reads and `tell` advances."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, Self, cast

import numpy as np
import torch
from numpy.random import Generator

from pyclobe.data.value_table import ValueTable
from pyclobe.ordinal.triangle import count_cells, read_cells
from pyclobe.search.allocation import (
    INITIAL_INDEX,
    UNIFORM_INDEX,
    BatchPlan,
    EmitterStatistics,
    ask_emitters,
    update_statistics,
)
from pyclobe.search.archive import EvaluatedBatch, PatternArchive, select_evaluations
from pyclobe.search.config import SearchConfig
from pyclobe.search.emitters.base import (
    EmitterContext,
    Proposal,
    create_untargeted_proposal,
)
from pyclobe.search.emitters.screened import (
    SurrogateNewtonEmitter,
)
from pyclobe.search.emitters.transfer import TransferEmitter
from pyclobe.search.geometry import PatternGeometry
from pyclobe.search.separate_surrogates import SeparateSurrogates
from pyclobe.search.similarity import embed_participants, find_neighbors
from pyclobe.search.surrogate import Surrogate
from pyclobe.search.tables import Evaluations
from pyclobe.utils.parallelism import limit_torch_threads

PROBE_BATCH_SIZE = 2  # for one participant, so that a model that fails does so early
_MIN_UNIFORM_EVALUATIONS = 150  # over all participants, before the emitters start
_COMMON_PROBE_COUNT = 24  # points that every participant is evaluated at first
_RECENT_ROWS_PER_BATCH = 3000  # of the surrogate's training data, which spans two batches
_RECENT_ROWS_PER_PARTICIPANT = 32  # raises that limit for many participants
_RECENT_ROWS_PER_NETWORK = 256  # raises it further for separate surrogates
_MIN_SEPARATION_EVALUATIONS = 600
_MIN_SEPARATION_YIELD = 0.1
_SEPARATION_YIELD_RATIO = 1.5
_EVALUATIONS_PER_TRAINING_STEP = 4
_MIN_TRAINING_STEPS, _MAX_TRAINING_STEPS = 40, 150


type Noise = Literal["rows", "calls"]
"""Whether a model's noise varies between the rows of a call, or only between calls."""


@dataclass(frozen=True, eq=False)
class ProposedBatch:
    """Proposed points, equally many for each participant and sorted by participant.

    Attributes:
        model_seed: The seed for the model's own noise.
        context: The emitters' context, or None if all the points are uniform draws.
    """

    proposal: Proposal
    emitter_indices: np.ndarray
    model_seed: int
    context: EmitterContext | None

    @property
    def is_initial(self) -> bool:
        """Whether the points are the user's initial points."""
        return bool(self.emitter_indices[0] == INITIAL_INDEX)


@dataclass(frozen=True, eq=False)
class Scheduler:
    """The whole state of a search. It is never modified, so an interrupt cannot corrupt it.

    Attributes:
        evaluations: The number of evaluations of each participant.
        recent: The latest evaluations, on which the surrogate is trained.
        embeddings: Each participant's coordinates, from the common probe points.
        noise: The model's kind of noise, once it is being averaged.
        initial_count: The number of initial points that have been evaluated.
        last_success: The number of evaluations at the end of the last batch with a valid run.
    """

    config: SearchConfig
    evaluations: int = 0
    archive: PatternArchive | None = None
    recent: Evaluations | None = None
    embeddings: np.ndarray | None = None
    neighbors: np.ndarray | None = None
    surrogate: Surrogate | SeparateSurrogates | None = None
    emitter_statistics: EmitterStatistics = field(default_factory=dict)
    noise: Noise | None = None
    initial_count: int = 0
    last_success: int = 0

    @property
    def found_count(self) -> int:
        """The number of patterns, summed over participants."""
        return len(self.archive.found) if self.archive else 0

    @property
    def recent_yield(self) -> float:
        """The recent discoveries per evaluation, over all emitters."""
        discoveries, cost = np.sum([(0, 1), *self.emitter_statistics.values()], 0)
        return float(discoveries / cost)

    def ask(self, plan: BatchPlan) -> ProposedBatch:
        """Propose the next batch."""
        count, space, size = self.config.participant_count, self.config.space, plan.max_size
        rng = np.random.default_rng([self.config.seed, self.evaluations])
        model_seed = int(rng.integers(2**31))
        index = UNIFORM_INDEX
        initial_points = self.config.initial_points
        if not self.evaluations:
            size = min(size, PROBE_BATCH_SIZE if count == 1 else _COMMON_PROBE_COUNT)
            points = np.tile(space.draw_uniform(size, rng), (count, 1))
        elif len(pending := initial_points[self.initial_count :][:size]):
            points, size, index = np.tile(pending, (count, 1)), len(pending), INITIAL_INDEX
        elif self.evaluations * count < _MIN_UNIFORM_EVALUATIONS or not (
            self.archive and self.found_count
        ):
            points = space.draw_uniform(size * count, rng)
        else:
            with _isolate_torch_state():
                context = self._create_context(self.archive, size * count, plan.is_screened, rng)
                return ProposedBatch(
                    *ask_emitters(context, self.emitter_statistics, space, plan),
                    model_seed,
                    context,
                )
        proposal = create_untargeted_proposal(np.arange(count).repeat(size), points)
        return ProposedBatch(proposal, np.full(len(points), index), model_seed, None)

    def tell(
        self,
        batch: ProposedBatch,
        outputs: ValueTable,
        is_confirmed: np.ndarray | None = None,
        repeat_count: int = 0,
    ) -> Self:
        """Return the state after the model gave `outputs` for `batch`.

        Only rows that are `is_confirmed`, by default all, can add a pattern. `repeat_count` further
        evaluations per participant were spent on the batch.
        """
        count, (participants, points, target_keys) = self.config.participant_count, batch.proposal
        size, values = len(points) // count, outputs.values.double().numpy()
        evaluations = self.evaluations + size + repeat_count
        state = replace(
            self,
            evaluations=evaluations,
            initial_count=self.initial_count + (size if batch.is_initial else 0),
        )
        if values.shape[1] == 1:  # every run so far failed, and the number of outputs is unknown
            return state
        state = (
            state
            if self.archive
            else state._initialize_archive(outputs, failed_count=self.evaluations)
        )
        previous = cast(PatternArchive, state.archive)
        evaluated = EvaluatedBatch(
            participants=participants,
            points=points,
            outputs=values,
            numbers=np.tile(
                self.evaluations + np.arange(1, size + 1) * (size + repeat_count) // size, count
            ),
            is_uniform=batch.emitter_indices == UNIFORM_INDEX,
            is_confirmed=np.ones(len(points), bool) if is_confirmed is None else is_confirmed,
            target_keys=target_keys,
        )
        attempts = np.zeros(len(previous.targets))
        if batch.context and batch.context.archive is previous:
            attempts = batch.context.screened_attempts
        with _isolate_torch_state():
            archive, discoveries = previous.add_batch(evaluated, attempts)
        has_success = (archive.failed_counts - previous.failed_counts).sum() < len(points)
        return replace(
            state,
            archive=archive,
            recent=self._update_recent(evaluated),
            surrogate=batch.context.surrogate if batch.context else self.surrogate,
            emitter_statistics=update_statistics(
                self.emitter_statistics, batch.emitter_indices, discoveries
            ),
            last_success=evaluations if has_success else self.last_success,
        )

    def start_averaging(self, noise: Noise) -> Self:
        """Return the state without its patterns, which single runs of a noisy model gave."""
        old = cast(PatternArchive, self.archive)
        archive = replace(self._create_archive(old.geometry), failed_counts=old.failed_counts)
        return replace(self, archive=archive, noise=noise)

    def _create_archive(self, geometry: PatternGeometry) -> PatternArchive:
        """Create an empty archive, whose targets are the people's patterns."""
        config, cells = self.config, np.zeros((0, count_cells(geometry.k)), np.int8)
        if config.observed is not None:
            cells = read_cells(config.observed).numpy()
        participants = np.zeros(len(cells), np.int64)
        if config.observed_indices is not None:  # only a participant's own pattern counts in alpha
            participants = np.flatnonzero(config.observed_indices >= 0)
            cells = cells[config.observed_indices[participants]]
        return PatternArchive.create(geometry, len(config.space.axes), participants, cells)

    def _initialize_archive(self, outputs: ValueTable, failed_count: int) -> Self:
        """Complete the schema and create the archive, from the model's first outputs."""
        config, k = self.config, outputs.values.shape[1]
        rule, count = config.schema.require_rule("a search"), config.participant_count
        schema = replace(config.schema, k=k, stimuli=config.schema.stimuli or outputs.stimuli)
        archive = self._create_archive(PatternGeometry(rule, k, outputs.values.dtype, count))
        archive = replace(
            archive, failed_counts=archive.failed_counts + failed_count, uniform_draws=failed_count
        )
        embeddings = embed_participants(outputs.values.double().numpy().reshape(count, -1))
        with _isolate_torch_state():
            neighbors = find_neighbors(embeddings)
        return replace(
            self,
            config=replace(config, schema=schema),
            archive=archive,
            embeddings=embeddings,
            neighbors=neighbors,
        )

    def _create_context(
        self, archive: PatternArchive, batch_size: int, is_screened: bool, rng: Generator
    ) -> EmitterContext:
        """Create the emitters' context. The surrogate is trained only if it will be used."""
        recent, embeddings = cast(Evaluations, self.recent), cast(np.ndarray, self.embeddings)
        surrogate = self.surrogate or Surrogate.create(recent, embeddings, rng)
        if is_screened:
            surrogate = self._train_surrogate(surrogate, archive, batch_size, rng)
        return EmitterContext(
            archive,
            surrogate,
            cast(np.ndarray, self.neighbors),
            rng,
            np.zeros(len(archive.targets)),
        )

    def _train_surrogate(
        self,
        surrogate: Surrogate | SeparateSurrogates,
        archive: PatternArchive,
        batch_size: int,
        rng: Generator,
    ) -> Surrogate | SeparateSurrogates:
        """Train the surrogate on the recent evaluations and on the witnesses."""
        recent = cast(Evaluations, self.recent)
        count = self.config.participant_count
        found = archive.found
        if isinstance(surrogate, Surrogate) and self._are_participants_dissimilar():
            surrogate = SeparateSurrogates((replace(surrogate, heads=None),) * count)
        rows_per_network = batch_size if isinstance(surrogate, Surrogate) else batch_size // count
        step_count = int(
            np.clip(
                rows_per_network // _EVALUATIONS_PER_TRAINING_STEP,
                _MIN_TRAINING_STEPS,
                _MAX_TRAINING_STEPS,
            )
        )

        def add_witnesses(rows: np.ndarray) -> Evaluations:
            return recent.append_rows(select_evaluations(found, rows))

        if isinstance(surrogate, SeparateSurrogates):
            return surrogate.train(add_witnesses(np.arange(len(found))), step_count, rng)
        surrogate = surrogate.train(
            add_witnesses(rng.integers(len(found), size=len(recent) // 2)), step_count, rng
        )
        return (
            surrogate
            if count == 1
            else surrogate.fit_heads(add_witnesses(np.arange(len(found))), rng)
        )

    def _are_participants_dissimilar(self) -> bool:
        """Return True if the surrogate finds many patterns, and far more than transfer does."""
        if self.config.participant_count == 1 or self.evaluations < _MIN_SEPARATION_EVALUATIONS:
            return False
        emitters = SurrogateNewtonEmitter, TransferEmitter
        discoveries, costs = np.array(
            [self.emitter_statistics.get(e.name, (0, 0)) for e in emitters]
        ).T
        newton_yield, transfer_yield = discoveries / (costs + 1)
        return bool(
            newton_yield > max(_MIN_SEPARATION_YIELD, _SEPARATION_YIELD_RATIO * transfer_yield)
        )

    def _update_recent(self, batch: Evaluations) -> Evaluations:
        is_separate = isinstance(self.surrogate, SeparateSurrogates)
        rows_each = _RECENT_ROWS_PER_NETWORK if is_separate else _RECENT_ROWS_PER_PARTICIPANT
        limit = max(_RECENT_ROWS_PER_BATCH, rows_each * self.config.participant_count)
        rows = np.flatnonzero(~np.isnan(batch.outputs).any(1))
        rows = rows[
            np.linspace(0, len(rows), min(limit, len(rows)), endpoint=False, dtype=np.int64)
        ]
        recent = select_evaluations(batch, rows)
        recent = recent if self.recent is None else recent.append_rows(self.recent)
        return recent.take_rows(np.arange(min(len(recent), 2 * limit)))


@contextmanager
def _isolate_torch_state() -> Iterator[None]:
    """Use one thread, as the search's tensors are small, and ignore the caller's autocast."""
    with limit_torch_threads(1), torch.autocast("cpu", enabled=False):
        yield
