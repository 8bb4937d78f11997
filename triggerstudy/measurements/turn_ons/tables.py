"""Tables of turn-ons."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from triggerstudy.display.data_tables import DataTables, gathered, ready_made
from triggerstudy.display.numbers import Marked, Quantity, label_as_number
from triggerstudy.display.shown import data_tables_of, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cells, Table, edge_cells, filled
from triggerstudy.measurements.turn_ons.result import Fit, Peak, TurnOn, TurnOns
from triggerstudy.stats.estimate import Estimate

_COUNTS = ("Passed", "Total")


@tables_of.register(TurnOns)
def turn_ons_tables(turn_ons: Mapping[str, TurnOn]) -> list[Table]:
    """A line for each curve with its fit, and the scaling lines."""
    return filled(_fits_table(turn_ons), _scaling_table(turn_ons))


def _fits_table(turn_ons: Mapping[str, TurnOn]) -> Table:
    rows: list[Cells] = []
    for turn_on in turn_ons.values():
        rows += _fit_rows(turn_on)
    minor: list[str | tuple[str, ...]] = [_COUNTS, "Floor", ("Fit", "p-value")]
    if any("x50" in row for row in rows):
        minor.append("Integrated")
    return Table.of("turn_ons", "Turn-ons", rows).with_priorities(minor=minor)


def _scaling_table(turn_ons: Mapping[str, TurnOn]) -> Table:
    rows: list[Cells] = []
    for turn_on in turn_ons.values():
        rows += _scaling_rows(turn_on)
    return Table.of("scaling", "Scaling: offline value = slope × threshold + offset", rows)


@tables_of.register
def turn_on_tables(turn_on: TurnOn) -> list[Table]:
    """One turn-on bin by bin, and then its fits."""
    return [*bin_tables(turn_on), *turn_ons_tables({turn_on.name: turn_on})]


@summary_of.register(TurnOns)
def _turn_ons_summary(turn_ons: TurnOns) -> Summary:
    return Summary(turn_ons_tables(turn_ons), failed_fits(turn_ons))


@summary_of.register
def _turn_on_summary(turn_on: TurnOn) -> Summary:
    """Its fits are the answer, and so go before its bins."""
    own = {turn_on.name: turn_on}
    return Summary([*turn_ons_tables(own), *bin_tables(turn_on)], failed_fits(own))


def failed_fits(turn_ons: Mapping[str, TurnOn]) -> list[str]:
    """A sentence for each fit that failed, since the column that says so may not be shown."""
    sentences = []
    for turn_on in turn_ons.values():
        for variant in turn_on.variants().values():
            for sample, binned in variant.samples.items():
                if binned.fit and binned.fit.failure:
                    sentences.append(f"{variant.name} in {sample}: {binned.fit.failure}")
    return sentences


@data_tables_of.register
def _turn_ons_data(turn_ons: TurnOns) -> DataTables:
    by_bin = gathered(({"Turn-on": name}, _bins_data(turn_on)) for name, turn_on in turn_ons.items())
    return by_bin | _fits_data(turn_ons)


@data_tables_of.register
def _turn_on_data(turn_on: TurnOn) -> DataTables:
    return _bins_data(turn_on) | _fits_data({turn_on.name: turn_on})


def _bins_data(turn_on: TurnOn) -> DataTables:
    """The two samples of a ratio may differ between turn-ons, so here they are a column and not a heading."""
    scale_factors = []
    for labels, ratio, factor in _scale_factors(turn_on):
        scale_factors.append({**labels, "Ratio": ratio, "Scale factor": factor})
    by_bin = Table.of("turn_ons", "Turn-ons", _efficiency_rows(turn_on))
    return ready_made(filled(by_bin, Table.of("scale_factors", "Scale factors", scale_factors)))


def _fits_data(turn_ons: Mapping[str, TurnOn]) -> DataTables:
    return ready_made(filled(replace(_fits_table(turn_ons), name="fits"), _scaling_table(turn_ons)))


def fit_cells(fit: Fit) -> Cells:
    """The parameters of a fit that has succeeded."""
    return {"Plateau": Quantity(fit.plateau, "%"), "x50": Quantity(fit.x50), "x95": Quantity(fit.x95)}


def _fit_rows(turn_on: TurnOn) -> Iterator[Cells]:
    for variant in turn_on.variants().values():
        for sample, binned in variant.samples.items():
            row: Cells = {"Turn-on": variant.name, "Sample": sample}
            row |= {"Passed": sum(binned.passed), "Total": sum(binned.total)}
            row["Integrated"] = Quantity(binned.integrated, "%")
            fit = binned.fit
            if fit and fit.failure:
                row["Fit"] = fit.failure
            elif fit:
                row |= fit_cells(fit)
                if fit.floor.known:
                    row["Floor"] = Quantity(fit.floor, "%")
                row["Fit"] = fit.model
                if fit.degrees_of_freedom:
                    row["p-value"] = Marked(fit.p_value, None, digits=2)
            yield row


def _scaling_rows(turn_on: TurnOn) -> Iterator[Cells]:
    for family in (turn_on, *turn_on.regions.values()):
        for sample, lines in family.scaling.items():
            for point, line in lines.items():
                yield {
                    "Turn-on": family.name,
                    "Sample": sample,
                    "Point": point,
                    "Slope": _line_cell(line.slope_estimate, line.slope, line.note),
                    "Offset": _line_cell(line.offset_estimate, line.offset, line.note),
                }


def _line_cell(estimate: Estimate, value: float, note: str | None) -> Quantity | Marked:
    """A saved line may have no errors."""
    return Quantity(estimate) if estimate.known else Marked(value, note)


@tables_of.register
def peak_tables(peak: Peak) -> list[Table]:
    """The weight that passes and that fails in each cell of mass."""
    rows = []
    for edges, passing, failing in zip(edge_cells(peak.edges), peak.passing.values, peak.failing.values):
        rows.append({**edges, "Passing": float(passing), "Failing": float(failing)})
    return [Table.of("peak", f"{peak.mass_label}: {', '.join(peak.labels)}", rows)]


def bin_tables(turn_on: TurnOn) -> list[Table]:
    """The efficiency in each bin, and the scale factors if they were asked for."""
    scale_factors = [{**labels, ratio: factor} for labels, ratio, factor in _scale_factors(turn_on)]
    tables = filled(
        Table.of(f"turn_on_{turn_on.name}", f"{turn_on.name} against {turn_on.x_label}", _efficiency_rows(turn_on)),
        Table.of(f"turn_on_{turn_on.name}_ratio", f"Scale factors of {turn_on.name}", scale_factors),
    )
    return [table.with_priorities(is_series=True, minor=[_COUNTS]) for table in tables]


def _efficiency_rows(turn_on: TurnOn) -> Iterator[Cells]:
    bins = _bin_edges(turn_on)
    for (region, threshold), variant in turn_on.variants().items():
        labels = _variant_labels(turn_on, region, threshold)
        for sample, binned in variant.samples.items():
            for number, edges in enumerate(bins):
                figures: Cells = {"Passed": binned.passed[number], "Total": binned.total[number]}
                figures["Efficiency"] = Quantity(binned.efficiency[number], "%")
                if binned.peaks and binned.efficiency[number].known:
                    figures["Of which shape [%]"] = Marked(100 * binned.peaks[number].shape_error, None, digits=2)
                yield {"Sample": sample, **labels, **edges, **figures}


class _ScaleFactor(NamedTuple):
    labels: Cells  # its region, its threshold and its bin
    ratio: str  # as "data / simulation"
    factor: Quantity


def _scale_factors(turn_on: TurnOn) -> Iterator[_ScaleFactor]:
    bins = _bin_edges(turn_on)
    for (region, threshold), variant in turn_on.variants().items():
        if variant.ratio:
            labels = _variant_labels(turn_on, region, threshold)
            ratio = f"{variant.ratio.numerator} / {variant.ratio.denominator}"
            for edges, factor in zip(bins, variant.ratio.values):
                yield _ScaleFactor(labels | edges, ratio, Quantity(factor))


def _variant_labels(turn_on: TurnOn, region: str, threshold: str) -> Cells:
    labels: Cells = {}
    if turn_on.regions:
        labels["Region"] = region or "(all)"
    labels["Threshold"] = label_as_number(threshold)
    return labels


def _bin_edges(turn_on: TurnOn) -> list[Cells]:
    """The edges of each bin. With two variables, bins run through y within x."""
    x_bins = edge_cells(turn_on.edges)
    if turn_on.y_edges is None:
        return x_bins
    y_bins = edge_cells(turn_on.y_edges, "y from", "y to")
    return [x_bin | y_bin for x_bin, y_bin in product(x_bins, y_bins)]
