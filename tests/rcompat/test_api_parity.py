"""The R package against the Python one, from their sources alone."""

import inspect
import re
import tomllib
from annotationlib import Format
from pathlib import Path

import pytest

import pyclobe as pc
from pyclobe_rcompat.calls import FUNCTIONS

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "r-compat" / "rpackage"
SOURCE = "\n".join(path.read_text() for path in PACKAGE.glob("R/*.R"))
EXPORTS = set(re.findall(r"export\((\w+)\)", (PACKAGE / "NAMESPACE").read_text()))

PYTHON_ONLY_NAMES = {
    "TOLERANCE": "a constant, which the manual gives",
    "FallbackNames": "it serves the command line's --names",
    "demo": "demo_files() and demo_people(); R has its own demo()",
    "errors": "R conditions have the classes pyclobe_input_error and so on",
    "models": "DeltaRule(), NNCAG(), NNRAS(), EXIT() and DGCM()",
    "pitman_yor": "pitman_yor_fit(), pitman_yor_sample() and pitman_yor_log_density()",
}
PYTHON_ONLY_ARGUMENTS = {
    "read_patterns": {"executor": "R has no concurrent.futures"},
    "explore": {"arrays": "an R model takes a matrix"},
    "plot_pattern": {"ax": "R draws on its current device"},
    "Rule": {"slack": "R has no float32"},
}
METHOD_COUNTERPARTS = {
    **dict.fromkeys(["heading", "remarks"], "print()"),
    **dict.fromkeys(["filter", "select"], "subset()"),
    **dict.fromkeys(["to_polars", "cells"], "as.data.frame()"),
    "merge": "|",
    "contains": "has_patterns()",
    "curve": "discovery_curve()",
    "new_patterns": "forecast(more = )",
    "summary": "summary()",
    "plot": "plot()",
    "labels": "labels()",
}


def parse_formals(name):
    method = {"proportions": "proportions.default", "sweep": "sweep.pyclobe"}.get(name, name)
    text = re.search(rf"(?ms)^{re.escape(method)} <- function\((.*?)\) [{{a-z]", SOURCE)[1]
    return set(re.findall(r"(?:^|,)\s*([a-z_]+)", text))


@pytest.mark.parametrize("name", pc.__all__)
def test_every_public_name_has_an_r_counterpart(name):
    item = getattr(pc, name)
    if name in PYTHON_ONLY_NAMES or (inspect.isclass(item) and issubclass(item, Exception)):
        assert name not in EXPORTS
    elif name in FUNCTIONS:  # these keep clobe's arguments
        assert name in EXPORTS
    elif inspect.isfunction(item) or name in ("Rule", "Universe"):
        assert name in EXPORTS
        missing = set(
            inspect.signature(item, annotation_format=Format.STRING).parameters
        ) - parse_formals(name)
        assert missing == set(PYTHON_ONLY_ARGUMENTS.get(name, {}))
    if inspect.isclass(item) and name not in PYTHON_ONLY_NAMES and not issubclass(item, Exception):
        methods = {n for n, _ in inspect.getmembers(item, inspect.isfunction) if n[0] != "_"}
        documented = {
            method
            for method in methods
            if "Returns:" in (inspect.getdoc(getattr(item, method)) or "")
        }
        assert documented - EXPORTS - set(METHOD_COUNTERPARTS) == set()


def test_two_packages_have_one_version_and_one_list_of_libraries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (PACKAGE / "inst" / "requirements.txt").read_text().split() == project["dependencies"]
    assert f"Version: {pc.__version__}\n" in (PACKAGE / "DESCRIPTION").read_text()


def test_every_r_function_is_called_in_an_example():
    """R CMD check runs the examples, so no function goes untried."""
    pages = (page.read_text("utf-8") for page in PACKAGE.glob("man/*.Rd"))
    called = re.findall(r"(\w+)\(", "".join(page.partition("\\examples")[2] for page in pages))
    exported = re.findall(r"export\((\w+)\)", (PACKAGE / "NAMESPACE").read_text("utf-8"))
    assert len(exported) > 30
    assert not set(exported) - set(called)
