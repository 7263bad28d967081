"""The numbers in each of matplotlib's artists, read back from a finished panel."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import collections, patches
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.container import BarContainer, ErrorbarContainer, StemContainer
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import AxLine, Line2D
from matplotlib.quiver import Barbs, Quiver
from matplotlib.spines import Spine
from matplotlib.text import Annotation, Text
from matplotlib.transforms import AffineDeltaTransform

# Arrays of one length. A data frame for each mark would take longer than the drawing.
Columns = dict[str, Any]
# The underscore that keeps a label out of legends, or the whole of a label that matplotlib made up.
_UNSHOWN = re.compile(r"^_((child|container)\d+$|_?no_?legend_+$)?")


@dataclass
class Mark:
    """One curve, set of points, heat map or the like. `columns` has its numbers, and each one's `colour`."""

    kind: str
    columns: Columns
    label: str = ""
    dash: str = ""
    marker: str = ""

    def __len__(self) -> int:
        return len(self.columns["colour"])


def marks_of(axes: Axes) -> list[Mark]:
    """All that is visible in a panel, in the order of drawing. An interval joins the mark that it is of."""
    owners = {part: whole for whole in axes.containers for part in _parts(whole)}
    frame = {axes.patch, *axes.child_axes}
    titles = {one for one in axes.get_children() if isinstance(one, Text)} - set(axes.texts)
    wholes = {
        id(owners.get(part, part)): owners.get(part, part)
        for part in axes.get_children()
        if part.get_visible() and part not in frame and part not in titles
        if not isinstance(part, patches.Rectangle) or part in owners or part.get_width() or part.get_height()
        if not isinstance(part, Axis | Spine | Legend) and (not isinstance(part, Text) or part.get_text())
    }
    found: list[Mark] = []
    for mark in filter(len, (mark for whole in wholes.values() for mark in _marks(whole, axes))):
        found += [mark] if not found else _with_band(found.pop(), mark)
    return found


def colours(artist: Any) -> list[str]:
    """The colours of an artist's pieces, without their opacity. Where a colour scale sets them, none."""
    if isinstance(artist, Line2D):
        given: list[Any] = [artist.get_color()]
        if artist.get_linestyle() == "None" or not artist.get_linewidth():  # seaborn's legends of points
            given = [artist.get_markerfacecolor(), artist.get_markeredgecolor()]
    elif isinstance(artist, patches.Patch | collections.Collection):
        is_mapped = isinstance(artist, collections.Collection) and artist.get_array() is not None
        given = [] if is_mapped else [artist.get_facecolor(), artist.get_edgecolor()]
    else:
        given = [artist.get_color()] if isinstance(artist, Text) else []
    shown = [rgba for rgba in map(to_rgba_array, given) if (rgba[:, 3:] * (1 - rgba[:, :3])).any()]
    return [to_hex(colour) for colour in shown[0]] if shown else [""]


def strokes(artist: Any) -> tuple[str, str]:
    """A line's dashes and its marker, each empty if it has none."""
    if not isinstance(artist, Line2D):
        return "", ""
    dash, marker = (str(part).strip().lower() for part in (artist.get_linestyle(), artist.get_marker()))
    return dash.replace("none", ""), marker.replace("none", "")


def _parts(whole: Any) -> list[Any]:
    if isinstance(whole, BarContainer):
        return [*whole.patches, *_parts(whole.errorbar)]
    return whole.get_children() if isinstance(whole, ErrorbarContainer | StemContainer) else []


def _marks(whole: Any, axes: Axes) -> list[Mark]:
    """An artist is one mark. So are bars or points with their error bars, if each has one."""
    if axes.name == "3d":
        return [
            Mark("unread", {"text": np.array([f"{type(whole).__name__} in 3D"]), "colour": np.array([""])})
        ]
    if isinstance(whole, BarContainer):
        parts = [_bars(whole), *(_marks(whole.errorbar, axes) if whole.errorbar else [])]
    elif isinstance(whole, ErrorbarContainer):
        parts = [_read(part, axes) for part in (whole.lines[0], *whole.lines[2]) if part]
    elif isinstance(whole, StemContainer):
        parts = [_read(whole.markerline, axes)]
    else:
        parts = [_read(whole, axes)]
    for part in parts:
        part.label = _UNSHOWN.sub("", whole.get_label() or "") or part.label
    if len(set(map(len, parts))) != 1:
        return parts
    for more in parts[1:]:
        ends = {name: values for name, values in more.columns.items() if name.endswith(("_low", "_high"))}
        parts[0].columns = more.columns | parts[0].columns | ends
        parts[0].kind = parts[0].kind.replace("line", "points")
    return parts[:1]


