"""The plot of one selection's figures: its confusion matrix."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.marks import percent_text
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.stats.estimate import Estimate

_ROLES = ("signal", "background")  # of the rows


@plots_of.register
def performance_plots(selection: Performance) -> Kinds:
    return {"confusion": partial(draw_confusion, selection)}


class _Outcome(NamedTuple):
    """One cell of the matrix."""

    name: str
    fraction: Estimate
    amount: float

    def text(self, is_rate: bool) -> str:
        lines = [self.name, percent_text(self.fraction)]
        if math.isfinite(self.amount):
            rounded = float(f"{self.amount:.4g}")
            lines.append(f"{rounded:,.9g} Hz" if is_rate else f"yield {rounded:,.9g}")
        return "\n".join(lines)


def _is_in_hertz(selection: Performance, role: str) -> bool:
    context = context_of(selection)
    return any(context.samples[name].unit == "Hz" for name in context.with_role(role, "labelled"))


def draw_confusion(selection: Performance, canvas: Canvas) -> None:
    if not (selection.efficiency.known and selection.background_efficiency.known):
        raise NothingToDraw("a confusion matrix needs signal and background.")
    ax = canvas.ax
    outcomes = [
        _Outcome("True positive", selection.efficiency, selection.confusion.tp),
        _Outcome("False negative", selection.miss_rate, selection.confusion.fn),
        _Outcome("False positive", selection.background_efficiency, selection.confusion.fp),
        _Outcome("True negative", selection.rejection, selection.confusion.tn),
    ]
    fractions = np.reshape([outcome.fraction.value for outcome in outcomes], (2, 2))
    ax.imshow(fractions, cmap="Blues", vmin=0, vmax=1.15, aspect="auto")
    for (row, column), outcome in zip(np.ndindex(2, 2), outcomes):
        colour = "white" if outcome.fraction.value > 0.6 else "black"
        text = outcome.text(_is_in_hertz(selection, _ROLES[row]))
        ax.text(column, row, text, ha="center", va="center", size=11.5, linespacing=1.6, color=colour)
    ax.set_xticks([0, 1], ["Kept", "Rejected"])
    roles = [canvas.label(role, 20, usual=role.capitalize()) for role in _ROLES]
    ax.set_yticks([0, 1], roles, rotation=90, va="center")
    ax.tick_params(which="both", length=0)
    has_systematics = any(outcome.fraction.systematic for outcome in outcomes)
    remark = "errors are stat. and syst." if has_systematics else "each row sums to 100 %"
    ax.set_xlabel(f"Decision ({remark})", loc="center")
    ax.set_ylabel("Truth", loc="center")
