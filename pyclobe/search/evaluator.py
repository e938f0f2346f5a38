"""`ModelEvaluator`: calls a user's model, and validates and aligns its outputs."""

import os
import random
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from pyclobe.data.columns import ColumnSelection
from pyclobe.data.frames import Columns, extract_columns, to_value_table
from pyclobe.data.names import find_anchor_index, find_name_index, generate_default_names
from pyclobe.data.value_table import ValueTable, insert_anchor
from pyclobe.errors import DoubtfulColumnError, ModelError
from pyclobe.ordinal.outputs import align_outputs
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.utils.messages import format_argument
from pyclobe.utils.parallelism import is_forked, map_in_workers
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.types import Numbers, Table
from pyclobe.utils.validation import cast_to_lowest_precision, to_tensor

MAX_SEARCH_STIMULI = 100

_JOBS_PER_BATCH = 32

type ModelFunction = Callable[..., Numbers | Table]
"""A function from (n, d) parameters, and optionally n participant indices, to (n, k) outputs."""


class _Job(NamedTuple):
    parameters: np.ndarray
    participants: np.ndarray
    seed: int
    stimuli: tuple[str, ...] | None

    def take_rows(self, rows: slice) -> _Job:
        return _Job(
            self.parameters[rows],
            self.participants[rows],
            self.seed + (rows.start or 0),
            self.stimuli,
        )


