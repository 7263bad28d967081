"""The spectrum of a replay buffer's mean Gram matrix (Lemmas 24 to 26 of Nagaraj et al., 2020).

K is the B × B matrix ρ^|i−j|, C is the circulant that keeps K's central diagonals and wraps them around,
and P = K − C. The paper's Z, C and P are these over B, so its threshold 2/B is 2 here. No matrix is
formed: B = 10⁷ takes under a second.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import fraction, positive, require_memory, whole_number
from beyond_iid.markov.autoregressive.problem import correlation
from beyond_iid.native.jit import kernel

_BYTES_PER_SAMPLE = 48  # a few float64 arrays of length B at a time


class Perturbation(NamedTuple):
    """The size of P, whose eigenvalues come in pairs ±λ."""

    squared_norm: float  # Frobenius
    leading: float  # a Rayleigh quotient: the largest eigenvalue is at least this

    def most_below(self, threshold: float) -> int:
        """No more eigenvalues than this lie below −`threshold`, since their squares must fit in the norm."""
        rest = max(self.squared_norm / 2 - self.leading**2, 0)
        return int(self.squared_norm / 2 > threshold**2) + int(rest / threshold**2)


def count_eigenvalues(epsilon: float, buffer: int, threshold: ArrayLike) -> Any:
    """How many eigenvalues of K exceed `threshold`, or each of several, in O(B) time and O(1) memory.

    ε²K⁻¹ is tridiagonal, so Sturm's count of its eigenvalues below ε²/threshold gives the answer.

    >>> from beyond_iid.markov.theory.spectra import count_eigenvalues
    >>> count_eigenvalues(0.21, 55_522, threshold=2)
    2627
    """
    epsilon, buffer = fraction("epsilon", epsilon), whole_number("buffer", buffer)
    shifts = np.array([epsilon**2 / positive("threshold", each) for each in np.ravel(threshold).tolist()])
    counts = np.zeros(len(shifts), np.int64)
    _count_negative_pivots(epsilon**2, buffer, shifts, epsilon**2 - shifts, counts)
    return counts.reshape(np.shape(threshold)).tolist()


def circulant_eigenvalues(epsilon: float, buffer: int) -> np.ndarray:
    """The eigenvalues λ₀ … λ_{B−1} of C, in the order of the roots of unity."""
    buffer = _checked_buffer(buffer)
    near = correlation(epsilon, np.arange((buffer + 1) // 2))
    half = 2 * np.fft.rfft(near, buffer).real - 1
    return np.concatenate([half, half[1 : (buffer + 1) // 2][::-1]])


def perturbation(epsilon: float, buffer: int) -> Perturbation:
    """P is zero but for two corners, each constant along its diagonals and close to −vvᵀ with vₖ = ρᵏ."""
    buffer = _checked_buffer(buffer)
    lengths = _lags(epsilon, buffer // 2)  # of the diagonals, from the corner inwards
    wrapped = np.where(2 * lengths == buffer, 0, correlation(epsilon, lengths))
    entries = correlation(epsilon, buffer - lengths) - wrapped
    direction = correlation(epsilon, lengths - 1)
    leading = abs(np.sum(lengths * direction * entries)) / max(np.sum(direction**2), 1)
    return Perturbation(2 * float(np.sum(lengths * entries**2)), float(leading))


def gram_error(dimension: float, epsilon: float, buffer: int) -> float:
    """The root mean square of ‖XᵀX − K‖_F over buffers X. Entry ij has variance (1 + Kᵢⱼ²)/d."""
    lags = _lags(epsilon, _checked_buffer(buffer) - 1)
    squared_norm = buffer + 2 * np.sum((buffer - lags) * correlation(epsilon, 2 * lags))
    return math.sqrt((buffer**2 + squared_norm) / positive("dimension", dimension))


def _lags(epsilon: float, most: int) -> np.ndarray:
    """From 1 to `most`, or to where ρ^lag underflows."""
    return np.arange(1, int(min(most, 1500 / fraction("epsilon", epsilon) / epsilon)) + 1)


def _checked_buffer(buffer: int) -> int:
    buffer = whole_number("buffer", buffer)
    require_memory(f"a buffer of {buffer}", _BYTES_PER_SAMPLE * buffer)
    return buffer


@kernel
def _count_negative_pivots(
    epsilon_squared: float, size: int, shifts: np.ndarray, excesses: np.ndarray, counts: np.ndarray
) -> None:
    """Factor ε²K⁻¹ − shift. Its diagonal is 1, 1 + ρ², …, 1 + ρ², 1, with −ρ on either side.

    Each pivot is carried as its excess over ρ², or over 0 for the last, which keeps the digits of a small ε.
    """
    rho_squared = 1 - epsilon_squared
    for _ in range(size - 1):
        for k in range(len(shifts)):  # side by side, since each division waits for the one before
            pivot = rho_squared + excesses[k]
            pivot = 1e-300 if pivot == 0 else pivot
            counts[k] += pivot < 0
            excesses[k] = (1.0 if rho_squared == 0 else excesses[k] / pivot) - shifts[k]
    for k in range(len(shifts)):
        counts[k] += excesses[k] < 0
