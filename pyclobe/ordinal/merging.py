"""Merging of pattern sets, and removal of their duplicates and failed runs."""

import torch
from torch import Tensor

from pyclobe.data.names import validate_names
from pyclobe.ordinal import keys
from pyclobe.ordinal.alignment import (
    NamedPatterns,
    align_matrices,
    find_stimulus_order,
    pack_matrices,
)
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance, merge_provenances
from pyclobe.ordinal.rule import to_rule
from pyclobe.ordinal.schema import PatternSchema
from pyclobe.ordinal.triangle import read_cells, to_matrices
from pyclobe.ordinal.unpacking import unpack_keys
from pyclobe.utils.validation import to_tensor


def merge_patterns(sets: NamedPatterns, keep_all_rows: bool = False) -> PatternData:
    """Return the unique patterns of all `sets`, in order of first appearance."""
    return merge_with_indices(sets, keep_all_rows)[0]


def merge_with_indices(
    sets: NamedPatterns, keep_all_rows: bool = False
) -> tuple[PatternData, Tensor]:
    """Merge `sets`, and also return the merged index of each of their concatenated patterns."""
    schema, aligned = align_matrices(sets)
    parts = []
    for name, matrices in aligned.items():
        if (set_keys := pack_matrices(matrices)) is None:
            raise ValueError(f"the cells of {name} must be -1, 0 or 1 above the diagonal")
        parts.append(set_keys)
    packed = torch.cat(parts)
    first_rows, indices = keys.group_keys(packed)
    known_counts = [d.counts.to(indices.device) for d in sets.values() if d.counts is not None]
    counts = None
    if len(known_counts) == len(sets):
        counts = indices.new_zeros(len(first_rows)).index_add_(0, indices, torch.cat(known_counts))
    provenances = []
    for data in sets.values():
        order, provenance = find_stimulus_order(schema, data.schema), data.provenance
        provenances.append(provenance.select_stimuli(order, data.schema) if order else provenance)
    provenance = merge_provenances(provenances, first_rows, keep_all_rows)
    return PatternData(
        unpack_keys(packed[first_rows], schema.k), schema, counts, provenance
    ), indices


def validate_patterns(
    matrices: object,
    name: str,
    *,
    counts: object = None,
    stimuli: object = None,
    rule: object = None,
    anchor: float | None = None,
    provenance: Provenance | None = None,
) -> PatternData:
    """Validate a user's matrices, merge their duplicates, and remove and count failed runs."""
    tensor = to_matrices(matrices, name)
    n, k, _ = tensor.shape
    names = None if stimuli is None else validate_names(stimuli)
    if names is not None and not len(names) == len(set(names)) == k:
        raise ValueError(f"{name} has {k} stimuli, and needs as many names that differ: {names}")
    count_tensor = None
    if counts is not None:
        numbers = to_tensor(counts, f"the counts of {name}").flatten().to(tensor.device)
        if len(numbers) != n or ((numbers < 0) | (numbers % 1 != 0)).any():
            raise ValueError(f"the counts of {name} must be {n} whole numbers, 0 or more")
        count_tensor = numbers.long()
    schema = PatternSchema(k, names, None if rule is None else to_rule(rule), anchor)
    data = PatternData(tensor, schema, count_tensor, provenance or Provenance())
    if (packed := pack_matrices(tensor)) is not None and len(keys.group_keys(packed)[0]) == n:
        return data
    cells = read_cells(tensor)
    is_marker = (cells == cells[:, :1]).all(1) & (cells.abs() > 1).any(1)
    is_failed = is_marker | cells.isnan().any(1)
    failed_count = int((is_failed if count_tensor is None else count_tensor[is_failed]).sum())
    failed_count += data.provenance.failed_count
    valid = data.filter_patterns(~is_failed).replace_provenance(failed_count=failed_count)
    return merge_patterns({name: valid})
