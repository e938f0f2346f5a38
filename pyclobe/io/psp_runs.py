"""Recovery of the exact patterns of a saved psp run.

psp rounds its outputs, which can move a difference across a threshold. But it also numbers each
row's pattern, and the rows with one number must allow one pattern within the rounding error.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from pyclobe.data.names import find_name_index
from pyclobe.data.value_table import ValueTable
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch
from pyclobe.ordinal import keys
from pyclobe.ordinal.discretization import discretize_table
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.rule import Rule
from pyclobe.ordinal.triangle import build_matrices, get_cell_indices

_RELATIVE_ROUNDING_ERROR = 5e-6  # R's psp saves six significant digits
_ROUNDING_SAMPLE_SIZE = 2000


def read_pattern_numbers(batch: Batch) -> Tensor | None:
    """Return each row's pattern number, or None unless `batch` has the columns of a psp run."""
    columns = batch.table.columns
    index = find_name_index("pattern", columns)
    if index is None or find_name_index("iteration", columns) is None:
        return None
    numbers = batch.table.to_series(index)
    numbers = numbers if numbers.dtype.is_integer() else numbers.cast(float, strict=False)
    return None if numbers.has_nulls() else torch.from_numpy(numbers.to_numpy(writable=True)).long()


class PspRunVerifier:
    """Collects one row of outputs for each combination of a pattern number and a pattern."""

    def __init__(self, path: Path, rule: Rule) -> None:
        self._path, self._rule = path, rule
        self._parts: list[tuple[Tensor, Tensor, Tensor]] = []

    def add_rows(self, outputs: ValueTable, numbers: Tensor) -> PatternData:
        """Record a batch, and return the patterns of its rounded `outputs`."""
        if (rows := outputs.find_valid_rows()) is not None:
            outputs = outputs.take_rows(rows)
        valid_numbers = numbers if rows is None else numbers[rows]
        rounded = discretize_table(outputs, self._rule, torch.int8, str(self._path))
        first, indices = keys.group_keys((valid_numbers * rounded.n + rounded.pattern)[:, None])
        self._parts.append(
            (valid_numbers[first], outputs.values[first].double(), indices.bincount())
        )
        return rounded.data.replace_provenance(failed_count=len(numbers) - len(valid_numbers))

    def correct_patterns(self, rounded: PatternData) -> PatternData:
        """Replace the patterns of the rounded outputs with those that the run recorded."""
        rule, k = self._rule, rounded.schema.k
        numbers, values, counts = map(torch.cat, zip(*self._parts, strict=True))
        first, indices = keys.group_keys(numbers[:, None])
        left, right = (values[:, side] for side in get_cell_indices(k, values.device)[:2])
        relative_error = _RELATIVE_ROUNDING_ERROR if _is_rounded(values) else 0
        error = (left.abs() + right.abs()).nan_to_num(posinf=0) * relative_error
        bounds = []
        for shift, reduction in [(-error, "amax"), (error, "amin")]:
            cells = rule.compare_values(left + shift, right, torch.float64, torch.inf)
            rows = indices[:, None].expand_as(cells)
            bounds.append(cells[first].scatter_reduce_(0, rows, cells, reduction))
        low, high = bounds
        # A cell that the rounding leaves undetermined lay on a threshold, so the rule decides it.
        cells = (low + high if rule.inclusive else torch.zeros_like(low)).clamp(low, high)
        if (low > high).any() or len(keys.group_keys(keys.pack_cells(cells))[0]) < len(cells):
            raise FileError(
                f"{self._path}: its outputs give {rounded.n} patterns with {rule}, which are not "
                f"the {len(cells)} in its column 'pattern'; use the rule and the stimuli of the "
                "run. To score its outputs in another way, pass the table from read_table()"
            )
        totals = counts.new_zeros(len(first)).index_add_(0, indices, counts)
        return replace(rounded, matrices=build_matrices(cells.to(torch.int8), k), counts=totals)


def _is_rounded(values: Tensor) -> bool:
    """Return True if `values` are float32, or were saved with at most nine digits."""
    sample = values[values.isfinite()][:_ROUNDING_SAMPLE_SIZE].numpy()
    shortened = np.array([float(f"{value:.9g}") for value in sample])
    return bool(((sample == shortened) | (sample == sample.astype(np.float32))).all())
