"""Loading of a `TrialTable` from a table in memory or from files."""

from collections.abc import Mapping
from typing import Any, cast

import narwhals as nw
import polars as pl

from pyclobe.data.frames import to_frame
from pyclobe.data.names import find_name_index, resolve_names
from pyclobe.data.trial_table import TrialColumns, TrialTable
from pyclobe.errors import FileError
from pyclobe.io.batch import ParseOptions
from pyclobe.io.sources import (
    FileList,
    create_duplicate_error,
    find_files,
    is_source,
    report_skipped_files,
)
from pyclobe.io.tables import FILE_COLUMN, add_file_column, concatenate_frames, read_batches
from pyclobe.utils.messages import format_indices, format_list
from pyclobe.utils.validation import to_list

_MIN_TRIALS_FOR_DUPLICATE = 6


def validate_trial_columns(
    participant: str | None, stimulus: Any, measures: Mapping[str, str], where: Any
) -> TrialColumns:
    """Convert the public arguments that name the columns of trials."""
    if where is not None and not isinstance(where, Mapping):
        raise TypeError(f"where must give a value for each column that it names, got {where!r}")
    if not (stimulus_columns := cast(list[str], to_list(stimulus))):
        raise ValueError("stimulus cannot be an empty list")
    conditions = {name: to_list(values) for name, values in (where or {}).items()}
    return TrialColumns(participant, stimulus_columns, measures, conditions)


def load_trials(trials: Any, columns: TrialColumns, options: ParseOptions) -> TrialTable:
    """Load `columns` from a table, a file, a directory, a glob or a list of files."""
    if is_source(trials):
        return _load_files(find_files(trials), columns, options)
    if (frame := to_frame(trials)) is None:
        raise TypeError(f"trials must be a table or a path, got {type(trials).__name__}")
    roles = columns.resolve_roles(frame.columns, "trials")
    return TrialTable(
        pl.DataFrame({role: _to_polars(frame.get_column(name)) for role, name in roles.items()}),
        columns,
        columns.participant or str(roles["participant"]),
        lambda row: format_indices("row", [row]),
        options.resolve_decimal_mark("."),
    )


def _to_polars(column: nw.Series[Any]) -> pl.Series:
    if not column.implementation.is_pandas():
        return column.to_polars()
    # polars' own conversion from pandas requires pyarrow.
    items = zip(column.to_list(), column.is_null().to_list(), strict=True)
    values = [None if is_null else value for value, is_null in items]
    return pl.Series(values, dtype=pl.Float32 if column.dtype == nw.Float32 else None, strict=False)


def _load_files(files: FileList, columns: TrialColumns, options: ParseOptions) -> TrialTable:
    parts, marks, skipped_batch, id_column = [], set(), None, columns.participant
    required = [*columns.stimulus, *columns.measures.values()]
    uses_file_column = FILE_COLUMN in [columns.participant, *columns.stimulus, *columns.where]
    for batch in read_batches(files, options):
        indices = (
            pl.Series([], dtype=pl.Int64) if batch.file_indices is None else batch.file_indices
        )
        table = add_file_column(batch, files) if uses_file_column else batch.table
        if all(find_name_index(name, table.columns) is None for name in required):
            skipped_batch = batch  # a questionnaire, or a session that ended before the trials
            files.skipped_paths.extend(files.paths[index] for index in indices.unique().sort())
            continue
        roles = columns.resolve_roles(table.columns, str(batch.path))
        id_column = id_column or roles["participant"]
        selected = {role: table.get_column(name) for role, name in roles.items()}
        parts.append(pl.DataFrame(selected | {"file": indices, "line": batch.row_numbers}))
        marks.add(batch.decimal)
    if not parts and skipped_batch:
        resolve_names(required, skipped_batch.table.columns, str(skipped_batch.path))
    if (trials := concatenate_frames(parts)).is_empty():
        raise FileError(f"{files.paths[0]}: holds no rows")
    if not files.is_single_file:
        _check_no_duplicate_sessions(trials, files, columns.participant == FILE_COLUMN)
    return TrialTable(
        trials,
        columns,
        str(id_column),
        lambda row: f"{files.paths[trials['file'][row]]}: row {trials['line'][row]}",
        options.merge_decimal_marks(marks),
        report_skipped_files(files.skipped_paths),
        has_text_ids=True,
    )


def _check_no_duplicate_sessions(
    table: pl.DataFrame, files: FileList, is_id_file_name: bool
) -> None:
    """Raise if two files hold the same session of a participant. Different ones are pooled."""
    sessions = table.select("participant", "file").unique(maintain_order=True).drop_nulls()
    sessions = sessions.filter(pl.col("participant").is_duplicated())
    if sessions.is_empty():
        return
    if is_id_file_name:
        first, second = sessions.filter(participant=sessions["participant"][0])["file"][:2]
        raise create_duplicate_error(
            files.paths[first], files.paths[second], "would name the same person"
        )
    content = pl.struct(pl.exclude("participant", "file", "line").cast(pl.String)).hash()
    duplicates = (
        table.with_columns(content=content)
        .group_by("participant", "file", maintain_order=True)
        .agg("content", trial_count=pl.len())
        .filter(pl.col("trial_count") >= _MIN_TRIALS_FOR_DUPLICATE)
        .group_by("participant", "content", maintain_order=True)
        .agg("file")
        .filter(pl.col("file").list.len() > 1)
    )
    for participant, _, (first, second, *_) in duplicates.head(1).rows():
        reason = f"hold the same trials of {format_list([participant])}"
        raise create_duplicate_error(files.paths[first], files.paths[second], reason)
