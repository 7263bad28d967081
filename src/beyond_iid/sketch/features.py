"""The input map of the local solver: at most 64 features, whose squares sum to about 1.

Each column is centred and scaled as for the other solvers. The first data may be one class, or a few rows, so
the map then allows for what that data does not show:

- Beyond four scales from the centre a column grows as a logarithm. A column that was constant, and so has
  no known unit, grows as a fourth root. Neither can drown the others.
- Over 64 columns are projected on a few directions between class means, and on principal components. The
  covariance is first blended with its mean along each diagonal, so that what was seen of some neighbouring
  columns is expected of all. In images and signals that favours smooth components, and where the order of
  columns means nothing it changes little.
- No component would hear a constant column, so up to 32 features are kept for those. Images and signals need
  none, as the smooth components reach a blank column from its neighbours. Nor do small one-hot groups, where
  a new level shows as the absence of the others.

Features are rounded to a grid, on which sums of their products are exact, and so the same in any order.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, zero
from beyond_iid.sketch.inputs import fit_input_map

MOST_FEATURES = 64
_MOST_SPARSE = 2048
_GRID = 4096.0
_LINEAR = 4.0  # scales from the centre
_BLEND, _BLEND_FOR_ONE_CLASS = 0.6, 0.85  # the share of the covariance that is the mean along its diagonals
_BETWEEN = 8  # the most directions between class means that come before the components
_ONE_HOT, _SMOOTH = -0.2, 0.35  # correlations of neighbouring columns that mark such groups, and images
_SPARE, _PASSES = 32, 4  # further directions, and passes over the sample, that find the components


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """x ↦ squash((x − centre)/scale)·components, after a signed square root if `root`."""

    root: bool
    centre: np.ndarray
    scale: np.ndarray
    constant: np.ndarray  # whether a column's unit is unknown
    components: np.ndarray  # columns × features
    chosen: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # the columns, if not all

    @property
    def n_outputs(self) -> int:
        return self.components.shape[1]

    @property
    def nbytes(self) -> int:
        return sum(
            part.nbytes for part in (self.centre, self.scale, self.constant, self.components, self.chosen)
        )

    def __call__(self, X: Any) -> np.ndarray:
        """Only the entries that are not zero are read, and dense and sparse input give the same bits."""
        directions, at_zero, origin = self._prepared
        X = in_columns(X, self.chosen) if len(self.chosen) else X
        mapped, total = np.empty((X.shape[0], self.n_outputs), np.float32), lanes_of(1)
        columns = self.root, self.centre, self.scale, self.constant, at_zero
        fixed = columns, Vectors.over(directions), origin, total, mapped
        if issparse(X):
            _map_sparse(X.indptr.astype(np.int64), X.indices.astype(np.int64), X.data.astype(float), *fixed)
        else:
            _map_dense(np.require(X, requirements=["C", "W"]), *fixed)
        return mapped

    def __getstate__(self) -> dict[str, Any]:
        """A copy of `_prepared` would not start on a cache line."""
        return {name: value for name, value in vars(self).items() if name != "_prepared"}

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The components as vectors, what each column gives at zero, and the features of a row of zeros."""
        directions = lanes_of(len(self.components)).array
        directions[:, : self.n_outputs] = self.components
        at_zero = np.zeros(len(self.centre))
        _squash_zeros((self.root, self.centre, self.scale, self.constant, at_zero))
        return directions, at_zero, (at_zero[:, None] * self.components).sum(axis=0)


def lanes_of(count: int) -> Vectors:
    """So many vectors, with a lane for each feature."""
    return Vectors(count, lanes=MOST_FEATURES)


def commonest_columns(X: Any, tabular: bool) -> np.ndarray:
    """The columns of wide sparse input that the map reads: the most used, then a table's unused ones."""
    uses = np.bincount(X.nonzero()[1], minlength=X.shape[1])
    count = _MOST_SPARSE if tabular else np.clip(np.count_nonzero(uses), 1, _MOST_SPARSE)
    return np.sort(np.argsort(-uses, kind="stable")[:count])


def in_columns(X: Any, columns: np.ndarray) -> Any:
    """X[:, columns] for sorted columns, at a cost that does not grow with the width of sparse input."""
    if not issparse(X):
        return X[:, columns]
    places = np.searchsorted(columns, X.indices).clip(max=len(columns) - 1)
    kept = np.flatnonzero(columns[places] == X.indices)
    return csr_array(
        (X.data[kept], places[kept], np.searchsorted(kept, X.indptr)), (X.shape[0], len(columns))
    )


