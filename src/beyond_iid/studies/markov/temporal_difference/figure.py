from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.compare.picture import LOOKS
from beyond_iid.markov import SGD, DataDrop, LeastSquares, Parallel, Replay
from beyond_iid.plotting import heading, look, marks, panels, shared_legend
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.temporal_difference.settings import Settings

NAMES = {SGD.label: "TD(0)", Parallel.label: "Parallel TD(0)", LeastSquares.label: "LSTD"}
SIZES = {DataDrop.label: "K", Parallel.label: "K", Replay.label: "B"}


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (risk, limit, bias, variance) = panels(2, 2, looks=LOOKS)
    least_squares = summary["walk"].least_squares.iloc[0]
    for method, rows in summary["exact"].groupby("method", sort=False):
        style: dict[str, Any] = {"linestyle": "--"} if method == Parallel.label else {}
        marks.curve(risk, rows.samples, rows.risk, str(method), **style)
        style |= {"marker": look(str(method))["marker"], "markevery": 0.2, "markersize": 4}
        marks.curve(bias, rows.samples, rows.bias, str(method), **style)
        marks.curve(
            variance, rows.samples, rows.samples * rows.variance / least_squares, str(method), **style
        )
    for method, rows in summary["simulated"].groupby("method", sort=False):
        label = NAMES.get(str(method), str(method)) + (
            f", {SIZES[method]} = {settings.size}" if method in SIZES else ""
        )
        marks.points(risk, rows.samples, rows, str(method), label=label)
    ends = summary["exact"].samples.agg(["min", "max"]).to_numpy()
    marks.bound(risk, ends, least_squares / ends, linestyle=":", label="LSTD, as T grows")
    marks.bound(variance, ends, np.ones(2), linestyle=":")
    risk.set(title=f"Risk at step α = {settings.step:g}", ylabel="excess risk")
    bias.set(title="Its bias", ylabel="risk of the mean estimate")
    variance.set(title="Its variance", ylabel="variance / limiting risk of LSTD")
    for axes in risk, bias, variance:
        axes.set(xlabel="samples T", xscale="log", yscale="log")
    _limits(limit, summary)
    heading(
        figure,
        f"A random walk on {2 * settings.reach + 1} states, with {settings.features} features and discount",
        f"γ = {settings.discount:g}. K is the spacing or the number of instances, and B the buffer.",
        f"Lines are exact; hollow points are means of {settings.replicates:,} runs, with 95% intervals.",
        "Parallel TD(0) is dashed, as it has data drop's bias. LSTD is least-squares TD.",
    )
    shared_legend(risk)
    return figure


def _limits(axes: Axes, summary: Parts) -> None:
    for method in summary["limit"].method.unique():
        (rows,) = rows_at(summary, "limit", method=method)
        marks.curve(axes, rows.step, rows.bias, method, marker=look(method)["marker"])
    axes.set(title="The bias that never goes", xlabel="step α", xscale="log", yscale="log")
    axes.set_ylabel("limit of the bias")
