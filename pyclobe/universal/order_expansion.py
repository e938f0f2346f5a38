"""Enumeration of the patterns that have given unlabelled orders.

A pattern is an order of j positions, a partition of the stimuli into j blocks, and a permutation
that gives each block its position. Its key is a sum over pairs of blocks: how their positions
relate, times the weight of that pair in the key. So one matrix product gives many keys.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from pyclobe.ordinal import keys
from pyclobe.ordinal.triangle import count_cells, get_numpy_cell_indices
from pyclobe.universal.unlabelled_orders import count_patterns
from pyclobe.utils.memory import allocate_result, get_chunk_size
from pyclobe.utils.progress import iterate_slices


def expand_orders(
    orders: list[np.ndarray], k: int, device: torch.device, chunk_size: int
) -> Tensor:
    """Return the sorted keys of the patterns of `k` stimuli that have one of `orders`."""
    shape = count_patterns(orders, k), keys.count_words(count_cells(k))
    packed = allocate_result(shape, torch.int64, device)
    capacity = min(chunk_size, get_chunk_size(1, device))
    packed[0], row_offset = 0, 1  # with one position, all stimuli tie
    max_blocks = max(j for j, lowest_ties in enumerate(orders, 1) if len(lowest_ties))
    for lowest_ties, partitions in zip(
        orders[1:max_blocks], _enumerate_partitions(k, max_blocks)[1:], strict=True
    ):
        for batch in _generate_keys(lowest_ties, partitions, device, capacity):
            packed[row_offset : row_offset + batch.shape[0]] = batch
            row_offset += batch.shape[0]
    return keys.sort_keys(packed)


def _generate_keys(
    lowest_ties: np.ndarray, partitions: np.ndarray, device: torch.device, capacity: int
) -> Iterator[Tensor]:
    """Yield the keys of every order, partition and permutation, about `capacity` at a time."""
    j, k = lowest_ties.shape[1], len(partitions)
    (rows, columns), permutations = get_numpy_cell_indices(j), _enumerate_permutations(j)
    is_above = lowest_ties.T[:, None] > np.arange(j)[:, None]
    relations = np.subtract(is_above, is_above.swapaxes(0, 1), dtype=float)[None]
    for partition_span in iterate_slices(
        partitions.shape[1], max(1, capacity // (count_cells(k) * len(rows)))
    ):
        weights = _compute_block_weights(partitions[:, partition_span].tobytes(), k, j)
        # Permuting either side gives the same keys in the end, so the smaller one is permuted.
        smaller, larger = sorted((relations, weights), key=lambda side: side.shape[3])
        upper = torch.as_tensor(larger[:, rows, columns].mT, device=device)
        step = max(1, capacity // (smaller.shape[3] * max(upper.shape)))
        for span in iterate_slices(permutations.shape[1], step):
            chunk = permutations[:, span]
            indices = (chunk * j)[rows] + chunk[columns]
            permuted = smaller.reshape(len(smaller), j * j, -1).take(indices, 1, mode="clip")
            flat = torch.as_tensor(permuted.reshape(len(smaller), len(rows), -1), device=device)
            yield (upper @ flat).flatten(1).T


@lru_cache(16)
def _compute_block_weights(blocks: bytes, k: int, j: int) -> np.ndarray:
    """Return the key in which block p is above block q and all else ties: (words, j, j, n)."""
    partitions = np.frombuffer(blocks, np.int8).reshape(k, -1)
    first, second = (partitions[side, None] for side in get_numpy_cell_indices(k))
    rows, columns = get_numpy_cell_indices(j)
    pair_codes = (rows * j + columns).astype(np.int8)[:, None]
    cells = (first * j + second == pair_codes).view(np.int8) - (second * j + first == pair_codes)
    packed = keys.pack_cells(torch.from_numpy(cells.reshape(len(cells), -1).T)).numpy().T
    weights = np.zeros((len(packed), j, j, partitions.shape[1]))
    weights[:, rows, columns] = packed.reshape(len(packed), len(rows), -1)
    return weights - weights.swapaxes(1, 2)


def _enumerate_partitions(k: int, max_blocks: int) -> list[np.ndarray]:
    """Return, for j = 1..`max_blocks`, each stimulus's block in each partition: (k, count) int8."""
    tables = [np.zeros((k, 1), np.int8)] + [np.zeros((k, 0), np.int8)] * (max_blocks - 1)
    for stimulus in range(1, k):
        for j in range(min(stimulus + 1, max_blocks), 1, -1):
            # The next stimulus joins any of the j blocks, or opens the last.
            joins, opens = tables[j - 1].shape[1], tables[j - 2].shape[1]
            tables[j - 1] = np.concatenate([tables[j - 1]] * j + [tables[j - 2]], 1)
            tables[j - 1][stimulus] = np.arange(j).repeat([joins] * (j - 1) + [joins + opens])
    return tables


@cache
def _enumerate_permutations(j: int) -> np.ndarray:
    """Return every permutation of `j` items: (j, j!) int8."""
    if j == 1:
        return np.zeros((1, 1), np.int8)
    last, others = np.arange(j, dtype=np.int8)[:, None], _enumerate_permutations(j - 1)[:, None]
    extended = np.empty((j, j, others.shape[2]), np.int8)
    extended[:-1], extended[-1] = others + (others >= last), last
    return extended.reshape(j, -1)
