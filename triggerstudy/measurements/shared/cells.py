"""The cells that a row of figures gives a table."""

from collections.abc import Iterable

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.table import Cells
from triggerstudy.measurements.shared.performance import Performance, SamplePerformance
from triggerstudy.stats.estimate import Estimate

LABELS = {
    "efficiency": "Efficiency",
    "background_efficiency": "Background efficiency",
    "rejection": "Rejection 1−εB",
    "rejection_factor": "Rejection 1/εB",
    "purity": "Purity",
    "rate": "Rate",
    "miss_rate": "Miss rate",
    "false_alarm_rate": "False-alarm rate",
    "accuracy": "Accuracy",
    "f1": "F1",
    "f_beta": "Fβ",
    "data_efficiency": "Efficiency in data",
}
MAIN = ("efficiency", "rejection", "rejection_factor", "purity", "rate")
FURTHER = ("miss_rate", "false_alarm_rate", "accuracy", "f1", "f_beta")


def quantity(figure: str, estimate: Estimate, change: bool = False) -> Quantity:
    unit = "Hz" if figure == "rate" else "" if figure in ("rejection_factor", "f1", "f_beta") else "%"
    return Quantity(estimate, unit, change)


def cells(row: Performance, figures: Iterable[str] = MAIN) -> Cells:
    found: Cells = {LABELS[name]: quantity(name, getattr(row, name)) for name in figures}
    if not (row.efficiency.known or row.background_efficiency.known):  # a study of data alone
        found |= {f"Efficiency in {name}": Quantity(sample.efficiency, "%") for name, sample in row.samples.items()}
    return found


def cost_and_gain(row: Performance) -> Cells:
    return cells(row, ("rate", "efficiency", "rejection_factor", "purity"))


def confusion_cells(row: Performance) -> Cells:
    return {name.upper(): value for name, value in vars(row.confusion).items()}


def sample_rows(row: Performance) -> list[Cells]:
    parts: dict[str, SamplePerformance] = {}
    for name, sample in row.samples.items():
        labelled = {f"{name} ({role})": part for role in ("signal", "background") if (part := getattr(sample, role))}
        parts |= labelled or {name: sample}
    return [
        {
            "Sample": name,
            "Passed": s.passed,
            "Total": s.total,
            "Efficiency": Quantity(s.efficiency, "%"),
            "Rate": Quantity(s.rate, "Hz"),
        }
        for name, s in parts.items()
    ]
