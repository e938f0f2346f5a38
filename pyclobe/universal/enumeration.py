"""Enumeration of universal sets: `orderings` and `brutes`."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor

from pyclobe.ordinal import keys
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import Patterns, PatternSet
from pyclobe.ordinal.rule import ORDERINGS, SMALL_INPUT_CELLS, Rule, Thresholds, to_rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.ordinal.triangle import get_numpy_cell_indices
from pyclobe.ordinal.unpacking import unpack_keys
from pyclobe.universal.assignments import CHUNK_SIZE, COUNTING_ADVICE, enumerate_general_keys
from pyclobe.universal.counting import fubini, semiorders
from pyclobe.universal.order_expansion import expand_orders
from pyclobe.universal.scales import Scales, validate_length, validate_scales
from pyclobe.universal.universe import Universe, UniverseDefinition, count_universe
from pyclobe.universal.unlabelled_orders import count_patterns, find_orders
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import allocate_result, check_result_size
from pyclobe.utils.messages import format_argument
from pyclobe.utils.types import Numbers, Ordering
from pyclobe.utils.validation import validate_choice, validate_device, validate_integer

_CPU = torch.device("cpu")


class OrderingsResult(PatternSet):
    """The result of `orderings`: a `PatternSet` of int8 matrices, in R's order."""


class BrutesResult(PatternSet):
    """The result of `brutes`: a `PatternSet` of int8 matrices in R's order, or only its size.

    Attributes:
        permutations: Every assignment of values to stimuli, float64, with the last stimulus
            changing fastest, or None if not requested.
    """

    def __init__(
        self,
        n: int,
        inequality_matrices: Numbers | PatternData | None,
        permutations: Tensor | None,
        *,
        stimuli: Sequence[str] | None = None,
        universe: Universe | None = None,
    ) -> None:
        self._n, self.permutations, self.universe = n, permutations, universe
        self._has_matrices = inequality_matrices is not None
        if inequality_matrices is None:  # `data` and `inequality_matrices` hide these matrices
            schema = universe.definition.schema if universe else PatternSchema(0)
            inequality_matrices = PatternData(
                torch.empty(0, schema.k, schema.k, device=_CPU), schema
            )
        super().__init__(inequality_matrices, stimuli=stimuli)

    @property
    def n(self) -> int:
        """The number of patterns."""
        return self._n

    @property
    def inequality_matrices(self) -> Tensor | None:  # type: ignore[override]
        """The patterns, (n, k, k), or None if not requested."""
        return self._data.matrices if self._has_matrices else None

    @property
    def data(self) -> PatternData:
        if not self._has_matrices:
            argument = format_argument("return_matrices", True)
            raise ValueError(f"this result of brutes is only a count; call it with {argument}")
        return self._data

    def _get_compared_values(self) -> tuple[object, ...]:
        return *super()._get_compared_values(), self.n, self.permutations

    def contains(self, patterns: Patterns) -> Tensor:
        return self.universe.contains(patterns) if self.universe else super().contains(patterns)


def orderings(length: int, ordering: Ordering = "semiorder") -> OrderingsResult:
    """List every semiorder, or every weak ordering, of `length` stimuli.

    Args:
        length: The number of stimuli.
        ordering: "semiorder" for the patterns that a threshold can give, or "weak" for those in
            which only equal values tie.

    Returns:
        An `OrderingsResult`.

    Examples:
        >>> import pyclobe as pc
        >>> pc.orderings(2).inequality_matrices[:, 0, 1]
        tensor([-1,  0,  1], dtype=torch.int8)
        >>> pc.orderings(4).n, pc.orderings(4, "weak").n
        (183, 75)
    """
    is_weak = validate_choice(ordering, "ordering", ORDERINGS) == "weak"
    k = validate_length(length)
    check_result_size((fubini(k) if is_weak else semiorders(k), k, k), torch.int8, COUNTING_ADVICE)
    if k <= 3:  # five values, each tied with its neighbours, give every semiorder of three
        packed = _enumerate_by_brute_force(
            [np.arange(5.0)] * k, to_rule(1.0, ordering), torch.float64
        )
    else:
        packed = expand_orders(
            find_orders(k, np.arange(k) if is_weak else None), k, _CPU, CHUNK_SIZE
        )
    return OrderingsResult(PatternData(unpack_keys(packed, k), PatternSchema(k)))


