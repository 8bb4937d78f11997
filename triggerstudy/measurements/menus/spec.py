"""The keys of a menu."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from triggerstudy.base import limits
from triggerstudy.base.errors import Text
from triggerstudy.config.keys import Bins, Expression, Keys, Label, Name, Names, Number, short_form


class SeedSpec(Keys):
    """A first-level decision that paths stand behind."""

    cut: Expression | None = None
    prescale: Expression = Field(
        default_factory=lambda: Text("1"), description="A number or a parameter: 0 is off, otherwise at least 1"
    )


class PathSpec(SeedSpec):
    """One way for a menu to accept an event."""

    seed: Name | None = None
    group: Name | None = None
    at: Names = Field(default=(), description="Thresholds to report, such as rate <= 10 kHz")


class RateAxisSpec(Keys):
    """An event variable to give the rate against."""

    x: Expression
    bins: Bins
    x_label: Label | None = None


SeedOrCut = Annotated[SeedSpec | None, short_form("seeds", SeedSpec | str | None, may_be_empty=True)]
PathOrCut = Annotated[PathSpec | None, short_form("paths", PathSpec | str | None, may_be_empty=True)]


class MenuSpec(Keys):
    """A trigger menu: the OR of its paths."""

    extends: Name | None = Field(default=None, description="A menu to start from; a path set to null is removed")
    parameters: dict[Name, Number] = {}
    define: dict[Name, Expression] = {}
    seeds: dict[Name, SeedOrCut] = {}
    paths: dict[Name, PathOrCut] = Field(default={}, max_length=limits.MENU_PATHS)
    at: Names = Field(default=(), description="Thresholds to report for every path that has one")
    rate_vs: dict[Name, RateAxisSpec] = Field(default={}, description="Event variables to give the rate against")


# A file's name has been replaced by its content before validation. Only editors need to know of it.
MenuOrFile = Annotated[MenuSpec, BeforeValidator(lambda menu: menu, json_schema_input_type=MenuSpec | str)]
