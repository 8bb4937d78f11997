"""Which tables each result shows of itself. The first is the one that becomes a DataFrame."""

from collections.abc import Callable
from typing import Any

from triggerstudy.report.table import Table
from triggerstudy.report.tables import curves, cuts, inputs, menus, optimization, turn_ons
from triggerstudy.results.comparison import Comparison
from triggerstudy.results.curves import Curve, Curves
from triggerstudy.results.cuts import Cut, Cuts
from triggerstudy.results.listings import Contents, EventList
from triggerstudy.results.menus import Menu, Menus, Overlaps, RateProfile
from triggerstudy.results.optimization import Front, Optimization, Profile
from triggerstudy.results.results import Results
from triggerstudy.results.rows import Row
from triggerstudy.results.samples import Samples
from triggerstudy.results.turn_ons import TurnOn, TurnOns


def _summary(results: Results) -> list[Table]:
    tables = [table for part in (results.cuts, results.scans, results.menus) if part for table in tables_of(part)]
    tables += [table for menu in results.menus.values() for table in tables_of(menu)]
    tables += tables_of(results.compare())[1:2] if len(results.menus) > 1 else []
    return [
        *(table for table in tables if len(table.columns) > 1),
        *tables_of(results.turn_ons),
        inputs.inputs_table(results),
    ]


_TABLES: dict[type, Callable[[Any], list[Table]]] = {
    Results: _summary,
    Row: cuts.row_tables,
    Cut: cuts.cut_tables,
    Cuts: cuts.cutflow_tables,
    Curve: curves.curve_tables,
    Curves: curves.curves_tables,
    Menu: menus.menu_tables,
    Menus: menus.menus_tables,
    Overlaps: menus.overlap_tables,
    RateProfile: menus.rate_profile_tables,
    Comparison: menus.comparison_tables,
    TurnOn: turn_ons.turn_on_tables,
    TurnOns: turn_ons.turn_ons_tables,
    Optimization: optimization.optimization_tables,
    Front: optimization.front_tables,
    Profile: optimization.profile_tables,
    Samples: inputs.sample_tables,
    EventList: inputs.event_tables,
    Contents: inputs.contents_tables,
}


def tables_of(result: Any) -> list[Table]:
    return next(_TABLES[kind] for kind in type(result).__mro__ if kind in _TABLES)(result)
