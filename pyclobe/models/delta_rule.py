"""The delta rule (Gluck and Bower, 1988)."""

from torch import Tensor

from pyclobe.models.attention import apply_weights, update_weights
from pyclobe.models.base import Bounds, Variables
from pyclobe.models.learning import LearningModel


class DeltaRule(LearningModel):
    """A linear network that learns by the delta rule (Gluck and Bower, 1988), also called LMSNET.

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.

    Examples:
        >>> import pyclobe as pc
        >>> model = pc.models.DeltaRule(pc.demo.schedule(), stimuli=["B", "C"], target="rare")
        >>> model.bounds
        {'rate': (0.001, 1.0), 'phi': (0.001, 10.0)}
        >>> model([[0.2, 3.0]], [0]).shape
        torch.Size([1, 2])
    """

    @property
    def bounds(self) -> Bounds:
        return {"rate": (0.001, 1.0), "phi": (0.001, 10.0)}

    def learn(self, variables: Variables, cues: Tensor, outcome: Tensor) -> None:
        update_weights(variables["weights"], cues, outcome, variables["rate"])

    def compute_outputs(self, variables: Variables, cues: Tensor) -> Tensor:
        return apply_weights(variables["weights"], cues)
