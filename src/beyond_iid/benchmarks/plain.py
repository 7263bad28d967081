"""The peer of every simulation: scalar numba loops with `fastmath`, a NumPy generator and BLAS.

Each pair of a problem and an algorithm is compiled as a loop of its own, so it has no branch that a loop
written for that pair alone would lack, and `borrowed` spares its helpers the counting of references.
It iterates on the error w − w*, from an error of 1 in each coordinate.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from beyond_iid.benchmarks.borrowing import borrowed
from beyond_iid.markov import FiniteProblem, GaussianAR, VectorAR

MOMENTUM = 0.5
_ROWS_A_PRODUCT = 250

_inline: Any = numba.njit(fastmath=True, inline="always")


class Chain(NamedTuple):
    """A problem as plain arrays, which are made before the clock starts.

    `begin(law, rng, rows)` gives the first state. `draw(law, rng, state, rows, probes, slot)` gives the row
    that holds the next sample, its residual at w*, and the next state. It may write to `slot`, and no other.
    """

    begin: Any
    draw: Any
    law: tuple[Any, ...]
    rows: np.ndarray | None = None  # if a sample is a row of a fixed table
    has_probes: bool = False
    spacing: int = 1  # of the samples that it draws


def chain_of(problem: FiniteProblem | GaussianAR | VectorAR, spacing: int) -> Chain:
    """The problem's chain, thinned to one sample in `spacing` where that is again a chain of its kind."""
    if isinstance(problem, GaussianAR):
        epsilon, sigma = problem.epsilon_after(spacing), problem.noise_variance**0.5
        law = (1 - epsilon**2) ** 0.5, epsilon / problem.dimension**0.5, sigma
        return Chain(_begin_ar, _draw_ar, law, spacing=spacing)
    if isinstance(problem, VectorAR):
        roots = (np.linalg.cholesky(matrix) for matrix in (problem.covariance, problem.noise_covariance))
        return Chain(
            _begin_vector, _draw_vector, (*roots, problem.dynamics, *np.empty((2, problem.dimension)))
        )
    spacing = spacing if problem.is_regression else 1
    transition = np.linalg.matrix_power(problem.transition, spacing)
    below = (transition - np.diag(transition.diagonal())).cumsum(axis=1)
    moves = problem.stationary.cumsum(), below, below[:, -1].copy(), problem.noise_variance[0] ** 0.5
    features, values = np.array(problem.features), problem.features @ problem.optimum
    if problem.is_regression:
        return Chain(
            _begin_finite, _draw_finite, (moves, problem.response - values), features, False, spacing
        )
    rewards = problem.reward, values, features, problem.discount, problem.trace, np.empty(problem.dimension)
    return Chain(_begin_reward, _draw_reward, (moves, *rewards), has_probes=True)


