"""Tables of histograms."""

import math
from functools import partial

from triggerstudy.display.data_tables import DataTables, gathered
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import data_table_of, data_tables_of, tables_of
from triggerstudy.display.table import Cell, Cells, Table, edge_cells, joined
from triggerstudy.measurements.histograms.result import Histogram, Histograms, SampleHistogram
from triggerstudy.stats.estimate import Band


@tables_of.register
def histogram_tables(histogram: Histogram) -> list[Table]:
    return [_yields_table(histogram)]


def _yields_table(histogram: Histogram) -> Table:
    """A line for each bin, with each sample's yield, and the sum of each role that has several samples."""
    bins = edge_cells(histogram.edges)
    columns = {name: _quantities(part.yield_, part.unit) for name, part in histogram.parts().items()}
    totals = {"signal": histogram.signal, "background": histogram.background, "data": histogram.data}
    for role, total in totals.items():
        members = list(histogram.parts(role).values())
        if total is not None and len(members) > 1:
            columns = joined(columns, {f"All {role}": _quantities(total, members[0].unit)})

    rows = []
    for number, edges in enumerate(bins):
        rows.append(joined(edges, {name: yields[number] for name, yields in columns.items()}))
    title = f"{histogram.name}: yields in bins of {histogram.x_label}"
    if histogram.selection:
        title += f" ({histogram.selection})"
    table = Table.of(f"histogram_{histogram.name}_yields", title, rows, _notes_on_flow(histogram))
    return table.with_priorities(is_series=True).with_users_names(histogram.samples)


def _quantities(yields: Band, unit: str) -> list[Quantity]:
    """Only a rate shows its unit."""
    shown_unit = "Hz" if unit == "Hz" else ""
    return [Quantity(yields[number], shown_unit) for number in range(len(yields.value))]


def _notes_on_flow(histogram: Histogram) -> list[str]:
    below = sum(sample.underflow for sample in histogram.samples.values())
    above = sum(sample.overflow for sample in histogram.samples.values())
    if not below and not above:
        return []
    return [f"Entries outside these bins, in all samples: {below:,} below and {above:,} above."]


@data_table_of.register
def histogram_bins(histogram: Histogram) -> Table:
    """A line for each sample and bin, with the underflow and the overflow."""
    edges: list[Cell] = [-math.inf, *histogram.edges.tolist(), math.inf]
    columns: dict[str, list[Cell]] = {}
    for name, part in histogram.parts().items():
        for heading, cells in _bin_columns(name, part, edges).items():
            columns.setdefault(heading, []).extend(cells)
    return Table(f"histogram_{histogram.name}", f"{histogram.name}: entries and yields", columns)


def _bin_columns(name: str, part: SampleHistogram, edges: list[Cell]) -> dict[str, list[Cell]]:
    size = len(edges) - 1
    return {
        "Sample": [name] * size,
        "Role": [part.role] * size,
        "From": edges[:-1],
        "To": edges[1:],
        "Entries": [part.underflow, *part.entries.tolist(), part.overflow],
        "Yield": part.yields_with_flow.tolist(),
        "Variance": part.variances.tolist(),
        "Unit": [part.unit] * size,
    }


@tables_of.register
def histograms_tables(histograms: Histograms) -> list[Table]:
    """A line for each histogram, with the entries of all samples together."""
    rows: list[Cells] = []
    for name, histogram in histograms.items():
        samples = histogram.samples.values()
        rows.append(
            {
                "Histogram": name,
                "Of": histogram.x_label,
                "Selection": histogram.selection or "none",
                "Bins": len(histogram.edges) - 1,
                "From": float(histogram.edges[0]),
                "To": float(histogram.edges[-1]),
                "Entries": sum(int(sample.entries.sum()) for sample in samples),
                "Underflow": sum(sample.underflow for sample in samples),
                "Overflow": sum(sample.overflow for sample in samples),
            }
        )
    return [Table.of("histograms", "Histograms", rows)]


@data_tables_of.register
def _histogram_data(histogram: Histogram) -> DataTables:
    return {"histograms": partial(histogram_bins, histogram), "histogram_yields": partial(_yields_table, histogram)}


@data_tables_of.register
def _histograms_data(histograms: Histograms) -> DataTables:
    return gathered(({"Histogram": name}, _histogram_data(histogram)) for name, histogram in histograms.items())
