"""An imported menu, and what stands for each of its seeds in the files of one schema."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from triggerstudy.base.errors import StudyError, Text, error_at
from triggerstudy.config.scope import Scope
from triggerstudy.expressions.syntax import is_operand, parse
from triggerstudy.measurements.menus.level1.checks import Checks, is_from_prescaled_list
from triggerstudy.measurements.menus.level1.grammar import condition_of
from triggerstudy.measurements.menus.level1.hardware import NotEmulable
from triggerstudy.measurements.menus.level1.menu_xml import MenuXml, Seed, read_menu
from triggerstudy.measurements.menus.level1.selections import Selections
from triggerstudy.measurements.menus.level1.spec import ImportKeys
from triggerstudy.measurements.menus.level1.storage import branch_in, objects_in
from triggerstudy.measurements.menus.level1.translation import SeedTranslator, Threshold
from triggerstudy.run.booking import Booking

BY_NAME = "L1_*"  # as `stored`: each seed's decision is the branch of its name, as in NanoAOD
_UNTRANSLATED = "seed_of_an_imported_menu"  # an unknown name, so that it can never pass for a decision
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass
class BoundMenu:
    """An imported menu for the files of one schema.

    Attributes:
        names: The defines of the objects, with the menu's own names on top.
        cuts: The cut of each path. Seeds that are neither emulated nor stored are left out.
        not_emulated: The reasons, by seed.
        compared: The stored decision of each seed that is also emulated.
        prescaled: The seeds whose cut is a stored decision that was taken after its prescale.
        checks: What the files must hold for these cuts to count rightly.
        parameters: The thresholds that were written as parameters, by seed and name.
    """

    checks: Checks
    names: Scope = field(default_factory=Scope)
    cuts: dict[str, Text] = field(default_factory=dict)
    not_emulated: dict[str, str] = field(default_factory=dict)
    compared: dict[str, Text] = field(default_factory=dict)
    prescaled: set[str] = field(default_factory=set)
    parameters: dict[str, dict[str, Threshold]] = field(default_factory=dict)

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each seed that is neither emulated nor stored."""
        return {name: reason for name, reason in self.not_emulated.items() if name not in self.cuts}


