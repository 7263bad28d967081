"""The loop of a simulation: it has samples made, puts them in the algorithm's order, and hands them on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats, Stop
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.markov.engine.layout import Layout, Samples, new_samples
from beyond_iid.markov.engine.plan import RunPlan, distinct
from beyond_iid.markov.engine.sources import SampleSource
from beyond_iid.markov.engine.updates import with_update
from beyond_iid.native.borrowing import borrowed
from beyond_iid.native.generators import fill_words, new_generators, uniform
from beyond_iid.native.jit import Typed, address_of, inline, kernel
from beyond_iid.native.vectors import call_at, lanes

_LONG_ROUND = 128  # samples, beyond which one round is made at a time


class Reading:
    """How a plan reads a source. `order` is a round's, or None if each sample is used once, as it is made."""

    def __init__(self, source: SampleSource, plan: RunPlan, layout: Layout, order: Any = None) -> None:
        self.source, self.plan, self.layout, self.order, self.stop = source, plan, layout, order, Stop()
        self.length = plan.definition.round_length - source.skipped  # the samples that a round makes
        self.uses = self.length if order is None else len(order)
        self._block, self._rounds = source.block_length(layout), 1  # made at a time, if there is an order
        if not source.by_round and self.length <= _LONG_ROUND:
            self._rounds = max(1, self._block // max(self.length, self.uses))
            if self.uses == 1:  # as for the length of a block
                self._rounds = max(4, self._rounds // 4 * 4)
        self._size = self._block if order is None else self._rounds * self.length
        self.scratch = 2 * (self._block + self._size) * source.floats(layout)

    def batch(self, numbers: NDArray[np.uint64], learn: Any, learner: Any) -> Typed:
        """The batch for `take_rounds`. The kernel `learn` takes these replicates' samples into `learner`."""
        layout, definition, order = self.layout, self.plan.definition, self.order
        chains, samples = self.source.begin(self.plan.seed, numbers, layout, self._size)
        slots = layout.numbers(self._block if order is None else self._rounds * self.uses, dtype=np.uint64)
        chosen, orders = samples, layout.numbers(0, 4, dtype=np.uint64)
        if order is not None:
            slots.array[:] = (self.length * np.arange(self._rounds)[:, None] + order).reshape(-1, 1)
            chosen = new_samples(layout, self._block, self.source.vectors)
        if definition.is_random:
            orders = new_generators(self.plan.seed, Purpose.REPLAY, numbers.reshape(-1, layout.unit))
        cursor = _Cursor(
            length=self.length,
            uses=self.uses,
            in_order=order is None,
            at_random=definition.is_random,
            units=-(-distinct(numbers) // layout.unit),
            grouped=layout.lanes // layout.unit,
            orders=orders,
            slots=slots,
            chosen=chosen,
            stop=self.stop.flag,
        )
        make = address_of(self.source.make, chains, samples, 0, 0, 0)
        learn = with_update(learn, definition, address_of)(learner, samples, (0, 0, np.empty(0)))
        return Typed(((make, learn), learner, chains, samples, cursor))


class _Cursor(NamedTuple):
    """A `Reading` for one batch, as a kernel sees it."""

    length: int  # the samples that a round makes
    uses: int  # and its steps
    in_order: bool  # each is used once, as it is made
    at_random: bool
    units: int
    grouped: int  # units that are drawn together
    orders: Any  # a generator for each unit
    slots: Any  # the sample that each step reads
    chosen: Samples
    stop: Any


@kernel
def take_rounds(update: Any, parameters: Any, batch: Any, count: int, schedule: Floats) -> None:
    """Take `count` steps, which are whole rounds, in every unit."""
    (make, learn), learner, chains, samples, cursor = borrowed(batch)
    slots, block = cursor.slots, len(cursor.chosen.at)
    for group in range(-(-cursor.units // cursor.grouped)):
        for done in range(0, count, len(slots)):
            uses = min(len(slots), count - done)
            made = uses if cursor.in_order else uses // cursor.uses * cursor.length
            for within in range(min(cursor.grouped, cursor.units - group * cursor.grouped)):
                call_at(make, chains, samples, group, within, made)
                unit = group * cursor.grouped + within
                if cursor.at_random:
                    _draw_slots(slots[:uses], cursor.length, cursor.uses, cursor.orders[unit])
                for first in range(0, uses, block):
                    if cursor.stop[0]:
                        return
                    used = Samples(samples.rows, samples.at[:uses], samples.targets)
                    if not cursor.in_order:
                        used = _chosen(samples, slots[first : min(first + block, uses)], cursor)
                    place = unit, done + first, borrowed(schedule)
                    call_at(learn, update, parameters, learner, used, place)


@inline
def _draw_slots(slots: Any, length: int, uses: int, generator: Any) -> None:
    """Uniform draws from the samples that end each round."""
    fill_words(slots, generator)
    for number in range(len(slots) // uses):
        first = (number + 1) * length - uses
        for t in range(number * uses, (number + 1) * uses):
            for lane in range(lanes(slots)):
                slots[t, lane] = first + int(uniform(slots[t, lane]) * uses)


@inline
def _chosen(samples: Samples, slots: Any, cursor: _Cursor) -> Samples:
    """The samples in these slots. Rows are copied only if the lanes choose different ones."""
    rows, at, targets = cursor.chosen
    if lanes(slots) == 1 or not cursor.at_random:
        for t in range(len(slots)):
            at[t], targets[t] = samples.at[slots[t, 0]], samples.targets[slots[t, 0]]
        return Samples(samples.rows, at[: len(slots)], targets)
    for t in range(len(slots)):
        for lane in range(lanes(slots)):
            targets[t, lane] = samples.targets[slots[t, lane], lane]
        for j in range(len(rows[t])):
            for lane in range(lanes(slots)):
                rows[t][j, lane] = samples.rows[slots[t, lane]][j, lane]
    return Samples(rows, at[: len(slots)], targets)
