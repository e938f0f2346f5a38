"""`SearchRunner`: the loop that asks the scheduler, calls the model, and tells the scheduler."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from pyclobe.data.value_table import ValueTable
from pyclobe.errors import ModelError
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.search.allocation import BatchPlan
from pyclobe.search.averaging import average_new_patterns
from pyclobe.search.consistency import (
    Diagnosis,
    diagnose_mismatch,
    find_differing_rows,
    insert_repeats,
    is_within_noise,
    select_verified_rows,
)
from pyclobe.search.evaluator import ModelEvaluator
from pyclobe.search.planning import TimePlanner, plan_batch
from pyclobe.search.scheduler import PROBE_BATCH_SIZE, Scheduler
from pyclobe.search.summary import estimate_search_shifts
from pyclobe.search.tables import Evaluations
from pyclobe.utils.messages import format_argument

_MIN_EVALUATIONS_FOR_TOLERANCE = 500  # the search range is calibrated from here on


class StoppingRules(NamedTuple):
    """The limit on evaluations per participant, and any on seconds and on the search range."""

    evaluations: int
    time_limit: float | None = None
    tolerance: float | None = None


class SearchRunner:
    """Advances `scheduler`, which is valid at every moment."""

    def __init__(
        self,
        scheduler: Scheduler,
        evaluator: ModelEvaluator,
        executor: Executor | None,
        averages_noise: bool,
    ) -> None:
        self.scheduler, self._evaluator, self._executor = scheduler, evaluator, executor
        self._averages_noise = averages_noise
        # With noise="keep", the only fault to look for is noise that an executor's jobs repeat.
        self._checks_repeats = averages_noise or executor is not None
        self._rng = np.random.default_rng(scheduler.config.seed)
        self._extra_row_count, self._model_seconds = 0, 0.0  # in the current batch

    def _evaluate_points(
        self, points: np.ndarray, participants: np.ndarray, seed: int, is_one_job: bool = False
    ) -> ValueTable:
        config = self.scheduler.config
        parameters, start = config.space.to_parameters(points), time.perf_counter()
        table = self._evaluator.evaluate(
            parameters, participants, config.schema, seed, self._executor, is_one_job
        )
        self._model_seconds += time.perf_counter() - start
        return table

    def _evaluate_again(self, rows: Evaluations, is_one_job: bool = False) -> np.ndarray:
        self._extra_row_count += len(rows)
        seed = int(self._rng.integers(2**31))
        return (
            self._evaluate_points(rows.points, rows.participants, seed, is_one_job)
            .values.double()
            .numpy()
        )

    def _diagnose_outputs(
        self, rows: Evaluations, outputs: np.ndarray, dtype: torch.dtype
    ) -> Diagnosis | None:
        """Return why `outputs` differ from those of `rows`, or None if they do not."""
        differing = np.flatnonzero(find_differing_rows(rows.outputs, outputs, dtype))
        if not len(differing):
            return None
        diagnosis = diagnose_mismatch(
            rows.take_rows(differing), partial(self._evaluate_again, is_one_job=True), dtype
        )
        if diagnosis.is_self_seeded and self._executor:
            raise ModelError(
                "the model repeats the same noise in every job of the executor, as it does "
                "if each job gets a copy of its "
                "random generator; create the generator inside the function, or use the "
                "global one of numpy or torch",
                parameters={},
                found=None,
            )
        return None if diagnosis.is_chaotic else diagnosis

    def verify_model(self, name: str) -> None:
        """Raise unless the model reproduces witnesses of the stored search, which is `name`."""
        archive, noise = self.scheduler.archive, self.scheduler.noise
        if archive is None or not len(archive.found):
            return
        rows = select_verified_rows(archive)
        outputs = self._evaluate_again(rows)
        diagnosis = self._diagnose_outputs(rows, outputs, archive.geometry.dtype)
        if diagnosis and diagnosis.noise:
            is_same = is_within_noise(rows, self._evaluate_again, are_means=noise is not None)
        else:
            is_same = diagnosis is None and 2 * int(np.isnan(outputs).any(1).sum()) <= len(rows)
        if not is_same:
            raise ValueError(
                f"the model does not give the outputs that {name} recorded at the same parameters; "
                "if it is another model, or was edited, start a new search"
            )
        is_noisy = diagnosis is not None and self.scheduler.evaluations > PROBE_BATCH_SIZE
        if is_noisy and self._averages_noise != (noise is not None):
            argument = format_argument("noise", "average" if noise else "keep")
            raise ValueError(
                f"the model has noise, and {name} used {argument}; pass that, or start a new search"
            )

    def run_batches(self, rules: StoppingRules, human: PatternData | None) -> Iterator[None]:
        """Yield after each batch, until one of `rules` applies."""
        planner = None if rules.time_limit is None else TimePlanner(rules.time_limit)
        while (remaining := rules.evaluations - self.scheduler.evaluations) > 0:
            if rules.tolerance and is_within_tolerance(self.scheduler, human, rules.tolerance):
                return
            if planner is None:
                self._run_batch(plan_batch(self.scheduler, remaining), remaining)
            elif planner.remaining_seconds <= 0 and self.scheduler.evaluations:
                return
            else:
                start, found_count = time.perf_counter(), self.scheduler.found_count
                plan = planner.plan_batch(self.scheduler, remaining)
                size = self._run_batch(plan, remaining)
                discoveries = max(0, self.scheduler.found_count - found_count)
                planner.record_batch(
                    plan, size, time.perf_counter() - start, self._model_seconds, discoveries
                )
            yield

    def _run_batch(self, plan: BatchPlan, remaining: int) -> int:
        """Run one batch, and return its points per participant."""
        scheduler, config, archive = self.scheduler, self.scheduler.config, self.scheduler.archive
        batch, count = scheduler.ask(plan), config.participant_count
        participants, points, _ = batch.proposal
        size, self._extra_row_count, self._model_seconds = len(points) // count, 0, 0.0
        self._rng = np.random.default_rng(batch.model_seed)
        has_doubled = (
            scheduler.evaluations + size
        ).bit_length() > scheduler.evaluations.bit_length()
        is_checked = (
            self._checks_repeats
            and not scheduler.noise
            and not batch.is_initial
            and (has_doubled or size == remaining)
        )
        repeats = insert_repeats(batch, archive) if archive and is_checked else None
        table = self._evaluate_points(points, participants, batch.model_seed)
        outputs, is_confirmed = table.values.double().numpy(), None
        if repeats and (
            diagnosis := self._diagnose_outputs(repeats[1], outputs[repeats[0]], table.values.dtype)
        ):
            scheduler = self._apply_diagnosis(diagnosis, repeats[1])
        if scheduler.noise:
            evaluations = Evaluations(participants=participants, points=points, outputs=outputs)
            max_rows = max(0, (remaining - size) * count - self._extra_row_count)
            outputs, is_confirmed = average_new_patterns(
                evaluations, scheduler, self._evaluate_again, max_rows
            )
            table = replace(table, values=torch.from_numpy(outputs))
        repeat_count = min(remaining - size, -(-self._extra_row_count // count))
        self.scheduler = scheduler.tell(batch, table, is_confirmed, repeat_count)
        return size

    def _apply_diagnosis(self, diagnosis: Diagnosis, rows: Evaluations) -> Scheduler:
        if not self._averages_noise:
            self._checks_repeats = False
            return self.scheduler
        if diagnosis.noise:
            return self.scheduler.start_averaging(diagnosis.noise)
        space = self.scheduler.config.space
        raise ModelError(
            "the model's outputs for a row depend on the other rows in its batch, as after a "
            "sum without an axis; "
            f"correct that, or pass {format_argument('batched', False)} if it is written for "
            "one row",
            parameters=dict(
                zip(space.names, space.to_parameters(rows.points)[0].tolist(), strict=True)
            ),
            found=None,
        )


def is_within_tolerance(scheduler: Scheduler, human: PatternData | None, tolerance: float) -> bool:
    """Return True if ten times the evaluations would move g within a range below `tolerance`."""
    if (
        human is None
        or scheduler.archive is None
        or scheduler.evaluations < _MIN_EVALUATIONS_FOR_TOLERANCE
    ):
        return False
    low, high = estimate_search_shifts(scheduler, scheduler.archive, human)
    return high - low < tolerance
