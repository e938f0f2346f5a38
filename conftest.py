"""Runs each doctest in its own directory, with an empty namespace."""

import matplotlib
import pytest

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _isolate_doctest(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.node.dtest.globs.clear()
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
