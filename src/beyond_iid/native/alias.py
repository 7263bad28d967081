"""Walker's alias method: one random word and one look-up give a draw from any finite law.

A table has 2^b columns of equal probability. The low b bits of the word choose a column. The column's
entry holds a threshold in its high bits and another outcome, the alias, in its low b bits. The draw is
the column itself if the rest of the word is below the threshold, and otherwise the alias.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.native.jit import inline

_TOTAL_BITS = 62
_SIGNIFICANT_BITS = 32


def alias_table(weights: NDArray[np.float64]) -> NDArray[np.uint64]:
    """The table of the law proportional to `weights`. An outcome of weight zero is never drawn."""
    bits = (len(weights) - 1).bit_length()
    capacity = 1 << (_TOTAL_BITS - bits)
    excess = _whole_masses(weights, 1 << bits) - capacity
    light, heavy = np.flatnonzero(excess < 0), np.flatnonzero(excess >= 0)
    # Lay the light columns' shortfalls end to end, and beside them the heavy outcomes' surpluses. A light
    # column is filled by the surplus at its start; an outcome that gives too much is repaid by the next.
    shortfall, surplus = np.append(0, np.cumsum(-excess[light])), np.cumsum(excess[heavy])
    alias, threshold = np.arange(1 << bits), capacity + excess
    alias[light] = heavy[np.searchsorted(surplus, shortfall[:-1], side="right")]
    overdrawn = shortfall[np.searchsorted(shortfall, surplus)] - surplus
    alias[heavy] = np.where(overdrawn > 0, np.roll(heavy, -1), heavy)
    threshold[heavy] = (capacity - overdrawn) % capacity
    return threshold.astype(np.uint64) << (64 - _TOTAL_BITS + bits) | alias.astype(np.uint64)


def _whole_masses(weights: NDArray[np.float64], columns: int) -> NDArray[np.int64]:
    """Integers in proportion to `weights` that sum to exactly 2^62, padded with zeros.

    Each weight is first rounded, by at most a part in 4e9. Symmetric laws are full of ties, and otherwise
    a last bit that differs between processors would rearrange the table and change every draw.
    """
    fraction, exponent = np.frexp(weights)
    rounded = np.ldexp(np.rint(np.ldexp(fraction, _SIGNIFICANT_BITS)), exponent - _SIGNIFICANT_BITS)
    masses = np.zeros(columns, np.int64)
    masses[: len(weights)] = np.ldexp(rounded / rounded.sum(), _TOTAL_BITS)
    masses[masses.argmax()] += (1 << _TOTAL_BITS) - masses.sum()
    return masses


@inline
def draw(tables: Any, row: Any, word: Any) -> Any:
    """The outcome that `word` selects from the table `tables[row]`."""
    mask = np.uint64(tables.shape[1] - 1)
    column = word & mask
    entry = tables[row, column]
    return column if (word | mask) < entry else entry & mask
