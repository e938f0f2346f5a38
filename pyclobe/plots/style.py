"""Shared plot style. Markers and lines differ as well as colours, for greyscale printing."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypedDict

from pyclobe.utils.display import escape_control_characters

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's colour-blind-safe palette, without its yellow.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
BLUE, GREY, PALE = COLORS[0], "#666666", "#dddddd"
WIDTH = 5.0  # inches; text stays readable when a phone shrinks the figure

_MARKERS = "os^DvPX*<>h"
_LINE_STYLES = ("-", "--", "-.", ":")
_CHARACTERS_PER_INCH = 13

type LegendEntries = list[tuple[Artist, str]]


class ModelStyle(TypedDict):
    """Keyword arguments of `Axes.plot`."""

    color: str
    marker: str
    linestyle: str


def assign_model_styles(names: Iterable[str]) -> dict[str, ModelStyle]:
    """Assign styles in alphabetical order, so that a model's style is independent of its rank."""
    return {
        name: ModelStyle(
            color=COLORS[index % len(COLORS)],
            marker=_MARKERS[index % len(_MARKERS)],
            linestyle=_LINE_STYLES[index % len(_LINE_STYLES)],
        )
        for index, name in enumerate(sorted(set(names)))
    }


def prepare_axes(ax: Axes | None, width: float = WIDTH, height: float = 4.2) -> Axes:
    """Return `ax`, or the Axes of a new figure, without the top and right spines."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def format_name(name: str, width: int = 24, lines: int = 2) -> str:
    """Wrap and truncate a user's `name`, and escape it from matplotlib's mathtext."""
    name = escape_control_characters(name)
    if len(name) > width * lines:  # names often differ only at their ends
        name = f"{name[: width * lines - width // 2 - 3]}…{name[-width // 2 :]}"
    wrapped_lines = textwrap.wrap(name, width)
    wrapped_lines[lines - 1 :] = [" ".join(wrapped_lines[lines - 1 :])]
    return "\n".join(wrapped_lines).strip().replace("$", r"\$")


def add_legend(
    ax: Axes, entries: LegendEntries, is_enabled: bool, title: str | None = None
) -> None:
    """Add a legend below the plot, where it takes no width from a panel."""
    from matplotlib.transforms import ScaledTranslation

    figure = ax.get_figure(root=True)
    if not (is_enabled and entries and figure):
        return
    handles = [handle for handle, _ in entries]
    labels = [format_name(label) for _, label in entries]
    character_capacity = ax.get_position().width * figure.get_figwidth() * _CHARACTERS_PER_INCH
    longest = max(len(line) for label in labels for line in [*label.splitlines(), ""])
    ax.legend(
        handles,
        labels,
        title=title,
        frameon=False,
        ncols=max(1, int(character_capacity / (longest + 5))),
        columnspacing=1,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -0.42, figure.dpi_scale_trans),
    )
