"""The route for large chains: a `System`'s recursions, projected on Krylov spaces.

Write o_s for the output after s rounds and M_s(a) = E[z_s z_sᵀ; a]. If E[o_(s+k) | z_s, a] = G_k(a) z_s, then
E⟨o_s, o_(s+k)⟩ is bilinear in M_s and G_k, and the risk is the sum of these over a window. M runs forwards
through the rounds and G backwards, and a projection replaces each map by a small matrix.

Powers of the map need about a hundred vectors, and more on a slower chain. Powers of its resolvent need a
few tens on any chain, so those are taken where the resolvent is cheap.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import linalg
from tqdm import tqdm

from beyond_iid._support.arguments import memory_limit
from beyond_iid.markov.exact.limits import MOST_OPERATIONS, RouteResult, Tolerance
from beyond_iid.markov.exact.round_maps import Map, RoundMaps, has_low_rank, source_count
from beyond_iid.markov.exact.squaring import Rounds, window_sums
from beyond_iid.markov.exact.subproblems import modes
from beyond_iid.markov.exact.system import System, stored_entries

MOST_VECTORS = 800

_USUAL_VECTORS = 150  # that memory must hold
_MOST_BYTES = 8e9
_STRIDE = 8  # the fewest vectors of powers that are left out for the estimate of the error
_RESIDUALS = 1e-7, 1e-9, 1e-11, 1e-13, 1e-15  # asked of the spaces in turn, until the risks settle
_OVERFLOW = 700  # the logarithm of a growth that no float64 holds
_POLE, _POLES_APART = 10, 30  # a time t is served by a pole at 1 + 10/t, or by one so many times as far
_FEW_STATES = 64  # whose eigenvalues cost little beside any space
_WIDEST = 3000  # rows of a round's whole matrix
_CALL = 1e5  # operations that take as long as a small call of NumPy


def cost(system: System, windows: list[range], crossed: bool) -> tuple[float, float]:
    """The bytes that `outcome` usually takes for one gap, and the operations that it takes at least."""
    memory = _USUAL_VECTORS * _floats(system, crossed) + 4 * len(system.stages) * system.stages[0].keep.size
    poles = len(_shifts(system, windows, crossed)) * _cost_of_a_pole(system, crossed)
    return 8.0 * memory, poles or _cost_of_powers(system, windows, crossed)


def outcome(system: System, windows: list[range], gaps: np.ndarray, wanted: Tolerance) -> RouteResult:
    """The risks and means. A risk's error is its change with fewer vectors and one more rounding error."""
    crossed, rounds = bool(gaps[0]), max(window.stop for window in windows)
    affordable = 100 * np.sqrt(MOST_OPERATIONS / _cost_of_powers(system, windows, crossed))
    most = int(min(MOST_VECTORS, affordable, min(memory_limit(), _MOST_BYTES) / 8 / _floats(system, crossed)))
    with tqdm(desc="exact risk", unit=" vectors", delay=5, leave=False) as progress:
        space = partial(_Space, most=most, rounds=rounds, progress=progress.update)
        for shifts in dict.fromkeys([_shifts(system, windows, crossed), ()]):
            own, each = RoundMaps(system), []
            solvers = [own.resolvents(shift) for shift in shifts]
            backward = space(own.backwards, [pair[1] for pair in solvers], own.first_output())
            for gap in gaps.tolist():
                maps = RoundMaps(system, gap) if gap else own
                inverses = [pair[0] for pair in (map(maps.resolvents, shifts) if gap else solvers)]
                spaces = [space(maps.forwards, inverses, vector) for vector in maps.sources()]
                each.append(_settled(maps, own, [*spaces, backward], windows, wanted))
            risks, errors, means = map(np.array, zip(*each, strict=True))
            if wanted.is_met(found := RouteResult(risks, errors, means[0])):
                break
    return found


def _floats(system: System, crossed: bool) -> int:
    """Those of one vector in each space: one for each of the sources, and the output's."""
    entries = len(stored_entries(system.size, crossed).rows)
    return len(system.first_law) * (source_count(system) * entries + system.output.size)


