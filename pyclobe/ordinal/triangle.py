"""Inequality matrices and their cells, which are the strict upper triangle in row-major order."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyclobe.utils.memory import allocate_result, get_chunk_size
from pyclobe.utils.messages import select_message
from pyclobe.utils.validation import to_tensor

FILLER = 2
"""The value on and below the diagonal."""


class CellIndices(NamedTuple):
    """Each cell's row, column, and index in the flattened matrix."""

    rows: Tensor
    columns: Tensor
    flat_indices: Tensor


def count_cells(k: int) -> int:
    """Return the number of pairs of `k` stimuli."""
    return k * (k - 1) // 2


@lru_cache(64)
def get_cell_indices(k: int, device: torch.device) -> CellIndices:
    """Return the index tensors of the cells of `k` stimuli."""
    rows, columns = torch.triu_indices(k, k, 1, device=device)
    return CellIndices(rows, columns, rows * k + columns)


@lru_cache(64)
def get_numpy_cell_indices(k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and column of each cell, as numpy arrays."""
    return np.triu_indices(k, 1)  # type: ignore[no-any-return]


@lru_cache(64)
def get_difference_matrix(k: int, device: torch.device) -> Tensor:
    """Return the (cells, k) matrix that maps k values to their pairwise differences."""
    identity, cells = torch.eye(k, dtype=torch.float64, device=device), get_cell_indices(k, device)
    return identity[cells.rows] - identity[cells.columns]


@lru_cache(64)
def get_lower_triangle_mask(k: int) -> np.ndarray:
    """Return a mask of the diagonal and everything below it."""
    return np.tri(k, dtype=bool)


def take_columns(table: Tensor, columns: Tensor) -> Tensor:
    """Return `table[:, columns]`. `gather` is several times faster than indexing."""
    return table.gather(1, columns.expand(table.shape[0], -1))


def read_cells(matrices: Tensor) -> Tensor:
    """Extract the (n, cells) values from (n, k, k) matrices."""
    return take_columns(
        matrices.flatten(1), get_cell_indices(matrices.shape[1], matrices.device).flat_indices
    )


def write_cells(cells: Tensor, out: Tensor) -> None:
    """Write (n, cells) values into the contiguous (n, k, k) tensor `out`."""
    flat_indices = get_cell_indices(out.shape[1], out.device).flat_indices.expand(out.shape[0], -1)
    out.flatten(1).fill_(FILLER).scatter_(1, flat_indices, cells.to(out.dtype))


def build_matrices(cells: Tensor, k: int) -> Tensor:
    """Build (n, k, k) matrices from (n, cells) values."""
    matrices = allocate_result((cells.shape[0], k, k), cells.dtype, cells.device)
    write_cells(cells, matrices)
    return matrices


def is_ternary(cells: Tensor) -> bool:
    """Return True if every cell is -1, 0 or 1."""
    if cells.is_floating_point():
        errors = cells.sign().sub_(cells).flatten()
        return float(errors.dot(errors)) == 0
    return not cells.numel() or (int(cells.min()) >= -1 and int(cells.max()) <= 1)


def antisymmetrize(matrices: Tensor) -> Tensor:
    """Return int8 matrices in which entry (j, i) is minus cell (i, j)."""
    upper = matrices.triu(1).to(torch.int8)
    return upper - upper.mT


def has_filler(matrices: Tensor) -> bool:
    """Return True if the diagonal and everything below it equal `FILLER`."""
    return not (matrices != FILLER).tril().any()


def to_matrices(value: object, name: str) -> Tensor:
    """Convert `value` to (n, k, k). One (k, k) matrix gives n = 1."""
    matrices = to_tensor(value, name)
    shape = tuple(matrices.shape)
    if len(shape) == 2 and shape[0] == shape[1]:
        return matrices[None]
    if len(shape) == 3 and shape[0] == shape[1] and _has_r_layout(matrices):
        raise ValueError(
            f"{name} has shape {shape} and looks like R's (k, k, n) layout, but pyclobe's is "
            "(n, k, k); convert it with pyclobe_rcompat.from_r"
        )
    if len(shape) != 3 or shape[1] != shape[2]:
        raise ValueError(
            f"{name} must be inequality matrices, "
            f"{select_message('(n, k, k) or (k, k)', 'k x k x n')}, got shape {shape}; "
            "patterns() makes them from results"
        )
    return matrices


def is_semiorder(matrices: Tensor, is_weak: bool = False) -> Tensor:
    """Return whether each pattern is a semiorder or, with `is_weak`, a weak ordering."""
    masks = []
    for chunk in matrices.split(get_chunk_size(matrices.shape[1] ** 2, matrices.device)):
        relations = antisymmetrize(chunk)
        scores = relations.sum(2, dtype=torch.int16)
        # In both, a stimulus that scores higher does at least as well against every other one.
        if is_weak:
            violations = relations != (scores[:, :, None] - scores[:, None]).sign()
        else:
            violations = (
                relations.gather(2, scores.argsort(1)[:, None].expand_as(relations)).diff() > 0
            )
        masks.append(~violations.flatten(1).any(1))
    return torch.cat(masks)


def _has_r_layout(cube: Tensor) -> bool:
    if cube.shape[1] != cube.shape[2]:
        return True
    return has_filler(cube.permute(2, 0, 1)) and not has_filler(cube)
