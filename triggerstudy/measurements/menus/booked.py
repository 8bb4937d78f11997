"""A menu as it is counted on the files of one schema, and the booking that makes it."""

import math

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, Text, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph
from triggerstudy.measurements.curves.count import BookedCurve, BookedDecision, book_decision
from triggerstudy.measurements.menus.firing import NO_SEED, EventPrescale, Routes
from triggerstudy.measurements.menus.full_menu import FullMenu
from triggerstudy.measurements.menus.layers import Decision
from triggerstudy.measurements.menus.level1.agreement import AgreementCounter, book_agreement
from triggerstudy.measurements.menus.spec import RateAxisSpec
from triggerstudy.measurements.menus.stored_bits import stored_bits
from triggerstudy.run.booking import NO_SLOT, Booking, Definition, on_one_line
from triggerstudy.run.compilation import book_by_value
from triggerstudy.run.slices import Binning, CategoriesByValue
from triggerstudy.stats.prescales import chances_of


@frozen
class BookedMenu:
    source: str  # the name of one of the files
    definitions: dict[str, Definition]  # of each path, in order
    curves: dict[str, BookedCurve]  # of the paths that have one
    lost_scores: dict[str, float]  # for each curve, the highest that objects which the files lack could have
    thresholds: dict[str, float]  # of the paths that have just one
    routes: Routes
    chances: Array  # of each path and seed
    columns: dict[str, Array]  # the same in each column of the prescale table
    chances_vary: bool  # whether some path's may differ between events
    groups: dict[str, Array]  # the numbers of each group's paths
    rate_vs: dict[str, Binning | CategoriesByValue]
    agreement: AgreementCounter | None  # of an imported menu
    is_cost: bool  # whether the sample makes up the menu's cost; others need no overlaps and no proportional shares

    @property
    def paths(self) -> list[str]:
        return list(self.definitions)


def book_menu(menu: FullMenu, booking: Booking, most_cells: int) -> BookedMenu:
    """`menu` is the one for the booking's files."""
    refuse_changes_to_counting(menu, booking)
    for define in menu.own_names.defines:
        if booking.shift is None and booking.compiler().corrects(define):
            booking.mark_used(define)
    for key in menu.used_keys:
        booking.mark_used(key)
    if menu.layers.on_stored_bits is not None and menu.prescaled_already(booking):
        booking.mark_used(menu.layers.on_stored_bits)
    for seed in menu.seeds.values():
        with booking.faults.collect():
            _check_branch(seed, menu, booking)
            booking.compiler(menu.own_names).condition(seed.cut)  # so that an unused seed's errors are found too

    decisions = {}
    definitions = {}
    curves = {}
    thresholds = {}
    lost_scores = {}
    low_thresholds = menu.checks.low_thresholds(booking, menu.own_names, scanned={}) if menu.checks else None
    for (name, path), chance in zip(menu.paths.items(), menu.prescales.effective):
        with booking.defining(menu.own_names) as names_used:
            decisions[name] = _book_path(path, menu, booking, most_cells)
        definitions[name] = path_definition(menu, path, names_used)
        mark_prescales_used(menu, path, booking)
        curve = decisions[name].curve
        if curve is not None and curve.label.chosen is not None:
            thresholds[name] = curve.label.chosen
        # A curve's events must all have one chance.
        if curve is not None and chance > 0 and not menu.chance_varies(path):
            lost_scores[name] = low_thresholds.highest_lost_score(path.cut) if low_thresholds else -math.inf
            if lost_scores[name] < math.inf:
                curves[name] = curve
        _mark_keys_used(path, booking, has_curve=name in curves, has_threshold=name in thresholds)

    return BookedMenu(
        source=booking.branches.source,
        definitions=definitions,
        curves=curves,
        lost_scores=lost_scores,
        thresholds=thresholds,
        routes=_routes(menu, list(decisions.values()), booking),
        chances=_chances(menu),
        columns={name: _chances(in_column) for name, in_column in menu.columns.items()},
        chances_vary=menu.chances_may_vary,
        groups=menu.groups,
        rate_vs={str(name): _book_axis(axis, menu, booking) for name, axis in menu.rate_vs.items()},
        agreement=book_agreement(menu.bound, booking) if menu.bound else None,
        is_cost=_is_cost(booking),
    )


def _is_cost(booking: Booking) -> bool:
    has_background = any("background" in sample.roles for sample in booking.settings.samples.values())
    return "background" in booking.sample.roles or not has_background


def _book_path(path: Decision, menu: FullMenu, booking: Booking, most_cells: int) -> BookedDecision:
    with booking.faults.collect():
        _check_branch(path, menu, booking)
        seed = menu.seed_of(path)
        return book_decision(booking, path.cut, most_cells, seed.cut if seed else None, menu.own_names)
    return BookedDecision(NO_SLOT, None)  # after a fault, which is reported together with all others


def _check_branch(decision: Decision, menu: FullMenu, booking: Booking) -> None:
    """Refuses a name that has no cut and is no branch. It is most often a misspelt path of the extended menu."""
    name = decision.branch
    if name is None:
        return
    try:
        booking.compiler(menu.own_names).condition(decision.cut)
    except StudyError:
        if booking.branches.key(name) is not None:
            raise
        known = [*menu.paths, *menu.seeds, *stored_bits(booking.branches.schema)]
        others = [other for other in known if other != name]
        message = f"{name} needs a cut, since it is no branch of {booking.branches.source}.{suggest(name, others)}"
        raise error_at(name, f"{message} If only some files lack it, give it under the sample's `defaults`.") from None


