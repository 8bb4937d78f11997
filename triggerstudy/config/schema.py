"""The keys of a study file. The JSON Schema for editors is made from these classes."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from triggerstudy import limits
from triggerstudy.config import units
from triggerstudy.errors import Text
from triggerstudy.stats.intervals import ONE_SIGMA, IntervalName

Role = Literal["signal", "background", "data"]
FitModel = Literal["erf", "logistic", "tail"]
SHORT_FOR = {"parameters": "value", "scans": "score", "paths": "cut", "seeds": "cut"}  # what a bare entry stands for


def _text(value: Any) -> Text:
    if not isinstance(value, str):
        found = {type(None): "nothing", list: "a list"}.get(type(value), "keys and values")
        raise ValueError(f"expected text, found {found}. Text that starts with [ or {{, or holds ': ', needs quotes.")
    return value if isinstance(value, Text) else Text(value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lower(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


def _quantity(read: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(_text(value)), json_schema_input_type=str)


def _short_for(section: str) -> Callable[[Any], Any]:
    return lambda value: {SHORT_FOR[section]: value} if isinstance(value, str) else value


def steps(start: float, stop: float, step: float, most: int) -> tuple[float, ...]:
    """start + k·step up to `stop`, in decimal so that three steps of 0.1 are 0.3."""
    if stop < start:
        raise ValueError("max is below min.")
    if not (stop - start) / step <= most:
        raise ValueError(f"this range has more steps than the limit of {most:,}; use a larger step.")
    first, width = Decimal(repr(start)), Decimal(repr(step))
    count = int((Decimal(repr(stop)) - first) / width + Decimal("1e-9"))
    return tuple(float(first + k * width) for k in range(count + 1))


Name = Annotated[Text, PlainValidator(_text, json_schema_input_type=str)]
Expression = Annotated[Text, PlainValidator(_text, json_schema_input_type=str | float | bool)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
Label = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any) -> Any:
        """Drops keys left empty. An unknown key's value becomes the known keys, for its error to offer."""
        if not isinstance(data, dict):
            return data
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            key: value if key in known else list(known)
            for key, value in data.items()
            if value is not None or key not in known or key in cls.never_empty()
        }

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        """Keys that would silently change the numbers if an empty value meant "absent"."""
        return ()


class Style(Keys):
    experiment: Annotated[
        Literal["CMS", "ATLAS", "LHCb", "ALICE"] | None,
        BeforeValidator(lambda name: name.upper().replace("LHCB", "LHCb") if isinstance(name, str) else name),
    ] = Field(default=None, description="The experiment whose plot style and name to use")
    label: Label = Field(default="", description="Text beside the experiment's name, such as Preliminary")
    energy: Label = Field(default="", description="Text at the top right of plots, such as 13.6 TeV")
    math: bool = Field(default=False, description="Whether $...$ in x_label and y_label is set as mathematics")


class Statistics(Keys):
    interval: Annotated[IntervalName, BeforeValidator(_lower)] = "clopper_pearson"
    confidence: float = Field(default=ONE_SIGMA, gt=0, lt=1, description="The confidence level of every interval")
    beta: Positive = Field(default=1.0, le=1e6, description="The beta of F-beta")
    seed: int = Field(default=0, ge=0, description="Seeds the optimiser's split into training and test events")


