"""Moments of SGD's single iterates on a finite chain, in the forms that the paper's lemmas bound.

These are plain float64 recursions for small chains and short runs. `exact_risk` is the tool for long ones.
"""

from collections.abc import Iterable

import numpy as np

from beyond_iid.markov.finite.problem import FiniteProblem
from beyond_iid.markov.finite.transitions import transition_power


def contractions(problem: FiniteProblem, step: float) -> np.ndarray:
    """I − α x_a x_aᵀ for each state."""
    return np.eye(problem.dimension) - step * _outer(problem.features)


def conditional_moments(
    problem: FiniteProblem,
    step: float,
    updates: Iterable[int],
    spacing: int = 1,
    start: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """E[w | a] and E[w wᵀ | a] after each number of `updates`, given that the last sample was state a."""
    states, d = problem.features.shape
    maps = np.tile(np.eye(d + 1), (states, 1, 1))  # of (w, 1)
    maps[:, :d, :d] = contractions(problem, step)
    maps[:, :d, d] = step * problem.response[:, None] * problem.features
    squares = np.einsum("bik,bjl->bijkl", maps, maps)
    squares[:, :d, :d, d, d] += step**2 * problem.noise_variance[:, None, None] * _outer(problem.features)
    operator = np.einsum("ba,bijkl->bijakl", _backward(problem, spacing), squares)
    operator = operator.reshape(states * (d + 1) ** 2, -1)

    first = np.append(np.zeros(d) + start, 1)
    initial = np.tile(np.kron(first, first), states)
    moments = np.array([np.linalg.matrix_power(operator, count) @ initial for count in updates])
    shaped = moments.reshape(-1, states, d + 1, d + 1)
    shaped /= shaped[:, :, d:, d:]  # this entry is 1 but for rounding, which grows with the updates
    return shaped[:, :, :d, d], shaped[:, :, :d, :d]


def limit_means(problem: FiniteProblem, step: float) -> np.ndarray:
    """The limit of E[w | a], a row for each last state a. It needs features of full rank."""
    operator = np.einsum("ba,bij->biaj", _backward(problem, 1), contractions(problem, step))
    pull = (step * problem.response[:, None] * problem.features).ravel()
    limit = np.linalg.solve(np.eye(len(pull)) - operator.reshape(len(pull), -1), pull)
    return limit.reshape(problem.features.shape)


def visit_law(problem: FiniteProblem, state: int, length: int) -> np.ndarray:
    """Entry [n, a] is the probability that `length` samples visit `state` n times and end in state a."""
    law = np.outer(np.arange(length + 1) == 0, problem.stationary)
    for _ in range(length):
        law = law @ problem.transition
        law[1:, state], law[0, state] = law[:-1, state], 0
    return law


def echo_squares(problem: FiniteProblem, step: float, spacing: int, count: int) -> np.ndarray:
    """E[z_k z_kᵀ | the last sample was state a], indexed [k, a] for k below `count`.

    z_k is what k updates leave of one sample's features. In section D.4 it is Γ_(l+1+k, l+1) X_l.
    """
    backward, shrink = _backward(problem, spacing), contractions(problem, step)
    squares = [_outer(problem.features)]
    for _ in range(count - 1):
        squares.append(shrink @ np.tensordot(backward, squares[-1], 1) @ shrink)
    return np.array(squares)


def noise_echoes(
    problem: FiniteProblem, step: float, spacing: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """How one sample's noise fades: E‖z_k‖² and E[z_(k+j)ᵀ A z_k], with z as in `echo_squares`.

    They are indexed [k] and [k, j], each up to `count`.
    """
    backward, shrink = _backward(problem, spacing), contractions(problem, step)
    lagged = [echo_squares(problem, step, spacing, count)]
    for _ in range(count - 1):
        lagged.append(shrink @ np.einsum("ba,kaij->kbij", backward, lagged[-1]))
    norms = np.einsum("a,kaii->k", problem.stationary, lagged[0])
    return norms, np.einsum("a,pq,jkaqp->kj", problem.stationary, problem.covariance, np.array(lagged))


def independent_operator(problem: FiniteProblem, step: float) -> np.ndarray:
    """Λ(M) = E (I − α xxᵀ) M (I − α xxᵀ) of Lemma 15, as a matrix that acts on `M.ravel()`."""
    shrink = contractions(problem, step)
    return np.einsum("a,aik,ajl->ijkl", problem.stationary, shrink, shrink).reshape(problem.dimension**2, -1)


def _backward(problem: FiniteProblem, spacing: int) -> np.ndarray:
    """Entry [b, a] is the probability that state b came from state a, `spacing` steps earlier."""
    law = problem.stationary
    return (law[:, None] * transition_power(problem.transition, spacing) / law).T


def _outer(features: np.ndarray) -> np.ndarray:
    return features[:, :, None] * features[:, None, :]
