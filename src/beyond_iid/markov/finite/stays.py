"""SGD on a sticky finite chain in O(1) a step, whatever the features.

While the chain stays in one state, x is fixed and the error moves along it: e_t = e - step * c_t * x, where
c_t sums the misses <x, e_s> - target_s before step t. So lanes carry four numbers each, and the error
itself is brought up to date, in O(d), only when a lane's chain moves.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator
from beyond_iid.markov.engine.lanes import BLOCK, TINY, LaneIterates
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.finite.tables import Tables
from beyond_iid.markov.finite.walks import Chains, Walk, new_chains, next_move, next_stay
from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors, lanes

# What a lane knows of its stay: the mean miss, c_t, the sum of the c_t, two constants, and when it began.
_MISS, _PULL, _PULLS, _DEVIATION, _RATE, _BEGAN = range(6)


class _StayModel(NamedTuple):
    step: float
    features: Floats  # a row a state, and zeros for "not begun"
    laws: Floats  # the target's mean and deviation, and step * |x|²


def stay_simulator(tables: Tables, plan: RunPlan, walk: Walk, lanes: int) -> Simulator:
    """The simulator of one step a round, on a walk that is sampled by stays."""
    problem, step = tables.problem, plan.definition.step
    with np.errstate(over="ignore"):
        laws = np.column_stack([tables.targets, step * (problem.features**2).sum(axis=1)])
    features, laws = (
        np.ascontiguousarray(np.pad(rows, [(0, 1), (0, 0)])) for rows in (problem.features, laws)
    )
    model = _StayModel(step, features, laws)

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        iterates = LaneIterates(plan.start - problem.optimum, 1, *numbers.shape)
        chains = new_chains(plan.seed, numbers, BLOCK, len(problem.features), tables.noisy)
        stay = Vectors(6, lanes=lanes)

        def advance(rounds: int) -> tuple[Floats, Floats]:
            _rounds(rounds, iterates.errors, iterates.totals, chains, walk, model, stay)
            return iterates.collect()

        return advance

    work = 2 + int(walk.moves * len(problem.optimum))
    return Simulator(begin, lanes, work, state=6 * len(problem.optimum), scratch=2 * lanes * BLOCK)


@kernel
def _rounds(
    rounds: int, errors: Any, totals: Any, chains: Chains, walk: Walk, model: _StayModel, stay: Any
) -> None:
    noise = chains.noise
    for group in range(len(errors)):
        error, total, position, t = errors[group][0], totals[group], chains.positions[group], 0
        for lane in range(lanes(stay)):
            stay[_PULL, lane] = stay[_PULLS, lane] = stay[_BEGAN, lane] = 0
            _restart(stay, lane, t, position[0, lane], position[0, lane], error, total, model)
        for first in range(0, rounds, len(noise)):
            last = min(first + len(noise), rounds)
            if chains.noisy:
                fill_normal(noise[: last - first], chains.normal[group], chains.spare[group])
            while t < last:
                stop, lane = next_move(position, last)
                _steps(stay, noise, t - first, stop - first)
                t, state = stop, position[0, lane]
                if t < last:
                    position[0, lane], length = next_stay(walk, state, chains.moves[group], lane)
                    position[1, lane] = t + length
                    _restart(stay, lane, t, state, position[0, lane], error, total, model)
        for lane in range(lanes(stay)):
            _restart(stay, lane, t, position[0, lane], position[0, lane], error, total, model)
        position[1] -= rounds


@inline
def _steps(stay: Any, noise: Any, first: int, stop: int) -> None:
    """Take the steps from `first` to `stop` in every lane, during which no chain moves."""
    mean_miss, pull, pulls, deviation, rate = (
        stay[_MISS],
        stay[_PULL],
        stay[_PULLS],
        stay[_DEVIATION],
        stay[_RATE],
    )
    for t in range(first, stop):
        miss = mean_miss - deviation * noise[t]
        mean_miss, pull, pulls = mean_miss - rate * miss, pull + miss, pulls + pull
    stay[_MISS], stay[_PULL], stay[_PULLS] = (mean_miss + TINY) - TINY, pull, pulls


@inline
def _restart(
    stay: Any, lane: int, t: int, old: Any, new: Any, error: Any, total: Any, model: _StayModel
) -> None:
    """Account for a lane's stay in state `old`, up to step `t`, and begin one in state `new`."""
    pull, pulls = model.step * stay[_PULL, lane], model.step * stay[_PULLS, lane]
    length, prediction = t - stay[_BEGAN, lane], 0.0
    for j in range(np.uint64(len(error))):
        total[j, lane] += length * error[j, lane] - pulls * model.features[old, j]
        error[j, lane] -= pull * model.features[old, j]
        prediction += model.features[new, j] * error[j, lane]
    stay[_PULL, lane], stay[_PULLS, lane], stay[_BEGAN, lane] = 0.0, 0.0, t
    stay[_MISS, lane] = prediction - model.laws[new, 0]
    stay[_DEVIATION, lane], stay[_RATE, lane] = model.laws[new, 1], model.laws[new, 2]
