"""`People`: each person's value for each stimulus, and the trial counts behind them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor

from pyclobe.data.names import find_anchor_index, find_name_indices, insert_anchor_name, to_label
from pyclobe.data.value_table import ValueTable
from pyclobe.utils.display import format_table, wrap_paragraph
from pyclobe.utils.messages import format_count, format_list, format_trial_range
from pyclobe.utils.types import Label
from pyclobe.utils.validation import to_list

if TYPE_CHECKING:
    import polars as pl

_MAX_PRINTED_ROWS = 5
_UNUSUAL_TRIAL_FRACTION = 0.25  # of the median number of trials


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class People(ValueTable):
    """Each person's value for each stimulus, as `proportions` and `means` give it.

    It records the ids, the anchor and the numbers of trials, from which `compare` derives the
    possible patterns. Printing it lists anyone with an unusual number of trials.

    Attributes:
        stimuli: The names of the stimuli, with "anchor" among them if there is one.
        ids: Each person's id.
        anchor: The value of the anchor, or None.
        notes: What was left out on the way from the trials, in sentences.

    Examples:
        >>> import pyclobe as pc
        >>> trials = {"ppt": [1, 1, 1, 2, 2, 2], "cue": list("AABAAB"), "said": list("ynnyyn")}
        >>> pc.proportions(trials, stimulus="cue", response="said", target="y")
        People: proportions of 2 people, from 1 to 2 trials per stimulus
        ppt       A       B
          1  0.5000  0.0000
          2  1.0000  0.0000
    """

    trial_counts: Tensor
    are_proportions: bool
    is_order_explicit: bool = True
    notes: tuple[str, ...] = ()
    arguments: dict[str, object] | None = None  # of the call that created this, for the report

    @property
    def table(self) -> pl.DataFrame:
        """A row per person: the id, then a column per stimulus."""
        return self._build_frame(self.values)

    @property
    def trials(self) -> pl.DataFrame:
        """The number of trials behind each value of `table`. The anchor's is 0."""
        return self._build_frame(self.trial_counts)

    def _build_frame(self, numbers: Tensor) -> pl.DataFrame:
        import polars as pl  # imported lazily, as the nine functions of clobe do not need it

        columns = map(pl.Series, self.stimuli or (), numbers.T.contiguous().numpy(), strict=True)
        return pl.DataFrame([pl.Series(self.id_column, self.ids, strict=False), *columns])

    def __len__(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, People)
            and self.table.equals(other.table)
            and self.trials.equals(other.trials)
        )

    def filter(self, keep: pl.Expr | Iterable[Label]) -> Self:
        """Some of the people.

        Args:
            keep: Their ids, a true or false for each person, or a polars expression on the
                columns of `table`, such as `pl.col("A") < 0.5`.

        Returns:
            `People`, in their present order.
        """
        import polars as pl

        if isinstance(keep, pl.Expr):
            rows = self.table.with_row_index("\0").filter(keep)["\0"].to_list()
        elif (items := to_list(keep)) and all(isinstance(item, bool) for item in items):
            if len(items) != len(self):
                raise ValueError(f"keep has {len(items)} booleans for {len(self)} participants")
            rows = [row for row, is_kept in enumerate(items) if is_kept]
        else:
            row_of_id = {to_label(id): row for row, id in enumerate(self.ids or ())}
            if unknown := [id for id in items if to_label(id) not in row_of_id]:
                raise ValueError(f"keep has the unknown participant id {format_list(unknown)}")
            rows = sorted({row_of_id[to_label(id)] for id in items})
        if not rows:
            raise ValueError(f"keep selects 0 of {len(self)} participants")
        return self.take_rows(torch.tensor(rows))

    def select(self, stimuli: Sequence[str]) -> Self:
        """The same people, on some of the stimuli. The anchor stays.

        Args:
            stimuli: The names of the stimuli, in the order to use.

        Returns:
            `People`.
        """
        names = [to_label(name) for name in to_list(stimuli)]
        return self.take_stimuli(insert_anchor_name(names, self.anchor))

    def take_stimuli(self, stimuli: Sequence[str]) -> Self:
        table = super().take_stimuli(stimuli)
        counts = self.trial_counts[:, find_name_indices(stimuli, self.stimuli or (), "the data")]
        return replace(table, trial_counts=counts, is_order_explicit=True, arguments=None)

    def take_rows(self, rows: Tensor) -> Self:
        table = super().take_rows(rows)
        return replace(table, trial_counts=self.trial_counts[rows], arguments=None)

    def copy_for_retention(self) -> Self:
        return self

    def _get_measured_counts(self) -> Tensor:
        anchor = find_anchor_index(self.stimuli)
        return self.trial_counts[:, [i for i in range(self.values.shape[1]) if i != anchor]]

    def format_trial_range(self) -> str:
        low, high = map(int, self._get_measured_counts().aminmax())
        return format_trial_range(low, high)

    def remarks(self) -> list[str]:
        """Return sentences on who has an unusual number of trials, and on what was left out."""
        totals = self._get_measured_counts().sum(1)
        median = int(totals.median())
        deviations = (totals - median).abs()
        # If nearly all participants have the median, any other number is unusual.
        max_deviation = (
            0 if (deviations == 0).double().mean() >= 0.95 else _UNUSUAL_TRIAL_FRACTION * median
        )
        rows = deviations.argsort(descending=True, stable=True)[
            : int((deviations > max_deviation).sum())
        ].tolist()
        if not rows:
            return list(self.notes)
        named = ", ".join(
            f"{(self.ids or ())[row]} has {totals[row]}" for row in rows[:_MAX_PRINTED_ROWS]
        )
        more_count = len(rows) - _MAX_PRINTED_ROWS
        more = f", and {more_count} more differ" if more_count > 0 else ""
        return [f"The usual number of trials is {median} in all, but {named}{more}.", *self.notes]

    def __repr__(self) -> str:
        kind = "proportions" if self.are_proportions else "means"
        people = format_count(len(self), "person", "people")
        top = self.take_rows(torch.arange(min(_MAX_PRINTED_ROWS, len(self))))
        lines = [f"People: {kind} of {people}, from {self.format_trial_range()}"]
        lines.append(format_table(top.table))
        if len(self) > _MAX_PRINTED_ROWS:
            lines.append("...")
        return "\n".join([*lines, *map(wrap_paragraph, self.remarks())])
