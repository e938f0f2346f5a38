from itertools import product

import numpy as np
import pytest
from scipy import stats

import brute_force
import pyclobe as pc
from demo_study import FINISHED, HUMAN, OUTPUTS
from pyclobe.analysis import ceilings
from pyclobe.analysis.trial_noise import sample_binomial_proportions


def test_ceiling_of_real_study(study):
    assert study.ceilings().table.rows() == [
        ("oscar_outputs", 289 / 354, pytest.approx(0.8765, abs=1e-4), pytest.approx(7e-4, abs=5e-5))
    ]


@pytest.mark.parametrize("exact_up_to", [10**6, 0])
def test_ceiling_of_a_model_with_one_run(monkeypatch, exact_up_to):
    monkeypatch.setattr(ceilings, "_MAX_EXACT_OUTCOMES", exact_up_to)
    run, trials, rule = [0.8, 0.5, 0.3], [4, 2, 4], {"thresholds": (0.1, -0.1)}
    expected = sum(
        stats.binom.pmf(counts, trials, run).prod()
        for counts in product(*(range(n + 1) for n in trials))
        if brute_force.pattern(np.divide(counts, trials), **rule)
        == brute_force.pattern(run, **rule)
    )
    people = {"A": [1, 0.25, 0.5], "B": [0.5, 0.5, 1], "C": [0.25, 0, 1]}
    result = pc.compare(
        people, {"m": [run]}, thresholds=0.1, trials=dict(zip("ABC", trials, strict=True))
    )
    _, alpha, ceiling, p = result.ceilings().table.row(0)
    assert (alpha, ceiling) == (1 / 3, pytest.approx(expected, abs=1e-9 if exact_up_to else 0.004))
    assert p == pytest.approx(stats.binom.cdf(1, 3, ceiling))


@pytest.mark.parametrize("max_value", [12, 40, 300])
def test_trial_noise_is_binomial(max_value):
    probabilities, trials = [0.5, 0, 1, 0.03, 0.7], [0, 5, max_value, max_value, 3]
    drawn = sample_binomial_proportions(
        np.tile(probabilities, (20_001, 1)), np.tile(trials, (20_001, 1)), np.random.default_rng(1)
    )
    assert (drawn[:, :3] == probabilities[:3]).all()
    for proportions, n, probability in zip(drawn.T[3:], trials[3:], probabilities[3:], strict=True):
        seen = np.bincount(np.rint(proportions * n).astype(int), minlength=n + 1) / len(proportions)
        assert seen == pytest.approx(stats.binom.pmf(range(n + 1), n, probability), abs=0.012)
    assert abs(np.corrcoef(drawn.T[3:])[0, 1]) < 0.03


def test_ceilings_note_names_skipped_model():
    result = pc.compare(HUMAN, {"raw": OUTPUTS["attention"], "OSCAR": FINISHED})
    assert "'OSCAR'" in result.ceilings().notes[0]
