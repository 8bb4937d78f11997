"""The turn-ons' part of a report."""

from dataclasses import replace

from triggerstudy.display.section import Answer, Figure, Section, answers_of, figures_for, sections_of
from triggerstudy.display.shown import excerpt_of
from triggerstudy.measurements.turn_ons.result import TurnOn, TurnOns
from triggerstudy.measurements.turn_ons.tables import bin_tables, fit_cells, turn_ons_tables


@answers_of.register
def _turn_ons_answers(turn_ons: TurnOns) -> list[Answer]:
    answers = []
    for name, turn_on in turn_ons.items():
        for sample, binned in turn_on.samples.items():
            if binned.fit and not binned.fit.failure:
                answers.append(Answer(f"{name} in {sample}", fit_cells(binned.fit)))
    return answers


@sections_of.register
def _turn_ons_sections(turn_ons: TurnOns) -> list[Section]:
    figures = []
    details = []
    for turn_on in turn_ons.values():
        figures += _curves(turn_on) if turn_on.y_edges is None else _maps(turn_on)
        details += bin_tables(turn_on)
    return [Section("Turn-ons", turn_ons_tables(turn_ons), figures, details)]


def _curves(turn_on: TurnOn) -> list[Figure]:
    """The plots of a turn-on in one variable."""
    drawn = [excerpt_of(turn_on, replace(turn_on, regions={}))]
    # The overlay of regions has no room for several thresholds or for a ratio.
    if turn_on.thresholds or turn_on.ratio:
        drawn += turn_on.regions.values()
    figures = []
    for each in drawn:
        figures += figures_for(f"turn_on_{each.name}", each, "efficiency", "scaling")
    if turn_on.regions and not turn_on.thresholds:
        figures += figures_for(f"turn_on_{turn_on.name}", turn_on, "regions")
    return figures


def _maps(turn_on: TurnOn) -> list[Figure]:
    """The plots of a turn-on in two variables: one for each sample, and one for the scale factors."""
    maps = []
    ratio_maps = []
    for variant in turn_on.variants().values():
        for sample, binned in variant.samples.items():
            one_sample = excerpt_of(variant, replace(variant, samples={sample: binned}, regions={}))
            maps += figures_for(f"turn_on_{variant.name}_{sample}", one_sample, "map")
        if variant.ratio:
            ratio_maps += figures_for(f"turn_on_{variant.name}", variant, "ratio_map")
    return maps + ratio_maps