def _read(artist: Any, axes: Axes) -> Mark:
    """A place that is not on an axis's scale, such as the top edge, is left out."""
    kind, given, transform = _numbers(artist, axes)
    columns = {name: _flat(values) for name, values in given.items()}
    columns.setdefault("colour", np.resize(colours(artist), max(map(len, columns.values()))))
    for axis, is_scaled in zip("xy", transform.contains_branch_separately(axes.transData), strict=True):
        columns = {name: values for name, values in columns.items() if is_scaled or name[0] != axis}
    if kind == "line" and len({"x", "y"} & {*columns}) == 1:
        places = np.unique(columns["x" if "x" in columns else "y"], return_index=True)[1]
        kind, columns = "level", {name: values[places] for name, values in columns.items()}
    bar = getattr(artist, "colorbar", None)
    return Mark(kind, columns, bar.ax.get_ylabel() or bar.ax.get_xlabel() if bar else "", *strokes(artist))


def _numbers(artist: Any, axes: Axes) -> tuple[str, Columns, Any]:
    """The kind of mark, its columns, and the transform that places them."""
    transform = artist.get_transform()
    if isinstance(artist, AxLine):
        (x, y), slope = np.array(artist.get_xy1()), artist.get_slope()
        return "line", _xy([(x, y), artist.get_xy2() or (x + 1, y + slope)]), axes.transData
    if isinstance(artist, Line2D):
        points = np.asarray(artist.get_xydata())
        return "line" if strokes(artist)[0] and len(points) > 1 else "points", _xy(points), transform
    if isinstance(artist, Annotation) and artist.xycoords == "data":
        place = axes.convert_xunits(artist.xy[0]), axes.convert_yunits(artist.xy[1])
        return "text", _xy([place]) | {"text": [artist.get_text()]}, axes.transData
    if isinstance(artist, Text):
        return "text", _xy([artist.get_unitless_position()]) | {"text": [artist.get_text()]}, transform
    if type(artist) is AxesImage:  # the cells of its subclasses are unevenly spaced
        return "cell", _pixels(artist), transform
    if isinstance(artist, patches.Patch):
        return *_shape(artist), artist.get_data_transform()
    return _collected(artist) if isinstance(artist, collections.Collection) else _unread(artist)


def _collected(artist: Any) -> tuple[str, Columns, Any]:
    transform, values, along = artist.get_transform(), artist.get_array(), getattr(artist, "t_direction", "")
    is_hexagonal = isinstance(artist.get_offset_transform(), AffineDeltaTransform)  # from hexbin
    if isinstance(artist, collections.QuadMesh | collections.PolyQuadMesh):
        corners = np.asarray(artist.get_coordinates())
        places = corners if corners.shape[:2] == values.shape else (corners[1:, 1:] + corners[:-1, :-1]) / 2
        return "cell", _xy(places) | _cell_values(values), transform
    if artist.get_offset_transform().contains_branch(artist.axes.transData) or is_hexagonal:
        columns = _xy(artist.get_offsets()) | ({} if values is None else {"value": values})
        if isinstance(artist, Quiver | Barbs):
            parts = (artist.U, artist.V) if isinstance(artist, Quiver) else (artist.u, artist.v)
            arrows = np.broadcast_arrays(*parts, columns["x"])[:2]
            columns["text"] = [f"arrow ({u:.4g}, {v:.4g})" for u, v in zip(*arrows, strict=True)]
        elif hasattr(artist, "get_sizes") and len(set(sizes := artist.get_sizes())) > 1:
            columns["size"] = np.resize(sizes, len(columns["x"]))
        return "points", columns, transform if is_hexagonal else artist.get_offset_transform()
    paths = [path.vertices for path in artist.get_paths()]
    if isinstance(artist, collections.FillBetweenPolyCollection):
        # Each polygon has a first corner, one edge, a last corner, the other edge backwards, and its close.
        halves = [np.split(path[:-1], 2) for path in paths]
        sides = [np.stack([there[1:], back[:0:-1]], axis=1) for there, back in halves]
        return "band", _spans(np.concatenate([np.empty((0, 2, 2)), *sides]), along), transform
    if all(len(path) == 2 for path in paths):
        ends = np.reshape(paths, (-1, 2, 2))
        for along, column in (("x", 0), ("y", 1)):
            if not (np.abs(np.diff(ends[:, :, column])) > 0).any():
                return "interval", _spans(ends, along), transform
    piece = np.repeat(np.arange(len(paths)), list(map(len, paths)))
    columns = _xy(np.concatenate(paths)) | {"colour": np.resize(colours(artist), len(paths))[piece]}
    values = getattr(artist, "layers", values)  # of a contour plot
    columns |= {"piece": piece} | ({} if values is None else {"value": np.resize(values, len(paths))[piece]})
    return "outline", columns, transform


