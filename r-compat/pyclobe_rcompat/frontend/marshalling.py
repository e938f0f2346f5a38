"""Conversion of R's values to the study's arguments, and of its results to R's values.

A result is a data frame or a list that R can use alone. It also holds an archive of the Python
object, so that its methods work after `saveRDS`, or in another process.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

import pyclobe as pc
from pyclobe.data.names import to_label
from pyclobe.io.archive import dump_archive, load_archive
from pyclobe.io.formats.r_tables import convert_cube
from pyclobe.io.formats.r_values import Attributed, cube_to_matrices, get_dimnames, strip_attributes
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.utils.messages import format_list
from pyclobe_rcompat.convert.inbound import from_plain
from pyclobe_rcompat.convert.outbound import to_doubles, to_plain
from pyclobe_rcompat.frontend.protocol import decode_message
from pyclobe_rcompat.frontend.result_types import R_FIELDS, STORED_TYPES

_LIST_ARGUMENTS = ("stimuli", "columns", "names", "participants")  # lists, even of length 1
_DICT_ARGUMENTS = (
    "trials",
    "where",
    "at",
    "models",
    "outcome",
    "cues",
    "initial_points",
)  # a named vector is a dict


def unmarshal_argument(value: Any, name: str = "") -> Any:
    """Convert a plain R value to the argument `name` of one of the study's functions."""
    if isinstance(value, bytearray):
        return load_archive(bytes(value), STORED_TYPES)
    if callable(value):
        return _wrap_r_function(value)
    if isinstance(value, dict):
        if (patterns := _convert_pattern_list(value)) is not None:
            return patterns
        return {_normalize_key(key): unmarshal_argument(item) for key, item in value.items()}
    content = strip_attributes(value)
    if isinstance(content, np.ndarray) and content.ndim == 3:
        if name == "candidates":  # each gets an answer, so duplicates are kept
            matrices = cube_to_matrices(content)
            return pc.PatternSet(
                PatternData(matrices, PatternSchema(matrices.shape[1], get_dimnames(value)))
            )
        return pc.PatternSet(convert_cube(value, None, name or "an array", is_search=False))
    if isinstance(content, np.ndarray) and content.ndim == 2:
        names = value.attributes["dimnames"][1] if isinstance(value, Attributed) else None
        return content if names is None else _name_columns(content, np.ravel(names).tolist())
    if isinstance(content, list):
        return [unmarshal_argument(item) for item in content]
    if not isinstance(content, np.ndarray | pl.Series):
        return [content] if name in _LIST_ARGUMENTS and isinstance(content, str) else content
    items = content.tolist() if isinstance(content, np.ndarray) else content.to_list()
    if name in _DICT_ARGUMENTS and isinstance(value, Attributed) and "names" in value.attributes:
        return dict(zip(value.attributes["names"], items, strict=True))
    return items[0] if len(items) == 1 and name not in _LIST_ARGUMENTS else items


def _name_columns(matrix: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
    if not all(names) or len(set(names)) < len(names):
        raise ValueError(
            "a matrix needs a different name for every column, or no names; got "
            f"{format_list(names, 20)}"
        )
    return dict(zip(names, matrix.T, strict=True))


def _normalize_key(name: str) -> str:
    """Spell out a whole number that R wrote as a name, as `split` does the id 100000: "1e+05"."""
    return to_label(float(name)) if re.fullmatch(r"\d(\.\d+)?e\+\d\d", name) else name


def _convert_pattern_list(fields: dict[str, Any]) -> Any:
    """Return the patterns in a list that clobe or psp returned, or None for any other list."""
    if "ordinal_patterns" in fields:
        cube, counts = fields["ordinal_patterns"], fields.get("ordinal_counts")
        return pc.PatternSet(convert_cube(cube, counts, "the psp result", is_search=True))
    if "inequality_matrices" not in fields:
        return None
    if fields["inequality_matrices"] is None:
        raise ValueError(
            "a brutes() result without its matrices cannot say which patterns are possible; pass "
            "Universe(...), or the result with its matrices, or only its number `n`"
        )
    vectors = {
        n: np.atleast_1d(v) if isinstance(v, int | float | list) else v for n, v in fields.items()
    }
    if isinstance(result := from_plain(vectors), pc.PatternSet):
        return result
    return pc.PatternSet(
        convert_cube(fields["inequality_matrices"], fields.get("counts"), "a list", is_search=False)
    )


def _wrap_r_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap an R function that returns its value and an error message ("" if interrupted)."""

    def call(*arguments: Any) -> Any:
        value, error_message = function(*arguments)
        if error_message == "":
            raise KeyboardInterrupt
        if error_message is not None:
            raise RuntimeError(error_message)
        return unmarshal_argument(decode_message(value))

    return call


def marshal_result(value: Any, table: pl.DataFrame | None = None) -> Any:
    """Convert a result to a plain R value. It is a data frame if it has a `table`."""
    if not (types := [cls for cls in type(value).__mro__ if cls in R_FIELDS]):
        return _marshal_field(value)
    names = dict.fromkeys(name for cls in reversed(types) for name in R_FIELDS[cls].split())
    parts = {name: marshal_result(getattr(value, name, None)) for name in names}
    classes = [*(f"pyclobe_{cls.__name__}" for cls in types), "pyclobe"]
    attributes = {
        "printed": to_plain(repr(value)),
        "state": bytearray(dump_archive(value, STORED_TYPES)),
    }
    table = (
        getattr(value, "table", None)
        if table is None and not isinstance(value, pc.People)
        else table
    )
    if table is not None:
        frame = to_plain(table)
        classes, attributes["details"] = [*classes, "data.frame"], parts
        return Attributed(frame.value, frame.attributes | attributes | {"class": np.array(classes)})
    if isinstance(value, pc.ParticipantPatterns):
        sizes = [patterns.n for patterns in value.values()]
        parts = {"ids": _marshal_field(list(value)), "n": to_doubles(sizes)} | parts
    if isinstance(value, pc.PatternSet):
        parts = to_plain(value) | {"labels": _marshal_field(value.labels())} | parts
    return Attributed(parts, attributes | {"class": np.array(classes)})


def _marshal_field(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _marshal_field(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return to_plain(pl.Series(value, dtype=None if value else pl.String, strict=False))
    return to_doubles([value]) if type(value) is int else to_plain(value)
