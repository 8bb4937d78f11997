"""What a name means: a parameter, a define, or something stored, which `corrected` gives with its corrections."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from triggerstudy.base.errors import Text, suggest
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import fallbacks, graph, members
from triggerstudy.expressions.aliases import read_alias
from triggerstudy.expressions.context import Context, View
from triggerstudy.expressions.corrected import Corrected
from triggerstudy.expressions.defines import Defines, splits_of
from triggerstudy.expressions.fallbacks import Decisions
from triggerstudy.expressions.forms import Name, Syntax
from triggerstudy.expressions.ledger import Ledger
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.momenta import QUANTITIES
from triggerstudy.expressions.patterns import is_pattern
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Misuse, Term
from triggerstudy.expressions.tokens import as_typed


class Names:
    """Resolves the names that no loop or brackets bind."""

    def __init__(
        self,
        stored: BranchLookup,
        defines: Defines,
        parameters: Mapping[str, float],
        decisions: Decisions,
        ledger: Ledger,
    ) -> None:
        self._decisions = decisions
        self._stored = stored
        self._defines = defines
        self._parameters = parameters
        self._ledger = ledger
        self._corrected = Corrected(stored, defines, parameters, ledger)

    def resolve(self, name: Name, context: Context) -> Term:
        """The term that a name stands for."""
        view = context.view
        if self._is_parameter(name.dotted, view):
            self._ledger.note_use(name.dotted)
            return Term(value=graph.parameter(name.dotted, self._parameters[name.dotted]))
        term = self._field_of_new_objects(name, view) or self._find(name.dotted, view) or self._find_field(name, view)
        if term:
            return term
        if name.dotted == "pi":
            return Term(value=graph.constant(math.pi))
        term = fallbacks.decision(name.dotted, context, self._decisions, self._ledger)
        if term is None and is_pattern(name.dotted):
            return fallbacks.matched(name, context, self._stored, self._corrected.value)
        term = term or fallbacks.defaulted(name.dotted, context, self._stored)
        if term:
            return term
        others = [other for other in self._names_to_suggest(context) if other != name.dotted]
        raise self._stored.unknown(name.dotted, others)

    def _names_to_suggest(self, context: Context) -> list[str]:
        """Besides the branches: the names that would work here."""
        names = [*self._defines.texts, *self._parameters, *context.variables, *self._decisions]
        for item in context.brackets:
            if item.fields:
                names += _member_names(item)
        if context.view.in_alias:
            return names
        for alias in self._stored.aliases:
            with suppress(Misuse):
                self._corrected.alias(alias, context.view)
                names.append(alias)
        return names

    def as_stored(self, name: Name, context: Context) -> Term:
        """What the files hold under this name, with no correction."""
        nothing_given = View(hidden=frozenset([*self._defines.texts, *self._parameters]))
        is_stored = self._stored.key(name.dotted) or self._stored.members(name.dotted)
        if name.dotted in self._decisions and not is_stored:
            raise self._stored.unknown(name.dotted, [])
        if self._defines.spelt(name.dotted) and not is_stored:
            raise Misuse(f"{name.dotted} is a define, and nothing of that name is stored in {self._stored.source}.")
        return self.resolve(name, replace(context, view=nothing_given))

    def field(self, objects: Term, path: Iterable[str]) -> Term:
        """The field that the names after some dots stand for, or with no names the objects themselves."""
        name = flattened("_".join(path))
        if not name:
            return objects
        found = members.member(objects, name)
        if found is None:
            hint = suggest(name, map(as_typed, _member_names(objects)))
            raise Misuse(f"these objects have no field {name} in {self._stored.source}.{hint}")
        return found

    def worked_out(self, item: Term, name: Name, context: Context) -> Term:
        """A bare name such as `pt`, in the brackets of objects that hold their momentum in other fields."""
        if self.is_given(name.dotted, context.view):
            return self.resolve(name, context)
        if name.dotted in self._stored.schema.by_name:
            raise Misuse(
                f"{name.dotted} is both a branch and a part of these objects' momentum. "
                f"Write stored({name.dotted}) or it.{name.dotted}."
            )
        return self.field(item, name.parts)

    def is_given(self, name: str, view: View) -> bool:
        """Whether this is the name of a define or a parameter."""
        return self._is_parameter(name, view) or view.visible(self._defines.spelt(name)) is not None

    def rivals_field(self, name: str, view: View) -> bool:
        """Whether a bare field name could be taken for a define or a parameter that means something else."""
        branch = self._stored.schema.find(name)
        is_short_name = branch is not None and flattened(branch.name) != flattened(name)
        return self.is_given(name, view) and (name in self._parameters or not is_short_name)

    def written_out(self, name: Name, view: View) -> tuple[Syntax, Context] | None:
        """The define or alias that a name simply stands for, as a syntax tree and the context to compile it in."""
        key = self._stored.key(name.dotted)
        if self._is_parameter(name.dotted, view) or (key and self._corrected.membership(key, view)):
            return None
        define = view.visible(self._defines.correction_of(key) if key else self._defines.spelt(name.dotted))
        if define and self._enclosing_objects(name, view) is None:
            text = self._defines.texts[define]
            return parse(text), Context(text, View(self._defines.hidden_in(define)))
        if key in self._stored.aliases:
            text, tree = read_alias(self._stored.aliases[key], self._stored)
            return tree, Context(text, replace(view, in_alias=True))
        return None

    # Which kind of thing a name is

    def _is_parameter(self, name: str, view: View) -> bool:
        return name in self._parameters and name not in view.hidden and not view.in_alias

    def _find(self, name: str, view: View) -> Term | None:
        """What the whole name stands for."""
        key = self._stored.key(name)
        if key is not None:
            return self._corrected.value(key, view)
        define = view.visible(self._defines.spelt(name))
        if define is not None:
            term = self._corrected.define(define)
            return self._corrected.with_added_fields(term, name, view) if define in self._defines.collections else term
        return self._corrected.collection(name, view) if self._stored.members(name) else None

    def _enclosing_objects(self, name: Name, view: View) -> str | None:
        """The head of a dotted name, if that is a define which makes objects under a name of its own."""
        define = view.visible(self._defines.spelt(name.head)) if len(name.parts) > 1 else None
        if define and not self._stored.members(define) and self._defines.gives_objects(define):
            return define
        return None

    def _field_of_new_objects(self, name: Name, view: View) -> Term | None:
        """`good.pt` is a field of `good`, even beside a define `good_pt`."""
        define = self._enclosing_objects(name, view)
        return self.field(self._corrected.define(define), name.parts[1:]) if define else None

    def _find_field(self, name: Name, view: View) -> Term | None:
        """A field that is not stored: a quantity of a momentum, or one that a define or an alias gives."""
        for collection, field in splits_of(name.dotted):
            define = view.visible(self._defines.spelt(collection))
            if define in self._defines.collections and self._corrected.define(define).has_field(field):
                return self._corrected.define(define).field(field)
            if field in QUANTITIES and self._stored.members(collection):
                objects = self._find(collection, view)
                if objects and members.has_bare_name(objects, field):
                    return members.member(objects, field)
        for length in range(len(name.parts) - 1, 0, -1):
            start = ".".join(name.parts[:length])
            if self.is_given(start, view) or self._stored.key(start) in self._stored.aliases:
                objects = self.resolve(Name(name.span, (start,)), Context(Text(start), view))
                return self.field(objects, name.parts[length:])
        return None


def _member_names(objects: Term) -> list[str]:
    """The names that may follow these objects' dot."""
    return [*members.quantities_of(objects), *objects.objects.usable()]
