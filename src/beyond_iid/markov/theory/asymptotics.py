"""Limits of T times the excess risk, to hold the algorithms against."""

import numpy as np

from beyond_iid.markov.finite.problem import FiniteProblem, feature_fit

_MOST_STATES = 5000  # of a sparse chain, which is made dense here


def independent_limit(problem: FiniteProblem) -> float:
    """Tr(A⁻¹Σ) with Σ = E[n² xxᵀ], where n = Y − ⟨x, w*⟩: least squares on independent samples.

    On a `RewardProcess` it is LSTD on independent moves, and n is ρ times the temporal difference.
    """
    moves = problem.moves
    squares = _residuals(problem) ** 2 + moves.ratios**2 * problem.noise_variance[moves.origins]
    power = np.bincount(moves.origins, moves.chances * squares)
    return float((problem.stationary * power) @ (_influence(problem) ** 2).sum(axis=1))


def least_squares_limit(problem: FiniteProblem) -> float:
    """Tr(A⁻¹Σ) for least squares on the chain itself, where Σ gains the covariances of n·x at every lag.

    >>> from beyond_iid.markov.finite.chains import signed_axes_chain
    >>> from beyond_iid.markov.theory.asymptotics import least_squares_limit
    >>> round(least_squares_limit(signed_axes_chain([0, 0, 0, 0], leaving=0.1, tilt=0)), 9)
    66.0
    """
    transition, influence = _as_matrix(problem, 1.0), _influence(problem)
    by_move = _as_matrix(problem, _residuals(problem))
    jumps = transition - np.diag(transition.diagonal())
    generator = np.diag(jumps.sum(axis=1)) - jumps  # I − P, with the digits of a small leaving rate
    pinned = generator + (generator.max() or 1) * problem.stationary
    future = np.linalg.solve(pinned, by_move.sum(axis=1)[:, None] * influence)  # what all later samples add
    later = by_move @ future
    return independent_limit(problem) + 2 * float(problem.stationary @ (influence * later).sum(axis=1))


def axes_limit(dimension: int, leaving: float, step: float) -> float:
    """Tail-averaged SGD on `axes_chain` with unit noise. It is not in the paper.

    A coordinate changes only when its state is seen, so each of its values is held for one return time.
    The formula follows from that time's mean, d, and its variance, 2(d − 1)²/ε − d(d − 1).
    """
    d = dimension
    return 2 * (d + step / (2 - step) * (2 * (d - 1) ** 2 / (d * leaving) - (d - 1)))


def _as_matrix(problem: FiniteProblem, by_move: np.ndarray | float) -> np.ndarray:
    """Each move's chance times its value, as a dense matrix."""
    if not isinstance(problem.behaviour, np.ndarray) and len(problem.features) > _MOST_STATES:
        raise ValueError(f"the limit of least squares takes sparse chains of at most {_MOST_STATES} states")
    matrix, moves = np.zeros(problem.behaviour.shape), problem.moves
    matrix[moves.origins, moves.targets] = moves.chances * by_move
    return matrix


def _residuals(problem: FiniteProblem) -> np.ndarray:
    """The mean of n on each move."""
    if problem.trace:
        raise ValueError("the limit of least squares is not known here for a trace")
    moves, values = problem.moves, problem.features @ problem.optimum
    return moves.ratios * (moves.rewards + moves.discounts * values[moves.targets] - values[moves.origins])


def _influence(problem: FiniteProblem) -> np.ndarray:
    """How far a unit of residual in each state moves the fit, in axes where the risk is a squared length."""
    white = problem.features @ feature_fit(problem).whitener
    discounted = _as_matrix(problem, problem.moves.ratios * problem.moves.discounts)
    onward = (problem.stationary * white.T) @ (discounted @ white)
    return np.linalg.solve(np.eye(len(onward)) - onward, white.T).T
