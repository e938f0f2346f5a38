"""The nine functions beside psp.clobe."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl
import torch
from psp import clobe

import pyclobe
from pyclobe.utils.memory import allocate_result
from timing import Workload

T = (0.1, -0.1)
FIELDS = ["n", "inequality_matrices", "counts", "pattern", "gdistance", "accommodation"]


def are_equal(result: Any, expected: Any) -> bool:
    if isinstance(expected, torch.Tensor):
        return torch.equal(result.cpu(), expected.cpu())
    if expected is None or isinstance(expected, int):
        return bool(result == expected)
    if isinstance(expected, float):
        return bool(abs(result - expected) < 1e-12)
    return all(
        are_equal(getattr(result, f), getattr(expected, f)) for f in FIELDS if hasattr(expected, f)
    )


def create_workload(
    name: str, function: str, create_arguments: Callable[[], Any], **options: Any
) -> Workload:
    function_under_test, peer = (
        partial(getattr(package, function), **options) for package in (pyclobe, clobe)
    )
    return Workload(f"`{function}`, {name}", create_arguments, function_under_test, peer, are_equal)


class Inputs:
    """Factories of random arguments."""

    def __init__(self, device: str) -> None:
        self.device = device

    def create_rows(
        self, *shape: int, transform: Callable[[torch.Tensor], Any] = lambda x: x
    ) -> Any:
        return lambda: (transform(torch.rand(shape, dtype=torch.float64, device=self.device)), T)

    def create_patterns(self, k: int, *sizes: int, dtype: torch.dtype = torch.float64) -> Any:
        if k > 7:
            patterns = pyclobe.patterns(*self.create_rows(2 * max(sizes), k)()).inequality_matrices
        else:
            patterns = pyclobe.orderings(k).inequality_matrices.to(self.device)
        return lambda: tuple(patterns[torch.randperm(len(patterns))[:n]].to(dtype) for n in sizes)

    def create_gdistance_arguments(
        self, k: int, models: int, dtype: torch.dtype = torch.float64, code: int = 1
    ) -> Any:
        draw = self.create_patterns(k, 100, models, dtype=dtype)
        frequencies = torch.full((100,), 0.01, dtype=torch.float64, device=self.device)
        return lambda: (*(part * code for part in draw()), pyclobe.semiorders(k), 0.5, frequencies)

    def create_scale(self, m: int, k: int, thresholds: Any = T) -> Any:
        return lambda: ((torch.randperm(m).double() / (m - 1)), k, thresholds)


def create_main_workloads(device: str) -> Iterator[Workload]:
    """Yield the workloads that docs/benchmarks.md shows."""
    inputs = Inputs(device)
    yield create_workload("one vector of 5", "imac", inputs.create_rows(5))
    yield create_workload("100,000 x 5", "imac", inputs.create_rows(100_000, 5))
    for row_count, k in [(354, 5), (1_000_000, 5), (300_000, 8), (300_000, 9)]:
        yield create_workload(f"{row_count:,} x {k}", "patterns", inputs.create_rows(row_count, k))
    for models in [1000, 38_703]:
        yield create_workload(
            f"100 against {models:,}, k = 6",
            "gdistance",
            inputs.create_gdistance_arguments(6, models),
        )
    for method in ["kemeny", "hamming"]:
        create_arguments = inputs.create_patterns(6, 5000, 5000)
        yield create_workload(
            f"5,000 x 5,000, {method}", "pattern_distance", create_arguments, method=method
        )
    yield create_workload("5", "orderings", lambda: (5,))
    yield create_workload("7", "orderings", lambda: (7,))
    yield create_workload("8, weak", "orderings", lambda: (8, "weak"))
    for k in [5, 7]:
        yield create_workload(
            f"11 values, k = {k}", "brutes", inputs.create_scale(11, k), device=device
        )
    create_arguments = inputs.create_scale(11, 6, (0.2, -0.1))
    yield create_workload(
        "11 values, k = 6, (0.2, -0.1)", "brutes", create_arguments, device=device
    )
    counting = {"return_matrices": False, "device": device}
    yield create_workload(
        "11 values, k = 8, count", "brutes", inputs.create_scale(11, 8), **counting
    )
    for m, k in [(11, 12), (101, 10)]:
        count = partial(pyclobe.brutes, **counting)
        yield Workload(f"`brutes`, {m} values, k = {k}, count", inputs.create_scale(m, k), count)


def create_sweep_workloads(device: str) -> Iterator[Workload]:
    """Other sizes, types and layouts, where the aim is never to be slower."""
    inputs = Inputs(device)
    # On a grid, no difference lies where the two packages' float32 tolerances part.
    layouts = {
        "float32": lambda x: (x * 64).round().float() / 64,
        "float32 in the hundreds": lambda x: (x * 900).round().float(),
        "int64": lambda x: (x * 12).long(),
        "column-major": lambda x: x.T.contiguous().T,
        "strided": lambda x: x.repeat(1, 2)[:, ::2],
    }
    for function in ["imac", "patterns"]:
        for row_count, k in [(30, 4), (200_000, 2), (200_000, 3), (50_000, 12), (20_000, 20)]:
            yield create_workload(
                f"{row_count:,} x {k}", function, inputs.create_rows(row_count, k)
            )
        for name, transform in layouts.items():
            yield create_workload(
                f"200,000 x 6, {name}",
                function,
                inputs.create_rows(200_000, 6, transform=transform),
            )
    yield create_workload("1,000,000 x 5", "imac", inputs.create_rows(1_000_000, 5))
    yield create_workload("10,000,000 x 5", "patterns", inputs.create_rows(10_000_000, 5))
    yield Workload("`patterns`, 20,000 x 100", inputs.create_rows(20_000, 100), pyclobe.patterns)
    yield Workload(
        "`patterns`, 1,000,000 x 5, polars",
        inputs.create_rows(1_000_000, 5, transform=lambda x: pl.DataFrame(x.cpu().numpy())),
        pyclobe.patterns,
        lambda table, t: clobe.patterns(table.to_numpy(writable=True), t),
        are_equal,
    )
    yield create_workload(
        "100 against 100, k = 4", "gdistance", inputs.create_gdistance_arguments(4, 100)
    )
    yield create_workload(
        "100 against 400,000, k = 7, int8",
        "gdistance",
        inputs.create_gdistance_arguments(7, 400_000, torch.int8),
    )
    yield create_workload(
        "100 against 20,000, k = 20", "gdistance", inputs.create_gdistance_arguments(20, 20_000)
    )
    yield create_workload(
        "100 against 38,703, recoded",
        "gdistance",
        inputs.create_gdistance_arguments(6, 38_703, code=7),
    )
    for k, n, m in [(3, 10, 10), (20, 2000, 2000), (7, 90, 400_000), (7, 400_000, 1)]:
        create_arguments = inputs.create_patterns(k, n, m, dtype=torch.int8)
        yield create_workload(f"{n:,} x {m:,}, k = {k}, int8", "pattern_distance", create_arguments)
    draw = inputs.create_patterns(6, 2000, 2000)
    yield create_workload(
        "2,000 x 2,000, recoded", "pattern_distance", lambda: [p * 7 for p in draw()]
    )
    for k in [2, 3, 6]:
        yield create_workload(f"{k}", "orderings", lambda k=k: (k,))
    yield Workload("`orderings`, 8", lambda: (8,), pyclobe.orderings)
    for m, k, t in [(5, 2, T), (5, 3, T), (5, 3, (0.3, 0.0)), (3, 12, T), (2, 18, (0.3, 0.1))]:
        yield create_workload(
            f"{m} values, k = {k}, {t}", "brutes", inputs.create_scale(m, k, t), device=device
        )
    for t in [T, (0.2, -0.1)]:
        create_arguments = lambda t=t: (torch.rand(25, dtype=torch.float64), 5, t)  # noqa: E731
        yield create_workload(
            f"25 irregular values, k = 5, {t}", "brutes", create_arguments, device=device
        )
    fine = inputs.create_scale(101, 6, (0.2, -0.1))
    yield Workload("`brutes`, 101 values, k = 6, (0.2, -0.1)", fine, pyclobe.brutes)


def create_floor_workloads(device: str) -> Iterator[Workload]:
    """Each function beside the least that it must do: read its input, or write its output."""
    inputs = Inputs(device)

    def create_writer(*shape: int, dtype: torch.dtype = torch.float64) -> Callable[..., Any]:
        return lambda *_: allocate_result(shape, dtype, torch.device(device)).fill_(1)

    def read_inputs(*arguments: Any) -> Any:
        return [part.sum() for part in arguments if isinstance(part, torch.Tensor)]

    yield Workload(
        "`patterns`, 1,000,000 x 5", inputs.create_rows(10**6, 5), pyclobe.patterns, read_inputs
    )
    yield Workload(
        "`imac`, 1,000,000 x 5",
        inputs.create_rows(10**6, 5),
        pyclobe.imac,
        create_writer(10**6, 5, 5),
    )
    yield Workload(
        "`gdistance`, 100 against 38,703",
        inputs.create_gdistance_arguments(6, 38_703),
        pyclobe.gdistance,
        read_inputs,
    )
    distances = inputs.create_patterns(6, 5000, 5000)
    yield Workload(
        "`pattern_distance`, 5,000 x 5,000",
        distances,
        pyclobe.pattern_distance,
        create_writer(5000, 5000),
    )
    yield Workload(
        "`orderings`, 7",
        lambda: (7,),
        pyclobe.orderings,
        create_writer(763_099, 7, 7, dtype=torch.int8),
    )
