"""The registry of binary file formats. A file with any other suffix is read as text."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions
from pyclobe.io.files import COMPRESSION_MODULES, get_suffix, translate_read_errors
from pyclobe.io.formats.matlab import read_matlab
from pyclobe.io.formats.npz import read_npz_patterns
from pyclobe.io.formats.parquet import PARQUET_SUFFIXES, read_parquet, stream_parquet
from pyclobe.io.formats.r_tables import read_r_patterns, read_r_table
from pyclobe.io.formats.spreadsheet import read_spreadsheet
from pyclobe.io.formats.spss import read_spss
from pyclobe.io.formats.text import stream_text
from pyclobe.ordinal.pattern_data import PatternData

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".tab", ".json", ".jsonl", ".ndjson")

type Reader[T] = Callable[[Path, ParseOptions], T]


class FileFormat(NamedTuple):
    """A binary format, and its readers.

    Attributes:
        read_table: Reads the whole table.
        stream_table: Yields the table in at least one batch, if the format allows that.
        read_patterns: Reads named arrays of patterns, or else a table, if the format holds arrays.
    """

    description: str
    suffixes: tuple[str, ...]
    read_table: Reader[Batch] | None
    stream_table: Reader[Iterator[Batch]] | None = None
    read_patterns: Reader[list[tuple[str, PatternData]] | Batch] | None = None


_FORMATS = [
    FileFormat("a Parquet file", PARQUET_SUFFIXES, read_parquet, stream_parquet),
    FileFormat("an R data file", (".rds", ".rdata", ".rda"), read_r_table, None, read_r_patterns),
    FileFormat("a spreadsheet", (".xlsx", ".xlsm", ".xls", ".ods"), read_spreadsheet),
    FileFormat("an SPSS file", (".sav", ".zsav"), read_spss),
    FileFormat("a MATLAB file", (".mat",), read_matlab),
    FileFormat("an .npz file", (".npz",), None, None, read_npz_patterns),
]
BINARY_FORMATS = {suffix: entry for entry in _FORMATS for suffix in entry.suffixes}
DATA_SUFFIXES = {*TEXT_SUFFIXES, *COMPRESSION_MODULES, *BINARY_FORMATS}


def read_binary_table(path: Path, options: ParseOptions) -> Batch:
    """Read the whole table in a file whose suffix is in `BINARY_FORMATS`."""
    entry = BINARY_FORMATS[get_suffix(path)]
    if entry.read_table is None:
        raise FileError(f"{path}: is {entry.description}, which holds patterns and no table")
    with translate_read_errors(path, entry.description):
        return entry.read_table(path, options)


def stream_contents(
    path: Path, options: ParseOptions, id_column: str | None
) -> Iterator[Batch | list[tuple[str, PatternData]]]:
    """Yield a file's table in at least one batch, or else one list of its arrays of patterns."""
    if (entry := BINARY_FORMATS.get(get_suffix(path))) is None:
        yield from stream_text(path, options, id_column)
        return
    with translate_read_errors(path, entry.description):
        if entry.stream_table:
            yield from entry.stream_table(path, options)
        else:
            yield (entry.read_patterns or read_binary_table)(path, options)
