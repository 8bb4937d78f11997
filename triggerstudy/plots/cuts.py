"""The cutflow and the confusion matrix."""

import numpy as np

from triggerstudy.plots.canvas import COLOURS, SIZE, Canvas, NothingToDraw, errors, intervals_of, plain
from triggerstudy.report.numbers import Quantity
from triggerstudy.results.cuts import Cuts
from triggerstudy.results.rows import Row

_MOST_CUTS = 100


def draw_cutflow(cuts: Cuts, canvas: Canvas) -> None:
    ax, rows = canvas.ax, [cut.cumulative for cut in cuts.values()][:_MOST_CUTS]
    series = {"Signal": [row.efficiency for row in rows], "Background": [row.background_efficiency for row in rows]}
    series = {label: values for label, values in series.items() if any(value.known for value in values)}
    series = series or {
        plain(name): [row.samples[name].efficiency for row in rows] for row in rows[:1] for name in row.samples
    }
    if not series:
        raise NothingToDraw("there are no cuts.")
    found = {label: intervals_of(values).clipped() for label, values in series.items()}
    sizes = np.concatenate([np.where(each.value > 0, each.value, each.high) for each in found.values()])
    smallest, height = np.nanmin(sizes, initial=1, where=sizes > 0), 0.8 / len(series)
    left, right = (smallest / 3, (3 / smallest) ** 0.42) if smallest < 0.02 else (0, 1.42)
    for number, (label, values) in enumerate(found.items()):
        y = np.arange(len(rows)) + (number + 0.5) * height - 0.4
        ax.barh(
            y,
            values.value,
            height,
            xerr=errors(values),
            color=COLOURS[number % len(COLOURS)],
            label=label,
            error_kw={"lw": 1},
        )
        for position, end, estimate in zip(y, values.high, series[label]):
            ax.annotate(
                Quantity(estimate, "%").text(), (end, position), (4, 0), textcoords="offset points", va="center", size=9
            )
    ax.set(
        xscale="log" if left else "linear",
        xlim=(left, right),
        xlabel="Cumulative efficiency",
        ylim=(len(rows) - 0.4, -1.1),
    )
    ax.set_xticks([tick for tick in ax.get_xticks() if left <= tick <= 1.001])
    ax.set_yticks(range(len(rows)), [plain(name, 30) for name in list(cuts)[:_MOST_CUTS]])
    ax.tick_params(axis="y", which="both", length=0)
    ax.legend(loc="upper left", ncols=len(series))
    canvas.resize(SIZE[0] + 0.6, max(SIZE[1], 1.4 + 0.21 * len(rows) * len(series)))


def draw_confusion(row: Row, canvas: Canvas) -> None:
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
