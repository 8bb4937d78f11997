"""The tables of each kind of result."""

from collections.abc import Iterator, Mapping
from functools import singledispatch
from itertools import pairwise, product
from typing import Any

import numpy as np

from triggerstudy.report.numbers import Quantity
from triggerstudy.report.rows import FURTHER, LABELS, MAIN, cells, confusion_cells, quantity, sample_rows
from triggerstudy.report.table import Cell, Table
from triggerstudy.results.comparison import COMPARED, Comparison
from triggerstudy.results.curves import BANDS, Curve, Curves
from triggerstudy.results.cuts import VIEWS, Cut, Cuts
from triggerstudy.results.listings import Contents, EventList
from triggerstudy.results.menus import Menu, Menus, Overlaps, Path, RateProfile, Share
from triggerstudy.results.optimization import Front, Optimization, Profile
from triggerstudy.results.results import Record, Results
from triggerstudy.results.rows import Row
from triggerstudy.results.samples import Samples
from triggerstudy.results.turn_ons import TurnOn, TurnOns

Cells = dict[str, Cell]
VIEW_TITLES = {
    "cumulative": "Cutflow: each cut with those before it",
    "alone": "Each cut alone",
    "relative": "Each cut among the events that passed those before it",
    "n_minus_one": "N−1: every cut but this one",
}


@singledispatch
def tables_of(result: Any) -> list[Table]:
    """What a result shows of itself. The first is the one that becomes a DataFrame."""
    raise NotImplementedError(type(result))


def filled(*tables: Table) -> list[Table]:
    return [table for table in tables if len(table)]


def _figures(row: Row, name: str, title: str) -> Table:
    return Table.of(
        name,
        title,
        [
            {"Figure": label, "Value": cell}
            for label, cell in cells(row, MAIN + FURTHER).items()
            if isinstance(cell, Quantity) and cell.known
        ],
    )


@tables_of.register
def _(row: Row) -> list[Table]:
    return [_figures(row, "figures", "Figures"), Table.of("samples", "By sample", sample_rows(row))]


@tables_of.register
def _(cut: Cut) -> list[Table]:
    return [Table.of("cut", cut.definition["cut"], [{"View": view, **cells(getattr(cut, view))} for view in VIEWS])]


def cut_table(cuts: Cuts, view: str, further: bool = False) -> Table:
    rows = {name: getattr(cut, view) for name, cut in cuts.items()}
    if further:
        found = ({"Cut": name, **cells(row, FURTHER), **confusion_cells(row)} for name, row in rows.items())
        return Table.of(f"cuts_{view}_further", f"{VIEW_TITLES[view]} (further figures)", found)
    return Table.of(f"cuts_{view}", VIEW_TITLES[view], ({"Cut": name, **cells(row)} for name, row in rows.items()))


def by_sample(name: str, title: str, label: str, rows: Mapping[str, Row]) -> Table:
    return Table.of(name, title, ({label: key, **each} for key, row in rows.items() for each in sample_rows(row)))


@tables_of.register
def _(cuts: Cuts) -> list[Table]:
    return [cut_table(cuts, "cumulative"), *([cut_table(cuts, "alone")] if len(cuts) > 1 else [])]


def _test(curve: Curve, threshold: float) -> str:
    # In full: rounded, it could fall on the other side of many equal values.
    return f"{curve.variable} {curve.operator} {threshold!r}".removesuffix(".0")


def working_points(curves: Mapping[str, Curve], name: str = "working_points", label: str = "Curve") -> Table:
    rows: list[Cells] = [
        {
            label: key,
            "Asked for": wish,
            "Threshold": _test(curve, point.threshold) if point else "none meets it",
            **(_menu_figures(point.row) if point else {}),
        }
        for key, curve in curves.items()
        for wish, point in curve.working_points.items()
    ]
    return Table.of(name, "Working points", rows)


