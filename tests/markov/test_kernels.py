"""Every kernel against one plain NumPy definition of the algorithms, fed the same random numbers."""

import numpy as np
import pytest
from definition import plain_iterates
from scipy import stats

from beyond_iid.markov import (
    SGD,
    DataDrop,
    FiniteProblem,
    GaussianAR,
    MiniBatch,
    Parallel,
    Replay,
    ReverseReplay,
    simulate_risk,
    simulate_weights,
)
from beyond_iid.markov.autoregressive.problem import LeanAR
from beyond_iid.markov.autoregressive.replay import FEW_COORDINATES, WIDTH
from beyond_iid.markov.engine.lanes import Purpose
from beyond_iid.markov.engine.sources import FEW_DRAWN
from beyond_iid.markov.finite.paths import sample_paths
from beyond_iid.markov.finite.walks import walk_of
from beyond_iid.native.alias import draw
from beyond_iid.native.generators import new_generators
from beyond_iid.native.normal import fill_normal
from beyond_iid.native.vectors import Vectors

SEED, REPLICATE = np.random.SeedSequence(7), 5
ALGORITHMS = [
    SGD(0.3),
    DataDrop(0.3, 3),
    Parallel(0.3, 7),
    Replay(0.3, 9),
    Replay(0.3, 6, gap=4),
    Replay(0.3, 1, gap=2),
    Replay(0.1, 270),
    ReverseReplay(0.3, 9, gap=2),
    MiniBatch(0.6, 5),
]


def numpy_stream(purpose, number):
    bits = np.random.SFC64()
    words = new_generators(SEED, purpose, np.array([[number]], np.uint64)).array.ravel()
    bits.state = {**bits.state, "state": {"state": words}}
    return bits


class ReplayDraws:
    """Stands in for a generator, and gives the kernels' draws from a buffer."""

    def __init__(self, number):
        self.rng = np.random.Generator(numpy_stream(Purpose.REPLAY, number))

    def integers(self, high, size):
        return (self.rng.random(size) * high).astype(int)


def normals(count, numbers, purposes=(Purpose.NORMAL, Purpose.SPARE)):
    """`count` variates from each of the streams with these numbers, a column a stream."""
    out, streams = Vectors(count, lanes=WIDTH), [Vectors(4, lanes=WIDTH, dtype="u8") for _ in range(2)]
    for stream, purpose in zip(streams, purposes, strict=True):
        stream.array[:] = new_generators(SEED, purpose, np.resize(numbers, (1, WIDTH)).astype("u8")).array[0]
    fill_normal(out, *streams)
    return out.array[:, : len(numbers)]


def made_times(algorithm, samples):
    """The samples that a kernel makes; the others stay NaN, so that reading one would show."""
    skipped = getattr(algorithm, "gap", 0) + getattr(algorithm, "spacing", 1) - 1
    times = np.arange(algorithm.rounds(samples) * algorithm.round_length)
    return times[times % algorithm.round_length >= skipped]


