"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pyclobe.io.batch import Batch, ParseOptions, create_batch

PARQUET_SUFFIXES = (".parquet", ".pq")

_ROWS_PER_BATCH = 2**18


def read_parquet(path: Path, options: ParseOptions) -> Batch:
    """Read the whole file."""
    return create_batch(path, pl.read_parquet(path, glob=False), options)


def stream_parquet(path: Path, options: ParseOptions) -> Iterator[Batch]:
    """Yield the rows in at least one batch."""
    row_offset = 0
    for table in pl.scan_parquet(path, glob=False).collect_batches(chunk_size=_ROWS_PER_BATCH):
        yield create_batch(path, table, options, row_offset)
        row_offset += len(table)
    if not row_offset:
        yield read_parquet(path, options)
