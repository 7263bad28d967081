"""The exact error of any linear method: its copies as a `System`, and the route that suits it."""

from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import combinations_with_replacement, groupby

import numpy as np

from beyond_iid._support.arguments import memory_limit, require_memory
from beyond_iid.markov.algorithms import Pattern
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.exact import implicit, limits, squaring
from beyond_iid.markov.exact.limits import MOST_OPERATIONS, Route, RouteResult, Tolerance
from beyond_iid.markov.exact.quadrature import rough_tapered_sum, tapered_sum, terms_needed
from beyond_iid.markov.exact.subproblems import modes
from beyond_iid.markov.exact.system import System, Visit
from beyond_iid.markov.finite.problem import FiniteProblem, feature_fit
from beyond_iid.markov.finite.transitions import transition_power

_ROUNDING = 2.0**-48  # of float64 moments, beside the squared means that cancel in a variance
_QUICK = 4e7  # operations: about a millisecond, which is less than the other routes take to set up
_EXTRA_PRECISION = 10  # what a covariance by squaring costs, in risks
_ROUND_ERROR = 1e-15  # what a Krylov space can lose for each round that the system remembers
_ROUGH = 0.1, 1e-5  # the accuracy and the aim that will do to rank settings
_FEW_COPIES = 16  # which are followed together, if their covariances cancel
_MANY_ROUNDS, _LACKING = 2**20, 1e-10  # after which a copy meets so small a share of a direction's power
_OWN = np.zeros(1, dtype=np.int64)  # the gap between a copy and itself


