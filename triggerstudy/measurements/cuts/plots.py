"""The cutflow and the confusion matrix."""

import numpy as np

from triggerstudy.display.canvas import COLOURS, SIZE, Canvas, NothingToDraw, errors, intervals_of, plain
from triggerstudy.display.drawing import of_part
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.cuts.result import Cut, Cuts
from triggerstudy.measurements.shared.plots import PERFORMANCE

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


CUTS = {"cutflow": draw_cutflow} | of_part(lambda found: found and found.selection, PERFORMANCE)
plots_of.register(Cut, lambda _: of_part(lambda cut: cut.alone, PERFORMANCE))
plots_of.register(Cuts, lambda _: CUTS)