def errors(
    chain: Chain, kind: str, step: float, size: int, samples: int, replicates: int, optimum: np.ndarray
) -> np.ndarray:
    """Each replicate's ŵ − w*, for the algorithm whose label is `kind`."""
    rng, found = np.random.Generator(np.random.SFC64(0)), np.zeros((replicates, len(optimum)))
    slots = _ROWS_A_PRODUCT if kind == "Least squares" else size
    rows = np.empty((slots, len(optimum))) if chain.rows is None else chain.rows
    arrays = chain.law, rows, np.empty_like(rows) if chain.has_probes else rows, found
    if kind == "Least squares":
        _least_squares(chain.begin, chain.draw)(rng, arrays, samples // slots, optimum)
    else:
        vectors = np.empty((size, len(optimum))), np.empty(len(optimum))
        _descent(chain.begin, chain.draw, kind)(
            rng, arrays, vectors, samples // size, size // chain.spacing, step
        )
    return found


@cache
def _descent(begin: Any, draw: Any, kind: str) -> Callable[..., None]:
    parallel, batched, drops = kind == "Parallel SGD", kind == "Mini-batch", kind == "Data drop"
    at_random, backwards, decays = kind == "Replay", kind == "Reverse replay", kind == "Decaying step"
    extrapolated, heavy, corrected = kind == "Extrapolated", kind == "HeavyBall", kind == "TDC"
    buffered = at_random or backwards
    ends_window, single = buffered or batched or drops, not (buffered or batched or parallel)

    @numba.njit(fastmath=True)
    def loop(rng: Any, arrays: Any, vectors: Any, rounds: int, steps: int, first_step: float) -> None:
        (law, rows, probes, found), (w, other) = borrowed(arrays), borrowed(vectors)
        d, copies, size = found.shape[1], steps if parallel else 1, 1 if single and not drops else steps
        held, targets = np.empty(size, np.int64), np.empty(size)
        for total in found:
            state, w[:], other[:] = begin(law, rng, rows), 1, 1.0 * extrapolated
            for n in range(rounds + ends_window):
                if n >= rounds // 2 + ends_window:
                    for copy in range(copies):
                        for j in range(d):
                            total[j] += 2 * w[copy, j] - other[j] if extrapolated else w[copy, j]
                if n == rounds:
                    break
                step = first_step / np.sqrt(n + 1) if decays else first_step
                for slot in range(size if buffered else size - 1 if drops else 0):
                    held[slot], targets[slot], state = draw(law, rng, state, rows, probes, slot * buffered)
                for i in range(1 if single else size):
                    copy, left = i if parallel else 0, state
                    if buffered:
                        slot = int(rng.random() * size) if at_random else size - 1 - i
                        row, target = held[slot], targets[slot]
                    else:
                        row, target, state = draw(law, rng, state, rows, probes, 0)
                    residual = target - _dot(probes, row, w[copy])
                    if extrapolated:
                        _add(other, 2 * step * (target - _dot(probes, row, other)), rows, row)
                    if heavy:
                        for j in range(d):
                            other[j] = MOMENTUM * other[j] + residual * rows[row, j]
                            w[0, j] += step * other[j]
                    elif corrected:
                        features, discount, trace = law[3], law[4], law[5]
                        along, expected = _dot(rows, row, other), _dot(features, left, other)
                        for j in range(d):
                            pull = residual * rows[row, j]
                            w[0, j] += step * (pull - discount * (1 - trace) * along * features[state, j])
                            other[j] += step * (pull - expected * features[left, j])
                    else:
                        _add(other if batched else w[copy], step * residual, rows, row)
                for j in range(d if batched else 0):
                    w[0, j], other[j] = w[0, j] + other[j] / size, 0.0
            total /= copies * (rounds - rounds // 2)

    return loop


@cache
def _least_squares(begin: Any, draw: Any) -> Callable[..., None]:
    @numba.njit(fastmath=True)
    def loop(rng: Any, arrays: Any, blocks: int, optimum: Any) -> None:
        law, rows, probes, found = borrowed(arrays)
        d, ridge = len(optimum), 1e-9  # it picks the shortest of equal fits
        left, right = np.empty((_ROWS_A_PRODUCT, d)), np.empty((_ROWS_A_PRODUCT, d + 1))
        for error in found:
            state, sums = begin(law, rng, rows), np.zeros((d, d + 1))
            for _ in range(blocks):
                for slot in range(_ROWS_A_PRODUCT):
                    row, right[slot, d], state = draw(law, rng, state, rows, probes, slot)
                    for j in range(d):
                        left[slot, j], right[slot, j] = rows[row, j], probes[row, j]
                sums += left.T @ right
            error[:] = np.linalg.solve(sums[:, :d] + ridge * np.eye(d), sums[:, d] - ridge * optimum)

    return loop


@_inline
def _dot(rows: Any, row: int, w: Any) -> float:
    total = 0.0
    for j in range(len(w)):
        total += rows[row, j] * w[j]
    return total


@_inline
def _add(w: Any, multiple: float, rows: Any, row: int) -> None:
    for j in range(len(w)):
        w[j] += multiple * rows[row, j]


@_inline
def _begin_finite(law: Any, rng: Any, _: Any) -> Any:
    return np.searchsorted(law[0][0][:-1], rng.random(), side="right")


@_inline
def _move(moves: Any, rng: Any, state: int) -> Any:
    chance = rng.random()
    return np.searchsorted(moves[1][state], chance, side="right") if chance < moves[2][state] else state


@_inline
def _draw_finite(law: Any, rng: Any, state: int, rows: Any, probes: Any, slot: int) -> Any:
    return state, law[1][state] + law[0][3] * rng.standard_normal(), _move(law[0], rng, state)


@_inline
def _begin_reward(law: Any, rng: Any, rows: Any) -> Any:
    law[6][:] = 0
    return _begin_finite(law, rng, rows)


@_inline
def _draw_reward(law: Any, rng: Any, state: int, rows: Any, probes: Any, slot: int) -> Any:
    moves, rewards, values, features, discount, trace, carried = law
    after = _move(moves, rng, state)
    for j in range(len(carried)):
        rows[slot, j] = carried[j] = discount * trace * carried[j] + features[state, j]
        probes[slot, j] = features[state, j] - discount * features[after, j]
    noise = moves[3] * rng.standard_normal()
    return slot, rewards[state] + noise + discount * values[after] - values[state], after


@_inline
def _begin_ar(_: Any, rng: Any, rows: Any) -> int:
    rows[0] = rng.standard_normal(rows.shape[1]) / rows.shape[1] ** 0.5
    return 0


@_inline
def _draw_ar(law: Any, rng: Any, last: int, rows: Any, probes: Any, slot: int) -> Any:
    for j in range(rows.shape[1]):
        rows[slot, j] = law[0] * rows[last, j] + law[1] * rng.standard_normal()
    return slot, law[2] * rng.standard_normal(), slot


@_inline
def _begin_vector(law: Any, rng: Any, rows: Any) -> int:
    law[3][:] = law[0] @ rng.standard_normal(rows.shape[1])
    return 0


@_inline
def _draw_vector(law: Any, rng: Any, state: int, rows: Any, probes: Any, slot: int) -> Any:
    _, root, dynamics, x, noise = law
    for j in range(len(x)):
        rows[slot, j], noise[j] = x[j], rng.standard_normal()
    for j in range(len(x)):
        x[j] = _dot(dynamics, j, rows[slot]) + _dot(root, j, noise)
    return slot, root[0, 0] * noise[0], state
