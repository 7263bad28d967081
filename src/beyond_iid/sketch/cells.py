"""The sketch's cells. Only those that training examples have visited are stored.

Each row keeps its cells in order of code, after a blank cell that stands for all the others and is
always zero. An example's *slot* in a row is its cell's place in that order, or 0 for the blank. Slots are
looked up once for a data set, and every epoch then reads them.

A store is never altered once trained. So that a small batch need not copy a large one, it makes a layer of
the cells that it visits, which hide their old selves. Layers are joined as they come near in size.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid._support.threads import in_blocks
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import Vectors

LINE = 16  # float32 values in a cache line
BLANK = -1
_BLOCK = 2**16  # codes that are sorted or looked up at a time
_DIRECT = 1024  # entries an example up to which a small map from code to slot beats a search
_LARGE, _LAYER_RATIO = 2**15, 4  # cells beyond which a store takes layers, and how much smaller a layer stays
_BOOKKEEPING = 12  # bytes of a cell's code, counter and drift
_FULL = np.uint64(2**32 - 1)  # a counter stays here


@dataclass(frozen=True, eq=False)
class CellStore:
    """Cells of all rows, end to end: row l has those from `starts[l]` up to `starts[l + 1]`."""

    starts: np.ndarray  # int64
    codes: np.ndarray  # int32
    counts: np.ndarray  # uint32: examples that have fallen in the cell
    drift: np.ndarray  # float32: how far the last update moved the cell
    values: np.ndarray  # float32, cells × padded outputs
    under: "CellStore | None" = None  # the older layers

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @property
    def nbytes(self) -> int:
        own = self.starts.nbytes + len(self.codes) * _BOOKKEEPING + self.values.nbytes
        return own + (self.under.nbytes if self.under else 0)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each row's cells, in all layers."""
        return self.starts[1:] - self.starts[:-1] + (self.under.lengths if self.under else 0)

    @cached_property
    def squares(self) -> float:
        """Σ count² over the cells. A layer is given it, when it is made."""
        return float(np.einsum("i,i->", self.counts, self.counts, dtype=float))

    @cached_property
    def largest(self) -> float:
        """The size of the largest value in any layer, once trained."""
        return float(max(-self.values.min(), self.values.max(), self.under.largest if self.under else 0))

    def squares_without(self, slots: np.ndarray) -> np.ndarray:
        """`squares` without the last 0, 1, 2, ... of the examples that have these slots."""
        _uncount(self.counts.copy(), self.starts, slots, losses := np.zeros(len(slots) + 1))
        return self.squares - losses.cumsum()

    def dwarfs(self, codes: np.ndarray) -> bool:
        """Whether examples with these codes visit only a small part of a large store."""
        return bool(self.lengths.sum() > max(_LARGE, 2 * _LAYER_RATIO * codes.size))

    def joined(self, ratio: float = _LAYER_RATIO) -> "CellStore":
        """The same cells, where each layer is over `ratio` times the size of the next."""
        if (under := self.under) is None or len(under.codes) > ratio * len(self.codes):
            return self
        places = np.arange(len(self.codes), dtype=np.int32)
        codes, counts, origin, own = _united(under, slice(0, self.n_rows), self.codes, places)
        values, own = under.values.take(origin, axis=0), np.append(0, np.flatnonzero(own > 0))
        codes, counts, drift = codes.copy(), counts.astype(np.uint32), np.zeros(len(codes), np.float32)
        counts[own], drift[own], values[own] = self.counts, self.drift, self.values
        store = CellStore(_starts_of(codes), codes, counts, drift, values, under.under)
        vars(store)["squares"] = self.squares
        return store.joined(ratio)

    def slots(self, codes: np.ndarray, threads: int = 1) -> np.ndarray:
        """The slots of examples with these codes. Both have shape (examples, rows)."""
        slots = np.empty(codes.shape, slot_type(int(self.lengths.max())))
        room = min(_DIRECT * len(codes), 2**16 + 64 * len(codes))

        def work(rows: slice) -> None:
            asked = codes[:, rows].T.astype(np.int32, order="C")
            _find_slots(self.starts, self.codes, rows.start, asked, np.zeros(room, np.int32), slots)

        in_blocks(work, self.n_rows, max(32, _BLOCK // len(codes)), threads)
        return slots

    def dense(self, stored: np.ndarray, rows: np.ndarray, n_cells: int) -> np.ndarray:
        """An array with an entry for each stored cell, laid out as rows × cells."""
        require_memory(f"a dense copy of {len(rows)} rows", len(rows) * n_cells * stored[:1].nbytes)
        dense = np.zeros((len(rows), n_cells, *stored.shape[1:]), stored.dtype)
        for place, row in enumerate(rows):
            cells = slice(self.starts[row] + 1, self.starts[row + 1])
            dense[place, self.codes[cells]] = stored[cells]
        return dense


@dataclass(frozen=True, eq=False)
class Growth:
    """A zeroed store with room for new examples, and how its cells relate to the old sketch's."""

    store: CellStore
    old: CellStore  # the old sketch in one layer, or just the cells that the examples visit
    origin: np.ndarray  # each cell's index in the old sketch, or 0, a blank's, if it is new
    arrivals: np.ndarray  # new examples in each cell
    full: bool = False  # whether a row is at its limit, so that old cells may have lost their places


def slot_type(cells: int) -> np.dtype:
    """Never one byte, for which every kernel would be compiled again."""
    return np.dtype(np.uint16 if cells <= 2**16 else np.uint32)


def width_for(outputs: int) -> int:
    """Values in a cell. Padding to a power of two, or to whole cache lines, keeps a cell on fewest lines."""
    return 1 << (outputs - 1).bit_length() if outputs < LINE else -(-outputs // LINE) * LINE


def zero_store(starts: np.ndarray, codes: np.ndarray, counts: np.ndarray, outputs: int) -> CellStore:
    width = width_for(outputs)
    require_memory("the sketch", len(codes) * (4.0 * width + _BOOKKEEPING))
    values = Vectors(len(codes), lanes=width, dtype=np.float32).array
    return CellStore(starts, codes, counts, np.zeros(len(codes), np.float32), values)


def empty_store(n_rows: int, outputs: int) -> CellStore:
    blanks = np.full(n_rows, BLANK, np.int32)
    return zero_store(np.arange(n_rows + 1, dtype=np.int64), blanks, np.zeros(n_rows, np.uint32), outputs)


def cells_per_row(n_rows: int, outputs: int, max_memory: float) -> int:
    """How many cells a row may keep, besides its blank, if the sketch is to fit in `max_memory` bytes."""
    cell = 4 * width_for(outputs) + _BOOKKEEPING
    cells = int((max_memory - 8 * (n_rows + 1)) // (n_rows * cell)) - 1
    if cells < 2:
        raise ValueError(
            f"a sketch of {n_rows} rows needs at least {n_rows * (3 * cell + 8) + 8:.3g} bytes of memory, "
            f"but max_memory is {max_memory:.3g}"
        )
    return cells


def grow(old: CellStore, codes: np.ndarray, outputs: int, most: int) -> Growth:
    """Add the cells that examples with these codes visit. Past `most` cells, a row keeps its busiest."""
    size = max(1, _BLOCK // len(codes))
    blocks = [
        _grow_rows(old, first, codes[:, first : first + size], most) for first in range(0, old.n_rows, size)
    ]
    cells, counts, origin, arrivals = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    store = zero_store(_starts_of(cells), cells, counts.view(np.uint32), outputs)
    return Growth(store, old, origin, arrivals, store.lengths.max() > most)


def new_layer(store: CellStore, codes: np.ndarray, outputs: int) -> Growth:
    """As `grow`, but with only the cells that the examples visit, over the old store."""
    cells, arrivals = _visited(codes)
    old = zero_store(_starts_of(cells), cells.copy(), np.zeros(len(cells), np.uint32), outputs)
    _look_up(store, codes, old, old.slots(codes) + old.starts[:-1])
    counts = old.counts + np.minimum(arrivals.view(np.uint32), ~old.counts)
    layer = replace(zero_store(old.starts, old.codes, counts, outputs), under=store)
    vars(layer)["squares"] = store.squares + (layer.squares - old.squares)
    return Growth(layer, old, np.arange(len(counts), dtype=np.int32), arrivals)


def _look_up(layer: CellStore, codes: np.ndarray, part: CellStore, cells: np.ndarray) -> None:
    """Give these cells of `part`, which have these codes, their counts and values in the newest layer."""
    if layer.under:
        _look_up(layer.under, codes, part, cells)
    known = np.flatnonzero((slots := layer.slots(codes)) > 0)
    found, cells = (slots + layer.starts[:-1]).take(known), cells.take(known)
    part.counts[cells], part.values[cells] = layer.counts[found], layer.values.take(found, axis=0)


def _starts_of(codes: np.ndarray) -> np.ndarray:
    return np.concatenate([(codes == BLANK).nonzero()[0], [len(codes)]])


def _grow_rows(old: CellStore, first: int, codes: np.ndarray, most: int) -> np.ndarray:
    """`_united` for the rows from `first` on that have these codes, and then cut to `most` cells each."""
    cells = _united(old, slice(first, first + codes.shape[1]), *_visited(codes))
    if old.lengths.max() + len(codes) <= most or np.diff(starts := _starts_of(cells[0])).max() - 1 <= most:
        return cells
    return np.hstack([_busiest(row, most) for row in np.split(cells, starts[1:-1], axis=1)])


def _busiest(cells: np.ndarray, most: int) -> np.ndarray:
    """A row's blank, and at most `most` of its other cells."""
    codes, counts, origin, _ = cells[:, 1:].view(np.uint32)
    # Among equally busy cells, those that already hold something come first. Then a scramble of the
    # code decides, since the code itself would favour one side of the first hyperplane.
    order = np.lexsort((codes * np.uint32(0x9E3779B1), origin == 0, ~counts))
    return cells[:, np.append(0, 1 + np.sort(order[:most]))]


def _visited(codes: np.ndarray) -> np.ndarray:
    """The cells that examples with these codes visit, laid out as a store's, and the arrivals in each."""
    visits = codes.T.astype(np.int32, order="C")
    top = int(codes.max()) + 1
    tally = np.zeros((len(visits), top if top <= 2 * len(codes) else 0), np.int32)
    if not tally.size:
        visits.sort()
    cells = np.empty((2, visits.size + len(visits) + 1), np.int32)
    return cells[:, : _count_runs(visits, tally, cells)]


def _united(old: CellStore, rows: slice, codes: np.ndarray, arrivals: np.ndarray) -> np.ndarray:
    """The code, count, origin and arrivals of each cell of these rows, once they have these cells too."""
    cells = np.empty((4, old.starts[rows.stop] - old.starts[rows.start] + len(codes)), np.int32)
    return cells[:, _unite(old.codes, old.counts, old.starts[rows.stop], codes, arrivals, cells) :]


@kernel
def _uncount(counts: np.ndarray, starts: np.ndarray, slots: np.ndarray, losses: np.ndarray) -> None:
    for i in range(len(slots) - 1, -1, -1):
        total = np.int64(0)
        for row in range(slots.shape[1]):
            cell = np.uint64(starts[row] + slots[i, row])
            total, counts[cell] = total + np.int64(counts[cell]), counts[cell] - 1
        losses[len(slots) - i] = 2 * total - slots.shape[1]


@kernel
def _count_runs(visits: np.ndarray, tally: np.ndarray, cells: np.ndarray) -> int:
    """Count the visits in `tally`, where it has a column for every code. Otherwise they must be sorted."""
    size, tallied = 0, visits.shape[1] if tally.shape[1] else 0
    for i in range(tallied):
        for row in range(len(visits)):  # innermost, so that no count waits for the one before
            tally[row, np.uint32(visits[row, i])] += 1
    for row in range(len(visits)):
        cells[0, np.uint64(size)], cells[1, np.uint64(size)] = code, run = BLANK, 0
        for i in range(tally.shape[1]):
            cells[0, np.uint64(size + 1)], cells[1, np.uint64(size + 1)] = i, tally[row, i]
            size += tally[row, i] > 0
        for i in range(visits.shape[1] - tallied):
            is_new, code = visits[row, i] != code, visits[row, i]
            size, run = size + is_new, 1 + run * (not is_new)
            cells[0, np.uint64(size)], cells[1, np.uint64(size)] = code, run
        size += 1
    return size


@kernel
def _unite(stored: Any, counts: Any, end: int, visited: Any, arrivals: Any, cells: np.ndarray) -> int:
    """Merge with no branches, from the back. A side that has reached a blank waits there for the other."""
    i, j, place = np.int64(end - 1), np.int64(len(visited) - 1), cells.shape[1]
    old, new = np.int64(stored[i]), np.int64(visited[j])
    while j >= 0:
        next_old, next_new = stored[i - 1], visited[j - 1]  # read early, so that no step waits for a load
        is_old, is_new, at = old >= new, new >= old, np.uint64(place := place - 1)
        origin, arrived = is_old * i, arrivals[np.uint64(is_new * j)]  # the first of either side is a blank
        count = counts[np.uint64(origin)] + np.uint64(arrived)
        cells[0, at], cells[1, at] = old if is_old else new, count if count < _FULL else _FULL
        cells[2, at], cells[3, at] = origin, arrived
        old, new, i, j = next_old if is_old else old, next_new if is_new else new, i - is_old, j - is_new
    return place


@kernel
def _find_slots(starts: Any, stored: Any, offset: int, found: Any, scratch: Any, slots: np.ndarray) -> None:
    """Look up the codes of the rows from `offset` on. `scratch` is zero before each row and after it."""
    count = found.shape[1]
    for row in range(len(found)):
        column = np.uint64(offset + row)
        first, span = starts[column], starts[offset + row + 1] - starts[column]
        top = stored[first + span - 1] + 1
        if top < len(scratch) and span < 8 * count:
            for slot in range(1, span):
                scratch[np.uint32(stored[np.uint64(first + slot)])] = slot
            for i in range(count):
                slots[i, column] = scratch[np.uint32(found[row, i] if found[row, i] < top else top)]
            for slot in range(1, span):
                scratch[np.uint32(stored[np.uint64(first + slot)])] = 0
            continue
        while span > 1:  # binary searches that advance together
            half = span // 2
            for i in range(count):
                scratch[i] += half * (stored[np.uint64(first + scratch[i] + half)] <= found[row, i])
            span -= half
        for i in range(count):
            slots[i, column] = scratch[i] if stored[first + scratch[i]] == found[row, i] else 0
            scratch[i] = 0
