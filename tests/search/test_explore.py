import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from matplotlib.figure import Figure

import pyclobe as pc

SQUARE = {"x": (0, 1), "y": (0, 1)}
BOUNDS = pc.demo.BOUNDS["attention"]
HUMAN = pc.patterns(pc.demo.people(), 0.125)


def run_search(model=pc.demo.attention, **options):
    return pc.explore(model, BOUNDS, **{"like": HUMAN, "evaluations": 1500, "seed": 1} | options)


class RecordingModel:
    def __init__(self, model):
        self.model, self.inputs, self.outputs = model, [], []

    def __call__(self, parameters):
        rows = np.array(parameters.tolist())
        self.outputs.append(self.model(parameters))
        self.inputs.append(rows)
        return self.outputs[-1]


def test_identity_model_finds_every_semiorder():
    bounds = dict.fromkeys("abcde", (0, 1))
    result = pc.explore(lambda p: p, bounds, 0.1, evaluations=10_000, seed=1)
    assert (result.n, result in pc.orderings(5)) == (2371, True)
    assert "No new pattern turned up" in repr(result)
    assert "still turning up" in repr(pc.explore(lambda p: p, bounds, 0.1, evaluations=900))


@pytest.mark.parametrize("evaluations", [1, 3, 203, 1234])
@pytest.mark.parametrize("rule", [pc.Rule(0.125), pc.Rule(0.2, -0.05), pc.Rule(ordering="weak")])
def test_exactly_the_evaluated_points_count(evaluations, rule):
    rng = np.random.default_rng(1)
    model = RecordingModel(
        lambda p: np.where(
            p[:, 4:] > 0.9, np.nan, pc.demo.attention(p) + rng.normal(0, 0.02, (len(p), 4))
        )
    )
    result = pc.explore(model, BOUNDS, rule, evaluations=evaluations, seed=2, noise="keep")
    inputs, outputs = np.vstack(model.inputs), np.vstack(model.outputs)
    expected = pc.patterns(outputs[~np.isnan(outputs).any(1)], rule)
    assert len(inputs) == result.evaluations == evaluations == result.failed + result.counts.sum()
    assert result.to_polars().equals(expected.to_polars())
    assert set(result.witnesses.rows()) <= set(map(tuple, np.hstack([inputs, outputs])))
    assert torch.equal(pc.imac(result.witnesses[:, 5:], rule), expected.inequality_matrices)
    lows, highs = np.array([*BOUNDS.values()]).T
    assert ((lows <= inputs) & (inputs <= highs)).all()


def test_search_beats_20x_uniform_draws():
    draws = np.random.default_rng(1).uniform(*np.array([*BOUNDS.values()]).T, (30_000, 5))
    uniform = pc.compare(HUMAN, {"m": pc.demo.attention(draws)}).table.row(0, named=True)
    last = (result := run_search()).history.row(-1, named=True)
    assert last["patterns"] > uniform["patterns"]
    assert last["alpha"] >= uniform["alpha"]
    scored = pc.compare(HUMAN, {"m": result}).table.row(0, named=True) | {"evaluations": 1500}
    assert last == pytest.approx({name: scored[name] for name in last})


def test_volumes_come_from_uniform_draws():
    result = pc.explore(lambda p: p, SQUARE, 0.1, evaluations=30_000, seed=1)
    exact = {"s1 > s2": 0.405, "s2 > s1": 0.405, "s1 ~ s2": 0.19}
    for label, volume, low, high in result.volumes.rows():
        assert low < exact[label] < high < low + 0.06
        assert low < volume < high
    with pytest.raises(ValueError, match="not independent"):
        pc.forecast(result)


@pytest.mark.parametrize(
    ("model", "batched"),
    [
        (lambda p: torch.stack([p[:, 0], p[:, 1]], 1), True),
        (lambda p: p.clone().requires_grad_(), True),
        (lambda p: p.astype(np.float32), True),
        (lambda p: {"B": p[:, 1], "A": p[:, 0]}, True),
        (lambda p: pd.DataFrame({"note": "n", "B": p[:, 1], "A": p[:, 0]}), True),
        (lambda p: pl.DataFrame(p, ["A", "B"], orient="row"), True),
        (lambda row: [row[0], row[1]], False),
        (lambda row: {"B": row[1], "A": row[0]}, False),
    ],
)
def test_accepts_every_model_type(model, batched):
    model = RecordingModel(model)
    result = pc.explore(
        model, SQUARE, 0.1, stimuli=["A", "B"], anchor=0.5, evaluations=900, batched=batched, seed=1
    )
    assert (result.n, result.stimuli) == (19, ("anchor", "A", "B"))
    assert sum(len(np.atleast_2d(inputs)) for inputs in model.inputs) == result.evaluations == 900
    best = result.parameters("A > anchor > B")
    assert best["x"] > 0.6 > 0.4 > best["y"]


@pytest.mark.parametrize(
    "noise", [lambda shape: np.random.rand(*shape), lambda shape: torch.rand(shape).numpy()]
)
def test_seed_reproduces_noise_and_restores_global_generators(noise):
    before = np.random.get_state()[1].sum(), torch.get_rng_state()

    def add_noise(p):
        return pc.demo.attention(p) + noise((len(p), 4)) / 10

    assert run_search(add_noise).witnesses.equals(run_search(add_noise).witnesses)
    assert not run_search(add_noise).witnesses.equals(run_search(add_noise, seed=2).witnesses)
    assert before[0] == np.random.get_state()[1].sum()
    assert torch.equal(before[1], torch.get_rng_state())