class Computation:
    """The work for one problem. Setting it up refuses, with the cause, whatever is past the limits."""

    def __init__(
        self,
        problem: FiniteProblem,
        definition: Definition,
        start: np.ndarray,
        windows: list[range],
        rough: bool = False,
        centre: np.ndarray | None = None,
        by_pairs: bool = True,
    ) -> None:
        self._together = partial(Computation, problem, definition, start, windows, False, centre, False)
        self._is_implicit = rough and implicit.applies(problem, definition, windows[0])
        self._haste = _haste(problem, definition, windows[0].stop) if rough and not self._is_implicit else 1
        if (haste := self._haste) > 1:
            definition, start = copy(definition), problem.optimum + haste**0.5 * (start - problem.optimum)
            definition.step *= haste
            windows = [range(each.start // haste, each.stop // haste + 1) for each in windows]
        self._windows, self._what = windows, limits.describe(problem, definition)
        floor = limits.FLOOR * limits.squared_scale(problem, start)
        if centre is not None:  # a variance falls as 1/T, so its floor does too
            floor *= min(1, 1e6 / max(window.stop for window in windows))
        self._tolerance, self._is_rough = Tolerance(floor, *_ROUGH) if rough else Tolerance(floor), rough
        # One copy, and a pair at each distance, stand for all of Parallel SGD's.
        self._copies = definition.copies if by_pairs and _take_turns(definition) else 1
        self._may_cancel, self._is_together = 1 < self._copies <= _FEW_COPIES and not rough, not by_pairs
        together, states = definition.copies // self._copies, len(problem.features)  # each has a map of all
        require_memory(self._what, 8.0 * states * together**3 * min(states, problem.dimension) ** 2)
        self._system = System(problem, definition, visits(definition, by_pairs), start, together, centre)
        self._drift = _rounding_that_lasts(problem, definition, start) if self._is_together else 0.0
        self._routes = [self._routes_for(crossed) for crossed in (False, True)[: self._copies]]
        self._modes = modes(problem) if self._copies > 2 and not self._system.is_sparse else None
        terms = terms_needed(self._modes, self._copies, self._is_rough)
        self.operations = self._routes[0][0].operations + terms * self._routes[-1][0].operations

    def result(self) -> RouteResult:
        """The risks, their errors and E ŵ − w*, a row a window."""
        found = self._of_all_copies(self._solved)
        if self._may_cancel and not self._tolerance.is_met(found):
            return self._together().result()
        self._require_accurate(found, self._tolerance)
        return found._replace(risks=found.risks / self._haste, means=found.means + self._system.idle)

    def spreads(self, as_matrix: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each window's covariance of ŵ, or its variance as a 1 × 1 matrix; and whether that is accurate."""
        size = self._system.problem.dimension if as_matrix else 1
        routes, entries = self._routes[-1], size * (size + 1) / 2
        squared = next((each.operations for each in routes if each.outcome is squaring.outcome), np.inf)
        # Squaring gives a whole matrix, with more digits. It goes first unless it is dearer, and then last.
        first = squared <= max(1, entries / _EXTRA_PRECISION) * routes[0].operations
        limits.require_affordable(self._what, self.operations * (1 if first else entries))
        last = [True] if _EXTRA_PRECISION * squared < MOST_OPERATIONS else []
        for by_squaring in [True] if first else [False, *last]:
            found = self._of_all_copies(partial(self._spreads, as_matrix, by_squaring))
            matrices, errors = (each.reshape(-1, size, size) for each in (found.risks, found.errors))
            allowed = limits.ACCURACY * np.trace(matrices, axis1=1, axis2=2) + self._tolerance.floor
            if (accurate := limits.MARGIN * errors.max(axis=(1, 2)) <= allowed)[-1]:
                return matrices, accurate
        return self._together().spreads(as_matrix) if self._may_cancel else (matrices, accurate)

    def _spreads(self, as_matrix: bool, by_squaring: bool, gaps: np.ndarray, _: Tolerance) -> RouteResult:
        """`spreads` for each gap, flattened."""
        rows = self._system.estimate if as_matrix else self._system.output
        if by_squaring:
            each = partial(squaring.covariances, self._system.measuring(rows), self._windows)
            found = np.stack([each(gap) for gap in gaps], axis=1)
            found = found if as_matrix else np.trace(found, axis1=3, axis2=4)
        elif as_matrix:
            found = np.empty((2, len(gaps), len(self._windows), len(rows), len(rows)))
            own = [self._variances(row[None], gaps) for row in rows]
            for i, j in combinations_with_replacement(range(len(rows)), 2):
                both = self._variances(rows[[i]] + rows[[j]], gaps) if i < j else None
                entry = own[i] if both is None else (both + [[[-1]], [[1]]] * (own[i] + own[j])) / 2
                found[..., i, j] = found[..., j, i] = entry
        else:
            found = self._variances(rows, gaps)
        values, errors = found.reshape(2, len(gaps), -1)
        return RouteResult(values, errors + np.spacing(np.abs(values)), np.empty(0))

    def _variances(self, rows: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """The variance of `rows @ z` for each gap and window, and under that its errors."""
        count, both = len(self._windows), self._windows + limits.halfway(self._windows)
        risks, errors, means = self._best(self._system.measuring(rows), both, gaps, self._tolerance)
        biases = (means**2).sum(axis=1).reshape(2, -1)
        return np.array([risks[:, :count] - biases[0], errors[:, :count] + _ROUNDING * biases.sum(axis=0)])

    def _of_all_copies(self, solve: Callable[[np.ndarray, Tolerance], RouteResult]) -> RouteResult:
        """[K c₀ + 2 Σ (K − g) c_g] / K² for the mean of K copies. `solve` gives c_g, for copies g apart."""
        own, copies = solve(_OWN, self._tolerance), self._copies
        found, by_window = np.vstack(own[:2]), np.abs(own.risks).reshape(len(self._windows), -1)
        least = by_window.max(axis=1).repeat(by_window.shape[1]) / copies

        def shared(gaps: np.ndarray) -> np.ndarray:
            return np.array(solve(gaps, self._tolerance._replace(beside=least))[:2])

        if copies > 1 and np.isfinite(least).any():
            if self._is_rough and self._modes is not None:
                found += 2 * rough_tapered_sum(shared, copies, least, self._modes) / copies
            else:
                found += 2 * tapered_sum(shared, copies, least, self._modes) / copies
        drifts = np.repeat([self._drift * window.stop for window in self._windows], by_window.shape[1])
        return RouteResult(found[0] / copies, found[1] / copies + drifts, own.means)

    @np.errstate(all="ignore")
    def _routes_for(self, crossed: bool) -> list[Route]:
        """The routes within the limits, cheapest first; or squaring, the most accurate, alone."""
        system, windows, routes, room = self._system, self._windows, [], memory_limit()
        if is_constant := system.definition.step is not None:
            routes.append(Route(squaring.outcome, *squaring.cost(system, windows, crossed, self._tolerance)))
            if self._is_implicit:
                return self._routes_to_rank(routes[0], crossed)
            if routes[0].memory <= room and self._prefers_squaring(routes[0].operations):
                return routes
        from beyond_iid.markov.exact import krylov_costs, stepping  # they load numba

        routes.append(Route(stepping.outcome, *stepping.cost(system, windows, crossed)))
        rival = min((route.operations for route in routes if route.memory <= room), default=np.inf)
        routes += krylov_costs.routes(system, windows, crossed, rival) if is_constant else []
        routes.sort(key=lambda route: route.operations)
        limits.require_affordable(self._what, routes[0].operations)
        routes = [route for route in routes if route.operations <= MOST_OPERATIONS]
        require_memory(self._what, min(route.memory for route in routes))
        return [route for route in routes if route.memory <= room]

    def _routes_to_rank(self, squared: Route, crossed: bool) -> list[Route]:
        """The cheaper of squaring and implicit steps. On a regression, a quick Krylov space may go first."""
        system, sure = self._system, Route(implicit.outcome, *implicit.cost(self._system, crossed))
        if squared.operations < sure.operations:
            return [squared]
        if not system.problem.is_regression or self._windows[0].stop * _ROUND_ERROR > self._tolerance.aim:
            return [sure]
        from beyond_iid.markov.exact import krylov_costs

        return [*krylov_costs.routes(system, self._windows, crossed, sure.operations / 2)[:1], sure]

    def _prefers_squaring(self, operations: float) -> bool:
        """Whether it is done before the others could be, or they lack the digits for this run."""
        system, rounds = self._system, max(window.stop for window in self._windows)
        if operations <= max(_QUICK, min(2000 * rounds, _QUICK * rounds.bit_length() / 10)):
            return True
        most = 0 if self._is_together else self._tolerance.relative / _ROUND_ERROR
        return rounds > most and operations <= MOST_OPERATIONS and system.memory(modes(system.problem)) > most

    def _best(self, system: System, windows: list[range], gaps: np.ndarray, wanted: Tolerance) -> RouteResult:
        """The result of the first route that is accurate, or else of the last."""
        if system.definition.step and system.is_at_rest:
            zeros = np.zeros((len(gaps), len(windows)))
            return RouteResult(zeros, zeros, np.outer(zeros[0], system.estimate[:, -1]))
        for route in self._routes[bool(gaps[0])]:
            if wanted.is_met(found := route.outcome(system, windows, gaps, wanted)):
                break
        return found

    def _solved(self, gaps: np.ndarray, wanted: Tolerance) -> RouteResult:
        self._require_accurate(found := self._best(self._system, self._windows, gaps, wanted), wanted)
        return found

    def _require_accurate(self, found: RouteResult, wanted: Tolerance) -> None:
        if not wanted.is_met(found):
            worst = np.nanmax(found.errors / (np.abs(found.risks) + wanted.beside))
            raise ValueError(
                f"{self._what} cannot be found to {wanted.relative:g}: its relative error may be "
                f"{worst:.0e}. The step is too small or the chain too slow for its size; use simulate_risk"
            )


def _haste(problem: FiniteProblem, definition: Definition, rounds: int) -> int:
    """For a rough risk, the factor by which a step that is too short for float64 is lengthened.

    In so many times fewer rounds the start fades alike, and the variance is so many times larger, to about
    1e-7 √(mixing time). The lasting bias grows faster. It is held to a few percent of the variance at steps
    that can be best: where the run lasts up to 100 times as long as the flattest axis takes to fade.
    """
    if not (definition.is_plain and definition.step and isinstance(problem.behaviour, np.ndarray)):
        return 1
    power, time = np.trace(problem.covariance), rounds * definition.step
    if (most := 1e-7 * rounds / max(1, time * power)) <= 100:
        return 1
    rate = np.abs(1 - modes(problem) ** definition.round_length).min(initial=1)
    reach = max(1, power * min(time, 100 * np.sum(feature_fit(problem).whitener ** 2)))
    return max(1, int(most * min(rate**0.5, 1e6 * rate / reach)))


def _rounding_that_lasts(problem: FiniteProblem, definition: Definition, start: np.ndarray) -> float:
    """The error that each round adds for good, if a copy can keep to states that all but lack a direction."""
    if isinstance(chain := problem.behaviour, np.ndarray):
        lazy = (np.eye(len(chain)) + transition_power(chain, definition.round_length)) / 2
        white = problem.features @ feature_fit(problem).whitener
        met = np.tensordot(transition_power(lazy, _MANY_ROUNDS), white[:, :, None] * white[:, None], 1)
        if np.linalg.eigvalsh(met).min(initial=1) > _LACKING:
            return 0.0
    return squaring.EXTRA_ROUNDING * definition.round_length * limits.squared_scale(problem, start)


def _take_turns(definition: Definition) -> bool:
    """Whether a round gives each copy one sample, as in Parallel SGD."""
    return definition.pattern == Pattern(0, definition.copies)


def visits(definition: Definition, by_pairs: bool = True) -> list[Visit]:
    """A round from its first used sample on, which is one copy's if all are alike and go `by_pairs`."""
    if by_pairs and _take_turns(definition):
        return [Visit(0, 1, definition.copies - 1)]
    if definition.pattern is not None and definition.copies == 1:
        return [Visit(0, definition.pattern.kept, definition.pattern.gap)]
    positions = definition.uses(np.random.default_rng(0), 1)[0]
    skips = np.diff(positions, append=positions[0] + definition.round_length) - 1
    singles = [Visit(use % definition.copies, 1, skip) for use, skip in enumerate(skips.tolist())]
    joined = []
    for single, repeats in groupby(singles):
        count = len(list(repeats))
        joined += [single] * count if single.skip else [single._replace(length=count)]
    return joined
