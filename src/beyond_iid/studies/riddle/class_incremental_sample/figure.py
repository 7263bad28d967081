from matplotlib.figure import Figure

from beyond_iid.plotting import heading, panels, shared_legend
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.class_incremental.exhibits import about_marks, accuracy_against_memory
from beyond_iid.studies.riddle.class_incremental_sample.settings import Settings


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (axes,) = panels()
    accuracy_against_memory(axes, summary["scores"])
    heading(
        figure,
        f"A sample of MNIST: all ten digits after the last, in {len(settings.orders)} orders.",
        about_marks(summary["scores"]),
    )
    shared_legend(axes)
    return figure
