"""Plots of a menu's rates in bins of a variable, with their fits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import (
    BAND,
    BLACK_LOOK,
    GREY,
    KEY_ENTRY,
    OUTER_BAND,
    Look,
    draw_outer_bars,
    error_bars,
    look_of,
    middles,
    total_intervals_of,
)
from triggerstudy.display.named_axes import name_columns, shifts_within
from triggerstudy.display.style import plain
from triggerstudy.measurements.menus.path_plots import clipped_intervals, highest
from triggerstudy.measurements.menus.result import RateFit, RateProfile
from triggerstudy.measurements.shared.cells import unit_of
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.figure_axes import number_text
from triggerstudy.measurements.shared.planes import AXIS_LABELS, Limit, draw_limits
from triggerstudy.run.slices import sorted_keys
from triggerstudy.stats.estimate import Band, Estimate

_MOST_PATHS = 9
_MOST_BANDS = 3  # more would hide each other; the extrapolated points still have their error bars
_MOST_BOLD_BINS = 30
_HOLLOW_SPREAD = 0.08  # the share of the x range over which the extrapolated points of several fits stand side by side
_PRECISE = 0.5  # the largest error, as a share of its value, of a point that the axis has to reach


class _Panel:
    """Draws rates in bins, and then gives the axes a range that suits them.

    With `by`, each bin stands at the position of its value among the `values`.
    """

    def __init__(self, canvas: Canvas, values: list[str] | None) -> None:
        self._canvas = canvas
        self._values = values
        self._drawn: list[Estimate] = []
        self._extrapolated: list[Estimate] = []

    def draw_bins(self, profile: RateProfile, bins: list[Estimate], look: Look, label: str, shift: float = 0) -> None:
        """`shift` moves the points of values aside, as a share of the space between them."""
        style: dict[str, Any] = {}
        if profile.values and self._values:
            x = np.array([self._values.index(value) for value in profile.values]) + shift
        else:
            x = middles(profile.edges)
            style["xerr"] = np.diff(profile.edges) / 2
        self._draw(x, bins, look, label=label, **style)

    def draw_fit(
        self, profile: RateProfile, fit: RateFit | None, look: Look, label: str | None = None, shift: float = 0
    ) -> None:
        """The line, and a hollow point wherever it is extrapolated to. `shift` moves those clear of other fits'."""
        if fit is None or fit.band is None or profile.fitted_x is None:
            return
        ax = self._canvas.ax
        ax.plot(profile.fitted_x, fit.band.value, color=look.colour, linewidth=1, label=label, gid=KEY_ENTRY)
        x = np.array(profile.extrapolated_at) + shift * _HOLLOW_SPREAD * np.ptp(profile.fitted_x)
        self._draw(x, fit.extrapolated, look, markerfacecolor="white")
        self._extrapolated += fit.extrapolated

    def draw_fit_band(self, profile: RateProfile, fit: RateFit | None, look: Look) -> None:
        if fit is None or fit.band is None or profile.fitted_x is None:
            return
        ax = self._canvas.ax
        ax.fill_between(profile.fitted_x, fit.band.low, fit.band.high, color=look.colour, **BAND)
        outer = total_intervals_of(fit.band)
        if outer:
            ax.fill_between(profile.fitted_x, outer.low, outer.high, color=look.colour, **OUTER_BAND)

    def explain_hollow_points(self, label: str = "Extrapolated", colour: str = GREY) -> None:
        self._canvas.ax.plot([], [], "o", color=colour, markerfacecolor="white", label=label, gid=KEY_ENTRY)

    def _draw(self, x: Array, estimates: list[Estimate], look: Look, **style: Any) -> None:
        is_crowded = len(estimates) > _MOST_BOLD_BINS
        style |= {"markersize": 3, "linewidth": 0.5} if is_crowded else {"linewidth": 1}
        ax = self._canvas.ax
        values = clipped_intervals(estimates)
        ax.errorbar(x, values.value, error_bars(values), fmt=look.marker, color=look.colour, **style)
        draw_outer_bars(ax, x, total_intervals_of(estimates), look.colour, thin=is_crowded)
        self._drawn += estimates

    def finish(self, profile: RateProfile, limits: Sequence[Limit] = (), title: str | None = None) -> None:
        canvas = self._canvas
        ax = canvas.ax
        if self._values:
            axis_label = canvas.axis_label(profile.x_label, variable=profile.x_variable)
            name_columns(canvas, [plain(value, 20) for value in self._values], axis_label)
        else:
            canvas.x_shows(profile.x_label, variable=profile.x_variable)
        canvas.y_shows(profile.quantity, AXIS_LABELS[profile.quantity])
        draw_limits(ax, limits, y=profile.quantity)
        top = max([self._height(), *(limit.value for limit in limits if limit.figure == profile.quantity)])
        if not ax.get_autoscaley_on():  # an earlier result stays in view
            top = max(top, ax.get_ylim()[1] / 1.1)
        ax.set_ylim(0, 1.1 * top)
        canvas.legend("upper left", title)

    def _height(self) -> float:
        """What the axis must reach. A bin of a few events would squeeze all the others, and gets an arrow instead."""
        known = [estimate for estimate in self._drawn if estimate.known]
        precise = [estimate for estimate in known if _is_precise(estimate)]
        in_view = precise if len(precise) >= len(known) / 4 else known
        highs = [estimate.total_interval.high for estimate in in_view]
        extrapolated = [estimate.value for estimate in self._extrapolated if estimate.high < 2 * estimate.value]
        return np.nanmax([0, *highs, *extrapolated]) or 1


