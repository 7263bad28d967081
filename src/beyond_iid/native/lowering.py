"""Teaches numba the types and operations that `vectors` describes, as LLVM instructions.

Kernels import from `vectors`. Pointers are opaque: every load and offset names the type that it means.
"""

import math
import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
    unbox,
)

_INT32, _INT64, _POINTER = ir.IntType(32), ir.IntType(64), ir.PointerType()


def target_features() -> str:
    """The instruction sets of the processor that numba compiles for, such as "+avx2,-avx512f"."""
    return str(cpu_target.target_context.codegen().magic_tuple()[2])


@cache
def vectors_type(dtype: np.dtype, lanes: int, axes: int, fixed: tuple[int, ...]) -> Any:
    """How numba sees an object that has this as its `_numba_type_`, and (address, *shape) as `_layout`."""
    return _VectorsType(_VectorType(numba.from_dtype(dtype), lanes), axes, fixed)


class _VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")

    def can_convert_from(self, _: Any, other: Any) -> Any:
        """A real number fills every lane of a vector of floats, so a sum of vectors may begin at 0.0."""
        fills = isinstance(self.dtype, types.Float) and isinstance(other, types.Integer | types.Float)
        return Conversion.safe if fills else None


class _VectorsType(types.Type):
    """`fixed` has the lengths of the last axes, as many as the compiler is to know."""

    def __init__(self, vector: _VectorType, axes: int, fixed: tuple[int, ...] = ()) -> None:
        self.vector, self.axes, self.fixed = vector, axes, fixed[-axes:]
        super().__init__(f"Vectors({vector}, {axes}, {self.fixed})")

    def can_convert_to(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == _VectorsType(self.vector, self.axes) else None


class _AddressType(types.Type):
    def __init__(self) -> None:
        super().__init__("address")


@register_model(_AddressType)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _AddressType) -> None:
        super().__init__(manager, kind, _POINTER)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    """In an array a vector is a packed struct, which may lie at any address: numba aligns its own to 32."""

    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.lanes))

    def get_data_type(self) -> Any:
        return ir.LiteralStructType([self.be_type], packed=True)

    def as_data(self, builder: Any, value: Any) -> Any:
        return builder.insert_value(self.get_data_type()(None), value, 0)

    def from_data(self, builder: Any, value: Any) -> Any:
        return builder.extract_value(value, 0)


@register_model(_VectorsType)
class _VectorsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _VectorsType) -> None:
        members = [("data", _AddressType()), ("shape", types.UniTuple(types.int64, kind.axes))]
        super().__init__(manager, kind, members)


@unbox(_VectorsType)
def _unbox(kind: _VectorsType, value: Any, c: Any) -> Any:
    layout = c.pyapi.object_getattr_string(value, "_layout")
    address, *shape = (
        c.pyapi.long_as_longlong(c.pyapi.tuple_getitem(layout, i)) for i in range(kind.axes + 1)
    )
    c.pyapi.decref(layout)
    data = c.builder.inttoptr(address, _POINTER)
    return NativeValue(_pack(c.context, c.builder, kind, data, shape))


def _pack(context: Any, builder: Any, kind: _VectorsType, data: Any, shape: list[Any]) -> Any:
    members = [data, cgutils.pack_array(builder, shape)]
    return cgutils.make_anonymous_struct(builder, members, context.get_value_type(kind))


def _unpack(builder: Any, signature: Any, args: Any, number: int = 0) -> tuple[Any, list[Any]]:
    """The address and the shape of the `Vectors` that is this argument."""
    kind, value = signature.args[number], args[number]
    unknown = cgutils.unpack_tuple(builder, builder.extract_value(value, 1))[: kind.axes - len(kind.fixed)]
    return builder.extract_value(value, 0), [*unknown, *map(_INT64, kind.fixed)]


lower_cast(_VectorsType, _VectorsType)(lambda context, builder, kind, wanted, value: value)


# Indexing


