"""Least squares on a finite chain in O(1) a sample: it needs only each state's visits and summed noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator
from beyond_iid.markov.engine.lanes import BLOCK, lanes_for
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.engine.normal_equations import has_safe_scales, interpolated, solved
from beyond_iid.markov.engine.plan import RunPlan, distinct
from beyond_iid.markov.finite.tables import Tables
from beyond_iid.markov.finite.walks import Chains, Walk, new_chains
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import call_at, lanes


def tally_simulator(tables: Tables, plan: RunPlan) -> Simulator:
    """The simulator of least squares on a regression."""
    (states, d), walk = tables.problem.features.shape, tables.walk(1, stays=True)
    asked = {window[0] for window in plan.windows}

    def begin(numbers: NDArray[np.uint64]) -> Advance:
        chains = new_chains(plan.seed, numbers, BLOCK, states, tables.noisy).sampled_by(walk)
        tallies, count, done = np.zeros((numbers.size, states, 2)), distinct(numbers), 0

        def advance(rounds: int) -> tuple[Floats, Floats]:
            nonlocal done
            _tally(chains, walk, tallies, rounds)
            done += rounds
            errors = np.zeros((numbers.size, d))
            if done in asked:
                errors[:count] = _errors(tables, tallies[:count])
            return errors, errors

        return advance

    return Simulator(begin, lanes_for(plan), work=4, state=4 * states + 6 * d * d, scratch=32 * BLOCK)


def _errors(tables: Tables, tallies: Floats) -> Floats:
    """ŵ − w* for each replicate."""
    problem, (means, deviations), visits = tables.problem, tables.targets.T, tallies[..., 0]
    d, noise, seen = problem.dimension, deviations * tallies[..., 1], np.count_nonzero(visits, axis=1)
    errors, clear = np.zeros((len(visits), d)), np.zeros(len(visits), bool)

    def rows(chosen: Any, count: int) -> tuple[Floats, Floats]:
        """For replicates that saw `count` states, a row and a response that stand for the visits to each."""
        replicates, states = (indices.reshape(-1, count) for indices in np.nonzero(visits[chosen]))
        roots, sums = np.sqrt(visits[chosen][replicates, states]), noise[chosen][replicates, states]
        return roots[..., None] * problem.features[states], roots * problem.response[states] + sums / roots

    if has_safe_scales(problem.covariance):
        enough = seen >= d
        sums, targets = np.zeros((enough.sum(), d + 1, d)), (visits * means + noise)[enough]
        _add_products(sums, np.array(problem.features, order="C"), visits[enough], targets)
        errors[enough], clear[enough] = solved(sums[:, :d], sums[:, d], -problem.optimum, symmetric=True)
        for count in np.unique(seen[~enough]):
            weights, clear[seen == count] = interpolated(*rows(seen == count, count))
            errors[seen == count] = weights - problem.optimum
    for at in np.flatnonzero(~clear):
        (features,), (response,) = rows([at], seen[at])
        errors[at] = Factor.of(features, response).weights() - problem.optimum
    return errors


@kernel
def _tally(chains: Chains, walk: Walk, tallies: Floats, samples: int) -> None:
    for group in range(len(chains.positions)):
        for done in range(0, samples, len(chains.noise)):
            count = min(len(chains.noise), samples - done)
            call_at(chains.sampler, chains, walk, group, count)
            for t in range(count):
                for lane in range(lanes(chains.noise)):
                    replicate = np.uint64(group * lanes(chains.noise) + lane)
                    state = chains.path[lane, np.uint64(t)]
                    tallies[replicate, state, 0] += 1
                    tallies[replicate, state, 1] += chains.noise[t, lane]


@kernel
def _add_products(sums: Floats, features: Floats, visits: Any, targets: Any) -> None:
    """For each replicate, the rows of Σ x xᵀ, of which the upper half is made, and then Σ x·target."""
    d = features.shape[1]
    for replicate in range(len(visits)):
        for state in range(len(features)):
            x, count = features[state], visits[replicate, state]
            for i in range(d + 1 if count else 0):
                weight, first = (count * x[i], i & -8) if i < d else (targets[replicate, state], 0)
                row, part = sums[replicate, i, first:], x[first:]
                for j in range(len(row) if weight else 0):
                    row[j] += weight * part[j]
