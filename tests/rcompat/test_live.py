"""The live path: against the original wherever R can load it, and always against the front end."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import torch

import pyclobe as pc
import pyclobe_rcompat as rc
from pyclobe_rcompat.__main__ import main
from pyclobe_rcompat.conformance.cases import load_cases
from pyclobe_rcompat.conformance.checking import check_cases
from pyclobe_rcompat.conformance.random_cases import generate_random_cases

pytestmark = pytest.mark.r

SOURCE = Path(__file__).parents[2] / "r-compat" / "rpackage"


def install(directory, name, edits=None):
    """Install the front end under another name, with its source text edited."""
    source = shutil.copytree(
        SOURCE, directory / "source", ignore=shutil.ignore_patterns("__pycache__")
    )
    edits = {"Package: pyclobe": f"Package: {name}"} | (edits or {})
    for path in [source / "DESCRIPTION", *source.glob("R/*.R")]:
        text = path.read_text()
        for old, new in edits.items():
            text = text.replace(old, new)
        path.write_text(text)
    command = ["R", "CMD", "INSTALL", "--no-docs", "-l", directory, source]
    subprocess.run(command, check=True, capture_output=True)
    return ["--package", name, "--r-library", str(directory)]


def rscript(code, library, **settings):
    environment = os.environ | {"R_LIBS": str(library)} | settings
    options = {"env": environment, "capture_output": True, "text": True, "timeout": 200}
    return subprocess.run(["Rscript", "-e", code], cwd=library, check=False, **options)


@pytest.fixture(scope="module", autouse=True)
def use_current_python():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RETICULATE_PYTHON", sys.executable)
        yield


@pytest.fixture(scope="module")
def front_end(tmp_path_factory):
    return install(tmp_path_factory.mktemp("library"), "pyclobe")


@pytest.fixture(scope="module", params=["pyclobe", "clobe"])
def package(request, front_end):
    if request.param == "pyclobe":
        return rc.RClobe("pyclobe", front_end[-1])
    from rpy2.robjects import r

    if not r("requireNamespace")("clobe", quietly=True)[0]:
        request.config.conformance_note = (
            "conformance: the original clobe was absent; goldens were used"
        )
        pytest.skip("R has no package clobe")
    original = rc.RClobe()
    request.config.conformance_note = f"conformance: ran live against clobe {original.version}"
    return original


def test_goldens_and_random_cases_agree_live(package):
    verdicts = check_cases([*load_cases(), *generate_random_cases(270, 1)], package)
    assert [(v.case.id, v.problem) for v in verdicts if v.problem] == []


def test_one_test_body_runs_on_either(package):
    data = torch.tensor([[0.9, 0.5, 0.1], [0.1, 0.5, 0.55], [0.8, 0.5, 0.2]], dtype=torch.float64)
    for api in (pc, package):
        human, all_patterns = api.patterns(data, 0.1), api.orderings(3)
        assert human.pattern.tolist() == [0, 1, 0]
        assert api.imac(data, (0.1, -0.1))[1].tolist() == [[2, -1, -1], [2, 2, 0], [2, 2, 2]]
        assert api.gdistance(
            human, all_patterns.inequality_matrices[-1], 19
        ).accommodation.tolist() == [0]
        assert api.pattern_distance(human, method="hamming").tolist() == [[0, 3], [3, 0]]
        counted = api.brutes([0, 1, 2], 4, ordering="weak", return_matrices=False)
        assert (counted.n, counted.inequality_matrices) == (api.fubini(4, 3), None)
        assert (api.stirling2(5, 2), api.semiorders(3), all_patterns.n) == (15, 19, 19)
        with pytest.warns(UserWarning, match="."):
            api.gdistance(human, all_patterns, 19, 0.5, [0.5, 0.25])
        with pytest.raises(ValueError, match="."):
            api.orderings(3, '"); quit("no')


def test_command_runs_and_exits(front_end):
    command = [
        sys.executable,
        "-m",
        "pyclobe_rcompat",
        "check",
        "--live",
        "--cases",
        "9",
        *front_end,
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (result.returncode, result.stderr) == (0, "")
    assert "live against pyclobe" in result.stdout


def test_wrong_answer_from_r_fails_the_check(tmp_path, capsys):
    options = install(
        tmp_path, "wrong", {"match.arg(method)": 'sub("kemeny", "hamming", match.arg(method))'}
    )
    assert main(["check", "--live", "--seed", "1", *options]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[-2].startswith("The installed wrong differs from the recorded answers")
    assert "and 0 are mismatches of pyclobe" in lines[-1]
    in_r, in_python = (
        next(s for s in lines if s.startswith(side))[8:] for side in ("R:", "Python:")
    )
    assert "pattern_distance(x = array(" in in_r
    answer = eval(in_python.partition("print")[2], {"pyclobe": pc})
    code = f"{in_r.partition('; ')[0]}; cat(sum({in_r.partition('; ')[2]}))"
    assert float(rscript(code, tmp_path).stdout) < answer.sum()


def test_build_without_return_matrices(tmp_path):
    edits = {", return_matrices = TRUE": "", "as_flag(return_matrices)": "TRUE"}
    install(tmp_path, "older", edits)
    assert rc.RClobe("older", tmp_path).brutes(
        [0, 1], 3, 0.1, return_matrices=False
    ) == pc.BrutesResult(7, None, None)


def test_rejects_other_versions_and_absent_packages(tmp_path, capsys):
    assert main(["check", "--live", *install(tmp_path, "oldest", {"0.8.0": "0.6.0"})]) == 2
    assert main(["check", "--live", "--package", "absent"]) == 2
    errors = capsys.readouterr().err
    assert "follows clobe 0.8.0" in errors
    assert "cannot load the package 'absent'" in errors


def test_recording(front_end, tmp_path):
    out = tmp_path / "again.jsonl"
    assert main(["record", str(out), *front_end]) == 0
    assert main(["check", "--golden", str(out)]) == 0
    exact = [
        (a, b)
        for a, b in zip(load_cases(), load_cases(out), strict=True)
        if a.function == "patterns"
    ]
    assert all(old.answer == new.answer for old, new in exact)
    versions = json.loads(Path(f"{out}.versions.json").read_text())
    assert (versions["package"], versions["version"], versions["R"][:9]) == (
        "pyclobe",
        pc.__version__,
        "R version",
    )


def test_r_cmd_check_says_ok(tmp_path):
    # An empty local repository keeps the check offline.
    (tmp_path / "src" / "contrib").mkdir(parents=True)
    (tmp_path / "src" / "contrib" / "PACKAGES").touch()
    (tmp_path / "profile").write_text(
        f"options(repos = c(CRAN = {json.dumps(tmp_path.as_uri())}))\n"
    )
    options = {"cwd": tmp_path, "capture_output": True, "text": True}
    options["env"] = os.environ | {"R_PROFILE_USER": str(tmp_path / "profile")}
    options["env"] |= {"_R_CHECK_CRAN_INCOMING_REMOTE_": "false", "_R_CHECK_SYSTEM_CLOCK_": "false"}
    subprocess.run(["R", "CMD", "build", SOURCE], check=True, **options)
    result = subprocess.run(
        ["R", "CMD", "check", "--as-cran", "--no-manual", *tmp_path.glob("*.tar.gz")],
        check=False,
        **options,
    )
    assert re.search(r"Status: (OK|\d NOTEs?)$", result.stdout, re.MULTILINE), result.stdout
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as built:
        assert built.getmember("pyclobe/inst/python/pyclobe/report/page.css").isfile()


def test_python_without_the_libraries_says_how_to_get_them(front_end, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = str(tmp_path / "bin" / "python")
    assert (
        "pip install -r"
        in rscript("pyclobe::semiorders(3)", front_end[-1], RETICULATE_PYTHON=python).stderr
    )


def test_package_requires_only_libraries_and_uses_bundled_source(front_end):
    code = """library(pyclobe, warn.conflicts = FALSE); cat(reticulate::py_require()$packages, "")
    invisible(semiorders(3)); cat(reticulate::import("pyclobe")$`__file__`)"""
    *asked, module = rscript(code, front_end[-1]).stdout.split()
    assert "torch>=2.10" in asked
    assert not [name for name in asked if "clobe" in name]
    assert Path(module).is_relative_to(front_end[-1])


def test_forks_never_hang(front_end):
    code = """library(pyclobe); library(parallel); set.seed(1); x <- matrix(runif(3e5), ncol = 6)
    nine <- function(i) {
      found <- patterns(x, 0.1); cube <- found$inequality_matrices
      c(found$n, sum(pattern_distance(cube[, , 1:900])), brutes(0:10, 6, c(2, -1), threads = 2)$n,
        orderings(6)$n, gdistance(cube, cube, 38703, 0.5, found$frequencies)$gdistance,
        sum(imac(x[1, ], 0.1)), semiorders(4), fubini(4), stirling2(4, 2))
    }
    study <- function(i) tryCatch(
      compare(demo_people(), demo_files()$models, thresholds = 0.125)$universal,
      error = conditionMessage)
    before <- mclapply(1:2, function(i) list(nine(), study()), mc.cores = 2)
    stopifnot(identical(before[[2]], list(nine(), study())))
    stopifnot(identical(mclapply(1:2, nine, mc.cores = 2)[[2]], nine()))
    cat(mclapply(1:2, study, mc.cores = 2)[[1]])"""
    result = rscript(code, front_end[-1])
    assert "makeCluster" in result.stdout, result.stderr


def test_results_serialize_to_workers_and_load_from_rds(front_end):
    stored = Path(__file__).parents[1] / "data" / "archive-1" / "results.rds"
    code = """library(pyclobe); saved <- readRDS(Sys.getenv("STORED"))
    workers <- parallel::makeCluster(1)
    missed <- parallel::clusterCall(workers, pyclobe::misses, saved$comparison, "m")[[1]]
    square <- list(x = c(0, 1), y = c(0, 1))
    more <- explore(abs, square, 0.1, evaluations = 700, resume = saved$search, executor = workers)
    parallel::stopCluster(workers)
    cat(missed$label, patterns(saved$people, 0.1)$n, sum(more$counts), sep = ";")"""
    result = rscript(code, front_end[-1], STORED=str(stored))
    assert result.stdout == "B > A;2;700", result.stderr


def test_real_study_in_five_lines(front_end, study_files, tmp_path):
    code = """library(pyclobe); setwd(Sys.getenv("STUDY"))
    people <- proportions("trials.csv.gz", stimulus = "abstim", response = "abresp",
      target = "rare", where = list(phase = "test"), stimuli = c("A", "B", "BC", "C"), anchor = 0.5)
    result <- compare(patterns(people, 0.125), list(OSCAR = "oscar_outputs.csv.gz"))
    report(result, Sys.getenv("PAGE"))
    cat(result$universal, round(result$gdistance, 6))"""
    result = rscript(
        code, front_end[-1], STUDY=str(study_files / "ibre"), PAGE=str(tmp_path / "r.html")
    )
    assert result.stdout == "2083 0.134411", result.stderr
    assert "people &lt;- proportions(" in (tmp_path / "r.html").read_text("utf-8")


def test_help_pages_are_those_that_roxygen_writes(tmp_path):
    source = shutil.copytree(SOURCE, tmp_path / "source", ignore=shutil.ignore_patterns("python"))
    assert not rscript('roxygen2::roxygenise("source", load_code = "source")', tmp_path).returncode
    for page in [source / "NAMESPACE", *source.glob("man/*")]:
        assert page.read_text() == (SOURCE / page.relative_to(source)).read_text()
