import pandas as pd

from beyond_iid.plotting import Table
from beyond_iid.results import Parts
from beyond_iid.studies.riddle.retention_sample.record import COMMAND, with_times
from beyond_iid.studies.riddle.retention_sample.settings import Settings
from beyond_iid.studies.riddle.updating.rows import GUESSED, KEPT, MEANING, in_order, shown_columns

SAMPLE = "The data is reduced: a sample of 5,000 of MNIST's 70,000 images."


def tabulate(summary: Parts, settings: Settings) -> Table:
    scores = in_order(with_times(summary["scores"], settings)).assign(extent="reduced")
    shown = pd.DataFrame(shown_columns(scores)).drop(columns="Paper, original")
    note = " ".join([SAMPLE, GUESSED, *_about_times(scores.processor), MEANING])
    return Table(scores[[*KEPT, "chosen", "extent"]], shown, note)


def _about_times(processors: pd.Series) -> list[str]:
    recorded = [
        f"Times are CPU seconds, recorded earlier at these settings on one thread of {name}."
        for name in processors.dropna().unique()
    ]
    missing = f"A time is blank where none was recorded at these settings; to record it, run {COMMAND}."
    return [*recorded, missing] if processors.isna().any() else recorded
