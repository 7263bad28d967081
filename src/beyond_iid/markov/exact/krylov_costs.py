"""What the Krylov route will cost, by powers and by the resolvent, and so which to try."""

from functools import partial
from typing import Any

import numpy as np

from beyond_iid._support.arguments import memory_limit
from beyond_iid.markov.exact.krylov import STRIDE, outcome, pole_shifts
from beyond_iid.markov.exact.limits import MOST_OPERATIONS, Route
from beyond_iid.markov.exact.round_maps import REFINED_FROM, has_low_rank, is_held_whole, phase_count
from beyond_iid.markov.exact.subproblems import modes, rough_modes
from beyond_iid.markov.exact.system import System, stored_entries

MOST_VECTORS = 800
_USUAL_VECTORS = 150  # that memory must hold
_SURE = 0.5  # the share of the expected vectors that it must hold too
_MOST_BYTES = 8e9
_PATIENCE = 3  # times the cost of another route, at which powers that should have been cheaper are given up
_FAVOUR = 1.2  # powers win a near tie: their foreseen cost may be off by this much, and it grows more slowly
_RING_STATES = 400  # up to which a chain with few moves, which `rough_modes` may misjudge, is worth `modes`
_WIDEST = 3000  # rows of a matrix that the resolvent factors


def routes(system: System, windows: list[range], crossed: bool, rival: float) -> list[Route]:
    """The attempts that are worth making before a route that takes `rival` operations."""
    floats, rounds = _floats(system, crossed), max(window.stop for window in windows)
    most = int(min(memory_limit(), _MOST_BYTES) // (8 * floats))
    costs = _cost_of_spaces(system, rounds, crossed, np.arange(MOST_VECTORS + 1.0))

    def within(operations: float) -> int:
        return int(costs[:-1].searchsorted(min(operations, MOST_OPERATIONS)))

    def route(by_resolvent: bool, budget: float, cost: float, vectors: float = 0) -> Route:
        held = max(_USUAL_VECTORS, vectors) * floats + 4 * len(system.stages) * system.stages[0].keep.size
        return Route(partial(outcome, by_resolvent, min(most, within(budget))), 8.0 * held, cost)

    is_ring = system.edges / 4 <= system.states <= min(_RING_STATES, (rival / 100) ** (1 / 3))
    chain = (modes if is_ring else rough_modes)(system.problem)
    cheapest = min(rival, resolvent := _cost_of_resolvent(system, chain, windows, crossed))
    favour = min(_FAVOUR, 0.9 + system.states / 60)  # on a few states, powers need more than is foreseen
    powers = costs[expected := _expected_vectors(system, chain, rounds, within(cheapest * favour))] / favour
    tries = [route(False, _PATIENCE * cheapest, powers, _SURE * expected)] if powers < cheapest else []
    return tries + [route(solves, rival, resolvent) for solves in (True, False) if resolvent < rival]


def _floats(system: System, crossed: bool) -> int:
    """Those of one vector in each space: the start's, the constants' and the output's."""
    entries, spaces = len(stored_entries(system.size, crossed).rows), 1 + phase_count(system)
    return system.states * (spaces * entries + system.combined.size)


def _expected_vectors(system: System, chain_modes: np.ndarray, rounds: int, most: int) -> int:
    """About how many powers are needed, up to `most`: the degree of a polynomial that is small on L's modes.

    A slow mode fades at a share of the mean update's rate, or of the chain's if that is less. The others are
    the chain's, times what a state's update leaves. Each root goes where the polynomial is then largest.
    """
    problem, definition, x = system.problem, system.definition, system.problem.features
    moved = x - problem.discount * (problem.behaviour @ x) if system.is_coupled else x
    steps = definition.step * system.multiples * system.uses / system.copies
    pushes = np.outer(np.abs(x * moved).sum(axis=1), steps)
    chain, pace = chain_modes**definition.round_length, pushes.mean(axis=0).clip(1e-300, 2)
    rates = 1 / (1 / pace + 1 / np.abs(1 - chain).min(initial=1).clip(1e-300))
    slow = np.append(1 - np.outer(rates, system.curvatures / system.curvatures.sum()), 1)
    shares = np.linspace(1, (system.size == 2) / 2, min(3 * system.size - 4, 14))
    fast = chain[:, None] * (1 - pushes[: len(chain), -1:].clip(max=100) * shares) ** 2
    if pace[-1] == 2 or np.abs(fast).max(initial=0) > 1.1:  # divergence shows early
        return min(most, 4 * STRIDE)
    points = np.append(np.outer(slow, slow).ravel()[:-1], fast) - 1 - 1 / rounds
    sizes, degree = np.ones(len(points)), STRIDE
    while degree < min(most, rounds) and sizes[at := sizes.argmax()] > 1e-8:
        sizes, degree = sizes * np.abs(1 - points * (1 / points[at])), degree + 1
    return min(most, max(degree, 2 * STRIDE))


def _cost_of_spaces(system: System, rounds: int, crossed: bool, vectors: Any) -> Any:
    """As measured, in operations of a matrix product."""
    states, m, sides = system.states, system.size, 1 + crossed
    moves = sum(v.length + (v.skip if system.is_sparse else bool(v.skip)) for v in system.visits)
    move = 6 * m**2 * (8 * system.edges if system.is_sparse else states**2)
    coupling = system.edges * system.runs * system.is_coupled * (2000 + 90 * m**2) / sides
    sample = 5e5 + len(system.origins) * (14_000 + 3.5 * m**3) + coupling
    sample = 5e5 + (states * m) ** 2 * (m + 8) if crossed and is_held_whole(system) else sample
    each = 1.8e6 + sides * (moves * move + system.uses * sample) + 8 * vectors * _floats(system, crossed)
    return 5e7 + vectors * each + rounds.bit_length() * (6e5 + 12 * vectors**3)


def _cost_of_resolvent(system: System, chain_modes: np.ndarray, windows: list[range], crossed: bool) -> float:
    side, shifts = float(system.states * system.size), pole_shifts(system, windows, chain_modes)
    pole = 4e7 + _cost_of_spaces(system, max(window.stop for window in windows), crossed, 28)
    if has_low_rank(system):
        update = system.definition.step * (system.problem.features**2).sum(axis=1).max()
        refined = update > REFINED_FROM * min(shifts, default=1)
        pole += 5e7 * refined + side**2 * (2600 + 1500 * refined + side * (2.6 + 0.7 * system.runs**3))
    else:
        pole, side = pole + 1500 * side**2, side * (system.size if crossed else (system.size + 1) / 2)
        pole += side**2 * (340 + 0.6 * side) * (0.3 + len(system.visits) + 2 * np.log2(system.uses))
    return float(len(shifts) * pole) if shifts and side < _WIDEST else np.inf
