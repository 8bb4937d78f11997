"""Tables of categories."""

from dataclasses import replace

from triggerstudy.display.data_tables import DataTables, gathered
from triggerstudy.display.names import unused_label
from triggerstudy.display.numbers import bin_labels, label_as_number
from triggerstudy.display.shown import data_table_of, data_tables_of, tables_of
from triggerstudy.display.table import Cells, Table, edge_cells, filled, joined, stacked
from triggerstudy.measurements.shared.cells import LABELS
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.point_tables import by_signal_point, pooling_notes
from triggerstudy.study.measured import measured_tables, with_figures
from triggerstudy.study.selections import compared_cells, selections_of
from triggerstudy.study.slices import BinnedCategory, Categories, Category, CategoryByValue, Measured

Split = BinnedCategory | CategoryByValue

MOST_MEMBERS_LISTED = 12  # more bins or values than this are left to their own table
_MINOR: list[str | tuple[str, ...]] = [
    LABELS["background_efficiency"],
    (LABELS["signal_yield"], LABELS["background_yield"]),
    LABELS["purity"],
]


def members_of(split: Split) -> dict[str, Measured]:
    """The results in each bin or at each value, by its label."""
    if isinstance(split, CategoryByValue):
        return split.values
    members: dict[str, Measured] = {}
    for label, measured in zip(bin_labels(split.edges), split.bins):
        members[unused_label(label, members)] = measured
    return members


def _numbered_members(split: Split, value_heading: str) -> list[tuple[Cells, Measured]]:
    """The same results, each after the cells with its edges or its value."""
    if isinstance(split, BinnedCategory):
        return list(zip(edge_cells(split.edges), split.bins))
    return [({value_heading: label_as_number(value)}, measured) for value, measured in split.values.items()]


def _rows(labels: Cells, measured: Measured) -> list[Cells]:
    """A line for each selection. A single one needs no name."""
    selections = selections_of(measured)
    rows = []
    for name, selection in selections.items():
        rows.append(joined(labels, {"Selection": name if len(selections) > 1 else None}, compared_cells(selection)))
    return rows


def _shares_note(category: Category | Categories) -> str:
    counted = context_of(category).counted
    return f"Efficiencies are among a category's own {counted}. Yields and rates are its share of the whole."


def summary_table(categories: Categories, most_members: int | None = MOST_MEMBERS_LISTED) -> Table:
    """A line for each category, bin or value. Those with more than `most_members` get only a note."""
    rows = []
    left_out = {}
    for name, category in categories.items():
        if isinstance(category, Measured):
            rows += _rows({"Category": name}, category)
            continue
        members = members_of(category)
        if most_members is None or len(members) <= most_members:
            for label, measured in members.items():
                rows += _rows({"Category": f"{name}: {label}"}, measured)
        else:
            left_out[name] = len(members)
    if not rows and context_of(categories).selections:
        rows = [{"Category": name, "Bins or values": count} for name, count in left_out.items()]
    notes = [f"The {count:,} categories of {name} are in a table of their own." for name, count in left_out.items()]
    table = Table.of("categories", "Categories", rows, [_shares_note(categories), *notes, *pooling_notes(categories)])
    return table.with_priorities(minor=_MINOR)


def split_table(split: Split) -> Table:
    """A line for each bin or value, which are given as numbers."""
    rows = []
    for labels, measured in _numbered_members(split, split.x_label):
        rows += _rows(labels, measured)
    table = Table.of("summary", f"Against {split.x_label}", rows, [_shares_note(split), *pooling_notes(split)])
    return table.with_priorities(is_series=True, minor=_MINOR).with_users_names([split.x_label])


def of_category(name: str, tables: list[Table]) -> list[Table]:
    """The tables, with the category in their names and titles."""
    return [replace(table, name=f"category_{name}_{table.name}", title=f"{name}. {table.title}") for table in tables]


@tables_of.register(BinnedCategory)
@tables_of.register(CategoryByValue)
def split_tables(split: Split) -> list[Table]:
    """The summary or, in a study with neither cuts nor menus, what else was measured."""
    summary = with_figures([split_table(split)])
    if summary:
        return summary + filled(members_by_point(members_of(split)))
    return stacked({label: measured_tables(measured) for label, measured in members_of(split).items()}, split.x_label)


@tables_of.register
def categories_tables(categories: Categories) -> list[Table]:
    """The summary or, in a study with neither cuts nor menus, the tables of each category."""
    if context_of(categories).selections:
        return [summary_table(categories), *filled(categories_by_point(categories))]
    tables = []
    for name, category in categories.items():
        tables += of_category(name, tables_of(category))
    return tables


@data_table_of.register
def _all_categories(categories: Categories) -> Table:
    """The summary with every bin and value or, if that has no figures, the first table that there is."""
    summary = summary_table(categories, most_members=None)
    tables = with_figures([summary]) or categories_tables(categories)
    return tables[0] if tables else summary


def categories_by_point(categories: Categories) -> Table:
    """A line for each signal point, and a column for each category, bin or value."""
    members = {}
    for name, category in categories.items():
        if isinstance(category, Measured):
            members[name] = category
        else:
            members |= {f"{name}: {label}": measured for label, measured in members_of(category).items()}
    return members_by_point(members)


def members_by_point(members: dict[str, Measured]) -> Table:
    """The same for these categories."""
    title = "Efficiency for each signal point, by category"
    return by_signal_point("categories_by_signal_point", title, labelled_selections(members))


def labelled_selections(members: dict[str, Measured]) -> dict[str, Performance]:
    """The selections of each member. A single one goes by the member's label alone."""
    found = {}
    for label, measured in members.items():
        selections = selections_of(measured)
        for name, selection in selections.items():
            found[f"{label}, {name}" if len(selections) > 1 else label] = selection
    return found


def _labelled_data(category: Category, labels: Cells) -> list[tuple[Cells, DataTables]]:
    """The tables of each bin or value, with the labels that say which it is."""
    if isinstance(category, Measured):
        return [(labels, data_tables_of(category))]
    return [(labels | own, data_tables_of(measured)) for own, measured in _numbered_members(category, "Value")]


@data_tables_of.register(BinnedCategory)
@data_tables_of.register(CategoryByValue)
def _split_data(split: Split) -> DataTables:
    return gathered(_labelled_data(split, {}))


@data_tables_of.register
def _categories_data(categories: Categories) -> DataTables:
    parts = []
    for name, category in categories.items():
        parts += _labelled_data(category, {"Category": name})
    return gathered(parts)
