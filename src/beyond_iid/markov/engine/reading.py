"""The loop of a simulation: it has samples made, puts them in the algorithm's order, and hands them on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats, Stop
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.markov.engine.layout import Layout, Samples, new_samples
from beyond_iid.markov.engine.plan import RunPlan, distinct
from beyond_iid.markov.engine.sources import STRETCH, SampleSource
from beyond_iid.markov.engine.updates import with_update
from beyond_iid.native.generators import fill_words, new_generators, uniform
from beyond_iid.native.jit import Typed, address_of, inline, kernel
from beyond_iid.native.vectors import call_at, lanes

_SHORT_ROUND = 16  # steps, up to which rounds are made four at a time
_LONG_ROUND = 128  # samples, beyond which one round is made at a time


class Reading:
    """How a plan reads a source. `order` is a round's, or None if each sample is used once, as it is made."""

    def __init__(self, source: SampleSource, plan: RunPlan, layout: Layout, order: Any = None) -> None:
        self.source, self.plan, self.layout, self.order, self.stop = source, plan, layout, order, Stop()
        self.length = plan.definition.round_length - source.skipped  # the samples that a round makes
        self.uses = self.length if order is None else len(order)
        self._block = source.block_length(layout, plan.definition.solves)
        self._rounds = 1  # made at a time, if there is an order
        self.has_short_rounds = self.uses <= _SHORT_ROUND
        if not source.by_round and self.length <= _LONG_ROUND:
            self._rounds = max(1, self._block // max(self.length, self.uses))
            if self.has_short_rounds:  # as for the length of a block
                self._rounds = max(4, self._rounds // 4 * 4)
        self._size = self._block if order is None else self._rounds * self.length
        self._kernels: tuple[int, ...] = ()
        self.scratch = 2 * (self._block + self._size) * source.floats(layout) + 3 * STRETCH * layout.lanes

    def batch(self, numbers: NDArray[np.uint64], learn: Any, learner: Any) -> Typed:
        """The batch for `take_rounds`. The kernel `learn` takes these replicates' samples into `learner`."""
        layout, definition, order = self.layout, self.plan.definition, self.order
        chains, samples = self.source.begin(self.plan.seed, numbers, layout, self._size)
        slots, generators = layout.numbers(0, dtype=np.uint64), layout.numbers(0, 4, dtype=np.uint64)
        chosen = samples
        if order is not None:
            slots = layout.numbers(self._rounds * self.uses, dtype=np.uint64)
            slots.array[:] = (self.length * np.arange(self._rounds)[:, None] + order).reshape(-1, 1)
            chosen = new_samples(layout, self._block, self.source.vectors)
        if definition.is_random:
            generators = new_generators(self.plan.seed, Purpose.REPLAY, numbers.reshape(-1, layout.unit))
        if not definition.is_random or layout.unit == 1:
            chosen = chosen._replace(rows=samples.rows)
        orders = _Orders(self.length, self.uses, generators, slots, chosen)
        parts = learner, chains, made, ordered = tuple(map(Typed, (learner, chains, samples, orders)))
        self._kernels = self._kernels or (  # they are the same for every batch
            address_of(self.source.make, chains, made, 0, 0, (0, 0, 0)),
            0 if order is None else address_of(_choose, made, ordered, 0, 0, 0),
            with_update(learn, definition, address_of)(learner, made, (0, 0, np.empty(0))),
        )
        units = -(-distinct(numbers) // layout.unit), layout.lanes // layout.unit
        return Typed((self._kernels, *parts, units, self.stop.flag))


class _Orders(NamedTuple):
    """The orders of the rounds that are made at a time, and room for the samples that they choose."""

    length: int  # the samples that a round makes
    uses: int  # and its steps
    generators: Any  # one for each unit, or none if the order is fixed
    slots: Any  # the sample that each step reads
    chosen: Samples


@kernel
def take_rounds(update: Any, parameters: Any, batch: Any, count: int, schedule: Floats) -> None:
    """Take `count` steps, which are whole rounds, in every unit. `grouped` units are drawn together."""
    (make, choose, learn), learner, chains, samples, orders, (units, grouped), stop = batch
    rows, at, targets = orders.chosen
    at_once = len(orders.slots) if choose else STRETCH // len(at) * len(at)
    for group in range(-(-units // grouped)):
        for done in range(0, count, at_once):
            uses = min(at_once, count - done)
            made = uses // orders.uses * orders.length if choose else uses
            for unit in range(group * grouped, min((group + 1) * grouped, units)):
                for first in range(0, uses, len(at)):
                    if stop[0]:
                        return
                    used = Samples(rows, at[: min(len(at), uses - first)], targets)
                    if not (choose and first):
                        span = first, made if choose else len(used.at), made
                        call_at(make, chains, samples, group, unit - group * grouped, span)
                    if choose:
                        call_at(choose, samples, orders, unit, first, uses)
                    call_at(learn, update, parameters, learner, used, (unit, done + first, schedule))


@kernel
def _choose(samples: Samples, orders: _Orders, unit: int, first: int, uses: int) -> None:
    """Choose the samples of a block of steps. Rows are copied only if the lanes choose different ones."""
    (rows, at, targets), at_random = orders.chosen, len(orders.generators) > 0
    if at_random and not first:
        _draw_slots(orders.slots[:uses], orders.length, orders.uses, orders.generators[unit])
    slots = orders.slots[first : min(first + len(at), uses)]
    if lanes(slots) == 1 or not at_random:
        for t in range(len(slots)):
            at[t], targets[t] = samples.at[slots[t, 0]], samples.targets[slots[t, 0]]
        return
    for t in range(len(slots)):
        for lane in range(lanes(slots)):
            targets[t, lane] = samples.targets[slots[t, lane], lane]
        for j in range(len(rows[t])):
            for lane in range(lanes(slots)):
                rows[t][j, lane] = samples.rows[slots[t, lane]][j, lane]


@inline
def _draw_slots(slots: Any, length: int, uses: int, generator: Any) -> None:
    """Uniform draws from the samples that end each round."""
    fill_words(slots, generator)
    for number in range(len(slots) // uses):
        first = (number + 1) * length - uses
        for t in range(number * uses, (number + 1) * uses):
            for lane in range(lanes(slots)):
                slots[t, lane] = first + int(uniform(slots[t, lane]) * uses)
