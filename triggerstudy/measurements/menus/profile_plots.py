"""Plots of a menu's rates in bins of a variable, with their fits."""

from collections.abc import Mapping

import numpy as np

from triggerstudy.display.canvas import Canvas, NothingToDraw
from triggerstudy.display.marks import BAND, Look, draw_outer_bars, error_bars, look_of, middles, total_intervals_of
from triggerstudy.display.style import plain
from triggerstudy.measurements.menus.path_plots import clipped_intervals, highest
from triggerstudy.measurements.menus.result import RateFit, RateProfile
from triggerstudy.measurements.shared.planes import AXIS_LABELS
from triggerstudy.run.slices import sorted_keys
from triggerstudy.stats.estimate import Band

_MOST_PATHS = 9
_MOST_NAMED_BINS = 30
_OF_MENU = Look("black", "o", "-")


def draw_rate_profile(profile: RateProfile, canvas: Canvas) -> None:
    """The rate of the menu, with its fit, and those of its highest paths."""
    if profile.total is None:
        raise NothingToDraw("no event lies in these bins.")
    _draw_bins(profile, profile.total, _OF_MENU, "Whole menu", canvas, profile.values)
    if profile.fit is not None:
        _draw_fit(profile, profile.fit, _OF_MENU, canvas, label=profile.fit.shape and f"Fit: {profile.fit.shape}")
    _draw_paths(profile, canvas, with_fits=False)


def draw_path_fits(profile: RateProfile, canvas: Canvas) -> None:
    """The highest paths with their fits."""
    if not any(fit.shape for fit in profile.path_fits.values()):
        raise NothingToDraw("no path has a fit; that needs `extrapolate`, and events that pass.")
    _draw_paths(profile, canvas, with_fits=True)


def draw_compared_profiles(profiles: Mapping[str, RateProfile], canvas: Canvas) -> None:
    """The total of each selection, with its fit."""
    totals = {name: profile.total for name, profile in profiles.items() if profile.total}
    if not totals:
        raise NothingToDraw("no event lies in these bins.")
    # Separate results may hold different runs.
    values = sorted_keys({value for profile in profiles.values() for value in profile.values or ()})
    for number, (name, total) in enumerate(totals.items()):
        profile = profiles[name]
        _draw_bins(profile, total, look_of(number), plain(name, 30), canvas, values)
        if profile.fit is not None:
            _draw_fit(profile, profile.fit, look_of(number), canvas)
    _set_axes(profiles[next(iter(totals))], values, canvas)
    canvas.legend("upper left")


def _draw_paths(profile: RateProfile, canvas: Canvas, with_fits: bool) -> None:
    """It also finishes the plot."""
    firing = {name: band for name, band in profile.paths.items() if band and np.nanmax(band.value) > 0}
    names = list(firing)
    shown = highest(np.array([np.nanmean(band.value) for band in firing.values()]), _MOST_PATHS)
    for number, position in enumerate(shown):
        name = names[position]
        look = look_of(number)._replace(marker=look_of(number + 1).marker)
        _draw_bins(profile, firing[name], look, plain(name, 30), canvas, profile.values)
        if with_fits:
            _draw_fit(profile, profile.path_fits[name], look, canvas)
    _set_axes(profile, profile.values, canvas)
    canvas.legend("upper left", f"Highest {len(shown)} of {len(firing)}" if len(shown) < len(firing) else None)


def _set_axes(profile: RateProfile, values: list[str] | None, canvas: Canvas) -> None:
    ax = canvas.ax
    ax.set(xlabel=canvas.axis_label(profile.x_label), ylabel=AXIS_LABELS[profile.quantity])
    ax.set_ylim(bottom=0)
    if values:
        step = len(values) // _MOST_NAMED_BINS + 1
        ax.set_xticks(range(0, len(values), step), [plain(value, 20) for value in values[::step]], rotation=90, size=10)
        ax.set_xlim(-0.5, len(values) - 0.5)
        ax.tick_params(axis="x", which="minor", length=0)


def _draw_bins(
    profile: RateProfile, band: Band, look: Look, label: str, canvas: Canvas, axis_values: list[str] | None
) -> None:
    """With `by`, each bin stands at the position of its value among the `axis_values`."""
    if profile.values and axis_values:
        x = np.array([axis_values.index(value) for value in profile.values])
        half_widths = None
    else:
        x = middles(profile.edges)
        half_widths = np.diff(profile.edges) / 2
    y = clipped_intervals(band)
    canvas.ax.errorbar(x, y.value, error_bars(y), half_widths, fmt=look.marker, color=look.colour, lw=1, label=label)
    draw_outer_bars(canvas.ax, x, total_intervals_of(band), look.colour)


def _draw_fit(profile: RateProfile, fit: RateFit, look: Look, canvas: Canvas, label: str | None = None) -> None:
    if fit.band is None or profile.fitted_x is None:
        return
    ax = canvas.ax
    ax.plot(profile.fitted_x, fit.band.value, color=look.colour, lw=1, label=label)
    ax.fill_between(profile.fitted_x, fit.band.low, fit.band.high, color=look.colour, **BAND)
    values = clipped_intervals(fit.extrapolated)
    ax.errorbar(
        profile.extrapolated_at, values.value, error_bars(values), fmt=look.marker, color=look.colour, mfc="white", lw=1
    )
    draw_outer_bars(ax, profile.extrapolated_at, total_intervals_of(fit.extrapolated), look.colour)
