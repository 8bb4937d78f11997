"""What the files of a sample hold, as terms: branches, and the defaults that stand in for absent ones."""

from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.base.errors import StudyError, Text, error_at, suggest
from triggerstudy.base.schema import LENGTHS, TEXT, Branch, Schema, flattened, leading_field
from triggerstudy.expressions import forms, graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.nesting import in_lists
from triggerstudy.expressions.patterns import is_pattern, matches
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Axis, Misuse, Term
from triggerstudy.expressions.tokens import as_typed

_KINDS = {TEXT: Kind.TEXT, "bool": Kind.BOOL, "uint64": Kind.UINT, "float32": Kind.SINGLE, "float64": Kind.DOUBLE}


class BranchLookup:
    """Finds what is stored, by any spelling. It knows nothing of defines: `corrected` puts those on top.

    A key is the one name that a branch, a default or an alias goes by here, however it was spelt.
    """

    def __init__(self, schema: Schema, defaults: Mapping[str, Node], source: str) -> None:
        self.schema = schema
        self.source = source  # what messages call the files
        self.given_defaults = defaults
        self.aliases = schema.usable_aliases
        self._alias_spellings = {flattened(name): name for name in self.aliases}
        self._defaults = {}  # by key; only those that stand in for something absent
        self._pattern_defaults = {}
        self.defaulted_by_pattern: set[str] = set()  # the names that have taken their value from a pattern so far
        self.unmatched: dict[str, StudyError] = {}  # for `patterns.refuse_unmatched`
        for name, value in defaults.items():
            if is_pattern(name):
                self._pattern_defaults[name] = value
            elif not schema.find(name) and flattened(name) not in self._alias_spellings:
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

    def matching(self, pattern: str) -> list[str]:
        """The keys of the branches, in their stored order, and of the defaults that a pattern matches."""
        found = {branch.name for name, branch in self.schema.spellings.items() if matches(name, pattern)}
        branches = [branch.name for branch in self.schema.branches if branch.dtype and branch.name in found]
        return branches + [key for key in self._defaults if matches(key, pattern)]

    def default_by_pattern(self, name: str) -> Node | None:
        """The value of the first pattern among the defaults that matches a name which means nothing else."""
        for pattern, value in self._pattern_defaults.items():
            if matches(name, pattern):
                self.defaulted_by_pattern.add(name)
                return value
        return None

    def defaulted(self, name: str, value: Node) -> Term:
        """A default's value, once for each object if its name is like that of a collection's field."""
        model = self._default_model(flattened(name))
        if model is None:
            return Term(value=value)
        return self.column(model).holding(value)

    def members(self, collection: str) -> dict[str, str]:
        """The key of each field of a collection, which is empty if there is no such collection."""
        found = {field: branch.name for field, branch in self.schema.fields(collection).items()}
        if found:
            prefix = flattened(collection) + "_"
            found |= {key.removeprefix(prefix): key for key in self._defaults if key.startswith(prefix)}
        return found

    def lengths_of(self, key: str) -> str | None:
        """The branch that gives the lengths of this one's lists, if it holds lists that expressions can use."""
        model = self._default_model(key) if key in self._defaults else None
        branch = self.schema.by_name.get(model or key)
        return branch.lists if branch and branch.dtype else None

    def leader(self, collection: str) -> str | None:
        """The key of the list that gives a collection its length, or None if its fields are single values."""
        lists = self._lists_of(collection)
        return lists[leading_field(lists)].name if lists else None

    def _lists_of(self, collection: str) -> dict[str, Branch]:
        """The fields that say how many objects there are.

        Text and lists of lists are slower to read, so they come last. The members of a split object come first: beside
        `Jets.fX`, the branch `Jets_subjets` may be a list of something else.
        """
        fields = self.schema.fields(collection)
        lists = {field: branch for field, branch in fields.items() if branch.lists and branch.dtype}
        plain = {field: branch for field, branch in lists.items() if branch.is_plain}
        dotted = {field: branch for field, branch in plain.items() if branch.name[: -len(field)].endswith(".")}
        return dotted or plain or lists

    def column(self, key: str) -> Term:
        """The values of a branch or a default."""
        if key in self._defaults:
            return self.defaulted(key, self._defaults[key])
        branch = self.schema.by_name[key]
        if branch.dtype is None:
            raise Misuse(
                f"the branch {branch.name} of {self.source} has the type {branch.typename}. "
                "Expressions can use numbers, text, and lists of those."
            )
        value = graph.node(ops.BRANCH, kind=_KINDS.get(branch.dtype, Kind.INT), data=branch.name)
        if branch.lists is None:
            return Term(value=value)
        for lengths_column in reversed(branch.inner_length_columns):
            value = in_lists(value, lengths_column)
        owner = graph.node(ops.OWNER, _offsets(branch.lists))
        axis = Axis(owner, branch.lists, whole=branch.lists in self.schema.shared_lists)
        return Term(axis=axis, value=value).identified(origin=branch.lists)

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
        fields = [as_typed(field) for field, branch in self.schema.fields(collection).items() if branch.dtype]
        if collection and fields:
            message = f"{collection} has no field {field} in {self.source}.{suggest(field, fields)}"
        else:
            usable = [known for known, branch in self.schema.spellings.items() if branch.dtype]
            collections = {flattened(known).partition("_")[0] for known in usable}
            names = map(as_typed, [*usable, *sorted(collections), *other_names])
            message = f"{name} is not a define, a parameter or a branch of {self.source}.{suggest(name, names)}"
        return Misuse(f"{message} If only some files lack a branch, give its value under the sample's `defaults`.")

    def _default_model(self, key: str) -> str | None:
        """A list branch whose lengths a default takes, since a field that is absent still has one value per object."""
        if "_" not in key:
            return None
        collection, _, _ = key.partition("_")
        siblings = self.schema.fields(collection).values()
        lists = [branch for branch in siblings if branch.dtype and branch.lists]
        most_are_lists = 2 * len(lists) > len(siblings)
        return self.leader(collection) if most_are_lists else None

    def _length_check(self, collection: str, leader: str) -> Node | None:
        """A check that the lists under a prefix are equally long: `reco` may hold `reco_jet_pt` and `reco_mu_pt`."""
        fields = self._lists_of(collection)
        if any(field.lower() == "pt" and branch.name == leader for field, branch in fields.items()):
            return None  # with a pt of its own, it is clear what the objects are
        own_lengths = self.lengths_of(leader)
        assert own_lengths is not None
        others = {branch.lists: branch.name for branch in fields.values() if branch.lists}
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
    in_lower_case = text.strip().lower()  # YAML also has TRUE and .NaN
    if in_lower_case in ("true", "false"):
        return graph.constant(in_lower_case == "true")
    if in_lower_case in ("nan", "-nan", ".nan", "-.nan"):
        return graph.MISSING
    match parse(text):
        case forms.Number(value=value) | forms.Unary(operator="+", operand=forms.Number(value=value)):
            return graph.constant(value)
        case forms.Quote(words=words):
            return graph.text(words)
        case forms.Unary(operator="-", operand=forms.Number(value=value)):
            return graph.constant(-value if value <= 2**63 else -float(value))  # as other numbers beyond 64 bits
    raise error_at(text, "a default is true, false, a number, nan, or text in quotes.")
