"""The efficiency for each signal sample, against the numbers of its `point`, such as its mass."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from triggerstudy.display.canvas import WIDTH, Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.labels import wrapped
from triggerstudy.display.marks import BLACK_LOOK, MARKER_OUTLINE, Look, draw_estimates, look_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.shared.context import ALL_CUTS, context_of
from triggerstudy.measurements.shared.figure_axes import colour_scale
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.measurements.shared.point_tables import by_signal, number_names
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.selections import selections_of
from triggerstudy.study.slices import Measured

_NAME = "signal_points"
_MOST_LINES = 10  # with more, two numbers are drawn as a map
_RATIO_FOR_LOG = 50  # of the highest value on an axis to the lowest

_Numbers = tuple[tuple[str, float], ...]  # some of a point's numbers, each after its name


class _Point(NamedTuple):
    numbers: dict[str, float]
    efficiency: Estimate


def unpooled(selection: Performance, figure: str) -> dict[str, Estimate]:
    """The efficiency in each sample of data, or of each signal point. Any other figure is one, without a name."""
    context = context_of(selection)
    if figure == "data_efficiency":
        return {name: selection.samples[name].efficiency for name in context.with_role("data")}
    if figure == "efficiency" and len(context.signal_points) > 1:
        return _efficiencies_by_point(selection)
    return {"": getattr(selection, figure)}


def _efficiencies_by_point(selection: Performance) -> dict[str, Estimate]:
    """By sample. Of a labelled sample, only its signal counts."""
    samples = {name: selection.samples[name] for name in context_of(selection).signal_points}
    return {name: (sample.signal or sample).efficiency for name, sample in samples.items()}


def _points_of(selection: Performance) -> dict[str, _Point]:
    numbers = context_of(selection).signal_points
    return {name: _Point(numbers[name], efficiency) for name, efficiency in _efficiencies_by_point(selection).items()}


def signal_points_table(measured: Measured) -> Table:
    """A line for each sample that has a point, in the order of their numbers, and a column for each selection."""
    points = context_of(measured).signal_points
    return by_signal(_NAME, "Efficiency for each signal point", selections_of(measured), points)


def signal_points_plots(measured: Measured) -> Kinds:
    """With one number, all selections share a plot. With more, the second is in signal_points_2, and so on."""
    names = number_names(context_of(measured).signal_points)
    selections = {label: list(_points_of(selection).values()) for label, selection in selections_of(measured).items()}
    if not names or not selections:
        return {}
    if len(names) == 1:
        return {_NAME: partial(_draw_selections, selections, names[0])}
    kinds: Kinds = {}
    for number, (name, points) in enumerate(selections.items(), start=1):
        kind = f"{_NAME}_{number}" if number > 1 else _NAME
        lines = _by_other_numbers(points, names[0])
        if len(lines) > _MOST_LINES and len(names) == 2:
            kinds[kind] = partial(_draw_map, points, names[0], names[1], name)
        else:
            kinds[kind] = partial(_draw_lines, lines, names[0], name)
    return kinds


def _by_other_numbers(points: list[_Point], x_name: str) -> dict[_Numbers, list[_Point]]:
    """The points that differ only in the number on the x axis, by their other numbers."""
    lines: dict[_Numbers, list[_Point]] = {}
    for point in points:
        if x_name in point.numbers:
            others = sorted(item for item in point.numbers.items() if item[0] != x_name)
            lines.setdefault(tuple(others), []).append(point)
    return {others: lines[others] for others in sorted(lines)}


def _draw_selections(selections: dict[str, list[_Point]], x_name: str, canvas: Canvas) -> None:
    for number, (name, points) in enumerate(selections.items()):
        look = look_of(BLACK_LOOK) if name == ALL_CUTS else canvas.look(name, number)
        _draw_line(canvas, points, x_name, look, canvas.label(name))
    _finish_lines(canvas, selections.values(), x_name, title=None)


def _draw_lines(lines: dict[_Numbers, list[_Point]], x_name: str, selection: str, canvas: Canvas) -> None:
    for number, (others, points) in enumerate(lines.items()):
        label = ", ".join(_number_text(canvas, name, value) for name, value in others)
        _draw_line(canvas, points, x_name, look_of(number), label)
    _finish_lines(canvas, lines.values(), x_name, canvas.label(selection))


def _number_text(canvas: Canvas, name: str, value: float) -> str:
    label, unit = canvas.labels.of_variable(name)
    return f"{label} = {value:.12g} {unit or ''}".rstrip()


def _draw_line(canvas: Canvas, points: list[_Point], x_name: str, look: Look, label: str) -> None:
    ordered = sorted(points, key=lambda point: point.numbers[x_name])
    x = [point.numbers[x_name] for point in ordered]
    draw_estimates(canvas.ax, x, [point.efficiency for point in ordered], look, label=label)
    if len(set(x)) == len(x):  # two signals of one mass lie on no one line
        efficiencies = [point.efficiency.value for point in ordered]
        canvas.ax.plot(x, efficiencies, color=look.colour, linestyle=look.dashes, linewidth=1.1)


def _finish_lines(canvas: Canvas, lines: Iterable[list[_Point]], x_name: str, title: str | None) -> None:
    canvas.x_shows(x_name)
    canvas.y_shows("efficiency", AXIS_LABELS["efficiency"], pooled=False)
    canvas.ax.set_xscale(_scale_for([point.numbers[x_name] for points in lines for point in points]))
    canvas.ax.set_ylim(bottom=0)
    canvas.legend("upper left", title)


def _draw_map(points: list[_Point], x_name: str, y_name: str, selection: str, canvas: Canvas) -> None:
    """A coloured square at each point, since grids of signals are seldom regular or full."""
    shown = [point for point in points if point.efficiency.known and {x_name, y_name} <= point.numbers.keys()]
    if not shown:
        raise NothingToDraw("no signal point has an efficiency.")
    ax = canvas.ax
    x = [point.numbers[x_name] for point in shown]
    y = [point.numbers[y_name] for point in shown]
    efficiencies = np.array([point.efficiency.value for point in shown])
    scale = colour_scale(canvas, "efficiency", efficiencies, ends=(0, None))
    squares = ax.scatter(x, y, 130, efficiencies, marker="s", edgecolors=MARKER_OUTLINE["markeredgecolor"], **scale)
    figure = canvas.axis_label("efficiency", AXIS_LABELS["efficiency"], pooled=False)
    ax.figure.colorbar(squares, ax=ax, pad=0.02).set_label(wrapped(f"{canvas.label(selection)}: {figure}", 42))
    canvas.x_shows(x_name)
    canvas.y_shows(y_name)
    ax.set(xscale=_scale_for(x), yscale=_scale_for(y))
    canvas.resize(width=WIDTH + 1)


def _scale_for(values: list[float]) -> str:
    """Lifetimes and couplings often span decades."""
    return "log" if min(values) > 0 and max(values) > _RATIO_FOR_LOG * min(values) else "linear"
