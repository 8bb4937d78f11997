"""The cutflow, and the kinds of plot that cuts have."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import (
    draw_outer_bars,
    error_bars,
    intervals_of,
    percent_text,
    total_intervals_of,
    values_or_limits,
)
from triggerstudy.display.named_axes import name_rows
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.cuts.result import Cut, Cuts
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.plots import performance_plots
from triggerstudy.stats.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROLES = {"signal": "Signal", "background": "Background"}
_MOST_BARS = 100
_MOST_SAMPLES = 6
_ROW_FILL = 0.8  # the part of a cut's row that its bars take
_INCHES_PER_BAR = 0.34  # of a few; crowded rows get about half of it
_LOG_BELOW = 0.02  # an efficiency that a linear axis would not show
_ROOM_FOR_TEXT = 0.42  # to the right of the bars, as a fraction of their range


@plots_of.register
def cut_plots(cut: Cut) -> Kinds:
    return performance_plots(cut.alone)


@plots_of.register
def cuts_plots(cuts: Cuts) -> Kinds:
    if not cuts:
        return {}
    return {
        "cutflow": partial(draw_cutflow, cuts),
        **performance_plots(cuts.selection),
    }


def draw_cutflow(cuts: Cuts, canvas: Canvas) -> None:
    """A row of bars for each cut. What does not fit is left out, and the axis label says so."""
    ax = canvas.ax
    all_flows = _flows(cuts)
    if not all_flows:
        raise NothingToDraw(f"no sample has any {context_of(cuts).counted}.")
    flows = dict(list(all_flows.items())[:_MOST_SAMPLES])
    rows = _rows_to_show(list(flows.values()), _MOST_BARS // len(flows))

    bar_height = _ROW_FILL / len(flows)
    shown = []
    for number, (name, flow) in enumerate(flows.items()):
        estimates = [flow[row] for row in rows]
        positions = np.arange(len(rows)) + (number + 0.5) * bar_height - _ROW_FILL / 2
        label = canvas.label(name, usual=_ROLES.get(name))
        _draw_bars(ax, estimates, positions, bar_height, canvas.look(name, number).colour, label)
        shown.extend(estimates)

    template = "{}"
    if len(rows) < len(cuts):
        template += f"\n({len(rows)} of {len(cuts)} cuts: those that remove most, and the last)"
    if len(flows) < len(all_flows):
        template += f"\n(the first {len(flows)} of {len(all_flows)} samples)"
    canvas.x_shows("fraction", "Cumulative efficiency", template)
    _set_efficiency_axis(canvas, shown)
    names = list(cuts)
    name_rows(canvas, [canvas.label(names[row], 30) for row in rows], _INCHES_PER_BAR * len(flows))
    canvas.legend("upper left")


def _flows(cuts: Cuts) -> dict[str, list[Estimate]]:
    """The efficiency after each cut, of signal and background; or, in a study with neither, of each sample."""
    steps = [cut.cumulative for cut in cuts.values()]
    by_role = {
        "signal": [step.efficiency for step in steps],
        "background": [step.background_efficiency for step in steps],
    }
    flows = {label: flow for label, flow in by_role.items() if flow[0].known}
    if flows:
        return flows
    for name, sample in steps[0].samples.items():
        if sample.efficiency.known:
            flows[name] = [step.samples[name].efficiency for step in steps]
    return flows


def _rows_to_show(flows: list[list[Estimate]], most: int) -> list[int]:
    """The numbers of the cuts that remove the largest part of what reaches them, and of the last cut, in order."""
    removed = np.zeros(len(flows[0]))
    for flow in flows:
        after = intervals_of(flow).value
        before = np.append(1, after[:-1])
        removed = np.fmax(removed, 1 - after / np.where(before > 0, before, np.nan))
    removed[-1] = np.inf
    return sorted(np.argsort(-removed, kind="stable")[:most].tolist())


def _draw_bars(ax: "Axes", estimates: list[Estimate], positions: Array, height: float, colour: str, label: str) -> None:
    values = intervals_of(estimates).clipped()
    ax.barh(positions, values.value, height, xerr=error_bars(values), color=colour, label=label, error_kw={"lw": 1})
    total = total_intervals_of(estimates)
    if total is not None:
        total = total.clipped()
    draw_outer_bars(ax, positions, total, "black", horizontal=True)
    ends = values.high if total is None else total.high
    for estimate, end, position in zip(estimates, ends, positions):
        text = percent_text(estimate)
        ax.annotate(text, (end, position), (4, 0), textcoords="offset points", va="center", size=9)


def _set_efficiency_axis(canvas: Canvas, estimates: list[Estimate]) -> None:
    ax = canvas.ax
    sizes = values_or_limits(intervals_of(estimates).clipped())
    smallest = np.min(sizes, initial=1, where=sizes > 0)
    if canvas.is_log("x", smallest < _LOG_BELOW):
        left = smallest / 3
        ax.set(xscale="log", xlim=(left, (1 / left) ** _ROOM_FOR_TEXT))
    else:
        left = 0
        ax.set_xlim(left, 1 + _ROOM_FOR_TEXT)
    for minor in (False, True):  # beyond 1 there are only the numbers
        ax.set_xticks([tick for tick in ax.get_xticks(minor=minor) if left <= tick <= 1.001], minor=minor)
