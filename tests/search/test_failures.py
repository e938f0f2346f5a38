"""Models and executors that fail."""

import tracemalloc
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import pyclobe as pc

CUBE = dict.fromkeys("xyz", (0, 1))


def run_search(model, **options):
    return pc.explore(model, CUBE, 0.1, **{"evaluations": 1000, "seed": 1} | options)


@pytest.mark.parametrize(
    "model", [lambda p: np.array([p[0], p[1] * p[2], 0.5]), lambda p: np.append(p, 1)]
)
def test_one_row_model_error_names_batched(model):
    with pytest.raises(pc.ModelError, match="batched=False"):
        run_search(model)


@pytest.mark.parametrize("limit", [0.5, 0.02])
def test_single_nan_is_a_failed_run(limit):
    search = run_search(lambda p: p if p[0] < limit else np.nan, batched=False)
    assert (search.failed > 0, search.failed + search.counts.sum(), search.k) == (True, 1000, 3)


def test_only_single_nans_is_an_error():
    with pytest.raises(pc.ModelError, match="NaN for all 1,000"):
        run_search(lambda p: np.nan, batched=False)


def test_outlook_reports_that_later_runs_failed():
    calls = []
    search = run_search(lambda p: calls.append(0) or p * (np.nan if len(calls) > 2 else 1))
    assert "Every run failed after the first 202" in search.outlook
    assert not search.converged


def test_rejects_repeated_stimuli_before_calling_the_model():
    with pytest.raises(ValueError, match="must not repeat"):
        run_search(lambda p: 1 / 0, stimuli=["A", "A", "B"])


def test_broken_executor_keeps_the_search():
    class BreakingExecutor(ThreadPoolExecutor):
        call_count = 0

        def map(self, *arguments):
            self.call_count += 1
            if self.call_count > 3:
                raise BrokenExecutor("a worker died")
            return super().map(*arguments)

    with BreakingExecutor(1) as pool, pytest.raises(pc.ModelError, match="a worker died") as error:
        run_search(abs, executor=pool)
    assert (error.value.found.n > 10, error.value.found.interrupted) == (True, True)


def test_dask_error_names_the_failing_row(dask_client):
    with pytest.raises(pc.ModelError) as error:
        run_search(lambda p: 1 / 0 if (p[:, 0] > 0.97).any() else p, executor=dask_client)
    assert error.value.parameters["x"] > 0.97


@pytest.mark.parametrize(("name", "value"), [("run", 1), ("condition", "a")])
def test_output_columns_are_chosen_as_in_patterns(name, value):
    def create_table(p):
        return pl.DataFrame({"A": p[:, 0], "B": p[:, 1], "ppt": 7}).with_columns(
            pl.lit(value).alias(name)
        )

    with pytest.raises(pc.ModelError, match=f"column '{name}', which may not be a stimulus"):
        run_search(create_table)
    assert run_search(create_table, stimuli=["A", "B"]).n == 3
    assert run_search(lambda p: create_table(p).drop(name)).stimuli == ("A", "B")


def test_many_stimuli_need_little_more_memory_than_the_result():
    mixing = np.random.default_rng(1).normal(size=(3, 100))
    tracemalloc.start()
    search = run_search(lambda p: np.sin(p @ mixing), evaluations=5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * search.inequality_matrices.nbytes
