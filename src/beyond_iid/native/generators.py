"""Random generators in vector lanes: NumPy's SFC64, which needs only additions, shifts and a rotation.

A generator is a column of four words (a, b, c, counter). It is named by a seed, a purpose and a number, and
by nothing else: not its lane, its neighbours or how many words are drawn at a time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from beyond_iid.native.jit import inline, kernel
from beyond_iid.native.vectors import Vectors

_1, _3, _11, _24, _40 = (np.uint64(n) for n in (1, 3, 11, 24, 40))
_WARM_UP = 12  # words that NumPy, too, discards after seeding


def new_generators(seed: np.random.SeedSequence, purpose: int, numbers: NDArray[np.uint64]) -> Vectors:
    """A generator for each of `numbers`, of shape (groups, lanes). `[group]` selects a vector of them."""
    generators = Vectors(len(numbers), 4, lanes=numbers.shape[1], dtype=np.uint64)
    key: Any = seed.generate_state(3 * (purpose + 1), np.uint64)[-3:]
    _seed(states := np.empty((4, numbers.size), np.uint64), key, numbers.flatten())
    generators.array[:] = states.reshape(4, *numbers.shape).swapaxes(0, 1)
    return generators


@kernel
def _seed(states: NDArray[np.uint64], key: NDArray[np.uint64], numbers: NDArray[np.uint64]) -> None:
    for i in range(len(numbers)):
        own = _scramble(numbers[i])
        state = _scramble(key[0] + own), _scramble(key[1] + own), _scramble(key[2] + own), _1
        for _ in range(_WARM_UP):
            state = sfc64(state)[1]
        states[0, i], states[1, i], states[2, i], states[3, i] = state


@inline
def _scramble(words: Any) -> Any:
    """SplitMix64's output function: one to one, and every input bit reaches every output bit."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


@inline
def sfc64(state: Any) -> tuple[Any, Any]:
    """The next word and the next state, for scalars, vectors or arrays alike."""
    a, b, c, counter = state
    word = a + b + counter
    return word, (b ^ (b >> _11), c + (c << _3), ((c << _24) | (c >> _40)) + word, counter + _1)


@inline
def fill_words(out: Any, generator: Any) -> None:
    """Fill each lane of `out` with the next words of that lane's generator."""
    state = generator[0], generator[1], generator[2], generator[3]
    for i in range(len(out)):
        out[i], state = sfc64(state)
    generator[0], generator[1], generator[2], generator[3] = state


@inline
def next_word(generator: Any, lane: int) -> Any:
    """The next word of one lane's generator."""
    word, state = sfc64((generator[0, lane], generator[1, lane], generator[2, lane], generator[3, lane]))
    generator[0, lane], generator[1, lane], generator[2, lane], generator[3, lane] = state
    return word


@inline
def uniform(word: Any) -> float:
    """A number in [0, 1), from the top 53 bits of a word."""
    return np.int64(word >> _11) * 2.0**-53
