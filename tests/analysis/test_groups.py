from itertools import combinations

import numpy as np
import polars as pl
import pytest

import brute_force
import pyclobe as pc
from pyclobe.analysis import groups


def test_group_comparison_of_real_study(real_trials, real_people):
    training = real_trials.filter(phase="training")["ppt"].value_counts()
    people = real_people.data.provenance.values
    a, b = (
        people.filter(part["ppt"])
        for part in training.with_columns(fast=pl.col("count") == 40).partition_by("fast")
    )
    result = pc.compare_groups(a, b, thresholds=0.125, seed=1)
    assert (result.statistic, result.p) == (pytest.approx(0.072468, abs=1e-6), 1 / 10_000)


@pytest.mark.parametrize("block", [2, 512])
def test_group_p_matches_exhaustive_permutation(block, monkeypatch):
    monkeypatch.setattr(groups, "_BLOCK_SIZE", block)
    values = np.array(
        [[0.9, 0.5, 0.1]] * 3 + [[0.5, 0.5, 0.1], [0.1, 0.5, 0.9], [0.1, 0.5, 0.5], [0.5] * 3]
    )
    cells = np.array([brute_force.pattern(row, thresholds=(0.1, -0.1)) for row in values])
    kernel = np.exp(-abs(cells[:, None] - cells).sum(2) / 4)
    weights = [
        np.where(np.isin(range(7), part), 1 / 3, -1 / 4) for part in combinations(range(7), 3)
    ]
    statistics = np.array([z @ kernel @ z for z in weights])
    result = pc.compare_groups(values[:3], values[3:], thresholds=0.1, seed=1)
    assert result.statistic == pytest.approx(statistics[0])
    assert result.p == pytest.approx((statistics >= statistics[0] - 1e-9).mean(), abs=0.01)
    assert result.table.row(0) == ("s1 > s2 > s3", 1, 0, 1)


@pytest.mark.parametrize("seed", range(12))
def test_group_p_counts_tied_permutations(seed):
    """With as many people in each group, the mirror image of every split ties with it."""
    values = np.random.default_rng(seed).random((6, 4))
    cells = np.array([brute_force.pattern(row, thresholds=(0.1, -0.1)) for row in values])
    kernel = np.exp(-abs(cells[:, None] - cells).sum(2) / 4)
    signs = [np.where(np.isin(range(6), part), 1, -1) for part in combinations(range(6), 3)]
    statistics = np.array([z @ kernel @ z for z in signs])
    result = pc.compare_groups(values[:3], values[3:], thresholds=0.1, seed=seed)
    assert result.p == pytest.approx((statistics >= statistics[0] - 1e-9).mean(), abs=0.02)
