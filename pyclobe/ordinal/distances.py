"""Distances between patterns."""

from typing import Literal

import torch
from torch import Tensor

from pyclobe.ordinal.alignment import align_matrices, read_finite_cells
from pyclobe.ordinal.pattern_set import Patterns, to_pattern_data
from pyclobe.ordinal.rule import SMALL_INPUT_CELLS
from pyclobe.ordinal.triangle import count_cells, is_ternary, read_cells
from pyclobe.utils.memory import allocate_result, check_result_size, get_chunk_size
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.validation import validate_choice

_BLOCK_CELLS = 2**26  # cells per call, which bounds the latency of Ctrl-C


def pattern_distance(
    x: Patterns, y: Patterns | None = None, method: Literal["kemeny", "hamming"] = "kemeny"
) -> Tensor:
    """Compute the distance from every pattern in `x` to every pattern in `y`.

    Args:
        x: A pattern set, (n, k, k) or (k, k).
        y: A pattern set, (m, k, k) or (k, k). By default, `x`. Named stimuli are aligned by name.
        method: "kemeny" adds up the absolute differences of the cells above the diagonal, so a
            reversal counts 2 and a broken tie 1. "hamming" counts the cells that differ.

    Returns:
        An (n, m) float64 tensor, on the device of `x`.

    Examples:
        >>> import pyclobe as pc
        >>> falling, rising = pc.imac([0.9, 0.5, 0.1], 0.1), pc.imac([0.1, 0.5, 0.9], 0.1)
        >>> pc.pattern_distance(falling, rising).item()
        6.0
        >>> pc.pattern_distance(falling, rising, "hamming").item()
        3.0
    """
    validate_choice(method, "method", ("kemeny", "hamming"))
    sets = {"x": to_pattern_data(x, "x"), "y": to_pattern_data(x if y is None else y, "y")}
    matrices = align_matrices(sets)[1]
    n, m = (part.shape[0] for part in matrices.values())
    check_result_size((n, m), torch.float64, "work in parts, with a slice of x at a time")
    # The matrix product has a fixed cost that small inputs do not repay.
    if n * m * count_cells(matrices["x"].shape[1]) > SMALL_INPUT_CELLS:
        left, right = map(read_cells, matrices.values())
        if is_ternary(left) and is_ternary(right):
            return _compute_by_matrix_product(left, right, method)

    left, right = read_finite_cells(matrices)
    power, height = float(method == "kemeny"), max(1, _BLOCK_CELLS // max(1, right.numel()))
    if n <= height:
        return torch.cdist(left, right, power)
    distances = allocate_result((n, m), torch.float64, left.device)
    for rows in iterate_slices(n, height, "Distances"):
        distances[rows] = torch.cdist(left[rows], right, power)
    return distances


def _compute_by_matrix_product(left: Tensor, right: Tensor, method: str) -> Tensor:
    (n, width), m, device = left.shape, right.shape[0], left.device
    distances = allocate_result((n, m), torch.float64, device)
    # Up to 256 cells, every term is exact even where torch lowers float32's precision.
    dtype = torch.float32 if width <= 256 else torch.float64
    step = get_chunk_size(width, device)  # both sides are expanded in chunks
    height = min(step, 8 * get_chunk_size(min(m, step), device))
    block = left.new_empty(min(n, height) * min(m, step), dtype=dtype)
    for columns in iterate_slices(m, step, "Distances" if m > step else None):
        terms = _expand_columns(right[columns].to(dtype), method)
        for rows in iterate_slices(n, height, "Distances" if m <= step else None):
            part = distances[rows, columns]
            product = block[: part.numel()].view_as(part)
            part.copy_(torch.mm(_expand_rows(left[rows].to(dtype)), terms, out=product))
    return distances


# For a and b in {-1, 0, 1}, both distances are linear in (a, |a|, 1):
#   Kemeny   |a - b| = -ab + |a|(1 - |b|) + |b|
#   Hamming  [a != b] = -ab/2 + |a|(1 - 3|b|/2) + |b|
def _expand_rows(a: Tensor) -> Tensor:
    return torch.cat([a, a.abs(), a.new_ones(a.shape[0], 1)], 1)


def _expand_columns(b: Tensor, method: str) -> Tensor:
    size = b.abs()
    agreement, both = (1.0, 1.0) if method == "kemeny" else (0.5, 1.5)
    return torch.cat([b * -agreement, 1 - size * both, size.sum(1, keepdim=True)], 1).T
