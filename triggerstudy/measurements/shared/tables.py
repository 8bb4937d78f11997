"""Tables of one selection's figures, and of selections sample by sample."""

from collections.abc import Iterator, Mapping

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, joined
from triggerstudy.measurements.shared.cells import FURTHER, MAIN, cells, yield_figures
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.performance import Performance, SamplePerformance


@tables_of.register
def performance_tables(row: Performance) -> list[Table]:
    """A line for each figure that is known, and a line for each sample."""
    figures: list[Cells] = [
        {"Figure": label, "Value": cell}
        for label, cell in cells(row, (*MAIN, *FURTHER, "efficiency_purity", *yield_figures(row))).items()
        if isinstance(cell, Quantity) and cell.known
    ]
    # A row does not know whether prescales were in it, so its heading has to hold either way.
    samples = _sample_rows(row, "Passed (raw)")
    return [Table.of("figures", "Figures", figures), Table.of("samples", "By sample", samples, [_counts_note(row)])]


def by_sample(name: str, title: str, label: str, rows: Mapping[str, Performance], of_menu: bool = False) -> Table:
    """A line for each selection and sample. `label` heads the selections' names. A menu's may have prescales."""
    passed_heading = "Passed before prescales" if of_menu else "Passed"
    lines = []
    for selection, row in rows.items():
        lines += [{label: selection, **sample} for sample in _sample_rows(row, passed_heading)]
    return Table.of(name, title, lines).with_notes(map(_counts_note, rows.values()))


def _counts_note(row: Performance) -> str:
    counted = context_of(row).counted.capitalize()
    return f"{counted} are counted before any weights and prescales. Efficiencies and rates are after them."


def _sample_rows(row: Performance, passed_heading: str) -> Iterator[Cells]:
    has_yields = bool(yield_figures(row))
    for name, part in sample_parts(row).items():
        yield {
            "Sample": name,
            passed_heading: part.passed,
            "Total": part.total,
            "Efficiency": Quantity(part.efficiency, "%"),
            "Rate": Quantity(part.rate, "Hz"),
            "Yield": Quantity(part.yield_) if has_yields else None,
        }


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
