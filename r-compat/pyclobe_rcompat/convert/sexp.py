"""Conversion between rpy2's objects and the representation of `r_values`. Importing it starts R."""

from typing import Any

import numpy as np
import rpy2.robjects  # noqa: F401 (it starts R)
from rpy2 import rinterface

from pyclobe.io.formats.r_values import NA_INTEGER, apply_attributes, split_attributes
from pyclobe.utils.validation import create_writable_view

_TYPES = rinterface.RTYPES


def from_sexp(sexp: Any) -> Any:
    """Convert an R object to the representation of `r_values`. Arrays may share R's memory."""
    if sexp.typeof == _TYPES.NILSXP:
        return None
    if sexp.typeof not in (
        _TYPES.VECSXP,
        _TYPES.STRSXP,
        _TYPES.REALSXP,
        _TYPES.INTSXP,
        _TYPES.LGLSXP,
    ):
        return sexp
    attributes = {name: from_sexp(sexp.do_slot(name)) for name in sexp.list_attrs()}
    if sexp.typeof == _TYPES.VECSXP:
        items = [from_sexp(item) for item in rinterface.ListSexpVector(sexp)]
        names = list(attributes.get("names", []))
        if "names" in attributes and len(set(names)) == len(names):
            return apply_attributes(dict(zip(names, items, strict=True)), attributes)
        if "data.frame" in attributes.get("class", []):
            raise ValueError(f"the data frame repeats a column name: {names}")
        return items
    shape = attributes.get("dim", [-1])
    return apply_attributes(_convert_vector(sexp).reshape(tuple(shape), order="F"), attributes)


def _view_memory(vector: Any, dtype: type) -> np.ndarray:
    """Return a flat view of an R vector, which keeps R from collecting it."""
    if not len(vector):
        return np.empty(0, dtype)
    return create_writable_view(np.asarray(vector.memoryview()).ravel("F"), vector)


def _convert_vector(sexp: Any) -> np.ndarray:
    if sexp.typeof == _TYPES.STRSXP:
        texts = rinterface.StrSexpVector(sexp)
        return np.array([None if t is rinterface.NA_Character else t for t in texts], object)
    if sexp.typeof == _TYPES.REALSXP:
        return _view_memory(rinterface.FloatSexpVector(sexp), np.float64)
    is_integer = sexp.typeof == _TYPES.INTSXP
    vector = (rinterface.IntSexpVector if is_integer else rinterface.BoolSexpVector)(sexp)
    codes = _view_memory(vector, np.int32)
    values, missing = codes if is_integer else codes != 0, codes == NA_INTEGER
    return np.ma.array(values, mask=missing) if missing.any() else values


def to_sexp(value: Any) -> Any:
    """Convert a value in the representation of `r_values` to an R object."""
    content, attributes = split_attributes(value)
    if content is None:
        return rinterface.NULL
    if isinstance(content, list):
        sexp = rinterface.ListSexpVector([to_sexp(item) for item in content])
    elif content.dtype.kind in "UO":
        texts = content.tolist()
        sexp = rinterface.StrSexpVector(
            [rinterface.NA_Character if t is None else t for t in texts]
        )
    elif content.dtype.kind == "f":
        sexp = rinterface.FloatSexpVector.from_memoryview(np.ascontiguousarray(content).data)
    else:
        codes = np.ascontiguousarray(np.ma.filled(content.astype(np.int32), NA_INTEGER))
        sexp = rinterface.IntSexpVector.from_memoryview(codes.data)
        if content.dtype.kind == "b":
            sexp = rinterface.baseenv["as.logical"](sexp)
    for name, attribute in attributes.items():
        if name in ("class", "row.names"):  # these also set flags on the object
            sexp = rinterface.baseenv["attr<-"](sexp, name, to_sexp(attribute))
        else:
            sexp.do_slot_assign(name, to_sexp(attribute))
    return sexp
