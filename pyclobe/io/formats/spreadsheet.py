"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Literal

import polars as pl

from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions
from pyclobe.io.files import select_table_name
from pyclobe.io.headers import HEAD_ROWS, find_header, normalize_batch

_MAX_CELLS = 100_000_000
_EXTENT_PATTERN = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


def read_spreadsheet(path: Path, options: ParseOptions) -> Batch:
    """Read the sheet that `options` names, or the only one that is not empty."""
    import fastexcel

    _check_sheet_extents(path)
    book = fastexcel.read_excel(path)

    def load_sheet(
        name: str, dtype: Literal["string", "float"], rows: int | None = None
    ) -> pl.DataFrame:
        loaded = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype)
        return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()

    nonempty_names = [name for name in book.sheet_names if load_sheet(name, "string", 1).width]
    name = select_table_name(path, nonempty_names, options.sheet)
    # The engine rounds numbers that it gives as text, so those are taken from a second reading.
    columns = []
    for text, number in zip(load_sheet(name, "string"), load_sheet(name, "float"), strict=True):
        parsed_text = text.cast(pl.Float64, strict=False)
        is_rounded = (number % 1 != 0) & (parsed_text != number)
        columns.append(number.cast(pl.String).zip_with(is_rounded.fill_null(False), text))
    fields = pl.DataFrame(columns)
    head = [[(field or "").strip() for field in row] for row in fields.head(HEAD_ROWS).rows()]
    header = find_header(path, head, options)
    rows = pl.int_range(header.data_offset + 1, len(fields) + 1, eager=True)
    return normalize_batch(
        Batch(path, fields.slice(header.data_offset), rows, options.resolve_decimal_mark(".")),
        header,
        True,
    )


def _check_sheet_extents(path: Path) -> None:
    """Raise for a huge sheet: the engine allocates its whole extent, and aborts on failure."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as book:
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            with book.open(name) as sheet:
                if not (extent := _EXTENT_PATTERN.search(sheet.read(4096))):
                    continue
            width = sum((letter - 64) * 26**i for i, letter in enumerate(extent[1][::-1]))
            if width * int(extent[2]) > _MAX_CELLS:
                raise FileError(
                    f"{path}: a sheet reaches cell {(extent[1] + extent[2]).decode()}, past the "
                    f"limit of {_MAX_CELLS:,} cells; something stray, such as a space, may be "
                    "there: delete the rows and columns beyond the data, or save the sheet as CSV"
                )
