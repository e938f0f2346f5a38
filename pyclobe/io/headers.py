"""Detection of a table's header, and removal of the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from pyclobe.data.columns import is_metadata_column
from pyclobe.data.names import normalize_name
from pyclobe.data.text import MISSING_TOKENS, NUMBER_PATTERN
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions
from pyclobe.utils.messages import format_argument, format_list
from pyclobe.utils.types import PathLike

HEAD_ROWS = 200
ROW_NAMES_COLUMN = "rownames"
UNNAMED_PREFIX = "unnamed "

_COMPARED_ROWS = 30
_QUALTRICS_MARKER = '{"ImportId"'  # ends the header rows of a Qualtrics export

type Rows = list[list[str]]


class EmptyFileError(FileError):
    """A file with nothing in it."""


class Header(NamedTuple):
    """The number of rows before the data, the column names, and the header's original fields."""

    data_offset: int
    names: list[str]
    fields: list[str]
    min_width: int  # further fields may be absent, as they are empty


def _measure_width(row: Sequence[str]) -> int:
    return max((i + 1 for i, field in enumerate(row) if field), default=0)


def find_header(path: PathLike, rows: Rows, options: ParseOptions) -> Header:
    """Find the header among the first `rows` of a table, skipping any title."""
    first, has_header, data_offset = _locate_header(path, rows, options.names)
    fields, data = rows[first] if has_header else [], rows[data_offset:]
    used = sorted({j for row in [fields, *data] for j, field in enumerate(row) if field})
    size = max(map(len, [fields, *data]))
    is_numbering = _is_numbering(fields) and not is_metadata_column(fields[0] or "-")
    is_complete = (
        has_header
        and not is_numbering
        and (len(fields) == size or used[-1] < _measure_width(fields))
    )
    names = {j: field for j, field in enumerate(fields) if field}
    if (explicit_names := options.get_names(is_complete)) is not None:
        if len(explicit_names) not in (len(used), used[-1] + 1):
            raise FileError(
                f"{path}: has {len(used)} columns, but {len(explicit_names)} names were given"
            )
        names = dict(
            zip(
                used if len(explicit_names) == len(used) else range(size),
                explicit_names,
                strict=False,
            )
        )
    elif not is_complete:
        problem = f"the header has {len(names)} names ({format_list(list(names.values()))})"
        raise FileError(
            f"{path}: {problem if has_header and not is_numbering else 'there is no header'}, but "
            f"row {data_offset + 1} has {len(used)} fields; give the name of every column with "
            f"{format_argument('names')}"
        )
    elif used[0] not in names:
        names[used[0]] = ROW_NAMES_COLUMN  # R and pandas leave this one without a name
    return Header(data_offset, _deduplicate_names(names, size), fields, max(names) + 1)


def _deduplicate_names(names: dict[int, str], size: int) -> list[str]:
    """Return a name per field. Repeated names are numbered, so none is selected by accident."""
    name_counts, seen, distinct = Counter(names.values()), Counter[str](), []
    for j in range(size):
        name = names.get(j, f"{UNNAMED_PREFIX}{j + 1}")
        seen[name] += 1
        distinct.append(f"{name} ({seen[name]})" if name_counts[name] > 1 else name)
    return distinct


def _locate_header(
    path: PathLike, rows: Rows, names: Sequence[str] | None
) -> tuple[int, bool, int]:
    """Return the table's first row, whether that is a header, and the first data row."""
    nonempty_rows = [i for i, row in enumerate(rows) if any(row)]
    if not nonempty_rows:
        raise EmptyFileError(f"{path}: the file is empty")
    for i in nonempty_rows[1:3]:
        if any(field.startswith(_QUALTRICS_MARKER) for field in rows[i]):
            return nonempty_rows[0], True, i + 1
    widths = Counter(_measure_width(rows[i]) for i in nonempty_rows)
    width = max(widths, key=lambda w: (widths[w], w))
    # A title has few fields. The header is as wide as the data, unless it lacks some names.
    multi_field_rows = [i for i in nonempty_rows if sum(map(bool, rows[i])) > 1] or nonempty_rows
    first = next(
        (i for i in multi_field_rows if _measure_width(rows[i]) >= width), multi_field_rows[0]
    )

    def is_header(i: int) -> bool:
        below = [row for row in rows[i + 1 : i + _COMPARED_ROWS] if any(row) and row != rows[i]]
        equals_names = list(filter(None, rows[i])) == list(names or [])
        return equals_names or _is_header(path, rows[i], below)

    if is_header(first):
        return first, True, first + 1
    earlier = [
        i for i in multi_field_rows if i < first and not any(map(NUMBER_PATTERN.fullmatch, rows[i]))
    ]
    return (earlier[-1], True, earlier[-1] + 1) if earlier else (first, False, first)


