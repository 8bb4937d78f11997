"""The parts that a report is made of. Each measurement registers its own, in its sections.py."""

from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from triggerstudy.display.shown import Shown
from triggerstudy.display.table import Cells, Table


@dataclass(frozen=True)
class Figure:
    """One plot: `result.plot(kind)`, in files that are named after `name`."""

    name: str
    result: Shown
    kind: str
    caption: str = ""  # above it in the page, where the plot does not say what it is of


@dataclass(frozen=True)
class Section:
    """The tables and plots under one heading."""

    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)  # folded away in the page
    data: list[Table] = field(default_factory=list)  # not in the page, and only written as CSV


@dataclass(frozen=True)
class Answer:
    """A few figures that the page leads with."""

    title: str
    cells: Cells


@dataclass(frozen=True)
class Layout:
    """A whole report, in the order of its page."""

    title: str
    answers: list[Answer]
    sections: list[Section]
    verdict: str = ""  # stands out above the answers
    method: str = ""  # small print under the answers
    notices: list[str] = field(default_factory=list)  # stand out under the answers
    appendices: dict[str, str] = field(default_factory=dict)  # plain text by its title, folded away at the end
    footer: str = ""


@singledispatch
def layout_of(result: Any) -> Layout:
    """The report of a result that can be saved."""
    raise NotImplementedError(type(result))


@singledispatch
def sections_of(result: Any) -> list[Section]:
    """What one measurement adds to a report."""
    raise NotImplementedError(type(result))


@singledispatch
def answers_of(result: Any) -> list[Answer]:
    """What a report leads with for one measurement."""
    raise NotImplementedError(type(result))


def figures_for(prefix: str, result: Shown, *kinds: str) -> list[Figure]:
    """A figure of each kind, named prefix_kind, or without a prefix by its kind alone."""
    return [Figure(f"{prefix}_{kind}" if prefix else kind, result, kind) for kind in kinds]
