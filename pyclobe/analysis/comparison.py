"""`compare`, whose result gives access to the further analyses, the plots and the report."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyclobe.analysis.ceilings import Ceilings, compute_ceilings
from pyclobe.analysis.contrasts import compute_contrasts, format_verdict
from pyclobe.analysis.crossovers import compute_crossovers
from pyclobe.analysis.intervals import build_ranking_table
from pyclobe.analysis.misses import build_people_table, list_misses
from pyclobe.analysis.replication import Replication
from pyclobe.analysis.report_content import build_report
from pyclobe.analysis.scores import Scores
from pyclobe.analysis.split_half import SplitHalf
from pyclobe.analysis.sweep import Sweep, sweep_scores
from pyclobe.errors import SkippedInputWarning
from pyclobe.inputs.model_names import Models
from pyclobe.inputs.sample import Human
from pyclobe.inputs.study import convert_study, create_read_options
from pyclobe.ordinal.alignment import match_patterns
from pyclobe.ordinal.discretization import PatternsResult
from pyclobe.ordinal.formulas import validate_aggregate
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Rule, Thresholds
from pyclobe.ordinal.universal_set import (
    Universal,
    UniversalSet,
    get_universal_size,
    warn_undefined_beta,
)
from pyclobe.plots.frequencies import draw_frequencies
from pyclobe.plots.scores import draw_score_plane, draw_weight_curves
from pyclobe.report.page import write_report
from pyclobe.universal.inference import resolve_universal
from pyclobe.utils.display import TabularResult
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.equality import are_equal
from pyclobe.utils.messages import format_count
from pyclobe.utils.types import Aggregate, Ordering, PathLike, Trials
from pyclobe.utils.validation import validate_integer, validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_WEIGHT_CURVE_POINTS = 401


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(TabularResult):
    """The result of `compare`.

    Attributes:
        table: A row per model, the best first: `model`, its number of `patterns`, `alpha`, `beta`,
            `gdistance`, and its patterns `outside` the universal set; 95% intervals such as
            `alpha_low` to `alpha_high` for all three measures; its `failed` runs; and its
            `evaluations`, with `search_low` to `search_high`, where g could lie after ten times as
            many. The last three are null for finished patterns of unknown depth.
    """

    table: pl.DataFrame
    scores: Scores

    def __eq__(self, other: object) -> bool:
        names = "table", "human", "models", "universal"
        return isinstance(other, Comparison) and all(
            are_equal(getattr(self, n), getattr(other, n)) for n in names
        )

    @property
    def human(self) -> PatternsResult:
        """The people's patterns."""
        return self.scores.sample.patterns

    @property
    def models(self) -> dict[str, PatternSet]:
        """Each model's patterns, by its name. Those of a model per participant are pooled."""
        return {name: fit.pooled for name, fit in self.scores.fits.items()}

    @property
    def universe(self) -> UniversalSet | int:
        """The universal set that was used: a `Universe`, unless you gave another."""
        return self.scores.universal

    @property
    def universal(self) -> int:
        """The number of possible patterns."""
        return get_universal_size(self.universe)

    @property
    def weight(self) -> float:
        """The weight of accommodation."""
        return self.scores.weight

    @property
    def aggregate(self) -> str:
        """How g combines people: "sample" or "participant"."""
        return self.scores.aggregate

    @property
    def per_participant(self) -> list[str]:
        """The names of the models that were scored per participant."""
        return [source.name for source in self.scores.sources if source.is_per_participant]

    @property
    def notes(self) -> list[str]:
        """Sentences on the universal set, the aggregate, and what was left out or assumed."""
        return [*self.scores.describe_method(), *self.scores.describe_inputs()]

    @cached_property
    def verdict(self) -> str:
        """Which model is best, and whether its lead is beyond sampling noise and search error."""
        return format_verdict(self.scores)

    @cached_property
    def contrasts(self) -> pl.DataFrame:
        """A row per pair of models, `first` being the better.

        `gdistance` and `alpha` are the first's minus the second's, each with a 95% interval. `p` is
        that of McNemar's exact test of the difference in alpha. `is_decisive` is true if the lead
        in g survives both sampling noise and ten times the evaluations.
        """
        return compute_contrasts(self.scores, combinations(self.scores.ranking, 2))

    @cached_property
    def people(self) -> pl.DataFrame:
        """A row per person: the id, the `pattern`, and whether each model produces it."""
        return build_people_table(self.scores)

    @cached_property
    def crossovers(self) -> pl.DataFrame:
        """Each `model` that is best from `weight_from` to `weight_to`. Equal ones share a range."""
        return compute_crossovers(self.scores)

    def heading(self) -> str:
        people = format_count(len(self.human.pattern), "person shows", "people show")
        return (
            f"{people} {self.human.n} of {self.universal} possible patterns; "
            f"{self.human.rule or 'unknown thresholds'}; weight {self.weight:g}"
        )

    def summary(self) -> pl.DataFrame:
        table = self.table.select(
            "model", "patterns", "alpha", "beta", "gdistance", "outside", "failed"
        )
        return table if table["failed"].sum() else table.drop("failed")

    def remarks(self) -> list[str]:
        return [self.verdict, *self.scores.describe_search(), *self.notes]

    def misses(self, model: str) -> pl.DataFrame:
        """List the patterns of the people whom a model misses, the commonest first.

        Args:
            model: The model's name.

        Returns:
            A table of each one's `label`, its `count` and `share` of people, and the model's
            `nearest` pattern with its Kemeny `distance`. For a model per participant, the nearest
            is in the participant's own set, so a label may have several rows.
        """
        return list_misses(self.scores, model).drop("rows")

    def ceilings(self) -> Ceilings:
        """Test whether trial noise could explain the misses. It needs trial counts and raw outputs.

        Returns:
            `Ceilings`.
        """
        return compute_ceilings(self.scores)

    def sweep(self, thresholds: Sequence[float | Rule]) -> Sweep:
        """Repeat the comparison at other thresholds. It needs the people's values and raw outputs.

        Args:
            thresholds: The thresholds to try.

        Returns:
            A `Sweep`.
        """
        return sweep_scores(self.scores, thresholds)

    @expand_docstring
    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        thresholds: Sequence[float] | None = None,
        seed: int = 1,
        command: str | None = None,
    ) -> None:
        """Write a page that explains the comparison to someone who did not run it.

        Args:
            path: An .html file. The page needs no other file, and no network.
            title: The page's heading.
            thresholds: The thresholds to sweep. By default, 0.4 to 2.4 times the one used.
            seed: {seed}
            command: The code to show as the way to reproduce it. By default, pyclobe writes that.

        Returns:
            Nothing.
        """
        title, seed = title or "Model comparison by g-distance", validate_integer(seed, "seed")
        write_report(
            path, *build_report(self.scores, self.table, path, title, seed, thresholds, command)
        )

    @expand_docstring
    def plot(
        self,
        ax: Axes | None = None,
        *,
        zone: SplitHalf | None = None,
        replication: Replication | None = None,
        legend: bool = True,
    ) -> Axes:
        """Draw the models on the plane of alpha and beta, with arcs of equal g.

        Args:
            ax: {ax}
            zone: The result of `split_half` for the same people, to draw the zone of adequacy.
            replication: The result of `replication` for the same people, to draw that too.
            legend: {legend}

        Returns:
            The Axes.
        """
        standards = [standard for standard in (zone, replication) if standard]
        for standard in standards:
            self._check_same_study(standard)
        summaries = {type(standard): standard.summary() for standard in standards}
        references = summaries.get(SplitHalf), summaries.get(Replication)
        return draw_score_plane(
            self.table, self.weight, self.scores.aggregate, *references, ax, legend
        )

    def _check_same_study(self, standard: SplitHalf | Replication) -> None:
        indices = None
        if standard.human.k == self.human.k and standard.human.n == self.human.n:
            indices = match_patterns({"human": self.human.data, "the zone": standard.human.data})
        if (
            indices is None
            or indices.min() < 0
            or not are_equal(self.human.counts[indices], standard.human.counts)
        ):
            raise ValueError("the zone or replication is that of other people than this comparison")
        if standard.universal != self.universal:
            raise ValueError(
                f"the zone or replication has a universal set of {standard.universal}, but this "
                f"comparison has {self.universal}; make both with the same"
            )

    @expand_docstring
    def plot_weights(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw each model's g against the weight.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        weights = np.linspace(0, 1, _WEIGHT_CURVE_POINTS)
        curves = {
            name: self.scores.compute_gdistances(name, weights) for name in self.scores.ranking
        }
        return draw_weight_curves(weights, curves, self.weight, ax, legend)

    @expand_docstring
    def plot_frequencies(
        self, ax: Axes | None = None, *, top: int = 15, legend: bool = True
    ) -> Axes:
        """Draw the people's commonest patterns, marked by which models produce them.

        Args:
            ax: {ax}
            top: How many patterns to show.
            legend: {legend}

        Returns:
            The Axes.
        """
        frequencies = self.human.frequencies.cpu().numpy()
        order = np.argsort(-frequencies, stable=True)[: validate_integer(top, "top", 1)]
        fits = self.scores.fits
        is_predicted = {name: fits[name].coverage[order] > 0 for name in self.scores.ranking}
        return draw_frequencies(
            self.human[order].labels(), frequencies[order], is_predicted, ax, legend
        )


@expand_docstring
def compare(
    human: Human,
    models: Models,
    universal: Universal | None = None,
    weight: float = 0.5,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    id: str | None = None,
    *,
    trials: Trials | None = None,
    columns: Sequence[str] | None = None,
    anchor: float | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    aggregate: Aggregate = "sample",
    per_participant: bool | None = None,
) -> Comparison:
    """Rank models by their g-distance from people.

    Raw outputs become patterns by the people's rule, and gain the people's anchor. Their columns
    are matched by name; an array is matched by position, if you chose the order of the people's
    stimuli. Failed runs, which have NaN, are left out and counted.

    Args:
        human: {human}
        models: {models}
        universal: {universal}
        weight: {weight}
        thresholds: {thresholds} It is needed only if `human` is not yet patterns.
        ordering: {ordering}
        id: {id}
        trials: {trials}
        columns: {columns}
        anchor: {anchor}
        names: {names}
        sheet: {sheet} It applies to the people's file.
        encoding: {encoding}
        decimal: {decimal}
        aggregate: {aggregate}
        per_participant: {per_participant}

    Returns:
        A `Comparison`.

    Examples:
        >>> import pyclobe as pc
        >>> human = pc.patterns(pc.demo.people(), 0.125)
        >>> result = pc.compare(human, pc.demo.MODELS)
        >>> result.table["model"].to_list(), result.universal
        (['attention', 'anything', 'association'], 2083)
    """
    weight, aggregate = validate_proportion(weight, "weight"), validate_aggregate(aggregate)
    parsing = {"names": names, "sheet": sheet, "encoding": encoding, "decimal": decimal}
    options = create_read_options(thresholds, ordering, id, columns, anchor, **parsing)
    sample, sources = convert_study(human, models, options, trials, per_participant)
    possible = resolve_universal(sample.data, universal)
    scores = Scores(sample, sources, possible, universal is not None, weight, aggregate)
    for source in sources:
        if failed_count := source.new_failed_count:
            failed = format_count(failed_count, "failed run was", "failed runs were")
            warnings.warn(f"{source.label}: {failed} left out", SkippedInputWarning, stacklevel=2)
    if not scores.unobserved_count:
        warn_undefined_beta()
    return Comparison(build_ranking_table(scores), scores)
