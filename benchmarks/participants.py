"""One search for all participants, beside psp.PSPLockstep and beside separate searches.

python benchmarks/participants.py [evaluations | dissimilar | study | memory] [--device cuda]
"""

import argparse
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl
import psp
import torch
from psp.models.oscar import dome2025ibre

import pyclobe as pc
from search import EvaluationLimitError, load_or_run
from timing import measure_call, print_header, print_row

STIMULI, THRESHOLD, ANCHOR = ["A", "B", "BC", "C"], 0.125, 0.5
PSP_EVALUATIONS, SEPARATE_EVALUATIONS, SHARED_EVALUATIONS = 60_000, 10_000, 5000
MATCHING_EVALUATIONS = 4000
RADII, INITIAL_POINTS = (0.1, 0.3, 0.6), 500
SUBSAMPLE = range(0, 354, 30)  # the 12 participants for whom the peers are run


def load_study(copy_count: int = 1) -> tuple[pc.PatternSet, dict[str, pc.models.Model]]:
    """Return Dome and Wills' people, and the five models. Further copies get shuffled orders."""
    data = dome2025ibre()
    trials = pl.DataFrame(
        {name: getattr(data, name).tolist() for name in ["ppt", "abstim", "phase", "abresp"]}
    )
    copies = [
        trials.sample(fraction=1, shuffle=True, seed=index).with_columns(
            pl.col("ppt").cast(str) + f"-{index}"
        )
        for index in range(1, copy_count)
    ]
    trials = pl.concat([trials, *copies], how="vertical_relaxed")
    people = pc.proportions(
        trials,
        stimulus="abstim",
        response="abresp",
        target="rare",
        where={"phase": "test"},
        stimuli=STIMULI,
        anchor=ANCHOR,
    )
    outcome = {"AB": "common", "AC": "rare"}
    schedule = pc.read_schedule(
        trials,
        stimulus="abstim",
        where={"phase": "training"},
        cues=["A", "B", "C"],
        outcome=outcome,
    )
    models = {
        name: model(schedule, stimuli=STIMULI, target="rare")
        for name, model in pc.models.BUILT_IN.items()
    }
    return pc.patterns(people, THRESHOLD), models


def run_lockstep(model: pc.models.Model, radius: float) -> dict[str, float]:
    """Return psp's mean patterns per participant of `SUBSAMPLE`, and its seconds for each."""
    torch.manual_seed(1)
    low, high = torch.tensor([*model.bounds.values()], dtype=torch.float64).T
    indices, calls, row_counts = torch.tensor(SUBSAMPLE), [], torch.zeros(len(SUBSAMPLE))

    def evaluate(parameters: torch.Tensor, runs: torch.Tensor) -> torch.Tensor:
        if row_counts.min() >= PSP_EVALUATIONS:
            raise EvaluationLimitError
        outputs = torch.nn.functional.pad(model(parameters, indices[runs]), (1, 0), value=ANCHOR)
        calls.append((runs, outputs))
        row_counts.add_(runs.bincount(minlength=len(SUBSAMPLE)))
        return outputs.nan_to_num()

    control = {"lower": low, "upper": high, "radius": radius * (high - low), "iterations": 10**9}
    controls = [
        control | {"init": low + (high - low) * torch.rand(INITIAL_POINTS, len(low))}
        for _ in SUBSAMPLE
    ]
    start = time.perf_counter()
    with suppress(EvaluationLimitError):
        psp.PSPLockstep(evaluate, partial(pc.imac, thresholds=THRESHOLD), controls, quiet=True)
    seconds = (time.perf_counter() - start) * PSP_EVALUATIONS / row_counts.sum().item()
    runs, outputs = map(torch.cat, zip(*calls, strict=True))
    parts = [outputs[runs == run][:PSP_EVALUATIONS] for run in range(len(SUBSAMPLE))]
    counts = [pc.patterns(part[~part.isnan().any(1)], THRESHOLD).n for part in parts]
    return {"patterns": float(np.mean(counts)), "seconds": seconds}


def run_separately(
    model: Callable, bounds: dict, indices: range, evaluations: int, **options: object
) -> float:
    """Return the mean patterns of a separate `explore` call for each of `indices`."""
    searches = (
        pc.explore(
            partial(model, participant_indices=index),
            bounds,
            evaluations=evaluations,
            seed=index,
            arrays="torch",
            **options,
        )
        for index in indices
    )
    return float(np.mean([search.n for search in searches]))


def find_evaluations_to_reach(search: pc.ParticipantExploration, pattern_count: float) -> float:
    """Return the evaluations at which `SUBSAMPLE` had a mean of `pattern_count` patterns."""
    found = search.scheduler.archive.found
    first_seen = np.sort(found.first_seen[np.isin(found.participants, SUBSAMPLE)])
    rank = math.ceil(pattern_count * len(SUBSAMPLE) - 1e-9)
    return float(first_seen[rank - 1]) if rank <= len(first_seen) else math.inf


def get_baselines(name: str, model: pc.models.Model, human: pc.PatternSet) -> tuple[dict, float]:
    """Return psp's result at its best radius, and the mean patterns of separate searches."""
    runs = [
        load_or_run(f"lockstep-{name}-{radius}", partial(run_lockstep, model, radius))
        for radius in RADII
    ]
    separate = partial(
        run_separately, model, model.bounds, SUBSAMPLE, SEPARATE_EVALUATIONS, like=human
    )
    return max(runs, key=lambda run: run["patterns"]), load_or_run(f"separate-{name}", separate)


