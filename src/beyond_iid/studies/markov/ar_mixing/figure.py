import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import INK, heading, legend, look, marks, panels
from beyond_iid.results import Parts
from beyond_iid.studies.markov.ar_mixing.settings import Settings


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (distance, threshold, constants) = panels(columns=3)
    rows = summary["distances"].sort_values("dimension", kind="stable")
    labels = rows.dimension.map("d = {:,}".format)
    marks.curves(
        distance, rows.dimension * rows.memory, rows.distance, labels, first=0, markers=True, markevery=8
    )
    distance.axhline(0.25, color=INK, linewidth=0.6, label="_distance 1/4")
    distance.set(title="Distance left to go", xlabel="dimension × memory, d·m", xscale="log")
    distance.set_ylabel("total variation from the stationary law")
    _draw_threshold(threshold, summary)
    _draw_constants(constants, summary)
    heading(
        figure,
        "The AR chain in dimension d, from a start of norm 1. After t steps its memory is m = (1 − ε²)ᵗ.",
        "All values are exact. On the right, colours and markers give d, as on the left.",
    )
    legend(distance, threshold, constants)
    return figure


def _draw_threshold(axes: Axes, summary: Parts) -> None:
    rows = summary["thresholds"]
    marks.curve(axes, rows.dimension, rows.threshold, 7, marker="o", label="exact")
    marks.bound(axes, rows.dimension, 0.25 / np.sqrt(rows.dimension), label="the proof's 1/(4√d)")
    axes.set(title="Lemma 19's threshold", xlabel="dimension d", ylabel="memory m at distance 1/4")
    axes.set(xscale="log", yscale="log")


def _draw_constants(axes: Axes, summary: Parts) -> None:
    for index, (_, rows) in enumerate(summary["tails"].groupby("dimension")):
        level, shape = -np.log(rows.probability), {"marker": look(index)["marker"], "markevery": 6}
        marks.curve(axes, level, rows.norm, index, **shape)
        marks.curve(axes, level, rows.inner_product, index, linestyle=":", markerfacecolor="white", **shape)
    axes.plot([], [], color=INK, label="Lemma 17: the norm")
    axes.plot([], [], ":", color=INK, label="Lemma 18: the overlap")
    axes.set(title="Concentration", xlabel="ln(1 / failure chance β)", ylabel="least constant c that holds")
    axes.set(xscale="log", ylim=(0, None))
