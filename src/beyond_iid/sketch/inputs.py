"""What is done to raw input before it is hashed. The first fit fixes it, so cells keep their meaning."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import issparse
from sklearn.utils.extmath import svd_flip

SCALINGS = ("auto", "standard", "centre", "root", "none")

LARGEST = 1e30
_WIDE = 64  # features beyond which a projection is considered
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 32, 256
_KEPT_VARIANCE, _MOST_EXACT = 0.85, 1500
_WILD = 100  # times as far from the median as all but a fiftieth of a column


@dataclass(frozen=True, eq=False)
class InputMap:
    """x ↦ ((x − centre)/scale)·components, after a signed square root if `root`."""

    root: bool
    centre: np.ndarray
    scale: np.ndarray
    components: np.ndarray  # features × components, with no columns if there is no projection

    @property
    def n_outputs(self) -> int:
        return self.components.shape[1] or len(self.centre)

    def __call__(self, X: Any) -> np.ndarray:
        """Computed in float64 and rounded to float32, which hides the order in which BLAS adds."""
        mapped = np.empty((X.shape[0], self.n_outputs), np.float32)
        size = max(1, 2**17 // X.shape[1])
        for first in range(0, X.shape[0], size):
            block = self.scaled(dense(X[first : first + size]))
            if self.components.size:
                block = block @ self.components
            mapped[first : first + size] = block
        return mapped

    def scaled(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            block = (_signed_root(X) if self.root else X) - self.centre
            block /= self.scale
        return block.clip(-LARGEST, LARGEST, out=block)


def dense(X: Any) -> np.ndarray:
    return X.toarray() if issparse(X) else X


def block_size(X: Any) -> int:
    """How many examples to map at a time, so that wide sparse input is never dense all at once."""
    return min(max(2**24 // X.shape[1], 64), 2048)


def hash_rows(input_map: InputMap, hasher: Callable[..., np.ndarray], X: Any, threads: int = 1) -> np.ndarray:
    """What the hasher gives for the mapped examples."""
    if not issparse(X):
        return hasher(input_map(X), threads)
    size = block_size(X)
    blocks = (X[first : first + size] for first in range(0, X.shape[0], size))
    return np.concatenate([hasher(input_map(block), threads) for block in blocks])


def ordinary(X: Any) -> np.ndarray:
    """Which examples have no wild value, such as 99999 for "missing". One would set its column's scale."""
    step = -(-X.shape[0] // 1000)
    if issparse(X):  # a column that is filled more seldom has no reach
        X = X[:, X[::step].count_nonzero(axis=0) > 0.019 * X.shape[0] / step].toarray()
    some = np.divide(X[::step].T, 2, dtype=float, order="C")  # halves have finite differences
    last = some.shape[1] - 1  # sorting is several times as fast as `np.quantile` where values repeat
    middle = np.sort(some)[:, last // 2]
    reach = np.sort(np.abs(some - middle[:, None]))[:, int(0.98 * last)]
    if np.count_nonzero(reach) >= 32:  # a pixel that is seldom lit is not wild when it is
        reach = np.where(reach > 0, np.maximum(reach, np.median(reach[reach > 0])), 0)
    with np.errstate(over="ignore"):
        limit = np.where(reach > 0, _WILD * reach, np.inf)
        kept = ((2 * (middle - limit) <= X) & (2 * (middle + limit) >= X)).all(axis=1)
    return kept if len(X) >= 20 and kept.mean() >= 0.8 else np.ones(len(X), bool)


def fit_input_map(X: np.ndarray, scaling: str, n_components: int | str | None, seed: int) -> InputMap:
    """Choose the map from the examples X."""
    if scaling == "auto" and X.min() == 0 and _share_a_unit(X.max(axis=0).astype(float)):
        scaling = "root"  # intensities or counts: faint against absent says more than bright against brighter
    X = _signed_root(X) if scaling == "root" else X.astype(float, copy=False)
    plain = InputMap(False, *_centre_and_scale(X, scaling), np.empty((X.shape[1], 0)))
    components = (
        plain.components if n_components is None else _components(plain.scaled(X), n_components, seed)
    )
    return replace(plain, root=scaling == "root", components=components)


def _signed_root(X: np.ndarray) -> np.ndarray:
    return np.sqrt(X, dtype=float) if X.min() >= 0 else np.copysign(np.sqrt(np.abs(X, dtype=float)), X)


def _centre_and_scale(X: np.ndarray, scaling: str) -> tuple[np.ndarray, np.ndarray]:
    ones = np.ones(X.shape[1])
    if scaling == "none":
        return 0 * ones, ones
    low, high = X.min(axis=0), X.max(axis=0)
    size = np.maximum(np.maximum(-low, high), np.finfo(float).tiny)  # dividing by it keeps squares finite
    X = X / size
    centre, span = np.where(high > low, X.mean(axis=0) * size, low), high / 2 - low / 2
    deviation = np.where(high > low, X.std(axis=0) * size, 0.0)
    if scaling == "centre" or not deviation.any():
        return centre, ones
    if scaling == "root" or (scaling == "auto" and _share_a_unit(span)):
        return centre, deviation.max() * ones
    if scaling == "auto":
        two_valued = ((low / size == X) | (high / size == X)).all(axis=0)
        deviation = np.where(two_valued, span, deviation)  # standardising would inflate a rare indicator
    return centre, np.where(deviation > 0, deviation, 1.0)


def _share_a_unit(span: np.ndarray) -> bool:
    """Many columns of like range are pixels or an embedding, whose quiet columns should stay quiet."""
    varying = span[span > 0]
    return len(varying) >= 32 and bool(np.mean(varying >= varying.max() / 4) >= 0.75)


def _components(X: np.ndarray, wanted: int | str, seed: int) -> np.ndarray:
    """Leading principal directions. Left to choose, keep them only if few hold most of the variance."""
    if isinstance(wanted, int) and wanted > min(X.shape):
        raise ValueError(f"n_components={wanted} exceeds the {X.shape[1]} features or the {len(X)} examples")
    none = np.empty((X.shape[1], 0))
    if not (varies := np.ptp(X, axis=0) > 0).any() or (
        wanted == "auto" and (X.shape[1] <= _WIDE or len(X) < 500)
    ):
        return none
    most = wanted if isinstance(wanted, int) else min(_MOST_COMPONENTS, X.shape[1])
    shares, directions = _principal(X, varies, most, seed)
    if wanted == "auto":
        needed = int(np.searchsorted(np.cumsum(shares), _KEPT_VARIANCE)) + 1
        if needed > min(most, len(X) // 5):
            return none
        most = max(needed, _FEWEST_COMPONENTS)
    return np.ascontiguousarray(directions[:most].T)


def _principal(X: np.ndarray, varies: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each leading direction's share of the variance, and the directions, with scikit-learn's signs."""
    if max(_WIDE, 8 * count) < X.shape[1] <= _MOST_EXACT:  # `PCA` would find every eigenvector
        vectors, used = np.zeros((X.shape[1], count)), varies | (varies.sum() < count)
        X = X.compress(used, axis=1)
        scatter = X.T @ X - len(X) * np.outer(mean := X.mean(axis=0), mean)
        variances, vectors[used] = eigh(scatter, subset_by_index=(len(scatter) - count, len(scatter) - 1))
        return variances[::-1] / scatter.trace(), svd_flip(None, vectors.T[::-1], u_based_decision=False)[1]
    from sklearn.decomposition import PCA

    solver = "covariance_eigh" if X.shape[1] <= _MOST_EXACT else "randomized"
    pca = PCA(count, svd_solver=solver, random_state=seed).fit(X)
    return pca.explained_variance_ratio_, pca.components_
