"""One round of a `System` as maps of vectors: of M(a) = E[z zᵀ; a] forwards, and of the output backwards.

Both maps have the eigenvalue 1, whose rounding error would grow with the rounds. So it is kept out of the
vectors: M's last entry is held as its difference from π, and the output's constant part is carried beside
them. A periodic chain adds roots of unity, so each of its phases has its own constants, which rotate.

M(a) is divided by √π(a), and the output multiplied by it. In that norm the chain's own move never lengthens.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from beyond_iid.markov.exact.squaring import round_matrices
from beyond_iid.markov.exact.stepping import add_coupling, edge_arrays
from beyond_iid.markov.exact.system import Stage, System, stored_entries
from beyond_iid.markov.finite.transitions import hops_from_first, transition_power
from beyond_iid.native.jit import kernel

Map = Callable[[np.ndarray], np.ndarray]

_MOST_PHASES = 8  # of a period; the roots of a longer one are left in the vectors
_FAR = 100  # times the error that the residuals and the noise sustain
_REFINED_FROM = 1e3  # an update over the shift, whose square Woodbury's identity loses to rounding


def source_count(system: System) -> int:
    """How many vectors `RoundMaps.sources` gives."""
    return 1 + _starts_far(system) + (1 if system.problem.starts_stationary else _period(system))


def has_low_rank(system: System) -> bool:
    """Whether a round of the plain update changes z by a matrix of low rank that one state decides."""
    return system.uses == 1 and not system.definition.batched and system.problem.is_regression


def _starts_far(system: System) -> bool:
    return bool(np.abs(system.start).max() > _FAR)


def _period(system: System) -> int:
    return system.problem.period if system.problem.period <= _MOST_PHASES else 1


class RoundMaps:
    """With a `gap`, M(a) is E[z′ zᵀ; a], where z′ is the copy that comes so many samples after z."""

    def __init__(self, system: System, gap: int = 0) -> None:
        self.system, self._gap, problem = system, gap, system.problem
        self._root = np.sqrt(np.maximum(problem.stationary, 1e-250))[:, None]
        self._layout = layout = stored_entries(system.size, bool(gap))
        self._stored = layout.rows * system.size + layout.columns
        self._twice = np.sqrt(np.bincount(layout.places.ravel()))  # so that lengths are Frobenius's
        self._chain = self._weighted(problem.behaviour)
        self._mix = self._weighted(system.mix, system.origins) if system.by_move else self._chain
        self._edges = [edge_arrays(each) for each in (self._mix, self._mix.T) if system.is_coupled]
        self._first_cases = np.searchsorted(system.origins, range(len(self._root)))
        self._stages = [(stage, stage.maps, stage.maps.swapaxes(1, 2).copy()) for stage in system.stages]
        skips = (gap - 1, system.visits[0].skip - gap) if gap else [visit.skip for visit in system.visits]
        self._skips = [self._moves(skip) for skip in skips]
        period = _period(system)
        hops = hops_from_first(problem.behaviour) if period > 1 else np.zeros(len(self._root), int)
        self.phases = np.eye(period)[hops % period].T * self._root.T  # a row each, which sums M over a phase
        self.rotation = np.roll(np.eye(period), system.definition.round_length, axis=0)
        # M's constants: π in each phase, or π itself if the chain is in all of its phases alike.
        self._parts = self._root.T if problem.starts_stationary else self.phases
        self.steady = len(self._parts) * np.kron(self._parts, np.eye(len(layout.rows))[-1])
        self.shares = self._parts @ (system.first_law / self._root[:, 0])
        self.constants: list[np.ndarray] = []  # what `backwards` has left out, call by call

    def sources(self) -> list[np.ndarray]:
        """The moments that the start brings, and those that a round adds to each of `steady`."""
        start, (rows, columns, _) = self.system.start, self._layout
        first = self.system.first_law[:, None] / self._root * (start[rows] * start[columns])
        # From a far start, the first moments would be lost beside the second in one space.
        is_first = np.maximum(rows, columns) == len(start) - 1
        starts = [first * is_first, first * ~is_first] if _starts_far(self.system) else [first]
        return [*map(self._vector, starts), *map(self.forwards, self.steady)]

    def forwards(self, vector: np.ndarray) -> np.ndarray:
        return self._vector(self._round(self._entries(vector)))

    def unforced(self, given_state: np.ndarray) -> np.ndarray:
        """One round of E[z zᵀ | a], without z's last entry, and so with no residual and no noise."""
        whole = np.zeros((len(given_state), self.system.size, self.system.size))
        whole[:, :-1, :-1] = given_state
        return self._square(self._round(self._root * self._packed(whole)) / self._root)[:, :-1, :-1]

    def first_output(self) -> np.ndarray:
        return (self._root * self.system.output.ravel()).ravel()

    def backwards(self, vector: np.ndarray) -> np.ndarray:
        later = vector.reshape(len(self._root), *self.system.output.shape).copy()
        # The last column only moves with the chain. Its rounding would swamp the constants, so it goes apart.
        last, later[..., -1] = later[..., -1].copy(), 0
        for (stage, maps, _), skips in zip(self._stages[::-1], self._skips[::-1], strict=True):
            later, last = _moved(skips, later), _moved(skips + [self._chain] * stage.repeats, last)
            for _ in range(stage.repeats):
                earlier = _moved([self._mix], later) @ maps
                if self.system.by_move:
                    earlier = np.add.reduceat(earlier, self._first_cases)
                if self._edges:
                    _add_one_side(later, _swapped(stage.gain), stage.onward, self._edges[0], earlier)
                later = earlier
        self.constants.append(self._take_constants(later))
        later[..., -1] += last
        self._take_constants(later)
        return later.ravel()

    def pairing(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row a vector: what an output's vector is multiplied by to give E⟨o, Gz⟩, and E z by phase."""
        entries = vectors.reshape(len(vectors), len(self._root), -1).swapaxes(0, 1) / self._twice
        output, last, times = self.system.output, np.eye(self.system.size)[-1:], self._layout.times
        # G's constants meet the mean of the copy that gave o, which is M's last column.
        own, mirror = (np.vstack([times(output, flip), times(last, not flip)]) for flip in (False, True))
        found = np.tensordot(entries, own, (2, 2))
        if self._gap:  # the later copy has the same future, once the chain has come to its turn
            later = _moved([each.T for each in (self._chain, *self._skips[0])], entries)
            found = (found + np.tensordot(later, mirror, (2, 2))) / 2
        means = np.tensordot(self.phases, found[:, :, -1], 1).swapaxes(0, 1)
        return found[:, :, :-1].swapaxes(0, 1).reshape(len(vectors), -1), means.reshape(len(vectors), -1)

    def resolvents(self, shift: float) -> tuple[Map, Map]:
        """(1 + shift − L)⁻¹ for `forwards`, and with no gap for `backwards` too, from a stationary start."""
        (second, first), states, m = self._matrices, len(self._root), self.system.size
        inverse = linalg.inv((1 + shift) * np.eye(len(first)) - first, check_finite=False)

        def backwards(vector: np.ndarray) -> np.ndarray:
            later = vector.reshape(states, -1, m).swapaxes(1, 2).reshape(states * m, -1)
            earlier = _swapped((inverse.T @ later).reshape(states, m, -1))
            self._take_constants(earlier)
            return earlier.ravel()

        if second is None:
            return self._by_woodbury(shift, inverse), backwards
        factors = linalg.lu_factor(((1 + shift) * np.eye(len(second)) - second).T, True, False)

        def forwards(vector: np.ndarray) -> np.ndarray:
            found = linalg.lapack.dgetrs(*factors, (self._entries(vector) * self._root).ravel(), 1)[0]
            return self._vector(found.reshape(states, -1) / self._root)

        return forwards, backwards

    @cached_property
    def _matrices(self) -> tuple[Any, np.ndarray]:
        """L, unless it is of low rank beside B; and B, the round's map of M's rows and the state alone."""
        states, m = len(self._root), self.system.size
        if not has_low_rank(self.system):
            second, first = round_matrices(self.system, np.array([self._gap]))
            second, root = second.reshape(second.shape[-2:]), self._root.repeat(m)
            second[:, len(self._stored) - 1 :: len(self._stored)] = 0  # no vector has any of M's last entry
            return second, first * root / root[:, None]
        there = _moved([*self._skips[0], self._mix], np.eye(states)) if self._gap else np.eye(states)
        rows = _moved(
            [there], self._stages[0][1][..., None] * _moved(self._skips[-1], self._mix)[:, None, None]
        )
        return None, rows.transpose(3, 1, 0, 2).reshape(states * m, -1)

    def _by_woodbury(self, shift: float, inverse: np.ndarray) -> Map:
        """L is an update of M's columns and then B, so two matrices of size n m do for one of size n m²."""
        stage, states, m = self.system.stages[0], len(self._root), self.system.size
        onward = (1 + shift) * inverse - np.eye(states * m)
        inner = np.einsum("ark,bks->arbs", stage.probe, stage.gain)[:, None, :, :, None]
        small = (onward.reshape(states, m, 1, states, m, 1) * inner).reshape(
            len(inverse) * self.system.runs, -1
        )
        factors = linalg.lu_factor(small + np.eye(len(small)), check_finite=False)
        probe, gain = _swapped(stage.probe), _swapped(stage.gain)

        def forwards(vector: np.ndarray) -> np.ndarray:
            free = inverse @ self._square(self._entries(vector)).reshape(-1, m)
            seen = linalg.lapack.dgetrs(*factors, (free.reshape(states, m, m) @ probe).ravel())[0]
            free -= onward @ (seen.reshape(states, m, -1) @ gain).reshape(-1, m)
            return self._vector(self._packed(free.reshape(states, m, m)))

        def refined(vector: np.ndarray) -> np.ndarray:
            found = forwards(vector)
            return found + forwards(vector - shift * found + (self.forwards(found) - found))

        return refined if np.abs(inner).max() > _REFINED_FROM * shift else forwards

    def _round(self, entries: np.ndarray) -> np.ndarray:
        if self._gap:
            (stage, _, transposed), moments = self._stages[0], self._square(entries)
            for skips in self._skips:
                moved = _moved([self._mix.T], self._in_cases(moments) @ transposed)
                if self._edges:
                    _add_one_side(moments, stage.onward, _swapped(stage.gain), self._edges[1], moved)
                moments = _swapped(_moved([each.T for each in skips], moved))
            return moments.reshape(entries.shape)
        for (stage, maps, transposed), skips in zip(self._stages, self._skips, strict=True):
            for _ in range(stage.repeats):
                entries = self._sample(self._square(entries), stage, maps, transposed)
            entries = _moved([each.T for each in skips], entries)
        return entries

    def _sample(self, moments: np.ndarray, stage: Stage, maps: np.ndarray, transposed: Any) -> np.ndarray:
        given = self._in_cases(moments)
        moved = self._packed(maps @ given @ transposed)
        if given[:, -1, -1].any():
            noise = stage.gain.sum(axis=2) * self.system.deviation[:, None]
            moved += given[:, -1, -1:] * noise[:, self._layout.rows] * noise[:, self._layout.columns]
        entries = self._mix.T @ moved
        if self._edges:
            spare = np.zeros(moments.shape)
            add_coupling(moments, maps, stage.gain, stage.onward, self._edges[0], spare)
            entries += self._packed(spare)
        return entries

    def _in_cases(self, moments: np.ndarray) -> np.ndarray:
        return moments[self.system.origins] if self.system.by_move else moments

    def _weighted(self, transition: Any, origins: Any = slice(None)) -> Any:
        weighted = transition * self._root[origins] * (1 / self._root.T)
        return weighted.tocsr() if sparse.issparse(weighted) else weighted

    def _moves(self, count: int) -> list[Any]:
        """Matrices whose product moves the chain so many times."""
        if self.system.is_sparse or count < 2:
            return [self._chain] * count
        return [self._weighted(transition_power(self.system.problem.behaviour, count))]

    def _take_constants(self, outputs: np.ndarray) -> np.ndarray:
        """Remove from the outputs' last column its mean in each phase, and return those."""
        constants = len(self.phases) * self.phases @ outputs[..., -1]
        outputs[..., -1] -= self.phases.T @ constants
        return np.asarray(constants)

    def _vector(self, entries: np.ndarray) -> np.ndarray:
        entries = entries * self._twice
        if self.system.problem.starts_stationary:
            entries[:, -1] = 0
        else:
            entries[:, -1] -= len(self._parts) * (self._parts @ entries[:, -1]) @ self._parts
        return entries.ravel()

    def _entries(self, vector: np.ndarray) -> np.ndarray:
        return vector.reshape(len(self._root), -1) / self._twice

    def _square(self, entries: np.ndarray) -> np.ndarray:
        return entries.take(self._layout.places, axis=1)

    def _packed(self, moments: np.ndarray) -> np.ndarray:
        return moments.reshape(len(moments), -1).take(self._stored, axis=1)


def _moved(matrices: list[Any], array: np.ndarray) -> np.ndarray:
    """`array` after each of the matrices has acted on its first axis."""
    for matrix in matrices:
        array = (matrix @ array.reshape(len(array), -1)).reshape(-1, *array.shape[1:])
    return array


def _swapped(stack: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(stack.swapaxes(1, 2))


@kernel
def _add_one_side(source: Any, inner: Any, outer: Any, edges: Any, out: np.ndarray) -> None:
    """`add_coupling` for one side alone: each edge (a, b) adds source[b] inner[a]ᵀ outer[b] to out[a]."""
    firsts, targets, chances = edges
    for a in range(len(source)):
        for edge in range(firsts[a], firsts[a + 1]):
            b = targets[edge]
            for row in range(source.shape[1]):
                for run in range(inner.shape[1]):
                    weight = 0.0
                    for i in range(source.shape[2]):
                        weight += source[b, row, i] * inner[a, run, i]
                    for j in range(source.shape[2]):
                        out[a, row, j] += chances[edge] * weight * outer[b, run, j]
