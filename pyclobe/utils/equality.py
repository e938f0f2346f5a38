"""Equality by value for results that hold tensors, arrays and tables."""

from dataclasses import fields, is_dataclass

import torch
from torch import Tensor


def are_equal(first: object, second: object) -> bool:
    """Compare by value, on any device. NaN equals NaN."""
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        return torch.equal(first.cpu(), second.cpu())
    if isinstance(first, Tensor) or isinstance(second, Tensor):
        return False
    if type(first) is type(second) and hasattr(first, "equals"):  # polars, which loads lazily
        return bool(first.equals(second))
    return bool(first == second or (first != first and second != second))


def are_fields_equal(first: object, second: object) -> bool:
    """Compare two dataclass instances of one type by the fields that have `compare=True`."""
    if type(first) is not type(second) or not is_dataclass(first):
        return False
    names = [field.name for field in fields(first) if field.compare]
    return all(are_equal(getattr(first, name), getattr(second, name)) for name in names)
