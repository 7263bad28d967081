"""Where the table is in a text: its separator, its width, its header, and where its data starts and ends."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from beyond_iid.datasets.user_tables.columns import CALENDAR_NAME
from beyond_iid.datasets.user_tables.dates import looks_like_dates, month_numbers
from beyond_iid.datasets.user_tables.sheet import COUNTER_NAME, DATE_NAME, fold, is_figure, is_word, quoted

SEPARATORS = "\t;|, "  # a comma comes late, as it also turns up in the numbers of the others

_FORMATS = "JSON, HTML and the like must be saved as CSV"
_SAMPLE_BYTES = 2**21
_SAMPLE_RECORDS = 600
_BODY = 30  # rows by which a header is judged
_MOST_ROWS_OF_UNITS = 2
_MOST_LABELLED_ROWS = 12


class Record(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    """`header` has a name for each field of a row. The data follows the first `lines_above` lines."""

    separator: str
    header: list[str]
    lines_above: int
    notes: list[str]
    target_at: int | None


def records(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """Those that are not blank. A run of spaces is one separator."""
    spaced = separator == " "
    ended = (f"{line.strip() if spaced else line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    return (Record(cells, reader.line_num) for cells in reader if "".join(cells).strip())


def find_layout(text: bytes, target: str, separators: str, header_first: bool) -> Layout:
    """Judge the layout from the first lines. The header should name `target`."""
    head = text[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = head.split("\n")[: -1 if len(text) > _SAMPLE_BYTES else None]
    guesses = [
        each for mark in separators if mark in head for each in _guesses(lines, mark, target, header_first)
    ]
    if not any(guess.merit()[:2] == (True, True) for guess in guesses):  # one column may then be the best
        guesses = [each for mark in separators for each in _guesses(lines, mark, target, header_first)]
    if not guesses:
        raise ValueError("the file is empty")
    best = max(guesses, key=_Guess.merit)
    best.require_time_down()
    if best.width < 2 and not best.names_target:
        raise ValueError("found only one column; separate columns by commas, semicolons, tabs, | or spaces")
    return best.layout(lines, header_first)


def _guesses(lines: list[str], separator: str, target: str, header_first: bool) -> list["_Guess"]:
    """The records that name the target, or else the first few. One that comes again counts once."""
    sample: list[Record] = []
    with suppress(csv.Error):  # an endless field; the full reading reports it if it is the table's fault
        sample.extend(islice(records(lines, separator), _SAMPLE_RECORDS))

    def distinct(places: Iterable[int]) -> Iterator[_Guess]:
        firsts = {tuple(sample[at].filled): at for at in sorted(places, reverse=True)}
        return (_Guess(separator, sample, at, target) for at in sorted(firsts.values()))

    places, folded = range(len(sample))[: 1 if header_first else None], fold(target)
    likely = distinct(at for at in places if folded in fold("".join(sample[at].cells)))
    return [guess for guess in likely if guess.target_at is not None] or [
        *islice(distinct(places), 2 * _BODY)
    ]


def second_header(lines: list[str], layout: Layout) -> int | None:
    """Which of these lines, counted from 1, heads another table. They follow a break in the data.

    It has a title or names of its own. The same header without a title only joins two parts of one table.
    """
    found = [record for record in records(lines, layout.separator) if not record.filled[0].startswith("#")]
    titles = takewhile(lambda pair: _is_title(*pair), pairwise(found))
    rest = found[len(list(titles)) :]
    if len(rest) < 2 or not any(is_figure(cell) for record in rest[1:4] for cell in record.cells):
        return None
    header, same_width = rest[0], len(rest[0].cells) == len(layout.header)
    if any(map(is_figure, header.cells)) or (same_width and not is_word(header.cells[layout.target_at or 0])):
        return None
    is_new = len(rest) < len(found) or header.filled != Record(layout.header, 0).filled
    return header.last_line if is_new else None


class _Guess:
    """That one record of the sample, as one separator splits it, is the header."""

    def __init__(self, separator: str, sample: list[Record], at: int, target: str) -> None:
        self.separator, self.at, self.target = separator, at, fold(target)
        self.sample, self.header, self.body = sample, sample[at], sample[at + 1 :]

    @cached_property
    def target_at(self) -> int | None:
        cells = self.header.cells
        if self.target not in fold("".join(cells)):
            return None
        found = (
            at for at, cell in enumerate(cells) if fold(cell).strip('"') in (self.target, f"#{self.target}")
        )
        return next((at for at in found if is_word(cells[at]) or self.numbered), None)

    @cached_property
    def widths(self) -> Counter[int]:
        rows = list(islice((row for row in self.body if not row.cells[0].startswith("#")), _BODY))
        return Counter(len(row.cells) for row in rows or self.body[:_BODY] or [self.header])

    @cached_property
    def width(self) -> int:
        return max(self.widths, key=lambda width: (self.widths[width], width))

    @property
    def numbered(self) -> bool:
        """Whether this is the header that pandas writes for columns without names."""
        names = self.header.filled
        return not self.at and len(names) > 1 and names == [str(index) for index in range(len(names))]

    @property
    def names_target(self) -> bool:
        return self.target_at is not None and len(self.header.filled) >= self.width / 2

    @cached_property
    def stands_out(self) -> bool:
        """Whether the header holds more words than a usual row does."""
        usual = sorted(_words(record) for record in self.body[:_BODY:4]) or [0]
        return _words(self.header) > usual[len(usual) // 2] or self.numbered

    def merit(self) -> tuple[int, ...]:
        """Of equals the first wins. Words between spaces are more often a sentence than a header."""
        fits = len(self.header.filled) <= self.width <= len(self.header.cells) + 1
        known = self.names_target and (fits or self.separator != " ")
        if self.width < 2:
            return known and fits, False
        figures = any(is_figure(cell) for record in self.body[: _BODY // 3] for cell in record.cells)
        many = figures and self.widths[self.width] > _BODY / 3
        unnamed = 0 if self.numbered else abs(self.width - _words(self.header))
        bare = not self.header.cells[0].startswith("#")  # a comment may list the names too
        return known, True, self.separator != " ", known or self.stands_out, fits, many, -unnamed, bare

    def require_time_down(self) -> None:
        """Refuse a table that has a column for each period, so that the target can only name a row."""
        widest = max(len(row.filled) for row in self.sample[: 2 * _BODY])
        top = next(row for row in self.sample if len(row.filled) > widest / 2)
        periods = top.filled[len(top.filled) // 2 :]
        if self.target_at is None:
            years = [
                re.sub(r"^[A-Z]{1,2}(?=\d{4})| \[.*", "", cell) for cell in periods
            ]  # X1990, 1990 [YR1990]
            across = len(periods) > 5 and _is_time(years)
        else:
            below = [cell for row in self.body[:_BODY] for cell in row.cells[self.target_at :][:1]]
            is_row = (
                top.last_line < self.header.last_line and _words(self.header) < len(self.header.cells) / 2
            )
            dated = (
                all(re.search(r"\d", cell) for cell in periods)
                or month_numbers(pa.array(periods)) is not None
            )
            across = is_row and dated and not any(map(is_figure, below))
        if across:
            raise ValueError(
                f"time runs across line {top.last_line}, with a column for each period up to "
                f"{quoted(periods[-1])}; transpose the table, so that each period is a row"
            )

    def layout(self, lines: list[str], header_first: bool) -> Layout:
        line = self.header.last_line
        if not self.body:
            found = "a header but no rows of data" if self.names_target else f"no table; {_FORMATS}"
            raise ValueError(f"there is {found}")
        if not (self.names_target or self.stands_out):
            mend = "--skip-rows N skips the first N lines, and N-N just line N"
            mend = mend if header_first else f"add a line that names the {self.width} columns ({_FORMATS})"
            raise ValueError(f"found no header; {mend}")
        notes = [f"took line {line} for the header, and skipped what is above"] * bool(self.at)
        names, shift = self.header.cells, self._has_row_names(lines)
        if shift:
            names = ["row names", *names]
            notes.append(
                f"line {line} is one name short, so the first field was taken for row names, as R writes them"
            )
        names = self._a_name_a_field(names)
        skipped = self._rows_about_columns()
        notes += [
            f"skipped line {row.last_line} ({quoted(row.filled[0])}), which is not data" for row in skipped
        ]
        target_at = None if self.target_at is None else self.target_at + shift
        return Layout(self.separator, names, [self.header, *skipped][-1].last_line, notes, target_at)

    def _has_row_names(self, lines: list[str]) -> bool:
        """R quotes them, or counts from 1. Not if the first name suits the first field."""
        rows = [record for record in self.body if len(record.cells) == self.width]
        if len(self.header.cells) != self.width - 1 or not any(row.cells[-1].strip() for row in rows):
            return False
        labels, name = [row.cells[0].strip() for row in rows], fold(self.header.cells[0])
        if len(set(labels)) < len(labels) or not name:
            return False
        if labels[0] == "1" and _is_time(labels):
            return not COUNTER_NAME.fullmatch(name) or rows[0].cells[1].strip().isdecimal()
        dated = looks_like_dates(pa.chunked_array([labels]))
        in_quotes = lines[rows[0].last_line - 1].lstrip().startswith('"')
        unquoted = self.separator != "," and (dated or is_word(labels[0]))  # a comma may have split a number
        return (in_quotes or unquoted) and not (dated and DATE_NAME.search(name))

    def _a_name_a_field(self, names: list[str]) -> list[str]:
        """Separators that merely trail, in the header or in the rows, do no harm."""
        width = self.width
        if "".join(names[width:]).strip() and any(len(row.cells) == len(names) for row in self.body):
            width = len(names)  # most rows stop before a column that is seldom filled
        rows = [names, *(record.cells for record in self.body if len(record.cells) == width)]
        if any("".join(cells[min(len(names), width) :]).strip() for cells in rows):
            if len(names) == 1:
                line = self.header.last_line
                raise ValueError(f"line {line} is no header for {width} columns; --skip-rows {line} skips it")
            raise ValueError(
                f"line {self.header.last_line} names {len(names)} columns, but the rows have {width} "
                f"fields; each field needs a name, and quotes if it holds a {self.separator!r}"
            )
        return (names + [""] * width)[:width]

    def _rows_about_columns(self) -> list[Record]:
        """Rows of units or codes: they hold no numbers, or a label where the rows below hold a date."""
        below = [row.cells for row in self.body[_MOST_LABELLED_ROWS:][:_BODY] if len(row.cells) == self.width]
        names, columns = [*self.header.cells, ""], list(zip(*below, strict=True))

        def labelled(row: Record) -> bool:
            return any(
                is_word(label)
                and not label[0].isdigit()
                and at != self.target_at
                and (_is_time(cells) or (CALENDAR_NAME.match(fold(name)) and all(map(is_figure, cells))))
                and not _is_time([label])
                for at, (name, label, cells) in enumerate(zip(names, row.cells, columns, strict=False))
            )

        rows = list(takewhile(lambda row: labelled(row) or not any(map(is_figure, row.cells)), self.body))
        plain = sum(not labelled(row) for row in rows)
        return rows if plain <= _MOST_ROWS_OF_UNITS and len(rows) < len(self.body) and self.width > 1 else []


def _is_title(record: Record, following: Record) -> bool:
    """One cell of words, or a sentence that a comma has split, above a wider row of words."""
    split = len(record.cells) < len(following.cells) and not any(map(is_figure, following.cells))
    return is_word(record.filled[0]) and (len(record.filled) == 1 or split)


def _is_time(cells: Sequence[str]) -> bool:
    """Whether these are dates, or numbers that go one way."""
    with suppress(ValueError):
        return set(np.sign(np.diff(np.array(cells, dtype=float)))) in ({1}, {-1})
    return looks_like_dates(pa.chunked_array([[cell.strip() for cell in cells]], pa.string()))


def _words(record: Record) -> int:
    return len({cell for cell in record.filled if is_word(cell)})
