"""An installed R package with clobe's API, called through rpy2."""

import math
import warnings
import weakref
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from rpy2 import rinterface
from torch import Tensor

from pyclobe import BrutesResult, GDistanceResult, OrderingsResult, PatternSet, PatternsResult
from pyclobe.data.frames import to_value_table, to_values
from pyclobe.ordinal.pattern_set import Patterns
from pyclobe.ordinal.rule import Thresholds, to_rule
from pyclobe.utils.types import Numbers, Ordering, PathLike, Table
from pyclobe.utils.validation import to_tensor
from pyclobe_rcompat.convert.inbound import from_plain
from pyclobe_rcompat.convert.outbound import to_plain, to_r
from pyclobe_rcompat.convert.sexp import from_sexp, to_sexp

CLOBE_VERSION = "0.8.0"

_DEFAULTS = {
    "ordering": "semiorder",
    "method": "kemeny",
    "xtdo": False,
    "levels": math.inf,
    "return_matrices": True,
    "return_permutations": False,
    "threads": -1,
}

# The package runs in an R process of its own. One that embeds Python, as pyclobe's front end does,
# could not share this process, and one that crashes does not take the check with it.
_START = rinterface.evalr("""
function() {
  previous <- options(socketOptions = "no-delay")
  on.exit(options(previous))
  option <- shQuote("options(socketOptions='no-delay')")
  parallel::makePSOCKcluster(1, rscript_args = c("-e", option))
}""")

_CALL = rinterface.evalr("""
function(worker, f, arguments) {
  capture_outcome <- function(f, arguments) {
    warnings <- character()
    record_warning <- function(w) {
      warnings <<- c(warnings, conditionMessage(w))
      invokeRestart("muffleWarning")
    }
    outcome <- tryCatch(
      list(withCallingHandlers(do.call(f, arguments), warning = record_warning), NULL),
      error = function(e) list(NULL, conditionMessage(e))
    )
    c(outcome, list(warnings))
  }
  environment(capture_outcome) <- globalenv()
  parallel::clusterCall(worker, capture_outcome, f, arguments)[[1]]
}""")

# A package that is not clobe states in its DESCRIPTION which clobe it follows.
_LOAD = rinterface.evalr("""
function(package, library) {
  namespace <- loadNamespace(package, lib.loc = c(library, .libPaths()))
  path <- getNamespaceInfo(namespace, "path")
  if (length(library) && normalizePath(dirname(path)) != normalizePath(library))
    stop("it is not in ", library, " but in ", dirname(path))
  fields <- read.dcf(file.path(path, "DESCRIPTION"), c("Version", "Config/clobe/version"))
  c(as.vector(fields), R.version.string)
}""")

# Some builds of brutes always list the matrices.
_RUN = rinterface.evalr("""
function(package, name, arguments) {
  f <- getExportedValue(package, name)
  if (is.null(arguments$return_matrices) || "return_matrices" %in% names(formals(f)))
    return(do.call(f, arguments))
  arguments$return_matrices <- NULL
  replace(do.call(f, arguments), "inequality_matrices", list(NULL))
}""")

_STOP = rinterface.evalr("function(worker) try(parallel::stopCluster(worker), silent = TRUE)")


