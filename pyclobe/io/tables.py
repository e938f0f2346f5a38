"""Tables from files of any supported format."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from pyclobe.data.text import infer_column_type, to_labels
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions
from pyclobe.io.files import get_stem, get_suffix
from pyclobe.io.formats.delimited import TextLayout
from pyclobe.io.formats.json_records import is_json
from pyclobe.io.formats.text import TextFile, decode_file, parse_text, parse_text_files
from pyclobe.io.headers import EmptyFileError
from pyclobe.io.registry import BINARY_FORMATS, read_binary_table
from pyclobe.io.sources import FileList, create_duplicate_error, find_files, report_skipped_files
from pyclobe.io.summary_rows import check_no_summary_rows
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.progress import track_progress
from pyclobe.utils.types import Source

FILE_COLUMN = "file"

_MAX_BUFFERED_CHARACTERS = 2**23
_MIN_LINES_FOR_DUPLICATE = 20


@expand_docstring
def read_table(
    path: Source,
    *,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pl.DataFrame:
    """Read a table from text (CSV and its relatives, or JSON), Excel, Parquet, R, SPSS or MATLAB.

    The separator, decimal commas, empty rows, titles and repeated headers are recognised. Text
    becomes numbers only where nothing is lost, so ids such as 007, or 1.1 beside 1.10, stay text.

    Args:
        path: A file, whose suffix gives its format; or a directory, a glob or a list of files,
            whose rows are joined and gain the column `file`.
        names: {names}
        sheet: {sheet}
        encoding: {encoding}
        decimal: {decimal}

    Returns:
        A polars data frame. R's row names become the column `rownames`.

    Examples:
        >>> import pyclobe as pc
        >>> pc.read_table(pc.demo.TRIALS).row(0, named=True)
        {'ppt': 'p001', 'stimulus': 'A', 'response': 'common'}
    """
    files, options = find_files(path), ParseOptions(names, sheet, encoding, decimal)
    parts = list(read_batches(files, options))
    for batch in parts:
        check_no_summary_rows(batch, is_complete=files.is_single_file)
    table = concatenate_frames(
        [
            add_file_column(batch, files) if not files.is_single_file else batch.table
            for batch in parts
        ]
    )
    report_skipped_files(files.skipped_paths)
    mark = options.merge_decimal_marks({batch.decimal for batch in parts})
    is_text = {name for batch in parts if not batch.is_typed for name in batch.table.columns}
    return pl.DataFrame(
        [infer_column_type(column, mark) if column.name in is_text else column for column in table]
    )


def add_file_column(batch: Batch, files: FileList) -> pl.DataFrame:
    """Return the table of `batch`, with each row's file stem unless it has a column "file"."""
    if FILE_COLUMN in batch.table.columns or batch.file_indices is None:
        return batch.table
    indices = batch.file_indices.unique()
    stems = [get_stem(files.paths[index]) for index in indices]
    column = batch.file_indices.replace_strict(indices, stems, return_dtype=pl.String)
    return batch.table.with_columns(column.cast(pl.String).alias(FILE_COLUMN))


def concatenate_frames(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate `tables` by column name. A column that is text in any is text in all."""
    text_columns = {
        name for table in tables for name, dtype in table.schema.items() if dtype == pl.String
    }
    converted = [
        table.with_columns(
            to_labels(c).alias(c.name)
            for c in table
            if c.name in text_columns and c.dtype != pl.String
        )
        for table in tables
    ]
    return pl.concat(converted, how="diagonal_relaxed")


def read_batches(files: FileList, options: ParseOptions) -> Iterator[Batch]:
    """Yield every file's rows, in order. Files without rows are added to `files.skipped_paths`."""
    nonempty_indices: set[int] = set()
    for batch in _iterate_batches(files, options):
        nonempty_indices.update(() if batch.file_indices is None else batch.file_indices.unique())
        if len(batch.table) or files.is_single_file:
            yield batch
    if not files.is_single_file:
        files.skipped_paths.extend(
            p for i, p in enumerate(files.paths) if i not in nonempty_indices
        )
        if not nonempty_indices:
            raise FileError(f"{files.paths[0].parent}: none of the files there has any rows")


def _iterate_batches(files: FileList, options: ParseOptions) -> Iterator[Batch]:
    layout: TextLayout | None = None
    buffer: list[TextFile] = []
    buffered_size, contents = 0, dict[int, Path]()
    for index, path in enumerate(track_progress(files.paths, len(files.paths), "Reading files")):
        text = None if get_suffix(path) in BINARY_FORMATS else decode_file(path, options)
        if text and (previous := contents.setdefault(hash(text), path)) is not path:
            _check_not_copy(previous, path, text)
        has_same_layout = bool(
            text and layout and layout.preamble and text.startswith(layout.preamble)
        )
        if layout and buffer and (not has_same_layout or buffered_size > _MAX_BUFFERED_CHARACTERS):
            yield from parse_text_files(layout, buffer)
            buffer, buffered_size = [], 0
        with suppress(*(() if files.is_single_file else (EmptyFileError,))):
            if text is None:
                yield read_binary_table(path, options).assign_file(index)
            elif is_json(text):
                yield parse_text(path, text, options).assign_file(index)
            else:
                layout = layout if has_same_layout else TextLayout.infer(path, text, options)
                buffer.append(TextFile(index, path, text))
                buffered_size += len(text)
    if layout and buffer:
        yield from parse_text_files(layout, buffer)


def _check_not_copy(first: Path, second: Path, text: str) -> None:
    """Raise for two identical files. Short ones must also be named like copies."""
    shorter, longer = sorted([get_stem(first), get_stem(second)], key=len)
    has_copy_name = shorter in longer and not longer.replace(shorter, "").isalnum()
    if text.count("\n") > (1 if has_copy_name else _MIN_LINES_FOR_DUPLICATE):
        raise create_duplicate_error(first, second, "are identical")
