"""Conversion of labels to block sizes."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
from torch import Tensor

_LABELS_PER_CHUNK = 2**18

type Partition = Iterable[Hashable]
"""One label per element. Elements with equal labels form a block."""


@dataclass(frozen=True)
class PitmanYorProcessDataEncoder:
    """Encodes partitions for `seq_log_density` and `seq_update`."""

    def seq_encode(self, x: Iterable[Partition]) -> list[np.ndarray]:
        """Each partition's block sizes, as a descending int64 array.

        Examples:
            >>> from pyclobe.pitman_yor import PitmanYorProcessDataEncoder
            >>> PitmanYorProcessDataEncoder().seq_encode([[0, 0, 1, 0, 2, 1], ["a", "b"]])
            [array([3, 2, 1]), array([1, 1])]
        """
        rows = x.numpy(force=True) if isinstance(x, Tensor) else x
        partitions = rows if isinstance(rows, np.ndarray) else list(rows)
        table = _stack_integer_labels(partitions)
        if table is None:
            return [count_block_sizes(labels) for labels in partitions]
        step = max(1, _LABELS_PER_CHUNK // table.shape[1])
        return [
            s
            for i in range(0, len(table), step)
            for s in _count_block_sizes_by_row(table[i : i + step])
        ]

    def row_count(self, x: Sequence[np.ndarray]) -> int:
        """The number of encoded partitions."""
        return len(x)

    def nbytes(self, x: Sequence[np.ndarray]) -> int:
        """The size of encoded partitions."""
        return sum(sizes.nbytes for sizes in x)


def count_block_sizes(labels: Partition) -> np.ndarray:
    """Return the number of occurrences of each label, in descending order."""
    if isinstance(labels, Tensor):
        labels = labels.numpy(force=True)
    elif hasattr(labels, "to_numpy"):
        labels = np.asarray(labels)
    if isinstance(labels, np.ndarray):
        if labels.ndim == 1 and labels.dtype.kind in "iub" and len(labels) > 200:
            return np.sort(np.unique(labels, return_counts=True)[1])[::-1].copy()
        labels = labels.tolist()
    elif isinstance(labels, list | tuple) and labels and isinstance(labels[0], Tensor):
        labels = [label.item() for label in labels]  # tensors hash by identity
    try:
        counts = Counter(iter(labels))
    except TypeError:
        raise TypeError(
            f"a partition is one label per element, such as [0, 0, 1], got {reprlib.repr(labels)}"
        ) from None
    if None in counts or any(label != label for label in counts):
        raise ValueError("a partition's labels must not be missing (None or NaN)")
    return np.array(sorted(counts.values(), reverse=True), np.int64)


def _stack_integer_labels(partitions: np.ndarray | list[Partition]) -> np.ndarray | None:
    """Stack partitions of equal length with integer labels into one array, or return None."""
    if not isinstance(partitions, np.ndarray):
        if not partitions or not all(isinstance(p, list | np.ndarray) for p in partitions):
            return None
        rows = cast(list[list[int]], partitions)
        if len(set(map(len, rows))) > 1:
            return None
        if all(type(labels) is list for labels in partitions):
            with suppress(TypeError, ValueError):  # small labels convert fastest as bytes
                joined = b"".join(map(bytes, rows))
                partitions = np.frombuffer(joined, np.uint8).reshape(len(partitions), -1)
        with suppress(ValueError):
            partitions = np.asarray(partitions)
    if isinstance(partitions, np.ndarray) and partitions.ndim == 2 and partitions.size:
        return partitions if partitions.dtype.kind in "iu" else None
    return None


def _count_block_sizes_by_row(table: np.ndarray) -> list[np.ndarray]:
    width = table.shape[1]
    ordered = np.sort(table.astype(np.promote_types(table.dtype, np.int32), copy=False), 1)
    is_start = np.ones(table.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_start[:, 1:])
    starts = np.flatnonzero(is_start)
    row_ends = (starts // width + 1) * width
    # One sort orders the blocks by row and, within a row, by descending size.
    sizes = row_ends - np.sort(row_ends - np.diff(starts, append=table.size))
    ends = starts.searchsorted(np.arange(0, table.size + 1, width)).tolist()
    return [sizes[start:end] for start, end in pairwise(ends)]


def flatten_sizes(encoded: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return all block sizes in one array, and each partition's block and element counts."""
    blocks = np.fromiter(map(len, encoded), np.int64, len(encoded))
    concatenated = np.concatenate(encoded) if len(encoded) else blocks
    if (
        concatenated.ndim != 1
        or not ((concatenated >= 1) & (concatenated == np.floor(concatenated))).all()
    ):
        raise ValueError("block sizes are whole numbers from 1; seq_encode makes them from labels")
    sizes = concatenated.astype(np.int64, copy=False)
    ends = np.append(0, sizes.cumsum())[blocks.cumsum()]
    return sizes, blocks, np.diff(ends, prepend=0)
