"""Confirmation of a noisy model's new patterns, from the mean of fresh runs."""

from typing import NamedTuple, cast

import numpy as np

from pyclobe.ordinal.triangle import get_numpy_cell_indices
from pyclobe.search.archive import PatternArchive
from pyclobe.search.consistency import Evaluate
from pyclobe.search.geometry import PatternGeometry, clip_to_finite
from pyclobe.search.grouping import select_least_by_group
from pyclobe.search.scheduler import Noise, Scheduler
from pyclobe.search.tables import Evaluations
from pyclobe.utils.progress import iterate_slices

_FIRST_RUN_COUNT = 2
_MIN_RUN_COUNT = 8
_MIN_RUN_LIMIT, _MAX_RUN_LIMIT = 64, 8192
_RUN_LIMIT_DIVISOR = 32  # the limit is this fraction of the evaluations so far
_MAX_ERROR_PROBABILITY = 0.01  # of one test that a mean difference is on its side of a threshold
_ERRORS_PER_YIELD = 0.15  # lowers that probability with the patterns found per evaluation
_POINTS_PER_PATTERN = 2  # that continue to the next round
_MAX_ROWS_PER_CALL = 2**16


class AveragedOutputs(NamedTuple):
    """Means in place of the rows that were repeated, and which of them confirm a pattern."""

    outputs: np.ndarray
    is_confirmed: np.ndarray


def average_new_patterns(
    batch: Evaluations, scheduler: Scheduler, evaluate: Evaluate, max_rows: float
) -> AveragedOutputs:
    """Repeat each run whose pattern is new, doubling the runs until its pattern is decided.

    A point stops early once its mean gives a known pattern, or lies too near a threshold. The first
    run is not in the mean, as it was selected for being unusual.
    """
    from scipy.special import stdtrit

    archive = cast(PatternArchive, scheduler.archive)
    geometry = archive.geometry
    outputs = batch.outputs.copy()
    is_confirmed = np.zeros(len(batch), bool)
    run_limit = min(
        _MAX_RUN_LIMIT, max(_MIN_RUN_LIMIT, scheduler.evaluations // _RUN_LIMIT_DIVISOR)
    )

    # A search that finds little mostly tests patterns that do not exist, so its tests are stricter.
    pattern_yield = (len(archive.found) / geometry.participant_count + 1) / scheduler.evaluations
    error_probability = min(_MAX_ERROR_PROBABILITY, _ERRORS_PER_YIELD * pattern_yield)

    def compute_keys(rows: np.ndarray) -> np.ndarray:
        return geometry.compute_keys(
            batch.participants[rows], geometry.compute_cells(outputs[rows])
        )

    rows = np.flatnonzero(~np.isnan(outputs).any(1))
    rows = rows[archive.found.find_rows(compute_keys(rows)) < 0]

    runs = np.empty((0, len(rows), geometry.k))
    while (count := max(_FIRST_RUN_COUNT, len(runs))) + len(runs) <= run_limit:
        row_limit = int(min(len(rows), max_rows // max(count, _MIN_RUN_COUNT - len(runs))))
        if not row_limit:
            break
        rows, runs, max_rows = rows[:row_limit], runs[:, :row_limit], max_rows - count * row_limit
        runs = np.concatenate(
            [runs, _repeat_runs(batch.take_rows(rows), count, evaluate, scheduler.noise)]
        )
        run_counts = np.maximum(1, (~np.isnan(runs).any(2)).sum(0))
        means, errors = _summarize_runs(runs, run_counts, geometry)
        outputs[rows] = means
        margins = geometry.compute_margins(geometry.compute_differences(means))
        scores = np.divide(
            margins, errors, out=np.full_like(margins, np.inf), where=errors > 0
        ).min(1)
        required = -stdtrit(np.maximum(run_counts, _MIN_RUN_COUNT) - 1, error_probability)
        is_confirmed[rows] = (run_counts >= _MIN_RUN_COUNT) & (scores >= required)

        keys = compute_keys(rows)
        is_open = (archive.found.find_rows(keys) < 0) & ~np.isin(
            keys, compute_keys(np.flatnonzero(is_confirmed))
        )
        if scheduler.noise == "rows":  # with shared noise, one unlucky round would end every row
            is_open &= scores * np.sqrt(run_limit / run_counts) >= required
        groups = np.unique(keys[is_open], return_inverse=True)[1]
        limits = np.full(len(groups), _POINTS_PER_PATTERN * max(1, 2 * _MIN_RUN_COUNT // len(runs)))
        kept = np.flatnonzero(is_open)[
            np.sort(select_least_by_group(groups, -scores[is_open], limits))
        ]
        rows, runs = rows[kept], runs[:, kept]
    return AveragedOutputs(outputs, is_confirmed)


def _repeat_runs(
    rows: Evaluations, count: int, evaluate: Evaluate, noise: Noise | None
) -> np.ndarray:
    """Return (count, rows, k) fresh outputs. Noise that a call's rows share needs a call each."""
    step = 1 if noise == "calls" else max(1, _MAX_ROWS_PER_CALL // len(rows))
    copies = (
        np.tile(np.arange(len(rows)), span.stop - span.start)
        for span in iterate_slices(count, step)
    )
    outputs = np.concatenate([evaluate(rows.take_rows(indices)) for indices in copies])
    return clip_to_finite(outputs).reshape(count, len(rows), -1)


def _summarize_runs(
    runs: np.ndarray, run_counts: np.ndarray, geometry: PatternGeometry
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's mean outputs, and the standard errors of their differences."""
    is_valid = ~np.isnan(runs).any(2, keepdims=True)
    means = np.where(is_valid, runs, 0).sum(0) / run_counts[:, None]
    residuals = np.where(is_valid, runs - means, 0).transpose(1, 0, 2)
    scatter = residuals.mT @ residuals
    first, second = get_numpy_cell_indices(geometry.k)
    squares = scatter[:, first, first] + scatter[:, second, second] - 2 * scatter[:, first, second]
    variances = squares.clip(0) / (run_counts * np.maximum(1, run_counts - 1))[:, None]
    return np.where(is_valid.any(0), means, np.nan), np.sqrt(variances)
