"""Tables of turn-ons."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, product

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.turn_ons.result import TurnOn, TurnOns


def _fit_rows(turn_on: TurnOn) -> Iterator[Cells]:
    for variant in turn_on.variants().values():
        for sample, binned in variant.samples.items():
            found: Cells = {
                "Turn-on": variant.name,
                "Sample": sample,
                "Passed": sum(binned.passed),
                "Total": sum(binned.total),
            }
            if (fit := binned.fit) and not fit.failure:
                found |= {"Plateau": Quantity(fit.plateau, "%"), "x50": Quantity(fit.x50), "x95": Quantity(fit.x95)}
                found |= {"Fit": f"{fit.model}, p = {fit.p_value:.2g}" if fit.degrees_of_freedom else fit.model}
            yield found | ({"Fit": fit.failure} if fit and fit.failure else {})


def turn_ons_tables(turn_ons: Mapping[str, TurnOn]) -> list[Table]:
    lines: list[Cells] = [
        {
            "Turn-on": family.name,
            "Sample": sample,
            "Point": point,
            "Slope": float(f"{line.slope:.4g}"),
            "Offset": float(f"{line.offset:.4g}"),
        }
        for turn_on in turn_ons.values()
        for family in (turn_on, *turn_on.regions.values())
        for sample, found in family.scaling.items()
        for point, line in found.items()
    ]
    return filled(
        Table.of("turn_ons", "Turn-ons", (row for turn_on in turn_ons.values() for row in _fit_rows(turn_on))),
        Table.of("scaling", "Scaling: offline value = slope × threshold + offset", lines),
    )


def turn_on_tables(turn_on: TurnOn) -> list[Table]:
    y_bins = [(None, None)] if turn_on.y_edges is None else pairwise(turn_on.y_edges.tolist())
    bins = [
        dict(zip(("From", "To", "y from", "y to"), x + y)) for x, y in product(pairwise(turn_on.edges.tolist()), y_bins)
    ]
    rows: list[Cells] = []
    ratios: list[Cells] = []
    for (region, threshold), variant in turn_on.variants().items():
        labels = {"Region": region or "(all)" * bool(turn_on.regions), "Threshold": threshold}
        for sample, binned in variant.samples.items():
            for edges, passed, total, efficiency in zip(bins, binned.passed, binned.total, binned.efficiency):
                rows.append(
                    {
                        "Sample": sample,
                        **labels,
                        **edges,
                        "Passed": passed,
                        "Total": total,
                        "Efficiency": Quantity(efficiency, "%"),
                    }
                )
        if ratio := variant.ratio:
            ratios += [
                {**labels, **edges, f"{ratio.numerator} / {ratio.denominator}": Quantity(value)}
                for edges, value in zip(bins, ratio.values)
            ]
    return filled(
        Table.of(f"turn_on_{turn_on.name}", f"{turn_on.name} against {turn_on.x_label}", rows),
        Table.of(f"turn_on_{turn_on.name}_ratio", f"Scale factors of {turn_on.name}", ratios),
        *turn_ons_tables({turn_on.name: turn_on}),
    )


tables_of.register(TurnOn, turn_on_tables)
tables_of.register(TurnOns, turn_ons_tables)
