"""Tables of curves and their working points."""

from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.display.formats.flat import interval_columns, systematic_columns
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.curves.n_minus_one import with_other_cuts
from triggerstudy.measurements.curves.result import BANDS, Curve, Curves
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain, unit_of


@tables_of.register(Curves)
def curves_tables(curves: Mapping[str, Curve]) -> list[Table]:
    """A line for each curve, alone and with the other cuts applied, and the working points if any were asked for."""
    return [alone_table(curves), *filled(n_minus_one_table(curves), working_points(curves))]


@tables_of.register
def curve_tables(curve: Curve) -> list[Table]:
    """The same tables for one curve, which may itself be an N−1 curve."""
    own, *others = curves_tables({curve.name: curve})
    return [replace(own, title="Curve, taken alone" if curve.n_minus_one else "Curve"), *others]


def alone_table(curves: Mapping[str, Curve]) -> Table:
    return Table.of("curves", "Curves, each taken alone", [_summary_row(name, curve) for name, curve in curves.items()])


def n_minus_one_table(curves: Mapping[str, Curve]) -> Table:
    applied = {name: with_other_cuts(curve) for name, curve in curves.items()}
    rows = [_summary_row(name, curve) for name, curve in applied.items() if curve]
    return Table.of("curves_n_minus_one", "N−1 curves: each with the other cuts applied", rows)


def _summary_row(name: str, curve: Curve) -> Cells:
    row: Cells = {"Curve": name, "AUC": Quantity(curve.auc)}
    if curve.best_f1:
        row["Best F1 at"] = _cut_text(curve, curve.best_f1.threshold)
        row |= cells(curve.best_f1.row, ("f1", "efficiency", "purity"))
    return row


def working_points(curves: Mapping[str, Curve], name: str = "working_points", label: str = "Curve") -> Table:
    """A line for each working point that was asked for. `label` heads the curves' names."""
    rows = []
    for curve_name, curve in curves.items():
        n_minus_one = with_other_cuts(curve)
        for condition in curve.working_points:
            asked: Cells = {label: curve_name, "Asked for": condition}
            if n_minus_one:
                rows.append(asked | {"Other cuts": "none"} | _point_cells(curve, condition))
                rows.append(asked | {"Other cuts": "applied"} | _point_cells(n_minus_one, condition))
            else:
                rows.append(asked | {"Other cuts": None} | _point_cells(curve, condition))
    return Table.of(name, "Working points", rows)


def _point_cells(curve: Curve, condition: str) -> Cells:
    point = curve.working_points[condition]
    if point is None:
        return {"Threshold": "none meets it"}
    return {"Threshold": _cut_text(curve, point.threshold), **cost_and_gain(point.row)}


def _cut_text(curve: Curve, threshold: float) -> str:
    # In full: rounded, it could fall on the other side of many equal values.
    return f"{curve.variable} {curve.operator} {threshold!r}".removesuffix(".0")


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
