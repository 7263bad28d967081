"""Running a `RunPlan`: replicates in batches, batches on threads, and each run cut into short pieces.

A kernel only has to advance a batch by some rounds and sum the iterates on the way. Windows are put
together here from those sums, by addition alone, so a tiny late error is not lost beside a large early one.
"""

import math
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beyond_iid._support.arguments import require_memory
from beyond_iid._support.threads import in_blocks
from beyond_iid.markov.engine.plan import RunPlan, in_lanes

Floats = NDArray[np.float64]
Advance = Callable[[int], tuple[Floats, Floats]]
"""Takes more rounds; returns the sum of the iterates that began them and the iterate now, by replicate.

The sum may be anything until a window has opened. Both may be overwritten by the next call. If they have a
third axis, it is the lanes of a group of replicates.
"""

_PIECE_WORK = 2**22  # for one replicate between returns to Python: a few milliseconds
_CALL_WORK = 2**28  # for a whole batch, which bounds the wait after Ctrl-C
_CACHED_FLOATS, _BATCH_FLOATS = 2**20, 2**22  # of a batch: for each window, and in all
_GENERATOR_FLOATS = 24  # about what a replicate's random generators take
_BATCHES_A_THREAD = 8
_LEAST_BATCH_WORK = 2**26  # below this, setting a batch up in Python is a large share of its time
_WORK_A_SECOND = 1e9  # of one core, to within a factor of about five
_HOUR, _DAY, _YEAR = 3600, 86_400, 31_557_600


class Stop(threading.Event):
    """A request to stop, which a kernel in the middle of a long round can read as `flag[0]`."""

    def __init__(self) -> None:
        super().__init__()
        self.flag = np.zeros(1, np.bool_)

    def set(self) -> None:
        super().set()
        self.flag[0] = True


@dataclass(frozen=True, kw_only=True)
class SettlingPlan(RunPlan):
    """A plan for the risks of single iterates, which stops early once `settled` has held for each replicate.

    A replicate's results after its first settled risk mean nothing.
    """

    settled: Callable[[Floats], NDArray[np.bool_]]


@dataclass(frozen=True)
class Simulator:
    """A kernel, set up for one problem and one algorithm. Iterates are errors, w - w*."""

    begin: Callable[[NDArray[np.uint64]], Advance]  # starts the replicates with these numbers
    lanes: int  # replicates that run together
    work: int  # roughly the multiplications in one round of one replicate
    state: int  # floats that each replicate keeps
    scratch: int  # floats that each thread needs besides
    stop: Stop | None = None  # if the kernel looks at one within a round; it then serves one run


def run(plan: RunPlan, simulator: Simulator, optimum: Floats, risks: Callable[[Floats], Floats]) -> Floats:
    """The plan's results, indexed [replicate, window]. `risks` takes errors, with coordinates last."""

    def results(numbers: NDArray[np.uint64], stopped: threading.Event) -> Floats:
        if isinstance(plan, SettlingPlan):
            return _watched(plan, simulator.begin(numbers), _piece(simulator), stopped, risks)
        errors = _estimates(plan.windows, simulator.begin(numbers), _piece(simulator), stopped)
        if plan.wants_weights:
            return np.where(np.isfinite(errors).all(axis=-1, keepdims=True), optimum + errors, np.inf)
        return risks(errors)

    size = _batch_size(plan, simulator, plan.threads)
    floats = simulator.scratch + size * _floats_a_replicate(plan, simulator)
    return in_batches(plan, results, simulator.lanes, size, floats, simulator.work, simulator.stop)


