"""The plot of one selection's figures."""

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.drawing import Kinds
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.shared.performance import Performance


def draw_confusion(row: Performance, canvas: Canvas) -> None:
    if not (row.efficiency.known and row.background_efficiency.known):
        raise NothingToDraw("a confusion matrix needs signal and background.")
    ax, confusion = canvas.ax, row.confusion
    cells = [
        [("True positive", row.efficiency, confusion.tp), ("False negative", row.miss_rate, confusion.fn)],
        [("False positive", row.background_efficiency, confusion.fp), ("True negative", row.rejection, confusion.tn)],
    ]
    ax.imshow(
        [[estimate.value for _, estimate, _ in line] for line in cells], cmap="Blues", vmin=0, vmax=1.15, aspect="auto"
    )
    for y, line in enumerate(cells):
        for x, (name, estimate, amount) in enumerate(line):
            text = f"{name}\n{Quantity(estimate, '%').text()}" + (
                f"\nyield {float(f'{amount:.4g}'):,.9g}" if np.isfinite(amount) else ""
            )
            ax.text(
                x,
                y,
                text,
                ha="center",
                va="center",
                size=11.5,
                linespacing=1.6,
                color="white" if estimate.value > 0.6 else "black",
            )
    ax.set_xticks([0, 1], ["Kept", "Rejected"])
    ax.set_yticks([0, 1], ["Signal", "Background"], rotation=90, va="center")
    ax.tick_params(which="both", length=0)
    ax.set(xlabel="Decision (each row sums to 100 %)", ylabel="Truth")


PERFORMANCE: Kinds = {"confusion": draw_confusion}
plots_of.register(Performance, lambda _: PERFORMANCE)
