"""Tables of menus and of their overlaps."""

import math
from typing import Any

from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, filled, joined
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.tables import working_points
from triggerstudy.measurements.menus.column_views import column_totals
from triggerstudy.measurements.menus.level1.tables import import_tables
from triggerstudy.measurements.menus.profile_tables import extrapolation_table
from triggerstudy.measurements.menus.result import WHOLE_MENU, Menu, Menus, Overlaps, PathResult, Share
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.tables import by_sample


@tables_of.register
def menus_tables(menus: Menus) -> list[Table]:
    """A line for each menu."""
    rows = [{"Menu": name, "Paths": len(menu.paths), **cost_and_gain(menu.total)} for name, menu in menus.items()]
    notes = [f"{name}: {note}" for name, menu in menus.items() for note in menu.notes]
    return [Table.of("menus", "Menus", rows, notes)]


@tables_of.register
def menu_tables(menu: Menu) -> list[Table]:
    """The paths, the groups, and the working points that were asked for."""
    groups = [{"Group": name, **_share_cells(group)} for name, group in menu.groups.items()]
    return filled(
        _paths_table(menu),
        *([column_totals(menu.columns, menu.name)] if menu.columns else []),
        *[extrapolation_table(profile, f"menu_{menu.name}_rate_vs_{name}") for name, profile in menu.rate_vs.items()],
        *import_tables(menu.name, menu.agreement, menu.not_emulated, menu.paths),
        Table.of(f"menu_{menu.name}_groups", f"Groups of {menu.name}", groups),
        working_points(path_curves(menu), f"menu_{menu.name}_thresholds", "Path"),
    )


def title_of(menu: Menu) -> str:
    return f"Menu {menu.name}, before its table's prescales" if menu.columns else f"Menu {menu.name}"


def path_curves(menu: Menu) -> dict[str, Curve]:
    """The curves of those paths that have a threshold to move."""
    return {name: path.curve for name, path in menu.paths.items() if path.curve}


def _paths_table(menu: Menu) -> Table:
    has_prescales = any(path.prescale != 1 for path in menu.paths.values())
    rows = {}
    for name, path in menu.paths.items():
        is_read = math.isnan(path.prescale)
        prescale = {"Prescale": path.definition["prescale"] if is_read else path.prescale} if has_prescales else {}
        rows[name] = {**_offline_cells(path), **prescale, **_share_cells(path)}
    total = cells(menu.total, ("rate", "efficiency", *_in_place_of_rate(menu.total)))
    lines = [{"Path": name, **row} for name, row in joined(rows, {WHOLE_MENU: total}).items()]
    return Table.of(f"menu_{menu.name}", title_of(menu), lines, menu.notes)


def _offline_cells(path: PathResult) -> Cells:
    offline = path.offline
    if offline is None:
        return {}
    value = Marked(offline.value, offline.note) if math.isfinite(offline.value) else offline.note
    return {"Online threshold": offline.online, f"Offline threshold ({offline.point})": value}


def _share_cells(share: Share) -> Cells:
    return {
        "Rate": Quantity(share.rate, "Hz"),
        "Pure rate": Quantity(share.pure_rate, "Hz"),
        "Proportional rate": Quantity(share.proportional_rate, "Hz"),
        **cells(share, ("efficiency",)),
        "Efficiency only it brings": Quantity(share.pure_efficiency, "%"),
        **cells(share, _in_place_of_rate(share)),
    }


def _in_place_of_rate(row: Performance) -> tuple[str, ...]:
    """A rate already tells what is rejected. Without one, these figures do."""
    return () if row.rate.known else ("rejection_factor", "purity")


def _paths_and_groups(menu: Menu) -> dict[str, Share]:
    return joined(menu.paths, {f"(group {name})": group for name, group in menu.groups.items()})


def rejection_table(menu: Menu) -> Table:
    """The main figures of each path and group, and of the whole menu."""
    parts = joined(_paths_and_groups(menu), {WHOLE_MENU: menu.total})
    rows = [{"Path": name, **cells(part)} for name, part in parts.items()]
    return Table.of(f"menu_{menu.name}_figures", f"Rejection and purity of {menu.name}", rows)


def signal_table(menu: Menu) -> Table:
    """The efficiency of each path and group for each signal sample."""
    rows: list[Cells] = []
    for name, part in _paths_and_groups(menu).items():
        for signal, pure_efficiency in part.pure_efficiencies.items():
            sample = part.samples[signal]
            efficiency = sample.signal.efficiency if sample.signal else sample.efficiency
            rows.append(
                {
                    "Path": name,
                    "Signal": signal,
                    "Efficiency": Quantity(efficiency, "%"),
                    "Efficiency only it brings": Quantity(pure_efficiency, "%"),
                }
            )
    return Table.of(f"menu_{menu.name}_signals", f"Efficiency of {menu.name} for each signal", rows)


def menu_by_sample(menu: Menu) -> Table:
    """The whole menu and each path, in each sample."""
    rows = joined({WHOLE_MENU: menu.total}, menu.paths)
    return by_sample(f"menu_{menu.name}_by_sample", f"{menu.name} by sample", "Path", rows, of_menu=True)


@tables_of.register
def overlap_tables(overlaps: Overlaps) -> list[Table]:
    """A line and a column for each path."""
    columns: dict[str, Any] = {"(path)": list(overlaps.paths)}
    if overlaps.both:
        columns = joined(columns, dict(zip(overlaps.paths, overlaps.both.value.tolist())))
    figure = "Rate in Hz" if overlaps.quantity == "rate" else LABELS[overlaps.quantity]
    return [Table("overlaps", f"{figure} of the events that both paths accept", columns)]
