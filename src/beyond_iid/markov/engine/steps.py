"""An algorithm's steps on a unit's samples: the plain update, or a user's own.

The plain update iterates on the error w − w*, and a user's on w itself. A user's sees arrays whose entries
are vectors, of replicates or of coordinates, or else plain numbers. With plain numbers any update that numba
compiles will run: one that branches, say.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload
from numpy.typing import NDArray

from beyond_iid.markov.algorithms import Move
from beyond_iid.markov.engine.lanes import TINY
from beyond_iid.markov.engine.layout import Samples, copied, eight_sums, totalled
from beyond_iid.native.jit import HELPER, inline, kernel
from beyond_iid.native.vectors import as_array, is_fixed, lanes, plain, room_for, viewed, zero

_TOTAL, _ANCHOR = range(2)  # the sum of the iterates, and where a batch began


Place = tuple[int, int, NDArray[np.float64]]
"""Of a block of samples: its unit, the number of its first step in a call, and that call's schedule."""


class Runs(NamedTuple):
    """The runs of a batch of replicates."""

    uses: int  # steps in a round
    batched: bool
    joins_rounds: bool  # whether four steps that go together may belong to several rounds
    probe: int  # the entry of a row at which the probe begins
    factors: NDArray[np.float64]  # of the step, one for each run
    iterates: Any  # [unit, run, copy]
    sums: Any  # [unit, run, _TOTAL or _ANCHOR]
    summing: NDArray[np.bool_]  # one entry: whether the total is wanted yet
    memory: Any  # [unit, run, copy, vector], in the entries that the update is to see
    optimum: Any  # empty if the targets are the responses themselves
    moves: bool | None  # None unless the update takes a `Move`
    is_simple: bool | None  # None unless a user's update has one unbatched iterate; known to the compiler


@kernel
def plain_steps(_update: None, _parameters: None, runs: Runs, samples: Samples, place: Place) -> None:
    """A step on each sample, a round or what the block holds of one at a time.

    One iterate takes them in fours as far as it can. Copies take them in turn.
    """
    unit, first, schedule = place
    uses, count, is_batch = runs.uses, len(samples.at), runs.batched and runs.uses > 1
    for run in range(len(runs.factors)):
        iterates, sums, factor = runs.iterates[unit][run], runs.sums[unit][run], runs.factors[run]
        w, total = copied(room_for(iterates[0]), iterates[0]), copied(room_for(sums[_TOTAL]), sums[_TOTAL])
        anchor = copied(room_for(sums[_ANCHOR * is_batch]), sums[_ANCHOR * is_batch])  # only a batch has one
        t, use, copies, summing = 0, first % uses, len(iterates), runs.summing[0]
        while t < count:
            stop = count if runs.joins_rounds else min(count, t + uses - use)
            alone = t + (stop - t) // 4 * 4 if copies == 1 else t  # where single steps begin
            if is_batch and not use:
                _begin_round(total, anchor, w, True)
            if alone > t:
                _in_fours(runs, (w, total, anchor), samples, (t, alone), (factor, schedule, first))
                use = (first + alone) % uses if alone < stop else 0
            copy = use % copies if use and copies > 1 else 0
            if is_batch:  # a loop of its own, or else each step would wait to choose between w and the anchor
                for k in range(alone, stop):
                    _single(runs, (w, total, anchor), samples, k, _step(factor, schedule, first + k), False)
            for k in range(stop if is_batch else alone, stop):
                own, step = iterates[copy], _step(factor, schedule, first + k)
                if copies > 1:
                    w = copied(w if is_fixed(w) else own, own)
                _single(runs, (w, total, w), samples, k, step, summing and use < copies)
                if copies > 1:
                    copied(own, w)
                use, copy = use + 1 if use + 1 < uses else 0, copy + 1 if copy + 1 < copies else 0
            t, use = stop, 0
        if copies == 1:
            copied(iterates[0], w)
        if is_batch:
            copied(sums[_ANCHOR], anchor)
        copied(sums[_TOTAL], total)


