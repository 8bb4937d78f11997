"""Chooses the events that are read under `max_events`: short spans, spread over all of a sample's files."""

import math
from collections.abc import Sequence

from triggerstudy.files.ranges import Span

_CLUSTERS_PER_SPAN = 8
_FEWEST_SPANS = 16
_MOST_SPANS = 128
_SPANS_IN_FEW_CLUSTERS = 32
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def spread_spans(file_entries: Sequence[int], clusters: int, wanted: int) -> list[list[Span]]:
    """For each file, the spans to read. Together they hold `wanted` entries, or all if there are no more.

    A file gives its share of the events. It is cut into equal stretches, and one span is taken from each.
    """
    total = sum(file_entries)
    if wanted >= total:
        return [[Span(0, entries)] if entries else [] for entries in file_entries]
    spans_in_all = _number_of_spans(clusters)
    spans_by_file = []
    entries_before = 0
    spans_before = 0
    for entries in file_entries:
        # Shares are rounded as running sums, so that they add up.
        share = wanted * (entries_before + entries) // total - wanted * entries_before // total
        count = min(math.ceil(spans_in_all * entries / total), share)
        spans_by_file.append(_spans_in_file(entries, share, count, spans_before))
        entries_before += entries
        spans_before += count
    return spans_by_file


def _number_of_spans(clusters: int) -> int:
    """Each span costs about one cluster of baskets, so there are only as many as leave most of those unread."""
    if clusters <= _FEWEST_SPANS:
        return _SPANS_IN_FEW_CLUSTERS  # all are unpacked anyway, so more spans cost little
    return min(max(clusters // _CLUSTERS_PER_SPAN, _FEWEST_SPANS), _MOST_SPANS)


def _spans_in_file(entries: int, share: int, count: int, spans_before: int) -> list[Span]:
    spans = []
    stretch_start = 0
    for number in range(count):
        taken = _equal_part(share, count, number)
        left_out = _equal_part(entries - share, count, number)
        # The golden ratio's multiples fall evenly and never repeat, so they keep step with no pattern in the data.
        position = (0.5 + (spans_before + number) * _GOLDEN_RATIO) % 1
        start = stretch_start + round(position * left_out)
        spans.append(Span(start, start + taken))
        stretch_start += taken + left_out
    return spans


def _equal_part(total: int, parts: int, number: int) -> int:
    """The size of one of several nearly equal parts, which add up to `total`."""
    return total * (number + 1) // parts - total * number // parts
