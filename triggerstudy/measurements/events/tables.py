"""The table of a list of events."""

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.events.result import EventList


@tables_of.register
def event_tables(events: EventList) -> list[Table]:
    """A line for each event. A number that no file has, such as the run in simulation, gets no column."""
    columns = {}
    for heading, values in events.columns.items():
        if not values or any(value is not None for value in values):
            columns[heading] = values
    title = f"{len(events):,} events on which {events.first} and {events.second} disagree, before any prescales"
    return [Table("disagreements", title, columns)]