@expand_docstring
def brutes(
    dependent: Numbers | Mapping[str, Numbers],
    length: int | None = None,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    *,
    return_matrices: bool = True,
    return_permutations: bool = False,
    inclusive: bool = False,
    device: torch.device | str | None = None,
    chunk_size: int = CHUNK_SIZE,
) -> BrutesResult:
    """List the patterns that a measure can produce, given the values that it can take.

    Args:
        dependent: The scale that all stimuli share, or a dict from each stimulus's name to its
            own scale. An anchor is a scale of one value.
        length: The number of stimuli. Not needed with a dict.
        thresholds: {thresholds}
        ordering: {ordering}
        return_matrices: Whether to list the patterns. Counting alone reaches much further.
        return_permutations: Whether to list every assignment of values to stimuli too.
        inclusive: {inclusive}
        device: Where to work. By default, where `dependent` is. Results are on the CPU.
        chunk_size: The most assignments to hold at once. Lower it if memory is short.

    Returns:
        A `BrutesResult`.

    Examples:
        >>> import pyclobe as pc
        >>> tenths = [i / 10 for i in range(11)]
        >>> [pc.brutes(tenths, k, 0.1).n for k in range(1, 6)]
        [1, 3, 19, 183, 2131]
        >>> pc.brutes({"chance": [0.5], "A": [0, 0.5, 1], "B": [0, 1]}, thresholds=0.1)
        BrutesResult: 6 patterns of chance, A, B; thresholds (0.1, -0.1)
    """
    unsorted_scales, stimuli = validate_scales(dependent, length)
    rule = to_rule(thresholds, ordering, inclusive)
    chunk_size = validate_integer(chunk_size, "chunk_size", 1)
    device = unsorted_scales[0].device if device is None else validate_device(device)
    k, scales, permutations = len(unsorted_scales), Scales.from_unsorted(unsorted_scales), None
    if return_permutations:
        rows = math.prod(len(scale) for scale in unsorted_scales)
        check_result_size((rows, k), torch.float64, "leave return_permutations off")
        permutations = _enumerate_permutations(unsorted_scales)
    schema = PatternSchema(k, stimuli, rule, scales.get_anchor(stimuli))
    if not return_matrices:
        universe = Universe(UniverseDefinition(schema, scales))
        count = count_universe(universe, device, chunk_size)
        return BrutesResult(count, None, permutations, universe=universe)
    packed = _enumerate_keys(scales, rule, device, chunk_size)
    data = PatternData(unpack_keys(packed.cpu(), k), schema)
    return BrutesResult(data.n, data, permutations)


def _enumerate_keys(scales: Scales, rule: Rule, device: torch.device, chunk_size: int) -> Tensor:
    k = len(scales.values)
    if device == _CPU and math.prod(map(len, scales.values)) * k * k <= SMALL_INPUT_CELLS:
        return _enumerate_by_brute_force(scales.values, rule, scales.dtype)
    if not (rule.is_symmetric and scales.are_identical()):
        return enumerate_general_keys(scales.values, rule, scales.dtype, device, chunk_size, True)
    orders = find_orders(k, scales.find_first_ties(scales.values[0], rule))
    check_result_size((count_patterns(orders, k), k, k), torch.int8, COUNTING_ADVICE)
    return expand_orders(orders, k, device, chunk_size)


def _enumerate_by_brute_force(
    scales: Sequence[np.ndarray], rule: Rule, dtype: torch.dtype
) -> Tensor:
    """Return the sorted keys of an input so small that a better algorithm would be slower."""
    values = np.array(list(product(*(scale.tolist() for scale in scales))))
    first, second = (values[:, side] for side in get_numpy_cell_indices(len(scales)))
    cells = rule.compare_values(first, second, dtype, float(abs(values).max()))
    return keys.find_unique_keys(keys.pack_cells(torch.from_numpy(cells)))


def _enumerate_permutations(scales: Sequence[Tensor]) -> Tensor:
    k, repeats = len(scales), 1
    table = allocate_result((math.prod(len(scale) for scale in scales), k), torch.float64, _CPU)
    for i, scale in enumerate(scales):
        table.view(repeats, len(scale), -1, k)[..., i] = scale.cpu()[:, None]
        repeats *= len(scale)
    return table
