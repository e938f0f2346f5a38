import math
import pickle
import warnings
from collections import Counter
from itertools import permutations

import mpmath
import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given, strategies as st
from scipy import stats

from pyclobe import patterns
from pyclobe.pitman_yor import (
    PitmanYorProcessAccumulator as Accumulator,
    PitmanYorProcessDataEncoder as Encoder,
    PitmanYorProcessDistribution as Process,
    PitmanYorProcessEstimator as Estimator,
)

LABELS = [0, 0, 1, 0, 2, 1]
NAEGLERIA = {1: 346, 2: 57, 3: 19, 4: 12, 5: 9, 6: 5, 7: 4, 8: 2, 9: 4, 10: 5, 11: 4}
NAEGLERIA |= dict.fromkeys([12, 16, 17, 18, 27, 55], 1)


def partitions(n):
    found = [[]]
    for _ in range(n):
        found = [[*p, label] for p in found for label in range(max(p, default=-1) + 2)]
    return found


def fit(*sizes, **options):
    accumulator = Accumulator()
    accumulator.seq_update(sizes, np.ones(len(sizes)))
    return Estimator(**options).estimate(None, accumulator.value())


def compute_exact_log_density(sizes, alpha, discount):
    with mpmath.workdps(700):
        a, d = mpmath.mpf(alpha), mpmath.mpf(discount)
        above = [a + i * d for i in range(1, len(sizes))]
        above += [j - d for size in sizes for j in range(1, size)]
        return float(
            mpmath.log(mpmath.fprod(above) / mpmath.fprod(a + i for i in range(1, sum(sizes))))
        )


@pytest.mark.parametrize(
    ("labels", "alpha", "discount", "expected"),
    [
        (LABELS, 1.5, 0.3, -6.1026789934696115),
        (LABELS, 1e15, 0.5, -104.5971584377438),
        (LABELS, 1e6, 1e-9, -40.753399495805375),
        (LABELS, 1, 1e-16, -5.886104031450156),
        (LABELS, 1, 1e-310, -5.886104031450156),
        (LABELS, -0.4, 0.5, -7.515919569236058),
        ([0, 1, 2], 1e9, 0, -2.9999999975e-09),
        ([], 1, 0, 0.0),
    ],
)
def test_known_log_densities(labels, alpha, discount, expected):
    process = Process(alpha, discount)
    in_batch = process.seq_log_density(Encoder().seq_encode([[0], labels, [], [1, 1]]))
    assert [process.log_density(labels), in_batch[1]] == pytest.approx(
        [expected] * 2, rel=1e-13, abs=0
    )
    assert in_batch.dtype == np.float64


@given(
    st.lists(st.integers(1, 3) | st.integers(1, 200), min_size=1, max_size=12),
    st.floats(-310, 300) | st.floats(-17, 17),
    st.floats(0, 1, exclude_max=True),
)
def test_log_density_matches_mpmath(sizes, log_strength, discount):
    alpha = max(10**log_strength - discount, math.nextafter(-discount, 1))
    process, expected = Process(alpha, discount), compute_exact_log_density(sizes, alpha, discount)
    found = [
        process.log_density(np.arange(len(sizes)).repeat(sizes)),
        *process.seq_log_density([sizes] * 2),
    ]
    assert found == pytest.approx([expected] * 3, rel=1e-12, abs=1e-320)


@pytest.mark.parametrize("parameters", [(1.5, 0.3), (-0.4, 0.5), (20, 0), (0, 0.99)])
@pytest.mark.parametrize("n", range(8))
def test_probabilities_sum_to_one(n, parameters):
    assert math.fsum(map(Process(*parameters).density, partitions(n))) == pytest.approx(
        1, rel=1e-13
    )


