"""File suffixes, translation of parser errors, and atomic writes."""

import bz2
import gzip
import io
import lzma
import secrets
import shutil
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pyclobe.errors import FileError
from pyclobe.utils.messages import format_argument, format_list
from pyclobe.utils.types import PathLike

COMPRESSION_MODULES = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}


def get_suffix(path: PathLike) -> str:
    """Return the lower-case suffix of `path`. The file name `.RData` is all suffix."""
    name = Path(path).name.lower()
    return name[name.rfind(".") :] if "." in name else ""


def get_stem(path: PathLike) -> str:
    """Return the file name without its format and compression suffixes."""
    file = Path(path)
    return Path(file.stem).stem if get_suffix(file) in COMPRESSION_MODULES else file.stem


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file for reading, decompressed if its suffix is that of a compression format."""
    file: IO[bytes] = COMPRESSION_MODULES.get(get_suffix(path), io).open(path, "rb")
    return file


@contextmanager
def translate_read_errors(path: PathLike, kind: str) -> Iterator[None]:
    """Re-raise any error of a parser as a one-line `FileError`."""
    try:
        yield
    except FileError, MemoryError, FileNotFoundError, PermissionError:
        raise
    except UnicodeDecodeError as error:
        raise FileError(
            f"{path}: is not {error.encoding.upper()} text; name its encoding, such as "
            f"{format_argument('encoding', 'windows-1252')} for most files from Excel on Windows"
        ) from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise FileError(f"{path}: could not be read as {kind} ({cause})") from error


def select_table_name(path: PathLike, names: list[str], sheet: str | None) -> str:
    """Return `sheet` if it is in `names`, or the only name if `sheet` is None."""
    if sheet in names or (sheet is None and len(names) == 1):
        return names[0] if sheet is None else sheet
    if not names:
        raise FileError(f"{path}: holds no table")
    raise FileError(
        f"{path}: holds {format_list(names)}; choose one, as in "
        f"{format_argument('sheet', names[0])}"
    )


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no directory {target.parent}")
    # A hidden sibling inherits the directory's permissions, and is never read as data.
    temporary_path = target.with_name(f".partial-{secrets.token_hex(4)}{target.suffix}")
    try:
        yield temporary_path
        if target.is_file():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
