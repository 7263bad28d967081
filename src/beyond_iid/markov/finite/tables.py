"""What the kernels read of a finite problem. Each table is made when it is first needed, and kept."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import WIDE, Layout
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.engine.normal_equations import filled, has_safe_scales, is_well_posed
from beyond_iid.markov.finite.transitions import law_after, transition_power
from beyond_iid.markov.finite.walks import Walk, walk_of
from beyond_iid.native.jit import inline
from beyond_iid.native.vectors import Vectors, lanes, transpose_into

_KEPT_WALKS = 3  # each is as large as the transition matrix
_LIKE_SCALES = 1e3  # a ratio of features' sizes, whose square costs the shortest weights six digits


class MoveSearch(NamedTuple):
    """Moves in the order of the states that they leave, with a guide table that draws one in O(1).

    After the problem's states comes one more, "not begun", whose moves lead to the first state.
    """

    firsts: NDArray[np.uint64]  # where each state's moves begin
    ends: NDArray[np.uint32]  # the state that each enters
    below: Floats  # their cumulative chances, but 1 for a state's last
    guide: NDArray[np.uint32]  # for the k-th of n moves, the first that a chance of k/n or more can draw
    numbers: Floats  # the reward, the discount and the ratio of each


class Tables:
    """Those of a `FiniteProblem`."""

    def __init__(self, problem: Any) -> None:
        self.problem = problem
        self.noisy = bool(problem.noise_variance.any())
        self.by_state = isinstance(problem.behaviour, np.ndarray) and not problem.varies_by_move
        self.padded = Layout(problem.dimension, 1).padded
        self._walks: dict[tuple[int, bool], Walk] = {}

    @cached_property
    def on_axes(self) -> bool:
        """Whether no state has more than one feature that is not zero."""
        return bool((np.count_nonzero(self.problem.features, axis=1) <= 1).all())

    @cached_property
    def free(self) -> Floats:
        """The projection on directions that no state's features have; empty if none, or if scales blur it."""
        sizes = np.abs(features := self.problem.features).max(axis=0)
        if is_well_posed(self.problem.covariance) or (sizes[sizes > 0] < sizes.max() / _LIKE_SCALES).any():
            return np.empty((0, 0))
        fit = Factor.of(features, self.problem.response).fit()
        axes = np.linalg.qr(fit.free * ~fit.determines(np.eye(len(sizes)))[:, None])[0]
        return np.asarray(axes @ axes.T)

    @cached_property
    def can_sum_products(self) -> bool:
        """Whether no product of two features can vanish or overflow, but for those that are always zero."""
        covariance = self.problem.covariance
        return has_safe_scales(covariance) or has_safe_scales(filled(covariance, self.free))

    @cached_property
    def targets(self) -> Floats:
        """The mean and the standard deviation of y − ⟨x, w*⟩ in each state."""
        means = self.problem.response - self.problem.features @ self.problem.optimum
        return np.column_stack([means, np.sqrt(self.problem.noise_variance)])

    @cached_property
    def at_optimum(self) -> Floats:
        """The table of states about w*."""
        return self._rows(self.problem.optimum)

    @cached_property
    def at_zero(self) -> Floats:
        """The same about zero, where a residual is the response."""
        return self._rows(np.zeros(self.problem.dimension))

    def _rows(self, weights: Floats) -> Floats:
        """For each state: x and zeros, to `padded`; the mean and the deviation of y − ⟨x, w⟩; ⟨x, w⟩."""
        features, values = self.problem.features, self.problem.features @ weights
        padded, deviations = self.padded, np.sqrt(self.problem.noise_variance)
        rows = Vectors(len(features), -(-(padded + 3) // WIDE), lanes=WIDE).array.reshape(len(features), -1)
        rows[:, : len(weights)] = features
        rows.T[padded : padded + 3] = self.problem.response - values, deviations, values
        return rows

    def walk(self, stride: int, stays: bool) -> Walk:
        """The chain of the samples numbered `stride`, 2·`stride`, and so on. The latest few are kept."""
        if (walk := self._walks.pop((stride, stays), None)) is None:
            problem, chain = self.problem, self.problem.behaviour
            first = None if problem.starts_stationary else law_after(problem.initial, chain, stride - 1)
            walk = walk_of(transition_power(chain, stride), problem.stationary, stays, first)
        self._walks[stride, stays] = walk
        for key in list(self._walks)[:-_KEPT_WALKS]:
            self._walks.pop(key, None)
        return walk

    @cached_property
    def search(self) -> MoveSearch:
        """The moves of a chain that is sparse, or whose samples depend on more than their states."""
        moves, initial = self.problem.moves, self.problem.initial
        starts = np.flatnonzero(initial)
        origins = np.append(moves.origins, np.full(len(starts), len(initial)))
        firsts = np.searchsorted(origins, range(len(initial) + 2))
        chances = np.split(np.append(moves.chances, initial[starts]), firsts[1:-1])
        below = np.concatenate([np.cumsum(row) for row in chances]).clip(max=1)
        below[firsts[1:] - 1] = 1
        marks = (np.arange(len(origins)) - firsts[origins]) / np.diff(firsts)[origins]
        guide = np.searchsorted(2 * origins + below, 2 * origins + marks).astype(np.uint32)
        ends = np.append(moves.targets, starts).astype(np.uint32)
        numbers = np.column_stack([moves.rewards, moves.discounts, moves.ratios])
        return MoveSearch(firsts.astype(np.uint64), ends, below, guide, numbers)


def in_entries(rows: Floats, layout: Layout) -> Vectors:
    """A table of states as vectors that are as wide as the layout's entries."""
    return Vectors.over(rows.reshape(len(rows), -1, layout.width))


@inline
def row_of(path: Any, unit: int, t: int, table: Any, room: Any, numbers: Any) -> Any:
    """The row of a unit's state at time t. If its `numbers` have several lanes, it is made in `room`."""
    if lanes(numbers) == 1:
        return table[path[np.uint64(unit), np.uint64(t)]]
    for column in range(len(table[0])):
        transpose_into(room[column * lanes(room) : len(room)], table, path[:, np.uint64(t)], column)
    return room
