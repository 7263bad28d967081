"""Every study, found by its `study.toml`. Nothing of a study is imported until it is asked for."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Study:
    """A study's folder, and the keys of its `study.toml`."""

    folder: Path
    title: str
    position: int
    caption: str
    account: str
    target: str = "default"
    summary_of: str = ""
    memory_mb: int = 2000
    minutes: int = 10

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def paper(self) -> str:
        return self.folder.parent.name

    @property
    def source(self) -> "Study":
        """The study whose settings and summary this one shows: usually itself."""
        return studies()[self.summary_of] if self.summary_of else self

    def has(self, module: str) -> bool:
        """Whether the folder holds `module`: "compute", "figure", "table" or "claims"."""
        return (self.folder / f"{module}.py").is_file()

    def module_name(self, module: str) -> str:
        return f"beyond_iid.studies.{self.paper}.{self.name}.{module}"

    def module(self, module: str) -> ModuleType:
        return import_module(self.module_name(module))


@cache
def studies() -> dict[str, Study]:
    """The studies by name, in reading order."""
    files = sorted(Path(__file__).parent.glob("*/*/study.toml"))
    found = [Study(file.parent, **tomllib.loads(file.read_text(encoding="utf-8"))) for file in files]
    return {study.name: study for study in sorted(found, key=lambda study: study.position)}
