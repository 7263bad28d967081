"""Cholesky factors of the pairs solver, kept from one solve to the next and corrected for small changes.

A few examples with rows U and weights D turn ΦᵀΦ into ΦᵀΦ ± UᵀDU, whose inverse follows from Woodbury's
identity. In the listed form they border ΦΦᵀ, whose inverse follows from Schur's complement.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from beyond_iid.sketch.penalty import Solve

MOST_AT_ONCE, _MOST_IN_ALL = 64, 256  # examples; beyond either, a fresh factor is made
_FEWEST_UNKNOWNS = 1024  # a smaller system is factorised in a moment


@dataclass(frozen=True, eq=False)
class KeptFactors:
    """Only a cache: it is not saved or pickled, and a model without it gives the same answers to rounding."""

    room: float = 0.0  # bytes
    changes: tuple[Any, ...] = ()  # hashed examples since the first factor; forgotten ones weigh below zero
    solves: dict[float, tuple[Solve, int]] = field(default_factory=dict)  # by ridge, with the changes it has

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptFactors, (self.room,)

    def after(self, change: Any, room: float) -> "KeptFactors":
        """What is worth keeping after this change, or after one that is too large to have been listed."""
        sizes = [len(batch.weights) for batch in (*self.changes, change) if batch is not None]
        if change is None or not self.solves or sum(sizes) > _MOST_IN_ALL:
            return KeptFactors(room)
        return KeptFactors(room, (*self.changes, change), dict(self.solves))

    def solve(self, system: Any, ridge: float) -> Solve:
        """The inverse of the system with this ridge, as a function."""
        solve, known = self.solves.get(ridge) or (system.factorise(ridge), len(self.changes))
        for number in range(known, len(self.changes)):
            solve = system.corrected(solve, ridge, self.changes[number:])
        others = list(self.solves.keys() - {ridge})
        for other in sorted(others)[1:]:  # the least is the one from which a penalty is chosen
            self.solves.pop(other, None)
        if len(system.right) >= _FEWEST_UNKNOWNS and (1 + bool(others)) * system.factor_bytes <= self.room:
            self.solves[ridge] = solve, len(self.changes)
        elif system.factor_bytes * len(self.solves) > self.room:
            self.solves.clear()
        return solve


def with_rows(solve: Solve, columns: np.ndarray, sign: float) -> Solve:
    """(A + sign·CCᵀ)⁻¹ from A⁻¹. It raises `LinAlgError` unless that is positive definite."""
    moved = solve(columns)
    inner = inverse(np.eye(columns.shape[1]) + sign * columns.T @ moved)
    return lambda right: solve(right) - sign * moved @ inner(moved.T @ right)


def with_border(solve: Solve, side: np.ndarray, corner: np.ndarray) -> Solve:
    """The inverse of [[A, side], [sideᵀ, corner]] from A⁻¹."""
    moved = solve(side)
    inner = inverse(corner - side.T @ moved)

    def bordered(right: np.ndarray) -> np.ndarray:
        last = inner(right[len(side) :] - moved.T @ right[: len(side)])
        return np.vstack([solve(right[: len(side)]) - moved @ last, last])

    return bordered


def inverse(matrix: np.ndarray) -> Solve:
    """That of a positive definite matrix, which it may overwrite."""
    factor = cho_factor(matrix, overwrite_a=True, check_finite=False)
    return lambda right: cho_solve(factor, right, check_finite=False)
