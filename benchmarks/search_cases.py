"""Models to search: two of psp's, and several synthetic ones."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from psp.models import alcove, oscar


class Case(NamedTuple):
    model: Callable[[torch.Tensor], torch.Tensor]
    bounds: list[tuple[float, float]]
    threshold: float
    evaluations: int = 500_000


def _draw_fixed_normal(seed: int, *shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def create_oscar_case(is_noisy: bool = False) -> Case:
    """One person's trial order. It has noise if each run draws its own starting weights."""
    data = oscar.dome2025ibre()
    training, _ = oscar.training_batch(data, [data.ppt[0]])
    eta, weights = oscar.random_initial_state(1, generator=torch.Generator().manual_seed(1))

    def compute_probabilities(p: torch.Tensor) -> torch.Tensor:
        start = {"eta0": eta.repeat(len(p), 1, 1), "weights0": weights.repeat(len(p), 1, 1)}
        return oscar.evaluate(p, training, **({} if is_noisy else start))

    return Case(compute_probabilities, list(zip(*oscar.OSCAR_BOUNDS, strict=True)), 0.125, 100_000)


def create_alcove_case() -> Case:
    """The mean error on each of Shepard, Hovland and Jenkins' six problems, for one learner."""
    training = alcove.alcove_training(learners=1)

    def compute_errors(unit: torch.Tensor) -> torch.Tensor:
        return alcove.alcove_curves(unit, training, chunk=4096).view(-1, 6, 16).mean(2)

    return Case(compute_errors, [(0, 1)] * 4, 0.025, 100_000)


def create_smooth_case() -> Case:
    """A random network: 7 parameters, 6 stimuli."""
    first, second = _draw_fixed_normal(1, 7, 12), _draw_fixed_normal(2, 12, 6)
    return Case(lambda p: torch.sigmoid(torch.tanh(p @ first / 2) @ second / 2), [(-1, 1)] * 7, 0.1)


def create_exemplar_case() -> Case:
    """A similarity model of 8 test items: 6 parameters."""
    stored = torch.sigmoid(2 * _draw_fixed_normal(3, 6, 3))
    items = torch.sigmoid(2 * _draw_fixed_normal(4, 8, 3))
    differences = (items[:, None] - stored).abs()

    def compute_probabilities(p: torch.Tensor) -> torch.Tensor:
        attention = p[:, :3] / p[:, :3].sum(1, keepdim=True)
        similarity = torch.exp(
            -p[:, 3, None, None] * torch.einsum("isd,nd->nis", differences, attention)
        )
        odds = (similarity[..., :3].sum(2) / similarity[..., 3:].sum(2)).log()
        return torch.sigmoid(p[:, 4, None] * odds + p[:, 5, None])

    return Case(compute_probabilities, [(0.01, 1)] * 3 + [(0.1, 15), (0.2, 4), (-1, 1)], 0.1)


def create_steps_case() -> Case:
    """Outputs rounded to twentieths, with a switch between two regimes: 5 parameters, 5 stimuli."""
    low, high = _draw_fixed_normal(5, 5, 5), _draw_fixed_normal(6, 5, 5)

    def compute_steps(p: torch.Tensor) -> torch.Tensor:
        evidence = torch.where(p[:, :1] * p[:, 1:2] > 0.3, p @ high, (p * p.abs()) @ low)
        return (20 * torch.sigmoid(evidence)).round() / 20

    return Case(compute_steps, [(-1, 1)] * 5, 0.12)


def create_learner_case() -> Case:
    """Error-driven learning of compound cues: 3 parameters, 7 stimuli."""
    cues = torch.tensor([[1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 1, 0]], dtype=torch.float64)
    tests = torch.tensor([[i >> j & 1 for j in range(3)] for i in range(1, 8)], dtype=torch.float64)

    def compute_probabilities(p: torch.Tensor) -> torch.Tensor:
        weights = p.new_zeros(len(p), 3)
        for cue, outcome in [*zip(cues, [1, 1, -1, -1], strict=True)] * 3:
            error = outcome - weights @ cue
            weights = weights * (1 - p[:, 1:2]) + p[:, :1] * error[:, None] * cue
        return torch.sigmoid(p[:, 2:] * weights @ tests.T)

    return Case(compute_probabilities, [(0.01, 0.9), (0, 0.5), (0.1, 10)], 0.05)


def create_wide_case() -> Case:
    """Products of many parameters, whose extremes are rare: 12 parameters, 6 stimuli."""
    powers = _draw_fixed_normal(7, 12, 6) + 1.5 * _draw_fixed_normal(8, 12, 1)
    return Case(lambda p: torch.sigmoid(p.log() @ powers / 3), [(0.3, 3)] * 12, 0.1)


def create_free_case() -> Case:
    """5 free outputs, which can give all 2,371 semiorders."""
    return Case(lambda p: p, [(0, 1)] * 5, 0.1)


CASES = {
    "OSCAR": create_oscar_case,
    "OSCAR-noisy": lambda: create_oscar_case(is_noisy=True),
    "ALCOVE": create_alcove_case,
    "Smooth": create_smooth_case,
    "Exemplar": create_exemplar_case,
    "Steps": create_steps_case,
    "Free": create_free_case,
    "Learner": create_learner_case,
    "Wide": create_wide_case,
}
