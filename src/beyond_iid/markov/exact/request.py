"""One call of the exact engine: what it may be asked, its subproblems, and their results put together."""

from typing import Any, cast

import numpy as np

from beyond_iid._support.arguments import weight_vector
from beyond_iid.markov.engine.definition import Definition, overrides
from beyond_iid.markov.engine.plan import SampleCounts, is_curve, windows_of
from beyond_iid.markov.exact import endless, limits
from beyond_iid.markov.exact.limits import ACCURACY, MARGIN, RouteResult, describe, require_affordable
from beyond_iid.markov.exact.routes import Computation
from beyond_iid.markov.exact.subproblems import split
from beyond_iid.markov.extensions import Method
from beyond_iid.markov.finite.problem import FiniteProblem

_ROUNDING = 1e-11  # relative: what any route may lose beside its own estimate
_DIVERGED = 1e8  # a bias over the squared scale: moments about such a mean would lose the start to rounding


class Request:
    """A call's distinct subproblems, each with its computation. Too much work is refused here."""

    def __init__(
        self,
        problem: Any,
        algorithm: Method,
        samples: SampleCounts,
        start: Any,
        average: bool,
        rough: bool = False,
    ) -> None:
        self.problem, self.definition = problem, supported(problem, algorithm)
        self._is_curve = is_curve(samples)
        counts = list(cast(Any, samples if self._is_curve else [samples]))
        self._limits = sum(isinstance(count, float | np.floating) and count == np.inf for count in counts)
        finite = counts[: len(counts) - self._limits]
        self.windows = list(windows_of(self.definition, finite, average)) if finite or not counts else []
        self._asked = [*range(len(finite)), *[-1] * self._limits]  # the window of each count
        self._far = endless.far_windows(problem, self.definition, average) if self._limits else []
        self.windows += self._far
        self.start, self.operations = weight_vector("start", start, problem.dimension), 0.0
        self._parts: dict[bytes, tuple[FiniteProblem, list[Computation], list[np.ndarray]]] = {}
        self._weights, definitions = [1.0], [self.definition]
        if not finite and endless.variance_vanishes(problem, self.definition, self.windows):
            # The limit is then the mean's risk. The runs' own risks, summed, show whether they settle.
            self._weights = [run.weight for run in self.definition.runs]
            definitions = [self.definition.single(run) for run in self.definition.runs]
        is_simple = self.definition.is_plain and problem.is_regression and problem.starts_stationary
        separable = is_simple and isinstance(problem.transition, np.ndarray)
        for part, group in split(problem) if separable else [(problem, np.arange(problem.dimension))]:
            arrays = [part.transition, part.features, part.response, part.noise_variance] * separable
            key = np.concatenate([part.features.shape, *arrays, self.start[group]], axis=None).tobytes()
            if key not in self._parts:
                runs = [Computation(part, run, self.start[group], self.windows, rough) for run in definitions]
                self._parts[key] = part, runs, []
                self.operations += sum(run.operations for run in runs)
            self._parts[key][2].append(group)
            require_affordable(describe(part, self.definition), self.operations)

    def shaped(self, rows: np.ndarray) -> Any:
        """From a row a window to what the caller gets: a row a count, or the only one."""
        rows = rows[self._asked]
        return rows if self._is_curve else rows[0] if rows.ndim > 1 else float(rows[0])

    def result(self) -> RouteResult:
        """The risks, their errors and E ŵ − w*: a row a window."""
        risks, errors = np.zeros((2, len(self.windows)))
        means = np.tile(self.start - self.problem.optimum, (len(risks), 1))
        with np.errstate(all="ignore"):
            for _, runs, groups in self._parts.values():
                columns = np.concatenate(groups)
                means[:, columns] = 0
                for weight, own in zip(self._weights, (run.result() for run in runs), strict=True):
                    risks, errors = risks + len(groups) * own.risks, errors + len(groups) * own.errors
                    means[:, columns] += weight * np.tile(own.means, len(groups))
            found = RouteResult(np.where(np.isfinite(risks), risks.clip(min=0), np.inf), errors, means)
            if self._limits:
                found.risks[-1] = endless.limit(self.problem, self.definition, self.start, self._far, found)
        return found

    def spreads(self, found: RouteResult, bias: np.ndarray, as_matrix: bool) -> Any:
        """The covariances of ŵ, or its variances: the risks less the biases, where that keeps its digits."""
        finite, d = np.isfinite(found.risks), self.problem.dimension
        wanted = np.isin(range(len(finite)), np.mod(self._asked, len(finite))) & finite
        if self._limits and endless.variance_vanishes(self.problem, self.definition, self.windows):
            wanted[-1], bias = False, np.append(bias[:-1], found.risks[-1])
        with np.errstate(all="ignore"):
            if as_matrix:
                spreads, chosen = np.zeros((len(finite), d, d)), np.flatnonzero(wanted)
                spreads[chosen] = self._centred(self.problem, np.arange(d), found.means, chosen, True)
                spreads[:, range(d), range(d)] = spreads.diagonal(0, 1, 2).clip(min=0)
            else:
                spreads, doubts = found.risks - bias, found.errors + _ROUNDING * found.risks
                chosen = np.flatnonzero(wanted & (MARGIN * doubts > ACCURACY * spreads))
                spreads[chosen] = 0
                for part, _, groups in self._parts.values():
                    own = self._centred(part, groups[0], found.means, chosen, False)
                    spreads[chosen] += len(groups) * own[:, 0, 0].clip(min=0)
        spreads[~finite] = np.inf
        return self.shaped(spreads)

    def _centred(
        self, part: FiniteProblem, group: np.ndarray, means: np.ndarray, wanted: np.ndarray, as_matrix: bool
    ) -> np.ndarray:
        """The spreads in the `wanted` windows, from moments about the last one's mean, or their own."""
        if not len(wanted):
            return np.empty((0, *[len(group) if as_matrix else 1] * 2))
        shift, start = means[wanted[-1], group], self.start[group]
        is_near = part.risk_of_errors(shift) < _DIVERGED * limits.squared_scale(part, start)
        windows, centre = [self.windows[at] for at in wanted], part.optimum + shift * is_near
        computation = Computation(part, self.definition, start, windows, centre=centre)
        spreads, accurate = computation.spreads(as_matrix)
        if not accurate[-1]:
            raise ValueError(
                f"the variance of {self.definition.algorithm!r} is too small beside its bias "
                f"to be found to {ACCURACY:g}; the risk, the mean and the bias are not affected"
            )
        spreads[~accurate] = self._centred(part, group, means, wanted[~accurate], as_matrix)
        return spreads


def supported(problem: object, algorithm: Method) -> Definition:
    """The algorithm's definition, if its order and the problem are of the kind that the recursions cover."""
    if not isinstance(problem, FiniteProblem):
        raise ValueError(
            "exact_risk keeps moments for each state of the chain, so it needs a FiniteProblem; "
            f"got {type(problem).__name__}, for which simulate_risk may serve"
        )
    if overrides(problem, FiniteProblem, "path", "excess_risk"):
        raise ValueError(
            f"exact_risk cannot follow the path or the risk that {type(problem).__name__} defines"
        )
    if problem.trace:
        raise ValueError(
            f"exact_risk cannot follow a trace, which makes an update depend on the whole past; "
            f"got trace={problem.trace:g}, for which simulate_risk may serve"
        )
    definition = Definition(algorithm)
    if definition.solves:
        needs = "an estimate that is reached by linear updates"
    elif not definition.reads_in_time_order:
        needs = "a fixed order that reads samples at most once, in time order"
    else:
        return definition
    raise ValueError(f"exact_risk needs {needs}; got {algorithm!r}, for which simulate_risk may serve")
