"""The pattern sets, history and outlook of a search, from its state."""

import math
from itertools import pairwise
from typing import cast

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe.data.value_table import ValueTable
from pyclobe.errors import InsufficientDataError
from pyclobe.ordinal.alignment import match_patterns
from pyclobe.ordinal.formulas import compute_beta, compute_gdistance
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance, SearchRecord
from pyclobe.ordinal.search_range import SearchDepth, compute_search_shifts
from pyclobe.ordinal.triangle import build_matrices
from pyclobe.ordinal.universal_set import find_possible
from pyclobe.search.archive import PatternArchive
from pyclobe.search.scheduler import Scheduler
from pyclobe.search.tables import FoundPatterns
from pyclobe.universal.inference import infer_universe

_HISTORY_POINTS = 200
_LATE_FRACTION = 0.2  # of the evaluations, in which the outlook counts discoveries
_HISTORY_WEIGHT = 0.5


def sort_by_discovery(archive: PatternArchive) -> FoundPatterns:
    """Return the found patterns by participant, and then in order of discovery."""
    return archive.found.take_rows(
        np.lexsort([archive.found.first_seen, archive.found.participants])
    )


def build_pattern_sets(
    scheduler: Scheduler, archive: PatternArchive, is_interrupted: bool
) -> list[PatternData]:
    """Return each participant's patterns, in order of discovery."""
    space, schema, dtype = scheduler.config.space, scheduler.config.schema, archive.geometry.dtype
    found = sort_by_discovery(archive)
    outlook = _describe_outlook(scheduler, archive, is_interrupted)
    outputs = torch.from_numpy(found.outputs).to(dtype)
    names = [
        *space.names,
        *(f"{name} output" if name in space.names else name for name in schema.names),
    ]
    columns = [
        *space.to_parameters(found.points).T,
        *(outputs.double() if outputs.itemsize < 4 else outputs).numpy().T,
    ]
    witnesses = pl.DataFrame(list(map(pl.Series, names, columns, strict=True)))

    counts = torch.from_numpy(found.counts)
    uniform = archive.uniform.take_rows(archive.uniform.participants.argsort(stable=True))
    uniform_outputs = torch.from_numpy(uniform.outputs).to(dtype)
    indices = np.arange(len(archive.failed_counts) + 1)
    spans, uniform_spans = (
        [slice(*edges) for edges in pairwise(table.participants.searchsorted(indices).tolist())]
        for table in (found, uniform)
    )
    pattern_sets = []
    for span, uniform_span, failed_count in zip(
        spans, uniform_spans, archive.failed_counts.tolist(), strict=True
    ):
        values = ValueTable(
            uniform_outputs[uniform_span].clone(), schema.stimuli, total_rows=scheduler.evaluations
        )
        provenance = Provenance(
            are_counts_independent=False,
            failed_count=failed_count,
            witnesses=witnesses[span],
            outlook=outlook,
            search=SearchRecord(scheduler.evaluations, str(space), found.first_seen[span]),
            values=values if len(values.values) else None,
        )
        pattern_sets.append(
            PatternData(
                build_matrices(torch.from_numpy(found.cells[span]), schema.k),
                schema,
                counts[span].clone(),
                provenance,
            )
        )
    return pattern_sets


