"""A project's studies, and the papers that they reproduce. No study is imported until it is asked for."""

import traceback
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from beyond_iid._support.fingerprint import fingerprint, source_file
from beyond_iid.studies.project import project, read_toml
from beyond_iid.studies.settings import Block, Count

# What each module of a study must define.
_DEFINES = {"settings": "Settings", "compute": "tasks", "figure": "draw", "table": "tabulate"}
_DEFINES |= {"prepare": "prepare", "quotes": "quote"}


class Paper(Block):
    """A paper that is reproduced: the keys of the paper.toml beside its studies."""

    short: str
    title: str
    position: int
    citation: str
    url: str = ""


class Study(Block):
    """A study's folder, the name of the paper that it reproduces if any, and the keys of its study.toml."""

    folder: Path
    paper: str
    title: str
    position: int
    caption: str
    account: str = ""
    part: Literal["overview", "setting", "replication", "additions", "supporting", "gallery"] = "additions"
    target: Literal["default", "full"] = "default"
    summary_of: str = ""
    also_reads: str = ""
    memory_mb: Count = 2000
    minutes: Count = 10

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def source(self) -> "Study":
        """The study whose config block and summary this one uses: usually itself."""
        return studies()[self.summary_of] if self.summary_of else self

    def has(self, module: str) -> bool:
        """Whether the folder holds `module`: "prepare", "compute", "figure", "table", "claims", "quotes"."""
        return (self.folder / f"{module}.py").is_file()

    def module_name(self, module: str) -> str:
        return ".".join(filter(None, [project().studies, self.paper, self.name, module]))

    def module(self, module: str) -> ModuleType:
        """Import one of the study's modules. A failure is one line that names the file."""
        file = self.folder / f"{module}.py"
        try:
            imported = import_module(self.module_name(module))
        except Exception as error:
            raise ValueError(f"{file} cannot be imported. {located(error)}") from error
        if module in _DEFINES and not hasattr(imported, _DEFINES[module]):
            raise ValueError(f"{file} should define {_DEFINES[module]}")
        return imported

    def settings(self, block: Any) -> Any:
        """A config block, converted and checked as this study's settings."""
        return self.source.module("settings").Settings.model_validate(block)

    def computing_modules(self) -> list[str]:
        return [self.module_name(name) for name in ("compute", "prepare") if self.has(name)]

    def fingerprint(self) -> str:
        """The hash of all the code that computes this study's numbers."""
        return fingerprint(*self.computing_modules())


def located(error: BaseException) -> str:
    """An exception on one line, with the last place in the project's own code that it passed through."""
    text, place = " ".join(f"{type(error).__name__}: {error}".split()), ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        if is_authors(module):
            place = f" ({frame.f_code.co_filename}, line {line})"
    return text + place


def is_authors(module: str) -> bool:
    """Whether a module is a study's, or another in the project's folder."""
    file = source_file(module)
    return bool(file and (not module.startswith("beyond_iid") or file.with_name("study.toml").is_file()))


@cache
def papers() -> dict[str, Paper]:
    """The reproduced papers by the names of their folders, in reading order."""
    files = sorted(project().studies_folder.glob("*/paper.toml"))
    found = {file.parent.name: read_toml(Paper, file) for file in files}
    return dict(sorted(found.items(), key=lambda entry: entry[1].position))


@cache
def studies(root: Path | None = None) -> dict[str, Study]:
    """The studies by name, in reading order. Each lies in `root`, or in a paper's folder there."""
    root = root or project().studies_folder
    patterns = [depth + name for depth in ("*/", "*/*/") for name in ("study.toml", "compute.py")]
    folders = {file.parent for pattern in patterns for file in root.glob(pattern)}
    found: dict[str, Study] = {}
    for folder in sorted(f for f in folders if not any(p.startswith(".") for p in f.relative_to(root).parts)):
        paper = "" if folder.parent == root else folder.parent.name
        study = read_toml(Study, folder / "study.toml", folder=folder, paper=paper)
        if study.name in found:
            raise ValueError(f"two studies are named {study.name}: {found[study.name].folder} and {folder}")
        if paper and not (folder.parent / "paper.toml").is_file():
            raise ValueError(f"the study {study.name} needs a paper.toml in {folder.parent}")
        found[study.name] = study
    if not found:
        raise ValueError(f"{root} holds no study: that is a folder with a study.toml")
    for study in found.values():
        _check(study, found)
    return dict(sorted(found.items(), key=lambda entry: entry[1].position))


def _check(study: Study, others: dict[str, Study]) -> None:
    if unknown := {study.summary_of, study.also_reads} - {"", *others}:
        raise ValueError(f"{study.folder / 'study.toml'}: there is no study named {min(unknown)}")
    if not study.name.isidentifier():
        raise ValueError(f"{study.folder}: a study's name should be one that Python can import, as my_study")
    for module in () if study.summary_of else ("settings", "compute"):
        if not study.has(module):
            raise ValueError(f"{study.folder / module}.py is missing")
    if not (study.has("figure") or study.has("table")):
        raise ValueError(f"{study.folder} needs a figure.py or a table.py")
