"""What the ledger says as a whole, and each row as a sentence, for the documents and the end of a run.

Rows are those of the CSV, with every value as text. Nothing heavy is imported, so a run ends promptly.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from beyond_iid._support.numerals import times_ten_to

Row = dict[str, str]

COLUMNS = [
    *("id", "paper", "reference", "statement", "evidence", "measured", "compared_with"),
    *("verdict", "expected", "note", "study", "false_alarm"),
    *("origin", "severity", "slack", "place", "printed", "enforced"),
]
WHOSE = (
    "A claim is a paper's if it is checked as printed, inferred if we rebuilt or had to interpret the "
    "statement or the method, and otherwise ours."
)
CHANGED = "These claims did not get the verdict that they expect:"
ORIGINS = {"paper": "Papers", "inferred": "Inferred", "ours": "Ours"}
SEVERITIES = {
    "statement": "a theorem or lemma changes",
    "proof": "a step of a proof fails, and the conclusion stands",
    "typo": "a slip in a symbol or a constant",
}

_HEADINGS = {"paper": "The papers' claims", "inferred": "Inferred from the papers", "ours": "Our own claims"}
_MEASURED = re.compile(
    r"(?P<what>.*): (?P<value>.+?)"
    r"(?: \((?:(?:closest|largest)|fails at (?P<failures>\d+)) of (?P<count>\d+)\))?"
)
_BOUND = re.compile(
    r"(?P<sign>[=≈≤≥<>]) (?P<limit>\S+(?: to within \S+)?)(?P<digits> to \d+ digits)?|\[(?P<range>.+, .+)\]"
)
_RELATIONS = {"=": "", "≈": "about ", "≤": "at most ", "≥": "at least ", "<": "less than ", ">": "more than "}
_NOT_A_SUBJECT = re.compile(r"(against|at|on|there|with|between|a step)\b")


def read_ledger(file: Path) -> list[Row]:
    return parse_ledger(file.read_text(encoding="utf-8"))


def parse_ledger(text: str) -> list[Row]:
    """The rows, without the apostrophe that keeps a spreadsheet from evaluating a cell such as "= 0.25"."""
    rows = csv.DictReader(io.StringIO(text))
    return [{column: re.sub(r"^'(?=\s*[=@+-])", "", cell) for column, cell in row.items()} for row in rows]


def totals(rows: Iterable[Row]) -> dict[str, Counter[str]]:
    """The count of each verdict, for each origin that has claims."""
    counts: dict[str, Counter[str]] = {origin: Counter() for origin in ORIGINS}
    for row in rows:
        counts[row["origin"]][row["verdict"]] += 1
    return {origin: verdicts for origin, verdicts in counts.items() if verdicts}


def errata(rows: Iterable[Row]) -> list[Row]:
    """The papers' errors, the gravest first.

    A failure that its claim did not expect is left out. It is more likely a bug of ours, or a setting outside
    the hypotheses, and nobody has yet read it against the paper.
    """
    found = [row for row in rows if row["severity"] and row["origin"] != "ours" and not is_changed(row)]
    return sorted(found, key=lambda row: list(SEVERITIES).index(row["severity"]))


def is_changed(row: Row) -> bool:
    return row["verdict"] != row["expected"]


def tally(rows: list[Row]) -> Iterator[str]:
    """A line of totals for each origin that has claims, and one for the errata."""
    for origin, counts in totals(rows).items():
        yield f"{_HEADINGS[origin]}: {_listed(counts.most_common())}"
    if grades := Counter(row["severity"] for row in errata(rows)):
        yield f"Errata by severity: {_listed(grades.items())}"


def describe_change(row: Row) -> str:
    """A verdict other than the one expected, with its numbers."""
    details = {
        "statement": row["statement"],
        "measured": row["measured"],
        "compared with": row["compared_with"],
        "note": row["note"],
    }
    heading = f"{row['id']} ({row['reference']}): expected '{row['expected']}', computed '{row['verdict']}'"
    return "\n".join([heading, *(f"  {name + ':':14} {text}" for name, text in details.items() if text)])


def statement(row: Row) -> str:
    """The claim without its "Ours:", for a place where its origin stands beside it."""
    words = row["statement"].removeprefix("Ours:").lstrip()
    return _capitalised(words) if words != row["statement"] else words


def result(row: Row) -> str:
    """What was measured and how it compared, as a sentence for each of the row's checks."""
    return " ".join(_sentences(row))


