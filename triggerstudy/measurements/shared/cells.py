"""The cells that one selection's figures give a table."""

from collections.abc import Iterable

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.table import Cells, joined
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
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
    "signal_yield": "Signal yield",
    "background_yield": "Background yield",
    "efficiency_purity": "Efficiency × purity",
    "significance": "S/√(S+B)",
    "asimov": "Asimov significance",
}
# Every other figure is a fraction, which is shown in per cent.
_WITHOUT_UNIT = ("rejection_factor", "f1", "f_beta", "signal_yield", "background_yield", "significance", "asimov")
_UNITS = {"rate": "Hz", **dict.fromkeys(_WITHOUT_UNIT, "")}

MAIN = ("efficiency", "rejection", "rejection_factor", "purity", "rate")
FURTHER = ("miss_rate", "false_alarm_rate", "accuracy", "f1", "f_beta")
YIELDS = ("signal_yield", "background_yield")
SIGNIFICANCES = ("significance", "asimov")


def unit_of(figure: str) -> str:
    """The unit that a figure is shown in: "%", "Hz" or none."""
    return _UNITS.get(figure, "%")


def quantity(figure: str, estimate: Estimate, change: bool = False) -> Quantity:
    """An estimate of a figure, or of a change in it, with the figure's unit."""
    return Quantity(estimate, unit_of(figure), change)


def cells(row: Performance, figures: Iterable[str] = MAIN) -> Cells:
    """A cell for each of the figures. A study of data alone has none, and gives each sample's efficiency."""
    own: Cells = {LABELS[figure]: quantity(figure, getattr(row, figure)) for figure in figures}
    if row.efficiency.known or row.background_efficiency.known:
        return own
    by_sample = {f"Efficiency in {name}": Quantity(sample.efficiency, "%") for name, sample in row.samples.items()}
    return joined(own, by_sample)


def yield_figures(row: Performance) -> tuple[str, ...]:
    """The figures of yields that are worth showing beside the main ones. Rates and bare counts have none."""
    context = context_of(row)
    if context.yields_are_rates or context.yields_are_counts:
        return ()
    return YIELDS + SIGNIFICANCES


def cost_and_gain(row: Performance) -> Cells:
    """The figures that a trigger is judged by, with the rate first."""
    return cells(row, ("rate", "efficiency", "rejection_factor", "purity"))


def confusion_cells(row: Performance) -> Cells:
    """The yields of true and false positives and negatives."""
    confusion = row.confusion
    return {"TP": confusion.tp, "FP": confusion.fp, "TN": confusion.tn, "FN": confusion.fn}
