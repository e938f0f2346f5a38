"""EXIT (Kruschke, 2001)."""

import torch
from torch import Tensor

from pyclobe.models.attention import apply_weights, normalize_gains, shift_gains
from pyclobe.models.base import Bounds, Design, Variables
from pyclobe.models.learning import LearningModel


class EXIT(LearningModel):
    """A network whose attention shifts, and is learned for each exemplar (Kruschke, 2001).

    Every stimulus gains a bias cue. The exemplars are a participant's distinct training stimuli.

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    @property
    def bounds(self) -> Bounds:
        return {
            "specificity": (0.001, 10.0),
            "P": (1.0, 5.0),
            "phi": (0.001, 10.0),
            "shift_rate": (0.001, 5.0),
            "weight_rate": (0.001, 1.0),
            "exemplar_rate": (0.001, 2.0),
            "bias_salience": (0.001, 1.0),
        }

    def create_state(self, participants: Tensor, design: Design) -> Variables:
        exemplars, indices = _append_bias(design.cues).T.unique(dim=0, return_inverse=True)
        (exemplar_count, cue_count), n = exemplars.shape, len(participants)
        counts = exemplars.new_zeros(exemplar_count, n).index_add_(
            0, indices, design.type_counts[:, participants]
        )
        return {
            "weights": exemplars.new_zeros(len(design.outcomes), cue_count, n),
            "exemplars": exemplars[:, :, None].expand(-1, -1, n),
            "is_trained": counts.sign(),
            "exemplar_weights": exemplars.new_zeros(exemplar_count, cue_count, n),
        }

    def _compute_gains(self, variables: Variables, cues: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gains g0, and the exemplars' activations z."""
        distances = (variables["exemplars"] - cues).abs_().sum(1)  # the bias cue always matches
        activations = distances.mul_(-variables["specificity"]).exp_().mul_(variables["is_trained"])
        gains = (
            apply_weights(variables["exemplar_weights"].transpose(0, 1), activations)
            .exp_()
            .mul_(cues)
        )
        gains[-1] *= variables["bias_salience"]
        return gains, activations

    def learn(self, variables: Variables, cues: Tensor, outcome: Tensor) -> None:
        cues = _append_bias(cues)
        gains, activations = self._compute_gains(variables, cues)
        shifted = shift_gains(gains, cues, outcome, variables, 0.0, uses_attention=True)
        attention, weights = normalize_gains(shifted, variables["P"]), variables["weights"]
        errors = outcome - apply_weights(weights, cues * attention)
        weights.addcmul_((variables["weight_rate"] * errors)[:, None], attention)
        change = variables["exemplar_rate"] * (shifted - gains) * gains
        variables["exemplar_weights"].addcmul_(
            activations[:, None] * variables["exemplars"], change
        )

    def compute_outputs(self, variables: Variables, cues: Tensor) -> Tensor:
        gains, _ = self._compute_gains(variables, _append_bias(cues))
        return apply_weights(variables["weights"], normalize_gains(gains, variables["P"]))


def _append_bias(cues: Tensor) -> Tensor:
    return torch.cat([cues, torch.ones_like(cues[:1])])
