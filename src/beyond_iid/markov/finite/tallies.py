"""Least squares on a finite chain in O(1) a sample: it needs only each state's visits and summed noise."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator
from beyond_iid.markov.engine.lanes import BLOCK, lanes_for
from beyond_iid.markov.engine.layout import WIDE, Layout, Samples, new_samples
from beyond_iid.markov.engine.least_squares import Factor
from beyond_iid.markov.engine.normal_equations import Products, add_products, errors_from, interpolated
from beyond_iid.markov.engine.plan import RunPlan, distinct
from beyond_iid.markov.finite.tables import Tables, in_entries
from beyond_iid.markov.finite.walks import Chains, Walk, new_chains
from beyond_iid.native.jit import address_of, kernel
from beyond_iid.native.vectors import Vectors, call_at, lanes

_ROWS = 32  # of states, whose products are added at a time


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


def states_seen(tables: Tables, seed: np.random.SeedSequence, numbers: NDArray[np.uint64], count: int) -> Any:
    """How many different states each of these replicates meets in its first `count` samples."""
    states, walk = len(tables.problem.features), tables.walk(1, stays=True)
    tallies = np.zeros((len(numbers), states, 2))
    _tally(new_chains(seed, numbers[:, None], BLOCK, states, False).sampled_by(walk), walk, tallies, count)
    return np.count_nonzero(tallies[..., 0], axis=1)


def _errors(tables: Tables, tallies: Floats) -> Floats:
    """ŵ − w* for each replicate."""
    problem, deviations, visited = tables.problem, tables.targets[:, 1], tallies[..., 0] > 0
    d, seen = problem.dimension, np.count_nonzero(visited, axis=1)
    errors, clear = np.zeros((len(seen), d)), np.zeros(len(seen), bool)

    def rows(chosen: Any) -> tuple[Floats, Floats]:
        """For replicates that saw equally many states, a row and a response for all the visits to each."""
        states = np.flatnonzero(visited[chosen]).reshape(len(chosen), -1) % len(deviations)
        visits, noise = np.moveaxis(tallies[np.c_[chosen], states], -1, 0)
        response = problem.response[states] + deviations[states] * noise / visits
        return np.sqrt(visits)[..., None] * problem.features[states], np.sqrt(visits) * response

    if tables.can_sum_products:
        rank = d - round(tables.free.trace())
        if (enough := seen >= min(d, rank + 1)).any():  # with fewer, the fit may pass through every state
            sums = _products(tables, tallies[enough])
            errors[enough], clear[enough] = errors_from(sums, problem.optimum, tables.free, symmetric=True)
        for chosen in (np.flatnonzero(seen == count) for count in np.unique(seen[~enough])):
            weights, clear[chosen] = interpolated(*rows(chosen))
            errors[chosen] = weights - problem.optimum
    for at in np.flatnonzero(~clear):
        (features,), (response,) = rows([at])
        errors[at] = Factor.of(features, response).weights() - problem.optimum
    return errors


def _products(tables: Tables, tallies: Floats) -> Floats:
    """Each replicate's sums, as in `Products`."""
    layout = Layout(tables.problem.dimension, 1, few=0)
    sums = Vectors(len(tallies), layout.dimension + 4, layout.entries, lanes=WIDE)
    products, samples = Products(layout.dimension, 0, sums), new_samples(layout, _ROWS)
    add = address_of(add_products, None, None, products, samples, (0, 0))
    _add_visits(add, products, samples, in_entries(tables.at_optimum, layout), tables.targets, tallies)
    return sums.array.reshape(len(tallies), layout.dimension + 4, layout.padded)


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
def _add_visits(
    add: int, products: Products, samples: Samples, table: Any, laws: Floats, tallies: Floats
) -> None:
    """The n visits to a state are one sample, with √n times its features and its mean target."""
    (rows, at, targets), held = samples, 0
    for replicate in range(len(tallies)):
        for state in range(len(table)):
            if tallies[replicate, state, 0]:
                root = math.sqrt(tallies[replicate, state, 0])
                for j in range(len(rows[held])):
                    rows[held][j] = root * table[state][j]
                targets[held] = root * laws[state, 0] + laws[state, 1] * tallies[replicate, state, 1] / root
                held += 1
            if held == len(at) or state == len(table) - 1:
                call_at(add, None, None, products, Samples(rows, at[:held], targets), (replicate, 0))
                held = 0
