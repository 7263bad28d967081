"""Experience replay in Gram space, where the dimension costs nothing and may be infinite.

One buffer maps the error e to Me + n, where n comes from the noise. Writing the new error as
e − Σⱼ cⱼxⱼ shows that a step needs only the inner products of e and the samples.

- At finite d, Bartlett's decomposition draws those B + 1 vectors in B + 1 coordinates: O(B²) a buffer.
- At d = ∞ the Gram matrix is ρ^|i−j| and the products with e are a scalar AR(1) series. A Fenwick tree
  of discounted sums makes a step O(log B).

Each buffer starts from the stationary law, as it does after a long gap. The chain is isotropic, so three
numbers then give the mean error of a whole run (section E of Nagaraj et al., 2020).

Buffers with no gap are correlated, so for those use `simulate_risk`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from beyond_iid._support.arguments import fraction, positive, require_memory, whole_number
from beyond_iid.markov.autoregressive.problem import correlation
from beyond_iid.markov.engine.layout import one_sum
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import prefetch

_AHEAD = 2  # steps between asking for a sample's entries and reading them
_FORGOTTEN = 2.0**-60  # a correlation that can no longer change a sum


class BufferEffect(NamedTuple):
    """What one buffer does to the error e. Average each field over buffers before using the methods.

    After k independent buffers without noise, a share (1 − D/d)ᵏ of the mean squared error is left.
    """

    contraction: float  #: D, where ‖Me‖² = (1 − D/d)‖e‖²
    drift: float  #: μ, where e·Me = (1 − μ/d)‖e‖²
    noise: float  #: N = ‖n‖², for noise of variance 1

    def long_run_variance(self, buffer: int, dimension: float = math.inf) -> float:
        """V, where an average over T samples' buffers has excess risk V·σ²·d/T. Least squares has V = 1."""
        return buffer * self.noise * (2 / self.drift - 1 / dimension) / self.contraction


def buffer_effect(
    dimension: float, epsilon: float, step: float, buffer: int, seed: int | np.random.Generator
) -> BufferEffect:
    """Replay one random buffer: B steps w ← w − η(x·w − y)x, on samples drawn with replacement.

    `dimension` may be `math.inf`. A diverged run gives infinite fields. Lemma 21 bounds the contraction.

    >>> import math
    >>> from beyond_iid.markov.theory.gram import buffer_effect
    >>> effect = buffer_effect(math.inf, epsilon=0.21, step=0.5, buffer=55_522, seed=0)
    >>> 0.5 < effect.contraction / (0.21 * 55_522) < 0.6
    True
    """
    epsilon, step = fraction("epsilon", epsilon), positive("step", step)
    buffer, given = whole_number("buffer", buffer), isinstance(seed, np.random.Generator)
    generator = np.random.default_rng(seed if given else whole_number("seed", seed, minimum=0))
    if dimension == math.inf:
        require_memory(f"a buffer of {buffer}", 80 * buffer)
        powers = correlation(epsilon, np.arange(min(buffer, 100 / epsilon / epsilon) + 1))
        residuals = generator.standard_normal((buffer, 2))
        draws = generator.integers(buffer, size=buffer)
        trees = np.zeros((2, buffer + 1, 2))
        effect = _replay_in_the_limit(residuals, draws, powers[powers > _FORGOTTEN], epsilon, step, trees)
    else:
        samples = buffer_coordinates(dimension, epsilon, buffer, generator)
        noise, draws = generator.standard_normal(buffer), generator.integers(buffer, size=buffer)
        changes = np.zeros((2, samples.shape[1]))
        effect = _replay_in_coordinates(samples, noise, draws, math.sqrt(dimension), step, changes)
    return BufferEffect(*effect) if np.isfinite(effect).all() else BufferEffect(-math.inf, math.inf, math.inf)


def buffer_coordinates(
    dimension: float, epsilon: float, buffer: int, generator: np.random.Generator
) -> np.ndarray:
    """B consecutive samples as rows, in at most B + 1 coordinates, of which the first is a fixed direction.

    Each innovation opens one new axis, and its length along that axis is a χ variable.
    """
    if not positive("dimension", dimension).is_integer():
        raise ValueError(f"dimension must be a whole number or infinite; got {dimension!r}")
    width = int(min(dimension, buffer + 1))
    require_memory(f"a buffer of {buffer} at a finite dimension", 24 * buffer * width)
    innovations = np.tril(generator.standard_normal((buffer, width)))
    axes = np.arange(1, width)
    innovations[axes - 1, axes] = np.sqrt(generator.chisquare(float(dimension) - axes))
    return chain_from(innovations, epsilon) / math.sqrt(dimension)


