"""Inputs that other tools get wrong."""

import math
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import pyclobe as pc

T = (0.1, -0.1)
SEMIORDERS = pc.orderings(3).inequality_matrices
NAN, INF = math.nan, math.inf
TABLE = np.array([[0.9, 0.5, 0.1], [0.1, 0.5, 0.55], [0.8, 0.5, 0.2]])


@pytest.mark.parametrize("container", [list, np.float64, np.float32])
@pytest.mark.parametrize(("values", "thresholds"), [([256.2, 206.2], (50, -50)), ([32.2, 32.1], T)])
def test_difference_equal_to_threshold_is_a_tie(container, values, thresholds):
    assert pc.imac(container(values), thresholds)[0, 1] == 0
    assert pc.brutes(container(values), 2, thresholds).n == 1


@pytest.mark.parametrize(
    ("values", "rule", "cell"),
    [
        ([0.1000005, 0], [T], 1),
        ([1e9 + 0.2, 1e9 + 0.1], [T], 0),
        (torch.tensor([1700000000050, 1700000000000]), [(10, -10)], 1),
        ([16777217, 16777216], [None, "weak"], 1),
        (torch.tensor([0.66, 0.5], dtype=torch.bfloat16), [T], 1),
        (torch.tensor([0.605, 0.5], dtype=torch.float16), [T], 1),
        (np.array([1.0, 0.1]), [torch.tensor([0.9, -0.9])], 0),
        ([1e308, -1e308], [T], 1),
        (np.array([3, 200], np.uint8), [1], -1),
    ],
)
def test_precision_alone_and_in_a_batch(values, rule, cell):
    assert pc.imac(values, *rule)[0, 1] == cell
    row = values if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values))
    batch = torch.cat([row[None], torch.full((5000, 2), 100, dtype=row.dtype)])
    assert (
        pc.imac(batch, *rule)[0, 0, 1]
        == pc.patterns(batch, *rule).inequality_matrices[0, 0, 1]
        == cell
    )


def test_inclusive_is_the_same_from_a_list_and_an_array():
    cells = [pc.imac(kind([0.3, 0.2]), T, inclusive=True)[0, 1] for kind in (list, np.array)]
    assert cells == [0, 0]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fractional_codes_match_across_dtypes(dtype):
    matrix = [[2, 0.1], [2, 2]]
    assert pc.gdistance(matrix, np.array(matrix, dtype), 3, 0.5, [1]).alpha == 1


def test_float32_column_keeps_its_tolerance_beside_float64():
    table = pl.DataFrame({"A": pl.Series([32.2], dtype=pl.Float32), "B": [32.1]})
    assert pc.patterns(table, T).labels() == ["A ~ B"]


@pytest.mark.parametrize("size", [np.int32(3), torch.tensor(3), 3.0, np.float32(3)])
def test_accepts_sizes_of_any_integral_type(size):
    assert pc.orderings(size).n == pc.semiorders(size) == 19
    assert pc.brutes([0, 1, 2], size, T).n == pc.fubini(size, math.inf) == 13
    assert pc.stirling2(4, size) == 6


def test_one_threshold_or_none():
    assert pc.patterns(TABLE, 0.1) == pc.patterns(TABLE, T)
    assert pc.patterns(TABLE, ordering="weak").labels()[1] == "s3 > s2 > s1"
    assert pc.brutes([0, 1], 2, ordering="weak").n == 3


@pytest.mark.parametrize(
    "data",
    [
        pl.DataFrame(TABLE),
        pl.DataFrame(TABLE).lazy(),
        pd.DataFrame(TABLE),
        pa.table(dict(zip("ABC", TABLE.T, strict=True))),
        TABLE[:, ::-1].copy()[:, ::-1],
        np.broadcast_to(TABLE, (3, 3)),
        TABLE.astype(">f8"),
        list(torch.tensor(TABLE)),
        torch.tensor(TABLE, requires_grad=True),
        dict(zip("ABC", torch.tensor(TABLE.T, requires_grad=True), strict=True)),
    ],
    ids=type,
)
def test_containers(data):
    assert pc.patterns(data, T) == pc.patterns(TABLE, T)
    assert torch.equal(pc.imac(data, T), pc.imac(TABLE, T))
    assert not pc.imac(data, T).requires_grad


@pytest.mark.parametrize("series", [pl.Series, pd.Series, pa.array])
def test_series(series):
    assert torch.equal(pc.imac(series(TABLE[0]), T), pc.imac(TABLE[0], T))


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_calls_after_a_first_one_under_inference_mode():
    code = """
import torch, pyclobe as pc
with torch.inference_mode():
    pc.patterns(torch.rand(50000, 4), 0.1), pc.orderings(4)
found = pc.patterns(torch.rand(50000, 4, requires_grad=True), 0.1).inequality_matrices
print(found.requires_grad, found.is_inference(), pc.orderings(4).n)
"""
    assert run_python(code) == "False False 183\n"


def test_equal_infinities_tie():
    assert pc.patterns([[INF, INF, 0], [INF, INF, 0], [1, 1, 0]], T).n == 1


def test_distances_from_no_patterns():
    assert pc.pattern_distance(SEMIORDERS[:0], SEMIORDERS).shape == (0, 19)
    assert pc.pattern_distance(SEMIORDERS, SEMIORDERS[:0]).shape == (19, 0)


def measure_peak_bytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_large_counts_are_exact_and_small():
    assert pc.stirling2(1500, 2) == 2**1499 - 1
    count, peak = measure_peak_bytes(lambda: pc.semiorders(500))
    stirling = [1]
    for _ in range(500):
        stirling = [
            j * a + b for j, (a, b) in enumerate(zip([*stirling, 0], [0, *stirling], strict=True))
        ]
    terms = [
        (-1) ** j * split_count * math.perm(2 * j, j) // (j + 1)
        for j, split_count in enumerate(stirling)
    ]
    assert count == sum(terms)
    assert peak < 5e6


