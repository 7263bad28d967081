"""The route for small chains: one round of a `System` as a matrix, carried through N rounds in O(log N).

Let S sum the output o over the rounds averaged so far, and let `a` be the state that comes next. Then

    M(a) = E[z zᵀ; a],      C(a) = E[S zᵀ; a],      q = Σ E[(S + o/2) oᵀ]

obey a linear recursion that is block triangular, and q + qᵀ is E[S Sᵀ]:

    M ← L M,      C ← J M + B C,      q ← g M + h C + q.

Squaring the recursion doubles the rounding error in L and B, though not in J, g and h. So on a long run L and
B are kept in as much extra precision as the squarings still to come will use up. Where copies are followed
together, their errors can cancel, and all of the recursion is kept in all of that precision.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beyond_iid.markov.exact.double_double import MOST_SLICES, DoubleDouble, rounded
from beyond_iid.markov.exact.limits import RouteResult, Tolerance, halfway
from beyond_iid.markov.exact.subproblems import per_problem
from beyond_iid.markov.exact.system import Stage, StoredEntries, System, stored_entries
from beyond_iid.markov.finite.transitions import dense, transition_power

_FLOAT_ROUNDING, EXTRA_ROUNDING = 2.0**-52, 2.0**-92  # that a sample adds
_SHORT_RUN = 5e-4  # the share of the accuracy that a run in float64 alone may lose: 2e6 samples, for 1e-6
_PLAIN_SQUARINGS = 8  # the last ones of a long run, which are in float64
_SQUARINGS_PER_SLICE = 20
_PRODUCTS = 1, 4, 7  # the cost of a product in float64, and with each slice of extra precision
_BATCH_ENTRIES = 2**15  # of L, over the gaps that are worked on together: they stay in cache
_ARRAYS_ALIVE = 22  # of the size of L, at the peak of a squaring


class Rounds(NamedTuple):
    """The recursion over some number of rounds. Its matrices may be stacks, in either precision."""

    moments: Any  # L
    sums: Any  # B
    feed: Any  # J
    g: Any
    h: Any


def window_sums(
    rounds: Rounds,
    start: tuple[Any, Any],
    windows: list[range],
    square: Callable[..., Any],
    held: Any = rounded,
) -> list[tuple[Any, Any]]:
    """For each window: q, and the sum of h times the first moments. `start` is M and those moments.

    `square` takes L or B, and the number of squarings still to come. `held` gives the precision of the rest.
    """
    kept, (feed, g, h) = rounds[:2], rounds[2:]
    second, first = map(held, kept)

    def before(later_g: Any, later_h: Any) -> tuple[Any, Any]:
        """From the weights of q on the moments after some rounds, its weights on those before them."""
        return later_g @ second + later_h @ feed + g, later_h @ first + h

    starts = [start] * len(windows)
    readouts: dict[int, tuple[Any, Any]] = {}
    for bit in range(bits := _bits(windows)):
        if bit:
            (g, h), feed = before(g, h), feed @ second + first @ feed
            second, first = map(held, kept := (square(kept[0], bits - bit), square(kept[1], bits - bit)))
        for at, window in enumerate(windows):
            if window.start >> bit & 1:
                starts[at] = second @ starts[at][0], first @ starts[at][1]
            if len(window) >> bit & 1:
                readouts[at] = before(*readouts[at]) if at in readouts else (g, h)
    return [(readouts[at][0] @ own, readouts[at][1] @ mean) for at, (own, mean) in enumerate(starts)]


def cost(system: System, windows: list[range], crossed: bool, wanted: Tolerance) -> tuple[float, float]:
    """The bytes and the operations that `outcome` takes for one gap. Gaps share the calls of NumPy."""
    states, m, is_short = system.states, system.size, _is_short(system, windows, wanted)
    side, bits = states * m * (m if crossed else (m + 1) / 2), _bits(windows)
    products = bits - 1 if is_short else sum(_PRODUCTS[_slices(system, left)] for left in range(1, bits))
    products += sum(2 * visit.length.bit_length() - 1 for visit in system.visits) * (1 if is_short else 7)
    feeds = bits * len(system.output) * states * m * (side + states * m)
    product = side**2 * (0.64 * side + 130) + 6e5 * (not crossed)
    return 8 * _ARRAYS_ALIVE * side**2, 8e6 * (not crossed) + products * product + 2 * side * feeds


def outcome(system: System, windows: list[range], gaps: np.ndarray, wanted: Tolerance) -> RouteResult:
    """The risks and means. A risk's error is a bound on its rounding."""
    is_short, found = _is_short(system, windows, wanted), []
    held = rounded if system.copies == 1 else lambda array: array

    def square(matrix: Any, left: int) -> Any:
        if not is_short and (slices := _slices(system, left)):
            return matrix.times(matrix, slices)
        return (plain := rounded(matrix)) @ plain

    batch = max(1, _BATCH_ENTRIES // (system.states * system.size**2) ** 2)
    for some in np.split(gaps, range(batch, len(gaps), batch)):
        recursion = _recursion(system, some, np.asarray if is_short else DoubleDouble.of, held)
        sums = zip(*window_sums(*recursion, windows, square, held), strict=True)
        halves, totals = (np.array([*map(rounded, each)]) for each in sums)
        found.append(2 * np.trace(halves[..., 0], axis1=2, axis2=3).T)
    lengths, stops = np.array([(len(window), window.stop) for window in windows], dtype=float).T
    risks, each = np.vstack(found) / lengths**2, _FLOAT_ROUNDING if is_short else EXTRA_ROUNDING
    errors = (_FLOAT_ROUNDING * 2**_PLAIN_SQUARINGS + each * system.uses * stops) * np.abs(risks)
    return RouteResult(risks, errors, totals[:, len(system.output) :, 0] / lengths[:, None])


def covariances(system: System, windows: list[range], gap: int) -> tuple[np.ndarray, np.ndarray]:
    """The covariance matrix of the output's mean over each window, and a bound on each entry's error.

    It is a small difference of large moments, so all of the recursion is kept in extra precision.
    """
    found, alive, both, count = [], [], windows + halfway(windows), len(system.output)
    recursion = _recursion(system, np.array([gap]), DoubleDouble.of, lambda array: array)
    sums = window_sums(*recursion, both, lambda matrix, _: matrix @ matrix, lambda array: array)
    for (half, total), window in zip(sums, both, strict=True):
        half, total, squared = half[0, :, :count, 0], total[:count], float(len(window)) ** 2
        found.append((half + half.transpose(1, 0) + -total * total.transpose(1, 0)).high / squared)
        alive.append(np.sum(total.high**2) / squared)
    matrices = np.array(found[: len(windows)])
    sizes = np.abs(np.trace(matrices, axis1=1, axis2=2)) + np.reshape(alive, (2, -1)).sum(axis=0)
    errors = EXTRA_ROUNDING * system.uses * sizes * [window.stop for window in windows]
    return matrices, np.ones_like(matrices) * errors[:, None, None]


def _recursion(system: System, gaps: np.ndarray, lift: Any, held: Any) -> tuple[Rounds, tuple[Any, Any]]:
    """One round, stacked by the gap and the output, and the start. h sums the output, and then the estimate.

    `lift` gives an array the precision of L and B, and `held` takes it from there to that of the rest.
    """
    states, layout = system.states, stored_entries(system.size, bool(gaps[0]))
    added = lift(np.einsum("ab,pje->pbjae", np.eye(states), layout.times(system.output)))
    if gaps[0]:  # the later copy has the same future, once the chain has come to its turn
        there = chain_powers(system.problem)(tuple(gaps - 1), lift) @ chain_powers(system.problem)(1, lift)
        there = there.transpose(0, 2, 1)[:, None, :, None, :, None]
        mirror = lift(layout.times(system.output, transposed=True)[:, None, :, None]) * there
        added = (added + mirror) * lift(0.5)
    added = held(added).reshape(len(gaps), len(system.output), states * system.size, -1)
    second, first = round_matrices(system, gaps, lift)
    h = held(lift(np.tile([*system.output, *system.estimate], states)))
    laws = _stochastic(np.array([system.first_law(gap) for gap in [0, *gaps.tolist()]]), lift)[..., None]
    z = lift(system.start)
    moments = held(laws[1:] * (z[layout.rows] * z[layout.columns])).reshape(len(gaps), 1, -1, 1)
    means = held(laws[0] * z).reshape(-1, 1)  # of all the copies, whatever the gap
    return Rounds(second, first, held(first) @ added, h @ added * held(lift(0.5)), h), (moments, means)


def round_matrices(system: System, gaps: np.ndarray, lift: Any = np.asarray) -> tuple[Any, Any]:
    """L, stacked by the gap if that is positive, and B."""
    layout, first = stored_entries(system.size, False), _one_round(system, None, lift)
    return _crossed_round(system, gaps, lift)[:, None] if gaps[0] else _one_round(system, layout, lift), first


def _one_round(system: System, layout: StoredEntries | None, lift: Any) -> Any:
    """The round's map of the second moments in `layout`, or of the first moments if there is none."""
    chain, total = chain_powers(system.problem)(1, lift)[..., None, None], None
    for stage in system.stages:
        blocks = sample_maps(system, stage, lift)
        if layout is not None:
            blocks = _squared(blocks, stage.noise[system.cases], layout, lift)
        side = (n := system.states) * blocks.shape[-1]
        matrix = _power((chain * blocks).transpose(1, 2, 0, 3).reshape(side, side), stage.repeats)
        if stage.skip:
            matrix = chain_powers(system.problem)(stage.skip, lift).transpose(1, 0) @ matrix.reshape(n, -1)
            matrix = matrix.reshape(side, side)
        total = matrix if total is None else matrix @ total
    return total


def _crossed_round(system: System, gaps: np.ndarray, lift: Any) -> Any:
    """For each gap, the round's map of E[z′ zᵀ; a], where the copy z′ comes so many samples after z."""
    (stage,), n, m = system.stages, system.states, system.size
    sample = chain_powers(system.problem)(1, lift)[..., None, None] * sample_maps(system, stage, lift)
    sample = sample.transpose(0, 2, 3, 1).reshape(-1, n)
    own, other = (
        sample @ chain_powers(system.problem)(tuple(g), lift) for g in (gaps - 1, stage.skip - gaps)
    )
    both = (own @ other.reshape(len(gaps), n, -1)).reshape(len(gaps), n, m, m, m, m, n)
    return both.transpose(0, 6, 4, 2, 1, 5, 3).reshape(len(gaps), n * m * m, -1)


def sample_maps(system: System, stage: Stage, lift: Any) -> Any:
    """The map of z, indexed [from state, to state, row, column]."""
    maps = lift(stage.keep[system.cases])
    for run in range(system.runs):
        residual = lift(-stage.probe[system.cases][:, :, None, run])
        if system.is_coupled:
            residual = residual + lift(stage.onward[None, :, None, run])
        maps = maps + lift(stage.gain[system.cases][..., run, None]) * residual
    return maps


def _squared(maps: Any, noise: np.ndarray, layout: StoredEntries, lift: Any) -> Any:
    """The map M ↦ F M Fᵀ of one triangle. The noise adds its square times the last entry, a probability."""
    i, j, k, m = layout.rows[:, None], layout.columns[:, None], layout.rows, layout.columns
    added = lift(noise[..., i]) * lift(noise[..., j] * (k == k[-1]))
    return maps[..., i, k] * maps[..., j, m] + maps[..., i, m] * lift(k != m) * maps[..., j, k] + added


@per_problem
def chain_powers(problem: Any) -> Callable[[Any, Any], Any]:
    """The chain's powers, by the steps and the `lift`. A sweep over step sizes asks for the same at each."""
    chain = dense(problem.behaviour)
    return lru_cache(64)(lambda steps, lift: _stochastic(transition_power(chain, steps), lift))


def _stochastic(rows: np.ndarray, lift: Any) -> Any:
    """Make the rows sum to 1 in the extra precision too. The largest entry of each takes the difference."""
    if not isinstance(lifted := lift(rows), DoubleDouble):
        return lifted
    totals = lifted @ lift(np.ones((rows.shape[-1], 1)))
    largest = np.arange(rows.shape[-1]) == rows.argmax(axis=-1, keepdims=True)
    return lifted + lift(largest * (1 - totals.high)) + lift(largest * -totals.low)


def _power(matrix: Any, exponent: int) -> Any:
    if exponent == 1:
        return matrix
    half = _power(matrix, exponent // 2)
    return half @ half @ matrix if exponent % 2 else half @ half


def _is_short(system: System, windows: list[range], wanted: Tolerance) -> bool:
    loss = _FLOAT_ROUNDING * system.uses * max(each.stop for each in windows)
    return system.copies == 1 and loss <= _SHORT_RUN * wanted.relative


def _bits(windows: list[range]) -> int:
    return max(max(window.start, len(window)) for window in windows).bit_length()


def _slices(system: System, squarings_left: int) -> int:
    needed = -((_PLAIN_SQUARINGS - squarings_left) // _SQUARINGS_PER_SLICE)
    return min(MOST_SLICES, max(0, needed)) if system.copies == 1 else MOST_SLICES
