"""A turn-on's tallies to its efficiency in each bin: counted, or with the background under a peak subtracted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.shared.performance import blind_spot_note, noted
from triggerstudy.measurements.turn_ons.count import BinsTally
from triggerstudy.stats import intervals, peaks
from triggerstudy.stats.cell_sums import CellSums
from triggerstudy.stats.estimate import Estimate
from triggerstudy.stats.intervals import Interval, Method, Moments, quiet
from triggerstudy.stats.sums import Sums, total_of
from triggerstudy.stats.trend_guard import SIDES, blind_spot

_LEAST_PEDESTAL = 3  # errors of a subtracted efficiency, by which a fit lets it stray beyond 0 and 1


class Outcomes(NamedTuple):
    """Which of the outcomes that were counted make up the numerator, and which the denominator."""

    passing: Array
    counted: Array


@frozen
class Efficiencies:
    """Of some samples together, in each bin. `events`, `offset` and `scale` are as in `fits.FitBins`."""

    interval: Interval
    notes: list[str | None]
    passed: Sums
    total: Sums
    cells: CellSums
    slopes: Array  # of each bin's efficiency, against the weight in each of its cells
    events: Array
    offset: Array
    scale: Array
    equivalent_entries: Array | None = None
    subtraction: peaks.Subtraction | None = None

    def estimates(self) -> list[Estimate]:
        return noted(self.interval, self.notes)

    def cell_slopes(self, bin_slopes: Array) -> Array:
        """Those of a figure against the cells' weights, from those against the bins' efficiencies."""
        return bin_slopes[:, np.newaxis, np.newaxis] * self.slopes

    def variance_of(self, bin_slopes: Array) -> float:
        return float(self.cells.covariance([self.cell_slopes(bin_slopes)]).item())


@quiet
def by_counting(parts: Sequence[BinsTally], outcomes: Outcomes, method: Method) -> Efficiencies:
    """`parts` are the normalised tallies of each sample."""
    passed_parts = [part.sums(outcomes.passing, outcomes.counted) for part in parts]
    total_parts = [part.sums(outcomes.counted, outcomes.counted) for part in parts]
    own_intervals = []
    unguarded = []
    for part, passed, total in zip(parts, passed_parts, total_parts):
        # Only the share that was recorded is binomial, so its interval is found first and then scaled up.
        prescale = part.mean_prescale()
        recorded = passed.accepted_with(1 / prescale)
        own = intervals.efficiency(recorded, total, method).scaled(prescale)
        unguarded.append(intervals.unguarded_weight(recorded, total, method))
        own_intervals.append(own.clipped()._replace(value=own.value))  # only the ends are kept within [0, 1]
    interval = intervals.stratified(own_intervals, passed_parts, total_parts, method, shares_fluctuate=True)

    tally = sum(parts[1:], parts[0])
    passed = total_of(passed_parts)
    total = total_of(total_parts)
    moments = intervals.moments(passed, total)
    prescale = tally.mean_prescale()
    is_plain = tally.prescales is None and not tally.cells.has_shared_events
    value = moments.value[:, np.newaxis, np.newaxis]
    slopes = (outcomes.passing - value * outcomes.counted) / total.w[:, np.newaxis, np.newaxis]
    cause = "negative weights put" if tally.prescales is None else "dividing out the prescale puts"
    notes = _notes_if_outside(interval.value, cause)
    for side in SIDES:
        spot = blind_spot(unguarded, side, getattr(interval, side) * total.w / prescale)
        if not spot:
            continue
        for number in np.flatnonzero(spot.matters):
            notes[number] = notes[number] or blind_spot_note(side)
    return Efficiencies(
        interval=interval,
        notes=notes,
        passed=passed,
        total=total,
        cells=tally.cells,
        slopes=np.nan_to_num(slopes),
        events=_binomial_events(moments, prescale, total.n),
        offset=np.zeros(len(prescale)),
        scale=1 / prescale,
        equivalent_entries=None if is_plain else _equivalent_entries(moments, prescale),
    )


def _binomial_events(moments: Moments, prescale: Array, entries: Array) -> Array:
    """Each bin's effective events, times one factor for all bins that makes their binomial scatter the true one."""
    events = moments.effective_events
    recorded = np.clip(moments.value / prescale, 0, 1)
    binomial = np.nansum(events * recorded * (1 - recorded))
    true = np.nansum(events**2 * moments.variance / prescale**2)
    if binomial > 0 and true > 0:
        return np.minimum(events * binomial / true, entries)
    return events


