"""Which lines of a study's code a computation runs. A line is named by its module, function and text."""

import linecache
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from beyond_iid._support.fingerprint import dependencies, source_file
from beyond_iid.studies.catalogue import Study

# What runs on behalf of these happens once in a process, or only while a cache is cold.
_PREPARERS = ("importlib", "numba")


@contextmanager
def lines_run(study: Study) -> Iterator[set[str]]:
    """A set that, after the block, holds the lines that Python ran. Compiled kernels do not show theirs."""
    modules = dependencies(*study.computing_modules())
    places = set()
    lines: set[str] = set()

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            places.add((frame.f_globals["__name__"], frame.f_code, frame.f_lineno))
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals.get("__name__") not in modules:
            return None
        callers = (str(caller.f_globals.get("__name__")) for caller, _ in traceback.walk_stack(frame))
        return None if any(name.startswith(_PREPARERS) for name in callers) else on_line

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield lines
    finally:
        sys.settrace(before)
    for module, code, number in places:
        if text := linecache.getline(code.co_filename, number or 0).strip():
            lines.add(f"{module} {code.co_qualname.partition('.<')[0]}: {text}")


def edited(lines: Iterable[str]) -> Iterator[str]:
    """Those of the named lines that their modules no longer have."""
    for line in lines:
        file = source_file(line.partition(" ")[0])
        if not file or line.partition(": ")[2] not in map(str.strip, file.read_text("utf-8").splitlines()):
            yield line
