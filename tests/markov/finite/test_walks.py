"""A path that is walked in strands against the same one, a step at a time."""

import numpy as np
import pytest

from beyond_iid.markov.finite.walks import draw_block, new_chains, walk_of
from beyond_iid.native.alias import draw
from beyond_iid.native.generators import next_word

RING = np.roll(np.eye(7), 1, axis=1)
CHAINS = {
    "one state": np.ones((1, 1)),
    "strands soon meet": np.full((7, 7), 1 / 7),
    "strands seldom meet": 0.98 * RING + 0.02 / 7,
    "strands never meet": RING,
}


@pytest.mark.parametrize("name", CHAINS)
def test_strands_give_the_path_of_single_steps(name):
    states, counts = len(CHAINS[name]), [127, 128, 129, 135, 300, 1]
    walk = walk_of(CHAINS[name], np.full(states, 1 / states), stays=False)
    chains = new_chains(np.random.SeedSequence(0), np.zeros((1, 1), np.uint64), max(counts), states, False)
    generator, state = chains.moves.array[0].copy(), states
    for count in counts:
        draw_block(chains, walk, 0, count)
        with np.errstate(over="ignore"):
            expected = [state := draw(walk.tables, state, next_word(generator, 0)) for _ in range(count)]
        assert chains.path[0, :count].tolist() == expected
        assert not chains.noise.array[:count].any()
