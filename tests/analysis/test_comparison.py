import math
import pickle
from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import psp
import pytest
import torch
from hypothesis import given, settings, strategies as st
from scipy import stats

import brute_force
import pyclobe as pc
from pyclobe.analysis import misses

PEOPLE = pl.DataFrame(
    {"A": [0.9, 0.8, 0.1, 0.5, 0.9], "B": [0.5] * 5, "C": [0.1, 0.2, 0.9, 0.5, 0.0]}
)
OUTPUTS = pl.DataFrame({"A": [0.9, 0.9, 0.2], "B": [0.5, 0.5, 0.2], "C": [0.1, 0.2, 0.9]})
HUMAN = pc.patterns(PEOPLE, 0.1)
SEMIORDERS = pc.orderings(3).inequality_matrices


@pytest.mark.parametrize(
    "model",
    [
        OUTPUTS,
        pd.DataFrame({"C": OUTPUTS["C"], "ppt": "p1", " a": OUTPUTS["A"], "B": OUTPUTS["B"]}),
        OUTPUTS.to_numpy(),
        pc.imac(OUTPUTS, 0.1),
        pc.patterns(OUTPUTS["B", "C", "A"], 0.1),
        psp.PSPResult(pc.imac(OUTPUTS, 0.1)[1:], torch.tensor([2, 1]), 3),
    ],
    ids=type,
)
def test_every_model_type_has_equal_scores(model):
    row = pc.compare(HUMAN, {"m": model}, weight=0.3).table.row(0, named=True)
    low, high = stats.binomtest(3, 5).proportion_ci()
    g = math.sqrt(0.3 * 0.4**2 + 0.7 / 16**2)
    expected = {"model": "m", "patterns": 2, "alpha": 0.6, "beta": 1 / 16, "gdistance": g}
    expected |= {"outside": 0, "failed": 0, "alpha_low": low, "alpha_high": high}
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_failed_runs_are_excluded_with_a_warning():
    outputs = torch.cat([OUTPUTS.to_torch(), torch.full((2, 3), math.nan)])
    marked = torch.cat([pc.imac(OUTPUTS, 0.1), torch.full((2, 3, 3), 99)])
    for model in [outputs, marked, pc.imac(outputs, 0.1)]:
        with pytest.warns(UserWarning, match="2 failed runs"):
            assert pc.compare(HUMAN, {"m": model}).table["patterns", "failed"].row(0) == (2, 2)
    assert "outside  failed" in repr(pc.compare(HUMAN, {"m": pc.PatternSet(marked)}))


@pytest.mark.parametrize(("ordering", "size"), [("semiorder", 183), ("weak", 75)])
def test_default_universal_set_is_the_one_that_the_rule_implies(ordering, size):
    human = pc.patterns([[1.001, 2, 3, 4]], 0.1, ordering)
    anything = {"m": brute_force.matrices(list(product([-1, 0, 1], repeat=6)), 4)}
    result = pc.compare(human, anything)
    assert result == pc.compare(human, anything, pc.orderings(4, ordering))
    assert result.table["patterns", "beta", "outside"].row(0) == (729, 1, 729 - size)


@settings(max_examples=25)
@given(st.lists(st.sets(st.integers(0, 18), min_size=1), min_size=1, max_size=6))
def test_crossovers_name_the_best_model_at_every_weight(subsets):
    models = {f"m{i}": SEMIORDERS[sorted(subset)] for i, subset in enumerate(subsets)}
    ranges = pc.compare(HUMAN, models).crossovers
    assert (ranges["weight_from"].min(), ranges["weight_to"].max()) == (0, 1)
    assert set(ranges["weight_from"]) - {0} == set(ranges["weight_to"]) - {1}
    for name, start, end in ranges.rows():
        for weight in (start, (start + end) / 2, end):
            g = {key: pc.gdistance(HUMAN, m, 19, weight).gdistance for key, m in models.items()}
            assert g[name] == pytest.approx(min(g.values()))


def test_misses(monkeypatch):
    monkeypatch.setattr(misses, "_DISTANCES_PER_CHUNK", 1)
    result = pc.compare(
        HUMAN,
        {"m": pc.patterns(OUTPUTS["C", "B", "A"], 0.1), "all": SEMIORDERS, "none": SEMIORDERS[:0]},
    )
    assert result.misses("m").rows() == [
        ("C > B > A", 1, 0.2, "C > A ~ B", 1),
        ("A ~ B ~ C", 1, 0.2, "C > A ~ B", 2),
    ]
    assert result.table.filter(model="none")["alpha_low"].item() == 0
    assert result.people.row(2) == (2, "C > B > A", False, True, False)
    assert result.misses("all").is_empty()
    assert result.misses("none").row(0) == ("A > B > C", 3, 0.6, None, None)


