"""Marks, saved bytes and the forms of a table."""

import numpy as np
import pandas as pd
import pytest

from beyond_iid.estimates import summarise
from beyond_iid.plotting import marks
from beyond_iid.plotting.saving import save_figure
from beyond_iid.plotting.style import house_style, panels, plain
from beyond_iid.plotting.table import Table, plus_minus

ESTIMATES = pd.DataFrame([summarise([1, 2, 3]), summarise([1, np.inf, np.inf])])


@pytest.mark.parametrize("mark", [marks.points, marks.band])
def test_diverged_replicates_are_shown(mark):
    _, (axes,) = panels()
    mark(axes, [1, 2], ESTIMATES, "SGD")
    assert [(text.get_position()[0], text.get_text()) for text in axes.texts] == [(2, "2/3 diverged")]


@pytest.mark.parametrize("form", ["png", "pdf", "svg"])
def test_a_figure_has_the_same_bytes_on_any_day(tmp_path, monkeypatch, form):
    for day in (1, 2):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86400 * day))
        with house_style():
            figure, (axes,) = panels()
            marks.points(axes, [1, 2], ESTIMATES, 0, label=plain(r"_cost $\nosuch$"))
            assert len(axes.legend().texts) == 1
            save_figure(figure, tmp_path / f"{day}.{form}")
    assert (tmp_path / f"1.{form}").read_bytes() == (tmp_path / f"2.{form}").read_bytes()


def test_names_stay_plain_text_in_every_form():
    data = pd.DataFrame({"mean": [2.0, 1 / 3], "error": [0.05, np.nan]})
    table = Table(data, pd.DataFrame({"$a_b | _c #1": plus_minus(data["mean"], data["error"])}))
    assert table.csv() == "mean,error\n2,0.05\n0.333333,\n"
    assert table.markdown(padded=False) == "| \\$a_b \\| \\_c #1 |\n| --- |\n| 2.00 ± 0.05 |\n| 0.33 |\n"
    lines = table.latex().splitlines()
    assert lines[1:5] == [r"\toprule", r"\$a\_b $|$ \_c \#1 \\", r"\midrule", r"2.00 $\pm$ 0.05 \\"]