class Sample(Keys):
    role: Annotated[Role | None, BeforeValidator(_lower)] = None
    is_signal: Expression | None = Field(
        default=None, description="In place of role: true for a labelled sample's signal"
    )
    files: Names = Field(default=(), description="Paths, globs, URLs or .txt lists, each with an optional :tree")
    events: Any = Field(default=None, description="In Python, an awkward array in place of files")
    tree: Name | None = None
    weight: Expression | None = None
    where: Expression | None = Field(default=None, description="The events that count: every efficiency's denominator")
    cross_section: Annotated[float, _quantity(units.cross_section)] | None = None
    sum_of_weights: Positive | None = Field(
        default=None, description="The generated sum, where the files cannot give it"
    )
    rate: Annotated[float, _quantity(units.rate)] | None = Field(default=None, description="The rate of all its events")
    bunches: Positive | None = Field(default=None, description="In place of rate: colliding LHC bunch pairs")
    additive: bool = Field(
        default=False, description="This rate adds to the other backgrounds, and does not include them"
    )
    lumi_mask: Name | None = Field(default=None, description="A JSON file of certified runs and lumi blocks")
    defaults: dict[Name, Expression] = Field(default={}, description="The value of a branch in the files that lack it")
    friends: dict[Name, Name] = Field(default={}, description="Parallel trees, by the prefix that their branches get")
    define: dict[Name, Expression] = {}

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        return ("weight", "where", "lumi_mask", "cross_section", "rate")

    @model_validator(mode="before")
    @classmethod
    def _arrays_as_files(cls, data: Any) -> Any:
        if isinstance(data, dict) and not isinstance(data.get("files"), str | list | None):
            return {"events" if key == "files" else key: value for key, value in data.items()}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if empty := [key for key in self.model_fields_set & set(self.never_empty()) if getattr(self, key) is None]:
            raise ValueError(f"{min(empty)} has no value; give it one, or remove the key.")
        if (self.role is None) == (self.is_signal is None):
            raise ValueError("a sample needs either role (signal, background or data) or is_signal.")
        if bool(self.files) == (self.events is not None):
            raise ValueError("a sample needs files (or, in Python, events).")
        if sum(key is not None for key in (self.cross_section, self.rate, self.bunches)) > 1:
            raise ValueError("give only one of cross_section, rate and bunches.")
        if self.sum_of_weights and not self.cross_section:
            raise ValueError("sum_of_weights has a meaning only beside cross_section.")
        return self

    @property
    def input_rate(self) -> float | None:
        return self.bunches * units.BUNCH_RATE if self.bunches else self.rate

    @property
    def normalised(self) -> bool:
        return bool(self.cross_section or self.input_rate)

    @property
    def roles(self) -> tuple[Role, ...]:
        return (self.role,) if self.role else ("signal", "background")


class Parameter(Keys):
    value: Number
    min: Number | None = None
    max: Number | None = None
    step: Positive | None = Field(default=None, description="A hundredth of the range if absent")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.min is None) != (self.max is None) or (self.step and self.min is None):
            raise ValueError("a range needs both min and max.")
        self.grid()
        return self

    def grid(self) -> tuple[float, ...]:
        """The values that the optimiser may choose; none without a range."""
        if self.min is None or self.max is None:
            return ()
        step = self.step or float(f"{(self.max - self.min) / 100:.12g}") or 1
        values = steps(self.min, self.max, step, limits.PARAMETER_VALUES)
        return values if math.isclose(values[-1], self.max, abs_tol=step * 1e-6) else (*values, self.max)


class BinRange(Keys):
    min: Number
    max: Number
    step: Positive


