"""Tables, matrices of outputs, and cubes of patterns in R files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions, create_batch
from pyclobe.io.files import select_table_name
from pyclobe.io.formats.r_file import RFile, open_r_file
from pyclobe.io.formats.r_values import cube_to_matrices, get_dimnames, strip_attributes
from pyclobe.ordinal.merging import validate_patterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.provenance import Provenance
from pyclobe.ordinal.triangle import has_filler

_COUNT_FIELDS = {"ordinal_patterns": "ordinal_counts", "inequality_matrices": "counts"}


class _CubeNode(NamedTuple):
    name: str  # in the list that holds it
    cube: Any
    counts: Any = None
    is_search: bool = False


def read_r_table(path: Path, options: ParseOptions) -> Batch:
    """Read the data frame that `options` names, or the only one."""
    file = open_r_file(path, options.encoding)
    frames = {name: node for name, node in file.walk() if file.is_data_frame(node)}
    return _read_node(file, frames[select_table_name(path, list(frames), options.sheet)], options)


def read_r_patterns(path: Path, options: ParseOptions) -> list[tuple[str, PatternData]] | Batch:
    """Read the named cubes of one object, at any depth of its lists, or else a table."""
    file = open_r_file(path, options.encoding)
    usable = {name: node for name, node in file.objects.items() if any(_find_cubes(file, "", node))}
    usable |= {
        name: node
        for name, node in file.walk()
        if name.partition("$")[0] not in usable and "" not in usable and _is_table(file, node)
    }
    if not usable:
        raise FileError(f"{path}: holds no (k, k, n) array of patterns, and no table")
    node = usable[select_table_name(path, list(usable), None if "" in usable else options.sheet)]
    cubes = [
        (
            name,
            convert_cube(file.convert(cube), counts and file.convert(counts), str(path), is_search),
        )
        for name, cube, counts, is_search in _find_cubes(file, "", node)
    ]
    return cubes or _read_node(file, node, options)


def convert_cube(cube: Any, counts: Any, name: str, is_search: bool) -> PatternData:
    """Convert R's (k, k, n) array, with its dimnames and any counts, to unique patterns."""
    return validate_patterns(
        cube_to_matrices(np.atleast_3d(strip_attributes(cube))),
        name,
        counts=strip_attributes(counts),
        stimuli=get_dimnames(cube),
        provenance=Provenance(are_counts_independent=not is_search),
    )


def _read_node(file: RFile, node: Any, options: ParseOptions) -> Batch:
    if isinstance(value := file.convert(node), pl.DataFrame):
        return create_batch(file.path, value, options)
    array, names = strip_attributes(value), get_dimnames(value)
    columns = list(names or [f"V{i + 1}" for i in range(array.shape[1])])
    table = pl.DataFrame(np.ma.filled(array.astype(float), np.nan), columns, orient="row")
    return create_batch(file.path, table, options, has_names=names is not None)


def _get_shape(file: RFile, node: Any) -> list[int]:
    shape = file.get_attribute(node, "dim") if node.info.type.name in ("REAL", "INT") else None
    return [] if shape is None else list(shape)


def _is_table(file: RFile, node: Any) -> bool:
    return file.is_data_frame(node) or len(_get_shape(file, node)) == 2


def _find_cubes(file: RFile, name: str, node: Any) -> Iterator[_CubeNode]:
    shape = _get_shape(file, node)
    if node.info.type.name == "VEC" and not file.is_data_frame(node):
        items = dict(pairs := file.list_items(node))
        if key := next((key for key in _COUNT_FIELDS if key in items), None):
            yield _CubeNode(
                name, items[key], items.get(_COUNT_FIELDS[key]), key == "ordinal_patterns"
            )
        else:
            for item_name, item in pairs:
                yield from _find_cubes(file, name or item_name or "", item)
    elif len(shape) == 3 and shape[0] == shape[1] > 0:
        yield _CubeNode(name, node)
    elif len(shape) == 2 and shape[0] == shape[1] > 1:
        matrix = cube_to_matrices(strip_attributes(file.convert(node)))
        if has_filler(matrix):
            yield _CubeNode(name, node)
