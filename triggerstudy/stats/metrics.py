"""Every figure of a selection, from the sums of the events that pass it in each sample."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.stats import intervals, significance
from triggerstudy.stats.intervals import Interval, quiet
from triggerstudy.stats.population import Population, Stratum
from triggerstudy.stats.sums import Sums, total_of
from triggerstudy.stats.trend_guard import BlindSpot, Side, Unseen, blind_spot

FEW_EVENTS = 10
FIGURES = (
    "efficiency",
    "background_efficiency",
    "purity",
    "rejection",
    "rejection_factor",
    "miss_rate",
    "false_alarm_rate",
    "accuracy",
    "f1",
    "f_beta",
    "rate",
)
YIELD_FIGURES = ("signal_yield", "background_yield", "efficiency_purity", "significance", "asimov")


class Support(NamedTuple):
    """What an estimate rests on."""

    dominant: Array  # the number of the stratum that dominates the upper error
    effective_events: Array  # that pass, in that stratum or in all together, whichever are fewer


class _Outcomes(NamedTuple):
    """The events of a labelled sample, by their class and by the decision on them."""

    tp: Sums
    fn: Sums
    fp: Sums
    tn: Sums


class Metrics:
    """The figures of one selection, or of any array of selections at once. Each is computed when first used."""

    def __init__(
        self,
        population: Population,
        passed: Sequence[Sums],
        among: Sequence[Sums] | None = None,
        is_among_subset: Array | bool = True,
    ) -> None:
        """`passed` has each stratum's sums. `among` has its denominators, if they are not its events after `where`.

        Where only some selections have such a denominator, `is_among_subset` is a mask of those.
        """
        self.population = population
        self.passed = passed
        self.totals = [stratum.total for stratum in population.strata] if among is None else among
        self.shape = passed[0].shape
        self._strata = population.strata
        self._method = population.method
        self._is_among_subset = False if among is None else is_among_subset

    @property
    def max_acceptance(self) -> Array:
        """The highest chance to be accepted that the prescales allow; NaN where there are none."""
        found = self.passed[0].max_acceptance
        return np.full(self.shape, np.nan) if found is None else found

    @cached_property
    def efficiencies(self) -> list[Interval]:
        """Each stratum's own."""
        return [intervals.efficiency(passed, total, self._method) for passed, total in zip(self.passed, self.totals)]

    @cached_property
    def yields(self) -> list[Interval]:
        """Each stratum's own."""
        found = []
        for number, stratum in enumerate(self._strata):
            counts_every_event = not np.any(self._is_among_subset) and stratum.total.n == stratum.whole.n
            if counts_every_event and stratum.whole.w > 0 and not self.population.counts_objects:
                found.append(self.efficiencies[number].scaled(stratum.whole_yield))
            else:
                found.append(self._yield(self.passed[number], stratum))
        return found

    def _yield(self, passed: Sums, stratum: Stratum) -> Interval:
        """What is binomial is the share of all the sample's events that pass."""
        if self.population.counts_objects:
            return self._of_objects(passed, stratum.whole).scaled(stratum.scale)
        if stratum.whole.w > 0:
            return intervals.efficiency(passed, stratum.whole, self._method).scaled(stratum.whole_yield)
        error = self._method.z * np.sqrt(passed.w2x2)
        return Interval(passed.w, passed.w - error, passed.w + error).scaled(stratum.scale)

    def _of_objects(self, passed: Sums, whole: Sums) -> Interval:
        typical_weight = whole.w2 / whole.w if whole.w > 0 else 0.0
        found = intervals.poisson(passed, typical_weight, self._method)
        unseen = intervals.unseen_weight(passed, whole, self._method)
        return found if unseen is None else found._replace(high=np.maximum(found.high, found.value + unseen.up))

    def efficiency_of(self, members: Sequence[int]) -> Interval:
        """Of these strata together."""
        if not members:
            return intervals.undefined(self.shape)
        if len(members) == 1:
            return self.efficiencies[members[0]]
        parts = [self.efficiencies[i] for i in members]
        passed = [self._strata[i].normalised(self.passed[i]) for i in members]
        totals = [self._strata[i].normalised(self.totals[i]) for i in members]
        shares_fluctuate = self._is_among_subset | any(self._strata[i].labelled for i in members)
        return intervals.stratified(parts, passed, totals, self._method, shares_fluctuate)

    def yield_of(self, samples: Sequence[Sequence[int]]) -> Interval:
        """Of several samples together, each given as the numbers of those of its strata that count."""
        if not samples:
            return intervals.undefined(self.shape)
        parts = []
        for own in samples:
            if len(own) == 1:
                parts.append(self.yields[own[0]])
            else:
                parts.append(self._yield(total_of([self.passed[i] for i in own]), self._strata[own[0]]))
        if self._method.name is None:
            return Interval.exact(sum(part.value for part in parts))
        total = intervals.total_of(parts)
        return Interval(total.value, np.maximum(total.low, 0), np.maximum(total.high, 0))

    def total_yield(self, role: str) -> Any:
        """Before the selection."""
        return sum(self._strata[i].scale * self.totals[i].w for i in self.population.members(role))

    @cached_property
    def efficiency(self) -> Interval:
        return self.efficiency_of(self.population.members("signal"))

    @cached_property
    def background_efficiency(self) -> Interval:
        return self.efficiency_of(self.population.members("background"))

    @cached_property
    def signal_yield(self) -> Interval:
        return self.yield_of([[i] for i in self.population.members("signal")])

    @cached_property
    def background_yield(self) -> Interval:
        return self.yield_of([[i] for i in self.population.members("background")])

    @cached_property
    def efficiency_purity(self) -> Interval:
        """Their product."""
        signal = self.total_yield("signal")
        return self._of_yields(lambda s, b: s / signal * s / (s + b)).clipped()

    @cached_property
    def significance(self) -> Interval:
        return self._of_yields(lambda s, b: s / np.sqrt(s + b))

    @cached_property
    def asimov(self) -> Interval:
        """The background is uncertain by the study's `background_uncertainty`, and by its samples' own statistics."""
        backgrounds = self.population.members("background")
        of_samples = sum(self._strata[i].scale ** 2 * self.passed[i].w2x2 for i in backgrounds)
        relative = self.population.background_uncertainty
        return self._of_yields(lambda s, b: significance.asimov(s, b, (relative * b) ** 2 + of_samples))

    def _of_yields(self, figure: Callable[[Array, Array], Array]) -> Interval:
        if not self.population.comparable:
            return intervals.undefined(self.shape)
        signal = self.signal_yield.clipped(np.inf)
        background = self.background_yield.clipped(np.inf)
        if self._method.name is None:
            with np.errstate(all="ignore"):
                return Interval.exact(figure(signal.value, background.value))
        return significance.propagated(figure, signal, background)

    @property
    def false_alarm_rate(self) -> Interval:
        return self.background_efficiency

    @property
    def miss_rate(self) -> Interval:
        return self.efficiency.mirrored()

    @cached_property
    def rejection(self) -> Interval:
        return self.background_efficiency.mirrored()

    @cached_property
    @quiet
    def rejection_factor(self) -> Interval:
        kept = self.background_efficiency.clipped()
        return Interval(1 / kept.value, 1 / kept.high, 1 / kept.low)

    @cached_property
    def rate(self) -> Interval:
        return self.yield_of(self.population.streams())

    @cached_property
    def purity(self) -> Interval:
        return self._f_score(beta=0)

    @cached_property
    def f1(self) -> Interval:
        return self._f_score(beta=1)

    @cached_property
    def f_beta(self) -> Interval:
        return self.f1 if self.population.beta == 1 else self._f_score(self.population.beta)

    @cached_property
    @quiet
    def accuracy(self) -> Interval:
        if not self.population.comparable:
            return intervals.undefined(self.shape)
        signal = self.total_yield("signal")
        background = self.total_yield("background")
        correct = [self.efficiency.clipped().scaled(signal), self.rejection.clipped().scaled(background)]
        found = intervals.total_of(correct).scaled(np.divide(1, signal + background)).clipped()
        if not self._all_labelled:
            return found
        samples = self._labelled_outcomes()
        right = [each.tp + each.tn for each in samples]
        wrong = [each.fn + each.fp for each in samples]
        return self._among_labelled(right, wrong, otherwise=found)

    @quiet
    def _f_score(self, beta: float) -> Interval:
        """F-beta, which for a beta of 0 is the purity."""
        if not self.population.comparable:
            return intervals.undefined(self.shape)
        found = self._f_score_of_separate_samples(beta)
        if not self._all_labelled:
            return found
        samples = self._labelled_outcomes()
        right = [each.tp.scaled(1 + beta**2) for each in samples]
        wrong = [each.fn.scaled(beta**2) + each.fp for each in samples]
        return self._among_labelled(right, wrong, otherwise=found)

    def _f_score_of_separate_samples(self, beta: float) -> Interval:
        """(1 + β²) a / (a + b), where a is the signal that is kept, and b is independent of it."""
        factor = 1 + beta**2
        signal = self.total_yield("signal")
        a = self.signal_yield.clipped(np.maximum(np.maximum(signal, self.signal_yield.high), 0))
        b = self.background_yield.clipped(np.inf).shifted(beta**2 * signal)
        value = np.minimum(factor * a.value / (a.value + b.value), 1)
        if self._method.name is None:
            return Interval.exact(value)
        lowest_ratio = intervals.ratio_low(a, b)
        low = np.where(np.isinf(lowest_ratio), 1, np.minimum(factor * lowest_ratio / (1 + lowest_ratio), value))
        high = np.minimum(factor / (1 + intervals.ratio_low(b, a)), 1)
        return Interval(value, np.where(np.isnan(value), 0, low), high)

    @property
    def _all_labelled(self) -> bool:
        # The classes of objects share events, which the formulas for labelled samples leave out.
        if self.population.counts_objects:
            return False
        return all(stratum.labelled for stratum in self._strata if stratum.role != "data")

    def _labelled_outcomes(self) -> list[_Outcomes]:
        def normalised(sums: Sums, stratum: int) -> Sums:
            # Where no event is left, the weights that remain are rounding errors.
            has_events = sums.n > 0
            return self._strata[stratum].normalised(sums.mapped(lambda values: values * has_events))

        return [
            _Outcomes(
                tp=normalised(self.passed[signal], signal),
                fn=normalised(self.totals[signal] - self.passed[signal], signal),
                fp=normalised(self.passed[background], background),
                tn=normalised(self.totals[background] - self.passed[background], background),
            )
            for signal, background in zip(self.population.members("signal"), self.population.members("background"))
        ]

    def _among_labelled(self, right: list[Sums], wrong: list[Sums], otherwise: Interval) -> Interval:
        """In labelled samples, such a figure is an efficiency: the right events among the right and the wrong.

        That does not hold behind a prescale, where an event is accepted in part, so there `otherwise` stands. It also
        knows of the rare heavy events in each class, so the interval reaches as far wherever those widen an error.
        """
        totals = [first + second for first, second in zip(right, wrong)]
        parts = [intervals.efficiency(passed, total, self._method) for passed, total in zip(right, totals)]
        found = intervals.stratified(parts, right, totals, self._method, shares_fluctuate=True)
        widest = Interval(found.value, np.fmin(found.low, otherwise.low), np.fmax(found.high, otherwise.high))
        return widest.where(self._is_widened, found).where(np.isnan(self.max_acceptance), otherwise)

    @cached_property
    def _is_widened(self) -> Array:
        """Whether the guard against rare heavy events has changed the interval of some stratum's efficiency."""
        is_widened = np.zeros(self.shape, bool)
        for passed, total, guarded in zip(self.passed, self.totals, self.efficiencies):
            if passed.by_class is not None and total.has_several_classes:
                plain = intervals.efficiency(passed.with_classes(None), total, self._method)
                is_widened |= (guarded.low < plain.low) | (guarded.high > plain.high)
        return is_widened

    @cached_property
    def _unguarded(self) -> list[Unseen | None]:
        """Each stratum's own, normalised."""
        found = []
        for stratum, passed, total in zip(self._strata, self.passed, self.totals):
            own = intervals.unguarded_weight(passed, total, self._method)
            found.append(None if own is None else Unseen(own.down * stratum.scale, own.up * stratum.scale))
        return found

    def blind_spot(self, members: Sequence[int], side: Side) -> BlindSpot | None:
        """Of an estimate from these strata, towards one side. There is none if their weights are alike."""
        unguarded = [self._unguarded[i] for i in members]
        if not any(unguarded):
            return None
        errors = [self._strata[i].scale * self.totals[i].w * getattr(self.efficiencies[i], side) for i in members]
        return blind_spot(unguarded, side, np.sqrt(np.nansum(np.square(errors), axis=0)))

    @quiet
    def support(self, members: Sequence[int]) -> Support:
        """What an estimate from these strata rests on."""

        def effective_events(sums: Sums) -> Array:
            return np.fmax(np.maximum(sums.w, 0) ** 2 / sums.w2x2, 0)  # which turns NaN into 0

        passed = [self._strata[i].normalised(self.passed[i]) for i in members]
        if len(members) == 1:
            return Support(np.full(self.shape, members[0]), effective_events(passed[0]))
        dominant = np.argmax([np.fmax(self.yields[i].up, 0) for i in members], axis=0)
        in_each = np.array([effective_events(sums) for sums in passed])
        in_dominant = np.take_along_axis(in_each, dominant[np.newaxis], axis=0)[0]
        return Support(np.array(members)[dominant], np.minimum(in_dominant, effective_events(total_of(passed))))
