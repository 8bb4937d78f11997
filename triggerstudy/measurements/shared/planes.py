"""The planes in which selections are judged: ROC, rejection, purity and rate against efficiency."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from triggerstudy.display.canvas import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    Canvas,
    NothingToDraw,
    errors,
    intervals_of,
    plain,
)
from triggerstudy.display.drawing import Kinds
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.intervals import Interval

AXIS_LABELS = {
    "efficiency": "Signal efficiency",
    "background_efficiency": "Background efficiency",
    "rejection_factor": r"Background rejection $1/\varepsilon_\mathrm{B}$",
    "purity": "Purity",
    "rate": "Rate [Hz]",
    "f1": "F1",
    "data_efficiency": "Efficiency in data",
}
PLANES = {
    "roc": ("background_efficiency", "efficiency"),
    "rejection": ("efficiency", "rejection_factor"),
    "purity": ("efficiency", "purity"),
    "rate": ("rate", "efficiency"),
}


@dataclass(frozen=True)
class Series:
    """A line through a curve or through rows, and a marked point; either may be absent."""

    label: str
    line: Curve | Sequence[Performance] = field(default=())
    mark: Performance | None = None


def figure_of(source: Curve | Sequence[Performance], name: str) -> Interval | None:
    if name == "rejection_factor":
        found = figure_of(source, "background_efficiency")
        with np.errstate(divide="ignore"):
            return found and Interval(*(1 / np.maximum(end, 0) for end in (found.value, found.high, found.low)))
    values = getattr(source, name) if isinstance(source, Curve) else [getattr(row, name) for row in source]
    found = intervals_of(values) if values else None
    return found.clipped(np.inf if name == "rate" else 1) if found and np.isfinite(found.value).any() else None


def _band(canvas: Canvas, x: Interval, y: Interval, colour: str, limits: Any) -> None:
    """The union of the errors in each direction, as one shape."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    outlines = []
    for across, along in (((x.value, y.high), (x.value, y.low)), ((x.low, y.value), (x.high, y.value))):
        outline = np.clip(np.concatenate([np.column_stack(across), np.column_stack(along)[::-1]]), *limits)
        area = np.sum(outline[:, 0] * np.roll(outline[:, 1], 1) - outline[:, 1] * np.roll(outline[:, 0], 1))
        outlines.append(Path(outline if area > 0 else outline[::-1]))
    canvas.ax.add_artist(
        PathPatch(Path.make_compound_path(*outlines), facecolor=colour, alpha=0.22, lw=0, in_layout=False)
    )


def _limits(name: str, values: Any, zoom: bool) -> tuple[float, float, bool]:
    """The ends of an axis, and whether it is logarithmic."""
    positive = values[np.isfinite(values) & (values > 0)]
    low, high = (positive.min(), positive.max()) if len(positive) else (0.1, 1)
    if name == "rejection_factor":
        return 1, max(high * 3, 10), True
    if (name in ("rate", "purity") or (zoom and name == "background_efficiency")) and high > 30 * low:
        return max(low / 1.5, high * 1e-8), high * 2, True
    if zoom:
        margin = 0.4 * (high - low) or 0.1 * high
        low = max(low - margin, 0) if len(positive) == len(values) else 0
        return low, high + margin if name == "rate" else min(high + margin, 1.03), False
    if name == "rate" or (name == "purity" and high < 0.8):
        return 0, high * 1.25, False
    return 0, 1 if name == "background_efficiency" else 1.03, False


def draw_plane(canvas: Canvas, kind: str, series: Sequence[Series], zoom: bool = False) -> None:
    ax, names = canvas.ax, PLANES[kind]
    found: list[tuple[Series, Any, Any]] = []
    for each in series:
        line, mark = (
            [figure_of(source, name) for name in names] for source in (each.line, [each.mark] if each.mark else [])
        )
        if all(line) or all(mark):
            found.append((each, line if all(line) else None, mark if all(mark) else None))
    if not found:
        raise NothingToDraw(f"this plot needs {' and '.join(name.replace('_', ' ') for name in names)}.")
    spans = []
    for axis, name in enumerate(names):
        parts: list[Any] = [part[axis] for _, line, mark in found for part in (line, mark) if part]
        if name == "purity":  # that of the last few events is noise
            parts = [p[1].at(p[0].value >= 0.01 * np.nanmax(p[0].value)) for _, *pair in found for p in pair if p]
        spans.append(
            _limits(name, np.concatenate([end for part in parts for end in (part if zoom else part[:1])]), zoom)
        )
    (left, right, log_x), (bottom, top, log_y) = spans
    ax.set(
        xscale="log" if log_x else "linear", yscale="log" if log_y else "linear", xlim=(left, right), ylim=(bottom, top)
    )
    first = sum(artist.get_gid() == "series" for artist in ax.lines)
    for number, (each, line, mark) in enumerate(found, first):
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        style: dict[str, Any] = {"color": colour, "ls": DASHES[number % len(DASHES)] if line else "none"}
        if line:
            x, y = (part.at(np.isfinite(line[0].value + line[1].value)) for part in line)
            ax.plot(x.value, y.value, marker="" if isinstance(each.line, Curve) else ".", **style)
            _band(canvas, x, y, colour, ([left / 10, bottom / 10], [right * 10, top * 10]))
        if mark:
            _mark(canvas, mark, marker, colour)
        ax.plot([], [], marker=marker if mark else "", mec="black", mew=0.7, label=each.label, gid="series", **style)
    if kind == "roc" and not first and bottom < right:
        diagonal = np.geomspace(left, 1, 100) if log_x else np.array([0, 1])
        ax.plot(diagonal, diagonal, ls=":", color=GREY, lw=1.2, label="Random guess", zorder=1)
    ax.set(xlabel=AXIS_LABELS[names[0]], ylabel=AXIS_LABELS[names[1]])
    corner = "best" if kind == "purity" or zoom else "upper right" if kind == "rejection" else "lower right"
    # A curve below the diagonal takes the corner that is usually free.
    is_inverted = kind == "roc" and any(isinstance(each.line, Curve) and each.line.auc.value < 0.5 for each in series)
    canvas.legend(corner, most_inside=0 if is_inverted else 6)


def _mark(canvas: Canvas, mark: list[Any], marker: str, colour: str) -> None:
    x, y = mark
    style: dict[str, Any] = {
        "marker": marker,
        "color": colour,
        "mec": "black",
        "mew": 0.7,
        "ms": 7,
        "ecolor": "black",
        "elinewidth": 1,
        "zorder": 5,
    }
    if np.isinf(y.value).any():  # no background passes: a lower limit
        canvas.ax.errorbar(x.value, y.low, y.low * 0.6, errors(x), lolims=True, **style)
    elif canvas.ax.get_xscale() == "log" and not x.value.any():
        canvas.ax.errorbar(x.high, y.value, errors(y), x.high * 0.4, xuplims=True, **style)
    else:
        canvas.ax.errorbar(x.value, y.value, errors(y), errors(x), **style)


def draw_rows(kind: str, rows: Mapping[str, Performance], canvas: Canvas) -> None:
    draw_plane(canvas, kind, [Series(plain(name, 36), mark=row) for name, row in rows.items()], zoom=True)


def plane_kinds(drawing: Callable[..., None], first: str = "roc") -> Kinds:
    return {kind: partial(drawing, kind) for kind in (first, *PLANES)}
