"""`Sample`: the people of a study, converted from whatever the user passed."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from pyclobe.data.frames import to_value_table
from pyclobe.data.grids import are_possible_proportions
from pyclobe.data.names import find_anchor_index, insert_anchor_name
from pyclobe.data.people import People
from pyclobe.data.text import is_missing
from pyclobe.data.value_table import MAX_RETAINED_ROWS, ValueTable, insert_anchor
from pyclobe.errors import DoubtfulColumnError, InsufficientDataError
from pyclobe.io.pattern_reader import ReadOptions
from pyclobe.io.pattern_sources import read_source_patterns
from pyclobe.io.sources import is_source
from pyclobe.ordinal.alignment import match_patterns
from pyclobe.ordinal.discretization import PatternsResult, discretize_table
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import PatternSchema, merge_schemas
from pyclobe.universal.universe import validate_trial_counts
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.messages import format_argument, format_count, format_list, select_message
from pyclobe.utils.types import Numbers, Source, Table

type Human = PatternSet | People | Table | Numbers | Source
"""People's patterns; or, with thresholds, their values or the path of a table of them."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Validated people: unique ids, no missing values, and a pattern for each person."""

    patterns: PatternsResult

    @property
    def data(self) -> PatternData:
        """The unique patterns, with their counts."""
        return self.patterns.data

    @property
    def schema(self) -> PatternSchema:
        """The stimuli, rule and anchor of the study."""
        return self.patterns.data.schema

    @property
    def size(self) -> int:
        """The number of people."""
        return len(self.patterns.pattern)

    @cached_property
    def pattern_indices(self) -> np.ndarray:
        """The index of each person's pattern."""
        return self.patterns.pattern.cpu().numpy()

    @cached_property
    def pattern_counts(self) -> np.ndarray:
        """The number of people who show each pattern."""
        return self.patterns.counts.cpu().numpy()

    @property
    def people(self) -> People | None:
        """The result of `proportions` or `means`, if the sample came from one."""
        values = self.data.provenance.values
        return values if isinstance(values, People) else None

    def require_values(self, purpose: str) -> ValueTable:
        """Return every person's values, which `purpose` requires."""
        if (values := self.data.provenance.complete_values) is None:
            raise InsufficientDataError(
                f"{purpose} needs each person's values, not only their patterns",
                "start from proportions(), or from a table with a row per person",
            )
        return values

    def require_trial_counts(self, purpose: str) -> np.ndarray:
        """Return each value's trials: (people, k), or (1, k) if all agree. The anchor has 0."""
        if self.people and not self.people.are_proportions:
            raise InsufficientDataError(
                f"{purpose} simulates binomial trial noise, which applies to proportions, but the "
                "people's values are means"
            )
        if self.people:
            counts = self.people.trial_counts.numpy()
            return counts[:1] if (counts == counts[0]).all() else counts
        trial_counts = self.patterns.trials
        if not trial_counts or any(len(counts) > 1 for counts in trial_counts):
            raise InsufficientDataError(
                f"{purpose} needs the number of trials behind each proportion",
                f"start from proportions(), or state it, as in {format_argument('trials', 12)}",
            )
        return np.array([[sum(counts) for counts in trial_counts]])

    def replace_data(self, data: PatternData) -> Sample:
        """Return the same people, with another schema or provenance for the same patterns."""
        old = self.patterns
        return Sample(
            PatternsResult(data, pattern=old.pattern, ids=old.ids, has_row_order=old.has_row_order)
        )

    def apply_rule(self, rule: Rule) -> Sample:
        """Return the same people, discretized by `rule`."""
        sample = Sample(
            discretize_table(self.require_values("a sweep"), rule, torch.float64, "people")
        )
        return sample.replace_data(replace(sample.data, provenance=self.data.provenance))


def convert_sample(
    human: Any,
    options: ReadOptions,
    trials: Any = None,
    name: str = "human",
    find_reference_stimuli: Callable[[], Sequence[str] | None] = lambda: None,
) -> Sample:
    """Convert the argument `name`. The stimuli of the models decide any ambiguous column."""
    try:
        patterns = _convert_patterns(human, options, name)
    except DoubtfulColumnError:
        if (stimuli := find_reference_stimuli()) is None:
            raise
        selection = replace(options.selection, reference_stimuli=stimuli)
        patterns = _convert_patterns(human, replace(options, selection=selection), name)
    sample = _validate_people(patterns, str(human) if is_source(human) else name)
    if isinstance(human, PatternSet):
        requested = PatternSchema(sample.schema.k, rule=options.rule, anchor=options.anchor)
        schema = merge_schemas({name: sample.schema, "the analysis": requested})
        sample = sample.replace_data(replace(sample.data, schema=schema))
    return sample if trials is None else _apply_trials(sample, trials)


