"""`read_schedule`: training orders from trials."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
import torch

from pyclobe.data.cues import CueCoding
from pyclobe.data.names import find_name_indices, normalize_name, to_label
from pyclobe.data.schedule import Schedule
from pyclobe.data.text import NotNumberError, is_missing, parse_numbers, to_labels
from pyclobe.data.trial_table import TrialTable, index_trials
from pyclobe.inputs.trial_loading import load_trials, validate_trial_columns
from pyclobe.io.batch import ParseOptions
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.messages import format_argument, format_list, format_value
from pyclobe.utils.types import Label, Source, Table
from pyclobe.utils.validation import to_list


@expand_docstring
def read_schedule(
    trials: Table | Source,
    *,
    participant: str | None = None,
    stimulus: str | Sequence[str],
    cues: Sequence[str] | Mapping[str, Sequence[str]],
    outcome: str | Mapping[str, Label],
    order: str | Sequence[str] | None = None,
    where: Mapping[str, Label | Sequence[Label]] | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Schedule:
    """Read each participant's training trials, for the models in `pyclobe.models`.

    Args:
        trials: {source}
        participant: {participant}
        stimulus: {stimulus}
        cues: The names from which stimuli are spelled, such as `["A", "B", "C"]`; or a dict from
            each training and test stimulus to a list of its cues.
        outcome: A dict from each stimulus to its correct outcome, or the column of outcomes.
        order: The column that numbers each participant's trials, or several, such as
            `["block", "trial"]`. By default, trials are in the order of the rows.
        where: {where}
        names: {names}
        sheet: {sheet}
        encoding: {encoding}

    Returns:
        A `Schedule`, with the participants in order of first appearance.

    Examples:
        >>> import pyclobe as pc
        >>> trials = {"ppt": [1, 1, 1, 2, 2], "shown": ["AB", "AB", "AC", "AC", "AB"]}
        >>> outcome = {"AB": "common", "AC": "rare"}
        >>> pc.read_schedule(trials, stimulus="shown", cues=["A", "B", "C"], outcome=outcome)
        Schedule: 2 participants, 2 to 3 trials, 2 distinct orders
        Trials: AB -> common, AC -> rare
    """
    coding = CueCoding.from_argument(cues)
    if not isinstance(outcome, str | Mapping):
        raise TypeError(
            "outcome must name a column, or give each stimulus's outcome, got "
            f"{format_value(outcome)}"
        )
    order_roles = {
        f"order {i}": str(name) for i, name in enumerate([] if order is None else to_list(order))
    }
    measures = order_roles | ({"outcome": outcome} if isinstance(outcome, str) else {})
    columns = validate_trial_columns(participant, stimulus, measures, where)
    loaded = load_trials(trials, columns, ParseOptions(names, sheet, encoding))
    table, ids, stimuli, notes = index_trials(loaded, None)
    coding.encode_stimuli(stimuli)  # rejects a stimulus whose cues are unknown
    table = table.with_columns(outcome=_find_outcomes(table, stimuli, outcome, loaded))
    table = _sort_trials(table, order_roles, ids, loaded)

    types = table.select("stimulus", "outcome").unique().sort("stimulus", "outcome")
    table = table.join(types.with_row_index("type"), ["stimulus", "outcome"], maintain_order="left")
    table = table.with_columns(position=pl.int_range(pl.len()).over("participant"))
    participants, positions, indices = (
        table.select("participant", "position", "type").cast(pl.Int64).to_numpy().T
    )
    shape = len(ids), int(positions.max()) + 1
    check_result_size(shape, torch.int32, "check the participant column")
    orders = np.full(shape, -1, np.int32)
    orders[participants, positions] = indices
    trial_types = tuple((stimuli[index], name) for index, name in types.rows())
    return Schedule(tuple(ids), coding, trial_types, torch.from_numpy(orders), tuple(notes))


def _find_outcomes(
    table: pl.DataFrame, stimuli: list[str], outcome: str | Mapping[str, Label], trials: TrialTable
) -> pl.Series:
    """Return each trial's outcome as text. Spellings that differ only in letter case are one."""
    if isinstance(outcome, str):
        labels = to_labels(table["outcome"]).fill_null("")
    else:
        keys, values = list(map(to_label, outcome)), list(map(to_label, outcome.values()))
        indices = find_name_indices(stimuli, keys, "outcome", "entry for the stimulus")
        labels = pl.Series([values[index] for index in indices]).gather(table["stimulus"])
    spellings: dict[str, str] = {}
    present = labels.unique().sort().to_list()
    if missing := [
        label for label in present if is_missing(label) and normalize_name(label) != "none"
    ]:
        row = table["row"].filter(labels.is_in(missing))[0]
        raise ValueError(
            f"the trial in {trials.locate_row(row)} has no outcome; select the training trials "
            f"with {format_argument('where')}"
        )
    return labels.replace(
        {label: spellings.setdefault(normalize_name(label), label) for label in present}
    )


def _sort_trials(
    table: pl.DataFrame, order_roles: Mapping[str, str], ids: list[object], trials: TrialTable
) -> pl.DataFrame:
    """Sort by the order columns, which must determine the order of each participant's trials."""
    if not order_roles:
        if (
            "file" in table.columns
            and (files := table.select("participant", "file").unique())["participant"]
            .is_duplicated()
            .any()
        ):
            index = files.filter(pl.col("participant").is_duplicated())["participant"].sort()[0]
            raise ValueError(
                f"participant id {ids[index]!r} has trials in several files, whose order is "
                f"unknown; name the columns that give it in {format_argument('order')}"
            )
        return table
    for role, name in order_roles.items():
        try:
            numbers = parse_numbers(table[role], trials.decimal).fill_nan(None)
        except NotNumberError as error:
            raise ValueError(
                f"{trials.locate_row(table['row'][error.index])} of column {name!r} is not a number"
            ) from None
        if numbers.has_nulls():
            raise ValueError(
                f"column {name!r} is empty in "
                f"{trials.locate_row(table['row'].filter(numbers.is_null())[0])}"
            )
        table = table.with_columns(numbers.alias(role))
    repeats = table.filter(~pl.struct("participant", *order_roles).is_first_distinct())
    if len(repeats):
        raise ValueError(
            f"{format_list(list(order_roles.values()))} repeats for participant id "
            f"{ids[repeats['participant'][0]]!r} in {trials.locate_row(repeats['row'][0])}; "
            "if trials are "
            "numbered within blocks, name both columns, as in "
            f"{format_argument('order', ['block', 'trial'])}"
        )
    return table.sort("participant", *order_roles)
