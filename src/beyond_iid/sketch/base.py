"""What the classifier and the regressor share."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from beyond_iid.arguments import positive, require_memory, whole_number
from beyond_iid.sketch import storage
from beyond_iid.sketch.blocks import in_blocks
from beyond_iid.sketch.hasher import index_type
from beyond_iid.sketch.hashes import FAMILIES, AxisHash, Family, WindowHash
from beyond_iid.sketch.inputs import SAMPLE, SCALINGS, family_for, fit_input_map
from beyond_iid.sketch.learning import RULES, Lesson, Past, learn
from beyond_iid.sketch.sgd import read
from beyond_iid.sketch.table import Table, cells_per_row, empty_table, grow

_KEPT_TYPES = [np.float64, np.float32, np.uint8]  # pixels are not copied into floats all at once


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


class Sketch(BaseEstimator, ABC):
    """A fixed input map, fixed hash functions, and a table that learns."""

    n_rows: int
    n_cells: int
    hash: str | Family
    scaling: str
    n_components: int | str | None
    step: float | str
    epochs: int | str
    decay: bool
    update_rule: str
    max_memory: float
    n_jobs: int | None
    random_state: Any

    _loss: int
    _table: Table

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Forget everything, fix the input map and the hash functions, and learn from these examples."""
        with self._all_or_nothing():
            self._forget()
            self._learn(X, y)
        return self

    def update(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn new examples by `update_rule`, without the old ones. On an unfitted model this is `fit`."""
        with self._all_or_nothing():
            self._learn(X, y)
        return self

    def change_bound(self, X: ArrayLike) -> np.ndarray:
        """For each example, a bound on how far the last `update` or `partial_fit` moved its output.

        It is (1/L) Σ_l |ΔS[l, h_l(x)]|. With three classes or more, it bounds the change in the difference
        of any two scores. It is zero after `fit`.
        """
        return self._read(X, lambda table, slots: read(table, table.drift[:, None], slots))[:, 0]

    def codes(self, X: ArrayLike) -> np.ndarray:
        """The cell h_l(x) of each example in each row, with shape (examples, rows)."""
        check_is_fitted(self)
        return self._codes(validate_data(self, X, reset=False, dtype=_KEPT_TYPES))

    def counters(self, rows: ArrayLike | None = None) -> np.ndarray:
        """How many examples have fallen in each cell of these rows (all by default), as rows × cells."""
        check_is_fitted(self)
        everything = np.arange(self._table.n_rows)
        try:
            chosen = everything if rows is None else everything[np.ravel(rows)]
        except IndexError:
            raise ValueError(f"rows must be whole numbers below {len(everything)}; got {rows!r}") from None
        return self._table.dense(self._table.counts, chosen, self._hasher.n_cells).astype(np.int64)

    @property
    def n_parameters_(self) -> int:
        """Learned numbers: stored cells times outputs."""
        return (len(self._table.codes) - self._table.n_rows) * self._outputs

    @property
    def table_bytes_(self) -> int:
        """Memory of the table: its values, padding, codes, counters and drift."""
        return self._table.nbytes

    @property
    def model_bytes_(self) -> int:
        """Memory of the table, the hash functions and the input map."""
        return self._table.nbytes + self._hasher.nbytes + self._input_map.nbytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, atomically and without pickle."""
        check_is_fitted(self)
        storage.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` wrote. It predicts and updates exactly as the original would."""
        return storage.load(cls, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_table")

    @property
    @abstractmethod
    def _outputs(self) -> int:
        """Columns of the table."""

    @abstractmethod
    def _take_targets(self, y: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Targets as the kernels take them, then the source and factor of each column (see `Past`)."""

    @abstractmethod
    def _automatic_step(self, collision_rate: float) -> float:
        """A step for a table in which two random examples collide this often."""

    def _from_zero(self, lesson: Lesson, table: Table) -> None:
        lesson.from_zero(table)

    def _adjust(self, lesson: Lesson) -> None:
        """Let a subclass choose another way to fill a zero table."""

    def _learn(self, X: Any, y: Any, *, single_pass: bool = False, classes: Any = None) -> None:
        self._check_parameters()
        first = not self.__sklearn_is_fitted__()
        X, y = validate_data(self, X, y, reset=first, dtype=_KEPT_TYPES)
        targets, source, factor = self._take_targets(y, classes)
        n_rows = int(self.n_rows) if first else self._table.n_rows
        most = cells_per_row(n_rows, self._outputs, self.max_memory)
        require_memory(
            f"training {n_rows} rows on {len(X)} examples",
            2.0 * len(X) * n_rows * index_type(min(int(self.n_cells), 2**32)).itemsize,
        )
        if first:
            self._start(X)
        past, codes = Past(self._table, source, factor), self._codes(X)
        growth = grow(past.table, codes, self._outputs, most)
        slots = growth.table.slots(codes, self._threads)
        del codes
        self.n_samples_seen_ += len(X)
        lesson = self._lesson(growth.table, slots, targets, single_pass)
        if first:
            self._from_zero(lesson, growth.table)
        else:
            learn("plain" if single_pass else self.update_rule, past, growth, lesson)
        if not np.isfinite([growth.table.values.min(), growth.table.values.max()]).all():
            raise ValueError(f"training diverged at step={lesson.step:g}; choose a smaller one")
        self._table, self.step_ = growth.table, lesson.step

    def _start(self, X: np.ndarray) -> None:
        """Fix everything that gives a cell its meaning."""
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        rng = np.random.default_rng(self._seed)
        sample = X if len(X) <= SAMPLE else X[np.sort(rng.choice(len(X), SAMPLE, replace=False))]
        kind = FAMILIES[self.hash] if isinstance(self.hash, str) else type(self.hash)
        scaling, n_components = self.scaling, self.n_components
        if is_auto(n_components) and (kind in (AxisHash, WindowHash) or scaling == "none"):
            n_components = None
        if kind is WindowHash and n_components is not None:
            raise ValueError(
                "the window hash looks at pixels, so it cannot follow a projection (n_components)"
            )
        if kind is WindowHash and scaling == "auto":
            scaling = "root"
        if not (n_components is None or is_auto(n_components)):
            n_components = whole_number("n_components", n_components)
        self._input_map = fit_input_map(sample, scaling, n_components, self._seed)
        mapped = self._input_map(sample)
        self.hash_ = family_for(self.hash, mapped, self.n_cells) if isinstance(self.hash, str) else self.hash
        self._hasher = self.hash_.draw(mapped.shape[1], self.n_rows, self.n_cells, rng)
        self._table = empty_table(self._hasher.n_rows, self._outputs)
        self.n_samples_seen_ = 0

    def _lesson(self, table: Table, slots: np.ndarray, targets: np.ndarray, single_pass: bool) -> Lesson:
        if is_auto(self.step):
            collisions = np.einsum("i,i->", table.counts, table.counts, dtype=float) / table.n_rows
            step = self._automatic_step(float(collisions) / self.n_samples_seen_**2)
        else:
            step = float(self.step)
        if single_pass:
            return Lesson(slots, targets, self._outputs, self._loss, step, 1, False, None)
        epochs = min(30, math.ceil(4 + 30_000 / len(slots))) if is_auto(self.epochs) else int(self.epochs)
        rng = np.random.default_rng([self._seed, self.n_samples_seen_])
        lesson = Lesson(slots, targets, self._outputs, self._loss, step, epochs, bool(self.decay), rng)
        self._adjust(lesson)
        return lesson

    def _check_parameters(self) -> None:
        whole_number("n_rows", self.n_rows)
        whole_number("n_cells", self.n_cells, minimum=2)
        if not isinstance(self.hash, Family):
            one_of("hash", self.hash, tuple(FAMILIES))
        one_of("scaling", self.scaling, SCALINGS)
        one_of("update_rule", self.update_rule, RULES)
        if not is_auto(self.step):
            positive("step", self.step)
        if not is_auto(self.epochs):
            whole_number("epochs", self.epochs)
        if not isinstance(self.decay, bool | np.bool_):
            raise ValueError(f"decay must be True or False; got {self.decay!r}")
        positive("max_memory", self.max_memory)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, int | np.integer) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a whole number other than 0; got {self.n_jobs!r}")

    @property
    def _threads(self) -> int:
        return effective_n_jobs(self.n_jobs)

    def _codes(self, X: np.ndarray) -> np.ndarray:
        return self._hasher(self._input_map(X), self._threads)

    def _read(self, X: ArrayLike, reader: Callable[[Table, np.ndarray], np.ndarray]) -> np.ndarray:
        """`reader(table, slots)` for these examples, a block at a time so that memory stays bounded."""
        check_is_fitted(self)
        examples = validate_data(self, X, reset=False, dtype=_KEPT_TYPES)
        parts: dict[int, np.ndarray] = {}

        def work(block: slice) -> None:
            codes = self._hasher(self._input_map(examples[block]))
            parts[block.start] = reader(self._table, self._table.slots(codes))

        in_blocks(work, len(examples), 2048, self._threads)
        return np.concatenate([parts[first] for first in sorted(parts)])

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return self._read(X, lambda table, slots: read(table, table.values, slots))[:, : self._outputs]

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") or name == "_table"]:
            delattr(self, name)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back on any failure. Training replaces arrays and never alters them."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise
