"""Numbers as people write them: either decimal mark, grouped thousands, signs, units and multipliers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from beyond_iid.datasets.user_tables.sheet import quoted

MARKS = ".,"

_PROBE = 1000  # cells that are tried before a whole column is
_UNITS = "%$€£¥"
_SUFFIXED = r"^(?P<number>[-+−]?[$€£¥]?[\d.,' ]*\d)\s?(?P<suffix>[\pL°][^\d\s]{0,7}[23]?)?$"
_USUAL_CODE = re.compile(r"-?(99+(\.9+)?|\d999+|888+|777+|3276[78]|65535)|-200|-9\.9+")
_POWERS = {3: "k tsd. thousand", 6: "m mn mio mio. million", 9: "b bn g mrd. billion", 12: "t trillion"}
_MULTIPLIERS = {"": 1.0} | {word: 10.0**power for power, words in _POWERS.items() for word in words.split()}


@dataclass(frozen=True)
class Numerals:
    """Cells in a standard spelling, and the decimal marks under which every one of them is a number."""

    cells: pa.ChunkedArray
    marks: str
    factors: np.ndarray | float = 1.0
    note: str | None = None

    @property
    def ambiguous(self) -> np.ndarray:
        """Where the value depends on a decimal mark that these cells do not settle, as in 1,234."""
        if self.marks != MARKS:
            return np.empty(0, int)
        return np.flatnonzero(self.holding(MARKS))

    def holding(self, marks: str) -> np.ndarray:
        """Which cells hold one of these marks."""
        return _matches(self.cells, f"[{marks}]")

    def values(self, mark: str) -> np.ndarray:
        """The numbers, with NaN where one is missing."""
        if mark == "." and (plain := _plain_numbers(self.cells)) is not None:
            return plain * self.factors
        cells = self.cells
        for separator in _group_separators(mark):
            cells = pc.replace_substring(cells, separator, "")
        return pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy() * self.factors

    def readable(self, mark: str) -> np.ndarray:
        """Which cells are numbers under this decimal mark."""
        return _matches(self.cells, _pattern(mark))

    def first_unreadable(self, mark: str | None = None) -> int:
        """The first cell that is not a number under `mark`, or under the one that suits most cells."""
        readable = max(map(self.readable, mark or MARKS), key=np.count_nonzero)
        return int(np.argmax(~readable & self.cells.is_valid().to_numpy()))


def numerals(cells: pa.ChunkedArray) -> Numerals:
    """Examine trimmed cells, in which null stands for a missing value."""
    marks = "".join(mark for mark in MARKS if _all_match(cells, _pattern(mark)))
    if not marks:
        cells = _standard_spelling(cells)
        marks = "".join(mark for mark in MARKS if _all_match(cells, _pattern(mark)))
    return Numerals(cells, marks)


def plain_decimals(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way, for a column that Arrow reads whole and whose first cells show a decimal point."""
    pattern, first = _pattern(",") + "|^nan$", cells[:3].drop_null().to_pylist()  # Arrow compiles it anew
    unsure = all(re.match(pattern, cell) for cell in first) and _all_match(cells[:_PROBE], pattern)
    return None if unsure else _plain_numbers(cells)


def suffixed(cells: pa.ChunkedArray) -> Numerals | None:
    """Numbers that end in one unit, or in multipliers such as K and M. Mixed units leave no `marks`.

    Two values, such as 3M and 6M, are left to be categories, which fit alike.
    """
    fitting = _matches(cells.drop_null()[:_PROBE], _SUFFIXED).mean()
    if fitting < 0.8 or pc.count_distinct(cells).as_py() <= 2:
        return None
    if len(odd := cells.filter(pc.invert(pc.match_substring_regex(cells, _SUFFIXED)))):
        usual = cells.filter(pc.match_substring_regex(cells, _SUFFIXED))[0]
        return Numerals(
            cells, "", note=f"{quoted(odd[0])} is not a number with a suffix, as {quoted(usual)} is"
        )
    parts = pc.extract_regex(cells, _SUFFIXED)
    written, suffixes = numerals(pc.struct_field(parts, "number")), pc.struct_field(parts, "suffix")
    suffixes = pc.replace_substring_regex(suffixes, r"^(\pL{3,})s$", r"\1")  # 1 day, 2 days
    zero = pa.array(_matches(written.cells, "^[0.,]+$"))
    found = sorted(pc.unique(suffixes.filter(pc.invert(zero)).drop_null()).to_pylist())
    listed, lower = ", ".join(map(repr, filter(None, found[:6]))), {suffix.lower() for suffix in found}
    if not written.marks or not listed:
        return None
    # A g is grams. A lone m or K may be metres or kelvins, and an M among bare numbers a flag.
    unit = "g" in found or (len(found) == 1 and found[0] in "mtKGT")
    if lower <= set(_MULTIPLIERS) and not unit and ("" not in lower or "k" in lower):
        factors = pc.utf8_lower(suffixes).to_pandas().map(_MULTIPLIERS).fillna(1).to_numpy(float)
        meanings = (f"{suffix!r} as {_MULTIPLIERS[suffix.lower()]:,.0f}" for suffix in found if suffix)
        return replace(written, factors=factors, note=f"read the suffix {', '.join(meanings)}")
    if len(found) == 1:
        return replace(written, note=f"left out the suffix {listed} of every number")
    return Numerals(cells, "", note=f"its numbers do not all end alike ({listed})")