def fit_features(
    X: np.ndarray, labels: np.ndarray, scaling: str, most: int, rng: np.random.Generator
) -> FeatureMap:
    """Choose a map to at most so many features from the examples X and their labels."""
    plain = fit_input_map(X, "standard" if scaling == "sparse" else scaling, None, 0)
    if scaling == "sparse":  # standardising would inflate the rare columns, so they share one unit
        rare = np.count_nonzero(X, axis=0) <= len(X) / 4
        entries = np.abs(X[(X != 0) & rare])
        plain = replace(plain, scale=np.where(rare, np.median(entries) if len(entries) else 1.0, plain.scale))
    if scaling in ("none", "centre"):
        plain = replace(plain, scale=plain.scale * (np.abs(X - plain.centre).max() / _LINEAR or 1.0))
    varies = X.min(axis=0) < X.max(axis=0)
    one_unit = varies.any() and (scaling in ("none", "centre", "sparse") or (plain.scale != 1).all())
    constant = ~varies & (not one_unit)
    scaled = plain.scaled(X)
    if X.shape[1] <= most:
        components, variance = np.eye(X.shape[1]), np.square(scaled).mean(axis=0).sum()
    else:
        blend = _BLEND if np.ptp(labels) else _BLEND_FOR_ONE_CLASS
        usual = plain.scaled(np.zeros(X.shape[1])) * (scaling == "sparse")
        principal, variance = _components(scaled, usual, blend, most, rng)
        components = np.linalg.qr(np.hstack([_between_classes(scaled, labels), principal])[:, :most])[0]
        components *= np.sign(rng.standard_normal(len(components)) @ components)  # not LAPACK's own signs
        neighbours = (scaled[:, 1:] * scaled[:, :-1]).sum() / (np.square(scaled).sum() or 1)
        if not one_unit or _ONE_HOT < neighbours < _SMOOTH:
            constant, components = ~varies, _with_reserved(components, np.flatnonzero(~varies))
    return FeatureMap(plain.root, plain.centre, plain.scale, constant, components / math.sqrt(variance or 1))


def _with_reserved(components: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """The last components give way to features of the constant columns, which share them if they are many."""
    most = components.shape[1]
    count = min(len(constant), most // 2)
    if not count:
        return components
    reserved = np.zeros((len(components), count))
    reserved[constant, np.arange(len(constant)) % count] = 1
    components[constant] = 0
    early = most // 4  # deep rows read only the first half of the features
    return np.hstack([reserved[:, :early], components[:, : most - count], reserved[:, early:]])


def _components(
    X: np.ndarray, usual: np.ndarray, blend: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The leading eigenvectors of the blended covariance, by subspace iteration, and their variance.

    `usual` is what most entries of each column are, if the input was sparse, and otherwise zero.
    """
    from scipy.fft import irfft, rfft
    from scipy.linalg import matmul_toeplitz

    width, some = X.shape[1], X[:: -(-len(X) // 1000)]
    diagonals = irfft(np.square(np.abs(rfft(some, 2 * width))).mean(axis=0))[:width] / width
    moved = rng.standard_normal((width, min(width, count + _SPARE)))
    changes = csr_array(X - usual) if usual.any() else X
    for _ in range(_PASSES + 1):
        basis = np.linalg.qr(moved)[0]
        projected = changes @ basis + usual @ basis
        seen = (changes.T @ projected + np.outer(usual, projected.sum(axis=0))) / len(X)
        moved = (1 - blend) * seen + blend * matmul_toeplitz(diagonals, basis)
    variances, rotation = np.linalg.eigh(basis.T @ moved)
    return basis @ rotation[:, : -count - 1 : -1], float(variances[-count:].sum())


def _between_classes(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The directions in which class means differ most. Among many noisy columns, variance would miss them."""
    members = labels == np.unique(labels)[:, None]
    sizes = members.sum(axis=1, keepdims=True)
    _, spreads, directions = np.linalg.svd((members @ X - sizes * X.mean(axis=0)) / np.sqrt(sizes), False)
    return directions[spreads > 1e-6 * np.linalg.norm(X)][:_BETWEEN].T


@inline
def _squashed(columns: Any, column: int, value: float) -> float:
    root, centre, scale, constant, _ = columns
    z = ((math.copysign(math.sqrt(abs(value)), value) if root else value) - centre[column]) / scale[column]
    size = math.sqrt(math.sqrt(abs(z))) if constant[column] else abs(z)
    if size > _LINEAR:
        size = _LINEAR + math.log1p(min(size, 1e30) - _LINEAR)
    return math.copysign(size, z)


@kernel
def _squash_zeros(columns: Any) -> None:
    for column in range(len(columns[4])):
        columns[4][column] = _squashed(columns, column, 0.0)


@inline
def _put_on_grid(total: Any, origin: np.ndarray, mapped: np.ndarray, i: int) -> None:
    for j in range(len(origin)):
        mapped[i, j] = np.rint((total[0, j] + origin[j]) * _GRID) / _GRID


@kernel
def _map_dense(
    X: np.ndarray, columns: Any, directions: Any, origin: np.ndarray, total: Any, mapped: np.ndarray
) -> None:
    at_zero = columns[4]
    for i in range(len(X)):
        features = zero(total)
        for j in range(X.shape[1]):
            if X[i, j]:
                features += (_squashed(columns, j, np.float64(X[i, j])) - at_zero[j]) * directions[j]
        total[0] = features
        _put_on_grid(total, origin, mapped, i)


@kernel
def _map_sparse(
    starts: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    columns: Any,
    directions: Any,
    origin: np.ndarray,
    total: Any,
    mapped: np.ndarray,
) -> None:
    at_zero = columns[4]
    for i in range(len(mapped)):
        features = zero(total)
        for entry in range(starts[i], starts[i + 1]):
            j = places[entry]
            features += (_squashed(columns, j, values[entry]) - at_zero[j]) * directions[j]
        total[0] = features
        _put_on_grid(total, origin, mapped, i)
