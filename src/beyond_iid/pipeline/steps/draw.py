"""Draw a study's figure from its summary."""

import json

from matplotlib.figure import Figure

from beyond_iid._support.files import write_text
from beyond_iid.pipeline.job import Job, run_step
from beyond_iid.plotting.drawn import drawn_csv
from beyond_iid.plotting.panel import keep_panel
from beyond_iid.plotting.style import house_style, save_figure
from beyond_iid.results import read_summary


def draw(job: Job) -> None:
    """Write the figure, or one panel of it, in each format that the rule asks for. A CSV has its numbers."""
    summary, *others = (read_summary(file)[0] for file in job.inputs)
    with house_style(job.spec["style"]):
        figure = job.study.module("figure").draw(summary, job.settings, *others)
        if job.spec["panel"] is not None:
            keep_panel(figure, job.spec["panel"])
        for path in job.outputs:
            if path.suffix == ".csv":
                write_text(path, drawn_csv(figure))
        save_figure(figure, *(path for path in job.outputs if path.suffix not in (".csv", ".json")))
        for path in job.outputs:
            if path.suffix == ".json":
                write_text(path, json.dumps(_heading(figure), ensure_ascii=False))


def _heading(figure: Figure) -> tuple[str, float]:
    """The words above the panels and their share of the height. The article moves them to its caption.

    A heading that matplotlib typesets as a formula, or that stands anywhere else, stays in the picture.
    """
    words = figure.get_suptitle()
    lowest = min(
        (text.get_window_extent().y0 for text in figure.texts if text.get_text() == words), default=0
    )
    if "$" in words or any(axes.bbox.y1 > lowest for axes in figure.axes):
        return "", 0.0
    return " ".join(words.split()), round(1 - (lowest - 1) / figure.bbox.height, 4)


if __name__ == "__main__":
    run_step(draw)