class RClobe:
    """The R package clobe behind pyclobe's nine functions, so one test body runs on either.

    R's errors are raised as `ValueError`, and its warnings as `UserWarning`.

    Args:
        package: The name of an installed R package with the API of clobe 0.8.0.
        library: The R library that holds it, if R would not find it.

    Raises:
        ImportError: If R cannot load the package, or it has another version.
    """

    def __init__(self, package: str = "clobe", library: PathLike | None = None) -> None:
        self._worker = _START()
        weakref.finalize(self, _STOP, self._worker)
        try:
            result = self._call(_LOAD, {"package": package, "library": library and str(library)})
        except ValueError as error:
            raise ImportError(f"R cannot load the package {package!r}: {error}") from None
        self.package = package
        self.version, clobe_version, self.r_version = result
        if (clobe_version or self.version).split(".")[:3] != CLOBE_VERSION.split("."):
            raise ImportError(
                f"the R package {package!r} is version {self.version}, but pyclobe follows clobe "
                f"{CLOBE_VERSION}; other versions have other rules"
            )

    def call(self, function: str, arguments: dict[str, Any]) -> Any:
        """Call a function under R's conventions. Defaults are not passed, as builds differ."""
        explicit_arguments = {
            name: value
            for name, value in arguments.items()
            if value is not None
            and not (name in _DEFAULTS and np.ravel(value).tolist() == [_DEFAULTS[name]])
        }
        return self._call(
            _RUN, {"package": self.package, "name": function, "arguments": explicit_arguments}
        )

    def _call(self, function: Any, arguments: dict[str, Any]) -> Any:
        reply = _CALL(self._worker, function, to_sexp(to_plain(arguments)))
        value, error, messages = from_sexp(reply)
        for message in messages:
            warnings.warn(message, stacklevel=4)
        if error is not None:
            raise ValueError(error[0])
        return value

    def _run(self, function: str, **arguments: Any) -> Any:
        for name, value in arguments.items():
            if name == "thresholds":
                rule = to_rule(0.0 if value is None else value)
                if rule.inclusive:
                    raise ValueError("clobe 0.8.0 has no inclusive rule")
                arguments[name] = np.array([rule.upper, rule.lower])
                arguments["ordering"] = "weak" if rule.ordering == "weak" else arguments["ordering"]
            elif not isinstance(value, str | bool | None):
                arguments[name] = _to_float_array(value, name)
        return from_plain(self.call(function, arguments))

    def imac(
        self,
        values: Numbers | Table,
        thresholds: Thresholds = None,
        ordering: Ordering = "semiorder",
    ) -> Tensor:
        """As `pyclobe.imac`. R takes one result at a time."""
        numbers = to_values(values, "values")
        k = numbers.shape[-1]
        matrices = torch.empty(*numbers.shape, k, dtype=torch.float64)
        for row, matrix in zip(numbers.reshape(-1, k), matrices.view(-1, k, k), strict=True):
            matrix[:] = self._run(
                "imac", probabilities=row, thresholds=thresholds, ordering=ordering
            )
        return matrices

    def patterns(
        self, data: Numbers | Table, thresholds: Thresholds = None, ordering: Ordering = "semiorder"
    ) -> PatternsResult:
        """As `pyclobe.patterns`."""
        table = to_value_table(data, "data")
        result: PatternsResult = self._run(
            "patterns", data=table.values, thresholds=thresholds, ordering=ordering
        )
        named = replace(result.data, schema=replace(result.data.schema, stimuli=table.stimuli))
        return PatternsResult(named, frequencies=result.frequencies, pattern=result.pattern)

    def gdistance(
        self,
        human: Patterns,
        model: Patterns,
        universal: int | PatternSet,
        weight: float = 0.5,
        frequencies: Numbers | None = None,
    ) -> GDistanceResult:
        """As `pyclobe.gdistance`, with a number as `universal` and no alignment by name."""
        result: GDistanceResult = self._run(
            "gdistance",
            human=to_r(human),
            model=to_r(model),
            universal=universal.n if isinstance(universal, PatternSet) else universal,
            weight=weight,
            frequencies=getattr(human, "frequencies", None) if frequencies is None else frequencies,
            xtdo=True,
        )
        return result

    def pattern_distance(
        self, x: Patterns, y: Patterns | None = None, method: str = "kemeny"
    ) -> Tensor:
        """As `pyclobe.pattern_distance`, with no alignment by name."""
        distances: Tensor = self._run(
            "pattern_distance", x=to_r(x), y=None if y is None else to_r(y), method=method
        )
        return distances

    def orderings(self, length: int, ordering: Ordering = "semiorder") -> OrderingsResult:
        """As `pyclobe.orderings`."""
        result: OrderingsResult = self._run("orderings", length=length, ordering=ordering)
        return result

    def brutes(
        self,
        dependent: Numbers,
        length: int,
        thresholds: Thresholds = None,
        ordering: Ordering = "semiorder",
        *,
        return_matrices: bool = True,
        return_permutations: bool = False,
    ) -> BrutesResult:
        """As `pyclobe.brutes`, with one scale."""
        result: BrutesResult = self._run(
            "brutes",
            dependent=dependent,
            length=length,
            thresholds=thresholds,
            ordering=ordering,
            return_matrices=return_matrices,
            return_permutations=return_permutations,
        )
        return result

    def stirling2(self, n: int, k: int) -> int:
        """As `pyclobe.stirling2`, but rounded to a double."""
        return int(self._run("stirling2", n=n, k=k))

    def fubini(self, k: int, levels: float | None = None) -> int:
        """As `pyclobe.fubini`, but rounded to a double."""
        return int(self._run("fubini", k=k, levels=levels))

    def semiorders(self, k: int) -> int:
        """As `pyclobe.semiorders`, but rounded to a double."""
        return int(self._run("semiorders", k=k))


def _to_float_array(value: Any, name: str) -> np.ndarray:
    return to_tensor(value, name).double().numpy(force=True)
