"""Tables of an optimisation."""

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cell, Cells, Table, filled, joined
from triggerstudy.measurements.shared.cells import YIELDS, cells, quantity, yield_figures
from triggerstudy.measurements.shared.input_tables import inputs_table
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.optimize.result import Front, Optimization, Profile

_FIGURES = ("efficiency", "rejection_factor", "purity", "rate")
_POINT_LABELS = {
    "start": "Start, test half",
    "test": "Best, test half",
    "train": "Best, training half",
    "all_events": "Best, all events",
}


@tables_of.register
def optimization_tables(result: Optimization) -> list[Table]:
    """The best values, what they give beside the start, and the inputs."""
    tables = filled(_parameters_table(result), _cuts_table(result), _optimum_table(result), _paths_table(result))
    # Without rates, the table of paths holds nothing but their names.
    informative = [table for table in tables if len(table.columns) > 1]
    return [*informative, inputs_table(result)]


def _parameters_table(result: Optimization) -> Table:
    rows: list[Cells] = []
    for name, best in result.parameters.items():
        rows.append({"Parameter": name, "Start": result.start_parameters.get(name), "Best": best})
    return Table.of("parameters", "Parameters", rows)


def _cuts_table(result: Optimization) -> Table:
    rows = [{"Variable": variable, "Cut": cut} for variable, cut in result.cuts.items()]
    return Table.of("cuts_found", "Cuts found", rows)


def _optimum_table(result: Optimization) -> Table:
    rows: list[Cells] = []
    for key, label in _POINT_LABELS.items():
        point = getattr(result, key)
        if point is None:
            continue
        goal = Quantity(result.goal_estimates[key]) if result.goal_estimates else _rounded(result.goal_values[key])
        rows.append({"Point": label, "Goal": goal, **cells(point, _figures_of(point))})

    title = f"Maximising {result.goal}"
    if result.constraints:
        title += f", subject to {' and '.join(result.constraints)}"
    notes = ["Quote the test half: the choice was made on the other."]
    if result.all_events:
        notes.append("All events give what a run of the optimised study does, which the training half flatters.")
    notes.append(_search_note(result))
    if result.margin_sigmas:
        notes.append(f"Constraints were held with a safety margin of {result.margin_sigmas:.2g}σ.")
    return Table.of("optimum", title, rows, notes)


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
    return Table.of("path_rates", "Paths, on the test half", rows)


@tables_of.register
def front_tables(front: Front) -> list[Table]:
    """A line for each point of the trade-off, with its parameters."""
    rows = []
    for number, point in enumerate(front.points, 1):
        own = {"Point": number, "Goal": _rounded(point.goal), **cells(point.test, _figures_of(point.test))}
        rows.append(joined(own, point.parameters))
    return [Table.of("front", f"The best {front.goal} for each background, on the test half", rows)]


@tables_of.register
def profile_tables(profile: Profile) -> list[Table]:
    """A line for each value of the parameter."""
    own = {
        "Training half": profile.train.tolist(),
        "Test half": profile.test.tolist(),
        "Feasible": ["yes" if is_feasible else "no" for is_feasible in profile.feasible],
    }
    columns = joined({profile.parameter: profile.values.tolist()}, own)
    return [Table(f"profile_{profile.parameter}", f"{profile.goal} along {profile.parameter}", columns)]


def _rounded(goal: float) -> Cell:
    return float(f"{goal:.4g}")
