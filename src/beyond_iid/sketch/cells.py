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
_DIRECT = 64  # a map from code to slot beats a search while it has this many entries an example
_LARGE, LAYER_RATIO = 2**15, 4  # cells beyond which a store takes layers, and how much smaller a layer stays
_BOOKKEEPING = 12  # bytes of a cell's code, counter and drift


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
        return np.diff(self.starts) + (self.under.lengths if self.under else 0)

    @cached_property
    def squares(self) -> float:
        """Σ count² over the cells. A layer is given it, when it is made."""
        return float(np.einsum("i,i->", self.counts, self.counts, dtype=float))

    @cached_property
    def largest(self) -> float:
        """The size of the largest value in any layer, once trained."""
        return float(np.max([-self.values.min(), self.values.max(), self.under.largest if self.under else 0]))

    def dwarfs(self, codes: np.ndarray) -> bool:
        """Whether examples with these codes visit only a small part of a large store."""
        return bool(self.lengths.sum() > max(_LARGE, 2 * LAYER_RATIO * codes.size))

    def joined(self, ratio: float = np.inf) -> "CellStore":
        """The same cells, where each layer is over `ratio` times the size of the next."""
        if (under := self.under) is None or len(under.codes) > ratio * len(self.codes):
            return self
        starts, (codes, origin, arrivals) = _united(under.starts, under.codes, self.starts, self.codes)
        counts, values, own = under.counts[origin], under.values.take(origin, axis=0), arrivals.nonzero()[0]
        store = CellStore(starts, codes.copy(), counts, np.zeros(len(codes), np.float32), values, under.under)
        counts[own], store.drift[own], values[own] = self.counts, self.drift, self.values
        vars(store)["squares"] = self.squares
        return store.joined(ratio)

    def slots(self, codes: np.ndarray, threads: int = 1) -> np.ndarray:
        """The slots of examples with these codes. Both have shape (examples, rows)."""
        slots = np.empty(codes.shape, slot_type(int(self.lengths.max())))

        def work(rows: slice) -> None:
            found = codes[:, rows].T.astype(np.int32, order="C")
            scratch = np.zeros(_DIRECT * len(codes) + 1, np.int32)
            _find_slots(self.starts[rows.start : rows.stop + 1], self.codes, found, scratch)
            slots[:, rows] = found.astype(slots.dtype).T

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
    origin: np.ndarray  # each cell's index in the old sketch, or that of the blank which stood for it
    arrivals: np.ndarray  # new examples in each cell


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
    starts = np.cumsum(np.concatenate([[0], *(lengths for lengths, _ in blocks)]), dtype=np.int64)
    cells, origin, arrivals = (np.concatenate([found[part] for _, found in blocks]) for part in range(3))
    del blocks
    counts = old.counts[origin]
    counts += np.minimum(arrivals.view(np.uint32), ~counts)  # a full counter stays full
    return Growth(zero_store(starts, cells, counts, outputs), old, origin, arrivals)


def new_layer(store: CellStore, codes: np.ndarray, outputs: int) -> Growth:
    """As `grow`, but with only the cells that the examples visit, over the old store."""
    visited = grow(empty_store(store.n_rows, outputs), codes, outputs, len(codes)).store
    old, arrivals = zero_store(visited.starts, visited.codes, 0 * visited.counts, outputs), visited.counts
    _look_up(store, codes, old, old.slots(codes) + old.starts[:-1])
    counts = old.counts + np.minimum(arrivals, ~old.counts)
    layer = replace(visited, counts=counts, under=store)
    vars(layer)["squares"] = store.squares + (layer.squares - old.squares)
    return Growth(layer, old, np.arange(len(counts)), arrivals)


