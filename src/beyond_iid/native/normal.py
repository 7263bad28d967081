"""Standard normal variates in vector lanes, by a ziggurat whose layers lie wholly under the density.

Rectangles of area 1/2048 are stacked under the bell. A word's low 11 bits choose one and its top 52 bits
a point across it, so a variate costs one look-up and one product, with nothing to reject. A few rectangles
do not fit. Their share, 0.15%, is the area left over: slivers beside the layers, the cap and the tail. It
is sampled by rejection, from a spare generator, so the law is exact and the tails do not end.

The layout is that of McFarland, "A modified ziggurat algorithm" (arXiv:1403.6870).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.native.alias import alias_table, draw
from beyond_iid.native.generators import next_word, sfc64, uniform
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import as_float, gather, lanes, lowest_bit, nonzero_lanes, zero

_SLOTS = 2048
_HALF_AREA = math.sqrt(math.pi / 2)  # under exp(-x²/2), for x > 0
_BITS_OF_TWO = np.float64(2).view(np.uint64)


def _corners() -> NDArray[np.float64]:
    """The x at which each layer's top corner meets the curve, from the lowest layer up, and then 0."""
    corners: list[float] = []
    area, x, floor = _HALF_AREA / _SLOTS, 5.0, 0.0
    while True:
        # A layer on `floor` needs exp(-x²/2) = floor + area/x. This iteration falls to the larger root.
        previous = math.inf
        while x < previous:
            if floor + area / x >= 1:
                return np.array([*corners, 0.0])
            previous, x = x, math.sqrt(-2 * math.log(floor + area / x))
        corners.append(x)
        floor += area / x


_X = _corners()
_Y = np.exp(-(_X**2) / 2)
_LAYERS = len(_X) - 1
_WIDTHS = np.append(_X[:-1], np.full(_SLOTS - _LAYERS, np.nan))
_TAIL_START = float(_X[0])
# Piece 0 is the tail, under an exponential envelope; piece i is the box from corner i - 1 to corner i.
_PIECES = alias_table(np.append(_Y[0] / _X[0], -np.diff(_X) * np.diff(_Y)))[None]


@kernel
def fill_normal(out: Any, generator: Any, spare: Any) -> None:
    """Fill each lane of `out` with the next standard normal variates of that lane's two generators."""
    state = generator[0], generator[1], generator[2], generator[3]
    for first in range(0, len(out), 64):
        # Each of several lanes gets a bit for each slot with no layer, so that the loop need not branch.
        count, unfinished = min(64, len(out) - first), zero(generator)
        for i in range(count):
            word, state = sfc64(state)
            slot, across = word & (_SLOTS - 1), as_float(word >> 12 | _BITS_OF_TWO) - 3.0  # on [-1, 1)
            out[first + i] = across * gather(_WIDTHS, 0, slot)
            if lanes(out) > 1:
                unfinished = unfinished >> 1 | (_LAYERS - 1 - slot) >> 63 << 63
            elif np.int64(slot[0]) >= _LAYERS:
                out[first + i, 0] = _leftover(spare, 0)
        unfinished >>= 64 - count
        waiting = nonzero_lanes(unfinished)
        while waiting:
            lane = lowest_bit(waiting)
            bits, waiting = np.int64(unfinished[lane]), waiting & (waiting - 1)
            while bits:
                out[first + lowest_bit(bits), lane] = _leftover(spare, lane)
                bits &= bits - 1
    generator[0], generator[1], generator[2], generator[3] = state


@inline
def _leftover(spare: Any, lane: int) -> float:
    """A draw from the area that the layers leave over."""
    while True:
        piece = np.int64(draw(_PIECES, 0, next_word(spare, lane)))
        word, height = next_word(spare, lane), uniform(next_word(spare, lane))
        if piece == 0:
            beyond = -math.log(1 - uniform(word)) / _TAIL_START
            x = _TAIL_START + beyond
            under = height < math.exp(-0.5 * beyond * beyond)
        else:
            x = _X[piece] + uniform(word) * (_X[piece - 1] - _X[piece])
            under = _Y[piece - 1] + height * (_Y[piece] - _Y[piece - 1]) < math.exp(-0.5 * x * x)
        if under:
            return x * (1 - 2 * (np.int64(word) & 1))
