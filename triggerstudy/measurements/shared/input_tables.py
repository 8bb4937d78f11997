"""The table of a study's samples."""

from collections.abc import Sequence

from triggerstudy.display.shown import tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cells, Table
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import SampleRecord, Samples

_OTHER_GUARDS = ("floor", "guarded", "unguarded")  # the usual interval, with other guards against unseen events


@tables_of.register
def sample_tables(samples: Samples) -> list[Table]:
    """A line for each sample: what was read of it, and how it was normalised."""
    counted_heading = "Objects counted" if context_of(samples).counted == "objects" else "Counted"
    rows = [_sample_row(name, sample, counted_heading) for name, sample in samples.items()]
    return [Table.of("samples", "Samples", rows)]


def _sample_row(name: str, sample: SampleRecord, counted_heading: str) -> Cells:
    return {
        "Sample": name,
        "Role": sample.role,
        "Files": len(sample.files),
        "Events": sample.events,
        counted_heading: sample.selected,
        "Normalisation": sample.normalisation,
    }


def method_note(record: Record) -> str:
    """Says what kind of intervals a result has."""
    statistics = record.statistics
    name = statistics.interval.replace("_", "–").title()
    if statistics.interval in _OTHER_GUARDS:
        name = f"Clopper–Pearson ({statistics.interval})"
    note = f"Intervals: {name}, {100 * statistics.confidence:.4g} %, from the samples' statistics alone."
    if getattr(record, "variations", None):  # of the records, only a run has them
        note += " A second error is systematic, from the variations."
    return note


def inputs_table(record: Record) -> Table:
    """The table of samples, with all that a reader must know of the inputs under it."""
    (samples,) = sample_tables(record.samples)
    return samples.with_notes([*record.notes, method_note(record)])


@tables_of.register
def _record_tables(record: Record) -> list[Table]:
    """Of a run without its figures, as a comparison keeps it."""
    return [inputs_table(record)]


def record_summary(record: Record, tables: list[Table], caveats: Sequence[str] = (), verdict: str = "") -> Summary:
    """These tables, and last that of the samples. The notes on the inputs are said even where that is not shown."""
    return Summary([*tables, *sample_tables(record.samples)], [*caveats, *record.notes, method_note(record)], verdict)
