"""Compiles each define and alias once, and keeps account of what is used and of how deep it is nested."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Text
from triggerstudy.expressions.context import Context, Translate, View
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.terms import Misuse, Term

TOO_DEEP = f"with its defines, this is nested deeper than the limit of {limits.EXPRESSION_NESTING} levels."


class _Compiled(NamedTuple):
    term: Term
    depth: int  # how many levels it adds where it is used
    used: set[str]


class Ledger:
    """What one compiler has compiled so far, and what it is in the middle of."""

    def __init__(self, translate: Translate) -> None:
        self._translate = translate
        self._compiled: dict[tuple[str, View], _Compiled] = {}
        self._in_progress: list[tuple[str, View]] = []
        self._used: set[str] = set()
        self._depth = 0
        self._deepest = 0

    @property
    def is_idle(self) -> bool:
        """Whether no expression is being compiled."""
        return self._depth == 0

    def note_use(self, name: str) -> None:
        self._used.add(name)

    @contextmanager
    def recording(self) -> Iterator[set[str]]:
        """Collects the names of the defines and parameters that are used inside the `with`."""
        outer = self._used
        used: set[str] = set()
        self._used = used
        try:
            yield used
        finally:
            outer |= used
            self._used = outer

    @contextmanager
    def one_level_deeper(self) -> Iterator[None]:
        self._reach(self._depth + 1)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _reach(self, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > limits.EXPRESSION_NESTING:
            raise Misuse(TOO_DEEP)

    def term(self, name: str, view: View, read: Callable[[], tuple[Text, Syntax]]) -> Term:
        """The term of a define or an alias. Each use counts as if its text were written out there.

        `read` gives its text and syntax tree, and is called only the first time.
        """
        circle = self.circle_through(name, view)
        if circle:
            raise Misuse(
                f"these defines depend on each other: {' -> '.join([*circle, name])}. "
                "For the value that the files hold, write stored(NAME)."
            )

        def translated() -> Term:
            text, tree = read()
            return self._translate(tree, Context(text, view))

        return self.once(name, view, translated)

    def circle_through(self, name: str, view: View) -> list[str]:
        """If this name is being compiled: it, and the names that it has led to."""
        if (name, view) not in self._in_progress:
            return []
        start = self._in_progress.index((name, view))
        return [each for each, _ in self._in_progress[start:]]

    def once(self, name: str, view: View, compile_it: Callable[[], Term]) -> Term:
        """What `compile_it` gave when this name was first asked for."""
        key = (name, view)
        if key not in self._compiled:
            deepest_outside = self._deepest
            self._deepest = self._depth
            self._in_progress.append(key)
            try:
                with self.recording() as used:
                    term = compile_it()
            finally:
                self._in_progress.pop()
            self._compiled[key] = _Compiled(term, self._deepest - self._depth, used)
            self._deepest = deepest_outside
        compiled = self._compiled[key]
        self._used |= compiled.used
        self._reach(self._depth + compiled.depth)
        return compiled.term
