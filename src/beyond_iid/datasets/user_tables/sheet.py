"""A user table's named columns before anything is decided about them, and how single cells are read."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "..", "...", ":", "?", "\\n", "<na>", "(blank)", "(null)"}
    | {"na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "nil", "none", "null"}
    | {"missing", "undefined", "unknown"}
    | {"#n/a", "#na", "#div/0!", "#name?", "#null!", "#num!", "#ref!", "#value!", "#nv", "#wert!"}
)

TOTALS = re.compile(
    r"(?i)\W*((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|average|mean|итого|合计|合計)\W*"
)
# Both are for names as `fold` gives them.
COUNTER_NAME = re.compile(r"id|index|idx|no\.?|nr|row|rownames|instant|unnamed:0|__index_level_0__|column1")
DATE_NAME = re.compile(r"date|dte|time|stamp|epoch|unix|datum|zeit|fecha|day$|^(ts?|ds|dt)$")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"\W{0,3}\d[\d\s.,:/'+\-TZeE]*\W{0,3}")
_LISTED = 60  # names in one message


def tidy(text: str) -> str:
    """Text on one line, with no control characters and no spaces around it."""
    return " ".join(unicodedata.normalize("NFC", _CONTROL.sub(" ", text)).replace("\ufeff", "").split())


def fold(text: str) -> str:
    """What two spellings of one name share: no letter case, no spaces, no full-width forms."""
    if text.isascii() and text.isprintable():
        return text.replace(" ", "").lower()
    return "".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def quoted(text: object) -> str:
    """A cell as a message shows it."""
    shown = tidy(str(text))
    return f"'{shown}'" if len(shown) <= 40 else f"'{shown[:37]}...'"


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number, or like a date in digits."""
    return _FIGURE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could be a column's name."""
    return not is_figure(cell) and cell.strip().lower() not in MISSING


def without_missing(cells: pa.ChunkedArray, also: Sequence[str] = ()) -> pa.ChunkedArray:
    """Trimmed cells, with null for each usual spelling of "missing" and for those in `also`."""
    trimmed = pc.utf8_trim(cells, ' \t\n"\x00\u00a0\u3000')
    spellings = pa.array(sorted(MISSING | {word.strip().lower() for word in also}), trimmed.type)
    return pc.if_else(pc.is_in(pc.utf8_lower(trimmed), spellings), None, trimmed)


@dataclass(frozen=True)
class Sheet:
    """Columns of equal length. `places` holds each row's line in the file, or its row in a Parquet file."""

    names: list[str]
    columns: list[pa.ChunkedArray]
    places: np.ndarray
    separator: str | None = None  # None for Parquet
    notes: list[str] = field(default_factory=list)
    repeats: Sequence[int] = ()  # the lines on which the header comes again

    def place(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.places[row]}"

    def missing_in(self, column: int, missing: Sequence[str]) -> list[str]:
        """The spellings of --missing that hold in this column. NAME=VALUE holds in one column only."""
        words = []
        for word in missing:
            name, _, value = word.rpartition("=")
            named = self._matching(name) if name else []
            words += [value] * (column in named) if named else [word]
        return words

    def flag_to_skip(self, row: int) -> str:
        return f"--skip-rows {self.places[row]}-{self.places[row]}"

    def cell(self, column: int, row: int) -> str:
        """Where a cell is and what it holds, for a message."""
        value = self.columns[column][int(row)].as_py()
        return f"{self.place(row)}, column {quoted(self.names[column])}: {quoted(value)}"

    def find(self, name: str) -> int:
        """The column of this name. Letter case and spaces count only where they tell two columns apart."""
        found = self._matching(name)
        if len(found) > 1:
            numbers = " and ".join(str(index + 1) for index in found)
            raise ValueError(f"{quoted(name)} could be any of columns {numbers}; give them different names")
        if not found:
            nearest = get_close_matches(tidy(name), self.names, n=1)
            hint = f" (did you mean {quoted(nearest[0])}?)" if nearest else ""
            known = ", ".join(self.names[:_LISTED]) + (", ..." if len(self.names) > _LISTED else "")
            raise ValueError(f"there is no column {quoted(name)}{hint}; the columns are {known}")
        return found[0]

    def find_all(self, names: Sequence[str]) -> list[int]:
        """The columns of these names, of which one may also hold several between commas."""
        lists = ([name] if self._matching(name) else name.split(",") for name in names)
        return [self.find(name) for parts in lists for name in parts if name.strip()]

    def _matching(self, name: str) -> list[int]:
        exact = [index for index, known in enumerate(self.names) if known == tidy(name)]
        loose = [index for index, known in enumerate(self.names) if fold(known) == fold(name)]
        commented = [0] if fold(self.names[0]) == f"#{fold(name)}" else []  # as NumPy writes a header
        return exact or loose or commented


def column_names(header: Sequence[str]) -> list[str]:
    """Tidy names. A column without one is named after its position."""
    return [tidy(name).strip('"') or f"column {index}" for index, name in enumerate(header, start=1)]
