"""A table, and its three forms: CSV for programs, Markdown and booktabs LaTeX for readers."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

_MARKDOWN_SPECIALS = re.compile(r"[\\`*|$<~]|(?<![^\W_])_|_(?![^\W_])|\](?=\()")
_FORMULA = re.compile(r"^(?=\s*[=@+-])(?![+-]?[\d.,]*(e[+-]?\d+)?$)")  # to a spreadsheet; a number is none
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "η": "eta"}
_GREEK |= {"κ": "kappa", "µ": "mu", "σ": "sigma", "τ": "tau"}
_SYMBOLS = {"±": "pm", "×": "times", "≤": "le", "≥": "ge", "≈": "approx", "∞": "infty", "·": "cdot"}
_SYMBOLS |= {"†": "dagger", "ℓ": "ell"}
_LATEX = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"${character}$" for character in "|<>"}
    | {character: f"$\\{command}$" for character, command in (_GREEK | _SYMBOLS).items()}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}"}
    | {"−": "$-$", "²": "$^2$"}
)


@dataclass(frozen=True)
class Table:
    """A study's table: `data` has tidy numbers for the CSV, and `shown` has text and headings for readers.

    `note` is printed under it. No cell is read as markup.

    >>> import pandas as pd
    >>> from beyond_iid.plotting import Table, fixed
    >>> data = pd.DataFrame({"risk": [0.125]})
    >>> Table(data, pd.DataFrame({"Excess risk": fixed(data.risk, 1)})).cells()
    [['Excess risk'], ['0.1']]
    """

    data: pd.DataFrame
    shown: pd.DataFrame
    note: str = ""

    def cells(self) -> list[list[str]]:
        """The headings, then the rows, of `shown` as text."""
        rows = [self.shown.columns, *self.shown.itertuples(index=False)]
        return [[_text(cell) for cell in row] for row in rows]

    def csv(self) -> str:
        """`data`, to six digits."""
        return csv_text(self.data, "%.6g")

    def json(self) -> str:
        """The cells and the note as JSON, from which the article sets the table."""
        return json.dumps({"cells": self.cells(), "note": self.note}, ensure_ascii=False) + "\n"

    def markdown(self, padded: bool = True) -> str:
        """A pipe table. Padding lines the columns up in the source, which suits only short cells."""
        headings, *rows = [[markdown_text(cell) for cell in row] for row in self.cells()]
        rows = [headings, ["---"] * len(headings), *rows]
        widths = [max(map(len, column)) if padded else 0 for column in zip(*rows, strict=True)]
        table = "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
        return f"{table}\n\n{markdown_text(self.note)}\n" if self.note else f"{table}\n"

    def latex(self) -> str:
        """A `tabular` of `shown`, for the booktabs package."""
        headings, *rows = [" & ".join(map(_latex_text, row)) + r" \\" for row in self.cells()]
        alignment = "l" + "r" * (self.shown.shape[1] - 1)
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", headings, r"\midrule", *rows]
        note = [rf"\par\smallskip {_latex_text(self.note)}"] if self.note else []
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", *note, ""])


def csv_text(data: pd.DataFrame, float_format: str | Callable[[float], str]) -> str:
    """A CSV in which text stays text: an apostrophe goes before what a spreadsheet would evaluate."""

    def shielded(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    safe = data.apply(lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(shielded))
    return safe.rename(columns=shielded).to_csv(index=False, float_format=float_format, lineterminator="\n")


def plus_minus(values: pd.Series, errors: pd.Series, decimals: int = 2) -> list[str]:
    """Cells such as "2.15 ± 0.05"; the value alone where its error is unknown."""
    return [
        f"{value} ± {error}" if value and error else value
        for value, error in zip(fixed(values, decimals), fixed(errors, decimals), strict=True)
    ]


def fixed(values: pd.Series, decimals: int) -> list[str]:
    """Cells with this many decimals, empty where the value is unknown."""
    return ["" if pd.isna(value) else f"{value:.{decimals}f}".replace("-", "−") for value in values]


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _text(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)