def _look_up(layer: CellStore, codes: np.ndarray, part: CellStore, cells: np.ndarray) -> None:
    """Give these cells of `part`, which have these codes, their counts and values in the newest layer."""
    if layer.under:
        _look_up(layer.under, codes, part, cells)
    known = np.flatnonzero((slots := layer.slots(codes)) > 0)
    found, cells = (slots + layer.starts[:-1]).take(known), cells.take(known)
    part.counts[cells], part.values[cells] = layer.counts[found], layer.values.take(found, axis=0)


def _grow_rows(old: CellStore, first: int, codes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """For some rows from `first` on: their new lengths, and the code, origin and arrivals of each cell."""
    visits = codes.T.astype(np.int32, order="C")
    visits.sort()
    starts = old.starts[first : first + len(visits) + 1]
    bounds, cells = _united(starts, old.codes, len(codes) * np.arange(len(starts)), visits.ravel())
    if (lengths := np.diff(bounds)).max() - 1 <= most:
        return lengths, cells.copy()
    rows = zip(np.split(cells, bounds[1:-1], axis=1), starts[:-1], strict=True)
    return np.minimum(lengths, most + 1), np.hstack([_busiest(old, row, blank, most) for row, blank in rows])


def _busiest(old: CellStore, cells: np.ndarray, first: int, most: int) -> np.ndarray:
    """A row's blank, which was the old cell `first`, and at most `most` of its other cells."""
    if cells.shape[1] - 1 <= most:
        return cells
    _, origin, arrivals = cells[:, 1:]
    # Among equally busy cells, those that already hold something come first. Then a scramble of the
    # code decides, since the code itself would favour one side of the first hyperplane.
    lots = cells[0, 1:].astype(np.uint32) * np.uint32(0x9E3779B1)
    order = np.lexsort((lots, origin == first, -(old.counts[origin].astype(np.int64) + arrivals)))
    return cells[:, np.append(0, 1 + np.sort(order[:most]))]


def _united(starts: np.ndarray, stored: np.ndarray, firsts: np.ndarray, visits: np.ndarray) -> Any:
    """Merge each row's stored codes and sorted visits. Return starts, and codes, origins and arrivals."""
    bounds, cells = 0 * starts, np.empty((3, starts[-1] - starts[0] + len(visits)), np.int32)
    _unite((starts, stored), (firsts, visits), bounds, cells)
    return bounds, cells[:, : bounds[-1]]


@kernel
def _unite(old: Any, new: Any, bounds: np.ndarray, cells: np.ndarray) -> None:
    (starts, stored), (firsts, visits), size = old, new, 0
    for row in range(len(starts) - 1):
        i, stop, j, end = starts[row], starts[row + 1], firsts[row], firsts[row + 1]
        while i < stop or j < end:
            is_old = j == end or (i < stop and stored[i] <= visits[j])
            code, before = stored[i] if is_old else visits[j], j
            while j < end and visits[j] == code:
                j += 1
            cells[0, size], cells[1, size], cells[2, size] = code, i if is_old else starts[row], j - before
            i, size = i + is_old, size + 1
        bounds[row + 1] = size


@kernel
def _find_slots(starts: np.ndarray, stored: np.ndarray, found: np.ndarray, scratch: np.ndarray) -> None:
    """Replace each row's codes by their slots. `scratch` is zero before each row and after it."""
    count = found.shape[1]
    for row in range(len(found)):
        first, span = starts[row], starts[row + 1] - starts[row]
        top = stored[first + span - 1] + 1
        if top < len(scratch) and span < 4 * count:
            for slot in range(1, span):
                scratch[stored[first + slot]] = slot
            for i in range(count):
                found[row, i] = scratch[np.uint32(found[row, i] if found[row, i] < top else top)]
            for slot in range(1, span):
                scratch[stored[first + slot]] = 0
            continue
        while span > 1:  # binary searches that advance together
            half = span // 2
            for i in range(count):
                scratch[i] += half * (stored[np.uint64(first + scratch[i] + half)] <= found[row, i])
            span -= half
        for i in range(count):
            found[row, i] = scratch[i] if stored[first + scratch[i]] == found[row, i] else 0
            scratch[i] = 0
