"""The Pitman-Yor process beside mixle."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from mixle.stats.bayes import pitman_yor as mixle

from pyclobe import forecast, pitman_yor
from timing import Workload


def create_process(package: Any, n: int | None = None) -> Any:
    return package.PitmanYorProcessDistribution(1.5, 0.3, n)


def score_partitions(package: Any, partitions: Any) -> Any:
    return create_process(package).seq_log_density(
        create_process(package).dist_to_encoder().seq_encode(partitions)
    )


def sample_partitions(package: Any, n: int, size: int) -> Any:
    return create_process(package, n).sampler().sample(size)


def fit_partitions(package: Any, partitions: Any) -> tuple[float, float]:
    estimator = package.PitmanYorProcessEstimator(estimate_discount=True)
    accumulator = estimator.accumulator_factory().make()
    accumulator.seq_update(partitions, np.ones(len(partitions)), None)
    fitted = estimator.estimate(None, accumulator.value())
    return fitted.alpha, fitted.discount


def have_equal_block_counts(result: Any, expected: Any) -> bool:
    """Samples agree only in distribution; one large sample only in its size."""
    blocks = [np.mean([max(labels) + 1 for labels in side]) for side in (result, expected)]
    is_close = len(result) == 1 or math.isclose(*blocks, rel_tol=0.1)
    return is_close and np.shape(result) == np.shape(expected)


def create_workloads(device: str) -> Iterator[Workload]:
    def create_workload(name: str, create_arguments: Any, run: Any, are_equal: Any) -> Workload:
        return Workload(
            name, create_arguments, partial(run, pitman_yor), partial(run, mixle), are_equal
        )

    draw, close = partial(sample_partitions, pitman_yor, 100), partial(np.allclose, rtol=1e-10)
    densities = [create_process(package).log_density for package in (pitman_yor, mixle)]
    yield Workload("`log_density`, 100 elements", lambda: (draw(1)[0],), *densities, close)
    yield create_workload(
        "Encode and score 10,000 x 100", lambda: (draw(10_000),), score_partitions, close
    )
    yield create_workload(
        "Sample 1,000 x 100", lambda: (100, 1000), sample_partitions, have_equal_block_counts
    )
    yield create_workload(
        "Sample 1 x 100,000", lambda: (100_000, 1), sample_partitions, have_equal_block_counts
    )
    yield Workload("Sample 1 x 10,000,000", lambda: (pitman_yor, 10_000_000, 1), sample_partitions)
    encode = pitman_yor.PitmanYorProcessDataEncoder().seq_encode
    yield create_workload(
        "Accumulate 10,000 x 100 and fit both",
        lambda: (encode(draw(10_000)),),
        fit_partitions,
        partial(np.allclose, rtol=0.02),
    )
    weights = np.arange(1, 2_000_000) ** -1.1
    yield Workload(
        "`forecast` and `new_patterns`, 10,000,000 runs",
        lambda: (np.random.default_rng().multinomial(10_000_000, weights / weights.sum()),),
        lambda counts: forecast(counts).new_patterns(10_000_000),
    )