@dataclass
class ModelEvaluator:
    """A model, and how to call it.

    Attributes:
        participant_ids: The ids whose indices are the model's second argument, or None.
        uses_torch: Whether the model takes tensors. If None, the first call determines it.
    """

    model: ModelFunction
    parameter_names: tuple[str, ...]
    participant_ids: tuple[object, ...] | None = None
    is_batched: bool = True
    uses_torch: bool | None = None
    device: torch.device | None = None
    _has_succeeded: bool = False
    _process_id: int = field(default_factory=os.getpid)

    def evaluate(
        self,
        parameters: np.ndarray,
        participants: np.ndarray,
        schema: PatternSchema,
        seed: int,
        executor: Executor | None = None,
        is_one_job: bool = False,
    ) -> ValueTable:
        """Return the outputs for each row, with the stimuli and anchor of `schema`.

        A `schema` with `k` = 0 accepts any number of outputs, and gets one column if every run
        failed without showing that number.
        """
        job = _Job(parameters, participants, seed, schema.stimuli and tuple(schema.measured_names))
        job_count = 1 if is_one_job else _JOBS_PER_BATCH
        outputs = (
            self._distribute_job(job, executor, job_count)
            if self._has_succeeded
            else self._run_first_job(job, executor)
        )
        width = outputs.values.shape[1]
        if _is_bare_failure(outputs):
            return ValueTable(outputs.values.repeat(1, schema.k or 1), schema.stimuli)
        if schema.anchor is not None and not (schema.stimuli or outputs.stimuli):
            outputs = replace(outputs, stimuli=generate_default_names(width))
        try:
            outputs = (
                align_outputs(outputs, "it", schema)
                if schema.stimuli
                else insert_anchor(outputs, schema.anchor, 0, "it")
            )
            if (
                schema.k not in (0, k := outputs.values.shape[1])
                or not 2 <= k <= MAX_SEARCH_STIMULI
            ):
                raise ValueError(
                    f"it has {width} columns, not {schema.k or f'2 to {MAX_SEARCH_STIMULI}'}"
                )
        except ValueError as error:
            raise self._create_error(f"gave outputs that do not fit ({error})", job) from None
        return outputs

    def _run_first_job(self, job: _Job, executor: Executor | None) -> ValueTable:
        """Call the model with numpy arrays and, if that fails, with tensors from then on."""
        errors = []
        array_types = (False, True) if self.uses_torch is None else (self.uses_torch,)
        for uses_torch in array_types:
            try:
                outputs = replace(self, uses_torch=uses_torch)._distribute_job(
                    job, executor, _JOBS_PER_BATCH
                )
            except ModelError as error:
                errors.append(error)
            else:
                self.uses_torch, self._has_succeeded = uses_torch, True
                return outputs
        relevant = min(errors, key=lambda error: bool(error.facts.get("is_type_error")))
        if (
            self.is_batched
            and relevant.__cause__
            and self._accepts_one_row(job, executor, array_types[0])
        ):
            relevant.args = (
                f"{relevant}; it accepts a single row, so pass {format_argument('batched', False)}",
            )
        raise relevant from relevant.__cause__

    def _accepts_one_row(self, job: _Job, executor: Executor | None, uses_torch: bool) -> bool:
        try:
            replace(self, is_batched=False, uses_torch=uses_torch)._distribute_job(
                job.take_rows(slice(1)), executor, 1
            )
        except ModelError:
            return False
        return True

    def _distribute_job(self, job: _Job, executor: Executor | None, job_count: int) -> ValueTable:
        if executor is None:
            with _seed_global_generators(job.seed):
                return self._run_job(job)
        step = -(-len(job.parameters) // job_count)
        jobs = list(map(job.take_rows, iterate_slices(len(job.parameters), step)))
        try:
            parts = list(map_in_workers(executor, self._run_in_worker, jobs))
        except ModelError:
            raise
        except Exception as error:  # a worker died, or the model could not be sent to it
            message = f"the executor failed with {type(error).__name__} ({error})"
            raise ModelError(message, parameters={}, found=None) from error
        return self._concatenate_outputs(parts, jobs)

    def _run_in_worker(self, job: _Job) -> ValueTable:
        if os.getpid() == self._process_id:  # threads share the caller's generators
            return self._run_job(job)
        if is_forked():
            torch.set_num_threads(1)
        with _seed_global_generators(job.seed):
            return self._run_job(job)

    def _run_job(self, job: _Job) -> ValueTable:
        if not self.is_batched:
            jobs = list(map(job.take_rows, iterate_slices(len(job.parameters), 1)))
            return self._concatenate_outputs(list(map(self._call_model, jobs)), jobs)
        try:
            return self._call_model(job)
        except ModelError as error:
            minimal = self._minimize_error(job, error) if error.__cause__ else error
            raise minimal from minimal.__cause__

    def _minimize_error(self, job: _Job, error: ModelError) -> ModelError:
        """Bisect `job` to the fewest rows for which the model still raises an error."""
        middle = len(job.parameters) // 2
        for half in map(job.take_rows, [slice(middle), slice(middle, None)] if middle else []):
            try:
                self._call_model(half)
            except ModelError as smaller:
                return self._minimize_error(half, smaller)
        return error

    def _call_model(self, job: _Job) -> ValueTable:
        arrays = (
            [job.parameters] if self.participant_ids is None else [job.parameters, job.participants]
        )
        # The model gets copies, which it may overwrite.
        arguments = [array.copy() if self.is_batched else array[0].copy() for array in arrays]
        try:
            convert = partial(torch.as_tensor, device=self.device or "cpu")
            outputs = self.model(*(map(convert, arguments) if self.uses_torch else arguments))
        except Exception as error:
            is_type_error = isinstance(error, TypeError | AttributeError)
            raise self._create_error(
                f"raised {type(error).__name__} ({error})", job, is_type_error
            ) from error
        try:
            return _convert_outputs(outputs, job, self.is_batched)
        except (TypeError, ValueError) as error:
            raise self._create_error(str(error), job) from None

    def _concatenate_outputs(self, parts: list[ValueTable], jobs: list[_Job]) -> ValueTable:
        if valid := next((part for part in parts if not _is_bare_failure(part)), None):
            width = valid.values.shape[1]
            parts = [
                replace(valid, values=p.values.repeat(1, width)) if _is_bare_failure(p) else p
                for p in parts
            ]
        for part, job in zip(parts, jobs, strict=True):
            if (part.stimuli, part.values.shape[1]) != (parts[0].stimuli, parts[0].values.shape[1]):
                raise self._create_error("changed the number or the names of its outputs", job)
        return replace(
            parts[0], values=torch.cat(cast_to_lowest_precision([part.values for part in parts]))
        )

    def _create_error(self, problem: str, job: _Job, is_type_error: bool = False) -> ModelError:
        values = dict(zip(self.parameter_names, job.parameters[0].tolist(), strict=True))
        assignments = ", ".join(f"{name} = {value!r}" for name, value in values.items())
        message = f"the model {problem} at {assignments}"
        if self.participant_ids is not None:
            message += f", for participant id {self.participant_ids[job.participants[0]]!r}"
        if len(job.parameters) > 1:
            message += f", in a batch of {len(job.parameters)} rows"
        return ModelError(message, parameters=values, found=None, is_type_error=is_type_error)


def _is_bare_failure(outputs: ValueTable) -> bool:
    """Return True if each run gave a single NaN in place of its outputs."""
    return outputs.values.shape[1] == 1 and bool(outputs.values.isnan().all())


def _select_stimulus_columns(columns: Columns, stimuli: tuple[str, ...] | None) -> ValueTable:
    """Choose the stimulus columns as `patterns` does, unless the search names them."""
    is_named = stimuli and all(find_name_index(name, list(columns)) is not None for name in stimuli)
    if stimuli and is_named and (index := find_anchor_index(list(map(str, columns)))) is not None:
        stimuli = tuple(dict.fromkeys([*stimuli, str(list(columns)[index])]))
    try:
        return to_value_table(
            columns, "its outputs", ColumnSelection(stimuli=stimuli if is_named else None)
        )
    except DoubtfulColumnError as error:
        raise ValueError(
            f"returned the column {error.column!r}, which may not be a stimulus (list those "
            f"that are in {format_argument('stimuli')}),"
        ) from None


def _convert_outputs(outputs: object, job: _Job, is_batched: bool) -> ValueTable:
    """Convert what a model returned to (rows, k) floats on the CPU."""
    if hasattr(outputs, "to_dict") and getattr(outputs, "ndim", 2) == 1:  # a row of pandas
        outputs = outputs.to_dict()
    names, row_count = None, len(job.parameters)
    if (columns := extract_columns(outputs)) is not None:
        table = _select_stimulus_columns(columns, job.stimuli)
        names, outputs = table.stimuli, table.values
    try:
        values = to_tensor(outputs, "its outputs").cpu()
    except TypeError:
        raise TypeError(f"returned {type(outputs).__name__}, not numbers,") from None
    values = values.reshape(1, -1) if values.ndim < 2 and not is_batched else values
    if values.ndim != 2 or len(values) != row_count or not values.shape[1]:
        advice = (
            f" (a model of one row needs {format_argument('batched', False)})"
            if values.ndim == 1
            else ""
        )
        raise ValueError(
            f"returned shape {tuple(values.shape)}, not {row_count} rows with a column per "
            f"stimulus{advice},"
        )
    return ValueTable(values.clone() if values.is_floating_point() else values.double(), names)


@contextmanager
def _seed_global_generators(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, numpy and torch, and then restore their states."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    # None before CUDA starts.
    generators = [
        torch.default_generator,
        *torch.cuda.default_generators,
    ]
    torch_states = [generator.get_state() for generator in generators]
    random.seed(seed)
    np.random.seed(seed % 2**32)
    for generator in generators:
        generator.manual_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        for generator, state in zip(generators, torch_states, strict=True):
            generator.set_state(state)
