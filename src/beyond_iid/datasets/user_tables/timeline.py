"""Which row comes after which: the table's time and, in a panel, its units. Lags follow from these."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from beyond_iid.datasets.user_tables.choices import Choices
from beyond_iid.datasets.user_tables.columns import CALENDAR_NAME, Column, Kind
from beyond_iid.datasets.user_tables.order import (
    Clock,
    found_clocks,
    in_order,
    named_clocks,
    period_clocks,
    remarks,
)
from beyond_iid.datasets.user_tables.panel import are_shared, found_units, unit_codes, unit_labels
from beyond_iid.datasets.user_tables.sheet import Sheet, fold, quoted

_TIME_NAME = re.compile(rf"(time_?)?({CALENDAR_NAME.pattern})|(time|quarter)$")


@dataclass(frozen=True)
class Timeline:
    """The file's `rows`, unit by unit and oldest first, and the unit and period of each, numbered from 0.

    A lag counts periods if `by_period`, and else a unit's rows. One series is a panel of one unit.
    """

    rows: np.ndarray
    units: np.ndarray
    periods: np.ndarray
    by_period: bool = False

    @classmethod
    def of(cls, units: np.ndarray, clock: Clock | None) -> "Timeline":
        """Lags count periods where the units share them, and most of a unit's rows skip none."""
        rows = np.arange(len(units))[:: -1 if clock and clock.backwards else 1]
        units = units[rows := rows[np.argsort(units[rows], kind="stable")]]
        if clock is None or clock.units is None:
            return cls(rows, units, np.arange(len(rows)) - np.searchsorted(units, units))
        periods = pd.factorize(pd.Series(clock.times[rows]).groupby(units).ffill().bfill().ffill(), True)[0]
        return cls(rows, units, periods, are_shared(periods) and bool(np.mean(np.diff(periods) > 1) < 0.5))

    def lagged(self, values: np.ndarray, lag: int) -> np.ndarray:
        """For each row of the file, its unit's value `lag` periods earlier, or NaN."""
        ticks = np.cumsum(np.diff(self.periods, prepend=0).clip(1, None if self.by_period else 1))
        earlier = np.searchsorted(ticks, ticks - lag)
        found = (ticks[earlier] == ticks - lag) & (self.units[earlier] == self.units)
        return self.by_row(np.where(found, values[self.rows[earlier]], np.nan))

    def latest(self, values: np.ndarray) -> np.ndarray:
        """For each row of the file, its unit's last known value before it, or NaN."""
        ordered = values[self.rows]
        known = np.maximum.accumulate(np.where(np.isnan(ordered), 0, np.arange(len(ordered))))[:-1]
        return self.by_row(
            np.append(np.nan, np.where(self.units[known] == self.units[1:], ordered[known], np.nan))
        )

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """Values that follow `rows`, put in the order of the file."""
        placed = np.empty_like(values)
        placed[self.rows] = values
        return placed


class Ordering:
    """Finds the `clocks`, which are readings of the time, the `group` of columns that name units, and each
    row's unit. A column that proves to be the time becomes a date in `columns`, and so is no feature.
    """

    def __init__(self, sheet: Sheet, columns: list[Column], choices: Choices, notes: list[str]) -> None:
        self.sheet, self.columns, self.choices, self.notes = sheet, columns, choices, notes
        self.group, self.units = sheet.find_all(choices.group), np.zeros(len(sheet.places), int)
        if self.group and choices.one_series:
            raise ValueError("--group and --one-series contradict each other")
        ignored = {sheet.find(choices.target), *self.group}
        if given := bool(choices.time or choices.time_format):
            names = sheet.find_all(choices.time)
            self.clocks = dates = named_clocks(sheet, columns, names, choices.time_format, choices.missing)
        else:
            self.clocks = dates = found_clocks(sheet, columns, ignored | {*sheet.find_all(choices.exclude)})
            counters = {index for index, column in enumerate(columns) if column.kind == Kind.COUNTER}
            if counters or choices.exclude:  # a row counter runs on from one unit into the next
                dates = found_clocks(sheet, columns, ignored | counters)
        periods = dates if given else list(period_clocks(sheet, columns, ignored))
        if not (self.group or choices.one_series):
            self._look_for_units(dates or periods, ignored, bool(dates))
        if self.group:
            self._split_into_units(dates, [] if given else periods)
        for index in (index for clock in self.clocks for index in clock.columns):
            if given or (self.group and columns[index].kind != Kind.DATE_PART):
                columns[index] = replace(columns[index], kind=Kind.DATE)
        notes += [
            f"{quoted(name)} was not read as a time; if it is one, see --time and --time-format"
            for name, column in zip(sheet.names, columns, strict=True)
            if not self.clocks and column.kind == Kind.TEXT and _TIME_NAME.match(fold(name))
        ]

    def checked(self) -> tuple[Timeline, list[int]]:
        """The order, and the columns that confirm it. With --keep-order a fault of order is only noted."""
        sheet, choices = self.sheet, self.choices
        try:
            clock = in_order(sheet, self.clocks, choices.missing) if self.clocks else None
        except ValueError as error:
            if not choices.keep_order:
                raise
            self.notes.append(f"kept every row in its place, though {str(error).rpartition('; ')[0]}")
            clock = None
        if clock and self.group and choices.lags and np.mean(repeats := clock.steps == 0) > 0.2:
            raise ValueError(
                f"times repeat within a unit, first on {sheet.place(clock.rows[1:][repeats][0])}; "
                "give --group all the columns that tell the series apart, or --time all that make up the time"
            )
        timeline = Timeline.of(self.units, None if choices.keep_order else clock)
        if clock and clock.backwards and choices.keep_order:
            self.notes.append("kept every row in its place, though the newest comes first")
        elif clock:
            counted = "the periods that any unit has" if timeline.by_period else "rows"
            self.notes += remarks(sheet, clock, counted if choices.lags else None)
        return timeline, clock.columns if clock and not choices.keep_order else []

    def _look_for_units(self, clocks: list[Clock], ignored: set[int], dated: bool) -> None:
        ignored = ignored.union(*(clock.columns for clock in clocks))
        self.group, doubt = found_units(self.sheet, self.columns, ignored, clocks, dated)
        if doubt and self.choices.lags:
            raise ValueError(f"{doubt}, and if not, --one-series takes the lags down the whole file")
        if self.group:
            name = quoted(self.sheet.names[self.group[0]])
            self.notes.append(f"read a panel, with a series for each {name}; see --group and --one-series")
        self.notes += [doubt] if doubt else []

    def _split_into_units(self, dates: list[Clock], periods: list[Clock]) -> None:
        """The time is what moves within a unit, as a date of birth does not."""
        labels = unit_labels(self.sheet, self.group)
        if (blank := pc.index(pc.is_null(labels.text), True).as_py()) >= 0:
            skip = self.sheet.flag_to_skip(blank)
            raise ValueError(f"{self.sheet.place(blank)} names no unit; fill it in, or add {skip}")
        self.units = unit_codes(labels)
        dates, periods = (
            [own for clock in rank if np.nan_to_num((own := replace(clock, units=self.units)).steps).any()]
            for rank in (dates, periods)
        )
        periods = [clock for clock in periods if not clock.is_unsorted or self._comes_once(clock.times)]
        self.clocks = (
            dates or sorted(periods, key=lambda own: (np.sum(own.steps == 0), len(set(own.times))))[:1]
        )

    def _comes_once(self, times: np.ndarray) -> bool:
        """Whether the units share these values and have each once: a wave does, a response time not."""
        return are_shared(times) and pd.MultiIndex.from_arrays([self.units, times]).is_unique
