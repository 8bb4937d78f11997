"""The efficiency of each signal sample beside its `point`, for the tables that would otherwise only pool them."""

import math
from collections.abc import Mapping

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import Shown
from triggerstudy.display.table import Table, joined
from triggerstudy.measurements.shared.cells import SIGNIFICANCES
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance

Points = Mapping[str, Mapping[str, float]]  # the numbers of each signal sample

# These add up all signal samples, which means little where the samples are alternatives, such as mass points.
POOLED_FIGURES = ("efficiency", "purity", "signal_yield", *SIGNIFICANCES)


def by_signal_point(name: str, title: str, selections: Mapping[str, Performance]) -> Table:
    """A line for each signal point, and a column for each selection. With fewer than two points it is empty."""
    points: dict[str, dict[str, float]] = {}
    for selection in selections.values():
        points |= context_of(selection).signal_points
    if len(points) < 2:
        points = {}
    return by_signal(name, title, selections, points)


def by_signal(name: str, title: str, selections: Mapping[str, Performance], points: Points) -> Table:
    """A line for each of these samples. Of a labelled sample, only its signal counts."""
    efficiencies: dict[str, dict[str, Quantity]] = {sample: {} for sample in points}
    for label, selection in selections.items():
        for sample in points.keys() & selection.samples.keys():
            own = selection.samples[sample]
            efficiencies[sample][label] = Quantity((own.signal or own).efficiency, "%")
    return points_table(name, title, efficiencies, points)


def points_table(name: str, title: str, figures: Mapping[str, Mapping[str, Quantity]], points: Points) -> Table:
    """The figures of each sample, in the order of the samples' numbers."""
    numbers = number_names(points)

    def numbers_of(sample: str) -> list[float]:
        return [points[sample].get(number, math.inf) for number in numbers]

    in_order = sorted(points, key=numbers_of)
    rows = [joined({"Signal": sample}, points[sample], figures[sample]) for sample in in_order if figures[sample]]
    return Table.of(name, title, rows).with_priorities(is_series=bool(numbers)).with_users_names(numbers)


def number_names(points: Points) -> list[str]:
    """The names of all the points' numbers, such as "mass", as the study first gives them."""
    names: list[str] = []
    for point in points.values():
        names += point.keys()
    return list(dict.fromkeys(names))


def pools_signal_points(part: Shown) -> bool:
    """Whether the part's overall figures add up several signal points, which are alternatives."""
    return len(context_of(part).signal_points) > 1


def pooling_notes(part: Shown) -> list[str]:
    """What a table of a part's overall figures must say, if the signals are alternatives."""
    if not pools_signal_points(part):
        return []
    return [f"The efficiency and the purity here pool the {len(context_of(part).signal_points)} signal points."]
