"""Delimited text as a sheet of text cells, without the lines that are not data."""

import csv
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from beyond_iid.datasets.user_tables.layout import Layout, find_layout, second_header
from beyond_iid.datasets.user_tables.sheet import TOTALS, Sheet, column_names, is_figure, quoted

_BLOCK = 2**22
_FOOTER = 30  # lines at the end that may be remarks or totals
_MOST_BREAKS = 500  # at which a second table is looked for
_SPACED_CELL = re.compile(rb'"(?:[^"]|"")*"|\S+')
_SPACE_BEFORE_QUOTE = re.compile(rb'([,;]) +"')  # which would make the quote part of the cell


def read_delimited(text: bytes, target: str, separators: str, header_first: bool) -> Sheet:
    """Read UTF-8 text with Unix line ends. The header should name `target`."""
    if text.find(b'"', 0, _BLOCK) >= 0 and _SPACE_BEFORE_QUOTE.search(text, endpos=_BLOCK):
        text = _SPACE_BEFORE_QUOTE.sub(rb'\1"', text)
    layout = find_layout(text, target, separators, header_first)
    if layout.separator == " ":
        text = b"\n".join(b"\t".join(_SPACED_CELL.findall(line)) for line in text.split(b"\n"))
        layout = replace(layout, separator="\t")
    columns, misfit_rows = _parse(text, layout)
    lines, misfit_lines = _line_numbers(text, layout, columns, misfit_rows)
    misfits, notes = dict(zip(misfit_lines.tolist(), misfit_rows, strict=True)), list(layout.notes)
    if ragged := _ragged_rows(columns, misfits, layout):
        notes.append(f"some rows differ from the rest by empty fields at their end, first line {min(ragged)}")
        misfits = {line: row for line, row in misfits.items() if line not in ragged}
        lines, order = np.unique(np.append(lines, list(ragged)), return_index=True)
        added = zip(columns, zip(*ragged.values(), strict=True), strict=True)
        columns = [pa.chunked_array([*column.chunks, pa.array(more)]).take(order) for column, more in added]
    kept = np.ones(len(lines), dtype=bool)
    kept[_rows_where(columns, [""] * len(columns))] = False
    if len(columns) == 1:  # where a blank line is a missing value
        kept = np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
    elif second := _second_table(text, layout, columns, lines, list(misfits)):
        end, header = second
        kept &= lines < end
        misfits = {line: row for line, row in misfits.items() if line < end}
        notes.append(f"left out a second table below line {end - 1}; --skip-rows {header - 1} reads that one")
    if len(repeats := [row for row in _rows_where(columns, layout.header) if kept[row]]):
        kept[repeats] = False
        notes.append(f"skipped the header where it is repeated, first on line {lines[repeats[0]]}")
    for row in _footer(columns, np.flatnonzero(kept)[-_FOOTER:]):
        kept[row] = False
        notes.append(f"skipped line {lines[row]}, a total or a remark below the data")
    if not kept.any():
        raise ValueError("there is a header but no rows of data")
    last_line = lines[kept][-1]
    for line, misfit in misfits.items():
        _require_harmless(misfit, line, layout, below_the_data=line > last_line)
    if remarks := [line for line, row in misfits.items() if not _is_blank(row.text)]:
        notes.append(f"skipped remarks that are not rows of the table, first on line {remarks[0]}")
    columns = columns if kept.all() else [column.filter(kept) for column in columns]
    return Sheet(
        column_names(layout.header), columns, lines[kept], layout.separator, notes, lines[repeats].tolist()
    )


def _ragged_rows(
    columns: list[pa.ChunkedArray], misfits: dict[int, pa.csv.InvalidRow], layout: Layout
) -> dict[int, list[str]]:
    """The misfits that only add empty fields at their end, or stop before columns that are mostly empty."""
    width, rows, ragged = len(columns), len(columns[0]) + len(misfits), {}
    needed = width
    while misfits and needed > max(2, (layout.target_at or 0) + 1):
        if np.count_nonzero(pc.binary_length(pc.utf8_trim_whitespace(columns[needed - 1]))) >= rows / 2:
            break
        needed -= 1
    for line, row in misfits.items():
        with suppress(csv.Error):
            cells = next(csv.reader([row.text], delimiter=layout.separator, strict=True))
            if len(cells) >= needed and not "".join(cells[width:]).strip() and row.text[0] != "#":
                ragged[line] = (cells + [""] * width)[:width]
    return ragged


def _second_table(
    text: bytes, layout: Layout, columns: list[pa.ChunkedArray], lines: np.ndarray, misfits: list[int]
) -> tuple[int, int] | None:
    """The first line that is no row of data and leads to another table, and the line of that one's header."""
    titles = lines[_rows_where(columns[1:], [""] * (len(columns) - 1))]
    if not (breaks := sorted([*misfits, *titles.tolist()])[:_MOST_BREAKS]):
        return None
    starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
    for line in breaks:
        following = text[starts[line - 1] : starts[line + _FOOTER] if line + _FOOTER < len(starts) else None]
        with suppress(csv.Error):
            if header := second_header(following.decode().split("\n"), layout):
                return line, line - 1 + header
    return None


