import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import marks
from beyond_iid.plotting.style import look, panels
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.comparison.points import SERIES, method_points
from beyond_iid.studies.riddle.comparison.rows import NAMES
from beyond_iid.studies.riddle.retention_sample.settings import Settings

RULES = {"auto": (0, "Sketch, ours, as R grows", -14), "plain": (1, "The same with plain SGD", 7)}


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (trade, growth) = panels(2)
    for rule, (series, label, lift) in RULES.items():
        own = summary["growth"][summary["growth"].rule == rule]
        _path(trade, own, series, label, lift)
        _against_cells(growth, own, series)
    method_points(trade, summary["scores"].query("method != 'sketch'"))
    trade.set(title="Old against new", xlabel="original accuracy, %", ylabel="update accuracy, %")
    growth.set(title="What is kept", xlabel="cells R in a row", ylabel="original accuracy, %")
    cells = sorted(settings.plotted_cells)
    growth.set_xscale("log", base=2)
    growth.set_xticks(cells, [f"{count:,}" for count in cells])
    _levels(growth, summary["scores"])
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def _path(axes: Axes, own: pd.DataFrame, series: int, label: str, lift: int) -> None:
    axes.plot(own.original, own["update"], label=label, **look(series))
    for end in (0, -1):
        place = own.original.iloc[end], own["update"].iloc[end]
        style = {"color": look(series)["color"], "fontsize": 8, "ha": "center"}
        axes.annotate(f"R = {own.cells.iloc[end]:,}", place, (0, lift), textcoords="offset points", **style)
    axes.margins(0.1)


def _against_cells(axes: Axes, own: pd.DataFrame, series: int) -> None:
    estimates = own.rename(columns={"original": "mean", "original_low": "low", "original_high": "high"})
    marks.points(axes, own.cells, estimates, series, linestyle="-", markerfacecolor=look(series)["color"])


def _levels(axes: Axes, scores: pd.DataFrame) -> None:
    for method, x, side in [("retrain", 0.1, "left"), ("update", 0.99, "right")]:
        level, colour = scores.set_index("method").original[method], look(SERIES[method])["color"]
        axes.axhline(level, color=colour, linestyle=":", linewidth=1.1)
        style = {"color": colour, "fontsize": 8, "ha": side, "va": "bottom"}
        axes.text(x, level, NAMES[method], transform=axes.get_yaxis_transform(), **style)
