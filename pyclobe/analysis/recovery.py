"""Model recovery: whether a design can tell the models apart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
import torch
from numpy.random import Generator

from pyclobe.analysis.scores import ModelFit, Scores, match_model
from pyclobe.analysis.trial_noise import (
    ModelRuns,
    discretize_simulated,
    extract_runs,
    sample_binomial_proportions,
)
from pyclobe.inputs.model_names import Models
from pyclobe.inputs.sample import Human
from pyclobe.inputs.study import convert_study, create_read_options
from pyclobe.ordinal.formulas import compute_gdistance, to_float_count, validate_aggregate
from pyclobe.ordinal.rule import Thresholds
from pyclobe.ordinal.universal_set import get_universal_size
from pyclobe.plots.scores import draw_recovery
from pyclobe.universal.universe import Universe, define_universe, validate_trial_counts
from pyclobe.utils.display import TabularResult
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.types import Aggregate, Trials
from pyclobe.utils.validation import create_rng, validate_integer, validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PURPOSE = "recovery"
_PEOPLE_PER_CHUNK = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(TabularResult):
    """The result of `recovery`.

    Attributes:
        table: For each `source` of simulated people and each `winner`, the `share` of the studies
            in which that model had the lowest g. Models that tie share a study.
        people: The number of people in each simulated study.
        repeats: The number of studies simulated from each model.
    """

    table: pl.DataFrame
    people: int
    repeats: int
    notes: tuple[str, ...]

    def heading(self) -> str:
        return f"Which model wins, in {self.repeats} simulated studies of {self.people} people"

    def summary(self) -> pl.DataFrame:
        winners = self.table["winner"].unique(maintain_order=True)
        heading = "simulated from" if "simulated from" not in winners else "\u200bsimulated from"
        return self.table.rename({"source": heading}).pivot("winner", index=heading, values="share")

    def remarks(self) -> list[str]:
        diagonal = self.table.filter(pl.col("source") == pl.col("winner")).sort("share")
        name, _, share = diagonal.row(0)
        can = "can" if share >= 0.8 else "cannot reliably"
        meaning = (
            f"This design {can} tell the models apart: the hardest to recover, {name}, wins "
            f"{share:.0%} of the studies simulated from it."
        )
        return [meaning, *self.notes]

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw a bar for each source, divided among the winners.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_recovery(self.table, ax, legend)


@expand_docstring
def recovery(
    models: Models,
    *,
    like: Human,
    people: int | None = None,
    trials: Trials | None = None,
    repeats: int = 100,
    weight: float = 0.5,
    thresholds: Thresholds = None,
    seed: int | None = None,
    aggregate: Aggregate = "sample",
    per_participant: bool | None = None,
) -> Recovery:
    """Count how often each model wins, on people simulated from each.

    A simulated person is one of a model's runs, whose outputs are taken as the probabilities of the
    response on each trial. Trial noise can make a flexible model beat the true one. With a model
    per participant, each simulated person has the trial order of a random participant of `like`.

    Args:
        models: A dict from names to models, or a list of paths. People are simulated from those
            that have raw outputs, and from the uniform draws of a search.
        like: The people whose design is simulated: their rule, stimuli, anchor and trials.
        people: The number of people in each study. By default, as many as in `like`.
        trials: The number of trials per stimulus, as `12` or `{"A": 12, "B": 6}`. By default,
            as in `like`.
        repeats: The number of studies to simulate from each model.
        weight: {weight}
        thresholds: {thresholds} It is needed only if `like` is not yet patterns.
        seed: {seed}
        aggregate: {aggregate}
        per_participant: {per_participant}

    Returns:
        A `Recovery`.

    Examples:
        >>> import pyclobe as pc
        >>> human = pc.patterns(pc.demo.people(), 0.125)
        >>> result = pc.recovery(pc.demo.MODELS, like=human, people=60, seed=1)
        >>> result.table.columns
        ['source', 'winner', 'share']
    """
    options, rng = create_read_options(thresholds), create_rng(seed)
    sample, sources = convert_study(like, models, options, None, per_participant, "like")
    n = sample.size if people is None else validate_integer(people, "people", 1)
    repeats, weight = validate_integer(repeats, "repeats", 1), validate_proportion(weight, "weight")
    check_result_size((n, 8 * sample.schema.k), torch.float64, "simulate fewer people")
    design = sample
    if trials is not None:
        trial_counts = validate_trial_counts(trials, sample.schema)
        design = sample.replace_data(
            sample.data.replace_provenance(trial_counts=trial_counts, values=None)
        )
    counts = design.require_trial_counts(_PURPOSE)
    universe = Universe(define_universe(sample.schema, design.patterns.trials))
    # Simulated people replace the real ones, whose patterns need not be possible in this design.
    scores = Scores(sample, sources, universe, False, weight, validate_aggregate(aggregate))
    fits = [match_model(sample, source, universe) for source in sources]

    has_outputs = [s for s in sources if all(p.data.provenance.values for p in s.pattern_sets)]
    generators = has_outputs or sources
    order_count = sample.size if any(source.is_per_participant for source in sources) else 1
    rows = []
    for source in generators:
        runs = extract_runs(source, sample.schema, _PURPOSE, include_witnesses=False)
        wins = np.zeros(len(sources))
        for span in iterate_slices(
            repeats, max(1, _PEOPLE_PER_CHUNK // n), f"Simulating {source.name}"
        ):
            orders = rng.integers(order_count, size=(span.stop - span.start, n))
            probabilities = _draw_runs(
                runs, orders.ravel() if source.is_per_participant else None, orders.size, rng
            )
            values = sample_binomial_proportions(
                probabilities, rng.choice(counts, orders.size), rng
            )
            wins += _count_wins(values, orders, fits, scores)
        rows += [(source.name, s.name, won / repeats) for s, won in zip(sources, wins, strict=True)]
    notes = [
        f"{s.name} has no raw outputs, so it only competes." for s in sources if s not in generators
    ]
    table = pl.DataFrame(rows, ["source", "winner", "share"], orient="row")
    return Recovery(table, n, repeats, (*notes, *scores.describe_method()))


def _draw_runs(
    runs: ModelRuns, set_indices: np.ndarray | None, count: int, rng: Generator
) -> np.ndarray:
    """Draw `count` runs: from each of `set_indices`, or from the only set."""
    if set_indices is None:
        return np.asarray(rng.choice(runs.probabilities, count))
    starts = runs.set_indices.searchsorted(np.arange(runs.set_indices[-1] + 2))
    return np.asarray(
        runs.probabilities[rng.integers(starts[set_indices], starts[set_indices + 1])]
    )


def _count_wins(
    values: np.ndarray, orders: np.ndarray, fits: list[ModelFit], scores: Scores
) -> np.ndarray:
    """Count each model's wins. `orders` has the trial order of each person of each study."""
    (study_count, n), simulated = orders.shape, discretize_simulated(values, scores.sample.schema)
    shape = study_count, simulated.n, int(orders.max()) + 1
    codes = (np.arange(study_count).repeat(n) * shape[1] + simulated.pattern.numpy()) * shape[
        2
    ] + orders.ravel()
    unique_codes, people = np.unique(codes, return_counts=True)
    study, pattern, order = np.unravel_index(unique_codes, shape)
    is_first = np.diff(unique_codes // shape[2], prepend=-1) > 0  # of each pattern in each study
    starts = study[is_first].searchsorted(np.arange(study_count))
    unobserved = to_float_count(get_universal_size(scores.universal)) - np.bincount(study[is_first])

    def average(per_person: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(study, people * per_person, study_count) / n)

    distances = []
    for fit in fits:
        indices = fit.find_indices(simulated.data)[pattern]
        sets = order if fit.source.is_per_participant else 0
        shared = np.add.reduceat(fit.membership[:, indices[is_first]], starts, 1, np.int64)
        betas = (fit.membership.sum(1, keepdims=True) - shared) / np.maximum(unobserved, 1)
        is_hit, own_betas = fit.membership[sets, indices], betas[sets, study]
        if scores.aggregate == "participant":
            distances.append(average(compute_gdistance(is_hit, own_betas, scores.weight)))
        else:
            distances.append(compute_gdistance(average(is_hit), average(own_betas), scores.weight))
    is_best = np.isclose(distances, np.min(distances, 0), rtol=1e-12, atol=0)
    return np.asarray((is_best / is_best.sum(0)).sum(1))
