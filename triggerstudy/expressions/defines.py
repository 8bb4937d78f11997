"""What each define stands for in the files of one schema: something new, or a correction of something stored.

This is decided from the names and the syntax alone, before anything is compiled. `corrected` then applies it.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from triggerstudy.base.errors import StudyError, Text, error_at
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import forms
from triggerstudy.expressions.forms import Syntax
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.syntax import parse

_HAND_ON_OBJECTS = ("sort", "stored", "concat", "sum", "best", "pairs", "combinations")


class Membership(NamedTuple):
    """A branch's place in a corrected collection."""

    collection: str  # the name of the define
    field: str


class Defines:
    """A study's defines, by the names that they were given."""

    def __init__(self, texts: Mapping[Text, Text], stored: BranchLookup) -> None:
        self.texts = {str(name): text for name, text in texts.items()}
        self._stored = stored
        self._by_spelling: dict[str, str] = {}
        self._by_key: dict[str, str] = {}
        for name in self.texts:
            self._register(self._by_spelling, flattened(name), name)
            key = stored.key(name)
            if key is not None:
                self._register(self._by_key, key, name)

        # `Jet: Jet[pt > 30]` corrects a collection. `MET: MET_pt` is a number, and leaves MET_phi alone.
        self.collections = [name for name in self.texts if stored.members(name) and self.gives_objects(name)]
        self._memberships: dict[str, list[Membership]] = defaultdict(list)
        for name in self.collections:
            for field, key in stored.members(name).items():
                self._memberships[key].append(Membership(name, field))

        self._added_fields: dict[str, dict[str, str]] = defaultdict(dict)
        new_names = [name for name in self.texts if not self.corrects(name)]
        for name in [*stored.aliases, *new_names]:
            for collection, field in splits_of(name):
                self._added_fields[collection][field] = name
                if name in self.texts:
                    self._refuse_correction_of_define(name, collection, field)

    def _register(self, table: dict[str, str], meaning: str, name: str) -> None:
        other = table.setdefault(meaning, name)
        if other != name:
            raise error_at(self.texts[name], f"{other} and {name} are two spellings of one name. Define it once.")

    def _refuse_correction_of_define(self, name: str, collection: str, field: str) -> None:
        """Only what is stored can be corrected. Beside a define `good`, `good.pt: 2 * good.pt` would do nothing."""
        objects = self.spelt(collection)
        if objects is None or self._stored.members(objects) or not self.gives_objects(objects):
            return
        text = self.texts[name]
        if name in self.names_in(name) or name.startswith(f"{objects}."):
            message = (
                f"{objects} is made by a define and is not stored in {self._stored.source}, so {name} cannot correct "
                f"it. Give the field there: zip(..., {field}=...)."
            )
            raise error_at(text, message)

    def names_in(self, define: str) -> list[str]:
        return [piece.dotted for piece in parse(self.texts[define]).walk() if isinstance(piece, forms.Name)]

    def spelt(self, name: str) -> str | None:
        """The define that this is a spelling of."""
        return self._by_spelling.get(flattened(name))

    def correction_of(self, key: str) -> str | None:
        """The define that replaces a branch, a default or an alias."""
        return self._by_key.get(key)

    def corrects(self, name: str) -> bool:
        """Whether the define of this name replaces something stored."""
        return self._stored.key(name) is not None or self.spelt(name) in self.collections

    def memberships(self, key: str) -> list[Membership]:
        """The corrected collections that a branch belongs to."""
        return self._memberships.get(key, [])

    def added_fields(self, collection: str) -> Mapping[str, str]:
        """The defines and aliases that are named like fields of a stored collection: `Jet_et` by `et`."""
        return self._added_fields.get(flattened(collection), {})

    def hidden_in(self, name: str) -> frozenset[str]:
        """The defines that this one's text does not see: itself, and for a field the correction of its collection.

        So fields are corrected first, object by object as they are stored, and collections are selected afterwards.
        """
        hidden = {name}
        key = self._stored.key(name)
        if key is not None:
            for collection, _ in self.memberships(key):
                # A single value beside lists, such as Jet_ht, describes the event and not an object.
                if self._stored.lengths_of(key) or self._stored.leader(collection) is None:
                    hidden.add(collection)
        return frozenset(hidden)

    def gives_objects(self, name: str) -> bool:
        """Whether a define is objects, as against numbers."""
        followed = set()
        while name in self.texts and name not in followed:
            followed.add(name)
            try:
                source = _source_of(parse(self.texts[name]))
            except StudyError:
                return False  # whoever uses the define is told
            if not isinstance(source, forms.Name):
                return isinstance(source, forms.Call) and source.function == "zip"
            name = self.spelt(source.dotted) or source.dotted
        return self._stored.key(name) is None and bool(self._stored.members(name))


def splits_of(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as a collection and a field: `a_b_c` is the field `b_c` of `a`, or `c` of `a_b`."""
    flat = flattened(name)
    return [(flat[: gap.start()], flat[gap.end() :]) for gap in re.finditer("_", flat)]


def _source_of(tree: Syntax) -> Syntax:
    """What is being selected, sorted, added up or picked from: `Jet` in `sort(Jet[pt > 30], eta)[0]`."""
    looped_over: dict[str, Syntax] = {}
    while True:
        match tree:
            case forms.Index(base=base) | forms.Slice(base=base):
                tree = base
            case forms.Arithmetic(operators=["+" | "-", *_], operands=[base, *_]):
                tree = base
            case forms.Call(function=function, arguments=[base, *_]) if function in _HAND_ON_OBJECTS:
                tree = base
            case forms.Generator():
                looped_over |= {name: loop.collection for loop in tree.loops for name in loop.variables}
                tree = tree.body
            case forms.Name(dotted=name) if name in looped_over:
                tree = looped_over.pop(name)
            case _:
                return tree
