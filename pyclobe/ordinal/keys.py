"""Keys: patterns packed into integers, on which sets are sorted, merged and compared.

A key is an (n, words) int64 tensor. Each word holds 32 cells as the digits -1, 0 and 1 of a base-3
number, which float64 arithmetic keeps exact. Keys sort in R's order of patterns.
"""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from pyclobe.utils.memory import get_chunk_size
from pyclobe.utils.progress import iterate_slices

CELLS_PER_WORD = 32
"""The cells in a word."""

_MAX_KEYS_FOR_NUMPY = 1000
_MAX_CODE = 2**62  # words are combined into one code while it stays below this


def count_words(cells: int) -> int:
    """Return the number of words in a key of `cells` cells."""
    return max(1, -(-cells // CELLS_PER_WORD))


@cache
def _get_powers_of_three(digits: int, device: torch.device) -> Tensor:
    powers = [3**exponent for exponent in reversed(range(digits))]
    return torch.tensor(powers, dtype=torch.float64, device=device)


def pack_cells(cells: Tensor) -> Tensor:
    """Pack (..., n, cells) values in {-1, 0, 1} into keys. The first word may have fewer digits."""
    digits, width = cells.double(), cells.shape[-1]
    if width <= CELLS_PER_WORD:
        return _get_powers_of_three(width, cells.device).matmul(digits.mT).long().unsqueeze(-1)
    full_word_count = count_words(width) - 1
    first, rest = digits.split(
        [width - full_word_count * CELLS_PER_WORD, full_word_count * CELLS_PER_WORD], -1
    )
    words = pack_cells(rest.unflatten(-1, (full_word_count, CELLS_PER_WORD)).transpose(-2, -3))
    return torch.cat([pack_cells(first), words.squeeze(-1).mT], -1)


def compute_dense_codes(keys: Tensor) -> tuple[Tensor, int]:
    """Return a small integer for each key, with the same order and equality, and their bound."""
    n = keys.shape[0]
    codes, bound = _shift_to_zero(keys[:, 0])
    for word in keys.T[1:]:
        digit, base = _shift_to_zero(word)
        if bound * base > _MAX_CODE:
            codes, bound = _compute_ranks(codes)
            if bound == n:  # all keys are distinct already
                break
        if bound * base > _MAX_CODE:
            digit, base = _compute_ranks(digit)
        codes, bound = digit.add(codes, alpha=base), bound * base
    # A direct-address table beats sorting.
    return (codes, bound) if bound < 4 * n else _compute_ranks(codes)


def _shift_to_zero(word: Tensor) -> tuple[Tensor, int]:
    low, high = map(int, word.aminmax()) if len(word) else (0, 0)
    return (word - low if low else word), high - low + 1


def _compute_ranks(values: Tensor) -> tuple[Tensor, int]:
    unique_values, ranks = values.unique(return_inverse=True)
    return ranks, len(unique_values)


def group_keys(keys: Tensor) -> tuple[Tensor, Tensor]:
    """Return the first row of each unique key, and each row's index among the unique keys."""
    n, words = keys.shape
    if n <= _MAX_KEYS_FOR_NUMPY and words == 1 and keys.is_cpu:  # numpy needs far fewer calls
        shifted, row = keys.numpy().ravel() * _MAX_KEYS_FOR_NUMPY, np.arange(n)
        tagged = np.sort(shifted + row)  # each key's first row now comes before its others
        first_row = tagged[tagged.searchsorted(shifted)] - shifted
        is_first = first_row == row
        return torch.from_numpy(row[is_first]), torch.from_numpy(is_first.cumsum()[first_row] - 1)
    codes, bound = compute_dense_codes(keys)
    first, group_indices = _find_first_rows(codes, bound)
    return first, group_indices.index_select(0, codes)


def group_key_blocks(blocks: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """Return the unique keys in order of appearance, and each row's index. Overwrites `blocks`."""
    seen, indices = [], []
    for block in blocks:
        low = int(block.min())
        # Shifted to 0, short keys are dense codes.
        codes, bound = compute_dense_codes(block.sub_(low))
        first, group_indices = _find_first_rows(codes, bound)
        seen.append(block.index_select(0, first).add_(low))
        indices.append(_renumber_groups(codes, group_indices))
    if len(seen) == 1:
        return seen[0], indices[0]
    all_keys, group_indices = group_key_blocks([torch.cat(seen)])
    return all_keys, torch.cat(
        [*map(_renumber_groups, indices, group_indices.split([*map(len, seen)]), strict=True)]
    )


def _find_first_rows(codes: Tensor, bound: int) -> tuple[Tensor, Tensor]:
    """Return the first row of each code, and a table from code to its index among those rows."""
    n, device = len(codes), codes.device
    first = codes.new_full((bound,), n)
    for span in iterate_slices(n, get_chunk_size(2, device)):
        rows = torch.arange(span.start, span.stop, device=device)
        first.scatter_reduce_(0, codes[span], rows, "amin")
    first = _sort_in_place(first, below=n)
    group_indices = torch.arange(len(first), device=device)
    return first, codes.new_empty(bound).scatter_(0, codes.index_select(0, first), group_indices)


def _renumber_groups(index: Tensor, group_indices: Tensor) -> Tensor:
    for part in index.split(get_chunk_size(2, index.device)):
        part.copy_(group_indices.index_select(0, part))
    return index


def sort_keys(keys: Tensor) -> Tensor:
    """Sort keys that are known to be unique into R's order. Overwrites `keys`."""
    return _sort_in_place(keys[:, 0])[:, None] if keys.shape[1] == 1 else find_unique_keys(keys)


def find_unique_keys(keys: Tensor) -> Tensor:
    """Return the unique keys in R's order. Overwrites `keys`."""
    if keys.shape[1] > 1:
        codes, bound = compute_dense_codes(keys)
        rows = torch.arange(keys.shape[0], device=keys.device)
        row = codes.new_full((bound,), -1).scatter_(0, codes, rows)
        return keys.index_select(0, row[row >= 0])
    word = keys[:, 0]
    low, high = map(int, word.aminmax())
    if word.is_cpu and high - low < 16 * len(word):
        seen = np.zeros(high - low + 1, bool)
        seen[word.sub_(low).numpy()] = True
        return torch.from_numpy(np.flatnonzero(seen) + low)[:, None]
    ordered: Tensor = _sort_in_place(word).unique_consecutive()
    return ordered[:, None]


def isin_sorted(codes: Tensor, ordered: Tensor) -> Tensor:
    """Return whether each of `codes` occurs in the sorted tensor `ordered`."""
    if not len(ordered):
        return torch.zeros_like(codes, dtype=torch.bool)
    return ordered.take(torch.searchsorted(ordered[:-1], codes)) == codes


def sort_unique(codes: Tensor) -> Tensor:
    """Return the unique values of `codes` in ascending order."""
    ordered: Tensor = _sort_in_place(codes.clone()).unique_consecutive()
    return ordered


def _sort_in_place(values: Tensor, below: int | None = None) -> Tensor:
    if not values.is_cpu:
        return (values if below is None else values[values < below]).sort().values
    array = values.numpy()
    array = array if below is None else array[array < below]
    array.sort()  # numpy's sort is vectorised, and needs no index array
    return torch.from_numpy(array)


def merge_stream[T](
    parts: Iterable[T], merge: Callable[[list[T]], T], get_size: Callable[[T], int]
) -> T:
    """Merge `parts` in amortized linear time, buffering at most about twice the result."""
    buffer: list[T] = []
    pending_size = 0
    for part in parts:
        pending_size += get_size(part) if buffer else 0
        buffer.append(part)
        if pending_size > get_size(buffer[0]):
            buffer, pending_size = [merge(buffer)], 0
    return buffer[0] if len(buffer) == 1 else merge(buffer)
