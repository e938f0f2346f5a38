"""Allocation, chunk sizes, and the limit on the size of a result."""

import math
import os
from collections.abc import Sequence
from decimal import Decimal
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

T = TypeVar("T")

LIMIT_VARIABLE = "PYCLOBE_MAX_GIB"
_DEFAULT_LIMIT_GIB = 8
_CPU_CHUNK_ELEMENTS = 2**18  # a few float64 temporaries of this size fit in the cache
_DEVICE_CHUNK_ELEMENTS = 2**23
_HUGE_PAGE_BYTES = 2**21


def check_result_size(shape: Sequence[int], dtype: torch.dtype, advice: str) -> None:
    """Raise `ValueError`, before any allocation, if a result of `shape` exceeds the limit."""
    size = math.prod(shape) * dtype.itemsize
    if size < _HUGE_PAGE_BYTES:
        return
    limit = float(os.environ.get(LIMIT_VARIABLE, _DEFAULT_LIMIT_GIB))
    if size > limit * 2**30:
        sides = " x ".join(str(n) if n < 10**18 else f"{Decimal(n):.2e}" for n in shape)
        raise ValueError(
            f"the result would be {sides} values ({Decimal(size) / 2**30:.3g} GiB), past the "
            f"limit of {limit:g} GiB; {advice}, or raise the limit with {LIMIT_VARIABLE}"
        )


def allocate_result(shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> Tensor:
    """Allocate an uninitialized tensor, after checking it against the size limit."""
    check_result_size(shape, dtype, "work on fewer rows at a time")
    return allocate_uninitialized(shape, dtype, device)


def allocate_uninitialized(
    shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Allocate an uninitialized tensor, on huge pages if it is large."""
    size = math.prod(shape) * dtype.itemsize
    if size >= _HUGE_PAGE_BYTES and device.type == "cpu":
        # numpy requests huge pages, whose first access is several times cheaper.
        memory = np.empty(size + 2 * _HUGE_PAGE_BYTES, np.uint8)
        start = -memory.ctypes.data % _HUGE_PAGE_BYTES
        return torch.from_numpy(memory[start : start + size]).view(dtype).view(*shape)
    return torch.empty(shape, dtype=dtype, device=device)


def get_chunk_size(width: int, device: torch.device) -> int:
    """Return the number of rows of `width` elements to process at once."""
    return max(
        1,
        (_CPU_CHUNK_ELEMENTS if device.type == "cpu" else _DEVICE_CHUNK_ELEMENTS) // max(1, width),
    )
