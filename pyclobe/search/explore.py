"""`explore`: from a model function to its patterns."""

import math
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Literal, cast

import numpy as np
import torch
from tqdm import tqdm

from pyclobe.data.names import find_name_indices, validate_names
from pyclobe.data.people import People
from pyclobe.errors import ConvergenceWarning, ModelError
from pyclobe.models.base import Model
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Thresholds, to_optional_rule
from pyclobe.search.checkpoint import Checkpoint
from pyclobe.search.config import SearchConfig, check_same_search, convert_like, create_config
from pyclobe.search.evaluator import ModelEvaluator, ModelFunction
from pyclobe.search.result import Exploration, ParticipantExploration, SearchResult
from pyclobe.search.runner import SearchRunner, StoppingRules, is_within_tolerance
from pyclobe.search.scheduler import Scheduler
from pyclobe.search.space import Bound
from pyclobe.search.summary import build_history
from pyclobe.universal.inference import infer_universe
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.messages import format_argument, format_list, format_value
from pyclobe.utils.progress import is_interactive
from pyclobe.utils.types import Label, Numbers, Ordering, PathLike, Table
from pyclobe.utils.validation import (
    validate_choice,
    validate_device,
    validate_integer,
    validate_optional_float,
)

_DEFAULT_EVALUATIONS = 50_000
_DEFAULT_PARTICIPANT_EVALUATIONS = 5000


@expand_docstring
def explore(
    model: ModelFunction,
    bounds: Mapping[str, Bound] | None = None,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    *,
    like: PatternSet | People | None = None,
    participants: Sequence[Label] | None = None,
    stimuli: Sequence[str] | None = None,
    anchor: float | None = None,
    evaluations: int | None = None,
    tolerance: float | None = None,
    time_limit: float | None = None,
    noise: Literal["average", "keep"] = "average",
    initial_points: Table | Numbers | None = None,
    seed: int | None = None,
    batched: bool = True,
    arrays: Literal["numpy", "torch"] | None = None,
    resume: Exploration | ParticipantExploration | None = None,
    checkpoint: PathLike | None = None,
    executor: Executor | None = None,
    device: torch.device | str | None = None,
) -> Exploration | ParticipantExploration:
    """Search a model's parameter space for every pattern that it can produce.

    Only points at which the model was evaluated count. A row of outputs with NaN is a failed run.
    Ctrl-C ends the search early, and returns what it has found.

    Args:
        model: One of `pyclobe.models`, or a function from parameters to outputs. It gets an (n, d)
            float64 array, with a column per parameter in the order of `bounds`. It returns an (n,
            k) array or tensor, or a table whose columns are named after the stimuli.
        bounds: Each parameter's range: `(low, high)`, `(low, high, "log")`, `(low, high,
            "integer")`, or one number that fixes it. A built-in model has default bounds, and these
            replace those of the same name.
        thresholds: {thresholds} With `like`, it is the people's.
        ordering: {ordering}
        like: The people's patterns. They give the rule, the stimuli and the anchor, and part of the
            search is aimed at those that the model still misses.
        participants: The ids of participants whose outputs differ, as with their own trial orders.
            The function then gets a second argument: each row's index in this list. For a built-in
            model it selects some of the schedule's participants; by default, all.
        stimuli: The names of the model's outputs, in its order.
        anchor: {anchor}
        evaluations: The number of rows of parameters to evaluate for each participant, counting
            those of a search that is resumed. By default 50,000, or 5,000 with participants; with
            `time_limit`, unlimited.
        tolerance: Stop once ten times the evaluations could move g only within a range of this
            width. It requires `like`.
        time_limit: Stop after about this many seconds, and spend them so as to find the most
            patterns. The result then depends on timing, even with a seed.
        noise: If the model has noise, "average" counts a pattern only if the mean of fresh runs
            gives it. "keep" counts every run, for noise that is part of the theory.
        initial_points: Parameters to evaluate first, as a table or array with a row for each point.
        seed: {seed}
        batched: If false, the model gets one row of parameters at a time, and returns one row.
        arrays: Whether the model gets "numpy" arrays or "torch" tensors. By default it gets numpy
            arrays, unless `device` is given or its first call with them fails.
        resume: An earlier search of the same model, to continue.
        checkpoint: A file in which the search is saved as it runs. If it exists, the search
            continues from it.
        executor: A `concurrent.futures` executor or a Dask client, which evaluates each batch in
            parts. For a model without noise, the result is that of a serial run.
        device: The torch device on which the model gets its parameters.

    Returns:
        An `Exploration`, which is a `PatternSet`; or, with participants, a
        `ParticipantExploration`.

    Examples:
        >>> import pyclobe as pc
        >>> bounds = {"x": (0, 1), "y": (0, 1), "z": (0, 1)}
        >>> found = pc.explore(lambda p: p, bounds, 0.1, evaluations=2000, seed=1)
        >>> found.n, found.witnesses.columns
        (19, ['x', 'y', 'z', 's1', 's2', 's3'])
    """
    if not callable(model):
        raise TypeError(f"model must be a function, got {type(model).__name__}")
    if isinstance(model, Model):
        model, bounds = _configure_built_in(model, bounds, participants, stimuli, batched)
        participants = cast(Sequence[Label], model.participants)
        stimuli = model.stimuli
        arrays = "torch"
    rules = _validate_stopping_rules(evaluations, time_limit, tolerance, participants is not None)
    averages_noise = validate_choice(noise, "noise", ("average", "keep")) == "average"
    uses_torch = (
        None if arrays is None else validate_choice(arrays, "arrays", ("numpy", "torch")) == "torch"
    )

    device = None if device is None else validate_device(device)
    uses_torch = True if device and uses_torch is None else uses_torch
    human = convert_like(like, thresholds, ordering)
    config = create_config(
        bounds, to_optional_rule(thresholds, ordering), human, participants, stimuli, anchor, seed
    )
    evaluator = ModelEvaluator(
        model, config.space.names, config.participant_ids, bool(batched), uses_torch, device
    )
    if initial_points is not None:
        config = replace(
            config, initial_points=config.space.convert_points(initial_points, "initial_points")
        )
    if rules.tolerance:
        _check_tolerance_is_defined(human, config)
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor(pure=False)  # type: ignore[union-attr]
    create_runner = partial(
        SearchRunner, evaluator=evaluator, executor=executor, averages_noise=averages_noise
    )
    file = Checkpoint(checkpoint)
    runner = create_runner(
        _restore_scheduler(config, resume, file, rules.evaluations, create_runner)
    )
    return _run_search(runner, rules, None if human is None else human.data, file, evaluator)


