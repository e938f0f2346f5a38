"""Rendering of the report as one self-contained HTML page."""

import base64
import io
import platform
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from pyclobe import __version__
from pyclobe.io.files import get_suffix, write_atomically
from pyclobe.utils.display import escape_control_characters, format_p_value
from pyclobe.utils.messages import format_count
from pyclobe.utils.types import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIGURE_WIDTH = 4.6  # inches; a phone shows the text at about its nominal size


class ReportFigure(NamedTuple):
    """A function that draws on an Axes, and the figure's height in inches."""

    draw: Callable[[Axes], object]
    height: float


def check_report_path(path: PathLike) -> None:
    """Raise unless `path` is an HTML file, so that a report never replaces data."""
    if get_suffix(path) not in (".html", ".htm"):
        raise ValueError(f"a report must be an .html file, got {str(path)!r}")


def write_report(
    path: PathLike, variables: Mapping[str, object], figures: Mapping[str, ReportFigure]
) -> None:
    """Render the template with `variables`, all of which are escaped, and write it to `path`."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pyclobe.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "p": format_p_value,
        "counted": format_count,
        "name": escape_control_characters,
    }
    environment.filters |= {"percent": "{:.1%}".format, "three": "{:.3f}".format}
    versions = {"pyclobe": __version__, "Python": platform.python_version()}
    page = environment.get_template("page.html").render(
        variables,
        figures={name: _render_svg(figure) for name, figure in figures.items()},
        versions=versions | {name: version(name) for name in ["torch", "numpy", "scipy", "polars"]},
    )
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(page, "utf-8")


def _render_svg(report_figure: ReportFigure) -> str:
    """Return an SVG data URL. Its text stays text, so the browser finds a font for any name."""
    import matplotlib.style
    from matplotlib.figure import Figure

    image = io.BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "pyclobe", "font.size": 11}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_FIGURE_WIDTH, report_figure.height), layout="constrained")
        report_figure.draw(figure.subplots())
        figure.savefig(image, format="svg", metadata={"Date": None}, transparent=True)
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
