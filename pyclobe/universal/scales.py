"""Measurement scales as integer indices, and the least values that satisfy a pattern.

Every constraint of a pattern has the form "if x >= a, then y >= b". So a pattern is feasible if and
only if propagating lower bounds from the bottom of each scale reaches a fixed point inside the
scales.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import find_anchor_index
from pyclobe.ordinal.rule import Rule, get_namespace
from pyclobe.utils.messages import select_message
from pyclobe.utils.validation import cast_to_lowest_precision, to_tensor, validate_integer

_MAX_PAIRS_WITHOUT_BISECTION = 10_000
_MAX_LENGTH = 1000


@dataclass(frozen=True, eq=False)
class Scales:
    """The sorted values that each stimulus can take, and their original dtype."""

    values: Sequence[np.ndarray]
    dtype: torch.dtype = torch.float64

    @classmethod
    def from_unsorted(cls, scales: Sequence[Tensor]) -> Self:
        """Sort each of `scales`, and remove its duplicates."""
        ordered = {scale: np.unique(scale.cpu().double().numpy()) for scale in set(scales)}
        return cls([ordered[scale] for scale in scales], scales[0].dtype)

    def are_identical(self, ignored_index: int | None = None) -> bool:
        """Return True if all stimuli, apart from `ignored_index`, have the same scale."""
        first, *others = (scale for i, scale in enumerate(self.values) if i != ignored_index)
        return all(other is first or np.array_equal(first, other) for other in others)

    def get_anchor(self, stimuli: Sequence[str] | None) -> float | None:
        """Return the value of the stimulus "anchor", if it exists and has only one."""
        index = find_anchor_index(stimuli)
        return None if index is None or len(self.values[index]) > 1 else self.values[index].item()

    def find_first_ties(self, scale: np.ndarray, rule: Rule) -> np.ndarray:
        """For each value of the sorted `scale`, return the index of the lowest value that ties."""
        return np.asarray(compute_cuts(scale, scale, rule, self.dtype)[0])


def validate_length(length: object) -> int:
    """Return `length` as a number of stimuli."""
    k = validate_integer(length, "length", 1)
    if k > _MAX_LENGTH:
        raise ValueError(f"length is {k}, past the limit of {_MAX_LENGTH} stimuli")
    return k


def validate_scales(
    dependent: object, length: object
) -> tuple[list[Tensor], tuple[str, ...] | None]:
    """Return each stimulus's scale in `dependent`, and the stimulus names if it has any."""
    mapping_name = select_message("a dict", "a named list")
    if not isinstance(dependent, Mapping):
        if length is None:
            raise TypeError(f"length is needed, unless dependent is {mapping_name} of scales")
        return [_validate_scale(dependent, "dependent", mapping_name)] * validate_length(
            length
        ), None
    if validate_length(len(dependent) if length is None else length) != len(dependent):
        raise ValueError(
            f"length is {length}, but dependent has {len(dependent)} scales; "
            "leave length out, and pass thresholds by name"
        )
    scales = [
        _validate_scale(v, f"the scale {name!r} in dependent", mapping_name)
        for name, v in dependent.items()
    ]
    return cast_to_lowest_precision(scales), tuple(map(str, dependent))


def _validate_scale(values: object, name: str, mapping_name: str) -> Tensor:
    scale = to_tensor(values, name).squeeze()
    if scale.ndim > 1:
        raise ValueError(
            f"{name} must be a list of values, got shape {tuple(scale.shape)}; "
            f"for a scale per stimulus, pass {mapping_name}"
        )
    if not scale.numel() or scale.isnan().any():
        raise ValueError(f"{name} must have at least one value, and none missing (NaN)")
    return scale.flatten()


def compute_cuts(
    first: np.ndarray, second: np.ndarray, rule: Rule, dtype: torch.dtype
) -> np.ndarray:
    """For each value of `second`, find the first index of `first` that ties, and that exceeds.

    Both scales are sorted. The result is (2, len(second)), with `len(first)` where there is none.
    """
    max_magnitude = float(max(-first[0], first[-1], -second[0], second[-1]))
    target_cells = np.array([[0], [1]])
    if len(first) * len(second) <= _MAX_PAIRS_WITHOUT_BISECTION:
        related = rule.compare_values(first[:, None], second, dtype, max_magnitude)
        below: np.ndarray = (related < target_cells[..., None]).sum(1)
        return below
    low = np.zeros((2, len(second)), np.int64)
    high = low + len(first)
    for _ in range(len(first).bit_length()):
        middle = (low + high) // 2
        reached = (
            rule.compare_values(first.take(middle, mode="clip"), second, dtype, max_magnitude)
            >= target_cells
        )
        high = np.where(reached, middle, high)
        low = np.where(reached, low, np.minimum(middle + 1, high))
    return low


def iterate_to_fixed_point[Values: (Tensor, np.ndarray)](
    values: Values,
    conditions: Values,
    propagate: Callable[[Values, Values], Values],
    sizes: Values | int,
) -> tuple[Values, Values]:
    """Iterate `propagate` on each row of `values`. Also return which rows stay below `sizes`."""
    updated = propagate(values, conditions)
    xp = get_namespace(values)
    rows = xp.arange(len(values), device=values.device)
    has_changed, values, current = (updated != values).any(1), updated, updated
    while len(rows := rows[has_changed & (current < sizes).all(1)]):
        before = values[rows]
        values[rows] = current = propagate(before, conditions[rows])
        has_changed = (current != before).any(1)
    return values, xp.all(values < sizes, 1)
