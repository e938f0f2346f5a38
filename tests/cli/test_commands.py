import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import pyclobe as pc
from pyclobe.cli import main

FILES = {
    "people.csv": "Subject;A;B\n1;0,75;0,25\n2;1;0\n3;0,5;0,5\n",
    "gaps.csv": "ppt,A,B\n1,0.75,0.25\n2,NA,0\n",
    "trials.csv": "ppt,phase,cue,said,rt\n1,Test,A,y,4\n1,test,B,n,9\n"
    "1,train,B,y,1\n2,test,A,y,5\n2,test,B,y,5\n",
    "model.csv": "b,A\n0.1,0.9\n0.9,0.1\nNA,NA\n",
    "twice.csv": "ppt,A,B\n1,0.75,0.25\n1,0.5,0\n",
    "mine.py": "def model(p):\n    return p\n",
    "short.csv": "A,B\n1,0.5,0.5\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def run(command):
        try:
            status = main(shlex.split(command))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_json_has_the_columns_of_compare(run):
    status, out, err = run(
        "compare people.csv model.csv s=short.csv --threshold 0.1 --json --names run,A,B"
    )
    human = pc.patterns([[0.75, 0.25], [1, 0], [0.5, 0.5]], 0.1)
    models = {"model": [[0.9, 0.1], [0.1, 0.9], [None, None]], "s": [[0.5, 0.5]]}
    with pytest.warns(pc.errors.SkippedInputWarning):
        expected = pc.compare(human, models).table
    expected = expected.with_columns(aggregate=pl.lit("sample"), per_participant=False)
    assert (status, json.loads(out)) == (0, expected.to_dicts())
    assert "pyclobe: note: model 'model': 1 failed run was left out\n" in err


def test_output_names_stimuli_and_universal_set(run):
    out = run("compare people.csv model.csv --threshold 0.1 --anchor 0.5 --trials A=4,b=4")[1]
    assert out.startswith("Stimuli: anchor, A, B\n3 people show 2 of 13 possible patterns")
    assert "Universal set: 13 patterns, those possible with 4 trials" in out


@pytest.mark.parametrize(
    ("options", "label"), [("--response said --target Y", "A > B"), ("--measure rt", "B > A")]
)
def test_trials(run, options, label):
    out = run(f"patterns trials.csv --weak --stimulus cue --where phase=test {options}")[1]
    assert out.splitlines()[2:] == [f"    1     0.5000  {label}", "    1     0.5000  A ~ B"]


def test_saved_patterns_serve_as_people_with_their_rule(run):
    assert run("patterns people.csv --threshold 0.1 -o saved.parquet")[0] == 0
    assert run("compare saved.parquet model.csv") == run(
        "compare people.csv model.csv --threshold 0.1"
    )


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("5", 2371),
        ("5 --weak", 541),
        ("5 --trials 12 --threshold 0.125", 2131),
        ("4 --trials 12 --threshold 0.125 --anchor 0.5", 2083),
        ("4 --trials 20 --threshold 0.15 --lower -0.05", 189),
    ],
)
def test_count(run, options, size):
    assert run(f"count {options}") == (0, f"{size}\n", "")


def test_demo(run):
    status, out, err = run("demo")
    assert (status, err) == (0, "")
    assert "simulated" in out
    assert "Scored per participant: DeltaRule, NNCAG." in out
    assert "<h1>Three toy models of a simulated experiment</h1>" in Path(
        "pyclobe-demo.html"
    ).read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare people.csv", "MODEL"),
        ("compare people.csv nothing.csv --weak", "no such file"),
        ("compare people.csv model.csv", "thresholds are needed"),
        ("compare people.csv model.csv model.csv --weak", "NAME=PATH"),
        ("compare people.csv short.csv --weak", "--names"),
        ("compare people.csv model.csv --threshold 0.2 --lower -0.1", "--trials or --universal"),
        ("compare people.csv model.csv --weak --report people.csv", ".html"),
        ("compare people.csv model.csv --weak --trials A=4", "one for each of 'A', 'B'"),
        ("compare gaps.csv model.csv --weak", "row 3 has no value for 'A'"),
        ("compare twice.csv model.csv --weak", "repeats the id 1"),
        ("patterns trials.csv --weak --stimulus cue --measure rt --where phase=x", "no trial has"),
        ("patterns people.csv --weak -o people.csv", "is an input"),
        ("patterns . --weak -o out.csv", "among them"),
        (
            "compare people.csv model.csv --weak --trials 5",
            "no proportion of 5 trials; check --trials",
        ),
        (
            "compare trials.csv model.csv --weak --stimulus cue --measure rt --trials 12",
            "are means",
        ),
        (
            "compare trials.csv model.csv --weak --stimulus cue --response said --target y "
            "--trials 12",
            "contradicts",
        ),
        ("compare people.csv model.csv --threshold 0.1 --anchor 0.5", "--trials 4 if"),
        ("explore mine.py:model --bound x=1:0 --weak", "the lower first"),
        ("explore mine.py:model --bound x=0:1 --weak -o out.xlsx", "must end in"),
        ("count 4 --trials 1000000 --anchor .5 --threshold .1", "limit"),
        ("count 99999999", "limit"),
        (
            "explore mine.py:model --bound x=0:1 --weak --like people.csv -o people.csv",
            "is an input",
        ),
        (
            "explore EXIT --weak --schedule trials.csv --stimulus cue",
            "EXIT needs --cues, --outcome",
        ),
        ("explore ALCOVE --weak", "one of DeltaRule"),
    ],
)
def test_errors_are_one_line_with_status_2(run, command, message):
    status, out, err = run(command)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_loads_no_heavy_library(flag):
    command = [sys.executable, "-X", "importtime", "-m", "pyclobe", flag]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pyclobe" in result.stdout
    assert not re.findall(r"\| +(torch|numpy|polars)$", result.stderr, re.MULTILINE)