def _is_numbering(row: Sequence[str]) -> bool:
    """Return True for the row 0, 1, 2, ..., which pandas writes for unnamed columns."""
    fields = list(filter(None, row))
    return len(fields) > 1 and fields == list(map(str, range(len(fields))))


def _is_header(path: PathLike, row: list[str], below: Rows) -> bool:
    """Return True if `row` differs in kind from the rows `below`. Names may be numbers."""
    columns = [
        [r[j] for r in below if j < len(r) and r[j] not in MISSING_TOKENS] for j in range(len(row))
    ]
    is_word = [field not in MISSING_TOKENS and not NUMBER_PATTERN.fullmatch(field) for field in row]
    numeric = [j for j, c in enumerate(columns) if 2 * sum(map(_is_number, c)) > len(c) and row[j]]
    if _is_numbering(row):
        has_fractions = any("." in field for column in columns for field in column)
        if not has_fractions and sum(map(bool, row)) > 2:
            raise FileError(
                f"{path}: the row 0, 1, 2 could be a header or data; add a header of names"
            )
        return has_fractions
    if is_word[0] and (
        0 in numeric or is_metadata_column(row[0]) or normalize_name(row[0]) in ("name", "code")
    ):
        return True
    if is_word[0] and not re.search(r"\d", row[0]) and _are_numbered_ids(columns[0]):
        return True
    if numeric:
        return 2 * sum(is_word[j] for j in numeric) >= len(numeric) or (not row[0] and any(is_word))
    recurring = sum(field in column for field, column in zip(row, columns, strict=True))
    return not any(map(_is_number, row)) and 2 * recurring < sum(map(bool, row))


def _is_number(field: str) -> bool:
    return NUMBER_PATTERN.fullmatch(field) is not None


def _are_numbered_ids(column: list[str]) -> bool:
    return len(set(column)) == len(column) > 0 and all(re.search(r"\d", id) for id in column)


def normalize_batch(batch: Batch, header: Header, is_complete: bool) -> Batch:
    """Name the columns, and drop empty rows, repeated headers and empty unnamed columns."""
    table = batch.table
    table.columns = header.names
    if pl.String in table.dtypes:
        stripped = pl.col(pl.String).str.strip_chars()
        batch = replace(batch, table=table.with_columns(pl.when(stripped != "").then(stripped)))
    if all(column.has_nulls() for column in batch.table):
        batch = batch.filter(batch.table.select(~pl.all_horizontal(pl.all().is_null())).to_series())
    batch = _drop_repeated_headers(batch, header)
    columns = {c.name: c for c in batch.table if c.count() or not c.name.startswith(UNNAMED_PREFIX)}
    for name in [name for name in columns if is_complete and name.endswith(" (1)")]:
        copies = [other for other in columns if re.sub(r"\d+\)$", "1)", other) == name]
        if len(copies) > 1 and all(columns[copy].equals(columns[name]) for copy in copies):
            columns = {
                key.removesuffix(" (1)") if key == name else key: column
                for key, column in columns.items()
                if key not in copies[1:]
            }
    return replace(batch, table=pl.DataFrame(columns))


def _drop_repeated_headers(batch: Batch, header: Header) -> Batch:
    """Drop the copies of the header in a concatenation of files."""
    fields = [field for field in header.fields if field and not _is_number(field)]
    probe = batch.table.to_series(header.fields.index(fields[0])) if fields else None
    if probe is None or probe.dtype != pl.String:
        return batch
    probe = probe.alias("").str.strip_prefix("\ufeff")
    repeats = []
    for index in probe.is_in(fields).arg_true():
        row = [str(field or "").lstrip("\ufeff") for field in batch.table.row(index)]
        if row[: len(header.fields)] == header.fields:
            repeats.append(index)
        elif 2 * len(set(row) & set(fields)) > max(2, len(fields)):
            raise FileError(
                f"{batch.path}: row {batch.row_numbers[index]} is a header with other "
                "columns, or in another order; save each part as a file of its own, and read "
                "the directory"
            )
    if not repeats:
        return batch
    return batch.filter(pl.repeat(True, len(probe), eager=True).scatter(repeats, False))
