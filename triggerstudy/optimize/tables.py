"""Tables of an optimisation."""

from collections.abc import Iterator

import numpy as np

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cell, Cells, Table, filled
from triggerstudy.measurements.shared.cells import cells, quantity
from triggerstudy.measurements.shared.input_tables import inputs_table
from triggerstudy.optimize.result import Front, Optimization, Profile


def front_tables(front: Front) -> list[Table]:
    figures = ("efficiency", "rejection_factor", "purity", "rate")
    rows = (
        {"Point": i, "Goal": float(f"{point.goal:.4g}"), **cells(point.test, figures), **point.parameters}
        for i, point in enumerate(front.points, 1)
    )
    return [Table.of("front", f"The best {front.goal} for each background, on the test half", rows)]


def profile_tables(profile: Profile) -> list[Table]:
    holds: list[Cell] = list(np.where(profile.feasible, "yes", "no").tolist())
    columns = {
        profile.parameter: profile.values.tolist(),
        "Training half": profile.train.tolist(),
        "Test half": profile.test.tolist(),
        "Feasible": holds,
    }
    return [Table(f"profile_{profile.parameter}", f"{profile.goal} along {profile.parameter}", columns)]


def search_note(result: Optimization) -> str:
    if result.exhaustive:
        return f"The search was exhaustive, over {result.grid_points:,.0f} points."
    return f"The search was local, not exhaustive: the grid has {result.grid_points:.2g} points."


def optimization_tables(result: Optimization) -> list[Table]:
    parameters = (
        {"Parameter": name, "Start": result.start_parameters.get(name), "Best": best}
        for name, best in result.parameters.items()
    )
    stages = {"start": "Start, test half", "test": "Best, test half", "train": "Best, training half"}
    figures = (
        {
            "Point": label,
            "Goal": float(f"{result.goal_values[key]:.4g}"),
            **cells(getattr(result, key), ("efficiency", "rejection_factor", "purity", "rate")),
        }
        for key, label in stages.items()
    )
    rates: Iterator[Cells] = (
        {
            "Path": name,
            "Rate at the start": quantity("rate", r["start"]),
            "Rate at the best": quantity("rate", r["test"]),
        }
        for name, r in result.path_rates.items()
    )
    limits = f", subject to {' and '.join(result.constraints)}" * bool(result.constraints)
    tables = filled(
        Table.of("parameters", "Parameters", parameters),
        Table.of("cuts_found", "Cuts found", ({"Variable": name, "Cut": cut} for name, cut in result.cuts.items())),
        Table.of(
            "optimum",
            f"Maximising {result.goal}{limits}",
            figures,
            ["Quote the test half: the choice was made on the other.", search_note(result)],
        ),
        Table.of("path_rates", "Paths, on the test half", rates),
    )
    return [*(table for table in tables if len(table.columns) > 1), inputs_table(result)]


tables_of.register(Optimization, optimization_tables)
tables_of.register(Front, front_tables)
tables_of.register(Profile, profile_tables)
