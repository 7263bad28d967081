"""Each method's setting on the user's chain: found exactly where that is affordable, else by simulation."""

import math
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov import SGD, DataDrop, Extrapolated, Parallel, exact_risk
from beyond_iid.markov.extensions import Method
from beyond_iid.markov.finite.transitions import mixing_time
from beyond_iid.markov.tuning import affordable, best_spacing, risk_function, tune
from beyond_iid.studies import Batch
from beyond_iid.studies.markov.overlay import log_counts
from beyond_iid.studies.markov.own_chain.settings import TUNED, Settings

MIXING_TIMES_APART = 5
SWEEP_POINTS, SIMULATED_SPACINGS = 30, 5
TRIALS = 32  # runs on which a setting is chosen, where it is not chosen exactly
CURVE_SHARE = 10  # a curve may take a tenth of the exact engine's limit: about a minute
SEARCH_CALLS = 100  # exact risks in the search for the best spacing


class Choice(NamedTuple):
    """A method, its step, and the number of samples for which it was tuned, if it was."""

    algorithm: Method
    step: float
    tuned_for: float = np.nan


class SpacingSweep(NamedTuple):
    """Data drop's risk after `samples` at each spacing. `simulated` are those to be run afresh."""

    samples: int
    risks: dict[int, float]
    best: int
    simulated: list[int]
    exact: bool


class Chooser:
    """Trial runs come from the base seed itself, and so are independent of every task's runs."""

    def __init__(self, settings: Settings, seed: int) -> None:
        self.problem, self.start = settings.problem(), settings.first_iterate()
        self._settings, self._seed, self._step = settings, seed, settings.chosen_step()
        self._short = min(settings.samples, settings.most_simulated)
        self._tuned: dict[str, Choice] = {}

    def choice(self, method: str) -> Choice:
        if method == SGD.label:
            return Choice(SGD(self._step), self._step)
        if method == DataDrop.label:
            return Choice(DataDrop(self._step, self.sweep.best), self._step, self.sweep.samples)
        if method == Parallel.label:
            return Choice(Parallel(self._step, self._settings.instances or self._instances()), self._step)
        if method not in self._tuned:
            self._tuned[method] = self._tune(SGD if method == TUNED else Extrapolated)
        return self._tuned[method]

    def exact_curve(self, algorithm: Method, samples: list[int]) -> np.ndarray:
        """The risks, which are missing if they would take too long or cannot be found accurately."""
        if affordable(self.problem, algorithm, samples, CURVE_SHARE):
            with suppress(ValueError):
                return exact_risk(self.problem, algorithm, samples, self.start)
        return np.full(len(samples), np.nan)

    def longest_run(self, algorithm: Method) -> int:
        """The samples in a simulation. Those that are dropped cost nothing in a regression."""
        free = isinstance(algorithm, DataDrop) and self.sweep.exact and self.problem.is_regression
        most = self._settings.most_simulated * (algorithm.round_length if free else 1)
        return min(self._settings.samples, most)

    @cached_property
    def sweep(self) -> SpacingSweep:
        if affordable(self.problem, SGD(self._step), self._settings.samples, SEARCH_CALLS):
            with suppress(ValueError):  # the chain is too slow for the exact engine's accuracy
                return self._exact_sweep()
        samples = self._short
        risks = self._risks(samples, log_counts(1, samples, SWEEP_POINTS), TRIALS)
        best = min(risks, key=risks.__getitem__)
        return SpacingSweep(
            samples, risks, best, sorted({best, *list(risks)[:: SWEEP_POINTS // SIMULATED_SPACINGS]}), False
        )

    def _instances(self) -> int:
        """On a periodic chain it goes by the lazy chain's mixing, and lets each instance meet every phase."""
        drawn, period = self.problem.behaviour, self.problem.period
        mixing = self.problem.mixing_time if period == 1 else mixing_time((drawn + np.eye(len(drawn))) / 2)
        most = min(MIXING_TIMES_APART * mixing, self._short // 10)
        return next((count for count in range(most, 0, -1) if math.gcd(count, period) == 1), 1)

    def _exact_sweep(self) -> SpacingSweep:
        samples = self._settings.samples
        best = best_spacing(self.problem, self._step, samples, self.start)[0]
        least = -(-samples // self._short)
        simulated = log_counts(least, samples // 10, SIMULATED_SPACINGS) if 10 * least < samples else [least]
        if not self.problem.is_regression and samples > self._short:
            simulated = []
        risks = self._risks(samples, log_counts(1, samples, SWEEP_POINTS, [*simulated, best]), None)
        return SpacingSweep(samples, risks, best, simulated, True)

    def _risks(self, samples: int, spacings: list[int], trials: int | None) -> dict[int, float]:
        risk = risk_function(self.problem, samples, self.start, trials, self._seed)
        return {spacing: risk(DataDrop(self._step, spacing)) for spacing in spacings}

    def _tune(self, kind: Any) -> Choice:
        samples = self._settings.samples
        if not affordable(self.problem, kind.sized(self._step, 1), samples):
            samples = self._short
        best: Any = tune(self.problem, kind, samples, self.start, replicates=TRIALS, seed=self._seed)
        return Choice(best, getattr(best, "algorithm", best).step, samples)


def chooser(settings: Settings, batch: Batch) -> Chooser:
    """One for all the tasks of a job, since several need the same search."""
    return _remembered(settings.model_dump_json(), batch.seed.entropy)


@lru_cache(maxsize=1)
def _remembered(dumped: str, seed: int) -> Chooser:
    """Settings hold lists, so the cache is keyed by their text."""
    return Chooser(Settings.model_validate_json(dumped), seed)
