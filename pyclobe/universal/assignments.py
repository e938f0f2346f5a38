"""Enumeration of patterns in the general case: any thresholds, and a scale per stimulus.

A small number of value assignments is enumerated exhaustively. Otherwise a search extends patterns
by one cell at a time, which costs more per pattern but is independent of the lengths of the scales.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product

import numpy as np
import torch
from torch import Tensor

from pyclobe.ordinal import keys
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.triangle import take_columns
from pyclobe.universal.scales import compute_cuts, iterate_to_fixed_point
from pyclobe.utils.memory import check_result_size, get_chunk_size
from pyclobe.utils.progress import iterate_slices, track_progress

CHUNK_SIZE = 4194304
COUNTING_ADVICE = "only count them, with return_matrices off, semiorders() or fubini()"

_MAX_STIMULI = 100
_MAX_PATTERNS = 50_000_000
_MAX_ASSIGNMENTS_WITHOUT_ESTIMATE = 2**23
_ASSIGNMENTS_PER_PATTERN = 200  # extending one pattern costs about this many assignments
_MAX_STIMULI_FOR_BRUTE_FORCE = 24
_ESTIMATE_SAMPLE_SIZE = 1000
_MAX_CUTS = 2**22

type Cuts = dict[tuple[int, int], np.ndarray]


def enumerate_general_keys(
    scales: Sequence[np.ndarray],
    rule: Rule,
    dtype: torch.dtype,
    device: torch.device,
    chunk_size: int,
    will_unpack: bool,
) -> Tensor:
    """Return the sorted keys of every pattern that the sorted `scales` can produce."""
    k, sizes = len(scales), [len(scale) for scale in scales]
    pair_cuts = _compute_pair_cuts(scales, rule, dtype)
    assignments = math.prod(sizes) if k <= _MAX_STIMULI_FOR_BRUTE_FORCE else math.inf
    if assignments > _MAX_ASSIGNMENTS_WITHOUT_ESTIMATE:
        search = _CellSearch(pair_cuts, sizes, device)
        estimate = search.estimate_count()
        if will_unpack:
            check_result_size((estimate, k, k), torch.int8, COUNTING_ADVICE)
        if assignments > _ASSIGNMENTS_PER_PATTERN * estimate:
            return keys.sort_keys(search.enumerate_keys(chunk_size))
    blocks = _enumerate_assignments(pair_cuts, sizes, device, chunk_size)
    return keys.merge_stream(blocks, lambda blocks: keys.find_unique_keys(torch.cat(blocks)), len)


def compute_feasibility(
    scales: Sequence[np.ndarray], rule: Rule, dtype: torch.dtype, matrices: Tensor
) -> Tensor:
    """Return whether values from the sorted `scales` can produce each of `matrices`."""
    sizes = [len(scale) for scale in scales]
    search = _CellSearch(_compute_pair_cuts(scales, rule, dtype), sizes, matrices.device)
    chunks = matrices.split(get_chunk_size(len(scales) ** 2, matrices.device))
    return torch.cat([search.is_feasible(chunk) for chunk in chunks])


def _compute_pair_cuts(scales: Sequence[np.ndarray], rule: Rule, dtype: torch.dtype) -> Cuts:
    k, longest = len(scales), max(map(len, scales))
    if k > _MAX_STIMULI:
        raise ValueError(
            f"{k} stimuli are past the limit of {_MAX_STIMULI} for asymmetric thresholds or "
            "a scale per stimulus"
        )
    if math.comb(k, 2) * longest > _MAX_CUTS:
        raise ValueError(
            f"{k} stimuli on a scale of {longest} values are past the limit of {_MAX_CUTS} pairs "
            "times values; a scale so fine allows nearly every semiorder"
        )
    unique = {id(scale): scale for scale in scales}
    shared_cuts = cache(
        lambda first, second: compute_cuts(unique[first], unique[second], rule, dtype)
    )
    return {(i, j): shared_cuts(id(scales[i]), id(scales[j])) for i, j in combinations(range(k), 2)}


def _enumerate_assignments(
    pair_cuts: Cuts, sizes: list[int], device: torch.device, chunk_size: int
) -> Iterator[Tensor]:
    """Yield the unique keys of each block of assignments."""
    place_values = keys.pack_cells(torch.eye(len(pair_cuts), device=device))[:, :, None, None]
    weights = dict(zip(pair_cuts, place_values, strict=True))
    limits = {
        pair: torch.as_tensor(cut, device=device)[..., None] for pair, cut in pair_cuts.items()
    }
    words = keys.count_words(len(pair_cuts))
    slices, capacity = [], max(1, chunk_size // words)
    for size in sizes:
        slices.append(list(iterate_slices(size, min(size, capacity))))
        capacity //= min(size, capacity)

    for block in track_progress(
        product(*slices), math.prod(map(len, slices)), "Trying assignments"
    ):
        # A key is a sum over pairs, so each stimulus adds an axis and nothing is unpacked.
        packed = torch.zeros(words, 1, dtype=torch.int64, device=device)
        for j, span in enumerate(block):
            column = packed.new_zeros(words, span.stop - span.start, 1)
            for i, other in enumerate(block[:j]):
                values = torch.arange(other.start, other.stop, device=device)
                term = weights[i, j] * ((values >= limits[i, j][:, span]).sum(0) - 1)
                column = (term[..., None] + column[:, :, None]).flatten(2)
            packed = column.add_(packed[:, None]) if j else column
            packed = packed.flatten(1)
        yield keys.find_unique_keys(packed.T)


class _CellSearch:
    """Extends partial patterns cell by cell, and tracks the least values that produce each."""

    def __init__(self, pair_cuts: Cuts, sizes: list[int], device: torch.device) -> None:
        self.pairs = sorted(pair_cuts, key=lambda pair: pair[::-1])
        self.key_order = torch.tensor(
            sorted(range(len(self.pairs)), key=self.pairs.__getitem__), device=device
        ).long()
        self.stride = max(sizes)
        # lower_bounds[cell, side, digit, value] bounds one side, given the other side's value.
        lower_bounds = np.zeros((len(self.pairs), 2, 3, self.stride), np.int64)
        for cell, (i, j) in enumerate(self.pairs):
            lower_bounds[cell, 0, 1:, : sizes[j]] = pair_cuts[i, j]
            for digit, cut in enumerate(pair_cuts[i, j]):
                lower_bounds[cell, 1, digit, : sizes[i]] = cut.searchsorted(
                    np.arange(sizes[i]), "right"
                )
        self.lower_bounds = torch.as_tensor(lower_bounds, device=device).flatten()
        self.targets = torch.tensor(self.pairs, device=device).long().flatten()
        self.sources = self.targets.view(-1, 2).flip(1).flatten()
        self.sizes = torch.tensor(sizes, device=device)

    def _create_root(self) -> tuple[Tensor, Tensor]:
        """Return the empty pattern: its least values, and 2 `lower_bounds` offsets per cell."""
        return self.sizes.new_zeros(1, len(self.sizes)), self.sizes.new_zeros(1, 0)

    def _propagate_lower_bounds(self, values: Tensor, offsets: Tensor) -> Tensor:
        width = offsets.shape[1]
        lower_bounds = self.lower_bounds.take(
            take_columns(values, self.sources[:width]).add_(offsets)
        )
        return values.scatter_reduce(
            1, self.targets[:width].expand_as(offsets), lower_bounds, "amax"
        )

    def _extend_patterns(self, values: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        cell, n = offsets.shape[1] // 2, values.shape[0]
        options = torch.arange(6 * cell, 6 * cell + 6, device=values.device).view(2, 3).T
        offsets = torch.cat(
            [offsets.repeat_interleave(3, 0), (options * self.stride).repeat(n, 1)], 1
        )
        values, is_feasible = iterate_to_fixed_point(
            values.repeat_interleave(3, 0), offsets, self._propagate_lower_bounds, self.sizes
        )
        return values[is_feasible], offsets[is_feasible]

    def is_feasible(self, matrices: Tensor) -> Tensor:
        """Return whether the lower bounds of each complete pattern converge inside the scales."""
        digits = matrices[:, self.targets[::2], self.targets[1::2]].long() + 1
        options = 3 * torch.arange(len(self.targets), device=digits.device)
        offsets = (options + digits.repeat_interleave(2, 1)) * self.stride
        values = self.sizes.new_zeros(len(matrices), len(self.sizes))
        return iterate_to_fixed_point(values, offsets, self._propagate_lower_bounds, self.sizes)[1]  # type: ignore[no-any-return]

    def estimate_count(self) -> int:
        """Estimate the number of patterns by extending a sample. Raise if it exceeds the limit."""
        values, offsets = self._create_root()
        rng, estimate = np.random.default_rng(0), 1.0
        for _ in self.pairs:
            before = len(values)
            values, offsets = self._extend_patterns(values, offsets)
            estimate *= len(values) / before
            if estimate > _MAX_PATTERNS:
                raise ValueError(
                    f"these scales and thresholds give more than the limit of {_MAX_PATTERNS} "
                    "patterns; use fewer stimuli, or one scale and symmetric thresholds, whose "
                    "patterns can be counted without listing them"
                )
            sample = rng.permutation(len(values))[:_ESTIMATE_SAMPLE_SIZE].tolist()
            values, offsets = values[sample], offsets[sample]
        return round(estimate)

    def enumerate_keys(self, chunk_size: int) -> Tensor:
        """Return the keys of all feasible patterns."""
        step = min(chunk_size, get_chunk_size(len(self.targets), self.sizes.device))
        values, offsets = self._create_root()
        while len(values) < 16 * step and offsets.shape[1] < len(self.targets):
            values, offsets = self._extend_patterns(values, offsets)
        finished = []
        for span in iterate_slices(len(values), step, "Extending patterns"):
            stack = [(values[span], offsets[span])]
            while stack:
                chunk_values, chunk_offsets = stack.pop()
                if chunk_offsets.shape[1] == len(self.targets):
                    cells = chunk_offsets[:, ::2] // self.stride % 3 - 1
                    finished.append(keys.pack_cells(take_columns(cells, self.key_order)))
                else:
                    extended = self._extend_patterns(chunk_values, chunk_offsets)
                    stack += zip(extended[0].split(step), extended[1].split(step), strict=True)
        return torch.cat(finished)
