"""Conversion of keys to matrices, by table lookup of one group of digits at a time."""

from functools import cache, lru_cache
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from torch import Tensor

from pyclobe.ordinal.keys import CELLS_PER_WORD
from pyclobe.ordinal.rule import get_namespace
from pyclobe.ordinal.triangle import FILLER, count_cells, get_cell_indices, write_cells
from pyclobe.utils.memory import allocate_result, allocate_uninitialized, get_chunk_size
from pyclobe.utils.progress import iterate_slices

_GROUP_DIGITS = 8  # this many int8 cells fill one int64
_LONG_GROUP_DIGITS = 11
_MIN_KEYS_FOR_LONG_GROUPS = 3 ** (_LONG_GROUP_DIGITS + 1)  # amortizes building the larger tables


def unpack_keys(keys: Tensor, k: int, dtype: torch.dtype = torch.int8) -> Tensor:
    """Convert `keys` to (n, k, k) matrices."""
    (n, words), width, device = keys.shape, count_cells(k), keys.device
    matrices, step = allocate_result((n, k, k), dtype, device), 4 * get_chunk_size(width, device)
    buffers = allocate_uninitialized((2, min(n, step), k * k), torch.int8, device)
    for span in iterate_slices(n, step, "Writing patterns"):
        out = matrices[span].flatten(1)
        int8_matrices, part = buffers[:, : len(out)]
        int8_matrices = out if dtype == torch.int8 else int8_matrices
        if words == 1:  # tables of whole matrices are small enough
            groups = max(
                1,
                -(
                    -width
                    // (_GROUP_DIGITS if n < _MIN_KEYS_FOR_LONG_GROUPS else _LONG_GROUP_DIGITS)
                ),
            )
            digits = -(-width // groups)
            tables = _get_matrix_tables(k, groups, digits, device)
            values = _split_digit_groups(keys[span, 0], groups, digits)
            torch.index_select(tables[0], 0, values[0], out=int8_matrices)
            for group in range(1, groups):
                int8_matrices += torch.index_select(tables[group], 0, values[group], out=part)
        else:
            values = _split_digit_groups(
                keys[span], CELLS_PER_WORD // _GROUP_DIGITS, _GROUP_DIGITS
            ).permute(1, 2, 0)
            cells = _get_cell_table(device).take(values).contiguous().flatten(1).view(torch.int8)
            write_cells(cells[:, -width:], int8_matrices.view(-1, k, k))
        out.copy_(int8_matrices)  # a no-op if they are the same tensor
    return matrices


def _split_digit_groups(keys: Tensor, groups: int, digits: int) -> Tensor:
    """Return the value of each digit group of each word, reading -1, 0 and 1 as 0, 1 and 2."""
    values = keys.new_empty(groups, *keys.shape)
    # numpy's integer division is vectorised, and torch's is not.
    parts = cast(np.ndarray, values.numpy() if keys.is_cpu else values)
    xp = get_namespace(parts)
    xp.add(xp.asarray(keys), 3 ** (groups * digits) // 2, out=parts[-1])
    for group in reversed(range(1, groups)):
        parts[group] -= xp.floor_divide(parts[group], 3**digits, out=parts[group - 1]) * 3**digits
    return values


def _build_sum_table(units: Tensor) -> Tensor:
    """Return every sum of the rows of `units` times -1, 0 or 1. The first row varies slowest."""
    table = allocate_uninitialized((3 ** len(units), units.shape[1]), units.dtype, units.device)
    table[0] = -units.sum(0)
    for exponent, unit in enumerate(units.flip(0)):
        thirds = table[: 3 ** (exponent + 1)].chunk(3)
        for lower, higher in pairwise(thirds):
            torch.add(lower, unit, out=higher)
    return table


@cache
def _get_cell_table(device: torch.device) -> Tensor:
    """Map each value of a digit group to its cells, as the bytes of one int64."""
    return (
        _build_sum_table(torch.eye(_GROUP_DIGITS, dtype=torch.int8, device=device))
        .view(torch.int64)
        .flatten()
    )


@lru_cache(4)
def _get_matrix_tables(k: int, groups: int, digits: int, device: torch.device) -> list[Tensor]:
    """For each digit group, map its values to their terms in a flattened int8 matrix."""
    units = torch.zeros(groups * digits, k * k, dtype=torch.int8, device=device)
    flat_indices = get_cell_indices(k, device).flat_indices
    units[len(units) - len(flat_indices) :].scatter_(1, flat_indices[:, None], 1)
    tables = [_build_sum_table(group_units) for group_units in units.view(groups, digits, k * k)]
    tables[-1] += FILLER * (1 - units.sum(0, dtype=torch.int8))
    return tables
