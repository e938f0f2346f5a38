"""Extraction of finished patterns from tables: `A_vs_B` columns, or a `key` column."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import isqrt

import polars as pl
import torch

from pyclobe.data.columns import is_metadata_column, is_participant_column
from pyclobe.data.names import find_name_index, normalize_name
from pyclobe.data.text import infer_column_type, to_labels
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch
from pyclobe.io.pattern_files import PAIR_SEPARATOR, PatternFileMetadata
from pyclobe.ordinal.merging import validate_patterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.triangle import FILLER, build_matrices, count_cells
from pyclobe.utils.messages import format_list
from pyclobe.utils.types import PathLike

_LOOSE_PAIR_SEPARATOR = re.compile(r"[ .]vs\.?[ .]", re.IGNORECASE)


def has_pattern_columns(batch: Batch, stimuli: Sequence[str] | None) -> bool:
    """Return True if `batch` holds patterns, and has no column for each of `stimuli`."""
    table = batch.table
    if stimuli and all(find_name_index(name, table.columns) is not None for name in stimuli):
        return False
    if (key_index := find_name_index("key", table.columns)) is None:
        return bool(_find_pair_columns(table.columns))
    # The key of two stimuli is one number, as the result of a stimulus called "key" would be.
    others = [
        c
        for c in table.columns
        if not is_metadata_column(c) and normalize_name(c) not in ("count", "counts")
    ]
    has_lists = to_labels(table.to_series(key_index)).str.count_matches(",").gt(1).any()
    return has_lists or len(others) == 1 or bool(_find_pair_columns(table.columns))


def _find_pair_columns(columns: list[str]) -> dict[str, list[str]]:
    """Map each column of cells to its two stimuli."""
    exact = {c: pair for c in columns if len(pair := PAIR_SEPARATOR.split(c, maxsplit=1)) == 2}
    loose = {c: pair for c in columns if len(pair := _LOOSE_PAIR_SEPARATOR.split(c)) == 2}
    # "cat vs dog" may be one stimulus, so that spelling counts only in a whole set of pairs.
    k = len({name for pair in loose.values() for name in pair})
    return exact or (loose if len(loose) == count_cells(k) else {})


def extract_patterns(batch: Batch, id_column: str | None) -> PatternData:
    """Return the patterns in a table for which `has_pattern_columns` is true."""
    path, table, metadata = batch.path, batch.table, PatternFileMetadata(batch)
    if pairs := _find_pair_columns(table.columns):
        stimuli, columns = _order_stimuli(path, pairs, metadata.is_pattern_file)
        cells = pl.DataFrame([batch.parse_column(column).cast(pl.Float32) for column in columns])
        matrices = build_matrices(torch.from_numpy(cells.to_numpy(writable=True)), len(stimuli))
    else:
        stimuli, columns = (), [name for name in table.columns if normalize_name(name) == "key"]
        matrices = _parse_keys(path, batch, columns[0])
    others = [name for name in table.columns if name not in [*columns, id_column]]
    counts, provenance = _read_counts(batch, others, id_column), metadata.read_provenance()
    data = validate_patterns(matrices, str(path), counts=counts, provenance=provenance)
    return replace(data, schema=metadata.read_schema(data.schema.k, stimuli or None))


def _read_counts(batch: Batch, others: list[str], id_column: str | None) -> torch.Tensor | None:
    """Return the column of counts; or 1 per row, unless another column could be a weight."""
    table = batch.table
    # Beside ids, n may be trials.
    has_people = id_column is not None or any(map(is_participant_column, others))
    names = ("count", "counts") if has_people else ("count", "counts", "n")
    if count_columns := [name for name in others if normalize_name(name) in names]:
        counts = table.get_column(count_columns[0])
        exact = counts.cast(pl.Int64, strict=False) if counts.dtype == pl.String else counts
        counts = batch.parse_column(count_columns[0]) if exact.has_nulls() else exact
        return torch.from_numpy(counts.to_numpy(writable=True))
    unknown = (table.get_column(name) for name in others if not is_metadata_column(name))
    if any(infer_column_type(column, batch.decimal).dtype.is_numeric() for column in unknown):
        return None
    return torch.ones(len(table), dtype=torch.int64)


def _order_stimuli(
    path: PathLike, columns: dict[str, list[str]], is_pattern_file: bool
) -> tuple[tuple[str, ...], list[str]]:
    """Return the stimuli in their order, and the column names in the order of the cells."""
    pairs = {}
    for column, (first, second) in columns.items():
        unescaped = first.removeprefix("'") if is_pattern_file else first
        pairs[unescaped.strip(), second.strip()] = column
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    names.sort(key=lambda name: sum(second == name for _, second in pairs))
    expected = list(combinations(names, 2))
    if len(columns) != len(expected) or set(pairs) != set(expected):
        absent = [f"{a}_vs_{b}" for a, b in expected if (a, b) not in pairs]
        raise FileError(
            f"{path}: needs one column for each pair of {format_list(names)}, with the "
            f"stimuli in one order; it lacks {format_list(absent)}"
        )
    return tuple(names), [pairs[pair] for pair in expected]


def _parse_keys(path: PathLike, batch: Batch, column: str) -> torch.Tensor:
    """Parse text such as "1,0,-1", which is R's column-major `m[upper.tri(m)]`."""
    parts = batch.table[column].cast(pl.String).str.split(",")
    lengths = parts.list.len()
    width = int(lengths.drop_nulls().mode()[0]) if lengths.count() else 1
    k = (1 + isqrt(1 + 8 * width)) // 2
    texts = parts.list.eval(pl.element().str.strip_chars().replace("NA", "NaN"))
    cells = texts.cast(pl.List(pl.Float32), strict=False)
    is_malformed = (cells.list.drop_nulls().list.len() != count_cells(k)) | (
        lengths != count_cells(k)
    )
    if is_malformed.any():
        raise FileError(
            f"{path}: the key in row {batch.row_numbers.filter(is_malformed)[0]} is not the "
            f"upper triangle of a {k} x {k} matrix"
        )
    flat = cells.fill_null([float("nan")] * width).list.to_array(width).to_numpy(writable=True)
    matrices = torch.full((len(parts), k, k), float(FILLER), dtype=torch.float32)
    columns, rows = torch.tril_indices(k, k, -1)
    matrices[:, rows, columns] = torch.from_numpy(flat)
    return matrices
