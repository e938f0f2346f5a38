"""R's .rds and .RData files, read without R. Objects are converted on demand."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyclobe.errors import FileError
from pyclobe.io.files import translate_read_errors
from pyclobe.io.formats.r_values import apply_attributes
from pyclobe.utils.messages import format_argument
from pyclobe.utils.types import PathLike

_LATIN_1, _UTF_8 = 4, 8  # the flags of an R string


@dataclass(frozen=True)
class RFile:
    """A parsed file. `objects` maps a workspace's names, or "" in an .rds file, to nodes."""

    path: PathLike
    objects: dict[str, Any]
    encoding: str

    def walk(self) -> Iterator[tuple[str, Any]]:
        """Yield every object and nested list item, with a name such as `study$trials`."""

        def walk_node(name: str, node: Any) -> Iterator[tuple[str, Any]]:
            yield name, node
            if node.info.type.name == "VEC" and not self.is_data_frame(node):
                for i, (key, item) in enumerate(self.list_items(node), 1):
                    yield from walk_node(f"{name}${key or i}".lstrip("$"), item)

        for name, node in self.objects.items():
            yield from walk_node(name, node)

    def list_items(self, node: Any) -> list[tuple[str | None, Any]]:
        """Return the names and unconverted items of a list node."""
        names = self.get_attribute(node, "names")
        return list(
            zip([None] * len(node.value) if names is None else names, node.value, strict=True)
        )

    def get_attribute(self, node: Any, name: str) -> Any:
        """Return the converted attribute `name` of `node`, or None."""
        attributes = _read_pairlist(node.attributes)
        return self.convert(attributes[name]) if name in attributes else None

    def is_data_frame(self, node: Any) -> bool:
        """Return True if `node` is a data frame."""
        classes = self.get_attribute(node, "class")
        return classes is not None and "data.frame" in classes

    def convert(self, node: Any) -> Any:
        """Convert `node` as `r_values` describes. An unsupported type becomes None."""
        kind = node.info.type.name
        if kind not in ("VEC", "STR", "REAL", "INT", "LGL"):
            return None
        attribute_names = (
            "class",
            "levels",
            "dimnames",
            "row.names",
            "na_values",
            "na_range",
            "dim",
        )
        attribute_nodes = _read_pairlist(node.attributes)
        attributes = {
            name: self.convert(attribute_nodes[name])
            for name in attribute_names
            if name in attribute_nodes
        }
        if kind == "VEC":
            items = [(name, self.convert(item)) for name, item in self.list_items(node)]
            name_counts = Counter(name for name, _ in items)
            if not self.is_data_frame(node) and (
                "names" not in attribute_nodes or len(name_counts) < len(items)
            ):
                return [item for _, item in items]
            named = {
                n if name_counts[n] == 1 else f"{n} ({i})": v for i, (n, v) in enumerate(items, 1)
            }
            return apply_attributes(named, attributes)
        vector = (
            np.array([self._decode_string(c) for c in node.value], object)
            if kind == "STR"
            else node.value
        )
        return apply_attributes(vector.reshape(attributes.get("dim", -1), order="F"), attributes)

    def _decode_string(self, node: Any) -> str | None:
        flags = node.info.gp
        encoding = "utf-8" if flags & _UTF_8 else "cp1252" if flags & _LATIN_1 else self.encoding
        try:
            return None if node.value is None else str(node.value.decode(encoding))
        except UnicodeDecodeError:
            raise FileError(
                f"{self.path}: has text, {node.value[:30]!r}, whose encoding R did not record; "
                f"name it, as in {format_argument('encoding', 'windows-1252')}"
            ) from None


def _read_pairlist(node: Any) -> dict[str, Any]:
    """Return the items of a pairlist by tag."""
    items = {}
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag.referenced_object or node.tag
        items[symbol.value.value.decode(errors="replace")], node = node.value
    return items


def open_r_file(path: PathLike, encoding: str | None = None) -> RFile:
    """Parse a file of R objects."""
    from pyclobe.io.formats.r_parser import parse_r_data

    with translate_read_errors(path, "an R data file"):
        parsed, is_workspace = parse_r_data(Path(path).read_bytes())
    native = (parsed.extra.encoding or "").lower()
    is_single_byte = native.startswith(("cp", "iso", "latin"))
    objects = _read_pairlist(parsed.object) if is_workspace else {"": parsed.object}
    return RFile(path, objects, encoding or (native if is_single_byte else "utf-8"))
