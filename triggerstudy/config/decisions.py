"""The paths and menus that expressions can use by name. Measurements lie on a higher floor, and hand them down so."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from triggerstudy.base.errors import Text
from triggerstudy.base.schema import Schema
from triggerstudy.config.scope import Scope
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.graph import Node


class MenuDecision(NamedTuple):
    """Whether a path, or any path of a menu, fires before prescales."""

    names: Scope  # the menu's own
    fires: Callable[[Compiler], Node]
    describe: Callable[[], str]  # its text, for the definitions in results


class FileDependent(NamedTuple):
    """A path or a menu. What it stands for can depend on the files, so it is made from the booking for those."""

    for_files: Callable[[Any], MenuDecision]
    paths_in: Callable[[Schema], "Decisions"] | None = None  # of a menu whose patterns find them in the files


class Ambiguous(NamedTuple):
    """The name of a path that several menus have."""

    full_names: list[str]


Decision = Text | FileDependent | Ambiguous  # a cut is its text
Decisions = Mapping[str, Decision]


def with_paths_of_patterns(decisions: Decisions, schema: Schema) -> Decisions:
    """Those that can be named in files of this schema."""
    found: dict[str, Decision] = {}
    for decision in decisions.values():
        if isinstance(decision, FileDependent) and decision.paths_in is not None:
            found.update(decision.paths_in(schema))
    return {**found, **decisions}
