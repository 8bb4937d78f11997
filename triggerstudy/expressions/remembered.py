"""Conditions that have been compiled before: for another sample, or for the study before its last edit.

A condition is taken over only if all that could change its meaning is the same: its text, the files' schema, the
defaults, every define, the names of everything else, and the values of the parameters that it uses.
"""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Schema
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ledger import Ledger
from triggerstudy.expressions.lookup import BranchLookup

_MOST_VOCABULARIES = 8
_MOST_CONDITIONS = 4000  # for each vocabulary


class _Vocabulary(NamedTuple):
    """All that decides what a name means."""

    schema: Schema
    defaults: tuple[tuple[str, Node], ...]
    defines: tuple[tuple[str, str], ...]
    parameters: frozenset[str]
    functions: frozenset[str]
    decisions: frozenset[str]


class _Condition(NamedTuple):
    node: Node
    used: set[str]  # the names of its defines and parameters
    values: dict[str, str]  # of those parameters


@lru_cache(maxsize=_MOST_VOCABULARIES)
def _conditions_in(vocabulary: _Vocabulary) -> dict[str, _Condition]:
    """The one dict, by text, that all compilers with this vocabulary fill."""
    return {}


class RememberedConditions:
    """One compiler's access to what it and others have compiled."""

    def __init__(
        self,
        stored: BranchLookup,
        defines: Mapping[Text, Text],
        parameters: Mapping[str, float],
        functions: Collection[str],
        decisions: Collection[str],
    ) -> None:
        vocabulary = _Vocabulary(
            schema=stored.schema,
            defaults=tuple(stored.given_defaults.items()),
            defines=tuple((str(name), str(text)) for name, text in defines.items()),
            parameters=frozenset(parameters),
            functions=frozenset(functions),
            decisions=frozenset(decisions),
        )
        self._conditions = _conditions_in(vocabulary)
        self._stored = stored
        self._parameters = parameters
        # A function or a decision can change while its name stays, so what uses one is always compiled.
        self._settled_names = {*defines, *parameters} - vocabulary.decisions

    def condition(self, text: str, ledger: Ledger, compile_it: Callable[[], Node]) -> Node:
        """What `compile_it` gives. Either way, the ledger learns which names the condition uses."""
        known = self._conditions.get(text)
        if known is not None and known.values == self._values_of(known.used):
            for name in known.used:
                ledger.note_use(name)
            return known.node
        with ledger.recording() as used:
            node = compile_it()
        # The lookup must see these patterns again, since it reports them.
        has_met_patterns = self._stored.unmatched or self._stored.defaulted_by_pattern
        if used <= self._settled_names and not has_met_patterns:
            if len(self._conditions) >= _MOST_CONDITIONS:
                self._conditions.clear()
            self._conditions[str(text)] = _Condition(node, used, self._values_of(used))
        return node

    def _values_of(self, names: set[str]) -> dict[str, str]:
        """As text, in which 1 and 1.0 differ, as they do in arithmetic."""
        return {name: repr(self._parameters[name]) for name in names if name in self._parameters}
