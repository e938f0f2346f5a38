"""A small, simulated experiment with three models. `simulate.py` makes its files."""

from pathlib import Path

import pyclobe
from pyclobe.demo.models import BOUNDS, STIMULI, anything, association, attention

__all__ = [
    "BOUNDS",
    "MODELS",
    "STIMULI",
    "TRAINING",
    "TRIALS",
    "anything",
    "association",
    "attention",
    "people",
    "schedule",
]

_DIRECTORY = Path(__file__).parent

TRIALS = _DIRECTORY / "trials.csv.gz"
"""A row per trial: `ppt`, `stimulus` and `response` ("rare" or "common")."""

TRAINING = _DIRECTORY / "training.csv.gz"
"""A row per training trial of the same people, in order: `ppt` and `stimulus` (AB or AC)."""

MODELS = {name: _DIRECTORY / f"{name}.csv.gz" for name in BOUNDS}
"""Each model's outputs at random parameters: a row per run, and a column per stimulus."""


def people() -> pyclobe.People:
    """The 120 simulated people: their proportions of "rare" responses, with an anchor of 0.5."""
    return pyclobe.proportions(
        TRIALS, stimulus="stimulus", response="response", target="rare", stimuli=STIMULI, anchor=0.5
    )


def schedule() -> pyclobe.Schedule:
    """The simulated people's training: AB leads to "common", and the rarer AC to "rare"."""
    outcome = {"AB": "common", "AC": "rare"}
    return pyclobe.read_schedule(
        TRAINING, stimulus="stimulus", cues=["A", "B", "C"], outcome=outcome
    )
