"""SPSS files."""

import codecs
from pathlib import Path

import polars as pl

from pyclobe.io.batch import Batch, ParseOptions, create_batch


def read_spss(path: Path, options: ParseOptions) -> Batch:
    """Read the stored values, not their labels. Values that are declared missing are null."""
    import pyreadstat

    # pyreadstat passes the name to iconv, which knows Python's canonical names but not its aliases.
    encoding = options.encoding and codecs.lookup(options.encoding).name
    table, _ = pyreadstat.read_sav(str(path), encoding=encoding, output_format="polars")
    return create_batch(path, pl.DataFrame(table), options)
