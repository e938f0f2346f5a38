"""Type aliases for the arguments of public functions."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

import numpy as np
from torch import Tensor


class Frame(Protocol):
    """A polars, pandas or Arrow table."""

    @property
    def columns(self) -> object: ...


type Numbers = Tensor | np.ndarray | Sequence[object]
"""A tensor, an array, or lists of numbers."""

type Table = Frame | Mapping[str, object] | Mapping[int, object]
"""A polars, pandas or Arrow table, or a dict of columns."""

type PathLike = str | os.PathLike[str]

type Source = PathLike | Sequence[PathLike]
"""A file, a directory, a glob such as "data/*.csv", or a list of those."""

type Label = str | int | float | bool | None
"""An id, a stimulus or a response."""

type Trials = int | Mapping[str, int | Sequence[int]]
"""The number of trials of every stimulus, or of each by name."""

type Ordering = Literal["semiorder", "weak"]


type Aggregate = Literal["sample", "participant"]
