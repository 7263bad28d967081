"""Arrays with no owner, whose views cost nothing in a compiled loop."""

from typing import Any

from numba import extending
from numba.core import cgutils, types

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter, which its annotations miss


@intrinsic
def borrowed(_: Any, arrays: Any) -> Any:
    """An array, or a tuple's arrays, with no owner. They must come from Python, which keeps them alive.

    numba counts the references to an array's owner with two atomic operations for each view, such as a
    row, and cannot leave them out around a call that may raise. They cost more than a step of SGD.
    """
    return arrays(arrays), lambda context, builder, _, values: _disowned(context, builder, arrays, values[0])


def _disowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        view = context.make_array(kind)(context, builder, value)
        view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return view._getvalue()
    if isinstance(kind, types.BaseTuple):
        kinds: Any = kind
        members = zip(kinds, cgutils.unpack_tuple(builder, value, len(kinds)), strict=True)
        return context.make_tuple(builder, kind, [_disowned(context, builder, *member) for member in members])
    return value
