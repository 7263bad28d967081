"""The kernels of the local solver: a cell's sums, its linear discriminant, and the vote of the rows.

A cell with examples of total weight n has, for each class c, a weight n_c and a mean m_c, and one scatter
matrix W about those means. For a query x of k features, let

    d_c = (n + 10)·(x − m_c)ᵀ(W + penalty·I)⁻¹(x − m_c).

The cell's posterior is proportional to n_c^0.4·exp(−0.2·d_c), with n_c² where a class has faded to less than
one example. Its vote weighs n/(n + 1)^1.3, and is divided by (1 + min_c d_c/k)^2.5, so that a cell whose
examples are unlike x says little. The constants had about the least log loss on validation rows of eleven
data sets. Many cells vote, so each is less sure than it would be alone.

A *key* is a row's number followed by a code of `BITS` bits. At a depth of b bits, a cell is the range of keys
that agree in the row and in the first b bits.
"""

import math
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors, minimum, sqrt, zero
from beyond_iid.sketch.features import MOST_FEATURES

BITS = 20
PLACE_BITS = 31  # an entry is a key, followed by so many bits for an example's place
PLACE = 2**PLACE_BITS - 1
MOST_SEGMENTS = 6
_PRIOR, _FADED_PRIOR, _SHARPNESS, _EXTRA, _CROWDING = 0.4, 2.0, 0.2, 10.0, 1.3
_LANES, _HELD = 16, 32
_NO_WEIGHT = 1e-30
_ROUNDING = 1e-8  # of a cell's sums, relative to their size


class Workspace(NamedTuple):
    """Where one cell is worked on. Features run on through a row's vectors, so `row[0, j]` is the j-th."""

    scatter: Any  # the upper triangle of Σ w·xxᵀ, and then of the Cholesky factor of W + penalty·I
    sums: Any  # Σ w·x of each class, and then its mean
    held: Any  # listed examples that are not yet in `scatter`
    weighted: Any  # each of them times its weight
    tile: Any  # a vector for each feature, with a lane for each query or class mean
    odds: Any  # a vector for each of the cell's classes, with the same lanes
    tallies: Any  # each class's examples, its weight, 1 if it is in the cell, and its log prior
    present: Any  # the cell's classes, in order
    cursors: Any  # how far each segment's keys and entries have been searched


def workspace(classes: int) -> Workspace:
    """This thread's own, ready for keys in rising order."""
    work = _workspace(classes, threading.get_ident())
    work.cursors.array.fill(0)
    return work


@lru_cache(16)
def _workspace(classes: int, _thread: int) -> Workspace:
    vectors = MOST_FEATURES // _LANES
    return Workspace(
        Vectors(MOST_FEATURES, vectors, lanes=_LANES),
        Vectors(classes, vectors, lanes=_LANES),
        Vectors(_HELD, vectors, lanes=_LANES),
        Vectors(_HELD, vectors, lanes=_LANES),
        Vectors(MOST_FEATURES, 1, lanes=_LANES),
        Vectors(classes, lanes=_LANES),
        Vectors(classes, lanes=4),
        Vectors(classes, lanes=1, dtype=np.int64),
        Vectors(MOST_SEGMENTS, lanes=2, dtype=np.int64),
    )


@kernel
def read_cells(cells: Any, queries: np.ndarray, work: Any, summed: Any, ballot: Any) -> None:
    """Add up the cell of each of these sorted entries. Store its sums in `summed`, or else let it vote.

    `summed` is the last four arrays of a `Segment`. `ballot` is the features of the queries, the penalty, and
    the votes, queries × classes. One kernel does both, since much of its time to compile goes on `cells`.
    """
    (X, penalty, votes), tile, sums, present, last = ballot, work.tile, work.sums, work.present, 0
    while last < len(queries):
        key, first = queries[last] >> PLACE_BITS, last
        while last < len(queries) and queries[last] >> PLACE_BITS == key:
            last += 1
        k = cells.widths[key >> BITS]
        found, spread = _add_up(cells, key, work, len(votes) > 0)
        if not len(votes):
            _store(work, found, k, summed, first)
            continue
        found = _centre(work, found, k, spread)
        if not found:
            continue
        if spread:
            _factorise(work.scatter, k, penalty)
        total = _set_priors(work, found)
        # The class means stand just before the first query, so that they can share its tile.
        for start in range(first - found, last, _LANES):
            for j in range(k):
                tile[j][0] = zero(tile)
            used = min(last - start, _LANES)
            means = min(max(first - start, 0), used)
            for lane in range(means):
                for j in range(k):
                    tile[j][0, lane] = sums[present[start - first + found + lane, 0]][0, j]
            for lane in range(means, used):
                for j in range(k):
                    tile[j][0, lane] = X[np.uint64(queries[start + lane] & PLACE), j]
            _whiten(tile, work.scatter, k, spread, penalty)
            for lane in range(means):
                for j in range(k):
                    sums[present[start - first + found + lane, 0]][0, j] = tile[j][0, lane]
            if used > means:
                _vote_in_lanes(work, found, k, total)
            for lane in range(means, used):
                for c in range(found):
                    votes[np.uint64(queries[start + lane] & PLACE), present[c, 0]] += work.odds[c, lane]


