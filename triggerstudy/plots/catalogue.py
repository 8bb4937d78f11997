"""Which plots each result has. Without a kind, the first that the result can fill is drawn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from triggerstudy.errors import StudyError
from triggerstudy.plots import cuts, menus, planes, thresholds, turn_ons
from triggerstudy.plots.canvas import SIZE, Canvas, NothingToDraw, styled
from triggerstudy.results.comparison import Comparison
from triggerstudy.results.curves import Curve, Curves
from triggerstudy.results.cuts import Cut, Cuts
from triggerstudy.results.menus import Menu, Menus, Overlaps, Path, RateProfile
from triggerstudy.results.optimization import Front, Optimization, Profile
from triggerstudy.results.results import Results
from triggerstudy.results.rows import Row
from triggerstudy.results.turn_ons import TurnOn, TurnOns
from triggerstudy.results.values import Shown

Drawing = Callable[[Any, Canvas], None]
Kinds = dict[str, Drawing]


def _planes(drawing: Callable[..., None], first: str = "roc") -> Kinds:
    return {kind: partial(drawing, kind) for kind in (first, *planes.PLANES)}


def _of(part: Callable[[Any], Any], kinds: Kinds) -> Kinds:
    """The plots of a part of the result."""

    def draw_part(drawing: Drawing, result: Any, canvas: Canvas) -> None:
        if not (found := part(result)):
            raise NothingToDraw("the study has nothing of this kind.")
        drawing(found, canvas)

    return {kind: partial(draw_part, drawing) for kind, drawing in kinds.items()}


def _first(results: dict[str, Any]) -> Any:
    return next(iter(results.values()), None)


_CURVES: Kinds = _planes(planes.draw_curves) | {"rate_vs_threshold": thresholds.draw_rate_vs_threshold}
_CURVE = _of(lambda curve: {curve.name: curve}, _CURVES) | {
    "distribution": thresholds.draw_distribution,
    "thresholds": thresholds.draw_metrics,
}
_ROW: Kinds = {"confusion": cuts.draw_confusion}
_CUTS = {"cutflow": cuts.draw_cutflow} | _of(lambda found: found and found.selection, _ROW)
_MENU = (
    {"rates": menus.draw_rates}
    | _of(lambda menu: menu.overlaps, {"overlaps": menus.draw_overlaps})
    | _of(
        lambda menu: {name: path.curve for name, path in menu.paths.items() if path.curve},
        {"rate_vs_threshold": thresholds.draw_rate_vs_threshold},
    )
)
_TURN_ON: Kinds = {
    "efficiency": turn_ons.draw_efficiency,
    "map": turn_ons.draw_map,
    "ratio_map": turn_ons.draw_ratio_map,
    "regions": turn_ons.draw_regions,
    "scaling": turn_ons.draw_scaling,
}
_FRONT = _planes(planes.draw_front, "rate")
_KINDS: dict[type, Kinds] = {
    Row: _ROW,
    Path: _of(lambda path: path.curve, {"rate_vs_threshold": _CURVE["rate_vs_threshold"]} | _CURVE) | _ROW,
    Cut: _of(lambda cut: cut.alone, _ROW),
    Cuts: _CUTS,
    Curve: _CURVE,
    Curves: _CURVES,
    Menu: _MENU,
    Menus: _of(lambda found: {name: menu.total for name, menu in found.items()}, _planes(planes.draw_rows, "rate"))
    | _of(_first, _MENU),
    Overlaps: {"overlaps": menus.draw_overlaps},
    RateProfile: {"profile": menus.draw_rate_profile},
    Comparison: _planes(planes.draw_comparison, "rate") | {"paths": menus.draw_path_changes},
    TurnOn: _TURN_ON,
    TurnOns: _of(_first, _TURN_ON),
    Front: _FRONT,
    Profile: {"profile": thresholds.draw_profile},
    Optimization: _of(lambda result: result.front, _FRONT),
    Results: _of(lambda r: r.cuts, _CUTS)
    | _of(lambda r: _first(r.menus), _MENU)
    | _of(lambda r: r.scans, _planes(planes.draw_curves))
    | _of(lambda r: _first(r.turn_ons), _TURN_ON),
}


def draw(result: Shown, kind: str | None, ax: Axes | None, own_figure: bool = False) -> Axes:
    kinds = next((_KINDS[base] for base in type(result).__mro__ if base in _KINDS), {})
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
