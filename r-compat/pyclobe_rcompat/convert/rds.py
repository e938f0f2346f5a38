"""Writing of .rds files, without R."""

from dataclasses import replace
from typing import Any

from pyclobe.io.files import write_atomically
from pyclobe.io.formats.r_values import split_attributes
from pyclobe.utils.types import PathLike
from pyclobe_rcompat.convert.outbound import to_plain


def write_rds(path: PathLike, value: object) -> None:
    """Save tensors, results, polars frames, or lists and dicts of them, for R's `readRDS`.

    Args:
        path: The .rds file. If the write fails, any file already there is left as it was.
        value: What to save.

    Returns:
        Nothing.

    Examples:
        >>> import pyclobe as pc, pyclobe_rcompat as rc
        >>> rc.write_rds("semiorders.rds", pc.orderings(3))
        >>> rc.read_rds("semiorders.rds").n
        19
    """
    import rdata
    from rdata.conversion.to_r import ConverterFromPythonToR, build_r_object
    from rdata.parser import RObjectType

    converter = ConverterFromPythonToR()

    def build_node(plain: Any) -> Any:
        content, attributes = split_attributes(plain)
        if isinstance(content, list):
            node = build_r_object(RObjectType.VEC, value=[build_node(item) for item in content])
        else:
            node = converter.convert_to_r_object(content)
        if not attributes:
            return node
        info = replace(node.info, attributes=True, object="class" in attributes)
        return replace(node, info=info, attributes=converter.convert_to_r_attributes(attributes))

    contents = replace(converter.convert_to_r_data(None), object=build_node(to_plain(value)))
    with write_atomically(path) as temporary_path:
        rdata.unparser.unparse_file(temporary_path, contents, file_type="rds", compression="gzip")
