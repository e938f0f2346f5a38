"""The options that every table reader takes, and the `Batch` that it returns."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from pyclobe.data.text import DecimalMark, NotNumberError, parse_numbers
from pyclobe.errors import FileError
from pyclobe.utils.types import PathLike
from pyclobe.utils.validation import validate_choice


class FallbackNames(tuple[str, ...]):
    """Column names for only those files that lack a whole header. Pass them as `names`.

    Examples:
        >>> import pyclobe as pc
        >>> pc.read_table(pc.demo.TRIALS, names=pc.FallbackNames(["a", "b", "c"])).columns
        ['ppt', 'stimulus', 'response']
    """

    __slots__ = ()


@dataclass(frozen=True)
class ParseOptions:
    """The caller's options for parsing files."""

    names: Sequence[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.names, str):
            raise TypeError(f"names must be a list of names, got the text {self.names!r}")
        if self.decimal is not None:
            validate_choice(self.decimal, "decimal", (".", ","))
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"there is no encoding {self.encoding!r}") from None

    def get_names(self, has_header: bool) -> Sequence[str] | None:
        """Return the column names to apply to a table, or None to use its header."""
        return None if has_header and isinstance(self.names, FallbackNames) else self.names

    def resolve_decimal_mark(self, inferred: str | None) -> DecimalMark:
        """Return the explicit decimal mark, or else the one `inferred` from a file."""
        return DecimalMark(self.decimal or inferred, self.decimal is not None)

    def merge_decimal_marks(self, marks: set[DecimalMark]) -> DecimalMark:
        """Return the decimal mark of several files, which is unknown if they differ."""
        return next(iter(marks)) if len(marks) == 1 else self.resolve_decimal_mark(None)


@dataclass(frozen=True)
class Batch:
    """Rows of a table, with the 1-based number of each row in its file.

    All columns are text unless `is_typed`. If the rows come from several files, `file_indices` has
    the index of each row's file, and `path` is the first of them.
    """

    path: PathLike
    table: pl.DataFrame
    row_numbers: pl.Series
    decimal: DecimalMark
    file_indices: pl.Series | None = None
    is_typed: bool = False

    def filter(self, mask: pl.Series) -> Batch:
        """Return the rows for which `mask` is true."""
        file_indices = None if self.file_indices is None else self.file_indices.filter(mask)
        table, row_numbers = self.table.filter(mask), self.row_numbers.filter(mask)
        return replace(self, table=table, row_numbers=row_numbers, file_indices=file_indices)

    def assign_file(self, file_index: int) -> Batch:
        """Return the same rows, marked as coming from the file `file_index`."""
        return replace(
            self,
            file_indices=pl.repeat(file_index, len(self.row_numbers), dtype=pl.Int64, eager=True),
        )

    def parse_column(self, column: str) -> pl.Series:
        """Return `column` as floats. An error names the first row that is not a number."""
        values = self.table.get_column(column)
        try:
            return values if values.dtype.is_float() else parse_numbers(values, self.decimal)
        except NotNumberError as error:
            raise FileError(f"{self.path}: row {self.row_numbers[error.index]} {error}") from None


def create_batch(
    path: PathLike,
    table: pl.DataFrame,
    options: ParseOptions,
    row_offset: int = 0,
    has_names: bool = True,
) -> Batch:
    """Wrap a table whose columns have dtypes, and apply any names in `options`."""
    if (names := options.get_names(has_names)) is not None:
        if len(names) != table.width:
            raise FileError(f"{path}: has {table.width} columns, but {len(names)} names were given")
        table = table.rename(dict(zip(table.columns, names, strict=True)))
    row_numbers = pl.int_range(row_offset + 1, row_offset + len(table) + 1, eager=True)
    return Batch(path, table, row_numbers, options.resolve_decimal_mark("."), is_typed=True)
