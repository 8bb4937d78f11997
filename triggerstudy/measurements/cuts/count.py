"""Counts the events, or the objects, that pass each cut."""

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.program import Slot, Values
from triggerstudy.measurements.curves.count import BookedDecision, CurveTally, ScoreCounter
from triggerstudy.measurements.cuts.products import keep_as_nominal, products_of, products_of_objects
from triggerstudy.measurements.cuts.views import CutPatterns, others_pass, selections_of, summed_over
from triggerstudy.run.booking import Definition
from triggerstudy.run.class_counting import classes_of, with_classes_of
from triggerstudy.run.entries import Entries
from triggerstudy.run.grouped_entries import ObjectEntries
from triggerstudy.stats.accumulator import Accumulator
from triggerstudy.stats.shifts import Products
from triggerstudy.stats.sums import Sums


@frozen(eq=False)
class CutTally(Accumulator):
    # Of the cuts alone, the cumulative selections, those of N−1, and each cut among the events before it.
    passed: Sums
    curves: CurveTally
    products: Products | None  # under a variation, what ties each selection to the nominal one


@frozen
class CutCounter:
    cuts: dict[str, BookedDecision]
    definitions: dict[str, Definition]

    counts_shifts_together = True

    def count(self, values: Values, entries: Entries) -> CutTally:
        passes = [values[cut.passes] for cut in self.cuts.values()]
        if isinstance(entries, ObjectEntries):
            return self._count_objects(values, entries, passes)

        # The patterns are those of all categories, and each category takes its own from them.
        inclusive = entries.inclusive
        found = inclusive.remembered(("patterns", self._slots), lambda: CutPatterns.of(passes, inclusive))
        inclusive.share_totals(found.grouping, found.combination)
        if entries.nominal is None:
            keep_as_nominal(found, inclusive)
        passed = _passed_events(found, entries)
        cumulative = passed[len(passes) : 2 * len(passes)]
        products = None if entries.nominal is None else products_of(found, entries)
        curves = self._curves(values, entries, passes)
        return CutTally(Sums.combined(np.concatenate, [passed, cumulative]), curves, products)

    def _count_objects(self, values: Values, objects: ObjectEntries, passes: list[Array]) -> CutTally:
        selected = [objects.where(mask) for mask in selections_of(passes)]
        cumulative = selected[len(passes) : 2 * len(passes)]
        denominators = [objects] * (len(selected) + 1) + cumulative[:-1]
        selected += cumulative  # again, for the relative view
        sums = [each.sums_among(denominator) for each, denominator in zip(selected, denominators)]
        passed = with_classes_of(Sums.combined(np.stack, sums), selected, objects)
        products = products_of_objects(selected, denominators, objects) if objects.is_varied else None
        return CutTally(passed, self._curves(values, objects, passes), products)

    @property
    def _slots(self) -> tuple[Slot, ...]:
        return tuple(cut.passes for cut in self.cuts.values())

    def _curves(self, values: Values, entries: Entries, passes: list[Array]) -> CurveTally:
        scores = ScoreCounter(values, entries)
        alone = scores.tables({name: cut.curve for name, cut in self.cuts.items()})
        if len(passes) == 1 or not alone:
            return CurveTally(alone, alone)
        others = entries.inclusive.remembered(("all but one", self._slots), lambda: others_pass(passes))
        with_other_cuts = {}
        for (name, cut), needs in zip(self.cuts.items(), others):
            if cut.curve is not None:
                with_other_cuts[name] = scores.table(cut.curve, needs)
        return CurveTally(alone, with_other_cuts)


def _passed_events(found: CutPatterns, entries: Entries) -> Sums:
    own = np.flatnonzero(found.in_category(entries) & (found.grouping.counts > 0))
    passes = found.passes[:, own]
    passed = found.sums(entries.inclusive)[own].mapped(lambda of_pattern: summed_over(passes, of_pattern))
    classes = classes_of(entries)
    if classes is None:
        return passed
    if classes.labels is None:
        return passed.with_classes(classes.counts(passed.n[:, np.newaxis]))
    labels = found.labels if entries.category is None else entries.pick(found.of_each_row(entries.inclusive))
    return passed.with_classes(classes.of_patterns(labels, found.grouping.counts).by_mask(found.passes))