def test_unexpanded_glob_is_a_model_per_file_unless_it_is_named(run):
    Path("models").mkdir()
    for name, row in [("up", "0.1,0.9"), ("down", "0.9,0.1")]:
        Path(f"models/{name}.csv").write_text(f"A,B\n{row}\n")
    out = run("compare people.csv models/*.csv both=models/*.csv --threshold 0.1 --json")[1]
    assert {row["model"]: row["patterns"] for row in json.loads(out)} == {
        "up": 1,
        "down": 1,
        "both": 2,
    }


def test_pandas_header_is_not_scored_as_a_run(run):
    Path("bare.csv").write_text("0,1\n0.9,0.1\n")
    out = run("compare people.csv bare.csv --threshold 0.1 --names A,B --json")[1]
    assert json.loads(out)[0]["patterns"] == 1


def test_several_files_of_people_and_a_sweep(run):
    for name, said in [("a", "y"), ("b", "n")]:
        Path(f"{name}.csv").write_text(f"cue,said\nA,y\nB,{said}\n")
    trials = "--id file --stimulus cue --response said --target y --threshold 0.1"
    out = run(f"compare a.csv b.csv {trials} --sweep 0.1,0.9 --models model.csv people.csv")[1]
    assert "2 people show 2 of 3" in out
    assert "within sampling noise" in " ".join(out.split())
    assert "   0.9000          3  people" in out


def test_explore_saves_patterns_with_their_witnesses(run):
    search = "explore mine.py:model --bound x=0:1 --bound y=-1:1 --stimuli A,B --threshold 0.1"
    assert run(f"{search} --evaluations 600 --seed 1 -o found.csv")[0] == 0
    assert pc.read_patterns("found.csv").witnesses.columns == ["x", "y", "A", "B"]
    assert "second half of 600 evaluations" in " ".join(
        run("compare people.csv found.csv --threshold 0.1")[1].split()
    )


def test_redirected_output_is_utf8(run):
    Path("greek.csv").write_text("Σ,Ω\n0.9,0.1\n", "utf-8")
    command = [sys.executable, "-m", "pyclobe", "patterns", "greek.csv", "--weak"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Σ > Ω" in printed.decode()


def test_real_study_needs_no_trials_option(run, study_files, monkeypatch):
    monkeypatch.chdir(study_files / "ibre")
    out = run(
        "compare trials.csv.gz oscar_outputs.csv.gz --id ppt --where phase=test --stimulus abstim "
        "--response abresp --target rare --stimuli A,B,BC,C --anchor 0.5 --threshold 0.125"
    )[1]
    assert "90 of 2083 possible" in out
    assert "0.8164  0.0492     0.1344" in out


def test_explores_built_in_model_and_scores_it_per_participant(run):
    run("demo --copy example")
    design = "--stimulus stimulus --target rare --stimuli A,B,BC,C --anchor 0.5 --threshold 0.125"
    schedule = "--schedule example/training.csv.gz --cues A,B,C --outcome AB=common,AC=rare"
    assert run(f"explore NNCAG {schedule} {design} --evaluations 80 --seed 1 -o m.parquet")[0] == 0
    scoring = "--response response --aggregate participant --json"
    (row,) = json.loads(run(f"compare example/trials.csv.gz m.parquet {design} {scoring}")[1])
    model = pc.models.NNCAG(pc.demo.schedule(), stimuli=pc.demo.STIMULI, target="rare")
    search = pc.explore(model, thresholds=0.125, anchor=0.5, evaluations=80, seed=1)
    expected = pc.compare(
        pc.demo.people(), {"m": search}, thresholds=0.125, aggregate="participant"
    )
    assert row == expected.table.row(0, named=True) | {
        "aggregate": "participant",
        "per_participant": True,
    }


def test_explore_takes_scales_initial_points_and_stopping_rules(run):
    Path("start.csv").write_text("k;n\n0,25;2\n")
    bounds = "--bound n=1:3:integer --bound k=0.01:9:log --bound c=2 --initial-points start.csv"
    limits = "--evaluations 3 --time-limit 600 --noise keep"
    assert run(f"explore mine.py:model {bounds} {limits} --threshold 0.1 --seed 1 -o m.csv")[0] == 0
    assert (2, pytest.approx(0.25), 2) in pc.read_patterns("m.csv").witnesses[:, :3].rows()
    assert (
        "requires the people in --like"
        in run(f"explore mine.py:model {bounds} --weak --tolerance 1")[2]
    )
