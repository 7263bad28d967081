"""Least squares on a finite chain in O(1) a sample: it needs only each state's visits and summed noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator
from beyond_iid.markov.engine.lanes import BLOCK, lanes_for
from beyond_iid.markov.engine.normal_equations import careful_fit, has_safe_scales, solved
from beyond_iid.markov.engine.plan import RunPlan
from beyond_iid.markov.finite.tables import Tables
from beyond_iid.markov.finite.walks import Chains, Walk, draw_block, new_chains
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import lanes


def tally_simulator(tables: Tables, plan: RunPlan) -> Simulator:
    """The simulator of least squares on a regression."""
    (states, d), walk = tables.problem.features.shape, tables.walk(1, stays=True)
    asked = {window[0] for window in plan.windows}

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        chains = new_chains(plan.seed, numbers, BLOCK, states, tables.noisy)
        tallies, done = np.zeros((numbers.size, states, 2)), 0

        def advance(rounds: int) -> tuple[Floats, Floats]:
            nonlocal done
            _tally(chains, walk, tallies, rounds)
            done += rounds
            errors = _errors(tables, tallies) if done in asked else np.zeros((numbers.size, d))
            return errors, errors

        return advance

    return Simulator(begin, lanes_for(plan), work=4, state=4 * states + 6 * d * d, scratch=32 * BLOCK)


def _errors(tables: Tables, tallies: Floats) -> Floats:
    """ŵ − w* for each replicate."""
    problem, (means, deviations), visits = tables.problem, tables.targets.T, tallies[..., 0]
    noise, sums = (
        deviations * tallies[..., 1],
        np.zeros((len(visits), problem.dimension + 1, problem.dimension)),
    )
    errors, clear = (
        sums[:, 0].copy(),
        np.count_nonzero(visits, axis=1) >= problem.dimension * (not tables.on_axes),
    )
    if (clear := clear & has_safe_scales(problem.covariance)).any():
        _add_products(
            sums, np.array(problem.features, order="C"), visits[clear], (visits * means + noise)[clear]
        )
        sums = sums[: clear.sum()]
        errors[clear], clear[clear] = solved(sums[:, :-1], sums[:, -1], -problem.optimum, symmetric=True)
    for at in np.flatnonzero(~clear):
        roots = np.sqrt(visits[at, seen := np.flatnonzero(visits[at])])
        rows = (
            roots[:, None] * problem.features[seen],
            roots * problem.response[seen] + noise[at, seen] / roots,
        )
        errors[at] = careful_fit(iter([rows]), len(seen)) - problem.optimum
    return errors


@kernel
def _tally(chains: Chains, walk: Walk, tallies: Floats, samples: int) -> None:
    for group in range(len(chains.positions)):
        for done in range(0, samples, len(chains.noise)):
            count = min(len(chains.noise), samples - done)
            draw_block(chains, walk, group, count)
            for t in range(count):
                for lane in range(lanes(chains.noise)):
                    replicate, state = (
                        np.uint64(group * lanes(chains.noise) + lane),
                        chains.path[lane, np.uint64(t)],
                    )
                    tallies[replicate, state, 0] += 1
                    tallies[replicate, state, 1] += chains.noise[t, lane]


@kernel
def _add_products(sums: Floats, features: Floats, visits: Any, targets: Any) -> None:
    """For each replicate, the rows of Σ x xᵀ and then Σ x·target."""
    d = features.shape[1]
    for replicate in range(len(visits)):
        for state in range(len(features)):
            for i in range((d + 1) * (visits[replicate, state] > 0)):
                weight = visits[replicate, state] * features[state, i] if i < d else targets[replicate, state]
                for j in range(d * (weight != 0)):
                    sums[replicate, i, j] += weight * features[state, j]
