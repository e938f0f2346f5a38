"""Forecasts of the patterns not yet seen."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaln

from pyclobe.forecasting.discovery import Discovery
from pyclobe.forecasting.posterior import MAX_RARE_COUNT, fit_rare_patterns
from pyclobe.ordinal.pattern_set import PartitioningResult, PatternSet, to_pattern_set
from pyclobe.ordinal.universal_set import Universal, get_universal_size, to_universal
from pyclobe.plots.frequencies import draw_discovery_curve
from pyclobe.utils.docstrings import expand_docstring
from pyclobe.utils.messages import format_value
from pyclobe.utils.types import Numbers
from pyclobe.utils.validation import to_tensor, validate_integer, validate_proportion

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 10**18


class NewPatterns(NamedTuple):
    """An expected number of new patterns, and an interval for the number that will be found."""

    expected: float
    low: int
    high: int


@dataclass(frozen=True, repr=False)
class Forecast:
    """The result of `forecast`.

    Attributes:
        rows: The number of people or model runs so far.
        patterns: The number of distinct patterns among them.
        unseen: The chance that the next row shows a new pattern.
        unseen_interval: An interval for that chance.
        good_turing: The same chance by Good and Turing's estimate: patterns seen once, per row.
        level: The level of the intervals.
        universal: The number of possible patterns, if given.
        method: Which fit the forecast used, in words.
    """

    rows: int
    patterns: int
    unseen: float
    unseen_interval: tuple[float, float]
    good_turing: float
    level: float
    universal: int | None
    method: str
    fits: tuple[Discovery, ...] = field(compare=False)  # the first gives the estimates
    count_values: np.ndarray = field(compare=False)
    count_frequencies: np.ndarray = field(compare=False)

    def new_patterns(self, m: int) -> NewPatterns:
        """How many new patterns `m` more rows would show.

        Args:
            m: The number of further people or model runs.

        Returns:
            The `expected` number, and an interval from `low` to `high`.
        """
        if (m := validate_integer(m, "m")) > _MAX_ROWS:
            raise ValueError(f"m is {m}, past the limit of {_MAX_ROWS:.0e} rows")
        if not (m and self.fits):
            return NewPatterns(0.0, 0, 0)
        tail, expected = (1 - self.level) / 2, self.fits[0].compute_expected_new(m)
        low = min(int(expected), *(fit.compute_new_quantile(m, tail) for fit in self.fits))
        high = max(
            math.ceil(expected), *(fit.compute_new_quantile(m, 1 - tail) for fit in self.fits)
        )
        return NewPatterns(expected, low, high)

    def rows_needed(self, coverage: float) -> int | float:
        """How many more rows until a row is expected to show a known pattern with this chance.

        Args:
            coverage: That chance, such as 0.9.

        Returns:
            0 if that is so already, and `math.inf` if it takes more than 1e18 rows.
        """
        allowed = 1 - validate_proportion(coverage, "coverage")
        if self.unseen <= allowed:
            return 0
        if not allowed or self.fits[0].compute_unseen_mass(_MAX_ROWS) > allowed:
            return math.inf
        low, high = 0, _MAX_ROWS
        while high - low > 1:
            m = max(low + 1, math.isqrt(low * high))
            low, high = (m, high) if self.fits[0].compute_unseen_mass(m) > allowed else (low, m)
        return high

    def curve(self, m: int | None = None, points: int = 25) -> pl.DataFrame:
        """The discovery curve: distinct patterns against rows.

        Args:
            m: How many rows to look ahead. By default, as many as there are.
            points: The most points on each part of the curve.

        Returns:
            Up to `points` rows of each `kind`. "observed" has the mean number of `patterns` in
            that many of the `rows`, over all their orders. "extrapolated" has the forecast, with
            its interval from `low` to `high`.
        """
        m = validate_integer(self.rows if m is None else m, "m")
        points = validate_integer(points, "points", 1)
        table: list[tuple[object, ...]] = []
        for rows in sorted(
            {1, *(-(-self.rows * i**2 // points**2) for i in range(2, points)), self.rows}
        ):
            table.append((rows, self._compute_rarefaction(rows), None, None, "observed"))
        for more in sorted({m * i // points for i in range(1, points + 1)} - {0}):
            forecast = (self.patterns + new for new in self.new_patterns(more))
            table.append((self.rows + more, *forecast, "extrapolated"))
        schema = {"rows": int, "patterns": float, "low": int, "high": int, "kind": str}
        return pl.DataFrame(table, schema, orient="row")

    def _compute_rarefaction(self, rows: int) -> float:
        can_miss = self.count_values <= self.rows - rows
        sizes = self.count_values[can_miss]
        # The hypergeometric probability that a subsample has no row of a pattern.
        missing = betaln(self.rows + 1 - sizes, sizes) - betaln(self.rows - rows + 1 - sizes, sizes)
        return self.patterns - float(np.exp(missing) @ self.count_frequencies[can_miss])

    @expand_docstring
    def plot(self, ax: Axes | None = None, *, m: int | None = None, legend: bool = True) -> Axes:
        """The discovery curve.

        Args:
            ax: {ax}
            m: How many rows to look ahead. By default, as many as there are.
            legend: {legend}

        Returns:
            The Axes.
        """
        return draw_discovery_curve(self.curve(m), self.level, ax, legend)

    def __repr__(self) -> str:
        new, (low, high) = self.new_patterns(self.rows), self.unseen_interval
        return (
            f"{self.rows} rows show {self.patterns} patterns; {self.level:.0%} intervals\n"
            f"Chance that the next row is new: {self.unseen:.3g} ({low:.3g} to {high:.3g})\n"
            f"The same, by Good and Turing: {self.good_turing:.3g}\n"
            f"New patterns expected from {self.rows} more rows: {new.expected:.1f} "
            f"({new.low} to {new.high})\nMethod: {self.method}"
        )


def forecast(
    found: PatternSet | Numbers, *, universal: Universal | None = None, level: float = 0.95
) -> Forecast:
    """Have enough people been tested? Have enough random runs of a model been made?

    The rows must be independent draws. The counts of a search, which seeks out new patterns, are
    not, and are rejected.

    Args:
        found: A pattern set with counts, or the count of each pattern.
        universal: The number of possible patterns, or the set of them. No forecast then passes it.
        level: The level of the intervals.

    Returns:
        A `Forecast`.

    Examples:
        >>> import pyclobe as pc
        >>> outlook = pc.forecast([40, 12, 5, 2, 2, 1, 1, 1])
        >>> outlook.rows, outlook.patterns, outlook.good_turing
        (64, 8, 0.046875)
        >>> round(outlook.unseen, 2), round(outlook.new_patterns(64).expected)
        (0.05, 2)
    """
    sizes, repeats = np.unique(_extract_counts(found), return_counts=True)
    rows, patterns = int(sizes @ repeats), int(repeats.sum())
    if not 0 < (level := validate_proportion(level, "level")) < 1:
        raise ValueError(f"level must be above 0 and below 1, got {level}")
    size = None if universal is None else get_universal_size(to_universal(universal))
    if size is not None and size < patterns:
        raise ValueError(f"universal is {size}, but {patterns} patterns were seen")

    fits: tuple[Discovery, ...] = ()
    unseen, interval, method = 0.0, (0.0, 0.0), "none, as every possible pattern has been seen"
    if size != patterns:
        fits, tail = fit_rare_patterns(sizes, repeats, size), (1 - level) / 2
        unseen = fits[0].compute_unseen_mass()
        method = f"a fit to the rare patterns, seen up to {MAX_RARE_COUNT} times"
        low = min(unseen, *(fit.compute_unseen_quantile(tail) for fit in fits))
        interval = low, max(unseen, *(fit.compute_unseen_quantile(1 - tail) for fit in fits))
    good_turing = int(repeats[sizes == 1].sum()) / rows
    return Forecast(
        rows, patterns, unseen, interval, good_turing, level, size, method, fits, sizes, repeats
    )


def _extract_counts(found: PatternSet | Numbers) -> np.ndarray:
    found = to_pattern_set(found, "found") if isinstance(found, PartitioningResult) else found
    if isinstance(found, PatternSet) and not found.independent:
        raise ValueError(
            "these counts come from a search, which seeks out rare patterns, so they are not "
            "independent draws; forecast from the patterns of randomly drawn parameters"
        )
    if isinstance(found, PatternSet) and found.counts is None:
        raise ValueError("found has no counts, and a forecast needs them")
    values = found.counts if isinstance(found, PatternSet) else found
    counts = to_tensor(values, "found").double().squeeze().numpy(force=True)
    is_whole = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    if counts.ndim > 1 or not is_whole.all() or not counts.any():
        raise ValueError(
            "found must be the result of patterns(), or how often each pattern was seen; "
            f"got {format_value(counts.ravel()[:9].tolist())}"
        )
    return np.asarray(counts[counts > 0], np.int64)