def chain_from(innovations: np.ndarray, epsilon: float) -> np.ndarray:
    """The path X₁ = G₁, X_t = ρX_{t−1} + εG_t, with time along the first axis."""
    path = np.array(innovations, dtype=float, order="C")
    _follow(path.reshape(len(path), -1), math.sqrt(1 - epsilon**2), float(epsilon))
    return path


@kernel
def _follow(path: np.ndarray, rho: float, epsilon: float) -> None:
    for time in range(1, len(path)):
        for axis in range(path.shape[1]):
            path[time, axis] = rho * path[time - 1, axis] + epsilon * path[time, axis]


@kernel
def _replay_in_coordinates(
    samples: np.ndarray, noise: np.ndarray, draws: np.ndarray, length: float, step: float, changes: np.ndarray
) -> tuple[float, float, float]:
    """Replay a buffer from e = `length`·e₁, keeping only the change in e, so d = 10³⁰ loses no digits."""
    moved, injected, width = changes[0], changes[1], samples.shape[1]
    for index in draws:
        x, axes = samples[index], min(index + 2, width)
        bias_residual = length * x[0] + one_sum(x, moved, 0, axes)
        noise_residual = one_sum(x, injected, 0, axes) - noise[index]
        for axis in range(axes):
            moved[axis] -= step * bias_residual * x[axis]
            injected[axis] -= step * noise_residual * x[axis]
    drift, squared_move = -length * moved[0], one_sum(moved, moved, 0, width)
    return 2 * drift - squared_move, drift, one_sum(injected, injected, 0, width)


@kernel
def _replay_in_the_limit(
    residuals: np.ndarray, draws: np.ndarray, powers: np.ndarray, epsilon: float, step: float, trees: Any
) -> tuple[float, float, float]:
    """Replay a buffer at d = ∞. The normals in `residuals` become the products xⱼ·e, and the noise."""
    size, rho, earlier, later = len(residuals), math.sqrt(1 - epsilon * epsilon), trees[0], trees[1]
    for index in range(1, size):
        residuals[index, 0] = rho * residuals[index - 1, 0] + epsilon * residuals[index, 0]
    contraction = drift = noise = 0.0
    for turn, index in enumerate(draws):
        upcoming = draws[turn + _AHEAD if turn + _AHEAD < size else turn]
        prefetch(residuals, 2 * upcoming)
        prefetch(earlier, 2 * (upcoming + 1))
        prefetch(later, 2 * (size - upcoming))
        left = _discounted_sum(earlier, index + 1, powers)
        right = _discounted_sum(later, size - index - 1, powers)
        moved, injected = left[0] + rho * right[0], left[1] + rho * right[1]
        bias_step, noise_step = step * (residuals[index, 0] - moved), step * (residuals[index, 1] - injected)
        _deposit(earlier, index + 1, bias_step, noise_step, powers)
        _deposit(later, size - index, bias_step, noise_step, powers)
        contraction += bias_step * bias_step * (2 / step - 1)
        drift += bias_step * residuals[index, 0]
        noise += noise_step * (2 * injected + noise_step)
    return contraction, drift, noise


@inline
def _discounted_sum(tree: np.ndarray, position: int, powers: np.ndarray) -> tuple[float, float]:
    """Σ ρ^(position − j)·cⱼ over 1 ≤ j ≤ position, for both columns."""
    first = second = 0.0
    node = position
    while node > 0 and position - node < len(powers):
        first += powers[position - node] * tree[node, 0]
        second += powers[position - node] * tree[node, 1]
        node -= node & -node
    return first, second


@inline
def _deposit(tree: np.ndarray, position: int, first: float, second: float, powers: np.ndarray) -> None:
    node = position
    while node < len(tree) and node - position < len(powers):
        tree[node, 0] += powers[node - position] * first
        tree[node, 1] += powers[node - position] * second
        node += node & -node
