import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting import marks
from beyond_iid.plotting.style import look, panels
from beyond_iid.results import Parts
from beyond_iid.studies.markov.ar_sgd_lower_bound.settings import Settings

_TOP = 1.45  # leaves room above 1 for the counts of diverged runs


def draw(summary: Parts, settings: Settings) -> Figure:
    figure, (left, middle, right) = panels(columns=3, sharey=True)
    errors, dimension = summary["simulated"], max(settings.dimensions)
    proof = errors[(errors.regime == "proof") & (errors.epsilon == min(settings.proof_epsilons))]
    slow = errors[(errors.regime == "slow") & (errors.epsilon == min(settings.slow_epsilons))]
    _draw_curves(left, proof[proof.dimension == dimension], "The proof's regime")
    _draw_curves(middle, slow[slow.dimension == dimension], "Slow mixing")
    _draw_steps(right, slow)
    left.set(ylabel="share of the squared error left", ylim=(-0.03, _TOP))
    return figure


def _draw_curves(axes: Axes, errors: pd.DataFrame, title: str) -> None:
    for index, (step, rows) in enumerate(errors.groupby("step")):
        _draw_points(axes, rows.elapsed, rows, index, f"η = {step:g}")
    marks.bound(axes, rows.elapsed, rows.bound, label="Theorem 6")
    first = rows.iloc[0]
    axes.set(title=f"{title}: d = {first.dimension:,}, ε = {first.epsilon:g}", xlabel="samples t, over d/ε²")
    axes.legend(loc="lower left", ncols=2)


def _draw_steps(axes: Axes, errors: pd.DataFrame) -> None:
    distance = (errors.elapsed - 0.5).abs()
    halfway = errors.loc[distance.groupby([errors.dimension, errors.step]).idxmin()]
    for index, (dimension, rows) in enumerate(halfway.groupby("dimension")):
        _draw_points(axes, rows.step * 1.12**index, rows, index, f"d = {dimension:,}")
        marks.bound(axes, rows.step * 1.12**index, rows.bound, color=look(index)["color"])
    axes.set(
        title="After d/(2ε²) samples, with each d's bound",
        xlabel="step size η (series set slightly apart)",
        xscale="log",
    )
    axes.legend(loc="lower left", ncols=2)


def _draw_points(axes: Axes, x: pd.Series, rows: pd.DataFrame, series: int, label: str) -> None:
    above = np.isfinite(rows["mean"]) & (rows["mean"] > _TOP)
    marks.points(axes, x[~above], rows[~above], series, label=label, linestyle="-", linewidth=0.8)
    if above.any():
        axes.plot(x[above], np.full(above.sum(), _TOP), "^", color=look(series)["color"], clip_on=False)
