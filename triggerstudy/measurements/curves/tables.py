"""Tables of curves and their working points."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from triggerstudy.display.data_tables import DataTables, gathered, ready_made
from triggerstudy.display.formats.flat import interval_columns, systematic_columns
from triggerstudy.display.numbers import Marked, NumberInWords, Quantity
from triggerstudy.display.shown import data_table_of, data_tables_of, tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.curves.n_minus_one import with_other_cuts
from triggerstudy.measurements.curves.result import BANDS, Curve, Curves, Point
from triggerstudy.measurements.shared.cells import (
    LABELS,
    cells,
    cost_and_gain,
    unit_of,
)
from triggerstudy.measurements.shared.point_tables import by_signal_point, pooling_notes
from triggerstudy.measurements.shared.tables import performance_data

_NOTICEABLE_BIAS = 0.1  # of a figure's error


@tables_of.register(Curves)
def curves_tables(curves: Mapping[str, Curve]) -> list[Table]:
    """A line for each curve, alone and with the other cuts applied, and the working points if any were asked for."""
    further = [n_minus_one_table(curves), working_points(curves), working_points_by_point(curves)]
    return [alone_table(curves), *filled(*further)]


@tables_of.register
def curve_tables(curve: Curve) -> list[Table]:
    """The same tables for one curve, which may itself be an N−1 curve."""
    own, *others = curves_tables({curve.name: curve})
    return [replace(own, title="Curve, taken alone" if curve.n_minus_one else "Curve"), *others]


def alone_table(curves: Mapping[str, Curve]) -> Table:
    """A line for each curve, with no other cut applied."""
    return Table.of("curves", "Curves, each taken alone", [_summary_row(name, curve) for name, curve in curves.items()])


def n_minus_one_table(curves: Mapping[str, Curve]) -> Table:
    """A line for each curve that the other cuts can be applied to."""
    applied = {name: with_other_cuts(curve) for name, curve in curves.items()}
    rows = [_summary_row(name, curve) for name, curve in applied.items() if curve]
    return Table.of("curves_n_minus_one", "N−1 curves: each with the other cuts applied", rows)


def _summary_row(name: str, curve: Curve) -> Cells:
    row: Cells = {"Curve": name, "AUC": Quantity(curve.auc)}
    if curve.best_f1:
        row["Best F1 at"] = _cut_text(curve, curve.best_f1)
        row |= cells(curve.best_f1.row, ["f1"])
        bias = curve.best_f1.bias or {}
        row["F1 bias"] = Marked(bias.get("f1", math.nan), None, digits=2)
        row |= cells(curve.best_f1.row, ("efficiency", "purity"))
    return row


def working_points(curves: Mapping[str, Curve], name: str = "working_points", label: str = "Curve") -> Table:
    """A line for each working point that was asked for. `label` heads the curves' names."""
    rows = []
    notes = []
    for curve_name, curve in curves.items():
        versions = _with_and_without_cuts(curve)
        for condition in curve.working_points:
            for other_cuts, own in versions.items():
                row: Cells = {label: curve_name, "Asked for": condition}
                row["Other cuts"] = other_cuts if len(versions) > 1 else None
                rows.append(row | _point_cells(own, condition))
        if curve.working_points:
            notes = pooling_notes(curve)
    return Table.of(name, "Working points", rows, notes)


def working_points_by_point(curves: Mapping[str, Curve], name: str = "working_points_by_signal_point") -> Table:
    """A line for each signal point, and a column for each working point."""
    selections = {}
    for curve_name, curve in curves.items():
        for other_cuts, own in _with_and_without_cuts(curve).items():
            ending = ", with the other cuts" if other_cuts == "applied" else ""
            for condition, point in own.working_points.items():
                if point is not None:
                    selections[f"{curve_name}: {condition}{ending}"] = point.row
    return by_signal_point(name, "Efficiency for each signal point at the working points", selections)


def _with_and_without_cuts(curve: Curve) -> dict[str, Curve]:
    """By what the column "Other cuts" says of each."""
    n_minus_one = with_other_cuts(curve)
    return {"none": curve, "applied": n_minus_one} if n_minus_one else {"none": curve}


def _point_cells(curve: Curve, condition: str) -> Cells:
    point = curve.working_points[condition]
    if point is None:
        return {"Threshold": "none meets it"}
    return {"Threshold": _cut_text(curve, point), **cost_and_gain(point.row), "Bias": _bias_text(point)}


def _bias_text(point: Point) -> str | None:
    """Names the figures that the choice of the threshold has moved by a noticeable part of their errors."""
    if point.bias is None:
        return None
    cost = "rate" if "rate" in point.bias else "background_efficiency"
    parts = []
    for figure in (cost, "efficiency", "purity"):
        estimate = getattr(point.row, figure)
        bias = point.bias.get(figure, 0.0)
        error = (estimate.high - estimate.low) / 2
        if abs(bias) > _NOTICEABLE_BIAS * error:
            size = f"{_two_digits(bias):+,g} Hz" if figure == "rate" else f"{_two_digits(100 * bias):+g} points"
            parts.append(f"{LABELS[figure].lower()} {size}")
    return ", ".join(parts) or "negligible"


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _cut_text(curve: Curve, point: Point) -> NumberInWords:
    """It is never rounded here: only the sweep knows whether that would pass over many equal values."""

    def cut_at(threshold: float) -> str:
        return f"{curve.variable} {curve.operator} {threshold!r}".removesuffix(".0")

    short = point.threshold if point.short_threshold is None else point.short_threshold
    return NumberInWords.of(cut_at(short), point.threshold, in_full=cut_at(point.threshold))


@data_tables_of.register(Curves)
def curves_data(curves: Mapping[str, Curve]) -> DataTables:
    return gathered(({"Curve": name}, curve_data(curve)) for name, curve in curves.items())


@data_tables_of.register
def curve_data(curve: Curve) -> DataTables:
    """Of the curve alone, and with the other cuts applied."""
    versions = _with_and_without_cuts(curve)
    return gathered(({"Other cuts": other_cuts}, _own_data(own)) for other_cuts, own in versions.items())


def _own_data(curve: Curve) -> DataTables:
    summary = _summary_row(curve.name, curve)
    del summary["Curve"]
    at_points = []
    for condition, point in curve.working_points.items():
        if point is not None:
            labels: Cells = {"Asked for": condition, "Threshold": point.threshold}
            at_points.append((labels, performance_data("working_points", point.row)))
    tables = ready_made([Table.of("curves", "Curves", [summary])])
    return {**tables, "curve_points": partial(curve_points, curve), **gathered(at_points)}


@data_table_of.register
def curve_points(curve: Curve, name: str = "curve") -> Table:
    """A line for each threshold. It is only for CSV and pandas, so it holds plain numbers, which take less room."""
    columns = {"Threshold": curve.thresholds.tolist()}
    for figure in BANDS:
        band = getattr(curve, figure)
        if band is None:
            continue
        heading = LABELS[figure]
        unit = unit_of(figure)
        columns |= interval_columns(heading, unit, band.value.tolist(), band.low.tolist(), band.high.tolist())
        if band.systematic:
            columns |= systematic_columns(heading, unit, band.systematic.down.tolist(), band.systematic.up.tolist())
    return Table(name, f"{curve.name}: {curve.variable} {curve.operator} threshold", columns)
