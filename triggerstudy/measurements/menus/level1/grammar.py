"""A seed's expression, such as `MU6[MU-QLTY_SNGL] AND comb{EG17,EG17}`, as a tree. What is unknown is refused."""

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from triggerstudy.base import limits
from triggerstudy.base.errors import StudyError, error_at, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.level1 import hardware
from triggerstudy.measurements.menus.level1.menu_xml import Cut, Seed

Item = TypeVar("Item")

_TOKEN = re.compile(r"[(){}\[\],]|[^\s(){}\[\],]+")
_GATES = ("OR", "XOR", "AND")  # from the loosest to the tightest
_COMPARISONS = {".ge.": ">=", ".eq.": "=="}
_END = "the end"


@frozen
class Leg:
    """One object that a seed asks for."""

    type: str
    comparison: str
    threshold: float
    bx: int
    cuts: tuple[Cut, ...]


@frozen
class Combination:
    """A function of several objects."""

    function: str
    legs: tuple[Leg, ...]
    cuts: tuple[Cut, ...]


@frozen
class External:
    """A signal from outside the trigger's calorimeter and muon systems."""

    name: str


@frozen
class Gate:
    """AND, OR or XOR of several conditions, or NOT of one."""

    word: str
    inputs: tuple["Condition", ...]


Condition = Leg | Combination | External | Gate


def condition_of(seed: Seed) -> Condition:
    """The tree of a seed's expression."""
    if len(seed.expression) > limits.SEED_CHARACTERS:
        raise error_at(seed.expression, f"this is longer than the limit of {limits.SEED_CHARACTERS:,} characters.")
    return _Parser(seed).whole()


class _Parser:
    """Recursive descent. `level` is a position in _GATES, and `depth` counts the brackets and NOTs around."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed
        self._tokens = list(_TOKEN.finditer(seed.expression))
        self._taken = 0

    def whole(self) -> Condition:
        condition = self._gate(level=0, depth=0)
        self._expect(_END)
        return condition

    def _gate(self, level: int, depth: int) -> Condition:
        if level == len(_GATES):
            return self._operand(depth)
        inputs = [self._gate(level + 1, depth)]
        while self._accept(_GATES[level]):
            inputs.append(self._gate(level + 1, depth))
        return inputs[0] if len(inputs) == 1 else Gate(_GATES[level], tuple(inputs))

    def _operand(self, depth: int) -> Condition:
        if depth > limits.MENU_XML_NESTING:
            raise self._error(f"this is nested deeper than the limit of {limits.MENU_XML_NESTING}.")
        if self._accept("NOT"):
            return Gate("NOT", (self._operand(depth + 1),))
        if self._accept("("):
            condition = self._gate(level=0, depth=depth + 1)
            self._expect(")")
            return condition
        if self._peek().startswith("EXT_"):
            return External(self._take())
        if self._peek(ahead=1) == "{":
            return self._combination()
        return self._leg()

    def _combination(self) -> Combination:
        name = self._take()
        if name not in hardware.FUNCTIONS:
            raise self._error(f"the function {name} is unknown.{suggest(name, hardware.FUNCTIONS)}")
        function = hardware.FUNCTIONS[name]
        self._expect("{")
        legs = self._list(self._leg, "}")
        if not function.fewest_objects <= len(legs) <= function.most_objects:
            raise self._error(f"{name} cannot take {len(legs)} of these objects.")
        for leg in legs:
            if leg.type not in (*hardware.PARTICLES, *hardware.VECTOR_SUMS, *hardware.NEVER_EMULATED):
                raise self._error(f"{name} cannot take {leg.type}, which has no direction.")
        cuts = self._cuts()
        _refuse_other_cuts(cuts, function.cuts, name)
        return Combination(name, legs, cuts)

    def _leg(self) -> Leg:
        name = self._take()
        requirement = self._seed.requirements.get(name)
        if requirement is None:
            raise self._error(f"expected an object that the seed has an <object_requirement> for, found {name}.")
        if requirement.type not in hardware.OBJECTS:
            raise error_at(requirement.type, f"the object {requirement.type} is unknown.")
        if requirement.comparison not in _COMPARISONS:
            raise error_at(requirement.comparison, f"the comparison {requirement.comparison} is unknown.")
        cuts = self._cuts()
        if requirement.type not in hardware.NEVER_EMULATED:
            _refuse_other_cuts(cuts, hardware.OBJECT_CUTS.get(requirement.type, ()), requirement.type)
        comparison = _COMPARISONS[requirement.comparison]
        return Leg(str(requirement.type), comparison, requirement.threshold, requirement.bx, cuts)

    def _cuts(self) -> tuple[Cut, ...]:
        return self._list(self._cut, "]") if self._accept("[") else ()

    def _cut(self) -> Cut:
        name = self._take()
        if name not in self._seed.cuts:
            raise self._error(f"expected a cut that the seed has a <cut> for, found {name}.")
        return self._seed.cuts[name]

    def _list(self, item: Callable[[], Item], closing: str) -> tuple[Item, ...]:
        items = [item()]
        while self._accept(","):
            items.append(item())
        self._expect(closing)
        return tuple(items)

    def _peek(self, ahead: int = 0) -> str:
        position = self._taken + ahead
        return self._tokens[position].group() if position < len(self._tokens) else _END

    def _take(self) -> str:
        token = self._peek()
        self._taken += 1
        return token

    def _accept(self, token: str) -> bool:
        if self._peek() != token:
            return False
        self._take()
        return True

    def _expect(self, token: str) -> None:
        found = self._take()
        if found != token:
            raise self._error(f"expected {token}, found {found}.")

    def _error(self, message: str) -> StudyError:
        """An error at the token that was taken last."""
        taken = self._tokens[: self._taken]
        return error_at(self._seed.expression, message, taken[-1].span() if taken else None)


def _refuse_other_cuts(cuts: tuple[Cut, ...], known: Collection[str], owner: str) -> None:
    for cut in cuts:
        if cut.type not in known:
            raise error_at(cut.type, f"the cut {cut.name} has the type {cut.type}, which is unknown for {owner}.")
