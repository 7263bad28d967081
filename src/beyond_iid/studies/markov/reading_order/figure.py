from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from beyond_iid.compare.picture import LOOKS
from beyond_iid.plotting import GREY, INK, heading, look, panels
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.reading_order.settings import Settings

HALF = 0.3  # of a box's height; rows are 1 apart


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (axes,) = panels(looks=LOOKS)
    figure.set_size_inches(np.multiply(rcParams["figure.figsize"], (1, 1.15)))  # as wide as two panels
    names = []
    for row, algorithm in enumerate(summary["reads"].algorithm.unique()):
        reads, rounds = rows_at(summary, "reads", "rounds", algorithm=algorithm)
        _boxes(axes, row, reads, settings.samples, algorithm)
        axes.vlines(
            rounds.end + 0.5, row - HALF, row + HALF, color=INK, linewidth=1.2, label="end of a round"
        )
        averaged = rounds.end[rounds.averaged] + 0.5
        above = np.full(len(averaged), row - HALF - 0.13)
        axes.plot(averaged, above, "v", color=INK, markersize=4, label="averaged")
        names.append(f"{algorithm}\n{rounds.sizes.iloc[0]}".strip())
    axes.set_yticks(range(len(names)), names)
    axes.set(
        xticks=range(1, settings.samples + 1), xlabel="the stream's samples, in the order of their arrival"
    )
    axes.set(xlim=(0.4, settings.samples + 0.6), ylim=(len(names) - 0.6, -0.6), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(visible=False)
    heading(
        figure,
        "A box is a sample, and its numbers say which updates use it; an empty one goes unused.",
        "Letters name the instances of Parallel SGD. Bars part the rounds, and ▼ marks the iterates that are",
        "averaged into the estimate.",
    )
    return figure


def _boxes(axes: Axes, row: int, reads: pd.DataFrame, samples: int, algorithm: str) -> None:
    colour = look(algorithm)["color"]
    letters = reads.instance.map(ascii_lowercase.__getitem__) if reads.instance.any() else ""
    labels = (letters + reads["update"].astype(str)).groupby(reads["sample"]).agg(",".join)
    for sample in range(1, samples + 1):
        used = sample in labels.index
        style: dict[str, Any] = {
            "facecolor": to_rgba(colour, 0.35 * used),
            "edgecolor": colour if used else GREY,
            "label": algorithm if used else "unused",
        }
        axes.add_artist(Rectangle((sample - 0.43, row - HALF), 0.86, 2 * HALF, linewidth=0.6, **style))
        if used:
            size = "medium" if len(labels[sample]) <= 5 else "x-small"
            axes.text(sample, row, labels[sample], ha="center", va="center_baseline", size=size)