def draw_rate_profile(profile: RateProfile, canvas: Canvas) -> None:
    """The rate of the menu, with its fit, and those of its highest paths."""
    if profile.total is None:
        raise NothingToDraw("no event lies in these bins.")
    panel = _Panel(canvas, profile.values)
    look = look_of(BLACK_LOOK)
    look = look._replace(colour=canvas.labels.colour_of_variable(profile.x_variable) or look.colour)
    panel.draw_bins(profile, _bins_of(profile.total), look, "Whole menu")
    if profile.fit and profile.fit.shape:
        panel.draw_fit(profile, profile.fit, look, label=f"Fit and its error: {_shape_text(profile.fit)}")
        panel.draw_fit_band(profile, profile.fit, look)
        panel.explain_hollow_points(_extrapolated_text(profile, profile.fit), look.colour)
    title = _draw_paths(profile, canvas, panel, with_fits=False)
    panel.finish(profile, context_of(profile).limits, title)


def _shape_text(fit: RateFit) -> str:
    return fit.shape.replace("^b", r"$^\mathdefault{b}$") if fit.shape else "no fit"


def _extrapolated_text(profile: RateProfile, fit: RateFit) -> str:
    if len(fit.extrapolated) != 1:
        return "Extrapolated"
    amount = number_text(fit.extrapolated[0], unit_of(profile.quantity))
    return f"Extrapolated to {profile.extrapolated_at[0]:g}:\n{amount}"


def draw_path_fits(profile: RateProfile, canvas: Canvas) -> None:
    """The highest paths with their fits."""
    if not any(fit.shape for fit in profile.path_fits.values()):
        raise NothingToDraw("no path has a fit; that needs `extrapolate`, and events that pass.")
    panel = _Panel(canvas, profile.values)
    title = _draw_paths(profile, canvas, panel, with_fits=True)
    panel.explain_hollow_points()
    panel.finish(profile, title=title)


def draw_compared_profiles(profiles: Mapping[str, RateProfile], limits: Sequence[Limit], canvas: Canvas) -> None:
    """The total of each selection, with its fit."""
    totals = {name: profile.total for name, profile in profiles.items() if profile.total}
    if not totals:
        raise NothingToDraw("no event lies in these bins.")
    # Separate results may hold different runs.
    panel = _Panel(canvas, sorted_keys({value for profile in profiles.values() for value in profile.values or ()}))
    for number, (name, shift) in enumerate(zip(totals, shifts_within(len(totals)))):
        look = canvas.look(name, number)
        panel.draw_bins(profiles[name], _bins_of(totals[name]), look, canvas.label(name), shift)
        panel.draw_fit(profiles[name], profiles[name].fit, look, shift=shift)
        if len(totals) <= _MOST_BANDS:
            panel.draw_fit_band(profiles[name], profiles[name].fit, look)
    if any(profile.fit and profile.fit.shape for profile in profiles.values()):
        panel.explain_hollow_points()
    panel.finish(profiles[next(iter(totals))], limits)


def _draw_paths(profile: RateProfile, canvas: Canvas, panel: _Panel, with_fits: bool) -> str | None:
    """Gives a title for the legend, if some are left out."""
    firing = {name: band for name, band in profile.paths.items() if band and np.nanmax(band.value) > 0}
    names = list(firing)
    shown = highest(np.array([np.nanmean(band.value) for band in firing.values()]), _MOST_PATHS)
    for position, shift in zip(shown, shifts_within(len(shown))):
        name = names[position]
        look = canvas.look(name, list(profile.paths).index(name), context_of(profile).path_variables.get(name))
        label = canvas.label(name)
        bins = _bins_of(firing[name])
        if with_fits:
            label += f": {_shape_text(profile.path_fits[name])}"
            panel.draw_fit(profile, profile.path_fits[name], look, shift=shift)
            if len(shown) <= _MOST_BANDS:
                panel.draw_fit_band(profile, profile.path_fits[name], look)
        elif profile.total:
            # In a bin of few events, the limits of all the paths that did not fire would hide the menu's own point.
            totals = _bins_of(profile.total)
            bins = [own if own.value > 0 or _is_precise(total) else Estimate() for own, total in zip(bins, totals)]
        panel.draw_bins(profile, bins, look, label, shift)
    if len(shown) < len(firing):
        return f"The highest {len(shown)} of {len(profile.paths)} paths"
    if not firing:
        return "No path fires"
    if len(firing) < len(profile.paths):
        return f"The {len(firing)} of {len(profile.paths)} paths that fire"
    return None


def _bins_of(band: Band) -> list[Estimate]:
    return [band[number] for number in range(len(band.value))]


def _is_precise(estimate: Estimate) -> bool:
    return bool(max(estimate.interval.up, estimate.interval.down) < _PRECISE * estimate.value)
