"""`Schedule`: each participant's training trials, in order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from torch import Tensor

from pyclobe.data.cues import CueCoding
from pyclobe.data.names import to_label
from pyclobe.utils.display import wrap_paragraph
from pyclobe.utils.equality import are_fields_equal
from pyclobe.utils.messages import format_count, format_list
from pyclobe.utils.types import Label
from pyclobe.utils.validation import to_list


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """Each participant's training trials in order, as `read_schedule` gives them.

    Attributes:
        ids: Each participant's id.
        trial_types: Each (stimulus, outcome) pair that occurs.
        orders: A row per participant: each trial's index in `trial_types`, and -1 after the last.
        notes: What was left out on the way from the trials, in sentences.
    """

    ids: tuple[object, ...]
    coding: CueCoding
    trial_types: tuple[tuple[str, str], ...]
    orders: Tensor
    notes: tuple[str, ...] = ()

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the cues."""
        return self.coding.cues

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The names of the outcomes, sorted."""
        return tuple(sorted({outcome for _, outcome in self.trial_types}))

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return are_fields_equal(self, other)

    def filter(self, keep: Iterable[Label]) -> Self:
        """Return the schedule of some of the participants.

        Args:
            keep: Their ids, in the order to use.

        Returns:
            A `Schedule`.
        """
        labels = list(map(to_label, to_list(keep)))
        row_of_id = {to_label(id): row for row, id in enumerate(self.ids)}
        if not labels or (unknown := [id for id in labels if id not in row_of_id]):
            raise ValueError(
                f"the schedule has no participant id {format_list(unknown if labels else [None])}"
            )
        rows = [row_of_id[label] for label in labels]
        return replace(self, ids=tuple(self.ids[row] for row in rows), orders=self.orders[rows])

    def __repr__(self) -> str:
        low, high = map(int, (self.orders >= 0).sum(1).aminmax())
        trials = format_count(high, "trial") if low == high else f"{low} to {high} trials"
        orders = format_count(len(self.orders.unique(dim=0)), "distinct order")
        types = ", ".join(f"{stimulus} -> {outcome}" for stimulus, outcome in self.trial_types)
        lines = [
            f"Schedule: {format_count(len(self), 'participant')}, {trials}, {orders}",
            f"Trials: {types}",
        ]
        return "\n".join(map(wrap_paragraph, [*lines, *self.notes]))
