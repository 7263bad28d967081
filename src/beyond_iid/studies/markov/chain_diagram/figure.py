import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from beyond_iid.plotting import BLUE, INK, heading, number, panels
from beyond_iid.results import Parts, rows_at
from beyond_iid.studies.markov.chain_diagram.settings import Settings

RADIUS = 0.41  # of a state, on a ring of radius 1


def draw(summary: Parts, settings: Settings) -> Figure:
    chains = summary["states"].chain.unique()
    figure, axes = panels(len(chains) + 1, 2, height_ratios=(2, 1))
    figure.set_figheight(0.62 * figure.get_figheight())
    tops, bottoms = axes[: len(chains) + 1], axes[len(chains) + 1 :]
    for chain, top, bottom in zip(chains, tops, bottoms, strict=False):
        states, moves, path = rows_at(summary, "states", "moves", "path", chain=chain)
        _graph(top, states, moves, settings.leaving)
        top.set_title(f"{chain}\nτ = {number(states.mixing_time.iloc[0])}")
        bottom.plot(path.state.to_numpy(), color=BLUE, linewidth=1, drawstyle="steps-post", label="path")
        bottom.set_yticks(range(len(states)), states.feature)
        bottom.set_ylim(len(states) - 0.6, -0.4)
    _autoregression(tops[-1], bottoms[-1], summary["plane"], settings.epsilon)
    bottoms[0].set_ylabel("state x")
    for bottom in bottoms:
        bottom.set(xlabel="time t", xticks=[0, settings.samples])
    heading(
        figure,
        f"The finite chains at leaving probability p = {settings.leaving:g}, with their mixing times τ.",
        "Beside each state is the probability of leaving it, for any other state alike.",
        "The AR chain, drawn in the plane, moves from x to √(1 − ε²)·x + ε·g, where g is Gaussian.",
    )
    return figure


def _graph(axes: Axes, states: pd.DataFrame, moves: pd.DataFrame, leaving: float) -> None:
    """States round a ring, clockwise from the top left. An arrow's width grows with its probability."""
    angles = np.pi * (1 - (0.25 if len(states) > 2 else 0) - 2 * np.arange(len(states)) / len(states))
    places = np.column_stack([np.cos(angles), np.sin(angles)]) * (1.12 if len(states) > 2 else 0.9)
    discs = [Circle(place, RADIUS, facecolor="#DCECF6", edgecolor=BLUE, label="state") for place in places]
    for (x, y), disc, state in zip(places, discs, states.itertuples(), strict=True):
        axes.add_patch(disc)
        axes.text(x, y, str(state.feature), ha="center", va="center")
        beside = y + (RADIUS + 0.22) * (1 if y > 0.1 else -1)
        axes.text(x, beside, f"{state.leaving:.2g}", ha="center", va="center")
    bend = 0.35 if len(states) == 2 else 0.12
    widths = 0.4 + 1.2 * moves.probability / leaving
    for origin, target, width in zip(moves.origin, moves.target, widths, strict=True):
        ends = {"patchA": discs[origin], "patchB": discs[target], "connectionstyle": f"arc3,rad={-bend}"}
        style = {"arrowstyle": "-|>", "mutation_scale": 7, "color": INK, "linewidth": width, "label": "move"}
        axes.add_artist(
            FancyArrowPatch(places[origin], places[target], shrinkA=1, shrinkB=1, **ends, **style)
        )
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.6, 1.7), aspect="equal", anchor="NW")
    axes.set_axis_off()


def _autoregression(top: Axes, bottom: Axes, path: pd.DataFrame, epsilon: float) -> None:
    top.plot(path["first"], path["second"], color=BLUE, linewidth=0.7, label="path")
    top.set_aspect("equal", adjustable="datalim")
    top.set_title(f"AR chain\nε = {epsilon:g}")
    top.set_axis_off()
    bottom.plot(path["first"], color=BLUE, linewidth=1, label="path")
    bottom.set_ylabel("first entry")