def _parse(text: bytes, layout: Layout) -> tuple[list[pa.ChunkedArray], list[pa.csv.InvalidRow]]:
    """The rows of the right width as columns, and the other records."""
    start = 0
    for _ in range(layout.lines_above):
        start = text.find(b"\n", start) + 1 or len(text)
    misfits: list[pa.csv.InvalidRow] = []

    def set_aside(row: pa.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    names = [str(index) for index in range(len(layout.header))]
    reading = pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK)
    parsing = pa.csv.ParseOptions(
        delimiter=layout.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    as_text = pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    try:
        table = pa.csv.read_csv(pa.BufferReader(pa.py_buffer(text)[start:]), reading, parsing, as_text)
    except pa.ArrowInvalid:
        raise ValueError("the rows cannot be told apart; is there a quote that is never closed?") from None
    return table.columns, misfits


def _line_numbers(
    text: bytes, layout: Layout, columns: list[pa.ChunkedArray], misfits: list[pa.csv.InvalidRow]
) -> tuple[np.ndarray, np.ndarray]:
    """The line on which each row starts, and each misfit. A quoted cell may span several lines."""
    fits = np.ones(len(columns[0]) + len(misfits), dtype=bool)
    fits[[row.number - 1 for row in misfits]] = False
    heights = np.ones(len(fits), dtype=np.int64)
    tall = b'"' in text and text.count(b"\n") + (not text.endswith(b"\n")) > layout.lines_above + len(fits)
    if tall:
        heights[fits] += sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        heights[~fits] = [1 + row.text.count("\n") for row in misfits]
    lines = layout.lines_above + 1 + np.cumsum(heights) - heights
    if tall:
        _require_closed_quotes(columns, lines[fits], layout)
    return lines[fits], lines[~fits]


def _require_closed_quotes(columns: list[pa.ChunkedArray], lines: np.ndarray, layout: Layout) -> None:
    """A stray quote swallows the rows below it, up to the next quote."""
    whole_row = r"\n" + rf"[^\n{layout.separator}]*[{layout.separator}]" * (len(columns) - 1)
    for column in columns:
        row = pc.index(pc.match_substring_regex(column, whole_row), True).as_py()
        if row >= 0:
            raise ValueError(
                f"line {lines[row]} opens a quote that takes in the rows below; close or remove it"
            )


def _rows_where(columns: list[pa.ChunkedArray], cells: list[str]) -> np.ndarray:
    """The rows that hold just these cells, give or take spaces."""
    rows = None
    for column, cell in zip(columns, cells, strict=True):
        trimmed = pc.utf8_trim(column if rows is None else column.take(rows), ' \t"\ufeff')
        found = np.flatnonzero(pc.equal(trimmed, cell.strip(' \t"')).to_numpy())
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.asarray(rows)


def _footer(columns: list[pa.ChunkedArray], last_rows: np.ndarray) -> list[int]:
    """The totals and remarks that end the table. A label that other rows bear too is a category."""
    footer: list[int] = []
    for row in last_rows[::-1].tolist():
        filled = [(column, cell) for column in columns if (cell := column[row].as_py()).strip()]
        if not filled:
            break
        column, label = filled[0]
        remark = len(filled) == 1 and column is columns[0] and _is_remark(label)
        if not (remark or TOTALS.fullmatch(label)) or pc.index(column, label).as_py() < row:
            break
        footer.insert(0, row)
    return footer


def _require_harmless(misfit: pa.csv.InvalidRow, line: int, layout: Layout, below_the_data: bool) -> None:
    if _is_blank(misfit.text) or misfit.text.lstrip().startswith("#"):
        return
    cells = misfit.text.split(layout.separator)
    if below_the_data and _is_remark(cells[0]) and not any(map(is_figure, cells)) and "\n" not in misfit.text:
        return
    skip = f" (--skip-rows {line}-{line} leaves it out)"
    if "\n" in misfit.text:
        cause = "is there a quote that is never closed?"
    elif _is_remark(cells[0]) and not any(map(is_figure, cells)):
        cause = f"start a remark with #, or if a second table starts there, add --skip-rows {line}-"
    elif misfit.actual_columns > misfit.expected_columns:
        cause = f"a cell that holds a {layout.separator!r} needs quotes{skip}"
    else:
        cause = "the file seems to be cut off" if below_the_data else "a missing value needs its separator"
        cause += skip
    raise ValueError(
        f"line {line} ({quoted(misfit.text)}) has {misfit.actual_columns} fields "
        f"where other rows have {misfit.expected_columns}; {cause}"
    )


def _is_remark(cell: str) -> bool:
    return not re.match(r"\W{0,2}\d", cell)


def _is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\x00\x1a\u00a0')
