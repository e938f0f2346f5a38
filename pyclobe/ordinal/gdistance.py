"""g-distance."""

import math
import warnings
from dataclasses import dataclass, field

import torch
from torch import Tensor

from pyclobe.errors import UndefinedScoreWarning
from pyclobe.ordinal import keys
from pyclobe.ordinal.alignment import align_matrices, encode_patterns
from pyclobe.ordinal.formulas import compute_beta, compute_gdistance
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import Patterns, to_pattern_data
from pyclobe.ordinal.rule import get_precision
from pyclobe.ordinal.universal_set import (
    Universal,
    check_observed_are_possible,
    check_universal_size,
    find_possible,
    get_universal_size,
    to_universal,
    warn_undefined_beta,
)
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.equality import are_fields_equal
from pyclobe.utils.messages import format_list
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_tensor, validate_proportion


@dataclass(frozen=True, eq=False, repr=False)
class GDistanceResult:
    """The result of `gdistance`.

    Attributes:
        gdistance: `sqrt(weight * (1 - alpha)**2 + (1 - weight) * beta**2)`, without beta if NaN.
        alpha: Accommodation: the share of people whose pattern the model produces.
        beta: Excess flexibility: of the possible patterns that nobody shows, the share that the
            model produces. NaN if people show them all.
        accommodation: The 0-based indices of the human patterns that the model produces.
        outside: How many model patterns are not in `universal`, where that is a set.
    """

    gdistance: float
    alpha: float
    beta: float
    accommodation: Tensor
    outside: int = field(default=0, kw_only=True)

    def __eq__(self, other: object) -> bool:
        return are_fields_equal(self, other)

    def __repr__(self) -> str:
        return (
            f"GDistanceResult(gdistance={self.gdistance:.4g}, alpha={self.alpha:.4g}, "
            f"beta={self.beta:.4g}, {len(self.accommodation)} accommodated, {self.outside} outside)"
        )


@expand_docstring
def gdistance(
    human: Patterns,
    model: Patterns,
    universal: Universal,
    weight: float = 0.5,
    frequencies: Numbers | None = None,
) -> GDistanceResult:
    """Compute the distance between the patterns of a model and those of people.

    Patterns are the same if they agree above the diagonal, in any numeric coding. Sets with
    stimulus names are aligned by name; sets with different stimuli or rules are rejected.

    It warns if alpha is not a proportion, because `frequencies` do not sum to 1 or `human` repeats
    a pattern; and if beta is NaN, because people show every possible pattern.

    Args:
        human: The people's distinct patterns: a `patterns` result, (n, k, k) or (k, k).
        model: The model's patterns: a pattern set, (m, k, k) or (k, k). Repeats count once.
        universal: The number of possible patterns, or the set of them. With a set, model patterns
            outside it are left out of beta, and a human pattern outside it is an error.
        weight: {weight}
        frequencies: The share of people with each human pattern. By default, those of `human`.

    Returns:
        A `GDistanceResult`.

    Examples:
        >>> import pyclobe as pc
        >>> human = pc.patterns([[0.9, 0.5, 0.1], [0.8, 0.5, 0.2], [0.1, 0.5, 0.9]], 0.1)
        >>> model = pc.patterns([[0.9, 0.5, 0.1], [0.5, 0.5, 0.5]], 0.1)
        >>> pc.gdistance(human, model, pc.semiorders(3))
        GDistanceResult(gdistance=0.2393, alpha=0.6667, beta=0.05882, 1 accommodated, 0 outside)
    """
    sets = {"human": to_pattern_data(human, "human"), "model": to_pattern_data(model, "model")}
    weight, possible = validate_proportion(weight, "weight"), to_universal(universal)
    schema, matrices = align_matrices(sets)
    human_codes, model_codes = encode_patterns(matrices)
    if not (human_count := sets["human"].n):
        raise ValueError("human has no patterns; g-distance needs at least one")
    observed, predicted = keys.sort_unique(human_codes), keys.sort_unique(model_codes)
    is_shared = is_accommodated = keys.isin_sorted(human_codes, predicted)
    if has_duplicates := len(observed) < human_count:
        is_shared = keys.isin_sorted(observed, predicted)
    outside_count = 0
    if not isinstance(possible, int):
        is_possible = find_possible(possible, PatternData(torch.cat([*matrices.values()]), schema))
        check_observed_are_possible(is_possible[:human_count])
        outside_count = len(keys.sort_unique(model_codes[~is_possible[human_count:]]))
    excess_count = len(predicted) - int(is_shared.count_nonzero()) - outside_count
    size = get_universal_size(possible)
    check_universal_size(size, len(observed) + excess_count, "model")

    weights, total = _get_pattern_weights(sets["human"], frequencies)
    if has_duplicates:
        message = (
            "human repeats a pattern, so alpha is not a proportion; patterns() gives each once"
        )
        warnings.warn(message, UndefinedScoreWarning, stacklevel=2)
    if size == len(observed):
        warn_undefined_beta()
    accommodation = is_accommodated.nonzero().flatten()
    alpha = float(weights.to(accommodation.device).take(accommodation).sum()) / total
    beta = float(compute_beta(excess_count, size - len(observed)))
    distance = float(compute_gdistance(alpha, beta, weight))
    return GDistanceResult(distance, alpha, beta, accommodation, outside=outside_count)


def _get_pattern_weights(human: PatternData, frequencies: Numbers | None) -> tuple[Tensor, int]:
    """Return each pattern's proportion of people, as numerators and their denominator."""
    if frequencies is None:
        if human.counts is None:
            raise TypeError("frequencies are needed unless human is the result of patterns()")
        return human.counts, int(human.counts.sum())
    numbers = to_tensor(frequencies, "frequencies")
    weights = numbers.flatten().to(torch.float64)
    if weights.shape[0] != human.n:
        raise ValueError(
            f"frequencies must have one value per human pattern, {human.n}, "
            f"got shape {tuple(numbers.shape)}"
        )
    total = float(weights.sum())
    if not math.isfinite(total) or float(weights.min()) < 0:
        raise ValueError(
            f"frequencies must be finite, 0 or more, got {format_list(weights.tolist())}"
        )
    if abs(total - 1) > max(get_precision(numbers.dtype)):
        warnings.warn(
            f"frequencies sum to {total:.10g}, not 1, so alpha is not a proportion",
            UndefinedScoreWarning,
            stacklevel=3,
        )
    return weights, 1
