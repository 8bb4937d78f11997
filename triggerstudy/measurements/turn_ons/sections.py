"""The turn-ons' part of a report."""

from dataclasses import replace

from triggerstudy.display.section import Answer, Figure, Section, answers_of, figures_for, sections_of
from triggerstudy.display.shown import excerpt_of
from triggerstudy.measurements.turn_ons.result import TurnOn, TurnOns
from triggerstudy.measurements.turn_ons.tables import bin_tables, fit_cells, turn_ons_tables

_MOST_PEAK_PLOTS = 60  # of one turn-on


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
    peaks = []
    details = []
    for turn_on in turn_ons.values():
        figures += _curves(turn_on) if turn_on.y_edges is None else _maps(turn_on)
        peaks += _peaks(turn_on)
        details += bin_tables(turn_on)
    sections = [Section("Turn-ons", turn_ons_tables(turn_ons), figures, details)]
    if peaks:
        sections.append(Section("Mass peaks of the turn-ons", figures=peaks))
    return sections


def _peaks(turn_on: TurnOn) -> list[Figure]:
    """A plot for each bin that has entries, with those of data first."""
    of_data: list[Figure] = []
    of_simulation: list[Figure] = []
    for variant in turn_on.variants().values():
        for sample, binned in variant.samples.items():
            own = of_data if binned.role == "data" else of_simulation
            for number, peak in enumerate(binned.peaks):
                if peak.has_entries:
                    own += figures_for(f"turn_on_{variant.name}_{sample}_bin_{number}", peak, "peak")
    figures = of_data + of_simulation
    shown = figures[:_MOST_PEAK_PLOTS]
    if len(shown) < len(figures):
        caption = f"The first {len(shown)} of {len(figures)} bins. In Python, samples[...].peaks has them all."
        shown[0] = replace(shown[0], caption=caption)
    return shown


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
