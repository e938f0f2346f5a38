"""Plots of model scores."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pyclobe.ordinal.formulas import compute_gdistance
from pyclobe.plots.style import (
    GREY,
    PALE,
    LegendEntries,
    add_legend,
    assign_model_styles,
    format_name,
    prepare_axes,
)
from pyclobe.utils.types import Aggregate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_score_plane(
    models: pl.DataFrame | None,
    weight: float,
    aggregate: Aggregate,
    zone: pl.DataFrame | None,
    replication: pl.DataFrame | None,
    ax: Axes | None,
    legend: bool,
) -> Axes:
    """Draw models and reference scores by alpha and beta, over contours of g."""
    ax = prepare_axes(ax, height=4.8)
    rows = [] if models is None else models.fill_nan(0).rows(named=True)
    zone, replication = (
        t if t is None else t.fill_nan(0).fill_null(0) for t in (zone, replication)
    )
    betas = [row["beta_high"] for row in rows]
    betas += [table["high"][1] for table in (zone, replication) if table is not None]
    top = min(1.0, max(0.1, 1.2 * max(betas)))
    alpha, beta = np.meshgrid(np.linspace(0, 1, 101), np.linspace(0, top, 51))
    distances = compute_gdistance(alpha, beta, weight, aggregate)
    arcs = ax.contour(alpha, beta, distances, 5, colors="#b0b0b0", linewidths=0.7)
    ax.clabel(arcs, fmt="g = %g", colors=GREY)

    entries: LegendEntries = []
    styles = assign_model_styles(row["model"] for row in rows)
    for row in rows:
        style = styles[row["model"]]
        ax.hlines(row["beta"], row["alpha_low"], row["alpha_high"], style["color"], linewidth=1)
        ax.vlines(row["alpha"], row["beta_low"], row["beta_high"], style["color"], linewidth=1)
        point = ax.plot(row["alpha"], row["beta"], style["marker"], color=style["color"])[0]
        point.set(clip_on=False, zorder=3)
        entries.append((point, row["model"]))
    if zone is not None:
        alpha_range, (bottom, upper) = zone["low", "high"].rows()[:2]  # type: ignore[attr-defined]
        box = ax.fill_between(
            alpha_range, bottom, upper, facecolor=PALE, edgecolor=GREY, linewidth=0.9
        )
        entries.append((box, "zone of adequacy"))
    if replication is not None:
        (x, left, right), (y, low, high) = replication["estimate", "low", "high"].rows()[:2]
        ax.hlines(y, left, right, GREY, linewidth=1)
        ax.vlines(x, low, high, GREY, linewidth=1)
        star = ax.plot(x, y, "*", color=GREY, markerfacecolor="white", markersize=10, clip_on=False)
        entries.append((star[0], "another sample"))
    ax.set(
        xlim=(0, 1), ylim=(0, top), xlabel="Accommodation, alpha", ylabel="Excess flexibility, beta"
    )
    add_legend(ax, entries, legend)
    return ax


def draw_weight_curves(
    weights: np.ndarray,
    curves: Mapping[str, np.ndarray],
    weight: float,
    ax: Axes | None,
    legend: bool,
) -> Axes:
    """Draw each model's g against the weight."""
    ax = prepare_axes(ax)
    styles = assign_model_styles(curves)
    entries: LegendEntries = []
    for i, (name, distances) in enumerate(curves.items()):
        marks = (20 + 23 * i % 80, 80)
        line = ax.plot(weights, distances, markevery=marks, **styles[name])[0]
        entries.append((line, name))
    entries.append((ax.axvline(weight, color="#b0b0b0", linewidth=0.8, zorder=0), "weight used"))
    ax.set(xlim=(0, 1), ylim=(0, None), xlabel="Weight of accommodation", ylabel="g-distance")
    add_legend(ax, entries, legend)
    return ax


def draw_threshold_curves(table: pl.DataFrame, ax: Axes | None, legend: bool) -> Axes:
    """Draw each model's g, with its interval, against the threshold."""
    ax = prepare_axes(ax)
    entries: LegendEntries = []
    for name, style in assign_model_styles(table["model"].unique(maintain_order=True)).items():
        model_rows = table.filter(model=name).sort("threshold")

        ax.fill_between(
            model_rows["threshold"],
            model_rows["gdistance_low"],
            model_rows["gdistance_high"],
            color=style["color"],
            alpha=0.15,
            linewidth=0,
        )
        entries.append(
            (ax.plot(model_rows["threshold"], model_rows["gdistance"], **style)[0], name)
        )
    ax.set(ylim=(0, None), xlabel="Threshold", ylabel="g-distance")
    add_legend(ax, entries, legend)
    return ax


def draw_recovery(table: pl.DataFrame, ax: Axes | None, legend: bool) -> Axes:
    """Draw, for each generating model, the proportion of simulated studies that each model wins."""
    sources = table["source"].unique(maintain_order=True)
    ax = prepare_axes(ax, height=1.9 + 0.45 * len(sources))
    rows, offsets = np.arange(len(sources)), np.zeros(len(sources))
    entries: LegendEntries = []
    for name, style in assign_model_styles(table["winner"].unique(maintain_order=True)).items():
        proportions = table.filter(winner=name)["share"].to_numpy()
        entries.append((ax.barh(rows, proportions, 0.65, offsets, color=style["color"])[0], name))
        offsets = offsets + proportions
    ax.set_yticks(rows, [format_name(name, 16) for name in sources])
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    ax.set(xlabel="Share of studies won", ylabel="Simulated from")
    add_legend(ax, entries, legend, "Winner")
    return ax
