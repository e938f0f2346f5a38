"""The argument `universal`: a set of possible patterns, or only its size."""

import warnings
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from pyclobe.errors import UndefinedScoreWarning
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import Patterns, PatternSet, to_pattern_set
from pyclobe.utils.messages import format_indices, select_message
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import validate_integer


@runtime_checkable
class UniversalSet(Protocol):
    """A set of possible patterns that has a size and a membership test."""

    @property
    def n(self) -> int: ...
    def contains(self, patterns: Patterns) -> Tensor: ...


type Universal = UniversalSet | int | Numbers
"""The possible patterns, or their number."""


def to_universal(universal: object) -> UniversalSet | int:
    """Convert the argument `universal`."""
    if not isinstance(universal, int) and isinstance(universal, UniversalSet):
        return universal
    if getattr(universal, "ndim", 0) == 3:
        return to_pattern_set(universal, "universal")
    return validate_integer(universal, "universal", 1)


def get_universal_size(universal: UniversalSet | int) -> int:
    """Return the number of possible patterns."""
    return universal if isinstance(universal, int) else universal.n


def find_possible(universal: UniversalSet | int, patterns: PatternData) -> Tensor:
    """Return whether each pattern is in `universal`. A mere size excludes no pattern."""
    if isinstance(universal, int):
        return torch.ones(patterns.n, dtype=torch.bool, device=patterns.matrices.device)
    return universal.contains(PatternSet(patterns)).to(patterns.matrices.device)


def check_observed_are_possible(is_possible: Tensor) -> None:
    """Raise unless the universal set contains all of the people's patterns."""
    if impossible := (~is_possible).nonzero().flatten().tolist():
        raise ValueError(
            "human has patterns outside the universal set: "
            f"{format_indices('pattern', impossible)}; check that its scales and thresholds "
            "are those of the experiment"
        )


def check_universal_size(size: int, seen_count: int, model_name: str) -> None:
    """Raise if `size` is below the number of patterns seen in the people and the model."""
    if seen_count > size:
        raise ValueError(
            f"universal is {size}, which is too small: {seen_count} patterns were seen in human "
            f"and {model_name}; give the number of possible patterns"
            + select_message(", or the set of them", shell=", or leave it out")
        )


def warn_undefined_beta() -> None:
    """Warn the caller of a public function that beta is NaN."""
    warnings.warn(
        "people show every pattern of the universal set, so beta is NaN and left out of g",
        UndefinedScoreWarning,
        stacklevel=3,
    )
