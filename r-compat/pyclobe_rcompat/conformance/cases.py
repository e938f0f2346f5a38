"""Conformance cases: calls and R's recorded answers, in the format of golden/README.md."""

import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyclobe.errors import FileError
from pyclobe.io.files import translate_read_errors
from pyclobe.io.formats.r_values import strip_attributes
from pyclobe.utils.types import PathLike
from pyclobe_rcompat.calls import FUNCTIONS, Outcome

GOLDEN = Path(__file__).parents[1] / "golden" / "clobe-0.8.0.jsonl"

_DTYPES = {"double": np.float64, "integer": np.int32, "logical": np.bool_, "character": np.str_}
_TYPES = {"f": "double", "i": "integer", "b": "logical", "U": "character", "O": "character"}
_MAX_UNHASHED_CELLS = 4000


@dataclass(frozen=True)
class Case:
    """A call under R's conventions and, if recorded, R's answer."""

    id: str
    function: str
    arguments: dict[str, Any]
    answer: dict[str, Any] | None = None
    departure: str | None = None

    def to_json(self, answer: dict[str, Any]) -> str:
        """Return the case as a line of a golden file."""
        arguments = {name: encode_value(value) for name, value in self.arguments.items()}
        record = {"id": self.id, "function": self.function, "args": arguments} | answer
        if self.departure:
            record["departure"] = self.departure
        return json.dumps(record, separators=(",", ":"))


def load_cases(path: PathLike = GOLDEN) -> list[Case]:
    """Read the cases in a golden file."""
    cases = []
    with translate_read_errors(path, "a golden file"):
        for line in filter(str.strip, Path(path).read_text("utf-8-sig").split("\n")):
            record = json.loads(line)
            if record["function"] not in FUNCTIONS or not all(
                map(str.isidentifier, record["args"])
            ):
                raise FileError(
                    f"{path}: case {record['id']!r} is not a call to one of clobe's functions"
                )
            arguments = {name: decode_value(value) for name, value in record["args"].items()}
            answer = {field: record[field] for field in ["value", "error", "warnings"]}
            cases.append(
                Case(record["id"], record["function"], arguments, answer, record.get("departure"))
            )
    if not cases:
        raise FileError(f"{path}: holds no cases")
    return cases


def decode_value(value: dict[str, Any] | None) -> Any:
    """Convert a recorded vector or array to a plain value."""
    if value is None:
        return None
    return np.array(value["data"], _DTYPES[value["type"]]).reshape(value.get("dim", -1), order="F")


def encode_value(value: Any, name: str = "") -> dict[str, Any] | None:
    """Convert a plain value to its record."""
    if value is None:
        return None
    if isinstance(value, dict):
        return {
            "type": "list",
            "items": {key: encode_value(item, key) for key, item in value.items()},
        }
    array = strip_attributes(value)
    record: dict[str, Any] = {"type": _TYPES[array.dtype.kind]}
    if array.ndim > 1:
        record["dim"] = list(array.shape)
    if name == "inequality_matrices" and array.size > _MAX_UNHASHED_CELLS:
        return record | {"sha256": hash_cells(array)}
    return record | {"data": [_to_json_value(item) for item in array.ravel("F").tolist()]}


def encode_outcome(outcome: Outcome) -> dict[str, Any]:
    """Return the answer fields of a record."""
    is_error = outcome.error is not None
    return {
        "value": encode_value(outcome.value),
        "error": is_error,
        "warnings": len(outcome.warnings),
    }


def hash_cells(cells: np.ndarray) -> str:
    """Return the SHA-256 of one byte per cell, which holds the cell plus 1."""
    return hashlib.sha256((cells.ravel("F") + 1).astype(np.uint8).tobytes()).hexdigest()


def _to_json_value(item: Any) -> Any:
    if not isinstance(item, float):
        return item
    if not math.isfinite(item):
        return "NaN" if math.isnan(item) else "Inf" if item > 0 else "-Inf"
    return int(item) if item.is_integer() and abs(item) < 2**53 else item
