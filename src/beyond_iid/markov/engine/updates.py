"""Calling a compiled loop with an algorithm's own `update`."""

import operator
from collections import namedtuple
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np
from numba import njit, types, vectorize
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import overload

from beyond_iid.markov.algorithms import Move, inner
from beyond_iid.markov.engine.definition import Definition
from beyond_iid.markov.engine.frozen import (
    frozen,
    is_from_library,
    is_from_numba,
    own_function,
    reads,
    snapshot,
)
from beyond_iid.markov.engine.layout import WIDE, dot
from beyond_iid.native.jit import uncached

# Nothing of a user's is kept on disk, since the user's file may change.
_compiled = cache(uncached)
_UPDATES: dict[Hashable, Any] = {}  # by snapshot
_COORDINATEWISE: dict[Hashable, bool] = {}


def with_update(
    loop: Callable[..., Any], definition: Definition, use: Any = operator.call
) -> Callable[..., Any]:
    """`loop(update, parameters, ...)` with those two given; `parameters` stands in for the update's `self`.

    Both are None for plain SGD's update, which a kernel can then hold in its cached code.
    `use` is given the compiled loop and all its arguments.
    """
    if definition.is_plain:
        return partial(use, loop, None, None)
    update, parameters = update_and_parameters(definition)
    try:
        key = snapshot(update)
    except RecursionError as error:
        raise ValueError(f"{definition.name}.update calls a helper that calls itself; use a loop") from error
    if key not in _UPDATES:
        copy = frozen(update, lambda old, new: new if old is update else _helper_for_numba(old, new))
        _UPDATES[key] = uncached(copy, makes_arrays=True, boundscheck=True, forceinline=True)
    given = _UPDATES[key], parameters
    compiled: Any = _compiled(loop)

    def call(*arguments: Any) -> Any:
        try:
            return use(compiled, *given, *arguments)
        except (NumbaError, UnsupportedBytecodeError) as error:
            lines = [
                line for line in str(error).splitlines() if line.strip() and not line.startswith("Failed in")
            ]
            raise ValueError(f"numba cannot compile {definition.name}.update: {lines[0]}") from error
        except IndexError as error:
            raise ValueError(
                f"{definition.name}.update reads past the end of an array; memory has "
                f"{definition.memory_vectors} rows, as memory_vectors says"
            ) from error

    return call


def update_and_parameters(definition: Definition) -> tuple[FunctionType, tuple[Any, ...]]:
    """The algorithm's `update`, and what stands in for its `self`: the numbers and arrays that it reads."""
    algorithm, update = definition.stepper, type(definition.stepper).update
    if not isinstance(update, FunctionType):
        raise ValueError(f"{definition.name}.update must be a plain method; got {update!r}")
    named = {name: getattr(algorithm, name, None) for name in update.__code__.co_names if name[0] != "_"}
    numbers = {name: np.asarray(value)[()] for name, value in named.items() if _is_numeric(value)}
    return update, _record(*numbers)(**numbers)


class _Term:
    """Stands for a number, and records the arithmetic that made it. Any other use is a `TypeError`."""

    __bool__ = __eq__ = __array_ufunc__ = None  # type: ignore[assignment]

    def __init__(self, *parts: Any) -> None:
        self.key: int = hash(tuple([part.key if type(part) is _Term else repr(part) for part in parts]))

    def __neg__(self) -> "_Term":
        return _Term("neg", self)


for _name in "add", "sub", "mul", "truediv":
    setattr(_Term, f"__{_name}__", lambda term, other, name=_name: _Term(name, term, other))
    setattr(_Term, f"__r{_name}__", lambda term, other, name=_name: _Term(name, other, term))


def is_coordinatewise(definition: Definition, dimension: int) -> bool:
    """Whether its update does the same to every eighth coordinate alone as to all, and keeps zeros at zero.

    It is run on symbols, so no scale of the numbers can hide a difference. An update that branches on
    them, or takes a `Move`, does not pass.
    """
    count = 2 + definition.memory_vectors
    if (key := (snapshot(update_and_parameters(definition)), count, dimension)) not in _COORDINATEWISE:
        _COORDINATEWISE[key] = False
        with suppress(Exception):
            _COORDINATEWISE[key] = _acts_alike(definition.stepper.update, count, dimension)
    return _COORDINATEWISE[key]


def _acts_alike(update: Callable[..., None], count: int, dimension: int) -> bool:
    """On `count` rows: w, x and the memory."""
    entries = -(-dimension // WIDE)
    whole = np.array([[_Term(row, j) for j in range(WIDE * entries)] for row in range(count)])
    apart, zeros = whole.copy(), np.zeros((count, entries))
    numbers: Any = _Term("residual"), _Term("step")
    for rows in whole[:, :dimension], *(apart[:, lane::WIDE] for lane in range(WIDE)):
        update(rows[0], rows[2:], rows[1], *numbers)
    with np.errstate(all="ignore"):
        update(zeros[0], zeros[2:], zeros[1], 0.7, 0.3)
    pairs = zip(whole[:, :dimension].flat, apart[:, :dimension].flat, strict=True)
    return all(one.key == other.key for one, other in pairs) and not zeros.any()


def packed_moves(features: np.ndarray, next_features: np.ndarray, *numbers: Any) -> np.ndarray:
    """A row for each sample's `Move`. Its discount, ratio and trace are one number each, or one a sample."""
    return np.column_stack([features, next_features, *(np.broadcast_to(n, len(features)) for n in numbers)])


def move_arguments(moves: Any, row: Any) -> tuple[Move, ...]:
    """What follows `step` in a call of an update: a row of `packed_moves`, or nothing if `moves` is None."""
    return () if moves is None else _unpacked(moves, row)


@overload(move_arguments, jit_options={"forceinline": True}, strict=False)
def _compiled_move_arguments(moves: Any, row: Any) -> Callable[..., tuple[Move, ...]]:
    return (lambda moves, row: ()) if moves == types.none else _unpacked


def _unpacked(moves: Any, row: Any) -> tuple[Move]:
    own, d = moves[row], (moves.shape[1] - 3) // 2
    return (Move(own[:d], own[d : 2 * d], own[2 * d], own[2 * d + 1], own[2 * d + 2]),)


def _helper_for_numba(original: Any, copy: Any) -> Any:
    """A helper that reads anything of the user's is compiled anew, since its own code may hold old values."""
    if original is inner:
        return dot
    if not (function := own_function(original)):
        return copy
    if all(is_from_library(value) and not is_from_numba(value) for value in reads(function).values()):
        return original
    if hasattr(original, "ufunc"):
        return vectorize(copy)
    return njit(copy, **{k: v for k, v in getattr(original, "targetoptions", {}).items() if k != "nopython"})


def _is_numeric(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "biuf"


@cache
def _record(*names: str) -> Any:
    return namedtuple("Parameters", names)
