from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.compare.picture import LOOKS
from beyond_iid.markov import SGD, DataDrop
from beyond_iid.plotting import GREY, INK, Series, heading, legend, marks, number, panels
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.data_drop.settings import Settings

SERIES: tuple[Series, ...] = (DataDrop, 5, 4, 3)  # a look for each exponent


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (left, right) = panels(2, looks=LOOKS)
    _by_samples(left, summary, settings)
    _by_spacing(right, summary, settings)
    heading(
        figure,
        f"Theorem 4's chain, with leaving probability p = {settings.leaving:g}",
        f"and step α = {settings.step:g}.",
        "Theorem 8 keeps one sample in K = τ⌈ℓ log₂ T⌉, for mixing time τ.",
        marks.KEY.format(settings.replicates),
    )
    legend(left, right)
    return figure


def _by_samples(axes: Axes, summary: Parts, settings: Settings) -> None:
    marks.curve(axes, summary["sgd"].samples, summary["sgd"].risk, SGD)
    marks.points(axes, summary["simulated_sgd"].samples, summary["simulated_sgd"], SGD, label=SGD.label)
    for exponent, series in zip(settings.exponents, cycle(SERIES)):
        exact, simulated = rows_at(summary, "prescribed", "simulated", exponent=exponent)
        marks.curve(axes, exact.samples, exact.risk, series)
        marks.points(axes, simulated.samples, simulated, series, label=f"data drop, ℓ = {exponent:g}")
    best = summary["best"]
    axes.plot(best.samples, best.risk, "*:", color=INK, markersize=7, label="data drop, best K")
    axes.set(title="SGD stalls, and data drop goes on", xscale="log", yscale="log")
    axes.set(xlabel="samples T", ylabel="excess risk")


def _by_spacing(axes: Axes, summary: Parts, settings: Settings) -> None:
    exact, simulated = summary["sweep"], summary["simulated_sweep"]
    marks.curve(axes, exact.spacing, exact.risk, DataDrop, label="_data drop")
    marks.points(axes, simulated.spacing, simulated, DataDrop, label="_data drop")
    best, prescribed = rows_at(summary, "best", "prescribed", samples=settings.sweep_samples)
    label = f"best: K = {best.spacing.item()}"
    axes.plot(best.spacing, best.risk, "*", color=INK, markersize=9, zorder=4, label=label)
    for row, dashes in zip(prescribed.itertuples(), cycle(["--", ":", "-."])):
        label = f"ℓ = {row.exponent:g}: K = {row.spacing}"
        axes.axvline(row.spacing, color=GREY, linestyle=dashes, linewidth=1.1, label=label)
    axes.set(title=f"Every spacing, at T = {number(settings.sweep_samples)}", xscale="log", yscale="log")
    axes.set(xlabel="spacing K", ylabel="excess risk")
