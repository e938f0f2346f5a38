import math

import numpy as np
import pytest
from scipy import stats

import pyclobe as pc
from demo_study import DEMO, HUMAN, OUTPUTS


def test_contrasts_of_real_study(study):
    rows = {row[1]: row[2:] for row in study.contrasts.filter(first="oscar_patterns").rows()}
    close, far = rows["oscar_outputs"], rows["oscar_no_attention_patterns"]
    assert close[:6] == pytest.approx((-0.0098, -0.023, -0.002, 0.0198, 0.009, 0.038), abs=0.001)
    assert far[:6] == pytest.approx((-0.4547, -0.487, -0.419, 0.655, 0.604, 0.703), abs=0.003)
    assert (close[6], far[6]) == (pytest.approx(1 / 64), pytest.approx(3e-70, rel=0.1, abs=0))
    assert study.verdict.endswith('Run more evaluations of "oscar_outputs".')


def test_mcnemars_p_and_the_people_table():
    result = pc.compare(HUMAN, OUTPUTS)
    assert result.people["ppt"].to_list() == list(DEMO.ids)
    for first, second, p in result.contrasts["first", "second", "p"].rows():
        a, b = result.people[first], result.people[second]
        assert p == pytest.approx(stats.binomtest((a & ~b).sum(), (a != b).sum()).pvalue)
    assert (
        "within sampling noise"
        in pc.compare(
            HUMAN, {"all": OUTPUTS["attention"], "most": OUTPUTS["attention"][:1300]}
        ).verdict
    )


def test_interval_of_g_covers_for_a_flexible_model():
    rng, all_patterns = np.random.default_rng(3), pc.orderings(5).inequality_matrices
    probabilities, n, weight = rng.dirichlet(np.full(2371, 0.08)), 354, 0.1
    model = np.argsort(-probabilities * rng.lognormal(0, 2, 2371))[:600]
    unobserved = (1 - probabilities) ** n
    alpha, beta = probabilities[model].sum(), unobserved[model].sum() / unobserved.sum()
    g, covered = math.sqrt(weight * (1 - alpha) ** 2 + (1 - weight) * beta**2), []
    for counts in rng.multinomial(n, probabilities, 100):
        human = pc.PatternSet(all_patterns[counts > 0], counts=counts[counts > 0])
        row = pc.compare(human, {"m": all_patterns[model]}, 2371, weight).table.row(0, named=True)
        covered.append(
            [
                row["gdistance_low"] <= g <= row["gdistance_high"],
                row["beta_low"] <= beta <= row["beta_high"],
            ]
        )
    assert np.mean(covered, 0).min() >= 0.9


def test_verdict_quotes_the_table_of_contrasts():
    result = pc.compare(pc.demo.people(), pc.demo.MODELS, thresholds=0.125)
    _, _, lead, low, high, *_ = result.contrasts.row(0)
    assert f"{-lead:.3f}, 95% interval {-high:.3f} to {-low:.3f}" in result.verdict
