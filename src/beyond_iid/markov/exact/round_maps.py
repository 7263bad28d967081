"""One round of a `System` as maps of vectors: of M(a) = E[z zᵀ; a] forwards, and of the output backwards.

Both maps have the eigenvalue 1, whose rounding error would grow with the rounds. So it is kept out of the
vectors: M's last entry is held as its difference from π, and the output's constant part is carried beside
them. A periodic chain adds roots of unity, so each of its phases has its own constants, which rotate.

M(a) is divided by √π(a), and the output multiplied by it. In that norm the chain's own move never lengthens.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse

from beyond_iid.markov.exact.limits import Map
from beyond_iid.markov.exact.squaring import round_matrices, sample_maps
from beyond_iid.markov.exact.stepping import add_coupling, edge_arrays
from beyond_iid.markov.exact.system import Stage, System, stored_entries
from beyond_iid.markov.finite.transitions import hops_from_first, transition_power

_MOST_PHASES = 8  # of a period; the roots of a longer one are left in the vectors
_MOST_ROWS = 2000  # of a sample's map that is held whole
REFINED_FROM = 1e3  # an update over the shift, whose square Woodbury's identity loses to rounding


def has_low_rank(system: System) -> bool:
    """Whether a round of the plain update changes z by a matrix of low rank that one state decides."""
    is_simple = system.problem.is_regression and system.problem.starts_stationary
    return is_simple and system.uses == 1 and not system.definition.batched


def is_held_whole(system: System) -> bool:
    """Whether a sample's map of the first moments is quicker as one matrix than move by move."""
    rows = system.states * system.size
    return not (system.is_sparse or system.problem.is_regression) and rows < _MOST_ROWS


