"""Discretization of values to patterns: `imac` and `patterns`."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from pyclobe.data.columns import ColumnSelection
from pyclobe.data.frames import to_value_table, to_values
from pyclobe.data.people import People
from pyclobe.data.value_table import ValueTable
from pyclobe.errors import MissingValuesError
from pyclobe.ordinal import keys
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.provenance import Provenance
from pyclobe.ordinal.rule import SMALL_INPUT_CELLS, Rule, Thresholds, to_rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.ordinal.triangle import (
    FILLER,
    count_cells,
    get_cell_indices,
    get_difference_matrix,
    get_lower_triangle_mask,
    take_columns,
    write_cells,
)
from pyclobe.ordinal.unpacking import unpack_keys
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.memory import allocate_result, allocate_uninitialized, get_chunk_size
from pyclobe.utils.messages import format_indices, format_list, pluralize, select_message
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.types import Numbers, Ordering, Table

MAX_STIMULI = 2000

_MAX_STIMULI_FOR_MATMUL = 24  # with more, gathering the pairs is faster
_WORDS_PER_BLOCK = 2**21  # bounds the temporaries of grouping keys
_LANE_COUNT = 16


class PatternsResult(PatternSet):
    """The result of `patterns`: a `PatternSet`, in order of first appearance, with row indices.

    Attributes:
        pattern: The 0-based index of each row's pattern, (rows,) int64.
        ids: Each row's id, or None if the data had none.
    """

    def __init__(
        self,
        inequality_matrices: Numbers | PatternData,
        counts: Numbers | None = None,
        frequencies: Tensor | None = None,
        pattern: Tensor | None = None,
        *,
        stimuli: Sequence[str] | None = None,
        ids: tuple[object, ...] | None = None,
        has_row_order: bool = True,
    ) -> None:
        super().__init__(inequality_matrices, counts=counts, stimuli=stimuli)
        if pattern is None or self.data.counts is None:
            raise TypeError("a PatternsResult requires counts and pattern")
        if frequencies is not None and len(frequencies) != self.n:
            raise ValueError(f"frequencies must have {self.n} values, one for each unique pattern")
        self.pattern, self.ids, self._frequencies = pattern, ids, frequencies
        self.has_row_order = has_row_order  # false if `pattern` was expanded from the counts

    @property
    def counts(self) -> Tensor:
        """The number of rows that have each pattern, (n,) int64."""
        return cast(Tensor, self.data.counts)

    @property
    def frequencies(self) -> Tensor:
        """`counts` as proportions of the rows, (n,) float64."""
        if self._frequencies is None:
            self._frequencies = self.counts.double().div_(len(self.pattern))
        return self._frequencies

    def _get_compared_values(self) -> tuple[object, ...]:
        return *super()._get_compared_values(), self.pattern


@expand_docstring
def imac(
    values: Numbers | Table,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    *,
    inclusive: bool = False,
) -> Tensor:
    """Compute the inequality matrix of each result.

    Above the diagonal, cell (i, j) is 1 where `values[i] - values[j]` is above the upper threshold,
    -1 where it is below the lower one, and 0 otherwise. All other cells are 2. A difference that
    equals a threshold, to within rounding, is a tie. A missing value gives NaN cells.

    Args:
        values: One value per stimulus, (..., k). Leading dimensions are a batch.
        thresholds: {thresholds}
        ordering: {ordering}
        inclusive: {inclusive}

    Returns:
        A (..., k, k) tensor, on the device of `values` and in their floating type.

    Examples:
        >>> import pyclobe as pc
        >>> pc.imac([0.9, 0.5, 0.45], 0.1).tolist()
        [[2.0, 1.0, 1.0], [2.0, 2.0, 0.0], [2.0, 2.0, 2.0]]
        >>> pc.imac([0.75, 0.5], 0.25)[0, 1].item()
        0.0
        >>> pc.imac([0.75, 0.5], 0.25, inclusive=True)[0, 1].item()
        1.0
    """
    rule = to_rule(thresholds, ordering, inclusive)
    numbers = to_values(values, select_message("values", "probabilities"))
    shape = numbers.shape
    if not shape:
        raise ValueError("values must have one value per stimulus, (..., k), got a single number")
    k, dtype = shape[-1], _get_matrix_dtype(numbers)
    if numbers.is_cpu and 0 < shape.numel() * k <= SMALL_INPUT_CELLS:
        array = (numbers if numbers.dtype == torch.float64 else numbers.double()).numpy()
        max_magnitude = math.sqrt(np.vdot(array, array))
        square = rule.compare_values(
            array[..., None], array[..., None, :], numbers.dtype, max_magnitude
        )
        np.copyto(square, FILLER, where=get_lower_triangle_mask(k))
        matrix = torch.from_numpy(square)
        return matrix if dtype == torch.float64 else matrix.to(dtype)

    _check_stimulus_count(k, "values")
    rows = numbers.reshape(shape[:-1].numel(), k)
    matrices = allocate_result((len(rows), k, k), dtype, rows.device)
    for span in iterate_slices(
        len(rows), get_chunk_size(count_cells(k), rows.device), "Discretising"
    ):
        write_cells(compute_cells(rows[span], rule), matrices[span])
    return matrices.view(*shape, k)


@expand_docstring
def patterns(
    data: ValueTable | Table | Numbers,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    *,
    inclusive: bool = False,
    id: str | None = None,
    columns: Sequence[str] | None = None,
) -> PatternsResult:
    """Find the unique patterns in results, and count each.

    Args:
        data: `People`; or a row per person or model run and a column per stimulus, as a tensor,
            an array, a polars, pandas or Arrow table, or a dict of columns.
        thresholds: {thresholds}
        ordering: {ordering}
        inclusive: {inclusive}
        id: {id}
        columns: {columns}

    Returns:
        A `PatternsResult`. It records the names, the ids and the numbers of trials.

    Examples:
        >>> import pyclobe as pc
        >>> pc.patterns({"A": [0.9, 0.1, 0.8], "B": [0.5, 0.5, 0.5], "C": [0.45, 0.9, 0.5]}, 0.1)
        PatternsResult: 2 patterns of A, B, C; thresholds (0.1, -0.1)
        index  count  pattern
            0      2  A > B ~ C
            1      1  C > B > A
    """
    rule = to_rule(thresholds, ordering, inclusive)
    table = to_value_table(data, "data", ColumnSelection(id, columns))
    return discretize_table(table, rule, _get_matrix_dtype(table.values), "data")


def discretize_table(
    table: ValueTable, rule: Rule, dtype: torch.dtype, name: str
) -> PatternsResult:
    """Implement `patterns` for converted arguments. `dtype` is that of the matrices."""
    values = table.values
    if values.ndim != 2 or not values.shape[1]:
        raise ValueError(
            f"{name} must have a row per person or run and a column per stimulus, (rows, k), "
            f"got shape {tuple(values.shape)}"
        )
    rows, k = values.shape
    _check_stimulus_count(k, name)

    def compute_checked_cells(chunk: Tensor, buffer: Tensor | None = None) -> Tensor:
        if math.isnan(max_magnitude := _find_max_magnitude(chunk)):
            raise _create_missing_values_error(table, name)
        return _compute_chunk_cells(chunk, rule, max_magnitude, buffer)

    if rows <= get_chunk_size(count_cells(k), values.device):
        cells = compute_checked_cells(values)
        first, pattern = keys.group_keys(keys.pack_cells(cells))
        matrices = allocate_result((first.shape[0], k, k), dtype, values.device)
        write_cells(cells.index_select(0, first), matrices)
    else:
        step = max(1, _WORDS_PER_BLOCK // keys.count_words(count_cells(k)))
        blocks = iterate_slices(rows, step, "Finding patterns")
        unique_keys, pattern = keys.group_key_blocks(
            _compute_keys(values[b], compute_checked_cells) for b in blocks
        )
        matrices = unpack_keys(unique_keys, k, dtype)

    retained, trial_counts, is_order_explicit = table.copy_for_retention(), None, True
    if isinstance(table, People):
        is_order_explicit = table.is_order_explicit
        if table.are_proportions:
            columns = table.trial_counts.T
            trial_counts = tuple(tuple(column[column > 0].unique().tolist()) for column in columns)
    schema = PatternSchema(k, table.stimuli, rule, retained.anchor, is_order_explicit)
    provenance = Provenance(trial_counts=trial_counts, values=retained)
    data = PatternData(matrices, schema, pattern.bincount(), provenance)
    return PatternsResult(data, pattern=pattern, ids=table.ids)


def compute_cells(values: Tensor, rule: Rule) -> Tensor:
    """Return the (rows, cells) relations of (rows, k) `values`."""
    return _compute_chunk_cells(values, rule, _find_max_magnitude(values))


def _check_stimulus_count(k: int, name: str) -> None:
    if k > MAX_STIMULI:
        raise ValueError(
            f"{name} has {k} columns, past the limit of {MAX_STIMULI} stimuli; if each row is a "
            "stimulus, transpose it"
        )


def _compute_keys(values: Tensor, cells: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Compute the keys of many rows, one chunk at a time."""
    width, device = count_cells(values.shape[1]), values.device
    step = 2 * get_chunk_size(width, device)
    step = step // _LANE_COUNT * _LANE_COUNT or step
    # Reused, to avoid page faults.
    buffer = allocate_uninitialized((step * width,), torch.float64, device)
    packed = allocate_uninitialized((len(values), keys.count_words(width)), torch.int64, device)
    for chunk, out in zip(values.split(step), packed.split(step), strict=True):
        out.copy_(keys.pack_cells(cells(chunk, buffer)).flatten(0, -2))
    return packed


