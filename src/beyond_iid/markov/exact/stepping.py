"""The route for any schedule and any size: a `System`'s moments, carried through one sample at a time.

`moments[a]` begins with the rows of E[z zᵀ; a]. After them come, for each open window, those of E[S zᵀ; a],
where S sums the system's output over the window so far.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from tqdm import tqdm

from beyond_iid.markov.engine.layout import one_sum
from beyond_iid.markov.exact.limits import MARGIN, RouteResult
from beyond_iid.markov.exact.system import System
from beyond_iid.markov.finite.transitions import law_after, transition_power
from beyond_iid.native.jit import kernel

_BLOCK_FLOATS = 2**18  # of the maps that are laid out at a time
_BLOCK_OPERATIONS = 3e10  # between returns to Python: about a second


def cost(system: System, windows: list[range], crossed: bool = False) -> tuple[float, float]:
    """The bytes and the operations that `outcome` takes for one gap."""
    alone = cost(system, windows)[1] if crossed and not system.problem.starts_stationary else 0
    system = system.pair(1) if crossed else system
    m, states, cases, edges = system.size, system.states, len(system.origins), system.edges
    rounds = max(window.stop for window in windows)
    entries = m * (m + len(system.output) * sum(map(len, windows)) / rounds)
    skips = sum(v.skip * edges if system.is_sparse else states**2 for v in system.visits if v.skip)
    # As measured, in operations of a matrix product: a case, a move of the chain, and a move's coupling.
    case, move, coupling = 1500 + 34 * m * entries, 50 + 5 * entries, (400 + 50 * entries) * system.runs
    sample = cases * case + edges * (move + coupling * system.is_coupled)
    floats = cases * m * (4 * m + 3 * len(windows) * system.problem.dimension + 3 * m * system.uses)
    return 8.0 * floats, float(2.6e7 + alone + rounds * (system.uses * sample + skips * move))


def outcome(system: System, windows: list[range], gaps: np.ndarray, _: Any) -> RouteResult:
    own, problem = _stepped(system, windows, system.first_law()), system.problem
    if not gaps[0]:
        return RouteResult(own.risks[None], own.errors[None], own.means)

    def crossed(gap: int) -> tuple[np.ndarray, np.ndarray]:
        """Twice the risk of the pair's mean, less the mean of their own risks."""
        both, alone = _stepped(system.pair(gap), windows, law := system.first_law(gap)), own
        if not problem.starts_stationary:
            alone = _stepped(system, windows, (law + law_after(law, problem.behaviour, gap)) / 2)
        return 2 * both.risks - alone.risks, (2 * both.errors + alone.errors) / MARGIN

    risks, errors = np.stack([crossed(gap) for gap in gaps.tolist()], axis=1)
    return RouteResult(risks, errors, own.means)


def _stepped(system: System, windows: list[range], law: np.ndarray) -> RouteResult:
    states, m, outputs = system.states, system.size, len(system.output)
    second = law[:, None, None] * np.outer(system.start, system.start)
    crossed = np.zeros((states, len(windows), outputs, m))
    risks, sums = np.zeros(len(windows)), np.zeros((len(windows), m))
    last, uses = max(window.stop for window in windows), _Uses(system)
    at_once = _BLOCK_FLOATS // (system.uses * len(system.origins) * m**2)
    at_once = max(1, min(at_once, int(_BLOCK_OPERATIONS * last / cost(system, windows)[1])))
    ends = sorted({0, *(end for window in windows for end in (window.start, window.stop))})
    with tqdm(desc="exact risk", total=last, unit="round", unit_scale=True, delay=5, leave=False) as progress:
        for begin, end in pairwise(ends):
            chosen = [index for index, window in enumerate(windows) if begin in window]
            # The moments, and room for those in the next state and in each case.
            work, now = np.zeros((3, len(system.origins), m + len(chosen) * outputs, m)), 0
            work[0, :states] = np.concatenate([second, crossed[:, chosen].reshape(states, -1, m)], axis=1)
            for first in range(begin, end, at_once):
                rounds = range(first, min(first + at_once, end))
                squares, total = np.zeros(len(chosen)), np.zeros(m)
                if np.isfinite(work[now]).all():
                    # The last window's last iterate needs no further round.
                    room, found = (work, work.reshape(3, len(work[0]), -1)), (system.output, squares, total)
                    now = _rounds(room, now, states, uses.of(rounds, last - 1), len(rounds), found)
                else:
                    squares[:] = total[:] = np.inf
                risks[chosen] += squares
                sums[chosen] += total
                progress.update(len(rounds))
            second, opened = work[now, :states, :m], work[now, :states, m:]
            crossed[:, chosen] = opened.reshape(states, len(chosen), outputs, m)
    lengths = np.array([len(window) for window in windows], dtype=float)
    risks /= lengths**2
    errors = np.finfo(float).eps * last * system.uses * risks
    return RouteResult(risks, errors, sums @ system.estimate.T / lengths[:, None])


