import json
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
import torch

import pyclobe as pc
import pyclobe_rcompat as rc
from pyclobe_rcompat.__main__ import main
from pyclobe_rcompat.conformance.cases import GOLDEN, load_cases
from pyclobe_rcompat.conformance.checking import check_cases

CASES = load_cases()
# R's array(1:12, c(2, 2, 3)), and the same three matrices in pyclobe.
IN_R = np.arange(1.0, 13).reshape(2, 2, 3, order="F")
IN_PYTHON = [[[1, 3], [2, 4]], [[5, 7], [6, 8]], [[9, 11], [10, 12]]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_golden(case):
    assert check_cases([case])[0].problem is None


@pytest.mark.parametrize("n", [0, 1, 2, 3])
def test_cubes_change_layout(n):
    cube = IN_R[..., :n].copy("F")
    cube.flags.writeable = False
    assert rc.from_r(cube).tolist() == IN_PYTHON[:n]
    back = rc.to_r(torch.tensor(IN_PYTHON, dtype=torch.int8)[:n])
    assert (back.flags.f_contiguous, back.dtype, back.shape) == (True, np.float64, (2, 2, n))
    assert np.array_equal(back, cube)
    assert not np.shares_memory(rc.from_r(cube).numpy(), cube)


def test_matrix_is_not_transposed():
    assert rc.from_r(IN_R[..., 0]).tolist() == rc.to_r(IN_PYTHON[0]).tolist() == IN_PYTHON[0]
    assert rc.to_r(rc.from_r(np.full((1, 1, 2), 2))).shape == (1, 1, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rc.indices_from_r([1, 0]), "from 1, got 0"),
        (lambda: rc.indices_from_r([1.5]), "whole"),
        (lambda: rc.indices_from_r([np.nan]), "whole"),
        (lambda: rc.indices_to_r([-1]), "from 0"),
        (lambda: rc.from_r(np.zeros((3, 2, 2))), r"\(k, k, n\).*\(3, 2, 2\)"),
        (lambda: rc.to_r(IN_R), "looks like R's"),
    ],
)
def test_rejects_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_rds_files(tmp_path):
    run = rc.read_rds(Path(__file__).parents[1] / "data" / "psp-run" / "toy_pspGlobal.rds")
    assert run["ordinal_patterns"].shape == (185, 5, 5)
    assert run["ordinal_patterns"][0, 0].tolist() == [2, 1, 0, 1, -1]

    table = pl.DataFrame({"who": ["p", None], "n": [None, 2], "A": [0.5, None]})
    rc.write_rds(tmp_path / "t.rds", table)
    with pytest.raises(TypeError, match="no counterpart"):
        rc.write_rds(tmp_path / "t.rds", {"a": object()})
    assert pc.read_table(tmp_path / "t.rds").equals(table)
    assert [path.name for path in tmp_path.iterdir()] == ["t.rds"]


def test_files_that_others_saved(study_files):
    objects = {}
    for path in (study_files / "public-r").glob("*.RData"):
        objects |= rc.read_rdata(path)
    assert (objects["krus96"].shape, objects["nosof94"].shape) == ((36, 3), (96, 3))
    assert (objects["discovered"].shape, objects["stored"].shape) == ((20, 3, 3), (15, 15))


@pytest.mark.parametrize(
    ("function", "corrupt"),
    [
        ("imac", lambda matrix: matrix.mT),
        ("patterns", lambda found: replace(found, pattern=found.pattern + 1)),
        ("gdistance", lambda result: replace(result, gdistance=result.gdistance * (1 + 1e-12))),
        ("orderings", lambda found: pc.OrderingsResult(found.inequality_matrices.flip(0))),
        ("semiorders", lambda count: count + (count > 10**14)),
    ],
)
def test_check_detects_a_wrong_answer(function, corrupt):
    api = SimpleNamespace(**{function: lambda **given: corrupt(getattr(pc, function)(**given))})
    verdicts = check_cases([case for case in CASES if case.function == function], api=api)
    assert sum(verdict.problem is not None for verdict in verdicts) >= len(verdicts) / 3


def test_mismatch_fails_the_command_with_a_reproducer(tmp_path, capsys):
    lines = GOLDEN.read_text().splitlines()[:2]
    record = json.loads(lines[0])
    record["value"]["data"][10] = -1
    (tmp_path / "wrong.jsonl").write_text(f"{json.dumps(record)}\n{lines[1]}\n")
    assert (
        main(
            ["check", "--golden", str(tmp_path / "wrong.jsonl"), "--junit", str(tmp_path / "j.xml")]
        )
        == 1
    )
    out = capsys.readouterr().out
    assert "value[11]: expected -1.0, got 1.0" in out
    exec(out.partition("Python: ")[2].splitlines()[0])
    assert capsys.readouterr().out.startswith("tensor([[ 2.,  1.")
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert (suite.get("tests"), len(suite.findall("*/failure"))) == ("2", 1)


@pytest.mark.parametrize("command", ["check --package clobe", "check --golden /dev/null"])
def test_check_that_cannot_run_does_not_pass(command):
    assert main(shlex.split(command)) == 2


def test_shipped_goldens_pass_without_starting_r():
    command = [sys.executable, "-X", "importtime", "-m", "pyclobe_rcompat", "check"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "417 recorded answers" in result.stdout
    assert "rpy2" not in result.stderr
