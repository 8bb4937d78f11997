"""Plots of a menu's paths. Past a hundred, those with the highest rates are shown."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import COLOURS, MARKERS, SIZE, Canvas, NothingToDraw, errors, intervals_of, plain
from triggerstudy.display.drawing import first_of, of_part
from triggerstudy.display.shown import plots_of
from triggerstudy.measurements.curves.plots import CURVE, CURVES
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.result import Menu, Menus, Overlaps, PathResult, RateProfile
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.planes import AXIS_LABELS, draw_rows, plane_kinds
from triggerstudy.measurements.shared.plots import PERFORMANCE
from triggerstudy.stats.estimate import Estimate

_MOST_PATHS = 100


def _cost(row: Performance) -> str:
    if name := next((n for n in ("rate", "background_efficiency", "efficiency") if getattr(row, n).known), None):
        return name
    raise NothingToDraw("this plot needs signal or background.")


def _highest(values: Array, most: int = _MOST_PATHS) -> Array:
    return np.argsort(-np.nan_to_num(values), kind="stable")[:most]


def _path_axis(canvas: Canvas, names: Sequence[str], total: int, label: str, ends: Array) -> None:
    """Rows of paths, against a figure whose values reach to `ends`."""
    ax, positive = canvas.ax, ends[ends > 0]
    ax.set_yticks(range(len(names)), [plain(name, 60) for name in names], size=11 if len(names) <= 25 else 8.5)
    ax.tick_params(axis="y", which="both", length=0)
    ax.set(
        ylim=(len(names) - 0.4, -0.6),
        xlabel=label + (f" (the highest {len(names)} of {total} paths)" if total > len(names) else ""),
    )
    if len(positive) and positive.max() > 50 * positive.min():
        ax.set(xscale="log", xlim=(positive.min() / 3, positive.max() * 2))
    else:
        ax.set_xlim(left=0)
    ax.grid(axis="x", alpha=0.25)
    ax.set_axisbelow(True)
    canvas.resize(
        SIZE[0] + 0.055 * min(60, max(map(len, names))),
        max(SIZE[1] - 1, 1.3 + 0.16 * len(names), min(SIZE[1] + 1, 0.3 * len(names))),
    )


def draw_rates(menu: Menu, canvas: Canvas) -> None:
    ax, name, paths = canvas.ax, _cost(menu.total), list(menu.paths.values())
    total, pure = (
        intervals_of([getattr(path, key) for path in paths]).clipped(np.inf) for key in (name, f"pure_{name}")
    )
    order = _highest(total.value)
    total, pure, y = total.at(order), pure.at(order), np.arange(len(order))
    ax.barh(y, pure.value, 0.75, color=COLOURS[0], label="Pure: this path alone")
    ax.barh(y, total.value - pure.value, 0.75, left=pure.value, color=COLOURS[1], label="Shared with other paths")
    ax.errorbar(total.value, y, xerr=errors(total), fmt="none", color="black", lw=1)
    whole = getattr(menu.total, name).value
    ax.axvline(whole, color="black", ls="--", lw=1.1, label=f"All of {plain(menu.name, 24)}")
    ends = np.append(np.where(total.value > 0, total.value, total.high), whole)
    _path_axis(canvas, [list(menu.paths)[i] for i in order], len(paths), AXIS_LABELS[name], ends)
    ax.legend(loc="lower right", frameon=True, edgecolor="none", framealpha=0.9)


def draw_path_changes(comparison: Comparison, canvas: Canvas) -> None:
    ax, entrants = canvas.ax, comparison.entrants
    name = _cost(entrants[comparison.reference].total)
    paths = list({path: None for entrant in entrants.values() for path in entrant.rows})
    found = [
        intervals_of([getattr(e.rows.get(path), name, Estimate()) for path in paths]).clipped(np.inf)
        for e in entrants.values()
    ]
    order = _highest(np.fmax.reduce([each.value for each in found]))
    for number, (label, values) in enumerate(zip(entrants, found)):
        y, values = np.arange(len(order)) + 0.5 * (number + 0.5) / len(found) - 0.25, values.at(order)
        ax.errorbar(
            values.value,
            y,
            xerr=errors(values),
            fmt=MARKERS[number % 10],
            color=COLOURS[number % 10],
            label=plain(label, 30),
        )
    ends = np.concatenate([np.where(each.value > 0, each.value, each.high)[order] for each in found])
    _path_axis(canvas, [paths[i] for i in order], len(paths), AXIS_LABELS[name], ends)
    canvas.legend("lower right")


def draw_overlaps(overlaps: Overlaps, canvas: Canvas) -> None:
    if overlaps.both is None or len(overlaps.paths) < 2:
        raise NothingToDraw("an overlap needs two paths, and events.")
    ax, own = canvas.ax, np.diagonal(overlaps.both.value)
    kept = np.sort(_highest(own))
    shares = 100 * overlaps.both.value[np.ix_(kept, kept)] / np.where(own[kept] > 0, own[kept], np.nan)[:, None]
    names, size = [plain(overlaps.paths[i], 44) for i in kept], 11 if len(kept) <= 12 else 8.5 if len(kept) <= 40 else 7
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    ax.set_xticks(
        range(len(kept)),
        names,
        rotation=45 if len(kept) <= 25 else 90,
        ha="right",
        va="center",
        rotation_mode="anchor",
        size=size,
    )
    ax.set_yticks(range(len(kept)), names, size=size)
    ax.tick_params(which="both", length=0)
    for y, x in np.argwhere(np.isfinite(shares)) if len(kept) <= 14 else ():
        ax.text(
            x,
            y,
            f"{shares[y, x]:.0f}",
            ha="center",
            va="center",
            size=9.5,
            color="white" if shares[y, x] > 55 else "black",
        )
    what = {"rate": "rate", "efficiency": "signal", "data_efficiency": "events"}.get(overlaps.quantity, "background")
    ax.figure.colorbar(image, ax=ax, pad=0.02, aspect=30).set_label(
        f"% of the row's {what} that the column accepts", size=11
    )
    if len(kept) < len(own):
        ax.set_xlabel(f"The highest {len(kept)} of {len(own)} paths")
    side = max(4.4, 0.125 * len(kept), min(6, 0.3 * len(kept))) + 0.06 * max(map(len, names))
    canvas.resize(side + 1.5, side + 0.3)


def draw_rate_profile(profile: RateProfile, canvas: Canvas) -> None:
    if profile.total is None:
        raise NothingToDraw("no event lies in these bins.")
    ax, edges = canvas.ax, profile.edges
    paths: Mapping[str, Any] = {
        name: band for name, band in profile.paths.items() if band and np.nanmax(band.value) > 0
    }
    shown = [list(paths)[i] for i in _highest(np.array([np.nanmean(band.value) for band in paths.values()]), 9)]
    for number, (label, band) in enumerate(
        {"Whole menu": profile.total, **{plain(name, 30): paths[name] for name in shown}}.items()
    ):
        values, colour = intervals_of(band).clipped(np.inf), COLOURS[number - 1] if number else "black"
        ax.errorbar(
            (edges[1:] + edges[:-1]) / 2,
            values.value,
            errors(values),
            np.diff(edges) / 2,
            fmt=MARKERS[number],
            color=colour,
            lw=1,
            label=label,
        )
    ax.set(xlabel=canvas.axis_label(profile.x_label), ylabel=AXIS_LABELS[profile.quantity], xlim=(edges[0], edges[-1]))
    ax.set_ylim(bottom=0)
    canvas.legend("upper left", f"Highest {len(shown)} of {len(paths)}" if len(paths) > len(shown) else None)


def draw_comparison(kind: str, comparison: Comparison, canvas: Canvas) -> None:
    draw_rows(kind, {name: entrant.total for name, entrant in comparison.entrants.items()}, canvas)


MENU = (
    {"rates": draw_rates}
    | of_part(lambda menu: menu.overlaps, {"overlaps": draw_overlaps})
    | of_part(
        lambda menu: {name: path.curve for name, path in menu.paths.items() if path.curve},
        {"rate_vs_threshold": CURVES["rate_vs_threshold"]},
    )
)
plots_of.register(
    PathResult,
    lambda _: of_part(lambda path: path.curve, {"rate_vs_threshold": CURVE["rate_vs_threshold"]} | CURVE) | PERFORMANCE,
)
plots_of.register(Menu, lambda _: MENU)
plots_of.register(
    Menus,
    lambda _: (
        of_part(lambda found: {name: menu.total for name, menu in found.items()}, plane_kinds(draw_rows, "rate"))
        | of_part(first_of, MENU)
    ),
)
plots_of.register(Overlaps, lambda _: {"overlaps": draw_overlaps})
plots_of.register(RateProfile, lambda _: {"profile": draw_rate_profile})
plots_of.register(Comparison, lambda _: plane_kinds(draw_comparison, "rate") | {"paths": draw_path_changes})
