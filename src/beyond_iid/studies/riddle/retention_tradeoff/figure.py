from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import INK, heading, look, marks, panels, shared_legend
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.retention_tradeoff.settings import Settings
from beyond_iid.studies.riddle.updating.rows import PRINTED

DASHES = {"sketch": "-", "network": ":"}


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (old, new, trade) = panels(3)
    for series, ((model, recipe), curve) in enumerate(
        summary["curves"].groupby(["model", "recipe"], sort=False)
    ):
        begun = curve[curve.length > 0]
        line: dict[str, Any] = {"linewidth": 1.1, "linestyle": DASHES[str(model)]}
        _band(old, begun, "original", series, line)
        _band(new, begun, "update", series, line)
        label = f"Sketch, {recipe}" if model == "sketch" else recipe
        trade.plot(curve["update"], curve.original, color=look(series)["color"], label=label, **line)
    for marker, point in zip("*o", summary["points"].itertuples(), strict=True):
        trade.plot(
            point.update, point.original, marker, color=INK, markerfacecolor="none", label=point.recipe
        )
    for axes in (old, trade):
        axes.axhline(PRINTED, color=INK, linestyle="--", linewidth=1.1, label="Table 5")
    passes = {"xscale": "log", "xlabel": "passes over the update"}
    old.set(title="What is kept", ylabel="original accuracy, %", **passes)
    new.set(title="What is learned", ylabel="update accuracy, %", **passes)
    trade.set(title="One against the other", xlabel="update accuracy, %", ylabel="original accuracy, %")
    heading(
        figure,
        f"Odd against even on MNIST. The sketches have L = {settings.sketch_rows} and R = {settings.cells}.",
        f"Means over {settings.replicates} seeds, with 95% intervals shaded.",
    )
    shared_legend(trade)
    return figure


def _band(axes: Axes, curve: pd.DataFrame, data: str, series: int, line: dict[str, Any]) -> None:
    estimates = curve.rename(columns={data: "mean", f"{data}_low": "low", f"{data}_high": "high"})
    marks.band(axes, curve.length, estimates, series, **line)
