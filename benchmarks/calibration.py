"""How often the study's 95% intervals cover the true value, and its tests reject a true null.

python benchmarks/calibration.py

The populations are simulated. Each cell is the worst over the populations, models and weights.
"""

from collections import defaultdict
from itertools import product

import numpy as np
import torch

import pyclobe as pc

SIZES, WEIGHTS, REPEATS = (30, 100, 354), (0.1, 0.5), 500
SEMIORDERS = pc.orderings(5)
RNG = np.random.default_rng(2027)
POPULATIONS = [
    (np.arange(1, SEMIORDERS.n + 1) + 2.0) ** -1.6,
    RNG.lognormal(0, 3, SEMIORDERS.n),
    RNG.gamma(0.03, size=SEMIORDERS.n) + 1e-12,
]


def compute_gdistance(alpha: float, beta: float, weight: float) -> float:
    return float(np.sqrt(weight * (1 - alpha) ** 2 + (1 - weight) * beta**2))


def draw_sample(probabilities: np.ndarray, n: int) -> tuple[pc.PatternSet, np.ndarray]:
    counts = RNG.multinomial(n, probabilities)
    observed = SEMIORDERS.inequality_matrices[counts > 0]
    return pc.PatternSet(observed, counts=counts[counts > 0], rule=pc.Rule(0.1)), counts


def check_ranking_intervals(
    probabilities: np.ndarray, n: int, weight: float
) -> dict[str, list[bool]]:
    """The target is g at the population's alpha, and at the beta expected for n people."""
    preferences = np.argsort(-probabilities * RNG.lognormal(0, 2, SEMIORDERS.n))
    rows = {"narrow": preferences[:40], "flexible": preferences[5:605]}
    models = {name: SEMIORDERS[indices] for name, indices in rows.items()}
    unobserved = (1 - probabilities) ** n
    truth = {}
    for name, indices in rows.items():
        alpha, beta = probabilities[indices].sum(), unobserved[indices].sum() / unobserved.sum()
        truth[name] = {
            "alpha": alpha,
            "beta": beta,
            "gdistance": compute_gdistance(alpha, beta, weight),
        }
    covered = defaultdict(list)
    for _ in range(REPEATS):
        result = pc.compare(draw_sample(probabilities, n)[0], models, weight=weight)
        for row, measure in product(result.table.rows(named=True), truth["narrow"]):
            is_covered = (
                row[f"{measure}_low"] <= truth[row["model"]][measure] <= row[f"{measure}_high"]
            )
            covered[measure, row["model"]].append(is_covered)
        row = result.contrasts.row(0, named=True)
        for measure in ("gdistance", "alpha"):
            difference = truth[row["first"]][measure] - truth[row["second"]][measure]
            covered[f"difference in {measure}", ""].append(
                row[f"{measure}_low"] <= difference <= row[f"{measure}_high"]
            )
    return covered


