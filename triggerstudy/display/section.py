"""The parts that a report is made of. Each measurement registers its own, in its sections.py."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from functools import singledispatch
from typing import Any

from triggerstudy.base.frozen import frozen
from triggerstudy.display.shown import Shown
from triggerstudy.display.slider import Slider
from triggerstudy.display.table import Cells, Table


@frozen
class Figure:
    """One plot: `result.plot(kind)`, in files that are named after `name`."""

    name: str
    result: Shown
    kind: str
    caption: str = ""  # above it in the page, where the plot does not say what it is of


@frozen
class Expression:
    """The text of a cut or a path, and the `parts` that it rests on, such as "muon_pt = 24".

    Its `long_parts` would swamp a row, and are listed once under the table.
    """

    text: str
    parts: list[str] = field(default_factory=list)
    long_parts: list[str] = field(default_factory=list)


def long_parts_of(expressions: Mapping[str, Expression]) -> list[str]:
    """Those of all the expressions, each once."""
    parts = []
    for expression in expressions.values():
        parts += expression.long_parts
    return list(dict.fromkeys(parts))


@frozen
class Section:
    """The tables and plots under one heading.

    Attributes:
        details: Tables that are folded away in the page.
        data: Tables that are not in the page, and are only written as CSV.
        expressions: By a table's name, the expression of each name in its first column.
        sliders: A generator will do, so that they are made only if a page is written.
    """

    title: str
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    data: list[Table] = field(default_factory=list)
    expressions: Mapping[str, Mapping[str, Expression]] = field(default_factory=dict)
    sliders: Iterable[Slider] = ()


@frozen
class Answer:
    """A few figures that the page leads with."""

    title: str
    cells: Cells


@frozen
class NextStep:
    """What the reader can do with the answer: a sentence, and the lines to type."""

    text: str
    command: str


@frozen
class Layout:
    """A whole report, in the order of its page."""

    title: str
    answers: list[Answer]
    sections: list[Section]
    verdict: str = ""  # stands out above the answers
    next_step: NextStep | None = None  # under the answers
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
