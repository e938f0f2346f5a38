"""Delimited text: inference of its layout, and parsing by polars with a check of row widths."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Self

import polars as pl

from pyclobe.data.text import THOUSANDS_PATTERN, DecimalMark
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions
from pyclobe.io.headers import HEAD_ROWS, Header, Rows, find_header, normalize_batch
from pyclobe.utils.types import PathLike

_SEPARATORS = "\t;|,"  # in order of preference: a comma may also be a decimal mark
# Unicode noncharacters, which stand for the syntax inside a quoted field while rows are split.
_FIELD_MARKER, _ESCAPED_NEWLINE, _ESCAPED_SEPARATOR, _UNCLOSED_QUOTE = "\ufdd0\ufdd1\ufdd2\ufdd3"

type Dtypes = Mapping[str, pl.DataType]


@dataclass(frozen=True)
class TextLayout:
    """The layout of a delimited text. `preamble` is all of the text before the data."""

    separator: str
    header: Header
    preamble: str
    decimal: DecimalMark

    @classmethod
    def infer(cls, path: PathLike, start: str, options: ParseOptions) -> Self:
        """Infer the layout from the `start` of a text."""
        if start.lstrip().startswith("*** Header Start ***"):
            raise FileError(
                f"{path}: is E-Prime's raw log, not a table; open its .edat file in E-DataAid, "
                "and export that as tab-delimited text"
            )
        blank_prefix = re.match(r"[\s,;]*", start)
        line_count = HEAD_ROWS + (blank_prefix[0].count("\n") if blank_prefix else 0)
        lines = [line[0] for line in islice(re.finditer(".*\n|.+", start), line_count)]
        separator = _infer_separator([line for line in lines if not line.startswith("#")] or lines)
        records = _escape_quoted_fields("".join(lines), separator).removesuffix("\n").split("\n")
        escapes = str.maketrans(_get_escapes(separator))
        rows = [
            [f.translate(escapes).strip() for f in r.split(separator)] if r else [] for r in records
        ]
        _repair_header(rows, lines)
        header = find_header(path, rows, options)
        preamble_lines = sum(1 + r.count(_ESCAPED_NEWLINE) for r in records[: header.data_offset])
        mark = (
            "." if separator == "," else _infer_decimal_mark(rows[header.data_offset :], separator)
        )
        return cls(
            separator, header, "".join(lines[:preamble_lines]), options.resolve_decimal_mark(mark)
        )

    def create_batch(
        self, path: PathLike, fields: pl.DataFrame, row_offset: int, is_complete: bool
    ) -> Batch:
        """Normalize `fields`, which follow `row_offset` earlier rows of data."""
        first_number = self.header.data_offset + row_offset + 1
        numbers = pl.int_range(first_number, first_number + len(fields), eager=True)
        return normalize_batch(Batch(path, fields, numbers, self.decimal), self.header, is_complete)

    def get_schema(self, dtypes: Dtypes) -> dict[str, pl.DataType]:
        """Return polars' schema of the fields. A column is text unless it is in `dtypes`."""
        return {str(j): dtypes.get(name, pl.String()) for j, name in enumerate(self.header.names)}

    @property
    def has_decimal_comma(self) -> bool:
        """Whether polars should parse numbers with a decimal comma."""
        return self.decimal.mark == "," != self.separator

    def has_last_fields(self, fields: pl.DataFrame) -> bool:
        """Return True if no row can be short. polars pads a short row with nulls."""
        return not fields.to_series(self.header.min_width - 1).has_nulls()

    def parse_fields(
        self, path: PathLike, text: str, row_offset: int = 0, dtypes: Dtypes | None = None
    ) -> pl.DataFrame:
        """Parse `text`, which ends in a newline, into a row per record.

        Text that parses into full rows is done. Any other is escaped, so that each line is one
        record, and the width of every row is checked.
        """
        separator, has_quotes = self.separator, '"' in text
        is_aligned = separator == " " and re.search(r"(?m)^ | $|  ", text)
        if not is_aligned and not (has_quotes and f'{separator} "' in text):
            with suppress(pl.exceptions.PolarsError):
                fields = self._read_csv(text, dtypes, is_escaped=False)
                if has_quotes and self.has_last_fields(fields) and len(fields) == text.count("\n"):
                    return fields
                full_count = len(fields) * (fields.width - 1)
                if not has_quotes and (
                    self.has_last_fields(fields) or text.count(separator) == full_count
                ):
                    return fields
        escaped = _escape_quoted_fields(text, separator)
        self._check_row_widths(path, escaped, self.header.data_offset + row_offset + 1)
        fields = self._read_csv(escaped, None, is_escaped=True)
        return (
            fields.select(pl.all().str.replace_many(_get_escapes(separator)))
            if has_quotes
            else fields
        )

    def _read_csv(self, text: str, dtypes: Dtypes | None, is_escaped: bool) -> pl.DataFrame:
        schema = self.get_schema(dtypes or {})
        return pl.read_csv(
            f"{self.separator.join(schema)}\n{text}".encode(),
            separator=self.separator,
            schema=schema,
            null_values="NA" if dtypes else None,  # each further token would slow every field
            decimal_comma=self.has_decimal_comma,
            quote_char=None if is_escaped else '"',
            truncate_ragged_lines=is_escaped,
        )

    def _check_row_widths(self, path: PathLike, escaped: str, first_number: int) -> None:
        width, min_width, lines = len(self.header.names), self.header.min_width, escaped.split("\n")
        if _UNCLOSED_QUOTE in lines[-1]:
            raise FileError(
                f"{path}: a quote opens in row {first_number + len(lines) - 1}, and never closes"
            )
        for number, line in enumerate(lines, first_number):
            if min_width <= line.count(self.separator) + 1 <= width:
                continue
            row = [field.strip().lstrip(_FIELD_MARKER) for field in line.split(self.separator)]
            is_remark = len(row) == 1 and " " in row[0]  # such as END OF FILE
            if any(row[width:]) or (len(row) < min_width and any(row) and not is_remark):
                raise FileError(
                    f"{path}: row {number} has {len(row)} fields, not {min_width}; "
                    "the file is cut short, or that row is not data"
                )


