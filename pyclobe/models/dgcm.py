"""The dissimilarity generalized context model (Stewart and Morin, 2007)."""

import torch
from torch import Tensor

from pyclobe.models.base import Bounds, Design, Model, Variables


class DGCM(Model):
    """An exemplar model that also counts dissimilarity to other outcomes (Stewart and Morin, 2007).

    It has the decision rule of O'Bryan et al. (2018), and does not depend on the order of trials.
    The exemplars are a participant's distinct pairs of a stimulus and an outcome.

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    @property
    def bounds(self) -> Bounds:
        attention = {f"attention_{cue}": (0.001, 1.0) for cue in self.schedule.cues}
        others = {
            "specificity": (0.001, 10.0),
            "similarity_weight": (0.0, 1.0),
            "baseline": (0.001, 1.0),
        }
        return attention | others

    def predict(self, parameters: Variables, participants: Tensor, design: Design) -> Tensor:
        trial_types = torch.cat([design.cues, design.outcomes]).T
        exemplars, indices = trial_types.unique(dim=0, return_inverse=True)
        cues, outcomes = exemplars[:, : len(design.cues)], exemplars[:, len(design.cues) :].T
        counts = exemplars.new_zeros(len(exemplars), len(participants)).index_add_(
            0, indices, design.type_counts[:, participants]
        )
        strengths = counts / counts.where(counts > 0, torch.inf).amin(0)

        attention = torch.stack([parameters[f"attention_{cue}"] for cue in self.schedule.cues])
        test_cues = design.test_cues.T[:, None]
        distances = (cues - test_cues).abs() @ (attention / attention.sum(0))
        similarities = (-parameters["specificity"] * distances).exp()  # (stimuli, exemplars, n)
        recalled = strengths * (cues * test_cues).amax(2, keepdim=True)

        weight = parameters["similarity_weight"]
        evidence = weight * (outcomes @ (similarities * recalled))
        evidence += (1 - weight) * ((1 - outcomes) @ ((1 - similarities) * recalled))
        support: Tensor = evidence * (outcomes @ recalled > 0) + parameters["baseline"]
        return support / support.sum(1, keepdim=True)