@inline
def _store(work: Any, found: int, k: int, summed: Any, cell: int) -> None:
    scatters, starts, labels, sums = summed
    at, place = 0, starts[cell]
    for i in range(k):
        for j in range(i, k):
            scatters[cell, at], at = work.scatter[i][0, j], at + 1
    for c in range(found):
        labels[place], left = (label := work.present[c, 0]), False
        for j in range(2 + k):
            sums[place, j] = value = work.tallies[label, j] if j < 2 else work.sums[label][0, j - 2]
            left |= value != 0
        place += left  # a class that was forgotten leaves nothing
    starts[cell + 1] = place


@kernel
def could_be_learned(cells: Any, keys: np.ndarray, heaviest: float, work: Any) -> bool:
    """Whether some examples could have these cells' sums, after weights up to `heaviest` were taken out."""
    for key in keys:
        found, k, size = _add_up(cells, key, work, False)[0], cells.widths[key >> BITS], heaviest
        for j in range(k):
            size += abs(work.scatter[j][0, j])
        for c in range(found):
            count, weight = work.tallies[work.present[c, 0], 0], work.tallies[work.present[c, 0], 1]
            left = abs(weight)
            for j in range(k):
                left += abs(work.sums[work.present[c, 0]][0, j])
            if count < 0 or weight < -_ROUNDING * size or (count == 0 and left > _ROUNDING * size):
                return False
        _centre(work, found, k, True)
        if not _factorise(work.scatter, k, _ROUNDING * size):
            return False
    return True


