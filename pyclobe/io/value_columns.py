"""Extraction of raw values from the tables in files."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl
import torch

from pyclobe.data.columns import ColumnChoice, ColumnKind, ColumnSelection, choose_columns
from pyclobe.data.names import find_anchor_index, find_name_index, insert_anchor_name
from pyclobe.data.text import NUMBER_PATTERN, infer_column_type, nullify_missing, to_labels
from pyclobe.data.value_table import ValueTable, insert_anchor
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch
from pyclobe.io.headers import UNNAMED_PREFIX
from pyclobe.utils.messages import format_argument, format_list
from pyclobe.utils.validation import cast_to_lowest_precision, to_tensor

_KIND_SAMPLE_ROWS = 1000


def choose_value_columns(
    batch: Batch, selection: ColumnSelection, anchor: float | None
) -> ColumnChoice[str]:
    """Choose a file's id and stimulus columns. The anchor is among them only if the file has it."""
    path, columns = str(batch.path), batch.table.columns
    if unnamed := [name for name in columns if name.startswith(UNNAMED_PREFIX)]:
        raise FileError(
            f"{path}: column {unnamed[0].removeprefix(UNNAMED_PREFIX)} has no name, so the header "
            f"may be shifted; give the name of every column with {format_argument('names')}"
        )
    if selection.stimuli is not None:
        stimuli = list(insert_anchor_name(selection.stimuli, anchor))
        if anchor is not None and find_anchor_index(columns) is None:
            del stimuli[find_anchor_index(stimuli) or 0]
        selection = replace(selection, stimuli=stimuli)
    choice = choose_columns(columns, partial(_get_kind, batch), path, selection)
    if selection.stimuli is None and len(insert_anchor_name(choice.stimuli, anchor)) < 2:
        raise FileError(f"{path}: has no two stimulus columns among {format_list(columns)}")
    return choice


def _get_kind(batch: Batch, name: str) -> ColumnKind:
    """Treat mostly numeric text as numeric, so that the later error names the offending row."""
    column = batch.table.get_column(name).head(_KIND_SAMPLE_ROWS)
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        text = nullify_missing(to_labels(column)).drop_nulls()
        column = text.filter(text.str.contains(f"(?i)^(?:{NUMBER_PATTERN.pattern}|true|false)$"))
        if 2 * len(column) < len(text):
            return "text"
        column = column.str.replace(",", ".").cast(pl.Float64, strict=False)
    return "real" if (column.cast(pl.Float64).fill_nan(None) % 1 > 0).any() else "integer"


def extract_values(
    batch: Batch,
    choice: ColumnChoice[str],
    stimuli: Sequence[str] | None,
    anchor: float | None,
    with_ids: bool,
) -> ValueTable:
    """Return the values of the chosen columns and the anchor, spelled as in `stimuli` if given."""
    path = str(batch.path)
    columns = [to_tensor(batch.parse_column(name).to_numpy(), path) for name in choice.stimuli]
    ids = read_ids(batch, choice.id) if with_ids and choice.id is not None else None
    names = insert_anchor_name(choice.stimuli if stimuli is None else stimuli, anchor)
    present = tuple(name for name in names if find_name_index(name, choice.stimuli) is not None)
    values = torch.stack(cast_to_lowest_precision(columns)).T
    table = ValueTable(values, present, ids=ids, id_column=choice.id)
    return insert_anchor(table, anchor, find_anchor_index(names) or 0, path)


def read_ids(batch: Batch, id_column: str) -> tuple[object, ...]:
    """Return the ids as integers if that is lossless, and otherwise as they are."""
    column = batch.table.get_column(id_column)
    inferred = infer_column_type(column, batch.decimal)
    return tuple((inferred if inferred.dtype.is_integer() else column).to_list())