class _Uses:
    """The arrays that the kernel needs of the samples that some rounds use."""

    def __init__(self, system: System) -> None:
        self._system, problem = system, system.problem
        self._copies = np.repeat([v.copy for v in system.visits], [v.length for v in system.visits])
        skips = np.zeros(system.uses, dtype=np.int64)
        skips[np.cumsum([v.length for v in system.visits]) - 1] = [v.skip for v in system.visits]
        lengths = [1] if system.is_sparse else sorted(set(skips[skips > 0].tolist()))
        powers = [problem.behaviour] if system.is_sparse else transition_power(problem.behaviour, lengths)
        self._edges = edge_arrays(sparse.vstack([sparse.csr_array(each) for each in (system.mix, *powers)]))
        which = np.searchsorted(lengths, skips) * (not system.is_sparse)
        rows = len(system.origins) + which * len(problem.features)
        self._plan = np.column_stack([self._copies, rows, skips if system.is_sparse else skips > 0])

    def of(self, rounds: range, most: int) -> tuple[Any, ...]:
        system, numbers = self._system, np.arange(rounds.start, min(rounds.stop, most))
        shape = len(numbers), system.uses, len(system.origins), system.size
        keep, gain = np.empty((*shape, system.size)), np.empty((*shape, system.runs))
        for copy in range(system.copies):
            own = np.flatnonzero(self._copies == copy)
            counts = numbers[:, None] * len(own) + np.arange(len(own))
            steps = system.definition.steps_at(1 + counts // (len(own) if system.definition.batched else 1))
            if steps.size:
                for whole, part in zip((keep, gain), system.updates(copy, steps.ravel()), strict=True):
                    whole[:, own] = part.reshape(*steps.shape, *part.shape[1:])
        if system.definition.batched:
            keep[:, -1], gain[:, -1] = system.ending @ keep[:, -1], system.ending @ gain[:, -1]
        for run in range(system.runs):
            keep -= gain[..., run, None] * system.probes[0][self._copies, :, None, run]
        noise, onward = gain.sum(axis=-1) * system.deviation[:, None], system.probes[1]
        return keep, gain, noise, onward, system.origins, system.is_coupled, self._edges, self._plan


def edge_arrays(transition: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each row begins, then each entry's column and value, in the types that the kernels take."""
    matrix = sparse.csr_array(transition)
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint64), np.array(matrix.data)


@kernel
def _rounds(room: Any, now: int, states: int, uses: Any, averaged: int, found: Any) -> int:
    """Carry the moments in `work[now]` through the rounds, and return where they then are.

    `plan` has a row a use: its copy, then the row of `edges` at which a power of the chain that follows it
    begins, and how often that follows.
    """
    (work, flat), (maps, gain, noise, onward, origins, coupled, edges, plan) = room, uses
    (output, squares, total), (firsts, targets, chances), (rows, m) = found, edges, work.shape[2:]
    for n in range(averaged):
        # Add the present output o to each open window's S: E‖S‖² gains E‖o‖² + 2 E⟨S, o⟩.
        for a in range(states if len(squares) else 0):
            for j in range(m):
                total[j] += work[now, a, m - 1, j]
                for p in range(len(output)):
                    crossed = one_sum(output[p], work[now, a, j], 0, m)
                    for window in range(len(squares)):
                        row = m + window * len(output) + p
                        squares[window] += output[p, j] * (crossed + 2 * work[now, a, row, j])
                        work[now, a, row, j] += crossed
        for use in range(len(plan) if n < len(maps) else 0):
            # For each case, the moments of its origin after the map K − GΦ and the noise.
            for c in range(len(origins)):
                for row in range(rows):
                    for j in range(m):
                        entry = one_sum(work[now, origins[c], row], maps[n, use, c, j], 0, m)
                        work[1 - now, 0, row, j] = work[2, c, row, j] = entry
                mass = work[now, origins[c], m - 1, m - 1]
                for i in range(m):
                    for j in range(i + 1):
                        entry = mass * noise[n, use, c, i] * noise[n, use, c, j]
                        for k in range(m):
                            entry += maps[n, use, c, i, k] * work[1 - now, 0, k, j]
                        work[2, c, i, j] = work[2, c, j, i] = entry
            # The chain moves from the cases to the states, and then past the samples that are skipped.
            for move in range(1 + plan[use, 2]):
                source, first, count = (now, plan[use, 1], states) if move else (2, 0, len(origins))
                now = 1 - now
                for b in range(states):
                    for at in range(flat.shape[2]):
                        flat[now, b, at] = 0
                for a in range(count):
                    for edge in range(firsts[first + a], firsts[first + a + 1]):
                        target, chance = targets[edge], chances[edge]
                        for at in range(flat.shape[2]):
                            flat[now, target, at] += chance * flat[source, a, at]
                if coupled and not move:
                    parts = maps[n, use], gain[n, use], onward[plan[use, 0]]
                    add_coupling(work[1 - now], parts, edges, flat[2, 0], work[now])
    return now


@kernel
def add_coupling(moments: np.ndarray, parts: Any, edges: Any, spare: np.ndarray, out: np.ndarray) -> None:
    """Add what the term G_a Ψ_b of the map brings to the moments in state b, move by move.

    `parts` are K − GΦ, G and Ψ. The first has m rows, or none if the map acts on the right alone.
    """
    (firsts, targets, chances), (states, rows, m), (maps, gain, onward) = edges, moments.shape, parts
    for a in range(states):
        for edge in range(firsts[a], firsts[a + 1]):
            b = targets[edge]
            for run in range(gain.shape[2]):
                for row in range(rows):
                    seen = chances[edge] * one_sum(moments[a, row], onward[b, run], 0, m)
                    if row < maps.shape[1]:
                        spare[row] = seen
                    for j in range(0 if row < maps.shape[1] else m):
                        out[b, row, j] += seen * gain[a, j, run]
                for other in range(gain.shape[2] if maps.shape[1] else 0):
                    both = one_sum(onward[b, other], spare, 0, m) / 2
                    for i in range(m):
                        half = both * gain[a, i, other] + (0 if other else one_sum(maps[a, i], spare, 0, m))
                        for j in range(m):
                            out[b, i, j] += half * gain[a, j, run]
                            out[b, j, i] += half * gain[a, j, run]
