"""The table of a list of events."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.events.result import EventList


def event_tables(events: EventList) -> list[Table]:
    title = f"{len(events):,} events on which {events.first} and {events.second} disagree"
    return [
        Table(
            "disagreements",
            title,
            {key: column for key, column in events.columns.items() if not column or any(c is not None for c in column)},
        )
    ]


tables_of.register(EventList, event_tables)