@pytest.mark.parametrize(
    "labels",
    [
        torch.tensor(LABELS),
        list(torch.tensor(LABELS)),
        list("aabacb"),
        [0.1, 0.1, 0.2, 0.1, 0.3, 0.2],
        np.array(LABELS) - 1,
        [2**70, 2**70, 2**70 + 1, 2**70, 0, 2**70 + 1],
        [1, 1, "1", 1, 2, "1"],
        pl.Series(list("aabacb")),
        patterns([[1, 0], [1, 0], [0, 1], [1, 0], [0, 0], [0, 1]], 0.1).pattern,
    ],
)
def test_equal_labels_form_a_block(labels):
    assert Process().log_density(labels) == Process().log_density(LABELS)
    assert [sizes.tolist() for sizes in Encoder().seq_encode([labels, labels])] == [[3, 2, 1]] * 2


@given(st.lists(st.lists(st.integers(-1, 300) | st.integers(0, 3), min_size=5, max_size=6)))
def test_encoding_counts_labels(many):
    encoded = Encoder().seq_encode(many)
    assert [s.tolist() for s in encoded] == [sorted(Counter(p).values())[::-1] for p in many]
    assert all(sizes.dtype == np.int64 for sizes in encoded)


@pytest.mark.parametrize("parameters", [(1.5, 0.3), (-0.4, 0.5), (2, 0)])
def test_sampled_frequencies_match_the_density(parameters):
    process = Process(*parameters, num_elements=5)
    drawn = Counter(map(tuple, process.sampler(1).sample(20_000)))
    observed = [drawn[tuple(p)] for p in partitions(5)]
    assert (
        stats.chisquare(observed, [20_000 * process.density(p) for p in partitions(5)]).pvalue
        > 0.001
    )


def test_seed_fixes_the_sample():
    process = Process(1.5, 0.3, 70_000)
    assert (
        process.sampler(1).sample()
        == process.sampler(1).sample(1)[0]
        != process.sampler(2).sample()
    )


def test_statistics_of_one_partition():
    accumulator = Accumulator()
    accumulator.update(LABELS, 1, None)
    expected = "(1.0, {1: 1.0, 2: 1.0, 3: 1.0, 4: 1.0, 5: 1.0}, {1: 1.0, 2: 1.0}, {1: 2.0, 2: 1.0})"
    assert repr(accumulator.value()) == expected


def test_accumulators_combine_in_any_order_and_pickle():
    data, weights = [LABELS, [0] * 9, [1, 2], []], [1, 0.5, 2, 4]
    whole, parts = Accumulator(), [Accumulator() for _ in data]
    whole.seq_initialize(whole.acc_to_encoder().seq_encode(data), weights, None)
    for part, labels, weight in zip(parts, data, weights, strict=True):
        part.initialize(labels, weight, None)
    for first, *others in permutations(parts):
        total = Accumulator().from_value(first.value())
        for other in others:
            total = pickle.loads(pickle.dumps(total.combine(other.value())))
        assert total.value() == whole.value()


def test_merging_twice_counts_once():
    first, second, pooled = Accumulator("k"), Accumulator("k"), {}
    first.update(LABELS, 1)
    second.update(LABELS, 2)
    for accumulator in [first, first, second, second, first]:
        accumulator.key_merge(pooled)
    first.key_replace(pooled)
    assert (first.value()[0], second.value()[0]) == (3, 2)


@pytest.mark.parametrize(
    ("sizes", "joint", "expected"),
    [
        ([3, 2, 1], False, (1.695768866, 0)),
        ([5, 1, 1], True, (1.2211968, 0.0825908)),
        ([90] + [1] * 10, True, (-0.768233, 0.925688)),
        (list(Counter(NAEGLERIA).elements()), True, (46.2412, 0.668505)),
    ],
)
def test_known_fits(sizes, joint, expected):
    fitted = fit(sizes, estimate_discount=joint)
    assert (fitted.alpha, fitted.discount) == pytest.approx(expected, rel=2e-6)


def test_fit_of_the_real_experiment(real_people):
    fitted = fit(real_people.counts.numpy(), estimate_discount=True)
    assert (fitted.alpha, fitted.discount) == pytest.approx((5.04966, 0.561196), rel=2e-6)


