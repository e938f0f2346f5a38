"""Patterns after 2 s and 20 s on one thread: `explore`, psp, and pyribs' MAP-Elites.

python benchmarks/wall_time.py [--peers] [MODEL ...]

pyribs needs an older numpy than pyclobe does. Run with --peers where it is installed; the peers'
results are cached, and are then used by a run without it.
"""

import argparse
import time
from contextlib import suppress
from functools import partial

import numpy as np
import psp
import torch

import pyclobe as pc
from search import RADII, EvaluationLimitError, draw_parameters, load_or_run
from search_cases import CASES, Case
from timing import print_header, print_row

TIME_LIMITS = (2, 20)
BATCH_SIZE, CELL_COUNT = 1000, 2**18


class TimedModel:
    """A model that keeps its outputs with their times, and raises at the last time limit."""

    def __init__(self, case: Case) -> None:
        self.case, self.calls, self.start = case, [], time.perf_counter()

    def __call__(self, parameters: torch.Tensor) -> torch.Tensor:
        if time.perf_counter() - self.start > TIME_LIMITS[-1]:
            raise EvaluationLimitError
        outputs = self.case.model(parameters).nan_to_num()
        self.calls.append((time.perf_counter() - self.start, outputs))
        return outputs

    def count_patterns(self) -> list[int]:
        parts = (
            [outputs for seconds, outputs in self.calls if seconds <= limit]
            for limit in TIME_LIMITS
        )
        return [
            pc.patterns(torch.cat(part), self.case.threshold).n if part else 0 for part in parts
        ]


def run_psp(case: Case, radius: float) -> list[int]:
    torch.manual_seed(1)
    low, high = torch.tensor(case.bounds, dtype=torch.float64).T
    control = {
        "init": draw_parameters(case, 500),
        "lower": low,
        "upper": high,
        "radius": radius * (high - low),
        "iterations": 10**9,
    }
    model = TimedModel(case)
    with suppress(EvaluationLimitError):
        psp.PSP(model, partial(pc.imac, thresholds=case.threshold), control, quiet=True)
    return model.count_patterns()


def run_map_elites(case: Case, emitter_name: str) -> list[int]:
    """Run MAP-Elites in the unit cube, with a cell for each pattern and a constant objective."""
    from ribs import archives, emitters, schedulers

    low, high = torch.tensor(case.bounds, dtype=torch.float64).T
    archive = archives.GridArchive(
        solution_dim=len(low), dims=[CELL_COUNT], ranges=[(0, CELL_COUNT)], seed=1
    )
    options = {"bounds": [(0, 1)] * len(low), "batch_size": BATCH_SIZE, "seed": 1}
    options["initial_solutions"] = np.random.default_rng(1).random((BATCH_SIZE, len(low)))
    create_emitter = {
        "line": emitters.IsoLineEmitter,
        "gaussian": partial(emitters.GaussianEmitter, sigma=0.1),
    }[emitter_name]
    scheduler = schedulers.Scheduler(archive, [create_emitter(archive, **options)])
    cell_of_hash = {}
    model = TimedModel(case)
    with suppress(EvaluationLimitError):
        while True:
            outputs = model(low + (high - low) * torch.from_numpy(scheduler.ask()))
            cells = pc.imac(outputs, case.threshold).flatten(1).long().numpy()
            hashes = cells @ np.random.default_rng(0).integers(2**62, size=cells.shape[1])
            indices = [cell_of_hash.setdefault(key, len(cell_of_hash)) for key in hashes.tolist()]
            scheduler.tell(np.zeros(len(indices)), np.array(indices)[:, None] + 0.5)
    return model.count_patterns()


def load_peer_counts(name: str, case: Case) -> list[np.ndarray]:
    """Return the counts of psp and of MAP-Elites, each at its best setting for each limit."""
    peers = [(run_psp, RADII), (run_map_elites, ("line", "gaussian"))]
    return [
        np.max([load_or_run(f"timed-{name}-{s}", partial(run, case, s)) for s in settings], 0)
        for run, settings in peers
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", choices=CASES)
    parser.add_argument("--peers", action="store_true", help="run only the peers")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print_header("Model", *(f"{limit} s: explore / psp / MAP-Elites" for limit in TIME_LIMITS))
    for name in arguments.models or CASES:
        case = CASES[name]()
        bounds = {f"p{i}": pair for i, pair in enumerate(case.bounds)}
        explore = partial(
            pc.explore, case.model, bounds, case.threshold, seed=1, arrays="torch", noise="keep"
        )
        explore(evaluations=2)  # loads the libraries
        counts = load_peer_counts(name, case)
        if not arguments.peers:
            counts.insert(0, [explore(time_limit=limit).n for limit in TIME_LIMITS])
        print_row(
            name, *(" / ".join(f"{n:,}" for n in column) for column in zip(*counts, strict=True))
        )
