"""The marks of every figure: exact curves, the paper's bounds, and simulated points or bands.

`series` is an algorithm's name or a number, as in `style.look`. Other options go to matplotlib.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from beyond_iid.plotting.style import INK, look


def curve(axes: Axes, x: ArrayLike, y: ArrayLike, series: str | int, **options: Any) -> None:
    """An exact quantity, as a line. Where it is infinite, crosses on the top edge say so."""
    style = {"color": look(series)["color"]} | options
    axes.plot(x, y, **style)
    diverged = np.asarray(x)[np.isposinf(np.asarray(y, dtype=float))]
    _mark_diverged(axes, diverged, style["color"], ["∞"] + [""] * (len(diverged) - 1))


def bound(axes: Axes, x: ArrayLike, y: ArrayLike, **options: Any) -> None:
    """A bound or figure from the paper, as a dashed line."""
    style: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1.1, **options}
    axes.plot(x, y, **style)


def points(axes: Axes, x: ArrayLike, estimates: pd.DataFrame, series: str | int, **options: Any) -> None:
    """Simulated means with their 95% intervals. Diverged replicates are counted on the top edge."""
    style: dict[str, Any] = {**look(series), "linestyle": "none", "markerfacecolor": "white", "elinewidth": 1}
    style |= options
    finite = np.isfinite(estimates["mean"].to_numpy())
    mean, low, high = estimates.loc[finite, ["mean", "low", "high"]].to_numpy().T
    axes.errorbar(np.asarray(x)[finite], mean, [mean - low, high - mean], zorder=3, **style)
    _count_diverged(axes, x, estimates, style["color"])


def band(axes: Axes, x: ArrayLike, estimates: pd.DataFrame, series: str | int, **options: Any) -> None:
    """A simulated curve, with its 95% interval shaded. Diverged replicates are counted on the top edge."""
    style = {"color": look(series)["color"]} | options
    axes.plot(x, estimates["mean"], **style)
    axes.fill_between(x, estimates["low"], estimates["high"], color=style["color"], alpha=0.2, linewidth=0)
    _count_diverged(axes, x, estimates, style["color"])


def _count_diverged(axes: Axes, x: ArrayLike, estimates: pd.DataFrame, colour: str) -> None:
    if "diverged" in estimates:
        lost = estimates["diverged"].to_numpy() > 0
        counts = [f"{row.diverged}/{row.replicates} diverged" for row in estimates[lost].itertuples()]
        changes = [count if count not in counts[:index] else "" for index, count in enumerate(counts)]
        _mark_diverged(axes, np.asarray(x)[lost], colour, changes)


def _mark_diverged(axes: Axes, x: np.ndarray, colour: str, labels: list[str]) -> None:
    if len(x):
        top = axes.get_xaxis_transform()
        axes.plot(x, np.ones(len(x)), "x", color=colour, transform=top, clip_on=False)
        for place, label in zip(x, labels, strict=True):
            axes.text(place, 0.97, label, transform=top, color=colour, rotation=90, ha="center", va="top")
