"""`LearningModel`: a model that learns from one trial after another."""

from abc import abstractmethod

import torch
from torch import Tensor

from pyclobe.models.base import Design, Model, Variables
from pyclobe.ordinal.triangle import take_columns


class LearningModel(Model):
    """The base class of models that learn trial by trial, and respond by a softmax.

    A subclass defines `bounds`, which must include "phi", and `learn` and `compute_outputs`. The
    last axis of every tensor is the batch of n runs.

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    def create_state(self, participants: Tensor, design: Design) -> Variables:
        """Create the state before training. By default it is "weights": zeros, (outcomes, cues, n).

        Args:
            participants: Each run's participant index.
            design: The schedule's tensors, as for `predict`.

        Returns:
            Tensors by name.
        """
        return {
            "weights": design.cues.new_zeros(
                len(design.outcomes), len(design.cues), len(participants)
            )
        }

    @abstractmethod
    def learn(self, variables: Variables, cues: Tensor, outcome: Tensor) -> None:
        """Update the state in place, from one trial of each run.

        Args:
            variables: The parameters and the state, by name.
            cues: 1 for each cue that is present, (cues, n).
            outcome: 1 for the correct outcome, (outcomes, n).

        Returns:
            Nothing.
        """

    @abstractmethod
    def compute_outputs(self, variables: Variables, cues: Tensor) -> Tensor:
        """Compute the activation of each outcome, without learning.

        Args:
            variables: The parameters and the state, by name.
            cues: 1 for each cue that is present, (cues, n).

        Returns:
            An (outcomes, n) tensor.
        """

    def predict(self, parameters: Variables, participants: Tensor, design: Design) -> Tensor:
        """Train each run on its participant's trials, and then test it.

        Args:
            parameters: An (n,) tensor for each name in `bounds`.
            participants: Each run's participant index. Those with the most trials come first.
            design: The schedule's tensors.

        Returns:
            A (stimuli, outcomes, n) tensor of probabilities.
        """
        variables = parameters | self.create_state(participants, design)
        trial_counts = design.type_counts.sum(0)[participants].long()
        # The runs that still have trials are the first ones, so a view selects them.
        active_counts = (len(participants) - trial_counts.bincount().cumsum(0))[:-1].tolist()
        for types, count in zip(design.orders, active_counts, strict=False):
            types = types.index_select(0, participants[:count])
            active = {name: tensor[..., :count] for name, tensor in variables.items()}
            self.learn(
                active, take_columns(design.cues, types), take_columns(design.outcomes, types)
            )
        test_cues = design.test_cues.T[:, :, None].expand(-1, -1, len(participants))
        outputs = torch.stack([self.compute_outputs(variables, cues) for cues in test_cues])
        probabilities = (parameters["phi"] * outputs).softmax(1)
        return probabilities.masked_fill_(~outputs.sum((0, 1)).isfinite(), torch.nan)
