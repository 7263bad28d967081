import copy
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from beyond_iid.native import lowering
from beyond_iid.native import vectors as simd
from beyond_iid.native.jit import address_of, uncached
from beyond_iid.native.vectors import Vectors


@numba.njit
def arithmetic(out, a, b):
    out[0] = (2 * a[0] + b[0] * 0.3 - a[0]) / b[0]
    out[1] = simd.sqrt(simd.absolute(a[0])) + simd.zero(a)
    out[2, 1] = simd.lane_sum(a[0]) - a[0][2]
    simd.prefetch(out, 2)
    return simd.lanes(a), simd.rarely_negative(a[0]), simd.rarely_negative(out[1])


@pytest.mark.parametrize(("lanes", "dtype"), [(4, np.float64), (16, np.float32)])
def test_lanes_round_as_numpy_does(lanes, dtype):
    out, a, b = (Vectors(3, lanes=lanes, dtype=dtype) for _ in range(3))
    x, y = a.array[0], b.array[0]
    x[:], y[:] = np.linspace(-1, 2.3, lanes), np.linspace(0.1, 7, lanes)
    assert arithmetic(out, a, b) == (lanes, True, False)
    np.testing.assert_array_equal(out.array[:2], [(2 * x + y * 0.3 - x) / y, np.sqrt(np.abs(x))])
    assert out.array[2, 1] == pytest.approx(x.sum() - x[2], rel=1e-6)


def test_indexing_bits_and_gathering():
    @numba.njit
    def look_up(out, words, table, halves):
        inner = words[1][2][:3]
        out[0] = simd.gather(table, 2, (inner[1] >> 1 ^ 5 | inner[0] << 1) & 7)
        out[1] = simd.look_up(halves, inner, 1)
        return len(words), len(inner), simd.nan_lanes(out[1])

    out, words, table = Vectors(2, lanes=4), Vectors(2, 3, 5, lanes=4, dtype=np.uint64), np.arange(10.0) ** 2
    words.array.flat = np.arange(120)
    halves = np.array([0.5, 1.5, np.nan, np.nan, 4.5, 5.5, 6.5, 7.5], np.float32)
    assert look_up(out, words, table, halves) == (2, 3, 0b1100)
    first, second = words.array[1, 2, :2]
    np.testing.assert_array_equal(out.array[0], table[2:][(second >> 1 ^ 5 | first << 1) & 7])
    np.testing.assert_array_equal(out.array[1], halves[second % 8])


def test_a_view_needs_aligned_contiguous_memory():
    array = Vectors(4, 2, lanes=4).array
    assert Vectors.over(array[1:]).array.base is array.base
    for unfit in array[0, 1:], array[:, 0]:
        with pytest.raises(ValueError, match="cache line"):
            Vectors.over(unfit)


def test_a_copy_cannot_keep_the_address_of_the_original():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(Vectors(1, lanes=4))


def test_comparing_vectors_longer_than_a_register():
    @numba.njit
    def compare(flags, values, left, right):
        flags[1] = simd.above(values[1], np.float32(0.25))
        return simd.count_equal(left[1], right[1])

    kinds = np.uint32, np.float32, np.uint8, np.uint8
    arguments = flags, values, left, right = [Vectors(2, lanes=64, dtype=kind) for kind in kinds]
    values.array[1], left.array[1], right.array[1] = (
        np.arange(-8, 56) / 16,
        np.arange(64) % 3,
        np.arange(64) % 5,
    )
    assert compare(*arguments) == np.count_nonzero(left.array[1] == right.array[1])
    np.testing.assert_array_equal(flags.array[1], values.array[1] > 0.25)


def test_no_operation_needs_a_typed_pointer():
    program = "import test_vectors as t, numpy; t.test_lanes_round_as_numpy_does(4, numpy.float64); "
    program += "t.test_indexing_bits_and_gathering()"
    environment = os.environ | {"LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS": "0"}
    paths = [str(Path(__file__).parent), *sys.path]
    subprocess.run(
        [sys.executable, "-c", program], env=environment | {"PYTHONPATH": os.pathsep.join(paths)}, check=True
    )
    assert not re.search("as_pointer|pointee|CPointer", Path(lowering.__file__).read_text(encoding="utf-8"))


def test_views_and_slices_share_their_memory():
    @numba.njit
    def mark(rows, like):
        numbers, vectors = simd.viewed(rows[1], like), simd.flat(rows[1:3])
        numbers[5], vectors[4], rows[0][1:3][1] = 1.0, 2.0, 3.0
        return len(numbers), len(vectors), len(rows[2:2])

    rows, expected = Vectors(4, 3, lanes=4, fixed=1), np.zeros((4, 3, 4))
    assert mark(rows, Vectors(1, lanes=1)) == (12, 6, 0)
    expected[1, 1, 1], expected[2, 1], expected[0, 2] = 1, 2, 3
    np.testing.assert_array_equal(rows.array, expected)


@pytest.mark.parametrize("fixed", [0, 1])
def test_only_a_fixed_shape_gets_room_of_its_own(fixed):
    @numba.njit
    def fill_room(row):
        room = simd.room_for(row)
        room[2] = 7.0
        return simd.is_fixed(row), len(room), room[2, 1]

    row = Vectors(3, lanes=4, fixed=fixed)
    assert fill_room(row) == (fixed, 3, 7)
    assert row.array[2, 1] == (0 if fixed else 7)


@pytest.mark.parametrize("lanes", [1, 4, 8])
def test_rows_of_a_table_are_turned_into_lanes(lanes):
    out, table = Vectors(lanes + 1, lanes=lanes), Vectors(5, 3, lanes=lanes)
    table.array.flat = 1 + np.arange(table.array.size)
    rows = (np.arange(2 * lanes, dtype=np.uint32) % 5)[1::2]
    numba.njit(lambda out, table, rows: simd.transpose_into(out, table, rows, 2))(out, table, rows)
    np.testing.assert_array_equal(out.array, [*table.array[rows, 2].T, np.zeros(lanes)])


def test_a_call_by_address_passes_its_arguments_and_its_errors():
    @uncached
    def write(out, pair, nothing, scale, at):
        if at < 0:
            raise IndexError
        out[at] = scale * pair[0] + pair[1]

    call = numba.njit(lambda address, out, at: simd.call_at(address, out, (2, 0.5), None, 3.0, at))
    address = address_of(write, out := np.zeros(2), (0, 0.0), None, 0.0, 0)
    call(address, out, 1)
    assert out.tolist() == [0, 6.5]
    with pytest.raises(IndexError):
        call(address, out, -1)
