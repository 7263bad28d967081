"""The route for ranking settings: `squaring`'s recursion by implicit steps, at the same cost on any chain.

Let 1 + D be a round. Its N-th power is replaced by a fixed polynomial in Z = σ(σ − D)⁻¹, with σ = 64/N. On a
long run, a mode that fades by e^−x comes out right to 1e-4 up to x = 14, and to a half up to x = 40. One
that turns many times as it fades is damped, much as the mean over the window damps it.

D is never added to 1, and its rows are taken along the chain's own slow directions. So neither a short step
nor a slow chain is lost to rounding. Only a step that is very long beside the chain's slowest rate is.
"""

from functools import cache
from typing import Any

import numpy as np
import scipy  # which loads each subpackage when it is first used

from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.exact.limits import Map, RouteResult
from beyond_iid.markov.exact.squaring import chain_powers, sample_maps
from beyond_iid.markov.exact.system import System, stored_entries
from beyond_iid.markov.finite.problem import FiniteProblem

_POLE = 64
# Up to the window, and through it: so many strides, each a power of Z times a series of this degree in 1 − Z.
_LEAD, _WINDOW = (8, 6, 7), (2, 22, 6)
_STIFFEST = 1e11  # an update over the chain's slowest rate, or over σ: it multiplies the rounding error
_FEW_ROUNDS = 150  # which the other routes get through quickly on any chain
_MOST_STATES, _WIDEST = 64, 1200  # and rows of one copy's D: past these, a Krylov space is far quicker


def applies(problem: FiniteProblem, definition: Definition, window: range) -> bool:
    """Whether a small chain gives each copy of plain SGD a sample a round, averaged over half a long run."""
    pattern, states, m = definition.pattern, len(problem.features), problem.dimension + 1
    is_simple = definition.is_constant_sgd and pattern and pattern.kept == definition.copies
    is_small = states <= _MOST_STATES and states * m * (m + 1) / 2 <= _WIDEST
    is_half = abs(window.start - len(window)) <= 2 and window.stop > _FEW_ROUNDS
    return bool(is_simple and not definition.batched and is_small and is_half)


def cost(system: System, crossed: bool) -> tuple[float, float]:
    """The bytes and the operations that `outcome` takes for one gap."""
    side = system.states * len(stored_entries(system.size, crossed).rows)
    return 40 * side**2, 2e8 + 1000 * side**2


def outcome(system: System, windows: list[range], gaps: np.ndarray, _: Any) -> RouteResult:
    """The risks and means in one window. Their errors are not estimated."""
    rounds = _Rounds(system, *windows)
    risks, means = zip(*map(rounds.risk_and_mean, gaps.tolist()), strict=True)
    return RouteResult(np.array(risks)[:, None], np.zeros((len(gaps), 1)), np.array(means[:1]))


