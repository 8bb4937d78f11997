"""A histogram's entries and yields in each sample."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainValidator

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.display.shown import Named, Shown, excerpt_of
from triggerstudy.stats.estimate import Band, Real, Reals

Counts = Annotated[Array, PlainValidator(lambda values: np.array(values, int))]
DECIDING_VALUE = " (the value that decides)"  # ends the label of a cut's score, such as the highest of a list


@dataclass(frozen=True)
class SampleHistogram(ComparedByContent):
    """One sample's part of a histogram.

    Attributes:
        role: "signal", "background", "data", or "labelled" for a sample with `is_signal`.
        unit: That of the yields: "events", "Hz", or "" for plain sums of weights.
        entries: The number of entries in each bin, without weights.
        underflow: The number below the first bin.
        overflow: The number past the last bin.
        yield_: The normalised sum of weights in each bin, with its Poisson interval. In JSON it is `yield`.
        underflow_yield: The same sum below the first bin.
        overflow_yield: The same sum past the last bin.
        variances: Those of the yields: in the underflow, in each bin, and in the overflow. They are the sums of the
            squared weights, where the entries of one event in one bin count as one.
        signal: The same for the signal of a labelled sample.
        background: The same for the rest of a labelled sample.
    """

    role: str
    unit: str
    entries: Counts
    underflow: int
    overflow: int
    yield_: Annotated[Band, Field(alias="yield")]
    underflow_yield: Real
    overflow_yield: Real
    variances: Reals
    signal: "SampleHistogram | None" = None
    background: "SampleHistogram | None" = None

    @property
    def yields_with_flow(self) -> Array:
        """The yields in the underflow, in each bin, and in the overflow."""
        return np.hstack([self.underflow_yield, self.yield_.value, self.overflow_yield])


@dataclass(frozen=True)
class CutEdge:
    """Where a cut divides a histogram: it keeps the values for which `x operator threshold` holds.

    `edge` is the bin edge between what is kept and what is not. It is the threshold itself, except between integers.
    It is None where there is no such edge: far from all the values, or in bins that the study gives.
    """

    operator: str
    threshold: Real
    edge: float | None = None


@dataclass(frozen=True, repr=False)
class Histogram(Shown):
    """The distribution of one expression. Its plots are "yields", "log" and "shapes".

    Attributes:
        name: Its name in the study, or that of its cut.
        x_label: The axis's label.
        selection: What its entries have passed, in words; empty for nothing.
        edges: Those of the bins. A bin holds its lower edge, and not its upper.
        samples: Each sample's entries and yields.
        signal: The yields of all the signal together, or None if there is none.
        background: The same for the background.
        data: The same for the data.
        cut_edges: The thresholds of the cut of the same name, if this is its variable.
        is_unasked: Whether it is the N−1 histogram that a cut gets by itself. There, a value that equals a threshold
            is in the bin on the side where the cut puts it.
        holds_upper_edges: Whether bins hold their upper edges instead, as in some of those histograms.
        x_variable: The expression that `x_label` stands for, in a histogram that the study lists.
    """

    name: str
    x_label: str
    selection: str
    edges: Reals
    samples: dict[str, SampleHistogram]
    signal: Band | None = None
    background: Band | None = None
    data: Band | None = None
    cut_edges: list[CutEdge] = field(default_factory=list)
    is_unasked: bool = False
    holds_upper_edges: bool = False
    x_variable: str | None = None

    def parts(self, role: str | None = None) -> dict[str, SampleHistogram]:
        """The samples by name, with a labelled one as "NAME (signal)" and "NAME (background)".

        Args:
            role: Gives only those of this role.
        """
        found = {}
        for name, sample in self.samples.items():
            if sample.signal is None or sample.background is None:
                found[name] = sample
            else:
                found[f"{name} (signal)"] = sample.signal
                found[f"{name} (background)"] = sample.background
        return {name: part for name, part in found.items() if role in (None, part.role)}

    def to_hist(self, sample: str | None = None) -> Any:
        """The yields and their variances as a `hist.Hist`, with the underflow and the overflow.

        Args:
            sample: Gives this sample alone, on the one axis "x". By default there is an axis "process" before it,
                with the names that `parts` gives.
        """
        import hist

        parts = self.parts()
        x_axis = hist.axis.Variable(self.edges, name="x", label=self.x_label)
        if sample is None:
            axes = [hist.axis.StrCategory(list(parts), name="process", overflow=False), x_axis]
            chosen = list(parts.values())
        else:
            known = self.samples | parts
            if sample not in known:
                raise StudyError(f"there is no sample {sample}.{suggest(sample, known)}")
            axes = [x_axis]
            chosen = [known[sample]]
        made = hist.Hist(*axes, storage=hist.storage.Weight(), name=self.name)
        content = made.view(flow=True)
        content.value = np.reshape([part.yields_with_flow for part in chosen], content.shape)
        content.variance = np.reshape([part.variances for part in chosen], content.shape)
        return made


class Histograms(Named[Histogram]):
    """A study's histograms, by name: first those that it asks for, and then those of its cuts' variables."""

    def asked_for(self) -> "Histograms":
        """Only those that the study's `histograms` lists."""
        return excerpt_of(self, Histograms((name, each) for name, each in self.items() if not each.is_unasked))
