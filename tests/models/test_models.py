import json
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import torch

import pyclobe as pc

RECORDS = Path(__file__).parents[1] / "data" / "catlearn" / "catlearn-1.1.jsonl"
CASES = [json.loads(line) for line in RECORDS.read_text().splitlines()]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
OUTCOMES = {"AB": "x", "AC": "y", "BD": "z", "D": "x"}


def create_model(name, orders, outcome=OUTCOMES, stimuli=("A", "BC", "CD"), target="x"):
    trials = {
        "ppt": [i for i, order in enumerate(orders) for _ in order],
        "shown": list(chain(*orders)),
    }
    cues = sorted(set("".join([*outcome, *stimuli])))
    schedule = pc.read_schedule(trials, stimulus="shown", cues=cues, outcome=outcome)
    return pc.models.BUILT_IN[name](schedule, stimuli=stimuli, target=target)


def draw_parameters(model, count):
    lows, highs = np.array([*model.bounds.values()]).T
    return np.random.default_rng(1).uniform(lows, (lows + highs) / 2, (count, len(lows)))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", pc.models.BUILT_IN)
def test_matches_catlearn(name, device):
    cases = [case for case in CASES if case["model"] == name]
    assert len(cases) >= 10
    for case in cases:
        for target, expected in case["expected"].items():
            model = create_model(name, [case["order"]], case["outcome"], case["stimuli"], target)
            assert set(model.bounds) == set(case["parameters"])
            row = [case["parameters"][parameter] for parameter in model.bounds]
            outputs = model(torch.tensor([row], dtype=torch.float64, device=device), [0])
            assert outputs.device.type == device
            assert outputs[0].tolist() == pytest.approx(expected, rel=0, abs=1e-8)


@pytest.mark.parametrize("name", pc.models.BUILT_IN)
def test_batch_of_participants_equals_separate_models(name, monkeypatch):
    """The orders differ in length, and in which stimuli occur."""
    monkeypatch.setattr("pyclobe.models.base._CPU_BLOCK_ELEMENTS", 100)
    orders = [["AB", "AC", "BD"], ["D", "BD", "AC", "AC", "AB", "D"], ["BD", "AC", "D", "D"]]
    model = create_model(name, orders)
    parameters, indices = draw_parameters(model, 30), np.arange(30) % 3
    outputs = model(parameters, indices)
    for index, order in enumerate(orders):
        expected = create_model(name, [order])(parameters[indices == index], 0)
        torch.testing.assert_close(outputs[indices == index], expected, rtol=0, atol=1e-10)


def compute_exit_by_equations(
    order, outcome, stimuli, specificity, P, phi, shift, rate, exemplar_rate, bias
):
    def encode(stimulus):
        return np.array([*(cue in stimulus for cue in "ABC"), 1], float)

    exemplars, saliences = np.array([encode(s) for s in outcome]), np.array([1, 1, 1, bias])
    W, V = np.zeros((2, 4)), np.zeros((2, 4))

    def compute_gains(x):
        z = np.exp(-specificity * abs(exemplars - x) @ saliences)
        return x * saliences * np.exp(z @ V), z

    for stimulus in order:
        x, t = encode(stimulus), np.array([outcome[stimulus] == name for name in "xy"], float)
        g0, z = compute_gains(x)
        g = g0
        for step in range(11):
            n = np.linalg.norm(g, P)
            a = g / n
            e = t - (o := W @ (x * a))
            if step < 10:
                g = np.maximum(g + shift * (e @ W * x - a ** (P - 1) * (e @ o)) / n, 0)
        W += rate * np.outer(e, a)
        V += exemplar_rate * (g - g0) * g0 * z[:, None] * exemplars
    gains = [compute_gains(encode(stimulus))[0] for stimulus in stimuli]
    odds = np.exp([phi * W @ (g / np.linalg.norm(g, P)) for g in gains])
    return odds[:, 0] / odds.sum(1)


@pytest.mark.parametrize("P", [1, 1.001, 5])
def test_exit_follows_its_equations_at_the_bounds_of_p(P):
    """At P = 1, an absent cue has the term 0^0."""
    order, outcome = ["AB", "AB", "AC", "AB", "AC"], {"AB": "x", "AC": "y"}
    row = [2, P, 3, 0.4, 0.8, 0.3, 0.2]
    outputs = create_model("EXIT", [order], outcome, ["A", "BC"])([row], 0)
    assert outputs[0].tolist() == pytest.approx(
        compute_exit_by_equations(order, outcome, ["A", "BC"], *row), abs=1e-10
    )


def test_diverging_run_is_nan():
    model = create_model("DeltaRule", [["AB", "AC"] * 200])
    assert model([[1e3, 1], [0.1, 1]], 0).isnan().tolist() == [[True] * 3, [False] * 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model([[0.1]], 0), "columns 'rate', 'phi'"),
        (lambda model: model([[0.1, 1]], -1), "index from 0 to 119"),
        (lambda model: model([[0.1, 1]] * 3, [0, 1]), "each of the 3 rows"),
        (
            lambda model: type(model)(model.schedule, stimuli=["AD"], target="rare"),
            "'AD' cannot be spelled",
        ),
        (
            lambda model: type(model)(model.schedule, stimuli=["A"], target="odd"),
            "no outcome 'odd'",
        ),
        (lambda model: pc.explore(model, {"speed": (0, 1)}, 0.1), "no parameter 'speed'"),
        (lambda model: pc.explore(model, None, 0.1, participants=["x"]), "no participant id 'x'"),
        (lambda model: pc.explore(model, None, 0.1, stimuli=["B", "A"]), "its own stimuli"),
    ],
)
def test_rejects_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(pc.models.DeltaRule(pc.demo.schedule(), stimuli=["A", "B"], target="rare"))
