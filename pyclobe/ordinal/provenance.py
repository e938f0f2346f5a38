"""`Provenance`: where the patterns of a set came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from torch import Tensor

from pyclobe.data.grids import ValueGrid, detect_grid
from pyclobe.data.value_table import ValueTable, concatenate_tables
from pyclobe.ordinal.schema import PatternSchema

if TYPE_CHECKING:
    import polars as pl

type TrialCounts = tuple[tuple[int, ...], ...]
"""For each stimulus, the numbers of trials that occur. The anchor has none."""


@dataclass(frozen=True, eq=False)
class SearchRecord:
    """A search's evaluations, its bounds as text, and the evaluation that found each pattern."""

    evaluations: int
    bounds: str
    first_seen: np.ndarray

    def take_patterns(self, rows: Tensor) -> Self:
        """Return the record of the patterns at the indices `rows`."""
        return replace(self, first_seen=self.first_seen[rows.cpu().numpy()])


@dataclass(frozen=True, eq=False, kw_only=True)
class Provenance:
    """Where the patterns of a set came from. A field that is None is unknown.

    Attributes:
        are_counts_independent: Whether the counts are those of independent draws.
        failed_count: The number of failed model runs that were left out.
        trial_counts: The numbers of trials behind people's proportions.
        witnesses: A row per pattern: parameters that produce it, and then the k outputs.
        outlook: Whether a search was still finding patterns, in a sentence.
        notes: What was skipped or assumed, in sentences.
        values: The rows behind the patterns, or a subsample of them.
        grid: The grid on which those rows lay, if `values` itself is unknown.
        search: How deep the search behind the patterns was.
    """

    are_counts_independent: bool = True
    failed_count: int = 0
    trial_counts: TrialCounts | None = None
    witnesses: pl.DataFrame | None = None
    outlook: str | None = None
    notes: tuple[str, ...] = ()
    values: ValueTable | None = None
    grid: ValueGrid | None = None
    search: SearchRecord | None = None

    @property
    def complete_values(self) -> ValueTable | None:
        """`values`, unless it is only a subsample."""
        return None if self.values is None or self.values.total_rows else self.values

    def find_grid(self, schema: PatternSchema) -> ValueGrid | None:
        """Return the grid on which the values of the measured stimuli lie, if any."""
        if self.values is None:
            return self.grid
        return detect_grid(self.values.values[:, schema.measured_indices])

    def take_patterns(self, rows: Tensor) -> Self:
        """Return the provenance of the patterns at the indices `rows`."""
        witnesses = None if self.witnesses is None else self.witnesses[rows.cpu().numpy()]
        search = self.search and self.search.take_patterns(rows)
        return replace(self, witnesses=witnesses, search=search, failed_count=0, values=None)

    def select_stimuli(self, indices: Sequence[int], schema: PatternSchema) -> Self:
        """Return the provenance of the stimuli at `indices` in `schema`, in that order."""
        witnesses, values = self.witnesses, self.values
        if witnesses is not None:
            offset = witnesses.width - schema.k
            witnesses = witnesses[:, [*range(offset), *(offset + index for index in indices)]]
        if values is not None and values.stimuli:
            values = values.take_stimuli([schema.names[index] for index in indices])
        elif values is not None:
            values = replace(values, values=values.values[:, list(indices)])
        trial_counts = self.trial_counts and tuple(self.trial_counts[index] for index in indices)
        return replace(self, witnesses=witnesses, values=values, trial_counts=trial_counts)


def merge_provenances(
    parts: Sequence[Provenance], first_rows: Tensor, keep_all_rows: bool = False
) -> Provenance:
    """Merge the provenances of sets whose stimuli are in one order.

    `first_rows` indexes the concatenated patterns. A field that any part lacks becomes unknown.
    """
    trial_counts = [part.trial_counts for part in parts if part.trial_counts]
    tables = [part.values for part in parts if part.values is not None]
    values = None
    if len(tables) == len(parts):
        values = tables[0] if len(tables) == 1 else concatenate_tables(tables, keep_all_rows)
    unions = (tuple(sorted(set().union(*counts))) for counts in zip(*trial_counts, strict=True))
    return Provenance(
        are_counts_independent=all(part.are_counts_independent for part in parts),
        failed_count=sum(part.failed_count for part in parts),
        trial_counts=tuple(unions) if len(trial_counts) == len(parts) else None,
        witnesses=_merge_witnesses(parts, first_rows),
        outlook=parts[0].outlook if len({part.outlook for part in parts}) == 1 else None,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        values=values,
        search=_merge_search_records(parts, first_rows),
        grid=parts[0].grid if len({part.grid for part in parts}) == 1 else None,
    )


def _merge_witnesses(parts: Sequence[Provenance], first_rows: Tensor) -> pl.DataFrame | None:
    tables = [part.witnesses for part in parts if part.witnesses is not None]
    if len(tables) < len(parts) or len({frozenset(table.columns) for table in tables}) > 1:
        return None
    import polars as pl

    return pl.concat(tables, how="diagonal_relaxed")[first_rows.cpu().numpy()]  # type: ignore[no-any-return]


def _merge_search_records(parts: Sequence[Provenance], first_rows: Tensor) -> SearchRecord | None:
    records = [part.search for part in parts if part.search]
    if len(records) < len(parts) or len({(r.evaluations, r.bounds) for r in records}) > 1:
        return None
    first_seen = np.concatenate([record.first_seen for record in records])
    return replace(records[0], first_seen=first_seen).take_patterns(first_rows)
