"""A permutation test of whether two groups of people show different patterns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe.analysis.hypergeometric import draw_subset_counts
from pyclobe.inputs.sample import Human, convert_sample
from pyclobe.inputs.study import create_read_options
from pyclobe.ordinal.distances import pattern_distance
from pyclobe.ordinal.merging import merge_patterns
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Thresholds
from pyclobe.plots.frequencies import draw_groups
from pyclobe.utils.display import TabularResult, format_p_value
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.validation import create_rng, validate_integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KERNEL_WIDTH = 4
_MAX_PRINTED_ROWS = 5
_BLOCK_SIZE = 512  # of patterns and of permutations; enough for a matrix product at full speed
_TIE_TOLERANCE = (
    1e-5  # relative to z'z, so that a permutation that ties with the data counts as a tie
)


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(TabularResult):
    """The result of `compare_groups`.

    Attributes:
        statistic: How far apart the groups' shares of the patterns are. It is 0 if they are equal.
        p: The share of random permutations that are at least as far apart.
        table: Each pattern's `label`, its share in group `a` and in group `b`, and their
            `difference`, the largest first.
        sizes: The number of people in each group.
    """

    statistic: float
    p: float
    table: pl.DataFrame
    sizes: tuple[int, int]

    def heading(self) -> str:
        return f"The patterns that differ most: {self.sizes[0]} people against {self.sizes[1]}"

    def summary(self) -> pl.DataFrame:
        return self.table.head(_MAX_PRINTED_ROWS)

    def remarks(self) -> list[str]:
        answer = "differ" if self.p < 0.05 else "do not differ by more than chance allows"
        return [f"The groups {answer} (T = {self.statistic:.4f}, {format_p_value(self.p)})."]

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, top: int = 8, legend: bool = True) -> Axes:
        """Draw each group's share of the patterns that differ most.

        Args:
            ax: {ax}
            top: How many patterns to show.
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_groups(self.table.head(validate_integer(top, "top", 1)), ax, legend)


@expand_docstring
def compare_groups(
    a: Human,
    b: Human,
    *,
    permutations: int = 9999,
    thresholds: Thresholds = None,
    seed: int | None = None,
) -> GroupComparison:
    """Test whether two separate groups of people show different patterns.

    The statistic is z'Kz. z holds the differences between the groups' shares of each pattern, and
    K = exp(-D / 4) lets patterns at a small Kemeny distance D count as nearly the same. People are
    then assigned to the groups at random.

    Args:
        a: The first group: the result of `patterns`; or, with `thresholds`, `People` or a table.
        b: The second group, likewise. Nobody may be in both.
        permutations: The number of random permutations.
        thresholds: {thresholds}
        seed: {seed}

    Returns:
        A `GroupComparison`.

    Examples:
        >>> import pyclobe as pc
        >>> people = pc.demo.people()
        >>> a, b = people.filter(people.ids[:60]), people.filter(people.ids[60:])
        >>> pc.compare_groups(a, b, thresholds=0.125, seed=1).p > 0.05
        True
    """
    options = create_read_options(thresholds)
    first, second = convert_sample(a, options, name="a"), convert_sample(b, options, name="b")
    permutations, rng = validate_integer(permutations, "permutations", 1), create_rng(seed)
    merged = PatternSet(
        merge_patterns({"a": first.data.replace_provenance(values=None), "b": second.data})
    )
    check_result_size(
        (merged.n, merged.n // 2), torch.float32, "compare the groups on fewer stimuli"
    )
    sizes = first.size, second.size
    totals = np.asarray(merged.counts.cpu() if merged.counts is not None else [])
    first_counts = np.pad(first.pattern_counts, (0, merged.n - first.data.n))

    def compute_differences(counts: np.ndarray) -> np.ndarray:
        """Return z times the product of the group sizes, which is an integer."""
        return np.asarray(counts * sum(sizes) - totals * sizes[0])

    observed = 0.0
    observed_differences = compute_differences(first_counts).astype(float)
    kernel = []
    for span, block in _iterate_kernel_blocks(merged.inequality_matrices):
        observed += float(_compute_block_statistic(observed_differences, span, block))
        kernel.append(
            (span, block.astype(np.float32))
        )  # twice as fast, and precise enough to rank by
    cutoff = observed - _TIE_TOLERANCE * float(observed_differences @ observed_differences)
    extreme_count = 0
    for _, counts in draw_subset_counts(
        totals, sizes[0], permutations, rng, min_chunk_size=_BLOCK_SIZE
    ):
        drawn = compute_differences(counts).astype(np.float32)
        extreme_count += int(
            np.sum(sum(_compute_block_statistic(drawn, *part) for part in kernel) >= cutoff)
        )
    proportions = {
        "label": merged.labels(),
        "a": first_counts / sizes[0],
        "b": (totals - first_counts) / sizes[1],
    }
    table = pl.DataFrame(proportions).with_columns(difference=pl.col("a") - pl.col("b"))
    table = table.sort(pl.col("difference").abs(), descending=True, maintain_order=True)
    p = (extreme_count + 1) / (permutations + 1)
    return GroupComparison(observed / math.prod(sizes) ** 2, p, table, sizes)


def _iterate_kernel_blocks(matrices: Tensor) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield column blocks of the lower triangle of K, with off-diagonal blocks doubled."""
    for span in iterate_slices(len(matrices), _BLOCK_SIZE, "Computing the kernel"):
        distances = pattern_distance(matrices[span.start :], matrices[span])
        block = distances.cpu().div_(-_KERNEL_WIDTH).exp_().numpy()
        block[block.shape[1] :] *= 2
        yield span, block


def _compute_block_statistic(differences: np.ndarray, span: slice, block: np.ndarray) -> np.ndarray:
    """Return one block's term of z'Kz."""
    return np.asarray(np.vecdot(differences[..., span.start :] @ block, differences[..., span]))
