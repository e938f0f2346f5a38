"""`ModelSource`: a model's patterns, converted from whatever the user passed."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.columns import ColumnSelection, is_participant_column
from pyclobe.data.frames import extract_columns, to_frame, to_value_table
from pyclobe.data.names import to_label
from pyclobe.data.value_table import ValueTable
from pyclobe.errors import DoubtfulColumnError, InputError, InsufficientDataError
from pyclobe.inputs.sample import Sample
from pyclobe.io.batch import ParseOptions
from pyclobe.io.files import get_stem
from pyclobe.io.pattern_reader import ReadOptions, create_finished_patterns_error
from pyclobe.io.pattern_sources import read_source_patterns
from pyclobe.io.sources import find_files, is_source, resolve_source
from pyclobe.ordinal.outputs import align_outputs, discretize_outputs
from pyclobe.ordinal.participant_patterns import ParticipantPatterns
from pyclobe.ordinal.pattern_set import PartitioningResult, PatternSet, to_pattern_set
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.ordinal.triangle import has_filler
from pyclobe.utils.messages import format_argument, format_list, select_message
from pyclobe.utils.validation import to_list, to_tensor


@dataclass(frozen=True)
class ModelOptions:
    """The caller's options for converting models. `requires_outputs` is as in `ReadOptions`."""

    parsing: ParseOptions = field(default_factory=ParseOptions)
    per_participant: bool | None = None
    requires_outputs: bool = False


@dataclass(frozen=True, eq=False)
class ModelSource:
    """A model's patterns, under the rule, stimuli and anchor of a sample.

    Attributes:
        name: The model's name.
        pattern_sets: One set for everyone, or a set for each person in the sample's order.
        paths: The files that it was read from, if any.
        original: The user's value, if it has more rows than the pattern sets retain.
        new_failed_count: The failed runs that this conversion left out, and not an earlier one.
    """

    name: str
    pattern_sets: tuple[PatternSet, ...]
    is_per_participant: bool
    options: ModelOptions
    paths: list[Path] | None = None
    original: object = None
    new_failed_count: int = 0

    @property
    def label(self) -> str:
        """The model's name in an error message."""
        return f"model {self.name!r}"

    def apply_rules(self, sample: Sample, samples: Sequence[Sample]) -> list[ModelSource]:
        """Discretize the raw outputs again, by the rule of each of `samples`.

        `sample` is the one that this source was converted for.
        """
        if any(patterns.witnesses is not None for patterns in self.pattern_sets):
            example = select_message(
                "lambda t: explore(...)", "function(t) explore(...)", "not on the command line"
            )
            raise InsufficientDataError(
                f"{self.label} is a search, which looked only for the patterns of its own "
                "threshold",
                f"in its place give a function that searches at any: {example}",
            )
        if all(patterns.data.provenance.complete_values for patterns in self.pattern_sets):
            return [self._discretize_retained_values(other.schema) for other in samples]
        if not all(patterns.data.provenance.values for patterns in self.pattern_sets):
            raise create_finished_patterns_error(self.label)
        if (value := self.paths or self.original) is None:
            raise InsufficientDataError(
                f"a sweep needs all the raw outputs, but {self.label} retains only a subsample",
                "pass its outputs or their path to sweep()",
            )
        if not self.options.requires_outputs:  # time may have passed since it was converted
            reloaded = convert_model(self.name, value, sample, self.options)
            if reloaded.pattern_sets != self.pattern_sets:
                raise InputError(f"the outputs of {self.label} have changed since the comparison")
        options = replace(self.options, requires_outputs=True)
        return [
            self
            if other.schema.rule == sample.schema.rule
            else convert_model(self.name, value, other, options)
            for other in samples
        ]

    def _discretize_retained_values(self, schema: PatternSchema) -> ModelSource:
        pattern_sets, rule = [], schema.require_rule("a sweep")
        for patterns in self.pattern_sets:
            outputs = align_outputs(patterns.data.provenance.values, self.label, schema)
            data = discretize_outputs(outputs, rule, self.label)
            pattern_sets.append(PatternSet(data.replace_provenance(failed_count=patterns.failed)))
        return replace(self, pattern_sets=tuple(pattern_sets))


