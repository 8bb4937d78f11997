"""Writes the CMS level-1 menu that a study imports as a menu file of our own."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import StudyError, Text, error_at, suggest
from triggerstudy.base.new_files import write_new_files
from triggerstudy.config.scope import Scope
from triggerstudy.files.headers import read_header
from triggerstudy.files.sources import sources_of
from triggerstudy.files.tree_patterns import matching_sources
from triggerstudy.measurements.menus.full_menu import full_menu
from triggerstudy.measurements.menus.level1.imported import BoundMenu
from triggerstudy.measurements.menus.level1.writing import menu_text, parameters_text
from triggerstudy.measurements.shared.record import PathLike
from triggerstudy.run.booking import Booking
from triggerstudy.study.model import StudyConfig
from triggerstudy.study.study import Study


class WrittenMenu(NamedTuple):
    """What `translate_menu` has written.

    Attributes:
        menu: The menu file, for a study's `menus`.
        parameters: The file of the thresholds to tune, if there are any, for a study's `include`.
        seeds: How many seeds the menu has.
        left_out: The reason for each seed that is neither emulated nor stored.
    """

    menu: Path
    parameters: Path | None
    seeds: int
    left_out: dict[str, str]


def translate_menu(study: Study, menu: str, path: PathLike, *, tune: str | Sequence[str] = ()) -> WrittenMenu:
    """Writes an imported CMS level-1 menu as a menu file, with an expression for each seed.

    The file takes the place of the keys `from`, `stored` and `emulate`, and gives the same counts. It reads the objects
    as the study's first file stores them. No file is overwritten.

    Args:
        study: The study that imports the menu.
        menu: The menu's name there.
        path: The YAML file to write.
        tune: Seeds, by name or by a pattern such as "L1_SingleEG*", whose thresholds become parameters with a range.
            Those are written beside the menu, to a file whose name ends in `_parameters.yaml`.
    """
    path = Path(path)
    if path.suffix not in (".yaml", ".yml"):
        raise StudyError(f"the name of a menu file ends in .yaml, and {path} does not.")
    config = study.config
    names = {str(name): name for name in config.menus}
    if menu not in names:
        raise StudyError(f"the study has no menu {menu}.{suggest(menu, names)}")
    whole_menu = full_menu(config, config.menus, names[menu])
    imported = whole_menu.imported
    if imported is None:
        raise error_at(names[menu], f"{menu} has no `from`, so there is nothing to translate.")

    cuts = {str(name): cut for name, cut in imported.cuts.items() if name in whole_menu.paths}
    patterns = [tune] if isinstance(tune, str) else tune
    matches = {pattern: _matching(pattern, cuts) for pattern in patterns}
    booking = _booking_of_first_file(config)
    bound = imported.for_files(booking, Scope(), cuts, tuned=set().union(*matches.values()))
    _refuse_nothing_to_tune(matches, bound)

    texts = {path: menu_text(imported.xml, bound, _defines_used(bound, booking))}
    parameters_path = None
    if bound.parameters:
        parameters_path = path.with_name(f"{path.stem}_parameters.yaml")
        texts[parameters_path] = parameters_text(bound)
    if any(len(text.encode()) > limits.STUDY_BYTES for text in texts.values()):
        raise StudyError(f"{path} would be larger than a study can read, which is {limits.STUDY_BYTES:,} bytes.")
    write_new_files(texts)
    return WrittenMenu(path, parameters_path, len(bound.cuts), bound.left_out)


def _matching(pattern: str, seeds: Collection[str]) -> list[str]:
    found = [seed for seed in seeds if seed == pattern or fnmatchcase(seed, pattern)]
    if not found:
        raise StudyError(f"no seed of the menu matches {pattern}.{suggest(pattern, seeds)}")
    return found


def _refuse_nothing_to_tune(matches: dict[str, list[str]], bound: BoundMenu) -> None:
    for pattern, seeds in matches.items():
        if not any(seed in bound.parameters for seed in seeds):
            reason = bound.not_emulated.get(seeds[0], "it is not emulated from a threshold in GeV")
            raise StudyError(f"{pattern} has no threshold to tune, since {reason}.")


def _defines_used(bound: BoundMenu, booking: Booking) -> dict[Text, Text]:
    """A menu may define only what it uses. Compiling also finds a slip in `stored`, before it is written out."""
    thresholds: dict[Text, float] = {}
    for of_seed in bound.parameters.values():
        thresholds |= {Text(name): threshold.value for name, threshold in of_seed.items()}
    compiler = booking.compiler(Scope(thresholds, bound.names.defines))
    with compiler.recording() as used:
        for cut in bound.cuts.values():
            compiler.condition(cut)
    return {name: text for name, text in bound.names.defines.items() if name in used}


def _booking_of_first_file(config: StudyConfig) -> Booking:
    name = next(iter(config.samples))
    for listed in sources_of(name, config.samples[name]):
        for source in matching_sources(listed):
            header = read_header(source)
            if header.schema.branches:
                return Booking(config, name, header.schema, source.name)
    raise error_at(name, "none of this sample's files holds a tree with branches.")
