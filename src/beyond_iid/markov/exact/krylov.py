"""The route for large chains: a `System`'s recursions, projected on Krylov spaces.

Write o_s for the output after s rounds and M_s(a) = E[z_s z_sᵀ; a]. If E[o_(s+k) | z_s, a] = G_k(a) z_s, then
E⟨o_s, o_(s+k)⟩ is bilinear in M_s and G_k, and the risk is the sum of these over a window. M runs forwards
through the rounds and G backwards, and a projection replaces each map by a small matrix.

Powers of the map need tens of vectors, and hundreds on a slow chain. Powers of its resolvent need a few tens
on any chain, but each costs more.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import linalg
from tqdm import tqdm

from beyond_iid.markov.exact.limits import FLOOR, MARGIN, Map, RouteResult, Tolerance
from beyond_iid.markov.exact.round_maps import RoundMaps, has_low_rank
from beyond_iid.markov.exact.squaring import Rounds, window_sums
from beyond_iid.markov.exact.subproblems import modes
from beyond_iid.markov.exact.system import System

STRIDE = 8  # the fewest vectors of powers that are left out for the estimate of the error
_RESIDUALS = 1e-7, 1e-9, 1e-11, 1e-13, 1e-15  # asked of the spaces in turn, until the risks settle
_SHORT_RUN = 10**4  # of rounds averaged, past which a top-up ignores the start: it has too much weight
_TOP_UP, _MOST_TOP_UPS = 4, 8  # powers that are added to a space that falls short, and how often
_OVERFLOW = 700  # the logarithm of a growth that no float64 holds
_POLE, _POLES_APART = 10, 30  # a time t is served by a pole at 1 + 10/t, or by one so many times as far


def outcome(
    by_resolvent: bool, most: int, system: System, windows: list[range], gaps: np.ndarray, wanted: Tolerance
) -> RouteResult:
    """The risks and means. A risk's error is its change with fewer vectors and one more rounding error."""
    own, stops, each = RoundMaps(system), np.array([window.stop for window in windows]), []
    shifts = pole_shifts(system, windows, modes(system.problem)) if by_resolvent else []
    solvers = [own.resolvents(shift) for shift in shifts]
    if shifts and (unseen := _unseen_growth(own, windows, shifts[0], solvers[0][0])) is not None:
        risks = np.where(unseen * stops > _OVERFLOW, np.inf, np.zeros((len(gaps), 1)))
        return RouteResult(risks, risks + np.inf, np.full((len(stops), len(system.estimate)), np.inf))
    with tqdm(desc="exact risk", unit=" vectors", delay=5, leave=False) as progress:
        space = partial(_Space, most=most, rounds=int(stops.max()), progress=progress.update)
        backward = space(own.backwards, [pair[1] for pair in solvers], own.first_output())
        for gap in gaps.tolist():
            maps = RoundMaps(system, gap) if gap else own
            inverses = [pair[0] for pair in (map(maps.resolvents, shifts) if gap else solvers)]
            spaces = [space(maps.forwards, inverses, vector) for vector in maps.sources()]
            each.append(_settled(maps, own, [*spaces, backward], windows, wanted))
    risks, errors, means = map(np.array, zip(*each, strict=True))
    return RouteResult(risks, errors, means[0])


def _unseen_growth(own: RoundMaps, windows: list[range], shift: float, resolvent: Map) -> float | None:
    """None if the resolvent sees every mode that matters; or else a least logarithm of a round's growth."""
    system, problem = own.system, own.system.problem
    longest = system.definition.step * system.definition.runs[-1].multiple
    longest *= problem.moves.ratios.max() if system.by_move else 1
    flips = _oscillates(1 - longest * (problem.features**2).sum(axis=1), windows)
    stable = (has_low_rank(system) and not flips) or own.is_stable(shift, resolvent(own.identity()))
    return None if stable and not flips else np.log1p(shift) * (stable is False)


def _oscillates(values: np.ndarray, windows: list[range]) -> bool:
    """Whether a mode turns or flips its sign faster than it fades, and lasts until a window."""
    logs = np.log(values + 0j)
    return bool(((np.abs(logs.imag) > -logs.real) & (logs.real * min(_times(windows)) > -40)).any())


