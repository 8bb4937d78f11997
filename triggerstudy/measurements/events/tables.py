"""The table of a list of events."""

from dataclasses import replace

from triggerstudy.display.shown import summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cell, Table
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


@summary_of.register
def _events_summary(events: EventList) -> Summary:
    """The numbers are there to be copied and searched for, so they have no commas between their thousands."""
    (table,) = event_tables(events)
    columns: dict[str, list[Cell]] = {}
    for heading, cells in table.columns.items():
        columns[heading] = [None if cell is None else str(cell) for cell in cells]
    return Summary([replace(table, columns=columns)])
