import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from beyond_iid.compare.picture import LOOKS
from beyond_iid.markov import SGD, LeastSquares, Replay, ReverseReplay
from beyond_iid.plotting import INK, heading, legend, look, marks, number, panels
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.league.entries import BUILDERS, CHAINS
from beyond_iid.studies.markov.league.settings import Settings

_RATIO = "risk over the limit of least squares"
_CHAIN_LOOKS = ("o", "-"), ("s", "--"), ("^", ":")


def draw(summary: Parts, settings: Settings) -> Figure:
    """The three findings, a panel each. The table has every method on every chain."""
    figure, (left, middle, right) = panels(3, looks=LOOKS)
    *finite, drifting, _ = CHAINS
    for chain, (marker, line) in zip(finite, _CHAIN_LOOKS, strict=True):
        (rows,) = rows_at(summary, "best", chain=chain, method=SGD.label)
        rows = rows.sort_values("samples")
        marks.curve(left, rows.samples, rows["mean"], SGD, label=chain, marker=marker, linestyle=line)
    for method in SGD, Replay, ReverseReplay, LeastSquares:
        (rows,) = rows_at(summary, "best", chain=drifting, method=method.label)
        rows = rows.sort_values("samples")
        marks.points(middle, rows.samples, rows, method, label=method.label, linestyle="-")
    for axes, title in (left, "Tuned SGD, finite chains"), (middle, "The AR chain"):
        axes.axhline(1, color=INK, linewidth=0.6, label="_limit of least squares")
        axes.set(title=title, xlabel="samples T", xscale="log", yscale="log")
        axes.set_ylim(bottom=0.7)
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
    left.set_ylabel(_RATIO)
    samples = settings.lengths(short=False)[-1]
    _good_steps(right, rows_at(summary, "best", chain=finite[1], samples=samples)[0])
    heading(
        figure,
        f"The best step and size for each T. The chains of Theorems 2 and 4 have p = {settings.leaving:g},",
        f"that of Theorem 5 has p = {settings.axes_leaving:g}, and the AR chain has ε = {settings.epsilon:g}",
        f"and d = {settings.dimension}. Filled points are exact; hollow ones are means of",
        f"{settings.replicates:,} runs, with 95% intervals.",
        f"The good steps are for Theorem 4's chain at T = {number(samples)}, where the risk is exact.",
    )
    legend(left, middle)
    return figure


def _good_steps(axes: Axes, best: pd.DataFrame) -> None:
    rows = best.set_index("method").reindex(list(BUILDERS)).dropna(subset="lowest")
    colours = [look(method)["color"] for method in rows.index]
    # Widened, so that a range of one step shows.
    ends = rows.lowest / 1.1, rows.highest * 1.1
    axes.hlines(range(len(rows)), *ends, color=colours, linewidth=5, label="good steps, widened by a tenth")
    axes.set(title="Good steps", xlabel="step α", xscale="log", ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), rows.index)
    axes.xaxis.set_major_locator(LogLocator(base=100))
