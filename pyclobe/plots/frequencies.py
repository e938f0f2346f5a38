"""Plots of how often patterns occur."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyclobe.plots.style import (
    BLUE,
    COLORS,
    PALE,
    LegendEntries,
    add_legend,
    assign_model_styles,
    format_name,
    prepare_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _prepare_pattern_axes(labels: Sequence[str], ax: Axes | None) -> Axes:
    """Return Axes with a row per pattern, and the proportion of people on the x axis."""
    ax = prepare_axes(ax, height=1.8 + 0.4 * len(labels))
    ax.set_yticks(np.arange(len(labels)), [format_name(label, 28) for label in labels])
    ax.set(ylim=(len(labels) - 0.4, -0.6), xlabel="Share of people")
    ax.xaxis.set_major_formatter(lambda proportion, _: f"{100 * proportion:g}%")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


def draw_frequencies(
    labels: Sequence[str],
    proportions: np.ndarray,
    is_predicted: Mapping[str, np.ndarray],
    ax: Axes | None,
    legend: bool,
) -> Axes:
    """Draw a bar per pattern, and a column of markers per model."""
    from matplotlib.ticker import MaxNLocator

    ax = _prepare_pattern_axes(labels, ax)
    rows, x_max, step = np.arange(len(labels)), max(proportions) * 1.03, max(proportions) * 0.13
    ax.barh(rows, proportions, 0.65, color="#999999")
    entries: LegendEntries = []
    styles = assign_model_styles(is_predicted)
    for i, (name, mask) in enumerate(is_predicted.items()):
        x, style = np.full(len(rows), (i - len(is_predicted)) * step), styles[name]
        ax.plot(x[~mask], rows[~mask], ".", color=PALE)
        marks = ax.plot(x[mask], rows[mask], style["marker"], color=style["color"])[0]
        entries.append((marks, name))
    ax.set_xticks([t for t in MaxNLocator(3).tick_values(0, x_max) if 0 <= t <= x_max])
    ax.set_xlim(-(len(is_predicted) + 0.6) * step, x_max)
    ax.spines["bottom"].set_bounds(0, x_max)
    add_legend(ax, entries, legend, "Produced by")
    return ax


def draw_groups(table: pl.DataFrame, ax: Axes | None, legend: bool) -> Axes:
    """Draw two bars per pattern, one for each group."""
    ax = _prepare_pattern_axes(table["label"].to_list(), ax)
    entries: LegendEntries = []
    for i, name in enumerate("ab"):
        rows = np.arange(len(table)) + 0.36 * i - 0.18
        entries.append((ax.barh(rows, table[name], 0.36, color=COLORS[i])[0], f"group {name}"))
    add_legend(ax, entries, legend)
    return ax


def draw_discovery_curve(curve: pl.DataFrame, level: float, ax: Axes | None, legend: bool) -> Axes:
    """Draw the observed and forecast number of distinct patterns against rows."""
    ax = prepare_axes(ax, height=3.8)
    observed = curve.filter(kind="observed")
    last = observed.tail(1).with_columns(low=pl.col("patterns"), high=pl.col("patterns"))
    future = pl.concat([last, curve.filter(kind="extrapolated")], how="vertical_relaxed")
    band = ax.fill_between(future["rows"], future["low"], future["high"], color=PALE)
    observed_line = ax.plot(
        observed["rows"], observed["patterns"], color=BLUE, marker="o", markevery=[-1]
    )[0]
    forecast_line = ax.plot(future["rows"], future["patterns"], "--", color=BLUE)[0]
    ax.set(
        xlim=(0, None), ylim=(0, None), xlabel="People or model runs", ylabel="Distinct patterns"
    )
    entries: LegendEntries = [(observed_line, "observed"), (forecast_line, "forecast")]
    add_legend(ax, [*entries, (band, f"{100 * level:g}% interval")], legend)
    return ax
