import json

import pandas as pd

from beyond_iid.plotting.table import Table, fixed, plus_minus
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.retention_mnist.settings import Settings

NAMES = {
    "tuned": "Sketch, tuned",
    "ridge": "Random-feature ridge",
    "defaults": "Sketch, defaults",
    "replay": "Network with replay",
}
SETTINGS = {"n_cells": "R", "gamma": "γ", "update_rate": "rate"}


def tabulate(summary: Parts, settings: Settings) -> Table:
    scores = summary["scores"]
    shown = {
        "Method": [NAMES[method] for method in scores.method],
        "Digits of the update": [_digits(updates) for updates in scores.updates],
        "Original, %": plus_minus(scores.original, scores.original_deviation, 2),
        "Update, %": plus_minus(scores["update"], scores.update_deviation, 2),
        "Fit and update, s": fixed(scores.seconds, 0),
        "Memory, MB": fixed(scores.megabytes, 0),
        "Chosen": [_choice(chosen) for chosen in scores.chosen],
    }
    note = (
        f"The data is {scores.extent.iloc[0]}. Times are median CPU seconds. After several updates, the "
        "accuracy on the update is the mean over them."
    )
    return Table(scores, pd.DataFrame(shown), note)


def _digits(updates: str) -> str:
    return ", ".join(updates.replace(" ", "")) + (" in turn" if " " in updates else "")


def _choice(chosen: str) -> str:
    values = json.loads(chosen)
    pixels = ["root of pixels"] if values.pop("root", False) else []
    return ", ".join([*pixels, *(f"{SETTINGS.get(name, name)} {value}" for name, value in values.items())])
