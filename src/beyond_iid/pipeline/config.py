"""The typed config: a few global keys, and one block per study."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError, create_model

from beyond_iid.studies.catalogue import Study, studies
from beyond_iid.studies.project import project_root
from beyond_iid.studies.settings import Block, Count, Maybe, StudySettings, UserPath, Whole, bad_keys


class Config(Block):
    """The global keys. `config_model` adds the studies' blocks."""

    seed: Whole = 0
    """The base seed of every random stream."""
    scale: Count = 1
    """Multiplies the replicates and the shards of every study, for a cluster."""
    data_folder: Maybe[UserPath] = None
    """A folder to read the real data sets from, in place of downloading them."""
    summaries: Maybe[UserPath] = None
    """A folder such as `figures/summaries`, whose real-data summaries are shown and not computed again."""
    record: bool = False
    """Whether a real-data run replaces a committed summary that has other settings, seed, scale or data."""
    style: Literal["paper", "slides"] = "paper"
    """How figures look. `slides` has larger type, lines and markers for its panels, and a finer PNG."""

    def of(self, study: Study) -> Any:
        """A study's settings."""
        return getattr(self, study.source.name)


@cache
def config_model() -> type[Config]:
    """`Config` with a field for each study that has settings."""
    blocks: dict[str, Any] = {}
    for name, study in studies().items():
        if hasattr(Config, name) or name in Config.model_fields:
            raise ValueError(f"{study.folder}: the config uses the name {name}, so a study cannot have it")
        if not study.summary_of:
            blocks[name] = (study.module("settings").Settings, ...)
            if not issubclass(blocks[name][0], StudySettings):
                raise ValueError(f"{study.folder / 'settings.py'}: Settings should subclass StudySettings")
    return create_model("Config", __base__=Config, **blocks)


def read_config(*files: Path) -> dict[str, Any]:
    """The project's config with `files` laid over it in turn, as Snakemake lays them."""
    config: dict[str, Any] = {}
    for file in (project_root() / "config" / "config.yaml", *files):
        try:
            layer = yaml.safe_load(file.read_bytes())
        except yaml.YAMLError as error:
            raise ValueError(f"{file} is not YAML: {' '.join(str(error).split())}") from error
        if not isinstance(layer, dict):
            raise ValueError(f"{file} should be a map of keys to values")
        config = overlaid(config, layer)
    return config


@cache
def tiny_config() -> dict[str, Any]:
    """The config under config/tiny.yaml, if the project has that file."""
    return read_config(*project_root().glob("config/tiny.yaml"))


def overlaid(base: Any, layer: Any) -> Any:
    """`layer` merged into `base`: maps key by key, and any other value in place of the old one."""
    if not (isinstance(base, dict) and isinstance(layer, dict)):
        return layer
    return base | {key: overlaid(base.get(key), value) for key, value in layer.items()}


def parse_config(given: Mapping[str, Any]) -> Config:
    """Convert and check a config. The error names the path of each bad key."""
    try:
        return config_model().model_validate(dict(given))
    except ValidationError as error:
        where = "bad config, in config/config.yaml or in what is laid over it"
        raise ValueError(f"{where}: " + "\n  ".join(bad_keys(error))) from None
