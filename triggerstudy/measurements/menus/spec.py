"""The keys of a menu."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from triggerstudy.base import limits
from triggerstudy.base.errors import Text
from triggerstudy.config.keys import Bins, Expression, Keys, Label, Name, Names, Number, Positive, short_form
from triggerstudy.measurements.menus.level1.spec import ImportKeys
from triggerstudy.stats.pileup import FEWEST_BINS

_ONE_OR_MORE = BeforeValidator(
    lambda value: value if isinstance(value, list) else [value], json_schema_input_type=float | list[float]
)


def _or_bare(key: str, written_as: Any) -> BeforeValidator:
    """For keys of which this one may stand alone, as bare text."""
    return BeforeValidator(
        lambda value: {key: value} if isinstance(value, str) else value, json_schema_input_type=written_as
    )


class SeedSpec(Keys):
    """A first-level decision that paths stand behind."""

    cut: Expression | None = Field(default=None, description="The branch of its own name if absent")
    # Editors are told of null, which drops the prescale of a menu that is extended.
    prescale: Annotated[Expression, WithJsonSchema({"type": ["string", "number", "boolean", "null"]})] = Field(
        default_factory=lambda: Text("1"),
        description="A number, a parameter, or an expression read for each event: 0 is off, otherwise at least 1",
    )


class OfflineSpec(Keys):
    """The scaling line that turns a path's threshold into an offline one."""

    turn_on: Name = Field(description="A turn-on with a family of thresholds")
    sample: Name | None = Field(default=None, description="Needed if the turn-on measures several")
    point: Literal["x50", "x95"] = Field(default="x95", description="The share of the plateau that is to be reached")
    threshold: Number | None = Field(default=None, description="The online one; by default that of the path's cut")


class PathSpec(SeedSpec):
    """One way for a menu to accept an event."""

    seed: Names = Field(default=(), description="A seed's name, or several as: A or B")
    group: Names = ()
    at: Names = Field(default=(), description="Thresholds to report, such as rate <= 10 kHz")
    offline: Annotated[OfflineSpec | None, _or_bare("turn_on", OfflineSpec | str)] = None


class RateAxisSpec(Keys):
    """An event variable to give the rate against: `x` in `bins`, or each value of `by`."""

    x: Expression | None = None
    bins: Bins | None = None
    by: Expression | None = Field(default=None, description="In place of x and bins: each value found, as of run")
    x_label: Label | None = None
    extrapolate: Annotated[tuple[Positive, ...], _ONE_OR_MORE] = Field(
        default=(), max_length=100, description="Values of x at which to give the fitted rate"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        has_bins_alone = self.x is not None and self.bins is not None and self.by is None
        has_by_alone = self.x is None and self.bins is None and self.by is not None
        if not (has_bins_alone or has_by_alone):
            raise ValueError("give either x with bins, or by.")
        if self.extrapolate and (self.bins is None or len(self.bins) <= FEWEST_BINS or self.bins[0] < 0):
            raise ValueError(f"extrapolate needs x in at least {FEWEST_BINS} bins, none of them below 0.")
        return self


class PrescalesSpec(Keys):
    """A table with a row for each seed or path, and a column for each set of prescales."""

    file: Name | None = Field(default=None, description="A CSV file, book.xlsx, or book.xlsx:Sheet")
    column: Expression | None = Field(default=None, description="The one to apply; if absent, each is measured")
    on_stored_bits: bool = Field(default=False, description="Apply it even to NanoAOD's bits, if those are unprescaled")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None and self.column is None:
            raise ValueError("give a file, or a column of the table of the menu that is extended.")
        return self


SeedOrCut = Annotated[SeedSpec | None, short_form("seeds", SeedSpec | str | None, may_be_empty=True)]
PathOrCut = Annotated[PathSpec | None, short_form("paths", PathSpec | str | None, may_be_empty=True)]


class MenuSpec(ImportKeys):
    """A trigger menu: the OR of its paths."""

    extends: Name | None = Field(default=None, description="A menu to start from; a path set to null is removed")
    parameters: dict[Name, Number] = {}
    define: dict[Name, Expression] = {}
    seeds: dict[Name, SeedOrCut] = {}
    paths: dict[Name, PathOrCut] = Field(default={}, max_length=limits.MENU_PATHS)
    prescales: Annotated[PrescalesSpec | None, _or_bare("file", PrescalesSpec | str)] = None
    at: Names = Field(default=(), description="Thresholds to report for every path that has one")
    rate_vs: dict[Name, RateAxisSpec] = Field(default={}, description="Event variables to give the rate against")


# A file's name has been replaced by its content before validation. Only editors need to know of it.
MenuOrFile = Annotated[MenuSpec, BeforeValidator(lambda menu: menu, json_schema_input_type=MenuSpec | str)]
