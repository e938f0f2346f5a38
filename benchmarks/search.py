"""`explore` beside psp.PSP at its best radius, and beside uniform draws: medians of 3 seeds.

python benchmarks/search.py [MODEL ...]
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psp
import torch

import pyclobe as pc
from search_cases import CASES, Case

RADII = (0.1, 0.3, 0.6)
SEEDS = (1, 2, 3)
CACHE_DIRECTORY = Path(tempfile.gettempdir(), "pyclobe-search-peers")  # the peers take an hour


class EvaluationLimitError(Exception):
    pass


class RecordingModel:
    """A model that records when each pattern first occurs, and raises at the evaluation limit."""

    def __init__(self, case: Case) -> None:
        self.case, self.outputs, self.rows, self.model_seconds = case, [], 0, 0.0
        self.start, self.timeline = time.perf_counter(), [(0, 0.0)]

    def __call__(self, parameters: torch.Tensor) -> torch.Tensor:
        if self.rows >= self.case.evaluations:
            raise EvaluationLimitError
        start = time.perf_counter()
        self.outputs.append(self.case.model(parameters))
        self.rows += len(parameters)
        self.model_seconds += time.perf_counter() - start
        self.timeline.append((self.rows, time.perf_counter() - self.start))
        return self.outputs[-1]

    def summarize(self) -> dict:
        search_seconds = time.perf_counter() - self.start - self.model_seconds
        outputs = torch.cat(self.outputs)[: self.case.evaluations]
        pattern = pc.patterns(outputs.nan_to_num(), self.case.threshold).pattern.numpy()
        first = np.unique(pattern, return_index=True)[1] + 1
        return {"first": first.tolist(), "clock": self.timeline, "own": search_seconds}


def draw_parameters(case: Case, n: int) -> torch.Tensor:
    low, high = torch.tensor(case.bounds, dtype=torch.float64).T
    return low + (high - low) * torch.rand(n, len(low), dtype=torch.float64)


def run_uniform(case: Case, seed: int) -> dict:
    torch.manual_seed(seed)
    model = RecordingModel(case)
    for parameters in draw_parameters(case, case.evaluations).split(10_000):
        model(parameters)
    return model.summarize()


def run_psp(case: Case, seed: int, radius: float) -> dict:
    torch.manual_seed(seed)
    model, (low, high) = RecordingModel(case), torch.tensor(case.bounds, dtype=torch.float64).T
    control = {
        "init": draw_parameters(case, 500),
        "lower": low,
        "upper": high,
        "radius": radius * (high - low),
    }
    try:
        psp.PSP(
            model,
            partial(pc.imac, thresholds=case.threshold),
            control | {"iterations": 10**9},
            quiet=True,
        )
    except EvaluationLimitError:
        return model.summarize()
    raise RuntimeError("psp ended before its budget")


def run_explore(case: Case, seed: int) -> dict:
    model, bounds = RecordingModel(case), {f"p{i}": pair for i, pair in enumerate(case.bounds)}
    result = pc.explore(
        model,
        bounds,
        case.threshold,
        evaluations=case.evaluations,
        seed=seed,
        arrays="torch",
        noise="keep",
    )
    record = model.summarize()
    assert (result.n, result.evaluations) == (len(record["first"]), model.rows)
    return record


def load_or_run(name: str, run: partial) -> dict | float:
    path = CACHE_DIRECTORY / f"{name}.json"
    if not path.exists():
        CACHE_DIRECTORY.mkdir(exist_ok=True)
        path.write_text(json.dumps(run()))
    return json.loads(path.read_text())


def load_peer_runs(name: str, case: Case) -> tuple[list[dict], dict[float, list[dict]]]:
    uniform = [load_or_run(f"{name}-uniform-{s}", partial(run_uniform, case, s)) for s in SEEDS]
    return uniform, {
        r: [load_or_run(f"{name}-{r}-{s}", partial(run_psp, case, s, r)) for s in SEEDS]
        for r in RADII
    }


def count_patterns_at(runs: list[dict], evaluations: int) -> int:
    return int(np.median([np.searchsorted(run["first"], evaluations, "right") for run in runs]))


def find_cost_to_reach(runs: list[dict], patterns: int) -> tuple[float, float]:
    """Return the median evaluations and seconds until `patterns` patterns were found."""
    rows = [run["first"][patterns - 1] if len(run["first"]) >= patterns else np.inf for run in runs]
    seconds = [
        next((t for row_count, t in run["clock"] if row_count >= n), np.inf)
        for run, n in zip(runs, rows, strict=True)
    ]
    return float(np.median(rows)), float(np.median(seconds))


def report_case(name: str, case: Case) -> None:
    uniform, by_radius = load_peer_runs(name, case)
    radius = max(RADII, key=lambda r: count_patterns_at(by_radius[r], case.evaluations))
    peer_runs, runs = by_radius[radius], [run_explore(case, seed) for seed in SEEDS]
    evaluations, seconds = find_cost_to_reach(runs, count_patterns_at(peer_runs, case.evaluations))
    peer_seconds = np.median([run["clock"][-1][1] for run in peer_runs])
    counts = [
        f"{count_patterns_at(runs, n):,} / "
        f"{max(count_patterns_at(r, n) for r in by_radius.values()):,} / "
        f"{count_patterns_at(uniform, n):,}"
        for n in (10_000, case.evaluations)
    ]
    search_seconds = np.median([run["own"] for run in runs]) / case.evaluations * 1e6
    row = [
        name,
        f"{case.evaluations:,}",
        *counts,
        f"{evaluations:,.0f}",
        f"{case.evaluations / evaluations:.1f}",
    ]
    print(
        "|",
        " | ".join([*row, f"{peer_seconds / seconds:.1f}", f"{search_seconds:.0f}"]),
        "|",
        flush=True,
    )


if __name__ == "__main__":
    print(
        "| Model | Budget | Patterns at 10,000: explore / psp / uniform | At the budget | "
        "Evaluations to match psp | Times fewer | Times less time | Own cost, µs |\n| --- |"
        + " ---: |"
        * 7
    )
    for name in sys.argv[1:] or CASES:
        report_case(name, CASES[name]())
