"""The files of an author's that a job turns out to use: modules loaded by a computed name, and data files."""

import os
import site
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

from beyond_iid.studies.project import project_root


def passes_through(modules: set[str], stack: Iterable[tuple[FrameType, int]]) -> bool:
    return any(frame.f_globals.get("__name__") in modules for frame, _ in stack)


def note_opened(modules: set[str]) -> dict[Path, bool]:
    """Each data file that `modules` open from now on, and whether they write to it.

    Libraries' caches are left out, as they are hidden, or have absolute paths outside the project.
    """
    opened: dict[Path, bool] = {}
    homes = project_root(), Path.cwd()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            file = Path(os.fsdecode(arguments[0]))
            within = next((file.relative_to(home) for home in homes if file.is_relative_to(home)), file)
            is_hidden = any(part.startswith(".") and part != ".." for part in within.parts)
            is_data = not (within.is_absolute() or is_hidden or file.suffix in (".py", ".pyc", ".pyi"))
            if is_data and passes_through(modules, traceback.walk_stack(sys._getframe())):
                writes = bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
                opened[file.absolute()] = opened.get(file.absolute(), False) or writes

    if modules:
        sys.addaudithook(note)
    return opened


def modules_since(last: str, known: set[str]) -> set[Path]:
    """The files of the modules that were loaded after `last`, other than those `known` and this package's.

    multiprocessing files the running step under a second name, `__mp_main__`.
    """
    return {
        Path(file).absolute()
        for name in list(takewhile(last.__ne__, reversed(sys.modules)))
        if name not in known and name.partition(".")[0] not in ("beyond_iid", "__mp_main__")
        if isinstance(file := getattr(sys.modules[name], "__dict__", {}).get("__file__"), str)
    }


def authors_files(used: set[Path], started: float) -> list[Path]:
    """Those of the files that a job has used which are not installed, as relative paths."""
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    files = [file for file in used if not any(map(file.is_relative_to, installed)) and file.is_file()]
    for file in files:
        if started < file.stat().st_mtime < time.time():
            raise ValueError(f"{file} changed while a job used it; run again")
    return sorted({Path(os.path.relpath(file)) for file in files})
