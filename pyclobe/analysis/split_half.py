"""The zone of adequacy: how well half of the people do as a model of the other half."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import torch

from pyclobe.analysis.hypergeometric import draw_subset_counts
from pyclobe.errors import InsufficientDataError
from pyclobe.inputs.sample import Human, convert_sample
from pyclobe.inputs.study import create_read_options
from pyclobe.ordinal.formulas import (
    TAIL_PROBABILITY,
    compute_gdistance,
    describe_aggregate,
    to_float_count,
    validate_aggregate,
)
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Thresholds
from pyclobe.ordinal.universal_set import Universal, get_universal_size
from pyclobe.plots.scores import draw_score_plane
from pyclobe.universal.inference import describe_universal, resolve_universal
from pyclobe.utils.display import TabularResult
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.types import Aggregate, Ordering, Trials
from pyclobe.utils.validation import create_rng, validate_integer, validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class SplitHalf(TabularResult):
    """The result of `split_half`.

    Attributes:
        table: `alpha`, `beta` and `gdistance` for each split.
        weight: The weight of accommodation.
        human: The people's patterns.
        universal: The number of possible patterns.
        aggregate: How g combines people.
    """

    table: pl.DataFrame
    weight: float
    human: PatternSet
    universal: int
    notes: tuple[str, ...]
    aggregate: Aggregate = "sample"

    def heading(self) -> str:
        return f"Zone of adequacy from {len(self.table)} split halves; weight {self.weight:g}"

    def summary(self) -> pl.DataFrame:
        """Each `measure`'s central 95% (`low` to `high`), `mean`, and range (`min` to `max`)."""
        rows = []
        for column in self.table.fill_nan(None):
            low, high = (
                column.quantile(probability, "linear")
                for probability in (TAIL_PROBABILITY, 1 - TAIL_PROBABILITY)
            )
            rows.append((column.name, low, column.mean(), high, column.min(), column.max()))
        schema = {"measure": str} | dict.fromkeys(["low", "mean", "high", "min", "max"], float)
        return pl.DataFrame(rows, schema, orient="row")

    def remarks(self) -> list[str]:
        return ["The zone runs from low to high, where 95% of the splits lie.", *self.notes]

    def judge(self, alpha: float, beta: float) -> str:
        """Say where a model lies relative to the zone, on each axis.

        Args:
            alpha: The model's alpha.
            beta: The model's beta.

        Returns:
            Words such as "is inside the zone".
        """
        (left, right), (bottom, top) = self.summary()["low", "high"].fill_null(np.nan).rows()[:2]  # type: ignore[attr-defined]
        deficits = {"too low an alpha": alpha < left, "too high a beta": beta > top}
        advantages = {"a higher alpha": alpha > right, "a lower beta": beta < bottom}
        for position, reasons in [("outside", deficits), ("better than", advantages)]:
            if applicable := [reason for reason, applies in reasons.items() if applies]:
                return f"is {position} the zone, with {' and '.join(applicable)}"
        return "is inside the zone"

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw the zone on the plane of alpha and beta.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_score_plane(None, self.weight, self.aggregate, self.summary(), None, ax, legend)


@expand_docstring
def split_half(
    human: Human,
    universal: Universal | None = None,
    splits: int = 10_000,
    weight: float = 0.5,
    seed: int | None = None,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    id: str | None = None,
    *,
    trials: Trials | None = None,
    aggregate: Aggregate = "sample",
) -> SplitHalf:
    """Score random halves of the people as models of the other half (Dome and Wills, 2025).

    The central 95% of the alphas and of the betas make the zone of adequacy. It is a lenient
    standard, as each "model" has only half of the people; `replication` gives the strict one.

    Args:
        human: {human} Of an odd number, the extra person stays on the human side.
        universal: {universal}
        splits: The number of random splits.
        weight: {weight}
        seed: {seed}
        thresholds: {thresholds}
        ordering: {ordering}
        id: {id}
        trials: {trials}
        aggregate: {aggregate}

    Returns:
        A `SplitHalf`.

    Examples:
        >>> import pyclobe as pc
        >>> human = pc.patterns([[0.9, 0.1], [0.8, 0.1], [0.7, 0.1], [0.5, 0.5]], 0.1)
        >>> sorted(pc.split_half(human, seed=1).table["alpha"].unique())
        [0.5, 1.0]
    """
    sample = convert_sample(human, create_read_options(thresholds, ordering, id), trials)
    splits, weight = validate_integer(splits, "splits", 1), validate_proportion(weight, "weight")
    check_result_size((splits, 3), torch.float64, "use fewer splits")
    aggregate, possible = validate_aggregate(aggregate), resolve_universal(sample.data, universal)
    counts, size = sample.pattern_counts, get_universal_size(possible)
    if sample.size < 2:
        raise InsufficientDataError("split_half needs at least 2 people, and human has 1")

    # Only each pattern's count in a half matters, and all singletons are exchangeable.
    repeated = counts[counts > 1]
    singleton_count, model_size = len(counts) - len(repeated), sample.size // 2
    groups, human_size = np.append(repeated, singleton_count), sample.size - model_size
    alpha, beta = np.empty(splits), np.empty(splits)
    for span, drawn in draw_subset_counts(groups, model_size, splits, create_rng(seed)):
        model_counts, model_singletons = drawn[:, :-1], drawn[:, -1]
        missed = (model_counts == 0) @ repeated + singleton_count - model_singletons
        excess = (model_counts == repeated).sum(1) + model_singletons
        alpha[span] = (human_size - missed) / human_size
        with np.errstate(invalid="ignore"):
            beta[span] = excess / (to_float_count(size - len(counts)) + excess)
    g = compute_gdistance(alpha, beta, weight, aggregate)
    table = pl.DataFrame({"alpha": alpha, "beta": beta, "gdistance": g})
    notes = describe_universal(possible), describe_aggregate(aggregate)
    return SplitHalf(table, weight, sample.patterns, size, notes, aggregate)
