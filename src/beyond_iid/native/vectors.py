"""Explicit SIMD for kernels.

A *vector* holds a few numbers, one a *lane*. In a kernel, vectors take the arithmetic and bitwise
operators lane by lane, and a scalar operand is copied to every lane. Every operation rounds as its scalar
form does, so a lane's result depends neither on its neighbours nor on the processor.

`Vectors` is an array of vectors. In a kernel, with no check on bounds and no negative indices:

    v[i]          a vector if `v` has one axis, and otherwise the i-th `Vectors` inside it
    v[i, lane]    one number, if `v` has one axis
    v[a:b]        some entries; b must be given
    v[i][lane]    one lane of a vector
    len(v), lanes(v), zero(v)
"""

import ctypes
import math
from functools import cache, lru_cache
from typing import Any, NoReturn

import numpy as np

from beyond_iid.native.lowering import (
    above,
    absolute,
    as_array,
    as_float,
    call_at,
    count_bits,
    count_equal,
    eight_at,
    flat,
    gather,
    in_eights,
    is_fixed,
    lane_sum,
    lanes,
    look_up,
    lowest_bit,
    minimum,
    nan_lanes,
    plain,
    prefetch,
    rarely_negative,
    room_for,
    sqrt,
    target_features,
    transpose_into,
    vectors_type,
    viewed,
    zero,
)

__all__ = [
    "Vectors",
    "above",
    "absolute",
    "as_array",
    "as_float",
    "call_at",
    "count_bits",
    "count_equal",
    "eight_at",
    "flat",
    "gather",
    "in_eights",
    "is_fixed",
    "lane_sum",
    "lanes",
    "look_up",
    "lowest_bit",
    "minimum",
    "nan_lanes",
    "native_lanes",
    "plain",
    "prefetch",
    "rarely_negative",
    "room_for",
    "sqrt",
    "transpose_into",
    "viewed",
    "zero",
]

CACHE_LINE = 64


@cache
def native_lanes() -> int:
    """How many float64 a vector should hold on the processor that numba compiles for."""
    return 8 if "+avx512f" in target_features() else 4


@lru_cache(maxsize=1024)
def _size_and_type(shape: tuple[int, ...], dtype: Any, fixed: int) -> tuple[int, Any]:
    """The bytes and the numba type of `Vectors` whose array has this shape."""
    kind = vectors_type(np.dtype(dtype), shape[-1], len(shape) - 1, shape[-1 - fixed : -1])
    return math.prod(shape) * np.dtype(dtype).itemsize, kind


class Vectors:
    """Zeros, aligned to a cache line. Python reads and writes `array`, whose last axis is the lanes.

    A kernel is compiled for each length of the last `fixed` axes of `shape`, and unrolls loops over them.
    """

    def __init__(self, *shape: int, lanes: int, dtype: Any = np.float64, fixed: int = 0) -> None:
        size, self._numba_type_ = _size_and_type((*shape, lanes), dtype, fixed)
        memory = np.zeros(size + CACHE_LINE, np.uint8)
        offset = -(address := ctypes.addressof(ctypes.c_char.from_buffer(memory.data))) % CACHE_LINE
        self.array: np.ndarray = np.ndarray((*shape, lanes), dtype, memory, offset)
        self._layout = address + offset, *shape

    @classmethod
    def over(cls, array: np.ndarray) -> "Vectors":
        """A view of `array`, whose last axis is the lanes."""
        if not array.flags.c_contiguous or (address := array.ctypes.data) % CACHE_LINE:
            raise ValueError("vectors need a C-contiguous array that starts on a cache line")
        vectors = cls.__new__(cls)
        vectors.array, vectors._layout = array, (address, *array.shape[:-1])
        vectors._numba_type_ = _size_and_type(array.shape, array.dtype, 0)[1]
        return vectors

    def __reduce__(self) -> NoReturn:
        raise TypeError("Vectors hold an address, so they cannot be copied or pickled; keep the array")
