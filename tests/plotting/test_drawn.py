"""A figure's numbers as they are read back from it, and one panel alone."""

import io
import runpy
from datetime import date

import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from checkout import ROOT
from legible import faults
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from beyond_iid.plotting import (
    Table,
    heading,
    house_style,
    legend,
    marks,
    panels,
    plain,
    save_figure,
    shared_legend,
)
from beyond_iid.plotting.drawn import COLUMNS, drawn, drawn_csv
from beyond_iid.plotting.panel import keep_panel

NAN = np.nan
ESTIMATES = pd.DataFrame({"mean": [2.0, 4.0], "low": [1.0, 2.5], "high": [2.5, 7.0]})
CELLS = np.array([[1.0, 2.0], [3.0, 4.0]])
INTERVALS = {"x": [1, 2], "y": [2, 4], "y_low": [1, 2.5], "y_high": [2.5, 7]}
KINDS = {
    "line": (lambda a: a.plot([1, 2, 3], [4, NAN, 6]), {"x": [1, 2, 3], "y": [4, NAN, 6]}),
    "points": (lambda a: marks.points(a, [1, 2], ESTIMATES, 0), INTERVALS),
    "curve and band": (lambda a: marks.band(a, [1, 2], ESTIMATES, 0), INTERVALS),
    "band with a gap": (
        lambda a: a.fill_between([1, 2, 3, 4], [0, 1, NAN, 3], [5, 6, 7, 8]),
        {"x": [1, 2, 4], "y_low": [0, 1, 3], "y_high": [5, 6, 8]},
    ),
    "upright band": (lambda a: a.fill_betweenx([1, 2], [3, 4], 9), {"y": [1, 2], "x_low": [3, 4]}),
    "error bars alone": (
        lambda a: a.errorbar([1, 2], [3, 4], [1, 2], 0.5, fmt="none", capsize=2),
        {"x": [1, 2], "y": [3, 4], "x_low": [0.5, 1.5], "y_high": [4, 6]},
    ),
    "an unknown error": (lambda a: a.errorbar([1, 2], [3, 4], [NAN, 2]), {"y": [3, 4], "y_low": [NAN, 2]}),
    "some error bars": (
        lambda a: a.errorbar([1, 2], [3, 4], 1, errorevery=2),
        {"x": [1, 2, 1], "y": [3, 4, NAN], "y_low": [NAN, NAN, 2]},
    ),
    "stacked bars": (
        lambda a: a.bar(["a", "b"], [1, -2], bottom=5, yerr=0.5),
        {"x_tick": ["a", "b"], "y": [6, 3], "value": [1, -2], "y_low": [5.5, 2.5]},
    ),
    "level bars": (lambda a: a.barh(["a"], [3], xerr=1), {"y_tick": ["a"], "x": [3], "x_high": [4]}),
    "histogram": (lambda a: a.hist([0, 0, 2], bins=2), {"x_low": [0, 1], "x_high": [1, 2], "y": [2, 1]}),
    "stairs": (lambda a: a.stairs([4, 5], [0, 1, 3]), {"x_high": [1, 3], "y": [4, 5]}),
    "scatter": (
        lambda a: a.scatter([1, 2], [3, 4], s=[5, 6], c=[7, 8]),
        {"x": [1, 2], "y": [3, 4], "size": [5, 6], "value": [7, 8]},
    ),
    "image": (lambda a: a.imshow(CELLS), {"x": [0, 1, 0, 1], "y": [0, 0, 1, 1], "value": [1, 2, 3, 4]}),
    "photograph": (lambda a: a.imshow([[[1.0, 0, 0], [0, 0, 1.0]]]), {"colour": ["#ff0000", "#0000ff"]}),
    "mesh": (lambda a: a.pcolormesh([0, 2, 4], [0, 1, 2], CELLS), {"x": [1, 3, 1, 3], "value": [1, 2, 3, 4]}),
    "polygons": (lambda a: a.pcolor(CELLS), {"y": [0.5, 0.5, 1.5, 1.5], "value": [1, 2, 3, 4]}),
    "heat map": (
        lambda a: marks.heat_map(a, pd.DataFrame(CELLS, ["r", "s"], ["c", "d"]), "count"),
        {"x_tick": [*"cdcd"], "y_tick": [*"rrss"], "value": [1, 2, 3, 4], "series": ["count"] * 4},
    ),
    "contour": (lambda a: a.contour(CELLS, levels=[2.5]), {"value": [2.5, 2.5], "y": [0.75, 0.25]}),
    "level": (lambda a: a.axhline(3), {"x": [NAN], "y": [3]}),
    "span": (lambda a: a.axvspan(1, 2), {"x_low": [1], "x_high": [2], "y_low": [NAN]}),
    "segments": (lambda a: a.hlines([1, 2], 3, [4, 5]), {"y": [1, 2], "x_low": [3, 3], "x_high": [4, 5]}),
    "polygon": (lambda a: a.add_patch(Polygon([[0, 1], [2, 3]], closed=False)), {"x": [0, 2], "y": [1, 3]}),
    "pie": (lambda a: a.pie([1, 3]), {"value": [0.25, 0.75]}),
    "arrows": (lambda a: a.quiver([1], [2], [3], [4]), {"x": [1], "text": ["arrow (3, 4)"]}),
    "note": (lambda a: a.annotate("a\nb", (1, 2), (5, 5)), {"x": [1], "y": [2], "text": ["a b"]}),
    "dates": (lambda a: a.plot([date(2020, 1, 2)], [1]), {"x_tick": ["2020-01-02 00:00:00"]}),
    "periods": (
        lambda a: pd.Series([1, 2], pd.period_range("2020-01", periods=2, freq="M")).plot(ax=a),
        {"x_tick": ["2020-01", "2020-02"]},
    ),
    "note at a category": (
        lambda a: (a.bar(["a", "b"], 1), a.annotate("n", ("b", 2))),
        {"x": [0, 1, 1], "x_tick": [*"abb"]},
    ),
    "slope": (lambda a: a.axline((1, 1), slope=2), {"x": [1, 2], "y": [1, 3]}),
    "hexagons": (
        lambda a: a.hexbin([0, 0, 4], [0, 0, 4], gridsize=(2, 2), mincnt=1),
        {"y": [0, 4], "value": [2, 1]},
    ),
    "three dimensions": (lambda a: a.figure.add_subplot(projection="3d").bar([1], [2]), {"mark": ["unread"]}),
    "twin": (lambda a: a.twinx().plot([1], [2]), {"panel": [1], "y": [2]}),
    "inset": (lambda a: a.inset_axes((0, 0, 0.5, 0.5)).plot([1], [2]), {"panel": [1], "y": [2]}),
    "hidden": (lambda a: a.plot([1], [2], visible=False), {"y": []}),
    "table": (lambda a: a.table([["a"]]), {"mark": ["unread"], "text": ["matplotlib's Table"]}),
}


