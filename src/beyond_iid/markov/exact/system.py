"""Any linear method on a finite chain, as a linear system that the chain drives.

The vector z holds each run's error w − w*, its memory and, for a batch, the error at the round's start, and
ends in a 1. A sample that moves the chain from state a to b, with standard normal noise ξ, maps z to

    (K_c − G_c Φ_c + G_c Ψ_b) z + σ_c ξ Σ_r G_c[:, r].

Row r of (Ψ_b − Φ_c) z is the mean residual of run r. K and G, which say what the update keeps and what it
gains from a residual, are read off the algorithm's own `update`.

The *case* c is the state a, if b enters only through one discount times its features. That term is Ψ, whose
low rank saves work. Otherwise the case is the move (a, b), Φ holds the whole residual, and Ψ is zero.
"""

import math
from copy import copy as shallow_copy
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.exact.subproblems import axes_of
from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.finite.transitions import law_after, mean_law

_FLAT = 100  # an axis is shrunk in z if its curvature is over so many times below the greatest


class Visit(NamedTuple):
    """`length` consecutive samples that one copy takes, after which `skip` are passed over."""

    copy: int
    length: int
    skip: int


class Stage(NamedTuple):
    """A sample's map, indexed by the case (Ψ by the state), and what its `Visit` says of it."""

    keep: np.ndarray  # K
    gain: np.ndarray  # G
    probe: np.ndarray  # Φ
    onward: np.ndarray  # Ψ
    noise: np.ndarray  # σ Σ_r G[:, r]
    repeats: int
    skip: int


class StoredEntries(NamedTuple):
    """The entries of a matrix of moments that are stored, and the place of each entry among those."""

    rows: np.ndarray
    columns: np.ndarray
    places: np.ndarray

    def times(self, left: np.ndarray, transposed: bool = False) -> np.ndarray:
        """The map from the stored entries, on the last axis, to `left` times the matrix or its transpose."""
        found, places = np.zeros((*left.shape, len(self.rows))), self.places.T if transposed else self.places
        found[:, range(len(places)), places] = left[..., None]
        return found


@cache
def stored_entries(size: int, crossed: bool) -> StoredEntries:
    """One triangle of a copy's own moments, or all of those that are `crossed` between two copies."""
    rows, columns = np.indices((size, size)).reshape(2, -1) if crossed else np.triu_indices(size)
    places = np.empty((size, size), dtype=np.intp)
    places[columns, rows] = places[rows, columns] = np.arange(len(rows))
    return StoredEntries(rows, columns, places)