@inline
def _single(runs: Runs, state: Any, samples: Samples, t: int, step: float, is_summed: bool) -> None:
    """A step on the t-th sample, whose prediction is made at the anchor."""
    (w, total, anchor), x, target = state, samples.rows[samples.at[t, 0]], plain(samples.targets[t])
    prediction = -zero(w)
    for j in range(len(w)):
        prediction += x[runs.probe + j] * anchor[j]
    pull = step * (target - totalled(prediction, target))
    for j in range(len(w)):
        entry = w[j]
        w[j] = entry + pull * x[j]
        if is_summed:
            total[j] += entry


@inline
def _in_fours(runs: Runs, state: Any, samples: Samples, span: Any, steps: Any) -> None:
    """Steps a, b, c and d at a time, whose predictions do not wait for each other.

    All four are made at the first iterate. An earlier step then changes a later prediction by its pull
    times the overlap of the two samples. Here `sa` is a's step, `pa` its pull and `ba` its overlap with b.
    """
    (w, total, anchor), (rows, at, targets), (factor, schedule, first) = state, samples, steps
    chained, probe = runs.uses == 1 or not runs.batched, runs.probe
    is_summed = runs.uses == 1 and runs.summing[0]
    due = span[1] + 4  # the next step that begins a round, if the iterate before it is wanted
    if chained and runs.uses > 1 and runs.summing[0]:
        due = span[0] + -(first + span[0]) % runs.uses
    for t in range(span[0], span[1], 4):
        xa, xb, xc, xd = rows[at[t, 0]], rows[at[t + 1, 0]], rows[at[t + 2, 0]], rows[at[t + 3, 0]]
        a = b = c = d = ba = ca = cb = da = db = dc = -zero(w)  # which the compiler need not add
        for j in range(len(w) if chained else 0):
            zb, zc, zd = xb[probe + j], xc[probe + j], xd[probe + j]
            ba, ca, cb = ba + zb * xa[j], ca + zc * xa[j], cb + zc * xb[j]
            da, db, dc = da + zd * xa[j], db + zd * xb[j], dc + zd * xc[j]
        for j in range(len(w)):
            entry = w[j] if chained else anchor[j]
            a, b = a + xa[probe + j] * entry, b + xb[probe + j] * entry
            c, d = c + xc[probe + j] * entry, d + xd[probe + j] * entry
        sa, sb = _step(factor, schedule, first + t), _step(factor, schedule, first + t + 1)
        sc, sd = _step(factor, schedule, first + t + 2), _step(factor, schedule, first + t + 3)
        like = plain(targets[t])
        pa, pb = sa * (like - totalled(a, like)), sb * (plain(targets[t + 1]) - totalled(b, like))
        pc = sc * (plain(targets[t + 2]) - totalled(c, like))
        pd = sd * (plain(targets[t + 3]) - totalled(d, like))
        if chained:
            pb = pb - sb * totalled(ba, like) * pa
            pc = pc - sc * totalled(ca, like) * pa - sc * totalled(cb, like) * pb
            pd = pd - sd * totalled(da, like) * pa - sd * totalled(db, like) * pb
            pd = pd - sd * totalled(dc, like) * pc
        while due < t + 4:
            qa, qb, qc = int(due > t) * pa, int(due > t + 1) * pb, int(due > t + 2) * pc
            for j in range(len(w)):
                total[j] += (w[j] + qa * xa[j]) + (qb * xb[j] + qc * xc[j])
            due += runs.uses
        for j in range(len(w)):
            wa = w[j]
            wb = wa + pa * xa[j]
            wc = wb + pb * xb[j]
            wd = wc + pc * xc[j]
            w[j] = wd + pd * xd[j]
            if is_summed:
                total[j] += (wa + wb) + (wc + wd)


@inline
def _step(factor: float, schedule: NDArray[np.float64], number: int) -> float:
    return float(factor * schedule[np.uint64(number)] if len(schedule) else factor)


