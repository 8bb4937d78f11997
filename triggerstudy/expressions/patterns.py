"""Names with * or ? in them: in backticks, the list of the branches that match, and in `defaults`, a value for each."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from triggerstudy.base.errors import StudyError
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.operators import common_kind
from triggerstudy.expressions.terms import Axis, Misuse, Term

Unmatched = Mapping[str, StudyError]  # the patterns that match nothing in one schema, each with its error


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def matches(name: str, pattern: str) -> bool:
    """Dots and underscores are alike, as in every name."""
    return fnmatchcase(flattened(name), flattened(pattern))


def listed(pattern: str, branches: Mapping[str, Term]) -> Term:
    """For each event, a list with the value of each of the branches."""
    values: list[Node] = []
    for name, term in branches.items():
        if term.axis or term.fields:
            raise Misuse(f"{pattern} matches {name}, which holds lists. A pattern takes one value from each branch.")
        values.append(graph.spread(term.content, graph.EVENTS))
    kind = common_kind(*values) if values else Kind.BOOL
    owner = graph.node(ops.REPEATED, graph.positions(graph.EVENTS), data=len(values))
    value = graph.side_by_side([graph.cast(value, kind) for value in values], kind) if values else graph.FALSE
    return Term(axis=Axis(owner, pattern, whole=False), value=value).identified(origin=pattern)


def refuse_unmatched(schemas: Sequence[Unmatched]) -> None:
    """A pattern is an empty list in a file without such branches, and an error if no file of its sample has any."""
    for unmatched in schemas:
        for pattern, error in unmatched.items():
            if all(pattern in other for other in schemas):
                raise error