@pytest.mark.parametrize("joint", [False, True])
def test_boundaries_come_with_a_warning(joint):
    with pytest.warns(UserWarning, match="singletons.*boundary"):
        assert fit([1] * 9, estimate_discount=joint, max_alpha=50).alpha == 50
    with pytest.warns(UserWarning, match="one block.*boundary"):
        assert fit([9], estimate_discount=joint, discount=0.3).density([0] * 9) == pytest.approx(1)


def test_joint_fit_reaches_the_maximum():
    rng = np.random.default_rng(1)
    strength, d = (
        g.reshape(-1, 1) for g in np.meshgrid(np.geomspace(1e-4, 1e5, 60), np.linspace(0, 0.99, 34))
    )
    for seed in range(300):
        discount = rng.uniform(0, 0.95)
        process = Process(10 ** rng.uniform(-1, 2) - discount, discount, rng.integers(2, 40))
        encoded = Encoder().seq_encode(process.sampler(seed).sample(rng.integers(1, 4)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*boundary")
            fitted = fit(*encoded, estimate_discount=True)
        on_grid = 0
        for sizes in encoded:
            on_grid += np.log(strength + d * np.arange(len(sizes) - 1)).sum(1)
            on_grid += np.log(np.concatenate([np.arange(1, size) for size in sizes]) - d).sum(1)
            on_grid -= np.log(strength - d + np.arange(1, sizes.sum())).sum(1)
        assert fitted.seq_log_density(encoded).sum() >= on_grid.max() - 1e-9


def test_fit_keeps_the_settings_of_its_source():
    estimator = Process(9, 0.2, 6, "name", "keys").estimator()
    accumulator = estimator.accumulator_factory().make()
    accumulator.update(LABELS, 1)
    fitted = estimator.estimate(1, accumulator.value())
    assert fitted == Process(fitted.alpha, 0.2, 6, "name", "keys")
    assert (accumulator.keys, Process.compute_capabilities().engine_ready) == ("keys", ("numpy",))


def test_agreement_with_mixle():
    from mixle.stats.bayes import pitman_yor as mixle

    ours, theirs = Process(1.5, 0.3, 60), mixle.PitmanYorProcessDistribution(1.5, 0.3)
    data, weights = ours.sampler(1).sample(50), np.arange(50.0)
    results = []
    for process in (ours, theirs):
        encoded, estimator = process.dist_to_encoder().seq_encode(data), process.estimator()
        accumulator = estimator.accumulator_factory().make()
        accumulator.seq_update(encoded, weights + 1, None)
        alpha = estimator.estimate(None, accumulator.value()).alpha
        results.append((process.seq_log_density(encoded), accumulator.value(), alpha))
    assert results[0][0] == pytest.approx(results[1][0], rel=1e-11)
    assert results[0][1:] == (results[1][1], pytest.approx(results[1][2], rel=1e-6))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Accumulator().update(LABELS, -1), "weights"),
        (lambda: Accumulator().seq_update([[1], [2]], [1]), "weights must be 2"),
        (lambda: Process().estimator(0.5), "pseudo_count"),
        (lambda: Process(-0.3, 0.3), "alpha"),
        (lambda: Process(1, 1), "discount"),
        (lambda: Process().log_density([0, math.nan]), "missing"),
        (lambda: Process().log_density([[0], [1]]), "one label per element"),
        (lambda: Process().seq_log_density([LABELS]), "seq_encode"),
        (lambda: Process().sampler().sample(), "num_elements"),
    ],
)
def test_rejects_invalid_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_mixle_can_fit_with_our_estimator():
    from mixle.inference import fit

    from pyclobe import pitman_yor

    partitions = (
        pitman_yor.PitmanYorProcessDistribution(3, 0, 50).sampler(1).sample(200, batched=True)
    )
    assert fit(partitions, pitman_yor.PitmanYorProcessEstimator()).alpha == pytest.approx(
        3, rel=0.1
    )
