"""Checks that a model gives the same outputs again: for noise, and for a resumed search."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from pyclobe.search.allocation import REPEAT_INDEX, UNIFORM_INDEX
from pyclobe.search.archive import PatternArchive, select_evaluations
from pyclobe.search.emitters.base import NO_TARGET
from pyclobe.search.geometry import clip_to_finite
from pyclobe.search.grouping import rank_within_groups, sample_by_group
from pyclobe.search.scheduler import Noise, ProposedBatch
from pyclobe.search.tables import Evaluations

_RELATIVE_TOLERANCE = 1e-4
_TOLERANCE_IN_EPS = 16  # raises that tolerance for half precision
_PERTURBATION = 1e-7  # of a point; a row that this changes is chaotic, and proves nothing
_REPEAT_COUNT = 4
_PARTICIPANT_REPEAT_COUNT = 16
_MAX_REPEAT_FRACTION = 4  # at most one in this many rows of a batch
_DIAGNOSED_ROW_COUNT = 4
_COPY_COUNT = 8
_VERIFIED_ROW_COUNT = 32
_MIN_VERIFIED_ROWS_PER_PARTICIPANT = 4
_MAX_DRAW_DEVIATION, _MAX_MEAN_DEVIATION = 6, 3  # of a stored draw or mean, in SDs of fresh runs

type Evaluate = Callable[[Evaluations], np.ndarray]
"""Returns new outputs at the rows' points, from one call of the model with a new seed."""


def find_differing_rows(first: np.ndarray, second: np.ndarray, dtype: torch.dtype) -> np.ndarray:
    """Return whether each row differs by more than rounding. A failed run differs from none."""
    first, second = clip_to_finite(first), clip_to_finite(second)
    tolerance = max(_RELATIVE_TOLERANCE, _TOLERANCE_IN_EPS * torch.finfo(dtype).eps)
    magnitudes = np.maximum(abs(first), abs(second)).max(-1, keepdims=True)
    return np.asarray((abs(first - second) > tolerance * magnitudes).any(-1))


def insert_repeats(batch: ProposedBatch, archive: PatternArchive) -> tuple[np.ndarray, Evaluations]:
    """Overwrite a few points of `batch` with the newest witnesses. Return their rows, and them."""
    found, count = archive.found, archive.geometry.participant_count
    size = len(batch.emitter_indices) // count
    newest = np.sort(
        found.first_seen.argsort(stable=True)[
            -(_REPEAT_COUNT if count == 1 else _PARTICIPANT_REPEAT_COUNT) :
        ]
    )
    ranks = rank_within_groups(found.participants[newest])
    is_kept = ranks < max(1, size // _MAX_REPEAT_FRACTION)
    newest, rows = newest[is_kept], ((found.participants[newest] + 1) * size - 1 - ranks)[is_kept]
    if count > 1:  # each participant must have the same number of uniform draws
        is_kept = batch.emitter_indices[rows] != UNIFORM_INDEX
        newest, rows = newest[is_kept], rows[is_kept]
    batch.proposal.points[rows], batch.proposal.target_keys[rows] = found.points[newest], NO_TARGET
    batch.emitter_indices[rows] = REPEAT_INDEX
    return rows, select_evaluations(found, newest)


class Diagnosis(NamedTuple):
    """Why outputs did not repeat.

    Attributes:
        noise: Whether noise varies between "rows", or only between "calls"; or None.
        is_self_seeded: Whether the noise is the same in each call.
        is_chaotic: Whether, without noise, every row changes with a tiny change of its point.
    """

    noise: Noise | None
    is_self_seeded: bool = False
    is_chaotic: bool = False


def diagnose_mismatch(rows: Evaluations, evaluate: Evaluate, dtype: torch.dtype) -> Diagnosis:
    """Find out why the model did not give `rows.outputs` again."""
    indices = np.arange(min(len(rows), _DIAGNOSED_ROW_COUNT))
    copies = rows.take_rows(np.tile(indices, _COPY_COUNT))
    first, second = evaluate(copies), evaluate(copies)
    blocks = first.reshape(_COPY_COUNT, len(indices), -1)
    varies_by_row = find_differing_rows(blocks[1:], blocks[:1], dtype).any(0)
    if find_differing_rows(first, second, dtype).any():
        return Diagnosis("rows" if varies_by_row.any() else "calls")
    perturbed = evaluate(
        replace(copies, points=copies.points + np.copysign(_PERTURBATION, 0.5 - copies.points))
    )
    is_stable = ~find_differing_rows(first, perturbed, dtype).reshape(_COPY_COUNT, -1).any(0)
    if (varies_by_row & is_stable).any():
        return Diagnosis("rows", is_self_seeded=True)
    return Diagnosis(None, is_chaotic=not is_stable.any())


def select_verified_rows(archive: PatternArchive) -> Evaluations:
    """Return witnesses of each participant that range from common patterns to rare ones."""
    found, count = archive.found, archive.geometry.participant_count
    order = np.lexsort([-found.counts, found.participants])
    counts = np.full(count, max(_MIN_VERIFIED_ROWS_PER_PARTICIPANT, _VERIFIED_ROW_COUNT // count))
    sample = sample_by_group(
        found.participants, np.ones(len(found)), counts, np.random.default_rng(0)
    )
    return select_evaluations(found, order[np.unique(sample)])


def is_within_noise(rows: Evaluations, evaluate: Evaluate, are_means: bool) -> bool:
    """Return True if at least half of `rows.outputs` are plausible for a model with noise."""
    runs = np.ma.masked_invalid([clip_to_finite(evaluate(rows)) for _ in range(2 * _COPY_COUNT)])
    limits = (_MAX_MEAN_DEVIATION if are_means else _MAX_DRAW_DEVIATION) * runs.std(0).max(1)
    deviations = abs(clip_to_finite(rows.outputs) - runs.mean(0)).max(1)
    return bool(2 * np.ma.filled(deviations > limits, False).sum() <= len(rows))
