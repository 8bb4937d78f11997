"""Draws one of a result's kinds of plot.

A result's `plots.py` registers a function with `plots_of`, which gives the drawing of each kind by its name:

    @plots_of.register
    def menu_plots(menu: Menu) -> Kinds:
        return {"rates": partial(draw_rates, menu)}

`draw_rates(menu, canvas)` then draws on `canvas.ax`, or raises NothingToDraw. The first kind that has something to
draw is the default.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.style import PlotStyle, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing = Callable[[Canvas], None]
Kinds = dict[str, Drawing]


def draw(result: Any, kinds: Kinds, kind: str | None, ax: "Axes | None") -> "Axes":
    """Draws a result's plot of this `kind` on `ax`, or on a new figure of pyplot's."""
    name = type(result).__name__
    if not kinds:
        raise NothingToDraw(f"{name} has nothing to plot.")
    if kind is not None and kind not in kinds:
        raise StudyError(f"{name} has no plot {kind!r}. It has: {', '.join(kinds)}.")
    drawings = list(kinds.values()) if kind is None else [kinds[kind]]
    if ax is None:
        return _draw_with_pyplot(drawings, result.style)
    with styled(result.style):
        _draw_first(drawings, Canvas(ax, result.style))
    return ax


def draw_on_figure(drawings: list[Drawing], style: PlotStyle, figure: "Figure") -> "Axes":
    """Fills an empty figure with the first of the drawings that has something to draw."""
    with styled(style):
        ax = figure.add_subplot()
        _draw_first(drawings, Canvas(ax, style, own_figure=figure))
    return ax


def _draw_with_pyplot(drawings: list[Drawing], style: PlotStyle) -> "Axes":
    from matplotlib import pyplot

    # Not within `styled`: pyplot's first figure turns on a notebook's interactive mode, which would then be undone.
    figure = pyplot.figure(figsize=(WIDTH, HEIGHT), layout="constrained")
    try:
        return draw_on_figure(drawings, style, figure)
    except BaseException:
        pyplot.close(figure)  # or it would be shown, blank
        raise


def _draw_first(drawings: list[Drawing], canvas: Canvas) -> None:
    reasons = []
    for drawing in drawings:
        try:
            drawing(canvas)
        except NothingToDraw as reason:
            reasons.append(reason)
        else:
            canvas.finish()
            return
    raise reasons[0]
