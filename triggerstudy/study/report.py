"""What a report holds, and in which order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from triggerstudy.display.numbers import Quantity
from triggerstudy.display.outputs import write_extras
from triggerstudy.display.section import Figure, Layout, Section, figures_for, layout_of
from triggerstudy.display.shown import Shown, tables_of
from triggerstudy.display.staging import Staging
from triggerstudy.display.table import Cell, filled
from triggerstudy.measurements.curves.result import Curves, same_score
from triggerstudy.measurements.curves.tables import curve_points
from triggerstudy.measurements.cuts.result import VIEWS
from triggerstudy.measurements.cuts.tables import cut_table
from triggerstudy.measurements.menus.comparison import COMPARED, Comparison
from triggerstudy.measurements.menus.result import Menu
from triggerstudy.measurements.menus.tables import path_figures, signal_table
from triggerstudy.measurements.shared.cells import LABELS, cells, cost_and_gain, quantity
from triggerstudy.measurements.shared.tables import by_sample
from triggerstudy.measurements.turn_ons.exports import export
from triggerstudy.measurements.turn_ons.result import TurnOn
from triggerstudy.study.results import Results

_CURVES_TOGETHER = 10
_MOST_RATE_CURVES = 24


def _subset(owner: Shown, curves: Any) -> Curves:
    subset = Curves(curves)
    subset.style = owner.style
    return subset


@layout_of.register
def _(results: Results) -> Layout:
    answers, sections = {}, []
    if cuts := results.cuts:
        answers["All cuts together"] = cells(cuts.selection)
        details = [
            cut_table(cuts, view, further)
            for further in (False, True)
            for view in VIEWS
            if further or view in VIEWS[2:] or (len(cuts) == 1 and view == "alone")
        ]
        details.append(
            by_sample(
                "cuts_by_sample", "Cutflow by sample", "Cut", {name: cut.cumulative for name, cut in cuts.items()}
            )
        )
        sections.append(Section("Cuts", tables_of(cuts), figures_for("", cuts, "cutflow", "confusion"), details))
    if scans := results.scans:
        items, figures = list(scans.items()), []
        for start in range(0, len(items), _CURVES_TOGETHER):
            page = _subset(scans, items[start : start + _CURVES_TOGETHER])
            figures += figures_for(
                f"curves_{start // _CURVES_TOGETHER + 1}" * bool(start), page, "roc", "rejection", "purity", "rate"
            )
        points = [curve_points(curve, f"curve_{name}") for name, curve in items]
        sections.append(Section("Curves", tables_of(scans), figures, data=points))
        each = [figure for name, curve in items for figure in figures_for(name, curve, "distribution", "thresholds")]
        sections.append(Section("Variables", figures=each))
        if not cuts:
            answers["Area under the ROC curve"] = {name: Quantity(curve.auc) for name, curve in items[:6]}
    answers |= {f"Menu {name}": cost_and_gain(menu.total) for name, menu in results.menus.items()}
    if len(results.menus) > 1:
        sections += layout_of(results.compare()).sections
    sections += map(_menu_section, results.menus.values())
    for name, turn_on in results.turn_ons.items():
        fits = {
            sample: binned.fit for sample, binned in turn_on.samples.items() if binned.fit and not binned.fit.failure
        }
        for sample, fit in fits.items() if not cuts and not results.menus else ():
            answers[f"{name} in {sample}"] = {
                "Plateau": Quantity(fit.plateau, "%"),
                "x50": Quantity(fit.x50),
                "x95": Quantity(fit.x95),
            }
    if turn_ons := results.turn_ons:
        figures = [figure for turn_on in turn_ons.values() for figure in _turn_on_figures(turn_on)]
        details = [
            table for turn_on in turn_ons.values() for table in tables_of(turn_on) if table.name.startswith("turn_on_")
        ]
        sections.append(Section("Turn-ons", tables_of(turn_ons), figures, details))
    return Layout(results.title or "Trigger study", answers, [*sections, Section("Inputs", tables_of(results.samples))])


def _menu_section(menu: Menu) -> Section:
    prefix = f"menu_{menu.name}"
    figures = figures_for(prefix, menu, "rates", "overlaps")
    curves = {name: path.curve for name, path in menu.paths.items() if path.curve}
    for names in same_score(curves)[:_MOST_RATE_CURVES]:
        figures += figures_for(
            f"{prefix}_{names[0]}", _subset(menu, ((name, curves[name]) for name in names)), "rate_vs_threshold"
        )
    figures += [Figure(f"{prefix}_rate_vs_{name}", profile, "profile") for name, profile in menu.rate_vs.items()]
    profiles = [
        replace(tables_of(profile)[0], name=f"{prefix}_rate_vs_{name}") for name, profile in menu.rate_vs.items()
    ]
    rows = {"(whole menu)": menu.total, **menu.paths}
    details = filled(
        path_figures(menu),
        signal_table(menu),
        by_sample(f"{prefix}_by_sample", f"{menu.name} by sample", "Path", rows),
        *profiles,
    )
    return Section(
        f"Menu {menu.name}",
        tables_of(menu),
        figures,
        details,
        [replace(tables_of(menu.overlaps)[0], name=f"{prefix}_overlaps")],
    )


def _turn_on_figures(turn_on: TurnOn) -> list[Figure]:
    def part(source: TurnOn, **changes: Any) -> TurnOn:
        found = replace(source, **changes)
        object.__setattr__(found, "style", source.style)
        return found

    if turn_on.y_edges is not None:
        variants = turn_on.variants().values()
        maps = [
            (f"{v.name}_{key}", part(v, samples={key: binned}, regions={}))
            for v in variants
            for key, binned in v.samples.items()
        ]
        figures = [Figure(f"turn_on_{name}_map", each, "map") for name, each in maps]
        return figures + [Figure(f"turn_on_{v.name}_ratio_map", v, "ratio_map") for v in variants if v.ratio]
    families = [part(turn_on, regions={}), *turn_on.regions.values()]
    overlay = (
        figures_for(f"turn_on_{turn_on.name}", turn_on, "regions") if turn_on.regions and not turn_on.thresholds else []
    )
    own = families if turn_on.thresholds or turn_on.ratio else families[:1]
    return [
        figure for each in own for figure in figures_for(f"turn_on_{each.name}", each, "efficiency", "scaling")
    ] + overlay


@layout_of.register
def _(comparison: Comparison) -> Layout:
    answers: dict[str, dict[str, Cell]] = {
        f"From {comparison.reference} to {name}": {
            LABELS[f]: quantity(f, getattr(each.change, f), change=True) for f in COMPARED
        }
        for name, each in comparison.differences.items()
    }
    figures = figures_for("comparison", comparison, "rate", "roc", "purity", "paths")
    return Layout("Comparison", answers, [Section("Comparison", tables_of(comparison), figures)])


@write_extras.register
def _write_exports(results: Results, staging: Staging, folder: Path) -> None:
    if results.turn_ons:
        export(results, staging)
