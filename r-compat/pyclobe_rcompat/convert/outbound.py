"""Conversion from pyclobe's conventions to R's."""

import math
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe import BrutesResult, GDistanceResult, PatternSet, PatternsResult
from pyclobe.io.formats.r_values import NA_INTEGER, Attributed
from pyclobe.ordinal.pattern_set import Patterns
from pyclobe.ordinal.triangle import to_matrices
from pyclobe.utils.memory import allocate_result
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_tensor
from pyclobe_rcompat.convert.inbound import validate_integers


def to_r(x: Patterns) -> np.ndarray:
    """Convert patterns to a column-major float64 array, (k, k, n) or (k, k), without R.

    Args:
        x: (n, k, k) or (k, k) matrices, or a pattern set.

    Returns:
        A numpy array.

    Examples:
        >>> import pyclobe as pc, pyclobe_rcompat as rc
        >>> rc.to_r(pc.orderings(2))[0, 1]
        array([-1.,  0.,  1.])
    """
    source = x.data.matrices if isinstance(x, PatternSet) else to_tensor(x, "x")
    matrices = to_matrices(source, "x")
    transposed = allocate_result(matrices.shape, torch.float64, torch.device("cpu")).copy_(
        matrices.mT
    )
    return (transposed if source.ndim == 3 else transposed[0]).numpy().T


def indices_to_r(indices: Numbers) -> np.ndarray:
    """Convert 0-based indices to R's 1-based integers.

    Args:
        indices: Whole numbers from 0.

    Returns:
        A numpy array of int32.

    Examples:
        >>> import pyclobe_rcompat as rc
        >>> rc.indices_to_r([0, 2])
        array([1, 3], dtype=int32)
    """
    return _to_integers(validate_integers(indices, "indices", 0).cpu().numpy() + 1)


def to_doubles(counts: list[int]) -> np.ndarray:
    """Convert exact counts to R's doubles, with one warning if any is rounded."""
    if any(abs(count) > 2**53 for count in counts):
        warnings.warn("a count is above 2^53, so its double in R is not exact", stacklevel=2)
    return np.array(
        [
            float(c) if abs(c) < sys.float_info.max else math.inf if c > 0 else -math.inf
            for c in counts
        ]
    )


def _to_integers(values: np.ndarray) -> np.ndarray:
    """Convert `values` to R's integers if they fit, and otherwise to doubles."""
    filled = np.ma.filled(values, 0)
    if not filled.size or max(-int(filled.min()), int(filled.max())) < -NA_INTEGER:
        return values.astype(np.int32)
    large = to_doubles(filled.ravel().tolist()).reshape(values.shape)
    return np.where(np.ma.getmaskarray(values), np.nan, large)


def to_plain(value: Any) -> Any:
    """Convert a pyclobe value to R's conventions, in the representation of `r_values`."""
    match value:
        case None | bytearray():
            return value
        case Attributed():
            return Attributed(to_plain(value.value), value.attributes)
        case PatternSet():
            return build_set_fields(value, _build_named_cube(value))
        case GDistanceResult():
            scores = {
                name: np.array([getattr(value, name)]) for name in ["gdistance", "alpha", "beta"]
            }
            return scores | {"accommodation": indices_to_r(value.accommodation)}
        case pl.DataFrame():
            return _convert_frame(value)
        case pl.Series():
            return _convert_column(value)
        case Mapping():
            return {str(name): to_plain(item) for name, item in value.items()}
        case list() | tuple():
            return [to_plain(item) for item in value]
        case Tensor() if value.ndim == 3:
            return to_r(value)
        case Tensor():
            is_double = value.ndim == 2 or value.is_floating_point()
            return to_plain((value.double() if is_double else value).numpy(force=True))
        case int() if abs(value) >= 2**63:
            return to_doubles([value])
    array = np.atleast_1d(value)
    if array.dtype.kind in "iu":
        return _to_integers(array)
    if array.dtype.kind == "f":
        return np.ma.filled(array.astype(np.float64, copy=False), np.nan)
    if array.dtype.kind in "bU" or all(isinstance(v, str | None) for v in array.flat):
        return array
    raise TypeError(f"R has no counterpart of {type(value).__name__}")


def _build_named_cube(pattern_set: PatternSet) -> Any:
    if pattern_set.inequality_matrices is None:
        return None
    if not pattern_set.stimuli:
        return to_r(pattern_set)
    names = np.array(pattern_set.stimuli)
    return Attributed(to_r(pattern_set), {"dimnames": [names, names, None]})


def encode_matrices(matrices: Tensor | None) -> dict[str, Any] | None:
    """Encode `matrices` as one byte per cell, which holds the cell plus 1."""
    if matrices is None:
        return None
    n, k, _ = matrices.shape
    cells = bytearray(matrices.numel())
    torch.frombuffer(cells, dtype=torch.int8).view(n, k, k).copy_(matrices.mT).add_(1)
    return {".cells": cells, "dim": np.array([k, k, n], np.int32)}


def build_set_fields(pattern_set: PatternSet, cube: Any) -> dict[str, Any]:
    """Return the R list of `pattern_set`, whose matrices are already converted to `cube`."""
    fields = {"inequality_matrices": cube}
    if isinstance(pattern_set, BrutesResult):
        fields = {"permutations": to_plain(pattern_set.permutations)} | fields
    if pattern_set.counts is not None:
        fields["counts"] = to_plain(pattern_set.counts)
    if not isinstance(pattern_set, PatternsResult):
        return fields | {"n": to_doubles([pattern_set.n])}
    rows = {
        "frequencies": to_plain(pattern_set.frequencies),
        "pattern": indices_to_r(pattern_set.pattern),
    }
    return fields | rows | {"n": to_plain(pattern_set.n)}


def _convert_frame(table: pl.DataFrame) -> Attributed:
    # R stores the row names 1..n as (NA, -n).
    row_names = np.ma.array([0, -len(table)], np.int32, mask=[True, False])
    attributes = {"class": np.array(["data.frame"]), "row.names": row_names[: 2 * bool(len(table))]}
    return Attributed({column.name: _convert_column(column) for column in table}, attributes)


def _convert_column(column: pl.Series) -> Any:
    dtype = column.dtype
    if isinstance(dtype, pl.Categorical):
        return _convert_column(
            column.cast(pl.Enum(column.cast(pl.String).drop_nulls().unique().sort()))
        )
    if isinstance(dtype, pl.Enum):
        attributes = {"levels": _convert_column(dtype.categories), "class": np.array(["factor"])}
        return Attributed(_convert_column(column.to_physical().cast(pl.Int32) + 1), attributes)
    if dtype == pl.Date:
        return Attributed(
            _convert_column(column.to_physical().cast(float)), {"class": np.array(["Date"])}
        )
    if dtype == pl.Datetime:
        attributes = {"class": np.array(["POSIXct", "POSIXt"]), "tzone": np.array(["UTC"])}
        return Attributed(_convert_column(column.dt.epoch("us") / 1e6), attributes)
    if dtype == pl.String:
        return np.array(column.to_list(), object)
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Null):
        filled = (column if dtype.is_integer() else column.cast(bool)).fill_null(strategy="zero")
        return to_plain(np.ma.array(filled.to_numpy(), mask=column.is_null().to_numpy()))
    if not dtype.is_numeric():
        raise TypeError(f"R has no counterpart of column {column.name!r}, which is {dtype}")
    na_real = np.uint64(0x7FF00000000007A2).view(np.float64)
    return np.where(column.is_null().to_numpy(), na_real, column.cast(pl.Float64).to_numpy())
