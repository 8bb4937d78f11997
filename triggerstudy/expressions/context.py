"""What is in scope at one point of an expression."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace

from triggerstudy.base.errors import Text, error_at
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import forms, operators
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.members import has_bare_name
from triggerstudy.expressions.terms import EVENT_ROWS, Misuse, Rows, Term


@frozen
class View:
    """How the names of a text are read. In `Jet_pt: 1.2 * Jet_pt`, the define is hidden from its own text."""

    hidden: frozenset[str] = frozenset()  # defines and parameters
    in_alias: bool = False  # a tree's alias knows neither parameters nor bare field names

    def visible(self, define: str | None) -> str | None:
        """The define, or None if it is hidden."""
        return None if define in self.hidden else define


@frozen
class Context:
    """The text that is being compiled, and the loops and brackets around the present piece of it."""

    text: Text
    view: View = field(default_factory=View)
    rows: Rows = EVENT_ROWS
    variables: Mapping[str, Term] = field(default_factory=dict)  # the object that each loop variable holds
    brackets: tuple[Term, ...] = ()  # the object of each enclosing selection, innermost first
    thresholds: Collection[Syntax] = ()  # the pieces that stand for the cut's own threshold

    def event_numbers(self) -> Node:
        """For each row, the number within its chunk of the event that it belongs to."""
        return self.rows.numbers_in(EVENT_ROWS)

    @property
    def held(self) -> list[Term]:
        """The objects that loops and brackets are at."""
        return [*self.variables.values(), *self.brackets]

    def with_field(self, name: str) -> Term | None:
        """The innermost object in brackets that has this field."""
        return next((item for item in self.brackets if has_bare_name(item, name)), None)

    def binds(self, name: str) -> bool:
        """Whether a loop or brackets give this name its meaning."""
        return name in self.variables or (name == "it" and bool(self.brackets)) or self.with_field(name) is not None

    def without_objects(self) -> "Context":
        return replace(self, variables={}, brackets=())

    @contextmanager
    def blaming(self, tree: Syntax) -> Iterator[None]:
        """Reports a misuse with a caret under this piece."""
        try:
            yield
        except Misuse as error:
            raise error_at(self.text, str(error), tree.span) from None

    def single(self, term: Term, tree: Syntax) -> Term:
        """The term of `tree`, with exactly one value for each of the rows."""
        if term.axis:
            unit = "object or combination" if self.held else "event"
            message = (
                f"this has a value for each entry of a list, and one per {unit} is needed. "
                "Wrap it in any(...), all(...), count(...) >= 2, max(...) or sum(...)."
            )
            raise error_at(self.text, message, tree.span)
        return term.within(self.rows)

    def condition(self, term: Term, tree: Syntax) -> Node:
        """The term of `tree`, as a truth value for each of the rows."""
        with self.blaming(tree):
            return operators.condition(self.single(term, tree).number)


Translate = Callable[[Syntax, Context], Term]  # how the parts of the compiler have an inner piece compiled


def names_used(tree: Syntax) -> set[str]:
    """The names in it that a loop or brackets might bind: of `pos.x`, both `pos` and the nested field `pos_x`."""
    found = set()
    for piece in tree.walk():
        if isinstance(piece, forms.Name):
            found |= {piece.head, flattened(piece.dotted)}
    return found
