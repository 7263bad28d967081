"""Forecasting one coordinate of a vector autoregression. It is simulated only."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve_discrete_lyapunov

from beyond_iid._support.arguments import real_array, weight_vector, whole_number
from beyond_iid.markov.autoregressive.kernels import standard_rows
from beyond_iid.markov.engine.definition import overrides
from beyond_iid.markov.engine.in_lanes import lane_simulation
from beyond_iid.markov.engine.lanes import squared_lengths
from beyond_iid.markov.engine.layout import Layout, Samples, copied, new_samples
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.engine.sources import SampleSource, Span
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, flat, is_fixed, lanes, plain, room_for, viewed

_ROUNDING = 1e-10


class VectorAR:
    """The chain X′ = dynamics·X + noise, with the features X and the response X′[target].

    The noise is Gaussian and the chain starts from its stationary law. A response's noise is part of the next
    features, which biases SGD even though the model is right.

    Parameters
    ----------
    dynamics : array_like
        A square matrix whose eigenvalues all lie inside the unit circle.
    noise_covariance : array_like
        A symmetric matrix with no negative eigenvalue. One number is that multiple of the identity.
    target : int
        The coordinate to forecast.

    Attributes
    ----------
    optimum : numpy.ndarray
        Row `target` of the dynamics.
    covariance : numpy.ndarray
        E XXᵀ.

    Examples
    --------
    >>> from beyond_iid.markov import VectorAR
    >>> problem = VectorAR([[0.6, 0.0], [0.0, 0.8]], noise_covariance=0.36, target=1)
    >>> problem.optimum, problem.covariance.diagonal()
    (array([0. , 0.8]), array([0.5625, 1.    ]))
    """

    def __init__(self, dynamics: ArrayLike, noise_covariance: ArrayLike, target: int = 0) -> None:
        self.dynamics = _stable(dynamics)
        self.dimension = len(self.dynamics)
        self.noise_covariance = _covariance(noise_covariance, self.dimension)
        self.target = whole_number("target", target, minimum=0)
        if self.target >= self.dimension:
            raise ValueError(f"target must be a coordinate from 0 to {self.dimension - 1}; got {target!r}")
        self.optimum = self.dynamics[self.target]
        covariance = solve_discrete_lyapunov(self.dynamics, self.noise_covariance)
        self.covariance = (covariance + covariance.T) / 2
        self._root, self._noise_root = _root(self.covariance), _root(self.noise_covariance)
        for array in self.dynamics, self.noise_covariance, self.optimum, self.covariance:
            array.setflags(write=False)

    def __repr__(self) -> str:
        return f"<VectorAR: dimension {self.dimension}, target {self.target}>"

    def excess_risk(self, weights: ArrayLike) -> float:
        """(w − w*)ᵀ E[XXᵀ] (w − w*) for the weights w."""
        return float(self.risk_of_errors(weight_vector("weights", weights, self.dimension) - self.optimum))

    def risk_of_errors(self, errors: np.ndarray) -> np.ndarray:
        """The excess risk of each w − w* of a stack."""
        return squared_lengths(self._root, errors)

    def path(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Blocks of features and responses from the stationary chain, without end."""
        for (states, _), (following, _) in pairwise(self._source().path(self.optimum, rng)):
            yield states, np.append(states[1:, self.target], following[0, self.target])

    def tuned_simulation(self, plan: RunPlan) -> np.ndarray | None:
        """The results of `plan` from vector lanes, or None if they do not take it."""
        if overrides(self, VectorAR, "path", "excess_risk"):
            return None
        return lane_simulation(self, self._source(), plan, self.risk_of_errors)

    def _source(self) -> SampleSource:
        def begin(
            seed: np.random.SeedSequence, numbers: NDArray[np.uint64], layout: Layout, size: int
        ) -> Any:
            (shocks, *generators), states = standard_rows(seed, numbers, layout), layout.rows(len(numbers))
            standard = np.ascontiguousarray(layout.coordinates(shocks))
            layout.coordinates(states)[:] = (standard[..., None, :] @ self._root)[..., 0, :]
            alone = layout._replace(lanes=1)
            matrices = alone.rows(2, self.dimension)
            alone.coordinates(matrices)[:, :, 0] = self._noise_root, self.dynamics.T
            four = Vectors(0, lanes=4 if layout.width == 1 else layout.width)
            chains = matrices, self.target, states, layout.rows(size), four, *generators
            return chains, new_samples(layout, size)

        return SampleSource(begin, _make, self.dimension**2, draws_wide_alone=True)


