"""`Model`: a model of a schedule, as a function of parameters and participant indices.

In every tensor that a subclass sees, the last axis is the batch of runs.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from pyclobe.data.names import find_name_indices, to_label, validate_names
from pyclobe.data.schedule import Schedule
from pyclobe.utils.display import wrap_paragraph
from pyclobe.utils.messages import format_count, format_list, get_index_base
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.types import Label, Numbers
from pyclobe.utils.validation import to_tensor

type Bounds = dict[str, tuple[float, float]]
type Variables = dict[str, Tensor]
"""Tensors by name, whose last axis is the batch."""

_CPU_BLOCK_ELEMENTS = 2**17  # of the (outcomes, cues, runs) weights, so that they stay in the cache
_DEVICE_BLOCK_ELEMENTS = 2**24


class Design(NamedTuple):
    """A schedule and its test stimuli as tensors.

    Attributes:
        cues: (cues, trial types), 1 where a trial type has a cue.
        outcomes: (outcomes, trial types), one-hot.
        test_cues: (cues, test stimuli).
        orders: (trials, participants), the index of each trial's type, or -1 after the last.
        type_counts: (trial types, participants), the number of trials of each type.
    """

    cues: Tensor
    outcomes: Tensor
    test_cues: Tensor
    orders: Tensor
    type_counts: Tensor


class Model(ABC):
    """The base class of models of a schedule. A subclass defines `bounds` and `predict`.

    `model(parameters, participant_indices)` takes (n, d) parameters in the order of `bounds`, and
    each row's index in `participants`. It returns an (n, stimuli) float64 tensor on the device of
    `parameters`: the probability of `target` for each test stimulus, or NaN if the run failed.

    Args:
        schedule: The training trials, from `read_schedule`.
        stimuli: The test stimuli, in order.
        target: The outcome whose probability is the model's output.
    """

    def __init__(self, schedule: Schedule, *, stimuli: Sequence[str], target: Label) -> None:
        if not isinstance(schedule, Schedule):
            raise TypeError(
                f"schedule must be the result of read_schedule(), got {type(schedule).__name__}"
            )
        self.schedule, self.stimuli, outcomes = schedule, validate_names(stimuli), schedule.outcomes
        if len(outcomes) < 2:
            raise ValueError(
                f"schedule must have at least two outcomes, got {format_list(outcomes)}"
            )
        (self._target_index,) = find_name_indices(
            [to_label(target)], outcomes, "the schedule", "outcome"
        )
        self.target = outcomes[self._target_index]
        orders = schedule.orders.long().T.contiguous()
        counts = orders.new_zeros(len(schedule.trial_types) + 1, len(schedule))
        is_outcome = [[name == outcome for _, name in schedule.trial_types] for outcome in outcomes]
        self._design = Design(
            schedule.coding.encode_stimuli([stimulus for stimulus, _ in schedule.trial_types]),
            torch.tensor(is_outcome, dtype=torch.float64, device="cpu"),
            schedule.coding.encode_stimuli(self.stimuli),
            orders,
            counts.scatter_add_(0, orders + 1, torch.ones_like(orders))[1:].double(),
        )

    @property
    @abstractmethod
    def bounds(self) -> Bounds:
        """Each parameter's default lowest and highest value, in the order of the columns."""

    @property
    def participants(self) -> tuple[object, ...]:
        """The ids of the schedule's participants."""
        return self.schedule.ids

    @abstractmethod
    def predict(self, parameters: Variables, participants: Tensor, design: Design) -> Tensor:
        """Compute the probability of each outcome after training, for a block of n runs.

        Args:
            parameters: An (n,) tensor for each name in `bounds`.
            participants: Each run's participant index. Those with the most trials come first.
            design: The schedule's tensors `cues`, `outcomes`, `test_cues`, `orders` and
                `type_counts`.

        Returns:
            A (stimuli, outcomes, n) tensor.
        """

    def filter(self, keep: Iterable[Label]) -> Self:
        """Return the same model for some of the participants.

        Args:
            keep: Their ids, in the order to use.

        Returns:
            A model of the same class.
        """
        model = copy.copy(self)
        Model.__init__(model, self.schedule.filter(keep), stimuli=self.stimuli, target=self.target)
        return model

    def __call__(self, parameters: Numbers, participant_indices: Numbers | int) -> Tensor:
        values, names = to_tensor(parameters, "parameters").double(), list(self.bounds)
        if values.ndim != 2 or values.shape[1] != len(names):
            raise ValueError(
                f"parameters must have a row per run and the columns {format_list(names, 20)}, "
                f"got shape {tuple(values.shape)}"
            )
        indices = self._validate_indices(participant_indices, len(values)).to(values.device)
        design = Design(*(tensor.to(values.device) for tensor in self._design))
        order = design.type_counts.sum(0)[indices].argsort(descending=True, stable=True)
        elements = _CPU_BLOCK_ELEMENTS if values.is_cpu else _DEVICE_BLOCK_ELEMENTS
        outputs = values.new_empty(len(values), len(self.stimuli))
        with torch.inference_mode():
            for span in iterate_slices(
                len(order), max(1, elements // (len(design.cues) * len(design.outcomes)))
            ):
                rows = order[span]
                columns = dict(zip(names, values[rows].T.contiguous(), strict=True))
                outputs[rows] = self.predict(columns, indices[rows], design)[
                    :, self._target_index
                ].T
        return outputs

    def _validate_indices(self, participant_indices: object, row_count: int) -> Tensor:
        indices = to_tensor(participant_indices, "participant_indices").flatten()
        count = len(self.schedule)
        if (
            len(indices) not in (1, row_count)
            or ((indices < 0) | (indices >= count) | (indices % 1 != 0)).any()
        ):
            base = get_index_base()
            raise ValueError(
                f"participant_indices must be one index from {base} to {count - 1 + base}, or "
                f"one for each of the {row_count} rows"
            )
        return indices.long().expand(row_count)

    def __repr__(self) -> str:
        heading = (
            f"{type(self).__name__}: the probability of {self.target!r} for "
            f"{', '.join(self.stimuli)}; {format_count(len(self.schedule), 'participant')}"
        )
        bounds = (f"  {name}: {low:g} to {high:g}" for name, (low, high) in self.bounds.items())
        return "\n".join([wrap_paragraph(heading), *bounds])
