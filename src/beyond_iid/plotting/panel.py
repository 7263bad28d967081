"""A figure's panels, the words that each takes from its neighbours, and one of them alone."""

from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from beyond_iid.plotting.artists import marks_of
from beyond_iid.plotting.labels import legend_below
from beyond_iid.plotting.series import entries_in_view, entries_of, naming, one_line

# A panel alone, in multiples of the size of the type. Across a slide, the type is then of 22 points.
_EMS = (43, 21)
_PIXELS = 1920


def panels_of(figure: Figure) -> list[list[Axes]]:
    """The panels in the order of their making. Each is its axes, then any that lie over it or inside it."""
    found: dict[Any, list[Axes]] = {}
    bars = [bar.ax for bar in _colour_bars(figure)]
    for axes in figure.axes:
        if axes.get_visible() and axes not in bars:
            place = axes.get_subplotspec() or axes.get_position(original=True).bounds
            found.setdefault(place, []).extend(one for one in _with_insets(axes) if one not in bars)
            found[place].sort(key=lambda one: one not in figure.axes)
    return list(found.values())


def title_of(axes: Axes) -> str:
    """A panel's title. In a row that has untitled panels, it is its column's title and then its row's."""
    row, column = _in_line(axes, "rowspan"), _in_line(axes, "colspan")
    if column[0] is axes or all(map(_own_title, row)):
        return _own_title(axes)
    return ", ".join(filter(None, [_own_title(column[0]), _own_title(axes) or _own_title(row[0])]))


def axis_label(axes: Axes, name: str) -> str:
    """The label of axis "x" or "y", or else the one at the edge of the grid that stands for it too."""
    edge = _in_line(axes, "rowspan")[0] if name == "y" else _in_line(axes, "colspan")[-1]
    own, outer = (getattr(one, f"{name}axis") for one in (axes, edge))
    is_alike = axes.axison and own.get_visible() and own.get_scale() == outer.get_scale()
    return _unwrapped(own.get_label_text() or outer.get_label_text() * is_alike)


def keep_panel(figure: Figure, number: str) -> None:
    """Leave only this panel, counted from 1, with its labels and its legend, in the shape of a slide."""
    panels = {str(place): layers for place, layers in enumerate(panels_of(figure), start=1)}
    if number not in panels:
        known = (f"{place} ({one_line(title_of(one[0])) or 'untitled'})" for place, one in panels.items())
        raise ValueError(f"the figure has no panel '{number}'; its panels are {', '.join(known)}")
    layers = panels[number]
    axes, handles = layers[0], _legend_handles(layers)
    title, labels = title_of(axes), {f"{name}label": axis_label(axes, name) for name in "xy"}
    scales = _remove_all_but(figure, layers)
    width, height = (ems * rcParams["font.size"] / 72 for ems in _EMS)
    figure.set(size_inches=(width, height), dpi=_PIXELS / width, layout_engine="constrained")
    cell = figure.add_gridspec(1, 1)[0]
    for layer in layers:
        if layer in figure.axes:
            layer.set_subplotspec(cell)
    for side in "left", "center", "right":
        axes.set_title("", loc=side)  # type: ignore[arg-type]
    axes.set(title=title, anchor="C", **labels)
    for axis in axes.xaxis, axes.yaxis:
        if not any(tick.label2.get_visible() for tick in axis.get_major_ticks()):
            axis.set_tick_params(label1On=True)
    for label, mapped in scales:
        figure.colorbar(mapped, ax=axes, label=label)
    if handles:
        legend_below(figure, handles)


def _legend_handles(layers: list[Axes]) -> dict[str, Any]:
    """The panel's own legend, and the entries of others that name something in it, by label."""
    kept = []
    for axes in layers:
        marks = marks_of(axes)
        entries = entries_in_view(axes, marks)
        looks = [(mark, colour) for mark in marks for colour in set(mark.columns["colour"])]
        used = [entry for look in looks for entry in naming(*look, entries)]
        kept += [entry for entry in entries if entry in used or entry in entries_of(axes)]
    return {_unwrapped(entry.label): entry.handle for entry in kept}


def _remove_all_but(figure: Figure, layers: list[Axes]) -> list[tuple[str, Any]]:
    """Returns the label of each colour bar that the panel needs again, with an artist on its scale."""
    mapped = [
        one for axes in layers for one in (*axes.images, *axes.collections) if one.get_array() is not None
    ]
    scales = []
    for bar in _colour_bars(figure):
        own = [one for one in mapped if (one.cmap, one.get_clim()) == (bar.cmap, bar.mappable.get_clim())]
        scales += [(bar.ax.get_ylabel() or bar.ax.get_xlabel(), one) for one in own[:1]]
        bar.remove()
    limits = [{"xlim": axes.get_xlim(), "ylim": axes.get_ylim()} for axes in layers]
    legends = [*figure.legends, *(axes.get_legend() for axes in layers)]
    for other in [*figure.texts, *filter(None, legends), *(one for one in figure.axes if one not in layers)]:
        other.remove()
    for axes, kept in zip(layers, limits, strict=True):  # or shared ones would shrink to this panel's data
        axes.set(**kept)
    return scales


def _colour_bars(figure: Figure) -> list[Any]:
    """matplotlib has no public way from the axes of a colour bar to the bar."""
    return [bar for axes in _with_insets(*figure.axes) if (bar := getattr(axes, "_colorbar", None))]


def _with_insets(*outer: Any) -> list[Axes]:
    """Each of these axes, after those inside it. `findobj` would make every tick, which is slow."""
    return [one for axes in outer for one in (*_with_insets(*axes.child_axes), axes)]


def _in_line(axes: Axes, span: str) -> list[Axes]:
    """The panels of the grid that have the same "rowspan" or "colspan", from the left or from the top."""
    if (own := axes.get_subplotspec()) is None or axes not in axes.figure.axes:
        return [axes]
    cells = {other.get_subplotspec(): other for other in [*axes.figure.axes[::-1], axes]}
    alike = [cell for cell in cells if cell and cell.get_gridspec() is own.get_gridspec()]
    alike = [cell for cell in alike if getattr(cell, span) == getattr(own, span)]
    return [cells[cell] for cell in sorted(alike, key=lambda cell: cell.num1)]


def _own_title(axes: Axes) -> str:
    return _unwrapped(" ".join([axes.get_title("left"), axes.get_title("center"), axes.get_title("right")]))


def _unwrapped(text: str) -> str:
    return " ".join(text.split())