class System:
    """One round of some copies of an algorithm: `copies`, or those that `visits` names. ŵ is their mean.

    Errors are measured from `centre`, which is w* unless given. If the features are dependent and the update
    keeps to their span, z has coordinates in that span alone, and `idle` is the rest of the error.

    `combined` takes z to ŵ − w* in z's own coordinates, `estimate` to ŵ − w* itself, and `output` to a vector
    whose squared length is the excess risk. `to_estimate` and `to_output` take the first to the others.
    """

    def __init__(
        self,
        problem: FiniteProblem,
        definition: Definition,
        visits: list[Visit],
        start: np.ndarray,
        copies: int = 0,
        centre: np.ndarray | None = None,
    ) -> None:
        self.problem, self.definition, self._first_iterate = problem, definition, start
        *self.visits, last = visits
        if definition.batched and last.length > 1:  # the last sample of a batch also ends it
            self.visits.append(last._replace(length=last.length - 1, skip=0))
        self.visits.append(last._replace(length=1) if definition.batched else last)
        self.copies, self.runs = copies or 1 + max(visit.copy for visit in visits), len(definition.runs)
        self.states, self.uses = len(problem.features), sum(visit.length for visit in visits)
        self.centre = problem.optimum if centre is None else centre
        self.by_move = definition.takes_move or problem.varies_by_move
        self.is_coupled = not (self.by_move or problem.is_regression)
        self.is_sparse = not isinstance(problem.behaviour, np.ndarray)
        self.edges = int((problem.behaviour != 0).sum())
        self.origins = problem.moves.origins if self.by_move else np.arange(self.states)
        axes, offset = self._moving_axes(start), start - self.centre
        self.curvatures = (problem.stationary @ (problem.features @ axes) ** 2).clip(min=1e-300)
        # Errors along flat axes are large and cost little. At full size they would swamp the others in z.
        scales = np.sqrt(_FLAT * self.curvatures / self.curvatures.max()).clip(max=1)
        scales = np.where(axes_of(problem).shape == axes.shape, scales, 1)
        self._axes, self._coordinates = axes / scales, axes * scales
        self._offset, self._rank = offset @ self._coordinates, axes.shape[1]
        self.idle = offset - self._axes @ self._offset
        self._own = self._rank * (1 + definition.memory_vectors)  # what `update` sees of a run
        self._block = self._own + self._rank * definition.batched
        self.size = self.copies * self.runs * self._block + 1
        weights = np.tile([run.weight for run in definition.runs], self.copies) / self.copies
        rows = np.eye(self._rank, self._block)
        self.combined = np.hstack([*(weight * rows for weight in weights), np.zeros((len(rows), 1))])
        self.to_estimate = self.unit * self._axes
        self.to_output = problem.covariance_root @ self.to_estimate
        self.estimate, self.output = self.to_estimate @ self.combined, self.to_output @ self.combined

    @cached_property
    def mix(self) -> Any:
        """The chance of each case, given its origin, in the column of each state that it can lead to."""
        if not self.by_move:
            return self.problem.behaviour
        from scipy import sparse

        moves = self.problem.moves
        return sparse.csr_array((moves.chances, moves.targets, np.arange(self.edges + 1)))

    @cached_property
    def cases(self) -> np.ndarray:
        """The case, by the state that is left and, if it matters, the one that is entered."""
        if not self.by_move:
            return self.origins[:, None]
        cases = np.zeros(self.problem.behaviour.shape, np.intp)
        cases[self.origins, self.problem.moves.targets] = np.arange(self.edges)
        return cases

    def memory(self, modes: np.ndarray) -> float:
        """About how many rounds it takes to forget the start, on a chain with these `modes`."""
        rates = np.sort(np.abs(1 - modes ** (length := self.definition.round_length)))
        gap = max(rates[math.gcd(self.problem.period, length) - 1 :].min(initial=1), 1e-300)  # not a phase's
        return float((1 / self.definition.step + self.curvatures.sum() / gap) / self.curvatures.min())

    def first_law(self, gap: int = 0) -> np.ndarray:
        """The law of the state at the first sample that is used. The moments are linear in it.

        So one copy that stands for many takes their mean: that of those which have another `gap` later.
        """
        problem, definition = self.problem, self.definition
        if problem.starts_stationary:
            return problem.stationary
        pattern = definition.pattern
        lead = pattern.gap if pattern else definition.uses(np.random.default_rng(0), 1)[0][0]
        first = law_after(problem.initial, problem.behaviour, lead)
        return mean_law(first, problem.behaviour, definition.copies - gap if self.copies == 1 else 1)

    @property
    def is_at_rest(self) -> bool:
        """Whether z starts at the centre, and nothing ever moves it, however unstable its maps."""
        pushes = [part for s in self.stages for part in (s.keep[:, :-1], s.probe, s.onward)]
        return not any(each.any() for each in (self.deviation, self._offset, *(p[..., -1] for p in pushes)))

    def measuring(self, rows: np.ndarray) -> "System":
        """The same system, with `rows @ z` as its combined error, its estimate and its output."""
        other = shallow_copy(self)
        other.combined = other.estimate = other.output = rows
        other.to_estimate = other.to_output = np.eye(len(rows))
        return other

    def pair(self, gap: int) -> "System":
        """Two copies like this one, whose samples are `gap` apart. Its output is the mean of theirs."""
        visits = [Visit(0, 1, gap - 1), Visit(1, 1, self.visits[0].skip - gap)]
        pair = System(self.problem, self.definition, visits, self._first_iterate, centre=self.centre)
        return pair.measuring(np.hstack([np.tile(self.output[:, :-1] / 2, 2), self.output[:, -1:]]))

    @cached_property
    def unit(self) -> float:
        """The length in which z measures errors: a power of two near what residuals and noise sustain."""
        problem, residual = self.problem, self._residuals[1]
        if self.by_move:
            squares = np.bincount(self.origins, problem.moves.chances * residual**2)
        else:
            onward = problem.discount * (problem.features @ self.centre)
            expected = problem.behaviour @ onward
            squares = (residual + expected) ** 2 + np.abs(problem.behaviour @ onward**2 - expected**2)
        power = problem.stationary @ (squares + problem.noise_variance)
        spread = (problem.stationary @ problem.features**2).sum()
        sustained = np.sqrt(power / spread) if spread else 0.0
        return float(np.ldexp(1.0, np.frexp(max(sustained, 1e-30 * np.abs(self._offset).max()))[1]))

    @cached_property
    def start(self) -> np.ndarray:
        block, d = np.zeros(self._block), self._rank
        block[:d] = self._offset / self.unit
        block[self._own :] = block[: self._block - self._own]
        return np.append(np.tile(block, self.copies * self.runs), 1.0)

    @cached_property
    def deviation(self) -> np.ndarray:
        """σ, for each case."""
        return np.sqrt(self.problem.noise_variance[self.origins]) / self.unit

    @cached_property
    def probes(self) -> tuple[np.ndarray, np.ndarray]:
        """Φ, indexed [copy, case, run, entry of z], and Ψ, indexed likewise by the state."""
        (rows, residual), x = self._residuals, self.problem.features
        discount = self.problem.discount if self.is_coupled else 0.0
        probe, onward = (np.zeros((self.copies, len(each), self.runs, self.size)) for each in (rows, x))
        for copy, run in np.ndindex(self.copies, self.runs):
            first = self._first(copy, run) + self._own * self.definition.batched
            probe[copy, :, run, first : first + self._rank] = rows @ self._axes
            onward[copy, :, run, first : first + self._rank] = discount * x @ self._axes
        probe[..., -1] = -residual[:, None] / self.unit
        onward[..., -1] = discount * (x @ self.centre)[:, None] / self.unit
        return probe, onward

    @cached_property
    def stages(self) -> list[Stage]:
        """One round at a constant step."""
        stages, step = [], np.array([self.definition.step])
        for visit in self.visits:
            ending = self.ending if visit is self.visits[-1] else np.eye(self.size)
            keep, gain = (ending @ each[0] for each in self.updates(visit.copy, step))
            probe, onward = (each[visit.copy] for each in self.probes)
            noise = gain.sum(axis=2) * self.deviation[:, None]
            stages.append(Stage(keep, gain, probe, onward, noise, visit.length, visit.skip))
        return stages

    def updates(self, copy: int, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """K and G for a sample that `copy` takes, indexed first by the step size and then by the case."""
        shape, d = (len(steps), len(self.origins), self.size), self._rank
        keep, gain = np.tile(np.eye(self.size), (*shape[:2], 1, 1)), np.zeros((*shape, self.runs))
        for number, own_steps in enumerate(np.outer(self.multiples, steps)):
            first = self._first(copy, number)
            own = slice(first, first + self._own)
            if self.definition.is_plain:
                directions = self._samples @ self._coordinates
                gain[:, :, first : first + d, number] = own_steps[:, None, None] * directions
            else:
                basis, changes = self._changes(own_steps, self._axes, self.centre + self.idle)
                changes = (basis / (basis**2).sum(axis=0)).T @ changes
                keep[:, :, own, own] += changes[..., :-2]
                keep[:, :, own, -1], gain[:, :, own, number] = changes[..., -2] / self.unit, changes[..., -1]
        return keep, gain

    @cached_property
    def ending(self) -> np.ndarray:
        """The map of z that ends a batch, if there is one: the error becomes that at the round's start."""
        blocks = np.arange(self.size - 1).reshape(-1, self._block)
        return np.eye(self.size)[np.append(blocks - self._own * (blocks[0] >= self._own), -1)]

    @property
    def multiples(self) -> np.ndarray:
        """What each run multiplies the algorithm's step by."""
        share = 1 / self.uses if self.definition.batched else 1.0
        return share * np.array([run.multiple for run in self.definition.runs])

    @cached_property
    def _residuals(self) -> tuple[np.ndarray, np.ndarray]:
        """For each case, without Ψ: the row at which the residual is measured, and its mean at the centre."""
        problem, rows, response = self.problem, self.problem.features, self.problem.response
        if self.by_move:
            moves = problem.moves
            rows = rows[moves.origins] - moves.discounts[:, None] * rows[moves.targets]
            response = moves.rewards
        return rows, response - rows @ self.centre

    @cached_property
    def _samples(self) -> np.ndarray:
        """For each case, the update's direction, and then its packed `Move` if the update takes one."""
        problem, x = self.problem, self.problem.features
        directions = problem.moves.ratios[:, None] * x[self.origins] if self.by_move else x
        if not self.definition.takes_move:
            return directions
        from beyond_iid.markov.engine.updates import packed_moves  # it loads numba

        moves = problem.moves
        numbers = moves.discounts, moves.ratios, problem.trace
        return np.hstack([directions, packed_moves(x[moves.origins], x[moves.targets], *numbers)])

    def _changes(
        self, steps: np.ndarray, axes: np.ndarray, rest: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `axes` for the iterate and each vector of memory, and what a user's update adds to those.

        The additions have a column for each axis, one for the iterate `rest`, and one for the residual.
        """
        from beyond_iid.markov.exact.linear import affine_parts  # it loads numba

        basis = np.kron(np.eye(1 + self.definition.memory_vectors), axes)
        kept, gained, added = affine_parts(self.definition, self._samples, steps)
        change = kept - np.eye(len(basis))
        moved = change[..., : len(rest)] @ rest + added
        return basis, np.concatenate([change @ basis, moved[..., None], gained[..., None]], axis=-1)

    def _moving_axes(self, start: np.ndarray) -> np.ndarray:
        """The features' principal axes, unless the update leaves their span. A nonlinear one is refused here.

        A direction in which nothing moves has the eigenvalue 1, whose rounding error grows with the rounds.
        And on other axes, the risk of nearly dependent features is a small difference of large moments.
        """
        axes, definition, stays = axes_of(self.problem), self.definition, True
        if not definition.is_plain:
            steps = self.multiples * definition.steps_at(np.ones(1, np.int64))
            basis, changes = self._changes(steps, axes, start)
            leak = np.abs(changes - basis @ (basis.T @ changes)).max()
            stays = bool(definition.step) and leak <= 1e-14 * max(1, np.abs(changes).max())
        return axes if axes.shape[1] == len(axes) or (axes.size and stays) else np.eye(len(axes))

    def _first(self, copy: int, run: int) -> int:
        return (copy * self.runs + run) * self._block
