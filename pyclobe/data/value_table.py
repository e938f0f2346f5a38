"""`ValueTable`: numbers with a row per person or model run, and a column per stimulus."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import ANCHOR, find_anchor_index, find_name_indices
from pyclobe.utils.validation import cast_to_lowest_precision

MAX_RETAINED_ROWS = 2**17
"""A pattern set retains the rows behind it up to this number, and a subsample above it."""

SUBSAMPLE_ROWS = 2**14

_ANCHOR_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class ValueTable:
    """Numbers with a row per person or model run, and a column per stimulus.

    Attributes:
        values: The numbers, (rows, k).
        stimuli: The column names, or None if there are none.
        ids: Each row's id, or None.
        id_column: The name of the column that identified the rows, or None.
        total_rows: If the rows are a subsample, the number of rows that it was drawn from.
    """

    values: Tensor
    stimuli: tuple[str, ...] | None = None
    _: KW_ONLY
    ids: tuple[object, ...] | None = None
    id_column: str | None = None
    total_rows: int | None = None

    @property
    def anchor(self) -> float | None:
        """The value of the column "anchor", if it exists and is constant."""
        if (index := find_anchor_index(self.stimuli)) is None or not self.values.shape[0]:
            return None
        low, high = map(float, self.values[:, index].aminmax())
        return low if low == high else None

    def take_rows(self, rows: Tensor) -> Self:
        """Return the rows at the indices `rows`."""
        ids = self.ids and tuple(self.ids[row] for row in rows.tolist())
        values = self.values.index_select(0, rows.to(self.values.device))
        return replace(self, values=values, ids=ids)

    def take_stimuli(self, stimuli: Sequence[str]) -> Self:
        """Return exactly the columns of `stimuli`, in that order."""
        indices = find_name_indices(stimuli, self.stimuli or (), "the data", "stimulus")
        return replace(self, values=self.values[:, indices], stimuli=tuple(map(str, stimuli)))

    def subsample_rows(self, max_rows: int) -> Self:
        """Return at most `max_rows` rows, by deterministic stratified sampling."""
        if (row_count := self.values.shape[0]) <= max_rows:
            return self
        # Jitter avoids aliasing with periodic rows, such as those of a parameter grid.
        positions = np.arange(max_rows) + np.random.default_rng(0).random(max_rows)
        rows = torch.from_numpy(positions * (row_count / max_rows)).long().unique_consecutive()
        return replace(self.take_rows(rows), total_rows=self.total_rows or row_count)

    def copy_for_retention(self) -> Self:
        """Return a copy that shares no memory with the caller's data, subsampled if it is large."""
        if self.values.shape[0] > MAX_RETAINED_ROWS:
            return self.subsample_rows(SUBSAMPLE_ROWS)
        return replace(self, values=self.values.clone())

    def find_valid_rows(self) -> Tensor | None:
        """Return the indices of the rows without NaN, or None if that is all of them."""
        if self.values.ndim != 2 or not self.values.sum().isnan():
            return None
        return (~self.values.isnan().any(1)).nonzero().flatten()


def concatenate_tables(tables: Sequence[ValueTable], keep_all_rows: bool = False) -> ValueTable:
    """Concatenate tables that have the same columns. A large result is subsampled."""
    row_counts = [table.total_rows or len(table.values) for table in tables]
    total = sum(row_counts)
    if total > MAX_RETAINED_ROWS and not keep_all_rows:
        sizes = [math.ceil(SUBSAMPLE_ROWS * count / total) for count in row_counts]
        tables = [table.subsample_rows(size) for table, size in zip(tables, sizes, strict=True)]
    has_ids = all(table.ids is not None for table in tables)
    return ValueTable(
        torch.cat(cast_to_lowest_precision([table.values.cpu() for table in tables])),
        tables[0].stimuli,
        ids=tuple(id for table in tables for id in table.ids or ()) if has_ids else None,
        id_column=tables[0].id_column,
        total_rows=total if any(table.total_rows for table in tables) else None,
    )


def insert_anchor(table: ValueTable, anchor: float | None, index: int, name: str) -> ValueTable:
    """Insert the column "anchor" at `index`. If `table` has one, check its value instead."""
    if anchor is None:
        return table
    values, stimuli = table.values, table.stimuli
    if (existing_index := find_anchor_index(stimuli)) is not None:
        check_anchor(values[:, existing_index], anchor, name)
        return table
    values = values if values.is_floating_point() else values.double()
    constant = values.new_full((values.shape[0], 1), anchor)
    return replace(
        table,
        values=torch.cat([values[:, :index], constant, values[:, index:]], 1),
        stimuli=stimuli and (*stimuli[:index], ANCHOR, *stimuli[index:]),
    )


def check_anchor(column: Tensor, anchor: float, name: str) -> None:
    """Raise if a value of `column` differs from `anchor`. NaN, from a failed run, is allowed."""
    eps = torch.finfo(column.dtype).eps if column.is_floating_point() else 0
    differs = (column.double() - anchor).abs() > max(eps, _ANCHOR_TOLERANCE) * abs(anchor)
    if differs.any():
        raise ValueError(
            f"the anchor of {name} is {float(column[differs][0]):g}, not {anchor:g} as in the rest "
            "of the analysis; leave that column out, and the right anchor is added"
        )
