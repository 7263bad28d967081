"""What a transition matrix alone determines: its stationary law, its powers and its mixing time.

`P[a, b]` is the probability that state `a` is followed by state `b`. Probabilities are only added,
multiplied and divided here. A state that is left once in 1e12 steps therefore keeps all the digits of
that rate, which `1 - P[a, a]` would lose.
"""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import real_array, require_memory

_ROW_SUM_TOLERANCE = 1e-9
_MOST_STATES_IN_LONG_DOUBLE = 64  # long double has no BLAS


def stochastic_matrix(name: str, values: Any) -> np.ndarray:
    """`values` as an array, refused unless it is square and each row is a law."""
    matrix = real_array(name, values)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} must be a square matrix with a row a state; got shape {matrix.shape}")
    if (matrix < 0).any():
        row, column = np.argwhere(matrix < 0)[0]
        raise ValueError(f"{name} has a negative entry, {matrix[row, column]:g}, at [{row}, {column}]")
    return matrix / row_sums(name, matrix, np.asarray(values).dtype)[:, None]


def dense(transition: Any) -> np.ndarray:
    """A transition matrix as an array, if there is room for a few copies of it."""
    if isinstance(transition, np.ndarray):
        return transition
    require_memory(f"a dense matrix of {transition.shape[0]} states", 32.0 * transition.shape[0] ** 2)
    return transition.toarray()


def stationary_law(transition: np.ndarray) -> np.ndarray:
    """Solve π P = π by removing one state at a time (Grassmann, Taksar and Heyman, 1985)."""
    flows = transition.copy()
    states = len(flows)
    for k in range(states - 1, 0, -1):  # add the detours through the states above k, then remove k
        flows[k, :k] += flows[k, k + 1 :] @ flows[k + 1 :, :k]
        flows[:k, k] += flows[:k, k + 1 :] @ flows[k + 1 :, k]
        flows[:k, k] /= flows[k, :k].sum()
    law = np.ones(states, dtype=flows.dtype)
    for k in range(1, states):
        law[k] = law[:k] @ flows[:k, k]
        law[: k + 1] /= law[: k + 1].sum()
    return law


def transition_power(transition: np.ndarray, steps: ArrayLike) -> np.ndarray:
    """The `steps`-step transition matrix, by squaring; a stack of them if `steps` is an array."""
    counts = np.asarray(steps, dtype=np.int64)[..., None, None]
    power = np.eye(len(transition)) * np.ones(counts.shape)
    wanted = int(np.bitwise_or.reduce(counts, axis=None))
    for bit in range(wanted.bit_length()):
        transition = _compose(transition, transition) if bit else transition
        if wanted >> bit & 1:
            power = np.where(counts >> bit & 1, _compose(power, transition), power)
    return power


def worst_distance(transition: np.ndarray, law: np.ndarray) -> np.ndarray:
    """The largest total variation distance from a row of `transition`, or of each in a stack, to `law`."""
    return np.abs(transition - law).sum(axis=-1).max(axis=-1) / 2


def diameter(transition: np.ndarray) -> float:
    """The largest total variation distance between two rows."""
    return float(max(worst_distance(transition, row) for row in transition))


def mixing_time(transition: np.ndarray) -> int:
    """The least t ≥ 1 with max_a TV(Pᵗ(a, ·), π) ≤ 1/4. A tie to within rounding counts as mixed."""
    if len(transition) <= _MOST_STATES_IN_LONG_DOUBLE:
        transition = transition.astype(np.longdouble)
    law = stationary_law(transition)
    rounding = np.finfo(float).eps + np.sqrt(len(law)) * np.finfo(law.dtype).eps
    threshold = 0.25 + rounding

    squares = [transition / transition.sum(axis=1, keepdims=True)]
    while worst_distance(squares[-1], law) > threshold:
        squares.append(_compose(squares[-1], squares[-1]))
    unmixed, power = 0, np.eye(len(law), dtype=law.dtype)
    for bit in reversed(range(len(squares) - 1)):
        further = _compose(power, squares[bit])
        if worst_distance(further, law) > threshold:
            unmixed, power = unmixed + 2**bit, further
    return unmixed + 1


def _compose(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The product, rescaled: otherwise each squaring would double the rounding error of the row sums."""
    product = first @ second
    return product / product.sum(axis=-1, keepdims=True)


def row_sums(name: str, matrix: Any, given_as: np.dtype) -> np.ndarray:
    """What to divide the rows by, which is 1 where they are right to rounding. A worse row is refused."""
    sums, tolerance = matrix.sum(axis=1), 1e-6 if given_as == np.float32 else _ROW_SUM_TOLERANCE
    errors = np.abs(sums - 1)
    if errors.max() > tolerance:
        row = np.argmax(errors > tolerance)
        transposed = np.abs(matrix.sum(axis=0) - 1).max() <= tolerance
        hint = " (its columns do sum to 1: transpose it)" if transposed else ""
        raise ValueError(f"row {row} of {name} must sum to 1, but sums to {sums[row]:.12g}{hint}")
    return np.where(errors > 4 * np.finfo(float).eps, sums, 1.0)


def period(name: str, transition: Any) -> int:
    """The greatest common divisor of the lengths of the chain's cycles. A reducible chain is refused."""
    onward, back = hops_from_first(transition), hops_from_first(transition.T)
    if onward.min() < 0:
        raise ValueError(f"{name} is reducible: state {onward.argmin()} cannot be reached from state 0")
    if back.min() < 0:
        raise ValueError(f"{name} is reducible: state 0 cannot be reached from state {back.argmin()}")
    origins, targets = transition.nonzero()
    return int(np.gcd.reduce(onward[origins] + 1 - onward[targets]))


def law_after(law: np.ndarray, transition: Any, steps: int) -> np.ndarray:
    """The law of the state that comes `steps` after one with this `law`."""
    if isinstance(transition, np.ndarray):
        return np.asarray(law @ transition_power(transition, steps))
    for _ in range(steps):
        law = law @ transition
    return law


def mean_law(law: np.ndarray, transition: Any, count: int) -> np.ndarray:
    """The mean of the laws of `count` states in a row, of which the first has this `law`."""
    if not isinstance(transition, np.ndarray):
        return np.asarray(reduce(lambda total, _: law + total @ transition, range(count - 1), law) / count)
    total, power = law, transition
    for bit in bin(count)[3:]:
        total, power = total + total @ power, _compose(power, power)
        if bit == "1":
            total, power = law + total @ transition, _compose(power, transition)
    return np.asarray(total / count)


def hops_from_first(transition: Any) -> np.ndarray:
    """The length of the shortest path from state 0 to each state; -1 where there is none."""
    if not isinstance(transition, np.ndarray):
        from scipy.sparse.csgraph import dijkstra

        return np.nan_to_num(dijkstra(transition, indices=0, unweighted=True), posinf=-1).astype(int)
    edges, hops = transition > 0, np.full(len(transition), -1)
    frontier = np.arange(len(edges)) == 0
    while frontier.any():
        hops[frontier] = hops.max() + 1
        frontier = edges[frontier].any(axis=0) & (hops < 0)
    return hops
