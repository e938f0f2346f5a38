"""Conversion of arrays, dicts of columns, and polars, pandas and Arrow tables to `ValueTable`."""

from collections.abc import Mapping, Sequence
from typing import cast

import narwhals as nw
import numpy as np
import torch
from narwhals.typing import IntoDataFrame, IntoSeries
from torch import Tensor

from pyclobe.data.columns import DEFAULT_SELECTION, ColumnKind, ColumnSelection, choose_columns
from pyclobe.data.names import find_name_index, resolve_names
from pyclobe.data.people import People
from pyclobe.data.value_table import ValueTable
from pyclobe.utils.messages import format_argument
from pyclobe.utils.validation import cast_to_lowest_precision, to_list, to_tensor

type Columns = dict[object, Tensor | list[object]]
"""A table's columns by name: a tensor for numbers, and a list for any other type."""

_ARRAY_TYPES = (Tensor, np.ndarray, list, tuple)
_KIND_SAMPLE_ROWS = 1000


def to_frame(data: object) -> nw.DataFrame[IntoDataFrame] | None:
    """Wrap a table or a dict of columns in narwhals. Return None for any other type."""
    if isinstance(data, _ARRAY_TYPES):
        return None
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    import polars as pl

    if isinstance(data, Mapping):
        columns = {
            str(name): column.tolist() if isinstance(column, Tensor) else column
            for name, column in data.items()
        }
        return to_frame(pl.DataFrame(columns, strict=False))
    is_arrow_table = hasattr(data, "schema") and hasattr(data, "__arrow_c_stream__")
    return to_frame(pl.DataFrame(data)) if is_arrow_table else None  # type: ignore[arg-type]


def extract_columns(data: object) -> Columns | None:
    """Return the columns of a table or of a dict of columns, or None for any other type."""
    if isinstance(data, Mapping):
        columns = {name: _convert_items(column) for name, column in data.items()}
        shapes = {c.shape if isinstance(c, Tensor) else (len(c),) for c in columns.values()}
        if len(shapes) > 1:
            raise ValueError("the columns of a dict must all have the same length")
        return columns
    if (frame := to_frame(data)) is None:
        return None
    return {column.name: _convert_series(column) for column in frame.iter_columns()}


def _convert_series(column: nw.Series[IntoSeries]) -> Tensor | list[object]:
    if column.dtype in (nw.Int128, nw.UInt128):  # numpy has no such types
        column = column.cast(nw.Float64)
    if column.dtype.is_numeric() or column.dtype == nw.Boolean:
        return to_tensor(column.to_numpy(), column.name)
    is_null = column.is_null()
    if column.dtype != nw.Object and not is_null.all():
        return column.to_list()
    items = zip(column.to_list(), is_null.to_list(), strict=True)
    return _convert_items([None if missing else item for item, missing in items])


def _convert_items(column: object) -> Tensor | list[object]:
    try:
        return cast(Tensor, torch.atleast_1d(to_tensor(column, "a column")))
    except TypeError:
        return to_list(column)


def has_column_names(columns: Sequence[object], stimuli: Sequence[str] | None = None) -> bool:
    """Return False for pandas' default labels 0, 1, 2, ..., unless those are the `stimuli`."""
    if stimuli and all(find_name_index(name, columns) is not None for name in stimuli):
        return True
    return list(columns) != list(range(len(columns)))


def to_values(data: object, name: str) -> Tensor:
    """Return the numbers in an array, or in the stimulus columns of a table."""
    if isinstance(data, _ARRAY_TYPES):
        return to_tensor(data, name)
    return to_value_table(data, name).values


def to_value_table(
    data: object, name: str, selection: ColumnSelection = DEFAULT_SELECTION
) -> ValueTable:
    """Convert an array or a table. `name` is the argument's name in error messages."""
    if isinstance(data, ValueTable):
        if selection.id is not None:
            resolve_names([selection.id], [data.id_column], name)
        if selection.stimuli is None:
            return data
        return (data.select if isinstance(data, People) else data.take_stimuli)(selection.stimuli)
    if (columns := extract_columns(data)) is None:
        if selection.id is not None or selection.stimuli is not None:
            raise TypeError(
                f"{format_argument('id')} and {format_argument('columns')} name columns of a "
                f"table, but {name} has no column names; pass a data frame"
            )
        return ValueTable(to_tensor(data, name))

    choice = choose_columns(list(columns), lambda key: _get_kind(columns[key]), name, selection)
    tensors = []
    for key in choice.stimuli:
        if not isinstance(column := columns[key], Tensor):
            raise TypeError(f"column {key!r} of {name} holds text, not numbers")
        tensors.append(column)
    stimuli = selection.stimuli or (choice.stimuli if has_column_names(choice.stimuli) else None)
    return ValueTable(
        torch.stack(cast_to_lowest_precision(tensors)).T,
        None if stimuli is None else tuple(map(str, stimuli)),
        ids=None if choice.id is None else tuple(to_list(columns[choice.id])),
        id_column=None if choice.id is None else str(choice.id),
    )


def _get_kind(column: Tensor | list[object]) -> ColumnKind:
    if not isinstance(column, Tensor):
        return "text"
    return "real" if column[:_KIND_SAMPLE_ROWS].double().frac().abs().gt(0).any() else "integer"