def convert_model(name: str, model: Any, sample: Sample, options: ModelOptions) -> ModelSource:
    """Convert raw outputs, a path, finished patterns, or a dict of those by participant id."""
    label, paths = f"model {name!r}", resolve_source(model) if is_source(model) else None
    parts = _split_by_participant(model, label, sample, options)
    if isinstance(parts, PatternSet):
        pattern_sets = [parts]
    elif (ids := sample.patterns.ids) is None:
        raise ValueError(f"{label} is given by participant, but the people have no ids")
    elif missing := [id for id in ids if to_label(id) not in parts]:
        raise ValueError(f"models[{name!r}] has no entry for participant id {format_list(missing)}")
    else:
        pattern_sets = [
            _convert_runs(parts[to_label(id)], f"{label} for {id!r}", sample, options) for id in ids
        ]
    tables = [patterns.data.provenance.values for patterns in pattern_sets]
    is_subsampled = any(table and table.total_rows for table in tables)
    original = model if is_subsampled and not isinstance(model, PatternSet) else None
    is_converted = isinstance(model, PatternSet | ParticipantPatterns)
    failed_count = 0 if is_converted else sum(patterns.failed for patterns in pattern_sets)
    is_per_participant = not isinstance(parts, PatternSet)
    return ModelSource(
        name, tuple(pattern_sets), is_per_participant, options, paths, original, failed_count
    )


def convert_swept_model(
    name: str, model: Any, samples: Sequence[Sample], options: ModelOptions
) -> list[ModelSource]:
    """Convert a model for each of `samples`. A function is called with each one's threshold."""
    if callable(model):
        thresholds = [sample.schema.require_rule("a sweep").upper for sample in samples]
        return [
            convert_model(name, model(t), s, options)
            for t, s in zip(thresholds, samples, strict=True)
        ]
    source = convert_model(name, model, samples[0], replace(options, requires_outputs=True))
    return source.apply_rules(samples[0], samples)


def find_model_stimuli(models: Iterable[Any], options: ReadOptions) -> Sequence[str] | None:
    """Return the stimuli of the first model whose columns are unambiguous, or None."""
    for model in models:
        model = next(iter(model.values())) if _is_participant_mapping(model) else model
        try:
            if is_source(model):
                parsing = replace(options.parsing, sheet=None)
                stimuli = read_source_patterns(
                    model, ReadOptions(options.rule, parsing=parsing)
                ).data.schema.stimuli
            elif isinstance(model, PatternSet):
                stimuli = model.stimuli
            else:
                columns = None if isinstance(model, PartitioningResult) else extract_columns(model)
                stimuli = to_value_table(columns, "a model").stimuli if columns else None
        except DoubtfulColumnError:
            continue
        if stimuli:
            return stimuli
    return None


def _is_participant_mapping(model: Any) -> bool:
    """Distinguish a dict of models by id from a dict of columns, whose values are vectors."""
    if not isinstance(model, Mapping) or isinstance(model, PartitioningResult) or not model:
        return False
    first = next(iter(model.values()))
    if isinstance(first, PatternSet | ValueTable | Mapping | str | os.PathLike):
        return True
    return (
        to_frame(first) is not None or np.ndim(first[:1] if isinstance(first, list) else first) > 1
    )


