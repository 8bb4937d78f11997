"""What in a study's menus must have an effect, and the errors if it has none."""

from collections.abc import Iterator, Mapping

from triggerstudy.base.errors import Text
from triggerstudy.config.scope import Scope
from triggerstudy.config.settings import Settings
from triggerstudy.measurements.menus.full_menu import FullMenu, lineage
from triggerstudy.measurements.menus.spec import MenuSpec
from triggerstudy.run.measurement import Expectation, unused_define


def expectations_of(
    settings: Settings, specs: Mapping[Text, MenuSpec], name: Text, menu: FullMenu
) -> Iterator[Expectation]:
    """Of what this menu's own text holds. It is enough that a menu which extends it makes use of that."""
    spec = specs[name]
    for parameter in spec.parameters:
        yield Expectation(parameter, f"nothing in the menu {name} uses {parameter}, so setting it has no effect.")

    inherited = settings.scope()
    for ancestor in lineage(specs, name)[1:]:
        inherited = inherited.overridden_by(Scope(defines=specs[ancestor].define))
    for define in spec.define:
        if not inherited.has_define(define):
            yield unused_define(define, inherited)

    for seed_name, seed in spec.seeds.items():
        if seed is not None and "prescale" in seed.model_fields_set and menu.prescale(menu.seeds[seed_name]) != 1:
            message = f"no path stands behind the seed {seed_name}, so its prescale has no effect."
            yield Expectation(
                seed.prescale, f"{message} Give a path `seed: {seed_name}`; its name in a cut is not enough."
            )

    for wish in spec.at:
        yield Expectation(wish, f"no path of {name} that this applies to has a single threshold to move.")
    for path_name, path in spec.paths.items():
        wishes = () if path is None else path.at
        for wish in wishes:
            message = (
                f"a working point moves one threshold, and {path_name} has none, or several, or is switched off, or "
                "has a chance that differs between events, or would need level-1 objects that NanoAOD drops."
            )
            yield Expectation(wish, f"{message} Make the one that should move a parameter, and the others numbers.")
        if path is not None and path.offline is not None:
            message = f"{path_name} has no single threshold to turn into an offline one. Give it as `threshold`."
            yield Expectation(path.offline.turn_on, message)
        if path is None or path.cut is None:
            yield Expectation(
                path_name, f"{path_name} matches no path of the menu, and no stored decision of any file."
            )

    if spec.prescales is not None and spec.prescales.file is not None:
        yield Expectation(spec.prescales.file, f"no row of this table gives a seed or a path of {name} its prescale.")
    if spec.prescales is not None and spec.prescales.on_stored_bits and menu.layers.on_stored_bits is not None:
        message = "on_stored_bits has no effect, since the table prescales no bit that is stored after its prescale."
        yield Expectation(menu.layers.on_stored_bits, message)
