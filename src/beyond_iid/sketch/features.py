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
from scipy.linalg import eigh, lu, qr
from scipy.sparse import csr_array, issparse

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, zero
from beyond_iid.sketch.inputs import LARGEST, InputMap, dense, fit_input_map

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

    def __call__(self, X: Any) -> np.ndarray:
        """Only the entries that are not zero are read, and dense and sparse input give the same bits."""
        columns, directions, origin, places = self._prepared
        mapped = np.empty((X.shape[0], self.n_outputs), np.float32)
        fixed = columns, directions, (Vectors(1, lanes=MOST_FEATURES), origin, mapped)
        if issparse(X):
            entries = X.indptr.astype(np.int64), places.take(X.indices, mode="clip"), X.data.astype(float)
            _map_sparse(entries, *fixed)
        else:
            X = X[:, self.chosen] if len(self.chosen) else X
            _map_dense(np.require(X, requirements=["C", "W"]), *fixed)
        return mapped

    def __getstate__(self) -> dict[str, Any]:
        """`Vectors` cannot be copied."""
        return {name: value for name, value in vars(self).items() if name != "_prepared"}

    @cached_property
    def _prepared(self) -> tuple[Any, Vectors, np.ndarray, np.ndarray]:
        """What `_squashed` reads, the components as vectors, the features of a row of zeros, and the place
        of each column among the chosen, counted from 1. The last place stands for all further columns.
        """
        directions, at_zero = Vectors(len(self.centre), lanes=MOST_FEATURES), np.zeros(len(self.centre))
        directions.array[:, : self.n_outputs] = self.components
        _squash_zeros(columns := (self.root, self.centre, self.scale, self.constant, at_zero))
        chosen = self.chosen if len(self.chosen) else np.arange(len(self.centre))
        places = np.zeros(chosen.max() + 2, np.int32)
        places[chosen] = 1 + np.arange(len(chosen))
        return columns, directions, (at_zero[:, None] * self.components).sum(axis=0), places


def commonest_columns(X: csr_array, tabular: bool) -> np.ndarray:
    """The columns of wide sparse input that the map reads: the most used, then a table's unused ones."""
    uses = X.count_nonzero(axis=0)
    count = _MOST_SPARSE if tabular else np.clip(np.count_nonzero(uses), 1, _MOST_SPARSE)
    return np.sort(np.argsort(-uses, kind="stable")[:count])


def fit_features(X: Any, labels: np.ndarray, scaling: str, most: int, rng: np.random.Generator) -> FeatureMap:
    """Choose a map to at most so many features from the examples X. Under "sparse" they stay sparse."""
    if scaling == "sparse":
        plain, scaled, offset = _scale_sparse(csr_array(X))
        varies = scaled.count_nonzero(axis=0) > 0
    else:
        plain = fit_input_map(X := dense(X), scaling, None, 0)
        if scaling in ("none", "centre"):
            plain = replace(plain, scale=plain.scale * (np.abs(X - plain.centre).max() / _LINEAR or 1.0))
        scaled, offset, varies = plain.scaled(X), np.zeros(X.shape[1]), X.min(axis=0) < X.max(axis=0)
    one_unit = varies.any() and (scaling in ("none", "centre", "sparse") or (plain.scale != 1).all())
    constant = ~varies & (not one_unit)
    if X.shape[1] <= most:
        components, variance = np.eye(X.shape[1]), np.square(dense(scaled) - offset).mean(axis=0).sum()
    else:
        blend = _BLEND if np.ptp(labels) else _BLEND_FOR_ONE_CLASS
        principal, variance = _components(scaled, offset, blend, most, rng)
        directions = np.hstack([_between_classes(scaled, labels), principal])
        components = qr(directions[:, :most], mode="economic")[0]
        components *= np.sign(rng.standard_normal(len(components)) @ components)  # not LAPACK's own signs
        if not varies.all() and (not one_unit or _ONE_HOT < _neighbourly(scaled, offset) < _SMOOTH):
            constant, components = ~varies, _with_reserved(components, np.flatnonzero(~varies))
    components = np.ascontiguousarray(components / math.sqrt(variance or 1))
    return FeatureMap(plain.root, plain.centre, plain.scale, constant, components)


