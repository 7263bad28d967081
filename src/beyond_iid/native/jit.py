"""The decorators of compiled code: `kernel` for what Python calls, and `inline` for what kernels call.

Neither may make or return an array, since neither counts references. Counting is slow to compile, and for a
view of a row it costs more than a step of SGD.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba import typeof
from numba.extending import register_jitable, typeof_impl

from beyond_iid._support.fingerprint import source_file
from beyond_iid.native.cache import KernelCache, folder_of

Function = TypeVar("Function", bound=Callable[..., Any])

_COMPILING = threading.RLock()
_TYPES: dict[Hashable, Any] = {}
_ADDRESSES: dict[Hashable, int] = {}
# No fastmath: it hides inf and NaN, and makes the rounding depend on the processor.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
HELPER: Any = _OPTIONS | {"forceinline": True}  # those of `inline`, for an overload


def kernel(function: Function) -> Function:
    """Compile a module-level function on its first call, and keep the machine code on disk."""
    dispatcher: Any = uncached(function)
    if source_file(function.__module__) and dispatcher is not _refuse:
        dispatcher._cache = KernelCache(folder_of(function.__module__), function.__name__)
        dispatcher.compile = _in_turn(dispatcher.compile, dispatcher._cache)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A helper that is compiled into each kernel that calls it. Python still calls the plain function."""
    return register_jitable(**HELPER)(function)


def uncached(function: Function, makes_arrays: bool = False, **options: Any) -> Function:
    """Compile a function, or a kernel again, for this process alone."""
    plain = getattr(function, "py_func", function)
    options |= _OPTIONS | {"_nrt": makes_arrays}
    compiled: Any = numba.njit(**options)(plain)
    if compiled is plain:
        return cast(Function, _refuse)
    compiled.typeof_pyval = _type_of
    return cast(Function, compiled)


def address_of(function: Any, *arguments: Any) -> int:
    """Where a kernel's machine code for arguments like these begins, for `vectors.call_at`."""
    if function is _refuse:
        _refuse()
    if (key := (function, _kind(arguments))) not in _ADDRESSES:
        function.compile(signature := tuple(map(_type_of, arguments)))
        compiled = function.overloads[signature]
        _ADDRESSES[key] = int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))
    return _ADDRESSES[key]


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise ValueError("NUMBA_DISABLE_JIT is set, but beyond-iid's kernels run only when compiled; unset it")


def _in_turn(compile_: Callable[[Any], Any], files: KernelCache) -> Callable[[Any], Any]:
    """`compile_`, run by one thread and one process at a time."""

    def compile_once(signature: Any) -> Any:
        with _COMPILING, files.turn():
            return compile_(signature)

    return compile_once


class Typed(tuple[Any, ...]):
    """A tuple, named or not, for several calls of a kernel, whose numba type is worked out once."""

    def __init__(self, members: tuple[Any, ...]) -> None:
        self._numba_type_ = _type_of(members)


typeof_impl.register(Typed, lambda typed, _: typed._numba_type_)


def _type_of(value: Any) -> Any:
    """numba's `typeof` with a cache. It types a named tuple anew each time, which can outlast a kernel."""
    if (known := _TYPES.get(key := _kind(value))) is None:
        known = _TYPES[key] = getattr(value, "_numba_type_", None) or typeof(value)
    return known


def _kind(value: Any) -> Hashable:
    """All that decides the value's type."""
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if kind is float or kind is bool or value is None or (kind is int and abs(value) < 2**63):
        return kind  # type: ignore[return-value]  # a class is hashable
    if (own := getattr(value, "_numba_type_", None)) is not None:
        return own._code  # quicker to hash than the type
    return (kind, *map(_kind, value)) if isinstance(value, tuple) else typeof(value)