def ar_noise(algorithm, dimension, count):
    """The first state, the innovations and the responses' noise, unscaled, and the replay stream's number."""
    if not hasattr(algorithm, "buffer") or (dimension <= FEW_COORDINATES and not algorithm.gap):
        width = WIDTH if dimension > FEW_DRAWN else 1
        drawn = normals((count + 1) * -(-dimension // width), width * REPLICATE + np.arange(width))
        rows = drawn.reshape(count + 1, -1)[:, :dimension]
        noise = normals(count, [REPLICATE], (Purpose.NOISE, Purpose.NOISE_SPARE)).ravel()
        return rows[0], rows[1:], noise, REPLICATE
    size, rounds = algorithm.buffer, count // algorithm.buffer
    row, tail = (WIDTH * -(-n // WIDTH) for n in (dimension, size))
    numbers = WIDTH * REPLICATE + np.arange(WIDTH)
    drawn = normals((row + rounds * (size * row + tail)) // WIDTH, numbers).ravel()
    innovations, noise = np.split(drawn[row:].reshape(rounds, -1), [size * row], axis=1)
    return (
        drawn[:dimension],
        innovations.reshape(count, row)[:, :dimension],
        noise[:, :size].ravel(),
        numbers[0],
    )


def ar_data(problem, algorithm, samples):
    times, d = made_times(algorithm, samples), problem.dimension
    x, innovations, noise, number = ar_noise(algorithm, d, len(times))
    features, responses = np.full((samples, d), np.nan), np.full(samples, np.nan)
    for t, elapsed, innovation in zip(times, np.diff(times, prepend=-1), innovations, strict=True):
        keep = problem.correlation**elapsed
        x = keep * x + np.sqrt(1 - keep**2) * innovation
        features[t] = x / np.sqrt(d)
    responses[times] = features[times] @ problem.optimum + np.sqrt(problem.noise_variance) * noise
    return features, responses, ReplayDraws(number)


def states_with_gaps(problem, algorithm, rounds):
    crossing, stepping = (
        walk_of(np.linalg.matrix_power(problem.transition, k), problem.stationary, stays=False).tables
        for k in (algorithm.gap, 1)
    )
    bits, states = numpy_stream(Purpose.PATH, REPLICATE), [len(problem.stationary)]
    for tables in ([crossing] + [stepping] * algorithm.buffer) * rounds:
        states.append(int(draw(tables, states[-1], np.uint64(bits.random_raw()))))
    return np.reshape(states[1:], (rounds, -1))[:, 1:].ravel()


def finite_data(problem, algorithm, samples):
    times = made_times(algorithm, samples)
    if getattr(algorithm, "gap", 0):
        states = states_with_gaps(problem, algorithm, algorithm.rounds(samples))
    else:
        transition = np.linalg.matrix_power(problem.transition, getattr(algorithm, "spacing", 1))
        watched = FiniteProblem(transition, problem.features, problem.response)
        (states,) = sample_paths(watched, len(times), range(REPLICATE, REPLICATE + 1), SEED)
    noise = np.sqrt(problem.noise_variance[states]) * normals(len(times), [REPLICATE]).ravel()
    features, responses = np.full((samples, problem.dimension), np.nan), np.full(samples, np.nan)
    features[times], responses[times] = problem.features[states], problem.response[states] + noise
    return features, responses, ReplayDraws(REPLICATE)


def finite_problem(leaving, features, noise=(0.25, 1, 0)):
    moves = np.array([[0, 0.7, 0.3], [0.2, 0, 0.8], [1, 0, 0]])
    return FiniteProblem((1 - leaving) * np.eye(3) + leaving * moves, features, [1, -0.5, 0.25], noise)


DENSE, ON_AXES = [[1, 0], [0.6, 0.8], [-0.3, 0.5]], np.pad([[1, 0], [0, -0.8], [0.5, 0]], [(0, 0), (0, 5)])
PROBLEMS = {
    "ar-1": GaussianAR(1, 1.0, 0.5),
    "ar-6": GaussianAR(6, 0.3, 0.5, optimum=np.arange(6)),
    "ar-300": GaussianAR(300, 0.5, 0.1),
    "dense": finite_problem(0.4, DENSE),
    "dense-sticky": finite_problem(0.03, DENSE, noise=0),
    "wide": finite_problem(0.4, np.cos(np.arange(57).reshape(3, 19) ** 2) / 4),
    "axes": finite_problem(0.4, ON_AXES, noise=0),
    "axes-sticky": finite_problem(0.03, ON_AXES),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=repr)
@pytest.mark.parametrize("name", PROBLEMS)
def test_kernel_follows_the_plain_definition(name, algorithm):
    problem, counts = PROBLEMS[name], [algorithm.round_length, 3 * algorithm.round_length, 811, 812, 1100]
    start = np.linspace(-1, 2, problem.dimension)
    data = ar_data if isinstance(problem, GaussianAR) else finite_data
    features, responses, rng = data(problem, algorithm, counts[-1])
    iterates = plain_iterates(algorithm, features, responses, start, rng)
    rounds = [algorithm.rounds(count) for count in counts]
    averages = [iterates[algorithm.window(n)].mean(axis=0) for n in rounds]
    for average, expected in (True, averages), (False, iterates[rounds]):
        found = simulate_weights(problem, algorithm, counts, REPLICATE + 1, SEED, start, average=average)
        np.testing.assert_allclose(found[REPLICATE], expected, rtol=1e-9, atol=1e-11, equal_nan=False)


@pytest.mark.parametrize(
    "algorithm", [Replay(0.3, 9), Replay(0.3, 40, gap=4), Replay(0.3, 1, gap=2)], ids=repr
)
def test_lean_replay_makes_the_drawn_samples_of_the_same_chain(algorithm):
    problem, rounds, size = LeanAR(WIDTH, 0.3, 0.5), 200, algorithm.buffer
    numbers, samples = WIDTH * REPLICATE + np.arange(WIDTH), rounds * algorithm.round_length
    drawn, draws = iter(normals(1 + 2 * rounds * size, numbers)), ReplayDraws(numbers[0])
    features, responses = np.full((samples, WIDTH), np.nan), np.full(samples, np.nan)
    x, now = next(drawn), -1
    for first in range(algorithm.gap, samples, algorithm.round_length):
        wanted, times = {*(first + draws.integers(size, size)), first + size - 1}, []
        for t in range(first, first + size):
            if t in wanted or t - max(now, first - 1) == 8:
                keep, now = problem.correlation ** (t - now), t
                x = keep * x + np.sqrt(1 - keep**2) * next(drawn)
                features[t] = x / np.sqrt(WIDTH)
                times.append(t)
        noise = np.concatenate([next(drawn) for _ in times[::WIDTH]])
        responses[times] = np.sqrt(problem.noise_variance) * noise[: len(times)]
    iterates = plain_iterates(algorithm, features, responses, np.ones(WIDTH), ReplayDraws(numbers[0]))
    found = simulate_weights(problem, algorithm, samples, REPLICATE + 1, SEED, 1.0)[REPLICATE]
    np.testing.assert_allclose(
        found, iterates[algorithm.window(rounds)].mean(axis=0), rtol=1e-9, equal_nan=False
    )


def test_lean_replay_has_the_law_of_the_full_one():
    replay = Replay(0.5, 30, gap=3)
    lean, full = (
        simulate_risk(kind(5, 0.2, 0.3), replay, 200, 4000, seed, 1.0)
        for seed, kind in enumerate((LeanAR, GaussianAR))
    )
    assert stats.ks_2samp(lean, full).pvalue > 1e-6
