"""Aggregation of a row per trial to a row per person."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch

from pyclobe.data.names import ANCHOR
from pyclobe.data.people import People
from pyclobe.data.text import NotNumberError, parse_numbers
from pyclobe.data.trial_table import TrialTable, index_trials, match_values
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.messages import format_argument, format_count, format_list


def aggregate_trials(
    trials: TrialTable,
    target: Sequence[object] | None,
    stimuli: Sequence[object] | None,
    anchor: float | None,
    exclude: Sequence[object],
) -> People:
    """Compute the proportion of `target` in the role "value", or its mean if `target` is None."""
    table, ids, names, notes = index_trials(trials, stimuli)
    trial_count, value_column = len(table), trials.columns.measures["value"]
    table = table.filter(~match_values(table["value"], exclude, value_column, "exclude"))
    table = table.with_columns(value=_score_trials(table, trials, target)).drop_nulls("value")
    if dropped_count := trial_count - len(table):
        reason = "whose response was excluded" if target else "with an excluded or no value"
        notes.append(f"Left out {format_count(dropped_count, 'trial')} {reason}.")
    values, counts = _compute_means(table, ids, names)

    if anchor is not None:
        names = [ANCHOR, *names]
        values, counts = np.insert(values, 0, anchor, 1), np.insert(counts, 0, 0, 1)
    if len(set(all_names := [trials.id_column, *names])) < len(all_names):
        raise ValueError(f"the result would repeat a name: {format_list(all_names, 20)}")
    return People(
        torch.from_numpy(values),
        tuple(names),
        ids=tuple(ids),
        id_column=trials.id_column,
        trial_counts=torch.from_numpy(counts),
        are_proportions=target is not None,
        is_order_explicit=stimuli is not None,
        notes=tuple(notes),
    )


def _score_trials(
    table: pl.DataFrame, trials: TrialTable, target: Sequence[object] | None
) -> pl.Series:
    name = trials.columns.measures["value"]
    if target is not None:
        return match_values(table["value"], target, name, "target").cast(pl.Float64)
    try:
        return parse_numbers(table["value"].alias(name), trials.decimal)
    except NotNumberError as error:
        raise ValueError(
            f"{trials.locate_row(table['row'][error.index])} {error}. To leave such trials out, "
            f"use {format_argument('where')} or {format_argument('exclude')}"
        ) from None


def _compute_means(
    table: pl.DataFrame, ids: list[object], stimuli: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean value and the trial count of each participant and stimulus."""
    shape = len(ids), len(stimuli)
    advice = f"check {format_argument('participant')} and {format_argument('stimulus')}"
    check_result_size((*shape, 2), torch.float64, advice)
    cells = (table["participant"] * shape[1] + table["stimulus"]).to_numpy()
    values = table["value"].to_numpy()
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    if not counts.all():
        index = int((counts == 0).any(0).argmax())
        incomplete_ids = [ids[row] for row in np.flatnonzero(counts[:, index] == 0).tolist()]
        raise ValueError(
            f"there is no trial of stimulus {stimuli[index]!r} to count for "
            f"{format_list(incomplete_ids)}; leave out those people, or choose the stimuli with "
            f"{format_argument('stimuli')}"
        )
    totals = np.bincount(cells, values, counts.size).reshape(shape)
    return (totals / counts).astype(values.dtype), counts
