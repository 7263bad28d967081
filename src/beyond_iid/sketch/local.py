"""The local solver: a linear discriminant in each cell, and a vote among rows of many depths.

A shallow row has few cells, which see many examples and so average away noise. A deep row follows fine
detail where examples are dense, and is silent elsewhere. `discriminants` has the mathematics, `segments` the
storage, and `features` the input map.
"""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from beyond_iid._support.arguments import require_memory
from beyond_iid.sketch.discriminants import BITS, PLACE
from beyond_iid.sketch.examples import in_settled_order
from beyond_iid.sketch.features import MOST_FEATURES, FeatureMap, commonest_columns, fit_features
from beyond_iid.sketch.hasher import Hasher
from beyond_iid.sketch.hashes import AxisHash, SimHash
from beyond_iid.sketch.layout import family_for, sample_of
from beyond_iid.sketch.learner import NOT_LEARNED, AdditiveLearner, TrainingData, as_scores
from beyond_iid.sketch.parameters import Parameters, is_auto
from beyond_iid.sketch.segments import LocalCells, Segment, most_listed
from beyond_iid.sketch.words import WordTotals, is_tabular, is_wide_and_sparse

# The bits of each row, over and over. The first few already span the range.
_DEPTHS = (7, 4, 10, 13, 0, 16, 5, 9, 20, 3, 8, 12, 15, 6, 2, 18, 11, 5, 8, 14, 4, 9, 17, 7)
_DEEP, _DEEP_WIDTH = 13, 32  # from so many bits on, a row reads only so many principal components
_PENALTY = 0.03
_POWER, _FLOOR = 1.8, 1e-4  # of the mean posterior, which alone is too unsure
_MISSING_PRIOR = 0.28  # a cell takes a class's weight to the power 0.4, and 1 − 0.4·_POWER is lacking
_SAMPLE = 5000
_FEW, _ENOUGH = 50, 500  # a map from under _FEW examples is made again as they double, until it has _ENOUGH
_HEAVIEST = 1e9  # beyond it, the rounding of a cell's sums could outweigh the penalty
_TOO_HEAVY = "a sample_weight is over 1e9 times the mean of the first weights; call fit to start afresh"
_BLOCK = 2**16  # examples that are learned at a time
_QUERIES = 2**14  # and that are read at a time; those in one cell share its factorisation


