"""Splitting a finite problem into the smallest problems whose excess risks add up to its own.

Features that are never non-zero together are learnt independently, so each group of them is a problem
of its own. Within a group, states that show the same data and jump alike are merged. Every chain of the
paper falls apart into problems with one feature and at most four states, whatever its dimension.
"""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from beyond_iid.markov.finite.problem import FiniteProblem, principal_axes
from beyond_iid.markov.finite.transitions import dense

Kept = TypeVar("Kept")

_FEW_STATES = 64  # whose eigenvalues cost little beside any Krylov space
_MOST_REFINEMENTS = 8  # merging only saves time, so a chain that resists it is left as it is


def per_problem(function: Callable[[FiniteProblem], Kept]) -> Callable[[FiniteProblem], Kept]:
    """`function`, with its result kept for as long as the problem lives: a search asks at every trial."""
    known: WeakKeyDictionary[FiniteProblem, Kept] = WeakKeyDictionary()
    return lambda given: known[given] if given in known else known.setdefault(given, function(given))


axes_of = per_problem(principal_axes)


@per_problem
def modes(problem: FiniteProblem) -> np.ndarray:
    """The eigenvalues of the chain, but for its 1."""
    values = np.linalg.eigvals(dense(problem.behaviour)).astype(complex)
    return np.delete(values, np.argmin(np.abs(1 - values)))


@per_problem
def rough_modes(problem: FiniteProblem) -> np.ndarray:
    """`modes`, or for a large chain a sample of those that it would have if it jumped at random."""
    if len(problem.features) <= _FEW_STATES:
        return modes(problem)
    jumps = dense(problem.behaviour[first := np.arange(_FEW_STATES)])
    jumps[first, first] = 0
    radius = np.sqrt(jumps.var(axis=1).sum() / (jumps.mean(axis=1) * jumps.sum(axis=1)).sum())
    disc = np.sqrt(first / _FEW_STATES) * np.exp(2.4j * first)  # spread evenly
    return np.asarray(1 - jumps.sum(axis=1) * (1 - radius * disc))


@per_problem
def split(problem: FiniteProblem) -> list[tuple[FiniteProblem, np.ndarray]]:
    """Each group of features as a problem, with the numbers of its columns."""
    parts = []
    for group in _feature_groups(problem.features):
        features = problem.features[:, group]
        active = features.any(axis=1)
        shown = np.column_stack([features, active * problem.response, active * problem.noise_variance])
        transition, shown = _merge_states(problem.transition, shown)
        parts.append((FiniteProblem(transition, shown[:, :-2], shown[:, -2], shown[:, -1]), group))
    return parts


def _feature_groups(features: np.ndarray) -> list[np.ndarray]:
    """Column numbers, grouped so that no state has non-zero features in two groups."""
    labels = np.arange(features.shape[1])
    for present in features != 0:
        if present.any():
            labels[np.isin(labels, labels[present])] = labels[present].min()
    return [np.flatnonzero(labels == label) for label in np.unique(labels[features.any(axis=0)])]


def _merge_states(transition: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chain of classes of states, where members show the same row and enter other classes alike."""
    labels = _labels(shown)
    for _ in range(_MOST_REFINEMENTS):
        classes = np.arange(labels.max() + 1)
        if len(classes) == len(labels):
            break
        # Sorted first, so that equal rates in another order have exactly the same sum.
        flows = np.column_stack([np.sort(transition[:, labels == c]).sum(axis=1) for c in classes])
        refined = _labels(np.column_stack([labels, np.where(labels[:, None] == classes, 0, flows)]))
        if refined.max() == labels.max():
            members = np.unique(labels, return_index=True)[1]
            return flows[members], shown[members]
        labels = refined
    return transition, shown


def _labels(rows: np.ndarray) -> np.ndarray:
    return np.unique(rows, axis=0, return_inverse=True)[1]
