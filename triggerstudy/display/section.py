"""The parts that a report is made of."""

from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from triggerstudy.display.shown import Shown
from triggerstudy.display.table import Cell, Table


@dataclass(frozen=True)
class Figure:
    name: str
    result: Shown
    kind: str


@dataclass(frozen=True)
class Section:
    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)  # folded away in the page
    data: list[Table] = field(default_factory=list)  # only written as CSV


@dataclass(frozen=True)
class Layout:
    title: str
    answers: dict[str, dict[str, Cell]]  # what the page leads with
    sections: list[Section]


@singledispatch
def layout_of(result: Any) -> Layout:
    raise NotImplementedError(type(result))


def figures_for(prefix: str, result: Shown, *kinds: str) -> list[Figure]:
    return [Figure(f"{prefix}_{kind}".lstrip("_"), result, kind) for kind in kinds]