@pytest.fixture(autouse=True)
def style():
    with house_style():
        yield


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_mark_gives_its_numbers(kind):
    (figure, (axes,)), (draw, expected) = panels(), KINDS[kind]
    draw(axes)
    found = drawn(figure)
    assert list(found) == COLUMNS
    for column, values in expected.items():
        assert found[column].tolist() == pytest.approx(values, nan_ok=True), column


@pytest.mark.parametrize("method", ["boxplot", "violinplot", "stem", "eventplot", "ecdf", "step"])
def test_a_mark_of_many_parts_is_read_whole(method):
    figure, (axes,) = panels()
    getattr(axes, method)(*[[1, 2, 3, 40]] * (2 if method == "step" else 1))
    found = drawn(figure)
    assert "unread" not in set(found["mark"]) and found.filter(regex="^[xy](_high)?$").max().max() == 40


def test_series_have_the_names_that_a_reader_finds_in_the_legends():
    figure, (left, right) = panels(2)
    for series, label in enumerate(["TD(0)", "LSTD"]):
        marks.points(left, [1, 2], ESTIMATES, series, label=label)
        marks.curve(right, [1, 2], [3, 4], series)
    marks.bound(right, [1, 2], [5, 6], color=right.lines[0].get_color())
    marks.bound(left, [], [], label="the bound")
    right.plot([1, 2], [7, 8], color="pink")
    shared_legend(left)
    found = drawn(figure).drop_duplicates(["panel", "group"])
    assert found.series.tolist() == ["TD(0)", "LSTD", "TD(0)", "LSTD", "TD(0); the bound", ""]


def test_a_legend_names_series_however_it_was_made():
    figure, (listed, hues, unnamed) = panels(3)
    listed.plot([1, 2], [[1, 2], [3, 4]], label=["in the data", "too"])
    listed.legend(["one", "two"])
    sns.scatterplot(x=[1, 2, 3], y=[1, 2, 3], hue=["a", "b", "a"], ax=hues)
    unnamed.plot([1, 2], [3, 4])
    assert drawn(figure).series.tolist() == ["one", "one", "two", "two", "a", "b", "a", "", ""]


def test_a_very_large_mark_is_thinned_and_says_so():
    figure, (axes,) = panels()
    axes.plot(np.arange(25_000))
    found = drawn(figure)
    assert found.y.tolist() == list(range(0, 25_000, 3)) and set(found.text) == {"one in 3 of 25,000 values"}


def test_a_label_that_is_kept_out_of_the_legend_still_names_its_mark():
    figure, (axes,) = panels()
    for label in "_a level", "_nolegend_", None:
        axes.axhline(1, label=label)
    assert list(drawn(figure).series) == ["a level", "", ""]


