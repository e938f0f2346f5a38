from itertools import product

import pytest
from hypothesis import given, settings, strategies as st

import brute_force
import pyclobe as pc

SCALES = st.lists(brute_force.values, min_size=1, max_size=5)


@settings(max_examples=300)
@given(SCALES, brute_force.values, st.integers(1, 4), st.integers(0, 4), brute_force.rules)
def test_anchored_count_matches_brute_force(scale, anchor, k, index, rule):
    each = [scale] * k
    each.insert(index, [anchor])
    counted = pc.brutes(dict(enumerate(each)), **rule, return_matrices=False)
    assert counted.n == len(brute_force.universe(each, **rule))


@given(st.lists(SCALES, min_size=2, max_size=4), brute_force.rules)
def test_membership_matches_brute_force(each, rule):
    k = len(each)
    all_patterns = list(product([-1, 0, 1], repeat=k * (k - 1) // 2))
    counted = pc.brutes(dict(enumerate(each)), **rule, return_matrices=False)
    is_inside = counted.contains(brute_force.matrices(all_patterns, k)).tolist()
    inside = [cells for cells, is_so in zip(all_patterns, is_inside, strict=True) if is_so]
    assert inside == brute_force.universe(each, **rule)


@pytest.mark.parametrize(
    ("k", "trials", "threshold", "size"),
    [(4, 12, 0.125, 2083), (6, 12, 0.125, 331_819), (5, 20, 0.1, 36_543), (4, 2, 0.125, 81)],
)
def test_known_sizes(k, trials, threshold, size):
    assert pc.Universe(k, threshold, trials=trials, anchor=0.5).n == size


@pytest.mark.parametrize(("trials", "threshold"), [(7, 0.2), (9, 0.125), (15, 0.1)])
def test_anchor_between_the_values_of_the_scale(trials, threshold):
    scales = {"anchor": [0.5]} | dict.fromkeys(
        "ABCDE", tuple(i / trials for i in range(trials + 1))
    )
    listed = pc.brutes(scales, thresholds=threshold)
    assert pc.Universe(5, threshold, trials=trials, anchor=0.5).n == listed.n


def test_eleven_stimuli_and_an_anchor_need_no_list():
    anchored, free = (
        pc.Universe(k, 0.125, trials=12, anchor=a).n for k, a in [(11, 0.5), (12, None)]
    )
    assert pc.Universe(11, 0.125, trials=12).n < anchored < free


def test_scale_is_the_union_of_the_numbers_of_trials():
    universe = pc.Universe(["A", "B"], 0.2, trials={"b": 1, "A": [2, 3]}, anchor=0.5)
    scales = [[0.5], [0, 1 / 3, 1 / 2, 2 / 3, 1], [0, 1]]
    assert universe.n == len(brute_force.universe(scales, thresholds=(0.2, -0.2)))
    assert pc.patterns({"B": [1], "anchor": [0.5], "A": [0.5]}, 0.2) in universe
    assert pc.patterns({"B": [0.5], "anchor": [0.5], "A": [1]}, 0.2) not in universe


def test_rejects_people_as_stimulus_names():
    with pytest.raises(TypeError, match="stimuli must be names.* got a People"):
        pc.Universe(pc.demo.people(), 0.125)
