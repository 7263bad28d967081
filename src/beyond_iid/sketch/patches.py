"""A hash for images: pooled counts of local codes.

A *bank* of b random filters gives each pixel a code, the b signs of its responses to the patch around that
pixel. A row of the sketch is one bank and one *block* of the image, and an example falls in every cell of the
row whose code occurs in the block, with a weight of the square root of how often. This is the output stage
of PCANet (Chan et al., 2015), with filters that are drawn and not learned, as in their RandNet.

Weights are rounded to whole quarters, so that sums of their products are integers.
"""

import math
from dataclasses import dataclass

import numpy as np

from beyond_iid._support.arguments import require_memory, whole_number
from beyond_iid._support.threads import in_blocks
from beyond_iid.native.jit import kernel
from beyond_iid.sketch.hashes import Seed, bits_of, image_shape, require_pixels, set_fields

QUARTERS = 4
_FLAT = 1e-3  # a response below this share of an image's largest value counts as none
_BLUR = 0.16  # of a filter, in units of its side; white noise would look mostly at an image's noise
_SPAN = 1.44  # a block's side, over what it would be if blocks did not overlap
_SMALLEST_IMAGE = 6


@dataclass(frozen=True)
class PatchHash:
    """For images: each row counts the local codes of one bank of filters, within one block of the image.

    An example falls in many cells of a row, so only `solver="pairs"` takes this hash. It is the same for an
    image at any contrast, and takes nothing from the data.

    Parameters
    ----------
    shape : tuple of int
        (height, width) or (height, width, channels). Examples are images flattened in that order.
    size : int
        The side of a filter, in pixels.
    grid : int
        Blocks along each side of the image. Neighbouring blocks overlap.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from beyond_iid.sketch import PatchHash, SketchClassifier
    >>> X, digit = load_digits(return_X_y=True)
    >>> model = SketchClassifier(64, hash=PatchHash((8, 8), size=3)).fit(X[::2], digit[::2])
    >>> model.score(X[1::2], digit[1::2]) > 0.95
    True
    """

    shape: tuple[int, ...]
    size: int = 5
    grid: int = 4

    def __post_init__(self) -> None:
        set_fields(self, shape=image_shape(self.shape), size=whole_number("size", self.size, minimum=2))
        set_fields(self, grid=whole_number("grid", self.grid))
        if max(self.size, self.grid) > min(self.shape[:2]):
            raise ValueError(
                f"size={self.size} or grid={self.grid} does not fit in images of shape {self.shape}"
            )

    def draw(self, n_features: int, n_rows: int, n_cells: int, seed: Seed) -> "Pooler":
        """Draw the filters, as one callable from images to their weight in each cell of each row.

        Parameters
        ----------
        n_features : int
            The length of a flattened image.
        n_rows : int
            L. Each bank of filters gives grid² rows.
        n_cells : int
            R, the codes of a bank: a power of two.
        seed : int, SeedSequence, Generator or None
            Fixes the filters.
        """
        from scipy.ndimage import gaussian_filter

        require_pixels(self.shape, n_features)
        height, width, channels = (*self.shape, 1)[:3]
        banks, bits = -(-whole_number("n_rows", n_rows) // self.grid**2), bits_of(n_cells)
        shape = banks, bits, channels, self.size, self.size
        if bits >= math.prod(shape[2:]):
            raise ValueError(
                f"filters of size {self.size} cannot give {bits} bits; lower n_cells or raise size"
            )
        require_memory(f"a hash with n_rows={n_rows}", 32.0 * math.prod(shape))
        noise = np.random.default_rng(seed).standard_normal(shape)
        smooth = gaussian_filter(noise, _BLUR * self.size, axes=(3, 4)).reshape(banks, bits, -1)
        # A bank's filters are orthogonal, to each other and to a flat patch.
        filters = np.linalg.qr((smooth - smooth.mean(axis=2, keepdims=True)).transpose(0, 2, 1))[0]
        filters = np.ascontiguousarray(filters.transpose(0, 2, 1).reshape(shape), np.float32)
        blocks = [(*down, *across) for down in self._spans(height) for across in self._spans(width)]
        return Pooler((height, width, channels), int(n_rows), filters, np.array(blocks, np.int64))

    def _spans(self, length: int) -> list[tuple[int, int]]:
        side = min(length, round(_SPAN * length / self.grid))
        return [(round(first), round(first) + side) for first in np.linspace(0, length - side, self.grid)]


def for_square_images(n_features: int) -> PatchHash:
    """The hash for square images, grey or of three colours, with so many features."""
    for channels in 1, 3:
        side = math.isqrt(n_features // channels)
        if channels * side**2 == n_features and side >= _SMALLEST_IMAGE:
            return PatchHash((side, side, 3)[: 2 + (channels > 1)], size=5 if side >= 16 else 3)
    raise ValueError(
        f'hash="patches" takes square images, grey or colour, at least {_SMALLEST_IMAGE} pixels a side, and '
        f"{n_features} features are not one; for images of another shape pass hash=PatchHash(shape)"
    )


@dataclass(frozen=True, eq=False)
class Pooler:
    """Drawn filters. Call it on images to get each one's weight in each cell, in quarters."""

    shape: tuple[int, int, int]  # height, width, channels
    n_rows: int
    filters: np.ndarray  # banks × bits × channels × size × size
    blocks: np.ndarray  # the top, bottom, left and right of each

    @property
    def n_cells(self) -> int:
        return 2 ** self.filters.shape[1]

    @property
    def area(self) -> int:
        """Pixels in the largest block."""
        top, bottom, left, right = self.blocks.T
        return int(((bottom - top) * (right - left)).max())

    def __call__(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """Weights, of shape (examples, rows · cells)."""
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != math.prod(self.shape):
            raise ValueError(f"X must have shape (examples, {math.prod(self.shape)}); got {X.shape}")
        if not np.isfinite(X).all():
            raise ValueError("X contains NaN or infinity")
        roots = np.rint(QUARTERS * np.sqrt(np.arange(self.area + 1)))
        roots = roots.astype(np.min_scalar_type(int(roots[-1])))
        pooled = np.empty((len(X), self.n_rows, self.n_cells), roots.dtype)
        height, width, channels = self.shape
        size = self.filters.shape[-1]
        margin = ((size - 1) // 2, size // 2)
        stride, area = width + size - 1, (height + size - 1) * (width + size - 1)
        channel, down, across = np.indices((channels, size, size)).reshape(3, -1)
        taps = (channel * area + down * stride + across).astype(np.uint64)
        filters = self.filters.reshape(*self.filters.shape[:2], -1)

        def work(block: slice) -> None:
            images = np.asarray(X[block], np.float32).reshape(-1, *self.shape).transpose(0, 3, 1, 2)
            images = images / np.maximum(np.abs(images).max(axis=(1, 2, 3), keepdims=True), 1e-30)
            padded = np.pad(images, [(0, 0), (0, 0), margin, margin], mode="edge")
            lines = np.ascontiguousarray(padded.reshape(len(images), -1))
            response = np.zeros((height - 1) * stride + width, np.float32)
            for bank, first in enumerate(range(0, self.n_rows, len(self.blocks))):
                codes = np.zeros((len(lines), len(response)), np.uint32)
                _local_codes(lines, filters[bank], taps, response, codes)
                blocks = self.blocks[: self.n_rows - first]
                counts = np.zeros((len(lines), len(blocks), self.n_cells), np.uint32)
                _count_codes(codes, stride, blocks, counts)
                pooled[block, first : first + len(blocks)] = roots.take(counts)

        in_blocks(work, len(X), max(1, 2**18 // math.prod(self.shape)), threads)
        return pooled.reshape(len(X), self.n_rows * self.n_cells)


@kernel
def _local_codes(
    images: np.ndarray, bank: np.ndarray, taps: np.ndarray, response: np.ndarray, codes: np.ndarray
) -> None:
    """An image is one long line, so that a filter's tap is one shifted copy of it."""
    span = np.uint64(len(response))
    for i in range(len(images)):
        for bit in range(len(bank)):
            for tap in range(len(taps)):
                weight, shift = bank[bit, tap], taps[tap]
                for pixel in range(span):
                    response[pixel] += weight * images[i, shift + pixel]
            for pixel in range(span):
                codes[i, pixel] = 2 * codes[i, pixel] + (response[pixel] > np.float32(_FLAT))
                response[pixel] = 0


@kernel
def _count_codes(codes: np.ndarray, stride: int, blocks: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(codes)):
        for block in range(len(blocks)):
            for down in range(blocks[block, 0], blocks[block, 1]):
                for across in range(blocks[block, 2], blocks[block, 3]):
                    counts[i, block, codes[i, np.uint64(down * stride + across)]] += 1