def in_batches(
    plan: RunPlan,
    results: Callable[[NDArray[np.uint64], threading.Event], Floats],
    lanes: int,
    size: int,
    floats: float,
    work: int,
    stop: Stop | None = None,
) -> Floats:
    """The `results` of the plan's replicates, taken `size` at a time.

    A batch needs `floats` of memory, and a round of one replicate about `work` multiplications.
    """
    count, dimension = len(plan.replicates), len(plan.start)
    shape = count, len(plan.windows), *[dimension] * plan.wants_weights
    require_memory(f"the result for {count} replicates", 8.0 * math.prod(shape))
    threads = min(plan.threads, -(-count // size))
    what = f"{plan.algorithm!r} in dimension {dimension}" + f" on {threads} threads" * (threads > 1)
    require_memory(what, 8.0 * threads * floats)
    if not isinstance(plan, SettlingPlan):
        _check_duration(
            plan, float(work) * plan.windows[-1].stop * max(count, lanes) / (threads * _WORK_A_SECOND)
        )
    out, stopped = np.empty(shape), stop or Stop()

    def fill(batch: slice) -> None:
        with np.errstate(all="ignore"):  # a diverged replicate overflows
            found = results(in_lanes(plan.replicates[batch], lanes), stopped)[: len(out[batch])]
        out[batch] = np.where(np.isnan(found), np.inf, found)

    fill_all = partial(in_blocks, fill, count, size, threads, stopped)
    if stop and work * lanes > _CALL_WORK:
        _in_background(fill_all, stopped)
    else:
        fill_all()
    return out


def _check_duration(plan: RunPlan, seconds: float) -> None:
    """Warn of a run of hours, and refuse one of years."""
    samples = (plan.windows[-1].stop - 1) * plan.definition.round_length
    what = f"{len(plan.replicates)} replicates of {plan.algorithm!r} on {samples:.3g} samples would take"
    if seconds > _YEAR:
        raise ValueError(f"{what} about {seconds / _YEAR:.2g} years; ask for fewer samples or replicates")
    if seconds > _HOUR:
        span = f"{seconds / _DAY:.0f} days" if seconds > 2 * _DAY else f"{seconds / _HOUR:.1f} hours"
        warnings.warn(f"{what} roughly {span}", RuntimeWarning, stacklevel=2)


def _in_background(work: Callable[[], None], stopped: Stop) -> None:
    """Python hears Ctrl-C on the main thread alone, and not while that is in a kernel."""
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(work).result()
        finally:
            stopped.set()


def _piece(simulator: Simulator) -> int:
    """The most rounds in one call. It shapes the rounding of sums, so it must not depend on the batch."""
    return max(1, _PIECE_WORK // simulator.work)


def _floats_a_replicate(plan: RunPlan, simulator: Simulator) -> int:
    sums = 0 if isinstance(plan, SettlingPlan) else len(plan.windows)
    return simulator.state + _GENERATOR_FLOATS + 3 * (sums + 1) * len(plan.start)


def _batch_size(plan: RunPlan, simulator: Simulator, threads: int) -> int:
    """A whole number of lane groups, within the limits above, that shares the replicates out evenly."""
    call = simulator.work * min(_piece(simulator), plan.windows[-1].stop)
    floats = min(_CACHED_FLOATS * len(plan.windows), _BATCH_FLOATS)  # each window costs a return to Python
    most = min(_CALL_WORK // call, floats // _floats_a_replicate(plan, simulator))
    if threads > 1:
        worth_starting = _LEAST_BATCH_WORK // (simulator.work * plan.windows[-1].stop)
        most = min(most, max(worth_starting, len(plan.replicates) // (threads * _BATCHES_A_THREAD)))
    groups = -(-len(plan.replicates) // simulator.lanes)
    turns = -(-groups // (threads * max(1, most // simulator.lanes)))
    return simulator.lanes * -(-groups // (threads * turns))


def _estimates(windows: tuple[range, ...], advance: Advance, piece: int, stopped: threading.Event) -> Floats:
    """The mean iterate over each window, with shape (replicates, windows, dimension)."""
    firsts, lasts = [window[0] for window in windows], [window[-1] for window in windows]
    opens, closes, sums, done = np.array(firsts), np.array(lasts), np.zeros(0), 0
    for stop in sorted({*firsts, *lasts}):
        open_windows = _selection((opens <= done) & (done < closes))
        for begun in range(done, stop, piece) or [0]:  # a window may hold the start
            if stopped.is_set():
                raise InterruptedError
            total, iterate = advance(min(piece, stop - begun))
            sums = sums if len(sums) else np.zeros((len(windows), *iterate.shape))
            sums[open_windows] += total
        sums[_selection(closes == stop)] += iterate
        done = stop
    by_window = sums.reshape(len(windows), -1)
    by_window /= (closes - opens + 1)[:, None]
    return by_replicate(sums)


def by_replicate(stack: Floats) -> Floats:
    """A stack of arrays that lie as `Advance`'s do, indexed [replicate, array, coordinate]."""
    in_groups = stack.reshape(*stack.shape[:3], -1).transpose(1, 3, 0, 2)
    return np.ascontiguousarray(in_groups).reshape(-1, *in_groups.shape[2:])


def _watched(
    plan: SettlingPlan,
    advance: Advance,
    piece: int,
    stopped: threading.Event,
    risks: Callable[[Floats], Floats],
) -> Floats:
    """The risks, with shape (replicates, windows), as far as they are needed."""
    (_, iterate), done = advance(0), 0
    count = iterate.size // len(plan.start)
    found, settled = np.zeros((count, len(plan.windows))), np.zeros(count, bool)
    for column, (stop,) in enumerate(plan.windows):
        for begun in range(done, stop, piece):
            if stopped.is_set():
                raise InterruptedError
            _, iterate = advance(min(piece, stop - begun))
        found[:, column], done = risks(by_replicate(iterate[None]))[:, 0], stop
        settled |= plan.settled(found[:, column])
        if settled.all():
            break
    return found


def _selection(chosen: NDArray[np.bool_]) -> slice | NDArray[np.intp]:
    """The chosen windows, as a slice if they are neighbours: adding through one copies nothing."""
    (at,) = chosen.nonzero()
    return slice(at[0], at[-1] + 1) if len(at) and at[-1] - at[0] < len(at) else at
