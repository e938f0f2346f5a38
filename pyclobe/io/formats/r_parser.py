"""rdata's parser of R's serialization format, with the node types that rdata 1.1 misreads."""

import bz2
import gzip
import lzma
import math
import os
import struct
from compression import zstd
from functools import partial

import numpy as np
from rdata import parser
from rdata.parser import RData, RObject, RObjectInfo, RObjectType
from rdata.parser._parser import BYTECODE_SPECIAL_SET, AltRepConstructor
from rdata.parser._xdr import ParserXDR

_DECOMPRESSORS = {
    b"\x1f\x8b": gzip.decompress,
    b"BZ": bz2.decompress,
    b"\xfd7": lzma.decompress,
    b"\x28\xb5": zstd.decompress,
}
# The type codes of serialize.c in R's source.
_WEAK_REFERENCE, _RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND_VALUE = 23, 24, 248, 250, 252
_SKIPPED_TYPES = (_WEAK_REFERENCE, _RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND_VALUE)
_HAS_ATTRIBUTES = 1 << 9
_NA_PAYLOAD = 1954  # the low word of the NaN that is R's NA_real_


def parse_r_data(data: bytes) -> tuple[RData, bool]:
    """Parse an R data file. The flag is true for a workspace, and false for an .rds file."""
    content = _DECOMPRESSORS.get(data[:2], bytes)(data)
    is_workspace = content.startswith(b"RD")
    content = content[5:] if is_workspace else content
    constructors: dict[bytes, AltRepConstructor] = {
        **parser.DEFAULT_ALTREP_MAP,
        b"compact_intseq": partial(_expand_sequence, RObjectType.INT, np.int32),
        b"compact_realseq": partial(_expand_sequence, RObjectType.REAL, np.float64),
        b"deferred_string": _expand_deferred_strings,
        b"wrap_list": parser.DEFAULT_ALTREP_MAP[b"wrap_real"],
    }
    if not content.startswith(b"X\n"):  # ASCII, as saved with ascii = TRUE
        parsed = parser.parse_data(content, extension=".rds", altrep_constructor_dict=constructors)
        return parsed, is_workspace
    body = memoryview(content)[2:]
    binary_parser = _BinaryParser(body, expand_altrep=True, altrep_constructor_dict=constructors)
    return binary_parser.parse_all(), is_workspace


class _BinaryParser(ParserXDR):
    """Reads as NULL the nodes that hold no data, and that rdata rejects."""

    def parse_int(self) -> int:
        return struct.unpack(">i", self.file.read(4))[0]  # type: ignore[no-any-return]

    def parse_R_object(
        self,
        reference_list: list[RObject] | None = None,
        bytecode_rep_list: list[RObject | None] | None = None,
        info_int: int | None = None,
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int is None or RObjectType(info_int) not in BYTECODE_SPECIAL_SET:
            if (flags := self.parse_int()) & 0xFF in _SKIPPED_TYPES:
                return self._skip_node(flags, references)
            self.file.seek(-4, os.SEEK_CUR)
        return super().parse_R_object(references, bytecode_rep_list, info_int)

    def _skip_node(self, flags: int, references: list[RObject]) -> RObject:
        node, type_code = RObject(_create_info(RObjectType.NILVALUE), None, None), flags & 0xFF
        if type_code == _RAW:
            self.file.seek(self.parse_int(), os.SEEK_CUR)
        if type_code == _PACKAGE:
            self.parse_int()  # always 0
            self._parse_vector_value(references)
        if type_code in (_PACKAGE, _WEAK_REFERENCE):
            references.append(node)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return node


def _create_info(node_type: RObjectType) -> RObjectInfo:
    return RObjectInfo(node_type, object=False, attributes=False, tag=False, gp=0, reference=0)


def _expand_sequence(
    node_type: RObjectType, dtype: type, state: RObject
) -> tuple[RObjectInfo, np.ndarray]:
    length, start, step = state.value
    return _create_info(node_type), (start + step * np.arange(int(length))).astype(dtype)


def _expand_deferred_strings(state: RObject) -> tuple[RObjectInfo, list[RObject]]:
    """Evaluate a call to `as.character` that R stored as its numbers and `scipen` option."""
    numbers, scipen = state.value[0].value, int(state.value[1].value[0])
    if numbers.dtype.kind == "i":
        texts = [None if number is None else str(number) for number in numbers.tolist()]
    else:
        is_na = np.isnan(numbers) & (numbers.view(np.uint64) % 2**32 == _NA_PAYLOAD)
        pairs = zip(numbers.tolist(), is_na.tolist(), strict=True)
        texts = [None if missing else _format_double(number, scipen) for number, missing in pairs]
    info = _create_info(RObjectType.CHAR)
    nodes = [RObject(info, text and text.encode(), None) for text in texts]
    return _create_info(RObjectType.STR), nodes


def _format_double(number: float, scipen: int) -> str:
    """Use 15 significant digits, in fixed notation unless that is over `scipen` digits wider."""
    if not math.isfinite(number):
        return str(number).replace("nan", "NaN").replace("inf", "Inf")
    mantissa, exponent = f"{number + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").removesuffix(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{number + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + scipen else scientific
