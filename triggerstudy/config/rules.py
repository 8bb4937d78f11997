"""The rules that tie one part of a study to another."""

from triggerstudy.config.menus import full_menu
from triggerstudy.config.schema import StudyConfig
from triggerstudy.errors import Faults, error_at, suggest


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
