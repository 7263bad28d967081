"""A hash of what a module's code does: its syntax tree, and those of the modules that it imports.

Imports are followed within this package, and within any folder given to `follow`. Comments, layout, file
dates and the Python version do not enter the hash, and nor does a module that sets `CHANGES_NO_RESULT`.
Nothing is imported to compute it. A process reads each file once, and what parsing found is kept on disk
under the hash of the file's bytes.
"""

import ast
import hashlib
import json
import os
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

_SOURCE_ROOT = Path(__file__).parents[2]
_PACKAGE = "beyond_iid"
_FOLLOWED: list[Path] = []


class _Outline(NamedTuple):
    """All that is needed of a syntax tree. An import is a module and a name, or "" for the whole module."""

    digest: str
    digest_with_docstrings: str
    imports: list[tuple[str, str]]


def follow(folder: Path) -> None:
    """Make the modules in `folder` importable, after all installed ones, and let fingerprints cover them."""
    _FOLLOWED.append(folder)
    sys.path.append(str(folder))
    for remembering in (_root, source_file, _imports):
        remembering.cache_clear()


def fingerprint(*modules: str, docstrings: bool = False) -> str:
    """Hash `modules` and all that they import, directly or not."""
    trees = [f"{name} {digest(_file(name), docstrings)}" for name in sorted(dependencies(*modules))]
    return hashlib.sha256("\n".join(trees).encode()).hexdigest()[:12]


def digest(file: Path, docstrings: bool = False) -> str:
    """Hash the syntax tree of one file."""
    outline = _outline(file)
    return outline.digest_with_docstrings if docstrings else outline.digest


def dependencies(*modules: str) -> set[str]:
    """`modules`, their packages, and the modules that they reach, imports inside functions included."""
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached:
            reached.add(module)
            waiting.extend(_imports(module))
    return reached


@cache
def libraries(module: str) -> set[str]:
    """The modules that `module` itself imports and that fingerprints do not cover."""
    imported = {name for name, _ in _outline(_file(module)).imports if not name.startswith(".")}
    return {name for name in imported if not _root(name.partition(".")[0])}


@cache
def source_file(module: str) -> Path | None:
    """The file that defines a module, if fingerprints cover it."""
    if not (root := _root(module.partition(".")[0])):
        return None
    path = root.joinpath(*module.split("."))
    # Compare names exactly: on some file systems `Task` would otherwise find `task.py`.
    candidates = (path / "__init__.py", path.with_suffix(".py"))
    return next((file for file in candidates if file.is_file() and file in file.parent.iterdir()), None)


@cache
def source(file: Path) -> bytes:
    """A file as this process first read it, and so as its fingerprints see it."""
    return file.read_bytes()


def cache_root() -> Path:
    """Where things that follow from source code alone are kept: machine code and outlines."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("beyond-iid") / "kernels")


@cache
def _root(top: str) -> Path | None:
    """The folder from which Python imports the top-level name `top`, if it is one that is followed."""
    if top == _PACKAGE:
        return _SOURCE_ROOT
    if _FOLLOWED and top not in sys.stdlib_module_names and (spec := PathFinder.find_spec(top)):
        places = {Path(place).parent for place in spec.submodule_search_locations or [str(spec.origin)]}
        return next((folder for folder in _FOLLOWED if folder in places), None)
    return None


def _file(module: str) -> Path:
    if (file := source_file(module)) is None:
        raise ValueError(f"the source of {module} cannot be found")
    return file


@cache
def _outline(file: Path) -> _Outline:
    kept = cache_root() / "outlines" / hashlib.sha256(source(Path(__file__)) + source(file)).hexdigest()[:32]
    with suppress(OSError, ValueError, TypeError):  # missing, or cut short
        return _Outline(*json.loads(kept.read_bytes()))
    try:
        outline = _outline_of(ast.parse(source(file)))
    except SyntaxError as error:
        raise ValueError(f"{file}, line {error.lineno}: {error.msg}") from error
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(outline), encoding="utf-8")
    return outline


def _outline_of(tree: ast.Module) -> _Outline:
    imports, counts = [], True
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports += [(alias.name, "") for alias in node.names]
            case ast.ImportFrom():
                origin = "." * node.level + (node.module or "")
                imports += [(origin, alias.name.strip("*")) for alias in node.names]
            case ast.Name(id="CHANGES_NO_RESULT", ctx=ast.Store()):
                counts = False
    parts = _spelt(counts and tree).split("\0")
    bare, whole = ("".join(kept).rstrip().encode() for kept in (parts[::2], parts))
    return _Outline(hashlib.sha256(bare).hexdigest(), hashlib.sha256(whole).hexdigest(), imports)


@cache
def _imports(module: str) -> set[str]:
    """The modules that run when `module` is imported and used. A whole package stands for all its exports."""
    file = _file(module)
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = {module}
    for origin, name in _outline(file).imports:
        with suppress(ImportError):  # too many dots, which the import itself will report
            home = _home(resolve_name(origin, package), name)
            names |= {home, *_exports(home).values()}
    with_packages = {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}
    return {name for name in with_packages if source_file(name)}


def _home(module: str, name: str) -> str:
    """The module that `from module import name` needs."""
    member = f"{module}.{name}"
    return member if name and source_file(member) else _exports(module).get(name, module)


@cache
def _exports(package: str) -> dict[str, str]:
    """The module behind each name that a package exports lazily, from its stub."""
    file = source_file(package)
    if file is None or not file.with_suffix(".pyi").is_file():
        return {}
    lines = ast.parse(source(file.with_suffix(".pyi"))).body
    imports = [line for line in lines if isinstance(line, ast.ImportFrom)]
    return {each.name: f"{package}.{line.module or each.name}" for line in imports for each in line.names}


def _spelt(node: object) -> str:
    """A tree as words that end in spaces, with a NUL on each side of a docstring.

    Empty fields are left out, as each Python version adds some.
    """
    if isinstance(node, list):
        return "".join(map(_spelt, node))
    if not isinstance(node, ast.AST):
        return f"{node!r} "
    fields = [
        f"{field}= {_spelt(value)}"
        for field in node._fields
        if (value := getattr(node, field, None)) is not None and value != []
    ]
    edge = "\0" * (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    return f"{edge}{type(node).__name__}( {''.join(fields)}) {edge}"
