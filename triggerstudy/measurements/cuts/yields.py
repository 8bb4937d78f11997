"""Tables of the yields after each cut."""

import math

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.table import Cells, Table, joined
from triggerstudy.measurements.cuts.result import Cuts
from triggerstudy.measurements.shared.cells import LABELS, SIGNIFICANCES, quantity
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.measurements.shared.point_tables import pools_signal_points
from triggerstudy.measurements.shared.tables import sample_parts


def yields_table(cuts: Cuts) -> Table:
    """The total signal, background and data after each cut, and the figures that follow from them."""
    figures = ["efficiency_purity"]
    if not context_of(cuts).yields_are_rates:  # a significance grows with the time of a run
        figures += SIGNIFICANCES
    rows = []
    for name, cut in cuts.items():
        step = cut.cumulative
        merits = {LABELS[figure]: quantity(figure, getattr(step, figure)) for figure in figures}
        rows.append({"Cut": name, **_totals(step), **merits})
    table = Table.of("yields", "Yields after each cut", rows, _pooling_notes(cuts))
    return table.with_priorities(keeps_last_row=True, minor=[LABELS["efficiency_purity"], LABELS["significance"]])


def _pooling_notes(cuts: Cuts) -> list[str]:
    if not pools_signal_points(cuts):
        return []
    return [f"The signal here is the sum of the {len(context_of(cuts).signal_points)} signal points."]


def yields_by_sample(cuts: Cuts) -> Table:
    """A line for each cut, and a column for each sample and for each role's total."""
    rows = []
    for name, cut in cuts.items():
        samples: Cells = {}
        for sample, part in sample_parts(cut.cumulative).items():
            samples[sample] = Quantity(part.rate, "Hz") if part.rate.known else Quantity(part.yield_)
        rows.append(joined({"Cut": name}, samples, _totals(cut.cumulative)))
    table = Table.of("yields_by_sample", "Yields of each sample after each cut", rows)
    return table.with_priorities(keeps_last_row=True)


def _totals(step: Performance) -> Cells:
    """The data's total is what was observed, and has no error."""
    context = context_of(step)
    totals: Cells = {}
    for role in ("signal", "background"):
        is_rate = any(context.samples[name].unit == "Hz" for name in context.with_role(role, "labelled"))
        figure = f"{role}_yield"
        totals[LABELS[figure]] = Quantity(getattr(step, figure), "Hz" if is_rate else "")
    data = [step.samples[name].yield_.value for name in context.with_role("data")]
    if data and not context.yields_are_rates:
        observed = float(sum(data))
        is_count = math.isclose(observed, round(observed), rel_tol=1e-12)  # it was computed as efficiency × total
        totals["Data"] = round(observed) if is_count else observed
    return totals
