"""Draws one of a result's kinds of plot.

A result's `plots.py` registers a function with `plots_of`, which gives the drawing of each kind by its name:

    @plots_of.register
    def menu_plots(menu: Menu) -> Kinds:
        return {"rates": partial(draw_rates, menu)}

`draw_rates(menu, canvas)` then draws on `canvas.ax`, or raises NothingToDraw. The first kind that has something to
draw is the default.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from triggerstudy.base.errors import Place, StudyError, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config.labels import PlotOptions
from triggerstudy.config.validation import validated
from triggerstudy.display.canvas import HEIGHT, WIDTH, Canvas, NothingToDraw
from triggerstudy.display.style import styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing = Callable[[Canvas], None]
Kinds = dict[str, Drawing]


@frozen
class Request:
    """One plot of a result: the first of the `drawings` that has something to draw."""

    result: Any
    drawings: list[Drawing]
    options: PlotOptions | None = None
    only_series: str | None = None  # the name that the options' `label` and `colour` are for

    def draw_on(self, ax: "Axes", own_figure: "Figure | None" = None) -> Canvas:
        """Gives the canvas, which is still to be finished."""
        subject = getattr(self.result, "name", None)
        reasons = []
        for drawing in self.drawings:
            canvas = Canvas(ax, self.result.style, own_figure, self.options, subject, self.only_series)
            try:
                drawing(canvas)
            except NothingToDraw as reason:
                reasons.append(reason)
            else:
                return canvas
        raise reasons[0]


def plot_options(**given: Any) -> PlotOptions | None:
    """Validates the keyword arguments of `.plot()`. None stands for one that was not given."""
    given = {key: value for key, value in given.items() if value is not None}
    return validated(PlotOptions, given, Place(key="plot")) if given else None


def draw(result: Any, kinds: Kinds, kind: str | None, ax: "Axes | None", options: PlotOptions | None = None) -> "Axes":
    """Draws a result's plot of this `kind` on `ax`, or on a new figure of pyplot's."""
    name = type(result).__name__
    if not kinds:
        raise NothingToDraw(f"{name} has nothing to plot.")
    if kind is not None and kind not in kinds:
        raise StudyError(f"{name} has no plot {kind!r}. It has: {', '.join(kinds)}.")
    drawings = list(kinds.values()) if kind is None else [kinds[kind]]
    request = Request(result, drawings, options)
    if options is not None:
        request = _rehearsed(request, options)
    if ax is None:
        return _draw_with_pyplot(request)
    with styled(result.style):
        request.draw_on(ax).finish()
    return ax


def draw_on_figure(request: Request, figure: "Figure") -> "Axes":
    """Fills an empty figure."""
    with styled(request.result.style):
        ax = figure.add_subplot()
        request.draw_on(ax, figure).finish()
    return ax


def _draw_with_pyplot(request: Request) -> "Axes":
    from matplotlib import pyplot

    # Not within `styled`: pyplot's first figure turns on a notebook's interactive mode, which would then be undone.
    figure = pyplot.figure(figsize=(WIDTH, HEIGHT), layout="constrained")
    try:
        return draw_on_figure(request, figure)
    except BaseException:
        pyplot.close(figure)  # or it would be shown, blank
        raise


def _rehearsed(request: Request, options: PlotOptions) -> Request:
    """Draws on a spare figure, to refuse options without effect before the user's axes are touched."""
    from matplotlib.figure import Figure

    canvas = request.draw_on(Figure().add_subplot())
    canvas.set_views()
    asked = canvas.labels.asked
    for name, spec in options.labels.items():
        if name not in asked:
            raise StudyError(f"this plot does not show {name}.{suggest(name, asked)}")
        unused_keys = sorted(spec.model_fields_set - asked[name])
        if unused_keys:
            raise StudyError(f"this plot has no use for the {unused_keys[0]} of {name}.")
    if options.label is None and options.colour is None:
        return request
    series = list(canvas.series)
    if not series:
        raise StudyError("label and colour are for a curve or a point with a name, and this plot has none.")
    if len(series) > 1:
        message = f"label and colour are for a plot of one thing, and this one has {len(series)}."
        raise StudyError(f"{message} Name each, as in labels={{{series[0]!r}: ...}}.")
    return replace(request, only_series=series[0])
