"""Tables of menus and of their overlaps."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from triggerstudy.display.data_tables import DataTables, gathered, noted
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.shown import data_tables_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cell, Cells, Table, filled, joined
from triggerstudy.measurements.curves.result import Curve
from triggerstudy.measurements.curves.tables import working_points, working_points_by_point
from triggerstudy.measurements.menus.column_views import column_totals
from triggerstudy.measurements.menus.level1.tables import import_tables
from triggerstudy.measurements.menus.profile_tables import extrapolation_table
from triggerstudy.measurements.menus.result import (
    WHOLE_MENU,
    Column,
    Columns,
    Groups,
    Menu,
    Menus,
    Overlaps,
    PathResult,
    Paths,
    Share,
)
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.point_tables import by_signal_point, pooling_notes
from triggerstudy.measurements.shared.tables import by_sample, every_figure, performance_data


@tables_of.register
def menus_tables(menus: Menus) -> list[Table]:
    """A line for each menu."""
    rows = [{"Menu": name, "Paths": len(menu.paths), **cost_and_gain(menu.total)} for name, menu in menus.items()]
    return [Table.of("menus", "Menus", rows, [*menus_notes(menus), *pooling_notes(menus)])]


def menus_notes(menus: Mapping[str, Menu]) -> list[str]:
    """What a reader must know of each menu, such as the seeds that it leaves out."""
    notes = []
    for name, menu in menus.items():
        notes += [f"{name}: {note}" for note in menu.notes]
    return notes


@summary_of.register
def _menus_summary(menus: Menus) -> Summary:
    totals = {name: menu.total for name, menu in menus.items()}
    by_point = by_signal_point("menus_by_signal_point", "Efficiency for each signal point", totals)
    return Summary([*menus_tables(menus), by_point], menus_notes(menus))


@summary_of.register
def _menu_summary(menu: Menu) -> Summary:
    paths, *others = menu_tables(menu)
    return Summary([paths, *menu_by_point(menu), *others], menu.notes)


def menu_by_point(menu: Menu) -> list[Table]:
    """The efficiency for each signal point: of each path, in each prescale column, and at each working point."""
    stem = f"menu_{menu.name}"
    title = f"Efficiency of {menu.name} for each signal point"
    columns = {heading: column.total for heading, column in menu.columns.items()}
    return filled(
        by_signal_point(f"{stem}_by_signal_point", title, joined({WHOLE_MENU: menu.total}, menu.paths)),
        by_signal_point(f"{stem}_columns_by_signal_point", f"{title}, by prescale column", columns),
        working_points_by_point(path_curves(menu), f"{stem}_thresholds_by_signal_point"),
    )


@data_tables_of.register
def _menus_data(menus: Menus) -> DataTables:
    return gathered(({"Menu": name}, _menu_data(menu)) for name, menu in menus.items())


@data_tables_of.register
def _menu_data(menu: Menu) -> DataTables:
    tables = performance_data("menus", menu.total)
    paths = []
    for name, path in menu.paths.items():
        labels = {"Path": name, "Prescale": path.prescale, **_offline_cells(path)}
        paths.append((labels, performance_data("paths", path)))
    tables |= gathered(paths)
    tables |= gathered(({"Group": name}, performance_data("groups", group)) for name, group in menu.groups.items())
    tables |= gathered(({"Axis": name}, data_tables_of(profile)) for name, profile in menu.rate_vs.items())
    of_curves = gathered(({"Path": name}, data_tables_of(curve)) for name, curve in path_curves(menu).items())
    tables |= {f"path_{name}": make for name, make in of_curves.items()}
    tables |= _columns_data(menu.columns)
    return noted(tables, menus_notes({menu.name: menu}))


@data_tables_of.register
def _columns_data(columns: Columns) -> DataTables:
    parts = []
    for heading, column in columns.items():
        tables = performance_data("columns", column.total)
        tables["paths_by_column"] = partial(_paths_in_column, column)
        groups = column.groups.items()
        tables |= gathered(({"Group": name}, performance_data("groups_by_column", group)) for name, group in groups)
        parts.append(({"Column": heading}, tables))
    return gathered(parts)


def _paths_in_column(column: Column) -> Table:
    rows = [{"Path": name, "Prescale": path.prescale, **every_figure(path)} for name, path in column.paths.items()]
    return Table.of("paths", "Paths", rows)


@tables_of.register
def menu_tables(menu: Menu) -> list[Table]:
    """The paths, the groups, and the working points that were asked for."""
    stem = f"menu_{menu.name}"
    tables = [_paths_table(menu), column_totals(menu.columns, menu.name)]
    for name, profile in menu.rate_vs.items():
        tables.append(extrapolation_table(profile, f"{stem}_rate_vs_{name}", menu.name))
    tables += import_tables(menu.name, menu.agreement, menu.not_emulated, menu.paths)
    tables.append(_groups_table(menu.groups, f"{stem}_groups", f"Groups of {menu.name}"))
    thresholds = working_points(path_curves(menu), f"{stem}_thresholds", "Path")
    tables.append(replace(thresholds, title=f"Working points of {menu.name}"))
    return filled(*tables)


def title_of(menu: Menu) -> str:
    """It warns where the figures lack the prescales, since no column of their table was chosen."""
    return f"Menu {menu.name}, before its table's prescales" if menu.columns else f"Menu {menu.name}"


def path_curves(menu: Menu) -> dict[str, Curve]:
    """The curves of those paths that have a threshold to move."""
    return {name: path.curve for name, path in menu.paths.items() if path.curve}


@tables_of.register
def _paths_tables(paths: Paths) -> list[Table]:
    rows = [{"Path": name, **row} for name, row in _path_rows(paths).items()]
    return [_costliest_first(Table.of("paths", "Paths", rows, pooling_notes(paths)), has_total=False)]


@tables_of.register
def _groups_tables(groups: Groups) -> list[Table]:
    return [_groups_table(groups, "groups", "Groups")]


def _groups_table(groups: Mapping[str, Share], name: str, title: str) -> Table:
    rows = [{"Group": group, **_share_cells(share)} for group, share in groups.items()]
    return _costliest_first(Table.of(name, title, rows), has_total=False)


def _path_rows(paths: Mapping[str, PathResult]) -> dict[str, Cells]:
    has_prescales = any(path.prescale != 1 for path in paths.values())
    rows = {}
    for name, path in paths.items():
        row = _offline_cells(path)
        if has_prescales:
            is_read_from_events = math.isnan(path.prescale)
            row["Prescale"] = path.definition["prescale"] if is_read_from_events else path.prescale
        rows[name] = row | _share_cells(path)
    return rows


def _paths_table(menu: Menu) -> Table:
    rows = _path_rows(menu.paths)
    total = cells(menu.total, ("rate", "efficiency", *_in_place_of_rate(menu.total)))
    lines = [{"Path": name, **row} for name, row in joined(rows, {WHOLE_MENU: total}).items()]
    table = Table.of(f"menu_{menu.name}", title_of(menu), lines, [*menu.notes, *pooling_notes(menu)])
    return _costliest_first(table, has_total=True)


def _costliest_first(table: Table, has_total: bool) -> Table:
    """Of many paths or groups, those to print are the ones that use most of the budget."""
    minor = ["Proportional rate", "Efficiency only it brings", "Online threshold", "Pure rate"]
    return table.with_priorities(largest=["Rate", "Efficiency"], keeps_last_row=has_total, minor=minor)


def _offline_cells(path: PathResult) -> Cells:
    offline = path.offline
    if offline is None:
        return {}
    value: Cell = offline.note
    if offline.estimate.known:
        value = Quantity(offline.estimate)
    elif math.isfinite(offline.value):  # a saved result may have no interval
        value = Marked(offline.value, offline.note)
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
    points = context_of(menu).signal_points
    rows: list[Cells] = []
    for name, part in _paths_and_groups(menu).items():
        for signal, pure_efficiency in part.pure_efficiencies.items():
            sample = part.samples[signal]
            efficiency = (sample.signal or sample).efficiency
            figures = {
                "Efficiency": Quantity(efficiency, "%"),
                "Efficiency only it brings": Quantity(pure_efficiency, "%"),
            }
            rows.append(joined({"Path": name, "Signal": signal}, points.get(signal, {}), figures))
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
    return [Table("overlaps", f"{figure} of the events that both paths accept", columns, users_names=overlaps.paths)]


@summary_of.register
def _overlaps_summary(overlaps: Overlaps) -> Summary:
    """The table has no errors, and is printed with few digits."""
    (table,) = overlap_tables(overlaps)
    columns: dict[str, list[Cell]] = {}
    for heading, own in table.columns.items():
        columns[heading] = [Marked(cell, None, digits=3) if isinstance(cell, float) else cell for cell in own]
    return Summary([replace(table, columns=columns)])