def build_history(
    scheduler: Scheduler, archive: PatternArchive, human: PatternData | None
) -> pl.DataFrame:
    """Return the mean patterns per participant against evaluations, and the scores on `human`."""
    config, found = scheduler.config, archive.found
    fractions = np.linspace(0, 1, _HISTORY_POINTS + 1)[1:] ** 2
    evaluations = np.unique(np.ceil(scheduler.evaluations * fractions).astype(np.int64))
    steps = evaluations.searchsorted(found.first_seen)

    def accumulate(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(steps, weights, len(evaluations)).cumsum()

    patterns = (
        accumulate() if config.participant_ids is None else accumulate() / config.participant_count
    )
    table = pl.DataFrame({"evaluations": evaluations, "patterns": patterns})
    if human is None or human.counts is None:
        return table
    people, person_count, is_excess, unobserved_count = _score_found_patterns(
        scheduler, archive, human
    )
    alpha = accumulate(people) / (person_count or math.nan)
    if is_excess is None:
        return table.with_columns(alpha=alpha, beta=math.nan, gdistance=math.nan)
    beta = compute_beta(accumulate(is_excess) / config.participant_count, unobserved_count)
    return table.with_columns(
        alpha=alpha, beta=beta, gdistance=compute_gdistance(alpha, beta, _HISTORY_WEIGHT)
    )


def _score_found_patterns(
    scheduler: Scheduler, archive: PatternArchive, human: PatternData
) -> tuple[np.ndarray, int, np.ndarray | None, int]:
    """Return each found row's people and their total; and if it is excess, of how many at most."""
    config, found = scheduler.config, archive.found
    _, first_rows, pattern_indices = archive.pattern_index
    unique = PatternData(
        build_matrices(torch.from_numpy(found.cells[first_rows]), config.schema.k), config.schema
    )
    observed = match_patterns({"like": human, "the search": unique}).cpu().numpy()[pattern_indices]
    if config.observed_indices is None:
        counts = cast(Tensor, human.counts).cpu().numpy()
        people, person_count = np.append(counts, 0)[observed], int(counts.sum())
    else:
        people = (
            (observed >= 0) & (observed == config.observed_indices[found.participants])
        ).astype(int)
        person_count = int((config.observed_indices >= 0).sum())
    try:
        universe = infer_universe(human)
    except InsufficientDataError:  # compare() reports what is lacking
        return people, person_count, None, 0
    is_excess = find_possible(universe, unique).numpy()[pattern_indices] & (observed < 0)
    return people, person_count, is_excess, universe.n - human.n


def estimate_search_shifts(
    scheduler: Scheduler, archive: PatternArchive, human: PatternData
) -> tuple[float, float]:
    """Return how far g could fall and rise with ten times the evaluations."""
    people, person_count, is_excess, unobserved_count = _score_found_patterns(
        scheduler, archive, human
    )
    depth = SearchDepth.from_search(archive.found.first_seen, scheduler.evaluations)
    sizes = person_count, scheduler.config.participant_count, unobserved_count
    return compute_search_shifts(
        depth, people, cast(np.ndarray, is_excess), sizes, _HISTORY_WEIGHT, "sample"
    )


def is_saturated(scheduler: Scheduler, archive: PatternArchive) -> bool:
    """Return True if the second half of the evaluations had valid runs, but no new pattern."""
    half = scheduler.evaluations / 2
    return bool(
        len(archive.found) and archive.found.first_seen.max() <= half < scheduler.last_success
    )


def _describe_outlook(scheduler: Scheduler, archive: PatternArchive, is_interrupted: bool) -> str:
    """Return a sentence on whether the search was still finding patterns."""
    first_seen, count = archive.found.first_seen, archive.geometry.participant_count
    evaluations = scheduler.evaluations
    prefix = "The search was stopped early. " if is_interrupted else ""
    if scheduler.noise:
        prefix += "The model has noise, so each pattern is that of a mean of runs. "
    budget = (
        f"{evaluations:,} evaluations"
        if count == 1
        else f"{evaluations:,} evaluations per participant"
    )
    if not scheduler.last_success:
        return f"{prefix}All {budget} failed."
    if scheduler.last_success <= evaluations / 2:
        return f"{prefix}Every run failed after the first {scheduler.last_success:,} of {budget}."
    if not len(first_seen):
        return f"{prefix}No pattern could be confirmed in {budget}. Search on."
    last = first_seen.max()
    if is_saturated(scheduler, archive):
        return (
            f"{prefix}No new pattern turned up in the second half of {budget}; the last came at "
            f"{last:,}."
        )
    late_count = int((first_seen > evaluations * (1 - _LATE_FRACTION)).sum())
    late = f"{late_count:,}" if count == 1 else f"{late_count / count:.2g} per participant"
    latest = f"{late} came in the last fifth" if late_count else f"the last came at {last:,}"
    return f"{prefix}Patterns were still turning up: {latest} of {budget}. Search on."
