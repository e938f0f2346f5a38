"""The ranking at each of several thresholds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from pyclobe.analysis.intervals import build_ranking_table
from pyclobe.analysis.scores import Scores, describe_per_participant
from pyclobe.errors import InsufficientDataError
from pyclobe.inputs.model_names import ModelInput, Models
from pyclobe.inputs.model_source import ModelSource
from pyclobe.inputs.sample import Human, Sample
from pyclobe.inputs.study import convert_swept_study, create_read_options
from pyclobe.ordinal.formulas import describe_aggregate, validate_aggregate
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.universal_set import get_universal_size
from pyclobe.plots.scores import draw_threshold_curves
from pyclobe.universal.inference import resolve_universal
from pyclobe.utils.display import TabularResult
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.messages import format_argument
from pyclobe.utils.progress import track_progress
from pyclobe.utils.types import Aggregate, Trials
from pyclobe.utils.validation import to_list, validate_float, validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(TabularResult):
    """The result of `sweep`.

    Attributes:
        table: For each `threshold`, the columns of `Comparison.table`; then the size of its own
            `universal` set, and the number of `human_patterns`.
    """

    table: pl.DataFrame
    notes: tuple[str, ...] = ()

    def heading(self) -> str:
        return "The ranking at each threshold, each on its own universal set"

    def summary(self) -> pl.DataFrame:
        return self.table.select("threshold", "universal", "model", "alpha", "beta", "gdistance")

    def remarks(self) -> list[str]:
        return [self._format_conclusion(), *self.notes]

    def _format_conclusion(self) -> str:
        if self.table["model"].n_unique() == 1:
            low, high = self.table["gdistance"].sort()[[0, -1]]
            return f"Over these thresholds, g runs from {low:.3f} to {high:.3f}."
        best = self.table.unique("threshold", keep="first", maintain_order=True)
        if best["model"].n_unique() == 1:
            return f"{best['model'][0]} has the lowest g at every threshold."
        runs = best.group_by("model", maintain_order=True).agg("threshold").rows()
        parts = [f"{name} at {', '.join(f'{t:g}' for t in where)}" for name, where in runs]
        return f"The best model depends on the threshold: {'; '.join(parts)}."

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw each model's g, with its interval, against the threshold.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_threshold_curves(self.table, ax, legend)


@expand_docstring
def sweep(
    people: Human,
    models: Models | Mapping[str, Callable[[float], ModelInput]],
    thresholds: Sequence[float | Rule],
    weight: float = 0.5,
    *,
    trials: Trials | None = None,
    id: str | None = None,
    anchor: float | None = None,
    aggregate: Aggregate = "sample",
    per_participant: bool | None = None,
) -> Sweep:
    """Rank the models at each of several thresholds, each on its own universal set.

    Args:
        people: `People`, a table with a row per person, or its path.
        models: A dict from names to raw outputs or their paths. A search looked only for the
            patterns of its own threshold, so in its place give a function that takes a threshold
            and returns a search.
        thresholds: The thresholds to try, each a number or a `Rule`.
        weight: {weight}
        trials: {trials}
        id: {id}
        anchor: {anchor}
        aggregate: {aggregate}
        per_participant: {per_participant}

    Returns:
        A `Sweep`.

    Examples:
        >>> import pyclobe as pc
        >>> pc.sweep(pc.demo.people(), pc.demo.MODELS, [0.1, 0.2]).remarks()[0]
        'attention has the lowest g at every threshold.'
    """
    weight, aggregate = validate_proportion(weight, "weight"), validate_aggregate(aggregate)
    options = create_read_options(None, id=id, anchor=anchor)
    rules = _validate_rules(thresholds, False)
    samples, sources = convert_swept_study(people, models, rules, options, trials, per_participant)
    return _rank_at_each_rule(samples, sources, weight, aggregate)


def sweep_scores(scores: Scores, thresholds: object) -> Sweep:
    """Repeat the comparison behind `scores` at each of `thresholds`."""
    sample, rule = scores.sample, scores.sample.schema.rule or Rule(0.0)
    if scores.is_universal_explicit:
        raise InsufficientDataError(
            f"{format_argument('universal')} was given for one threshold, but a sweep needs the "
            "universal set of each",
            "leave it out, or compare at each threshold yourself",
        )
    if rule.upper != -rule.lower and not all(
        isinstance(item, Rule) for item in to_list(thresholds)
    ):
        raise InsufficientDataError(
            f"the comparison used the asymmetric {rule}, but a sweep over numbers is symmetric",
            "pass a Rule for each",
        )
    samples = list(map(sample.apply_rule, _validate_rules(thresholds, rule.inclusive)))
    sources = [source.apply_rules(sample, samples) for source in scores.sources]
    return _rank_at_each_rule(samples, sources, scores.weight, scores.aggregate)


def _validate_rules(thresholds: object, inclusive: bool) -> list[Rule]:
    rules = [
        item
        if isinstance(item, Rule)
        else Rule(validate_float(item, "thresholds"), inclusive=inclusive)
        for item in to_list(thresholds)
    ]
    if not rules or len({rule.upper for rule in rules}) < len(rules):
        raise ValueError("thresholds must be a list of at least one number, with no repeats")
    return rules


def _rank_at_each_rule(
    samples: Sequence[Sample],
    sources: Sequence[Sequence[ModelSource]],
    weight: float,
    aggregate: Aggregate,
) -> Sweep:
    """Rank the models for each sample. `sources[i][j]` is model i, converted for sample j."""
    tables = []
    for sample, *models in track_progress(
        zip(samples, *sources, strict=True), len(samples), "Sweeping"
    ):
        scores = Scores(
            sample, models, resolve_universal(sample.data, None), False, weight, aggregate
        )
        sizes = {"universal": get_universal_size(scores.universal), "human_patterns": sample.data.n}
        columns = {name: pl.lit(n if n < 2**63 else float(n)) for name, n in sizes.items()}
        threshold = pl.lit(sample.schema.require_rule("a sweep").upper).alias("threshold")
        tables.append(build_ranking_table(scores).select(threshold, pl.all(), **columns))
    notes = describe_aggregate(aggregate), *describe_per_participant(row[0] for row in sources)
    return Sweep(pl.concat(tables, how="vertical_relaxed"), notes)