def _shape(patch: Any) -> tuple[str, Columns]:
    if ends := getattr(patch, "_posA_posB", None):  # an arrow, whose public path depends on the layout
        return "arrow", _xy(ends) | {"size": [patch.get_linewidth()] * 2}
    if isinstance(patch, patches.Wedge):
        return "wedge", {"value": [(patch.theta2 - patch.theta1) / 360]}
    if isinstance(patch, patches.StepPatch):
        heights, edges, _ = patch.get_data()
        along, across = "xy" if patch.orientation == "vertical" else "yx"
        return "bar", {f"{along}_low": edges[:-1], f"{along}_high": edges[1:], across: heights}
    if isinstance(patch, patches.Rectangle | patches.Ellipse):
        box = patch.get_path().get_extents(patch.get_patch_transform())
        sides = {"x_low": [box.xmin], "x_high": [box.xmax], "y_low": [box.ymin], "y_high": [box.ymax]}
        return type(patch).__name__.lower(), _xy([box.get_points().mean(axis=0)]) | sides
    return "outline", _xy(patch.get_patch_transform().transform(patch.get_path().vertices))


def _unread(artist: Any) -> tuple[str, Columns, Any]:
    return "unread", {"text": [f"matplotlib's {type(artist).__name__}"]}, artist.get_transform()


def _pixels(image: Any) -> Columns:
    values, (left, right, bottom, top) = image.get_array(), image.get_extent()
    first, last = (top, bottom) if image.origin == "upper" else (bottom, top)
    edges = np.linspace(left, right, values.shape[1] + 1), np.linspace(first, last, values.shape[0] + 1)
    x, y = np.meshgrid(*((line[1:] + line[:-1]) / 2 for line in edges))
    return {"x": x, "y": y} | _cell_values(values)


def _cell_values(values: np.ndarray) -> Columns:
    if values.ndim < 3:
        return {"value": values}
    levels = np.ma.filled(values[..., :3] * (255 if values.dtype.kind == "f" else 1), 0).round().astype(int)
    return {"colour": np.char.mod("#%06x", levels @ [65536, 256, 1])}


def _bars(bars: Any) -> Mark:
    """A bar is at its far end, and its `value` is its length: the two differ if it is stacked."""
    along, across = "xy" if bars.orientation == "vertical" else "yx"
    boxes = np.reshape([bar.get_bbox().extents for bar in bars], (-1, 2, 2))
    (low, high), (base, end) = (boxes[:, :, "xy".index(name)].T for name in (along, across))
    columns = {along: (low + high) / 2, f"{along}_low": low, f"{along}_high": high, across: end}
    return Mark("bar", columns | {"value": end - base, "colour": np.array([colours(bar)[0] for bar in bars])})


def _with_band(first: Mark, second: Mark) -> list[Mark]:
    """The two marks; or one, if they are a curve and a band of its colour that has no name of its own."""
    line, band = (second, first) if first.kind == "band" else (first, second)
    curve, shade = line.columns, band.columns
    if (line.kind, band.kind) != ("line", "band") or band.label or "y_low" in curve or "y_low" not in shade:
        return [first, second]
    place = {x: row for row, x in enumerate(curve.get("x", []))}
    rows = [place.get(x, -1) for x in shade.get("x", [None])]
    if {*curve["colour"]} != {*shade["colour"]} or len(place) < len(line) or len({*rows} - {-1}) < len(band):
        return [first, second]
    for end in "y_low", "y_high":
        curve[end] = np.full(len(line), np.nan)
        curve[end][rows] = shade[end]
    return [line]


def _spans(ends: np.ndarray, along: str) -> Columns:
    """Intervals across an axis, from the two ends of each."""
    place = "xy".index(along)
    low, high = np.sort(ends[:, :, 1 - place]).T
    return {along: ends[:, 0, place], f"{'yx'[place]}_low": low, f"{'yx'[place]}_high": high}


def _xy(points: Any) -> Columns:
    x, y = np.ma.asarray(points).reshape(-1, 2).T
    return {"x": x, "y": y}


def _flat(values: Any) -> np.ndarray:
    values = np.ma.ravel(np.ma.asarray(values))
    return values.astype(float).filled(np.nan) if values.dtype.kind in "biuf" else values.data
