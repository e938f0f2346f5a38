"""Random small calls on which pyclobe and clobe must agree."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyclobe_rcompat.calls import FUNCTIONS
from pyclobe_rcompat.conformance.cases import Case


def generate_random_cases(count: int, seed: int) -> Iterator[Case]:
    """Yield `count` calls, to each of the nine functions in turn."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        function = FUNCTIONS[i % len(FUNCTIONS)]
        arguments = {
            name: np.atleast_1d(value) for name, value in _draw_arguments(function, rng).items()
        }
        doubled = {n: v.astype(float) if v.dtype.kind == "i" else v for n, v in arguments.items()}
        yield Case(f"random-{seed}-{i}", function, doubled)


def _draw_arguments(function: str, rng: np.random.Generator) -> dict[str, Any]:
    k, steps = int(rng.integers(2, 6)), rng.choice([10, 12, 20])
    # Values and thresholds share a grid, so many differences fall exactly on a threshold.
    upper = rng.integers(0, 4)
    lower = -upper if rng.random() < 0.6 else upper - rng.integers(0, 6)
    ordering = "weak" if rng.random() < 0.25 else "semiorder"
    rule = {"thresholds": np.array([upper, lower]) / steps, "ordering": ordering}

    def draw_values(*shape: int) -> np.ndarray:
        on_grid: np.ndarray = rng.integers(0, steps + 1, shape) / steps
        return on_grid

    def draw_cube() -> np.ndarray:
        cells = rng.choice([-1, 0, 1], (rng.integers(1, 6), k, k), p=[0.1, 0.2, 0.7])
        return np.unique(np.where(np.tri(k, dtype=bool), 2, cells), axis=0).transpose(1, 2, 0)

    match function:
        case "imac":
            return {"probabilities": draw_values(k)} | rule
        case "patterns":
            return {"data": draw_values(int(rng.integers(2, 12)), k)} | rule
        case "gdistance":
            human = draw_cube()
            counts = rng.integers(1, 9, human.shape[2])
            scoring = {"universal": rng.integers(11, 99), "weight": rng.integers(0, 11) / 10}
            proportions = {"frequencies": counts / counts.sum(), "xtdo": rng.random() < 0.8}
            return {"human": human, "model": draw_cube()} | scoring | proportions
        case "pattern_distance":
            return {"x": draw_cube(), "y": draw_cube(), "method": rng.choice(["kemeny", "hamming"])}
        case "orderings":
            return {"length": k, "ordering": ordering}
        case "brutes":
            return {"dependent": draw_values(int(rng.integers(1, 8))), "length": k} | rule
        case "stirling2":
            return {"n": rng.integers(0, 21, 3), "k": rng.integers(0, 12)}
        case "fubini":
            return {"k": rng.integers(0, 16, 3), "levels": rng.integers(0, 16)}
    return {"k": rng.integers(0, 13, 3)}
