"""`proportions` and `means`: people from their trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyclobe.data.aggregation import aggregate_trials
from pyclobe.data.people import People
from pyclobe.data.trial_table import TrialColumns
from pyclobe.inputs.trial_loading import load_trials, validate_trial_columns
from pyclobe.io.batch import ParseOptions
from pyclobe.io.sources import is_source, resolve_source
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.types import Label, Source, Table
from pyclobe.utils.validation import to_list, validate_optional_float


@expand_docstring
def proportions(
    trials: Table | Source,
    *,
    participant: str | None = None,
    stimulus: str | Sequence[str],
    response: str,
    target: Label | Sequence[Label],
    stimuli: Sequence[Label] | None = None,
    anchor: float | None = None,
    exclude: Label | Sequence[Label] = (),
    where: Mapping[str, Label | Sequence[Label]] | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> People:
    """Compute each person's proportion of `target` responses to each stimulus.

    A trial with any other response, or with none, counts as shown unless it is excluded. Rows with
    no stimulus, such as instructions, are left out and counted.

    Args:
        trials: {source}
        participant: {participant}
        stimulus: {stimulus}
        response: The column of responses.
        target: The response to count, or a list of them. Letter case is ignored, and 1 is 1.0.
        stimuli: {stimuli}
        anchor: {anchor}
        exclude: A response whose trials are left out, such as a time-out, or a list of them.
            None and "NA" both mean an empty response.
        where: {where}
        names: {names}
        sheet: {sheet}
        encoding: {encoding}

    Returns:
        `People`, in order of first appearance. Its `table` has a row per person.

    Examples:
        >>> import pyclobe as pc
        >>> trials = {"ppt": [1, 1, 1], "cue": ["A", "A", "B"], "said": ["yes", "no", "no"]}
        >>> pc.proportions(trials, stimulus="cue", response="said", target="yes").table.to_dicts()
        [{'ppt': 1, 'A': 0.5, 'B': 0.0}]
    """
    columns = validate_trial_columns(participant, stimulus, {"value": response}, where)
    options = ParseOptions(names, sheet, encoding)
    return _aggregate_trials(
        trials, columns, options, to_list(target), stimuli, anchor, to_list(exclude)
    )


@expand_docstring
def means(
    trials: Table | Source,
    *,
    participant: str | None = None,
    stimulus: str | Sequence[str],
    measure: str,
    stimuli: Sequence[Label] | None = None,
    anchor: float | None = None,
    exclude: Label | Sequence[Label] = (),
    where: Mapping[str, Label | Sequence[Label]] | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> People:
    """Compute each person's mean of a measure, such as a reaction time, for each stimulus.

    Trials whose measure is missing, and rows with no stimulus, are left out and counted.

    Args:
        trials: {source}
        participant: {participant}
        stimulus: {stimulus}
        measure: The column of numbers to average.
        stimuli: {stimuli}
        anchor: {anchor}
        exclude: A value whose trials are left out, such as -1 for a time-out, or a list of them.
        where: {where}
        names: {names}
        sheet: {sheet}
        encoding: {encoding}
        decimal: {decimal}

    Returns:
        `People`, in order of first appearance. Its `table` has a row per person.

    Examples:
        >>> import pyclobe as pc
        >>> trials = {"ppt": [1, 1, 1], "cue": ["A", "A", "B"], "rt": [400, 500, 700]}
        >>> pc.means(trials, stimulus="cue", measure="rt").table.to_dicts()
        [{'ppt': 1, 'A': 450.0, 'B': 700.0}]
    """
    columns = validate_trial_columns(participant, stimulus, {"value": measure}, where)
    options = ParseOptions(names, sheet, encoding, decimal)
    return _aggregate_trials(trials, columns, options, None, stimuli, anchor, to_list(exclude))


def _aggregate_trials(
    trials: Any,
    columns: TrialColumns,
    options: ParseOptions,
    target: list[object] | None,
    stimuli: Any,
    anchor: float | None,
    exclude: list[object],
) -> People:
    if isinstance(stimuli, str):
        raise TypeError(f"stimuli must be a list of names, got the text {stimuli!r}")
    stimuli = None if stimuli is None else to_list(stimuli)
    anchor = validate_optional_float(anchor, "anchor")
    if [] in (target, stimuli):
        raise ValueError("stimuli and target cannot be empty lists")
    people = aggregate_trials(
        load_trials(trials, columns, options), target, stimuli, anchor, exclude
    )
    arguments = {
        "trials": resolve_source(trials) if is_source(trials) else None,
        "participant": columns.participant,
        "stimulus": columns.stimulus,
        "measure" if target is None else "response": columns.measures["value"],
        "target": target,
        "stimuli": stimuli,
        "anchor": anchor,
        "exclude": exclude or None,
        "where": columns.where or None,
        "names": options.names and to_list(options.names),
        "sheet": options.sheet,
        "encoding": options.encoding,
        "decimal": options.decimal,
    }
    return replace(people, arguments={name: v for name, v in arguments.items() if v is not None})
