import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

import brute_force
import pyclobe as pc
from pyclobe.universal import assignments, enumeration, scales, unlabelled_orders

T = (0.1, -0.1)
chunk_sizes = st.sampled_from([50, 4194304])


@pytest.fixture(params=[True, False], ids=["default", "no brute force"])
def use_each_algorithm(request, monkeypatch):
    if not request.param:
        monkeypatch.setattr(enumeration, "SMALL_INPUT_CELLS", 0)


@pytest.mark.usefixtures("use_each_algorithm")
@given(
    st.lists(brute_force.values, min_size=1, max_size=7), st.data(), brute_force.rules, chunk_sizes
)
def test_one_scale_matches_brute_force(scale, data, rule, chunk_size):
    k = data.draw(st.integers(1, int(math.log(3000, len(scale))) if scale[1:] else 14))
    expected = brute_force.universe([scale] * k, **rule)
    found = pc.brutes(scale, k, **rule, chunk_size=chunk_size)
    assert brute_force.cells(found.inequality_matrices) == expected
    assert found.n == pc.brutes(scale, k, **rule, return_matrices=False).n == len(expected)


@pytest.mark.usefixtures("use_each_algorithm")
@given(
    st.lists(st.lists(brute_force.values, min_size=1, max_size=5), min_size=1, max_size=5),
    brute_force.rules,
    st.booleans(),
    chunk_sizes,
)
def test_scale_per_stimulus_matches_brute_force(stimulus_scales, rule, by_search, chunk_size):
    with pytest.MonkeyPatch.context() as patch:
        if by_search:
            patch.setattr(assignments, "_MAX_ASSIGNMENTS_WITHOUT_ESTIMATE", 0)
            patch.setattr(assignments, "_ASSIGNMENTS_PER_PATTERN", 0)
            patch.setattr(scales, "_MAX_PAIRS_WITHOUT_BISECTION", 0)
        found = pc.brutes(dict(enumerate(stimulus_scales)), **rule, chunk_size=chunk_size)
    assert brute_force.cells(found.inequality_matrices) == brute_force.universe(
        stimulus_scales, **rule
    )


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(1, 25)), min_size=1, max_size=3),
    st.integers(0, 4),
)
def test_scale_compression_preserves_patterns(stretches, threshold):
    scale = np.cumsum([step for step, length in stretches for _ in range(length)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unlabelled_orders, "_shorten_scale", lambda first_tie, k: first_tie)
        expected = pc.brutes(scale, 5, threshold)
    assert pc.brutes(scale, 5, threshold) == expected


@pytest.mark.parametrize("thresholds", [T, (0.3, 0.1)])
def test_keys_of_several_words(thresholds):
    all_patterns = pc.imac(list(product([0, 1], repeat=14)), thresholds)
    found = pc.brutes([0, 1], 14, thresholds)
    assert brute_force.cells(found.inequality_matrices) == sorted(
        set(brute_force.cells(all_patterns))
    )


def test_many_assignments_that_give_few_long_keys():
    all_patterns = pc.patterns(torch.cartesian_prod(*[torch.arange(4)] * 9), (2.5, -3.5))
    found = pc.brutes(range(4), 9, (2.5, -3.5))
    expected = sorted(brute_force.cells(all_patterns.inequality_matrices))
    assert brute_force.cells(found.inequality_matrices) == expected


def test_scale_that_all_ties_has_one_pattern_however_many_stimuli():
    assert brute_force.cells(pc.brutes([0, 1], 40, 5).inequality_matrices) == [(0,) * 780]


def test_float32_scale_keeps_its_own_tolerance():
    assert pc.brutes(torch.linspace(0, 1, 11), 5, T) == pc.brutes(np.linspace(0, 1, 11), 5, T)


@pytest.mark.parametrize("k", range(1, 5))
def test_orderings_are_all_that_values_can_give(k):
    semiorders = brute_force.universe([range(10)] * k, thresholds=(2, -2))
    weak = brute_force.universe([range(k)] * k, thresholds=(0, 0))
    assert brute_force.cells(pc.orderings(k).inequality_matrices) == semiorders
    assert brute_force.cells(pc.orderings(k, "weak").inequality_matrices) == weak


@pytest.mark.parametrize(
    ("values", "k", "count"),
    [(11, 12, 449989909383), (101, 10, 14050842303), (2, 200, 2**200 - 1)],
)
def test_counts_sets_too_large_to_enumerate(values, k, count):
    found = pc.brutes(np.linspace(0, 1, values), k, T, return_matrices=False)
    assert (found.n, found.inequality_matrices) == (count, None)


def test_fine_scales_allow_every_ordering():
    assert pc.brutes(range(5000), 9, 50, return_matrices=False).n == pc.semiorders(9)
    assert pc.brutes(range(5000), 9, ordering="weak", return_matrices=False).n == pc.fubini(9)


def test_anchor_among_twelfths():
    twelfths = [i / 12 for i in range(13)]
    found = pc.brutes({"anchor": [0.5]} | dict.fromkeys("ABCD", twelfths), thresholds=0.125)
    assert (found.n, found.stimuli) == (2083, ("anchor", "A", "B", "C", "D"))


def test_permutations_keep_the_order_and_repeats_of_the_scale():
    found = pc.brutes([1, 0, 1], 3, T, return_permutations=True)
    assert found.permutations.tolist() == [list(row) for row in product([1, 0, 1], repeat=3)]
    assert found.permutations.dtype == torch.float64


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pc.brutes(range(11), 30, (2, -1), return_matrices=False), "limit of 50000000"),
        (lambda: pc.brutes(range(11), 12, 1), "449989909383 x 12 x 12"),
        (lambda: pc.brutes(range(99), 7, 1, return_permutations=True), "return_permutations"),
        (lambda: pc.brutes({"A": [0], "B": [1]}, 3, T), "2 scales"),
        (lambda: pc.brutes([0, 1], 101, (2, -1)), "limit of 100 "),
        (lambda: pc.orderings(10**9), "limit of 1000"),
        (lambda: pc.semiorders(10**9), "limit"),
    ],
)
def test_rejects_work_past_a_limit(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_size_limit_can_be_changed(monkeypatch):
    monkeypatch.setenv("PYCLOBE_MAX_GIB", "0.01")
    with pytest.raises(ValueError, match="limit of 0.01 GiB"):
        pc.orderings(7)


@given(st.integers(1, 60), st.integers(1, 60))
def test_stirling_numbers_follow_their_recurrence(n, k):
    assert pc.stirling2(n, k) == k * pc.stirling2(n - 1, k) + pc.stirling2(n - 1, k - 1)


@given(st.integers(0, 5), st.integers(0, 6))
def test_fubini_counts_rankings(k, levels):
    ranks = product(range(levels), repeat=k)
    assert pc.fubini(k, levels) == sum(set(r) == set(range(len(set(r)))) for r in ranks)