def test_results_print_as_text_and_pickle():
    result = pc.compare(HUMAN, {"<b>m</b>": OUTPUTS})
    assert "&lt;b&gt;m" in result._repr_html_()
    assert pickle.loads(pickle.dumps(result)) == result != pc.compare(HUMAN, {"m": OUTPUTS})


@pytest.mark.parametrize(
    ("human", "models", "message"),
    [
        (HUMAN, {"m": OUTPUTS["A", "B"]}, "model 'm' has no column 'C'"),
        (HUMAN, {"m": pc.patterns(OUTPUTS, 0.2)}, "rules differ"),
        (HUMAN, [OUTPUTS], "dict from names"),
        (PEOPLE, {"m": OUTPUTS}, "patterns\\(data"),
        (pc.patterns(PEOPLE, (0.2, -0.1)), {"m": OUTPUTS}, "universal= is needed"),
    ],
)
def test_rejects_invalid_input(human, models, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pc.compare(human, models)


@pytest.mark.parametrize("counts", [(3, 2, 1, 1), (1, 1), (4, 2)])
def test_split_halves_follow_the_distribution_over_all_splits(counts):
    people = np.arange(len(counts)).repeat(counts)
    exact = Counter()
    for half in combinations(range(len(people)), len(people) // 2):
        model, rest = set(people[list(half)]), np.delete(people, half)
        alpha = np.isin(rest, list(model)).mean()
        beta = len(model - set(rest)) / (19 - len(set(rest)))
        exact[alpha, beta, round(math.sqrt(0.3 * (1 - alpha) ** 2 + 0.7 * beta**2), 9)] += 1
    human = pc.PatternSet(SEMIORDERS[: len(counts)], counts=torch.tensor(counts))
    zone = pc.split_half(human, 19, weight=0.3, seed=1)
    drawn = Counter(zone.table.with_columns(pl.col("gdistance").round(9)).rows())
    expected = {scores: split_count / exact.total() for scores, split_count in exact.items()}
    assert {scores: n / 10_000 for scores, n in drawn.items()} == pytest.approx(expected, abs=0.02)
    assert zone == pc.split_half(human, 19, weight=0.3, seed=1)


def test_real_zone_of_adequacy(real_people):
    zone = pc.split_half(real_people, seed=1)
    assert zone.table.mean().row(0) == pytest.approx((0.789, 0.0155, 0.150), rel=0.006)
    _, low, _, high, least, max_value = zone.summary().row(2)
    assert (low, high) == pytest.approx((0.112, 0.192), abs=0.002)
    assert least < low < high < max_value
    assert [
        zone.judge(*point) for point in [(0.8, 0.015), (0.7, 0.015), (0.9, 0.05), (0.9, 0.015)]
    ] == [
        "is inside the zone",
        "is outside the zone, with too low an alpha",
        "is outside the zone, with too high a beta",
        "is better than the zone, with a higher alpha",
    ]


def test_many_people_with_common_patterns_predict_each_other():
    human = pc.PatternSet(SEMIORDERS[:3], counts=torch.tensor([70_000, 29_999, 1]))
    assert set(pc.split_half(human, 19, 100, seed=1).table["beta"]) == {0, 1 / 17}


@pytest.mark.parametrize(
    ("name", "patterns", "people", "by_count", "by_set"),
    [
        (
            "oscar_outputs.csv.gz",
            149,
            289,
            (109, 0.1341608670),
            (11, 98, math.hypot(65 / 354, 98 / 1993) / 2**0.5),
        ),
        ("oscar_patterns.csv", 188, 296, (143, 0.1240451531), (14, 129, 0.1245665753)),
        ("oscar_no_attention_patterns.csv", 37, 64, (23, 0.5793121453), (6, 17, 0.5792996672)),
    ],
)
def test_real_models(real_people, study_files, name, patterns, people, by_count, by_set):
    model = pc.read_patterns(study_files / "ibre" / name, 0.125)
    plain = pc.gdistance(real_people, model, 2371)
    assert (model.n, plain.alpha, plain.beta) == (patterns, people / 354, by_count[0] / 2281)
    assert plain.gdistance == pytest.approx(by_count[1], abs=1e-10)
    table = pc.compare(real_people, study_files / "ibre" / name).table
    assert table["outside", "beta"].row(0) == (by_set[0], by_set[1] / 1993)
    assert table["gdistance"].item() == pytest.approx(by_set[2], abs=1e-10)