def test_model_error_has_parameters_and_partial_result():
    def raise_at_bound(p):
        if (p[:, 4] == 1).any():
            raise ZeroDivisionError("no attention left")
        return pc.demo.attention(p)

    with pytest.raises(
        pc.ModelError, match=r"ZeroDivisionError \(no attention left\) at .*shift = 1.0$"
    ) as error:
        run_search(raise_at_bound)
    assert error.value.parameters["shift"] == 1
    assert error.value.found.n > 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: pc.explore(lambda p: p.T[:1], SQUARE, 0.1),
            r"shape \(1, 2\), not 2 rows .* at x = ",
        ),
        (lambda: pc.explore(lambda p: None, SQUARE, 0.1), "returned NoneType"),
        (lambda: run_search(lambda p: p[:, :3]), "has 3 columns"),
        (lambda: pc.explore(abs, {"x": (1, 0)}, 0.1), "the lower first"),
        (lambda: pc.explore(abs, {"x": (0, np.inf)}, 0.1), "finite"),
        (lambda: pc.explore(abs, SQUARE), "thresholds are needed"),
        (lambda: run_search(thresholds=0.2), "rules differ"),
        (
            lambda: pc.explore(abs, SQUARE, 0.125, resume=run_search(evaluations=9)),
            "bounds .* does not match",
        ),
    ],
)
def test_rejects_invalid_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_stimulus_may_share_its_name_with_a_parameter():
    result = pc.explore(abs, SQUARE, 0.1, stimuli=["x", "B"], evaluations=50, seed=1)
    assert result.select(["B", "x"]).witnesses.columns == ["x", "y", "B", "x output"]


def test_unnamed_outputs_require_explicit_order():
    people = pc.proportions(
        pc.demo.TRIALS, stimulus="stimulus", response="response", target="rare", anchor=0.5
    )
    like = pc.patterns(people, 0.125)
    with pytest.raises(ValueError, match="only sorted"):
        run_search(like=like)
    backwards = run_search(
        lambda p: pc.demo.attention(p)[:, ::-1], like=like, stimuli=pc.demo.STIMULI[::-1]
    )
    assert (
        pc.compare(like, {"m": backwards}).table["alpha"].item()
        == backwards.history["alpha"][-1]
        > 0.9
    )


def test_resumed_interrupt_equals_uninterrupted_search():
    model = RecordingModel(pc.demo.attention)

    def raise_keyboard_interrupt(p):
        if len(model.inputs) == 4:
            raise KeyboardInterrupt
        return model(p)

    with pytest.warns(UserWarning, match="was stopped"):
        part = run_search(raise_keyboard_interrupt)
    assert (part.interrupted, part.evaluations) == (True, len(np.vstack(model.inputs)))
    whole = run_search(resume=part)
    assert whole.witnesses.equals(run_search().witnesses)
    assert whole in run_search(resume=whole, evaluations=2000)


def test_checkpoint_resumes_after_process_exit(tmp_path):
    code = f"""
import os, time, pyclobe as pc
calls = []
def model(p):
    calls.append(time.sleep(0.2))
    return os._exit(9) if len(calls) == 5 else pc.demo.attention(p)
like = pc.patterns(pc.demo.people(), 0.125)
pc.explore(model, {BOUNDS}, like=like, evaluations=1500, seed=1, checkpoint="saved")
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    model = RecordingModel(pc.demo.attention)
    assert run_search(model, checkpoint=tmp_path / "saved").witnesses.equals(run_search().witnesses)
    assert len(np.vstack(model.inputs)) < 1300


def test_loads_format_1_checkpoint_and_preserves_other_files(tmp_path):
    saved = shutil.copy(
        Path(__file__).parents[1] / "data" / "archive-1" / "checkpoint.npz", tmp_path
    )
    model = RecordingModel(abs)
    assert pc.explore(model, SQUARE, 0.1, evaluations=700, checkpoint=saved).counts.sum() == 700
    assert len(np.vstack(model.inputs)) == 200 + 3  # one for each stored witness
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(ValueError, match="as a checkpoint"):
        run_search(checkpoint=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("name", ["found.csv", "found.parquet"])
def test_witnesses_round_trip_through_files(tmp_path, name):
    pc.write_patterns(result := run_search(), tmp_path / name)
    assert pc.read_patterns(tmp_path / name).witnesses.equals(result.witnesses)


@pytest.mark.parametrize(
    "start", [None, *sorted({"spawn", multiprocessing.get_all_start_methods()[0]})]
)
def test_executors_give_the_serial_result(start):
    with (
        ProcessPoolExecutor(2, multiprocessing.get_context(start))
        if start
        else ThreadPoolExecutor(2) as pool
    ):
        assert run_search(executor=pool).witnesses.equals(run_search().witnesses)


def test_dask_cluster_gives_the_serial_result(dask_executor):
    assert run_search(executor=dask_executor, evaluations=800).witnesses.equals(
        run_search(evaluations=800).witnesses
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_model_gets_float64_on_its_device(device):
    seen = set()
    result = pc.explore(
        lambda p: seen.add((p.device.type, p.dtype)) or p,
        SQUARE,
        0.1,
        evaluations=400,
        device=device,
    )
    assert (seen, result.n) == ({(device, torch.float64)}, 3)


def test_plots():
    result = pc.explore(lambda p: p[:, 1:], {"z": (0, 1)} | SQUARE, 0.1, evaluations=400, seed=1)
    assert result.plot(Figure().subplots()).lines[0].get_xydata()[-1].tolist() == [400, 3]
    ax = result.plot_slice("x", "y", Figure().subplots(), points=5)
    legend = ax.get_legend()
    colours = {
        t.get_text(): h.get_facecolor()
        for t, h in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }
    assert tuple(ax.images[0].get_array()[0, -1]) == colours["s1 > s2"]