@pytest.mark.parametrize("label", ["=1+1", "@SUM(A1)", "+A1", "-A1", "-1+1"])
def test_a_label_stays_text_in_a_spreadsheet(label):
    figure, (axes,) = panels()
    axes.plot([label], [-1234567], label=plain(label))
    axes.set(title=label, xlabel=label, ylabel="-0.5")
    (row,) = pd.read_csv(io.StringIO(drawn_csv(figure)), dtype=str).itertuples()
    assert {row.title, row.series, row.x_tick, row.x_label} == {f"'{label}"}
    assert (row.y, row.y_label) == ("-1234567", "-0.5")
    cells = pd.DataFrame({label: [label]})
    assert Table(cells, cells).csv() == f"'{label}\n'{label}\n"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("a,0.5", "a,0.500001", True),
        ("a,123456", "a,123457", True),
        ("a,1e-17", "a,-3e-16", True),
        ("a,0.5", "a,0.6", False),
        ("a,1e-10", "a,2e-10", False),
        ("a,1", "a,", False),
        ("p = 0.1,1", "p = 0.2,1", False),
    ],
)
def test_the_comparison_allows_rounding_and_nothing_else(old, new, is_same):
    changed_lines = runpy.run_path(str(ROOT / ".ci/compare_tables.py"))["changed_lines"]
    assert bool(changed_lines("a.data.csv", f"series,y\n{old}", f"series,y\n{new}")) != is_same


def test_the_comparison_sees_tiny_numbers_on_a_logarithmic_axis():
    changed_lines = runpy.run_path(str(ROOT / ".ci/compare_tables.py"))["changed_lines"]
    assert changed_lines("a.data.csv", "y,y_scale\n1e-20,log", "y,y_scale\n1e-14,log")


def test_numbers_far_from_zero_keep_the_digits_in_which_they_differ():
    figure, (axes,) = panels()
    axes.plot([1, 2], [1000000.1, 1000000.4])
    assert pd.read_csv(io.StringIO(drawn_csv(figure))).y.tolist() == [1000000.1, 1000000.4]


def test_stems_and_notes_of_divergence_have_their_series():
    figure, (axes,) = panels()
    marks.curve(axes, [1, 2], [1, np.inf], 1, label="lost")
    axes.stem([1, 2], [3, 4], label="stems")
    legend(axes)
    table = drawn(figure)
    assert table.query("text == '∞'").series.tolist() == ["lost"]
    assert table.query("series == 'stems'").y.tolist() == [3, 4]


def two_panels():
    figure, (left, right) = panels(2, sharey=True)
    for series, label in enumerate(["in both", "on the left"]):
        marks.points(left, [1, 2], ESTIMATES, series, label=label)
    marks.curve(right, [1, 2], [3, 4], 0)
    left.set(title="First", ylabel="risk")
    right.set(title="Second", xlabel="samples")
    heading(figure, "What was run.")
    shared_legend(left)
    return figure


def test_a_panel_alone_keeps_its_numbers_and_takes_the_labels_that_it_shared(tmp_path):
    figure = two_panels()
    before, limits = drawn(figure).query("panel == 2"), figure.axes[1].get_ylim()
    keep_panel(figure, "2")
    save_figure(figure, tmp_path / "panel.png")
    (axes,) = figure.axes
    assert drawn(figure).to_csv(index=False) == before.assign(panel=1).to_csv(index=False)
    assert [text.get_text() for text in figure.legends[0].texts] == ["in both"] and not figure.texts
    assert axes.get_ylabel() == "risk" and axes.get_yticklabels() and axes.get_ylim() == limits
    assert axes.get_position().width > 0.8 and not faults(figure)


def test_a_panel_alone_keeps_its_twin_its_own_legend_and_a_shared_colour_bar(tmp_path):
    figure = Figure()
    left, right = figure.subplots(1, 2)
    figure.colorbar(left.imshow(CELLS), ax=[left, right], label="count")
    right.imshow(CELLS, aspect="auto")
    right.twinx().plot([0, 1], [5, 6], label="twin")
    legend(figure.axes[-1])
    keep_panel(figure, "2")
    save_figure(figure, tmp_path / "panel.png")
    assert set(drawn(figure).series) == {"count", "twin"} and len(figure.axes) == 3
    assert [text.get_text() for text in figure.legends[0].texts] == ["twin"] and not faults(figure)


@pytest.mark.parametrize("number", ["0", "3", "left"])
def test_an_unknown_panel_is_refused_with_those_that_exist(number):
    with pytest.raises(ValueError, match=rf"no panel '{number}'; its panels are 1 \(First\), 2 \(Second\)"):
        keep_panel(two_panels(), number)
