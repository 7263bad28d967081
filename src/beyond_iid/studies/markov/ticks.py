"""An axis that the finite-chain figures share."""

from collections.abc import Iterable

from matplotlib.axes import Axes


def mixing_time_axis(axes: Axes, times: Iterable[int]) -> None:
    """A logarithmic x axis with a tick at each of these mixing times."""
    ticks = sorted(set(times))
    axes.set(xscale="log", xlabel="mixing time τ")
    axes.set_xticks(ticks, map(str, ticks))
    axes.set_xticks([], minor=True)
