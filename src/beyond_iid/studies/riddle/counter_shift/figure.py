import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import marks
from beyond_iid.plotting.style import panels
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.counter_shift.settings import Settings

MEASURES = {
    "distance": (0, "distance, original to update"),
    "control": (6, "distance, random split"),
    "apart": (1, "update in cells of its own"),
}


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (left, right) = panels(2, width_ratios=[3, 2])
    _strips(left, summary["counters"])
    _distances(right, summary["means"], settings)
    return figure


def _strips(axes: Axes, counters: pd.DataFrame) -> None:
    most = counters[["original", "arrivals"]].to_numpy().max()
    ticks: dict[float, str] = {}
    for number, (_, row) in enumerate(counters.groupby("row")):
        top = 2.6 * number
        edges = (-0.5, len(row) - 0.5, top + 2, top)
        strips = axes.imshow([row.original, row.arrivals], extent=edges, vmin=0, vmax=most, aspect="auto")
        ticks |= {top + 0.5: f"row {number + 1}: original", top + 1.5: "update"}
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(title=f"Counters at R = {len(row)}", xlabel="cell", ylim=(top + 2, 0))
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(strips, ax=axes, label="images in the cell")


def _distances(axes: Axes, means: pd.DataFrame, settings: Settings) -> None:
    for measure, (series, label) in MEASURES.items():
        own = means[means.measure == measure]
        marks.points(axes, own.cells, own, series, linestyle="-", label=label)
    axes.set(title="More cells keep the data apart", xscale="log", ylim=(-0.03, 1.1))
    axes.set(xlabel="cells R", ylabel="total variation, or share")
    axes.set_xticks(settings.cell_counts, [f"{cells:,}" for cells in settings.cell_counts])
    axes.set_xticks([], minor=True)
    axes.legend(loc="upper left")
