"""A neural network with rapid attention shifts (Paskewitz and Jones, 2020, model 5)."""

from torch import Tensor

from pyclobe.models.attention import shift_gains
from pyclobe.models.base import Bounds, Variables
from pyclobe.models.nncag import MIN_SALIENCE, NNCAG


class NNRAS(NNCAG):
    """`NNCAG`, with a shift of attention within each trial (Paskewitz and Jones, 2020, model 5).

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    @property
    def bounds(self) -> Bounds:
        return super().bounds | {"shift_rate": (0.001, 5.0)}

    def learn(self, variables: Variables, cues: Tensor, outcome: Tensor) -> None:
        gains = self._compute_gains(variables, cues)
        shifted = shift_gains(gains, cues, outcome, variables, MIN_SALIENCE)
        self._update_state(variables, cues, outcome, shifted, shifted - gains)