def _curve_summary(curves: Mapping[str, Curve]) -> list[Table]:
    def summary(name: str, curve: Curve) -> Cells:
        found: Cells = {"Curve": name, "AUC": Quantity(curve.auc)}
        if best := curve.best_f1:
            found |= {"Best F1 at": _test(curve, best.threshold), **cells(best.row, ("f1", "efficiency", "purity"))}
        return found

    table = Table.of("curves", "Curves, each taken alone", (summary(*item) for item in curves.items()))
    return [table, *filled(working_points(curves))]


@tables_of.register
def _(curves: Curves) -> list[Table]:
    return _curve_summary(curves)


def curve_points(curve: Curve, name: str = "curve") -> Table:
    bands = {figure: band for figure in BANDS if (band := getattr(curve, figure))}
    columns: dict[str, list[Cell]] = {"Threshold": curve.thresholds.tolist()}
    columns |= {LABELS[f]: [quantity(f, band[i]) for i in range(len(curve.thresholds))] for f, band in bands.items()}
    return Table(name, f"{curve.name}: {curve.variable} {curve.operator} threshold", columns)


@tables_of.register
def _(curve: Curve) -> list[Table]:
    return _curve_summary({curve.name: curve})


def _menu_figures(row: Row) -> Cells:
    return cells(row, ("rate", "efficiency", "rejection_factor", "purity"))


@tables_of.register
def _(menus: Menus) -> list[Table]:
    rows = ({"Menu": name, "Paths": len(menu.paths), **_menu_figures(menu.total)} for name, menu in menus.items())
    return [Table.of("menus", "Menus", rows)]


def _beside(row: Row) -> tuple[str, ...]:
    """A rate already tells what is rejected; the rest of a path's figures have a table of their own."""
    return () if row.rate.known else ("rejection_factor", "purity")


def path_figures(menu: Menu) -> Table:
    rows = {
        **menu.paths,
        **{f"(group {name})": group for name, group in menu.groups.items()},
        "(whole menu)": menu.total,
    }
    found = ({"Path": name, **cells(row)} for name, row in rows.items())
    return Table.of(f"menu_{menu.name}_figures", f"Rejection and purity of {menu.name}", found)


def _share(share: Share) -> Cells:
    found: Cells = {"Prescale": share.prescale} if isinstance(share, Path) else {}
    found |= {"Rate": quantity("rate", share.rate), "Pure rate": quantity("rate", share.pure_rate)}
    found |= {"Proportional rate": quantity("rate", share.proportional_rate), **cells(share, ("efficiency",))}
    return found | {"Efficiency only it brings": Quantity(share.pure_efficiency, "%"), **cells(share, _beside(share))}


@tables_of.register
def _(menu: Menu) -> list[Table]:
    paths = [{"Path": name, **_share(path)} for name, path in menu.paths.items()]
    if all(path.prescale == 1 for path in menu.paths.values()):
        paths = [{key: cell for key, cell in row.items() if key != "Prescale"} for row in paths]
    groups = ({"Group": name, **_share(group)} for name, group in menu.groups.items())
    return filled(
        Table.of(
            f"menu_{menu.name}",
            f"Menu {menu.name}",
            [*paths, {"Path": "(whole menu)", **cells(menu.total, ("rate", "efficiency", *_beside(menu.total)))}],
        ),
        Table.of(f"menu_{menu.name}_groups", f"Groups of {menu.name}", groups),
        working_points(
            {name: path.curve for name, path in menu.paths.items() if path.curve},
            f"menu_{menu.name}_thresholds",
            "Path",
        ),
    )


def signal_table(menu: Menu) -> Table:
    rows: list[Cells] = [
        {
            "Path": name,
            "Signal": signal,
            "Efficiency": Quantity((path.samples[signal].signal or path.samples[signal]).efficiency, "%"),
            "Efficiency only it brings": Quantity(pure, "%"),
        }
        for name, path in {**menu.paths, **{f"(group {key})": group for key, group in menu.groups.items()}}.items()
        for signal, pure in path.pure_efficiencies.items()
    ]
    return Table.of(f"menu_{menu.name}_signals", f"Efficiency of {menu.name} for each signal", rows)


