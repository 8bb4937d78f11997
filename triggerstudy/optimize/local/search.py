"""The order of a local search's steps, for the optimum and for the front."""

from collections.abc import Callable, Sequence

import numpy as np

from triggerstudy.optimize.grids import Indices
from triggerstudy.optimize.local.polishing import Polishing
from triggerstudy.optimize.local.pricing import Pricing
from triggerstudy.optimize.local.space import SearchSpace
from triggerstudy.optimize.objective import Objective, Solution, better_of
from triggerstudy.optimize.scanner import Scanner

# How often the prices may be adjusted.
_STEPS_FROM_START = 24  # enough to cross several orders of magnitude, and then to settle
_STEPS_FROM_TIGHTEST = 8  # the prices are known, but the point is far off
_STEPS_FROM_NEARBY = 4  # both are nearly right

_MOST_JOLTS = 30
_MOST_WORK_BEFORE_A_JOLT = 2e8  # a few seconds
_FEWEST_JOLTED = 2  # parameters; moving one alone has been tried already
_MOST_JOLTED = 4  # more would be a new search, which takes far longer to settle


class LocalSearch:
    """Finds a good point, though not provably the best. `advance` is told how many objectives have been solved."""

    def __init__(self, scanner: Scanner, seed: int, advance: Callable[[int], None]) -> None:
        self._scanner = scanner
        self._advance = advance
        self._random = np.random.default_rng(seed)
        self._space = SearchSpace(scanner)
        self._pricing = Pricing(self._space)
        self._polishing = Polishing(self._space, self._random)

    def best(self, objective: Objective) -> Solution:
        self._space.begin(objective)
        best = self._settled(objective, _STEPS_FROM_START, thorough=True)
        if self._space.is_menu:
            # From the other side too, where paths open only as far as they pay.
            self._scanner.move(self._space.tightest())
            best = better_of(best, self._settled(objective, _STEPS_FROM_TIGHTEST, thorough=True))
        jolted = self._after_jolts(objective, best)
        if jolted is not best:
            best = self._polishing.polished(objective, jolted, thorough=True)
        self._advance(1)
        return best

    def front(self, objectives: Sequence[Objective], optimum: Indices, nearest: int) -> list[Solution]:
        """The best point for each of a series of budgets, outwards from the one that is `nearest` to the optimum."""
        prices = self._pricing.prices
        if prices is not None and len(prices) != len(objectives[0].constraints):
            prices = None
        looser = range(nearest, len(objectives))
        tighter = range(nearest - 1, -1, -1)
        found = {}
        for numbers in (looser, tighter):
            self._scanner.move(optimum)
            self._pricing.prices = prices
            for number in numbers:
                self._space.begin(objectives[number])
                found[number] = self._settled(objectives[number], _STEPS_FROM_NEARBY, thorough=False)
                self._advance(1)
        return [found[number] for number in range(len(objectives))]

    def _settled(self, objective: Objective, steps: int, thorough: bool, frozen: Sequence[str] = ()) -> Solution:
        """Prices, and then polishes, from the current point."""
        priced = self._pricing.best(objective, steps, frozen)
        return self._polishing.polished(objective, priced, thorough)

    def _after_jolts(self, objective: Objective, best: Solution) -> Solution:
        """Throws a few parameters to random values and settles again, which leads out of an optimum that is local."""
        prices = self._pricing.prices
        for _ in range(_MOST_JOLTS):
            if self._space.work > _MOST_WORK_BEFORE_A_JOLT:
                break
            shuffled = self._random.permutation(list(self._scanner.grids)).tolist()
            names = shuffled[: self._random.integers(_FEWEST_JOLTED, _MOST_JOLTED + 1)]
            jolt = {name: int(self._random.choice(self._space.allowed[name])) for name in names}
            self._scanner.move(best.point | jolt)
            # One of them is held for a while, or the search would walk straight back.
            best = better_of(best, self._settled(objective, _STEPS_FROM_NEARBY, thorough=False, frozen=names[:1]))
            self._pricing.prices = prices
        return best