def _convert_patterns(human: Any, options: ReadOptions, name: str) -> PatternSet:
    stimuli = options.selection.stimuli
    if is_source(human):
        return PatternSet(read_source_patterns(human, replace(options, are_people=True)).data)
    if isinstance(human, PatternSet):
        if options.anchor is not None and find_anchor_index(human.stimuli) is None:
            raise ValueError(f"{name} is finished patterns with no anchor, and cannot gain one")
        return (
            human if stimuli is None else human.select(insert_anchor_name(stimuli, options.anchor))
        )
    if options.rule is None:
        raise TypeError(
            f"{name} must be patterns, as patterns(data, thresholds) gives, or come with "
            f"{format_argument('thresholds')}"
        )
    if isinstance(human, People) and options.anchor not in (None, human.anchor):
        raise ValueError(
            f"{name} has the anchor {human.anchor}; set it in proportions() or means()"
        )
    table = insert_anchor(to_value_table(human, name, options.selection), options.anchor, 0, name)
    patterns = discretize_table(table, options.rule, torch.float64, name)
    if patterns.data.provenance.complete_values:
        return patterns
    all_rows = replace(table, values=table.values.clone())
    return PatternsResult(
        patterns.data.replace_provenance(values=all_rows),
        pattern=patterns.pattern,
        ids=patterns.ids,
    )


def _validate_people(patterns: PatternSet, name: str) -> Sample:
    """Raise unless `patterns` can be those of people, and find each person's pattern."""
    counts, table = patterns.counts, patterns.data.provenance.values
    if counts is None:
        raise TypeError(f"{name} has no counts of people; patterns(data, thresholds) gives them")
    if not patterns.n or counts.min() < 1:
        raise ValueError(f"{name} must have at least one pattern, and a person for each")
    if patterns.failed:
        raise ValueError(
            f"{name} has {format_count(patterns.failed, 'row')} with a missing value. People are "
            "not runs that may fail: fill the values in, or leave those people out yourself"
        )
    if not patterns.independent:
        raise ValueError(f"the counts of {name} are those of a search, not of people")
    if isinstance(patterns, PatternsResult):
        _check_ids(patterns.ids, name)
        return Sample(patterns)
    if table and table.total_rows and table.id_column:
        raise ValueError(
            f"{name} has more than {MAX_RETAINED_ROWS:,} rows, so its ids were not retained and "
            "cannot be checked for repeats; pass the table or the path itself, with thresholds"
        )
    _check_ids(table.ids if table else None, name)
    check_result_size((int(counts.sum()),), torch.int64, "check the counts of people")
    if table and not table.total_rows and patterns.rule:
        rows = discretize_table(table, patterns.rule, torch.int8, name)
        indices = match_patterns({name: patterns.data, "its rows": rows.data})[rows.pattern]
        if indices.min() >= 0 and torch.equal(indices.bincount(), counts):
            return Sample(PatternsResult(patterns.data, pattern=indices, ids=table.ids))
    # Counts alone do not say who showed which pattern.
    return Sample(
        PatternsResult(patterns.data, pattern=torch.repeat_interleave(counts), has_row_order=False)
    )


def _check_ids(ids: Sequence[object] | None, name: str) -> None:
    if ids and any(map(is_missing, set(ids))):
        raise ValueError(f"a row of {name} has no id; if it is a summary of the others, remove it")
    if ids and len(set(ids)) < len(ids):
        repeated = [id for id, count in Counter(ids).items() if count > 1]
        raise ValueError(
            f"{name} repeats the id {format_list(repeated, 5)}; give a row per person, or "
            + select_message(
                "start from proportions()", shell="say with --stimulus that rows are trials"
            )
        )


def _apply_trials(sample: Sample, trials: Any) -> Sample:
    """Record the argument `trials`, after checking it against the values."""
    schema = sample.schema
    table = sample.data.provenance.values
    argument = format_argument("trials")
    if find_anchor_index(schema.stimuli) is not None and schema.anchor is None and not table:
        raise ValueError(
            f"{argument} needs the value of the anchor too: {format_argument('anchor')}"
        )
    trial_counts = validate_trial_counts(trials, schema)
    if sample.people and not sample.people.are_proportions:
        raise ValueError(f"{argument} is for proportions, but the people's values are means")
    if sample.patterns.trials not in (None, trial_counts):
        recorded = sorted({n for counts in sample.patterns.trials or () for n in counts})
        raise ValueError(
            f"{argument} contradicts the data, whose numbers of trials are "
            f"{format_list(recorded)}; leave it out"
        )
    if table and not sample.people:
        columns = table.values.double().numpy(force=True).T
        for index in schema.measured_indices:
            name, values, counts = schema.names[index], columns[index], trial_counts[index]
            if not isinstance(trials, Mapping):
                _check_not_constant(name, values, dict.fromkeys(schema.measured_names, trials))
            if not (
                is_valid := np.any([are_possible_proportions(values, n) for n in counts], 0)
            ).all():
                raise ValueError(
                    f"{name} has the value {values[~is_valid][0]:g}, which is no proportion of "
                    f"{format_list(counts)} trials; check {argument}"
                )
    return sample.replace_data(sample.data.replace_provenance(trial_counts=trial_counts))


def _check_not_constant(name: str, values: np.ndarray, trials_by_name: dict[str, object]) -> None:
    """Raise for a column that may be an anchor under another name, which would have no trials."""
    if len(values) > 1 and 0 < values.min() == values.max() < 1:
        raise DoubtfulColumnError(
            f"column {name!r} is {values[0]:g} for everyone; if it is the anchor, name it "
            "'anchor', or leave it out and pass "
            f"{format_argument('anchor', float(values[0]))}; if it is a stimulus, pass "
            f"{format_argument('trials', trials_by_name)}",
            column=name,
        )
