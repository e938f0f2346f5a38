"""How often the search range contains the g of ten times the evaluations; and noisy models.

python benchmarks/search_error.py [range | noise]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import torch

import pyclobe as pc
from participants import load_study
from search_cases import Case
from timing import print_header, print_row

BUDGETS, SEEDS = (500, 1500, 5000), (4, 5, 6)
PARTICIPANT_BUDGETS = (100, 200, 400)
FAMILIES = ("bumps", "ratios", "hinges", "powers", "decay", "waves")


def create_random_case(family: str, generator: torch.Generator) -> Case:
    """Return a model with 2 to 8 parameters and 4 to 7 stimuli, unlike those behind the method."""
    dimension, k = (
        int(torch.randint(*limits, (), generator=generator)) for limits in [(2, 9), (4, 8)]
    )
    first, second = (
        torch.randn(shape, generator=generator).double() for shape in [(dimension, 9), (9, k)]
    )
    compute_features = {
        "bumps": lambda p: (-(((p - 0.5) @ first) ** 2)).exp(),
        "ratios": lambda p: p @ first / (0.2 + p @ first.flip(0).abs()),
        "hinges": lambda p: ((p - 0.4) @ first).relu(),
        "powers": lambda p: (p @ first.abs() / 2) ** (3 * p[:, :1]),
        "decay": lambda p: 2 * (-(p**2 @ first.abs())).exp(),
        "waves": lambda p: (2 * p @ first).cos(),
    }[family]
    return Case(lambda p: (compute_features(p) @ second / 2).sigmoid(), [(0, 1)] * dimension, 0.1)


def draw_outputs(case: Case, count: int, generator: torch.Generator) -> torch.Tensor:
    low, high = torch.tensor(case.bounds, dtype=torch.float64).T
    parameters = low + (high - low) * torch.rand(
        count, len(low), generator=generator, dtype=torch.float64
    )
    return torch.cat([case.model(part) for part in parameters.split(10_000)])


def simulate_people(case: Case, generator: torch.Generator) -> pc.PatternSet:
    """Return 200 people, each one of 20 runs of the model plus noise."""
    types = draw_outputs(case, 20, generator)[torch.randint(20, (200,), generator=generator)]
    return pc.patterns(
        types + torch.randn(types.shape, generator=generator) * case.threshold / 2, case.threshold
    )


def truncate_search(patterns: pc.PatternSet, evaluations: int) -> pc.PatternSet:
    """Return the patterns that a search had found after `evaluations`."""
    data = patterns[patterns.data.provenance.search.first_seen <= evaluations].data
    return pc.PatternSet(
        data.replace_provenance(search=replace(data.provenance.search, evaluations=evaluations))
    )


def iterate_comparisons() -> Iterator[tuple[str, pc.PatternSet, object, object]]:
    """Yield each kind of source, the people, a model, and the model at ten times the budget."""
    for seed, family in enumerate(FAMILIES * 4):
        generator = torch.Generator().manual_seed(seed)
        case = create_random_case(family, generator)
        human = simulate_people(case, generator)
        outputs = draw_outputs(case, 10 * BUDGETS[-1], generator)
        bounds = {f"p{i}": pair for i, pair in enumerate(case.bounds)}
        search = pc.explore(
            case.model, bounds, like=human, evaluations=10 * BUDGETS[-1], seed=seed, arrays="torch"
        )
        for budget in BUDGETS:
            yield "Random draws", human, outputs[:budget], outputs[: 10 * budget]
            yield "`explore`", human, *(truncate_search(search, n) for n in (budget, 10 * budget))
    human, models = load_study()
    for model, seed in product(models.values(), SEEDS):
        ids = human.ids[seed::9]
        people = pc.patterns(human.data.provenance.values.filter(ids), human.rule)
        search = pc.explore(
            model,
            like=people,
            participants=ids,
            evaluations=10 * PARTICIPANT_BUDGETS[-1],
            seed=seed,
        )
        for budget in PARTICIPANT_BUDGETS:
            pair = (
                {id: truncate_search(search[id], n) for id in ids} for n in (budget, 10 * budget)
            )
            yield "`explore` with participants", people, *pair


def report_range() -> None:
    results = defaultdict(list)
    for kind, human, short, long in iterate_comparisons():
        rows = pc.compare(human, {"short": short, "long": long}).table.rows_by_key(
            "model", named=True, unique=True
        )
        low = rows["short"]["search_low"]
        high = rows["short"]["search_high"]
        g = rows["long"]["gdistance"]
        results[kind].append((low <= g <= high, high - low, abs(g - rows["short"]["gdistance"])))
    print_header("Source", "Cases", "Contained", "Median width", "Median movement of g")
    for kind, cases in results.items():
        print_row(kind, len(cases), f"{np.mean(cases, 0)[0]:.0%}", *np.median(cases, 0)[1:])


def report_noise() -> None:
    """Print the true patterns found, the false ones reported, and those with noise="keep"."""
    _, models = load_study()
    cases = {
        name: (partial(models[name], participant_indices=0), models[name].bounds, 0.125)
        for name in ("DeltaRule", "NNCAG", "DGCM")
    }
    for seed, family in enumerate(FAMILIES[:4]):
        case = create_random_case(family, torch.Generator().manual_seed(seed))
        bounds = {f"p{i}": pair for i, pair in enumerate(case.bounds)}
        cases[family] = (lambda p, f=case.model: f(torch.as_tensor(p))[:, :4]), bounds, 0.1
    for name in ("attention", "association"):
        cases[name] = getattr(pc.demo, name), pc.demo.BOUNDS[name], 0.125
    trial_counts = 200, 1000, 10_000
    print_header("Model", "True patterns", *(f"{n:,} trials" for n in trial_counts))
    for name, (model, bounds, threshold) in cases.items():
        explore = partial(
            pc.explore,
            bounds=bounds,
            thresholds=threshold,
            stimuli=list("abcd"),
            anchor=0.5,
            seed=1,
        )
        truth = explore(model, evaluations=500_000)
        cells = []
        for trial_count in trial_counts:

            def simulate(
                p: np.ndarray, n: int = trial_count, model: Callable = model
            ) -> np.ndarray:
                return np.random.binomial(n, np.asarray(model(p))) / n

            averaged, kept = (explore(simulate, noise=noise) for noise in ("average", "keep"))
            rates = (
                (averaged & truth).n / truth.n,
                (averaged - truth).n / averaged.n,
                (kept - truth).n / kept.n,
            )
            cells.append(" / ".join(f"{rate:.0%}" for rate in rates))
        print_row(name, truth.n, *cells)


REPORTS = {"range": report_range, "noise": report_noise}

if __name__ == "__main__":
    for report_name in sys.argv[1:] or REPORTS:
        REPORTS[report_name]()
