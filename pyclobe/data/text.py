"""Parsing of text as labels, which keep their spelling, or as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pyclobe.data.names import normalize_name, to_label
from pyclobe.errors import InputError
from pyclobe.utils.messages import format_argument

MISSING_TOKENS = [
    "",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "<NA>",
    "NULL",
    "null",
    "None",
    "undefined",
    "NaN",
    "nan",
]
NUMBER_PATTERN = re.compile(
    r"[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+\u2212]?\d+)?|inf)", re.IGNORECASE
)
THOUSANDS_PATTERN = r"^-?[1-9]\d{0,2}[.,]\d{3}$"

_SINGLETON_LIST_PATTERN = r"""^\[\s*['"]?([^\[\],'"]*?)['"]?\s*\]$"""


class DecimalMark(NamedTuple):
    """The decimal mark that was inferred from a file, or that the user passed."""

    mark: str | None = None
    is_explicit: bool = False


class NotNumberError(InputError):
    """Text that is not unambiguously a number. `index` is its row in the column."""

    index: int


def to_labels(column: pl.Series) -> pl.Series:
    """Apply `to_label` to a column.

    The result is unnamed, because polars would treat a name such as `^a.*$` as a regex.
    """
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return pl.Series(list(map(to_label, column.to_list())), dtype=pl.String)
    text = column.alias("").cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _normalize_response(value: object) -> str:
    """Return the key by which responses match: 1 is 1.0, "Yes." is "yes", and ['s'] is s."""
    text = _strip_list_brackets(value)
    is_fraction = "." in text and "," not in text and NUMBER_PATTERN.fullmatch(text)
    return (
        to_label(float(text.replace("\u2212", "-")))
        if is_fraction
        else re.sub(r"(?<=\w)[.!]$", "", normalize_name(text))
    )


def is_missing(value: object) -> bool:
    """Return True if `value` is empty, or one of `MISSING_TOKENS`."""
    return _strip_list_brackets(value) in MISSING_TOKENS


def _strip_list_brackets(value: object) -> str:
    text = to_label(value)
    return re.sub(_SINGLETON_LIST_PATTERN, r"\1", text) if text.startswith("[") else text


def find_matching_values[T](requested: object, values: Sequence[T]) -> list[T]:
    """Return the `values` that match `requested`. All missing tokens match each other."""
    if is_missing(requested):
        return [value for value in values if is_missing(value)]
    return [
        value for value in values if _normalize_response(value) == _normalize_response(requested)
    ]


def nullify_missing(text: pl.Series) -> pl.Series:
    """Replace each of `MISSING_TOKENS` with null."""
    return text.set(text.is_in(MISSING_TOKENS).fill_null(False), None)


def parse_numbers(column: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Convert `column` to floats, with null for missing values."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        return (
            column.alias("")
            .cast(pl.Float32 if column.dtype == pl.Float32 else pl.Float64)
            .fill_nan(None)
        )
    text = nullify_missing(to_labels(column).str.strip_chars())
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count() and decimal.mark == ".":
        return numbers
    text = (
        text.str.normalize("NFKC")
        .str.replace(_SINGLETON_LIST_PATTERN, "$1")
        .str.replace_all("\u2212", "-")
    )
    text = nullify_missing(text.str.replace_all(r"(\d) (\d{3})\b", "$1$2"))
    both_marks = text.str.extract(r"^-?\d{1,3}(?:[.,]\d{3})+([.,])\d+$")
    both_marks = both_marks.filter(text.str.contains(r"\..*,|,.*\.")).drop_nulls().unique()
    if len(both_marks) == 1 and not decimal.is_explicit:  # 1,291.5 shows what 1,236 means
        decimal = DecimalMark(both_marks[0], True)
    if decimal.is_explicit:
        grouping = "," if decimal.mark == "." else r"\."
        is_grouped = text.str.contains(rf"^-?[1-9]\d{{0,2}}({grouping}\d{{3}})+([.,]\d*)?$")
        text = text.str.replace_all(grouping, "").zip_with(is_grouped.fill_null(False), text)
    booleans = text.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0}, default=None)
    numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(booleans)
    if numbers.null_count() > text.null_count():
        index = (numbers.is_null() & text.is_not_null()).arg_true()[0]
        raise NotNumberError(
            f"has the text {text[index][:60]!r} in column {column.name!r}, not a number",
            index=index,
        )
    _check_decimal_marks(text, decimal, column.name)
    return numbers


def _check_decimal_marks(text: pl.Series, decimal: DecimalMark, name: str) -> None:
    for mark in {".", ","} - {decimal.mark}:
        has_mark = text.str.contains(mark, literal=True).fill_null(False)
        is_ambiguous = has_mark & text.str.contains(THOUSANDS_PATTERN).fill_null(False)
        if is_ambiguous.any() and is_ambiguous.sum() == has_mark.sum():
            index = is_ambiguous.arg_true()[0]
            raise NotNumberError(
                f"has {text[index]!r} in column {name!r}, where the mark could separate "
                f"decimals or thousands; say which with {format_argument('decimal', '.')} or "
                f"{format_argument('decimal', ',')}",
                index=index,
            )


def infer_column_type(column: pl.Series, decimal: DecimalMark) -> pl.Series:
    """Convert a text column to integers, floats or booleans, if that is lossless."""
    if column.dtype != pl.String:
        return column
    return _infer_text_type(to_labels(column), decimal).alias(column.name)


def _infer_text_type(text: pl.Series, decimal: DecimalMark) -> pl.Series:
    present = nullify_missing(text)
    if not present.count():
        return present.cast(pl.Float64)
    if present.str.contains("(?i-u)^(true|false)$").all():
        return present.str.to_lowercase() == "true"
    integers = present.cast(pl.Int64, strict=False)
    if integers.cast(pl.String).equals(present):
        return integers
    distinct = present.drop_nulls().unique()
    # Leading zeros and long runs of digits are codes, and "1,2" may be a list.
    code_pattern = r"^0\d|^\[| |^[-+]?\d{16,}$|(?i)^(true|false)$"
    if decimal.mark != ",":
        code_pattern += r"|^[1-9].*,"
    if not distinct.str.contains(code_pattern).any():
        try:
            numbers = parse_numbers(distinct, decimal)
        except NotNumberError:
            pass
        else:
            if not numbers.filter(numbers % 1 != 0).is_duplicated().any():  # as 1.1 and 1.10 are
                return parse_numbers(present, decimal)
    return text.set((text == "NA").fill_null(False), None)  # other words may be real labels