@inline
def _add_up(cells: Any, key: int, work: Any, centred: bool) -> tuple[int, bool]:
    """Put the sums of the cell that starts at this key in the workspace.

    Return how many classes it has, and whether it has a scatter. If that is to be `centred`, a cell that
    lists one example of each class has none.
    """
    k, end = cells.widths[key >> BITS], key + (1 << (BITS - cells.depths[key >> BITS]))
    scatter, sums, cursors, vectors = work.scatter, work.sums, work.cursors, (k + _LANES - 1) // _LANES
    found = count = terms = 0
    for j in range(k):
        for v in range(j // _LANES, vectors):
            scatter[j][v] = zero(scatter)
    for number in range(len(cells.factors)):
        part, factor = cells.segments[number], cells.factors[number]
        cursors[number, 0] = cell = search(part.keys, cursors[number, 0], key)
        while cell < len(part.keys) and part.keys[cell] < end:
            at = np.uint64(0)
            for i in range(k):
                for j in range(i, k):
                    scatter[i][0, j] += factor * part.scatters[cell, at]
                    at += np.uint64(1)
            for place in range(part.starts[cell], part.starts[cell + 1]):
                label = part.summed_labels[place]
                found = _count(work, found, label, part.sums[place, 0], factor * part.sums[place, 1])
                for j in range(k):
                    sums[label][0, j] += factor * part.sums[place, 2 + j]
            cell, terms = cell + 1, PLACE
        entry = search(part.entries, cursors[number, 1], key << PLACE_BITS)
        while entry < len(part.entries) and part.entries[entry] >> PLACE_BITS < end:
            example, x = np.uint64(part.entries[entry] & PLACE), work.held[count]
            label, weight = part.labels[example], factor * part.weights[example]
            found = _count(work, found, label, math.copysign(1.0, weight), weight)
            x[vectors - 1] = zero(x)
            for j in range(k):
                x[0, j] = part.features[example, j]
            for v in range(vectors):
                work.weighted[count][v] = weight * x[v]
                sums[label][v] += weight * x[v]
            entry, count, terms = entry + 1, count + 1, terms + 1
            if count == _HELD:
                _add_products(work, count, k)
                count, terms = 0, PLACE
        cursors[number, 1] = entry
    for c in range(found):
        work.tallies[work.present[c, 0], 2] = 0
    if spread := terms > found or not centred:
        _add_products(work, count, k)
    return found, spread


@inline
def search(values: np.ndarray, first: int, key: int) -> int:
    """The first place from `first` on whose value is at least `key`, by steps that double and then halve."""
    step, growing = 1, True
    while step:
        below = first + step <= len(values) and values[np.uint64(first + step - 1)] < key
        first, growing = first + step * below, growing and below
        step = 2 * step if growing else step >> 1
    return first


@inline
def _count(work: Any, found: int, label: int, count: float, weight: float) -> int:
    """Add to a class's tally. One that is new to the cell starts from zero, and is sorted into `present`."""
    tallies, present = work.tallies, work.present
    if not tallies[label, 2]:
        tallies[label, 0], tallies[label, 1], tallies[label, 2] = 0, 0, 1
        for v in range(MOST_FEATURES // _LANES):
            work.sums[label][v] = zero(work.sums)
        place, found = found, found + 1
        while place and present[place - 1, 0] > label:
            present[place], place = present[place - 1], place - 1
        present[place, 0] = label
    tallies[label, 0] += count
    tallies[label, 1] += weight
    return found


@inline
def _products(left: Any, right: Any, count: int, j: int, v: int) -> tuple[Any, Any]:
    """Vector v of rows j and j + 1 of leftᵀ·right, over so many rows of each. Two rows share their loads."""
    row = below = zero(right)
    for i in range(count):
        row += left[i][0, j] * right[i][v]
        below += left[i][0, j + 1] * right[i][v]
    return row, below


@inline
def _add_products(work: Any, count: int, k: int) -> None:
    """Add w·xxᵀ for so many held examples."""
    for j in range(0, k, 2):
        for v in range(j // _LANES, (k + _LANES - 1) // _LANES):
            row, below = _products(work.weighted, work.held, count, j, v)
            work.scatter[j][v] += row
            work.scatter[j + 1][v] += below


@inline
def _centre(work: Any, found: int, k: int, spread: bool) -> int:
    """Turn sums into means, and any scatter into that about them. Return how many classes have weight."""
    kept = 0
    for c in range(found):
        label = work.present[c, 0]
        if work.tallies[label, 0] > 0 and work.tallies[label, 1] > _NO_WEIGHT:
            for v in range((k - 1) // _LANES, -1, -1):
                mean = work.sums[label][v] * (1 / work.tallies[label, 1])
                for j in range(spread * (k if k < _LANES * (v + 1) else _LANES * (v + 1))):
                    work.scatter[j][v] -= work.sums[label][0, j] * mean
                work.sums[label][v] = mean
            work.present[kept, 0], kept = label, kept + 1
    return kept


@inline
def _factorise(matrix: Any, k: int, penalty: float) -> bool:
    """Replace the upper triangle of A by U, where UᵀU = A + penalty·I, with the diagonal inverted.

    Return whether A is positive semidefinite, but for rounding.
    """
    sound, first, link, second = True, 0.0, 0.0, 0.0
    for j in range(0, k, 2):
        for v in range(j // _LANES, (k + _LANES - 1) // _LANES):
            row, below = _products(matrix, matrix, j, j, v)
            row, below = matrix[j][v] - row, matrix[j + 1][v] - below
            matrix[j][v], matrix[j + 1][v] = row, below
            if v == j // _LANES:  # the block on the diagonal
                pivot, beside = max(matrix[j][0, j], 0.0) + penalty, matrix[j][0, j + 1]
                rest = matrix[j + 1][0, j + 1] - beside * beside / pivot if j + 1 < k else 0.0
                sound &= min(matrix[j][0, j], rest) > -penalty / 2
                first, second = _inverse_root(pivot), _inverse_root(max(rest, 0.0) + penalty)
                link = beside * first
            matrix[j][v], matrix[j + 1][v] = row * first, (below - link * (row * first)) * second
        matrix[j][0, j], matrix[j + 1][0, j + 1] = first, second
    return sound


@inline
def _inverse_root(x: float) -> float:
    return math.sqrt(x) * (1 / x)  # neither slow step waits for the other


@inline
def _whiten(tile: Any, factor: Any, k: int, spread: bool, penalty: float) -> None:
    """Multiply each lane by U⁻ᵀ. A cell with no spread has U = √penalty·I."""
    if not spread:
        for j in range(k):
            tile[j][0] *= _inverse_root(penalty)
        return
    for j in range(0, k, 2):
        row, below = _products(factor, tile, j, j, 0)
        tile[j][0] = row = (tile[j][0] - row) * factor[j][0, j]
        tile[j + 1][0] = (tile[j + 1][0] - below - factor[j][0, j + 1] * row) * factor[j + 1][0, j + 1]


@inline
def _set_priors(work: Any, found: int) -> float:
    """Return the weight of all classes."""
    total = 0.0
    for c in range(found):
        weight = work.tallies[work.present[c, 0], 1]
        work.tallies[work.present[c, 0], 3] = (_PRIOR if weight >= 1 else _FADED_PRIOR) * math.log(weight)
        total += weight
    return total


@inline
def _vote_in_lanes(work: Any, found: int, k: int, total: float) -> None:
    """From the whitened queries in the tile, put each class's vote in `odds`."""
    odds = work.odds
    nearest, all_odds = zero(odds) + math.inf, zero(odds)
    for c in range(found):
        square, mean = zero(odds), work.sums[work.present[c, 0]]
        for j in range(k):
            gap = work.tile[j][0] - mean[0, j]
            square += gap * gap
        odds[c] = square * (total + _EXTRA)
        nearest = minimum(nearest, odds[c])
    for c in range(found):
        odds[c] = _decay(_SHARPNESS * (odds[c] - nearest) - work.tallies[work.present[c, 0], 3])
        all_odds += odds[c]
    strangeness = 1 + nearest / k
    share = total / (total + 1) ** _CROWDING / (strangeness * strangeness * sqrt(strangeness) * all_odds)
    for c in range(found):
        odds[c] *= share


@inline
def _decay(x: Any) -> Any:
    """exp(−min(x, 100)) in each lane, as the 256th power of a short series."""
    small = minimum(x, 100.0) / -256
    power = 1 + small / 12
    for term in range(11, 0, -1):
        power = 1 + power * (small * (1 / term))
    for _ in range(8):
        power *= power
    return power
