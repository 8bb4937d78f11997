"""Counts what a menu accepts in each bin of a `rate_vs`."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.firing import FIRINGS_AT_ONCE, CountedPatterns, Firing
from triggerstudy.measurements.menus.named_sums import NamedSums
from triggerstudy.measurements.shared.patterns import Patterns, patterns_of
from triggerstudy.run.class_counting import classes_of, no_events, sums_by_with_classes
from triggerstudy.run.entries import Entries
from triggerstudy.run.slices import NO_EVENTS, Binning, Bins, CategoriesByValue
from triggerstudy.stats.accumulator import Accumulator


@frozen(eq=False)
class BinContents(Accumulator):
    """The events in each bin."""

    sums: NamedSums
    x: Array | None  # Σ w x, where the bins are ranges of x


@frozen(eq=False)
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
    counted = CountedPatterns.of(patterns, inside.units)
    shape = (len(menu.paths), bins.size)
    classes = classes_of(inside)
    total = no_events(bins.size, classes)
    paths = no_events(len(menu.paths) * bins.size, classes)
    blocks = patterns.blocks(FIRINGS_AT_ONCE) if len(inside) else ()
    for block in blocks:
        firing = Firing(menu.routes, counted, block, range(patterns.decisions))
        firing.read_prescales(values, inside)
        draws = firing.draws(menu.chances)
        total += firing.by_selection(np.arange(len(firing.bins)), firing.bins, bins.size, draws.accepted())
        cells = firing.path * bins.size + firing.bins.take(firing.pattern)
        paths += firing.by_selection(firing.pattern, cells, paths.n.size, draws.chance if menu.chances_vary else None)

    def contents(events: Entries) -> BinContents:
        x = None
        own = bins.inside(events)
        if isinstance(axis, Binning):
            weighted = own.pick(entries.of_units(values[axis.variable])) * own.weight
            x = np.bincount(own.pick(bins.numbers), weighted, bins.size)
        sums = sums_by_with_classes(own, own.pick(bins.numbers), bins.size)
        return BinContents(NamedSums([names], sums), x)

    return ProfileTally(
        total=NamedSums([names], total),
        paths=NamedSums([menu.paths, names], paths.rearranged(lambda flat: flat.reshape(*shape, *flat.shape[1:]))),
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
