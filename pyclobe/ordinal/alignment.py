"""Alignment of pattern sets to one order of stimuli, and matching of their patterns."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from pyclobe.ordinal import keys
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.schema import (
    PatternSchema,
    check_positional_matching,
    find_permutation,
    merge_schemas,
)
from pyclobe.ordinal.triangle import (
    antisymmetrize,
    build_matrices,
    count_cells,
    is_ternary,
    read_cells,
)
from pyclobe.utils.memory import get_chunk_size
from pyclobe.utils.messages import format_indices
from pyclobe.utils.progress import iterate_slices
from pyclobe.utils.validation import cast_to_lowest_precision

type NamedPatterns = Mapping[str, PatternData]
"""Pattern sets, by the names that error messages give them."""


def align_matrices(sets: NamedPatterns) -> tuple[PatternSchema, dict[str, Tensor]]:
    """Return the merged schema, and each set's matrices in its order, on the first set's device."""
    schemas = {name: data.schema for name, data in sets.items()}
    schema = merge_schemas(schemas)
    check_positional_matching(schemas)
    device, aligned = next(iter(sets.values())).matrices.device, {}
    for name, data in sets.items():
        aligned[name] = data.matrices.to(device)
        if (order := find_stimulus_order(schema, data.schema)) is not None:
            aligned[name] = permute_stimuli(aligned[name], order, schema.rule, name)
    return schema, aligned


def find_stimulus_order(target: PatternSchema, schema: PatternSchema) -> list[int] | None:
    """Return the permutation from `schema` to `target`, or None if none is needed."""
    if not (target.stimuli and schema.stimuli):
        return None
    order = find_permutation(target.stimuli, schema.stimuli)
    return None if order is None or order == sorted(order) else order


def permute_stimuli(matrices: Tensor, order: list[int], rule: Rule | None, name: str) -> Tensor:
    """Return the patterns among the stimuli at the indices `order`."""
    if order != sorted(order) and (rule is None or not rule.is_symmetric):
        raise ValueError(
            f"{name} has its stimuli in another order, and patterns made with "
            f"{rule or 'unknown thresholds'} cannot be reordered: only symmetric thresholds "
            "allow that; make the patterns again with the columns in one order"
        )
    return build_matrices(read_cells(antisymmetrize(matrices)[:, order][:, :, order]), len(order))


def pack_matrices(matrices: Tensor) -> Tensor | None:
    """Return the keys of `matrices`, or None if a cell is not -1, 0 or 1."""
    step = get_chunk_size(count_cells(matrices.shape[1]), matrices.device)
    parts = []
    for span in iterate_slices(max(1, matrices.shape[0]), step):
        cells = read_cells(matrices[span]).double()
        if not is_ternary(cells):
            return None
        parts.append(keys.pack_cells(cells))
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def read_finite_cells(matrices: Mapping[str, Tensor]) -> list[Tensor]:
    """Return the float64 cells of sets in any numeric coding, rounded to their common precision."""
    cells = {name: read_cells(part) for name, part in matrices.items()}
    for name, part in cells.items():
        if not (is_finite := part.isfinite()).all():
            raise ValueError(
                f"{name} has a missing (NaN) or infinite value above the diagonal, first in "
                f"{format_indices('pattern', [int((~is_finite).any(1).nonzero()[0])])}; "
                "leave out the failed runs"
            )
    return [part.double() for part in cast_to_lowest_precision(list(cells.values()))]


def encode_patterns(matrices: Mapping[str, Tensor]) -> Sequence[Tensor]:
    """Return an integer per pattern of each set. Two are equal if and only if the patterns are."""
    parts = [key for part in matrices.values() if (key := pack_matrices(part)) is not None]
    if len(parts) == len(matrices):
        packed = torch.cat(parts)
    else:
        values, codes = torch.cat(read_finite_cells(matrices)).unique(return_inverse=True)
        digits = [codes % 3 - 1]
        while 3 ** len(digits) < len(values):
            digits.append(codes // 3 ** len(digits) % 3 - 1)
        packed = keys.pack_cells(torch.cat(digits, 1))
    codes = packed.flatten() if packed.shape[1] == 1 else keys.compute_dense_codes(packed)[0]
    return codes.split_with_sizes([part.shape[0] for part in matrices.values()])


def match_patterns(sets: NamedPatterns) -> Tensor:
    """For each pattern of the second of two sets, return its index in the first, or -1."""
    reference, queries = encode_patterns(align_matrices(sets)[1])
    if not len(reference):
        return torch.full_like(queries, -1)
    ordered, order = reference.sort()
    positions = torch.searchsorted(ordered[:-1], queries)
    return order.take(positions).masked_fill_(ordered.take(positions) != queries, -1)
