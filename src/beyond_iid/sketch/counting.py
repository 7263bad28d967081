"""The pairs solver: a learner whose cells are solved from counts of pairs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from beyond_iid._support.arguments import memory_limit
from beyond_iid.sketch.corrections import MOST_AT_ONCE
from beyond_iid.sketch.examples import in_settled_order
from beyond_iid.sketch.layout import cells_for_pairs, lay_out_pairs
from beyond_iid.sketch.learner import AdditiveLearner, TrainingData, width_of
from beyond_iid.sketch.pairs import Hashed, PairCounts, check_room
from beyond_iid.sketch.parameters import Parameters, is_auto
from beyond_iid.sketch.patches import QUARTERS
from beyond_iid.sketch.triangle import size_of


@dataclass(frozen=True, eq=False)
class PairLearner(PairCounts, AdditiveLearner):
    """The normal equations of least squares, which are solved when they are first read."""

    solver = "pairs"

    family: Any = None

    @classmethod
    def start(cls, parameters: Parameters, data: TrainingData, classes: int | None, seed: int) -> Self:
        data, n_cells = in_settled_order(data), cells_for_pairs(parameters)
        check_room(parameters.rows, n_cells, parameters.max_memory)
        family, coder = lay_out_pairs(parameters, data, n_cells, seed)
        return replace(cls.empty(coder, classes), family=family).learned(parameters, data)

    def learned(self, parameters: Parameters, data: TrainingData) -> Self:
        counts = self.plus(data, parameters.max_memory, parameters.threads)
        return self._with(parameters, counts, data if counts.listed == self.listed else None)

    def sure_room(self, parameters: Parameters) -> int:
        """Any number, if the widest counts would fit."""
        return 2**31 * (8 * size_of(self.coder.cells) <= min(parameters.max_memory, memory_limit() / 2))

    def forgotten(self, parameters: Parameters, data: TrainingData) -> Self:
        counts = self.minus(data, parameters.max_memory, parameters.threads)
        return self._with(parameters, counts, None if counts.listed else data._replace(weights=-data.weights))

    def merged(self, parameters: Parameters, other: Self) -> Self:
        self.require_same_hashes(other)
        return self._with(parameters, self.united(other, parameters.max_memory), None)

    def emptied(self) -> Self:
        return replace(self.empty(self.coder, None if self.members is None else 0), family=self.family)

    def before_change(self) -> tuple[Self, Any]:
        """Unsolved, a second triangle would double the memory, for answers that were never given."""
        if self.solved:
            return self, self.table
        return self, self if self.listed else None

    def scores(self, X: Any) -> np.ndarray:
        return self.table.scores(X)

    def prepare_to_read(self, X: Any, threads: int) -> int:
        _ = self.table
        return super().prepare_to_read(X, threads)

    def codes(self, X: Any, threads: int) -> np.ndarray:
        if self.coder.pooled:
            raise ValueError("with patches an example falls in many cells of a row, so it has no one code")
        return self.coder(X, threads)

    def counters(self, rows: np.ndarray) -> np.ndarray:
        visits = self.visits[:-1].reshape(self.hasher.n_rows, -1)[rows]
        return visits // QUARTERS if self.coder.pooled else visits

    @property
    def input_map(self) -> Any:
        return self.coder.input_map

    @property
    def hasher(self) -> Any:
        return self.coder.hasher

    @property
    def class_totals(self) -> np.ndarray:
        return self.sums[-1]

    @property
    def n_parameters(self) -> int:
        return self.coder.cells * width_of(None if self.members is None else len(self.members))

    @property
    def chosen_penalty(self) -> float:
        return self.penalty or self.table.penalty

    def _with(self, parameters: Parameters, counts: Self, change: TrainingData | None) -> Self:
        """These counts, with the old ones' factors if a small `change` made the difference."""
        hashed = None
        if change is not None and len(change.targets) <= MOST_AT_ONCE:
            hashed = Hashed(counts.coder(change.X), change.targets, change.weights)
        factors = self.factors.after(hashed, parameters.max_memory - counts.nbytes - counts.sums.nbytes)
        penalty = None if is_auto(parameters.penalty) else float(parameters.penalty)
        centred = bool(parameters.fit_intercept)
        return replace(counts, penalty=penalty, centred=centred, factors=factors)
