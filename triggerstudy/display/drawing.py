"""Draws one of a result's kinds of plot."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display.canvas import SIZE, Canvas, NothingToDraw, styled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Drawing = Callable[[Any, Canvas], None]
Kinds = dict[str, Drawing]


def of_part(part: Callable[[Any], Any], kinds: Kinds) -> Kinds:
    """The plots of a part of the result."""

    def draw_part(drawing: Drawing, result: Any, canvas: Canvas) -> None:
        if not (found := part(result)):
            raise NothingToDraw("the study has nothing of this kind.")
        drawing(found, canvas)

    return {kind: partial(draw_part, drawing) for kind, drawing in kinds.items()}


def first_of(results: dict[str, Any]) -> Any:
    return next(iter(results.values()), None)


def draw(result: Any, kinds: Kinds, kind: str | None, ax: "Axes | None", own_figure: bool = False) -> "Axes":
    if not kinds or (kind is not None and kind not in kinds):
        raise StudyError(
            f"{type(result).__name__} has no plot{f' {kind!r}' * bool(kind)}. It has: {', '.join(kinds) or 'none'}."
        )
    with styled(result.style):
        if ax is None:
            from matplotlib import pyplot

            ax, own_figure = pyplot.subplots(figsize=SIZE, layout="constrained")[1], True
        canvas, reasons = Canvas(ax, result.style, own_figure), []
        for drawing in [kinds[kind]] if kind else kinds.values():
            try:
                drawing(result, canvas)
            except NothingToDraw as reason:
                reasons.append(reason)
            else:
                canvas.finish()
                return ax
    raise reasons[0]
