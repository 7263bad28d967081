"""Checks on the arguments of public functions. Each raises a `ValueError` that names the argument."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beyond_iid._support.machine import usable_memory

_TRIFLING_BYTES = 2**20  # quicker to allocate than the limits are to look up
_LARGEST_COUNT = 2**63 - 1


def whole_number(name: str, value: Any, minimum: int = 1) -> int:
    """`value` as an int. A float such as 1e9 is accepted when it is whole."""
    whole = isinstance(value, (int, Integral)) or (_is_finite(value) and value == int(value))
    if isinstance(value, bool) or not whole or value < minimum:
        raise ValueError(f"{name} must be a whole number, at least {minimum}; got {value!r}")
    if value > _LARGEST_COUNT:
        raise ValueError(f"{name} must be below 2**63; got {value!r}")
    return int(value)


def positive(name: str, value: Any) -> float:
    """`value` as a finite float above zero."""
    if not _is_finite(value) or value <= 0:
        raise ValueError(f"{name} must be a positive, finite number; got {value!r}")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    """`value` as a finite float, zero or above."""
    if not _is_finite(value) or value < 0:
        raise ValueError(f"{name} must be a finite number, not negative; got {value!r}")
    return float(value)


def fraction(name: str, value: Any) -> float:
    """`value` as a float above zero and at most 1, such as a probability."""
    if positive(name, value) > 1:
        raise ValueError(f"{name} must be at most 1; got {value!r}")
    return float(value)


def boolean(name: str, value: Any) -> bool:
    """`value` as a bool. Nothing else counts, since "False" is true."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """`value`, if it is among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def real_array(name: str, values: Any) -> np.ndarray:
    """A float64 copy of `values`, refused unless it is a rectangular array of finite real numbers."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must hold real numbers only, in rows of equal length") from None
    if not np.isfinite(array).all():
        index = [int(i) for i in np.argwhere(~np.isfinite(array))[0]]
        raise ValueError(f"{name} must be finite; {name}{index or ''} is {array[tuple(index)]}")
    return array


def weight_vector(name: str, value: ArrayLike, dimension: int) -> NDArray[np.float64]:
    """`value` as a read-only vector of finite weights. A single number fills every coordinate."""
    wanted = f"{name} must be a finite number, or {dimension} of them"
    try:
        weights = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{wanted}; got rows of unequal length") from error
    if weights.shape not in ((), (dimension,)):
        raise ValueError(f"{wanted}; got shape {weights.shape}")
    if weights.dtype.kind not in "iuf" or not np.isfinite(weights).all():
        raise ValueError(f"{wanted}; got {value!r}")
    if dimension > np.iinfo(np.intp).max // 8:
        raise ValueError(f"dimension {dimension} is too large to index")
    return np.broadcast_to(weights.astype(np.float64), (dimension,))


def memory_limit() -> float:
    """The most bytes that one piece of work may take: half of what this process may use."""
    return usable_memory()[0] / 2


def require_memory(what: str, size: float) -> None:
    """Refuse `what`, before any work, if its `size` in bytes exceeds `memory_limit()`."""
    if size > _TRIFLING_BYTES and size > (limit := memory_limit()):
        raise ValueError(
            f"{what} needs {size / 1e9:.3g} GB of memory; "
            f"the limit is {limit / 1e9:.3g} GB, half of {usable_memory()[1]}"
        )


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
