"""What the local solver adds for wide sparse input such as text, most of which 64 features cannot hold.

Each class keeps the total of every column, and these give the scores of complement naive Bayes (Rennie, Shih,
Teevan and Karger, 2003): a word speaks for a class as far as it is rare in the other classes. An entry counts
for at most 1, and each example is scaled to a length of 1, so counts and stray large columns do no harm. A
negative entry counts as another word than a positive one.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from beyond_iid.native.jit import kernel
from beyond_iid.sketch.discriminants import search
from beyond_iid.sketch.learner import NOT_LEARNED

_NARROWEST, _DENSEST = 256, 0.05
_GRID = 2.0**20  # entries are rounded to it, so that their totals are exact
_LABEL_BITS, _RATIO = 20, 8
_LABEL = 2**_LABEL_BITS - 1
_SMOOTHING, _UNSEEN = 0.1, 1e-9  # forgetting can leave a trace of a word in rounding
# The weights of the cells' log probabilities and of the words', chosen on validation rows.
_FOR_TEXT, _FOR_TABLES = (0.5, 5.0), (1.0, 1.0)


def is_wide_and_sparse(X: Any) -> bool:
    if X.shape[1] <= _NARROWEST:
        return False
    return (X.count_nonzero() if issparse(X) else np.count_nonzero(X)) < _DENSEST * X.shape[0] * X.shape[1]


def is_tabular(X: Any) -> bool:
    """Whether over a third of the entries are in columns that most examples fill, unlike words."""
    uses = np.bincount(X.nonzero()[1])
    return bool(X.shape[0] > 1 and 3 * uses[2 * uses > X.shape[0]].sum() > uses.sum())


class WordTotals(NamedTuple):
    """Each class's total of each word, as a few parts that add and are never altered, like the segments."""

    sizes: np.ndarray  # each class's total of all words
    keys: tuple[np.ndarray, ...] = ()  # of each part: a word followed by a label, sorted by the word
    totals: tuple[np.ndarray, ...] = ()
    factors: tuple[float, ...] = ()  # what a half-life has left of each part
    vocabulary: int = 0
    bits: int = 40  # words that agree in so many last bits share their totals

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self.keys + self.totals)

    def scaled(self, factor: float) -> Self:
        return self._replace(sizes=factor * self.sizes, factors=tuple(factor * f for f in self.factors))

    def with_classes(self, places: np.ndarray, sizes: np.ndarray) -> Self:
        return self._replace(sizes=sizes, keys=tuple(k & ~_LABEL | places[k & _LABEL] for k in self.keys))

    def plus(self, X: Any, labels: np.ndarray, weights: np.ndarray) -> Self:
        """With these examples. Negative weights forget them, and must leave no total below zero."""
        starts, words, values = self._entries(X)
        keys = words << _LABEL_BITS | labels.repeat(lengths := starts[1:] - starts[:-1])
        keys, totals = _summed(keys, values * weights.repeat(lengths))
        is_new = np.diff(keys >> _LABEL_BITS, prepend=-1) > 0
        own, each = self._of(keys[is_new] >> _LABEL_BITS), np.ones(len(self.sizes))
        before = np.count_nonzero(own @ each > _UNSEEN)
        own[is_new.cumsum() - 1, keys & _LABEL] += totals
        if weights.sum() < 0 and own.min(initial=0) < _UNSEEN * weights.sum():
            raise ValueError(NOT_LEARNED)
        sizes = self.sizes + np.bincount(keys & _LABEL, totals, len(self.sizes))
        parts = (*self.keys, keys), (*self.totals, totals), (*self.factors, 1.0)
        vocabulary = self.vocabulary + int(np.count_nonzero(own @ each > _UNSEEN) - before)
        first = len(self.keys)
        while first and _RATIO * sum(map(len, parts[0][first:])) >= len(self.keys[first - 1]):
            first -= 1
        new = type(self)(sizes, *parts, vocabulary, self.bits)
        return new.joined(first) if first < len(self.keys) else new

    def merged(self, other: Self) -> Self:
        parts = self.keys + other.keys, self.totals + other.totals, self.factors + other.factors
        return type(self)(self.sizes + other.sizes, *parts, 0, min(self.bits, other.bits)).joined(0)

    def within(self, most_bytes: float) -> Self:
        """Words share their totals, as far as they must to take no more."""
        words = self
        while words.nbytes > most_bytes and words.bits:
            largest = max(int(keys.max(initial=0)) for keys in words.keys) >> _LABEL_BITS
            words = words._replace(bits=max(0, largest.bit_length() - 1)).joined(0)
        return words

    def joined(self, first: int) -> Self:
        """The parts from `first` on as one."""
        if not self.keys:
            return self
        totals = [
            part * factor for part, factor in zip(self.totals[first:], self.factors[first:], strict=True)
        ]
        keys = np.concatenate(self.keys[first:]) & 2 ** (self.bits + _LABEL_BITS) - 1
        keys, summed = _summed(keys, np.concatenate(totals))
        vocabulary = self.vocabulary if first else np.count_nonzero(np.diff(keys >> _LABEL_BITS, prepend=-1))
        parts = (*self.keys[:first], keys), (*self.totals[:first], summed), (*self.factors[:first], 1.0)
        return type(self)(self.sizes, *parts, int(vocabulary), self.bits)

    def fits(self, classes: int) -> bool:
        """Whether the arrays belong together, in a model of so many classes."""
        parts = zip(self.keys, self.totals, self.factors, strict=True)
        return self.sizes.shape == (classes,) and all(
            keys.dtype == np.int64 and keys.shape == totals.shape and (keys & _LABEL < classes).all()
            for keys, totals, _ in parts
        )

    def blended(self, scores: np.ndarray, X: Any, tabular: bool) -> np.ndarray:
        """The cells' scores with those of the words. Only the words that the queries use are read."""
        starts, words, values = self._entries(X)
        used, places = np.unique(words, return_inverse=True)
        own = self._of(used)
        everywhere = own.sum(axis=1, keepdims=True)
        elsewhere = np.maximum(everywhere - own, 0) + _SMOOTHING
        size = np.maximum(self.sizes.sum() - self.sizes, 0) + _SMOOTHING * max(1, self.vocabulary)
        queries = csr_array((values, places, starts), (len(scores), len(used)))
        against = queries @ (np.log(elsewhere / size) * (everywhere > _UNSEEN))
        of_cells, of_words = _FOR_TABLES if tabular else _FOR_TEXT
        return of_cells * scores - of_words * (against - against.min(axis=1, keepdims=True))

    def _of(self, words: np.ndarray) -> np.ndarray:
        """The totals of these sorted words, as words × classes."""
        found = np.zeros((len(words), len(self.sizes)))
        for part in zip(self.keys, self.totals, self.factors, strict=True):
            _add_totals(*part, words, found)
        return found

    def _entries(self, X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each example's entries start, and the word and the scaled size of each entry."""
        X = X if issparse(X) else csr_array(X)
        starts, words, values = X.indptr.astype(np.int64), X.indices.astype(np.int64), X.data.astype(float)
        _scale(starts, words, values, X.shape[1])
        return starts, words & 2**self.bits - 1, values


def _summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key once, with its total, unless that comes to nothing."""
    once, totals = np.empty_like(keys), np.zeros(len(keys))
    if keys.max(initial=0) >> 63 - (bits := len(keys).bit_length()):
        order = keys.argsort(kind="stable")
    else:  # the same order, four times as fast
        order = np.sort(keys << bits | np.arange(len(keys))) & 2**bits - 1
    _sum_runs(keys, values, order, once, totals)
    kept = np.abs(totals) > _UNSEEN
    return once[kept], totals[kept]


@kernel
def _sum_runs(keys: np.ndarray, values: np.ndarray, order: np.ndarray, once: Any, totals: Any) -> None:
    place, last = -1, -1
    for i in order:
        place, last = place + (keys[i] != last), keys[i]
        once[place] = last
        totals[place] += values[i]


@kernel
def _scale(starts: np.ndarray, words: np.ndarray, values: np.ndarray, width: int) -> None:
    for i in range(len(starts) - 1):
        square = 1e-300
        for entry in range(starts[i], starts[i + 1]):
            words[entry] += width * (values[entry] < 0)
            values[entry] = min(abs(values[entry]), 1.0)
            square += values[entry] * values[entry]
        for entry in range(starts[i], starts[i + 1]):
            values[entry] = np.rint(_GRID * values[entry] / np.sqrt(square)) / _GRID


@kernel
def _add_totals(
    keys: np.ndarray, totals: np.ndarray, factor: float, words: np.ndarray, found: np.ndarray
) -> None:
    place = 0
    for i in range(len(words)):
        place = search(keys, place, words[i] << _LABEL_BITS)
        while place < len(keys) and keys[place] >> _LABEL_BITS == words[i]:
            found[i, keys[place] & _LABEL] += factor * totals[place]
            place += 1
