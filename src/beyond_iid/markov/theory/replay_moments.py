"""Exact second moments of experience replay, given its samples (section E of Nagaraj et al., 2020).

The expectation is over the draws from each buffer and over the noise. A sample keeps its noise when it
is drawn again, so the recursion carries U = E[eξᵀ] beside the covariance. Leading axes are independent runs.
"""

import math

import numpy as np

from beyond_iid.markov.autoregressive.problem import correlation
from beyond_iid.markov.theory.gram import BufferEffect


def replay_covariances(
    samples: np.ndarray, step: float, start: np.ndarray, noise_variance: float = 0.0
) -> np.ndarray:
    """E[eeᵀ] after each of a buffer's B steps, from E[eeᵀ] = `start`. Time is the first axis of the result.

    `samples` has shape (..., B, d), and `start` has shape (..., d, d).
    """
    size = samples.shape[-2]
    scaled = step / size * samples.mT
    pull = scaled @ samples  # ηH
    covariance, cross = start, np.zeros_like(scaled)
    history = np.empty((size, *np.broadcast_shapes(start.shape, pull.shape)))
    for time in range(size):
        seen = samples @ covariance - cross.mT  # E[eᵀ] times each sample's residual
        squared_residuals = np.vecdot(seen - cross.mT, samples)[..., None] + noise_variance
        half_change = scaled @ (step / 2 * squared_residuals * samples - seen)
        covariance = np.add(covariance, half_change + half_change.mT, out=history[time])
        if noise_variance:
            cross = cross - pull @ cross + noise_variance * scaled
    return history


def peak_noise_covariance(buffers: np.ndarray, step: float) -> np.ndarray:
    """The largest eigenvalue that E[eeᵀ]/σ² reaches from e = 0, for `buffers` of shape (N, ..., B, d)."""
    dimension = buffers.shape[-1]
    covariance = np.zeros((*buffers.shape[1:-2], dimension, dimension))
    peak = np.zeros(buffers.shape[1:-2])
    for samples in buffers:
        with np.errstate(over="ignore", invalid="ignore"):
            history = replay_covariances(samples, step, covariance, noise_variance=1.0)
        finite = np.isfinite(history).all(axis=(0, -2, -1))
        history = np.where(finite[..., None, None], history, 0)
        peak = np.maximum(peak, np.where(finite, np.linalg.eigvalsh(history).max(axis=(0, -1)), np.inf))
        covariance = history[-1]
    return peak


def eigenvalue_bound(pull: np.ndarray, buffer: int) -> np.ndarray:
    """Lemma 22's bound on E[MMᵀ] along an eigenvector of H: (1 − x + (1 − x)^2B)/(2 − x), where x = ηλ."""
    return (1 - pull + (1 - pull) ** (2 * buffer)) / (2 - pull)


def averaged_error(
    buffers: np.ndarray, step: float, start: np.ndarray, noise_variance: float, first: int = 0
) -> np.ndarray:
    """E‖ē‖², where ē is the mean of the errors that end `buffers[first:]`, which has shape (N, ..., B, d).

    This is Theorem 12's expansion. A later buffer's draws and noise are independent of an earlier error, so
    it multiplies every product E[eₖeₗᵀ] by its mean map (I − ηH)^B.
    """
    count, size, dimension = len(buffers), *buffers.shape[-2:]
    covariance, products, total = start, np.zeros_like(start), np.zeros(buffers.shape[1:-2])
    for index, samples in enumerate(buffers):
        covariance = replay_covariances(samples, step, covariance, noise_variance)[-1]
        if index >= first:
            mean_map = np.linalg.matrix_power(np.eye(dimension) - step / size * samples.mT @ samples, size)
            earlier = mean_map @ products
            total += np.linalg.trace(covariance + 2 * earlier)
            products = earlier + covariance
    return total / (count - first) ** 2


def mean_effect(epsilon: float, step: float, buffer: int) -> BufferEffect:
    """The mean of `buffer_effect` at d = ∞, where the Gram matrix is ρ^|i−j|. It takes O(B⁴) time."""
    times, identity = np.arange(buffer), np.eye(buffer)
    samples = np.linalg.cholesky(correlation(epsilon, np.abs(times[:, None] - times)))
    mean_map = np.linalg.matrix_power(identity - step / buffer * samples.T @ samples, buffer)
    return BufferEffect(
        contraction=buffer - np.trace(replay_covariances(samples, step, identity)[-1]),
        drift=buffer - np.trace(mean_map),
        noise=np.trace(replay_covariances(samples, step, 0 * identity, noise_variance=1.0)[-1]),
    )


def long_buffer_effect(epsilon: float, step: float, buffer: int) -> BufferEffect:
    """`mean_effect` in O(log B) time, with the buffer's ends joined, which moves a field by less than 1.

    The residuals are then a stationary series, and a step acts on their power at each frequency θ through
    the chain's spectrum λ(θ). Means over θ are taken by the trapezoid rule in ln tan(θ/2).
    """
    logs, rho = np.arange(2 * math.log(epsilon) - 25, 25, 0.25), float(correlation(epsilon))
    weights = 1 / np.cosh(logs) / np.sum(1 / np.cosh(logs))
    spectrum = epsilon**2 / ((1 - rho) ** 2 + 4 * rho / (1 + np.exp(-2 * logs)))
    pull = step * spectrum / buffer
    if pull.max() > 0.5:
        raise ValueError(f"a long buffer has at least 8·step/epsilon² samples; got {buffer}")
    move = np.diag(np.append(1 - 2 * pull, 1))  # a last coordinate adds up the steps' squared residuals
    move[:, :-1] += np.outer(np.append(buffer * pull**2, 1), weights)
    removed = step * (2 - step) * np.linalg.matrix_power(move, buffer)[-1, :-1]
    fitted = -np.expm1(buffer * np.log1p(-pull))
    return BufferEffect(
        contraction=removed @ spectrum,
        drift=buffer * weights @ fitted,
        noise=2 * step * weights @ (fitted / pull) - removed.sum(),
    )
