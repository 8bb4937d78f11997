"""From the sums in a histogram's bins to each sample's yields, and each role's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from triggerstudy.measurements.histograms.result import SampleHistogram
from triggerstudy.stats import intervals
from triggerstudy.stats.estimate import Band
from triggerstudy.stats.intervals import Interval, Method
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.sums import Sums, total_of

_BINS = slice(1, -1)  # between the underflow and the overflow


def contents_of(binned: Sequence[Sums], population: Population) -> dict[str, Any]:
    """The fields of a `Histogram` that follow from each stratum's sums, which include the underflow and overflow."""
    strata = population.strata
    parts = [_part(sums, stratum, stratum.role, population.method) for sums, stratum in zip(binned, strata)]
    samples = {}
    for name, members in population.by_sample().items():
        if len(members) == 1:
            samples[name] = parts[members[0]]
            continue
        signal, background = members
        whole = _part(total_of([binned[signal], binned[background]]), strata[signal], "labelled", population.method)
        samples[name] = replace(whole, signal=parts[signal], background=parts[background])

    contents: dict[str, Any] = {"samples": samples}
    for role in ("signal", "background", "data"):
        contents[role] = total_band([parts[number].yield_ for number in population.members(role)])
    return contents


def _part(sums: Sums, stratum: Stratum, role: str, method: Method) -> SampleHistogram:
    whole = stratum.whole
    typical_weight = whole.w2 / whole.w if whole.w > 0 else 0.0
    found = intervals.poisson(sums[_BINS], typical_weight, method).scaled(stratum.scale)
    normalised = stratum.normalised(sums)
    entries = np.rint(sums.n).astype(int)
    return SampleHistogram(
        role=role,
        unit=stratum.unit,
        entries=entries[_BINS],
        underflow=int(entries[0]),
        overflow=int(entries[-1]),
        yield_=Band(*found),
        underflow_yield=float(normalised.w[0]),
        overflow_yield=float(normalised.w[-1]),
        variances=normalised.w2x2,
    )


def total_band(bands: Sequence[Band]) -> Band | None:
    """The sum of independent yields, with its statistical interval."""
    if not bands:
        return None
    return Band(*intervals.total_of([Interval(band.value, band.low, band.high) for band in bands]))