def _equivalent_entries(moments: Moments, prescale: Array | float = 1.0) -> Array:
    """How many plain entries would give each bin's error."""
    # At an efficiency of 0 or 1 the variance tells nothing, and the effective events count, less those prescaled away.
    recorded = moments._replace(effective_events=moments.effective_events / prescale)
    return np.nan_to_num(intervals.equivalent_events(recorded, Method()), posinf=0)


def _notes_if_outside(values: Array, cause: str) -> list[str | None]:
    note = f"{cause} the efficiency outside [0, 1]; tables show it clipped"
    return [note if value < 0 or value > 1 else None for value in values]


@quiet
def by_subtracting(cells: CellSums, template: CellSums | None, passing: Array, method: Method) -> Efficiencies:
    """The efficiency of the peak alone. The template's own sample (`cells is template`) has no background."""
    subtraction, doubts = _subtraction(cells, template, passing)
    moments = subtraction.moments
    statistical = intervals.proportion(moments, method).clipped()
    shape_error = method.z * np.sqrt(np.nan_to_num(subtraction.shape_variance))
    low = np.maximum(statistical.value - np.hypot(statistical.down, shape_error), 0)
    high = np.minimum(statistical.value + np.hypot(statistical.up, shape_error), 1)
    interval = Interval(moments.value, low, high).where(np.isfinite(moments.value), statistical)

    with_shape = moments._replace(variance=moments.variance + subtraction.shape_variance)
    one_sigma = intervals.proportion(with_shape, Method())
    error = np.maximum((one_sigma.high - one_sigma.low) / 2, np.sqrt(with_shape.variance))
    in_window = peaks.IN_WINDOW[:, np.newaxis]
    effective_events = cells.total(in_window) ** 2 / cells.products(in_window, in_window)
    pedestal = _pedestal(statistical.value, error, effective_events)
    passed = subtraction.passing
    failed = subtraction.failing
    outside = _notes_if_outside(moments.value, "subtracting the background puts")
    return Efficiencies(
        interval=interval,
        notes=[doubt or note for doubt, note in zip(doubts, outside)],
        passed=Sums.counted(cells.entries(in_window & passing), passed.value, passed.variance),
        total=Sums.counted(cells.entries(in_window), passed.value + failed.value, passed.variance + failed.variance),
        cells=cells,
        slopes=peaks.slopes_of(passed, failed, passing),
        events=(statistical.value + pedestal) * (1 - statistical.value + pedestal) / error**2,
        offset=pedestal / (1 + 2 * pedestal),
        scale=1 / (1 + 2 * pedestal),
        equivalent_entries=_equivalent_entries(with_shape),
        subtraction=subtraction,
    )


def _pedestal(efficiency: Array, error: Array, events: Array) -> Array:
    """The p for which error² = (efficiency + p)(1 − efficiency + p) / events. It stands for the background.

    A fit can then take the error at its own efficiency. Errors at the measured ones would bias it.
    """
    solution = np.sqrt((efficiency - 0.5) ** 2 + events * error**2) - 0.5
    return np.fmax(solution, _LEAST_PEDESTAL * error)


def _subtraction(
    cells: CellSums, template: CellSums | None, passing: Array
) -> tuple[peaks.Subtraction, Sequence[str | None]]:
    """The peak's yields in each bin, and for each bin any reason to doubt them."""
    bins = len(cells.w)
    used = peaks.uncut_cells(cells)
    if cells is template:
        return peaks.counted(cells, passing, used), [None] * bins
    if template is not None:
        used = used & peaks.uncut_cells(template)
    if not peaks.has_sidebands(used):
        doubt = "a cut on the mass leaves no sidebands, so the background is unknown; loosen it, or narrow the window"
        return peaks.counted(cells, passing, np.zeros_like(used)), [doubt] * bins

    weighted = peaks.by_mass_weights(cells, passing, used)
    if template is None:
        return weighted, [None] * bins
    is_fitted = peaks.has_template(template, used)
    doubt = f"the template has fewer than {peaks.FEWEST_IN_TEMPLATE} entries here, so mass weights stand in for the fit"
    fitted = peaks.by_template(cells, template, passing, used)
    return peaks.merged(is_fitted, fitted, weighted), [None if fits else doubt for fits in is_fitted]
