"""Text to a syntax tree. Spellings that Python and C++ would read differently are refused here."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Span, StudyError, Text, error_at


@dataclass(eq=False)
class Syntax:
    """One piece of an expression. What `value` and `children` hold depends on `form`:

    number     the number or truth value
    name       the name
    member     the names after the dots; the base
    unary      the operator; the operand
    chain      the operators of one precedence, left to right; the operands
    compare    the operators; the operands
    and, or    the operands
    in         whether it is `not in`; the operand, then the choices
    index      the base and what is in the brackets
    call       the function's name; the arguments
    keyword    the name; its value
    generator  the body, then each `for` and `if`
    for        the variables' names; the collection
    if         the condition
    """

    form: str
    span: Span
    children: tuple["Syntax", ...] = ()
    value: Any = None
    bracketed: bool = False

    def walk(self) -> Iterator["Syntax"]:
        pending = [self]
        while pending:
            piece = pending.pop()
            yield piece
            pending.extend(reversed(piece.children))

    def conjuncts(self) -> list["Syntax"]:
        return [part for child in self.children for part in child.conjuncts()] if self.form == "and" else [self]


class _Token(NamedTuple):
    kind: str
    text: str
    span: Span


_TOKEN = re.compile(
    r"""(?P<space>\s+)
    |(?P<number>0[xX][0-9a-fA-F]+|0[bB][01]+|(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<name>[^\W\d]\w*)
    |`(?P<quoted>[^`]+)`
    |(?P<symbol>\*\*|<<|>>|<=|>=|==|!=|&&|\|\||[-+*/%<>&|~!()\[\],.=])
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_TYPOGRAPHY = str.maketrans({"−": "-", "×": "*"})
_SPELLINGS = {"&&": "and", "||": "or", "≥": ">=", "≤": "<=", "≠": "!="}
_KEYWORDS = {"and", "or", "not", "in", "for", "if"}
_TRUTHS = {"true": True, "True": True, "false": False, "False": False}
_HINTS = {
    "^": "^ is a power in ROOT and exclusive or in C++ and Python. Write ** for a power.",
    "$": "ROOT's Sum$, Max$ and Length$ are written sum, max and count.",
    ":": "functions have plain names, such as abs in place of TMath::Abs; slices are not part of the language.",
    "?": "write where(condition, a, b) in place of ? and :.",
    "=": "write == to compare.",
    "'": "expressions hold no text; quote an odd branch name with `backticks`.",
    '"': "expressions hold no text; quote an odd branch name with `backticks`.",
}

_OR, _AND, _NOT, _COMPARE, _BIT_OR, _BIT_AND, _SHIFT, _SUM, _PRODUCT, _UNARY, _POWER = range(1, 12)
_PRECEDENCE = {
    "or": _OR,
    "and": _AND,
    "|": _BIT_OR,
    "&": _BIT_AND,
    "**": _POWER,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in", "not"), _COMPARE),
    **dict.fromkeys(("<<", ">>"), _SHIFT),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%", _PRODUCT),
}


def parse(text: Text, units: Mapping[str, float] | None = None, labelled: Collection[str] = ()) -> Syntax:
    """An expression. With `units`, a number may be followed by one of them.

    A call of a function in `labelled` is read as one name, such as `rate(SingleMu)`, whatever is in its brackets.
    """
    parser = _Parser(text, units or {}, labelled)
    tree = parser.expression()
    parser.finish()
    return tree


def parse_loops(text: Text) -> list[Syntax]:
    """Loops whose first `for` is optional: `a in mu for b in mu if ...`."""
    parser = _Parser(text, {})
    parser.accept("for")
    clauses = [parser.loop(), *parser.clauses()]
    parser.finish()
    return clauses


class NameUse(NamedTuple):
    name: str
    span: Span


def names_in(tree: Syntax) -> list[NameUse]:
    """The names that it uses, left to right. Of `Jet.pt`, that is `Jet`."""
    return [NameUse(piece.value, piece.span) for piece in tree.walk() if piece.form == "name"]


def is_operand(tree: Syntax) -> bool:
    """Whether it can stand beside any operator without brackets."""
    return tree.form in ("name", "member", "call", "index")


class Inequality(NamedTuple):
    margin: Syntax  # the side that must be greater, less the other
    strict: bool
    span: Span
    limit: float | None  # a side that is a plain number other than zero


def inequalities(test: Syntax) -> list[Inequality]:
    """The one inequality of `a < b`, or the two of a window. Anything else has none."""
    if test.form != "compare" or {"==", "!="} & set(test.value):
        return []
    found = []
    for op, sides in zip(test.value, pairwise(test.children)):
        margin = Syntax("chain", test.span, sides if ">" in op else sides[::-1], ("-",))
        limit = next((side.value for side in sides if side.form == "number" and side.value), None)
        found.append(Inequality(margin, "=" not in op, (sides[0].span[0], sides[1].span[1]), limit))
    return found


def _tokens(text: Text) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text.translate(_TYPOGRAPHY)):
        kind = match.lastgroup or ""
        word = match[kind]
        if word in _SPELLINGS and kind != "quoted":
            yield _Token("symbol", _SPELLINGS[word], match.span())
        elif kind == "other":
            raise error_at(text, _HINTS.get(word, f"{word!r} has no meaning in an expression."), match.span())
        elif kind != "space":
            yield _Token("symbol" if kind == "name" and word in _KEYWORDS else kind, word, match.span())
    yield _Token("end", "", (len(text.rstrip()), len(text.rstrip()) + 1))


def _joined(form: str, children: list[Syntax], value: Any = None) -> Syntax:
    return Syntax(form, (children[0].span[0], children[-1].span[1]), tuple(children), value)


class _Parser:
    def __init__(self, text: Text, units: Mapping[str, float], labelled: Collection[str] = ()) -> None:
        self._labelled = labelled
        self._text, self._units = text, units
        self._tokens = list(_tokens(text))
        self._position = 0
        self._depth = 0

    @property
    def _next(self) -> _Token:
        return self._tokens[self._position]

    @property
    def _symbol(self) -> str:
        return self._next.text if self._next.kind == "symbol" else ""

    def _advance(self) -> _Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _since(self, start: int) -> Span:
        return start, self._tokens[self._position - 1].span[1]

    def accept(self, symbol: str) -> bool:
        if found := self._symbol == symbol:
            self._advance()
        return found

    def _expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self._unexpected(symbol)

    def finish(self) -> None:
        if self._next.kind != "end":
            raise self._unexpected("an operator")

    def _unexpected(self, wanted: str) -> StudyError:
        token = self._next
        message = f"expected {wanted}, found {token.text or 'the end'}."
        if token.text == "=":
            message = _HINTS["="]
        elif token.kind == "end" and wanted == ")":
            message += " Inside [ ] or { }, YAML splits an expression at its commas unless it is in quotes."
        elif token.text == "," and wanted == "an operator":
            message += " Decimals are written with a point, and conditions are joined with `and`."
        elif token.kind == "name" and token.text.lower() in _KEYWORDS:
            message += f" Write {token.text.lower()} in lower case."
        elif token.kind == "name" and self._position and self._tokens[self._position - 1].kind == "number":
            message += " Numbers are in the file's own units, and take no suffix."
        return error_at(self._text, message, token.span)

    def _deeper(self) -> None:
        self._depth += 1
        if self._depth > limits.EXPRESSION_NESTING:
            message = f"nested deeper than the limit of {limits.EXPRESSION_NESTING} levels."
            raise error_at(self._text, message, self._next.span)

    def expression(self, above: int = 0) -> Syntax:
        depth = self._depth
        self._deeper()
        left = self._prefixed()
        while (level := _PRECEDENCE.get(self._symbol, 0)) > above:
            left = self._comparison(left) if level == _COMPARE else self._chain(left, level)
        self._depth = depth
        return left

    def _chain(self, first: Syntax, level: int) -> Syntax:
        operands, operators = [first], []
        while _PRECEDENCE.get(self._symbol) == level:
            operators.append(self._advance().text)
            operands.append(self.expression(level - 1 if level == _POWER else level))
        return _joined(operators[0] if level in (_OR, _AND) else "chain", operands, tuple(operators))

    def _comparison(self, first: Syntax) -> Syntax:
        if self._symbol in ("in", "not"):
            negated = self.accept("not")
            self._expect("in")
            closing = ")" if self.accept("(") else "]"
            if closing == "]":
                self._expect("[")
            choices = self._listed(closing, keywords=False)
            tree = Syntax("in", self._since(first.span[0]), (first, *choices), negated)
        else:
            operands, operators = [first], []
            while _PRECEDENCE.get(self._symbol) == _COMPARE and self._symbol not in ("in", "not"):
                operators.append(self._advance().text)
                operands.append(self.expression(_COMPARE))
            tree = _joined("compare", operands, tuple(operators))
        self._refuse_ambiguous(tree)
        return tree

    def _refuse_ambiguous(self, comparison: Syntax) -> None:
        for operand in comparison.children:
            if operand.form == "chain" and operand.value[0] in "&|" and not operand.bracketed:
                symbol = operand.value[0]
                word = "and" if symbol == "&" else "or"
                message = (
                    f"Python and C++ group {symbol} and a comparison differently. Write `a > 1 {word} b < 2` to join "
                    f"conditions, or `(bits {symbol} 2) == 2` to test bits."
                )
                raise error_at(self._text, message, operand.span)
        chained = comparison.form == "compare" and len(comparison.value) > 1
        if _PRECEDENCE.get(self._symbol) == _COMPARE or (
            chained and {operator[0] for operator in comparison.value} not in ({"<"}, {">"})
        ):
            message = "only a window such as 60 < m < 120 can be chained. Join these comparisons with `and`."
            raise error_at(self._text, message, comparison.span)

    def _prefixed(self) -> Syntax:
        symbol, start = self._symbol, self._next.span[0]
        if symbol not in ("not", "!", "-", "+", "~"):
            return self._suffixed(self._atom())
        self._advance()
        operand = self.expression({"not": _NOT, "!": _POWER}.get(symbol, _UNARY))
        if symbol == "!" and _PRECEDENCE.get(self._symbol, 0) >= _COMPARE:
            message = f"C++ applies ! before {self._symbol}, and Python's `not` after it. Write !(a > 1) or (!a) > 1."
            raise error_at(self._text, message, (start, self._next.span[1]))
        return Syntax("unary", (start, operand.span[1]), (operand,), "not" if symbol == "!" else symbol)

    def _atom(self) -> Syntax:
        token = self._next
        if self.accept("("):
            inner = self.expression()
            self._expect(")")
            inner.bracketed, inner.span = True, self._since(token.span[0])
            return inner
        if token.kind not in ("number", "name", "quoted"):
            raise self._unexpected("a name or a number")
        self._advance()
        if token.kind == "number":
            number = self._number(token)
            if self._next.kind == "name" and self._next.text in self._units:
                number = float(f"{number * self._units[self._advance().text]:.15g}")
            return Syntax("number", self._since(token.span[0]), value=number)
        if token.kind == "name" and token.text in _TRUTHS:
            return Syntax("number", token.span, value=_TRUTHS[token.text])
        if token.kind == "name" and self.accept("("):
            if token.text in self._labelled:
                name = f"{token.text}({self._label()})"
                return Syntax("name", self._since(token.span[0]), value=name)
            arguments = self._listed(")", keywords=True)
            return Syntax("call", self._since(token.span[0]), tuple(arguments), token.text)
        return Syntax("name", token.span, value=token.text)

    def _label(self) -> str:
        """The text up to the closing bracket."""
        start = self._next.span[0]
        while self._symbol != ")" and self._next.kind != "end":
            self._advance()
        label = self._text[start : self._next.span[0]]
        self._expect(")")
        return label.strip(" `")

    def _number(self, token: _Token) -> int | float:
        try:
            if token.text[:2].lower() != "0x" and re.search("[.eE]", token.text):
                return float(token.text)
            number = int(token.text, 0)
            return number if number < 2**64 else float(number)
        except (ValueError, OverflowError):
            message = "cannot read this number. C++ takes a leading 0 for octal: leave it out."
            raise error_at(self._text, message, token.span) from None

    def _suffixed(self, base: Syntax) -> Syntax:
        while self._symbol in (".", "["):
            self._deeper()
            if self.accept("["):
                inside = self.expression()
                self._expect("]")
                base = Syntax("index", self._since(base.span[0]), (base, inside))
                continue
            names = []
            while self.accept("."):
                if self._next.kind not in ("name", "quoted") and self._symbol not in _KEYWORDS:
                    raise self._unexpected("a field's name")
                names.append(self._advance().text)
            base = Syntax("member", self._since(base.span[0]), (base,), tuple(names))
            if self._symbol == "(":
                raise error_at(self._text, f"there are no methods; write {names[-1]}(...) alone.", base.span)
        return base

    def _listed(self, closing: str, keywords: bool) -> list[Syntax]:
        items: list[Syntax] = []
        while not self.accept(closing):
            token = self._next
            if keywords and token.kind in ("name", "quoted") and self._tokens[self._position + 1].text == "=":
                self._position += 2
                value = self.expression()
                items.append(Syntax("keyword", self._since(token.span[0]), (value,), token.text))
            else:
                item = self.expression()
                items.append(_joined("generator", [item, *self.clauses()]) if self._symbol == "for" else item)
            if self._symbol != closing and not self.accept(","):
                raise self._unexpected(closing)
        return items

    def clauses(self) -> list[Syntax]:
        clauses = []
        while self._symbol in ("for", "if"):
            clauses.append(self.loop() if self._advance().text == "for" else _joined("if", [self.expression()]))
        return clauses

    def loop(self) -> Syntax:
        start = self._next.span[0]
        names: list[str] = []
        while not names or self.accept(","):
            if self._next.kind != "name":
                raise self._unexpected("a loop variable's name")
            names.append(self._advance().text)
        self._expect("in")
        collection = self.expression()
        return Syntax("for", self._since(start), (collection,), tuple(names))
