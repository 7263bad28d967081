import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.compare.picture import LOOKS
from beyond_iid.markov import SGD, DataDrop, Extrapolated, Parallel
from beyond_iid.plotting import GREY, INK, heading, marks, number, panels, shared_legend
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.own_chain.settings import TUNED, Settings

LABELS = {
    SGD.label: "SGD, α = {step}",
    DataDrop.label: "data drop, K = {round_length:,}",
    Parallel.label: "Parallel SGD, K = {round_length:,}",
    TUNED: "tuned SGD, α = {step}",
    Extrapolated.label: "extrapolated, α = {step}",
}
SHOWN = (1e-18, 1e6)  # risks relative to the problem's scale; the rest are as good as zero, or diverging


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (left, right) = panels(2, looks=LOOKS)
    chain = summary["chain"].iloc[0]
    for axes, parts in ((left, ("exact", "simulated")), (right, ("sweep", "simulated_sweep"))):
        exact, simulated = (summary[part] for part in parts)
        _risk_axis(axes, pd.concat([exact.risk, simulated["mean"]]), chain.scale)
    _by_samples(left, summary, chain, settings.samples)
    _by_spacing(right, summary, chain)
    states, updates = len(settings.transition), "".join(f", {each}" for each in settings.described_updates())
    heading(
        figure,
        f"A chain of {states:,} states: dimension d = {len(settings.features[0]):,}{updates},",
        f"mixing time τ = {number(chain.mixing_time)}." if chain.mixing_time > 0 else "periodic.",
        "The step is α, and K the spacing or the number of instances.",
        "A tuned setting is chosen for a long stream, and kept along its whole curve.",
        marks.KEY.format(settings.replicates),
    )
    shared_legend(left, right)
    return figure


def _by_samples(axes: Axes, summary: Parts, chain: pd.Series, samples: int) -> None:
    for method, label in LABELS.items():
        exact, simulated = rows_at(summary, "exact", "simulated", method=method)
        known, first = exact.risk.notna(), exact.iloc[0]
        label = label.format(step=number(float(f"{first.step:.2g}")), round_length=first.round_length) + (
            "" if known.all() else " (no exact curve)"
        )
        marks.curve(axes, exact.samples, exact.risk, method)
        marks.points(axes, simulated.samples, simulated, method, label=label)
    if chain.least_squares / 10 > axes.get_ylim()[0]:
        ends = np.array([10, samples])
        axes.set_ylim(bottom=min(axes.get_ylim()[0], chain.least_squares / samples / 2))
        marks.bound(axes, ends, chain.least_squares / ends, linestyle=":", label="least squares, limit")
    axes.set(title="The algorithms", xlabel="samples T", xscale="log")


def _by_spacing(axes: Axes, summary: Parts, chain: pd.Series) -> None:
    sweep, simulated = summary["sweep"], summary["simulated_sweep"]
    samples = sweep.samples.iloc[0]
    how = {} if sweep.exact.all() else {"linestyle": ":", "label": "trial runs"}
    marks.curve(axes, sweep.spacing, sweep.risk, DataDrop, **how)
    marks.points(axes, simulated.spacing, simulated, DataDrop)
    best = rows_at(summary, "exact", method=DataDrop.label)[0].round_length.iloc[0]
    risk = sweep.risk[sweep.spacing == best]
    axes.plot(best, risk, "*", color=INK, markersize=9, zorder=4, label=f"best spacing: K = {best:,}")
    if chain.prescribed <= samples:
        label = f"Theorem 8: K = {chain.prescribed:,.0f}"
        axes.axvline(chain.prescribed, color=GREY, linestyle="--", linewidth=1.1, label=label)
    axes.set(title=f"Data drop after {number(samples)} samples", xlabel="spacing K", xscale="log")


def _risk_axis(axes: Axes, risks: pd.Series, scale: float) -> None:
    """A logarithmic axis with fixed limits, which stays readable when risks vanish or diverge."""
    shown = risks.dropna().clip(*np.multiply(SHOWN, scale or 1))
    axes.set(ylabel="excess risk", yscale="log", ylim=(shown.min() / 2, shown.max() * 2))
