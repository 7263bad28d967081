"""How the local solver holds its cells: as a few segments that are never altered, and whose sums add.

An update appends a segment for its batch, and forgetting appends one of negative weights. So a change costs
what its batch costs, and the model before it is the same segments without the last. Before each change, the
newest segments are joined until each is several times smaller than the one before.

A busy cell is *summed*: it has a scatter matrix, and a sum for each class. Any other cell *lists* its
examples, whose features are stored once for all rows, and is added up when it is read.
"""

import math
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from beyond_iid.sketch import discriminants
from beyond_iid.sketch.discriminants import BITS, MOST_SEGMENTS, PLACE, PLACE_BITS, workspace

_RATIO, _TINY = 8, 2**12  # segments of so few bytes wait to be joined until there is no room
_ALWAYS_LISTED = 256  # examples in a cell; more in a large model, where so many sums would fill memory
_RECENTLY_LISTED, _MOST_RECENT = 32, 1024  # a cell with so many of so few is busy in the whole model
_FADED = 1e-9  # a listed example is dropped once a half-life has taken its weight below this


class Segment(NamedTuple):
    """Some examples, listed or summed in each row's cells."""

    features: np.ndarray  # of each listed example
    labels: np.ndarray
    weights: np.ndarray  # negative for one that is forgotten
    entries: np.ndarray  # sorted: a cell's key, and the place of an example that it lists
    keys: np.ndarray  # sorted: the summed cells
    scatters: np.ndarray  # the triangle of each one's Σ w·xxᵀ
    starts: np.ndarray  # where each one's classes start in the next two arrays
    summed_labels: np.ndarray
    sums: np.ndarray  # a class's examples, Σ w, and then Σ w·x

    @classmethod
    def listing(
        cls, features: np.ndarray, labels: np.ndarray, weights: np.ndarray, codes: np.ndarray
    ) -> Self:
        """Examples with these codes, one in each row."""
        k, none = features.shape[1], np.zeros(0, np.int64)
        summed = none, np.zeros((0, k * (k + 1) // 2)), np.zeros(1, np.int64), none, np.zeros((0, k + 2))
        return cls(features, labels.astype(np.int64), weights, entries_of(codes), *summed)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, tuple(self)


class LocalCells(NamedTuple):
    """All cells of all rows."""

    depths: np.ndarray  # the bits of each row
    widths: np.ndarray  # how many of the features each row reads
    segments: tuple[Segment, ...]
    factors: np.ndarray  # what a half-life has left of each segment's weights

    def votes(self, features: np.ndarray, codes: np.ndarray, penalty: float, classes: int) -> np.ndarray:
        votes, queries = np.zeros((len(features), classes)), entries_of(codes)
        ballot, unused = (features, penalty, votes), self.segments[0][-4:]
        discriminants.read_cells(self._padded(), queries, workspace(classes), unused, ballot)
        return votes

    def could_be_learned(self, codes: np.ndarray, heaviest: float, classes: int) -> bool:
        """Whether the examples just forgotten, with these codes, may have been learned.

        They were if the deepest row lists a copy of each. Failing that, all their cells' sums are checked.
        """
        keys = codes | np.arange(len(self.depths)) << BITS
        if self._cancels(distinct(keys[:, self.depths.argmax()])):
            return True
        return discriminants.could_be_learned(self._padded(), distinct(keys), heaviest, workspace(classes))

    def counters(self, row: int) -> np.ndarray:
        """The examples in each cell of a row."""
        counts = np.zeros(2 ** self.depths[row])
        for part in self.segments:
            listed = part.entries[slice(*np.searchsorted(part.entries >> PLACE_BITS + BITS, [row, row + 1]))]
            keys = np.append(listed >> PLACE_BITS, np.repeat(part.keys, np.diff(part.starts)))
            examples = np.append(np.copysign(1, part.weights[listed & PLACE]), part.sums[:, 0])
            own = keys >> BITS == row
            np.add.at(counts, keys[own] % 2**BITS >> BITS - self.depths[row], examples[own])
        return counts

    def plus(self, segment: Segment, factor: float = 1.0) -> Self:
        return self._replace(segments=(*self.segments, segment), factors=np.append(self.factors, factor))

    def with_classes(self, places: np.ndarray) -> Self:
        """Class k becomes `places[k]`."""
        renamed = (
            part._replace(labels=places[part.labels], summed_labels=places[part.summed_labels])
            for part in self.segments
        )
        return self._replace(segments=tuple(renamed))

    def tidied(self, classes: int, examples: int, faded: bool) -> Self:
        """The same cells in fewer segments, with room for one more."""
        sizes, first = [part.nbytes for part in self.segments], len(self.segments) - 1
        if not sizes or (len(sizes) < MOST_SEGMENTS and sizes[-1] < _TINY):
            return self
        while first > 0 and (first >= MOST_SEGMENTS - 1 or _RATIO * sum(sizes[first:]) > sizes[first - 1]):
            first -= 1
        if first == len(sizes) - 1:
            return self
        few = min(_MOST_RECENT, examples / _RATIO)
        recent = first > 0 and sum(len(part.labels) for part in self.segments[first:]) < few
        return self.joined(first, classes, _RECENTLY_LISTED if recent else most_listed(examples), faded)

    def joined(self, first: int, classes: int, listed: int, faded: bool = False) -> Self:
        """The segments from `first` on as one, in which no cell lists more than `listed` examples."""
        parts = self._replace(segments=self.segments[first:], factors=self.factors[first:])
        older = self._replace(segments=self.segments[:first], factors=self.factors[:first])
        return older.plus(parts._as_one(classes, listed, faded))

    def _cancels(self, keys: np.ndarray) -> bool:
        """Whether these cells only list examples, and each forgotten one beside a learned copy."""
        listed = []
        for part, factor in zip(self.segments, self.factors, strict=True):
            if (part.keys.searchsorted(keys) < part.keys.searchsorted(keys + 1)).any():
                return False
            spans = self._spans(part.entries, keys).tolist()
            places = np.concatenate([part.entries[first:end] for first, end in spans]) & PLACE
            listed.append((part.features[places], part.labels[places], factor * part.weights[places]))
        features, labels, weights = map(np.concatenate, zip(*listed, strict=True))
        _cancel(features, labels, weights, kept := np.ones(len(labels), bool))
        return bool((weights[kept] > 0).all())

    def _as_one(self, classes: int, listed: int, faded: bool) -> Segment:
        parts = self.segments
        features, labels = (np.concatenate([part[field] for part in parts]) for field in range(2))
        weights = np.concatenate([part.weights * f for part, f in zip(parts, self.factors, strict=True)])
        entries = parts[0].entries
        if len(parts) > 1:
            offsets = accumulate(len(part.labels) for part in parts)
            entries = np.concatenate([entries, *map(np.add, (part.entries for part in parts[1:]), offsets)])
            entries.sort(kind="stable")
        # A cell of more than `listed` entries holds one of these.
        tried = distinct(self._cell_of(entries[listed :: listed + 1] >> PLACE_BITS))
        busy = tried[np.diff(self._spans(entries, tried))[:, 0] > listed]
        keys = distinct(np.concatenate([busy, *(self._cell_of(part.keys) for part in parts)]))
        if len(keys):
            lengths = np.diff(self._spans(entries, keys).ravel(), prepend=0, append=len(entries))
            entries = entries[np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)]
        first, end = entries.searchsorted((self.depths.argmax() + np.arange(2)) << (BITS + PLACE_BITS))
        kept = np.full(len(labels), end - first == len(labels))  # the deepest row usually lists all
        if not kept.all():
            kept[entries & PLACE] = True
        kept &= np.abs(weights) >= faded * _FADED
        _cancel(features, labels, weights, kept)
        if not kept.all():
            entries = entries[kept[entries & PLACE]]
            entries -= np.cumsum(~kept)[entries & PLACE]
        return Segment(features[kept], labels[kept], weights[kept], entries, keys, *self._sums(keys, classes))

    def _sums(self, keys: np.ndarray, classes: int) -> tuple[np.ndarray, ...]:
        like, most = self.segments[0], len(keys) * classes
        scatters, starts = np.zeros((len(keys), like.scatters.shape[1])), np.zeros(len(keys) + 1, np.int64)
        labels, sums = np.zeros(most, np.int64), np.zeros((most, like.sums.shape[1]))
        if len(keys):
            summed, no_ballot = (scatters, starts, labels, sums), (like.features, 0.0, sums[:0])
            discriminants.read_cells(
                self._padded(), keys << PLACE_BITS, workspace(classes), summed, no_ballot
            )
        return scatters, starts, labels[: starts[-1]].copy(), sums[: starts[-1]].copy()

    def _cell_of(self, keys: np.ndarray) -> np.ndarray:
        """The first key of each key's cell. They differ where a row has lost depth."""
        return keys & -(1 << BITS - self.depths)[keys >> BITS]

    def _spans(self, entries: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Where the entries of these cells start and end. The key after the last would overflow an entry."""
        ends = keys + (1 << BITS - self.depths)[keys >> BITS]
        return entries.searchsorted((np.column_stack([keys, ends]) - 1) << PLACE_BITS | PLACE)

    def _padded(self) -> Self:
        """Always as many segments, so that a kernel is compiled once. It reads those that have a factor."""
        return self._replace(segments=(self.segments * MOST_SEGMENTS)[:MOST_SEGMENTS])


def most_listed(examples: int) -> int:
    """How many examples a cell may list, in a model of so many."""
    return max(_ALWAYS_LISTED, 2 * math.isqrt(examples))


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` by sorting, which is several times as fast as its hashing."""
    values = np.sort(values, axis=None)
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def entries_of(codes: np.ndarray) -> np.ndarray:
    """The sorted entries of examples with these codes, each of which is as deep as its row."""
    entries = np.left_shift(codes.T, PLACE_BITS, dtype=np.int64, order="C")
    entries |= np.arange(len(codes))
    entries |= np.arange(len(entries))[:, None] << BITS + PLACE_BITS
    entries.sort()
    return entries.reshape(-1)


def _unpickled(*arrays: np.ndarray) -> Segment:
    """joblib maps large arrays read-only, and a kernel needs every segment to have one type."""
    return Segment(*(np.require(array, requirements=["W", "E"]) for array in arrays))


def _cancel(features: np.ndarray, labels: np.ndarray, weights: np.ndarray, kept: np.ndarray) -> None:
    """Strike from `kept` each forgotten example, together with a learned one that is its copy."""
    forgotten = kept & (weights < 0)
    if not forgotten.any():
        return
    marks = features.sum(axis=1, dtype=float)
    waiting: dict[tuple[bytes, int, float], list[int]] = {}
    for place in np.flatnonzero(kept & np.isin(marks, marks[forgotten])).tolist():
        example = features[place].tobytes(), labels[place]
        if opposite := waiting.get((*example, -weights[place])):
            kept[[place, opposite.pop()]] = False
        else:
            waiting.setdefault((*example, weights[place]), []).append(place)
