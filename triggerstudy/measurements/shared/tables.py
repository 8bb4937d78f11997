"""Tables of one selection's figures, and of selections sample by sample."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import partial
from typing import Any

from triggerstudy.display.data_tables import DataTables
from triggerstudy.display.formats.content import is_known
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_tables_of, tables_of
from triggerstudy.display.table import Cells, Table, joined
from triggerstudy.measurements.shared.cells import (
    FURTHER,
    LABELS,
    MAIN,
    cells,
    unit_of,
    yield_figures,
)
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance, SamplePerformance
from triggerstudy.measurements.shared.point_tables import number_names, pooling_notes
from triggerstudy.stats.estimate import Estimate


@tables_of.register
def performance_tables(row: Performance) -> list[Table]:
    """A line for each figure that is known, and a line for each sample."""
    figures: list[Cells] = []
    for label, cell in cells(row, (*MAIN, *FURTHER, "efficiency_purity", *yield_figures(row))).items():
        if is_known(cell):
            figures.append({"Figure": label, "Value": cell})
    # A selection does not know whether it had prescales, so the heading must be true either way.
    samples = _sample_rows(row, "Passed (raw)")
    return [
        Table.of("figures", "Figures", figures, pooling_notes(row)),
        Table.of("samples", "By sample", samples, [_counts_note(row)]),
    ]


def every_figure(row: Any) -> Cells:
    """A cell for each figure that a selection has, such as a path's pure rate, in the order of the main tables."""
    own = [field.name for field in fields(row) if isinstance(getattr(row, field.name), Estimate)]
    main_first = [name for name in MAIN if name in own] + [name for name in own if name not in MAIN]
    found: Cells = {}
    for name in main_first:
        label = LABELS.get(name, name.replace("_", " ").capitalize())
        unit = "Hz" if name in ("pure_rate", "proportional_rate") else unit_of(name)
        found[label] = Quantity(getattr(row, name), unit)
    return found


def performance_data(name: str, row: Performance) -> DataTables:
    """The tables `name`, of one line with every figure, and `name_by_sample`."""
    return {name: partial(_figures_line, row), f"{name}_by_sample": partial(_sample_lines, row)}


@data_tables_of.register
def _own_data(row: Performance) -> DataTables:
    return performance_data("figures", row)


def _figures_line(row: Performance) -> Table:
    return Table.of("figures", "Figures", [every_figure(row)], pooling_notes(row))


def _sample_lines(row: Performance) -> Table:
    samples = Table.of("samples", "By sample", _sample_rows(row, "Passed", with_every_yield=True), [_counts_note(row)])
    return samples.with_users_names(number_names(context_of(row).signal_points))


def by_sample(name: str, title: str, label: str, rows: Mapping[str, Performance], of_menu: bool = False) -> Table:
    """A line for each selection and sample. `label` heads the selections' names. A menu's may have prescales."""
    passed_heading = "Passed before prescales" if of_menu else "Passed"
    lines = []
    for selection, row in rows.items():
        lines += [joined({label: selection}, sample) for sample in _sample_rows(row, passed_heading)]
    return Table.of(name, title, lines).with_notes(map(_counts_note, rows.values()))


def _counts_note(row: Performance) -> str:
    counted = context_of(row).counted.capitalize()
    return f"{counted} are counted before any weights and prescales. Efficiencies and rates are after them."


def _sample_rows(row: Performance, passed_heading: str, with_every_yield: bool = False) -> Iterator[Cells]:
    has_yields = with_every_yield or bool(yield_figures(row))
    points = context_of(row).signal_points
    no_point = dict.fromkeys(number_names(points))  # every row has every number, so that their order is the study's
    for name, part in sample_parts(row).items():
        figures: Cells = {
            passed_heading: part.passed,
            "Total": part.total,
            "Efficiency": Quantity(part.efficiency, "%"),
            "Rate": Quantity(part.rate, "Hz"),
            "Yield": Quantity(part.yield_) if has_yields else None,
        }
        point = points.get(name) or points.get(name.removesuffix(" (signal)"), {})
        yield joined({"Sample": name}, figures, no_point | point)


def sample_parts(row: Performance) -> dict[str, SamplePerformance]:
    """What a selection does to each sample, by the name to show."""
    return joined(*(_parts(name, sample) for name, sample in row.samples.items()))


def _parts(name: str, sample: SamplePerformance) -> dict[str, SamplePerformance]:
    """A labelled sample is shown as its signal and its background."""
    parts = {}
    if sample.signal:
        parts[f"{name} (signal)"] = sample.signal
    if sample.background:
        parts[f"{name} (background)"] = sample.background
    return parts or {name: sample}
