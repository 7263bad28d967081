import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import INK, heading, legend, look, marks, number, panels
from beyond_iid.results import Parts
from beyond_iid.studies.markov.replay_spectrum.settings import Settings


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (counts, spectrum) = panels(columns=2)
    _draw_counts(counts, summary)
    _draw_spectrum(spectrum, summary, settings)
    heading(
        figure,
        "Eigenvalues of the Gram matrix of B consecutive samples of the AR chain, with innovation ε.",
        "Left: exact counts for the mean matrix (lines) and for its circulant (markers).",
        "A lemma says that the curves pass above its triangle (on the right, in dimension B⁴).",
    )
    legend(counts, spectrum)
    return figure


def _draw_counts(axes: Axes, summary: Parts) -> None:
    for index, ((epsilon, buffer), rows) in enumerate(
        summary["curves"].groupby(["epsilon", "buffer"], sort=False)
    ):
        unit = epsilon * buffer
        marks.curve(
            axes,
            rows.level,
            rows.toeplitz_count / unit,
            index,
            label=f"ε = {epsilon:g}, B = {number(buffer)}",
        )
        hollow = {"linestyle": "none", "marker": look(index)["marker"], "markerfacecolor": "white"}
        marks.curve(axes, rows.level, rows.circulant_count / unit, index, **hollow)
    for name, level, divisor in [("Lemma 24", 2, 40), ("Lemma 25", 9, 20)]:
        axes.plot(level, 1 / (divisor * np.pi), "^", color=INK, label=f"_{name}")
        axes.annotate(name, (level, 1 / (divisor * np.pi)), (6, -3), textcoords="offset points")
    axes.set(
        title="At the theorem's buffer, B = ε⁻⁷",
        xlabel="level, in units of 1/B",
        ylabel="eigenvalues above the level, in units of εB",
    )
    axes.set(xscale="log", yscale="log")


def _draw_spectrum(axes: Axes, summary: Parts, settings: Settings) -> None:
    spectra = summary["sampled_spectrum"].sort_values("dimension", kind="stable")
    present = spectra[spectra.position <= spectra.dimension]
    labels = "dimension " + present.dimension.map(number)
    marks.curves(axes, present.position, present.eigenvalue, labels, first=2, markers=True, markevery=0.2)
    rows = spectra[spectra.dimension == spectra.dimension.max()]
    marks.curve(axes, rows.position, rows.limit, 7, linestyle=":", label="the mean matrix")
    needed = np.ceil(settings.sampled_epsilon * settings.sampled_buffer / (40 * np.pi))
    axes.plot(needed, 1, "^", color=INK, label="_Lemma 23")
    axes.annotate("Lemma 23", (needed, 1), (-3, -13), textcoords="offset points")
    axes.set(
        title=f"One buffer, B = {settings.sampled_buffer}, ε = {settings.sampled_epsilon:g}",
        xlabel="rank of the eigenvalue",
        ylabel="eigenvalue, in units of 1/B",
    )
    axes.set(yscale="log")