def phase_count(system: System) -> int:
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
        self._origins = system.origins if system.by_move else slice(None)  # of the cases
        self._mix = self._weighted(system.mix, system.origins) if system.by_move else self._chain
        self._entering = self._mix.T
        self._edges = [edge_arrays(each) for each in (self._mix, self._entering) if system.is_coupled]
        self._first_cases = np.searchsorted(system.origins, range(len(self._root)))
        self._stages = [(s, maps := s.keep - s.gain @ s.probe, _swapped(maps)) for s in system.stages]
        self._whole: Any = None
        if gap and is_held_whole(system):
            blocks = self._chain[..., None, None] * sample_maps(system, system.stages[0], np.asarray)
            self._whole = blocks.transpose(1, 2, 0, 3).reshape(len(self._root) * system.size, -1)
        skips = (gap - 1, system.visits[0].skip - gap) if gap else [visit.skip for visit in system.visits]
        self._skips = [self._moves(skip) for skip in skips]
        period = phase_count(system)
        hops = hops_from_first(problem.behaviour) if period > 1 else np.zeros(len(self._root), int)
        self.phases = np.eye(period)[hops % period].T * self._root.T  # a row each, which sums M over a phase
        self.rotation = np.roll(np.eye(period), system.definition.round_length, axis=0)
        # M's constants: π in each phase, or π itself if the chain is in all of its phases alike.
        self._parts = self._root.T if problem.starts_stationary else self.phases
        self.steady = len(self._parts) * np.kron(self._parts, self._stored == self._stored[-1])
        self.first_law = system.first_law(gap) / self._root[:, 0]
        self.shares = self._parts @ self.first_law
        self.left = system.to_output.T @ system.output  # its product with the combined error is the risk
        self.constants: list[np.ndarray] = []  # what `backwards` has left out, call by call

    def sources(self) -> list[np.ndarray]:
        """The moments that the start brings, and those that a round adds to each of `steady`."""
        start, (rows, columns, _) = self.system.start, self._layout
        first = self.first_law[:, None] * (start[rows] * start[columns])
        return [self._vector(first), *map(self.forwards, self.steady)]

    def forwards(self, vector: np.ndarray) -> np.ndarray:
        return self._vector(self._round(self._entries(vector)))

    def identity(self) -> np.ndarray:
        """The vector of I in each state, without z's last entry, and so with no residual and no noise."""
        rows, columns, _ = self._layout
        return np.tile((rows == columns) & (rows < rows[-1]), len(self._root)).astype(float)

    def first_output(self) -> np.ndarray:
        return (self._root * self.system.combined.ravel()).ravel()

    def backwards(self, vector: np.ndarray) -> np.ndarray:
        later = vector.reshape(len(self._root), *self.system.combined.shape).copy()
        # The last column only moves with the chain. Its rounding would swamp the constants, so it goes apart.
        last, later[..., -1] = later[..., -1].copy(), 0
        for (stage, maps, _), skips in zip(self._stages[::-1], self._skips[::-1], strict=True):
            later, last = _moved(skips, later), _moved(skips + [self._chain] * stage.repeats, last)
            for _ in range(stage.repeats):
                earlier = _moved([self._mix], later) @ maps
                if self.system.by_move:
                    earlier = np.add.reduceat(earlier, self._first_cases)
                if self._edges:
                    parts = maps[:0, :0], _swapped(stage.onward), _swapped(stage.gain)
                    add_coupling(later, parts, self._edges[1], np.empty(0), earlier)
                later = earlier
        later = later @ self.system.ending  # weight on a duplicate of the error can make projections diverge
        self.constants.append(self._take_constants(later))
        later[..., -1] += last
        self._take_constants(later)
        return later.ravel()

    def pairing(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row a vector: what G's vector is multiplied by to give E⟨left z, Gz⟩, and E z by phase."""
        entries = vectors.reshape(len(vectors), len(self._root), -1).swapaxes(0, 1) / self._twice

        def paired(entries: np.ndarray, places: np.ndarray) -> np.ndarray:
            # G's constants meet the mean of the copy that gave o, which is M's last column.
            products = np.tensordot(entries.take(places.T, axis=2), self.left, (3, 1)).swapaxes(2, 3)
            return np.concatenate([products, entries.take(places[None, :, -1], axis=2)], axis=2)

        found = paired(entries, self._layout.places)
        if self._gap:  # the later copy has the same future, once the chain has come to its turn
            later = _moved([each.T for each in (self._chain, *self._skips[0])], entries)
            found = (found + paired(later, self._layout.places.T)) / 2
        means = np.tensordot(self.phases, found[:, :, -1], 1).swapaxes(0, 1)
        return found[:, :, :-1].swapaxes(0, 1).reshape(len(vectors), -1), means.reshape(len(vectors), -1)

    def resolvents(self, shift: float) -> tuple[Map, Map]:
        """(1 + shift − L)⁻¹ for `forwards`, and with no gap for `backwards` too, on an aperiodic chain."""
        (second, first), states, m = self._matrices, len(self._root), self.system.size
        inverse = linalg.inv((1 + shift) * np.eye(len(first)) - first, check_finite=False)

        def backwards(vector: np.ndarray) -> np.ndarray:
            later = vector.reshape(states, -1, m).swapaxes(1, 2).reshape(states * m, -1)
            earlier = _swapped((inverse.T @ later).reshape(states, m, -1)) @ self.system.ending
            self._take_constants(earlier)
            return earlier.ravel()

        if second is None:
            return self._by_woodbury(shift, inverse), backwards
        factors = linalg.lu_factor(((1 + shift) * np.eye(len(second)) - second).T, True, False)

        def forwards(vector: np.ndarray) -> np.ndarray:
            found = linalg.lapack.dgetrs(*factors, (self._entries(vector) * self._root).ravel(), 1)[0]
            return self._vector(found.reshape(states, -1) / self._root)

        return forwards, backwards

    def is_stable(self, shift: float, found: np.ndarray) -> bool | None:
        """Whether L's spectral radius is below 1 + shift, if `found` is near its resolvent of `identity`."""
        missed = np.linalg.norm((1 + shift) * found - self.forwards(found) - self.identity())
        if not (missed < 0.5 and np.abs(found).max() < 1e14):
            return None
        return bool(np.linalg.eigvalsh(self._square(self._entries(found))[:, :-1, :-1]).min() > 0)

    @cached_property
    def _matrices(self) -> tuple[Any, np.ndarray]:
        """L, unless it is of low rank beside B; and B, the round's map of M's rows and the state alone."""
        states, m = len(self._root), self.system.size
        if not has_low_rank(self.system):
            second, first = round_matrices(self.system, np.array([self._gap]))
            second, root = second.reshape(second.shape[-2:]), self._root.repeat(m)
            last = second[:, len(self._stored) - 1 :: len(self._stored)]
            last -= last @ self._root**2  # M's last entry is held as its difference from π
            return second, first * root / root[:, None]
        there = _moved([*self._skips[0], self._mix], np.eye(states)) if self._gap else np.eye(states)
        onward = _moved(self._skips[-1], self._mix)
        rows = _moved([there], self._stages[0][1][..., None] * onward[:, None, None])
        return None, rows.transpose(3, 1, 0, 2).reshape(states * m, -1)

    def _by_woodbury(self, shift: float, inverse: np.ndarray) -> Map:
        """L is an update of M's columns and then B, so two matrices of size n m do for one of size n m²."""
        stage, states, m = self.system.stages[0], len(self._root), self.system.size
        onward = (1 + shift) * inverse - np.eye(states * m)
        inner = np.einsum("ark,bks->arbs", stage.probe, stage.gain)[:, None, :, :, None]
        side = len(inverse) * self.system.runs
        small = (onward.reshape(states, m, 1, states, m, 1) * inner).reshape(side, side)
        factors = linalg.lu_factor(small + np.eye(side), check_finite=False)
        probe, gain = _swapped(stage.probe), _swapped(stage.gain)

        def forwards(vector: np.ndarray) -> np.ndarray:
            free = inverse @ self._square(self._entries(vector)).reshape(-1, m)
            seen = linalg.lapack.dgetrs(*factors, (free.reshape(states, m, m) @ probe).ravel())[0]
            free -= onward @ (seen.reshape(states, m, -1) @ gain).reshape(-1, m)
            return self._vector(self._packed(free.reshape(states, m, m)))

        def refined(vector: np.ndarray) -> np.ndarray:
            found = forwards(vector)
            return found + forwards(vector - shift * found + (self.forwards(found) - found))

        return refined if np.abs(inner).max() > REFINED_FROM * shift else forwards

    def _round(self, entries: np.ndarray) -> np.ndarray:
        if self._gap:
            moments = self._square(entries)
            for skips in self._skips:
                moments = _moved([each.T for each in skips], self._on_the_right(moments))
            return moments.reshape(entries.shape)
        for (stage, maps, transposed), skips in zip(self._stages, self._skips, strict=True):
            for _ in range(stage.repeats):
                entries = self._sample(self._square(entries), stage, maps, transposed)
            entries = _moved([each.T for each in skips], entries)
        return entries

    def _on_the_right(self, moments: np.ndarray) -> np.ndarray:
        """The crossed moments after the copy on the right takes a sample, transposed for the other's turn."""
        if self._whole is not None:
            return (self._whole @ _swapped(moments).reshape(len(self._whole), -1)).reshape(moments.shape)
        stage, maps, transposed = self._stages[0]
        moved = _moved([self._entering], moments[self._origins] @ transposed)
        if self._edges:
            parts = maps[:0, :0], stage.gain, stage.onward
            add_coupling(moments, parts, self._edges[0], np.empty(0), moved)
        return _swapped(moved)

    def _sample(self, moments: np.ndarray, stage: Stage, maps: np.ndarray, transposed: Any) -> np.ndarray:
        given = moments[self._origins]
        moved = self._packed(maps @ given @ transposed)
        if given[:, -1, -1].any():
            moved += (
                given[:, -1, -1:] * stage.noise[:, self._layout.rows] * stage.noise[:, self._layout.columns]
            )
        entries = self._entering @ moved
        if self._edges:
            added, spare = np.zeros(moments.shape), np.empty(self.system.size)
            add_coupling(moments, (maps, stage.gain, stage.onward), self._edges[0], spare, added)
            entries += self._packed(added)
        return entries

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