def _entry_type(kind: Any, index: Any) -> Any:
    if isinstance(kind, _VectorType):
        return kind.dtype
    if not isinstance(kind, _VectorsType):
        return None
    if isinstance(index, types.Integer):
        return kind.vector if kind.axes == 1 else _VectorsType(kind.vector, kind.axes - 1, kind.fixed)
    if isinstance(index, types.BaseTuple) and len(index) == 2 and kind.axes == 1:
        return kind.vector.dtype
    part = _VectorsType(kind.vector, kind.axes, kind.fixed[len(kind.fixed) == kind.axes :])
    return part if index == types.slice2_type else None


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Where the entry `args[0][args[1]]` starts."""
    (data, shape), (kind, index) = _unpack(builder, signature, args), signature.args[:2]
    vector = context.get_value_type(kind.vector)
    if isinstance(index, types.BaseTuple):
        parts = zip(cgutils.unpack_tuple(builder, args[1]), signature.args[1], strict=True)
        row, lane = (context.cast(builder, value, kind, types.int64) for value, kind in parts)
        return builder.gep(builder.gep(data, [row], source_etype=vector), [lane], source_etype=vector.element)
    offset = context.cast(builder, args[1], index, types.int64)
    for size in shape[1:]:
        offset = builder.mul(offset, size)
    return builder.gep(data, [offset], source_etype=vector)


def _alignment(kind: Any) -> int:
    """That of one number, since a view may begin at any."""
    return int(getattr(kind, "dtype", kind).bitwidth // 8)


type_callable(operator.getitem)(lambda _: lambda vectors, index: _entry_type(vectors, index))
type_callable(operator.setitem)(lambda _: lambda v, index, value: _entry_type(v, index) and types.none)
type_callable(len)(lambda _: lambda vectors: types.int64 if isinstance(vectors, _VectorsType) else None)


@lower_builtin(operator.getitem, _VectorsType, types.Any)
def _getitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, (_, shape) = signature.return_type, _unpack(builder, signature, args)
    if isinstance(signature.args[1], types.SliceType):
        start, stop = (builder.extract_value(args[1], end) for end in (0, 1))
        first = _address(context, builder, kind(kind, types.int64), (args[0], start))
        return _pack(context, builder, kind, first, [builder.sub(stop, start), *shape[1:]])
    address = _address(context, builder, signature, args)
    if isinstance(kind, _VectorsType):
        return _pack(context, builder, kind, address, shape[1:])
    return builder.load(address, typ=context.get_value_type(kind), align=_alignment(kind))


@lower_builtin(operator.getitem, _VectorType, types.Integer)
def _get_lane(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.extract_element(*args)


@lower_builtin(operator.setitem, _VectorsType, types.Any, types.Any)
def _setitem(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = _entry_type(*signature.args[:2])
    value = _convert(context, builder, args[2], signature.args[2], kind)
    builder.store(value, _address(context, builder, signature, args), align=_alignment(kind))
    return context.get_dummy_value()


@lower_builtin(len, _VectorsType)
def _len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _unpack(builder, signature, args)[1][0]


# Arithmetic


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """`value` as the type `wanted`; a scalar fills every lane of a vector."""
    if kind == wanted or not isinstance(wanted, _VectorType):
        return context.cast(builder, value, kind, wanted)
    single = _assemble(builder, [context.cast(builder, value, kind, wanted.dtype)])
    return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(_INT32, wanted.lanes), None))


lower_cast(types.Number, _VectorType)(lambda c, b, kind, wanted, value: _convert(c, b, value, kind, wanted))
type_callable(operator.neg)(lambda _: lambda vector: vector if isinstance(vector, _VectorType) else None)
lower_builtin(operator.neg, _VectorType)(lambda context, builder, signature, args: builder.fneg(args[0]))


def _assemble(builder: Any, scalars: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(scalars[0].type, len(scalars)), None)
    for lane, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _INT32(lane))
    return vector


def _scalars(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _INT32(lane)) for lane in range(vector.type.count)]


def _common_vector(left: Any, right: Any) -> Any:
    vectors = {kind for kind in (left, right) if not isinstance(kind, types.Number)}
    return vectors.pop() if len(vectors) == 1 and isinstance(next(iter(vectors)), _VectorType) else None


def _define_operator(function: Callable[..., Any], on_integers: str, on_floats: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = signature.return_type
        operands = (
            _convert(context, builder, *pair, kind) for pair in zip(args, signature.args, strict=True)
        )
        return getattr(builder, on_floats if isinstance(kind.dtype, types.Float) else on_integers)(*operands)

    type_callable(function)(lambda _: _common_vector)
    for operands in (_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType):
        lower_builtin(function, *operands)(lower)


for _name, *_instructions in [
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("xor", "xor", ""),
    ("lshift", "shl", ""),
    ("rshift", "lshr", ""),
]:
    _define_operator(getattr(operator, f"__{_name}__"), *_instructions)
    _define_operator(getattr(operator, f"__i{_name}__"), *_instructions)


# Functions for kernels. The first argument of each is numba's own; callers leave it out.

_intrinsic: Callable[..., Any] = intrinsic


@_intrinsic
def lanes(_: Any, vectors: Any) -> Any:
    """The number of lanes of a `Vectors`, a constant to the compiler."""
    return types.int64(vectors), lambda *_: _INT64(vectors.vector.lanes)


@_intrinsic
def zero(_: Any, vectors: Any) -> Any:
    """A vector of zeros, of the kind that a `Vectors` holds."""
    return vectors.vector(vectors), lambda context, *_: context.get_constant_null(vectors.vector)


@_intrinsic
def viewed(_: Any, vectors: Any, like: Any) -> Any:
    """The same memory as vectors of the kind that `like` holds. The last axis changes its length to suit."""
    kind = _VectorsType(like.vector, vectors.axes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, shape = _unpack(builder, signature, args)
        last = builder.udiv(builder.mul(shape[-1], _INT64(vectors.vector.lanes)), _INT64(like.vector.lanes))
        return _pack(context, builder, kind, data, [*shape[:-1], last])

    same_size = vectors.vector.dtype.bitwidth == like.vector.dtype.bitwidth
    return (kind(vectors, like), lower) if same_size else None


@_intrinsic
def flat(_: Any, rows: Any) -> Any:
    """The vectors of a `Vectors`, along one axis."""
    kind = _VectorsType(rows.vector, 1)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data, shape = _unpack(builder, signature, args)
        return _pack(context, builder, kind, data, [reduce(builder.mul, shape)])

    return kind(rows), lower


@_intrinsic
def call_at(_: Any, address: Any, *arguments: Any) -> Any:
    """Call the kernel at this `jit.address_of` with these arguments. It returns nothing, but may raise.

    A call by name would copy the kernel's code into the caller, and compile it all over again.
    """
    kinds = tuple(map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, values = context.call_conv, cgutils.unpack_tuple(builder, args[1], len(kinds))
        function = builder.inttoptr(args[0], ir.PointerType(convention.get_function_type(types.none, kinds)))
        status, _ = convention.call_function(builder, function, types.none, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(types.int64, types.StarArgTuple(kinds)), lower


@_intrinsic
def as_float(_: Any, words: Any) -> Any:
    """The float64 vector that has the bits of `words`."""
    floats = ir.VectorType(ir.DoubleType(), words.lanes)
    kind = _VectorType(types.float64, words.lanes)
    return kind(words), lambda context, builder, signature, args: builder.bitcast(args[0], floats)


@_intrinsic
def gather(_: Any, table: Any, start: Any, indices: Any) -> Any:
    """`table.flat[start + indices]`, for a contiguous NumPy array and a vector of 64-bit indices."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(table)(context, builder, args[0]).data
        entry = context.get_value_type(table.dtype)
        first = builder.gep(data, [args[1]], source_etype=entry)
        addresses = (builder.gep(first, [i], source_etype=entry) for i in _scalars(builder, args[2]))
        return _assemble(builder, [builder.load(address, typ=entry) for address in addresses])

    signature = _VectorType(table.dtype, indices.lanes)(table, types.int64, indices)
    return (signature, lower) if table.layout == "C" else None


