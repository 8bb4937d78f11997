"""Tables of samples, files and events."""

from collections.abc import Iterator

from triggerstudy.report.table import Cells, Table, filled
from triggerstudy.results.listings import Contents, EventList
from triggerstudy.results.results import Record
from triggerstudy.results.samples import Samples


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


def event_tables(events: EventList) -> list[Table]:
    title = f"{len(events):,} events on which {events.first} and {events.second} disagree"
    return [
        Table(
            "disagreements",
            title,
            {key: column for key, column in events.columns.items() if not column or any(c is not None for c in column)},
        )
    ]


def contents_tables(contents: Contents) -> list[Table]:
    tables = [
        Table.of(
            "trees",
            contents.file,
            ({"Tree": t.name, "Entries": t.entries, "Branches": t.branches} for t in contents.trees),
        )
    ]
    for tree in contents.trees:
        tables += filled(
            Table.of(
                tree.name,
                f"Tree {tree.name}",
                ({"Name": g.name, "Kind": g.kind, "Holds": g.summary(contents.everything)} for g in tree.groups),
            )
        )
    return tables
