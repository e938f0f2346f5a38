"""`read_patterns`: the merged patterns of a file, a directory, a glob or a list of those."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from torch import Tensor

from pyclobe.data.columns import ColumnSelection
from pyclobe.errors import FileError, PerformanceWarning
from pyclobe.io.batch import ParseOptions
from pyclobe.io.pattern_reader import (
    FilePatterns,
    ReadOptions,
    merge_pattern_stream,
    read_file_patterns,
)
from pyclobe.io.sources import create_duplicate_error, find_files, report_skipped_files
from pyclobe.ordinal.alignment import pack_matrices
from pyclobe.ordinal.participant_patterns import ParticipantPatterns
from pyclobe.ordinal.pattern_data import PatternData
from pyclobe.ordinal.pattern_set import PatternSet
from pyclobe.ordinal.rule import Thresholds, to_optional_rule
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.parallelism import is_forked, map_in_workers
from pyclobe.utils.progress import track_progress
from pyclobe.utils.types import Ordering, Source
from pyclobe.utils.validation import validate_optional_float

_MIN_PATTERNS_FOR_DUPLICATE = 5


@expand_docstring
def read_patterns(
    source: Source,
    thresholds: Thresholds = None,
    ordering: Ordering = "semiorder",
    *,
    inclusive: bool = False,
    id: str | None = None,
    columns: Sequence[str] | None = None,
    anchor: float | None = None,
    names: Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    executor: Executor | None = None,
) -> PatternSet | ParticipantPatterns:
    """Read the unique patterns in saved results. Memory grows with the patterns, not the files.

    A file may hold raw outputs, in any format of `read_table`, or finished patterns: a table of
    `A_vs_B` or `key` columns, R's (k, k, n) arrays, or an .npz file. Failed runs are left out, and
    counted in the result's `failed`.

    Args:
        source: A file, a directory, a glob, the `path` of a saved psp run, or a list of those.
        thresholds: {thresholds} For finished patterns, it states the rule that made them.
        ordering: {ordering}
        inclusive: {inclusive}
        id: {id}
        columns: {columns}
        anchor: {anchor}
        names: {names} For an array of patterns, a name for every stimulus.
        sheet: {sheet}
        encoding: {encoding}
        decimal: {decimal}
        executor: A `concurrent.futures` executor that reads the files in parallel. The result is
            that of a serial run.

    Returns:
        A `PatternSet`; or `ParticipantPatterns`, for a file with a set for each participant.

    Examples:
        >>> import pyclobe as pc
        >>> pc.read_patterns(pc.demo.MODELS["association"], 0.125).heading()
        '85 patterns of anchor, A, B, BC, C; thresholds (0.125, -0.125)'
    """
    options = ReadOptions(
        to_optional_rule(thresholds, ordering, inclusive),
        ColumnSelection(id, columns),
        validate_optional_float(anchor, "anchor"),
        ParseOptions(names, sheet, encoding, decimal),
    )
    result = read_source_patterns(source, options, executor)
    if result.groups and result.is_pattern_file:
        return ParticipantPatterns({id: PatternSet(data) for id, data in result.groups.items()})
    return PatternSet(result.data)


def read_source_patterns(
    source: Source, options: ReadOptions, executor: Executor | None = None
) -> FilePatterns:
    """Implement `read_patterns` for converted arguments."""
    files, read_file = find_files(source), partial(read_file_patterns, options=options)
    if executor and executor.submit(is_forked).result():
        warnings.warn(
            "the executor's processes are forks, in which polars hangs, so the files are read one "
            "by one; give it mp_context=multiprocessing.get_context('spawn')",
            PerformanceWarning,
            stacklevel=3,
        )
        executor = None
    results: Iterable[FilePatterns] = map(read_file, files.paths)
    if executor:
        results = map_in_workers(executor, read_file, [path.absolute() for path in files.paths])
    results = track_progress(results, len(files.paths), "Reading files")
    grouped_files: list[FilePatterns] = []

    def iterate_parts() -> Iterator[tuple[str, PatternData]]:
        for file in _check_no_duplicates(results):
            if file.groups:
                grouped_files.append(file)
            yield str(file.path), file.data

    merged = merge_pattern_stream(iterate_parts(), options.are_people)
    if not merged.n:
        raise FileError(
            f"{source}: all {merged.provenance.failed_count} runs failed; is a column empty?"
        )
    groups = {label: data for file in grouped_files for label, data in file.groups.items()}
    is_pattern_file = any(file.is_pattern_file for file in grouped_files)
    group_count = sum(len(file.groups) for file in grouped_files)
    if len(grouped_files) < len(files.paths) or len(groups) < group_count:
        if is_pattern_file or (groups and options.splits_participants):
            raise FileError(
                f"{source}: not every file is by participant, or a participant is in two"
            )
        groups = {}
    merged = merged.replace_provenance(notes=report_skipped_files(files.skipped_paths))
    return FilePatterns(files.paths[0], merged, groups, is_pattern_file)


def _check_no_duplicates(files: Iterable[FilePatterns]) -> Iterator[FilePatterns]:
    """Yield each of `files`. Raise if one repeats another, or was made from the others."""
    paths: dict[object, Path] = {}
    for file in files:
        path, data, _, is_pattern_file = file
        if is_pattern_file or data.provenance.values is not None:
            paths.setdefault("pattern file" if is_pattern_file else "raw", path)
        if "raw" in paths and "pattern file" in paths:
            reason = "are raw results, and patterns that pyclobe wrote"
            raise create_duplicate_error(paths["raw"], paths["pattern file"], reason)
        for key_to_store, key_to_look_up in _generate_fingerprints(data):
            if paths.get(key_to_look_up, path) != path:
                raise create_duplicate_error(paths[key_to_look_up], path, "hold the same results")
            paths.setdefault(key_to_store, path)
        yield file


def _generate_fingerprints(data: PatternData) -> Iterator[tuple[object, object]]:
    """Yield `(key_to_store, key_to_look_up)` hashes for duplicate detection."""
    if (table := data.provenance.values) and len(table.values) > 1:
        key = _hash_tensors(table.values), table.ids
        yield key, key
    packed = pack_matrices(data.matrices)
    if data.counts is not None and packed is not None and data.n >= _MIN_PATTERNS_FOR_DUPLICATE:
        # R's psp counts its first pattern once more than it has rows for it.
        digest, is_raw = _hash_tensors(packed, data.counts[1:]), table is not None
        yield (digest, is_raw), (digest, False)
        yield (digest, is_raw), (digest, not is_raw)


def _hash_tensors(*tensors: Tensor) -> bytes:
    return hashlib.blake2b(b"".join(tensor.numpy().tobytes() for tensor in tensors)).digest()
