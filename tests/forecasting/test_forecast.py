import math
import pickle
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import pyclobe as pc
from pyclobe.forecasting.discovery import Discovery, _find_quantile


def discovery(n, k, alpha, discount):
    return Discovery(*np.array([[alpha + k * discount], [alpha + n], [discount], [1.0]]))


def simulate_chain(n, k, alpha, discount, m):
    """The exact distribution of the number of new patterns."""
    probabilities = np.eye(1, m + 1)[0]
    for i in range(m):
        step = probabilities * (alpha + discount * (k + np.arange(m + 1))) / (alpha + n + i)
        probabilities = probabilities - step + np.roll(step, 1)
    return probabilities


def test_gene_library():
    library = discovery(959, 473, 46.3, 0.67)
    assert library.compute_unseen_mass() == pytest.approx(0.3613, abs=5e-5)
    assert library.compute_expected_new(959) == pytest.approx(307.110, abs=5e-4)
    assert [library.compute_new_quantile(959, p) for p in (0.025, 0.975)] == [272, 343]


@pytest.mark.parametrize("m", [1, 30, 2000])
@pytest.mark.parametrize(
    "state",
    [
        (354, 90, 5.05, 0.56),
        (5, 3, 1, 0.9),
        (50, 9, 3, 1e-12),
        (100, 60, 200, -2),
        (20, 15, 57, -3),
    ],
)
def test_closed_forms_match_the_chain(state, m):
    exact, found = simulate_chain(*state, m), discovery(*state)
    assert found.compute_expected_new(m) == pytest.approx(exact @ np.arange(m + 1), rel=1e-8)
    for p in (0.025, 0.975):
        quantile = exact.cumsum().searchsorted(p)
        assert found.compute_new_quantile(m, p) == pytest.approx(
            quantile, abs=1 + 0.1 * (state[0] < 10) * m
        )


@given(
    st.lists(st.sampled_from([0, 0, 1, 2, 1000]), min_size=1, max_size=300).filter(any),
    st.floats(0.001, 0.999) | st.just(0.5),
    st.floats(0, 1000),
    st.floats(0, 1000),
)
def test_quantile_is_independent_of_initial_estimate(weights, probability, mean, spread):
    up_to = np.cumsum(weights) / sum(weights)
    found = _find_quantile(up_to.item, probability, len(up_to) - 1, mean, spread)
    assert found == up_to.searchsorted(probability)


@pytest.mark.parametrize("universal", [None, 2371])
def test_equally_likely_patterns_are_not_overpredicted(universal):
    rng, errors = np.random.default_rng(1), []
    for counts in rng.multinomial(354, np.full(300, 1 / 300), 40):
        expected = pc.forecast(counts, universal=universal).new_patterns(5 * 354).expected
        errors.append(expected - (counts == 0).sum())
    assert abs(np.mean(errors)) < 40  # of about 92; a fit to all the patterns is off by over 200


def test_real_experiment(real_people):
    outlook = pc.forecast(real_people)
    assert outlook.good_turing == 54 / 354
    assert outlook.unseen == pytest.approx(54 / 354, abs=0.005)
    assert "rare patterns" in outlook.method in repr(outlook)
    assert (
        outlook == pc.forecast(real_people.counts.tolist()) == pickle.loads(pickle.dumps(outlook))
    )
    needed = outlook.rows_needed(0.9)
    gains = np.diff([outlook.new_patterns(needed + i).expected for i in (-1, 0, 1)])
    assert gains[0] > 0.1 >= gains[1]
    assert (outlook.rows_needed(0.5), outlook.rows_needed(1)) == (0, math.inf)


@settings(max_examples=60)
@given(
    st.lists(st.integers(1, 3) | st.integers(1, 10**7), min_size=1, max_size=30),
    st.none() | st.integers(0, 50) | st.just(10**400),
    st.sampled_from([1, 100, 10**9]),
)
def test_forecasts_are_coherent_and_never_pass_the_universal_set(counts, capacity, m):
    outlook = pc.forecast(counts, universal=None if capacity is None else len(counts) + capacity)
    low, high = outlook.unseen_interval
    new = outlook.new_patterns(m)
    assert 0 <= low <= outlook.unseen <= high <= 1
    assert 0 <= new.low <= new.expected <= new.high <= min(m, m if capacity is None else capacity)
    assert outlook.new_patterns(1).expected == pytest.approx(outlook.unseen, rel=1e-6)


@pytest.mark.parametrize(
    "weights", [np.ones(300), np.arange(1, 2000) ** -1.2], ids=["uniform", "Zipf"]
)
def test_intervals_cover_where_the_process_is_wrong(weights):
    rng, probabilities, hits = np.random.default_rng(1), weights / weights.sum(), []
    for _ in range(30):
        counts = rng.multinomial(400, probabilities)
        outlook = pc.forecast(counts, universal=2371)
        (low, high), new = outlook.unseen_interval, outlook.new_patterns(400)
        found = np.count_nonzero(rng.multinomial(400, probabilities)[counts == 0])
        hits.append([low <= probabilities[counts == 0].sum() <= high, new.low <= found <= new.high])
        assert high - low < 0.2
    assert np.mean(hits, 0).min() >= 0.9


def test_observed_curve_is_the_mean_over_subsets():
    curve = pc.forecast([4, 2, 1, 1]).curve(3)
    observed = curve.filter(kind="observed")
    expected = [np.mean([len(set(s)) for s in combinations("aaaabbcd", r)]) for r in range(1, 9)]
    assert observed["patterns"].to_list() == pytest.approx(expected)
    assert curve["rows"].to_list() == list(range(1, 12))
    assert curve["patterns"].is_sorted()


@pytest.mark.parametrize(
    ("found", "options", "message"),
    [
        ([], {}, "found"),
        ([0.5, 0.5], {}, "found"),
        (pc.orderings(2), {}, "no counts"),
        ([1, 1, 1], {"universal": 2}, "3 patterns were seen"),
        ([1], {"level": 95}, "level"),
    ],
)
def test_rejects_invalid_input(found, options, message):
    with pytest.raises(ValueError, match=message):
        pc.forecast(found, **options)
