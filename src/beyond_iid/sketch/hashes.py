"""Four families of locality-sensitive hashes, each with its collision probability.

    family.draw(n_features, n_rows, n_cells, seed)   L independent hash functions, as one callable
    family.collision_probability(X, Y, n_cells)      K(x, y) = P[h(x) = h(y)] for a whole row, as a matrix

Except for `L2Hash`, a code is b = log₂ R independent bits, so K is one bit's probability to the power b.
Hashing is in float32, so K needs input that float32 tells apart: centre it, as the estimators do.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from beyond_iid._support.arguments import non_negative, positive, real_array, require_memory, whole_number
from beyond_iid.sketch.geometry import distances, same_sign
from beyond_iid.sketch.hasher import MOST_CELLS, TAPS, Hasher, padded

Seed = int | np.random.SeedSequence | np.random.Generator | None

_ROUNDS = 3
_SMALLEST_ROTATION = 256


class _Family(ABC):
    """What every family offers. Its own two methods are given checked arguments."""

    def draw(self, n_features: int, n_rows: int, n_cells: int, seed: Seed) -> Hasher:
        """Draw independent hash functions, as one callable from examples to their cell in each row.

        Parameters
        ----------
        n_features : int
            The length of an example.
        n_rows : int
            L, the number of hash functions.
        n_cells : int
            R, the cells in a row: a power of two, except for `L2Hash`.
        seed : int, SeedSequence, Generator or None
            Fixes the functions.
        """
        rng = np.random.default_rng(seed)
        return self._draw(whole_number("n_features", n_features), n_rows, n_cells, rng)

    def collision_probability(self, X: ArrayLike, Y: ArrayLike, n_cells: int) -> np.ndarray:
        """The matrix of K(x, y), the chance that x of X and y of Y share a cell in a row.

        Parameters
        ----------
        X, Y : arrays of shape (examples, features)
            Two sets of examples, with the same features.
        n_cells : int
            R, the cells in a row: a power of two, except for `L2Hash`.
        """
        X, Y = (np.atleast_2d(real_array(name, side)) for name, side in (("X", X), ("Y", Y)))
        if X.ndim != 2 or X.shape[1:] != Y.shape[1:]:
            raise ValueError(f"X and Y must be matrices with the same features; got {X.shape} and {Y.shape}")
        return self._collisions(X, Y, n_cells)

    @abstractmethod
    def _draw(self, n_features: int, n_rows: int, n_cells: int, rng: np.random.Generator) -> Hasher: ...

    @abstractmethod
    def _collisions(self, X: np.ndarray, Y: np.ndarray, n_cells: int) -> np.ndarray: ...


@dataclass(frozen=True)
class SimHash(_Family):
    """Signs of random projections (Charikar, 2002): K(x, y) = (1 − θ/π)^b, θ the angle between x and y.

    Parameters
    ----------
    offset : float
        A constant coordinate added to every input. At zero, the paper's setting, the hash cannot tell x
        from 2x.
    structured : bool
        Whether a Hadamard rotation and sums of eight signed coordinates stand in for the Gaussian
        projections: much faster on wide input, and K then holds closely, not exactly.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.sketch import SimHash
    >>> SimHash().collision_probability([[1, 0]], np.eye(2), n_cells=4).round(3).tolist()
    [[1.0, 0.25]]
    """

    offset: float = 0.0
    structured: bool = False

    def __post_init__(self) -> None:
        set_fields(self, offset=non_negative("offset", self.offset), structured=bool(self.structured))

    def _draw(self, n_features: int, n_rows: int, n_cells: int, rng: np.random.Generator) -> Hasher:
        if not self.structured:
            shape = _shape(n_rows, bits_of(n_cells), n_features)
            projections = padded(np.arange(shape[2]), rng.standard_normal(shape))
            thresholds = np.float32(self.offset * rng.standard_normal(shape[:2]))
            return Hasher(shape[2], int(n_cells), *projections, np.asarray(thresholds))
        shape = _shape(n_rows, bits_of(n_cells), TAPS)
        size = _SMALLEST_ROTATION
        while size < n_features:
            size *= 4
        rotation = (rng.choice([-1, 1], (_ROUNDS, size)) / math.sqrt(size)).astype(np.float32)
        # One coordinate from each eighth of the rotated vector, so that none comes twice.
        columns = rng.integers(size // TAPS, size=shape) + size // TAPS * np.arange(TAPS)
        projections = padded(columns, rng.choice([-1, 1], shape))
        cuts = self.offset * math.sqrt(TAPS / size) * rng.standard_normal(shape[:2])
        return Hasher(n_features, int(n_cells), *projections, cuts.astype(np.float32), rotation)

    def _collisions(self, X: np.ndarray, Y: np.ndarray, n_cells: int) -> np.ndarray:
        lifted = (np.column_stack([side, np.full(len(side), self.offset)]) for side in (X, Y))
        return same_sign(*lifted) ** bits_of(n_cells)


@dataclass(frozen=True)
class L2Hash(_Family):
    """⌊(a·x + c)/width⌋ with Gaussian a and uniform c (Datar, Immorlica, Indyk and Mirrokni, 2004).

    With u = width/‖x − y‖, one floor agrees with probability k = erf(u/√2) − √(2/π)·(1 − exp(−u²/2))/u.
    A row scrambles p = `projections` floors into any number R of cells, so K = kᵖ + (1 − kᵖ)/R.

    Parameters
    ----------
    width : float
        The length of a floor's step, in the units of the input.
    projections : int
        p, the floors in a row.

    Examples
    --------
    >>> from beyond_iid.sketch import L2Hash
    >>> L2Hash(width=1.0).collision_probability([[0.0]], [[1.0]], n_cells=10).round(3).tolist()
    [[0.432]]
    """

    width: float = 1.0
    projections: int = 1

    def __post_init__(self) -> None:
        set_fields(self, width=positive("width", self.width))
        set_fields(self, projections=whole_number("projections", self.projections))

    def _draw(self, n_features: int, n_rows: int, n_cells: int, rng: np.random.Generator) -> Hasher:
        shape = _shape(n_rows, self.projections, n_features)
        projections = padded(np.arange(shape[2]), rng.standard_normal(shape) / self.width)
        shifts = rng.random(shape[:2], dtype=np.float32)
        salts = rng.integers(2**64, size=shape[0], dtype=np.uint64)
        return Hasher(shape[2], _cells(n_cells), *projections, shifts, salts=salts)

    def kernel(self, distance: ArrayLike) -> np.ndarray:
        """kᵖ at these distances: the chance that all floors agree, which is K as R grows.

        Parameters
        ----------
        distance : float or array
            Euclidean distances ‖x − y‖.
        """
        from scipy.special import erf

        with np.errstate(divide="ignore", over="ignore"):
            u = self.width / np.abs(np.asarray(distance, dtype=float))
            u = np.maximum(u, 1e-150)
            return (
                erf(u / math.sqrt(2)) + math.sqrt(2 / math.pi) * np.expm1(-u * u / 2) / u
            ) ** self.projections

    def _collisions(self, X: np.ndarray, Y: np.ndarray, n_cells: int) -> np.ndarray:
        same = self.kernel(distances(X, Y, "euclidean"))
        return same + (1 - same) / _cells(n_cells)


@dataclass(frozen=True)
class AxisHash(_Family):
    """One feature a bit, cut at a uniform point between `low` and `high`: a tree's splits, drawn blindly.

    K(x, y) = (1 − mean_j |x_j − y_j|/(high_j − low_j))^b, with x and y clipped to the ranges.

    Parameters
    ----------
    low, high : float, or one for each feature
        The ends of the ranges. A feature whose range is empty is never chosen.

    Examples
    --------
    >>> from beyond_iid.sketch import AxisHash
    >>> AxisHash(low=0, high=4).collision_probability([[1, 1]], [[1, 3]], n_cells=2).tolist()
    [[0.75]]
    """

    low: Any = 0.0
    high: Any = 1.0

    def __post_init__(self) -> None:
        low, high = np.broadcast_arrays(np.asarray(self.low, float), np.asarray(self.high, float))
        if low.ndim > 1 or not np.isfinite(high - low).all() or (high < low).any() or (high == low).all():
            raise ValueError("low and high must be finite, with low below high for at least one feature")
        plain = tuple if low.ndim else float
        set_fields(self, low=plain(low.tolist()), high=plain(high.tolist()))

    def _draw(self, n_features: int, n_rows: int, n_cells: int, rng: np.random.Generator) -> Hasher:
        low, high = self._ranges(n_features)
        shape = _shape(n_rows, bits_of(n_cells), 1)
        columns = rng.choice(np.flatnonzero(high > low), shape)
        cuts = rng.uniform(low[columns[..., 0]], high[columns[..., 0]]).astype(np.float32)
        return Hasher(len(low), int(n_cells), *padded(columns, np.ones(shape)), cuts)

    def _collisions(self, X: np.ndarray, Y: np.ndarray, n_cells: int) -> np.ndarray:
        low, high = self._ranges(X.shape[1])
        used = high > low
        X, Y = (np.clip(side, low, high)[:, used] / (high - low)[used] for side in (X, Y))
        return (1 - distances(X, Y, "cityblock") / used.sum()) ** bits_of(n_cells)

    def _ranges(self, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        if np.ndim(self.low) and len(self.low) != n_features:
            raise ValueError(f"low and high cover {len(self.low)} features, but the data has {n_features}")
        return np.broadcast_to(self.low, n_features), np.broadcast_to(self.high, n_features)


@dataclass(frozen=True)
class WindowHash(_Family):
    """For images: each row looks at one random window, through Gaussian filters of mean zero.

    K(x, y) is the mean over all `size` × `size` windows of (1 − θ/π)^b, where θ is the angle between the
    two patches less their means. It holds for patches that are not flat, or are zero.

    Parameters
    ----------
    shape : tuple of int
        (height, width) or (height, width, channels). Examples are images flattened in that order.
    size : int
        The side of a window, in pixels.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.sketch import WindowHash
    >>> image = np.arange(16.0).reshape(1, -1)
    >>> WindowHash((4, 4), size=2).collision_probability(image, 2 * image + 1, n_cells=8).round(3).tolist()
    [[1.0]]
    """

    shape: tuple[int, ...]
    size: int = 6

    def __post_init__(self) -> None:
        set_fields(self, shape=image_shape(self.shape), size=whole_number("size", self.size, minimum=2))
        if self.size > min(self.shape[:2]):
            raise ValueError(f"a window of size {self.size} does not fit in images of shape {self.shape}")

    def _draw(self, n_features: int, n_rows: int, n_cells: int, rng: np.random.Generator) -> Hasher:
        windows = self._windows(n_features)
        shape = _shape(n_rows, bits_of(n_cells), windows.shape[1])
        columns = windows[rng.integers(len(windows), size=(shape[0], 1))]
        filters = rng.standard_normal(shape)
        projections = padded(columns, filters - filters.mean(axis=2, keepdims=True))
        return Hasher(n_features, int(n_cells), *projections, np.zeros(shape[:2], np.float32))

    def _collisions(self, X: np.ndarray, Y: np.ndarray, n_cells: int) -> np.ndarray:
        windows = self._windows(X.shape[1])
        total = np.zeros((len(X), len(Y)))
        for window in windows:
            patches = (side[:, window] - side[:, window].mean(axis=1, keepdims=True) for side in (X, Y))
            total += same_sign(*patches) ** bits_of(n_cells)
        return total / len(windows)

    def _windows(self, n_features: int) -> np.ndarray:
        """The features under each position of the window."""
        require_pixels(self.shape, n_features)
        pixels = np.arange(n_features).reshape(*self.shape[:2], -1)
        views = np.lib.stride_tricks.sliding_window_view(pixels, (self.size, self.size), axis=(0, 1))
        return views.reshape(-1, pixels.shape[2] * self.size**2)


Family = SimHash | L2Hash | AxisHash | WindowHash
FAMILIES: dict[str, type[Family]] = {"simhash": SimHash, "l2": L2Hash, "axis": AxisHash, "window": WindowHash}


def image_shape(shape: Any) -> tuple[int, ...]:
    if np.ndim(shape) != 1 or len(shape) not in (2, 3):
        raise ValueError(f"shape must be (height, width) or (height, width, channels); got {shape!r}")
    return tuple(whole_number("each side in shape", side) for side in shape)


def require_pixels(shape: tuple[int, ...], n_features: int) -> None:
    if n_features != (size := math.prod(shape)):
        raise ValueError(f"images of shape {shape} have {size} features, but the data has {n_features}")


def set_fields(family: Any, **values: Any) -> None:
    for name, value in values.items():
        object.__setattr__(family, name, value)


def _cells(n_cells: int) -> int:
    if whole_number("n_cells", n_cells, minimum=2) > MOST_CELLS:
        raise ValueError(f"n_cells must be at most 2**30; got {n_cells!r}")
    return int(n_cells)


def bits_of(n_cells: int) -> int:
    bits = _cells(n_cells).bit_length() - 1
    if n_cells != 2**bits:
        raise ValueError(
            f"n_cells must be a power of two, as this hash makes its codes from bits; got {n_cells!r} "
            f"(the nearest are {2**bits} and {2 ** (bits + 1)})"
        )
    return bits


def _shape(n_rows: int, projections: int, terms: int) -> tuple[int, int, int]:
    n_rows = whole_number("n_rows", n_rows)
    require_memory(f"a hash with n_rows={n_rows}", 32.0 * n_rows * projections * max(terms, TAPS))
    return n_rows, projections, terms