def _scale_sparse(X: csr_array) -> tuple[InputMap, csr_array, np.ndarray]:
    """A map, X under it but with its rare columns not centred, and the mean that those are left with.

    Standardising would inflate the rare columns, so they share one unit.
    """
    count, rare = X.shape[0], X.count_nonzero(axis=0) <= X.shape[0] / 4
    entries = np.abs(X.data[rare[X.indices] & (X.data != 0)])
    centre, scale = (X / count).sum(axis=0), np.full(len(rare), np.median(entries) if len(entries) else 1.0)
    if not rare.all():
        common = fit_input_map(X[:, ~rare].toarray(), "standard", None, 0)
        centre[~rare], scale[~rare] = common.centre, common.scale
    scaled = X - csr_array(np.ones((count, 1))) @ csr_array([centre * ~rare])
    with np.errstate(over="ignore"):
        scaled.data = np.clip(scaled.data / scale[scaled.indices], -LARGEST, LARGEST)
    return InputMap(False, centre, scale, np.empty((len(rare), 0))), scaled, rare * scaled.mean(axis=0)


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


def _neighbourly(X: Any, offset: np.ndarray) -> float:
    """The correlation of neighbouring columns of X − offset."""
    beside = (X[:, 1:] * X[:, :-1]).sum() / X.shape[0] - offset[1:] @ offset[:-1]
    return float(beside / ((X * X).sum() / X.shape[0] - offset @ offset or 1))


def _components(
    X: Any, offset: np.ndarray, blend: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The leading eigenvectors of X − offset's blended covariance, by subspace iteration, and their variance.

    The mean along each diagonal is a convolution, whose spectrum is the mean power of the rows.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    (rows, width), some = X.shape, dense(X[:: -(-X.shape[0] // 1000)])
    length = 2 * next_fast_len(width, real=True)
    spectra = (rfft(part - offset, length) for part in _in_cache(some))
    power = sum(np.square(np.abs(part)).sum(axis=0) for part in spectra) * (blend / some.size)
    basis = moved = rng.standard_normal((width, min(width, count + _SPARE)))
    for number in range(_PASSES + 1):
        basis = lu(moved, permute_l=True, check_finite=False)[0] if number else basis
        moved = X.T @ ((X @ basis - offset @ basis) * ((1 - blend) / rows))
        for part, target in zip(_in_cache(basis.T), _in_cache(moved.T), strict=True):
            target += irfft(rfft(part, length) * power)[:, :width]
    variances, rotation = eigh(basis.T @ moved, basis.T @ basis)
    return basis @ rotation[:, : -count - 1 : -1], float(variances[-count:].sum())


def _in_cache(rows: np.ndarray) -> list[np.ndarray]:
    """A few rows at a time, as their Fourier transforms are then twice as fast."""
    return np.split(rows, range(size := 8 * (1 + 2**11 // rows.shape[1]), len(rows), size))


def _between_classes(X: Any, labels: np.ndarray) -> np.ndarray:
    """The directions in which class means differ most. Among many noisy columns, variance would miss them."""
    members = labels == np.unique(labels)[:, None]
    sizes = members.sum(axis=1, keepdims=True)
    _, spreads, directions = np.linalg.svd((members @ X - sizes * X.mean(axis=0)) / np.sqrt(sizes), False)
    return directions[spreads > 1e-6 * np.linalg.norm(X.data if issparse(X) else X)][:_BETWEEN].T


@inline
def _squashed(columns: Any, column: int, value: float) -> float:
    root, centre, scale, constant, _ = columns
    z = ((math.copysign(math.sqrt(abs(value)), value) if root else value) - centre[column]) / scale[column]
    if abs(z) <= _LINEAR and not constant[column]:
        return z
    size = math.sqrt(math.sqrt(abs(z))) if constant[column] else abs(z)
    return math.copysign(_LINEAR + math.log1p(min(size, 1e30) - _LINEAR) if size > _LINEAR else size, z)


@kernel
def _squash_zeros(columns: Any) -> None:
    for column in range(len(columns[4])):
        columns[4][column] = _squashed(columns, column, 0.0)


@inline
def _put_on_grid(features: Any, output: Any, i: int) -> None:
    spare, origin, mapped = output
    spare[0] = features
    for j in range(len(origin)):
        mapped[i, j] = np.rint((spare[0, j] + origin[j]) * _GRID) / _GRID


@kernel
def _map_dense(X: np.ndarray, columns: Any, directions: Any, output: Any) -> None:
    at_zero = columns[4]
    for i in range(len(X)):
        features = zero(directions)
        for j in range(X.shape[1]):
            if X[i, j]:
                features += (_squashed(columns, j, np.float64(X[i, j])) - at_zero[j]) * directions[j]
        _put_on_grid(features, output, i)


@kernel
def _map_sparse(entries: Any, columns: Any, directions: Any, output: Any) -> None:
    (starts, places, values), at_zero = entries, columns[4]
    for i in range(len(starts) - 1):
        features = zero(directions)
        for entry in range(starts[i], starts[i + 1]):
            if places[entry]:
                j = places[entry] - 1
                features += (_squashed(columns, j, values[entry]) - at_zero[j]) * directions[j]
        _put_on_grid(features, output, i)
