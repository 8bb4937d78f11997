"""Tables of a comparison."""

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.menus.changes import COMPARED
from triggerstudy.measurements.menus.comparison import Comparison
from triggerstudy.measurements.menus.profile_tables import compared_profiles_table
from triggerstudy.measurements.shared.cells import LABELS, cost_and_gain, quantity

_PAIRED = "Errors are paired: both saw the same events."
_UNPAIRED = (
    "Errors are unpaired, because these are separate runs. If they read the same events, the errors are too large: put "
    "the menus in one study."
)
_RAW_EVENTS = (
    "Raw events are those that became more or less likely to pass, each counted as one whatever its weight and "
    "prescale. The change in efficiency is after weights and prescales."
)


@tables_of.register
def comparison_tables(comparison: Comparison) -> list[Table]:
    """The selections side by side, and how each differs from the first: in figures, by sample and in its text."""
    rows = [{"Selection": name, **cost_and_gain(each.total)} for name, each in comparison.entrants.items()]
    side_by_side = Table.of("comparison", "Side by side", rows)
    profiles = [compared_profiles_table(axis, each) for axis, each in comparison.profiles().items()]
    changes = change_tables(comparison)
    return filled(side_by_side, *changes, _columns_table(comparison), *profiles, _definitions_table(comparison))


def _columns_table(comparison: Comparison) -> Table:
    rows = []
    headings = dict.fromkeys(heading for each in comparison.entrants.values() for heading in each.columns)
    for heading in headings:
        for name, each in comparison.entrants.items():
            if heading in each.columns:
                rows.append({"Column": heading, "Selection": name, **cost_and_gain(each.columns[heading])})
    return Table.of("comparison_columns", "Side by side, by prescale column", rows)


def change_tables(comparison: Comparison) -> list[Table]:
    """The changes in the overall figures and in each sample. The first table says what kind of errors they have."""
    tables = filled(_figures_table(comparison), _samples_table(comparison))
    if tables:
        is_paired = all(difference.change.paired for difference in comparison.differences.values())
        tables[0] = tables[0].with_notes([_PAIRED if is_paired else _UNPAIRED])
    return tables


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
                row["Gained"] = quantity(figure, change.gained[figure])
                row["Lost"] = quantity(figure, change.lost[figure])
            rows.append(row)
    return Table.of("comparison_changes", f"Changes from {comparison.reference}", rows)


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
    return table.with_notes([_RAW_EVENTS]) if "Raw events gained" in table.columns else table


def _definitions_table(comparison: Comparison) -> Table:
    rows = []
    for name, difference in comparison.differences.items():
        descriptions = dict.fromkeys(difference.added, "added")
        descriptions |= dict.fromkeys(difference.removed, "removed")
        descriptions |= {part: "; ".join(changes) for part, changes in difference.changed.items()}
        rows += [{"Compared": name, "Path or cut": part, "Change": text} for part, text in descriptions.items()]
    return Table.of("comparison_definitions", f"What differs from {comparison.reference}", rows)
