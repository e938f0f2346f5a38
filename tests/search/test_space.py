from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given, strategies as st
from matplotlib.figure import Figure

import pyclobe as pc
from pyclobe.search.space import ParameterRange


def record_parameters(bounds, **options):
    rows = []
    search = pc.explore(
        lambda p: rows.append(p.copy()) or p,
        bounds,
        0.1,
        **{"evaluations": 600, "seed": 1} | options,
    )
    return search, np.vstack(rows)


def test_fixed_integer_and_log_parameters():
    search, rows = record_parameters({"c": 2, "n": (1, 4, "integer"), "k": (1e-3, 1e3, "log")})
    assert (set(rows[:, 0]), set(rows[:, 1])) == ({2}, {1, 2, 3, 4})
    assert (rows[:, 2].min(), rows[:, 2].max()) == (1e-3, 1e3)
    assert search.witnesses.columns[:3] == ["c", "n", "k"]
    assert search.plot_slice("n", "k", Figure().subplots()).get_ylabel() == "log10 k"


@pytest.mark.parametrize(
    ("bound", "expected"),
    [((1e-3, 1e3), 0.1), ((1e-3, 1e3, "log"), 5 / 6), ((98, 102, "integer"), 0.4)],
)
def test_volumes_are_measured_on_the_parameters_scale(bound, expected):
    search = pc.explore(lambda p: p, {"limit": 100, "x": bound}, 0.01, evaluations=30_000, seed=1)
    _, _, low, high = search.volumes.filter(label="s1 > s2").row(0)
    assert low - 0.01 < expected < high + 0.01


def test_wide_positive_bounds_find_the_patterns_of_log_units():
    def compute_ratios(parameters):
        a, b = parameters.T
        return np.c_[a / (a + 1e-3), b / (b + 1e-3), a / (a + b), np.full(len(a), 0.5)]

    explore = partial(pc.explore, thresholds=0.1, evaluations=20_000, seed=1)
    in_log_units = explore(lambda p: compute_ratios(10**p), dict.fromkeys("ab", (-6, 3)))
    assert in_log_units in explore(compute_ratios, dict.fromkeys("ab", (1e-6, 1e3)))


@given(
    st.sampled_from([(-3, 7), (1e-6, 1e3), (0.5, 20, "log"), (-2, 5, "integer")]), st.floats(0, 1)
)
def test_coordinates_invert_values(bound, coordinate):
    parameter = ParameterRange.from_bound("x", bound)
    values = parameter.to_values(np.array([coordinate]))
    assert parameter.to_values(parameter.to_coordinates(values)) == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize(
    "points",
    [
        {"y": 0.4, "x": 0.3},
        [{"x": 0.3, "y": 0.4}],
        pl.DataFrame({"y": [0.4], "x": [0.3]}),
        [[0.3, 0.4]],
    ],
)
def test_initial_point_finds_a_pattern_of_no_volume(points):
    def detect_point(p):
        return np.c_[(abs(p - [0.3, 0.4]) < 1e-12).all(1), np.zeros(len(p))]

    explore = partial(pc.explore, detect_point, dict.fromkeys("xy", (0, 1)), 0.1, seed=1)
    without = explore(evaluations=300)
    assert without.n == 1
    assert explore(evaluations=300, initial_points=points).n == 2
    assert explore(evaluations=400, initial_points=points, resume=without).n == 2


@pytest.mark.parametrize(
    ("bounds", "options", "message"),
    [
        ({"x": 1, "y": 2}, {}, "fixes every parameter"),
        ({"x": (0, 1, "log")}, {}, "above 0"),
        ({"x": (0, 1.5, "integer")}, {}, "whole numbers"),
        ({"x": (0, 1, "square")}, {}, "'log' or 'integer'"),
        ({"x": (0, 1)}, {"initial_points": {"x": [2]}}, "2, which is not in x 0 to 1"),
        ({"x": (0, 1)}, {"initial_points": {"z": [0]}}, "no column 'x'"),
        ({"x": (0, 1)}, {"tolerance": 0.1}, "requires the people"),
        ({"x": (0, 1)}, {"time_limit": 0}, "above 0"),
        ({"x": (0, 1)}, {"noise": "none"}, "'average' or 'keep'"),
    ],
)
def test_rejects_invalid_input(bounds, options, message):
    with pytest.raises(ValueError, match=message):
        pc.explore(abs, bounds, 0.1, **options)