@_intrinsic
def look_up(_: Any, table: Any, words: Any, row: Any) -> Any:
    """`table[words[row] % len(table)]` as float64, for float32 of a length that is a power of two.

    Each word is read from memory, which is quicker than out of a vector. An atomic load keeps it so.
    """
    kind = _VectorType(types.float64, words.vector.lanes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view, found = context.make_array(table)(context, builder, args[0]), []
        first = _address(context, builder, kind(words, types.int64), args[1:])
        for lane in range(kind.lanes):
            place = builder.gep(first, [_INT64(lane)], source_etype=_INT64)
            word = builder.load_atomic(place, "monotonic", 8, typ=_INT64)
            slot = builder.and_(word, builder.sub(view.nitems, _INT64(1)))
            found.append(builder.load(builder.gep(view.data, [slot])))
        return builder.fpext(_assemble(builder, found), context.get_value_type(kind))

    return (kind(table, words, types.int64), lower) if table.dtype == types.float32 else None


@_intrinsic(prefer_literal=True)
def as_array(_: Any, vectors: Any, writeable: Any) -> Any:
    """A `Vectors` as an array whose entries are vectors, or plain numbers if there is one lane.

    It has bounds, slices and negative indices, and the compiler can vectorise a loop over plain numbers.
    """
    if not isinstance(writeable, types.BooleanLiteral):
        return None
    entry = vectors.vector if vectors.vector.lanes > 1 else vectors.vector.dtype
    kind = types.Array(entry, vectors.axes, "C", readonly=not writeable.literal_value)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (data, shape), array = _unpack(builder, signature, args), context.make_array(kind)(context, builder)
        strides = [_INT64(context.get_abi_sizeof(context.get_data_type(entry)))]
        for size in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.bitcast(data, array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(vectors, writeable), lower


@_intrinsic
def plain(_: Any, vector: Any) -> Any:
    """A vector as an entry of `as_array`: itself, or its number if it has one lane."""
    if vector.lanes > 1:
        return vector(vector), lambda context, builder, signature, args: args[0]
    return vector.dtype(vector), lambda context, builder, signature, args: _scalars(builder, args[0])[0]


@_intrinsic
def transpose_into(_: Any, out: Any, table: Any, rows: Any, column: Any) -> Any:
    """`out[k, lane] = table[rows[lane]][column, k]` for as many k as there are lanes. `rows` is an array.

    It takes one load a lane and some shuffles, where `gather` would take a load a number.
    """
    count = out.vector.lanes

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, (data, (_, width)) = context.get_value_type(out.vector), _unpack(builder, signature, args, 1)
        first, parts = builder.gep(data, [args[3]], source_etype=vector), []
        entry = context.get_function(operator.getitem, rows.dtype(rows, types.uint64))
        for lane in range(count):
            row = context.cast(builder, entry(builder, (args[2], _INT64(lane))), rows.dtype, types.int64)
            address = builder.gep(first, [builder.mul(row, width)], source_etype=vector)
            parts.append(builder.load(address, typ=vector, align=8))
        for bit in (1 << k for k in range(count.bit_length() - 1)):
            lower_half = [lane + (count - bit) * bool(lane & bit) for lane in range(count)]
            masks = [ir.VectorType(_INT32, count)([n + shift for n in lower_half]) for shift in (0, bit)]
            parts = [
                builder.shuffle_vector(parts[i & ~bit], parts[i | bit], masks[bool(i & bit)])
                for i in range(count)
            ]
        start, _ = _unpack(builder, signature, args)
        for k, part in enumerate(parts):
            builder.store(part, builder.gep(start, [_INT64(k)], source_etype=vector), align=8)
        return context.get_dummy_value()

    return types.none(out, table, rows, types.int64), lower


@_intrinsic
def room_for(_: Any, vectors: Any) -> Any:
    """Stack room for a `Vectors` of fixed shape, so that it can live in registers; any other itself.

    The room ends with the function that asks for it, even one that is inlined.
    """

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if len(vectors.fixed) < vectors.axes:
            return args[0]
        entries = ir.ArrayType(context.get_value_type(vectors.vector), math.prod(vectors.fixed))
        room = builder.bitcast(cgutils.alloca_once(builder, entries), _POINTER)
        return _pack(context, builder, vectors, room, [*map(_INT64, vectors.fixed)])

    return vectors(vectors), lower


@_intrinsic
def is_fixed(_: Any, vectors: Any) -> Any:
    """Whether the compiler knows the shape of a `Vectors`."""
    known = len(vectors.fixed) == vectors.axes
    return types.boolean(vectors), lambda context, *_: context.get_constant(types.boolean, known)


@_intrinsic
def above(_: Any, vector: Any, threshold: Any) -> Any:
    """A vector of uint32 that is 1 in each lane of a float vector that exceeds `threshold`, and else 0."""
    kind = _VectorType(types.uint32, vector.lanes)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.fcmp_ordered(">", args[0], _convert(context, builder, args[1], threshold, vector))
        return builder.zext(flags, context.get_value_type(kind))

    return kind(vector, threshold), lower


@_intrinsic
def count_equal(_: Any, left: Any, right: Any) -> Any:
    """The number of lanes in which two integer vectors agree."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(_as_bits(builder, builder.icmp_unsigned("==", *args)))

    return types.int64(left, right), lower


@_intrinsic
def count_bits(_: Any, vector: Any) -> Any:
    """The number of bits that are set in each lane of an integer vector."""
    name = f"llvm.ctpop.v{vector.lanes}i{vector.dtype.bitwidth}"
    return vector(vector), lambda context, builder, signature, args: _call(builder, name, args[0].type, *args)


@_intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of the lanes of a float vector, taken in pairs."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        terms = args[0]
        while half := terms.type.count // 2:
            halves = (ir.VectorType(_INT32, half)([*range(first, first + half)]) for first in (0, half))
            terms = builder.fadd(*(builder.shuffle_vector(terms, terms, lanes) for lanes in halves))
        return builder.extract_element(terms, _INT32(0))

    return vector.dtype(vector), lower


@_intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), _lane_by_lane("sqrt", vector)


@_intrinsic
def absolute(_: Any, vector: Any) -> Any:
    """The absolute value of each lane."""
    return vector(vector), _lane_by_lane("fabs", vector)


@_intrinsic
def minimum(_: Any, vector: Any, other: Any) -> Any:
    """The lesser in each lane. `other` is a vector or a number."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bound = _convert(context, builder, args[1], other, vector)
        return builder.select(builder.fcmp_ordered("<", args[0], bound), args[0], bound)

    return vector(vector, other), lower


@_intrinsic
def in_eights(_: Any, array: Any) -> Any:
    """A contiguous NumPy array as `Vectors` of eight lanes. If it has rows, they must fill whole vectors."""
    kind = _VectorsType(_VectorType(array.dtype, 8), array.ndim)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        *shape, last = cgutils.unpack_tuple(builder, view.shape)
        data = builder.bitcast(view.data, _POINTER)
        return _pack(context, builder, kind, data, [*shape, builder.udiv(last, _INT64(8))])

    return (kind(array), lower) if array.layout == "C" else None


@_intrinsic
def eight_at(_: Any, row: Any, first: Any) -> Any:
    """`row[first : first + 8]` as a vector, for a contiguous array of float64, with zeros past its end."""
    kind = _VectorType(types.float64, 8)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view, zeros = context.make_array(row)(context, builder, args[0]), context.get_constant_null(kind)
        left = _assemble(builder, [builder.sub(view.nitems, args[1])] * 8)
        inside = builder.icmp_signed("<", left.type([*range(8)]), left)
        address = builder.bitcast(builder.gep(view.data, [args[1]], source_etype=ir.DoubleType()), _POINTER)
        return _call(builder, "llvm.masked.load.v8f64.p0", zeros.type, address, inside, zeros)

    return (kind(row, types.int64), lower) if row.layout == "C" and row.dtype == types.float64 else None


@_intrinsic
def nan_lanes(_: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is NaN."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_bits(builder, builder.fcmp_unordered("uno", args[0], args[0]))

    return types.int64(vector), lower


@_intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set in an integer."""
    signature = types.int64(types.int64)
    return signature, lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@_intrinsic
def rarely_negative(_: Any, vector: Any) -> Any:
    """Whether any lane is below zero. The compiler is told to expect not."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        negative = builder.fcmp_ordered("<", args[0], ir.Constant(args[0].type, None))
        found = builder.icmp_unsigned("!=", _as_bits(builder, negative), _INT64(0))
        return _call(builder, "llvm.expect.i1", found.type, found, found.type(0))

    return types.boolean(vector), lower


@_intrinsic
def prefetch(_: Any, vectors: Any, index: Any) -> Any:
    """Start to bring `vectors[index]` into the cache. For a NumPy array, the index is a flat one."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(vectors, types.Array):
            data = context.make_array(vectors)(context, builder, args[0]).data
            address = builder.gep(data, [args[1]], source_etype=context.get_value_type(vectors.dtype))
        else:
            address = _address(context, builder, signature, args)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(3), _INT32(1))
        return context.get_dummy_value()

    return types.none(vectors, index), lower


def _lane_by_lane(function: str, vector: Any) -> Callable[..., Any]:
    name = f"llvm.{function}.v{vector.lanes}f{vector.dtype.bitwidth}"
    return lambda context, builder, signature, args: _call(builder, name, args[0].type, args[0])


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _INT64)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)
