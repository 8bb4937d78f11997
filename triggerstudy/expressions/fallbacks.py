"""What a name means if no branch, define or parameter has it: a decision, a pattern, or a pattern's default."""

from collections.abc import Callable, Mapping

from triggerstudy.base.errors import error_at
from triggerstudy.base.schema import flattened
from triggerstudy.expressions import members, patterns
from triggerstudy.expressions.context import Context, View
from triggerstudy.expressions.forms import Name
from triggerstudy.expressions.ledger import Ledger
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.terms import Misuse, Term

Decisions = Mapping[str, Callable[[], Term]]  # cuts, paths and menus by name, each compiled only if it is used


def decision(name: str, context: Context, decisions: Decisions, ledger: Ledger) -> Term | None:
    """That of the cut, path or menu with this name, if there is one."""
    circle = ledger.circle_through(name, View())
    # The cut `met: met > 30` does not mean itself: there, a branch is lacking.
    if name not in decisions or circle == [name] or context.view.in_alias:
        return None
    if circle:
        raise Misuse(f"these decisions depend on each other: {' -> '.join([*circle, name])}.")
    term = ledger.once(name, View(), decisions[name])
    ledger.note_use(name)
    if not context.rows.lies_in(term.rows):
        raise Misuse(f"{name} is decided for each object of the study's `for`, which is not known here.")
    return term


def matched(pattern: Name, context: Context, stored: BranchLookup, value_of: Callable[[str, View], Term]) -> Term:
    """The list of the branches that a pattern matches. `value_of` gives a branch with its corrections."""
    text = pattern.dotted
    branches = {key: value_of(key, context.view) for key in stored.matching(text)}
    if branches:
        return patterns.listed(text, branches)
    default = stored.default_by_pattern(text)
    if default is not None:
        return patterns.listed(text, {text: Term(value=default)})
    message = f"no branch of {stored.source}, or of any other file of its sample, matches {text}."
    stored.unmatched.setdefault(text, error_at(context.text, message, pattern.span))
    return patterns.listed(text, {})


def defaulted(name: str, context: Context, stored: BranchLookup) -> Term | None:
    """The value that a pattern among the defaults gives to a branch, or inside brackets to a field."""
    default = stored.default_by_pattern(name)
    if default is not None:
        return stored.defaulted(name, default)
    for item in context.brackets:
        field = members.by_default(item, flattened(name))
        if field:
            return field
    return None