@dataclass(frozen=True, eq=False)
class LocalLearner(AdditiveLearner):
    """Sums in the cells of rows of many depths."""

    solver = "local"

    input_map: FeatureMap
    hasher: Hasher
    family: SimHash | AxisHash
    seed: int
    unit: float  # the sample weight that counts as one example
    cells: LocalCells
    tallies: np.ndarray  # each class's examples, and their weight
    words: WordTotals | None = None  # for wide sparse input
    tabular: bool = False  # whether such input is a table with dummies, and not text
    penalty: float = _PENALTY
    faded: bool = False  # whether a half-life has ever applied
    held: TrainingData | None = None  # all the examples, while the input map is still to be made again
    mapped_from: int = 0  # how many of them it was made from

    @classmethod
    def start(
        cls, parameters: Parameters, data: TrainingData, classes: int | None, seed: int, enough: int = _FEW
    ) -> Self:
        """The input map is provisional, unless there are `enough` examples."""
        rng, count = np.random.default_rng(seed), len(data.targets)
        input_map, features = _fit_map(parameters, data, rng)
        family = _family(parameters, features)
        hasher = family.draw(input_map.n_outputs, parameters.rows, 2**BITS, rng)
        depths = np.resize(_DEPTHS, parameters.rows)
        widths = np.full(len(depths), input_map.n_outputs)
        if input_map.n_outputs < data.X.shape[1]:
            widths[depths >= _DEEP] = min(_DEEP_WIDTH, input_map.n_outputs)
        unit = 2.0 ** round(math.log2(data.weights.mean()))
        cells = LocalCells(depths, widths, (), np.zeros(0))
        words = WordTotals(np.zeros(classes or 0)) if len(input_map.chosen) else None
        tallies, tabular = np.zeros((classes or 0, 2)), words is not None and is_tabular(data.X)
        empty = cls(input_map, hasher, family, seed, unit, cells, tallies, words, tabular, mapped_from=count)
        return replace(empty.learned(parameters, data), held=_sparse(data) if count < enough else None)

    def learned(self, parameters: Parameters, data: TrainingData) -> Self:
        held = (held := self.held) and _joined(held, _sparse(data))
        if held is not None and len(held.targets) >= self._next_map:
            parameters = replace(parameters, n_rows=self.hasher.n_rows)
            return self.start(parameters, held, len(self.tallies), self.seed, _ENOUGH)
        learner = self._added(parameters, data, 1)
        return learner if held is None else replace(learner, held=held)

    def sure_room(self, parameters: Parameters) -> int:
        """Until a provisional map is made again. What cannot shrink must fit with ease in `max_memory`."""
        least = self._cell_bytes * self.hasher.n_rows + (self.nbytes if self.held else 0)
        fades = self.faded or parameters.half_life  # joining batches would change when faded examples go
        if fades or self.unit * _HEAVIEST < 1 or 8 * least > parameters.max_memory:
            return 0
        return PLACE if self.held is None else self._next_map - len(self.held.targets) - 1

    def forgotten(self, parameters: Parameters, data: TrainingData) -> Self:
        if self.faded or parameters.half_life is not None:
            raise ValueError("cannot forget with a half_life, as the examples' ages are not known")
        return replace(self._added(parameters, data, -1), held=None)

    def merged(self, parameters: Parameters, other: Self) -> Self:
        if (held := other.held) and not other.faded:
            return self.learned(parameters, held)
        alike = self.hasher.n_rows == other.hasher.n_rows and type(self.family) is type(other.family)
        if (held := self.held) and not self.faded and other.examples and alike:
            return other.learned(parameters, held)
        self.require_same_hashes(other)
        if not other.examples:
            return self
        share, depths = other.unit / self.unit, np.minimum(self.cells.depths, other.cells.depths)
        if share > _HEAVIEST:
            raise ValueError(_TOO_HEAVY)
        theirs = other.cells.joined(0, len(self.tallies), most_listed(other.examples), other.faded)
        cells = self._tidied().cells.plus(theirs.segments[0], share)._replace(depths=depths)
        if not np.array_equal(self.cells.depths, other.cells.depths):
            cells = cells.joined(0, len(self.tallies), 0)
        tallies, faded = self.tallies + other.tallies * [1, share], self.faded or other.faded
        words = self.words and other.words and self.words.merged(other.words.scaled(share))
        merged = replace(self, cells=cells, tallies=tallies, words=words, faded=faded, held=None)
        return merged._within(parameters)

    def fix_map(self) -> None:
        vars(self)["held"] = None

    def erased(self) -> Self:
        signed = [array for part in self.cells.segments for array in (part.weights, part.sums[:, 0])]
        if not any((array < 0).any() for array in (*signed, *(self.words.totals if self.words else ()))):
            return self
        cells = self.cells.joined(0, len(self.tallies), PLACE)
        return replace(self, cells=cells, words=self.words and self.words.joined(0))

    def emptied(self) -> Self:
        cells = self.cells._replace(segments=(), factors=np.zeros(0))
        words = self.words and WordTotals(np.zeros(0))
        return replace(self, cells=cells, tallies=np.zeros((0, 2)), words=words, faded=False, held=None)

    def with_classes(self, places: np.ndarray, classes: int) -> Self:
        if classes == len(places):
            return self
        if not classes:
            return self.emptied()
        moves, held = (np.arange(classes)[:, None] == places).astype(float), self.held
        words = self.words and self.words.with_classes(places.clip(0), moves @ self.words.sizes)
        if held is not None:
            held = held._replace(targets=places[held.targets.astype(int)].astype(float))
        # The sums of a dropped class come to zero, so they can stand under any label until they cancel.
        cells = self.cells.with_classes(places.clip(0))
        return replace(self, cells=cells, tallies=moves @ self.tallies, words=words, held=held)

    def before_change(self) -> tuple[Self, Any]:
        tidy = self._tidied()
        return tidy, tidy if tidy.held is None else replace(tidy, held=None)

    def bytes_beside(self, previous: Any) -> int:
        own = set(map(id, self._arrays()))
        return sum(array.nbytes for array in previous._arrays() if id(array) not in own)

    def scores(self, X: Any) -> np.ndarray:
        features = self.input_map(X)
        codes = self.hasher(features, 1, self.cells.depths)
        votes = self.cells.votes(features, codes, self.penalty, len(self.tallies))
        shares = votes / np.maximum(votes.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        scores = _POWER * np.log(shares + _FLOOR * (self.members > 0) + _FLOOR**4)
        scores = scores if self.words is None else self.words.blended(scores, X, self.tabular)
        return as_scores(_with_prior(scores, _MISSING_PRIOR * np.log1p(self.class_totals)))

    def prepare_to_read(self, X: Any, threads: int) -> int:
        return min(-(-X.shape[0] // threads), _QUERIES, 2**22 // self.hasher.n_rows)

    def codes(self, X: Any, threads: int) -> np.ndarray:
        return self.hasher(self.input_map(X), threads) >> (BITS - self.cells.depths).astype(np.uint32)

    def counters(self, rows: np.ndarray) -> np.ndarray:
        require_memory(f"a dense copy of {len(rows)} rows", 8.0 * len(rows) * 2**BITS)
        counts = np.zeros((len(rows), 2**BITS), np.int64)
        for place, row in enumerate(rows):
            counts[place, : 2 ** self.cells.depths[row]] = self.cells.counters(row)
        return counts

    @property
    def members(self) -> np.ndarray:
        return self.tallies[:, 0]

    @property
    def class_totals(self) -> np.ndarray:
        return np.maximum(self.tallies[:, 1], self.members > 0)

    @property
    def examples(self) -> int:
        return int(self.members.sum())

    @property
    def n_parameters(self) -> int:
        return sum(part.features.size + part.scatters.size + part.sums.size for part in self.cells.segments)

    @property
    def nbytes(self) -> int:
        rows = (held.X.data, held.X.indices, held.X.indptr) if (held := self.held) else ()
        return sum(array.nbytes for array in (*self._arrays(), *rows))

    @property
    def _next_map(self) -> int:
        """From how many examples a provisional input map is made again."""
        return min(2 * self.mapped_from, _ENOUGH)

    @property
    def _cell_bytes(self) -> float:
        k = self.input_map.n_outputs
        return 8.0 * (k * (k + 1) // 2 + len(self.tallies) * (k + 3) + 2)

    def _arrays(self) -> list[np.ndarray]:
        words = self.words.keys + self.words.totals if self.words else ()
        return [*(array for part in self.cells.segments for array in part), *words]

    def _tidied(self) -> Self:
        cells = self.cells.tidied(len(self.tallies), self.examples, self.faded)
        return self if cells is self.cells else replace(self, cells=cells)

    def _added(self, parameters: Parameters, data: TrainingData, sign: int) -> Self:
        """With these examples, or at `sign` −1 without them. A block takes a small part of the memory."""
        if data.weights.max() > _HEAVIEST * self.unit:
            raise ValueError(_TOO_HEAVY)
        listed = 8 * self.hasher.n_rows + 4 * self.input_map.n_outputs + 16
        size = max(1, min(int(min(parameters.max_memory / 8, 2**26) // listed), _BLOCK))
        penalty = _PENALTY if is_auto(parameters.penalty) else float(parameters.penalty)
        learner = self if penalty == self.penalty else replace(self, penalty=penalty)
        for first in range(0, len(data.targets), size):
            block = data if len(data.targets) <= size else data.take(slice(first, first + size))
            learner = learner._tidied()._with_segment(parameters, block, sign)._within(parameters)
        return learner

    def _with_segment(self, parameters: Parameters, data: TrainingData, sign: int) -> Self:
        features, labels, classes = self.input_map(data.X), data.targets.astype(int), len(self.tallies)
        weights, kept, faded = sign * data.weights / self.unit, 1.0, self.faded
        if parameters.half_life is not None:
            left = 0.5 ** (np.arange(len(labels), -1, -1) / parameters.half_life)
            weights, kept, faded = weights * left[1:], left[0], True
        added = sign * np.bincount(labels, minlength=classes), np.bincount(labels, weights, classes)
        tallies = self.tallies * [1, kept] + np.transpose(added)
        codes = self.hasher(features, parameters.threads, self.cells.depths)
        cells = self.cells._replace(factors=kept * self.cells.factors)
        cells = cells.plus(Segment.listing(features, labels, weights, codes))
        if len(labels) > (listed := most_listed(max(0, int(tallies[:, 0].sum())))):
            cells = cells.joined(len(cells.segments) - 1, classes, listed, faded)
        words = self.words and self.words.scaled(kept).plus(data.X, labels, weights)
        if sign < 0 and not cells.could_be_learned(codes, -weights.min(), classes):
            raise ValueError(NOT_LEARNED)
        return replace(self, cells=cells, tallies=tallies, words=words, faded=faded)

    def _within(self, parameters: Parameters) -> Self:
        """Words get at most half of `max_memory`. Past it, cells are summed and rows lose depth."""
        if self.nbytes <= parameters.max_memory:
            return self
        if self.words and (words := self.words.within(parameters.max_memory / 2)) is not self.words:
            return replace(self, words=words)._within(parameters)
        besides = self.nbytes - sum(part.nbytes for part in self.cells.segments)
        cell, classes, depths = self._cell_bytes, len(self.tallies), self.cells.depths
        while besides + 2 * cell * (2.0**depths).sum() > parameters.max_memory:
            if not depths.any():
                raise ValueError(
                    f"a sketch of {len(depths)} rows needs at least {besides + 2 * cell * len(depths):.3g} "
                    f"bytes of memory, but max_memory is {parameters.max_memory:.3g}"
                )
            depths = np.minimum(depths, depths.max() - 1)
        return replace(self, cells=self.cells._replace(depths=depths).joined(0, classes, 0))


def _fit_map(
    parameters: Parameters, data: TrainingData, rng: np.random.Generator
) -> tuple[FeatureMap, np.ndarray]:
    """The input map, and the features of the sample from which it was made."""
    scaling, asked, chosen = parameters.scaling, parameters.n_components, np.zeros(0, np.int64)
    if isinstance(asked, Integral) and asked > data.X.shape[1]:
        raise ValueError(f"n_components={asked} exceeds the {data.X.shape[1]} features")
    if is_wide_and_sparse(data.X):
        X = csr_array(data.X, dtype=float)
        chosen, scaling = commonest_columns(X, is_tabular(X)), "sparse" if is_auto(scaling) else scaling
        data = data._replace(X=X[:, chosen])
    if len(data.targets) <= _SAMPLE:
        data = in_settled_order(data._replace(single_pass=False))
    X, labels = sample_of(parameters, data, rng, _SAMPLE)
    most = MOST_FEATURES if asked is None or is_auto(asked) else min(int(asked), MOST_FEATURES)
    input_map = fit_features(X, labels, scaling, most, rng)
    return replace(input_map, chosen=chosen), input_map(X)


def _family(parameters: Parameters, features: np.ndarray) -> Any:
    """Hyperplanes near the centre give even cells. In few dimensions they must cut further out too."""
    if parameters.family is AxisHash:
        return family_for("axis", features, 2**BITS, narrow=False)
    moments = features.T.astype(float) @ features  # exact, as the features lie on a grid
    dimension = np.trace(moments) ** 2 / np.square(moments).sum() if moments.any() else 1.0
    return SimHash(offset=min(1.0, 3 / dimension))


def _with_prior(scores: np.ndarray, log_prior: np.ndarray) -> np.ndarray:
    """The scores with this prior added, which fades out towards a tie, so that the winner stays."""
    gaps = scores.max(axis=1, keepdims=True) - scores
    shifts = log_prior[scores.argmax(axis=1), None] - log_prior
    return -gaps * (gaps + np.abs(shifts) + shifts) / np.maximum(gaps + np.abs(shifts), np.finfo(float).tiny)


def _sparse(data: TrainingData) -> TrainingData:
    return TrainingData(csr_array(data.X, dtype=float, copy=True), data.targets, data.weights)


def _joined(first: TrainingData, second: TrainingData) -> TrainingData:
    targets, weights = np.append(first.targets, second.targets), np.append(first.weights, second.weights)
    return TrainingData(vstack([first.X, second.X], format="csr"), targets, weights)
