"""The keys of a study that every measurement shares."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, Text, error_at, suggest
from triggerstudy.config import units
from triggerstudy.config.categories import CategoryOrCondition
from triggerstudy.config.decisions import Decisions
from triggerstudy.config.functions import FunctionSpec, LoadedFunction
from triggerstudy.config.keys import (
    ANY_CASE,
    Expression,
    Keys,
    Label,
    Name,
    Names,
    Number,
    Positive,
    quantity,
    short_form,
    steps,
)
from triggerstudy.config.labels import LabelsSpec, Typeset
from triggerstudy.config.samples import Sample
from triggerstudy.config.scope import Scope
from triggerstudy.config.variations import ShiftSpec, VariationSpec
from triggerstudy.stats.intervals import ONE_SIGMA, IntervalName

STYLED_EXPERIMENTS = ("CMS", "ATLAS", "LHCb", "ALICE", "DUNE")
_STEPS_IF_UNSAID = 100


def _experiments_spelling(name: str) -> str:
    """Any name is taken. Those with a style of their own may be written in any case."""
    if not name.strip():
        raise ValueError("the experiment's name is empty.")
    for known in STYLED_EXPERIMENTS:
        if name.lower() == known.lower():
            return known
    return name


class StyleSpec(Keys):
    """How plots look."""

    experiment: Annotated[Label, AfterValidator(_experiments_spelling)] | None = Field(
        default=None, description="Any name. CMS, ATLAS, LHCb, ALICE and DUNE also have their own fonts and ticks"
    )
    label: Label = Field(default="", description="Text beside the experiment's name, such as Preliminary")
    energy: Label = Field(default="", description="Text at the top right of plots, such as 13.6 TeV")
    text: Typeset | None = Field(default=None, description="A line on every plot, as about the selection")
    math: bool = Field(default=False, description="Whether $...$ in x_label and y_label is set as mathematics")
    simulation: bool | None = Field(
        default=None,
        description="Whether Simulation stands beside the experiment's name; told from the files if absent",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.simulation is not None and self.experiment is None:
            raise ValueError("simulation has a meaning only beside experiment; without one, write it in label.")
        return self


class StatisticsSpec(Keys):
    """How figures and their intervals are computed."""

    interval: Annotated[IntervalName, ANY_CASE] = "clopper_pearson"
    confidence: float = Field(default=ONE_SIGMA, gt=0, lt=1, description="The confidence level of every interval")
    beta: Positive = Field(default=1.0, le=1e6, description="The beta of F-beta")
    background_uncertainty: float | None = Field(
        default=None, ge=0, le=10, description="The background's relative uncertainty, which enters asimov"
    )
    seed: int = Field(default=0, ge=0, description="Seeds the optimiser's split into training and test events")


class Parameter(Keys):
    """A named number, with the range in which the optimiser may move it."""

    value: Number
    min: Number | None = None
    max: Number | None = None
    step: Positive | None = Field(default=None, description="A hundredth of the range if absent")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.min is None) != (self.max is None) or (self.step and self.min is None):
            raise ValueError("a range needs both min and max.")
        self.grid()
        return self

    def grid(self) -> tuple[float, ...]:
        """The values that the optimiser may choose; none without a range."""
        if self.min is None or self.max is None:
            return ()
        if self.min == self.max:
            return (self.min,)
        usual_step = float(f"{(self.max - self.min) / _STEPS_IF_UNSAID:.12g}")
        return steps(self.min, self.max, self.step or usual_step or 1, limits.PARAMETER_VALUES)


class Settings(Keys):
    """The samples, the names, and the conventions of a study: all but what is measured."""

    title: Label = ""
    include: Names = Field(default=(), description="Files of further parameters, defines, functions and menus")
    luminosity: Annotated[units.Luminosity, quantity(units.luminosity)] | None = None
    exposure: Annotated[units.Exposure, quantity(units.exposure)] | None = Field(
        default=None, description="In place of luminosity: protons on target, or a live time"
    )
    style: StyleSpec = Field(default_factory=StyleSpec)
    labels: LabelsSpec = Field(default={}, description="How samples, cuts, paths and variables look in plots")
    statistics: StatisticsSpec = Field(default_factory=StatisticsSpec)
    samples: dict[Name, Sample] = Field(min_length=1)
    parameters: dict[Name, Annotated[Parameter, short_form("parameters", Parameter | float)]] = {}
    define: dict[Name, Expression] = {}
    functions: dict[Name, FunctionSpec] = Field(
        default={}, description="Models, corrections, histograms and tables, which expressions can call"
    )
    loops: Expression | None = Field(
        default=None, alias="for", description="Count objects or combinations in place of events, as: j in Jet"
    )
    categories: dict[Name, CategoryOrCondition] = Field(default={}, max_length=limits.CATEGORIES)
    variations: dict[Name, VariationSpec] = Field(default={}, max_length=limits.VARIATIONS)

    _loaded_functions: Mapping[str, LoadedFunction] = PrivateAttr(default={})
    _decisions: Decisions = PrivateAttr(default={})

    @classmethod
    def never_empty(cls) -> tuple[str, ...]:
        return ("for",)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.luminosity and self.exposure:
            raise ValueError("give only one of luminosity and exposure.")
        self.refuse_empty_keys()
        return self

    def ready_to_book(self, functions: Mapping[str, LoadedFunction], decisions: Decisions) -> Self:
        """A copy for one pass over the events, with all that its expressions can use besides names and branches."""
        ready = self.model_copy()
        ready._loaded_functions = functions
        ready._decisions = decisions
        return ready

    @property
    def loaded_functions(self) -> Mapping[str, LoadedFunction]:
        """Those of `functions` as their files were when this pass began, and those from Python."""
        return self._loaded_functions

    @property
    def decisions(self) -> Decisions:
        """The cuts, paths and menus that expressions can name in this pass."""
        return self._decisions

    def unit(self, sample: Sample) -> str:
        """What the sample's normalised events are counted in; nothing if they count for their weight."""
        is_rate = sample.input_rate or (sample.cross_section and self.luminosity and self.luminosity.instantaneous)
        if is_rate:
            return "Hz"
        return "events" if sample.normalised else ""

    def with_role(self, role: str) -> list[Text]:
        """The names of the samples that hold events of a role."""
        return [name for name, sample in self.samples.items() if role in sample.roles]

    def series_names(self) -> list[list[str]]:
        """Each group of names, other than samples, that plots show side by side and so give different colours."""
        return [list(self.variations)]

    def names_with_unit_in_legends(self) -> list[str]:
        """The names that no axis shows, so that a unit follows the label itself."""
        return [str(name) for name in self.samples]

    def scope(self, menu: Scope | None = None, sample: Sample | None = None, shift: ShiftSpec | None = None) -> Scope:
        """What names mean: the study's, replaced by a menu's own, then by a sample's own, and then varied."""
        scope = Scope({name: parameter.value for name, parameter in self.parameters.items()}, self.define)
        if menu is not None:
            scope = scope.overridden_by(menu)
        if sample is not None:
            scope = scope.overridden_by(Scope(defines=sample.define))
        if shift is not None:
            scope = scope.varied_by(shift.names())
        return scope

    def shift_count(self) -> int:
        """The number of directions of all variations."""
        return sum(len(variation.shifts()) for variation in self.variations.values())

    def check_variations(self, faults: Faults) -> None:
        """Adds an error for each sample or parameter that a variation names and the study lacks."""
        for variation in self.variations.values():
            for name in variation.samples:
                if name not in self.samples:
                    faults.add(error_at(name, f"there is no sample {name}.{suggest(name, self.samples)}"))
            for shift in variation.shifts().values():
                self.check_defines(shift.define, faults)
                for name in shift.parameters:
                    if name not in self.parameters:
                        hint = suggest(name, self.parameters)
                        faults.add(error_at(name, f"the study has no parameter {name}.{hint}"))

    def check_defines(self, defines: dict[Text, Text], faults: Faults) -> None:
        """Adds an error for each define that has a parameter's name."""
        for name in defines:
            if name in self.parameters:
                faults.add(error_at(name, f"{name} is both a define and a parameter; rename one."))

    def check_samples(self, faults: Faults) -> None:
        """Adds an error for each sample that does not fit the luminosity, or the other samples."""
        for name, sample in self.samples.items():
            self.check_defines(sample.define, faults)
            if sample.cross_section and not self.luminosity:
                faults.add(error_at(name, "cross_section needs the study's luminosity, as `luminosity: 59.8 /fb`."))
            if sample.input_rate and self.luminosity and not self.luminosity.instantaneous:
                message = "a rate cannot be set beside the yields of an integrated luminosity."
                faults.add(error_at(name, f"{message} Give luminosity in cm^-2 s^-1."))
            with faults.collect():
                self._check_exposure(name, sample)
            if self.loops is not None and self.unit(sample) == "Hz":
                faults.add(error_at(name, "a study with `for` counts objects, which have no rate."))
            if self.loops is not None and sample.event_id:
                message = "event_id makes events of a sample's entries, and `for` counts objects: use one."
                faults.add(error_at(name, message))
        for role in ("signal", "background"):
            self._check_normalised_alike(role, faults)
        self._check_rates_add(faults)

    def _check_exposure(self, name: Text, sample: Sample) -> None:
        if sample.exposure and not self.exposure:
            raise error_at(name, "a sample's exposure needs the study's, as `exposure: 6.8e20 POT`.")
        if sample.exposure and self.exposure and sample.exposure.unit != self.exposure.unit:
            message = "one of this exposure and the study's is in POT, and the other is a time."
            raise error_at(name, f"{message} Work out the sample's factor, and give it as scale.")
        if sample.input_rate and self.exposure:
            raise error_at(name, "a rate cannot be set beside the yields of an exposure. Give its exposure, or scale.")

    def _check_normalised_alike(self, role: str, faults: Faults) -> None:
        units_by_sample = {name: self.unit(self.samples[name]) for name in self.with_role(role)}
        normalised = [name for name, unit in units_by_sample.items() if unit]
        for name, unit in units_by_sample.items():
            if normalised and not unit:
                message = f"{normalised[0]} is normalised and {name} is not, so the {role} samples cannot be combined."
                faults.add(error_at(name, f"{message} Give each a cross_section, a rate, an exposure or a scale."))
            elif normalised and unit != units_by_sample[normalised[0]]:
                message = f"one of {normalised[0]} and {name} is in Hz and the other in events, as `scale` alone is"
                faults.add(error_at(name, f"{message}, so the {role} samples cannot be combined."))

    def _check_rates_add(self, faults: Faults) -> None:
        backgrounds = self.with_role("background")
        for name in backgrounds:
            sample = self.samples[name]
            if sample.input_rate and len(backgrounds) > 1 and not sample.additive:
                message = (
                    f"{name} stands for the whole input rate, so another background would count twice. Put all the "
                    "files in one sample, or say `additive: true` if its rate does not include the others."
                )
                faults.add(error_at(name, message))
