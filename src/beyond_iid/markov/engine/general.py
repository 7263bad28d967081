"""What a problem is, and the simulator of last resort, which runs any algorithm on any problem's `path`."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid._support.arguments import real_array, require_memory
from beyond_iid.markov.engine.batches import Advance, Floats, Simulator, run
from beyond_iid.markov.engine.least_squares import RunningFactor
from beyond_iid.markov.engine.passes import Pass, combined
from beyond_iid.markov.engine.plan import RunPlan

_BLOCK_FLOATS = 2**16  # about what a block of a path holds
Paths = Callable[[int], Iterator[tuple[Floats, ...]]]  # from a replicate's number to its blocks


class Problem(Protocol):
    """What `simulate_risk` needs of a problem. Any object with these three members is one.

    It may also have a method ``tuned_simulation(plan)``, which gives the results from a quicker kernel, or
    None where it has none for that algorithm.

    Examples
    --------
    >>> import numpy as np
    >>> from beyond_iid.markov import SGD, simulate_risk
    >>> class Sticky:
    ...     "Each sample is shown ten times over."
    ...
    ...     optimum = np.array([1.0, -1.0])
    ...
    ...     def excess_risk(self, weights):
    ...         return np.sum((weights - self.optimum) ** 2)
    ...
    ...     def path(self, rng):
    ...         while True:
    ...             features = rng.normal(size=(100, 2)).repeat(10, axis=0)
    ...             yield features, features @ self.optimum + rng.normal(size=1000)
    >>> bool(simulate_risk(Sticky(), SGD(step=0.01), 10_000, replicates=5, seed=0).max() < 0.01)
    True
    """

    @property
    def optimum(self) -> np.ndarray:
        """The best weights, w*."""

    def excess_risk(self, weights: np.ndarray) -> float:
        """How much more loss one vector of weights has than w*."""

    def path(self, rng: np.random.Generator) -> Iterator[tuple[ArrayLike, ...]]:
        """An endless stream, drawn from `rng`, in blocks of any length: features, and responses.

        A block may have a third member, the rows z at which residuals y − ⟨z, w⟩ are measured in place of x.
        """


def general_simulation(problem: Problem, plan: RunPlan, path_of: Paths | None = None) -> Floats:
    """The plan's results by the algorithm's own definition, on the problem's `path` or else on `path_of`."""
    definition, dimension = plan.definition, len(plan.start)
    round_floats = definition.round_length * (dimension + 4)
    require_memory(f"a round of {plan.algorithm!r} in dimension {dimension}", 3 * 8.0 * round_floats)
    optimum = real_array("optimum", problem.optimum)

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        replicates = [Replicate(problem, plan, int(number), path_of) for number in numbers.ravel()]

        def advance(rounds: int) -> tuple[Floats, Floats]:
            totals = np.array([replicate.advance(rounds) for replicate in replicates])
            iterates = np.array([replicate.iterate for replicate in replicates])
            return totals - rounds * optimum, iterates - optimum

        return advance

    own = dimension * (
        dimension if definition.solves else definition.copies * (1 + definition.memory_vectors)
    )
    work = round_floats * (dimension if definition.solves else len(definition.runs))
    simulator = Simulator(begin, 1, work, state=3 * (own + _BLOCK_FLOATS), scratch=3 * round_floats)
    return run(plan, simulator, optimum, lambda errors: risks_of(problem, optimum + errors))


def risks_of(problem: Problem, weights: Floats) -> Floats:
    """The excess risk of each vector of a stack, which is infinite where the vector is not finite."""
    rows = weights.reshape(-1, weights.shape[-1])
    found = [problem.excess_risk(w) if np.isfinite(w).all() else np.inf for w in rows]
    return np.array(found, dtype=float).reshape(weights.shape[:-1])


class Replicate:
    """A run on the problem's `path`. The orders have another generator, so every algorithm meets one path."""

    def __init__(self, problem: Problem, plan: RunPlan, number: int, path_of: Paths | None) -> None:
        for_path, for_order = (
            np.random.default_rng(np.random.SeedSequence(plan.seed.entropy, spawn_key=key))
            for key in ((*plan.seed.spawn_key, number, purpose) for purpose in (0, 1))
        )
        self._definition, self._dimension = plan.definition, len(plan.start)
        self._run = Pass(plan.definition, [1.0], plan.start, for_order, halts=False)
        with_moves = plan.definition.takes_move and getattr(problem, "path_with_moves", None)
        self._own_blocks = path_of(number) if path_of else with_moves and with_moves(for_path)
        self._name, self._blocks = type(problem).__name__, self._own_blocks or iter(problem.path(for_path))
        self._held = self._next_block()
        self._keep()
        self._has_probes, self._rounds = len(self._held) > 2, 0
        columns = self._dimension * (1 + self._has_probes)
        self._rows = RunningFactor(columns) if plan.definition.solves else None
        self._solves_at = {window[0] for window in plan.windows} if self._rows else set()

    @property
    def iterate(self) -> Floats:
        """Least squares is solved only at the lengths that the plan asks for."""
        if self._rows is None or self._rounds not in self._solves_at:
            return self._run.iterates[0]
        factor = self._rows.factor()
        return factor.instrumented_weights() if self._has_probes else factor.weights()

    def advance(self, rounds: int) -> Floats:
        """Take more rounds, and return the sum of the iterates that began them."""
        length, total = self._definition.round_length, self._run.new_total()
        self._rounds += rounds
        while rounds:
            self._draw_at_least(length)
            used = length * min(rounds, len(self._held[0]) // length)
            features, response, *probes = (part[:used] for part in self._held)
            if self._rows is None:
                self._run.advance(features, response, total, False, *probes)
            else:
                self._rows.add(np.hstack([features, *probes]), response)
            self._held, rounds = [part[used:] for part in self._held], rounds - used // length
        self._keep()
        return combined(self._definition, total)[0]

    def _keep(self) -> None:
        """Copy the samples that wait for later: a path may use its arrays again for another block."""
        self._held = [part.copy() for part in self._held]

    def _draw_at_least(self, count: int) -> None:
        blocks, held = [self._held] if len(self._held[0]) else [], len(self._held[0])
        while held < count:
            blocks[-1:] = [[part.copy() for part in block] for block in blocks[-1:]]
            blocks.append(self._next_block())
            held += len(blocks[-1][0])
        self._held = (
            blocks[0] if len(blocks) == 1 else [np.concatenate(part) for part in zip(*blocks, strict=True)]
        )

    def _next_block(self) -> list[Floats]:
        if (block := next(self._blocks, None)) is None:
            raise ValueError(f"{self._name}.path ended before the run did")
        if self._own_blocks:  # a built-in problem's, which may have a fourth member
            return list(map(np.asarray, block))
        if not isinstance(block, tuple | list) or len(block) not in (2, 3):
            raise ValueError(f"{self._name}.path must yield pairs of features and responses")
        features, response, *probes = map(self._checked, block)
        shapes = {rows.shape for rows in (features, *probes)}
        if response.ndim != 1 or not len(response) or shapes != {(len(response), self._dimension)}:
            raise ValueError(
                f"{self._name}.path must yield features of shape (n, {self._dimension}) and n responses, "
                f"with n at least 1; got shapes {features.shape} and {response.shape}"
            )
        return [features, response, *probes]

    def _checked(self, part: ArrayLike) -> Floats:
        if type(part) is np.ndarray and part.dtype == np.float64 and np.isfinite(part).all():
            return part
        return real_array(f"{self._name}.path's samples", part)
