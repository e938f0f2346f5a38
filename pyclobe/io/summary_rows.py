"""Detection of rows of means or totals below a table, which would be read as one more person."""

import re

import numpy as np
import polars as pl

from pyclobe.data.columns import is_metadata_column
from pyclobe.data.text import NUMBER_PATTERN, to_labels
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch

_SUMMARY_LABEL_PATTERN = re.compile(
    r"(?i)((grand|group|overall|sample|column) )?(totals?|sums?|means?|average|avg|median|std"
    r"|st(andard|d)?\.? ?dev\w*|mittel(wert)?|durchschnitt|summe|gesamt|moyenne|media|promedio"
    r"|gemiddelde)\W*"
)
_FOOTER_ROWS = 5
_MIN_DATA_ROWS = 4


def check_no_summary_rows(batch: Batch, is_complete: bool) -> None:
    """Raise if one of the last rows is labelled as a summary, or summarizes the rows above."""
    first = batch.table.to_series(0).alias("")
    if first.dtype != pl.String:
        return
    for row in range(max(1, len(first) - _FOOTER_ROWS), len(first)):
        name = first[row]
        has_summary_label = (
            name and _SUMMARY_LABEL_PATTERN.fullmatch(name) and (first == name).sum() == 1
        )
        if has_summary_label or (is_complete and _holds_statistics(batch, first, row)):
            label = f", {name!r}," if name and not NUMBER_PATTERN.fullmatch(name) else ""
            raise FileError(
                f"{batch.path}: row {batch.row_numbers[row]}{label} looks like a summary of "
                "the rows above; remove it"
            )


def _holds_statistics(batch: Batch, labels: pl.Series, row: int) -> bool:
    """Return True if `row` has an atypical label, and the mean, sum or SD of the rows above."""
    name, others = labels[row], labels[:row]
    if (others.fill_null("") == "").any() or (others == (name or "")).any():
        return False
    has_ids = is_metadata_column(batch.table.columns[0]) or not NUMBER_PATTERN.fullmatch(others[0])
    has_different_label = name is None or (
        not re.search(r"\d", name) and others.str.contains(r"\d").all()
    )
    if row < (2 if has_different_label else _MIN_DATA_ROWS):
        return False
    if has_ids and not has_different_label and name not in ("M", "SD"):
        return False
    matches = []
    for column in batch.table[: row + 1, int(has_ids) :]:
        text = to_labels(column).str.replace(",", ".")
        numbers = text.cast(pl.Float64, strict=False).to_numpy()
        if np.isfinite(numbers).all() and np.ptp(above := numbers[:-1]):
            decimals = len(text[-1].partition(".")[2])
            statistics = np.array([above.mean(), above.sum(), above.std(ddof=1)])
            # Without a label to go by, only a close match that no other row shares is evidence.
            is_evidence = has_ids or (decimals > 2 and numbers[-1] not in above)
            rounding = 0.51 / 10 ** min(max(decimals, 1), 9)
            matches.append((abs(statistics - numbers[-1]) <= rounding) & is_evidence)
    return len(matches) > 1 and bool(np.all(matches, 0).any())