def _cost_of_powers(system: System, windows: list[range], crossed: bool) -> float:
    """With about the fewest vectors seen where the chain, the features and the run are like these."""
    problem, states, m = system.problem, len(system.first_law), system.size
    slow = modes(problem) if 1 < states <= _FEW_STATES else np.median(problem.behaviour.diagonal())
    rate = np.clip(np.abs(1 - slow**system.definition.round_length).min(), 1e-4, 1)
    rounds, pace = (
        max(window.stop for window in windows),
        system.definition.step * np.trace(problem.covariance),
    )
    moves = sum(v.length + (v.skip if system.is_sparse else bool(v.skip)) for v in system.visits)
    # A run that goes far needs more, and a short step parts the slow modes from the rest by more digits.
    progress = min(1, pace * rounds / 50) ** 0.2 * (0.82 - np.log10(np.clip(pace, 1 / rounds, 1)) / 8)
    vectors = (22 + 7 * len(system.output)) * system.runs**0.75 * progress / rate**0.125 / moves**0.25
    vectors = min(4 * rounds**0.5, max(vectors, 2 * _STRIDE))
    move = 16 * system.edges if system.is_sparse else states**2
    sample = 30 * len(system.origins) * m + 100 * system.edges * system.runs * system.is_coupled
    products = 3 * m**2 * (moves * move + system.uses * sample) + (25 + 10 * system.uses) * _CALL
    in_spaces = vectors * (products + 8 * vectors * _floats(system, crossed))
    return float(in_spaces + rounds.bit_length() * (30 * vectors**3 + 30 * _CALL))


def _cost_of_a_pole(system: System, crossed: bool) -> float:
    side = float(len(system.first_law) * system.size)
    calls = 2300 + 400 * np.log2(system.definition.round_length)
    if has_low_rank(system):
        return float(calls * _CALL + side**2 * (5000 + 3 * side) * (1 + system.runs**2) / 2)
    side *= system.size if crossed else (system.size + 1) / 2
    products = sum(2 * visit.length.bit_length() - 1 for visit in system.visits)
    return float(calls * _CALL + side**2 * (2 * products - 1) * (1200 + side)) if side < _WIDEST else 1e30


def _shifts(system: System, windows: list[range], crossed: bool) -> tuple[float, ...]:
    """How far past 1 the resolvent's poles lie; none if powers are cheaper, or if it could miss a mode.

    It sees what changes slowly. So what turns or flips its sign faster than it fades must be gone in time.
    """
    problem, definition = system.problem, system.definition
    times = [time for window in windows for time in (window.start, len(window)) if time > 1]
    is_plain = definition.is_plain and not system.by_move and not system.is_sparse
    if not (is_plain and times and problem.starts_stationary and problem.period == 1):
        return ()
    most = _cost_of_powers(system, windows, crossed) / _cost_of_a_pole(system, crossed)
    steps = 1 - definition.step * definition.runs[-1].multiple * (problem.features**2).sum(axis=1)
    if most < 1 or (steps.min() < 0 and not has_low_rank(system)):
        return ()
    with np.errstate(all="ignore"):
        logs = np.log(np.append(modes(problem) ** definition.round_length, steps + 0j))
    if ((np.abs(logs.imag) > -logs.real) & (logs.real * min(times) > -40)).any():
        return ()
    low, high = (max(_POLE / time, 1 / system.memory / _POLES_APART) for time in (max(times), min(times)))
    count = max(1, int(np.ceil(np.log(high / low) / np.log(_POLES_APART))))
    return tuple(np.geomspace(low, high, 2 * count + 1)[1::2]) if count <= most else ()


