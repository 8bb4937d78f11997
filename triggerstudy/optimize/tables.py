"""Tables of an optimisation."""

import re

from triggerstudy.display.data_tables import DataTables, gathered, ready_made
from triggerstudy.display.numbers import Marked, Quantity, label_as_number
from triggerstudy.display.shown import data_tables_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cell, Cells, Table, joined
from triggerstudy.measurements.shared.cells import LABELS, YIELDS, cells, quantity, yield_figures
from triggerstudy.measurements.shared.input_tables import inputs_table, record_summary
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.point_tables import by_signal_point, pooling_notes
from triggerstudy.measurements.shared.tables import performance_data
from triggerstudy.optimize.result import Front, Optimization, Profile

_FIGURES = ("efficiency", "rejection_factor", "purity", "rate")
_ANSWER = ("parameters", "optimum")  # the names of the tables that are printed first
_POINT_LABELS = {
    "start": "Start, test half",
    "test": "Best, test half",
    "train": "Best, training half",
    "all_events": "Best, all events",
}


@tables_of.register
def optimization_tables(result: Optimization) -> list[Table]:
    """The best values, what they give beside the start, and the inputs."""
    return [*_own_tables(result), inputs_table(result)]


@summary_of.register
def _optimization_summary(result: Optimization) -> Summary:
    """With many parameters and cuts, the figures must not be what finds no room."""
    tables = _own_tables(result)
    first = [table for table in tables if table.name in _ANSWER]
    others = [table for table in tables if table.name not in _ANSWER]
    return record_summary(result, first + others, verdict=result.verdict)


@data_tables_of.register
def _optimization_data(result: Optimization) -> DataTables:
    points = [({"Point": key}, performance_data("figures", point)) for key, point in _points_of(result).items()]
    profiles = [({"Parameter": name}, _profile_data(profile)) for name, profile in result.profiles.items()]
    tables = ready_made([*optimization_tables(result), *front_tables(result.front)])
    return tables | gathered(points) | gathered(profiles)


def _profile_data(profile: Profile) -> DataTables:
    return ready_made([Table("profiles", "Profiles", {"Value": profile.values.tolist(), **_profile_columns(profile)})])


def _own_tables(result: Optimization) -> list[Table]:
    on_test_half = {_POINT_LABELS["start"]: result.start, _POINT_LABELS["test"]: result.test}
    by_point = by_signal_point("optimum_by_signal_point", "Efficiency for each signal point", on_test_half)
    tables = [_parameters_table(result), _cuts_table(result), _optimum_table(result), by_point, _paths_table(result)]
    # Without rates, the table of paths holds nothing but their names.
    return [table for table in tables if len(table.columns) > 1]


def _points_of(result: Optimization) -> dict[str, Performance]:
    """By the names of their fields. A saved result may lack the last."""
    return {key: getattr(result, key) for key in _POINT_LABELS if getattr(result, key) is not None}


def _in_full(value: float | None) -> Cell:
    """A parameter is a point of the user's grid, and any other number would be another cut."""
    if value is None or float(f"{value:.7g}") == float(f"{value:.15g}"):
        return value
    return label_as_number(f"{value:.15g}")


def _parameters_table(result: Optimization) -> Table:
    rows: list[Cells] = []
    for name, best in result.parameters.items():
        rows.append({"Parameter": name, "Start": _in_full(result.start_parameters.get(name)), "Best": _in_full(best)})
    return Table.of("parameters", "Parameters", rows)


def _cuts_table(result: Optimization) -> Table:
    rows = [{"Variable": variable, "Cut": cut} for variable, cut in result.cuts.items()]
    return Table.of("cuts_found", "Cuts found", rows)


def _optimum_table(result: Optimization) -> Table:
    """It has the usual figures, and whichever the constraints limit."""
    words = re.findall(r"\w+", " ".join(result.constraints))
    limited = [word for word in words if word in LABELS and hasattr(result.test, word)]
    rows: list[Cells] = []
    for key, point in _points_of(result).items():
        goal = Quantity(result.goal_estimates[key]) if result.goal_estimates else _rounded(result.goal_values[key])
        rows.append({"Point": _POINT_LABELS[key], "Goal": goal, **cells(point, [*_figures_of(point), *limited])})

    title = f"Maximising {result.goal}"
    if result.constraints:
        title += f", subject to {' and '.join(result.constraints)}"
    notes = ["Quote the test half: the choice was made on the other."]
    if result.all_events:
        notes.append("All events give what a run of the optimised study does, which the training half flatters.")
    notes.append(_search_note(result))
    if result.margin_sigmas:
        notes.append(f"Constraints were held with a safety margin of {result.margin_sigmas:.2g}σ.")
    table = Table.of("optimum", title, rows, [*notes, *pooling_notes(result)])
    minor = [figure for figure in ("rejection_factor", "purity", *YIELDS, "efficiency") if figure not in limited]
    return table.with_priorities(minor=[LABELS[figure] for figure in minor])


def _figures_of(point: Performance) -> tuple[str, ...]:
    return _FIGURES + YIELDS if yield_figures(point) else _FIGURES


def _search_note(result: Optimization) -> str:
    if result.exhaustive:
        return f"The search was exhaustive, over {result.grid_points:,.0f} points."
    return f"The search was local, not exhaustive: the grid has {result.grid_points:.2g} points."


def _paths_table(result: Optimization) -> Table:
    rows: list[Cells] = []
    for name, rates in result.path_rates.items():
        at_start = quantity("rate", rates["start"])
        at_best = quantity("rate", rates["test"])
        rows.append({"Path": name, "Rate at the start": at_start, "Rate at the best": at_best})
    return Table.of("path_rates", "Paths, on the test half", rows).with_priorities(largest=["Rate at the best"])


@tables_of.register
def front_tables(front: Front) -> list[Table]:
    """A line for each point of the trade-off, with its parameters."""
    rows = []
    parameters: set[str] = set()
    for number, point in enumerate(front.points, 1):
        own = {"Point": number, "Goal": _rounded(point.goal), **cells(point.test, _figures_of(point.test))}
        rows.append(joined(own, {name: _in_full(value) for name, value in point.parameters.items()}))
        parameters.update(point.parameters)
    title = f"The best {front.goal} for each background, on the test half"
    table = Table.of("front", title, rows, pooling_notes(front))
    minor = [LABELS["rejection_factor"], LABELS["purity"], "Goal"]
    return [table.with_priorities(is_series=True, minor=minor).with_users_names(parameters)]


@tables_of.register
def profile_tables(profile: Profile) -> list[Table]:
    """A line for each value of the parameter."""
    columns = joined({profile.parameter: profile.values.tolist()}, _profile_columns(profile))
    table = Table(f"profile_{profile.parameter}", f"{profile.goal} along {profile.parameter}", columns)
    return [table.with_priorities(is_series=True).with_users_names([profile.parameter])]


def _profile_columns(profile: Profile) -> dict[str, list[Cell]]:
    return {
        "Training half": [_rounded(goal) for goal in profile.train.tolist()],
        "Test half": [_rounded(goal) for goal in profile.test.tolist()],
        "Feasible": ["yes" if is_feasible else "no" for is_feasible in profile.feasible],
    }


def _rounded(goal: float) -> Cell:
    """It is printed with a few digits, and saved with all."""
    return Marked(goal, None)
