"""Text files: whole, many small ones at once, or streamed in constant memory."""

import codecs
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl
import webencodings

from pyclobe.data.columns import is_participant_column
from pyclobe.data.names import normalize_name
from pyclobe.data.text import infer_column_type
from pyclobe.errors import FileError
from pyclobe.io.batch import Batch, ParseOptions, create_batch
from pyclobe.io.files import open_bytes, translate_read_errors
from pyclobe.io.formats.delimited import Dtypes, TextLayout
from pyclobe.io.formats.json_records import is_json, parse_json_table
from pyclobe.io.headers import normalize_batch
from pyclobe.utils.messages import format_argument

_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**24
_FIELDS_PER_BATCH = 2**20
_MAX_LINES_PER_FIELD = 10_000
_BINARY_PROBE_LENGTH = 1000


class TextFile(NamedTuple):
    """A decoded file, and its index among all the files that are being read."""

    file_index: int
    path: Path
    text: str


def _get_encoding(options: ParseOptions) -> webencodings.Encoding:
    codec = codecs.lookup(options.encoding or "utf-8")
    return webencodings.Encoding(codec.name, codec)


def decode_file(path: Path, options: ParseOptions) -> str:
    """Return the text of a file, in which every line ends in a newline."""
    with translate_read_errors(path, "text"), open_bytes(path) as file:
        text: str = webencodings.decode(file.read(), _get_encoding(options), "strict")[0]
        if "\0" in text[:_BINARY_PROBE_LENGTH]:
            raise FileError(
                f"{path}: is not UTF-8 text; if it is text at all, name its encoding, as in "
                f"{format_argument('encoding', 'utf-16-le')}"
            )
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text if text.endswith("\n") else text + "\n"


def parse_text(path: Path, text: str, options: ParseOptions) -> Batch:
    """Parse the whole `text` of a JSON or delimited file."""
    if is_json(text):
        with translate_read_errors(path, "JSON"):
            return replace(create_batch(path, parse_json_table(text), options), is_typed=False)
    layout = TextLayout.infer(path, text, options)
    return layout.create_batch(
        path, layout.parse_fields(path, text[len(layout.preamble) :]), 0, True
    )


def parse_text_files(layout: TextLayout, files: Sequence[TextFile]) -> Iterator[Batch]:
    """Parse files that share `layout` in one call, whose overhead exceeds a small file's cost."""
    indices, paths, texts = zip(*files, strict=True)
    bodies = [text[len(layout.preamble) :] for text in texts]
    if len(bodies) > 1:
        with suppress(FileError):  # the loop below raises it again, with the right path
            fields = layout.parse_fields(paths[0], "".join(bodies))
            sizes = pl.DataFrame({"file": indices, "lines": [body.count("\n") for body in bodies]})
            if len(fields) == sizes["lines"].sum():
                first_number = layout.header.data_offset + 1
                numbers = pl.int_ranges(first_number, pl.col("lines") + first_number)
                origins = sizes.filter(pl.col("lines") > 0).select("file", row=numbers)
                origins = origins.explode("row", empty_as_null=False)
                batch = Batch(paths[0], fields, origins["row"], layout.decimal, origins["file"])
                yield normalize_batch(batch, layout.header, True)
                return
    for index, path, body in zip(indices, paths, bodies, strict=True):
        yield layout.create_batch(path, layout.parse_fields(path, body), 0, True).assign_file(index)


def stream_text(path: Path, options: ParseOptions, id_column: str | None) -> Iterator[Batch]:
    """Yield a file's rows in batches. In a large file, numeric columns are parsed as numbers."""
    with translate_read_errors(path, "a table"):
        blocks = _iterate_blocks(path, options)
        start, second_block = next(blocks, "\n"), next(blocks, None)
        if second_block is None or is_json(start):
            yield parse_text(path, decode_file(path, options), options)
            return
        layout = TextLayout.infer(path, start, options)
        body, scanned_count = start[len(layout.preamble) :], 0
        dtypes = _infer_dtypes(
            layout.create_batch(path, layout.parse_fields(path, body), 0, False), id_column
        )
        # polars' scan is twice as fast as blocks, but cannot say which row is malformed.
        # So blocks resume from the first batch that has a parse error or may have a short row.
        if options.encoding is None and _is_plain_utf8(path, start):
            with suppress(pl.exceptions.PolarsError):
                for fields in _scan_fields(path, layout, dtypes, is_quoted='"' in body):
                    if not layout.has_last_fields(fields):
                        break
                    yield layout.create_batch(path, fields, scanned_count, False)
                    scanned_count += len(fields)
                else:
                    return
        row_offset = 0
        for block in chain([body, second_block], blocks):
            fields = layout.parse_fields(path, block, row_offset, dtypes)
            if row_offset + len(fields) > scanned_count:
                overlap = max(0, scanned_count - row_offset)
                yield layout.create_batch(path, fields.slice(overlap), row_offset + overlap, False)
            row_offset += len(fields)


def _iterate_blocks(path: Path, options: ParseOptions) -> Iterator[str]:
    """Yield one small block of text, and then large ones. Each ends at the end of a record."""
    newline_decoder, buffer = io.IncrementalNewlineDecoder(None, translate=True), ""
    with open_bytes(path) as file:
        chunks = chain([file.read(_HEAD_BYTES)], iter(lambda: file.read(_BLOCK_BYTES), b""))
        for text in webencodings.iter_decode(chunks, _get_encoding(options), "strict")[0]:
            buffer += newline_decoder.decode(text)
            if end := _find_last_record_end(buffer):
                yield buffer[:end]
                buffer = buffer[end:]
    if buffer := buffer + newline_decoder.decode("", final=True):
        yield buffer if buffer.endswith("\n") else buffer + "\n"


def _find_last_record_end(text: str) -> int:
    """Return the index after the last newline that is not inside quotes."""
    last_line_end = end = text.rfind("\n") + 1
    quote_count = text.count('"', 0, end) if '"' in text else 0
    for _ in range(_MAX_LINES_PER_FIELD):
        if not quote_count % 2:
            return end
        end, previous_end = text.rfind("\n", 0, end - 1) + 1, end
        quote_count -= text.count('"', end, previous_end)
    return last_line_end  # the unmatched quote is a literal one


def _is_plain_utf8(path: Path, start: str) -> bool:
    """Return True if the bytes on disk are uncompressed UTF-8, which polars can scan."""
    with path.open("rb") as file:
        on_disk = file.read(2 * _HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
    return on_disk.replace(b"\r\n", b"\n").startswith(start.encode())


def _infer_dtypes(first_batch: Batch, id_column: str | None) -> Dtypes:
    """Return the dtypes of the numeric columns. Id columns stay text."""
    return {
        column.name: dtype
        for column in first_batch.table
        if not (
            is_participant_column(column.name)
            or normalize_name(column.name) == normalize_name(id_column)
        )
        and (dtype := infer_column_type(column, first_batch.decimal).dtype).is_numeric()
    }


def _scan_fields(
    path: Path, layout: TextLayout, dtypes: Dtypes, is_quoted: bool
) -> Iterator[pl.DataFrame]:
    scan = pl.scan_csv(
        path.absolute(),
        has_header=False,
        separator=layout.separator,
        quote_char='"' if is_quoted else None,
        skip_lines=layout.preamble.count("\n"),
        glob=False,
        schema=layout.get_schema(dtypes),
        null_values="NA",
        decimal_comma=layout.has_decimal_comma,
    )
    return scan.collect_batches(chunk_size=max(1, _FIELDS_PER_BATCH // len(layout.header.names)))