def _split_by_participant(
    model: Any, label: str, sample: Sample, options: ModelOptions
) -> PatternSet | dict[str, Any]:
    """Return the model's unconverted parts by participant label, or else its one pattern set."""
    if _is_participant_mapping(model):
        return {to_label(id): part for id, part in model.items()}
    ids = (
        set(map(to_label, sample.patterns.ids or ()))
        if options.per_participant is not False
        else set()
    )

    def should_split(labels: Iterable[str], parts: str) -> bool:
        if options.per_participant is None and ids and ids <= set(labels):
            raise InputError(
                f"{label} has {parts} for each participant id; pass "
                f"{format_argument('per_participant', True)} to score each participant against "
                f"their own, or {format_argument('per_participant', False)} to pool them"
            )
        return bool(options.per_participant) and not ids.isdisjoint(labels)

    if is_source(model):
        files = find_files(model)
        paths = {get_stem(path): path for path in files.paths}
        if len(paths) == len(files.paths) > 1 and should_split(paths, "a file"):
            return paths
        read_options = replace(
            _get_read_options(sample, options), splits_participants=bool(options.per_participant)
        )
        result = read_source_patterns(model, read_options)
        is_explicit = (
            result.groups and result.is_pattern_file and options.per_participant is not False
        )
        if is_explicit or should_split(result.groups, "an array"):
            return {id: PatternSet(data) for id, data in result.groups.items()}
        patterns, table = PatternSet(result.data), result.data.provenance.values
        row_ids = table and table.ids
    else:
        columns = (
            None if isinstance(model, PatternSet | PartitioningResult) else extract_columns(model)
        )
        id_columns = list(filter(is_participant_column, columns or ()))
        row_ids = (
            tuple(to_list(columns[id_columns[-1]])) if columns and id_columns and ids else None
        )
        if row_ids and should_split(map(to_label, set(row_ids)), "rows"):
            outputs, rows = align_outputs(columns, label, sample.schema), defaultdict(list)
            for row, id in enumerate(row_ids):
                rows[to_label(id)].append(row)
            return {id: outputs.take_rows(torch.tensor(rows[id], device="cpu")) for id in rows}
        return _convert_runs(model if columns is None else columns, label, sample, options)
    # A saved run of random draws records whose trial order each draw used, so a file pools.
    if ids and row_ids and ids <= set(map(to_label, set(row_ids))):
        note = (
            "Its rows are labelled by participant, and were pooled; "
            f"{format_argument('per_participant', True)} scores each against their own rows."
        )
        return PatternSet(patterns.data.replace_provenance(notes=(*patterns.notes, note)))
    return patterns


def _get_read_options(sample: Sample, options: ModelOptions) -> ReadOptions:
    schema, parsing = sample.schema, replace(options.parsing, sheet=None)  # that is the people's
    selection = ColumnSelection(stimuli=schema.stimuli)
    return ReadOptions(
        schema.rule, selection, schema.anchor, parsing, requires_outputs=options.requires_outputs
    )


def _convert_runs(model: Any, label: str, sample: Sample, options: ModelOptions) -> PatternSet:
    """Return finished patterns unchanged, or the patterns of raw outputs by the people's rule."""
    if is_source(model):
        return PatternSet(read_source_patterns(model, _get_read_options(sample, options)).data)
    if isinstance(model, PatternSet | PartitioningResult):
        return to_pattern_set(model, label)
    if not isinstance(model, ValueTable):
        columns = extract_columns(model)
        model = to_tensor(model, label) if columns is None else columns
    if isinstance(model, Tensor) and model.ndim == 3:
        return to_pattern_set(model, label)
    if (
        isinstance(model, Tensor)
        and model.ndim == 2
        and len(model) == model.shape[1]
        and has_filler(model)
    ):
        raise ValueError(
            f"{label} could be one finished pattern, or the raw outputs of {len(model)} runs; "
            f"pass {select_message('PatternSet(matrix)', 'a k x k x 1 array')} for the first, or "
            "patterns(outputs, thresholds) for the second"
        )
    rule = sample.schema.require_rule(f"{label}, which holds raw outputs,")
    return PatternSet(discretize_outputs(align_outputs(model, label, sample.schema), rule, label))
