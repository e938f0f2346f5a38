"""Calls of clobe's nine functions, with arguments and values in R's conventions."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import pyclobe
from pyclobe.io.formats.r_values import strip_attributes
from pyclobe_rcompat.convert.inbound import from_r
from pyclobe_rcompat.convert.outbound import to_doubles, to_plain

COUNT_FUNCTIONS = ("stirling2", "fubini", "semiorders")
FUNCTIONS = (
    "imac",
    "patterns",
    "gdistance",
    "pattern_distance",
    "orderings",
    "brutes",
    *COUNT_FUNCTIONS,
)

_CUBE_ARGUMENTS = ("human", "model", "x", "y")
_VECTOR_ARGUMENTS = ("probabilities", "thresholds", "frequencies", "dependent")


@dataclass(frozen=True)
class Outcome:
    """The value or the error of a call, and its warnings."""

    value: Any = None
    error: Exception | None = None
    warnings: tuple[str, ...] = ()


def capture_outcome(call: Callable[[], Any]) -> Outcome:
    """Run `call`, and capture its warnings and any error about its input."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            value, error = call(), None
        except (ValueError, TypeError, OSError, IndexError) as caught_error:
            value, error = None, caught_error
    return Outcome(value, error, tuple(str(warning.message) for warning in caught))


def convert_arguments(function: str, arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """Convert R's arguments to pyclobe's: one dict, or one per element of a vectorised count."""
    if function in COUNT_FUNCTIONS:
        vectors: dict[str, list[Any]] = {
            n: [] if v is None else np.ravel(strip_attributes(v), "F").tolist()
            for n, v in arguments.items()
        }
        lengths = [len(vector) for vector in vectors.values()]
        recycled = range(max(lengths) if all(lengths) else 0)
        return [{name: v[i % len(v)] for name, v in vectors.items()} for i in recycled]

    converted = {}
    for name, argument in arguments.items():
        value = strip_attributes(argument)
        if name in ("xtdo", "threads") or (value is None and name != "weight"):
            continue
        if name in _CUBE_ARGUMENTS:
            value = from_r(value)
        elif name == "dependent" and isinstance(value, dict):
            value = {stimulus: strip_attributes(scale) for stimulus, scale in value.items()}
        elif name == "thresholds" and isinstance(value, list | float):
            pass  # plain numbers are the fastest form
        elif name in _VECTOR_ARGUMENTS:
            value = np.ravel(value, "F")
        elif name != "data" and isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        converted["values" if name == "probabilities" else name] = value
    return [converted]


def call_as_r(function: str, arguments: dict[str, Any], api: Any = pyclobe) -> Any:
    """Return clobe's value for `arguments`, as computed by `api`."""
    results = [
        getattr(api, function)(**keywords) for keywords in convert_arguments(function, arguments)
    ]
    if function in COUNT_FUNCTIONS:
        return to_doubles(results)
    if function == "imac":
        return results[0].double().numpy()
    if function == "gdistance" and not np.all(arguments.get("xtdo", False)):
        return {"gdistance": np.array([results[0].gdistance])}
    value = to_plain(results[0])
    return (
        {name: strip_attributes(item) for name, item in value.items()}
        if isinstance(value, dict)
        else value
    )
