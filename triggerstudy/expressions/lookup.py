"""What the files of a sample hold, as terms: branches, and the defaults that stand in for absent ones."""

from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.base.schema import LENGTHS, Schema, flattened, leading_field
from triggerstudy.expressions import forms, graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Axis, Misuse, Term

_KINDS = {"bool": Kind.BOOL, "uint64": Kind.UINT, "float32": Kind.SINGLE, "float64": Kind.DOUBLE}


class BranchLookup:
    """Finds what is stored, by any spelling. It knows nothing of defines: `names` puts those on top.

    A key is the one name that a branch, a default or an alias goes by here, however it was spelt.
    """

    def __init__(self, schema: Schema, defaults: Mapping[str, Node], source: str) -> None:
        self.schema = schema
        self.source = source  # what messages call the files
        self.aliases = schema.usable_aliases
        self._alias_spellings = {flattened(name): name for name in self.aliases}
        self._defaults = {}
        for name, value in defaults.items():
            if not schema.find(name) and flattened(name) not in self._alias_spellings:
                self._defaults[flattened(name)] = value

    def key(self, name: str) -> str | None:
        """The key of what this name spells, or None if that is a collection or nothing."""
        if name in self.aliases:
            return name
        branch = self.schema.find(name)
        if branch is None:
            flat = flattened(name)
            return flat if flat in self._defaults else self._alias_spellings.get(flat)
        # In a split object, the branch that has the collection's name is unreadable, or is only its counter.
        is_counter = branch.lists is None and branch.name in self.schema.shared_lists
        if branch.dtype is None or is_counter:
            for field in self.schema.fields(name).values():
                if field.dtype and (branch.dtype is None or field.lists == branch.name):
                    return None
        return branch.name

    def members(self, collection: str) -> dict[str, str]:
        """The key of each field of a collection, which is empty if there is no such collection."""
        found = {field: branch.name for field, branch in self.schema.fields(collection).items()}
        if found:
            prefix = flattened(collection) + "_"
            found |= {key.removeprefix(prefix): key for key in self._defaults if key.startswith(prefix)}
        return found

    def lengths_of(self, key: str) -> str | None:
        """The branch that gives the lengths of this one's lists, if it holds lists that expressions can use."""
        branch = self.schema.by_name.get(self._default_model(key) or key)
        return branch.lists if branch and branch.dtype else None

    def leader(self, collection: str) -> str | None:
        """The key of the list that gives a collection its length, or None if its fields are single values."""
        lists = {field: b.name for field, b in self.schema.fields(collection).items() if b.dtype and b.lists}
        return lists[leading_field(lists)] if lists else None

    def column(self, key: str) -> Term:
        """The values of a branch or a default."""
        if key in self._defaults:
            model = self._default_model(key)
            return (self.column(model) if model else Term()).holding(self._defaults[key])
        branch = self.schema.by_name[key]
        if not branch.is_plain:
            raise Misuse(
                f"the branch {branch.name} of {self.source} has the type {branch.typename}. "
                "Expressions can use numbers and flat lists of numbers."
            )
        value = graph.node(ops.BRANCH, kind=_KINDS.get(branch.dtype or "", Kind.INT), data=branch.name)
        if branch.lists is None:
            return Term(value=value)
        owner = graph.node(ops.OWNER, _offsets(branch.lists))
        axis = Axis(owner, branch.lists, whole=branch.lists in self.schema.shared_lists)
        return Term(axis=axis, value=value, origin=branch.lists, entry=graph.positions(graph.length(owner)))

    def places(self, collection: str) -> Term:
        """A term with one entry for each object of a collection, to which its fields can be given."""
        leader = self.leader(collection)
        if leader is None:
            return Term()
        term = self.column(leader)
        return replace(term, axis=replace(term.lists, length_check=self._length_check(collection, leader)))

    def unknown(self, name: str, other_names: list[str]) -> Misuse:
        """The error for a name that means nothing, with the nearest that does."""
        collection, _, field = name.rpartition(".")
        fields = self.schema.fields(collection)
        if collection and fields:
            message = f"{collection} has no field {field} in {self.source}.{suggest(field, fields)}"
        else:
            collections = {flattened(known).partition("_")[0] for known in self.schema.by_name}
            names = [*self.schema.spellings, *sorted(collections), *self.aliases, *other_names]
            message = f"{name} is not a define, a parameter or a branch of {self.source}.{suggest(name, names)}"
        return Misuse(f"{message} If only some files lack a branch, give its value under the sample's `defaults`.")

    def _default_model(self, key: str) -> str | None:
        """A list branch whose lengths a default takes, since a field that is absent still has one value per object."""
        if key not in self._defaults or "_" not in key:
            return None
        siblings = self.schema.fields(key.partition("_")[0]).values()
        lists = [branch.name for branch in siblings if branch.dtype and branch.lists]
        return lists[0] if 2 * len(lists) > len(siblings) else None

    def _length_check(self, collection: str, leader: str) -> Node | None:
        """A check that the lists under a prefix are equally long: `reco` may hold `reco_jet_pt` and `reco_mu_pt`."""
        fields = self.schema.fields(collection)
        if any(field.lower() == "pt" and branch.name == leader for field, branch in fields.items()):
            return None  # with a pt of its own, it is clear what the objects are
        own_lengths = self.lengths_of(leader)
        assert own_lengths is not None
        others = {branch.lists: branch.name for branch in fields.values() if branch.dtype and branch.lists}
        del others[own_lengths]
        check = _offsets(own_lengths)
        for lengths, name in others.items():
            complaint = (
                f"{collection} is not one collection, since {leader} and {name} have different lengths in some "
                f"events. Use more of the name, or count one branch: count({leader})"
            )
            check = graph.node(ops.SAME_OFFSETS, check, _offsets(lengths), data=complaint)
        return check if others else None


def _offsets(lengths: str) -> Node:
    return graph.node(ops.BRANCH_OFFSETS, data=LENGTHS + lengths)


def default_value(text: Text) -> Node:
    """The constant that an entry of a sample's `defaults` gives."""
    match parse(Text(text.replace(".nan", "nan"), text.place)):
        case forms.Number(value=value):
            return graph.constant(value)
        case forms.Unary(operator="-", operand=forms.Number(value=value)):
            return graph.constant(-value)
        case forms.Name(dotted=name) | forms.Unary(operator="-", operand=forms.Name(dotted=name)):
            if name.lower() == "nan":
                return graph.MISSING
    raise error_at(text, "a default is true, false, a number or nan.")