def _validate_stopping_rules(
    evaluations: object, time_limit: object, tolerance: object, has_participants: bool
) -> StoppingRules:
    limits = {"time_limit": time_limit, "tolerance": tolerance}
    numbers = {name: validate_optional_float(value, name) for name, value in limits.items()}
    for name, number in numbers.items():
        if number is not None and not 0 < number < math.inf:
            raise ValueError(f"{name} must be a finite number above 0, got {number:g}")
    if evaluations is None:
        default = _DEFAULT_PARTICIPANT_EVALUATIONS if has_participants else _DEFAULT_EVALUATIONS
        evaluations = default if time_limit is None else sys.maxsize
    return StoppingRules(validate_integer(evaluations, "evaluations", 1), *numbers.values())


def _check_tolerance_is_defined(human: PatternSet | None, config: SearchConfig) -> None:
    if human is None or human.counts is None:
        raise ValueError(
            f"{format_argument('tolerance')} is a width of g, so it requires the people in "
            f"{format_argument('like')}"
        )
    if config.observed_indices is not None and config.observed_indices.max() < 0:
        raise ValueError(
            f"{format_argument('tolerance')} requires people in {format_argument('like')} "
            "that have the participants' ids"
        )
    infer_universe(human.data)


def _restore_scheduler(
    config: SearchConfig,
    resume: object,
    checkpoint: Checkpoint,
    budget: int,
    create_runner: Callable[[Scheduler], SearchRunner],
) -> Scheduler:
    """Verify `resume` and `checkpoint`, and return the one with more evaluations, or a new one."""
    if not isinstance(resume, SearchResult | None):
        raise TypeError("resume must be the result of explore()")
    candidates = {
        "the search to resume": None if resume is None else resume.scheduler,
        f"checkpoint {str(checkpoint.path)!r}": checkpoint.load(),
    }
    best = Scheduler(config)
    for name, stored in candidates.items():
        if stored is None:
            continue
        check_same_search(config, stored.config, name)
        if stored.evaluations > budget:
            raise ValueError(
                f"{format_argument('evaluations', budget)} is less than the "
                f"{stored.evaluations} already completed by {name}"
            )
        create_runner(stored).verify_model(name)
        best = max(best, stored, key=lambda scheduler: scheduler.evaluations)
    if len(config.initial_points) and not np.array_equal(
        config.initial_points, best.config.initial_points
    ):
        # The stored space may have other coordinates, so the points go through their parameters.
        points = best.config.space.convert_points(
            config.space.to_parameters(config.initial_points), "initial_points"
        )
        return replace(best, config=replace(best.config, initial_points=points), initial_count=0)
    return best


