"""Least squares on a built-in problem, in vector lanes. A fit that is in doubt is made again, with care."""

from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Advance, Floats, Simulator, by_replicate
from beyond_iid.markov.engine.general import Replicate
from beyond_iid.markov.engine.layout import Layout, Samples
from beyond_iid.markov.engine.normal_equations import (
    Products,
    Solutions,
    add_products,
    errors_from,
    interpolated,
    shortest,
)
from beyond_iid.markov.engine.plan import distinct
from beyond_iid.markov.engine.reading import Reading, take_rounds
from beyond_iid.native.jit import kernel
from beyond_iid.native.vectors import Vectors

Numbers = NDArray[np.uint64]


def floats_of_fit(dimension: int) -> int:
    """About how many one replicate needs."""
    return 6 * (dimension + 4) ** 2


def fit_simulator(reading: Reading, problem: Any) -> Simulator:
    """The simulator of least squares, or of LSTD if the source has probes."""
    source, plan, layout, optimum = reading.source, reading.plan, reading.layout, problem.optimum
    d, asked, has_probes = len(optimum), {window[0] for window in plan.windows}, source.vectors > 1

    def begin(numbers: Numbers) -> Advance:
        count, done, summed = distinct(numbers), 0, 0

        @cache
        def summing() -> tuple[Vectors, Any]:
            sums = layout.rows(numbers.size // layout.unit, d + 4)
            return sums, reading.batch(numbers, add_products, Products(d, layout.entries * has_probes, sums))

        def advance(rounds: int) -> tuple[Floats, Floats]:
            nonlocal done, summed
            errors, done = np.zeros((numbers.size, d)), done + rounds
            if has_probes or done >= d:
                take_rounds(None, None, summing()[1], done - summed, np.empty(0))
                summed = done
            if done in asked:
                if summed:
                    sums = _matrices(layout, summing()[0])[:count]
                    errors[:count], clear = _from_sums(reading, numbers.ravel(), sums, done, optimum)
                else:
                    errors[:count], clear = _from_rows(reading, numbers, done, optimum)
                for at in np.flatnonzero(~clear):
                    path_of = partial(source.blocks, optimum, plan.seed)
                    (again := Replicate(problem, plan, int(numbers.flat[at]), path_of)).advance(done)
                    errors[at] = again.iterate - optimum
            return errors, errors

        return advance

    return Simulator(begin, layout.lanes, source.work + d * d, floats_of_fit(d), reading.scratch)


def _from_sums(reading: Reading, numbers: Numbers, sums: Floats, samples: int, optimum: Floats) -> Solutions:
    """Each ŵ − w*, by the normal equations. LSTD's are singular until d states have been met."""
    d, source = len(optimum), reading.source
    errors, clear = errors_from(sums, optimum, source.free(), symmetric=source.vectors == 1)
    if source.vectors > 1 and len(doubted := np.flatnonzero(~clear)):
        ranks = np.full(len(doubted), source.most_rank(reading.plan.seed, numbers[doubted], samples))
        if len(few := doubted[ranks < d]):
            sides = sums[few, -1, :d] + (singular := sums[few, :d, :d]) @ optimum
            weights, clear[few] = shortest(singular, sides, ranks[ranks < d])
            errors[few] = weights - optimum
    return errors, clear


def _from_rows(reading: Reading, numbers: Numbers, samples: int, optimum: Floats) -> Solutions:
    """Each ŵ − w* for fewer samples than features, which the fit passes through."""
    layout, count = reading.layout, distinct(numbers)
    shape = numbers.size // layout.unit, samples
    rows, targets = kept = layout.rows(*shape), layout.numbers(*shape)
    batch = Reading(reading.source, reading.plan, layout).batch(numbers, _keep, kept)
    take_rounds(None, None, batch, samples, np.empty(0))
    x = _matrices(layout, rows)[:count, :, : len(optimum)]
    weights, clear = interpolated(x, targets.array.swapaxes(1, 2).reshape(-1, samples)[:count] + x @ optimum)
    return weights - optimum, clear


def _matrices(layout: Layout, rows: Vectors) -> Floats:
    """Each unit's rows as a matrix for each replicate, with the padding of the layout."""
    numbers = rows.array.reshape(*rows.array.shape[:2], layout.padded, layout.unit)
    return by_replicate(numbers.swapaxes(0, 1))


@kernel
def _keep(_update: None, _parameters: None, kept: Any, samples: Samples, place: Any) -> None:
    rows, targets, first = kept[0][place[0]], kept[1][place[0]], place[1]
    for t in range(len(samples.at)):
        targets[first + t] = samples.targets[t]
        for j in range(len(rows[0])):
            rows[first + t][j] = samples.rows[samples.at[t, 0]][j]
