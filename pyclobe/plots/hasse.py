"""One pattern as a Hasse diagram."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pyclobe.ordinal.pattern_set import Patterns, PatternSet, to_pattern_data, to_pattern_set
from pyclobe.ordinal.triangle import antisymmetrize
from pyclobe.plots.style import BLUE, GREY, format_name, prepare_axes
from pyclobe.utils.docstrings import expand_docstring

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@expand_docstring
def plot_pattern(
    patterns: Patterns,
    index: int | str = 0,
    ax: Axes | None = None,
    *,
    stimuli: Sequence[str] | None = None,
) -> Axes:
    """Draw one pattern as a Hasse diagram.

    A stimulus is larger than those that a chain of lines leads down to, and tied with all others.

    Args:
        patterns: A pattern set, or matrices.
        index: Which pattern to draw: its index, as printing the set shows it, or its label.
        ax: {ax}
        stimuli: Names for the stimuli. By default, the set's.

    Returns:
        The Axes.

    Examples:
        >>> import pyclobe as pc
        >>> shown = pc.patterns({"A": [0.9], "B": [0.5], "C": [0.45]}, 0.1)
        >>> ax = pc.plot_pattern(shown, "A > B ~ C")
    """
    pattern_set = PatternSet(to_pattern_data(patterns, "patterns"))
    try:
        pattern = pattern_set[index]
    except IndexError as error:
        raise ValueError(str(error)) from None
    names, k = stimuli or pattern.names, pattern.k
    if len(names) != k:
        raise ValueError(f"stimuli must have {k} names, got {len(names)}")
    is_larger = (antisymmetrize(pattern.inequality_matrices)[0] > 0).cpu().numpy()
    is_larger_indirectly = is_larger @ is_larger
    if (
        not to_pattern_set(pattern.inequality_matrices, "patterns").n
        or (is_larger_indirectly & ~is_larger).any()
    ):
        raise ValueError("only a pattern of -1, 0 and 1 whose 'larger' is transitive has a diagram")

    depth = np.zeros(k, int)
    for stimulus in np.argsort(is_larger.sum(0)):
        depth[stimulus] = depth[is_larger[:, stimulus]].max(initial=-1) + 1
    x = np.zeros(k)
    for level in range(depth.max() + 1):
        members = np.flatnonzero(depth == level)
        x[members] = np.arange(len(members)) - (len(members) - 1) / 2

    ax = prepare_axes(ax, max(3, 1.5 * np.bincount(depth).max()), 1.2 + 0.8 * depth.max())
    for high, low in np.argwhere(is_larger & ~is_larger_indirectly):
        # A line that skips a level bends, so that it never runs through a stimulus there.
        side = 1 if x[high] + x[low] < 0 else -1
        bend = 0.3 * side if depth[low] - depth[high] > 1 else 0
        line = {"arrowstyle": "-", "color": GREY, "connectionstyle": f"arc3,rad={bend}"}
        ax.annotate("", (x[low], -depth[low]), (x[high], -depth[high]), arrowprops=line)
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": BLUE}
    for name, horizontal, vertical in zip(names, x, depth, strict=True):
        ax.text(
            horizontal,
            -vertical,
            format_name(name, 14),
            ha="center",
            va="center",
            bbox=box,
            zorder=4,
        )
    ax.set(xlim=(x.min() - 0.6, x.max() + 0.6), ylim=(-depth.max() - 0.5, 0.5))
    ax.set_axis_off()
    return ax
