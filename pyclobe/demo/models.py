"""Three toy models of the demo's experiment, to copy and change.

People learn that the cues A and B go with a common outcome, and C with a rare one. Each model takes
a row of parameters per run, and returns the probability of answering "rare" to A, B, BC and C.
"""

import numpy as np

STIMULI = ["A", "B", "BC", "C"]

_STRENGTHS = {"bias": (-0.7, 0.7), "a": (0.0, 2.0), "b": (0.0, 3.5), "c": (0.0, 3.5)}
BOUNDS = {
    "attention": _STRENGTHS | {"shift": (0.0, 1.0)},
    "association": _STRENGTHS,
    "anything": dict.fromkeys(["p_A", "p_B", "p_BC", "p_C"], (0.0, 1.0)),
}
"""The lowest and highest value of each model's parameters."""


def _compute_probabilities(*evidence: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-np.column_stack(evidence))))


def association(parameters: np.ndarray) -> np.ndarray:
    """Each cue has a strength. In the pair BC, the commoner cue B always outweighs C."""
    bias, a, b, c = parameters.T
    return _compute_probabilities(bias - a, bias - b, bias - b + np.minimum(b, c) / 2, bias + c)


def attention(parameters: np.ndarray) -> np.ndarray:
    """As `association`, but in the pair BC attention shifts from B to C."""
    bias, a, b, c, shift = parameters.T
    return _compute_probabilities(bias - a, bias - b, bias - (1 - shift) * b + shift * c, bias + c)


def anything(parameters: np.ndarray) -> np.ndarray:
    """Each stimulus has its own probability, so any result is possible."""
    return parameters
