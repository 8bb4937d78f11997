"""Branches and collections of a schema as terms."""

from collections.abc import Mapping
from dataclasses import replace

from triggerstudy.base.errors import Text, error_at, suggest
from triggerstudy.base.schema import LENGTHS, Branch, Schema, flattened, leading_field
from triggerstudy.expressions import graph
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.syntax import parse
from triggerstudy.expressions.terms import Axis, Fields, Misuse, Term

_KINDS = {"bool": Kind.BOOL, "uint64": Kind.UINT, "float32": Kind.SINGLE, "float64": Kind.DOUBLE}


class BranchLookup:
    def __init__(self, schema: Schema, defaults: Mapping[str, Node], source: str) -> None:
        self.schema, self.source = schema, source
        self._defaults = {flattened(name): value for name, value in defaults.items() if not schema.find(name)}

    def find(self, name: str) -> Term | None:
        branch = self.schema.find(name)
        # In a split collection, the collection's own branch is only its counter.
        if branch and branch.dtype and branch.name not in self.schema.shared_lists:
            return self._branch(branch)
        if flattened(name) in self._defaults:
            return self._default(flattened(name))
        fields = self.schema.fields(name)
        if branch and not any(field.dtype and field.lists in (branch.name, None) for field in fields.values()):
            return self._branch(branch)
        return self._collection(name, fields) if fields else None

    def unknown(self, name: str, other_names: list[str]) -> Misuse:
        collection, _, field = name.rpartition(".")
        if fields := collection and self.schema.fields(collection):
            message = f"{collection} has no field {field} in {self.source}.{suggest(field, fields)}"
        else:
            names = [*self.schema.spellings, *{flattened(known).split("_")[0] for known in self.schema.by_name}]
            message = (
                f"{name} is not a define, a parameter or a branch of {self.source}.{suggest(name, names + other_names)}"
            )
        return Misuse(f"{message} If only some files lack a branch, give its value under the sample's `defaults`.")

    def _branch(self, branch: Branch) -> Term:
        if branch.dtype is None:
            raise Misuse(
                f"the branch {branch.name} of {self.source} has the type {branch.typename}. "
                "Expressions can use numbers and flat lists of numbers."
            )
        value = graph.node("branch", kind=_KINDS.get(branch.dtype, Kind.INT), data=branch.name)
        if branch.lists is None:
            return Term(value=value)
        owner = graph.node("owner", graph.node("branch_offsets", data=LENGTHS + branch.lists))
        axis = Axis(owner, branch.lists, branch.lists in self.schema.shared_lists)
        return Term(axis=axis, value=value, origin=branch.lists, entry=graph.positions(graph.length(owner)))

    def _default(self, name: str) -> Term:
        """A field that some files lack still has one value per object."""
        collection = self.schema.fields(name.split("_")[0]) if "_" in name else {}
        lists = [branch for branch in collection.values() if branch.dtype and branch.lists]
        rows = self._branch(lists[0]) if lists and len(lists) * 2 > len(collection) else Term()
        return rows.holding(self._defaults[name])

    def _collection(self, name: str, branches: dict[str, Branch]) -> Term:
        prefix = flattened(name) + "_"
        defaults = {key[len(prefix) :]: value for key, value in self._defaults.items() if key.startswith(prefix)}
        lists = [field for field, branch in branches.items() if branch.dtype and branch.lists]
        rows = self._branch(branches[leading_field(lists)]) if lists else Term()

        def get(field: str) -> Node:
            if field in defaults:
                return defaults[field]
            term = self._branch(branches[field])
            return (term.along(rows.axis) if rows.axis else term).number

        return replace(rows, value=None, fields=Fields(branches.keys() | defaults.keys(), get))


def default_value(text: Text) -> Node:
    tree = parse(Text(text.replace(".nan", "nan"), text.place))
    negative = tree.form == "unary" and tree.value == "-"
    number = tree.children[0] if negative else tree
    if number.form == "name" and number.value.lower() == "nan":
        return graph.MISSING
    if number.form != "number":
        raise error_at(text, "a default is true, false, a number or nan.")
    return graph.constant(-number.value if negative else number.value)