def mostly_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether numbers make up at least half of an even sample of the cells that are not missing."""
    present = cells.drop_null()
    sample = numerals(present.take(np.arange(0, len(present), len(present) // _PROBE + 1)))
    return bool(np.mean(sample.readable(".") | sample.readable(",")) >= 0.5)


def codes_for_missing(values: np.ndarray) -> Iterator[float]:
    """Up to three values at either end that stand far apart, less far if they recur or are usual codes.

    Also a recurring -1, or the like, that is the only negative value and not just the next whole number.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    varied = len(distinct) > 4
    only_negative = varied and distinct[0] < 0 <= distinct[1] and counts[0] > 1 and distinct[0] % 1 == 0
    if only_negative and (distinct[1] > distinct[0] + 1 or (distinct % 1).any()):
        yield float(distinct[0])
        distinct, counts = distinct[1:], counts[1:]
    for sign in (1, -1):
        ranked, times = sign * distinct[::sign], counts[::sign]
        deepest = 3 if len(ranked) > 8 else min(1, len(ranked) - 1)
        for depth in range(deepest, 0, -1):
            code, nearest = float(ranked[-depth]), float(ranked[-depth - 1])
            spread = nearest - float(ranked[deepest - 1])  # the other end may hold codes too
            usual = _USUAL_CODE.fullmatch(f"{sign * code:.7g}") and code > max(0, 2 * nearest)
            if usual or (varied and code - nearest > (3 if times[-depth] > 1 else 20) * spread):
                yield from (sign * ranked[-depth:]).tolist()
                break


def sure_codes(values: np.ndarray) -> list[float]:
    """The usual codes, such as -999, that are five times the size of any other value, or recur alone below 0.

    Where most values end in 9, as prices do, 99.99 is one of them.
    """
    if not any(_USUAL_CODE.fullmatch(f"{end(values):.7g}") for end in (np.nanmin, np.nanmax)):
        return []
    usual = [code for code in codes_for_missing(values) if _USUAL_CODE.fullmatch(f"{code:.7g}")]
    rest = values[np.isfinite(values) & ~np.isin(values, usual)]
    if not np.ptp(rest):
        return []
    priced = np.mean([f"{value:.7g}".endswith("9") for value in np.unique(rest[rest != 0][:_PROBE])]) > 0.5
    return [
        code
        for code in usual
        if (abs(code) > 5 * abs(rest).max() and not (priced and code > 0))
        or (code < 0 <= rest.min() and np.sum(values == code) > 1)
    ]


def _group_separators(mark: str) -> str:
    return MARKS.replace(mark, "") + " '"


def _pattern(mark: str) -> str:
    groups = f"[{_group_separators(mark)}]"
    whole = rf"\d+|[1-9]\d{{0,2}}({groups}\d{{3}})+|[1-9]\d?({groups}\d\d)+{groups}\d{{3}}"  # or in lakhs
    return rf"(?i)^[-+]?((({whole})([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf|infinity)$"


def _standard_spelling(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """ASCII digits, a leading minus sign, and no unit if every cell has the same one."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        powers_or_fractions = pc.match_substring_regex(cells, r"\p{No}")  # 10² must not become 102
        cells = pc.if_else(powers_or_fractions, cells, pc.utf8_normalize(cells, "NFKC"))
        cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−–]", "-"), "’", "'")
    sign = re.findall(r"^-?([^\x00-\x7f])", str(cells[0])) if len(cells) else []  # ₹, or a garbled £
    for unit in [*_UNITS, *sign]:
        if _all_match(cells, f"[{unit}]"):
            cells = pc.replace_substring_regex(cells, f" ?[{unit}] ?", "")
    for opening, closing in [("(", ")"), ("", "-")]:
        negative = pc.and_(pc.starts_with(cells, opening), pc.ends_with(cells, closing))
        if pc.any(negative).as_py():
            digits = pc.utf8_slice_codeunits(cells, len(opening), -1)
            cells = pc.if_else(negative, pc.utf8_replace_slice(digits, 0, 0, "-"), cells)
    return cells


def _plain_numbers(cells: pa.ChunkedArray) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        cells[:_PROBE].cast(pa.float64())
        return cells.cast(pa.float64()).to_numpy()
    return None


def _matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    parts = (cells[:_PROBE], cells[_PROBE:])
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts)
