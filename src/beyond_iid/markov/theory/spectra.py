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

_BYTES_PER_SAMPLE = 48  # a few float64 arrays of length B at a time
_STRETCH = 2**14  # of the eigenvalues that are found at a time, in cache


class Perturbation(NamedTuple):
    """The size of P, whose eigenvalues come in pairs ±λ."""

    squared_norm: float  # Frobenius
    leading: float  # a Rayleigh quotient: the largest eigenvalue is at least this

    def most_below(self, threshold: float) -> int:
        """No more eigenvalues than this lie below −`threshold`, since their squares must fit in the norm."""
        rest = max(self.squared_norm / 2 - self.leading**2, 0)
        return int(self.squared_norm / 2 > threshold**2) + int(rest / threshold**2)


def count_eigenvalues(epsilon: float, buffer: int, threshold: ArrayLike) -> Any:
    """How many eigenvalues of K exceed `threshold`, or each of several.

    K⁻¹ is tridiagonal, so the eigenvectors are sines. That of frequency θ belongs to ε²/|1 − ρe^(iθ)|²,
    and it fits both ends if (B + 1)θ − 2 arg(1 − ρe^(iθ)) is a multiple of π. That phase grows with θ.

    >>> from beyond_iid.markov.theory.spectra import count_eigenvalues
    >>> count_eigenvalues(0.21, 55_522, threshold=2)
    2627
    """
    epsilon, buffer = fraction("epsilon", epsilon), whole_number("buffer", buffer)
    shifts = np.array([epsilon**2 / positive("threshold", each) for each in np.ravel(threshold).tolist()])
    rho = float(correlation(epsilon))
    lost = epsilon**2 / (1 + rho)  # 1 − ρ, with all its digits
    angles = 2 * np.arctan2(*np.sqrt(np.maximum([shifts - lost**2, (1 + rho) ** 2 - shifts], 0)))
    ends = 2 * np.arctan2(rho * np.sin(angles), lost + 2 * rho * np.sin(angles / 2) ** 2)
    counts = (np.ceil(((buffer + 1) * angles + ends) / math.pi) - 1).clip(0, buffer).astype(np.int64)
    return counts.reshape(np.shape(threshold)).tolist()


def circulant_eigenvalues(epsilon: float, buffer: int) -> np.ndarray:
    """The eigenvalues λ₀ … λ_{B−1} of C, in the order of the roots of unity. Each is a geometric sum."""
    buffer, rho = _checked_buffer(buffer), float(correlation(epsilon))
    lost, wrapped = epsilon**2 / (1 + rho), 2 * correlation(epsilon, (buffer + 1) // 2)
    values = np.empty(buffer)
    for first in range(1, buffer // 2 + 1, _STRETCH):
        turns = np.arange(first, min(first + _STRETCH, buffer // 2 + 1))
        sines = np.sin(turns * (math.pi / buffer)) ** 2
        cut_off = lost * np.sqrt(1 - sines) if buffer % 2 else lost + 2 * rho * sines
        cut_off[::2] *= -1  # at the odd turns
        values[turns] = values[-turns] = (epsilon**2 - wrapped * cut_off) / (lost**2 + 4 * rho * sines)
    values[0] = 1 + 2 * correlation(epsilon, _lags(epsilon, (buffer - 1) // 2)).sum()
    return values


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