def _edges(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    bins = BinRange.model_validate(value)
    edges = steps(bins.min, bins.max, bins.step, limits.BINS)
    return edges if math.isclose(edges[-1], bins.max, abs_tol=bins.step * 1e-6) else (*edges, bins.max)


def _rising(edges: tuple[float, ...]) -> tuple[float, ...]:
    if len(edges) < 2 or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("bins need at least two edges, in rising order.")
    if len(edges) > limits.BINS + 1:
        raise ValueError(f"more bins than the limit of {limits.BINS:,}.")
    return edges


Bins = Annotated[
    tuple[Number, ...],
    BeforeValidator(_edges, json_schema_input_type=list[float] | BinRange),
    AfterValidator(_rising),
]


class Scan(Keys):
    score: Expression
    keep: Annotated[Literal["above", "below"], BeforeValidator(_lower)] = "above"
    at: Names = Field(default=(), description="Working points to report, such as efficiency >= 0.9")


class Seed(Keys):
    cut: Expression | None = None
    prescale: Expression = Field(
        default_factory=lambda: Text("1"), description="A number or a parameter: 0 is off, otherwise at least 1"
    )


class TriggerPath(Seed):
    seed: Name | None = None
    group: Name | None = None
    at: Names = Field(default=(), description="Thresholds to report, such as rate <= 10 kHz")


class RateAxis(Keys):
    x: Expression
    bins: Bins
    x_label: Label | None = None


SeedOrCut = Annotated[Seed | None, BeforeValidator(_short_for("paths"), json_schema_input_type=Seed | str | None)]
PathOrCut = Annotated[
    TriggerPath | None, BeforeValidator(_short_for("paths"), json_schema_input_type=TriggerPath | str | None)
]


class Menu(Keys):
    extends: Name | None = Field(default=None, description="A menu to start from; a path set to null is removed")
    parameters: dict[Name, Number] = {}
    define: dict[Name, Expression] = {}
    seeds: dict[Name, SeedOrCut] = {}
    paths: dict[Name, PathOrCut] = Field(default={}, max_length=limits.MENU_PATHS)
    at: Names = Field(default=(), description="Thresholds to report for every path that has one")
    rate_vs: dict[Name, RateAxis] = Field(default={}, description="Event variables to give the rate against")


class TurnOn(Keys):
    loops: Expression | None = Field(default=None, alias="for", description="One entry per combination, as: mu in Muon")
    where: Expression | None = None
    passes: Expression | None = Field(default=None, alias="pass")
    score: Expression | None = Field(default=None, description="In place of pass: one curve for each of the thresholds")
    thresholds: tuple[Number, ...] = Field(default=(), max_length=100)
    x: Expression
    bins: Bins
    y: Expression | None = None
    y_bins: Bins | None = None
    x_label: Label | None = None
    y_label: Label | None = None
    fit: Annotated[FitModel | None, BeforeValidator(_lower)] = None
    samples: Names = Field(default=(), description="The samples to measure; all if absent")
    regions: dict[Name, Expression] = Field(default={}, max_length=100)
    ratio: tuple[Name, Name] | None = Field(default=None, description="Numerator and denominator: samples, or roles")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.passes is None) == (self.score is None) or (self.score is None) == bool(self.thresholds):
            raise ValueError("a turn-on needs either pass, or score with thresholds.")
        if len(set(self.thresholds)) < len(self.thresholds):
            raise ValueError("a threshold is listed twice.")
        if (self.y is None) != (self.y_bins is None):
            raise ValueError("y and y_bins go together.")
        if self.y_bins and self.fit:
            raise ValueError("a fit needs one variable; use regions in place of y.")
        cells = (len(self.bins) - 1) * (len(self.y_bins or "01") - 1)
        if cells * (len(self.thresholds) or 1) * (len(self.regions) + 1) > limits.BINS:
            raise ValueError(f"over all regions and thresholds, more bins than the limit of {limits.BINS:,}.")
        return self

    @property
    def model(self) -> FitModel | None:
        """A family of thresholds is always fitted, for its scaling line."""
        return self.fit or ("erf" if self.thresholds and not self.y_bins else None)


class Optimize(Keys):
    menu: Name | None = Field(default=None, description="The menu to optimise; without it, the cuts")
    variables: Names = Field(default=(), max_length=50, description="Expressions to find cuts or windows on")
    maximize: Expression | None = Field(default=None, description="The mean signal efficiency if absent")
    subject_to: Names = ()
    front: int = Field(default=12, ge=0, le=1000, description="How many points of the trade-off to find")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.menu and self.variables:
            raise ValueError("optimise either a menu or variables, not both.")
        return self


ParameterOrValue = Annotated[
    Parameter, BeforeValidator(_short_for("parameters"), json_schema_input_type=Parameter | float)
]
ScanOrScore = Annotated[Scan, BeforeValidator(_short_for("scans"), json_schema_input_type=Scan | str)]
MenuOrFile = Annotated[Menu, BeforeValidator(lambda menu: menu, json_schema_input_type=Menu | str)]


class StudyConfig(Keys):
    """A triggerstudy study."""

    title: Label = ""
    include: Names = Field(default=(), description="Files of further parameters, defines and menus")
    luminosity: Annotated[units.Luminosity, _quantity(units.luminosity)] | None = None
    style: Style = Field(default_factory=Style)
    statistics: Statistics = Field(default_factory=Statistics)
    samples: dict[Name, Sample] = Field(min_length=1)
    parameters: dict[Name, ParameterOrValue] = {}
    define: dict[Name, Expression] = {}
    cuts: dict[Name, Expression] = Field(default={}, max_length=limits.MENU_PATHS)
    scans: dict[Name, ScanOrScore] = {}
    menus: dict[Name, MenuOrFile] = Field(default={}, max_length=limits.MENUS)
    turn_ons: dict[Name, TurnOn] = {}
    optimize: Optimize | None = None

    def unit(self, sample: Sample) -> str:
        """What the sample's normalised events are counted in; nothing if they count for their weight."""
        if sample.cross_section and self.luminosity and not self.luminosity.instantaneous:
            return "events"
        return "Hz" if sample.normalised else ""

    def with_role(self, role: str) -> list[Text]:
        return [name for name, sample in self.samples.items() if role in sample.roles]

    def values(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self.parameters.items()}
