"""The parameter space, and the unit cube in which the search moves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Self

import numpy as np
import torch

from pyclobe.data.frames import extract_columns, has_column_names
from pyclobe.data.names import resolve_names
from pyclobe.utils.messages import format_list, format_value, select_message
from pyclobe.utils.validation import to_list, to_tensor, validate_choice, validate_float

_MAX_PARAMETERS = 500
_SMOOTHSTEP_WEIGHT = 0.85
_WARP_TABLE_POINTS = 4097
_LINEAR_DECADES = 2  # positive bounds that span more are also searched on a log scale
_LOG_WEIGHT_PER_DECADE = 0.1
_MAX_LOG_WEIGHT = 0.6
_BISECTION_STEPS = 60

type Bound = float | Sequence[float | str]
"""A fixed value, `(low, high)`, `(low, high, "log")` or `(low, high, "integer")`."""


def _warp_to_fractions(points: np.ndarray) -> np.ndarray:
    """Map points of the cube to fractions of a range.

    A step of one size is finer near the bounds, where models change fastest.
    """
    return np.asarray(points + _SMOOTHSTEP_WEIGHT * (points * points * (3 - 2 * points) - points))


@cache
def _get_warp_table() -> tuple[np.ndarray, np.ndarray]:
    grid = np.linspace(0, 1, _WARP_TABLE_POINTS)
    return _warp_to_fractions(grid), grid


@dataclass(frozen=True)
class ParameterRange:
    """The values of one parameter, which is fixed if `low` equals `high`.

    Attributes:
        scale: "linear", "log" or "integer". Uniform draws are uniform on it.
        log_weight: For a linear scale, the fraction of its axis that is spaced logarithmically.
    """

    name: str
    low: float
    high: float
    scale: str = "linear"
    log_weight: float = field(default=0.0, compare=False)

    @classmethod
    def from_bound(cls, name: str, bound: object) -> Self:
        """Convert one entry of the argument `bounds`."""
        items, scale, label = to_list(bound), "linear", f"the bounds of {name!r}"
        if len(items) == 3 and isinstance(items[2], str):
            scale = validate_choice(items.pop(), f"the scale of {name!r}", ("log", "integer"))
        limits = [validate_float(item, label) for item in items]
        if len(limits) == 1 and math.isfinite(limits[0]):
            return cls(name, limits[0], limits[0])
        if len(limits) != 2 or not 0 < limits[1] - limits[0] < math.inf:
            raise ValueError(
                f"{label} must be two finite numbers, the lower first, or one number that "
                f"fixes it; got {format_value(bound)}"
            )
        low, high = limits
        if (scale == "log" and low <= 0) or (scale == "integer" and (low % 1 or high % 1)):
            requirement = "above 0" if scale == "log" else "whole numbers"
            raise ValueError(
                f"{label} must be {requirement} for the scale {scale!r}, got {low:g} and {high:g}"
            )
        decades = math.log10(high) - math.log10(low) if low > 0 and scale == "linear" else 0
        log_weight = min(
            _MAX_LOG_WEIGHT, _LOG_WEIGHT_PER_DECADE * max(0, decades - _LINEAR_DECADES)
        )
        return cls(name, low, high, scale, log_weight)

    @cached_property
    def _mixed_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates and values: a coordinate is a weighted mean of those on the two scales."""
        fractions, grid = _get_warp_table()
        linear = self.low + fractions * (self.high - self.low)
        logarithmic = np.geomspace(self.low, self.high, len(grid))
        values = np.union1d(linear[:-1], logarithmic)
        coordinates = [np.interp(values, scale, grid) for scale in (linear, logarithmic)]
        return np.average(coordinates, 0, [1 - self.log_weight, self.log_weight]), values

    def to_values(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the parameter's values at `coordinates` in [0, 1]. It never decreases."""
        low, high = self.low, self.high
        if self.log_weight:
            return np.asarray(np.interp(coordinates, *self._mixed_table))
        fractions = _warp_to_fractions(coordinates)
        if self.scale == "log":
            values = np.where(fractions < 1, low * np.exp(fractions * math.log(high / low)), high)
        elif self.scale == "integer":
            values = low + np.floor(fractions * (high - low + 1))
        else:
            values = low + fractions * (high - low)
        return np.asarray(values.clip(low, high))

    def transform_uniform(self, draws: np.ndarray) -> np.ndarray:
        """Map uniform `draws` to coordinates whose values are uniform on the parameter's scale."""
        if self.log_weight:
            coordinates, values = self._mixed_table
            return np.asarray(
                np.interp(self.low + draws * (self.high - self.low), values, coordinates)
            )
        return np.asarray(np.interp(draws, *_get_warp_table()))

    @property
    def axis_label(self) -> str:
        """The label of a plot's axis, on which `space_values` are evenly spaced."""
        return f"log10 {self.name}" if self.scale == "log" else self.name

    def space_values(self, count: int) -> np.ndarray:
        """Return `count` values from `low` to `high`, evenly spaced on the parameter's scale."""
        if self.scale == "log":
            return np.asarray(np.geomspace(self.low, self.high, count))
        values = np.linspace(self.low, self.high, count)
        return np.asarray(values.round() if self.scale == "integer" else values)

    def to_coordinates(self, values: np.ndarray) -> np.ndarray:
        """Invert `to_values` by bisection."""
        low, high = np.zeros(len(values)), np.ones(len(values))
        for _ in range(_BISECTION_STEPS):
            middle = (low + high) / 2
            is_below = self.to_values(middle) < values
            low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
        return np.asarray(np.where(values <= self.low, 0, high))

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.name} fixed at {self.low:.15g}"
        scale = "" if self.scale == "linear" else f" ({self.scale})"
        return f"{self.name} {self.low:.15g} to {self.high:.15g}{scale}"