def typeset_numbers(text: str) -> str:
    """Text with true minus signs, and powers of ten in place of e-notation."""

    def power(match: re.Match[str]) -> str:
        if 0 <= int(match[2]) < 7 and match[2].startswith("+"):
            return f"{float(match[0]):,.0f}"
        return times_ten_to(match[1], int(match[2]))

    return re.sub(r"(?<![\w)])-(?=\d)", "−", re.sub(r"\b(\d+(?:\.\d+)?)e([-+]?\d+)\b", power, text))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _sentences(row: Row) -> Iterator[str]:
    """The two sides are paired up again where `all_of` joined several checks."""
    if not row["measured"]:
        return
    values, bounds = row["measured"].split("; "), row["compared_with"].split("; ")
    if len(values) != len(bounds):
        values, bounds = [row["measured"]], [row["compared_with"]]
    for measured, bound in zip(values, bounds, strict=True):
        yield _capitalised(typeset_numbers(_comparison(measured, bound, row["verdict"] == "holds"))) + "."


def _capitalised(words: str) -> str:
    """A symbol keeps its case: k(c), d·Var, and the hash named l2."""
    return words[0].upper() + words[1:] if re.match(r"([a-z]{2,}|a)[ ,:'-]", words) else words


def _comparison(measured: str, bound: str, holds: bool) -> str:
    """One check in words, from a row that `holds` or not. A check that words its own sides keeps them."""
    found, claimed = _MEASURED.fullmatch(measured), _BOUND.fullmatch(bound)
    if bound.startswith("the control "):
        return f"{measured}, and {' was '.join(bound.rsplit(': ', 1))}"
    if not (found and claimed):
        return f"{measured}, against {bound}"
    subject, value = _subject(found["what"]), re.sub(r", (.+)", r" (\1)", found["value"])
    sign, limit = (
        claimed["sign"],
        claimed["limit"] or " to ".join(dict.fromkeys(claimed["range"].split(", "))),
    )
    against = f"{value}, where the claim is {_RELATIONS.get(sign, '')}{limit}"
    allowance = " within sampling error" if "±" in value or " of " in value else ""
    if not found["count"]:
        if claimed["digits"]:
            return f"{subject} came to {value}, as claimed{claimed['digits']}"
        excused = holds and allowance and _is_beyond(value, claimed)
        return f"{subject} came to {against}" + (f", and so holds{allowance}" if excused else "")
    settings = f"{int(found['count']):,} settings"
    if found["failures"]:
        return f"{subject} failed at {found['failures']} of {settings}; at the worst it was {against}"
    if sign == "=":
        return f"{subject} agreed{claimed['digits'] or ''} at {settings}"
    if sign == "≈":
        return f"{subject} agreed{allowance} at {settings}; at the worst, {value} against {limit}"
    kept = "stayed in range" if sign is None else "kept to the bound"
    return f"{subject} {kept}{allowance} at {settings}; at the tightest it was {against}"


def _is_beyond(value: str, claimed: re.Match[str]) -> bool:
    """Whether an estimate, as it is printed, lies outside the bound or the range that is claimed for it."""
    limit = claimed["limit"]
    ranges = {None: claimed["range"], "≤": f"-inf, {limit}", "≥": f"{limit}, inf"}
    try:
        low, high = map(float, ranges[claimed["sign"]].split(", "))
        return not low <= float(value.split()[0]) <= high
    except (KeyError, ValueError):  # "about", or the words of a check made by hand
        return False


def _subject(what: str) -> str:
    """The name of a quantity, made fit to stand before a verb."""
    name = re.sub("^(as printed|corrected), ", "", what)
    return f"{what}, it" if _NOT_A_SUBJECT.match(name) else f"{what}," if ", " in name else what


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts)
