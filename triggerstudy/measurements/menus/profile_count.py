"""Counts what a menu accepts in each bin of a `rate_vs`."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.firing import FIRINGS_AT_ONCE, Firing, accepted
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of
from triggerstudy.run.entries import Entries
from triggerstudy.run.slices import NO_EVENTS, Binning, Bins, CategoriesByValue
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True, eq=False)
class BinContents(Accumulator):
    """The events in each bin."""

    sums: NamedSums
    x: Array | None  # Σ w x, where the bins are ranges of x


@dataclass(frozen=True, eq=False)
class ProfileTally(Accumulator):
    """Bins are named by their numbers or, with `by`, by their values."""

    total: NamedSums  # what the menu accepts
    paths: NamedSums  # (path, bin); before prescales unless the chances vary between events
    counted: BinContents  # the events after `where`, which efficiencies are taken among
    whole: BinContents  # all the sample's events, which share its input rate


def count_profile(menu: BookedMenu, axis_name: str, values: Values, entries: Entries) -> ProfileTally:
    axis = menu.rate_vs[axis_name]
    names, of_rows = _bins_of(axis, values, entries)
    bins = of_rows.of_units(entries)
    inside = entries.where(_for_each_row(bins.is_inside, entries))

    def find_patterns() -> Patterns:
        prescales = menu.routes.prescale_values(values, entries)
        return patterns_of(menu.routes.decisions(values, entries), inside.units, bins.numbers, prescales)

    patterns = entries.remembered(("profile", id(menu), axis_name), find_patterns)
    sums = patterns.sums(inside.units)
    shape = (len(menu.paths), bins.size)
    total = Sums.zeros(bins.size)
    paths = Sums.zeros(len(menu.paths) * bins.size)
    for block in patterns.blocks(FIRINGS_AT_ONCE) if len(inside) else ():
        firing = Firing(menu.routes, patterns, block, range(patterns.decisions), sums)
        firing.read_prescales(values, inside)
        draws = firing.draws(menu.chances)
        total += accepted(firing.sums, draws.accepted()).grouped(firing.bins, bins.size)
        of_firings = accepted(firing.of_firings, draws.chance) if menu.chances_vary else firing.of_firings
        paths += of_firings.grouped(firing.path * bins.size + firing.bins.take(firing.pattern), paths.n.size)

    def contents(events: Entries) -> BinContents:
        x = None
        if isinstance(axis, Binning):
            own = bins.inside(events)
            weighted = own.pick(entries.of_units(values[axis.variable])) * own.weight
            x = np.bincount(own.pick(bins.numbers), weighted, bins.size)
        return BinContents(NamedSums([names], bins.sums(events)), x)

    return ProfileTally(
        total=NamedSums([names], total),
        paths=NamedSums([menu.paths, names], paths.mapped(lambda flat: flat.reshape(shape))),
        counted=contents(entries.units),
        whole=contents(entries.whole.units),
    )


def _bins_of(axis: Binning | CategoriesByValue, values: Values, entries: Entries) -> tuple[list[str], Bins]:
    """The bins' names, and the bin of each row."""
    if isinstance(axis, Binning):
        return [str(number) for number in range(axis.size)], Bins.of([axis], values, entries.size)
    masks = {key: mask for key, mask in axis.masks(values, entries.whole).items() if key != NO_EVENTS}
    numbers = np.full(entries.size, -1)
    for number, mask in enumerate(masks.values()):
        numbers[mask] = number
    return list(masks), Bins(numbers, numbers >= 0, len(masks))


def _for_each_row(of_events: Array, entries: Entries) -> Array:
    """For each row, the value of its event."""
    return of_events if entries.units is entries else of_events.take(entries.event_numbers())