@tables_of.register
def _(overlaps: Overlaps) -> list[Table]:
    columns: dict[str, list[Cell]] = {"(path)": list(overlaps.paths)}
    if overlaps.both:
        columns |= dict(zip(overlaps.paths, overlaps.both.value.tolist()))
    unit = " in Hz" * (overlaps.quantity == "rate")
    return [Table("overlaps", f"{LABELS[overlaps.quantity]}{unit} of the events that both paths accept", columns)]


@tables_of.register
def _(profile: RateProfile) -> list[Table]:
    bands = {name: band for name, band in {"(whole menu)": profile.total, **profile.paths}.items() if band}
    rows = (
        {"From": low, "To": high, **{name: quantity(profile.quantity, band[i]) for name, band in bands.items()}}
        for i, (low, high) in enumerate(pairwise(profile.edges.tolist()))
    )
    return [Table.of(f"rate_vs_{profile.x_label}", f"{LABELS[profile.quantity]} against {profile.x_label}", rows)]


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


def _turn_on_summary(turn_ons: Mapping[str, TurnOn]) -> list[Table]:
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


@tables_of.register
def _(turn_ons: TurnOns) -> list[Table]:
    return _turn_on_summary(turn_ons)


@tables_of.register
def _(turn_on: TurnOn) -> list[Table]:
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
        *_turn_on_summary({turn_on.name: turn_on}),
    )


@tables_of.register
def _(samples: Samples) -> list[Table]:
    rows: Iterator[Cells] = (
        {
            "Sample": name,
            "Role": s.role,
            "Files": len(s.files),
            "Events": s.events,
            "Counted": s.selected,
            "Normalisation": s.normalisation,
        }
        for name, s in samples.items()
    )
    return [Table.of("samples", "Samples", rows)]


def method_note(record: Record) -> str:
    statistics = record.statistics
    name = statistics.interval.replace("_", "–").title()
    return f"Intervals: {name}, {100 * statistics.confidence:.4g} %, from the samples' statistics alone."


def _inputs(record: Record) -> Table:
    (samples,) = tables_of(record.samples)
    return Table(samples.name, samples.title, samples.columns, [*record.notes, method_note(record)])


@tables_of.register
def _(results: Results) -> list[Table]:
    tables = [table for part in (results.cuts, results.scans, results.menus) if part for table in tables_of(part)]
    tables += [table for menu in results.menus.values() for table in tables_of(menu)]
    tables += tables_of(results.compare())[1:2] if len(results.menus) > 1 else []
    return [*(table for table in tables if len(table.columns) > 1), *tables_of(results.turn_ons), _inputs(results)]


@tables_of.register
def _(comparison: Comparison) -> list[Table]:
    changes: list[Cells] = []
    samples: list[Cells] = []
    parts: list[Cells] = []
    for name, difference in comparison.differences.items():
        change = difference.change
        for figure in (figure for figure in COMPARED if getattr(change, figure).known):
            sides = {
                label: quantity(figure, side[figure])
                for label, side in (("Gained", change.gained), ("Lost", change.lost))
                if side
            }
            changes.append(
                {
                    "Compared": name,
                    "Figure": LABELS[figure],
                    "Change": quantity(figure, getattr(change, figure), True),
                    **sides,
                }
            )
        samples += [
            {
                "Compared": name,
                "Sample": key,
                "Events gained": s.gained,
                "Events lost": s.lost,
                "Change in efficiency": Quantity(s.efficiency, "%", True),
            }
            for key, s in change.samples.items()
        ]
        described = dict.fromkeys(difference.added, "added") | dict.fromkeys(difference.removed, "removed")
        described |= {part: "; ".join(found) for part, found in difference.changed.items()}
        parts += [{"Compared": name, "Path or cut": part, "Change": text} for part, text in described.items()]
    paired = all(difference.change.paired for difference in comparison.differences.values())
    note = (
        "Errors are paired: both saw the same events."
        if paired
        else (
            "Errors are unpaired, because these are separate runs. If they read the same events, the errors are too "
            "large: put the menus in one study."
        )
    )
    return filled(
        Table.of(
            "comparison",
            "Side by side",
            ({"Selection": name, **_menu_figures(each.total)} for name, each in comparison.entrants.items()),
        ),
        Table.of("comparison_changes", f"Changes from {comparison.reference}", changes, [note]),
        Table.of(
            "comparison_samples", f"Changes from {comparison.reference}, by sample", samples, [note] * (not changes)
        ),
        Table.of("comparison_definitions", f"What differs from {comparison.reference}", parts),
    )