def report_evaluations(device: str) -> None:
    human, models = load_study()
    print_header(
        "Model",
        "psp's patterns",
        "Evaluations to match",
        "Times fewer",
        "Times less time",
        "Separate searches' patterns",
        "Evaluations to match",
        "Times fewer",
    )
    for name in ("NNCAG", "NNRAS", "EXIT"):
        model = models[name]
        peer, separate = get_baselines(name, model, human)
        explore = partial(pc.explore, model, like=human, device=device)
        searches = [explore(evaluations=MATCHING_EVALUATIONS, seed=seed) for seed in (1, 2, 3)]
        to_peer, to_separate = (
            np.median([find_evaluations_to_reach(search, count) for search in searches])
            for count in (peer["patterns"], separate)
        )
        seconds = (
            measure_call(partial(explore, evaluations=to_peer, seed=1), ())[0]
            if to_peer < math.inf
            else math.inf
        )
        time_ratio = peer["seconds"] * len(model.participants) / seconds
        print_row(
            name,
            peer["patterns"],
            to_peer,
            PSP_EVALUATIONS / to_peer,
            time_ratio,
            separate,
            to_separate,
            SEPARATE_EVALUATIONS / to_separate,
        )


def create_random_design(name: str, seed: int) -> tuple[Callable, dict]:
    """Return a model of 120 participants, each with 12 random trials whose outcomes are random."""
    rng, compounds = np.random.default_rng(seed), ["AB", "AC", "AD", "BC", "BD", "CD", "A", "D"]
    trials = {
        "ppt": np.arange(120).repeat(12),
        "shown": rng.choice(compounds, 1440),
        "outcome": rng.choice(["x", "y"], 1440),
    }
    schedule = pc.read_schedule(trials, stimulus="shown", cues=list("ABCD"), outcome="outcome")
    model = pc.models.BUILT_IN[name](schedule, stimuli=[*"ABCD", "AB", "CD"], target="x")
    return model.__call__, model.bounds


def create_random_networks(seed: int) -> tuple[Callable, dict]:
    """Return a model whose 120 participants are unrelated random networks."""
    generator = torch.Generator().manual_seed(seed)
    first, second = (
        torch.randn(120, *shape, generator=generator).double() for shape in [(4, 8), (8, 5)]
    )

    def evaluate(parameters: torch.Tensor, participant_indices: torch.Tensor | int) -> torch.Tensor:
        hidden = (parameters[:, None] @ first[participant_indices] / 2).tanh()
        return (hidden @ second[participant_indices] / 2).sigmoid()[:, 0]

    return evaluate, dict.fromkeys("abcd", (-1, 1))


DISSIMILAR_CASES = {
    "NNRAS, random trials": partial(create_random_design, "NNRAS", 1),
    "Unrelated networks": partial(create_random_networks, 1),
    "EXIT, random trials": partial(create_random_design, "EXIT", 2),
    "DGCM, random trials": partial(create_random_design, "DGCM", 3),
}


def report_dissimilar(device: str) -> None:
    budgets, indices = (1000, 3000), range(0, 120, 12)
    print_header("Model", *(f"{budget:,}: together / separately" for budget in budgets))
    for name, create_case in DISSIMILAR_CASES.items():
        (model, bounds), cells = create_case(), []
        for budget in budgets:
            search = pc.explore(
                model,
                bounds,
                0.1,
                participants=range(120),
                evaluations=budget,
                seed=1,
                arrays="torch",
            )
            separate = load_or_run(
                f"separate-{name}-{budget}",
                partial(run_separately, model, bounds, indices, budget, thresholds=0.1),
            )
            cells.append(f"{np.mean([search[index].n for index in indices]):.0f} / {separate:.0f}")
        print_row(name, *cells)


def measure_search(
    model: pc.models.Model, human: pc.PatternSet, device: str
) -> tuple[float, float, float, pc.ParticipantExploration]:
    """Return a search's seconds, own microseconds per evaluation, peak MB and result."""
    model_seconds = []

    def evaluate(parameters: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
        start = time.perf_counter()
        outputs = model(parameters, indices).cpu()
        model_seconds.append(time.perf_counter() - start)
        return outputs

    explore = partial(
        pc.explore,
        evaluate,
        model.bounds,
        like=human,
        participants=model.participants,
        evaluations=SHARED_EVALUATIONS,
        seed=1,
        device=device,
    )
    seconds, megabytes, search = measure_call(explore, ())
    return (
        seconds,
        (seconds - sum(model_seconds)) / len(search) / SHARED_EVALUATIONS * 1e6,
        megabytes,
        search,
    )


def report_study(device: str) -> None:
    human, models = load_study()
    print_header(
        "Model",
        "Seconds",
        "The search's own µs per evaluation",
        "Peak MB",
        "Patterns per participant",
    )
    for name, model in models.items():
        *figures, search = measure_search(model, human, device)
        print_row(name, *figures, search.history["patterns"][-1])


def report_memory(device: str) -> None:
    print_header("Participants", "Seconds", "The search's own µs per evaluation", "Peak MB")
    for human, models in map(load_study, (1, 10)):
        print_row(f"{len(human.pattern):,}", *measure_search(models["NNCAG"], human, device)[:3])


REPORTS = {
    "evaluations": report_evaluations,
    "dissimilar": report_dissimilar,
    "study": report_study,
    "memory": report_memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", choices=REPORTS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for name in options.reports or REPORTS:
        REPORTS[name](options.device)
