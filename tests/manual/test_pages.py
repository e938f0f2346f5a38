"""Each page's visible code runs alone, in each language."""

import inspect
import os
import re
import subprocess
import sys
from annotationlib import Format
from pathlib import Path

import pytest

import pyclobe as pc

ROOT = Path(__file__).parents[2]
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = sorted(ROOT.glob("vignettes/[a-z]*.qmd"))
RUNNERS = {"python": [sys.executable], "r": ["Rscript"], "sh": ["bash", "-e"]}
SEPARATORS = {"python": "print('\\f')", "r": "cat('\\f\\n')", "sh": "printf '\\f\\n'"}
BLOCK = re.compile(r"(?s)```(python|r|sh)\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")


def run(language, code, directory):
    (directory / "page").write_text(code, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {
        "PATH": path,
        "MPLBACKEND": "agg",
        "COLUMNS": "80",
        "RETICULATE_PYTHON": sys.executable,
    }
    options = {"cwd": directory, "env": os.environ | settings, "capture_output": True, "text": True}
    result = subprocess.run([*RUNNERS[language], "page"], check=False, **options)
    assert not result.returncode, result.stderr
    return result.stdout


def find_examples(page, language):
    """A guide's blocks. Commands that install or build are the Makefile's, or the reader's own."""
    blocks = [block for block in BLOCK.finditer(page.read_text("utf-8")) if block[1] == language]
    return [block for block in blocks if language != "sh" or block[2].startswith("pyclobe")]


@pytest.mark.parametrize(
    ("page", "language"),
    [
        pytest.param(
            page, language, id=f"{page.stem}-{language}", marks=[pytest.mark.r] * (language == "r")
        )
        for page in GUIDES
        for language in RUNNERS
        if find_examples(page, language)
    ],
)
def test_guide_output_matches_its_examples(page, language, tmp_path):
    blocks, text = find_examples(page, language), page.read_text("utf-8")
    printed = run(
        language, "".join(f"{b[2]}{SEPARATORS[language]}\n" for b in blocks), tmp_path
    ).split("\f\n")
    expected = text
    for block, output in reversed(list(zip(blocks, printed, strict=False))):
        if block[3] is not None:
            expected = expected[: block.start(3)] + output + expected[block.end(3) :]
    if os.environ.get("PYCLOBE_REWRITE_OUTPUT"):
        page.write_text(expected, "utf-8")
    assert page.read_text("utf-8") == expected


@pytest.mark.r
@pytest.mark.parametrize("language", ["python", "r"])
@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_tutorial_runs_from_its_visible_code_alone(page, language, tmp_path):
    text = re.sub(
        r"\{\{< include (\S+) >\}\}", lambda m: page.with_name(m[1]).read_text(), page.read_text()
    )
    chunks = re.findall(rf"(?s)```\{{{language}\}}\n(.*?)```", text)
    visible = [chunk for chunk in chunks if not re.search(r"#\| (include|echo): false", chunk)]
    assert visible
    run(language, "".join(visible), tmp_path)


@pytest.mark.parametrize(
    "name", [name for name in pc.__all__ if inspect.isfunction(getattr(pc, name))]
)
def test_docstring_documents_every_parameter(name):
    function = getattr(pc, name)
    text = inspect.getdoc(function)
    signature = inspect.signature(function, annotation_format=Format.STRING)
    assert re.findall(r"(?m)^    (\w+): ", text.partition("Returns:")[0]) == list(
        signature.parameters
    )
    assert "Returns:" in text
    assert ">>> import pyclobe as pc" in text
    assert not re.search(r"As in `|\{[a-z]+\}", text)
    assert not [
        p for p in signature.parameters.values() if str(p.annotation) in ("typing.Any", "Any")
    ]