def own_steps(update: Any, parameters: Any, runs: Runs, samples: Samples, place: Place) -> None:
    """`plain_steps` for a user's `update`. `with_update` compiles it."""
    (rows, at, targets), (unit, first, schedule), optimum = samples, place, runs.optimum
    batched = runs.is_simple is None and runs.batched
    begins = runs.summing[0] or batched
    for run in range(len(runs.factors)):
        iterates, sums, factor = runs.iterates[unit][run], runs.sums[unit][run], runs.factors[run]
        memories, use = runs.memory[unit][run], first % runs.uses
        copies = len(iterates) if runs.is_simple is None else 1
        w, memory, copy = room_for(iterates[0]), room_for(memories[0]), use % copies
        for t in range(len(at)):
            if copies > 1 or not t:
                w = copied(w if is_fixed(w) else iterates[copy], iterates[copy])
                memory = copied(memory if is_fixed(memory) else memories[copy], memories[copy])
            if use < copies and begins:
                _begin_round(sums[_TOTAL], sums[_ANCHOR * batched], w, batched)
            row, target = rows[at[t, 0]], plain(targets[t])
            probe = row[runs.probe : runs.probe + len(w)]
            if batched:
                prediction = _predicted(probe, sums[_ANCHOR], targets)
            else:
                prediction = _predicted(probe, w, targets)
            response = target + _predicted(probe, optimum, targets) if len(optimum) else target
            residual = plain(-zero(memory)) + (response - prediction)  # in every lane of an entry
            x, weights, kept = viewed(row, memory), viewed(w, memory), as_array(memory, True)
            d, step = kept.shape[1], _step(factor, schedule, first + t)
            vectors = as_array(weights[:d], True), kept, as_array(x[:d], False)
            update(parameters, *vectors, residual, step, *_move(runs.moves, x, len(weights), d))
            if copies > 1 or t == len(at) - 1:
                copied(iterates[copy], w)
                copied(memories[copy], memory)
            use, copy = use + 1, copy + 1 if copy + 1 < copies else 0
            if use == runs.uses:
                use = copy = 0


@inline
def _predicted(probe: Any, weights: Any, targets: Any) -> Any:
    """⟨probe, weights⟩ for each replicate, which rounds alike in either layout."""
    entry = -zero(weights)
    if lanes(probe) > lanes(targets):
        for j in range(len(weights)):  # not `one_sum`, whose loop would stay one, with `weights` in memory
            entry += probe[j] * weights[j]
    else:
        entry = eight_sums(probe, weights, len(probe))
    return totalled(entry, plain(targets[0]))


def _move(moves: Any, row: Any, padded: int, d: int) -> Any:
    """In a kernel, what follows `step` in a call of an update: the row's `Move`, or nothing."""


@overload(_move, jit_options=HELPER, strict=False)
def _compiled_move(moves: Any, row: Any, padded: Any, d: Any) -> Any:
    def unpacked(moves: Any, row: Any, padded: Any, d: Any) -> tuple[Move]:
        left, entered, last = row[2 * padded : 3 * padded], row[3 * padded : 4 * padded], 4 * padded
        numbers = plain(row[last]), plain(row[last + 1]), plain(row[last + 2])
        return (Move(as_array(left[:d], False), as_array(entered[:d], False), *numbers),)

    return (lambda moves, row, padded, d: ()) if moves == types.none else unpacked


@inline
def _begin_round(total: Any, anchor: Any, w: Any, batched: bool) -> None:
    """Add the iterate to the total, and anchor a batch's predictions at it."""
    for j in range(len(w)):
        total[j] += w[j]
    for j in range(len(w) * batched):
        anchor[j] = w[j]


@kernel
def collect(iterates: Any, sums: Any, shares: NDArray[np.float64], found: Any) -> None:
    """Combine the runs' totals, which restart, and their iterates, with subnormal numbers rounded to zero."""
    for unit in range(len(iterates)):
        total, last = found[0][unit], found[1][unit]
        for run in range(len(shares)):
            copies, own = iterates[unit][run], sums[unit][run][_TOTAL]
            for j in range(len(own)):
                total[j], own[j] = total[j] + shares[run] * own[j], 0.0
            for copy in range(len(copies)):
                w = copies[copy]
                for j in range(len(w)):
                    w[j] = (w[j] + TINY) - TINY
                    last[j] += shares[run] * w[j]
