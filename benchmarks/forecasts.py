"""The bias and coverage of `forecast`, on simulated populations that are not its own process.

python benchmarks/forecasts.py
"""

from itertools import product

import numpy as np

import pyclobe as pc

UNIVERSAL, REPEATS = 2083, 100
RANKS = np.arange(1, UNIVERSAL + 1)


def simulate_pattern_counts(model: str) -> np.ndarray:
    """The counts of patterns among a million people who follow a demo model for 12 trials."""
    rng = np.random.default_rng(0)
    lows, highs = np.array([*pc.demo.BOUNDS[model].values()]).T
    probabilities = getattr(pc.demo, model)(rng.uniform(lows, highs, (10**6, len(lows))))
    values = np.insert(rng.binomial(12, probabilities) / 12, 0, 0.5, 1)
    return pc.patterns(values, 0.125).counts.numpy()


def create_populations() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    return {
        f"People of the {name} model": simulate_pattern_counts(name) for name in pc.demo.BOUNDS
    } | {
        "Zipf and Mandelbrot, exponent 1.3": (RANKS + 4.0) ** -1.3,
        "Gamma, shape 0.1": rng.gamma(0.1, size=UNIVERSAL),
        "Log-normal, sigma 1.5": rng.lognormal(0, 1.5, UNIVERSAL),
        "Broken stick, 600 patterns": rng.exponential(size=600),
        "Uniform, 300 patterns": np.ones(300),
    }


def evaluate_forecasts(weights: np.ndarray, n: int, is_bounded: bool) -> str:
    """The bias of the new patterns expected in 4n more rows, and the coverage of their interval."""
    rng, probabilities, rows = np.random.default_rng(n), weights / weights.sum(), []
    universal = len(weights) if is_bounded else None  # the tightest bound that is true
    for counts in rng.multinomial(n, probabilities, REPEATS):
        new = pc.forecast(counts, universal=universal).new_patterns(4 * n)
        actual = np.count_nonzero(rng.multinomial(4 * n, probabilities)[counts == 0])
        rows.append((new.expected, actual, new.low <= actual <= new.high))
    expected, actual, covered = np.mean(rows, 0)
    return f"{expected / actual - 1:+.0%} / {covered:.0%}"


if __name__ == "__main__":
    settings = list(product((100, 354), (False, True)))
    names = [f"{n} rows" + ", `universal`" * is_bounded for n, is_bounded in settings]
    print(f"| Population | {' | '.join(names)} |\n| --- |" + " ---: |" * len(names))
    for name, weights in create_populations().items():
        print(
            "|",
            " | ".join([name, *(evaluate_forecasts(weights, *s) for s in settings)]),
            "|",
            flush=True,
        )
