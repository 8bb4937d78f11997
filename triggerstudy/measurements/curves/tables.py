"""Tables of curves and their working points."""

from collections.abc import Mapping

from triggerstudy.display.formats.flat import interval_columns
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.curves.result import BANDS, Curve, Curves
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain, unit_of


@tables_of.register(Curves)
def curves_tables(curves: Mapping[str, Curve]) -> list[Table]:
    """A line for each curve, and the working points if any were asked for."""
    rows = [_summary_row(name, curve) for name, curve in curves.items()]
    return [Table.of("curves", "Curves, each taken alone", rows), *filled(working_points(curves))]


@tables_of.register
def curve_tables(curve: Curve) -> list[Table]:
    """The same tables for one curve."""
    return curves_tables({curve.name: curve})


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
        for condition, point in curve.working_points.items():
            row: Cells = {label: curve_name, "Asked for": condition}
            if point is None:
                row["Threshold"] = "none meets it"
            else:
                row["Threshold"] = _cut_text(curve, point.threshold)
                row |= cost_and_gain(point.row)
            rows.append(row)
    return Table.of(name, "Working points", rows)


def _cut_text(curve: Curve, threshold: float) -> str:
    # In full: rounded, it could fall on the other side of many equal values.
    return f"{curve.variable} {curve.operator} {threshold!r}".removesuffix(".0")


@data_table_of.register
def curve_points(curve: Curve, name: str = "curve") -> Table:
    """A line for each threshold. It is only for CSV and pandas, so it holds plain numbers, which take less room."""
    columns = {"Threshold": curve.thresholds.tolist()}
    for figure in BANDS:
        band = getattr(curve, figure)
        if band is not None:
            columns |= interval_columns(
                LABELS[figure], unit_of(figure), band.value.tolist(), band.low.tolist(), band.high.tolist()
            )
    return Table(name, f"{curve.name}: {curve.variable} {curve.operator} threshold", columns)
