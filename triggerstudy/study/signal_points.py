"""The efficiency for each signal sample, against the numbers of its `point`, such as its mass."""

from functools import partial
from typing import NamedTuple

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import MARKER_OUTLINE, draw_estimates, look_of
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.style import plain
from triggerstudy.display.table import Table, joined
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.stats.estimate import Estimate
from triggerstudy.study.selections import selections_of
from triggerstudy.study.slices import Measured

_NAME = "signal_points"
_MOST_LINES = 10  # with more, two numbers are drawn as a map
_RATIO_FOR_LOG = 50  # of the highest value on an axis to the lowest


class _Point(NamedTuple):
    numbers: dict[str, float]
    efficiency: Estimate


def _points_of(selection: Performance) -> dict[str, _Point]:
    """By sample. Of a labelled sample, only its signal counts."""
    points = {}
    for name, numbers in context_of(selection).signal_points.items():
        sample = selection.samples[name]
        points[name] = _Point(numbers, (sample.signal or sample).efficiency)
    return points


def signal_points_table(measured: Measured) -> Table:
    """A line for each sample that has a point, in the order of their numbers, and a column for each selection."""
    numbers = context_of(measured).signal_points
    selections = {label: _points_of(selection) for label, selection in selections_of(measured).items()}
    names = _number_names(measured)
    rows = []
    for sample in sorted(numbers, key=lambda sample: [numbers[sample].get(name, np.inf) for name in names]):
        efficiencies = {label: Quantity(points[sample].efficiency, "%") for label, points in selections.items()}
        if efficiencies:
            rows.append(joined({"Signal": sample}, numbers[sample], efficiencies))
    return Table.of(_NAME, "Efficiency for each signal point", rows)


def _number_names(measured: Measured) -> list[str]:
    """The names of all the points' numbers, as the study first gives them."""
    return list(dict.fromkeys(name for point in context_of(measured).signal_points.values() for name in point))


def signal_points_plots(measured: Measured) -> Kinds:
    """With one number, all selections share a plot. With more, the second is in signal_points_2, and so on."""
    names = _number_names(measured)
    selections = {label: list(_points_of(selection).values()) for label, selection in selections_of(measured).items()}
    if not names or not selections:
        return {}
    if len(names) == 1:
        return {_NAME: partial(_draw_lines, selections, names[0], None)}
    kinds: Kinds = {}
    for number, (label, points) in enumerate(selections.items(), start=1):
        kind = f"{_NAME}_{number}" if number > 1 else _NAME
        lines = _by_other_numbers(points, names[0])
        if len(lines) > _MOST_LINES and len(names) == 2:
            kinds[kind] = partial(_draw_map, points, names[0], names[1], label)
        else:
            kinds[kind] = partial(_draw_lines, lines, names[0], label)
    return kinds


def _by_other_numbers(points: list[_Point], x_name: str) -> dict[str, list[_Point]]:
    """The points that differ only in the number on the x axis, by a label that gives their other numbers."""
    lines: dict[tuple[tuple[str, float], ...], list[_Point]] = {}
    for point in points:
        if x_name in point.numbers:
            others = sorted(item for item in point.numbers.items() if item[0] != x_name)
            lines.setdefault(tuple(others), []).append(point)
    return {", ".join(f"{name} = {value:.12g}" for name, value in others): lines[others] for others in sorted(lines)}


def _draw_lines(lines: dict[str, list[_Point]], x_name: str, title: str | None, canvas: Canvas) -> None:
    ax = canvas.ax
    all_x = []
    for number, (label, points) in enumerate(lines.items()):
        ordered = sorted(points, key=lambda point: point.numbers[x_name])
        x = [point.numbers[x_name] for point in ordered]
        look = look_of(number)
        dashes = look.dashes if len(set(x)) == len(x) else "none"  # two signals of one mass lie on no one line
        draw_estimates(ax, x, [point.efficiency for point in ordered], look, label=plain(label, 40), linestyle=dashes)
        all_x += x
    ax.set(xlabel=canvas.axis_label(x_name), xscale=_scale_for(all_x), ylabel=AXIS_LABELS["efficiency"])
    ax.set_ylim(bottom=0)
    canvas.legend("best", title and plain(title, 30))


def _draw_map(points: list[_Point], x_name: str, y_name: str, label: str, canvas: Canvas) -> None:
    """A coloured square at each point, since grids of signals are seldom regular or full."""
    shown = [point for point in points if point.efficiency.known and {x_name, y_name} <= point.numbers.keys()]
    if not shown:
        raise NothingToDraw("no signal point has an efficiency.")
    ax = canvas.ax
    x = [point.numbers[x_name] for point in shown]
    y = [point.numbers[y_name] for point in shown]
    efficiencies = [point.efficiency.value for point in shown]
    squares = ax.scatter(x, y, 130, efficiencies, marker="s", vmin=0, edgecolors=MARKER_OUTLINE["markeredgecolor"])
    ax.figure.colorbar(squares, ax=ax, pad=0.02).set_label(f"{AXIS_LABELS['efficiency']}: {plain(label, 30)}")
    ax.set(xlabel=canvas.axis_label(x_name), xscale=_scale_for(x))
    ax.set(ylabel=canvas.axis_label(y_name), yscale=_scale_for(y))


def _scale_for(values: list[float]) -> str:
    """Lifetimes and couplings often span decades."""
    return "log" if min(values) > 0 and max(values) > _RATIO_FOR_LOG * min(values) else "linear"
