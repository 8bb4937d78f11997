"""Branches, collections and aliases, with the corrections that a study's defines make to them.

A name means one thing, however it is spelt or reached. So every way to a branch (`Jet_pt`, `Jet.pt`, the field `pt` of
selected jets, an alias that uses it) ends in `Corrected.value`, which gives it in these layers, the last on top:

1. as it is stored;
2. with its own correction, `Jet_pt: 1.2 * Jet_pt`;
3. as a field of its corrected collection, `Jet: Jet[pt > 30]`.

The text of a correction is compiled with a `View` that hides that correction and the layers above it.
"""

from collections.abc import Iterable
from dataclasses import replace

from triggerstudy.base.errors import StudyError, error_at
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import members
from triggerstudy.expressions.aliases import read_alias
from triggerstudy.expressions.context import View
from triggerstudy.expressions.defines import Defines, Membership
from triggerstudy.expressions.functions import FUNCTIONS
from triggerstudy.expressions.graph import Node
from triggerstudy.expressions.ledger import Ledger
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.momenta import QUANTITIES
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import BY_DEFINE, BY_ZIP, Fields, Misuse, Term

_USUAL_COUNTERS = ("n{}", "n_{}", "n{}s", "{}_n", "{}_size")  # in any letter case


class Corrected:
    """Gives what is stored or defined, once `Names` has found which of those a name is."""

    def __init__(self, stored: BranchLookup, defines: Defines, parameters: Iterable[str], ledger: Ledger) -> None:
        self._stored = stored
        self._defines = defines
        self._ledger = ledger
        self._parameter_named_like = {stored.key(name): name for name in parameters}

    # Defines and aliases

    def define(self, name: str) -> Term:
        text = self._defines.texts[name]
        term = self._ledger.term(name, View(self._defines.hidden_in(name)), lambda: (text, parse(text)))
        self._ledger.note_use(name)
        if name in self._defines.collections and term.axis and term.axis.steps:
            return replace(term, axis=replace(term.axis, renumbered_by=name))
        return term

    def alias(self, name: str, view: View) -> Term:
        alias = self._stored.aliases[name]
        try:
            return self._ledger.term(name, replace(view, in_alias=True), lambda: read_alias(alias, self._stored))
        except (Misuse, StudyError) as error:
            first_line, _, _ = str(error).partition("\n")
            reason = first_line.rstrip(".")
            raise Misuse(
                f"the alias {name} of {self._stored.source}, which is `{alias.formula}`, cannot be used: {reason}. "
                f"Define {name} in the study to replace it."
            ) from None

    # Branches

    def value(self, key: str, view: View) -> Term:
        """A branch, a default or an alias, with every correction that the view does not hide."""
        parameter = self._parameter_named_like.get(key)
        if parameter is not None and parameter not in view.hidden:
            raise Misuse(f"{parameter} is both a parameter and a name in {self._stored.source}. Rename the parameter.")
        membership = self.membership(key, view)
        as_field = self._as_corrected_field(key, membership) if membership else None
        if as_field:
            return as_field
        correction = view.visible(self._defines.correction_of(key))
        if correction is not None:
            term = self.define(correction)
            # A constant in place of a list is that constant for each object.
            if term.value and term.value.constant and term.axis is None and self._stored.lengths_of(key):
                return self._stored.column(key).holding(term.value)
            return term
        if key in self._stored.aliases:
            return self.alias(key, view)
        return self._as_corrected_count(key, view) or self._stored.column(key)

    def membership(self, key: str, view: View) -> Membership | None:
        """The corrected collection through which a branch is reached."""
        if self._defines.correction_of(key) in view.hidden:
            return None
        found = [each for each in self._defines.memberships(key) if each.collection not in view.hidden]
        collections = list(dict.fromkeys(each.collection for each in found))
        if len(collections) > 1:
            raise Misuse(
                f"the defines {collections[0]} and {collections[1]} both replace a collection that {key} belongs to. "
                "Give one of them another name."
            )
        return found[0] if found else None

    def _as_corrected_field(self, key: str, membership: Membership) -> Term | None:
        """A branch as a field of its corrected collection, or None if that leaves it as it is."""
        collection, field = membership
        objects = self.define(collection)
        is_list = self._stored.lengths_of(key) is not None
        if members.has_bare_name(objects, field):
            # Objects have single values such as Jet_rho as fields too, but by name those stay single.
            is_inherited = objects.objects.recency.get(field, 0) < BY_ZIP
            are_stored_objects = not self._lengths_in(collection).isdisjoint(objects.entries)
            stays_single = not is_list and is_inherited and are_stored_objects
            return None if stays_single else members.member(objects, field)
        if is_list and not self._keeps_stored_order(objects, collection):
            raise Misuse(
                f"the define {collection} replaces the collection that {key} belongs to, and has no field {field}. "
                f"Add the field, give the define another name, or write stored({key})."
            )
        return None

    def _lengths_in(self, collection: str) -> set[str | None]:
        """The branches that give the lengths of a stored collection's lists."""
        return set(map(self._stored.lengths_of, self._stored.members(collection).values()))

    def _keeps_stored_order(self, objects: Term, collection: str) -> bool:
        """Whether a corrected collection still has all the stored objects, in their stored order."""
        axis = objects.axis
        return axis is not None and not axis.steps and axis.stored in self._lengths_in(collection)

    def _as_corrected_count(self, key: str, view: View) -> Term | None:
        """A counter such as nJet, if a correction changes how many objects there are."""
        if self._stored.lengths_of(key):
            return None
        for collection in self._defines.collections:
            is_counter = key in self._lengths_in(collection)
            usual_names = [usual.format(flattened(collection)).lower() for usual in _USUAL_COUNTERS]
            may_be_counter = flattened(key).lower() in usual_names and self._stored.leader(collection)
            if collection in view.hidden or not (is_counter or may_be_counter):
                continue
            objects = self.define(collection)
            if self._keeps_stored_order(objects, collection):
                continue
            counted = {branch.name for branch in self._stored.schema.branches if branch.lists == key}
            if is_counter and objects.axis and counted <= set(self._stored.members(collection).values()):
                return FUNCTIONS["count"].build(objects)
            raise Misuse(
                f"the define {collection} changes which objects there are, and {key} may count the stored ones. "
                f"Write count({collection}), or stored({key})."
            )
        return None

    # Collections

    def collection(self, name: str, view: View) -> Term:
        """A stored collection, whose fields are its branches with their corrections."""
        keys = self._stored.members(name)
        places = self._stored.places(name)
        leader = self._stored.leader(name)
        # Under another name (a longer or a shorter prefix) these objects may have been selected or sorted.
        membership = self.membership(leader, view) if leader else None
        if membership and self.define(membership.collection).has_field(membership.field):
            places = self.define(membership.collection)

        def get(field: str) -> Node:
            key = keys[field]
            term = self.value(key, view)
            correction = view.visible(self._defines.correction_of(key))
            try:
                return _as_field(term, places, f"{name}.{field}")
            except Misuse as error:
                if correction is None:
                    raise
                raise error_at(self._defines.texts[correction], str(error)) from None

        corrected = [field for field, key in keys.items() if view.visible(self._defines.correction_of(key))]
        recency = dict.fromkeys(corrected, BY_DEFINE)
        fields = Fields(keys.keys(), get, recency, lambda field: self._stored.default_by_pattern(f"{name}_{field}"))
        objects = places.with_fields(fields)
        # Added fields are computed from the corrected collection, so its own text cannot have them.
        define = self._defines.spelt(name)
        is_being_corrected = define in view.hidden and define in self._defines.collections
        if not is_being_corrected:
            return self.with_added_fields(objects, name, view)
        self._refuse_late_correction(objects, name, view)
        return objects

    def _refuse_late_correction(self, objects: Term, collection: str, view: View) -> None:
        """A pt that is only worked out would be corrected after its objects were selected, unlike a stored one."""
        for field, name in self._defines.added_fields(collection).items():
            if name not in self._defines.texts or name in view.hidden or field not in QUANTITIES:
                continue
            if flattened(name) in map(flattened, self._defines.names_in(name)) and not objects.has_field(field):
                raise Misuse(
                    f"{collection} has no stored field {field}, so the define {name} cannot correct it before this "
                    f"one. Correct it here: zip({collection}, {field}=...)."
                )

    def with_added_fields(self, objects: Term, collection: str, view: View) -> Term:
        """With a field for each define or alias that is named like one."""
        added = {}
        for field, name in self._defines.added_fields(collection).items():
            if name in self._stored.aliases:
                if not objects.has_field(field):
                    added[field] = name
            elif name not in view.hidden:
                added[field] = name

        def get(field: str) -> Node:
            name = added[field]
            if objects.has_field(field):
                raise Misuse(f"the define {collection} has a field {field}, and {name} is a define too. Keep one.")
            term = self.value(name, view) if name in self._stored.aliases else self.define(name)
            # Such as `Muon_m: mass(Muon[0], Muon[1])`, which must not be taken for each muon's own mass.
            if objects.axis and term.axis is None and term.value and not term.value.constant:
                raise Misuse(f"{name} is named like a field of {collection}, but has one value per event. Rename it.")
            return _as_field(term, objects, name)

        return replace(objects, fields=objects.objects.with_given(added, get, BY_DEFINE)) if added else objects


def _as_field(term: Term, objects: Term, name: str) -> Node:
    """A term as one number for each of the objects."""
    try:
        if objects.axis:
            return term.along(objects.axis).content
        if term.axis is None:
            return term.content
    except Misuse:
        pass  # the message below says more than that of `along` or `number`
    raise Misuse(f"{name} is used as a field, so it must be one number for each object of its collection.")