def _run_search(
    runner: SearchRunner,
    rules: StoppingRules,
    human: PatternData | None,
    checkpoint: Checkpoint,
    evaluator: ModelEvaluator,
) -> Exploration | ParticipantExploration:
    """Run batches with a progress bar, and keep the progress after an error or an interrupt."""

    def create_result(is_interrupted: bool) -> Exploration | ParticipantExploration:
        scheduler = runner.scheduler
        if scheduler.archive is None:
            raise ModelError(
                f"the model returned NaN for all {scheduler.evaluations:,} evaluations",
                parameters={},
                found=None,
            )
        meets_tolerance = (
            None
            if rules.tolerance is None
            else is_within_tolerance(scheduler, human, rules.tolerance)
        )
        result_type = (
            Exploration if scheduler.config.participant_ids is None else ParticipantExploration
        )
        history = build_history(scheduler, scheduler.archive, human)
        return result_type(scheduler, history, is_interrupted, meets_tolerance, evaluator)

    total = None if rules.evaluations == sys.maxsize else rules.evaluations
    progress = tqdm(
        desc="Exploring",
        total=total,
        initial=runner.scheduler.evaluations,
        leave=False,
        delay=1,
        disable=not is_interactive(),
    )
    try:
        for _ in runner.run_batches(rules, human):
            scheduler = runner.scheduler
            progress.set_postfix(
                patterns=scheduler.found_count // scheduler.config.participant_count, refresh=False
            )
            progress.update(scheduler.evaluations - progress.n)
            checkpoint.save(scheduler, only_if_due=True)
    except ModelError as error:
        error.found = runner.scheduler.archive and create_result(is_interrupted=True)
        raise
    except KeyboardInterrupt:
        if runner.scheduler.archive is None:
            raise
        warnings.warn(
            f"the search was stopped after {runner.scheduler.evaluations:,} evaluations; to "
            "continue it, "
            f"pass its result as {format_argument('resume')}, or use the same "
            f"{format_argument('checkpoint')}",
            ConvergenceWarning,
            stacklevel=3,
        )
        return create_result(is_interrupted=True)
    finally:
        progress.close()
        checkpoint.save(runner.scheduler)
    return create_result(is_interrupted=False)


def _configure_built_in(
    model: Model,
    bounds: Mapping[str, Bound] | None,
    participants: Sequence[Label] | None,
    stimuli: Sequence[str] | None,
    is_batched: bool,
) -> tuple[Model, dict[str, Bound]]:
    """Return the model for `participants`, and its bounds with those in `bounds` replaced."""
    if not is_batched or (stimuli is not None and validate_names(stimuli) != model.stimuli):
        raise ValueError(
            "a built-in model is batched, and has its own stimuli, "
            f"{format_list(model.stimuli, 20)}; leave out "
            f"{format_argument('stimuli' if is_batched else 'batched')}"
        )
    if not isinstance(bounds := bounds or {}, Mapping):
        raise TypeError(f"bounds must give ranges by name, got {format_value(bounds)}")
    names = list(model.bounds)
    indices = find_name_indices(list(bounds), names, type(model).__name__, "parameter")
    overrides = dict(zip([names[index] for index in indices], bounds.values(), strict=True))
    return model if participants is None else model.filter(participants), {
        **model.bounds,
        **overrides,
    }
