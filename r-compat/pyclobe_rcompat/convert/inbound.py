"""Conversion from R's conventions to pyclobe's."""

from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor

from pyclobe import BrutesResult, GDistanceResult, OrderingsResult, PatternSet, PatternsResult
from pyclobe.errors import FileError
from pyclobe.io.formats.r_file import open_r_file
from pyclobe.io.formats.r_values import cube_to_matrices, get_dimnames, strip_attributes
from pyclobe.utils.messages import format_list
from pyclobe.utils.types import Numbers, PathLike
from pyclobe.utils.validation import to_tensor


def _unwrap_r_value(x: Any) -> Any:
    if type(x).__module__.startswith("rpy2."):
        from pyclobe_rcompat.convert.sexp import from_sexp

        x = from_sexp(x)
    return strip_attributes(x)


def from_r(x: Numbers) -> Tensor:
    """Convert R's (k, k, n) array to an (n, k, k) tensor, or its k x k matrix to (k, k).

    Args:
        x: An rpy2 object, or an array as reticulate and rdata return it. NA becomes NaN.

    Returns:
        A tensor that shares no memory with `x`.

    Examples:
        >>> import numpy as np, pyclobe_rcompat as rc
        >>> rc.from_r(np.array([2, 2, 1, 2, 2, 2, -1, 2]).reshape(2, 2, 2, order="F"))[:, 0, 1]
        tensor([ 1, -1])
    """
    return cube_to_matrices(_unwrap_r_value(x))


def indices_from_r(indices: Numbers) -> Tensor:
    """Convert R's 1-based indices to 0-based int64. An index of 0 is an error.

    Args:
        indices: Whole numbers from 1.

    Returns:
        A tensor.

    Examples:
        >>> import pyclobe_rcompat as rc
        >>> rc.indices_from_r([1, 3])
        tensor([0, 2])
    """
    return validate_integers(_unwrap_r_value(indices), "R's indices", 1) - 1


def validate_integers(values: Any, name: str, minimum: int) -> Tensor:
    """Convert `values` to int64. Raise if one is missing, fractional or below `minimum`."""
    numbers = to_tensor(values, name)
    invalid = numbers[(numbers < minimum) | (numbers % 1 != 0)]
    if invalid.numel():
        raise ValueError(
            f"{name} are whole numbers from {minimum}, got {format_list(invalid.tolist())}"
        )
    return numbers.to(torch.int64, copy=True)


def read_rds(path: PathLike) -> Any:
    """Read the object in an .rds file, without R.

    Args:
        path: The file.

    Returns:
        Tensors of (n, k, k) for cubes, polars frames for data frames, pyclobe's results for
        clobe's, and dicts and lists for other lists.

    Examples:
        >>> import pyclobe_rcompat as rc
        >>> rc.write_rds("settings.rds", {"threshold": 0.125})
        >>> rc.read_rds("settings.rds")
        {'threshold': tensor([0.1250], dtype=torch.float64)}
    """
    objects = _read_objects(path)
    return objects.get("", objects)


def read_rdata(path: PathLike) -> dict[str, Any]:
    """Read the objects in an .RData file, without R.

    Args:
        path: The file, as R's `save` writes it.

    Returns:
        Each object by its name, converted as by `read_rds`. A function becomes None.
    """
    if "" in (objects := _read_objects(path)):
        raise FileError(f"{path}: holds one unnamed object; use read_rds")
    return objects


def _read_objects(path: PathLike) -> dict[str, Any]:
    file = open_r_file(path)
    return {name: from_plain(file.convert(node)) for name, node in file.objects.items()}


def from_plain(value: Any) -> Any:
    """Convert an R value in the representation of `r_values` to pyclobe's conventions."""
    value = strip_attributes(value)
    if isinstance(value, dict):
        result = _convert_result(value)
        return {key: from_plain(item) for key, item in value.items()} if result is None else result
    if isinstance(value, list):
        return [from_plain(item) for item in value]
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind in "UO":
        return pl.Series(value.ravel("F").tolist(), dtype=pl.String)
    if value.ndim == 3 and value.shape[0] == value.shape[1]:
        return cube_to_matrices(value)
    return to_tensor(value.copy(), "the R array")


def _convert_result(fields: dict[str, Any]) -> PatternSet | GDistanceResult | None:
    """Convert an R list to the result class that has the same fields, or return None."""

    def get_vector(name: str) -> Any:
        return strip_attributes(fields[name]).ravel()

    def get_matrices(dtype: torch.dtype) -> Any:
        cube = strip_attributes(fields["inequality_matrices"])
        return None if cube is None else cube_to_matrices(np.atleast_3d(cube), dtype)

    stimuli = get_dimnames(fields.get("inequality_matrices"))
    match sorted(fields):
        case ["accommodation", "alpha", "beta", "gdistance"]:
            g, alpha, beta = (float(get_vector(name)[0]) for name in ["gdistance", "alpha", "beta"])
            return GDistanceResult(g, alpha, beta, indices_from_r(get_vector("accommodation")))
        case ["counts", "frequencies", "inequality_matrices", "n", "pattern"]:
            return PatternsResult(
                get_matrices(torch.float64),
                validate_integers(get_vector("counts"), "counts", 0),
                from_plain(get_vector("frequencies")),
                indices_from_r(get_vector("pattern")),
                stimuli=stimuli,
            )
        case ["counts", "inequality_matrices", "n"]:
            counts = validate_integers(get_vector("counts"), "counts", 0)
            return PatternSet(get_matrices(torch.float64), counts=counts, stimuli=stimuli)
        case ["inequality_matrices", "n"]:
            return OrderingsResult(get_matrices(torch.int8), stimuli=stimuli)
        case ["inequality_matrices", "n", "permutations"]:
            n, permutations = int(get_vector("n")[0]), from_plain(fields["permutations"])
            return BrutesResult(n, get_matrices(torch.int8), permutations, stimuli=stimuli)
    return None
