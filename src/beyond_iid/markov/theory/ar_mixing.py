"""Exact tails and mixing distances of the Gaussian AR chain (Lemmas 17 to 19 of Nagaraj et al., 2020).

The stationary law is π = N(0, I/d). After t steps from x the law is N(√q·x, (1 − q)I/d), where
q = (1 − ε²)^t is called the *memory* here. Every distance depends on ε and t through q alone.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import chdtr, chdtrc, gammaincinv, ndtr, ndtri

from beyond_iid._support.arguments import fraction, non_negative, whole_number

_MIXED = 0.25  # the total variation that defines the mixing time
_FARTHEST_SCORE = 7.0  # leaves out a mass of 3e-12


def norm_tail(dimension: int, width: float) -> float:
    """P(|‖X‖² − 1| > width), for X drawn from π."""
    below = chdtr(dimension, dimension * max(1 - width, 0))
    return float(below + chdtrc(dimension, dimension * (1 + width)))


def inner_product_tail(dimension: int, width: float) -> float:
    """P(|X·G| > width), for X and G drawn independently from π.

    Given X the product is normal. The trapezoid rule in log ‖X‖² converges geometrically.
    """
    spread = math.sqrt(2 / dimension)
    logs = spread * np.arange(-60, 20, 0.05)
    weights = np.exp(dimension / 2 * (logs - np.expm1(logs)))
    return float(np.average(2 * ndtr(-width * math.sqrt(dimension) * np.exp(-logs / 2)), weights=weights))


def tail_width(tail: Callable[[int, float], float], dimension: int, probability: float) -> float:
    """The width at which `tail`, one of the two functions above, equals `probability`."""
    widest = 10 * (1 - math.log(probability)) / math.sqrt(dimension)
    return brentq(lambda width: tail(dimension, width) - probability, 0, widest, xtol=1e-14)


def total_variation(dimension: int, memory: float, start_norm: float = 1.0) -> float:
    """The distance to π, at memory q, from a start of the given norm.

    >>> from beyond_iid.markov.theory.ar_mixing import total_variation
    >>> round(total_variation(100, 0.1), 3)
    0.904
    """
    dimension = whole_number("dimension", dimension)
    shift = non_negative("start_norm", start_norm) * math.sqrt(_checked_memory(memory) * dimension)
    if memory in (0, 1):
        return float(memory)
    chain = _mass_where_chain_is_likelier(dimension, memory, shift, mean=shift, variance=1 - memory)
    stationary = _mass_where_chain_is_likelier(dimension, memory, shift, mean=0.0, variance=1.0)
    return max(chain - stationary, 0.0)


def kl_divergence(dimension: int, memory: float, start_norm: float = 1.0) -> float:
    """KL(chain ‖ π) = (d/2)·(q(‖x‖² − 1) − ln(1 − q)), in nats."""
    if _checked_memory(memory) == 1:
        return math.inf
    return dimension / 2 * (memory * (start_norm**2 - 1) - math.log1p(-memory))


def mixing_threshold(dimension: int, start_norm: float = 1.0) -> float:
    """The memory at which the total variation is 1/4. From a unit start it tends to 0.406/d."""
    scale = whole_number("dimension", dimension) * (1 + non_negative("start_norm", start_norm) ** 2)

    def excess(log_memory: float) -> float:
        return total_variation(dimension, math.exp(log_memory), start_norm) - _MIXED

    return math.exp(brentq(excess, math.log(0.1 / scale), 0, xtol=1e-10))


def ar_mixing_time(dimension: int, epsilon: float, start_norm: float = 1.0) -> int:
    """The first step at which the chain is within 1/4 of π in total variation: about ln(d/0.406)/ε².

    The start matters, since the worst case over all of ℝᵈ is infinite. Lemma 19 of Nagaraj et al. (2020).

    >>> from beyond_iid.markov.theory.ar_mixing import ar_mixing_time
    >>> ar_mixing_time(dimension=100, epsilon=0.1)
    549
    """
    threshold = mixing_threshold(dimension, start_norm)
    if fraction("epsilon", epsilon) == 1:
        return 1
    return math.ceil(math.log(threshold) / math.log1p(-(epsilon**2)))


def _checked_memory(memory: float) -> float:
    if not 0 <= memory <= 1:
        raise ValueError(f"memory must be between 0 and 1; got {memory!r}")
    return memory


def _mass_where_chain_is_likelier(
    dimension: int, memory: float, shift: float, mean: float, variance: float
) -> float:
    """What N(mean·e₁, variance·I) gives to the ball where N(shift·e₁, (1 − q)I) is denser than N(0, I).

    With y the first coordinate and W the squared norm of the others, the ball is
    q·y² − 2·shift·y + level + q·W ≤ 0. The normal integral over y is closed; W goes by its normal score.
    """
    level = shift**2 + (1 - memory) * dimension * math.log1p(-memory)

    def chord(rest: float) -> float:
        constant = level + memory * rest
        far = shift + math.sqrt(max(shift**2 - memory * constant, 0))
        if far == 0:
            return 0.0
        low, high = ((mean - end) / math.sqrt(2 * variance) for end in (constant / far, far / memory))
        return max(math.erfc(high) - math.erfc(low), 0.0) / 2

    if dimension == 1:
        return chord(0.0)

    def at_score(score: float) -> float:
        rest = 2 * variance * gammaincinv((dimension - 1) / 2, ndtr(score))
        return chord(rest) * math.exp(-(score**2) / 2) / math.sqrt(2 * math.pi)

    edge = ndtri(chdtr(dimension - 1, (shift**2 / memory - level) / memory / variance))
    return quad(at_score, -_FARTHEST_SCORE, np.clip(edge, -_FARTHEST_SCORE, _FARTHEST_SCORE), epsabs=1e-9)[0]
