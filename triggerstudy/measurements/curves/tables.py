"""Tables of curves and their working points."""

from collections.abc import Mapping

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cell, Cells, Table, filled
from triggerstudy.measurements.curves.result import BANDS, Curve, Curves
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain, quantity


def _test(curve: Curve, threshold: float) -> str:
    # In full: rounded, it could fall on the other side of many equal values.
    return f"{curve.variable} {curve.operator} {threshold!r}".removesuffix(".0")


def working_points(curves: Mapping[str, Curve], name: str = "working_points", label: str = "Curve") -> Table:
    rows: list[Cells] = [
        {
            label: key,
            "Asked for": wish,
            "Threshold": _test(curve, point.threshold) if point else "none meets it",
            **(cost_and_gain(point.row) if point else {}),
        }
        for key, curve in curves.items()
        for wish, point in curve.working_points.items()
    ]
    return Table.of(name, "Working points", rows)


def curves_tables(curves: Mapping[str, Curve]) -> list[Table]:
    def summary(name: str, curve: Curve) -> Cells:
        found: Cells = {"Curve": name, "AUC": Quantity(curve.auc)}
        if best := curve.best_f1:
            found |= {"Best F1 at": _test(curve, best.threshold), **cells(best.row, ("f1", "efficiency", "purity"))}
        return found

    table = Table.of("curves", "Curves, each taken alone", (summary(*item) for item in curves.items()))
    return [table, *filled(working_points(curves))]


def curve_points(curve: Curve, name: str = "curve") -> Table:
    bands = {figure: band for figure in BANDS if (band := getattr(curve, figure))}
    columns: dict[str, list[Cell]] = {"Threshold": curve.thresholds.tolist()}
    columns |= {LABELS[f]: [quantity(f, band[i]) for i in range(len(curve.thresholds))] for f, band in bands.items()}
    return Table(name, f"{curve.name}: {curve.variable} {curve.operator} threshold", columns)


def curve_tables(curve: Curve) -> list[Table]:
    return curves_tables({curve.name: curve})


tables_of.register(Curve, curve_tables)
tables_of.register(Curves, curves_tables)
