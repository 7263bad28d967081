"""Excess risk against step size, as the command and the study both draw it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting.style import INK, look

_HIGHEST_SHOWN = 10  # times the response's variance; predicting the mean has at most 1


def draw_risks(axes: Axes, settings: pd.DataFrame, best: pd.DataFrame, drift: float) -> None:
    """A curve an algorithm, at the size of its best setting, which is the filled mark."""
    shown = settings.merge(best[["algorithm", "size"]])
    for place, chosen in enumerate(best.itertuples()):
        rows = shown[shown.algorithm == chosen.algorithm].sort_values("step")
        style = look(chosen.algorithm)
        axes.plot(rows.step, rows["mean"], label=chosen.algorithm, markerfacecolor="white", **style)
        axes.plot(chosen.step, chosen.mean, markersize=7, zorder=3, **style)
        low = rows.low.clip(lower=rows["mean"] / 10)
        axes.fill_between(rows.step, low, rows.high, color=style["color"], alpha=0.2, linewidth=0)
        lost = rows.step[np.isinf(rows["mean"])]
        height = np.full(len(lost), 1 - 0.022 * place)
        axes.plot(
            lost, height, "x", color=style["color"], transform=axes.get_xaxis_transform(), clip_on=False
        )
    axes.axhline(drift, color=INK, linestyle=":", linewidth=1.1, label="Least squares, later half")
    axes.set(xscale="log", yscale="log", xlabel="step size α", ylabel="excess risk / variance of the target")
    axes.set_ylim(best["mean"].min() / 3, _HIGHEST_SHOWN)


def add_legend(figure: Figure, axes: Axes, columns: int) -> None:
    """One legend below the panels."""
    axes.plot([], [], "x", color=INK, label="Diverged")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)
