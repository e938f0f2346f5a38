"""Validation of arguments, and their conversion to numbers and tensors."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from pyclobe.utils.messages import format_argument, format_value


def validate_float(value: object, name: str) -> float:
    """Return `value` as a float. It may be infinite, but not NaN."""
    if type(value) is float and not math.isnan(value):
        return value
    numbers = to_tensor(value, name)
    if numbers.numel() != 1 or math.isnan(number := float(numbers.item())):
        raise ValueError(f"{name} must be one number, got {format_value(value)}")
    return number


def validate_integer(value: object, name: str, minimum: int = 0) -> int:
    """Return `value` as an int. Any numeric type is accepted, if the value is integral."""
    if type(value) is int and value >= minimum:
        return value
    if isinstance(value, np.ndarray | Tensor) and math.prod(value.shape) == 1:
        value = value.item()
    number = int(value) if isinstance(value, Integral) else validate_float(value, name)
    if isinstance(value, bool) or number < minimum or number % 1 != 0:
        raise ValueError(
            f"{name} must be a whole number, {minimum} or more, got {format_value(value)}"
        )
    return int(number)


def validate_proportion(value: object, name: str) -> float:
    """Return `value` as a float in [0, 1]."""
    number = validate_float(value, name)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be between 0 and 1, got {number}")
    return number


def validate_choice(value: object, name: str, allowed: Sequence[str]) -> str:
    """Return `value`, which must be one of `allowed`."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}, got {value!r}")
    return value


def create_rng(seed: object) -> np.random.Generator:
    """Create a random generator from `seed`, or from system entropy if it is None."""
    return np.random.default_rng(None if seed is None else validate_integer(seed, "seed"))


def to_list(values: object) -> list[object]:
    """Return the items of an iterable, or a list that holds a scalar or a string."""
    items = values.tolist() if hasattr(values, "tolist") else values
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def to_tensor(values: object, name: str) -> Tensor:
    """Convert a container of real numbers to a detached tensor. Missing values become NaN.

    The tensor may share the container's memory, so it must not be written to.
    """
    if isinstance(values, Tensor):
        if values.is_complex():
            raise TypeError(f"{name} must hold real numbers, got {values.dtype}")
        return values.detach() if values.requires_grad else values
    if isinstance(values, list | tuple) and any(isinstance(v, Tensor) for v in values[:2]):
        parts = cast_to_lowest_precision([to_tensor(v, name) for v in values])
        if len({part.shape for part in parts}) == 1:
            return torch.stack(parts)
    try:
        array = _to_real_array(values)
    except TypeError, ValueError, OverflowError:
        raise TypeError(
            f"{name} must hold numbers only, in rows of one length, got {format_value(values)}"
        ) from None
    if any(stride < 0 or stride % array.itemsize for stride in array.strides):
        array = array.copy("K")
    return torch.from_numpy(array if array.flags.writeable else create_writable_view(array, array))


def create_writable_view(array: np.ndarray, owner: object) -> np.ndarray:
    """Return a view of `array` that torch accepts, and that keeps `owner` alive."""
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(owner=(array, owner), __array_interface__=interface))


def _to_real_array(values: object) -> np.ndarray:
    if values is None:
        raise TypeError
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError
    if array.dtype.kind == "O" or array.itemsize > 8:
        array = array.astype(np.float64)
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        array = np.where(values.mask, np.nan, array)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def cast_to_lowest_precision(parts: Sequence[Tensor]) -> list[Tensor]:
    """Cast `parts` to the least precise of their dtypes, which decides what counts as equal."""
    if len({part.dtype for part in parts}) == 1:
        return list(parts)
    floats = [part.dtype for part in parts if part.is_floating_point()]
    dtype = max(floats, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float64)
    return [part.to(dtype) for part in parts]


def validate_optional_float(value: object, name: str) -> float | None:
    """Apply `validate_float`, unless `value` is None."""
    return None if value is None else validate_float(value, name)


def validate_device(device: torch.device | str) -> torch.device:
    """Return `device` as a torch device. It must exist and support float64."""
    try:
        return torch.zeros(1, dtype=torch.float64, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(f"{format_argument('device', device)} cannot be used: {cause}") from None
