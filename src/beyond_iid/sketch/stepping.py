"""The SGD solver, and the regressor's ridge solver: a learner whose cells hold the scores themselves."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from beyond_iid._support.arguments import memory_limit, require_memory
from beyond_iid.sketch.cells import CellStore, cells_per_row, empty_store, grow, new_layer, slot_type
from beyond_iid.sketch.examples import in_settled_order
from beyond_iid.sketch.hasher import Hasher
from beyond_iid.sketch.hashes import Family
from beyond_iid.sketch.inputs import InputMap, hash_rows
from beyond_iid.sketch.layout import lay_out
from beyond_iid.sketch.learner import BaseLearner, TrainingData, among, width_of
from beyond_iid.sketch.learning import PreviousCells, Update, learn, record_drift
from beyond_iid.sketch.pairs import Solution
from beyond_iid.sketch.parameters import Parameters, is_auto
from beyond_iid.sketch.sgd import CROSS_ENTROPY, SQUARED, read

LARGEST_TARGET = 1e25  # in units of the largest first target
_FEWEST_TO_SCALE = 10
_CLEAN = 0.1  # labels count as clean if nearest neighbours disagree no more often than this
_CAUTION = 0.7
_LEAST_UPDATE_PENALTY = 0.1  # with less, an update interpolates its examples whatever the counters say


@dataclass(frozen=True, eq=False)
class CellLearner(BaseLearner):
    """f(x) = intercept + unit·(1/L) Σ_l S[l, h_l(x)]."""

    input_map: InputMap
    family: Family
    hasher: Hasher
    disagreement: float  # the share of the first examples whose nearest neighbour has another target
    store: CellStore
    seed: int
    classes: int | None  # None for a regression
    places: np.ndarray  # where the classes that were known before the last update now stand
    examples: int = 0
    step: float = 0.0
    by_ridge: bool = False
    penalty: float | None = None  # that of the first fit, if it was by ridge regression
    unit: float = 1.0  # cells are float32, so a regression's count in units of the largest first target
    intercept: float = 0.0
    base: tuple[Solution, np.ndarray] | None = None  # some saved sketches add a table; its classes' places

    @classmethod
    def start(cls, parameters: Parameters, data: TrainingData, classes: int | None, seed: int) -> Self:
        if data.single_pass and len(data.targets) < _FEWEST_TO_SCALE and parameters.scaling != "none":
            warnings.warn(
                f"the input's centre and scale are fixed for good from only {len(data.targets)} examples; "
                "make the first batch larger",
                stacklevel=5,
            )
        unit, intercept = 1.0, 0.0
        if classes is None:
            unit = float(np.abs(data.targets).max()) or 1.0
            mean = np.average(data.targets / unit, weights=data.weights) * unit
            intercept = float(mean) if parameters.fit_intercept else 0.0
        data, outputs = in_settled_order(data), width_of(classes)
        most = cells_per_row(parameters.rows, outputs, parameters.max_memory)
        layout, store = lay_out(parameters, data, most, seed), empty_store(parameters.rows, outputs)
        empty = cls(*layout, store, seed, classes, np.arange(classes or 0), unit=unit, intercept=intercept)
        return empty.learned(parameters, data)

    def learned(self, parameters: Parameters, data: TrainingData) -> Self:
        """After `with_classes`, if there are classes. That is what tells the old ones from the new."""
        rows, count, outputs = self.store.n_rows, len(data.targets), width_of(self.classes)
        size = 2.0 * count * rows * slot_type(self.hasher.n_cells).itemsize
        require_memory(f"training {rows} rows on {count} examples", size)
        targets, codes = self._in_units(data.targets), self.codes(data.X, parameters.threads)
        most = cells_per_row(rows, outputs, parameters.max_memory - (self.base[0].nbytes if self.base else 0))
        same_classes = np.array_equal(self.places, np.arange(self.classes or 0))
        if same_classes and self.store.dwarfs(codes) and self.store.lengths.max() + count <= most:
            growth = new_layer(self.store, codes, outputs)
        else:
            growth = grow(self.whole_store(), codes, outputs, most)
        grown = replace(self, store=growth.store, examples=self.examples + count)
        update = grown._update(parameters, data, growth.store.slots(codes, parameters.threads), targets)
        del codes
        if self.examples:
            rule = "plain" if data.single_pass else parameters.update_rule
            caution = _CAUTION if is_auto(parameters.caution) else float(parameters.caution)
            previous = PreviousCells.of(growth.old, self.places, self.classes)
            learn(rule, caution, previous, growth, update)
            if data.calls is None:  # another call follows those that are joined
                record_drift(previous, growth)
        else:
            update.from_zero(growth.store)
            grown = replace(grown, penalty=update.penalty if update.exact else None)
        step = float(np.ravel(update.step)[-1])
        if not math.isfinite(growth.store.largest):
            raise ValueError(f"training diverged at step={step:g}; choose a smaller one")
        return replace(grown, store=growth.store.joined(), step=step, by_ridge=parameters.by_ridge)

    def sure_room(self, parameters: Parameters) -> int:
        """Until a row might be full. No step may overshoot a regression's target, or overflow a cell."""
        step = 0 if is_auto(parameters.step) else float(parameters.step)
        if self.base or step > (LARGEST_TARGET if self.classes else 1) or self.store.largest > LARGEST_TARGET:
            return 0
        memory = min(parameters.max_memory, memory_limit())
        most = cells_per_row(self.store.n_rows, width_of(self.classes), memory)
        return min(most - int(self.store.lengths.max()), 2**31 - self.examples)

    def whole_store(self) -> CellStore:
        """The store in one layer, as it then stays. That changes no answer."""
        vars(self)["store"] = store = self.store.joined(math.inf)
        return store

    def with_classes(self, places: np.ndarray, classes: int) -> Self:
        """The cells get their new columns when they next learn."""
        base = self.base and (self.base[0], places[self.base[1]])
        return replace(self, places=places, classes=classes, base=base)

    def scores(self, X: Any) -> np.ndarray:
        codes, store, outputs = self.hasher(self.input_map(X)), self.store, width_of(self.classes)
        if store.under:
            store = new_layer(store, codes, outputs).old if store.dwarfs(codes) else self.whole_store()
        scores = read(store, store.values, store.slots(codes))[:, :outputs]
        if self.classes is None:
            return scores * self.unit + self.intercept
        return scores if self.base is None else scores + self._base_scores(X)

    def change_bound(self, X: Any) -> np.ndarray:
        """(1/L) Σ_l |ΔS[l, h_l(x)]| for the last update, with a regression's rounding."""
        store = self.store  # only the top layer has drifted
        bound = read(store, store.drift[:, None], store.slots(self.codes(X, 1)))[:, 0] * self.unit
        if self.classes is not None:
            return bound
        rounding = 4 * np.spacing(np.abs(self.scores(X)[:, 0]) + abs(self.intercept) + bound)
        return bound + np.where(bound > 0, rounding, 0)

    def codes(self, X: Any, threads: int) -> np.ndarray:
        return hash_rows(self.input_map, self.hasher, X, threads)

    def counters(self, rows: np.ndarray) -> np.ndarray:
        store = self.whole_store()
        return store.dense(store.counts, rows, self.hasher.n_cells).astype(np.int64)

    @property
    def solver(self) -> str:
        return "ridge" if self.by_ridge else "sgd"

    @property
    def n_parameters(self) -> int:
        solved = 0 if self.base is None else self.base[0].coder.cells
        return (len(self.whole_store().codes) - self.store.n_rows + solved) * width_of(self.classes)

    @property
    def nbytes(self) -> int:
        return self.store.nbytes + (0 if self.base is None else self.base[0].nbytes)

    def _base_scores(self, X: Any) -> Any:
        return self.base and among(self.base[0].scores(X), self.base[1], self.classes or 0)

    def _in_units(self, targets: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = targets / self.unit - self.intercept / self.unit
        if np.abs(scaled).max() > LARGEST_TARGET:
            raise ValueError("y is over 1e25 times the size of the first targets; call fit to start afresh")
        return scaled

    def _step(self, parameters: Parameters, slots: np.ndarray, data: TrainingData) -> Any:
        """For classes it is long where few examples share a cell, and shorter the noisier the labels.

        Of several calls, each example then has the step that its own would have had.
        """
        if not is_auto(parameters.step):
            return float(parameters.step)
        if self.classes is None:
            return 0.5
        squares, examples = self.store.squares, self.examples
        if (calls := data.calls) is not None:
            later = (len(slots) - calls.cumsum()).repeat(calls)
            squares, examples = self.store.squares_without(slots)[later], examples - later
        return _CLEAN / max(_CLEAN, self.disagreement) / np.sqrt(squares / self.store.n_rows / examples**2)

    def _update(
        self, parameters: Parameters, data: TrainingData, slots: np.ndarray, targets: np.ndarray
    ) -> Update:
        loss = SQUARED if self.classes is None else CROSS_ENTROPY
        update = Update(slots, targets, width_of(self.classes), loss, self._step(parameters, slots, data))
        update.weights = data.weights if (data.weights != 1).any() else None
        update.base = self._base_scores(data.X)
        if data.single_pass:
            return update
        epochs = parameters.epochs
        update.epochs = min(30, math.ceil(4 + 30_000 / len(slots))) if is_auto(epochs) else int(epochs)
        update.decay, update.rng = bool(parameters.decay), np.random.default_rng([self.seed, self.examples])
        if self.classes is None:
            update.exact = parameters.by_ridge
            if not is_auto(parameters.penalty):
                update.penalty, update.stops_early = float(parameters.penalty), False
            elif self.penalty is not None:
                update.penalty = max(self.penalty, _LEAST_UPDATE_PENALTY)
        return update