def _times(windows: list[range]) -> list[int]:
    return [time for window in windows for time in (window.start, len(window)) if time > 1] or [1]


def pole_shifts(system: System, windows: list[range], chain_modes: np.ndarray) -> list[float]:
    """How far past 1 the resolvent's poles lie. There are none if it could miss a mode of the chain."""
    is_plain = system.definition.is_plain and not system.is_sparse and system.problem.period == 1
    if not is_plain or _oscillates(chain_modes**system.definition.round_length, windows):
        return []
    times, least = _times(windows), 0.5 / system.memory(chain_modes)
    low, high = (max(_POLE / time, least) for time in (max(times), min(times)))
    count = max(1, int(np.ceil(np.log(high / low) / np.log(_POLES_APART))))
    return [low * (high / low) ** ((pole + 0.5) / count) for pole in range(count)]


class _Space:
    """An orthonormal basis of what L, or each of the `solvers` in turn, makes of v; and L − I on it."""

    def __init__(
        self, apply: Map, solvers: list[Map], first: np.ndarray, most: int, rounds: int, progress: Any
    ) -> None:
        self._apply, self.solvers, self._rounds, self._progress = apply, solvers, rounds, progress
        self.length, most = float(np.linalg.norm(first)), min(most, 100 * len(solvers) or most)
        self.basis, self._matrix = np.empty((most + 1, len(first))), np.empty((most, most + 1)).T
        self._images = np.empty((most * bool(solvers), len(first)))
        self._at_pole = np.ones(most + 1)  # each vector's polynomial in L, at 1 + 1/rounds
        self._spare, self._asked = 3 * len(solvers) or STRIDE, np.inf
        self.size, self.is_whole, self.diverges = 0, not self.length, False
        self.basis[0] = first / (self.length or 1)

    @property
    def is_full(self) -> bool:
        return not self.is_whole and self.size == self._matrix.shape[1]

    @property
    def sizes(self) -> tuple[int, int]:
        """Its own, and that of the smaller space against which it is judged."""
        return self.size, max(0, self.size - (not self.is_whole) * max(self._spare, self.size // 8))

    def matrix(self, size: int, is_blurred: bool = False) -> np.ndarray:
        """L on the first `size` vectors; if `is_blurred`, with one more rounding error in each entry."""
        blur = np.eye(size) + np.random.default_rng(0).uniform(-0.3, 0.3, (size, size)) if is_blurred else 0
        return np.eye(size) + (self._matrix[:size, :size] - 2.0**-53 * blur)

    def grow(self, residual: float, more: int = 0) -> None:
        """Add `more` vectors, and then until the space holds v's sum over the rounds, to about `residual`."""
        least = self.size + more + 2 * self._spare * (residual < self._asked)
        self._asked = min(residual, self._asked)
        while not (self.is_whole or self.is_full) and (self.size < least or not self._has_settled(residual)):
            self._add_vector()
            self._progress()

    def discounted(self, rounds: float, size: int) -> np.ndarray:
        """v's sum over about so many rounds, on the first `size` vectors."""
        matrix, first = np.eye(size) / rounds - self._matrix[:size, :size], self.length * np.eye(1, size)[0]
        return np.asarray(linalg.lapack.dgesv(matrix, first)[2] if size else first)

    def growth(self) -> float:
        """The logarithm of the growth in a round that some direction is known to have, or 0."""
        if self.solvers or not self.size:
            return 0.0
        if not np.isfinite(self._matrix[:, : self.size]).all():
            return np.inf
        values, vectors = linalg.eig(self.matrix(self.size))
        doubt = 100 * np.abs(self._matrix[self.size, self.size - 1] * vectors[-1])
        return float(np.log(max(1, (np.abs(values) - doubt).max())))

    def _has_settled(self, residual: float) -> bool:
        if self.solvers:
            return bool(self.size >= -np.log(residual) * (1 + len(self.solvers)) / 2)
        self.diverges = self.size % (4 * STRIDE) == 0 and self._overflows()
        return self.diverges or not abs(self._at_pole[self.sizes[1]]) * residual * 8 < 1  # the smaller space

    def _overflows(self) -> bool:
        power = self.matrix(self.size)
        for _ in range(self._rounds.bit_length()):  # a few products cost far less than the eigenvalues
            if not 1 < (norm := np.linalg.norm(power)) < 1e100:
                return not norm <= 1 and self.growth() * self._rounds > _OVERFLOW
            power = _squared(power)
        return False

    def _add_vector(self) -> None:
        last, known, column = self.size, self.basis[: self.size + 1], self._matrix[:, self.size]
        vector, column[:] = self._apply(known[-1]) - known[-1], 0
        if self.solvers:
            self._images[last], column[: last + 1] = vector, known @ vector
            self._matrix[last, :last] = self._images[:last] @ known[-1]
            vector, column = self.solvers[last % len(self.solvers)](known[-1]), np.zeros(last + 2)
        length = (vector @ vector) ** 0.5
        for _ in range(2):  # a second pass, if the first one cancelled too much to be trusted
            column[: last + 1] += (along := known @ vector)
            vector -= along @ known
            length, before = (vector @ vector) ** 0.5, length
            if is_new := length > before / 2:
                break
        self.size += 1
        self.is_whole = not is_new or (last >= self._rounds and not self.solvers)
        if not self.is_whole:
            residual = self._at_pole[last] / self._rounds - column[: last + 1] @ self._at_pole[: last + 1]
            column[last + 1], self._at_pole[last + 1] = length, residual / length
            self.basis[last + 1] = vector / length


def _settled(
    maps: RoundMaps, own: RoundMaps, spaces: list[_Space], windows: list[range], wanted: Tolerance
) -> RouteResult:
    rounds, aim = max(map(len, windows)), wanted._replace(relative=MARGIN * wanted.aim)
    for residual in (each for each in _RESIDUALS if each < wanted.aim / 80):
        for space in spaces:
            space.grow(residual)
        for _ in range(0 if any(each.solvers or each.diverges for each in spaces) else _MOST_TOP_UPS):
            if not _falls_short(maps, own, spaces, rounds, aim):
                break
            for space in spaces[rounds > _SHORT_RUN : -1]:
                space.grow(residual, _TOP_UP)
        found = _judged(maps, own, spaces, windows, wanted)
        if aim.is_met(found) or all(each.is_whole for each in spaces) or any(each.is_full for each in spaces):
            break
    return found


def _falls_short(maps: RoundMaps, own: RoundMaps, spaces: list[_Space], rounds: int, aim: Tolerance) -> bool:
    """Whether the forward spaces would miss the aim, as they may where the risk is small beside the moments.

    With the rounds discounted, the risk takes a few solves, where `_judged` takes many squarings.
    """
    (*forward, backward), weight = spaces, (rounds <= _SHORT_RUN) / rounds
    start, *added = (np.array([s.discounted(rounds, k) @ s.basis[:k] for k in s.sizes]) for s in forward)
    crossed, means = maps.pairing(weight * start + np.mean(added + maps.steady[:, None], axis=0))
    ahead = backward.discounted(rounds / 2, k := backward.size)
    constants = np.tensordot(ahead, own.constants[:k], 1) @ own.left
    risk, rougher = crossed @ (ahead @ backward.basis[:k]) * 2 / rounds + means @ constants.ravel()
    return not aim.is_met(RouteResult(risk, 2 * abs(risk - rougher), means))


def _judged(
    maps: RoundMaps, own: RoundMaps, spaces: list[_Space], windows: list[range], wanted: Tolerance
) -> RouteResult:
    """The means come from G's space alone: in M's, second moments that diverge would swamp them."""
    system, lengths = maps.system, np.array([len(window) for window in windows], dtype=float)
    sums = window_sums(*_projected(maps, own, spaces), windows, _squared)
    risks, rougher = np.transpose([squares[:, :, 0, 0].sum(axis=1) for squares, _ in sums]) / lengths**2
    means, rougher_means = np.stack([total[:, 0, 1] for _, total in sums], axis=1) / lengths[:, None]
    biases, moved = ((np.array([means, means - rougher_means]) @ system.to_output.T) ** 2).sum(axis=2)
    doubts = 1e3 * moved / (biases + wanted.floor / FLOOR + 1e-300)  # they must settle however large the risk
    errors = np.abs(risks - rougher) + np.maximum(1e3 * moved, doubts * risks)
    if not np.isfinite(errors).all():
        growth = max(space.growth() for space in spaces[:-1])
        overflows = ~np.isfinite(risks) & (growth * np.array([window.stop for window in windows]) > _OVERFLOW)
        errors = np.where(overflows, 0, np.where(np.isfinite(errors), errors, np.inf))
        risks = np.where(overflows, np.inf, np.where(np.isfinite(risks), risks, 0))
        means[overflows & ~(MARGIN * doubts < wanted.relative)] = np.inf
    return RouteResult(risks, errors, means @ system.to_estimate.T)


def _projected(maps: RoundMaps, own: RoundMaps, spaces: list[_Space]) -> tuple[Rounds, Any]:
    """One round and the start, stacked by the spaces' two `sizes`, and by the forward space, whose sums add.

    M has its coordinates, and then the shares of its constants. C sums the pairings of the window's earlier M
    with G's basis, and then with G's constants. q is the risk's sum. h's second row sums the means.
    """
    (*forward, backward), system, count, period = spaces, maps.system, len(maps.steady), len(maps.phases)
    k, outputs, left, stack = backward.size, period * len(own.left), own.left, (2, len(forward))
    size, rotation = max(space.size for space in forward), maps.rotation if count == period else 1.0
    moments, start = np.zeros((*stack, size + count, size + count)), np.zeros((len(forward), size + count, 1))
    sums, paired = np.zeros((2, 1, k + outputs, k + outputs)), np.zeros((len(forward), k, size + count))
    firsts = np.zeros((len(forward), period * system.size, size + count))
    moments[..., size:, size:], sums[..., k:, k:] = rotation, np.kron(maps.rotation, np.eye(len(left)))
    for rough, kept in enumerate(backward.sizes):
        sums[rough, 0, :kept, :kept] = backward.matrix(kept, rough > 0).T
        sums[rough, 0, :kept, k:] = np.reshape(own.constants[:kept], (kept, outputs))
    chunk = max(16, 2**15 // maps.steady.shape[1])  # vectors that are paired at a time
    for part, space in enumerate(forward, -len(forward)):
        for rough, kept in enumerate(space.sizes):
            moments[rough, part, :kept, :kept] = space.matrix(kept, rough > 0)
        if part < -count:  # a start
            start[part, 0] = space.length
        else:  # what a constant adds
            moments[:, part, 0, part] += space.length
            start[part, size:, 0] = maps.shares / maps.shares.sum()
        chunks = [(at, space.basis[at : min(at + chunk, space.size)]) for at in range(0, space.size, chunk)]
        for at, vectors in chunks + [(size, maps.steady)] * (part == -1):  # the constants count once
            (crossed, means), columns = maps.pairing(vectors), slice(at, at + len(vectors))
            paired[part, :, columns], firsts[part, :, columns] = backward.basis[:k] @ crossed.T, means.T
    feed = np.concatenate([paired, np.kron(np.eye(period), left) @ firsts], axis=1)
    h = backward.length * np.where([[True], [False]], 2 * sums[..., :1, :], np.eye(1, k + outputs))
    initial = own.first_law @ (backward.basis[:k].reshape(k, system.states, *left.shape) @ system.start)
    initial = np.vstack([initial, np.kron(own.phases @ own.first_law, np.eye(len(left))).T])
    return Rounds(moments, sums, feed, np.array([backward.length * feed[:, :1]] * 2), h), (start, initial)


def _squared(matrix: np.ndarray, *_: Any) -> np.ndarray:
    """The square, with its tiniest entries rounded to 0: products with subnormal numbers are slow."""
    return np.asarray(matrix @ matrix + 1e-130 - 1e-130)
