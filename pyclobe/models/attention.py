"""Competitive attention, which NNCAG, NNRAS and EXIT share.

For gains g, the norm is n = (sum g^P)^(1/P), and attention is a = g / n. With weights W and cues x,
the outputs are o = W (x a), and their errors from the outcome t are e = t - o.
"""

import math

import torch
from torch import Tensor

from pyclobe.models.base import Variables

_SHIFT_STEP_COUNT = 10
_MIN_BASE = 1e-300  # a smaller base counts as 0, whose logarithm would take a slow path
_LOGARITHM_OF_ZERO = -1e300  # finite, so that 0^0 is 1


def _compute_powers(gains: Tensor, exponent: Tensor) -> Tensor:
    """Return `gains ** exponent`. This is several times faster than torch's `pow`."""
    logarithms = gains.clamp(min=_MIN_BASE / 2).log_()
    torch.threshold_(logarithms, math.log(_MIN_BASE), _LOGARITHM_OF_ZERO)
    return logarithms.mul_(exponent / math.log(2)).exp2_()


def _sum_products(first: Tensor, second: Tensor) -> Tensor:
    """Return `(first * second).sum(0)`, without the temporary tensor."""
    total = first[0] * second[0]
    for index in range(1, len(first)):
        total.addcmul_(first[index], second[index])
    return total


def normalize_gains(gains: Tensor, power: Tensor) -> Tensor:
    """Return the attention a for (cues, n) `gains`."""
    return gains / _compute_powers(_compute_powers(gains, power).sum(0), 1 / power)


def apply_weights(weights: Tensor, inputs: Tensor) -> Tensor:
    """Multiply each run's (outcomes, cues) `weights` by its (cues,) `inputs`."""
    return _sum_products(weights.transpose(0, 1), inputs)


def update_weights(weights: Tensor, inputs: Tensor, outcome: Tensor, rate: Tensor) -> None:
    """Apply the delta rule in place: W += rate (t - W inputs) inputs'."""
    errors = outcome - apply_weights(weights, inputs)
    weights.addcmul_(errors.mul_(rate)[:, None], inputs)


def compute_gain_gradient(
    gains: Tensor, cue_weights: Tensor, outcome: Tensor, power: Tensor, uses_attention: bool = False
) -> Tensor:
    """Return s_i = sum_k e_k (W_ki x_i - u_i^(P-1) o_k) / n, where `cue_weights` is W x.

    u is the attention if `uses_attention`, and otherwise the gains.
    """
    powers = _compute_powers(gains, power - 1)
    total = _sum_products(powers, gains)
    norm = total.log().div_(power).exp_()
    outputs = apply_weights(cue_weights, gains).div_(norm)
    errors = outcome - outputs
    competition = _sum_products(errors, outputs)
    if uses_attention:  # a^(P-1) = g^(P-1) n / n^P
        competition.mul_(norm).div_(total)
    return _sum_products(cue_weights, errors).addcmul_(powers, competition, value=-1).div_(norm)


def shift_gains(
    gains: Tensor,
    cues: Tensor,
    outcome: Tensor,
    variables: Variables,
    min_gain: float,
    uses_attention: bool = False,
) -> Tensor:
    """Return the gains after ten steps of g = max(g + shift_rate s(g), min_gain)."""
    cue_weights, gains = variables["weights"] * cues, gains.clone()
    for _ in range(_SHIFT_STEP_COUNT):
        gradient = compute_gain_gradient(
            gains, cue_weights, outcome, variables["P"], uses_attention
        )
        gains.addcmul_(gradient, variables["shift_rate"]).clamp_(min=min_gain)
    return gains