class _Rounds:
    """What all gaps share.

    A sample's map of z is made of *terms*: each entry of its change, and 1. A term has a row for the state
    that is entered and a column for the one that is left. Moments are indexed by the entry, then the state.
    """

    def __init__(self, system: System, window: range) -> None:
        (stage,), states, m = system.stages, system.states, system.size
        self._system, self._window, self._skip, self._shift = system, window, stage.skip, _POLE / len(window)
        changes = sample_maps(system, stage._replace(keep=0 * stage.keep), np.asarray)
        changes = changes[..., :-1, :].reshape(states, -1, (m - 1) * m).T
        self._terms = np.concatenate([changes, np.ones_like(changes[:1])])
        self._sample = self._moves(1) * self._terms

        def flows(rows: np.ndarray) -> np.ndarray:
            """`rows` times the chain's change in a round, from differences, which keep their digits."""
            return np.einsum("ba,rba->ra", self._moves(1 + stage.skip), rows[:, :, None] - rows[:, None])

        directions, rates, _ = np.linalg.svd(flows(np.eye(states)))
        update = system.definition.step * system.curvatures.sum()
        if update > _STIFFEST * max(rates[:-1].min(initial=1), self._shift):
            raise ValueError(f"the step of {system.definition.algorithm!r} is too long for so slow a chain")
        self._basis, self._flows = directions.T, flows(directions.T)
        self._first = self._map(_entries(m), self._basis @ self._moves(stage.skip) @ self._sample, 0)

    def risk_and_mean(self, gap: int) -> tuple[float, np.ndarray]:
        """The risk between copies `gap` apart, averaged over all such pairs; and E ŵ − w*."""
        system, shift, m, states = self._system, self._shift, self._system.size, len(self._basis)
        places, folding = _folding(m, bool(gap))
        second, there = self._map(folding, self._products(gap), places[0, -1]), self._moves(gap).T
        moments = np.empty((places.max() + 1, states))
        moments[places] = np.outer(system.start, system.start)[..., None] * system.first_law(gap)
        if not gap:  # growth that is faster than σ would be damped, but it fails Lyapunov's test
            identity = np.isin(range(len(moments)), places.diagonal()[:-1]).repeat(states)
            values = np.linalg.eigvalsh(second(1.0 * identity).reshape(-1, states)[places[:-1, :-1]].T)
            if values.min() < -1e-14 * values.max():
                return np.inf, np.full(len(system.estimate), np.inf)
        size, weights = moments.size, (system.output.T @ system.output).repeat(states)

        def whole(vector: np.ndarray) -> np.ndarray:
            """The same map of M, C and q together."""
            moved, sums, half = second(vector[:size]), vector[size:-1], vector[-1]
            added = moved.reshape(-1, states)[places]
            added = ((added + added.swapaxes(0, 1) @ there) / 2).ravel()
            sums = self._first(sums + (1 + 1 / shift) * added) - added
            return np.hstack([moved, sums, half + weights @ (sums + added / 2) / shift])

        found, length = self._after(second, moments.ravel(), self._window.start, _LEAD), len(self._window)
        found = self._after(whole, np.append(found, np.zeros(len(weights) + 1)), length, _WINDOW) / length
        return 2 * found[-1] / length, system.estimate @ found[size:-1].reshape(m, m, -1)[:, -1].sum(axis=1)

    def _products(self, gap: int) -> np.ndarray:
        """The round's map of the states, weighted by each term of the later copy and each of the other."""
        system, last = self._system, self._basis @ self._moves(self._skip - gap)
        if gap:
            return (last @ self._sample)[:, None] @ (self._moves(gap - 1) @ self._sample)
        products, constants = self._sample[:, None] * self._terms, slice(system.size - 1, None, system.size)
        noise = system.stages[0].noise[system.cases, :-1].T
        products[constants, constants] += noise[:, None] * noise * self._moves(1)
        return last @ products

    def _map(self, folding: Any, products: np.ndarray, entries: int) -> Map:
        """Z, of one vector or several in a row. The first `entries` do not act on the others."""
        states, count = len(self._basis), round(folding.shape[0] ** 0.5)
        products = products.reshape(-1, states**2)
        products[-1] = (self._flows - self._shift * self._basis).ravel()
        blocks = (folding @ products).reshape(count, count, states, states)
        head, tail, cut, side = slice(entries), slice(entries, None), entries * states, count * states

        def matrix(rows: slice, columns: slice) -> np.ndarray:
            part = blocks[rows, columns].swapaxes(1, 2)
            return np.asarray(part.reshape(len(part) * states, part.shape[2] * states))

        # Transposed, so that the sizes of the rows have no say in the pivots.
        upper, lower = (scipy.linalg.lu_factor(matrix(at, at).T, True, False) for at in (head, tail))
        coupling, turn = matrix(head, tail), -self._shift * self._basis.T

        def solved(vector: np.ndarray) -> np.ndarray:
            found = (vector.reshape(-1, states) @ turn).reshape(-1, side).T
            found[cut:] = scipy.linalg.lapack.dgetrs(*lower, found[cut:], 1)[0]
            if cut:
                found[:cut] = scipy.linalg.lapack.dgetrs(*upper, found[:cut] - coupling @ found[cut:], 1)[0]
            return found.T.ravel()

        return solved

    def _after(self, apply: Map, vector: np.ndarray, rounds: int, plan: tuple[int, int, int]) -> np.ndarray:
        """The vector after so many rounds. The series is that of (1 + D)^(rounds/strides) / Z^power."""
        strides, power, degree = plan
        slopes = power - rounds / strides * np.expm1(np.arange(1, degree + 1) * np.log1p(self._shift))
        series = [1.0]
        for k in range(1, degree + 1):  # from `slopes`, the series of its logarithm's derivative
            series.append(slopes[:k] @ series[::-1] / k)
        for _ in range(strides):
            term = vector
            for coefficient in series[1:]:
                term = term - apply(term)
                vector = vector + coefficient * term
            for _ in range(power):
                vector = apply(vector)
        return vector

    def _moves(self, count: int) -> np.ndarray:
        return np.asarray(chain_powers(self._system.problem)(count, np.asarray).T)


@cache
def _entries(size: int) -> Any:
    """From a sample's terms to the entries of its map of z."""
    return scipy.sparse.csr_array(np.column_stack([np.eye(size**2, size * (size - 1)), np.eye(size).ravel()]))


@cache
def _folding(size: int, crossed: bool) -> tuple[np.ndarray, Any]:
    """The place of each entry of M, second moments first; and the map from `_products` to blocks of D."""
    places, d = np.empty((size, size), int), size - 1
    places[:d, :d], count = stored_entries(d, crossed).places, len(stored_entries(d, crossed).rows)
    places[:d, d], places[d] = count + np.arange(d), count + crossed * d + np.arange(size)
    i, k, j, m = np.indices([size] * 4).reshape(4, -1)
    rows, is_stored = places[i, j] * (places.max() + 1) + places[k, m], crossed | (i <= j)
    folding = scipy.sparse.csr_array((1.0 * is_stored, (rows, np.arange(len(rows)))))
    return places, folding @ scipy.sparse.kron(_entries(size), _entries(size))
