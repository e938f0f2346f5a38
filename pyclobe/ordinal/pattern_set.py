"""`PatternSet`: the public interface of a set of unique patterns."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from textwrap import shorten
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import find_name_indices
from pyclobe.ordinal import keys
from pyclobe.ordinal.alignment import align_matrices, encode_patterns, permute_stimuli
from pyclobe.ordinal.labels import format_labels
from pyclobe.ordinal.merging import merge_patterns, validate_patterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance, TrialCounts
from pyclobe.ordinal.rule import Rule, Thresholds
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.ordinal.triangle import read_cells, to_matrices
from pyclobe.utils.equality import are_equal
from pyclobe.utils.messages import format_count, format_indices, get_index_base
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_list, validate_integer

if TYPE_CHECKING:
    import polars as pl

MAX_PRINTED_PATTERNS = 5

_MAX_HEADING_WIDTH = 160
_MAX_LABEL_WIDTH = 60


@runtime_checkable
class PartitioningResult(Protocol):
    """The result of parameter space partitioning, such as a `psp.PSPResult`."""

    @property
    def ordinal_patterns(self) -> Tensor: ...


type Patterns = PatternSet | PartitioningResult | Numbers
"""A pattern set, a psp result, (n, k, k) matrices or one (k, k) matrix."""


class PatternSet:
    """Unique patterns. `patterns`, `explore`, `orderings` and `brutes` all return one.

    Duplicate matrices are merged, and their counts added. A matrix with NaN, or filled with one
    marker such as 99, is a failed run: it is left out and counted.

    `a | b` merges two sets and adds their counts. `a & b` keeps the patterns of `a` that are in
    `b`, and `a - b` those that are not. `a[0]`, `a[2:5]`, `a[mask]` and `a["A > B"]` are subsets.
    `matrix in a` tests one pattern.

    Examples:
        >>> import pyclobe as pc
        >>> first = pc.patterns({"A": [0.9, 0.1], "B": [0.5, 0.5]}, 0.1)
        >>> second = pc.patterns({"B": [0.2], "A": [0.6]}, 0.1)
        >>> first | second
        PatternSet: 2 patterns of A, B; thresholds (0.1, -0.1)
        index  count  pattern
            0      2  A > B
            1      1  B > A
        >>> (first - second).labels()
        ['B > A']
    """

    def __init__(
        self,
        inequality_matrices: Numbers | PatternData,
        *,
        counts: Numbers | None = None,
        stimuli: Sequence[str] | None = None,
        rule: Thresholds = None,
        failed: int = 0,
        anchor: float | None = None,
        independent: bool = True,
        trials: TrialCounts | None = None,
        witnesses: pl.DataFrame | None = None,
        outlook: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        if isinstance(inequality_matrices, PatternData):  # pyclobe's own, and so already valid
            self._data = inequality_matrices
            return
        provenance = Provenance(
            are_counts_independent=independent,
            failed_count=validate_integer(failed, "failed"),
            trial_counts=trials,
            witnesses=witnesses,
            outlook=outlook,
            notes=tuple(notes),
        )
        self._data = validate_patterns(
            inequality_matrices,
            "the set",
            counts=counts,
            stimuli=stimuli,
            rule=rule,
            anchor=anchor,
            provenance=provenance,
        )

    @property
    def data(self) -> PatternData:
        return self._data

    @property
    def inequality_matrices(self) -> Tensor:
        """The patterns, (n, k, k)."""
        return self._data.matrices

    @property
    def counts(self) -> Tensor | None:
        """The number of rows that had each pattern, (n,) int64, or None if unknown."""
        return self._data.counts

    @property
    def n(self) -> int:
        """The number of patterns."""
        return self._data.n

    @property
    def k(self) -> int:
        """The number of stimuli."""
        return self._data.schema.k

    @property
    def stimuli(self) -> tuple[str, ...] | None:
        """The names of the k stimuli, or None if unknown."""
        return self._data.schema.stimuli

    @property
    def names(self) -> tuple[str, ...]:
        """The stimulus names, or s1, s2, ... if they are unknown."""
        return self._data.schema.names

    @property
    def rule(self) -> Rule | None:
        """The rule that made the patterns, or None if unknown."""
        return self._data.schema.rule

    @property
    def anchor(self) -> float | None:
        """The value of the stimulus "anchor", or None."""
        return self._data.schema.anchor

    @property
    def failed(self) -> int:
        """The number of failed model runs that were left out."""
        return self._data.provenance.failed_count

    @property
    def independent(self) -> bool:
        """Whether the counts are those of independent draws. A search's are not."""
        return self._data.provenance.are_counts_independent

    @property
    def trials(self) -> TrialCounts | None:
        """For people's proportions, each stimulus's numbers of trials. Otherwise None."""
        return self._data.provenance.trial_counts

    @property
    def witnesses(self) -> pl.DataFrame | None:
        """After a search, a row per pattern: parameters that produce it, and then the outputs."""
        return self._data.provenance.witnesses

    @property
    def outlook(self) -> str | None:
        """After a search, a sentence that says whether it was still finding patterns."""
        return self._data.provenance.outlook

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed, in sentences."""
        return self._data.provenance.notes

    def __len__(self) -> int:
        return self.n

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.data.matrices.numpy(force=True), dtype, copy=copy)

    def _get_compared_values(self) -> tuple[object, ...]:
        return self.inequality_matrices, self.counts, self.failed

    def __eq__(self, other: object) -> bool:
        """Compare by value. Stimuli, a rule or an anchor that only one side knows are ignored."""
        if not isinstance(other, PatternSet) or type(self) is not type(other):
            return False
        values = self._get_compared_values(), other._get_compared_values()
        labels = [(self.stimuli, other.stimuli), (self.anchor, other.anchor)]
        return (
            all(map(are_equal, *values, strict=True))
            and all(a is None or b is None or a == b for a, b in labels)
            and (self.rule is None or other.rule is None or self.rule.agrees_with(other.rule))
        )

    def __or__(self, other: Patterns) -> PatternSet:
        return self.merge(other)

    def __ror__(self, other: Patterns) -> PatternSet:
        return to_pattern_set(other, "the other set").merge(self)

    def __and__(self, other: Patterns) -> PatternSet:
        return self[to_pattern_set(other, "the other set").contains(self)]

    def __sub__(self, other: Patterns) -> PatternSet:
        return self[~to_pattern_set(other, "the other set").contains(self)]

    def __contains__(self, pattern: Patterns) -> bool:
        return bool(self.contains(pattern).all())

    def __getitem__(self, key: int | str | slice | Numbers) -> PatternSet:
        return PatternSet(self.data.take_patterns(torch.from_numpy(self._resolve_indices(key))))

    def _resolve_indices(self, key: int | str | slice | Numbers) -> np.ndarray:
        n = self.data.n
        if isinstance(key, slice):
            return np.arange(n)[key].copy()
        items = np.atleast_1d(np.asarray(key.cpu() if isinstance(key, Tensor) else key))
        if items.dtype.kind == "U":
            return np.array(find_name_indices(items.tolist(), self.labels(), "this set", "pattern"))
        if items.dtype.kind == "b":
            return np.asarray(np.arange(n)[items])
        if invalid := [index for index in items.tolist() if index % 1 or not -n <= index < n]:
            raise IndexError(
                f"there is no {format_indices('pattern', invalid)} among "
                f"{format_count(n, 'pattern')}"
            )
        return np.array(list(dict.fromkeys(items.astype(np.int64) % max(1, n))), np.int64)

    def merge(self, *others: Patterns) -> PatternSet:
        """Return the patterns of all the sets, with their counts added if every set has counts.

        Args:
            *others: The sets to add to this one.

        Returns:
            A `PatternSet`, in order of first appearance.
        """
        sets = enumerate([self, *others], 1)
        merged = merge_patterns({f"set {i}": to_pattern_set(s, "others").data for i, s in sets})
        if (
            (table := merged.provenance.values)
            and table.ids
            and len(set(table.ids)) < len(table.ids)
        ):
            # Separate samples may each number their people from 1.
            merged = merged.replace_provenance(values=replace(table, ids=None, id_column=None))
        return PatternSet(merged)

    def contains(self, patterns: Patterns) -> Tensor:
        """Test which of `patterns` are in this set.

        Args:
            patterns: A pattern set, or matrices.

        Returns:
            A boolean tensor, with a value for each pattern.
        """
        sets = {"this set": self.data, "patterns": to_pattern_data(patterns, "patterns")}
        members, queries = encode_patterns(align_matrices(sets)[1])
        return keys.isin_sorted(queries, keys.sort_unique(members))

    def select(self, stimuli: Sequence[str]) -> PatternSet:
        """Return the patterns among some of the stimuli. Patterns that become equal are merged.

        Args:
            stimuli: Their names, in the order to use. Include "anchor" to keep the anchor.

        Returns:
            A `PatternSet`.
        """
        data = self.data
        order = find_name_indices(to_list(stimuli), self.names, "this set", "stimulus")
        selected = PatternData(
            permute_stimuli(data.matrices, order, self.rule, "this set"),
            data.schema.select_stimuli(order),
            data.counts,
            data.provenance.select_stimuli(order, data.schema),
        )
        return PatternSet(merge_patterns({"this set": selected}))

    def parameters(self, label: str | int) -> dict[str, float]:
        """Return parameters at which a searched model produces a pattern.

        Args:
            label: The pattern's label, such as "A > B ~ C", or its index.

        Returns:
            The value of each parameter, by name.
        """
        if (witnesses := self[label].witnesses) is None:
            raise ValueError("these patterns have no parameters; those that explore() finds do")
        return witnesses[:, : -self.k].row(0, named=True)

    def labels(self) -> list[str]:
        """Return each pattern as text, such as `D > (A ~ B ~ C but A > C)`, where ~ is a tie."""
        return format_labels(self.data.matrices, self.names)

    def cells(self) -> pl.DataFrame:
        """Return a row per pattern, and a column such as `A_vs_B` per pair of stimuli."""
        import polars as pl

        cells = read_cells(self.data.matrices).to("cpu", torch.int8).numpy()
        pairs = enumerate(combinations(self.names, 2))
        return pl.DataFrame([pl.Series(f"{a}_vs_{b}", cells[:, i]) for i, (a, b) in pairs])

    def to_polars(self) -> pl.DataFrame:
        """Return a row per pattern: `label`, then `count` and `frequency` if known, then cells."""
        import polars as pl

        table = pl.Series("label", self.labels(), pl.String).to_frame()
        if self.counts is not None:
            count = pl.Series(self.counts.cpu().numpy())
            table = table.with_columns(count=count, frequency=count / count.sum())
        return table.hstack(self.cells().get_columns())

    def heading(self) -> str:
        """Return the size, stimuli and rule, in one line."""
        stimuli = ", ".join(self.stimuli) if self.stimuli else f"{self.k} stimuli"
        parts = [f"{format_count(self.n, 'pattern')} of {stimuli}"]
        if self.rule:
            parts.append(str(self.rule))
        if self.failed:
            parts.append(f"{format_count(self.failed, 'failed run')} left out")
        return "; ".join(parts)

    def _format_summary(self, title: str, sizes: Tensor | None, size_format: str) -> list[str]:
        """Format the heading, and then the patterns with the largest `sizes`."""
        heading = shorten(self.heading(), _MAX_HEADING_WIDTH, placeholder=" ...")
        lines = [f"{type(self).__name__}: {heading}"]
        if sizes is None or not self.n:
            return lines
        top = sizes.sort(descending=True, stable=True).indices[:MAX_PRINTED_PATTERNS]
        lines.append(f"index  {title}  pattern")
        for index, label in zip(top.tolist(), self[top].labels(), strict=True):
            size = format(sizes[index].item(), size_format).rjust(len(title))
            text = shorten(label, _MAX_LABEL_WIDTH, placeholder=" ...")
            lines.append(f"{index + get_index_base():>5}  {size}  {text}")
        return [*lines, "  ..."] if self.n > len(top) else lines

    def __repr__(self) -> str:
        return "\n".join([*self._format_summary("count", self.counts, "d"), *self.notes])


def to_pattern_set(value: object, name: str) -> PatternSet:
    """Return a pattern set unchanged, or the unique patterns in matrices or in a psp result."""
    if isinstance(value, PatternSet):
        return value
    if not isinstance(value, PartitioningResult):
        return PatternSet(validate_patterns(value, name))
    counts = getattr(value, "ordinal_counts", None)
    provenance = Provenance(are_counts_independent=False)
    return PatternSet(
        validate_patterns(value.ordinal_patterns, name, counts=counts, provenance=provenance)
    )


def to_pattern_data(value: object, name: str) -> PatternData:
    """Like `to_pattern_set`, but plain matrices keep their coding and their duplicates."""
    if not isinstance(value, Tensor) and isinstance(value, PatternSet | PartitioningResult):
        return to_pattern_set(value, name).data
    matrices = to_matrices(value, name)
    return PatternData(matrices, PatternSchema(matrices.shape[1]))
