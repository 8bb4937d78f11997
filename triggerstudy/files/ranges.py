"""Cuts a file into ranges that are read at once, and those into pieces that are evaluated at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array, Chunk, Column
from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.files.cache import Cache
from triggerstudy.files.headers import Header
from triggerstudy.files.layouts import Layout
from triggerstudy.files.reading import EntryRange
from triggerstudy.files.sources import Source

RANGE_BYTES = 64_000_000  # of decoded columns, where the file can be cut at no cost
MOST_RANGE_BYTES = 128_000_000
MOST_PIECE_OBJECTS = 2_000_000  # in one collection; each step of an expression takes up to 8 bytes for each


class Span(NamedTuple):
    """The entries of a file from `start` up to, but without, `stop`."""

    start: int
    stop: int

    @property
    def entries(self) -> int:
        return self.stop - self.start

    @property
    def middle(self) -> int:
        return (self.start + self.stop) // 2


class Piece(NamedTuple):
    """Events that are evaluated together."""

    first_entry: int
    chunk: Chunk


@frozen
class Portion:
    """A range that is read, and the spans of it that count: all of it, unless only some events are asked for."""

    range: EntryRange
    spans: list[Span]

    @property
    def entries(self) -> int:
        return sum(span.entries for span in self.spans)

    def pieces(self, cache: Cache | None = None, first_rows: Callable[[Chunk], Array] | None = None) -> Iterator[Piece]:
        """Reads the range.

        Where an event has several entries, `first_rows` finds the first of each. A piece then holds the events that
        begin in it, whole, for which the range must have been given a margin.
        """
        chunk = self.range.read(cache)
        first = self.range.start
        event_edges = None if first_rows is None else np.append(first_rows(chunk), len(chunk))
        for span in self.spans:
            for part in _with_few_objects(chunk, Span(span.start - first, span.stop - first)):
                if event_edges is not None:
                    part = self._in_whole_events(part, event_edges)
                yield Piece(first + part.start, _part_of(chunk, part))

    def _in_whole_events(self, rows: Span, event_edges: Array) -> Span:
        if np.diff(event_edges).max() > limits.CANDIDATES_PER_EVENT:
            message = f"in {self.range.source.name}, more neighbouring entries share one event_id than the limit of"
            raise StudyError(f"{message} {limits.CANDIDATES_PER_EVENT:,}.", self.range.source.place)
        start, stop = event_edges[np.searchsorted(event_edges, rows)].tolist()
        return Span(start, stop)


def portions(
    source: Source,
    header: Header,
    layout: Layout,
    most_entries: int,
    spans: list[Span] | None = None,
    with_margin: bool = False,
) -> Iterator[Portion]:
    """A file's entries, or only these spans of them, in ranges of about `most_entries` or fewer.

    The margin tells whether a range's first entry begins an event, and holds the rest of its last event.
    """
    if spans is None:
        spans = [Span(0, header.entries)]
    edges = _range_edges(header, layout, most_entries)
    for group in _read_together(spans, edges, layout.extent.edges.tolist()):
        start = group[0].start
        stop = group[-1].stop
        if with_margin:
            start = max(start - 1, 0)
            stop = min(stop + limits.CANDIDATES_PER_EVENT, header.entries)
        entries = EntryRange(
            source if source.array is None else replace(source, array=source.array[start:stop]),
            layout,
            start,
            stop,
            identity=header.identity,
            fingerprint=header.fingerprint,
            stamp=header.stamp,
            event_number_pairs=header.event_number_pairs,
        )
        yield Portion(entries, group)


def _range_edges(header: Header, layout: Layout, most_entries: int) -> list[int]:
    """The first cuts depend on the file alone, so that a changed study mostly finds its ranges in the cache."""
    edges = [0]
    for boundary, following in pairwise(header.boundaries[1:]):
        if following - edges[-1] > most_entries:
            edges.append(boundary)
    edges.append(header.entries)
    boundaries = np.array(header.boundaries)
    stops = []
    for start, stop in pairwise(edges):
        stops += [span.stop for span in _with_few_bytes(Span(start, stop), boundaries, layout)]
    return [0, *stops]


def _with_few_bytes(span: Span, boundaries: Array, layout: Layout) -> list[Span]:
    """Halves a span until its parts are small enough, or cannot be made smaller to any purpose."""
    size = layout.extent.bytes_between(span).item()
    cut = _nearest_middle(span, boundaries) if size > RANGE_BYTES else None
    if cut is None and size > MOST_RANGE_BYTES:
        # Any other cut has some baskets unpacked twice.
        cut = _nearest_middle(span, layout.extent.edges)
        if cut is None and layout.divisible and span.entries > 1:
            cut = span.middle
    if cut is None:
        return [span]
    first_half = _with_few_bytes(Span(span.start, cut), boundaries, layout)
    return first_half + _with_few_bytes(Span(cut, span.stop), boundaries, layout)


def _nearest_middle(span: Span, entries: Array) -> int | None:
    """Of those entries that lie inside the span."""
    inside = entries[(span.start < entries) & (entries < span.stop)]
    return int(inside[np.abs(inside - span.middle).argmin()]) if len(inside) else None


def _read_together(spans: list[Span], range_edges: list[int], basket_edges: list[int]) -> list[list[Span]]:
    """Cuts the spans at the edges of ranges, and groups those of one range that share a basket."""
    groups: list[list[Span]] = []
    for span in spans:
        cuts = range_edges[bisect_right(range_edges, span.start) : bisect_left(range_edges, span.stop)]
        for start, stop in pairwise([span.start, *cuts, span.stop]):
            previous = groups[-1][-1].stop - 1 if groups else -1
            if _in_one_part(range_edges, previous, start) and _in_one_part(basket_edges, previous, start):
                groups[-1].append(Span(start, stop))
            else:
                groups.append([Span(start, stop)])
    return groups


def _in_one_part(edges: list[int], first_entry: int, second_entry: int) -> bool:
    return bisect_right(edges, first_entry) == bisect_right(edges, second_entry)


def _with_few_objects(chunk: Chunk, rows: Span) -> list[Span]:
    """Halves some of a chunk's rows until no part has too many objects."""
    objects = Chunk(chunk.columns, rows.start, rows.stop).most_objects()
    if rows.entries <= 1 or objects <= MOST_PIECE_OBJECTS:
        return [rows]
    first_half = _with_few_objects(chunk, Span(rows.start, rows.middle))
    return first_half + _with_few_objects(chunk, Span(rows.middle, rows.stop))


def _part_of(chunk: Chunk, rows: Span) -> Chunk:
    """A chunk whose columns hold only these rows."""
    if rows.entries == len(chunk):
        return chunk
    window = Chunk(chunk.columns, rows.start, rows.stop)
    columns = {}
    for name, column in chunk.columns.items():
        offsets = None if column.offsets is None else window.offsets(name)
        columns[name] = Column(window.values(name), offsets, column.texts)
    return Chunk(columns, 0, rows.entries, entries_before=chunk.entries_before + rows.start)
