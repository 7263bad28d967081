"""What a built-in problem gives the simulator: kernels that make its samples a block at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beyond_iid.markov.engine.batches import Floats
from beyond_iid.markov.engine.layout import FEW_FEATURES, Layout, Samples

FEW_DRAWN, STRETCH = 20, 512
_BLOCK_FLOATS = 2**12  # of rows in use, which stay in the first-level cache
_PATH_FLOATS = 2**16  # and those that stay in the second
_SHORT_BLOCK, _SOLVED_BLOCK = 8, 32  # least squares passes over all its sums for each block
_FIRST_BLOCK = 128  # of a path

Span = tuple[int, int, int]  # the first sample, the number of samples, and the length of the stretch


class SampleSource(NamedTuple):
    """A problem's samples.

    `begin(seed, numbers, layout, size)` starts the replicates with these numbers, a row a group of lanes. It
    gives their chains, and room for `size` `Samples`. The kernel `make(chains, samples, group, unit, span)`
    fills that room for each unit of a group in turn. A `Span` is part of a stretch, of at most `size` or
    `STRETCH` samples, that the chains may draw at once.
    """

    begin: Callable[[np.random.SeedSequence, NDArray[np.uint64], Layout, int], tuple[Any, Samples]]
    make: Callable[..., None]
    work: int  # roughly the multiplications that a sample takes
    vectors: int = 1  # in a row: the direction, then the probe, then the two of a `Move`
    skipped: int = 0  # the first samples of each round, which are never made
    by_round: bool = False  # whether a call of `make` must be one round
    shares_rows: bool = False  # whether one replicate's rows are those of a fixed table
    draws_wide_alone: bool = False  # whether wide rows are drawn a replicate at a time
    gives_responses: bool = False  # as its targets, in place of the residuals at w*
    # A bound on the rank of replicates' first `count` directions, given the seed and their numbers.
    most_rank: Callable[..., Any] = lambda seed, numbers, count: count
    free: Callable[[], Floats] = lambda: np.empty((0, 0))  # projects on the directions that no sample has

    def layout(self, dimension: int, lanes: int) -> Layout:
        """Where every coordinate is drawn, padding is dear, so more of them keep to their lane."""
        return Layout(dimension, lanes, FEW_DRAWN if self.draws_wide_alone else FEW_FEATURES)

    def floats(self, layout: Layout) -> int:
        """About how many a group keeps for each sample that it has made."""
        stored = 0 if self.shares_rows and layout.unit == 1 else self.vectors * layout.padded
        return layout.unit * stored + 3 * layout.lanes

    def block_length(self, layout: Layout, solves: bool) -> int:
        """A multiple of 4, so that the steps that go four at a time are the same for any number of lanes."""
        floats = self.floats(layout)
        least = _SOLVED_BLOCK if solves else _SHORT_BLOCK
        length = max(_BLOCK_FLOATS // floats, min(least, _PATH_FLOATS // floats), 4)
        return min(length // 4 * 4, STRETCH)

    def path(self, optimum: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, ...]]:
        """A problem's `path`, if the samples' residuals are those at `optimum`."""
        return self.blocks(optimum, np.random.SeedSequence(rng.integers(2**32, size=4, dtype=np.uint32)), 0)

    def blocks(
        self, optimum: Floats, seed: np.random.SeedSequence, number: int
    ) -> Iterator[tuple[Floats, ...]]:
        """The `path` of one replicate of a simulation. The first blocks are short, for a short run's sake."""
        layout, length = self.layout(len(optimum), 1), _FIRST_BLOCK // 4
        size = max(1, _PATH_FLOATS // self.floats(layout))
        chains, samples = self.begin(seed, np.array([[number]], np.uint64), layout, size)
        while length := min(4 * length, size):
            self.make(chains, samples, 0, 0, (0, length, length))
            rows = samples.rows.array[samples.at.array[:length, 0]].reshape(length, -1)
            parts = [rows[:, k * layout.padded :][:, : len(optimum)] for k in range(self.vectors)]
            if self.vectors == 4:
                parts[2:] = [np.hstack([*parts[2:], rows[:, 4 * layout.padded :][:, :3]])]
            probes = parts[self.vectors > 1]
            yield parts[0], samples.targets.array[:length, 0] + probes @ optimum, *parts[1:]
