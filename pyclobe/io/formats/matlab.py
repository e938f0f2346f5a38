"""MATLAB files."""

from pathlib import Path

import numpy as np
import polars as pl

from pyclobe.data.names import to_label
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions, create_batch
from pyclobe.io.files import select_table_name
from pyclobe.utils.messages import format_argument

_EXPORT_ADVICE = "save the table as CSV, with MATLAB's writetable"


def read_matlab(path: Path, options: ParseOptions) -> Batch:
    """Read vectors of equal length, a struct of such vectors, a struct array, or a matrix."""
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(str(path))[0] > 1:
        raise FileError(f"{path}: is in MATLAB's format 7.3; save it with -v7, or {_EXPORT_ADVICE}")
    loaded = loadmat(str(path))
    variables = {
        name: _simplify_value(value) for name, value in loaded.items() if not name.startswith("__")
    }
    candidates: dict[str, object] = {"the variables": variables} | variables
    tables = {name: t for name, value in candidates.items() if (t := _to_table(value)) is not None}
    if not tables and any(isinstance(value, matlab.MatlabOpaque) for value in loaded.values()):
        raise FileError(
            f"{path}: holds a table object, which only MATLAB can open; {_EXPORT_ADVICE}"
        )
    name = select_table_name(path, list(tables), options.sheet)
    has_names = not isinstance(candidates[name], np.ndarray)
    if not has_names and options.names is None:
        raise FileError(
            f"{path}: the matrix {name!r} needs a name for each column: {format_argument('names')}"
        )
    return create_batch(path, tables[name], options, has_names=has_names)


def _simplify_value(value: object) -> object:
    """Convert structs to dicts and cells to lists. scipy's option would lose scalar dtypes."""
    if type(value) is not np.ndarray:
        return None
    if not value.size:  # type: ignore[attr-defined]  # [] is MATLAB's missing value
        return None
    if names := value.dtype.names:  # type: ignore[attr-defined]
        items: list[object] = [
            {name: _simplify_value(row[name]) for name in names}
            for row in value.ravel()  # type: ignore[attr-defined]
        ]
    elif value.dtype == object:  # type: ignore[attr-defined]
        items = list(map(_simplify_value, value.ravel())) if np.squeeze(value).ndim < 2 else [None]  # type: ignore[attr-defined]
    else:
        return value.flat[0] if value.size == 1 else np.squeeze(value)  # type: ignore[attr-defined]
    return items[0] if len(items) == 1 else items


def _to_table(value: object) -> pl.DataFrame | None:
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind in "iuf":
        return pl.DataFrame(value, orient="row")
    if isinstance(value, list) and all(isinstance(row, dict) for row in value):
        value = {name: [row[name] for row in value] for name in value[0]}
    if not isinstance(value, dict):
        return None
    vectors = {
        name: list(item)
        for name, item in value.items()
        if (isinstance(item, list) and not isinstance(item[0], dict))
        or (isinstance(item, np.ndarray) and item.ndim == 1 and item.dtype.kind in "biufU")
    }
    row_count = max(map(len, vectors.values()), default=0)
    columns = [
        _to_series(name, items) for name, items in vectors.items() if len(items) == row_count
    ]
    if len(columns) < 2:
        return None
    constants = {name: item for name, item in value.items() if isinstance(item, np.generic)}
    return pl.DataFrame(columns).with_columns(
        pl.lit(item).alias(name) for name, item in constants.items()
    )


def _to_series(name: str, items: list[object]) -> pl.Series:
    if all(isinstance(item, np.number | None) for item in items):
        dtype = np.float32 if any(isinstance(item, np.float32) for item in items) else np.float64
        return pl.Series(name, np.array(items, dtype), nan_to_null=True)
    scalars = (
        item.tolist() if isinstance(item, np.generic | np.ndarray) else item for item in items
    )
    return pl.Series(name, [to_label(item) or None for item in scalars], pl.String)