class ImportedMenu:
    """A menu's `from`, `stored` and `emulate`.

    Attributes:
        cuts: For each seed, a text that holds its place until `for_files` translates it.
        indices: Each seed's bit.
    """

    def __init__(self, source: Text, stored: Text | None, emulate: bool) -> None:
        self.source = source
        self.xml: MenuXml = read_menu(source)
        self.stored = stored
        self.emulate = emulate
        self.cuts = {name: Text(_UNTRANSLATED, seed.expression.place) for name, seed in self.xml.seeds.items()}
        self.indices = {str(name): seed.index for name, seed in self.xml.seeds.items()}
        self._first_files: tuple[str, BoundMenu] | None = None  # the name of one of them, and their menu

    def for_files(
        self, booking: Booking, own_names: Scope, cuts: Mapping[str, Text], tuned: Collection[str] = ()
    ) -> BoundMenu:
        """Translates those of a menu's cuts that are still the imported ones. `tuned` seeds get parameters."""
        selections = Selections(objects_in(booking, self.xml.version))
        self._require_inputs(booking, selections)
        self._define_every_selection(selections)
        bound = BoundMenu(Checks(objects=self.source if self.emulate else None, last_stored=None))
        for name, cut in cuts.items():
            if cut != _UNTRANSLATED:
                bound.cuts[name] = cut
                continue
            prefix = self._parameter_prefix(name) if name in tuned else None
            translator = SeedTranslator(selections, self.xml, prefix)
            self._add_seed(self.xml.seeds[Text(name)], translator, booking, bound)
        if not bound.cuts:
            name, reason = next(iter(bound.not_emulated.items()))
            raise error_at(self.source, f"no seed can be measured in {booking.branches.source}. {name}: {reason}.")

        bound.names = self._objects(selections, booking, own_names).overridden_by(own_names)
        self._require_same_paths(booking.branches.source, bound)
        return bound

    def _require_inputs(self, booking: Booking, selections: Selections) -> None:
        files = booking.branches.source
        if self.emulate and not selections.defines:
            message = (
                f"{files} has no level-1 objects, such as an L1Ntuple's jetIEt or NanoAOD's L1Jet_pt. "
                "With `stored` and `emulate: false`, the stored decisions are used alone."
            )
            raise error_at(self.source, message)
        seeds = self.xml.seeds.values()
        if self.stored is not None and not any(self._stored_decision(seed, booking) for seed in seeds):
            raise error_at(self.stored, f"{files} has no branch with the name of any of the menu's seeds.")

    def _define_every_selection(self, selections: Selections) -> None:
        """So that a name such as MU_QLTY_SNGL means the same whichever seeds a menu keeps, replaces or removes."""
        for seed in self.xml.seeds.values():
            with suppress(NotEmulable, StudyError):  # those matter only in a seed that is used, and come again there
                SeedTranslator(selections, self.xml).text(condition_of(seed))

    def _parameter_prefix(self, seed: str) -> str:
        """The seed's name without L1_, under which NanoAOD has its branches. An odd name gives way to the index."""
        if seed.startswith("L1_") and _PLAIN_NAME.fullmatch(seed.removeprefix("L1_")):
            return seed.removeprefix("L1_")
        return f"seed{self.indices[seed]}"

    def _add_seed(self, seed: Seed, translator: SeedTranslator, booking: Booking, bound: BoundMenu) -> None:
        """Its cut is the emulation if there is one, and otherwise the stored decision. With neither, it has none."""
        name = str(seed.name)
        stored = self._stored_decision(seed, booking)
        if stored is not None and self.stored != BY_NAME:
            # The seeds come in the order of their indices.
            bound.checks = replace(bound.checks, last_stored=stored)
        try:
            emulated = translator.text(condition_of(seed)) if self.emulate else None
        except NotEmulable as reason:
            emulated = None
            bound.not_emulated[name] = str(reason)

        if emulated is not None:
            bound.cuts[name] = Text(emulated, seed.expression.place)
            if translator.parameters:
                bound.parameters[name] = translator.parameters
            if stored is not None:
                bound.compared[name] = stored
        elif stored is not None:
            bound.cuts[name] = stored
            if self.stored == BY_NAME or is_from_prescaled_list(stored):
                bound.prescaled.add(name)
        elif not self.emulate:
            bound.not_emulated[name] = "the files have no branch of its name"

    def _stored_decision(self, seed: Seed, booking: Booking) -> Text | None:
        if self.stored is None:
            return None
        if self.stored == BY_NAME:
            branch = branch_in(booking, seed.name) if _PLAIN_NAME.fullmatch(seed.name) else None
            return None if branch is None else Text(branch, self.stored.place)
        decisions = self.stored if is_operand(parse(self.stored)) else f"({self.stored})"
        return Text(f"{decisions}[{seed.index}]", self.stored.place)

    def _objects(self, selections: Selections, booking: Booking, own_names: Scope) -> Scope:
        """The defines of the objects. Only the menu itself may give those names another meaning."""
        defines = selections.defines
        for name in booking.settings.scope(None, booking.sample).names():
            if name in defines and not own_names.has_define(name):
                raise error_at(name, f"{name} is also a name of the objects of {self.source}; choose another.")
        place = self.source.place
        return Scope(defines={Text(name, place): Text(text, place) for name, text in defines.items()})

    def _require_same_paths(self, source: str, bound: BoundMenu) -> None:
        """A seed that counted in only some files would make their rates and efficiencies those of different menus."""
        if self._first_files is None:
            self._first_files = (source, bound)
        first_source, first = self._first_files
        uneven = sorted(first.cuts.keys() ^ bound.cuts.keys())
        if uneven:
            seed = uneven[0]
            if seed in first.cuts:
                lacking_source = source
                reason = bound.not_emulated[seed]
            else:
                lacking_source = first_source
                reason = first.not_emulated[seed]
            message = (
                f"only some files allow these seeds: {', '.join(uneven)}. In {lacking_source}, {seed} is not "
                f"emulated: {reason}. Give `stored`, or set them to null under `paths`."
            )
            raise error_at(self.source, message)


def written_checks(layers: Sequence[ImportKeys]) -> Checks | None:
    """The `level1_checks` of a menu that `translate` has written, or that extends one."""
    written = [layer.level1_checks for layer in layers if layer.level1_checks is not None]
    if not written:
        return None
    for layer in layers:
        if layer.source is not None:
            raise error_at(layer.source, "a menu with `from` is always checked, so it takes no `level1_checks`.")
    nearest = written[-1]
    objects = nearest.objects if nearest.objects == "true" else None
    return Checks(objects, nearest.last_stored)


def imported_menu(layers: Sequence[ImportKeys]) -> ImportedMenu | None:
    """What a menu imports, if anything. `layers` are the menus that it extends, farthest first, and then itself."""
    source = None
    stored = None
    emulate = None
    for layer in layers:
        if layer.source is not None:
            source = layer.source
        if layer.stored is not None:
            stored = layer.stored
        if layer.emulate is not None:
            emulate = layer.emulate
    if source is None:
        if stored is not None:
            raise error_at(stored, "`stored` gives the decisions of an imported menu, so it needs `from`.")
        if emulate is not None:
            raise error_at(emulate, "`emulate` applies to an imported menu, so it needs `from`.")
        return None
    if emulate == "false" and stored is None:
        raise error_at(emulate, "`emulate: false` uses the stored decisions alone, so it needs `stored`.")
    return ImportedMenu(source, stored, emulate=emulate != "false")
