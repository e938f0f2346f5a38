"""The size of each batch, and whether it uses the surrogate: by evaluations, or by time."""

import math
import time
from dataclasses import dataclass

import numpy as np

from pyclobe.search.allocation import BatchPlan
from pyclobe.search.scheduler import PROBE_BATCH_SIZE, Scheduler
from pyclobe.search.separate_surrogates import SeparateSurrogates

_MIN_BATCH_SIZE = 200  # over all participants
_MIN_PARTICIPANT_BATCH_SIZE = 20
_MAX_BATCH_SIZE = 32_000
_MAX_PARTICIPANT_BATCH_SIZE = 384  # raises that limit for many participants
_BATCH_GROWTH_DIVISOR = 8  # a batch is at most this fraction of the evaluations before it
_AVERAGING_DIVISOR = 4  # shrinks a batch, to leave evaluations for repeated runs
_MIN_BATCH_FILL = 0.4  # of its maximum size, however few points the selective emitters have
_FULL_BATCH_EVALUATIONS = 200_000  # from here on, overhead matters more than adaptivity
_FULL_EFFORT_EVALUATIONS = 1200  # per participant
_FULL_EFFORT_YIELD = 0.03  # discoveries per evaluation
_SATURATION_YIELD = 0.001  # below this, the effort falls sooner
_MIN_SATURATION_EVALUATIONS = 200
_MIN_EFFORT = 0.15

_RATE_DECAY = 0.5  # per batch of the same kind
_RATE_EXPONENT = 4
_MIN_TIME_SHARE = 0.03
_PRIOR_DISCOVERIES = 0.5
_TIME_GROWTH_DIVISOR = 12  # a batch takes about this fraction of the time before it
_CALL_OVERHEAD_FACTOR = 1.5  # a batch's points take at least this multiple of a call's fixed time
_MIN_BATCH_SECONDS = 0.04  # amortizes the search's own fixed cost
_MAX_GROWTH = 4  # of the evaluations, in one batch
_MIN_SECONDS_PER_POINT = 1e-7
_MAX_TIMED_BATCH_SIZE = 64_000


def plan_batch(scheduler: Scheduler, remaining: int) -> BatchPlan:
    """Plan a batch from the state alone, so that a seed determines the search."""
    count, evaluations = scheduler.config.participant_count, scheduler.evaluations
    min_size = max(_MIN_PARTICIPANT_BATCH_SIZE, _MIN_BATCH_SIZE // count)
    size = evaluations // _BATCH_GROWTH_DIVISOR
    if scheduler.noise:
        size, remaining = size // _AVERAGING_DIVISOR, -(-remaining // _AVERAGING_DIVISOR)
    size = max(min_size, min(size, _get_size_limit(scheduler, _MAX_BATCH_SIZE)))
    effort = 1.0
    # A lower effort bounds the cost of a long search for similar participants.
    if count > 1 and evaluations and not isinstance(scheduler.surrogate, SeparateSurrogates):
        decay = min(1, (_FULL_EFFORT_EVALUATIONS / evaluations) ** 2)
        if evaluations > _MIN_SATURATION_EVALUATIONS:
            decay *= min(1, scheduler.recent_yield / _SATURATION_YIELD)
        effort = min(1, max(scheduler.recent_yield / _FULL_EFFORT_YIELD, decay, _MIN_EFFORT))
    fill = min(1, max(_MIN_BATCH_FILL / effort, evaluations / _FULL_BATCH_EVALUATIONS))
    is_screened = np.random.default_rng([evaluations, scheduler.config.seed, 1]).random() < effort
    return BatchPlan(max(min_size, int(size * fill)), size, is_screened).limit_size(remaining)


def _get_size_limit(scheduler: Scheduler, total: int) -> int:
    count = scheduler.config.participant_count
    if scheduler.archive:
        total = min(total, scheduler.archive.geometry.max_rows)
    return max(_MAX_PARTICIPANT_BATCH_SIZE, total // count)


@dataclass
class _Rate:
    """The time and discoveries of one kind of batch, discounted by their age."""

    seconds: float = 0.0
    discoveries: float = 0.0
    own_seconds_per_point: float = _MIN_SECONDS_PER_POINT  # outside the model, in the latest batch


class TimePlanner:
    """Divides a time limit between batches with and without the surrogate, by their yields."""

    def __init__(self, time_limit: float) -> None:
        self._start, self._time_limit = time.monotonic(), time_limit
        self._rates = {True: _Rate(), False: _Rate()}  # by `is_screened`
        self._screening_credit = 0.0  # seconds
        self._call_seconds = math.inf  # the model's least time for a call
        self._model_seconds_per_point = 0.0  # beyond that, in the latest batch

    @property
    def remaining_seconds(self) -> float:
        """The time until the limit."""
        return self._start + self._time_limit - time.monotonic()

    def plan_batch(self, scheduler: Scheduler, remaining: int) -> BatchPlan:
        """Plan a batch that is expected to end within the limit."""
        min_size, max_size, _ = plan_batch(scheduler, remaining)
        is_screened, remaining_seconds = self._screening_credit > 0, max(0, self.remaining_seconds)
        if self._call_seconds == math.inf:
            return BatchPlan(min_size, max_size, is_screened)
        seconds_per_point = (
            self._model_seconds_per_point + self._rates[is_screened].own_seconds_per_point
        )
        seconds = _CALL_OVERHEAD_FACTOR * self._call_seconds
        if not is_screened:
            elapsed = self._time_limit - remaining_seconds
            seconds = max(seconds, _MIN_BATCH_SECONDS, elapsed / _TIME_GROWTH_DIVISOR)
        size = int(
            min(
                seconds / seconds_per_point,
                _MAX_GROWTH * scheduler.evaluations,
                _get_size_limit(scheduler, _MAX_TIMED_BATCH_SIZE),
            )
        )
        min_size = max(min_size, 0 if scheduler.noise else size)
        plan = BatchPlan(
            min_size, max(max_size, min_size) if is_screened else min_size, is_screened
        )
        affordable = max(0, remaining_seconds - self._call_seconds) / seconds_per_point
        if scheduler.evaluations <= PROBE_BATCH_SIZE:  # its time may all be overhead, or none of it
            affordable = remaining_seconds / self._call_seconds * PROBE_BATCH_SIZE
        return plan.limit_size(min(remaining, 1 + int(affordable)))

    def record_batch(
        self, plan: BatchPlan, size: int, seconds: float, model_seconds: float, discoveries: int
    ) -> None:
        """Record the outcome of a batch of `size` points per participant."""
        rate = self._rates[plan.is_screened]
        rate.seconds = _RATE_DECAY * rate.seconds + seconds
        rate.discoveries = _RATE_DECAY * rate.discoveries + discoveries
        rate.own_seconds_per_point = max(_MIN_SECONDS_PER_POINT, (seconds - model_seconds) / size)
        self._call_seconds = max(_MIN_SECONDS_PER_POINT, min(self._call_seconds, model_seconds))
        self._model_seconds_per_point = max(0, model_seconds - self._call_seconds) / size

        screened, plain = (
            ((r.discoveries + _PRIOR_DISCOVERIES) / (r.seconds or math.inf)) ** _RATE_EXPONENT
            for r in self._rates.values()
        )
        share = min(1 - _MIN_TIME_SHARE, max(_MIN_TIME_SHARE, screened / (screened + plain)))
        self._screening_credit += seconds * (share - plan.is_screened)
