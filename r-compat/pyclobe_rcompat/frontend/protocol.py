"""The protocol between the R package and Python. `R/python.R` implements the other side.

Both sides use the representation of `r_values`. reticulate converts bare vectors, arrays and lists.
Any other value is a list of `.value`, `.attributes` and `.missing`, the indices of its NAs.
"""

from typing import Any

import numpy as np

from pyclobe.io.formats.r_values import Attributed, apply_attributes, split_attributes

_TYPES = {"double": np.float64, "integer": np.int32, "logical": np.bool_, "character": object}


def decode_message(value: Any) -> Any:
    """Decode a value from R. A bare vector is a Python number, string or list."""
    if not isinstance(value, dict):
        return value
    attributes = {name: decode_message(item) for name, item in (value[".attributes"] or {}).items()}
    content, names = value[".value"], attributes.pop("names", None)
    names = None if names is None else np.ravel(names).tolist()
    attributes = {n: a if n == "dimnames" else np.atleast_1d(a) for n, a in attributes.items()}
    if value[".type"] == "list":
        items = list(map(decode_message, content))
        if names is None or not (all(names) and len(set(names)) == len(names)):
            if "data.frame" in attributes.get("class", []):
                raise ValueError(f"the data frame repeats a column name, or lacks one: {names}")
            return items
        if "data.frame" in attributes.get("class", []):  # its columns stay vectors, however short
            pairs = zip(content, items, strict=True)
            items = [
                i if raw is None or isinstance(raw, dict) else np.atleast_1d(i) for raw, i in pairs
            ]
        return apply_attributes(dict(zip(names, items, strict=True)), attributes)
    vector: Any = np.atleast_1d(np.asarray(content, _TYPES[value[".type"]]))
    if len(missing := np.ravel(value[".missing"]).astype(int) - 1):
        vector = vector if vector.dtype == object else np.ma.array(vector)
        indices = np.unravel_index(missing, vector.shape, "F")
        vector[indices] = None if vector.dtype == object else np.ma.masked
    plain = apply_attributes(vector, attributes)
    return Attributed(plain, {"names": names}) if names and plain is vector else plain


def encode_message(value: Any) -> Any:
    """Encode a plain value for R."""
    if isinstance(value, np.ndarray) and type(value) is np.ndarray and value.dtype.kind in "fib":
        return value.item() if value.shape == (1,) else value
    if value is None or isinstance(value, bytearray):
        return value
    if isinstance(value, dict):
        return {name: encode_message(item) for name, item in value.items()}
    content, attributes = split_attributes(value)
    missing: Any = np.zeros(0, bool)
    if isinstance(content, list):
        content = list(map(encode_message, content))
    elif isinstance(content, np.ndarray) and content.dtype.kind in "UO":
        missing = np.array([text is None for text in content], bool)
        content = content.astype(str)
    elif isinstance(content, np.ndarray):
        missing, content = np.ma.getmaskarray(content), np.ma.filled(content)
    return {
        ".value": content,
        ".attributes": {name: encode_message(item) for name, item in attributes.items()},
        ".missing": np.flatnonzero(missing) + 1.0,
    }
