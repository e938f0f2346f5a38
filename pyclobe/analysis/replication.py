"""The score that another sample of as many people would get, as a model of these people."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyclobe.forecasting.forecast import forecast
from pyclobe.inputs.sample import Human, convert_sample
from pyclobe.inputs.study import create_read_options
from pyclobe.ordinal.formulas import (
    compute_beta,
    compute_clopper_pearson_interval,
    compute_gdistance,
    describe_aggregate,
    validate_aggregate,
)
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Thresholds
from pyclobe.ordinal.universal_set import Universal, get_universal_size
from pyclobe.plots.scores import draw_score_plane
from pyclobe.universal.inference import describe_universal, resolve_universal
from pyclobe.utils.display import TabularResult
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.types import Aggregate, Trials
from pyclobe.utils.validation import validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Replication(TabularResult):
    """The result of `replication`.

    Attributes:
        alpha: The share of people whose pattern another sample would also show.
        alpha_interval: Its 95% interval.
        beta: The share of the unobserved patterns that another sample would show.
        beta_interval: Its 95% interval.
        gdistance: The g that follows from the two.
        gdistance_interval: Its 95% interval.
        human: The people's patterns.
        universal: The number of possible patterns.
        weight: The weight of accommodation.
        aggregate: How g combines people.
    """

    alpha: float
    alpha_interval: tuple[float, float]
    beta: float
    beta_interval: tuple[float, float]
    gdistance: float
    gdistance_interval: tuple[float, float]
    human: PatternSet
    universal: int
    weight: float
    notes: tuple[str, ...]
    aggregate: Aggregate = "sample"

    @property
    def table(self) -> pl.DataFrame:
        """A row per `measure`: its `estimate`, and its interval from `low` to `high`."""
        names = ("alpha", "beta", "gdistance")
        rows = [(name, getattr(self, name), *getattr(self, f"{name}_interval")) for name in names]
        return pl.DataFrame(rows, ["measure", "estimate", "low", "high"], orient="row")

    def heading(self) -> str:
        return f"Another sample of people, as a model of these; weight {self.weight:g}"

    def summary(self) -> pl.DataFrame:
        return self.table

    def remarks(self) -> list[str]:
        meaning = f"A model with a g near {self.gdistance:.3f} does as well as other people would."
        return [meaning, *self.notes]

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw the other sample on the plane of alpha and beta.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_score_plane(None, self.weight, self.aggregate, None, self.table, ax, legend)


@expand_docstring
def replication(
    human: Human,
    universal: Universal | None = None,
    weight: float = 0.5,
    *,
    thresholds: Thresholds = None,
    trials: Trials | None = None,
    aggregate: Aggregate = "sample",
) -> Replication:
    """Estimate the score that another sample of as many people would get, as a model of these.

    It is the standard against which to judge a model. It follows from the numbers of patterns that
    were seen once and twice, and from the `forecast` of new ones.

    Args:
        human: {human}
        universal: {universal}
        weight: {weight}
        thresholds: {thresholds}
        trials: {trials}
        aggregate: {aggregate}

    Returns:
        A `Replication`.

    Examples:
        >>> import pyclobe as pc
        >>> human = pc.patterns(pc.demo.people(), 0.125)
        >>> round(pc.replication(human).alpha, 3)
        0.842
    """
    sample = convert_sample(human, create_read_options(thresholds), trials)
    weight, aggregate = validate_proportion(weight, "weight"), validate_aggregate(aggregate)
    possible, n = resolve_universal(sample.data, universal), sample.size
    size = get_universal_size(possible)
    singletons, doubletons = (int((sample.pattern_counts == count).sum()) for count in (1, 2))
    alpha, smoothed = 1 - singletons / n, (singletons + 0.5) / (n + 1)
    # The binomial interval at the sample size that would give Esty's variance.
    variance = smoothed * (1 - smoothed)
    effective_size = n * variance / (variance + 2 * doubletons / n)
    low, high = map(float, compute_clopper_pearson_interval(alpha * effective_size, effective_size))
    new_counts = np.array(forecast(sample.patterns, universal=size).new_patterns(n), float)
    betas = compute_beta(new_counts, size - sample.data.n)
    beta, beta_low, beta_high = betas.tolist()
    g, g_low, g_high = compute_gdistance(
        np.array([alpha, high, low]), betas, weight, aggregate
    ).tolist()
    notes = describe_universal(possible), describe_aggregate(aggregate)
    return Replication(
        alpha,
        (low, high),
        beta,
        (beta_low, beta_high),
        g,
        (g_low, g_high),
        sample.patterns,
        size,
        weight,
        notes,
        aggregate,
    )