@dataclass(frozen=True)
class ParameterSpace:
    """The range of each parameter. The unit cube has an axis for each that is not fixed."""

    ranges: tuple[ParameterRange, ...]

    @classmethod
    def from_bounds(cls, bounds: object) -> Self:
        """Convert the argument `bounds`."""
        example = select_message('{"rate": (0, 1)}', "list(rate = c(0, 1))", "--bound rate=0:1")
        if not isinstance(bounds, Mapping) or not 0 < len(bounds) <= _MAX_PARAMETERS:
            raise TypeError(f"bounds must name 1 to {_MAX_PARAMETERS} parameters, as in {example}")
        space = cls(tuple(ParameterRange.from_bound(str(name), bounds[name]) for name in bounds))
        if not space.axes:
            raise ValueError(f"bounds fixes every parameter; give one a range, as in {example}")
        return space

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all parameters."""
        return tuple(parameter.name for parameter in self.ranges)

    @property
    def axes(self) -> dict[int, ParameterRange]:
        """The parameters that are not fixed, by their column."""
        return {column: p for column, p in enumerate(self.ranges) if p.low < p.high}

    def to_parameters(self, points: np.ndarray) -> np.ndarray:
        """Return all parameters at `points` of the unit cube."""
        parameters = np.tile([parameter.low for parameter in self.ranges], (len(points), 1))
        for (column, parameter), coordinates in zip(
            self.axes.items(), points.T.copy(), strict=True
        ):
            parameters[:, column] = parameter.to_values(coordinates)
        return parameters

    def draw_uniform(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `n` points whose parameters are uniform on their scales."""
        return np.column_stack(
            [parameter.transform_uniform(rng.random(n)) for parameter in self.axes.values()]
        )

    def convert_points(self, value: object, name: str) -> np.ndarray:
        """Convert a table or array of parameters, the argument `name`, to points of the cube."""
        if (
            isinstance(value, list | tuple)
            and value
            and all(isinstance(row, Mapping) for row in value)
        ):
            value = {key: [row.get(key) for row in value] for key in value[0]}
        if (columns := extract_columns(value)) is None or not has_column_names(list(columns)):
            array = np.atleast_2d(to_tensor(value, name).double().numpy(force=True))
            if array.ndim != 2 or array.shape[1] != len(self.ranges):
                raise ValueError(
                    f"{name} must have the columns {format_list(self.names, 20)}, got shape "
                    f"{array.shape}"
                )
            columns = dict(zip(self.names, torch.from_numpy(array).T, strict=True))
        coordinates = []
        for parameter in self.axes.values():
            (key,) = resolve_names([parameter.name], list(columns), name)
            values = to_tensor(columns[key], name).double().numpy(force=True)
            is_valid = (parameter.low <= values) & (values <= parameter.high)
            is_valid &= (values % 1 == 0) | (parameter.scale != "integer")
            if not is_valid.all():
                raise ValueError(
                    f"{name} has the value {values[~is_valid][0]:g}, which is not in {parameter}"
                )
            coordinates.append(parameter.to_coordinates(values))
        return np.column_stack(coordinates)

    def __str__(self) -> str:
        return ", ".join(map(str, self.ranges))
