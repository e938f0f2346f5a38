"""Patterns in numpy's .npz files."""

from pathlib import Path

import numpy as np

from pyclobe.errors import FileError
from pyclobe.io.batch import ParseOptions
from pyclobe.io.files import select_table_name
from pyclobe.ordinal.merging import validate_patterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance


def read_npz_patterns(path: Path, options: ParseOptions) -> list[tuple[str, PatternData]]:
    """Read the (n, k, k) array, with the arrays of its counts and its stimuli if there are any."""
    with path.open("rb") as file, np.load(file) as archive:
        arrays = {name: archive[name] for name in archive.files}
    if not (cubes := [name for name, array in arrays.items() if array.ndim == 3]):
        raise FileError(f"{path}: holds no (n, k, k) array of patterns")
    name = select_table_name(path, cubes, options.sheet)
    n, _, k = arrays[name].shape
    counts = [a for key, a in arrays.items() if "count" in key.lower() and a.size == n]
    labels = [a for key, a in arrays.items() if "stimul" in key.lower() and a.dtype.kind == "U"]
    data = validate_patterns(
        arrays[name],
        str(path),
        counts=counts[0] if len(counts) == len(cubes) == 1 else None,
        stimuli=labels[0] if labels and labels[0].shape == (k,) else None,
        provenance=Provenance(are_counts_independent=name != "ordinal_patterns"),
    )
    return [(name, data)]
