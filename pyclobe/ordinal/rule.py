"""The rule that maps a pair of values to -1, 0 or 1."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from pyclobe.utils.messages import format_argument, format_value, select_message
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_tensor, validate_choice, validate_float

TOLERANCE = 2.0**-26
"""A float64 difference this close to a threshold counts as equal to it."""

ORDERINGS = ("semiorder", "weak")

SMALL_INPUT_CELLS = 8192
"""Up to this many cells, call overhead exceeds the cost of the arithmetic."""


def get_namespace(values: Tensor | np.ndarray) -> ModuleType:
    """Return numpy or torch, for code that runs small inputs on numpy to save call overhead."""
    return np if isinstance(values, np.ndarray) else torch


@cache
def get_precision(dtype: torch.dtype) -> tuple[float, float]:
    """Return the absolute tolerance and the relative rounding error of `dtype`."""
    if not dtype.is_floating_point or dtype == torch.float64:
        return TOLERANCE, 2.0**-52
    eps = torch.finfo(dtype).eps
    # In half precision, 8 eps would be most of a typical threshold.
    return (8 * eps if dtype == torch.float32 else 0.0), eps


@dataclass(unsafe_hash=True, repr=False, init=False)
class Rule:
    """How the difference between two values becomes larger, smaller or a tie.

    A rule is checked when it is made, and is accepted wherever `thresholds` is.

    Args:
        upper: A difference above this is larger. A weak ordering needs none.
        lower: A difference below this is smaller. By default, minus `upper`.
        ordering: "semiorder" uses the thresholds. "weak" ties equal values only.
        inclusive: Count a difference that equals a threshold as larger or smaller, not as a tie.
        slack: The rounding error of the thresholds, if they come from low precision.

    Examples:
        >>> import pyclobe as pc
        >>> pc.Rule(0.25)
        thresholds (0.25, -0.25)
        >>> pc.imac([0.75, 0.5], pc.Rule(0.25))[0, 1].item()
        0.0
        >>> pc.imac([0.75, 0.5], pc.Rule(0.25, inclusive=True))[0, 1].item()
        1.0
    """

    upper: float
    lower: float
    ordering: str
    inclusive: bool
    slack: float

    def __init__(
        self,
        upper: float | None = None,
        lower: float | None = None,
        ordering: str = "semiorder",
        inclusive: bool = False,
        slack: float = 0.0,
    ) -> None:
        is_weak = validate_choice(ordering, "ordering", ORDERINGS) == "weak"
        if inclusive not in (True, False):
            raise TypeError(f"inclusive must be true or false, got {format_value(inclusive)}")
        if is_weak and inclusive:
            raise ValueError("inclusive applies to semiorders only, not to a weak ordering")
        if upper is None and not is_weak:
            raise TypeError(
                f"thresholds are needed, such as {format_argument('thresholds', 0.1)}, "
                "unless "
                f"{select_message(format_argument('ordering', 'weak'), shell='--weak is given')}"
            )
        high = 0.0 if upper is None else validate_float(upper, "thresholds")
        low = 0.0 - high if lower is None else validate_float(lower, "thresholds") + 0.0
        if high < low:
            raise ValueError(
                "thresholds must be one number, 0 or more, or an upper and a lower one in that "
                f"order, such as 0.1 and -0.1; got {high:g} and {low:g}"
            )
        if not 0 <= (slack := validate_float(slack, "slack")) < math.inf:
            raise ValueError(f"slack must be finite, 0 or more, got {slack}")
        if is_weak:
            high = low = slack = 0.0
        self.upper, self.lower, self.slack = high, low, slack
        self.ordering, self.inclusive = ordering, bool(inclusive)

    def __repr__(self) -> str:
        if self.ordering == "weak":
            return "weak ordering"
        text = f"thresholds ({self.upper:.7g}, {self.lower:.7g})"
        return f"{text}, inclusive" if self.inclusive else text

    @property
    def is_symmetric(self) -> bool:
        """Whether swapping two values only flips the sign, so stimulus order does not matter."""
        return self.upper == -self.lower and not (self.inclusive and self.upper == 0)

    def agrees_with(self, other: Rule) -> bool:
        """Return True if `other` is the same rule, to the precision of a float32 threshold."""
        slack = max(self.slack, other.slack)
        return self.inclusive == other.inclusive and all(
            math.isclose(a, b, rel_tol=2.0**-23, abs_tol=slack)
            for a, b in [(self.upper, other.upper), (self.lower, other.lower)]
        )

    def compare_values[Values: (Tensor, np.ndarray)](
        self, first: Values, second: Values, dtype: torch.dtype, max_magnitude: float
    ) -> Values:
        """Return -1, 0, 1 or NaN for each pair of float64 values whose original type was `dtype`.

        `max_magnitude` bounds the values. It selects a faster path, and never changes the result.
        """
        if (tolerance := self.get_common_tolerance(dtype, max_magnitude)) is not None:
            differences: Values = first - second
            return self.classify_differences(differences, tolerance)  # type: ignore[no-any-return]
        xp, missing = get_namespace(first), None
        with np.errstate(invalid="ignore", over="ignore"):
            differences = first - second
        if not math.isfinite(max_magnitude):
            differences[first == second] = 0  # equal infinities tie
            missing = xp.isnan(differences)
            first, second = (xp.where(xp.isfinite(side), side, 0.0) for side in (first, second))
        fixed, eps = get_precision(dtype)
        rounding: Values = xp.maximum(abs(first), abs(second)) * eps
        cells = self.classify_differences(differences, rounding.clip(min=max(fixed, self.slack)))
        if missing is not None:
            cells[missing] = math.nan
        return cells  # type: ignore[no-any-return]

    def get_common_tolerance(self, dtype: torch.dtype, max_magnitude: float) -> float | None:
        """Return one tolerance for all values up to `max_magnitude`, or None if it varies."""
        fixed, eps = get_precision(dtype)
        tolerance = max(fixed, self.slack)
        return tolerance if eps * max_magnitude <= tolerance else None

    def classify_differences[Values: (Tensor, np.ndarray)](
        self, differences: Values, tolerance: Values | float
    ) -> Values:
        """Return -1, 0 or 1 for each float64 difference. Overwrites `differences`."""
        upper, lower = self.upper + tolerance, self.lower - tolerance
        if self.inclusive:
            upper = math.nextafter(self.upper, -math.inf)
            lower = min(math.nextafter(self.lower, math.inf), self.upper)
        if isinstance(differences, np.ndarray):
            signs: np.ndarray = (differences > upper).view(np.int8) - (differences < lower).view(
                np.int8
            )
            return signs.astype(np.float64)  # type: ignore[no-any-return]
        if (
            differences.is_cpu
            and differences.numel() <= SMALL_INPUT_CELLS
            and isinstance(tolerance, float)
        ):
            return torch.from_numpy(self.classify_differences(differences.numpy(), tolerance))
        if isinstance(upper, float) and upper == -lower:  # needs no second array
            return torch.hardshrink(differences, upper, out=differences).sign_()
        # Comparisons that write floats are vectorised in torch; those that write booleans are not.
        return torch.gt(differences, upper, out=torch.empty_like(differences)).sub_(
            differences.lt_(lower)
        )


type Thresholds = Rule | float | Numbers | None
"""One number `t` for `(t, -t)`, a pair `(upper, lower)`, or a `Rule`."""

_create_cached_rule = lru_cache(64)(Rule)


def to_rule(thresholds: object, ordering: str = "semiorder", inclusive: bool = False) -> Rule:
    """Convert the public arguments `thresholds`, `ordering` and `inclusive` to a `Rule`."""
    thresholds = (thresholds, -thresholds) if type(thresholds) is float else thresholds
    match thresholds:
        case (upper, lower) if type(upper) is float is type(lower) and type(ordering) is str:
            # Fast path for small inputs.
            return _create_cached_rule(upper, lower, ordering, bool(inclusive))
        case Rule():
            if (
                ordering not in ("semiorder", thresholds.ordering)
                or inclusive > thresholds.inclusive
            ):
                raise ValueError(f"ordering and inclusive contradict the rule given, {thresholds}")
            return thresholds
        case None:
            return Rule(None, None, ordering, inclusive)
    numbers, slack = to_tensor(thresholds, "thresholds"), 0.0
    bounds = [float(bound) for bound in numbers.flatten().tolist()]
    if len(bounds) not in (1, 2):
        raise ValueError(f"thresholds must be one number or two, got {format_value(thresholds)}")
    if numbers.is_floating_point() and numbers.dtype != torch.float64:
        magnitude = max((abs(bound) for bound in bounds if math.isfinite(bound)), default=0.0)
        slack = get_precision(numbers.dtype)[1] * magnitude
    return Rule(bounds[0], bounds[1] if bounds[1:] else None, ordering, inclusive, slack)


def to_optional_rule(thresholds: object, ordering: str, inclusive: bool = False) -> Rule | None:
    """Apply `to_rule`, or return None if all the arguments have their default values."""
    is_specified = thresholds is not None or ordering != "semiorder" or inclusive
    return to_rule(thresholds, ordering, inclusive) if is_specified else None
