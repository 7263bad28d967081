"""The typed config: a few global keys, and one block per study."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import ValidationError, create_model
from pydantic_core import ErrorDetails

from beyond_iid.studies.catalogue import studies
from beyond_iid.studies.settings import Block, Count, Maybe, Whole


class Config(Block):
    """The global keys. `config_model` adds the studies' blocks."""

    seed: Whole
    """The base seed of every random stream."""
    scale: Count
    """Multiplies the replicates and the shards of every study, for a cluster."""
    data_folder: Maybe[str]
    """A folder to read the real data sets from, in place of downloading them."""


@cache
def config_model() -> type[Config]:
    """`Config` with a field for each study that has settings."""
    blocks: dict[str, Any] = {
        name: (study.module("settings").Settings, ...)
        for name, study in studies().items()
        if not study.summary_of
    }
    return create_model("Config", __base__=Config, **blocks)


def parse_config(given: Mapping[str, Any]) -> Config:
    """Convert and check a config. The error names the path of each bad key."""
    try:
        return config_model().model_validate(dict(given))
    except ValidationError as error:
        raise ValueError("\n  ".join(["bad config:", *map(_describe, error.errors())])) from None


def _describe(error: ErrorDetails) -> str:
    unknown = error["type"] == "unknown_key"
    keys = [*error["loc"], error["ctx"]["key"]] if unknown else error["loc"]
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
    message = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "model_type":
        message = "should be a map of keys to values"
    shown = repr(error["input"])
    is_short_value = not isinstance(error["input"], dict) and len(shown) <= 60
    return f"{path}: {message} (got {shown})" if is_short_value else f"{path}: {message}"