class _Space:
    """An orthonormal basis of what L, or each of the `solvers` in turn, makes of v; and L − I on it."""

    def __init__(
        self, apply: Map, solvers: list[Map], first: np.ndarray, most: int, rounds: int, progress: Any
    ) -> None:
        self._apply, self._solvers, self._rounds, self._progress = apply, solvers, rounds, progress
        self.length, most = float(np.linalg.norm(first)), min(most, 100 * len(solvers) or most)
        self.basis, self._matrix = np.empty((most + 1, len(first))), np.zeros((most + 1, most))
        self._images = np.empty((most * bool(solvers), len(first)))
        self._at_pole = np.ones(most + 1)  # each vector's polynomial in L, at 1 + 1/rounds
        self._spare, self._asked = 3 * len(solvers) or _STRIDE, np.inf
        self.size, self.is_whole = 0, not self.length
        self.basis[0] = first / (self.length or 1)

    @property
    def can_grow(self) -> bool:
        return not self.is_whole and self.size < self._matrix.shape[1]

    @property
    def sizes(self) -> tuple[int, int]:
        """Its own, and that of the smaller space against which it is judged."""
        return self.size, max(0, self.size - (not self.is_whole) * max(self._spare, self.size // 8))

    def matrix(self, size: int, is_blurred: bool = False) -> np.ndarray:
        """L on the first `size` vectors; if `is_blurred`, with one more rounding error in each entry."""
        blur = np.eye(size) + np.random.default_rng(0).uniform(-0.3, 0.3, (size, size)) if is_blurred else 0
        return np.eye(size) + (self._matrix[:size, :size] - 2.0**-53 * blur)

    def grow(self, residual: float) -> None:
        """Add vectors until the space holds v's sum over all the rounds, to about `residual`."""
        least = self.size + 2 * self._spare * (residual < self._asked)
        self._asked = min(residual, self._asked)
        while self.can_grow and (self.size < least or not self._has_settled(residual)):
            self._add_vector()
            self._progress()

    def growth(self) -> float:
        """The logarithm of the growth in a round that some direction is known to have, or 0."""
        if self._solvers or not self.size:
            return 0.0
        if not np.isfinite(self._matrix).all():
            return np.inf
        values, vectors = linalg.eig(self.matrix(self.size))
        doubt = 100 * np.abs(self._matrix[self.size, self.size - 1] * vectors[-1])
        return float(np.log(max(1, (np.abs(values) - doubt).max())))

    def _has_settled(self, residual: float) -> bool:
        if self._solvers:
            return bool(self.size >= -np.log(residual) * (1 + len(self._solvers)) / 2)
        if self.size % (4 * _STRIDE) == 0 and self._overflows():
            return True
        return not abs(self._at_pole[self.sizes[1]]) * residual * 8 < 1  # the smaller space must pass

    def _overflows(self) -> bool:
        power = self.matrix(self.size)
        for _ in range(self._rounds.bit_length()):  # a few products cost far less than the eigenvalues
            if not 1 < (norm := np.linalg.norm(power)) < 1e100:
                return not norm <= 1 and self.growth() * self._rounds > _OVERFLOW
            power = _squared(power)
        return False

    def _add_vector(self) -> None:
        last, known, column = self.size, self.basis[: self.size + 1], self._matrix[:, self.size]
        vector = self._apply(known[-1]) - known[-1]
        if self._solvers:
            self._images[last], column[: last + 1] = vector, known @ vector
            self._matrix[last, :last] = self._images[:last] @ known[-1]
            vector, column = self._solvers[last % len(self._solvers)](known[-1]), np.zeros(last + 2)
        length = (vector @ vector) ** 0.5
        for _ in range(2):  # a second pass, if the first one cancelled too much to be trusted
            column[: last + 1] += (along := known @ vector)
            vector -= along @ known
            length, before = (vector @ vector) ** 0.5, length
            if is_new := length > before / 2:
                break
        self.size += 1
        self.is_whole = not is_new or (last >= self._rounds and not self._solvers)
        if not self.is_whole:
            residual = self._at_pole[last] / self._rounds - column[: last + 1] @ self._at_pole[: last + 1]
            column[last + 1], self._at_pole[last + 1] = length, residual / length
            self.basis[last + 1] = vector / length


def _settled(
    maps: RoundMaps, own: RoundMaps, spaces: list[_Space], windows: list[range], wanted: Tolerance
) -> RouteResult:
    before = np.full(len(windows), np.inf)
    for residual in (each for each in _RESIDUALS if each < wanted.aim / 10):
        for space in spaces:
            space.grow(residual)
        found = _judged(maps, own, spaces, windows)
        # Once a space is full, or rounding has the last word, growth buys little. Then the promise will do.
        gains = (
            all(space.can_grow or space.is_whole for space in spaces) and (found.errors < before / 10).any()
        )
        if wanted.is_met(found, by_aim=gains) or not any(space.can_grow for space in spaces):
            break
        before = found.errors
    return found


def _judged(maps: RoundMaps, own: RoundMaps, spaces: list[_Space], windows: list[range]) -> RouteResult:
    sums, system = window_sums(*_projected(maps, own, spaces), windows, _squared), maps.system
    totals = np.stack([each.sum(axis=1)[..., 0] for each, _ in sums], axis=1)
    lengths = np.array([len(window) for window in windows], dtype=float)
    (risks, rougher), (means, rougher_means) = totals[..., 0] / lengths**2, totals[..., 1:] / lengths[:, None]
    moved = (means - rougher_means) @ (system.output @ np.linalg.pinv(system.estimate)).T
    errors = np.abs(risks - rougher) + 1e3 * (moved**2).sum(axis=1)  # so that the means have settled too
    if not np.isfinite(errors).all():
        growth = max(space.growth() for space in spaces[:-1])
        overflows = ~np.isfinite(risks) & (growth * np.array([window.stop for window in windows]) > _OVERFLOW)
        errors = np.where(overflows, 0, np.where(np.isfinite(errors), errors, np.inf))
        risks = np.where(overflows, np.inf, np.where(np.isfinite(risks), risks, 0))
    return RouteResult(risks, errors, means)


def _projected(maps: RoundMaps, own: RoundMaps, spaces: list[_Space]) -> tuple[Rounds, tuple[Any, Any]]:
    """One round and the start, stacked by the spaces' two `sizes`, and by the forward space, whose sums add.

    M has its coordinates, and then the shares of its constants. C sums the pairings of the window's earlier M
    with G's basis, and then with G's constants. q is the risk's sum, and then the estimate's.
    """
    (*forward, backward), system, count, period = spaces, maps.system, len(maps.steady), len(maps.phases)
    k, outputs, stack = backward.size, period * len(system.output), (2, len(forward))
    size, rotation = max(space.size for space in forward), maps.rotation if count == period else 1.0
    moments, start = np.zeros((*stack, size + count, size + count)), np.zeros((len(forward), size + count, 1))
    sums, paired = np.zeros((2, 1, k + outputs, k + outputs)), np.zeros((len(forward), k, size + count))
    firsts = np.zeros((len(forward), period * system.size, size + count))
    moments[..., size:, size:], sums[..., k:, k:] = (
        rotation,
        np.kron(maps.rotation, np.eye(len(system.output))),
    )
    for rough, kept in enumerate(backward.sizes):
        sums[rough, 0, :kept, :kept] = backward.matrix(kept, rough > 0).T
        sums[rough, 0, :kept, k:] = np.reshape(own.constants[:kept], (kept, outputs))
    for part, space in enumerate(forward, -len(forward)):
        for rough, kept in enumerate(space.sizes):
            moments[rough, part, :kept, :kept] = space.matrix(kept, rough > 0)
        if part < -count:  # a start
            start[part, 0] = space.length
        else:  # what a constant adds
            moments[:, part, 0, part] += space.length
            start[part, size:, 0] = maps.shares / maps.shares.sum()
        chunks = [(at, space.basis[at : min(at + 16, space.size)]) for at in range(0, space.size, 16)]
        for at, vectors in chunks + [(size, maps.steady)] * (part == -1):  # the constants count once
            (crossed, means), columns = maps.pairing(vectors), slice(at, at + len(vectors))
            paired[part, :, columns], firsts[part, :, columns] = backward.basis[:k] @ crossed.T, means.T
    feed = np.concatenate([paired, np.kron(np.eye(period), system.output) @ firsts], axis=1)
    g = np.concatenate([backward.length * feed[:, :1], np.tile(system.estimate, period) @ firsts], axis=1)
    h = 2 * backward.length * np.eye(g.shape[1], 1) @ sums[..., :1, :]
    return Rounds(moments, sums, feed, np.array([g, g]), h), (start, np.zeros((k + outputs, 0)))


def _squared(matrix: np.ndarray, *_: Any) -> np.ndarray:
    """The square, with its tiniest entries rounded to 0: products with subnormal numbers are slow."""
    return np.asarray(matrix @ matrix + 1e-130 - 1e-130)
