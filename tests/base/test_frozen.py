"""`@frozen` must behave as a frozen dataclass does."""

import pickle
from dataclasses import dataclass, field, replace

import pytest

from triggerstudy.base.frozen import frozen


@frozen
class Ours:
    x: float
    note: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Standard:
    x: float
    note: str = field(default="", compare=False, repr=False)


@pytest.mark.parametrize("kind", [Ours, Standard])
def test_equality_hash_and_text_follow_the_fields(kind):
    assert kind(1, "a") == kind(1, "b") != kind(2, "a")
    assert len({kind(1, "a"), kind(1, "b"), kind(2)}) == 2
    assert repr(kind(1, "a")) == f"{kind.__name__}(x=1)"
    assert pickle.loads(pickle.dumps(replace(kind(1), x=3))) == kind(3)
    missing = kind(float("nan"))
    assert missing == replace(missing)


def test_a_subclass_differs_from_its_base_and_compares_its_own_fields():
    @frozen(kw_only=True)
    class Wider(Ours):
        y: int

    assert Wider(1, y=2) == Wider(1, y=2) != Wider(1, y=3)
    assert Wider(1, y=2) != Ours(1)
    assert repr(Wider(1, y=2)).endswith("Wider(x=1, y=2)")


def test_without_eq_an_object_equals_only_itself():
    @frozen(eq=False)
    class Tally:
        n: int

    first = Tally(1)
    assert len({first, first, Tally(1)}) == 2
