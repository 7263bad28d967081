"""Second moments of noiseless SGD on the Gaussian AR chain (Theorem 6 of Nagaraj et al., 2020).

With x the sample and e = w − w* the error before a step, write n = ‖x‖², α = x·e and γ = ‖e‖. The function
Y = α² − nγ²/d is harmonic in x. Given the present, a later α² or γ² has the mean f(n)·γ² + h(n)·Y for two
polynomials f and h, and each step further back raises their degree by 2. So a short run is solved exactly.
"""

import math
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_poly

_N = fmpq_poly([0, 1])


def exact_moments(dimension: int, epsilon: Fraction, step: Fraction, steps: int) -> tuple[np.ndarray, ...]:
    """E α² and E γ² after 0, 1, …, `steps` steps from γ = 1, in rational arithmetic until they are returned.

    >>> from fractions import Fraction
    >>> from beyond_iid.markov.theory.ar_moments import exact_moments
    >>> exact_moments(2, epsilon=Fraction(1), step=Fraction(1, 2), steps=2)[1].tolist()
    [1.0, 0.75, 0.5625]
    """
    renewal, eta = fmpq(*(epsilon**2).as_integer_ratio()), fmpq(*step.as_integer_ratio())

    def curve(f: fmpq_poly, h: fmpq_poly) -> np.ndarray:
        means = [_stationary_mean(f, dimension)]
        for _ in range(steps):
            h = (1 - renewal) * _after_a_move(h, dimension, renewal, harmonic_degree=2)
            of_norm = _after_a_move(f, dimension, renewal) - _N * h / dimension
            h = h * (1 - eta * _N) ** 2 - of_norm * eta * (2 - eta * _N)
            f = of_norm + _N * h / dimension
            means.append(_stationary_mean(f, dimension))
        return np.array(means)

    return curve(_N / dimension, fmpq_poly([1])), curve(fmpq_poly([1]), fmpq_poly([0]))


def unit_norm_move(dimension: int, epsilon: float, step: float) -> np.ndarray:
    """The matrix that takes (E α², E γ²) one step on if every n is 1, as it is to within about 1/√d."""
    taken, renewed = step * (2 - step), epsilon**2 / dimension
    return np.array([[(1 - epsilon**2) * (1 - taken) - renewed * taken, renewed], [-taken, 1]])


def _after_a_move(p: fmpq_poly, dimension: int, renewal: fmpq, harmonic_degree: int = 0) -> fmpq_poly:
    """The factor of Y in E[p(n′)·Y(x′) | x], but for a power of ρ. Y is harmonic, and `renewal` is ε².

    Adding εG applies exp(ε²Δ/2d), and the Laplacian Δ takes nᵏY to 2k(2k − 2 + d + 2·degree)·nᵏ⁻¹Y.
    """
    total = term = p
    for order in range(1, p.degree() + 1):
        slope = term.derivative()
        laplacian = (dimension + 2 * harmonic_degree) * slope + 2 * _N * slope.derivative()
        term = laplacian * renewal / (dimension * order)
        total = total + term
    return total((1 - renewal) * _N)


def _stationary_mean(p: fmpq_poly, dimension: int) -> float:
    """E p(n), where d·n is χ² with d degrees of freedom."""
    moments = (math.prod(range(dimension, dimension + 2 * k, 2)) for k in range(len(p)))
    return float(sum((p[k] * moment / dimension**k for k, moment in enumerate(moments)), fmpq(0)))
