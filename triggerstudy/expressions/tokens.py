"""Text to the words and symbols that the parser reads."""

import enum
import re
from collections.abc import Iterator
from typing import NamedTuple

from triggerstudy.base.errors import Span, Text, error_at

KEYWORDS = {"and", "or", "not", "in", "for", "if"}
TRUTHS = {"true": True, "True": True, "false": False, "False": False}


class TokenKind(enum.Enum):
    """The values are the names of the groups in `_TOKEN`."""

    NUMBER = "number"
    NAME = "name"
    QUOTED = "quoted"  # a name in backticks
    TEXT = "text"  # in single or double quotes
    SYMBOL = "symbol"  # an operator, a bracket or a keyword
    END = "end"


class Token(NamedTuple):
    """One number, name or symbol, and where it stands in its text."""

    kind: TokenKind
    text: str
    span: Span

    @property
    def is_name(self) -> bool:
        return self.kind in (TokenKind.NAME, TokenKind.QUOTED)


_TOKEN = re.compile(
    r"""(?P<space>\s+)
    |(?P<number>0[xX][0-9a-fA-F]+|0[bB][01]+|(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<name>[^\W\d]\w*)
    |`(?P<quoted>[^`]+)`
    |(?P<text>"[^"]*"|'[^']*')
    |(?P<symbol>\*\*|<<|>>|<=|>=|==|!=|&&|\|\||[-+*/%<>&|~!()\[\],.=]|:(?!:[^\W\d]))  # but not the :: of TMath::Abs
    |(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_TYPOGRAPHY = str.maketrans({"−": "-", "×": "*"})
_OTHER_SPELLINGS = {"&&": "and", "||": "or", "≥": ">=", "≤": "<=", "≠": "!="}
_UNCLOSED = "this quote is never closed."
_HINTS = {
    "^": "^ is a power in ROOT and exclusive or in C++ and Python. Write ** for a power.",
    "$": "ROOT's Sum$, Max$ and Length$ are written sum, max and count.",
    ":": "functions have plain names, such as abs in place of TMath::Abs.",
    "?": "write where(condition, a, b) in place of ? and :.",
    "'": _UNCLOSED,
    '"': _UNCLOSED,
    "`": _UNCLOSED,
}


def as_typed(name: str) -> str:
    """A name as an expression must spell it, which for an odd one is in backticks."""
    head, *fields = name.split(".")
    is_plain = head not in KEYWORDS and head not in TRUTHS and all(map(str.isidentifier, [head, *fields]))
    return name if is_plain else f"`{name}`"


def tokens_of(text: Text) -> Iterator[Token]:
    """The text's tokens, and then one that marks its end."""
    for match in _TOKEN.finditer(text.translate(_TYPOGRAPHY)):
        group = match.lastgroup or ""
        word = text[match.start(group) : match.end(group)] if group == "text" else match[group]
        if word in _OTHER_SPELLINGS and group != "quoted":
            yield Token(TokenKind.SYMBOL, _OTHER_SPELLINGS[word], match.span())
        elif group == "name" and word in KEYWORDS:
            yield Token(TokenKind.SYMBOL, word, match.span())
        elif group == "other":
            raise error_at(text, _HINTS.get(word, f"{word!r} has no meaning in an expression."), match.span())
        elif group != "space":
            yield Token(TokenKind(group), word, match.span())
    end = len(text.rstrip())
    yield Token(TokenKind.END, "", (end, end + 1))
