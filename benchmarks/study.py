"""The study's calls, and conversion to R, each beside the plain way to do its work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
import torch

import pyclobe as pc
import pyclobe_rcompat as rc
from timing import Workload

RNG = np.random.default_rng()


def simulate_patterns(n: int) -> pc.PatternsResult:
    """Simulated people, about as varied as real ones: 354 show some 90 patterns."""
    return pc.patterns(RNG.normal([0.5, 0.3, 0.1, 0.6, 0.9], 0.11, (n, 5)), 0.125)


def split_by_one_hot(human: pc.PatternsResult) -> torch.Tensor:
    """Mean alpha over 10,000 splits, by a batched one-hot matrix product."""
    n = len(human.pattern)
    one_hot = torch.nn.functional.one_hot(human.pattern).float()
    in_model = (torch.rand(10_000, n).argsort(1) < n // 2).float() @ one_hot
    in_human = human.counts - in_model
    alpha = (in_human * (in_model > 0)).sum(1) / (n - n // 2)
    beta = (in_human == 0).sum(1) / (2371 - (in_human > 0).sum(1))
    return torch.stack([alpha, beta], 1).mean(0)


def simulate_trials(n: int) -> pl.DataFrame:
    rows = pl.int_range(n * 48)
    responses = pl.Series(["rare", "common"]).sample(n * 48, with_replacement=True)
    return pl.select(ppt=rows // 48, cue=(rows % 4).cast(pl.String), said=responses)


def create_analysis_workloads(n: int) -> Iterator[Workload]:
    """Each analysis, for n simulated people and two models of 3,540 runs."""
    bounds = np.array([*pc.demo.BOUNDS["attention"].values()]).T
    models = {
        "attention": pc.demo.attention(RNG.uniform(*bounds, (3540, 5))),
        "any": RNG.random((3540, 4)),
    }
    probabilities = np.repeat(pc.demo.attention(RNG.uniform(*bounds, (n, 5))), 12)
    rows = pl.int_range(n * 48)
    table = pl.select(
        ppt=rows // 48, cue=rows // 12 % 4, said=pl.Series(RNG.random(n * 48) < probabilities)
    )
    design = {
        "stimulus": "cue",
        "response": "said",
        "target": True,
        "stimuli": range(4),
        "anchor": 0.5,
    }
    sample = pc.proportions(table, **design)
    human, halves = pc.patterns(sample, 0.125), [sample.filter(sample.ids[i::2]) for i in (0, 1)]
    calls = {
        "`compare` and its contrasts": lambda: pc.compare(human, models).contrasts,
        "`compare` and its ceilings": lambda: pc.compare(human, models).ceilings(),
        "`replication`": lambda: pc.replication(human),
        "`recovery`": lambda: pc.recovery(models, like=human),
        "`sweep`, 4 thresholds": lambda: pc.sweep(sample, models, [0.05, 0.125, 0.2, 0.3]),
        "`compare_groups`": lambda: pc.compare_groups(*halves, thresholds=0.125),
    }
    for name, call in calls.items():
        yield Workload(f"{name}, {n:,} people", tuple, call)


def create_workloads(device: str) -> Iterator[Workload]:
    def create_outputs() -> tuple[Any, ...]:
        return simulate_patterns(354), {
            str(i): torch.rand(10**6, 5, dtype=torch.float64, device=device) for i in range(5)
        }

    yield Workload(
        "`compare`, 5 x 1,000,000 outputs; beside five `patterns` calls",
        create_outputs,
        pc.compare,
        lambda _, models: [pc.patterns(values, 0.125) for values in models.values()],
        are_equal=lambda result, expected: (
            sorted(result.table["patterns"]) == sorted(s.n for s in expected)
        ),
    )
    yield Workload(
        "`split_half`, 354 people; beside a one-hot product",
        lambda: (simulate_patterns(354),),
        pc.split_half,
        split_by_one_hot,
        lambda result, expected: np.allclose(
            result.table.mean().row(0)[:2], expected.tolist(), rtol=0.01
        ),
    )
    yield Workload(
        "`split_half`, 100,000 people", lambda: (simulate_patterns(100_000),), pc.split_half
    )
    for n in [354, 100_000]:
        yield from create_analysis_workloads(n)
    names = {"participant": "ppt", "stimulus": "cue", "response": "said", "target": "rare"}
    for n in [354, 100_000]:
        name = f"`proportions`, {n:,} people x 48 trials"
        yield Workload(
            name, lambda n=n: (simulate_trials(n),), lambda table: pc.proportions(table, **names)
        )
    yield Workload(
        "`brutes`, an anchor and 6 stimuli on twelfths",
        lambda: ({"anchor": [0.5]} | dict.fromkeys("ABCDEF", RNG.permutation(13) / 12),),
        lambda scales: pc.brutes(scales, thresholds=0.125, device=device),
    )
    yield Workload(
        "`to_polars`, 38,703 patterns", lambda: (pc.orderings(6),), pc.PatternSet.to_polars
    )
    matrices = pc.orderings(7).inequality_matrices.double().numpy()
    cube = rc.to_r(matrices)
    cube.flags.writeable = False
    for convert, array in [(rc.to_r, matrices), (rc.from_r, cube)]:
        name = f"`{convert.__name__}`, 763,099 patterns of 7; beside a plain copy"
        yield Workload(name, lambda array=array: (array,), convert, np.copy)
