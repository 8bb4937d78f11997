"""Tables of menus, and of their comparison."""

from itertools import pairwise

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cell, Cells, Table, filled
from triggerstudy.measurements.curves.tables import working_points
from triggerstudy.measurements.menus.comparison import COMPARED, Comparison
from triggerstudy.measurements.menus.result import Menu, Menus, Overlaps, PathResult, RateProfile, Share
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain, quantity
from triggerstudy.measurements.shared.performance import Performance


def menus_tables(menus: Menus) -> list[Table]:
    rows = ({"Menu": name, "Paths": len(menu.paths), **cost_and_gain(menu.total)} for name, menu in menus.items())
    return [Table.of("menus", "Menus", rows)]


def _beside(row: Performance) -> tuple[str, ...]:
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
    found: Cells = {"Prescale": share.prescale} if isinstance(share, PathResult) else {}
    found |= {"Rate": quantity("rate", share.rate), "Pure rate": quantity("rate", share.pure_rate)}
    found |= {"Proportional rate": quantity("rate", share.proportional_rate), **cells(share, ("efficiency",))}
    return found | {"Efficiency only it brings": Quantity(share.pure_efficiency, "%"), **cells(share, _beside(share))}


def menu_tables(menu: Menu) -> list[Table]:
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


def overlap_tables(overlaps: Overlaps) -> list[Table]:
    columns: dict[str, list[Cell]] = {"(path)": list(overlaps.paths)}
    if overlaps.both:
        columns |= dict(zip(overlaps.paths, overlaps.both.value.tolist()))
    unit = " in Hz" * (overlaps.quantity == "rate")
    return [Table("overlaps", f"{LABELS[overlaps.quantity]}{unit} of the events that both paths accept", columns)]


def rate_profile_tables(profile: RateProfile) -> list[Table]:
    bands = {name: band for name, band in {"(whole menu)": profile.total, **profile.paths}.items() if band}
    rows = (
        {"From": low, "To": high, **{name: quantity(profile.quantity, band[i]) for name, band in bands.items()}}
        for i, (low, high) in enumerate(pairwise(profile.edges.tolist()))
    )
    return [Table.of(f"rate_vs_{profile.x_label}", f"{LABELS[profile.quantity]} against {profile.x_label}", rows)]


def comparison_tables(comparison: Comparison) -> list[Table]:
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
            ({"Selection": name, **cost_and_gain(each.total)} for name, each in comparison.entrants.items()),
        ),
        Table.of("comparison_changes", f"Changes from {comparison.reference}", changes, [note]),
        Table.of(
            "comparison_samples", f"Changes from {comparison.reference}, by sample", samples, [note] * (not changes)
        ),
        Table.of("comparison_definitions", f"What differs from {comparison.reference}", parts),
    )


tables_of.register(Menu, menu_tables)
tables_of.register(Menus, menus_tables)
tables_of.register(Overlaps, overlap_tables)
tables_of.register(RateProfile, rate_profile_tables)


tables_of.register(Comparison, comparison_tables)
