"""Comparison of pyclobe with recorded answers, and with an installed R package."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

import pyclobe
from pyclobe_rcompat.calls import Outcome, call_as_r, capture_outcome
from pyclobe_rcompat.conformance.cases import (
    Case,
    decode_value,
    encode_outcome,
    encode_value,
    hash_cells,
)

if TYPE_CHECKING:
    from pyclobe_rcompat.conformance.original import RClobe

_SCORES = ("gdistance", "alpha", "beta", "frequencies")


@dataclass(frozen=True)
class Verdict:
    """A case, and a description of its mismatch if it has one.

    `is_package_fault` is true if the installed package differs from clobe's recorded answers for
    this function, and pyclobe does not.
    """

    case: Case
    problem: str | None
    is_package_fault: bool = False


def check_cases(
    cases: Iterable[Case], package: RClobe | None = None, api: Any = pyclobe
) -> list[Verdict]:
    """Run each case through `api` and, if given, through the R package."""
    verdicts = [_check_case(case, package, api) for case in cases]
    differing = {v.case.function for v in verdicts if v.is_package_fault}
    differing -= {
        v.case.function for v in verdicts if v.problem and v.case.answer and not v.is_package_fault
    }
    return [
        replace(v, is_package_fault=bool(v.problem) and v.case.function in differing)
        for v in verdicts
    ]


def call_package(package: RClobe, case: Case) -> Outcome:
    """Return the R package's outcome for `case`."""
    return capture_outcome(lambda: package.call(case.function, case.arguments))


def _check_case(case: Case, package: RClobe | None, api: Any) -> Verdict:
    outcome = capture_outcome(lambda: call_as_r(case.function, case.arguments, api))
    python_answer = encode_outcome(outcome)
    if case.answer and (
        problem := _find_difference(_apply_departure(case, case.answer), python_answer)
    ):
        return Verdict(
            case, f"pyclobe against the recorded answer: {problem}{_format_causes(outcome)}"
        )
    if package is None:
        return Verdict(case, None)
    package_outcome = call_package(package, case)
    package_answer = encode_outcome(package_outcome)
    if not (problem := _find_difference(package_answer, python_answer)):
        return Verdict(case, None)
    if not case.answer:
        return Verdict(
            case,
            f"pyclobe against R's {package.package}: "
            f"{problem}{_format_causes(outcome, package_outcome)}",
        )
    problem = _find_difference(case.answer, package_answer)
    subject = f"the installed {package.package} against the recorded answer"
    return Verdict(
        case, problem and f"{subject}: {problem}{_format_causes(package_outcome)}", bool(problem)
    )


def _format_causes(*outcomes: Outcome) -> str:
    return "".join(f" ({text})" for o in outcomes for text in [o.error, *o.warnings] if text)


def _apply_departure(case: Case, answer: dict[str, Any]) -> dict[str, Any]:
    """Change R's `answer` as the case's documented `departure` requires."""
    departure = case.departure or ""
    if departure.startswith("error"):
        return {"value": None, "error": True, "warnings": 0}
    if case.function != "imac" or not departure:
        return answer
    matrix, values = decode_value(answer["value"]), case.arguments["probabilities"]
    differences, is_cell = np.subtract.outer(values, values), ~np.tri(len(values), dtype=bool)
    matrix[is_cell & np.isnan(differences)] = np.nan
    for threshold in case.arguments["thresholds"]:
        matrix[is_cell & (abs(differences - threshold) <= np.spacing(np.nanmax(abs(values))))] = 0
    return answer | {"value": encode_value(matrix)}


def _find_difference(expected: dict[str, Any], actual: dict[str, Any]) -> str | None:
    if expected["error"] or actual["error"]:
        agree = expected["error"] == actual["error"]
        return None if agree else f"expected {'an' if expected['error'] else 'no'} error"
    if expected["warnings"] != actual["warnings"]:
        return f"expected {expected['warnings']} warnings, got {actual['warnings']}"
    return _find_value_difference(expected["value"], actual["value"], "value")


def _find_value_difference(expected: Any, actual: Any, name: str) -> str | None:
    if _describe_shape(expected) != _describe_shape(actual):
        return f"{name}: expected {_describe_shape(expected)}, got {_describe_shape(actual)}"
    if expected is None:
        return None
    if expected["type"] == "list":
        items = expected["items"].items()
        problems = (_find_value_difference(item, actual["items"][key], key) for key, item in items)
        return next(filter(None, problems), None)
    if "sha256" in expected or "sha256" in actual:
        digests = {
            side.get("sha256") or hash_cells(decode_value(side)) for side in (expected, actual)
        }
        return f"{name}: the cells differ" if len(digests) > 1 else None

    expected_values, actual_values = (
        decode_value(side).ravel("F").astype(float) for side in (expected, actual)
    )
    is_integer = (
        (np.floor(expected_values) == expected_values)
        & (abs(expected_values) <= 2**53)
        & (name not in _SCORES)
    )
    # The absolute term covers g near 0, where 1 - alpha is all rounding error.
    close = np.isclose(actual_values, expected_values, rtol=1e-13, atol=1e-15, equal_nan=True)
    mismatches = np.flatnonzero(~np.where(is_integer, actual_values == expected_values, close))
    if not len(mismatches):
        return None
    return (
        f"{name}[{mismatches[0] + 1}]: expected {expected_values[mismatches[0]]}, got "
        f"{actual_values[mismatches[0]]}"
    )


def _describe_shape(value: Any) -> str:
    if value is None:
        return "NULL"
    if value["type"] == "list":
        return f"list({', '.join(value['items'])})"
    return f"{value['type']} {value.get('dim') or [len(value['data'])]}"
