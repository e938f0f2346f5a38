"""`Scores`: which people each model accommodates, and its excess patterns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from pyclobe.inputs.model_source import ModelSource
from pyclobe.inputs.sample import Sample
from pyclobe.ordinal.alignment import align_matrices, match_patterns
from pyclobe.ordinal.formulas import compute_beta, compute_gdistance, describe_aggregate
from pyclobe.ordinal.merging import merge_with_indices
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.schema import PatternSchema, check_positional_matching
from pyclobe.ordinal.search_range import compute_search_shifts, find_search_depth
from pyclobe.ordinal.universal_set import (
    UniversalSet,
    check_universal_size,
    find_possible,
    get_universal_size,
)
from pyclobe.universal.inference import describe_universal
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.messages import format_count
from pyclobe.utils.types import Aggregate


@dataclass(frozen=True, eq=False)
class ModelFit:
    """The overlap of one model's pattern sets with the observed and the possible patterns.

    Attributes:
        pooled: The union of its sets.
        possible: The pooled patterns that are in the universal set, in the people's stimulus order.
        membership: Whether each set has each possible pattern. A last, false column serves index
            -1.
        set_indices: The index of each person's set.
        observed_indices: The index in `possible` of each observed pattern, or -1.
        is_accommodated: Whether each person's pattern is in their set.
        columns: For the concatenated patterns of the sets, the index in `possible`, or -1.
    """

    source: ModelSource
    pooled: PatternSet
    possible: PatternData
    membership: np.ndarray
    set_indices: np.ndarray
    observed_indices: np.ndarray
    is_accommodated: np.ndarray
    columns: np.ndarray

    @cached_property
    def coverage(self) -> np.ndarray:
        """The proportion of the sets that have each observed pattern."""
        return np.asarray(self.membership[:, self.observed_indices].mean(0))

    @cached_property
    def excess_counts(self) -> np.ndarray:
        """Each set's number of possible patterns that nobody shows."""
        return np.asarray(self.membership.sum(1) - self.membership[:, self.observed_indices].sum(1))

    def find_indices(self, patterns: PatternData) -> np.ndarray:
        """Return the column of `membership` for each of `patterns`."""
        return (
            match_patterns({self.source.label: self.possible, "the people": patterns}).cpu().numpy()
        )


def match_model(sample: Sample, source: ModelSource, universal: UniversalSet | int) -> ModelFit:
    """Match the patterns of `source` with those of `sample` and of `universal`."""
    sets, label = source.pattern_sets, source.label
    pooled, pooled_indices = sets[0], np.arange(sets[0].n)
    if len(sets) > 1:
        data, indices = merge_with_indices(
            {f"{label} ({i})": part.data for i, part in enumerate(sets)}
        )
        pooled, pooled_indices = PatternSet(data), indices.cpu().numpy()
    schema, matrices = align_matrices({"human": sample.data, label: pooled.data})
    aligned = PatternData(matrices[label], schema)
    is_possible = find_possible(universal, aligned)
    possible = aligned.filter_patterns(is_possible)

    check_result_size((len(sets), pooled.n), torch.bool, "use fewer participants or stimuli")
    membership = np.zeros((len(sets), pooled.n + 1), bool)
    membership[np.repeat(np.arange(len(sets)), [part.n for part in sets]), pooled_indices] = True
    membership = membership[:, np.append(is_possible.cpu().numpy(), True)]
    observed_indices = match_patterns({label: possible, "human": sample.data}).cpu().numpy()
    set_indices = (
        np.arange(sample.size) if source.is_per_participant else np.zeros(sample.size, int)
    )
    is_accommodated = membership[set_indices, observed_indices[sample.pattern_indices]]
    mask = is_possible.cpu().numpy()
    columns = np.where(mask, mask.cumsum() - 1, -1)[pooled_indices]
    return ModelFit(
        source,
        pooled,
        possible,
        membership,
        set_indices,
        observed_indices,
        is_accommodated,
        columns,
    )


class SearchRange(NamedTuple):
    """A model's evaluations per set, and where its g could lie after ten times as many."""

    evaluations: int
    low: float
    high: float


class Measures(NamedTuple):
    """A model's three scores."""

    alpha: float
    beta: float
    gdistance: float


