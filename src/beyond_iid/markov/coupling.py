"""Coupling a chain, seen every K steps, to independent draws from its stationary law, a step at a time.

Both start from the same draw. Each next pair comes from the maximal coupling of the chain's next law with
π, which leaves the second sequence independent whatever the first one does.
"""

import numpy as np

from beyond_iid.markov.enumeration import maximal_coupling
from beyond_iid.markov.finite import FiniteProblem
from beyond_iid.markov.transitions import transition_power


def parting_probability(problem: FiniteProblem, spacing: int, length: int) -> float:
    """The probability that the two sequences differ somewhere among `length` samples."""
    jumps = transition_power(problem.transition, spacing)
    together, parted = problem.stationary, 0.0
    for _ in range(length - 1):
        parted += together @ np.maximum(jumps - problem.stationary, 0).sum(axis=1)
        together = together @ np.minimum(jumps, problem.stationary)
    return float(parted)


def coupled_paths(
    problem: FiniteProblem, spacing: int, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chain's paths and the independent ones, made from uniform numbers indexed [run, sample]."""
    law = problem.stationary
    joint = [maximal_coupling(row, law).ravel() for row in transition_power(problem.transition, spacing)]
    below = np.cumsum([*joint, np.diag(law).ravel()], axis=1)[:, :-1]  # the last row is for the first sample
    state, pairs = np.full(len(uniforms), -1), []
    for column in uniforms.T:
        pairs.append((below[state] <= column[:, None]).sum(axis=1))
        state = pairs[-1] // len(law)
    return np.divmod(np.transpose(pairs), len(law))