def _mark_keys_used(path: Decision, booking: Booking, has_curve: bool, has_threshold: bool) -> None:
    if has_curve:
        for wish in path.at:
            booking.mark_used(wish)
    if path.offline is not None and (has_threshold or path.offline.threshold is not None):
        booking.mark_used(path.offline.turn_on)


def _routes(menu: FullMenu, decisions: list[BookedDecision], booking: Booking) -> Routes:
    """A path has one route, unless a seed of it is prescaled. Then it has one through each of its seeds."""
    paths = []
    seeds = []
    needs: list[tuple[int, ...]] = []
    for number, (path, decision) in enumerate(zip(menu.paths.values(), decisions)):
        if not menu.has_prescaled_seed(path):
            paths.append(number)
            seeds.append(NO_SEED)
            needs.append((decision.passes,))
            continue
        for name, seed_number in zip(path.seeds, menu.seed_numbers[number]):
            which_seed = [booking.condition(menu.seeds[name].cut, menu.own_names)] if len(path.seeds) > 1 else []
            paths.append(number)
            seeds.append(len(menu.paths) + seed_number)
            needs.append((decision.passes, *which_seed))

    read = {}
    for each in menu.decisions:
        if menu.is_read_for_each_event(each):
            read[str(each.prescale)] = _book_prescale(each.prescale, menu, booking)
    positions = {text: position for position, text in enumerate(read)}
    read_from = np.array([positions.get(each.prescale, -1) for each in menu.decisions], int)
    return Routes(len(menu.paths), np.array(paths, int), np.array(seeds, int), needs, read, read_from)


def _book_prescale(text: Text, menu: FullMenu, booking: Booking) -> EventPrescale:
    with booking.faults.collect():
        number = booking.compiler(menu.own_names).single(text)
        if number.kind is graph.Kind.BOOL:
            raise error_at(
                text, "a prescale is a number or a parameter, or gives one for each event; not true or false."
            )
        return EventPrescale(booking.add(graph.floating(number), text), text.place)
    return EventPrescale(NO_SLOT, text.place)


def _chances(menu: FullMenu) -> Array:
    return chances_of([menu.prescale(decision) for decision in menu.decisions])


def _book_axis(axis: RateAxisSpec, menu: FullMenu, booking: Booking) -> Binning | CategoriesByValue:
    if axis.x is not None and axis.bins is not None:
        return Binning(booking.number(axis.x, menu.own_names), axis.bins)
    assert axis.by is not None
    return book_by_value(booking, axis.by, menu.own_names)


def refuse_changes_to_counting(menu: FullMenu, booking: Booking) -> None:
    """All menus are measured on the same events with the same weights, so a menu's own names cannot reach those."""
    own_names = {str(name): name for name in menu.own_names.names()}
    if not own_names:
        return
    for key, text in booking.sample.counting_texts().items():
        with booking.faults.collect():
            compiler = booking.compiler(menu.own_names)
            with compiler.recording() as used:
                in_menu = compiler.single(text)
            reached = sorted(used & own_names.keys())
            if reached and in_menu is not booking.compiler().single(text):
                message = (
                    f"{reached[0]} is also behind the `{key}` of the sample {booking.sample_name}, which all menus "
                    "share, so a menu cannot change it. Give the menu a name of its own to change."
                )
                raise error_at(own_names[reached[0]], message)


def mark_prescales_used(menu: FullMenu, path: Decision, booking: Booking) -> None:
    """Notes that the prescales of a path and of its seeds, and any parameters that give them, have an effect."""
    for link in menu.links(path):
        if booking.shift is not None and link.prescale in booking.shift.parameters:
            message = f"{link.prescale} is a prescale, which is known exactly and cannot be varied."
            raise error_at(link.prescale, message)
        booking.mark_used(link.prescale)
        booking.mark_parameters_used([link.prescale], menu.own_names)


def path_definition(menu: FullMenu, path: Decision, names_used: Definition) -> Definition:
    """Its cut, seed, prescales and groups as text, with the names that they use."""
    # A branch goes by its name, since its version may differ between files.
    cut = on_one_line(path.branch or path.cut)
    definition = {"cut": cut, **names_used, "prescale": _prescale_text(menu, path)}
    seeds = menu.seeds_of(path)
    if seeds:
        definition["seed"] = " or ".join(path.seeds)
        definition["seed cut"] = "; ".join(on_one_line(seed.branch or seed.cut) for seed in seeds)
        definition["seed prescale"] = "; ".join(_prescale_text(menu, seed) for seed in seeds)
    if path.groups:
        definition["group"] = ", ".join(path.groups)
    return definition


def _prescale_text(menu: FullMenu, decision: Decision) -> str:
    if menu.is_read_for_each_event(decision):
        return on_one_line(decision.prescale)
    values = decision.table_row or [menu.prescale(decision)]
    return ", ".join(map(_exact_text, values))


def _exact_text(value: float) -> str:
    """Short if that loses no digit, so that a comparison of the texts finds every change."""
    short = f"{value:g}"
    return short if float(short) == value else repr(value)
