"""The histograms' part of a report."""

from triggerstudy.display.section import Figure, Section, figures_for, sections_of
from triggerstudy.display.views import spans_wide_range
from triggerstudy.measurements.histograms.plots import has_comparable_yields
from triggerstudy.measurements.histograms.result import Histogram, Histograms
from triggerstudy.measurements.histograms.tables import histogram_bins, histogram_tables, histograms_tables


@sections_of.register
def _histograms_sections(histograms: Histograms) -> list[Section]:
    sections = []
    asked = histograms.asked_for()
    if asked:
        figures = []
        for name, histogram in asked.items():
            kinds = [_main_kind(histogram)]
            if len(histogram.parts()) > 1 and "shapes" not in kinds:
                kinds.append("shapes")
            figures += figures_for(f"histogram_{name}", histogram, *kinds)
        details = [table for histogram in asked.values() for table in histogram_tables(histogram)]
        data = [histogram_bins(histogram) for histogram in asked.values()]
        sections.append(Section("Histograms", histograms_tables(asked), figures, details, data))

    unasked = [histogram for histogram in histograms.values() if histogram.is_unasked]
    if unasked:
        figures = [Figure(f"{each.name}_n_minus_one", each, _main_kind(each)) for each in unasked]
        data = [histogram_bins(histogram) for histogram in unasked]
        sections.append(Section("N−1: each cut's variable, with the other cuts applied", figures=figures, data=data))
    return sections


def _main_kind(histogram: Histogram) -> str:
    if not has_comparable_yields(histogram):
        return "shapes"
    largest = histogram.background or histogram.signal or histogram.data
    return "log" if largest is not None and spans_wide_range(largest.value) else "yields"
