"""The pieces that a syntax tree is made of: one class for each form that an expression can take."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from triggerstudy.base.errors import Span


@dataclass(eq=False)
class Syntax:
    """One piece of an expression. Pieces are equal only to themselves, so the two 30s of a cut can be told apart."""

    span: Span  # where it stands in its text
    bracketed: bool = field(default=False, kw_only=True)

    def as_written(self, text: str) -> str:
        """This piece's own part of the text that it was read from, on one line."""
        start, stop = self.span
        return " ".join(text[start:stop].split())

    @property
    def children(self) -> tuple["Syntax", ...]:
        return ()

    def walk(self) -> Iterator["Syntax"]:
        """This piece and all those within it, from left to right."""
        pending = [self]
        while pending:
            piece = pending.pop()
            yield piece
            pending.extend(reversed(piece.children))

    def conjuncts(self) -> list["Syntax"]:
        """The tests that `and` joins, or else this piece alone."""
        return [self]


@dataclass(eq=False)
class Number(Syntax):
    """`30`, `2.4` or `true`."""

    value: float


@dataclass(eq=False)
class Quote(Syntax):
    """Text in quotes: `"Signal"`."""

    words: str


@dataclass(eq=False)
class Name(Syntax):
    """`met`, or with dots `Jet.pt`."""

    parts: tuple[str, ...]

    @property
    def head(self) -> str:
        return self.parts[0]

    @property
    def dotted(self) -> str:
        return ".".join(self.parts)


@dataclass(eq=False)
class Member(Syntax):
    """A field of something other than a name: `Jet[0].pt`."""

    base: Syntax
    path: tuple[str, ...]

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.base,)


@dataclass(eq=False)
class Unary(Syntax):
    """`-x`, `+x`, `~x` or `not x`."""

    operator: str
    operand: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.operand,)


@dataclass(eq=False)
class Infix(Syntax):
    """Operands with operators of one precedence between them. Being flat, a sum of 3,000 terms is not a deep tree."""

    operators: tuple[str, ...]
    operands: tuple[Syntax, ...]

    @property
    def children(self) -> tuple[Syntax, ...]:
        return self.operands


class Arithmetic(Infix):
    """`a + b - c`, `a ** b` or `bits & 2`, worked from left to right."""


class Comparison(Infix):
    """`x > 1`, or a window: `60 < m < 120`."""

    @property
    def is_equality(self) -> bool:
        """Whether it is == or !=, which are never chained."""
        return self.operators[0] in ("==", "!=")


class Logic(Infix):
    """`a and b and c`, or `a or b`."""

    @property
    def word(self) -> str:
        return self.operators[0]

    def conjuncts(self) -> list[Syntax]:
        if self.word != "and":
            return [self]
        return [test for operand in self.operands for test in operand.conjuncts()]


@dataclass(eq=False)
class Among(Syntax):
    """`id in [11, 13]`, or `not in`."""

    value: Syntax
    choices: tuple[Syntax, ...]
    negated: bool

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.value, *self.choices)


@dataclass(eq=False)
class Contained(Syntax):
    """`"HLT_j225" in passedTriggers`, or `not in`: the list is the event's own."""

    value: Syntax
    container: Syntax
    negated: bool

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.value, self.container)


@dataclass(eq=False)
class Index(Syntax):
    """`Jet[pt > 30]` or `Jet[0]`."""

    base: Syntax
    content: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.base, self.content)


@dataclass(eq=False)
class Slice(Syntax):
    """`Jet[1:4]`, in which either bound may be left out."""

    base: Syntax
    start: Syntax | None
    stop: Syntax | None

    @property
    def children(self) -> tuple[Syntax, ...]:
        return tuple(piece for piece in (self.base, self.start, self.stop) if piece)


@dataclass(eq=False)
class Call(Syntax):
    """`abs(eta)`."""

    function: str
    arguments: tuple[Syntax, ...]

    @property
    def children(self) -> tuple[Syntax, ...]:
        return self.arguments


@dataclass(eq=False)
class Keyword(Syntax):
    """A named argument: `pt=1.1 * et`."""

    name: str
    value: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.value,)


@dataclass(eq=False)
class Loop(Syntax):
    """`for a in Jet`, `for a, b in pairs(Jet)` or `for a, b, c in combinations(Jet, 3)`."""

    variables: tuple[str, ...]
    collection: Syntax

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.collection,)


@dataclass(eq=False)
class Generator(Syntax):
    """`mass(a, b) for a in Muon for b in Muon if a.pt > 20`, with the condition of each `if` in `tests`."""

    body: Syntax
    loops: tuple[Loop, ...]
    tests: tuple[Syntax, ...]

    @property
    def children(self) -> tuple[Syntax, ...]:
        return (self.body, *self.loops, *self.tests)

    @property
    def variables(self) -> list[str]:
        """The names of all its loop variables."""
        return [name for loop in self.loops for name in loop.variables]

    def single_tests(self) -> list[Syntax]:
        """The conditions of all its `if`s, split at each `and`."""
        return [test for condition in self.tests for test in condition.conjuncts()]