def _get_matrix_dtype(values: Tensor) -> torch.dtype:
    return values.dtype if values.is_floating_point() else torch.get_default_dtype()


def _find_max_magnitude(chunk: Tensor) -> float:
    """Return the largest absolute value, or NaN if a value is missing."""
    if not chunk.numel():
        return 0.0
    numbers = chunk if chunk.is_floating_point() else chunk.double()
    low, high = (numbers.T if numbers.stride(0) == 1 else numbers).aminmax()
    return max(-float(low), float(high))


def _compute_chunk_cells(
    chunk: Tensor, rule: Rule, max_magnitude: float, buffer: Tensor | None = None
) -> Tensor:
    """Return float64 cells: (rows, cells), or (lanes, rows per lane, cells) in `buffer`.

    A lane is column-major, which is fast to pack, and fits in the cache of one core.
    """
    k, exact = chunk.shape[1], chunk.double()
    tolerance = rule.get_common_tolerance(chunk.dtype, max_magnitude)
    if (
        tolerance is not None and k <= _MAX_STIMULI_FOR_MATMUL
    ):  # all are finite, so zeros add nothing
        pairs = get_difference_matrix(k, chunk.device)
        if buffer is None:
            return rule.classify_differences(linear(exact, pairs), tolerance)  # type: ignore[no-any-return]
        lanes = exact.unflatten(0, (math.gcd(len(exact), _LANE_COUNT), -1)).mT
        differences = buffer[: len(exact) * len(pairs)].view(len(lanes), len(pairs), lanes.shape[2])
        torch.bmm(pairs.expand(len(lanes), -1, -1), lanes, out=differences)
        return rule.classify_differences(differences, tolerance).mT  # type: ignore[no-any-return]
    first, second = (take_columns(exact, side) for side in get_cell_indices(k, chunk.device)[:2])
    return rule.compare_values(first, second, chunk.dtype, max_magnitude)  # type: ignore[no-any-return]


def _create_missing_values_error(table: ValueTable, name: str) -> MissingValuesError:
    missing = table.values.isnan()
    rows, columns = (missing.any(axis).nonzero().flatten().tolist() for axis in (1, 0))
    where = format_indices("column", columns)
    if table.stimuli:
        names = format_list([table.stimuli[column] for column in columns])
        where = f"{pluralize('column', len(columns))} {names}"
    ids = f" (ids {format_list([table.ids[row] for row in rows], 5)})" if table.ids else ""
    return MissingValuesError(
        f"{name} has missing values in {format_indices('row', rows)}{ids}, {where}; "
        "drop those rows or fill them in",
        rows=rows,
        columns=columns,
    )
