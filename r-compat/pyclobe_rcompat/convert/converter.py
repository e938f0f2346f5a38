"""The rpy2 converter. Importing this module starts R."""

import numpy as np
import polars as pl
from rpy2 import rinterface, robjects
from torch import Tensor

from pyclobe import GDistanceResult, PatternSet
from pyclobe_rcompat.convert.inbound import from_plain
from pyclobe_rcompat.convert.outbound import to_plain
from pyclobe_rcompat.convert.sexp import from_sexp, to_sexp

converter = robjects.conversion.Converter("pyclobe", template=robjects.default_converter)
"""Converts inside `with converter.context():`, and changes nothing outside it."""

for _type in (Tensor, np.ndarray, PatternSet, GDistanceResult, pl.DataFrame, pl.Series, dict, int):
    converter.py2rpy.register(_type, lambda value: to_sexp(to_plain(value)))
for _type in (
    rinterface.FloatSexpVector,
    rinterface.IntSexpVector,
    rinterface.BoolSexpVector,
    rinterface.ListSexpVector,
):
    converter.rpy2py.register(_type, lambda sexp: from_plain(from_sexp(sexp)))
