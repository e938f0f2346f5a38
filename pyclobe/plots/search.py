"""Plots of a search."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyclobe.plots.style import BLUE, COLORS, LegendEntries, add_legend, format_name, prepare_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LEGEND_REGIONS = 6


def draw_search_history(table: pl.DataFrame, ax: Axes | None, legend: bool) -> Axes:
    """Draw patterns against evaluations, with alpha, beta and g on a second axis."""
    ax = prepare_axes(ax)
    entries: LegendEntries = [
        (ax.plot(table["evaluations"], table["patterns"], color=BLUE)[0], "patterns")
    ]
    ax.set(xlim=(0, None), ylim=(0, None), xlabel="Evaluations", ylabel="Patterns found")
    ax.locator_params("x", nbins=4)
    if "alpha" in table.columns:
        scores = ax.twinx()
        scores.spines["top"].set_visible(False)
        scores.set(ylim=(0, 1), ylabel="Alpha, beta and g")
        lines = {"alpha": "--", "beta": ":", "gdistance": "-."}
        for color, (name, line) in zip(COLORS[1:], lines.items(), strict=False):
            curve = scores.plot(table["evaluations"], table[name], line, color=color)[0]
            entries.append((curve, name.removesuffix("distance")))
    add_legend(ax, entries, legend)
    return ax


def draw_parameter_slice(
    grid_axes: dict[str, np.ndarray],
    pattern: np.ndarray,
    labels: Sequence[str],
    ax: Axes | None,
    legend: bool,
) -> Axes:
    """Draw a grid over two parameters, coloured by pattern index. -1 marks a failed run."""
    from matplotlib import colormaps
    from matplotlib.patches import Patch

    ax = prepare_axes(ax, height=5.6)
    largest = np.argsort(-np.bincount(pattern[pattern >= 0], minlength=len(labels)), stable=True)
    # The named regions get strong colours. The rest get pale ones, enough to show their borders.
    colors = np.ones((len(labels) + 1, 4))
    colors[largest] = colormaps["Pastel1"](np.arange(len(labels)) % 9)
    named = largest[:_MAX_LEGEND_REGIONS]
    colors[named] = colormaps["Dark2"](np.arange(len(named)))
    (x, x_values), (y, y_values) = grid_axes.items()
    extent = (x_values[0], x_values[-1], y_values[0], y_values[-1])
    ax.imshow(
        colors[pattern], origin="lower", extent=extent, aspect="auto", interpolation="nearest"
    )
    ax.set(xlabel=format_name(x), ylabel=format_name(y))
    patches = [Patch(color=(red, green, blue)) for red, green, blue, _ in colors[named].tolist()]
    entries: LegendEntries = list(zip(patches, [labels[i] for i in named.tolist()], strict=True))
    add_legend(
        ax,
        entries,
        legend,
        f"The largest of {len(labels)} patterns" if len(labels) > len(named) else None,
    )
    return ax
