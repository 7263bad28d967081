"""The look of every figure: one colour and marker per algorithm, and panels of one size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
ORANGE, PURPLE, SKY = "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY = "#222222", "#888888"

_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, INK)
_MARKERS = "osD^vPX*"
_ALGORITHMS = {
    "SGD": 1,
    "Data drop": 0,
    "Parallel SGD": 2,
    "Replay": 3,
    "Reverse replay": 4,
    "Mini-batch": 5,
    "Shuffled SGD": 6,
    "Least squares": 7,
}
_PANEL_INCHES = (4.3, 3.4)
_FIGURE_WIDTHS = (5.6, 11.6)  # any wider, and its text is too small on a page
_SETTINGS: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#EBEBEB",
    "image.cmap": "cividis",
    "legend.columnspacing": 1.0,
    "legend.edgecolor": "none",
    "legend.handletextpad": 0.5,
    "legend.fontsize": 8,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. It also shuts out the user's own matplotlibrc."""
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


def panels(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure and its axes in reading order. `options` go to `Figure.subplots`."""
    width, height = _PANEL_INCHES
    inches = np.clip(width * columns, *_FIGURE_WIDTHS)
    figure = Figure(figsize=(inches, height * rows), layout="constrained")
    return figure, list(np.ravel(figure.subplots(rows, columns, squeeze=False, **options)))


def look(series: str | int) -> dict[str, Any]:
    """The colour and marker of an algorithm, by name, or of the nth series of any other kind."""
    index = _ALGORITHMS[series] if isinstance(series, str) else series
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def plain(text: object) -> str:
    """A user's text, such as a column name, shielded from matplotlib's mathematics and legend rules."""
    shown = str(text).replace("$", r"\$")
    return f"\u200b{shown}" if shown.startswith("_") else shown
