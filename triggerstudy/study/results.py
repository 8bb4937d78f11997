"""All that a run of a study gives, and the comparison of several runs."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.display import saving
from triggerstudy.display.table import joined
from triggerstudy.measurements.menus.comparison import Comparison, Selection, compared
from triggerstudy.measurements.menus.tables import menus_notes
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.run.booking import Definition
from triggerstudy.study.slices import Categories, Measured, Variations

CUTS = "cuts"  # in a comparison, the name of the selection that all the cuts make
_COMPARED_SAMPLE_KEYS = ("role", "is_signal", "only", "where", "weight", "defaults", "friends")


@dataclass(frozen=True, repr=False)
class Results(Measured, Record):
    """What `Study.run` gives. It prints as tables, and each of its parts prints and plots by itself too.

    Attributes:
        cuts: Each cut's figures; `cuts.selection` has those of all together.
        scans: The curves of the scans, and of the cuts that have one threshold.
        menus: Each menu's figures, and those of its paths.
        turn_ons: Each turn-on's efficiencies and fits.
        histograms: Those that the study asks for, and one for each cut's variable.
        changes: From each menu to each other, with paired errors.
        categories: The same figures in each category.
        variations: The same figures under each variation.
        samples: Each sample's files and normalisation.
        notes: What a reader must know about the inputs.
    """

    categories: Categories = field(default_factory=Categories)
    variations: Variations = field(default_factory=Variations)

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Opens saved results.

        Args:
            path: A results.json, or the folder that holds one.
        """
        return saving.from_json(cls, path)

    def compare(self, *menus: str) -> Comparison:
        """Sets menus side by side, with paired errors.

        Args:
            menus: Their names; all by default. The others are compared with the first.
        """
        names = list(dict.fromkeys(menus or self.menus))
        _check_known(names, list(self.menus))
        _check_several(names)
        selections = _selections(self)
        chosen = {name: selections[name] for name in names}
        return compared(chosen, self.changes[names[0]], {"": self}, self.caveats + _menu_notes(self, names))


def compare(runs: Mapping[str, Results], *menus: str) -> Comparison:
    """Sets separate runs side by side.

    Which events each run kept is not saved, so the errors are those of independent samples.

    Args:
        runs: The results, by the labels to show. The others are compared with the first.
        menus: The menus to compare. By default they are all of each run's, or its cuts if it has none.
    """
    if not isinstance(runs, Mapping) or not all(isinstance(results, Results) for results in runs.values()):
        raise StudyError('compare takes results by their labels, as in {"old": Results.load("old"), "new": results}.')
    selections: dict[str, Selection] = {}
    known: list[str] = []
    caveats: list[str] = []
    for label, results in runs.items():
        own = _selections(results)
        names = list(results.menus or own)
        if menus:
            names = [name for name in menus if name in own]
        if not names:
            raise StudyError(f"{label} has no {' or '.join(menus) or 'menus or cuts'} to compare.")
        for name in names:
            shown_name = label if len(names) == 1 else f"{label}: {name}"
            selections = joined(selections, {shown_name: own[name]})
        known += own
        caveats += [f"{label}: {caveat}" for caveat in results.caveats + _menu_notes(results, names)]
    _check_known(menus, known)
    _check_several(list(selections))
    return compared(selections, {}, runs, caveats)


def _menu_notes(results: Results, names: Sequence[str]) -> list[str]:
    return menus_notes({name: results.menus[name] for name in names if name in results.menus})


def _check_known(names: Sequence[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise StudyError(f"there is no menu {name}.{suggest(name, known)}")


def _check_several(names: Sequence[str]) -> None:
    if len(names) < 2:
        raise StudyError("a comparison needs two menus, or two saved results.")


def _selections(results: Results) -> dict[str, Selection]:
    """Each menu, and the cuts. A figure also changes with the samples, so their definitions go with each."""
    samples = {f"(sample {name})": _sample_definition(results, name) for name in results.samples}
    found = {}
    for name, menu in results.menus.items():
        definitions = {path_name: path.definition for path_name, path in menu.paths.items()}
        columns = {heading: column.total for heading, column in menu.columns.items()}
        rate_vs = {axis: replace(profile, paths={}, path_fits={}) for axis, profile in menu.rate_vs.items()}
        found[name] = Selection(menu.total, dict(menu.paths), joined(definitions, samples), columns, rate_vs)
    if results.cuts and CUTS not in found:
        definitions = {name: cut.definition for name, cut in results.cuts.items()}
        rows = {name: cut.alone for name, cut in results.cuts.items()}
        found[CUTS] = Selection(results.cuts.selection, rows, joined(definitions, samples))
    return found


def _sample_definition(results: Results, name: str) -> Definition:
    sample = results.samples[name]
    as_written = results.definition["samples"][name]
    definition = {key: str(as_written[key]) for key in _COMPARED_SAMPLE_KEYS if as_written.get(key)}
    identities = "\n".join(sorted(file.identity for file in sample.files))
    fingerprint = hashlib.sha256(identities.encode()).hexdigest()[:8]
    definition["files"] = f"{len(sample.files)} ({fingerprint})"
    definition["events counted"] = f"{sample.selected:,}"
    definition["normalisation"] = sample.normalisation
    return definition | (sample.definition or {})
