"""Display of results in a terminal and in a notebook."""

import textwrap
from html import escape

import polars as pl

from pyclobe.utils.equality import are_fields_equal

_LINE_WIDTH = 64


def format_table(table: pl.DataFrame) -> str:
    """Format `table` as aligned columns of text, without truncation."""
    columns = []
    for column in table:
        entries = [format_entry(column.name), *map(format_entry, column)]
        align, width = str.ljust if column.dtype == pl.String else str.rjust, max(map(len, entries))
        columns.append([align(entry, width) for entry in entries])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def format_entry(value: object) -> str:
    """Format one value of a table."""
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 1e-4 else f"{value:.4f}"
    return escape_control_characters("" if value is None else value)


def escape_control_characters(value: object) -> str:
    """Return `value` as text, with each non-printable character as its escape sequence."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def format_p_value(p: float) -> str:
    """Format a p-value in APA style."""
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".")


def wrap_paragraph(paragraph: str) -> str:
    """Wrap `paragraph` to the width of printed results."""
    return textwrap.fill(
        escape_control_characters(paragraph),
        _LINE_WIDTH,
        break_long_words=False,
        break_on_hyphens=False,
    )


class TabularResult:
    """Base class of results that print a heading, a table and remarks, and compare by value."""

    def heading(self) -> str:
        """One line that says what was computed."""
        raise NotImplementedError

    def summary(self) -> pl.DataFrame:
        """The short table that is printed."""
        raise NotImplementedError

    def remarks(self) -> list[str]:
        """The sentences that are printed under the table."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return are_fields_equal(self, other)

    def __repr__(self) -> str:
        heading = self.heading()
        heading = heading.replace("; ", ";\n", 1) if len(heading) > _LINE_WIDTH else heading
        return "\n".join(
            [heading, format_table(self.summary()), *map(wrap_paragraph, self.remarks())]
        )

    def _repr_html_(self) -> str:
        table = self.summary()
        head = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
        rows = ("".join(f"<td>{escape(format_entry(v))}</td>" for v in row) for row in table.rows())
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self.remarks())
        return f"<p>{escape(self.heading())}</p><table><tr>{head}</tr>{body}</table>{remarks}"
