"""A neural network with competitive attentional gating (Paskewitz and Jones, 2020, model 4)."""

from torch import Tensor

from pyclobe.models.attention import (
    apply_weights,
    compute_gain_gradient,
    normalize_gains,
    update_weights,
)
from pyclobe.models.base import Bounds, Design, Variables
from pyclobe.models.learning import LearningModel

MIN_SALIENCE = 0.01


class NNCAG(LearningModel):
    """A network that learns each cue's salience (Paskewitz and Jones, 2020, model 4).

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    @property
    def bounds(self) -> Bounds:
        rates = dict.fromkeys(["weight_rate", "salience_rate"], (0.001, 1.0))
        return {"P": (1.0, 5.0), "phi": (0.001, 10.0)} | rates

    def create_state(self, participants: Tensor, design: Design) -> Variables:
        saliences = design.cues.new_ones(len(design.cues), len(participants))
        return super().create_state(participants, design) | {"saliences": saliences}

    def _compute_gains(self, variables: Variables, cues: Tensor) -> Tensor:
        return (cues * variables["saliences"]).clamp_(min=MIN_SALIENCE)

    def _update_state(
        self,
        variables: Variables,
        cues: Tensor,
        outcome: Tensor,
        gains: Tensor,
        gain_change: Tensor,
    ) -> None:
        attention = normalize_gains(gains, variables["P"])
        update_weights(variables["weights"], cues * attention, outcome, variables["weight_rate"])
        variables["saliences"].addcmul_(cues * gain_change, variables["salience_rate"]).clamp_(
            min=MIN_SALIENCE
        )

    def learn(self, variables: Variables, cues: Tensor, outcome: Tensor) -> None:
        gains = self._compute_gains(variables, cues)
        gradient = compute_gain_gradient(
            gains, variables["weights"] * cues, outcome, variables["P"]
        )
        self._update_state(variables, cues, outcome, gains, gradient)

    def compute_outputs(self, variables: Variables, cues: Tensor) -> Tensor:
        attention = normalize_gains(self._compute_gains(variables, cues), variables["P"])
        return apply_weights(variables["weights"], cues * attention)
