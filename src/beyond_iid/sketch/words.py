"""What the local solver adds for wide sparse input such as text, most of which 64 features cannot hold.

Each class keeps the total of every column, and these give the scores of complement naive Bayes (Rennie, Shih,
Teevan and Karger, 2003): a word speaks for a class as far as it is rare in the other classes. An entry counts
for at most 1, and each example is scaled to a length of 1, so counts and stray large columns do no harm. A
negative entry counts as another word than a positive one.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, issparse

from beyond_iid.sketch.learner import NOT_LEARNED
from beyond_iid.sketch.segments import distinct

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
        rows, words, values = self._entries(X)
        keys, totals = _summed(words << _LABEL_BITS | labels[rows], weights[rows] * values)
        sizes = self.sizes + np.bincount(keys & _LABEL, totals, len(self.sizes))
        new = self._replace(
            sizes=sizes, keys=(*self.keys, keys), totals=(*self.totals, totals), factors=(*self.factors, 1.0)
        )
        after = (before := self._of(used := distinct(words))).copy()
        after[np.searchsorted(used, keys >> _LABEL_BITS), keys & _LABEL] += totals
        if weights.sum() < 0 and (after < _UNSEEN * weights.sum()).any():
            raise ValueError(NOT_LEARNED)
        gained = np.sum(after.sum(axis=1) > _UNSEEN) - np.sum(before.sum(axis=1) > _UNSEEN)
        first = len(self.keys)
        while first and _RATIO * sum(map(len, new.keys[first:])) >= len(new.keys[first - 1]):
            first -= 1
        return new._replace(vocabulary=self.vocabulary + int(gained)).joined(first)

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
        keys = np.concatenate(self.keys[first:]) % 2 ** (self.bits + _LABEL_BITS)
        keys, summed = _summed(keys, np.concatenate(totals))
        return self._replace(
            keys=(*self.keys[:first], keys),
            totals=(*self.totals[:first], summed),
            factors=(*self.factors[:first], 1.0),
            vocabulary=self.vocabulary if first else len(distinct(keys >> _LABEL_BITS)),
        )

    def fits(self, classes: int) -> bool:
        """Whether the arrays belong together, in a model of so many classes."""
        parts = zip(self.keys, self.totals, self.factors, strict=True)
        return self.sizes.shape == (classes,) and all(
            keys.dtype == np.int64 and keys.shape == totals.shape and (keys & _LABEL < classes).all()
            for keys, totals, _ in parts
        )

    def blended(self, scores: np.ndarray, X: Any, tabular: bool) -> np.ndarray:
        """The cells' scores with those of the words. Only the words that the queries use are read."""
        rows, words, values = self._entries(X)
        used, places = np.unique(words, return_inverse=True)
        own = self._of(used)
        everywhere = own.sum(axis=1, keepdims=True)
        elsewhere = np.maximum(everywhere - own, 0) + _SMOOTHING
        size = np.maximum(self.sizes.sum() - self.sizes, 0) + _SMOOTHING * max(1, self.vocabulary)
        shape = len(scores), len(used)
        queries = csr_array((values, places, np.searchsorted(rows, np.arange(len(scores) + 1))), shape)
        against = queries @ (np.log(elsewhere / size) * (everywhere > _UNSEEN))
        of_cells, of_words = _FOR_TABLES if tabular else _FOR_TEXT
        return of_cells * scores - of_words * (against - against.min(axis=1, keepdims=True))

    def _of(self, words: np.ndarray) -> np.ndarray:
        """The totals of these words, as words × classes."""
        found = np.zeros((len(words), len(self.sizes)))
        for keys, totals, factor in zip(self.keys, self.totals, self.factors, strict=True):
            starts, ends = np.searchsorted(keys, [words << _LABEL_BITS, words + 1 << _LABEL_BITS])
            owners = np.repeat(np.arange(len(words)), ends - starts)
            places = np.arange(len(owners)) + (ends - np.cumsum(ends - starts))[owners]
            np.add.at(found, (owners, keys[places] & _LABEL), factor * totals[places])
        return found

    def _entries(self, X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The example, the word and the scaled size of each entry."""
        X = X if issparse(X) else csr_array(X)
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        values = np.minimum(np.abs(X.data, dtype=float), 1)
        lengths = np.maximum(np.sqrt(np.bincount(rows, values**2)), 1e-150)
        words = (X.indices + np.where(X.data < 0, X.shape[1], 0)) % 2**self.bits
        return rows, words, np.rint(_GRID * values / lengths[rows]) / _GRID


def _summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key once, with its total, unless that comes to nothing."""
    keys, places = np.unique(keys, return_inverse=True)
    totals = np.bincount(places, values, len(keys))
    kept = np.abs(totals) > _UNSEEN
    return keys[kept], totals[kept]
