"""The table of a study's samples."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import SampleRecord, Samples


@tables_of.register
def sample_tables(samples: Samples) -> list[Table]:
    """A line for each sample: what was read of it, and how it was normalised."""
    return [Table.of("samples", "Samples", [_sample_row(name, sample) for name, sample in samples.items()])]


def _sample_row(name: str, sample: SampleRecord) -> Cells:
    return {
        "Sample": name,
        "Role": sample.role,
        "Files": len(sample.files),
        "Events": sample.events,
        "Counted": sample.selected,
        "Normalisation": sample.normalisation,
    }


def method_note(record: Record) -> str:
    """A sentence that says what kind of intervals a result has."""
    statistics = record.statistics
    name = statistics.interval.replace("_", "–").title()
    return f"Intervals: {name}, {100 * statistics.confidence:.4g} %, from the samples' statistics alone."


def inputs_table(record: Record) -> Table:
    """The table of samples, with all that a reader must know of the inputs under it."""
    (samples,) = sample_tables(record.samples)
    return samples.with_notes([*record.notes, method_note(record)])
