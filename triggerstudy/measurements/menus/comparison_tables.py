"""Tables of a comparison."""

from functools import partial

from triggerstudy.display.data_tables import DataTables, gathered
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_tables_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.menus.changes import COMPARED
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.profile_tables import compared_profiles_table
from triggerstudy.measurements.shared.cells import LABELS, cost_and_gain, quantity
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.point_tables import by_signal, pooling_notes, pools_signal_points
from triggerstudy.measurements.shared.tables import performance_data

_PAIRED = "Errors are paired: both saw the same events."
_UNPAIRED = (
    "Errors are unpaired, because these are separate runs. If they read the same events, the errors are too large: put "
    "the menus in one study."
)
_STATISTICAL_ONLY = "The changes' errors are statistical alone, without those from the variations."
_RAW_EVENTS = (
    "Raw events are those that became more or less likely to pass, each counted as one whatever its weight and "
    "prescale. The change in efficiency is after weights and prescales."
)


@tables_of.register
def comparison_tables(comparison: Comparison) -> list[Table]:
    """The selections side by side, and how each differs from the first: in figures, by sample and in its text."""
    rows = [{"Selection": name, **cost_and_gain(each.total)} for name, each in comparison.entrants.items()]
    totals = {name: each.total for name, each in comparison.entrants.items()}
    side_by_side = Table.of("comparison", "Side by side", rows)
    points: dict[str, dict[str, float]] = {}
    for run in comparison.runs.values():
        if pools_signal_points(run):
            points |= context_of(run).signal_points
            side_by_side = side_by_side.with_notes(pooling_notes(run))
    by_point = by_signal("comparison_by_signal_point", "Efficiency for each signal point", totals, points)
    profiles = [compared_profiles_table(axis, each) for axis, each in comparison.profiles().items()]
    changes = change_tables(comparison)
    return filled(
        side_by_side, *changes, by_point, _columns_table(comparison), *profiles, _definitions_table(comparison)
    )


@summary_of.register
def _comparison_summary(comparison: Comparison) -> Summary:
    """What was changed says more than each sample's counts do, so those go last."""
    tables = comparison_tables(comparison)
    last = [table for table in tables if table.name == "comparison_samples"]
    first = [table for table in tables if table.name != "comparison_samples"]
    return Summary(first + last)


@data_tables_of.register
def _comparison_data(comparison: Comparison) -> DataTables:
    parts = []
    for name, each in comparison.entrants.items():
        tables = performance_data("selections", each.total)
        tables |= gathered(({"Path": path}, performance_data("paths", row)) for path, row in each.rows.items())
        columns = each.columns.items()
        tables |= gathered(({"Column": heading}, performance_data("columns", total)) for heading, total in columns)
        parts.append(({"Selection": name}, tables))
    return gathered(parts) | changes_data(comparison)


def changes_data(comparison: Comparison) -> DataTables:
    """The tables of changes for pandas. A run with several menus has them too."""
    return {"changes": partial(_figures_table, comparison), "changes_by_sample": partial(_samples_table, comparison)}


def _columns_table(comparison: Comparison) -> Table:
    rows = []
    headings: list[str] = []
    for each in comparison.entrants.values():
        headings += each.columns
    for heading in dict.fromkeys(headings):
        for name, each in comparison.entrants.items():
            if heading in each.columns:
                rows.append({"Column": heading, "Selection": name, **cost_and_gain(each.columns[heading])})
    return Table.of("comparison_columns", "Side by side, by prescale column", rows)


def change_tables(comparison: Comparison) -> list[Table]:
    """The changes in the overall figures and in each sample. The first table says what kind of errors they have."""
    tables = filled(_figures_table(comparison), _samples_table(comparison))
    if tables:
        is_paired = all(difference.change.paired for difference in comparison.differences.values())
        notes = [_PAIRED if is_paired else _UNPAIRED]
        if not is_paired and _has_systematics(comparison):
            notes.append(_STATISTICAL_ONLY)
        tables[0] = tables[0].with_notes(notes)
    return tables


def _has_systematics(comparison: Comparison) -> bool:
    totals = [selection.total for selection in comparison.entrants.values()]
    return any(getattr(total, figure).systematic for total in totals for figure in COMPARED)


def _figures_table(comparison: Comparison) -> Table:
    rows = []
    for name, difference in comparison.differences.items():
        change = difference.change
        for figure in COMPARED:
            estimate = getattr(change, figure)
            if not estimate.known:
                continue
            row: Cells = {"Compared": name, "Figure": LABELS[figure], "Change": quantity(figure, estimate, change=True)}
            if change.paired:
                unit = "Hz" if figure == "rate" else "points"
                row["Gained"] = Quantity(change.gained[figure], unit)
                row["Lost"] = Quantity(change.lost[figure], unit)
            rows.append(row)
    table = Table.of("comparison_changes", f"Changes from {comparison.reference}", rows)
    return table.with_priorities(minor=[("Gained", "Lost")])


def _samples_table(comparison: Comparison) -> Table:
    rows: list[Cells] = []
    for name, difference in comparison.differences.items():
        for sample, change in difference.change.samples.items():
            rows.append(
                {
                    "Compared": name,
                    "Sample": sample,
                    "Raw events gained": change.gained,
                    "Raw events lost": change.lost,
                    "Change in efficiency": Quantity(change.efficiency, "%", change=True),
                }
            )
    table = Table.of("comparison_samples", f"Changes from {comparison.reference}, by sample", rows)
    table = table.with_priorities(largest=["Change in efficiency"], minor=[("Raw events gained", "Raw events lost")])
    return table.with_notes([_RAW_EVENTS]) if "Raw events gained" in table.columns else table


def _definitions_table(comparison: Comparison) -> Table:
    rows = []
    for name, difference in comparison.differences.items():
        descriptions = dict.fromkeys(difference.added, "added")
        descriptions |= dict.fromkeys(difference.removed, "removed")
        descriptions |= {part: "; ".join(changes) for part, changes in difference.changed.items()}
        rows += [{"Compared": name, "Path or cut": part, "Change": text} for part, text in descriptions.items()]
    return Table.of("comparison_definitions", f"What differs from {comparison.reference}", rows)
