"""Expansion of a path, directory, glob or list into files."""

import glob
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeIs

from pyclobe.errors import FileError, SkippedInputWarning
from pyclobe.io.files import get_stem, get_suffix
from pyclobe.io.registry import DATA_SUFFIXES
from pyclobe.utils.messages import format_count, format_list
from pyclobe.utils.types import Source

_DOCUMENTATION_PATTERN = re.compile(r"(?i)read.?me|licen[cs]e")


class FileList(NamedTuple):
    """The files to read, the files that were skipped, and whether one file was named directly."""

    paths: list[Path]
    skipped_paths: list[Path]
    is_single_file: bool = False


def is_source(value: object) -> TypeIs[Source]:
    """Return True if `value` is a path, or a list of paths."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], str | os.PathLike)
    return isinstance(value, str | os.PathLike)


def find_files(source: Source) -> FileList:
    """Expand `source` into unique files, in a deterministic order."""
    if isinstance(source, str | os.PathLike):
        files = _expand_path(Path(source).expanduser())
    elif not (parts := [_expand_path(Path(part).expanduser()) for part in source]):
        raise ValueError("the list of files is empty")
    else:
        paths = [path for part in parts for path in part.paths]
        files = FileList(paths, [path for part in parts for path in part.skipped_paths])
    # Links, or a directory and one of its own files, can name a file twice.
    distinct: dict[object, Path] = {}
    for path in files.paths:
        status = path.stat()
        distinct.setdefault((status.st_dev, status.st_ino or path), path)
    by_stem: dict[tuple[Path, str], Path] = {}
    for path in distinct.values():
        previous = by_stem.setdefault((path.parent, get_stem(path)), path)
        if (
            previous is not path and get_suffix(path) in DATA_SUFFIXES
        ):  # run.1 and run.2 are a series
            raise create_duplicate_error(previous, path, "differ only in their format")
    return files._replace(paths=list(distinct.values()))


def create_duplicate_error(first: Path, second: Path, reason: str) -> FileError:
    """Create the error for two files that hold the same people or runs."""
    return FileError(
        f"{first} and {second} {reason}, so they would be counted twice; remove one, or list only "
        "the files to read"
    )


def report_skipped_files(paths: Sequence[Path]) -> tuple[str, ...]:
    """Return a note on the skipped `paths`, and warn unless all are hidden or psp parameters."""
    if not paths:
        return ()
    names = format_list([path.name for path in paths], 20)
    note = f"Skipped {format_count(len(paths), 'file')} with no data to use: {names}."
    if not all(_is_hidden(path) or find_psp_outputs(path) for path in paths):
        warnings.warn(note, SkippedInputWarning, stacklevel=4)
    return (note,)


def find_psp_outputs(path: Path) -> Path | None:
    """If `path` is the parameter file of a saved psp run, return its file of outputs."""
    if "_parameters." not in path.name:
        return None
    outputs = path.with_name("_continuous.".join(path.name.rsplit("_parameters.", 1)))
    return outputs if outputs.is_file() else None


def _expand_glob(pattern: Path) -> list[Path]:
    """Return the sorted matches of `pattern`."""
    return sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207 (may be absolute)


def expand_model_glob(path: Path) -> list[Path]:
    """Return `path` if it exists, or else its glob matches, for shells that do not expand globs."""
    matches = [] if path.exists() else _expand_glob(path)
    return [match for match in matches if not find_psp_outputs(match)] or [path]


def resolve_source(source: Source) -> list[Path]:
    """Return `source` as absolute paths, which are independent of the working directory."""
    parts = [source] if isinstance(source, str | os.PathLike) else source
    return [Path(part).expanduser().absolute() for part in parts]


def _expand_path(path: Path) -> FileList:
    if path.is_file():
        return FileList([path], [], is_single_file=True)
    run = _expand_glob(Path(f"{glob.escape(str(path))}_continuous.*")) if path.name else []
    candidates = [
        file
        for match in ([path] if path.is_dir() else _expand_glob(path))
        for file in (_walk_directory(match, set()) if match.is_dir() else [match])
    ]
    has_explicit_suffix = not path.is_dir() and not re.search(r"\*$", path.name)

    def is_data(file: Path) -> bool:
        is_known = has_explicit_suffix or (
            get_suffix(file) in DATA_SUFFIXES and not _DOCUMENTATION_PATTERN.match(file.name)
        )
        return is_known and not _is_hidden(file) and not find_psp_outputs(file)

    classified = [(file, is_data(file)) for file in candidates]
    files = [file for file, is_read in classified if is_read]
    if run and files:
        raise FileError(
            f"{path}: is both a directory of data and the run {run[0].name}; name one fully"
        )
    if not (run or files):
        raise FileNotFoundError(f"{path}: no such file, and no data files there")
    return (
        FileList(run, [])
        if run
        else FileList(files, [file for file, is_read in classified if not is_read])
    )


def _walk_directory(directory: Path, visited: set[Path]) -> Iterator[Path]:
    if (resolved := directory.resolve()) in visited:
        return
    visited.add(resolved)
    for entry in sorted(os.scandir(directory), key=lambda entry: entry.name):
        if entry.is_dir() and not entry.name.startswith((".", "__MACOSX")):
            yield from _walk_directory(Path(entry), visited)
        else:
            yield Path(entry)


def _is_hidden(path: Path) -> bool:
    """Return True for hidden files, except for psp's and R's default names, which are data."""
    return path.name.startswith((".", "~$", "__MACOSX")) and not re.match(
        r"(?i)\._continuous\.|\.rdata$", path.name
    )