def check_participant_intervals(
    probabilities: np.ndarray, n: int, weight: float
) -> dict[str, list[bool]]:
    """Each person has one of 8 trial orders. The target is the population's mean of each own g."""
    preferences = np.argsort(-probabilities * RNG.lognormal(0, 2, (8, SEMIORDERS.n)), 1)
    rows = {
        "narrow": [p[: 20 + 10 * i] for i, p in enumerate(preferences)],
        "flexible": [p[3 : 200 + 100 * i] for i, p in enumerate(preferences)],
    }
    sets = {name: [SEMIORDERS[indices] for indices in parts] for name, parts in rows.items()}
    unobserved, truth = (1 - probabilities) ** n, {}
    for name, parts in rows.items():
        scores = [(probabilities[i].sum(), unobserved[i].sum() / unobserved.sum()) for i in parts]
        truth[name] = np.mean(
            [
                a * compute_gdistance(1, b, weight) + (1 - a) * compute_gdistance(0, b, weight)
                for a, b in scores
            ]
        )
    covered = defaultdict(list)
    for _ in range(REPEATS // 2):
        counts, orders = RNG.multinomial(n, probabilities), RNG.integers(8, size=n)
        observed = SEMIORDERS.inequality_matrices[counts > 0]
        pattern = torch.repeat_interleave(torch.tensor(counts[counts > 0]))
        human = pc.PatternsResult(
            observed, counts[counts > 0], pattern=pattern, ids=tuple(range(n))
        )
        models = {name: {id: sets[name][order] for id, order in enumerate(orders)} for name in sets}
        result = pc.compare(human, models, SEMIORDERS.n, weight, aggregate="participant")
        for name, low, high in result.table["model", "gdistance_low", "gdistance_high"].rows():
            covered["mean of own g", name].append(low <= truth[name] <= high)
        first, second, _, low, high, *_ = result.contrasts.row(0)
        covered["difference in mean of own g", ""].append(
            low <= truth[first] - truth[second] <= high
        )
    return covered


def check_replication_intervals(
    probabilities: np.ndarray, n: int, weight: float
) -> dict[str, list[bool]]:
    """Alpha's target is the share of the population that is covered; beta's, a second sample's."""
    covered = defaultdict(list)
    for _ in range(REPEATS // 2):
        human, counts = draw_sample(probabilities, n)
        replication = pc.replication(human, weight=weight)
        is_new = RNG.multinomial(n, probabilities)[counts == 0] > 0
        truth = {"alpha": probabilities[counts > 0].sum(), "beta": is_new.mean()}
        truth["gdistance"] = compute_gdistance(*truth.values(), weight)
        for measure, _, low, high in replication.table.rows():
            covered[f"replication's {measure}", ""].append(
                low - 1e-12 <= truth[measure] <= high + 1e-12
            )
    return covered


def check_null_tests(probabilities: np.ndarray, n: int) -> dict[str, list[bool]]:
    # Two models of equal alpha: the commonest patterns are assigned to keep their totals equal.
    rows, totals = ([], []), np.zeros(2)
    for pattern in np.argsort(-probabilities)[3:600]:
        rows[side := totals.argmin()].append(pattern)
        totals[side] += probabilities[pattern]
    equal_models = {str(i): SEMIORDERS[indices] for i, indices in enumerate(rows)}
    rejected = defaultdict(list)
    for _ in range(REPEATS):
        a, b = draw_sample(probabilities, n)[0], draw_sample(probabilities, n // 2)[0]
        rejected["McNemar", ""].append(pc.compare(a, equal_models).contrasts["p"][0] < 0.05)
        seed = int(RNG.integers(2**31))
        rejected["compare_groups", ""].append(
            pc.compare_groups(a, b, permutations=499, seed=seed).p < 0.05
        )
    return rejected


def check_ceiling_tests(model: str, n: int) -> dict[str, list[bool]]:
    """People who follow a model exactly, for 12 trials."""
    lows, highs = np.array([*pc.demo.BOUNDS[model].values()]).T
    outputs, rejected = getattr(pc.demo, model)(RNG.uniform(lows, highs, (1000, len(lows)))), []
    preferences = RNG.dirichlet(np.full(len(outputs), 0.3))
    for _ in range(REPEATS // 2):
        people = RNG.binomial(12, RNG.choice(outputs, n, p=preferences)) / 12
        result = pc.compare(people, {"m": outputs}, thresholds=0.125, trials=12)
        rejected.append(result.ceilings().table["p"][0] < 0.05)
    return {("ceilings", ""): rejected}


if __name__ == "__main__":
    torch.set_num_threads(1)
    coverage = defaultdict(lambda: defaultdict(list))
    rejections = defaultdict(lambda: defaultdict(list))
    for n, weights in product(SIZES, POPULATIONS):
        probabilities = weights / weights.sum()
        for check, weight in product(
            (check_ranking_intervals, check_participant_intervals, check_replication_intervals),
            WEIGHTS,
        ):
            for (name, _), covered in check(probabilities, n, weight).items():
                coverage[name][n].append(np.mean(covered))
        for (name, _), rejected in check_null_tests(probabilities, n).items():
            rejections[name][n].append(np.mean(rejected))
    for n, model in product(SIZES, ("association", "attention")):
        rejections["ceilings"][n].append(np.mean(check_ceiling_tests(model, n)["ceilings", ""]))
    for title, rates, worst in [
        ("Least coverage", coverage, min),
        ("Most rejections", rejections, max),
    ]:
        print(
            f"\n| {title} | {' | '.join(f'{n} people' for n in SIZES)} |\n| --- |" + " ---: |" * 3
        )
        for name, by_size in rates.items():
            print(f"| {name} | {' | '.join(f'{worst(by_size[n]):.1%}' for n in SIZES)} |")