@dataclass(frozen=True, eq=False)
class Scores:
    """The converted inputs of a comparison, from which every further analysis starts."""

    sample: Sample
    sources: Sequence[ModelSource]
    universal: UniversalSet | int
    is_universal_explicit: bool
    weight: float
    aggregate: Aggregate

    @cached_property
    def fits(self) -> dict[str, ModelFit]:
        """Each model's fit, in the order in which the models were passed."""
        schemas = {"human": self.sample.schema}
        schemas |= {source.label: source.pattern_sets[0].data.schema for source in self.sources}
        if stimuli := getattr(self.universal, "stimuli", None):
            schemas["universal"] = PatternSchema(len(stimuli), stimuli)
        check_positional_matching(schemas)
        fits = {s.name: match_model(self.sample, s, self.universal) for s in self.sources}
        for fit in fits.values():
            seen_count = fit.possible.n + int((fit.observed_indices < 0).sum())
            check_universal_size(get_universal_size(self.universal), seen_count, fit.source.label)
        return fits

    @property
    def unobserved_count(self) -> int:
        """The number of possible patterns that nobody shows."""
        return get_universal_size(self.universal) - self.sample.data.n

    def compute_betas(self, name: str) -> np.ndarray:
        """Return the beta of each of a model's sets."""
        return compute_beta(self.fits[name].excess_counts, self.unobserved_count)

    def compute_gdistances(self, name: str, weights: np.ndarray) -> np.ndarray:
        """Return a model's g at each of `weights`."""
        fit, betas = self.fits[name], self.compute_betas(name)
        if self.aggregate == "participant" and fit.source.is_per_participant:
            return np.asarray(
                compute_gdistance(fit.is_accommodated, betas, weights[:, None]).mean(1)
            )
        return compute_gdistance(
            float(fit.is_accommodated.mean()), float(betas.mean()), weights, self.aggregate
        )

    @cached_property
    def measures(self) -> dict[str, Measures]:
        """Each model's alpha, beta and g."""
        return {
            name: Measures(
                float(fit.is_accommodated.mean()),
                float(self.compute_betas(name).mean()),
                self.compute_gdistances(name, np.array([self.weight])).item(),
            )
            for name, fit in self.fits.items()
        }

    @cached_property
    def search_ranges(self) -> dict[str, SearchRange | None]:
        """Each model's search range, or None if the depth of its search is unknown."""
        return {name: self._estimate_search_range(name) for name in self.fits}

    def _estimate_search_range(self, name: str) -> SearchRange | None:
        fit, sample = self.fits[name], self.sample
        sets = [patterns.data for patterns in fit.source.pattern_sets]
        if (depth := find_search_depth(sets)) is None:
            return None
        is_excess = (fit.columns >= 0) & ~np.isin(fit.columns, fit.observed_indices)
        own_columns = fit.observed_indices[sample.pattern_indices]
        if fit.source.is_per_participant:
            people = (fit.columns == own_columns.repeat([data.n for data in sets])).astype(int)
        else:
            people = np.bincount(own_columns + 1, minlength=fit.possible.n + 1)[fit.columns + 1]
        sizes = sample.size, len(sets), self.unobserved_count
        shifts = compute_search_shifts(
            depth, people * (fit.columns >= 0), is_excess, sizes, self.weight, self.aggregate
        )
        low, high = (min(1, max(0, self.measures[name].gdistance + shift)) for shift in shifts)
        return SearchRange(depth.evaluations, low, high)

    def describe_search(self) -> list[str]:
        """Return a sentence with each model's evaluations, and where more could move its g."""
        parts = [
            f"{name} ({found.evaluations:,}) {found.low:.3f} to {found.high:.3f}"
            for name in self.ranking
            if (found := self.search_ranges[name])
        ]
        return (
            [f"With ten times the evaluations (in brackets), g could be: {'; '.join(parts)}."]
            if parts
            else []
        )

    @cached_property
    def ranking(self) -> list[str]:
        """The models' names, by increasing g."""
        return sorted(self.fits, key=lambda name: self.measures[name].gdistance)

    def describe_method(self) -> list[str]:
        """Return sentences on the universal set, the aggregate and per-participant scoring."""
        sentences = [describe_universal(self.universal), describe_aggregate(self.aggregate)]
        return [*sentences, *describe_per_participant(self.sources)]

    def describe_inputs(self, include_outlooks: bool = True) -> list[str]:
        """Return sentences on what was left out or assumed."""
        human, people = self.sample.patterns, self.sample.people
        notes = [*human.notes, *(people.remarks() if people else [])]
        for name, fit in self.fits.items():
            model, sentences = fit.pooled, list(fit.pooled.notes)
            if model.outlook and include_outlooks:
                sentences.append(model.outlook)
            if model.failed:
                sentences.append(f"Left out {format_count(model.failed, 'failed run')}.")
            sentences += _describe_disjoint_ranges(self.sample.data, model.data)
            if human.rule and not model.rule:
                sentences.append("Its rule is not recorded, and was assumed to be the people's.")
            if bool(human.stimuli) != bool(model.stimuli):
                sentences.append("Its stimuli were matched with the people's by position.")
            if sentences:
                notes.append(f"{name}: {' '.join(sentences)}")
        return notes


def describe_per_participant(sources: Iterable[ModelSource]) -> tuple[str, ...]:
    """Return a sentence that names the models that were scored per participant, if any were."""
    names = ", ".join(source.name for source in sources if source.is_per_participant)
    return (f"Scored per participant: {names}.",) if names else ()


def _describe_disjoint_ranges(human: PatternData, model: PatternData) -> list[str]:
    """Return a sentence if all of a model's outputs lie above or below all the people's values."""
    ranges = []
    for data in (model, human):
        if (table := data.provenance.values) is None:
            return []
        values = table.values[:, data.schema.measured_indices].double()
        if not (values := values[values.isfinite()]).numel():
            return []
        ranges.append([float(limit) for limit in values.aminmax()])
    (low, high), (human_low, human_high) = ranges
    if low <= human_high and human_low <= high:
        return []
    return [
        f"Its outputs ({low:.3g} to {high:.3g}) and the people's values ({human_low:.3g} to "
        f"{human_high:.3g}) do not overlap; check their units."
    ]