def _get_escapes(separator: str) -> dict[str, str]:
    return {_FIELD_MARKER: "", _ESCAPED_NEWLINE: "\n", _ESCAPED_SEPARATOR: separator}


def _escape_quoted_fields(text: str, separator: str) -> str:
    """Remove quoting and alignment, so that `text` splits at each newline and separator."""

    def escape_field(match: re.Match[str]) -> str:
        content = match[2].replace('""', '"').replace("\n", _ESCAPED_NEWLINE)
        marker = _FIELD_MARKER if match[3] else _UNCLOSED_QUOTE
        return match[1] + marker + content.replace(separator, _ESCAPED_SEPARATOR)

    if '"' in text:
        text = re.sub(rf'(?m)(^|[{separator}]) *+"((?:[^"]++|"")*+)("?)', escape_field, text)
    return re.sub(r"(?m)^[ \t]+|[ \t]+$| +(?= )", "", text) if separator == " " else text


def _infer_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` into equal numbers of fields."""

    def count_regular_rows(separator: str) -> int:
        if separator not in text:
            return 0
        records = _escape_quoted_fields(text, separator).split("\n")
        frequencies = Counter(record.count(separator) for record in records)
        return max((count for width, count in frequencies.items() if width), default=0)

    text = "".join(lines)
    counts = {separator: count_regular_rows(separator) for separator in _SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    return " " if count_regular_rows(" ") > (2 * counts[best] + 1 if counts[best] else 0) else best


def _repair_header(rows: Rows, lines: list[str]) -> None:
    """Repair, in place, the headers that numpy and R lay out differently from their rows."""
    start = next((i for i, line in enumerate(lines) if not line.startswith("#")), len(rows))
    if 0 < start < len(rows):  # numpy's savetxt writes the header verbatim, as a comment
        comment = lines[start - 1].lstrip("#").strip()
        splits = (re.split(pattern, comment) for pattern in (r"\s*[,;\t]\s*", " +"))
        names = next((names for names in splits if len(names) == len(rows[start])), None)
        is_numeric = all(re.search(r"\d|nan", field) for field in rows[start])
        rows[:start] = [[]] * (start - 1) + [names if names and is_numeric else rows[start - 1]]
    # R's write.table quotes row names, and gives them no field in the header.
    is_quoted = len(rows) > 1 and lines[0].startswith('"') and lines[1].startswith('"')
    if is_quoted and len(rows[0]) + 1 == len(rows[1]) and rows[1][-1]:
        rows[0].insert(0, "")


def _infer_decimal_mark(rows: Rows, separator: str) -> str | None:
    """Return the mark of the unambiguous numbers in `rows`, or the usual one for `separator`."""
    numbers = (re.fullmatch(r"-?\d*([.,])\d+", field) for row in rows for field in row)
    marks = {match[1] for match in numbers if match and not re.match(THOUSANDS_PATTERN, match[0])}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return "," if separator == ";" else "."
