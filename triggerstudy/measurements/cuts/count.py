"""Counts the events, or the objects, that pass each cut."""

from dataclasses import dataclass

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions.program import Values
from triggerstudy.measurements.curves.count import BookedDecision, CurveTally, ScoreCounter
from triggerstudy.measurements.cuts.views import CutPatterns, others_pass, selections_of, summed_over
from triggerstudy.run.booking import Definition
from triggerstudy.run.class_counting import classes_of, with_classes_of
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.prescales import dense_labels
from triggerstudy.stats.shifts import Products
from triggerstudy.stats.sums import Sums


@dataclass(frozen=True, eq=False)
class CutTally(Accumulator):
    # Of the cuts alone, the cumulative selections, those of N−1, and each cut among the events before it.
    passed: Sums
    curves: CurveTally
    products: Products | None  # under a variation, what ties each selection to the nominal one


@dataclass(frozen=True)
class CutCounter:
    cuts: dict[str, BookedDecision]
    definitions: dict[str, Definition]

    def count(self, values: Values, entries: Entries) -> CutTally:
        passes = [values[cut.passes] for cut in self.cuts.values()]
        curves = self._curves(values, entries, passes)
        if isinstance(entries, ObjectEntries):
            return CutTally(_passed_objects(passes, entries), curves, None)

        found = entries.remembered("cuts", lambda: CutPatterns.of(passes, entries))
        passed = found.patterns.sums(entries.units).mapped(lambda of_pattern: summed_over(found.passes, of_pattern))
        classes = classes_of(entries)
        if classes is not None:
            of_patterns = classes.of_patterns(found.patterns.labels, found.patterns.counts)
            passed = passed.with_classes(of_patterns.by_mask(found.passes))
        cumulative = passed[len(passes) : 2 * len(passes)]
        products = None if entries.nominal is None else _products(entries.nominal, entries)
        return CutTally(Sums.combined(np.concatenate, [passed, cumulative]), curves, products)

    def _curves(self, values: Values, entries: Entries, passes: list[Array]) -> CurveTally:
        scores = ScoreCounter(values, entries)
        alone = scores.tables({name: cut.curve for name, cut in self.cuts.items()})
        if len(passes) == 1 or not alone:
            return CurveTally(alone, alone)
        others = entries.remembered("other cuts", lambda: others_pass(passes))
        with_other_cuts = {}
        for (name, cut), needs in zip(self.cuts.items(), others):
            if cut.curve is not None:
                with_other_cuts[name] = scores.table(cut.curve, needs)
        return CurveTally(alone, with_other_cuts)


def _passed_objects(passes: list[Array], objects: ObjectEntries) -> Sums:
    selected = [objects.where(mask) for mask in selections_of(passes)]
    cumulative = selected[len(passes) : 2 * len(passes)]
    sums = [each.sums_among(objects) for each in selected]
    sums += [each.sums_among(before) for each, before in zip(cumulative, [objects, *cumulative])]
    return with_classes_of(Sums.combined(np.stack, sums), selected + cumulative, objects)


def _products(nominal: Entries, varied: Entries) -> Products:
    """Over the events that each selection keeps both with and without a variation."""
    before: CutPatterns = nominal.memory["cuts"]  # the nominal is always counted first
    after: CutPatterns = varied.memory["cuts"]
    patterns = len(after.patterns.fired)
    if nominal.units.mask is varied.units.mask:  # the same events count
        old = before.patterns.labels
        new = after.patterns.labels
        products = np.broadcast_to(nominal.units.weight * varied.units.weight, len(new))
    else:
        old = _pattern_of_each_event(before, nominal.units)
        new = _pattern_of_each_event(after, varied.units)
        in_both = np.flatnonzero((old >= 0) & (new >= 0))
        products = np.broadcast_to(nominal.units.weights * varied.units.weights, len(old)).take(in_both)
        old = old.take(in_both)
        new = new.take(in_both)

    if before is after:  # only the weights differ
        labels = new
        old_pattern = new_pattern = np.arange(patterns)
    else:
        pairs, labels = dense_labels(old * patterns + new)
        old_pattern, new_pattern = np.divmod(pairs, patterns)
    shared = np.bincount(labels, products, len(new_pattern))

    old_passes, old_counts = (mask[:, old_pattern] for mask in before.with_relative)
    new_passes, new_counts = (mask[:, new_pattern] for mask in after.with_relative)
    return Products(
        both_pass=summed_over(old_passes & new_passes, shared),
        nominal_passes=summed_over(old_passes & new_counts, shared),
        varied_passes=summed_over(old_counts & new_passes, shared),
        both_count=summed_over(old_counts & new_counts, shared),
    )


def _pattern_of_each_event(found: CutPatterns, events: Entries) -> Array:
    """For all the chunk's events, with -1 for those that do not count."""
    if events.rows is None:
        return found.patterns.labels
    labels = np.full(events.size, -1)
    labels[events.rows] = found.patterns.labels
    return labels
