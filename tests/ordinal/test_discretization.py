from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given, strategies as st

import brute_force
import pyclobe as pc
from pyclobe.ordinal import discretization
from pyclobe.utils import memory


@st.composite
def draw_tables(draw):
    k = draw(st.integers(1, 14))
    pool = draw(
        st.lists(st.lists(brute_force.values, min_size=k, max_size=k), min_size=1, max_size=6)
    )
    return draw(st.lists(st.sampled_from(pool), min_size=1, max_size=12))


@given(
    draw_tables(), brute_force.rules, st.sampled_from([torch.float64, torch.float32]), st.booleans()
)
def test_imac_and_patterns_match_brute_force(rows, rule, dtype, in_chunks):
    data = torch.tensor(rows, dtype=torch.float64).to(dtype)
    precision = brute_force.FLOAT32 if dtype == torch.float32 else brute_force.FLOAT64
    expected = [brute_force.pattern(row, **rule, precision=precision) for row in data.tolist()]
    with pytest.MonkeyPatch.context() as patch:
        if in_chunks:
            patch.setattr(memory, "_CPU_CHUNK_ELEMENTS", 20)
            patch.setattr(discretization, "SMALL_INPUT_CELLS", 0)
            patch.setattr("pyclobe.ordinal.rule.SMALL_INPUT_CELLS", 0)
            patch.setattr(discretization, "_WORDS_PER_BLOCK", 7)
        matrices, found = pc.imac(data, **rule), pc.patterns(data, **rule)

    counts = Counter(expected)
    assert brute_force.cells(matrices) == expected
    assert brute_force.cells(found.inequality_matrices) == list(counts)
    assert found.counts.tolist() == list(counts.values())
    assert found.frequencies.tolist() == [count / len(rows) for count in counts.values()]
    assert found.pattern.tolist() == [list(counts).index(cells) for cells in expected]
    assert matrices.dtype == found.inequality_matrices.dtype == dtype


@pytest.mark.parametrize("lower", [0, -1])
@pytest.mark.parametrize(("rows", "k"), [(600_000, 3), (40_001, 6), (20_000, 8), (9000, 13)])
def test_many_rows_agree_with_numpy(rows, k, lower):
    data = np.random.default_rng(k).integers(0, 4, (rows, k))
    left, right = np.triu_indices(k, 1)
    differences = data[:, left] - data[:, right]
    cells = (differences > 1).astype(int) - (differences < lower)
    found = pc.patterns(data, (1, lower))
    assert np.array_equal(found.inequality_matrices[found.pattern][:, left, right], cells)
    assert found.n == len(set(map(bytes, cells.astype(np.int8))))
    first_rows = np.unique(found.pattern, return_index=True)[1]
    assert (np.diff(first_rows) > 0).all()


def test_imac_batches_over_leading_dimensions():
    values = torch.rand(3, 700, 4, generator=torch.Generator().manual_seed(1))
    matrices = pc.imac(values, 0.1)
    assert matrices.shape == (3, 700, 4, 4)
    assert torch.equal(matrices[2, 5], pc.imac(values[2, 5], 0.1))


@pytest.mark.parametrize("rows", [1, 5000])
def test_missing_difference_stays_nan(rows):
    matrix = pc.imac([[0.9, np.nan, 0.1]] * rows, 0.1)[-1]
    np.testing.assert_array_equal(matrix, [[2, np.nan, 1], [2, 2, np.nan], [2, 2, 2]])


def test_integers_give_the_default_dtype_and_no_rows_give_no_patterns():
    assert pc.imac([3, 1], 1).dtype == torch.get_default_dtype()
    assert pc.patterns(torch.empty(0, 4), 0.1).inequality_matrices.shape == (0, 4, 4)


def test_table_gives_its_names_ids_and_rule():
    table = pl.DataFrame({"who": ["p", "q"], "A": [0.9, 0.1], "note": ["x", "y"], "B": [0.5, 0.5]})
    found = pc.patterns(table, 0.1, id="who", columns=["B", "A"])
    assert (found.stimuli, found.ids, found.rule) == (("B", "A"), ("p", "q"), pc.Rule(0.1, -0.1))
    assert found.labels() == ["A > B", "B > A"]


def test_numeric_id_never_becomes_a_stimulus():
    result = pc.patterns({"Subject": [1, 2], "A": [0.9, 0.1], "B": [0.5, 0.5]}, 0.1)
    assert (result.stimuli, result.ids) == (("A", "B"), (1, 2))


def test_imac_discretises_a_parameter_space_partitioning_run():
    import psp

    control = {"init": [[0.5] * 3], "lower": [0] * 3, "upper": [1] * 3, "radius": 0.4}
    run = psp.PSP(
        lambda parameters: parameters,
        partial(pc.imac, thresholds=(0.1, -0.1)),
        control | {"iterations": 300, "population": 300},
        quiet=True,
        generator=torch.Generator().manual_seed(1),
    )
    found = sorted(brute_force.cells(run.ordinal_patterns))
    assert found == brute_force.cells(pc.orderings(3).inequality_matrices)


def test_real_experiment_has_90_patterns_among_354_people(real_trials):
    proportions = real_trials.with_columns(rare=pl.col("abresp") == "rare").pivot(
        "abstim", index="ppt", values="rare", aggregate_function="mean"
    )
    found = pc.patterns(proportions.select(pl.lit(0.5), "A", "B", "BC", "C"), 0.125)
    sizes = Counter(found.counts.tolist())
    assert (found.n, len(found.pattern)) == (90, 354)
    assert (sizes[1], sizes[2], max(sizes)) == (54, 14, 104)
