"""The least-squares sketch, kept as its normal equations, which add over examples.

Let Φ have a row for each example, with a 1 at each of its cells, and let Y hold its targets: a 1 for its
class, or its value. The cells w that minimise ‖Φw − Y‖² + penalty·L·‖w‖² solve

    (ΦᵀΦ + penalty·L·I) w = ΦᵀY.

ΦᵀΦ counts, for every two cells, the examples that fell in both. Neither side depends on the order of the
examples, two models add, and an example subtracts. The sketch's array is S = L·w.

While there are at most half as many examples as cells, their codes are listed in place of ΦᵀΦ. The list is
smaller, and the same w = Φᵀ(ΦΦᵀ + penalty·L·I)⁻¹Y comes from a smaller system.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from beyond_iid._support.arguments import require_memory
from beyond_iid.sketch import penalty as penalties
from beyond_iid.sketch import triangle as triangles
from beyond_iid.sketch.coder import Coder
from beyond_iid.sketch.corrections import KeptFactors, inverse, with_border, with_rows
from beyond_iid.sketch.learner import NOT_LEARNED, TrainingData, as_scores

_MOST_LISTED = 4096
_BLOCK = 8192  # examples that are hashed and counted at a time
_ROUNDING = 1e-9  # relative to the largest sum, how far below zero a sum of real weights may fall
_GAIN = 10.0  # from least-squares outputs to log odds; near the least validation loss on both MNISTs


class Hashed(NamedTuple):
    """Hashed examples. A target is a value, or the number of a class."""

    codes: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class Tuning(NamedTuple):
    """The further sums from which a penalty is chosen; see `beyond_iid.sketch.penalty`."""

    probes: np.ndarray  # ΦᵀZ, weighted, and then its totals
    moments: penalties.Moments  # of a regression's targets; a classifier has none

    def plus(self, other: "Tuning", sign: int = 1) -> "Tuning":
        return Tuning(self.probes + sign * other.probes, penalties.added(self.moments, other.moments, sign))


class Solution(NamedTuple):
    """A solved sketch: f = intercept + Φ·values."""

    coder: Coder
    values: np.ndarray  # cells × outputs
    intercept: float
    penalty: float
    class_totals: np.ndarray | None  # the weight of each class; None for a regression

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    def scores(self, X: Any) -> np.ndarray:
        outputs = self.coder.times(self.coder(X), self.values) + self.intercept
        return outputs if self.class_totals is None else _GAIN * as_scores(outputs)


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The normal equations. Every change returns new ones, and `table` solves them when first asked.

    `sums` and `visits` have a last entry for a cell that every example falls in, which so holds the totals.
    """

    coder: Coder
    penalty: float | None  # None to choose it when solving
    centred: bool  # whether a regression's intercept is the mean target, or zero
    sums: np.ndarray  # ΦᵀY, weighted. A regression has two columns: that of y, and that of ones
    visits: np.ndarray  # the sums of Φ's columns, without sample weights
    members: np.ndarray | None  # examples of each class; None for a regression
    pairs: np.ndarray | Hashed  # ΦᵀΦ as a triangle, or the list that stands for it
    tuning: Tuning | None = None  # beside a triangle; a list needs none
    factors: KeptFactors = field(default_factory=KeptFactors)

    @classmethod
    def empty(cls, coder: Coder, classes: int | None) -> Self:
        codes = coder(np.zeros((1, len(coder.input_map.centre))))[:0]
        sums = np.zeros((coder.cells + 1, 2 if classes is None else classes))
        members = None if classes is None else np.zeros(classes, np.int64)
        visits = np.zeros(coder.cells + 1, np.int64)
        return cls(coder, None, False, sums, visits, members, Hashed(codes, np.zeros(0), np.zeros(0)))

    @property
    def examples(self) -> int:
        return int(self.visits[-1])

    @property
    def intercept(self) -> float:
        return float(self.sums[-1, 0] / self.sums[-1, 1]) if self.centred and self.examples else 0.0

    @property
    def listed(self) -> bool:
        return isinstance(self.pairs, Hashed)

    @property
    def solved(self) -> bool:
        return "table" in vars(self)

    @property
    def nbytes(self) -> int:
        """With room for the table, whether or not it has been solved."""
        pairs = self.pairs if isinstance(self.pairs, Hashed) else [self.pairs, self._tuning.probes]
        return sum(part.nbytes for part in pairs) + 2 * self.sums.nbytes + self.visits.nbytes

    @cached_property
    def table(self) -> Solution:
        penalty = self.penalty or penalties.reference_penalty(self.coder.pooled, self._mass, self.examples)
        unit = self.coder.hasher.n_rows * self.coder.square
        system = _Listed(self, self.pairs) if isinstance(self.pairs, Hashed) else _Counted(self, self.pairs)
        try:
            solve = self.factors.solve(system, penalty * unit)
            if self.penalty is None and (factor := self._best_factor(system, solve, penalty * unit)) != 1:
                del solve  # two factors are in memory only if there is room to keep both
                penalty *= factor
                solve = self.factors.solve(system, penalty * unit)
        except np.linalg.LinAlgError:
            raise ValueError(
                f"the counts cannot be solved: penalty={penalty:g} is too small, "
                "or the model was told to forget examples that it had not learned"
            ) from None
        values = system.values(solve(system.right))
        return Solution(
            self.coder, values, self.intercept, penalty, None if self.members is None else self.sums[-1]
        )

    def with_classes(self, places: np.ndarray, classes: int) -> Self:
        """The same counts among so many classes, where class k becomes `places[k]`, or at −1 is dropped."""
        if self.members is None:
            return self
        sums, members, kept = np.zeros((len(self.sums), classes)), np.zeros(classes, np.int64), places >= 0
        sums[:, places[kept]], members[places[kept]] = self.sums[:, kept], self.members[kept]
        pairs = self.pairs
        if isinstance(pairs, Hashed):
            pairs = pairs._replace(targets=places[pairs.targets.astype(int)].astype(float))
        return replace(self, sums=sums, members=members, pairs=pairs)

    def plus(self, data: TrainingData, most_bytes: float, threads: int) -> Self:
        """The counts with these examples too."""
        batches = self._batches(data, threads)
        if isinstance(self.pairs, Hashed) and self._can_list(len(data.targets)):
            return self._from_list(_joined(self.pairs, *batches))
        triangle = self._triangle(self.examples + len(data.targets), (data.weights != 1).any(), most_bytes)
        return self._counted(triangle, batches, 1)

    def minus(self, data: TrainingData, most_bytes: float, threads: int) -> Self:
        """The counts without these examples."""
        batches = self._batches(data, threads)
        if isinstance(self.pairs, Hashed):
            return self._from_list(_without(self.pairs, batches))
        if (data.weights != 1).any() and self.pairs.dtype != float:
            raise ValueError(NOT_LEARNED)
        left = self._counted(self._triangle(self.examples, False, most_bytes), batches, -1)
        return left if left.examples else left._from_list(self.empty(self.coder, None).pairs)

    def united(self, other: Self, most_bytes: float) -> Self:
        """The counts of both models' examples. They have one coder, and the same classes."""
        if self.listed and other.listed and self._can_list(other.examples):
            return self._from_list(_joined(self.pairs, other.pairs))
        triangle = self._triangle(self.examples + other.examples, other._weighted, most_bytes)
        if isinstance(other.pairs, Hashed):
            self._count(triangle, other.pairs, 1)
        else:
            triangle += other.pairs
        members = None if self.members is None else self.members + other.members
        sums, visits = _finite(self.sums + other.sums), self.visits + other.visits
        tuning = self._tuning.plus(other._tuning)
        return replace(self, sums=sums, visits=visits, members=members, pairs=triangle, tuning=tuning)

    @property
    def _mass(self) -> float:
        """The sum of the examples' weights."""
        return float(self.sums[-1, 1] if self.members is None else self.sums[-1].sum())

    @property
    def _tuning(self) -> Tuning:
        if isinstance(self.pairs, Hashed):
            return self._tuning_of(self.pairs)
        assert self.tuning is not None
        return self.tuning

    @property
    def _weighted(self) -> bool:
        return bool(
            (self.pairs.weights != 1).any() if isinstance(self.pairs, Hashed) else self.pairs.dtype == float
        )

    def _can_list(self, more: int) -> bool:
        return self.examples + more <= min(self.coder.cells // 2, _MOST_LISTED)

    def _batches(self, data: TrainingData, threads: int) -> Iterator[Hashed]:
        for first in range(0, len(data.targets), _BLOCK):
            X, targets, weights, *_ = data.take(slice(first, first + _BLOCK))
            yield Hashed(self.coder(X, threads), targets, weights)

    def _columns(self, batch: Hashed) -> np.ndarray:
        """Y, with a column for each of `sums`."""
        if self.members is None:
            return np.column_stack([batch.targets, np.ones(len(batch.targets))])
        return (batch.targets[:, None] == np.arange(len(self.members))).astype(float)

    def _outputs(self, columns: np.ndarray) -> np.ndarray:
        """What is fitted: each class's column, or a regression's targets less the intercept."""
        return columns[:, :1] - self.intercept * columns[:, 1:] if self.members is None else columns

    def _tally(self, batch: Hashed) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A batch's share of `sums`, `visits` and `members`."""
        columns = self._columns(batch)
        with np.errstate(over="ignore", invalid="ignore"):
            weighted = np.column_stack([columns * batch.weights[:, None], np.ones(len(columns))])
            totals = np.vstack([self.coder.transposed_times(batch.codes, weighted), weighted.sum(axis=0)])
        return totals[:, :-1], totals[:, -1].astype(np.int64), np.count_nonzero(columns, axis=0)

    def _moments(self, batch: Hashed) -> penalties.Moments:
        return penalties.moments_of(batch.targets, batch.weights) if self.members is None else ()

    def _tuning_of(self, batch: Hashed) -> Tuning:
        signs = penalties.signs_of(batch.codes) * batch.weights[:, None]
        probes = np.vstack([self.coder.transposed_times(batch.codes, signs), signs.sum(axis=0)])
        return Tuning(probes, self._moments(batch))

    def _from_list(self, listed: Any) -> Self:
        sums, visits, members = self._tally(listed)
        known = None if self.members is None else members
        return replace(
            self, sums=_finite(sums.copy()), visits=visits, members=known, pairs=listed, tuning=None
        )

    def _triangle(self, examples: int, weighted: bool, most_bytes: float) -> np.ndarray:
        """A copy of ΦᵀΦ, in the narrowest type that holds the counts of so many examples."""
        # A rounded root is below √2 times the true one.
        largest = examples * (2 * self.coder.square if self.coder.pooled else 1)
        kind = np.dtype(np.uint16 if largest < 2**16 else np.uint32)
        if weighted or self._weighted or largest >= 2**32:
            kind = np.dtype(float)
        check_room(self.coder.hasher.n_rows, self.coder.hasher.n_cells, most_bytes, kind.itemsize)
        if not isinstance(self.pairs, Hashed):
            return self.pairs.astype(np.promote_types(kind, self.pairs.dtype))
        triangle = np.zeros(triangles.size_of(self.coder.cells), kind)
        self._count(triangle, self.pairs, 1)
        return triangle

    def _count(self, triangle: np.ndarray, batch: Hashed, sign: int) -> float:
        if not len(batch.codes):
            return 0.0
        weights = batch.weights if (batch.weights != 1).any() else None
        if self.coder.pooled:
            return triangles.count_weights(triangle, batch.codes, weights, sign)
        return triangles.count_codes(triangle, batch.codes, self.coder.hasher.n_cells, weights, sign)

    def _counted(self, triangle: np.ndarray, batches: Iterator[Hashed], sign: int) -> Self:
        sums, visits, members, least = self.sums, self.visits, self.members, 0.0
        tuning = self._tuning
        for batch in batches:
            least = min(least, self._count(triangle, batch, sign))
            more = self._tally(batch)
            sums, visits = _finite(sums + sign * more[0]), visits + sign * more[1]
            members = None if members is None else members + sign * more[2]
            tuning = tuning.plus(self._tuning_of(batch), sign)
        if sign < 0:
            masses = self.sums if members is not None else self.sums[:, 1]
            slack = _ROUNDING * self.coder.square * masses.max() if triangle.dtype == float else 0.0
            least = min(least, (sums if members is not None else sums[:, 1]).min())
            missing = visits.min() < 0 or (members is not None and members.min() < 0)
            if least < -slack or missing or (not visits[-1] and visits.any()):
                raise ValueError(NOT_LEARNED)
        return replace(self, sums=sums, visits=visits, members=members, pairs=triangle, tuning=tuning)

    def _best_factor(self, system: "_Listed | _Counted", solve: penalties.Solve, ridge: float) -> float:
        """What cross-validation would multiply this ridge by."""
        if self.examples < penalties.FEWEST:
            return 1.0
        probes, totals, moments = system.probes()
        if not penalties.are_distinct(self._mass, totals):
            return 1.0
        norm = penalties.norm_about(self.intercept, moments) if moments else math.sqrt(self._mass)
        if not 0 < norm < math.inf:
            return 1.0
        right = np.hstack([system.right / norm, probes / math.sqrt(penalties.PROBES * self._mass)])
        listed = isinstance(system, _Listed)
        return penalties.best_factor(penalties.estimated_errors(solve, ridge, right, listed))


class _Counted:
    """The system in ΦᵀΦ, with an unknown for each cell."""

    def __init__(self, counts: PairCounts, triangle: np.ndarray) -> None:
        self.counts, self.triangle, self.right = counts, triangle, counts._outputs(counts.sums[:-1])
        self.factor_bytes = 8 * triangle.size

    def factorise(self, ridge: float) -> penalties.Solve:
        return triangles.factorise(self.triangle, self.counts.coder.cells, ridge)

    def corrected(self, solve: penalties.Solve, ridge: float, changes: tuple[Hashed, ...]) -> penalties.Solve:
        """From the inverse before these changes, that after the first of them."""
        return with_rows(solve, _columns_of(self.counts.coder, changes[0]), np.sign(changes[0].weights[0]))

    def probes(self) -> tuple[np.ndarray, np.ndarray, penalties.Moments]:
        """The probes as further columns of `right`, their totals, and the targets' moments."""
        probes, moments = self.counts._tuning
        return probes[:-1], probes[-1], moments

    def values(self, solution: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(solution)


class _Listed:
    """The same in ΦΦᵀ, with an unknown for each example, whose row is scaled by the root of its weight."""

    def __init__(self, counts: PairCounts, listed: Hashed) -> None:
        self.counts, self.listed, self.roots = counts, listed, np.sqrt(listed.weights)[:, None]
        self.right = self.roots * counts._outputs(counts._columns(listed))
        self.factor_bytes = 8 * len(self.right) ** 2

    @cached_property
    def overlaps(self) -> np.ndarray:
        overlaps = self.counts.coder.overlaps(self.listed.codes)
        overlaps *= self.roots
        overlaps *= self.roots.T
        return overlaps

    def corrected(self, solve: penalties.Solve, ridge: float, changes: tuple[Hashed, ...]) -> penalties.Solve:
        """The changes are the last entries of the list."""
        coder, new = self.counts.coder, len(changes[0].weights)
        old = len(self.right) - sum(len(change.weights) for change in changes)
        border = self.roots * coder.times(self.listed.codes, _columns_of(coder, changes[0]))
        return with_border(solve, border[:old], border[old : old + new] + ridge * np.eye(new))

    def factorise(self, ridge: float) -> penalties.Solve:
        system = self.overlaps.copy()
        system.flat[:: len(system) + 1] += ridge
        return inverse(system.T)

    def probes(self) -> tuple[np.ndarray, np.ndarray, penalties.Moments]:
        signs = penalties.signs_of(self.listed.codes)
        return self.roots * signs, self.listed.weights @ signs, self.counts._moments(self.listed)

    def values(self, solution: np.ndarray) -> np.ndarray:
        return self.counts.coder.transposed_times(self.listed.codes, self.roots * solution)


def check_room(n_rows: int, n_cells: int, most_bytes: float, entry: int = 4) -> None:
    """Refuse counts, of `entry` bytes each, that would not fit in the model or could not be solved."""
    size = triangles.size_of(n_rows * n_cells)
    what = f"counting the pairs of {n_rows} rows of {n_cells} cells"
    if entry * size > most_bytes:
        raise ValueError(
            f"{what} needs {entry * size:.3g} bytes of memory, but max_memory is {most_bytes:.3g}; "
            "lower n_rows or n_cells, or raise max_memory"
        )
    require_memory(f"{what} and solving them", (entry + 8.0) * size)


def _columns_of(coder: Coder, batch: Hashed) -> np.ndarray:
    """Φᵀ of these examples, each times the root of its weight."""
    return coder.transposed_times(batch.codes, np.diag(np.sqrt(np.abs(batch.weights))))


def _finite(sums: np.ndarray) -> np.ndarray:
    if not np.isfinite(sums).all():
        raise ValueError("the targets or weights are too large: their sum overflows")
    return sums


def _joined(*batches: Any) -> Hashed:
    return Hashed(*(np.concatenate(parts) for parts in zip(*batches, strict=True)))


def _without(listed: Hashed, batches: Iterator[Hashed]) -> Hashed:
    """The list less one entry for each of these examples."""
    places: dict[tuple[bytes, float, float], list[int]] = {}
    for place, (codes, target, weight) in enumerate(zip(*listed, strict=True)):
        places.setdefault((codes.tobytes(), target, weight), []).append(place)
    kept = np.ones(len(listed.codes), bool)
    for batch in batches:
        for codes, target, weight in zip(*batch, strict=True):
            if not (found := places.get((codes.tobytes(), target, weight))):
                raise ValueError(NOT_LEARNED)
            kept[found.pop()] = False
    return Hashed(*(part[kept] for part in listed))
