"""The key reference in config/README.md, written from the settings' types and docstrings.

Run `python -m beyond_iid.pipeline.reference config/README.md` after changing a settings class.
"""

import argparse
import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from beyond_iid._support.files import write_text
from beyond_iid.pipeline.config import Config
from beyond_iid.studies.catalogue import studies
from beyond_iid.studies.settings import Block

MARKER = "<!-- Everything below is written by beyond_iid.pipeline.reference. -->"

_KINDS = {"string": "text", "boolean": "true or false", "object": "map"}
# A bound that is added to a type's own keeps pydantic's name for it, so a key may have several.
_LOWER = {"minimum": "≥", "ge": "≥", "exclusiveMinimum": ">", "gt": ">"}
_UPPER = {"maximum": "≤", "le": "≤", "exclusiveMaximum": "<", "lt": "<"}
_BRACKETS = {"≥": "[", ">": "(", "≤": "]", "<": ")"}


def with_reference(page: str) -> str:
    """`page` with everything after its marker written afresh."""
    models = {"": Config}
    models |= {name: s.module("settings").Settings for name, s in studies().items() if not s.summary_of}
    lines = [page.partition(MARKER)[0] + MARKER]
    described: dict[str, dict[str, Any]] = {}
    for name, model in models.items():
        heading = f"`{name}`" if name else "Global keys"
        lines += ["", f"## {heading}", "", "| Key | Type | Meaning |", "|---|---|---|"]
        schema = model.model_json_schema(schema_generator=_Described)
        lines += _Table(name, schema.get("$defs", {}), described).rows(schema.get("properties", {}))
    return "\n".join(lines) + "\n"


class _Described(GenerateJsonSchema):
    """A schema with each field's docstring. pydantic can read those itself, but then does so in every run."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        for block in reversed(schema["cls"].__mro__):
            for key, text in _docstrings(block) if issubclass(block, Block) else ():
                described["properties"][key]["description"] = text
        return described


def _docstrings(block: type) -> Iterator[tuple[str, str]]:
    definition: Any = ast.parse(inspect.getsource(block)).body[0]
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=str(text))):
                yield key, text


@dataclass
class _Table:
    """The rows of one study. A nested map that has all the keys of an earlier one points to it."""

    study: str
    definitions: dict[str, Any]
    described: dict[str, dict[str, Any]]  # the fields of each nested map so far, by its path

    def rows(self, fields: dict[str, Any], prefix: str = "") -> Iterator[str]:
        for key, field in fields.items():
            if prefix + key == "shards":
                continue
            meaning, below = field.get("description", "").split(), list[str]()
            for path, block in _nested(field, self.definitions, prefix + key):
                home, new = self._sift(block.get("properties", {}), f"{self.study}.{path}")
                if home:
                    meaning.append(f"It has the keys of `{home}`{', and these' if new else ''}.")
                below += self.rows(new, f"{path}.")
            text = " ".join(meaning).replace("|", r"\|")
            yield f"| `{prefix}{key}` | {_kind(field, self.definitions)} | {text} |"
            yield from below

    def _sift(self, fields: dict[str, Any], path: str) -> tuple[str, dict[str, Any]]:
        """The largest earlier map whose fields are all among these, if any, and the fields that it lacks."""
        within = [home for home, old in self.described.items() if old and old.items() <= fields.items()]
        home = max(within, key=lambda home: len(self.described[home]), default="")
        self.described[path] = fields
        return home, {key: field for key, field in fields.items() if key not in self.described.get(home, {})}


def _nested(field: Any, definitions: dict[str, Any], path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The blocks inside a field, each with its path."""
    if isinstance(field, dict):
        if "$ref" in field:
            yield path, _resolve(field, definitions)
        yield from _nested(field.get("items"), definitions, f"{path}[]")
        yield from _nested(field.get("additionalProperties"), definitions, f"{path}.<name>")
        for option in field.get("anyOf", []):
            yield from _nested(option, definitions, path)


def _resolve(field: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    return definitions[field["$ref"].rpartition("/")[2]] if "$ref" in field else field


def _kind(field: dict[str, Any], definitions: dict[str, Any]) -> str:
    """A field's type in words. A list of numbers is just "numbers", and likewise of integers and maps."""
    field = _resolve(field, definitions)
    if "anyOf" in field:
        return " or ".join(_kind(option, definitions) for option in field["anyOf"])
    if "enum" in field:
        return " / ".join(f"`{choice}`" for choice in field["enum"])
    if field.get("type") == "array":
        if "items" not in field:
            return "list"
        item = _kind(field["items"], definitions)
        if _resolve(field["items"], definitions).get("type") == "array":
            return f"lists of {item}"
        plural, found = re.subn(r"^(integer|number|map)\b(?!.* or )", r"\1s", item)
        return plural if found else f"list of {item}"
    kind = field.get("type", "value")
    return f"{_KINDS.get(kind, kind)} {_range(field)}".strip()


def _range(field: dict[str, Any]) -> str:
    """The tightest bound on each side. Of two at one value, that is the strict one."""
    lower = [(field[key], sign) for key, sign in _LOWER.items() if key in field]
    upper = [(field[key], sign) for key, sign in _UPPER.items() if key in field]
    lower = sorted(lower, key=lambda bound: (bound[0], bound[1] == ">"))[-1:]
    upper = sorted(upper, key=lambda bound: (bound[0], bound[1] == "≤"))[:1]
    if lower and upper:
        (least, opening), (most, closing) = *lower, *upper
        return f"in {_BRACKETS[opening]}{_number(least)}, {_number(most)}{_BRACKETS[closing]}"
    return "".join(f"{sign} {_number(value)}" for value, sign in lower + upper)


def _number(value: float) -> str:
    """Six digits, but all those of a whole number."""
    short = f"{value:g}".replace("e+0", "e").replace("e+", "e")
    return str(int(value)) if value == int(value) != float(short) else short


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rewrite the key reference of a page.")
    parser.add_argument("page", type=Path, help="config/README.md")
    readme = parser.parse_args().page
    write_text(readme, with_reference(readme.read_text(encoding="utf-8")))
