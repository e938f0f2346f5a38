"""The results of `explore`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl
import torch

from pyclobe.data.names import find_name_indices, to_label
from pyclobe.ordinal.discretization import discretize_table
from pyclobe.ordinal.formulas import compute_clopper_pearson_interval
from pyclobe.ordinal.participant_patterns import ParticipantPatterns
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.plots.search import draw_parameter_slice, draw_search_history
from pyclobe.search.archive import PatternArchive
from pyclobe.search.evaluator import ModelEvaluator, ModelFunction
from pyclobe.search.scheduler import Scheduler
from pyclobe.search.summary import build_pattern_sets, is_saturated, sort_by_discovery
from pyclobe.utils.display import wrap_paragraph
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import check_result_size
from pyclobe.utils.messages import format_argument, format_list
from pyclobe.utils.types import Label
from pyclobe.utils.validation import validate_float, validate_integer

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SearchResult:
    """What every result of `explore` has.

    Attributes:
        history: The number of `patterns` against `evaluations`; and, if people were given, the
            model's `alpha`, `beta` and `gdistance` at that point, at a weight of 0.5.
        interrupted: Whether the search was stopped early, by Ctrl-C or by an error.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        history: pl.DataFrame,
        interrupted: bool,
        meets_tolerance: bool | None,
        evaluator: ModelEvaluator | None,
    ) -> None:
        self.scheduler, self.history, self.interrupted = scheduler, history, interrupted
        self.meets_tolerance = meets_tolerance
        self._archive, self._evaluator = cast(PatternArchive, scheduler.archive), evaluator

    @property
    def evaluations(self) -> int:
        """The number of rows of parameters that were evaluated, for each participant."""
        return self.scheduler.evaluations

    @property
    def converged(self) -> bool:
        """Whether `tolerance` was met; or, without it, if the second half found no new pattern."""
        if self.meets_tolerance is None:
            return is_saturated(self.scheduler, self._archive)
        return self.meets_tolerance

    @property
    def noisy(self) -> bool:
        """Whether the model was found to have noise, so that its runs were averaged."""
        return self.scheduler.noise is not None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_evaluator": None}  # a model may not be picklable

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, legend: bool = True) -> Axes:
        """Draw the history of the search.

        Args:
            ax: {ax}
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_search_history(self.history, ax, legend)

    @expand_docstring
    def plot_slice(
        self,
        x: str,
        y: str,
        ax: Axes | None = None,
        *,
        at: Mapping[str, float] | None = None,
        points: int = 60,
        model: ModelFunction | None = None,
        participant: Label = None,
        legend: bool = True,
    ) -> Axes:
        """Draw a slice through the parameter space, coloured by pattern.

        The model is evaluated on a grid for the plot. That changes nothing in this result.

        Args:
            x: The parameter on the horizontal axis.
            y: The parameter on the vertical axis.
            ax: {ax}
            at: The values of the other parameters. By default, the middle of their bounds.
            points: The number of grid points along each axis.
            model: The model to evaluate. By default, the one that was searched.
            participant: For a search per participant, the id of the one to evaluate.
            legend: {legend}

        Returns:
            The Axes.
        """
        config = self.scheduler.config
        points = validate_integer(points, "points", 2)
        fixed = dict(at or {})
        space, labels = config.space, [to_label(id) for id in config.participant_ids or [None]]
        if to_label(participant) not in labels:
            raise ValueError(
                f"participant must be one of {format_list(config.participant_ids or [None])}, "
                f"got {participant!r}"
            )
        x_index, y_index, *others = find_name_indices(
            [x, y, *fixed], space.names, "the search", "parameter"
        )
        check_result_size((points, points, len(space.names)), torch.float64, "use fewer points")
        grid = np.tile(
            [parameter.space_values(3)[1] for parameter in space.ranges], (points, points, 1)
        )
        grid[..., others] = [validate_float(value, "at") for value in fixed.values()]
        if x_index not in space.axes or y_index not in space.axes:
            raise ValueError(f"x and y must not be fixed parameters, but the bounds are {space}")
        axes = {
            space.ranges[i].axis_label: space.ranges[i].space_values(points)
            for i in (x_index, y_index)
        }
        grid[..., x_index], grid[..., y_index] = np.meshgrid(*axes.values())
        evaluator = self._evaluator
        if model is not None:
            default = ModelEvaluator(model, space.names, config.participant_ids)
            evaluator = (
                replace(evaluator, model=model, uses_torch=True if evaluator.device else None)
                if evaluator
                else default
            )
        if evaluator is None:
            raise ValueError(
                f"this search no longer has its model; pass it as {format_argument('model')}"
            )
        participants = np.full(points**2, labels.index(to_label(participant)))
        outputs = evaluator.evaluate(grid.reshape(points**2, -1), participants, config.schema, 0)
        rows = outputs.find_valid_rows()
        patterns = discretize_table(
            outputs if rows is None else outputs.take_rows(rows),
            self._archive.geometry.rule,
            torch.int8,
            "the slice",
        )
        indices = np.full(points**2, -1)
        indices[slice(None) if rows is None else rows.numpy()] = patterns.pattern.numpy()
        limits = {
            label: np.log10(values) if space.ranges[i].scale == "log" else values
            for (label, values), i in zip(axes.items(), (x_index, y_index), strict=True)
        }
        return draw_parameter_slice(
            limits, indices.reshape(points, points), patterns.labels(), ax, legend
        )


class Exploration(SearchResult, PatternSet):
    """The result of `explore`: a `PatternSet`, in order of discovery.

    Its `witnesses` have a row per pattern: a column per parameter, then the outputs there.
    `parameters("A > B")` looks one up. Its `counts` say where the search spent its evaluations, not
    how large a pattern is: `volumes` says that.

    Attributes:
        history: The number of `patterns` against `evaluations`; and, if people were given, the
            model's `alpha`, `beta` and `gdistance` at that point, at a weight of 0.5.
        interrupted: Whether the search was stopped early, by Ctrl-C or by an error.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        history: pl.DataFrame,
        interrupted: bool,
        meets_tolerance: bool | None,
        evaluator: ModelEvaluator | None = None,
    ) -> None:
        SearchResult.__init__(self, scheduler, history, interrupted, meets_tolerance, evaluator)
        PatternSet.__init__(self, build_pattern_sets(scheduler, self._archive, interrupted)[0])

    @property
    def volumes(self) -> pl.DataFrame:
        """Each pattern's `label`, its share (`volume`) of the space, and a 95% `low` and `high`.

        They come from the uniform draws alone, so a small pattern may have a volume of 0.
        """
        counts, draws = sort_by_discovery(self._archive).uniform_counts, self._archive.uniform_draws
        low, high = compute_clopper_pearson_interval(counts, draws)
        return pl.DataFrame(
            {"label": self.labels(), "volume": counts / draws, "low": low, "high": high}
        )

    def _get_compared_values(self) -> tuple[object, ...]:
        return *super()._get_compared_values(), self.history, self.interrupted

    def __repr__(self) -> str:
        volumes = sort_by_discovery(self._archive).uniform_counts / self._archive.uniform_draws
        lines = self._format_summary("volume", torch.from_numpy(volumes), ".1%")
        return "\n".join([*lines, wrap_paragraph(self.outlook or "")])


class ParticipantExploration(SearchResult, ParticipantPatterns):
    """The result of `explore` with participants: `ParticipantPatterns`, whose sets have witnesses.

    Attributes:
        history: The mean number of `patterns` per participant against `evaluations`; and, if people
            were given, the model's `alpha`, `beta` and `gdistance` at that point, at a weight of
            0.5.
        interrupted: Whether the search was stopped early, by Ctrl-C or by an error.
    """

    def __init__(
        self,
        scheduler: Scheduler,
        history: pl.DataFrame,
        interrupted: bool,
        meets_tolerance: bool | None,
        evaluator: ModelEvaluator | None = None,
    ) -> None:
        SearchResult.__init__(self, scheduler, history, interrupted, meets_tolerance, evaluator)
        pattern_sets = map(PatternSet, build_pattern_sets(scheduler, self._archive, interrupted))
        ParticipantPatterns.__init__(
            self, dict(zip(scheduler.config.participant_ids or (), pattern_sets, strict=True))
        )
