"""The rules that tie one part of a study to another."""

from typing import Annotated, Any

from pydantic import (
    Field,
    ValidationError,
)

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, Place, StudyError, Text, error_at, suggest
from triggerstudy.config import units
from triggerstudy.config.keys import Expression, Keys, Label, Name, Names, _quantity
from triggerstudy.config.samples import Sample
from triggerstudy.config.settings import ParameterOrValue, StatisticsSpec, Style
from triggerstudy.config.validation import _message, _place_of
from triggerstudy.measurements.curves.spec import ScanOrScore
from triggerstudy.measurements.menus.spec import MenuOrFile, full_menu
from triggerstudy.measurements.turn_ons.spec import TurnOnSpec
from triggerstudy.optimize.spec import OptimizeSpec


class StudyConfig(Keys):
    """A triggerstudy study."""

    title: Label = ""
    include: Names = Field(default=(), description="Files of further parameters, defines and menus")
    luminosity: Annotated[units.Luminosity, _quantity(units.luminosity)] | None = None
    style: Style = Field(default_factory=Style)
    statistics: StatisticsSpec = Field(default_factory=StatisticsSpec)
    samples: dict[Name, Sample] = Field(min_length=1)
    parameters: dict[Name, ParameterOrValue] = {}
    define: dict[Name, Expression] = {}
    cuts: dict[Name, Expression] = Field(default={}, max_length=limits.MENU_PATHS)
    scans: dict[Name, ScanOrScore] = {}
    menus: dict[Name, MenuOrFile] = Field(default={}, max_length=limits.MENUS)
    turn_ons: dict[Name, TurnOnSpec] = {}
    optimize: OptimizeSpec | None = None

    def unit(self, sample: Sample) -> str:
        """What the sample's normalised events are counted in; nothing if they count for their weight."""
        if sample.cross_section and self.luminosity and not self.luminosity.instantaneous:
            return "events"
        return "Hz" if sample.normalised else ""

    def with_role(self, role: str) -> list[Text]:
        return [name for name, sample in self.samples.items() if role in sample.roles]

    def values(self) -> dict[str, float]:
        return {name: parameter.value for name, parameter in self.parameters.items()}


def check_rules(study: StudyConfig, faults: Faults) -> None:
    _check_normalisation(study, faults)
    for name in study.menus:
        with faults.collect():
            full_menu(study, name)
    defines = [study.define, *(s.define for s in study.samples.values()), *(m.define for m in study.menus.values())]
    for name in (name for section in defines for name in section if name in study.parameters):
        faults.add(error_at(name, f"{name} is both a define and a parameter; rename one."))
    for name in (name for name in study.scans if name in study.cuts):
        faults.add(error_at(name, f"{name} is also a cut, whose curve has this name; rename one."))
    for turn_on in study.turn_ons.values():
        for name in (*turn_on.samples, *(turn_on.ratio or ())):
            if name not in study.samples and name not in turn_on.samples and study.with_role(name):
                if turn_on.samples and set(turn_on.samples).isdisjoint(study.with_role(name)):
                    faults.add(error_at(name, f"none of this turn-on's samples has the role {name}."))
            elif name not in study.samples:
                faults.add(error_at(name, f"there is no sample {name}.{suggest(name, study.samples)}"))
            elif turn_on.samples and name not in turn_on.samples:
                faults.add(error_at(name, f"{name} is not among this turn-on's samples."))
    if study.optimize and (menu := study.optimize.menu) is not None and menu not in study.menus:
        faults.add(error_at(menu, f"there is no menu {menu}.{suggest(menu, study.menus)}"))


def _check_normalisation(study: StudyConfig, faults: Faults) -> None:
    for name, sample in study.samples.items():
        if sample.cross_section and not study.luminosity:
            faults.add(error_at(name, "cross_section needs the study's luminosity, as `luminosity: 59.8 /fb`."))
        if sample.input_rate and study.luminosity and not study.luminosity.instantaneous:
            message = (
                "a rate cannot be set beside the yields of an integrated luminosity. Give luminosity in cm^-2 s^-1."
            )
            faults.add(error_at(name, message))
    for role in ("signal", "background"):
        members = {name: sample for name, sample in study.samples.items() if role in sample.roles}
        normalised = [name for name, sample in members.items() if sample.normalised]
        for name, sample in members.items():
            if normalised and not sample.normalised:
                message = f"{normalised[0]} is normalised and {name} is not, so the {role} samples cannot be combined."
                faults.add(error_at(name, f"{message} Give each a cross_section or a rate."))
            if role == "background" and sample.input_rate and len(members) > 1 and not sample.additive:
                message = (
                    f"{name} stands for the whole input rate, so another background would count twice. Put all the "
                    "files in one sample, or say `additive: true` if its rate does not include the others."
                )
                faults.add(error_at(name, message))


def validate(data: dict[Any, Any], origin: Place) -> StudyConfig:
    faults = Faults()
    try:
        study = StudyConfig.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        misspelt = {problem["loc"][:-1] for problem in problems if problem["type"] == "extra_forbidden"}
        for problem in problems:
            if problem["type"] != "missing" or problem["loc"][:-1] not in misspelt:
                faults.add(StudyError(_message(problem), _place_of(data, problem["loc"], origin)))
    faults.raise_any()
    check_rules(study, faults)
    faults.raise_any()
    return study
