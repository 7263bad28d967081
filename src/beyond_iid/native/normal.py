"""Standard normal variates in vector lanes, by a ziggurat whose layers lie wholly under the density.

Rectangles of area 1/4096 are stacked under the bell. A word's low 12 bits choose one and its top 52 bits
a point across it, so a variate costs one look-up and one product, with nothing to reject. A few rectangles
do not fit. Their share, 0.07%, is the area left over: slivers beside the layers, the cap and the tail. It
is sampled by rejection, from a spare generator, so the law is exact and the tails do not end.

The layout is that of McFarland, "A modified ziggurat algorithm" (arXiv:1403.6870).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.native.alias import alias_table, draw
from beyond_iid.native.generators import fill_words, next_word, sfc64, uniform
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import as_float, lanes, look_up, lowest_bit, nan_lanes, viewed, zero

_SLOTS = 4096
_AHEAD = 8  # words that are stored before their turn, so that each has reached the cache when it is read
_CHECKED = 32  # vectors between searches for slots with no layer
_HALF_AREA = math.sqrt(math.pi / 2)  # under exp(-x²/2), for x > 0
_BITS_OF_TWO = np.float64(2).view(np.uint64)


def _layers() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The width and the floor of each layer, from the lowest up, and then those of the cap: 0 wide, to 1.

    A width is rounded down to float32, so that the table leaves room in the first-level cache.
    """
    widths: list[float] = []
    floors, area, x = [0.0], _HALF_AREA / _SLOTS, 5.0
    while True:
        # A layer on a floor needs exp(-x²/2) = floor + area/x. This iteration falls to the larger root.
        previous = math.inf
        while x < previous:
            if floors[-1] + area / x >= 1:
                return np.array([*widths, 0.0]), np.array([*floors, 1.0])
            previous, x = x, math.sqrt(-2 * math.log(floors[-1] + area / x))
        widths.append(math.floor(x * 2**21) / 2**21)
        floors.append(floors[-1] + area / widths[-1])


# Box i lies beside layer i, from _LEFT[i] to _RIGHT[i] and from _Y[i] to _Y[i + 1]. The last is the cap.
_LEFT, _Y = _layers()
_RIGHT = np.sqrt(-2 * np.log(np.maximum(_Y[:-1], _Y[1])))
_TAIL, _TAIL_START = len(_LEFT), float(_RIGHT[0])  # the piece after the boxes, under an exponential envelope
_PIECES = alias_table(np.append((_RIGHT - _LEFT) * np.diff(_Y), _Y[1] / _TAIL_START))[None]
_WIDTHS = np.append(_LEFT[:-1], np.full(_SLOTS + 1 - len(_LEFT), np.nan)).astype(np.float32)


@kernel
def fill_normal(out: Any, generator: Any, spare: Any) -> None:
    """Fill each lane of `out` with the next standard normal variates of that lane's two generators."""
    words, ahead = viewed(out, generator), min(_AHEAD * (lanes(out) > 1), len(out))
    fill_words(words[:ahead], generator)
    for first in range(0, len(out), _CHECKED):
        stop, total = min(first + _CHECKED, len(out)), zero(out)
        state, drawing = (generator[0], generator[1], generator[2], generator[3]), min(stop, len(out) - ahead)
        for i in range(first, drawing):
            words[i + ahead], state = sfc64(state)
            total += _make_variate(out, words, i)
        generator[0], generator[1], generator[2], generator[3] = state
        for i in range(max(first, drawing), stop):
            total += _make_variate(out, words, i)
        waiting = nan_lanes(total)
        while waiting:
            lane, waiting = lowest_bit(waiting), waiting & (waiting - 1)
            for i in range(first, stop):
                if math.isnan(out[i, lane]):
                    out[i, lane] = _leftover(spare, lane)


@inline
def _make_variate(out: Any, words: Any, i: int) -> Any:
    """Replace a word by a point across its layer, or by NaN if its slot has none."""
    across = as_float(words[i] >> 12 | _BITS_OF_TWO) - 3.0  # on [-1, 1)
    out[i] = variate = across * look_up(_WIDTHS, words, i)
    return variate


@inline
def _leftover(spare: Any, lane: int) -> float:
    """A draw from the area that the layers leave over."""
    while True:
        piece = np.int64(draw(_PIECES, 0, next_word(spare, lane)))
        word, height = next_word(spare, lane), uniform(next_word(spare, lane))
        if piece == _TAIL:
            beyond = -math.log(1 - uniform(word)) / _TAIL_START
            x = _TAIL_START + beyond
            under = height < math.exp(-0.5 * beyond * beyond)
        else:
            x = _LEFT[piece] + uniform(word) * (_RIGHT[piece] - _LEFT[piece])
            under = _Y[piece] + height * (_Y[piece + 1] - _Y[piece]) < math.exp(-0.5 * x * x)
        if under:
            return x * (1 - 2 * (np.int64(word) & 1))
