"""Distances and angles between two sets of examples, from which collision probabilities follow."""

import numpy as np


def distances(X: np.ndarray, Y: np.ndarray, metric: str) -> np.ndarray:
    from scipy.spatial.distance import cdist

    return cdist(X, Y, metric)


def same_sign(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """1 − θ/π. A zero vector's bit is always 0, which the same formula covers."""
    X, Y = _directions(X), _directions(Y)
    # The arc cosine of a dot product would lose half the digits of a small angle.
    return 1 - 2 * np.arctan2(distances(X, Y, "euclidean"), distances(X, -Y, "euclidean")) / np.pi


def _directions(X: np.ndarray) -> np.ndarray:
    X = X / np.maximum(np.abs(X).max(axis=1, keepdims=True), 1e-300)  # so that squares stay finite
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)
