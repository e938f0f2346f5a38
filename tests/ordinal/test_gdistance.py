import math

import pytest
import torch
from hypothesis import given, strategies as st

import brute_force
import pyclobe as pc
from pyclobe.ordinal import distances
from pyclobe.utils import memory

CODINGS = [(-1, 0, 1), (5, 7, 9), (0.1, -0.0, 0.0, 0.25, -3.5, 8)]
SEMIORDERS = pc.orderings(3).inequality_matrices


@st.composite
def draw_two_sets(draw):
    k, codes = draw(st.integers(2, 14)), st.sampled_from(draw(st.sampled_from(CODINGS)))
    base = draw(st.tuples(*[codes] * math.comb(k, 2)))
    # Patterns that differ in one cell are those that a faulty key would confuse.
    indices = st.integers(0, len(base) - 1)
    near = st.builds(lambda i, code: (*base[:i], code, *base[i + 1 :]), indices, codes)
    human = draw(st.lists(near, min_size=1, max_size=8, unique=True))
    return k, human, draw(st.lists(near | st.sampled_from(human), min_size=1, max_size=8))


@given(draw_two_sets(), st.floats(0, 1))
def test_gdistance_matches_set_arithmetic(sets, weight):
    k, human, model = sets
    proportions = [(i + 1) / math.comb(len(human) + 1, 2) for i in range(len(human))]
    found = pc.gdistance(
        *(brute_force.matrices(s, k) for s in (human, model)), 40, weight, proportions
    )
    hits = [i for i, pattern in enumerate(human) if pattern in model]
    alpha = sum(proportions[i] for i in hits)
    beta = len(set(model) - set(human)) / (40 - len(human))
    assert (found.accommodation.tolist(), found.beta) == (hits, beta)
    assert found.alpha == pytest.approx(alpha)
    assert found.gdistance**2 == pytest.approx(weight * (1 - alpha) ** 2 + (1 - weight) * beta**2)


@given(draw_two_sets(), st.sampled_from([30, 2**18]), st.sampled_from([0, 0, 8192]))
def test_distances_match_sums_over_cells(sets, chunk, few):
    k, x, y = sets
    for method, cell in [("kemeny", lambda a, b: abs(a - b)), ("hamming", lambda a, b: a != b)]:
        expected = [[sum(map(cell, a, b, strict=True)) for b in y] for a in x]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(memory, "_CPU_CHUNK_ELEMENTS", chunk)
            patch.setattr(distances, "_BLOCK_CELLS", chunk)
            patch.setattr(distances, "SMALL_INPUT_CELLS", few)
            found = pc.pattern_distance(*(brute_force.matrices(s, k) for s in (x, y)), method)
        torch.testing.assert_close(found, torch.tensor(expected, dtype=torch.float64))


def test_distances_between_wide_patterns_are_exact():
    wide = pc.imac(torch.rand(12, 40, generator=torch.Generator().manual_seed(1)), 0.1).double()
    assert torch.equal(pc.pattern_distance(wide), (wide[:, None] - wide).abs().sum((2, 3)))


def test_large_model_with_repeats():
    all_patterns = pc.orderings(6).inequality_matrices
    model = torch.cat([all_patterns[::3], all_patterns[::6]])
    found = pc.gdistance(all_patterns[:10], model, 38703, 0.5, [0.1] * 10)
    assert (found.accommodation.tolist(), found.beta) == ([0, 3, 6, 9], (12901 - 4) / 38693)


def test_universal_set_leaves_outside_patterns_out_of_beta():
    found = pc.gdistance(SEMIORDERS[:2], SEMIORDERS[1:], SEMIORDERS[:5], 0.5, [0.25, 0.75])
    assert (found.alpha, found.beta, found.outside) == (0.75, 1.0, 14)
    with pytest.raises(ValueError, match=r"outside the universal set: pattern 0"):
        pc.gdistance(SEMIORDERS[:2], SEMIORDERS, SEMIORDERS[1:], 0.5, [0.25, 0.75])


def test_count_only_universal_set_scores_as_a_listed_one():
    human = pc.patterns([[0.9, 0.5, 0.1]], 0.1)
    listed, count = (pc.brutes([0, 0.5, 1], 3, 0.1, return_matrices=both) for both in (True, False))
    assert pc.gdistance(human, SEMIORDERS, count) == pc.gdistance(human, SEMIORDERS, listed)
    assert pc.gdistance(human, SEMIORDERS, count).outside == 19 - 13
    with pytest.raises(ValueError, match="has 4 stimuli, but .* has 3"):
        pc.gdistance(human, SEMIORDERS[:3], pc.brutes([0, 1], 4, 0.1, return_matrices=False))


@pytest.mark.parametrize(
    "call", [pc.pattern_distance, lambda a, b: pc.gdistance(a, b, 19, 0.5, [1])]
)
def test_rejects_infinite_cell(call):
    with pytest.raises(ValueError, match="infinite value above the diagonal"):
        call([[2, math.inf], [2, 2]], [[2, 1], [2, 2]])


@pytest.mark.parametrize(
    ("human", "universal", "frequencies", "message"),
    [
        (SEMIORDERS[:2], 19, [0.5, 0.4], "sum to 0.9"),
        (SEMIORDERS[[0, 0]], 19, [0.5, 0.5], "repeats a pattern"),
        (SEMIORDERS[:2], 2, [0.5, 0.5], "beta is NaN"),
    ],
)
def test_warnings_point_at_the_caller(human, universal, frequencies, message):
    with pytest.warns(UserWarning, match=message) as caught:
        pc.gdistance(human, SEMIORDERS[:1], universal, 0.5, frequencies)
    assert [warning.filename for warning in caught] == [__file__]


def test_bare_matrices_need_frequencies():
    with pytest.raises(TypeError, match="frequencies are needed"):
        pc.gdistance(SEMIORDERS[:2], SEMIORDERS, 19)