def _stable(dynamics: ArrayLike) -> np.ndarray:
    matrix = np.atleast_2d(real_array("dynamics", dynamics))
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"dynamics must be a square matrix; got shape {matrix.shape}")
    if (radius := np.abs(np.linalg.eigvals(matrix)).max()) > 1 - 1e-12:
        raise ValueError(f"dynamics is unstable: its spectral radius is {radius:.6g}, and must be below 1")
    return matrix


def _covariance(values: ArrayLike, dimension: int) -> np.ndarray:
    matrix = real_array("noise_covariance", values)
    matrix = matrix if matrix.ndim else matrix * np.eye(dimension)
    if matrix.shape != (dimension, dimension):
        raise ValueError(f"noise_covariance must have shape {(dimension, dimension)}; got {matrix.shape}")
    rounding = _ROUNDING * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding:
        raise ValueError("noise_covariance is not a covariance: it is not symmetric")
    if (least := np.linalg.eigvalsh(matrix)[0]) < -rounding:
        raise ValueError(f"noise_covariance is not a covariance: it has the negative eigenvalue {least:.6g}")
    return matrix


def _root(covariance: np.ndarray) -> np.ndarray:
    """An upper triangle R with RᵀR = covariance. Unlike Cholesky's method, this takes a singular one too."""
    values, vectors = np.linalg.eigh(covariance)
    upper = np.asarray(np.linalg.qr(vectors * np.sqrt(values.clip(min=0)) @ vectors.T, mode="r"))
    return np.asarray(np.where(upper.diagonal() < 0, -1, 1)[:, None] * upper)


@kernel
def _make(chains: Any, samples: Samples, group: int, _: int, span: Span) -> None:
    """A row is a state. Its residual at w* is the noise in the target's next value."""
    (matrices, target, states, shocks, four, normal, spare), (rows, _at, targets) = chains, samples
    count = span[1]
    fill_normal(flat(shocks[:count]), normal[group], spare[group])
    for t in range(count):
        noise = room_for(shocks[t]) if is_fixed(shocks[t]) else rows[t]
        for j in range(len(noise)):
            noise[j] = 0.0
        _add_product(noise, viewed(shocks[t], targets), matrices[0], True, four)
        for j in range(len(noise)):
            shocks[t][j] = noise[j]
        targets[t] = viewed(shocks[t], targets)[target]
    x = copied(room_for(states[group]), states[group])
    for t in range(count):
        last = room_for(x) if is_fixed(x) else rows[t]
        for j in range(len(x)):
            last[j] = rows[t][j] = x[j]
            x[j] = shocks[t][j]
        _add_product(x, viewed(last, targets), matrices[1], False, four)
    copied(states[group], x)


@inline
def _add_product(out: Any, x: Any, matrix: Any, is_upper: bool, four: Any) -> None:
    """Add x @ matrix, four rows in a pass. `x` is by coordinate. One lane's columns go `four` at a time."""
    rows = len(matrix) if lanes(matrix) > 1 else len(out)  # the compiler knows a narrow length
    grouped = viewed(out, four)[: len(out) // 4 if lanes(out) == 1 else 0]
    for i in range(0, rows - 3, 4):
        a, b, c, d = plain(x[i]), plain(x[i + 1]), plain(x[i + 2]), plain(x[i + 3])
        for j in range(is_upper * i // 4, len(grouped)):
            pair = a * viewed(matrix[i], four)[j] + b * viewed(matrix[i + 1], four)[j]
            grouped[j] += pair + (c * viewed(matrix[i + 2], four)[j] + d * viewed(matrix[i + 3], four)[j])
        for j in range(4 * len(grouped) if lanes(out) == 1 else is_upper * i // lanes(matrix), len(out)):
            first = a * plain(matrix[i][j]) + b * plain(matrix[i + 1][j])
            out[j] += first + (c * plain(matrix[i + 2][j]) + d * plain(matrix[i + 3][j]))
    for j in range(len(out) if rows % 4 else 0):
        total = out[j]
        for i in range(rows % 4):
            total += plain(x[rows - rows % 4 + i]) * plain(matrix[rows - rows % 4 + i][j])
        out[j] = total
