import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import Series, heading, log_ticks, look, marks, panels, shared_legend
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.retention_sample.settings import Settings
from beyond_iid.studies.riddle.updating.points import SERIES, method_points
from beyond_iid.studies.riddle.updating.rows import NAMES

RULES = {
    "auto": (SERIES["sketch"], "SGD sketch, ours, as R grows"),
    "plain": (1, "The same, updated by plain SGD"),
}


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (trade, growth) = panels(2)
    figure.set_figheight(1.25 * figure.get_figheight())
    for rule, (series, label) in RULES.items():
        own = summary["growth"][summary["growth"].rule == rule]
        _path(trade, own, series, label)
        _against_cells(growth, own, series)
    method_points(trade, summary["scores"].query("method != 'sketch'"))
    trade.set(
        title="Old against new; markers grow with R",
        xlabel="original accuracy, %",
        ylabel="update accuracy, %",
    )
    growth.set(title="What is kept", xlabel="cells R in a row", ylabel="original accuracy, %")
    log_ticks(growth, settings.plotted_cells)
    _levels(growth, summary["scores"])
    growth.margins(y=0.1)
    heading(
        figure,
        f"Odd against even on a sample of MNIST, after digits 5 to 9 arrive; L = {settings.sizes.rows}.",
        f"Means over {settings.replicates} seeds, with 95% intervals.",
    )
    shared_legend(trade)
    return figure


def _path(axes: Axes, own: pd.DataFrame, series: Series, label: str) -> None:
    axes.plot(own.original, own["update"], label=label, linewidth=1, markersize=3, **look(series))
    across, up = own.original_high - own.original, own.update_high - own["update"]
    colour = look(series)["color"]
    axes.errorbar(own.original, own["update"], up, across, fmt="none", ecolor=colour, elinewidth=0.7)
    axes.scatter(own.original, own["update"], s=np.linspace(3, 8, len(own)) ** 2, **look(series))


def _against_cells(axes: Axes, own: pd.DataFrame, series: Series) -> None:
    estimates = own.rename(columns={"original": "mean", "original_low": "low", "original_high": "high"})
    marks.points(axes, own.cells, estimates, series, linestyle="-", markerfacecolor=look(series)["color"])


def _levels(axes: Axes, scores: pd.DataFrame) -> None:
    for method, x, side in [("retrain", 0.01, "left"), ("update", 0.99, "right")]:
        level, colour = scores.set_index("method").original[method], look(SERIES[method])["color"]
        axes.axhline(level, color=colour, linestyle=":", linewidth=1.1, label=NAMES[method])
        style = {"color": colour, "fontsize": "small", "ha": side, "va": "bottom"}
        axes.annotate(NAMES[method], (x, level), (0, 3), axes.get_yaxis_transform(), "offset points", **style)
