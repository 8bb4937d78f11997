"""Tables of samples, files and events."""

from collections.abc import Iterator

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import Samples


def sample_tables(samples: Samples) -> list[Table]:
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


def inputs_table(record: Record) -> Table:
    (samples,) = sample_tables(record.samples)
    return Table(samples.name, samples.title, samples.columns, [*record.notes, method_note(record)])


tables_of.register(Samples, sample_tables)
