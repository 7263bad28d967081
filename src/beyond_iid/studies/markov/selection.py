"""Picking rows out of a summary, for the figures, tables and claims of the finite-chain studies."""

import pandas as pd

from beyond_iid.results import Parts


def rows_at(summary: Parts, *parts: str, **point: object) -> list[pd.DataFrame]:
    """The rows of each of `parts` at one grid point."""
    return [summary[part][(summary[part][list(point)] == list(point.values())).all(axis=1)] for part in parts]
