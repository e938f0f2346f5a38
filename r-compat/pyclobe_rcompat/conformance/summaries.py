"""Conformance verdicts as a table, as reproducers and as JUnit XML."""

import json
from typing import Any
from xml.etree import ElementTree

import numpy as np

from pyclobe_rcompat.calls import FUNCTIONS, convert_arguments
from pyclobe_rcompat.conformance.cases import Case, encode_value
from pyclobe_rcompat.conformance.checking import Verdict


def format_verdicts(verdicts: list[Verdict]) -> str:
    """Format a Markdown table with a row per function."""
    rows: list[tuple[str, ...]] = [("function", "cases", "agree", "departures", "mismatches")]
    for function in [*FUNCTIONS, "total"]:
        selected = [v for v in verdicts if function in (v.case.function, "total")]
        mismatch_count = sum(v.problem is not None for v in selected)
        departure_count = sum(v.problem is None and v.case.departure is not None for v in selected)
        rows.append(
            (
                function,
                *map(
                    str,
                    [
                        len(selected),
                        len(selected) - mismatch_count - departure_count,
                        departure_count,
                        mismatch_count,
                    ],
                ),
            )
        )
    rows.insert(1, ("-" * 16, *["-" * 9 + ":"] * 4))
    return "\n".join(
        f"| {name:16} | {' | '.join(f'{c:>10}' for c in cells)} |" for name, *cells in rows
    )


def format_conclusion(verdicts: list[Verdict], package: str) -> str:
    """Format the counts, and say whether the installed package is at fault."""
    package_faults = [verdict.case.function for verdict in verdicts if verdict.is_package_fault]
    mismatch_count = sum(verdict.problem is not None for verdict in verdicts) - len(package_faults)
    counts = (
        f"{len(verdicts) - mismatch_count - len(package_faults)} cases passed, and "
        f"{mismatch_count} are mismatches of pyclobe"
    )
    if not package_faults:
        return f"{counts}."
    return (
        f"The installed {package} differs from the recorded answers of clobe 0.8.0 in "
        f"{', '.join(dict.fromkeys(package_faults))}, where pyclobe agrees with them.\n"
        f"{counts}; in {len(package_faults)} the installed {package} differs."
    )


def format_reproducer(case: Case, package: str) -> str:
    """Format the call as R code and as Python code."""
    r_arguments = ", ".join(
        f"{name} = {_format_r_literal(value)}" for name, value in case.arguments.items()
    )
    lines = [f"R:      library({json.dumps(package)}); {case.function}({r_arguments})"]
    for arguments in convert_arguments(case.function, case.arguments):
        python_arguments = ", ".join(
            f"{name}={_format_python_literal(value)}" for name, value in arguments.items()
        )
        lines.append(f"Python: import pyclobe; print(pyclobe.{case.function}({python_arguments}))")
    return "\n".join(lines)


def _format_r_literal(value: Any) -> str:
    record = encode_value(value)
    if record is None:
        return "NULL"
    format_item: Any = {
        "character": json.dumps,
        "logical": lambda item: str(item).upper(),
        "integer": "{}L".format,
        "double": str,
    }[record["type"]]
    items = ", ".join(map(format_item, record["data"]))
    vector = items if len(record["data"]) == 1 else f"c({items})" if items else "numeric()"
    return f"array({vector}, c({str(record['dim'])[1:-1]}))" if "dim" in record else vector


def _format_python_literal(value: Any) -> str:
    if isinstance(value, str):
        return repr(value)
    return repr(np.asarray(value).tolist()).replace("nan", "float('nan')").replace("inf", "1e999")


def format_junit(verdicts: list[Verdict], package: str) -> bytes:
    """Format JUnit XML, with a test case per conformance case."""
    failures = str(sum(verdict.problem is not None for verdict in verdicts))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name="conformance", tests=str(len(verdicts)), failures=failures
    )
    for verdict in verdicts:
        case = verdict.case
        element = ElementTree.SubElement(suite, "testcase", classname=case.function, name=case.id)
        if verdict.problem:
            failure = ElementTree.SubElement(element, "failure", message=verdict.problem)
            failure.text = format_reproducer(case, package)
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document
