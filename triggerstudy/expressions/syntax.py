"""Reading an expression, and the questions that other folders ask of its syntax tree."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from triggerstudy.base.errors import Span, Text
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import forms
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.parser import Parser

__all__ = ["Inequality", "NameUse", "Syntax", "inequalities", "is_operand", "names_in", "parse", "parse_loops"]


def parse(text: Text, units: Mapping[str, float] | None = None, labelled: Collection[str] = ()) -> Syntax:
    """An expression. With `units`, a number may be followed by one of them.

    A call of a function in `labelled` is read as one name, such as `rate(SingleMu)`, whatever is in its brackets.
    """
    if units or labelled:
        return Parser(text, units or {}, labelled).whole_expression()
    return _parse_plain(text)


@lru_cache(maxsize=4096)
def _parse_plain(text: Text) -> Syntax:
    """Each text is compiled again for each sample. A tree is never changed and holds no place, so it can be shared."""
    return Parser(text, {}).whole_expression()


def parse_loops(text: Text) -> forms.Generator:
    """Loops whose first `for` is optional, `a in mu for b in mu if ...`, as a generator whose body is `true`."""
    return Parser(text, {}).whole_loops()


class NameUse(NamedTuple):
    """A name, and where it stands in its text."""

    name: str
    span: Span


def names_in(tree: Syntax) -> list[NameUse]:
    """The names that it uses, left to right. Of `Jet.pt`, that is `Jet`."""
    return [NameUse(piece.head, piece.span) for piece in tree.walk() if isinstance(piece, forms.Name)]


def is_operand(tree: Syntax) -> bool:
    """Whether it can stand beside any operator without brackets."""
    return isinstance(tree, forms.Name | forms.Member | forms.Call | forms.Index | forms.Slice)


class Inequality(NamedTuple):
    """One use of <, <=, > or >=."""

    margin: Syntax  # the side that must be greater, less the other
    strict: bool
    span: Span
    limit: float | None  # a side that is a plain number other than zero


def inequalities(test: Syntax) -> list[Inequality]:
    """The one inequality of `a < b`, or the two of a window. Anything else has none."""
    if not isinstance(test, forms.Comparison) or test.is_equality:
        return []
    found = []
    for operator, (left, right) in zip(test.operators, pairwise(test.operands)):
        greater_first = (left, right) if operator in (">", ">=") else (right, left)
        margin = forms.Arithmetic(test.span, ("-",), greater_first)
        numbers = [side.value for side in (left, right) if isinstance(side, forms.Number) and side.value]
        start, _ = left.span
        _, stop = right.span
        limit = numbers[0] if numbers else None
        found.append(Inequality(margin, strict=operator in ("<", ">"), span=(start, stop), limit=limit))
    return found


def with_name_written_out(text: Text, name: str, meaning: str) -> Text:
    """The text with an expression in brackets wherever it has a name, in any spelling, or a field of that name."""
    written = str(text)
    uses = [piece for piece in parse(text).walk() if isinstance(piece, forms.Name)]
    for use in sorted(uses, key=lambda use: use.span, reverse=True):
        start, stop = use.span
        for length in range(len(use.parts), 0, -1):
            if flattened(".".join(use.parts[:length])) == flattened(name):
                fields = "".join(f".`{field}`" for field in use.parts[length:])
                written = f"{written[:start]}(({meaning}){fields}){written[stop:]}"
                break
    return Text(written, text.place)
