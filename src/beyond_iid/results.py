"""Result files: named tables in one Parquet file, with a record of what made them.

Format 1. The column `part` says which table a row belongs to, and columns that a part lacks are null.
The schema's metadata has the key `beyond_iid`: JSON with `format`, `provenance` and `parts`, the last
mapping each part's column names to the stored ones. Those differ only where two parts use one name
for different types.
"""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from beyond_iid._support.files import atomic

Parts = dict[str, pd.DataFrame]

FORMAT = 1
MINIATURE = "miniature/"  # starts the names of the parts that a recorded summary keeps of its miniature
_KEY = b"beyond_iid"
_VERSIONS = {name: version(name) for name in ("numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")}


def write_result(path: Path, parts: Mapping[str, pd.DataFrame], provenance: Mapping[str, Any]) -> None:
    """Store `parts` atomically. Equal contents give equal bytes."""
    types = {"part": pa.string()}
    tables = [pa.table({"part": pa.array([], pa.string())})]
    layout: dict[str, dict[str, str]] = {}
    for part, frame in parts.items():
        columns = {"part": pa.array([part] * len(frame), pa.string())}
        layout[part] = {}
        for name in frame.columns:
            column = pa.array(frame[name])
            shared = name != "part" and types.setdefault(name, column.type) == column.type
            layout[part][name] = stored = name if shared else f"{name}:{column.type}"
            columns[stored] = column
        tables.append(pa.table(columns))
    libraries = provenance.get("libraries") or _VERSIONS
    header = {"format": FORMAT, "provenance": {**provenance, "libraries": libraries}, "parts": layout}
    table = pa.concat_tables(tables, promote_options="default").combine_chunks()
    with atomic(path) as partial:
        pq.write_table(
            table.replace_schema_metadata({_KEY: json.dumps(header)}), partial, write_page_checksum=True
        )


def read_result(path: str | Path) -> tuple[Parts, dict[str, Any]]:
    """The parts of a result file, each with its own columns and types, and its provenance."""
    (table, header), parts = _read(path), {}
    for part, names in header["parts"].items():
        own = table.select(names.values()).rename_columns(list(names))
        parts[part] = own.filter(pc.equal(table["part"], part)).to_pandas(use_threads=False)
    return parts, header["provenance"]


def read_provenance(path: str | Path) -> dict[str, Any]:
    """What made a result file. Its rows are not read."""
    return dict(_read(path, columns=[])[1]["provenance"])


def _read(path: str | Path, columns: list[str] | None = None) -> tuple[pa.Table, dict[str, Any]]:
    try:
        file = pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False)
        table = file.read(columns, use_threads=False)
        header = json.loads(table.schema.metadata[_KEY])
    except FileNotFoundError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged or is not a result file; delete it and run again") from error
    if header["format"] > FORMAT:
        raise ValueError(f"{path} has result format {header['format']}, which needs a newer beyond-iid")
    return table, header


def rows_at(summary: Parts, *parts: str, **point: object) -> list[pd.DataFrame]:
    """The rows of each of `parts` at one grid point."""
    return [summary[part][(summary[part][list(point)] == list(point.values())).all(axis=1)] for part in parts]


def read_summary(path: str | Path) -> tuple[Parts, dict[str, Any]]:
    """A study's summary and its provenance, without the miniature that a recorded one carries."""
    parts, provenance = read_result(path)
    return {name: part for name, part in parts.items() if not name.startswith(MINIATURE)}, provenance
