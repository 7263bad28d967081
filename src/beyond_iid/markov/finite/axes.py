"""SGD, data drop and Parallel SGD in O(1) a step, where every state's features lie on an axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator
from beyond_iid.markov.engine.lanes import BLOCK, LaneIterates, Round
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.finite.tables import Tables
from beyond_iid.markov.finite.walks import Chains, Walk, new_chains
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import call_at, lanes

# In a state, coordinate `axis` of the error e changes by drift + spread * (standard normal) - rate * e.
_CHANGE = np.dtype([("axis", np.uint64), ("drift", float), ("spread", float), ("rate", float)], align=True)


def axis_simulator(tables: Tables, plan: RunPlan, round_: Round, walk: Walk, lanes: int) -> Simulator:
    """The simulator of an algorithm that gives each instance one step a round."""
    problem, first_summed = tables.problem, plan.first_summed
    x, changes = problem.features.sum(axis=1), np.empty(len(problem.features), _CHANGE)
    changes["axis"] = np.abs(problem.features).argmax(axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        changes["drift"], changes["spread"] = round_.step * x * tables.targets.T
        changes["rate"] = round_.step * x * x

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        iterates = LaneIterates(plan.start - problem.optimum, round_.instances, *numbers.shape)
        chains = new_chains(plan.seed, numbers, BLOCK, len(x), tables.noisy).sampled_by(walk)
        done = 0

        def advance(rounds: int) -> tuple[Floats, Floats]:
            nonlocal done
            _rounds(rounds, iterates.errors, iterates.totals, chains, walk, changes, done >= first_summed)
            (moments, iterate), done = iterates.collect(), done + rounds
            return rounds * iterate - moments, iterate

        return advance

    state = 2 * (round_.instances + 2) * len(problem.optimum)
    return Simulator(begin, lanes, work=4 * round_.steps, state=state, scratch=2 * lanes * BLOCK)


@kernel
def _rounds(
    rounds: int, errors: Any, moments: Any, chains: Chains, walk: Walk, changes: Any, summing: bool
) -> None:
    """Take more rounds, and add to `moments` each step's change Δ_t, times its round t + 1.

    The sum of the iterates then follows by parts: e_0 + ... + e_{n-1} = n e_n - Σ (t + 1) Δ_t.
    """
    path, noise = chains.path, chains.noise
    for group in range(len(errors)):
        instances, moment = errors[group], moments[group]
        instance, weight, steps = 0, 1.0, rounds * len(instances)
        for first in range(0, steps, len(noise)):
            count = min(len(noise), steps - first)
            call_at(chains.sampler, chains, walk, group, count)
            for t in range(np.uint64(count)):
                error = instances[instance]
                for lane in range(lanes(noise)):
                    law = changes[path[lane, t]]
                    j = law.axis
                    change = law.drift + law.spread * noise[t, lane] - law.rate * error[j, lane]
                    error[j, lane] += change
                    if summing:
                        moment[j, lane] += weight * change
                instance += 1
                if instance == len(instances):
                    instance, weight = 0, weight + 1
