"""The plain Python representation of R values, shared by R files, rpy2 and reticulate.

NULL is None, a list is a list or a dict, a data frame is a polars frame, and a vector or array is a
numpy array in R's shape. NA is NaN in doubles, None in text, and masked in integers and logicals.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe.data.names import to_label
from pyclobe.utils.memory import allocate_result
from pyclobe.utils.validation import to_tensor

NA_INTEGER = -(2**31)


@dataclass(frozen=True)
class Attributed:
    """A vector or list with attributes that its plain form cannot hold, such as dimnames."""

    value: Any
    attributes: Mapping[str, Any]


def strip_attributes(value: Any) -> Any:
    """Return `value` without its attributes."""
    return value.value if isinstance(value, Attributed) else value


def apply_attributes(value: Any, attributes: Mapping[str, Any]) -> Any:
    """Return the plain representation of a value with R `attributes` other than dim and names."""
    classes = list(attributes.get("class", []))
    if "data.frame" in classes:
        columns = [_to_series(name, column) for name, column in value.items() if _is_column(column)]
        row_names = np.asarray(attributes.get("row.names", []))
        named_rows = [_to_series("rownames", row_names)] if row_names.dtype.kind in "UO" else []
        return pl.DataFrame(named_rows + columns)
    if "integer64" in classes:  # its doubles hold the bits of integers, and the lowest is NA
        integers = np.ascontiguousarray(value).view(np.int64)
        return np.ma.masked_equal(integers, np.iinfo(np.int64).min)
    if attributes.get("na_values") is not None or attributes.get("na_range") is not None:
        return _nullify_declared_missing(_to_series("", value), attributes)
    if "factor" in classes:
        levels = _to_series("", attributes["levels"])
        return levels.gather(_to_series("", value) - 1).cast(pl.Enum(levels.drop_nulls()))
    if "Date" in classes:
        return _to_series("", value).floor().cast(pl.Int32).cast(pl.Date)
    if "POSIXct" in classes:
        return (_to_series("", value) * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
    if attributes.get("dimnames") is not None:
        return Attributed(value, {"dimnames": attributes["dimnames"]})
    return value


def _is_column(value: Any) -> bool:
    """Return False for raw vectors, and for records such as POSIXlt that have another length."""
    return value is not None and not (isinstance(value, dict) and "isdst" in value)


def _nullify_declared_missing(column: pl.Series, attributes: Mapping[str, Any]) -> pl.Series:
    """Nullify the values that SPSS declares missing, which haven lists in attributes."""
    if (declared := attributes.get("na_values")) is not None:
        is_declared = column.is_in(_to_series("", declared).cast(column.dtype).implode())
        column = column.scatter(is_declared.arg_true(), None)
    if (missing_range := attributes.get("na_range")) is not None:
        column = column.scatter(
            column.is_between(missing_range[0], missing_range[1]).arg_true(), None
        )
    return column


def _format_list_item(item: Any) -> str | None:
    """Format one item of a list column as text."""
    item = strip_attributes(item)
    if isinstance(item, np.ndarray | pl.Series):
        values = [
            to_label(value)
            for value in (
                item.ravel() if isinstance(item, np.ndarray) else item.to_numpy()
            ).tolist()
        ]
        return (values[0] if len(values) == 1 else f"[{', '.join(values)}]") if values else None
    return None if item is None else "[a list]"


def _to_series(name: str, values: Any) -> pl.Series:
    values = strip_attributes(values)
    if isinstance(values, pl.Series):
        return values.alias(str(name))
    if isinstance(values, pl.DataFrame):
        return values.to_struct(str(name))
    if isinstance(values, list | dict) or np.shape(values)[1:] not in [(), (1,)]:
        items = values.values() if isinstance(values, dict) else values
        return pl.Series(str(name), list(map(_format_list_item, items)), pl.String)
    array = np.asarray(values).ravel()
    if array.dtype.kind in "UO":
        return pl.Series(str(name), array.tolist(), pl.String)
    series = pl.Series(str(name), array.astype(array.dtype.newbyteorder("=")), nan_to_null=True)
    return series.scatter(np.flatnonzero(np.ma.getmask(values)), None)


def get_dimnames(value: Any) -> tuple[str, ...] | None:
    """Return the column names, or else the row names, of a matrix or cube."""
    dimnames = value.attributes["dimnames"] if isinstance(value, Attributed) else []
    for names in list(dimnames.values() if isinstance(dimnames, dict) else dimnames)[1::-1]:
        if names is not None:
            return tuple(map(str, names))
    return None


def cube_to_matrices(cube: Any, dtype: torch.dtype | None = None) -> Tensor:
    """Copy R's (k, k, n) array to a contiguous (n, k, k) tensor. NA becomes NaN."""
    source = to_tensor(cube, "the R array")
    if source.ndim not in (2, 3) or source.shape[0] != source.shape[1]:
        raise ValueError(f"expected R's (k, k, n) or (k, k), got shape {tuple(source.shape)}")
    source = source.permute(2, 0, 1) if source.ndim == 3 else source
    return allocate_result(source.shape, dtype or source.dtype, source.device).copy_(source)


def split_attributes(value: Any) -> tuple[Any, dict[str, Any]]:
    """Split a plain value into what R stores: a flat vector or list, and its attributes."""
    content, attributes = (
        (value.value, value.attributes) if isinstance(value, Attributed) else (value, {})
    )
    if isinstance(content, dict):
        return list(content.values()), {"names": np.array(list(content), str), **attributes}
    if isinstance(content, np.ndarray) and content.ndim > 1:
        return content.ravel("F"), {"dim": np.array(content.shape, np.int32), **attributes}
    return content, dict(attributes)
