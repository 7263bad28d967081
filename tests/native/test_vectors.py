import copy

import numba
import numpy as np
import pytest

from beyond_iid.native import vectors as simd
from beyond_iid.native.vectors import Vectors


@numba.njit
def arithmetic(out, a, b):
    out[0] = (2 * a[0] + b[0] * 0.3 - a[0]) / b[0]
    out[1] = simd.sqrt(simd.absolute(a[0])) + simd.zero(a)
    out[2, 1] = simd.lane_sum(a[0]) - a[0][2]
    simd.prefetch(out, 2)
    return simd.lanes(a), simd.rarely_negative(a[0]), simd.rarely_negative(out[1]), simd.nan_lanes(a[0])


@pytest.mark.parametrize(("lanes", "dtype"), [(4, np.float64), (16, np.float32)])
def test_lanes_round_as_numpy_does(lanes, dtype):
    out, a, b = (Vectors(3, lanes=lanes, dtype=dtype) for _ in range(3))
    x, y = a.array[0], b.array[0]
    x[:], y[:] = np.linspace(-1, 2.3, lanes), np.linspace(0.1, 7, lanes)
    assert arithmetic(out, a, b) == (lanes, True, False, 0)
    np.testing.assert_array_equal(out.array[:2], [(2 * x + y * 0.3 - x) / y, np.sqrt(np.abs(x))])
    assert out.array[2, 1] == pytest.approx(x.sum() - x[2], rel=1e-6)
    x[-1] = np.nan
    assert arithmetic(out, a, b)[3] == 1 << (lanes - 1)


def test_indexing_bits_and_gathering():
    @numba.njit
    def look_up(out, words, table):
        inner = words[1][2][:3]
        out[0] = simd.gather(table, 2, (inner[1] >> 1 ^ 5 | inner[0] << 1) & 7)
        return len(words), len(inner)

    out, words, table = Vectors(1, lanes=4), Vectors(2, 3, 5, lanes=4, dtype=np.uint64), np.arange(10.0) ** 2
    words.array.flat = np.arange(120)
    assert look_up(out, words, table) == (2, 3)
    first, second = words.array[1, 2, :2]
    np.testing.assert_array_equal(out.array[0], table[2:][(second >> 1 ^ 5 | first << 1) & 7])


def test_a_view_needs_aligned_contiguous_memory():
    array = Vectors(4, 2, lanes=4).array
    assert Vectors.over(array[1:]).array.base is array.base
    for unfit in array[0, 1:], array[:, 0]:
        with pytest.raises(ValueError, match="cache line"):
            Vectors.over(unfit)


def test_a_copy_cannot_keep_the_address_of_the_original():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(Vectors(1, lanes=4))