@tables_of.register
def _(front: Front) -> list[Table]:
    figures = ("efficiency", "rejection_factor", "purity", "rate")
    rows = (
        {"Point": i, "Goal": float(f"{point.goal:.4g}"), **cells(point.test, figures), **point.parameters}
        for i, point in enumerate(front.points, 1)
    )
    return [Table.of("front", f"The best {front.goal} for each background, on the test half", rows)]


@tables_of.register
def _(profile: Profile) -> list[Table]:
    holds: list[Cell] = list(np.where(profile.feasible, "yes", "no").tolist())
    columns = {
        profile.parameter: profile.values.tolist(),
        "Training half": profile.train.tolist(),
        "Test half": profile.test.tolist(),
        "Feasible": holds,
    }
    return [Table(f"profile_{profile.parameter}", f"{profile.goal} along {profile.parameter}", columns)]


def search_note(result: Optimization) -> str:
    if result.exhaustive:
        return f"The search was exhaustive, over {result.grid_points:,.0f} points."
    return f"The search was local, not exhaustive: the grid has {result.grid_points:.2g} points."


@tables_of.register
def _(result: Optimization) -> list[Table]:
    parameters = (
        {"Parameter": name, "Start": result.start_parameters.get(name), "Best": best}
        for name, best in result.parameters.items()
    )
    stages = {"start": "Start, test half", "test": "Best, test half", "train": "Best, training half"}
    figures = (
        {
            "Point": label,
            "Goal": float(f"{result.goal_values[key]:.4g}"),
            **cells(getattr(result, key), ("efficiency", "rejection_factor", "purity", "rate")),
        }
        for key, label in stages.items()
    )
    rates: Iterator[Cells] = (
        {
            "Path": name,
            "Rate at the start": quantity("rate", r["start"]),
            "Rate at the best": quantity("rate", r["test"]),
        }
        for name, r in result.path_rates.items()
    )
    limits = f", subject to {' and '.join(result.constraints)}" * bool(result.constraints)
    tables = filled(
        Table.of("parameters", "Parameters", parameters),
        Table.of("cuts_found", "Cuts found", ({"Variable": name, "Cut": cut} for name, cut in result.cuts.items())),
        Table.of(
            "optimum",
            f"Maximising {result.goal}{limits}",
            figures,
            ["Quote the test half: the choice was made on the other.", search_note(result)],
        ),
        Table.of("path_rates", "Paths, on the test half", rates),
    )
    return [*(table for table in tables if len(table.columns) > 1), _inputs(result)]


@tables_of.register
def _(events: EventList) -> list[Table]:
    title = f"{len(events):,} events on which {events.first} and {events.second} disagree"
    return [
        Table(
            "disagreements",
            title,
            {key: column for key, column in events.columns.items() if not column or any(c is not None for c in column)},
        )
    ]


@tables_of.register
def _(contents: Contents) -> list[Table]:
    tables = [
        Table.of(
            "trees",
            contents.file,
            ({"Tree": t.name, "Entries": t.entries, "Branches": t.branches} for t in contents.trees),
        )
    ]
    for tree in contents.trees:
        tables += filled(
            Table.of(
                tree.name,
                f"Tree {tree.name}",
                ({"Name": g.name, "Kind": g.kind, "Holds": g.summary(contents.everything)} for g in tree.groups),
            )
        )
    return tables