def test_many_stimuli_many_values_and_asymmetric_thresholds():
    assert pc.brutes([0, 1, 2], 14, T, return_matrices=False).n == 4750203
    assert pc.brutes(range(21), 4, (3, -1)).n == 189
    found, peak = measure_peak_bytes(lambda: pc.brutes(range(20000), 2, (50, -50)))
    assert found.n == 3
    assert peak < 2e7


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
def test_wide_data_needs_little_more_memory_than_its_result():
    code = """
import re, torch, pyclobe as pc
peak = lambda: int(re.findall(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[0]) * 1024
data, patterns = torch.rand(20000, 100), pc.patterns
before = peak()
size = patterns(data, 0.1).inequality_matrices.nbytes
print((peak() - before) / size)
"""
    assert float(run_python(code)) < 1.5


@pytest.mark.parametrize(
    "make",
    [
        lambda k: pc.patterns(np.random.default_rng(1).random((500, k)), T),
        lambda k: pc.orderings(k),
        lambda k: pc.brutes([0, 1], k, T, return_permutations=True),
        lambda k: pc.brutes([0, 1], k, T, return_matrices=False),
        lambda k: pc.gdistance(SEMIORDERS[:1], SEMIORDERS[:k], 19, 0.5, [1]),
    ],
)
def test_results_compare_print_and_pickle(make):
    result = make(5)
    assert result == make(5) == pickle.loads(pickle.dumps(result))
    assert result != make(4)
    assert result != "something else"
    assert len(repr(result)) < 500


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pc.imac([1, 2], (NAN, NAN)), "thresholds"),
        (lambda: pc.imac([1, 2]), "thresholds are needed"),
        (lambda: pc.imac([1, 2], -0.1), "thresholds"),
        (lambda: pc.imac(["1", "2"], T), "values must hold numbers"),
        (lambda: pc.imac([1, 2], T, "weak", inclusive=True), "semiorders only"),
        (lambda: pc.gdistance(SEMIORDERS[0], SEMIORDERS, 19, NAN, [1]), "weight"),
        (lambda: pc.gdistance(SEMIORDERS[0], SEMIORDERS, NAN, 0.5, [1]), "universal"),
        (lambda: pc.brutes([0, NAN], 2, T), "dependent"),
        (lambda: pc.patterns([[1, 2], [3, NAN]], T), "row 1 .*, column 1"),
        (
            lambda: pc.patterns(pl.DataFrame({"A": [1, None], "B": [1, 2]}), T),
            "row 1 .*, column 'A'",
        ),
        (lambda: pc.patterns(pd.DataFrame({"A": pd.array([None, 1]), "B": [1, 2]}), T), "row 0"),
        (lambda: pc.patterns(np.ma.masked_equal([[1, 2], [3, 4]], 2), T), "row 0 .*, column 1"),
        (
            lambda: pc.gdistance(SEMIORDERS[:1], SEMIORDERS, 3, 0.5, [1]),
            "too small: 19 patterns were seen",
        ),
        (lambda: pc.gdistance(SEMIORDERS[0], SEMIORDERS, 19.5, 0.5, [1]), "universal"),
        (lambda: pc.gdistance(SEMIORDERS[0], SEMIORDERS, INF, 0.5, [1]), "universal"),
        (lambda: pc.gdistance(SEMIORDERS[:0], SEMIORDERS, 19, 0.5, []), "human"),
        (lambda: pc.pattern_distance(SEMIORDERS.permute(1, 2, 0)), r"R's \(k, k, n\).*from_r"),
        (lambda: pc.pattern_distance(SEMIORDERS[:3].permute(1, 2, 0)), r"R's \(k, k, n\).*from_r"),
        (lambda: pc.patterns({"who": ["p"], "A": [1]}, T), "'who'.*id='who'.*columns="),
        (lambda: pc.Rule(-1, 5, "banana"), "'semiorder' or 'weak'"),
        (lambda: pc.Rule(-1, 5), "upper and a lower"),
        (lambda: pc.imac([1, 2], pc.Rule(0.1), "weak"), "contradict"),
        (lambda: pc.orderings(1, "typo"), "'semiorder' or 'weak'"),
        (lambda: pc.brutes([0, 1], 2.5, T), "length must be a whole number"),
        (lambda: pc.orderings(12), r"x 12 x 12 values \(.* GiB\).*count"),
        (lambda: pc.pattern_distance(pc.orderings(7)), "763099 x 763099.*work in parts"),
    ],
)
def test_rejects_invalid_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_dict_of_bfloat16_keeps_its_precision():
    columns = dict(zip("AB", torch.tensor([[0.66, 0.6], [0.5, 0.5]]).bfloat16(), strict=True))
    assert pc.patterns(columns, 0.1).labels() == ["A > B", "A ~ B"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
def test_rejects_oversized_results_before_allocation():
    code = """
import re, numpy as np, pytest, pyclobe as pc
peak = lambda: int(re.findall(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[0])
pc.patterns, pc.pitman_yor.PitmanYorProcessDistribution, pc.Universe, pc.brutes
before = peak()
for call in [
    lambda: pc.patterns(np.zeros((5, 12000)), 0.1),
    lambda: pc.pitman_yor.PitmanYorProcessDistribution(1e9, 0, 10**8).sampler().sample(),
    lambda: pc.Universe(4, 0.1, trials=10**6, anchor=0.5).n,
    lambda: pc.brutes(range(1000), 40, 30, return_matrices=False),
]:
    pytest.raises(ValueError, call).match("limit")
print(peak() - before)
"""
    assert int(run_python(code)) < 100_000
