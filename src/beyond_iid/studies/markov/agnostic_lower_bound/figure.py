import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import marks
from beyond_iid.plotting.style import look, panels
from beyond_iid.results import Parts
from beyond_iid.studies.markov.agnostic_lower_bound import bounds
from beyond_iid.studies.markov.agnostic_lower_bound.settings import Settings
from beyond_iid.studies.markov.selection import rows_at
from beyond_iid.studies.markov.ticks import mixing_time_axis


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (risks, distances) = panels(2)
    _risks(risks, summary)
    _distances(distances, summary)
    return figure


def _risks(axes: Axes, summary: Parts) -> None:
    exact = summary["exact"].sort_values("leaving")
    for part, name in (("dropped", "Data drop"), ("least_squares", "Least squares")):
        marks.curve(axes, exact.mixing_time, exact[part], name)
        marks.points(axes, summary[part].mixing_time, summary[part], name, label=name.lower())
    marks.bound(axes, exact.mixing_time, bounds.risk_floor(exact), label="lower bound")
    axes.set(title="Risk in proportion to the mixing time", ylabel="excess risk", yscale="log")
    mixing_time_axis(axes, exact.mixing_time)
    axes.set_ylim(top=3 * axes.get_ylim()[1])
    axes.legend(loc="upper left", ncols=3)


def _distances(axes: Axes, summary: Parts) -> None:
    for series, leaving in enumerate(summary["enumerated"].leaving.unique(), start=2):
        bound, small = rows_at(summary, "neighbours", "enumerated", leaving=leaving, dimension=1)
        marks.curve(
            axes, bound.samples, np.sqrt(bound.divergence / 2), series, label=f"√(KL/2), ε = {leaving:g}"
        )
        axes.plot(small.samples, small.distance, linestyle="none", label="exact distance", **look(series))
    marks.bound(axes, [summary["enumerated"].samples.min(), bound.samples.max()], [0.5, 0.5], label="Lemma 5")
    axes.set(title="The data barely tell the optima apart (d = 1)", xscale="log", ylim=(0, 0.55))
    axes.set(xlabel="samples T", ylabel="total variation distance")
    axes.legend(loc="lower right")
