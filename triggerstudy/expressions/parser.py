"""Tokens to a syntax tree. Spellings that Python and C++ would read differently are refused here."""

import re
from collections.abc import Collection, Mapping

from triggerstudy.base import limits
from triggerstudy.base.errors import Span, StudyError, Text, error_at
from triggerstudy.expressions import forms
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.tokens import KEYWORDS, TRUTHS, Token, TokenKind, tokens_of

# How tightly operators bind, loosest first. The order is Python's.
_OR, _AND, _NOT, _COMPARE, _BIT_OR, _BIT_AND, _SHIFT, _SUM, _PRODUCT, _UNARY, _POWER = range(1, 12)
_INFIX = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in", "not"), _COMPARE),
    "|": _BIT_OR,
    "&": _BIT_AND,
    **dict.fromkeys(("<<", ">>"), _SHIFT),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "%"), _PRODUCT),
    "**": _POWER,
}
_PREFIX = {"not": _NOT, "-": _UNARY, "+": _UNARY, "~": _UNARY, "!": _POWER}


class Parser:
    """Reads one text from left to right. `syntax.parse` explains the arguments."""

    def __init__(self, text: Text, units: Mapping[str, float], labelled: Collection[str] = ()) -> None:
        self._text = text
        self._units = units
        self._labelled = labelled
        self._tokens = list(tokens_of(text))
        self._position = 0
        self._depth = 0

    def whole_expression(self) -> Syntax:
        tree = self._expression()
        self._expect_end()
        return tree

    def whole_loops(self) -> forms.Generator:
        self._accept("for")
        loops = self._generator(forms.Number(self._next.span, True))
        self._expect_end()
        return loops

    # Moving through the tokens

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    @property
    def _previous(self) -> Token:
        return self._tokens[self._position - 1]

    @property
    def _symbol(self) -> str:
        """The next token's text, if it is a symbol."""
        token = self._next
        return token.text if token.kind is TokenKind.SYMBOL else ""

    @property
    def _level(self) -> int:
        """How tightly the next token binds, or 0 if it is no operator."""
        return _INFIX.get(self._symbol, 0)

    def _advance(self) -> Token:
        self._position += 1
        return self._previous

    def _accept(self, symbol: str) -> bool:
        if self._symbol != symbol:
            return False
        self._advance()
        return True

    def _expect(self, symbol: str) -> None:
        if not self._accept(symbol):
            raise self._unexpected(symbol)

    def _expect_end(self) -> None:
        if self._next.kind is not TokenKind.END:
            raise self._unexpected("an operator")

    def _since(self, first: Span) -> Span:
        """From the start of `first` to the end of what has been read."""
        start, _ = first
        _, stop = self._previous.span
        return start, stop

    def _unexpected(self, wanted: str) -> StudyError:
        token = self._next
        message = f"expected {wanted}, found {token.text or 'the end'}."
        if token.text == "=":
            message = "write == to compare."
        elif token.kind is TokenKind.END and wanted == ")":
            message += " Inside [ ] or { }, YAML splits an expression at its commas unless it is in quotes."
        elif token.text == "," and wanted == "an operator":
            message += " Decimals are written with a point, and conditions are joined with `and`."
        elif token.kind is TokenKind.NAME and token.text.lower() in KEYWORDS:
            message += f" Write {token.text.lower()} in lower case."
        elif token.kind is TokenKind.NAME and self._previous.kind is TokenKind.NUMBER:
            message += " Numbers are in the file's own units, and take no suffix."
        return error_at(self._text, message, token.span)

    def _go_deeper(self) -> None:
        self._depth += 1
        if self._depth > limits.EXPRESSION_NESTING:
            message = f"nested deeper than the limit of {limits.EXPRESSION_NESTING} levels."
            raise error_at(self._text, message, self._next.span)

    # Operators

    def _expression(self, above: int = 0) -> Syntax:
        """Reads on until an operator that binds no more tightly than `above`."""
        depth = self._depth
        self._go_deeper()
        left = self._prefixed()
        while self._level > above:
            left = self._comparison(left) if self._level == _COMPARE else self._chain(left)
        self._depth = depth
        return left

    def _chain(self, first: Syntax) -> Syntax:
        level = self._level
        operands = [first]
        operators = []
        while self._level == level:
            operators.append(self._advance().text)
            # Powers group from the right, so the rest of them belong to this operand.
            operands.append(self._expression(level - 1 if level == _POWER else level))
        form = forms.Logic if level in (_OR, _AND) else forms.Arithmetic
        return form(self._since(first.span), tuple(operators), tuple(operands))

    def _comparison(self, first: Syntax) -> Syntax:
        tree = self._among(first) if self._symbol in ("in", "not") else self._compared(first)
        for operand in tree.children:
            self._refuse_bare_bits(operand)
        if self._level == _COMPARE or (isinstance(tree, forms.Comparison) and not _is_single_or_window(tree)):
            message = "only a window such as 60 < m < 120 can be chained. Join these comparisons with `and`."
            raise error_at(self._text, message, tree.span)
        return tree

    def _compared(self, first: Syntax) -> Syntax:
        operands = [first]
        operators = []
        while self._level == _COMPARE and self._symbol not in ("in", "not"):
            operators.append(self._advance().text)
            operands.append(self._expression(_COMPARE))
        return forms.Comparison(self._since(first.span), tuple(operators), tuple(operands))

    def _among(self, value: Syntax) -> Syntax:
        negated = self._accept("not")
        self._expect("in")
        if self._accept("("):
            choices = self._listed(")", allow_keywords=False)
        elif self._accept("["):
            choices = self._listed("]", allow_keywords=False)
        else:
            container = self._expression(_COMPARE)
            return forms.Contained(self._since(value.span), value, container, negated)
        match choices:
            case [forms.Generator(bracketed=False) as generator]:  # as in Python, its values are the choices
                return forms.Contained(self._since(value.span), value, generator, negated)
        return forms.Among(self._since(value.span), value, choices, negated)

    def _refuse_bare_bits(self, compared: Syntax) -> None:
        if not isinstance(compared, forms.Arithmetic) or compared.bracketed:
            return
        symbol = compared.operators[0]
        if symbol in ("&", "|"):
            word = "and" if symbol == "&" else "or"
            message = (
                f"Python and C++ group {symbol} and a comparison differently. Write `a > 1 {word} b < 2` to join "
                f"conditions, or `(bits {symbol} 2) == 2` to test bits."
            )
            raise error_at(self._text, message, compared.span)

    def _prefixed(self) -> Syntax:
        if self._symbol not in _PREFIX:
            return self._suffixed(self._atom())
        prefix = self._advance()
        operand = self._expression(_PREFIX[prefix.text])
        if prefix.text == "!" and self._level >= _COMPARE:
            symbol = self._advance().text
            message = f"C++ applies ! before {symbol}, and Python's `not` after it. Write !(a > 1) or (!a) > 1."
            raise error_at(self._text, message, self._since(prefix.span))
        return forms.Unary(self._since(prefix.span), "not" if prefix.text == "!" else prefix.text, operand)

    # Operands

    def _atom(self) -> Syntax:
        token = self._next
        if self._accept("("):
            inner = self._expression()
            if self._accept("for"):
                inner = self._generator(inner)
            self._expect(")")
            inner.bracketed = True
            inner.span = self._since(token.span)
            return inner
        if token.kind is TokenKind.NUMBER:
            return self._number()
        if token.kind is TokenKind.TEXT:
            return forms.Quote(token.span, self._advance().text[1:-1])
        if not token.is_name:
            raise self._unexpected("a name or a number")
        self._advance()
        if token.kind is TokenKind.NAME and token.text in TRUTHS:
            return forms.Number(token.span, TRUTHS[token.text])
        if token.kind is TokenKind.NAME and self._accept("("):
            return self._call(token)
        return forms.Name(token.span, (token.text,))

    def _number(self) -> Syntax:
        token = self._advance()
        try:
            value = _value_of(token.text)
        except (ValueError, OverflowError):
            message = "cannot read this number. C++ takes a leading 0 for octal: leave it out."
            raise error_at(self._text, message, token.span) from None
        if self._next.kind is TokenKind.NAME and self._next.text in self._units:
            unit = self._units[self._advance().text]
            value = float(f"{value * unit:.15g}")  # so that 1.1 kHz is exactly 1100
        return forms.Number(self._since(token.span), value)

    def _call(self, function: Token) -> Syntax:
        if function.text in self._labelled:
            name = f"{function.text}({self._label()})"
            return forms.Name(self._since(function.span), (name,))
        arguments = self._listed(")", allow_keywords=True)
        return forms.Call(self._since(function.span), function.text, arguments)

    def _label(self) -> str:
        """The text up to the closing bracket."""
        start, _ = self._next.span
        while self._symbol != ")" and self._next.kind is not TokenKind.END:
            self._advance()
        stop, _ = self._next.span
        self._expect(")")
        return self._text[start:stop].strip(" `")

    def _suffixed(self, base: Syntax) -> Syntax:
        while self._symbol in (".", "["):
            self._go_deeper()
            base = self._in_brackets(base) if self._accept("[") else self._member(base)
        return base

    def _in_brackets(self, base: Syntax) -> Syntax:
        content = None if self._symbol == ":" else self._expression()
        if content and self._accept("]"):
            return forms.Index(self._since(base.span), base, content)
        if not self._accept(":"):
            raise self._unexpected("]")
        stop = None if self._symbol in ("]", ":") else self._expression()
        if self._symbol == ":":
            message = "a slice takes no step. To change the order, write sort(objects, key)."
            raise error_at(self._text, message, self._next.span)
        self._expect("]")
        return forms.Slice(self._since(base.span), base, content, stop)

    def _member(self, base: Syntax) -> Syntax:
        path = []
        while self._accept("."):
            if not self._next.is_name and self._symbol not in KEYWORDS:
                raise self._unexpected("a field's name")
            path.append(self._advance().text)
        span = self._since(base.span)
        if self._symbol == "(":
            raise error_at(self._text, f"there are no methods; write {path[-1]}(...) alone.", span)
        if isinstance(base, forms.Name):
            return forms.Name(span, (*base.parts, *path))
        return forms.Member(span, base, tuple(path))

    def _listed(self, closing: str, allow_keywords: bool) -> tuple[Syntax, ...]:
        """Items with commas between them, up to and with the closing bracket."""
        items: list[Syntax] = []
        while not self._accept(closing):
            if allow_keywords and self._next.is_name and self._tokens[self._position + 1].text == "=":
                name = self._advance()
                self._advance()
                value = self._expression()
                items.append(forms.Keyword(self._since(name.span), name.text, value))
            else:
                item = self._expression()
                items.append(self._generator(item) if self._accept("for") else item)
            if self._symbol != closing and not self._accept(","):
                raise self._unexpected(closing)
        return tuple(items)

    def _generator(self, body: Syntax) -> forms.Generator:
        """What follows the first `for`."""
        loops = [self._loop()]
        tests = []
        while self._symbol in ("for", "if"):
            if self._advance().text == "for":
                loops.append(self._loop())
            else:
                tests.append(self._expression())
        return forms.Generator(self._since(body.span), body, tuple(loops), tuple(tests))

    def _loop(self) -> forms.Loop:
        first = self._next
        variables: list[str] = []
        while not variables or self._accept(","):
            if self._next.kind is not TokenKind.NAME:
                raise self._unexpected("a loop variable's name")
            variables.append(self._advance().text)
        self._expect("in")
        collection = self._expression()
        return forms.Loop(self._since(first.span), tuple(variables), collection)


def _value_of(literal: str) -> float:
    is_hexadecimal = literal.lower().startswith("0x")
    if not is_hexadecimal and re.search("[.eE]", literal):
        return float(literal)
    integer = int(literal, 0)
    return integer if integer < 2**64 else float(integer)


def _is_single_or_window(comparison: forms.Comparison) -> bool:
    operators = set(comparison.operators)
    return len(comparison.operators) == 1 or operators <= {"<", "<="} or operators <= {">", ">="}
