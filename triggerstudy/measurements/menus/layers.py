"""Merges the seeds and paths of a menu and of those that it extends, with its patterns and its prescale table."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Text, error_at, listed, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.measurements.menus.prescale_table import PrescaleTable, read_prescale_table
from triggerstudy.measurements.menus.spec import MenuSpec, OfflineSpec, SeedSpec
from triggerstudy.measurements.menus.stored_bits import StoredBits, cut_of, has_wildcard, matches, without_version

_OR = re.compile(r"\s+(?:or|OR)\s+")


@frozen
class Decision:
    """A path or a seed."""

    cut: Text
    prescale: Text  # a number, a parameter's name, or an expression that is read for each event
    seeds: tuple[Text, ...] = ()  # of which one must fire
    groups: tuple[Text, ...] = ()
    at: tuple[Text, ...] = ()
    offline: OfflineSpec | None = None
    table_row: tuple[float, ...] | None = None  # its prescale in each column, if the menu's table gives them
    branch: Text | None = None  # its own name, if it has no cut and so stands for a branch


class Merged(NamedTuple):
    seeds: dict[str, Decision]
    paths: dict[str, Decision]
    used_keys: list[Text]  # the names and patterns under `paths` that added, changed or removed one


@dataclass
class _Entry:
    """A seed or a path while the layers are merged."""

    name: Text
    layer: int  # the one that added it
    keys: dict[str, Any] = field(default_factory=dict)
    prescale_layer: int = -1  # the last that gave it a prescale under its own name


@frozen
class Layers:
    """A menu and those that it extends, the farthest first. `imported` holds the cuts of a menu that is read in."""

    specs: Sequence[MenuSpec]
    imported: Mapping[Text, Text]
    table: PrescaleTable | None
    table_layer: int
    on_stored_bits: Text | None  # that key, if the study sets it

    @classmethod
    def of(cls, specs: Sequence[MenuSpec], imported: Mapping[Text, Text]) -> "Layers":
        keys: dict[str, Any] = {}
        table_layer = -1
        for number, spec in enumerate(specs):
            if spec.prescales is not None and spec.prescales.file is not None:
                keys = {}  # another table has other columns
                table_layer = number
            if spec.prescales is not None:
                keys |= _given(spec.prescales)
        if "column" in keys and "file" not in keys:
            raise error_at(
                keys["column"], "a column needs the file of its table, here or in the menu that is extended."
            )
        table = read_prescale_table(keys["file"], keys.get("column")) if "file" in keys else None
        on_stored_bits = None
        if table is not None and keys.get("on_stored_bits"):
            # A truth value keeps no place, so it is given one beside the file's.
            key = table.file.place.key.removesuffix("file") + "on_stored_bits"
            on_stored_bits = Text("on_stored_bits", replace(table.file.place, key=key))
        return cls(specs, imported, table, table_layer, on_stored_bits)

    def patterns(self) -> list[Text]:
        """Those that can add paths, which therefore depend on the files. An imported menu is whole as it is."""
        if self.imported:
            return []
        found = []
        with_cuts = set()  # these are names even if they hold a wildcard, as D* does
        for spec in self.specs:
            for name, path in spec.paths.items():
                if _has_cut(path):
                    with_cuts.add(name)
                elif path is not None and has_wildcard(name) and name not in with_cuts:
                    found.append(name)
        return found

    def merged(self, bits: StoredBits) -> Merged:
        """The seeds and the paths, for files with these stored bits."""
        seeds: dict[str, _Entry] = {}
        paths = {str(name): _Entry(name, layer=0, keys={"cut": cut}) for name, cut in self.imported.items()}
        at: tuple[Text, ...] = ()
        used_keys = []
        addable = [] if self.imported else list(bits)
        for number, spec in enumerate(self.specs):
            for name, seed in spec.seeds.items():
                _merge(seeds, name, seed, number)
            used_keys += self._merge_paths(paths, spec, number, bits, addable)
            # What a menu has removed is not brought back by a pattern of one that extends it.
            removals = [name for name, path in spec.paths.items() if path is None]
            addable = [name for name in addable if not any(matches(each, name, bits) for each in removals)]
            at = spec.at or at
        if len(paths) > limits.MENU_PATHS:
            last = next(reversed(paths.values())).name
            raise error_at(last, f"the menu has {len(paths):,} paths, and the limit is {limits.MENU_PATHS:,}.")

        own_paths = {name: _decision(entry, bits, at, seeds) for name, entry in paths.items()}
        own_seeds = {name: _decision(entry, bits, at=(), seeds={}) for name, entry in seeds.items()}
        if self.table is not None:
            in_use = {seed for path in own_paths.values() for seed in path.seeds}
            self._apply(self.table, own_seeds, [entry for name, entry in seeds.items() if name in in_use])
            # A path behind the seed of its own name would otherwise be prescaled twice.
            self._apply(self.table, own_paths, [paths[name] for name in paths if name not in own_paths[name].seeds])
        return Merged(own_seeds, own_paths, used_keys)

    def _merge_paths(
        self, paths: dict[str, _Entry], spec: MenuSpec, layer: int, bits: StoredBits, addable: list[str]
    ) -> list[Text]:
        """A name wins over a pattern, wherever in the menu it stands. It returns the keys that had an effect."""
        used_keys = []
        named = {}
        for name, path in spec.paths.items():
            if not has_wildcard(name) or _has_cut(path) or name in paths:  # a path may be called D*
                named[name] = path
                continue
            candidates = list(paths) if path is None else dict.fromkeys([*paths, *addable])
            picked = [each for each in candidates if matches(name, each, bits)]
            for each in picked:
                _merge_by_pattern(paths, Text(each, name.place), path, layer)
            if picked:
                used_keys.append(name)

        patterns = self.patterns()
        for name, path in named.items():
            # A name that a pattern would pick is passed over in files that lack its branch, as the pattern is.
            is_absent_match = name not in paths and any(matches(pattern, name, bits) for pattern in patterns)
            is_stored = path is not None and name in bits
            if _has_cut(path) or is_stored or not is_absent_match:
                _merge(paths, name, path, layer)
                used_keys.append(name)
        return used_keys

    def _apply(self, table: PrescaleTable, decisions: dict[str, Decision], entries: list[_Entry]) -> None:
        """Gives seeds, or paths, their rows. A table that has a row for one of them needs it for all."""
        if not any(without_version(entry.name) in table.rows for entry in entries):
            return
        lacking = []
        for entry in entries:
            row = table.rows.get(without_version(entry.name))
            if row is not None and entry.prescale_layer < self.table_layer:
                prescale = Text(repr(row[0]) if table.is_chosen else "1", table.file.place)
                decisions[entry.name] = replace(decisions[entry.name], prescale=prescale, table_row=row)
            elif row is None and "prescale" not in entry.keys and entry.layer <= self.table_layer:
                lacking.append(entry.name)
        if lacking:
            message = f"the table has no row for {listed(lacking)}.{suggest(lacking[0], table.rows)}"
            raise error_at(table.file, f"{message} Give each a prescale in the menu, or set it to null to remove it.")


def _has_cut(path: SeedSpec | None) -> bool:
    return path is not None and path.cut is not None


def _given(spec: Any) -> dict[str, Any]:
    """The keys that the study wrote, without the defaults, which must not replace those of an extended menu."""
    return {key: getattr(spec, key) for key in spec.model_fields_set}


def _merge(entries: dict[str, _Entry], name: Text, spec: SeedSpec | None, layer: int) -> None:
    """Merges one seed or path in, key by key. One that is set to null is removed."""
    if spec is None and name not in entries:
        message = f"{name} needs a cut, or {{}} for the branch of that name; null removes what a menu extends."
        raise error_at(name, message + suggest(name, entries))
    if spec is None:
        del entries[name]
        return
    entry = entries.setdefault(str(name), _Entry(name, layer))
    entry.keys |= _given(spec)
    if "prescale" in spec.model_fields_set:
        entry.prescale_layer = layer


def _merge_by_pattern(entries: dict[str, _Entry], name: Text, spec: SeedSpec | None, layer: int) -> None:
    if spec is None:
        del entries[name]
        return
    entry = entries.setdefault(str(name), _Entry(name, layer))
    keys = _given(spec)
    # A cross trigger matches the patterns of several groups, and belongs to all of them.
    keys["group"] = (*entry.keys.get("group", ()), *keys.get("group", ()))
    entry.keys |= keys
    if "prescale" in keys:
        entry.prescale_layer = layer - 1  # so a table's row wins over a pattern of the same menu


def _decision(entry: _Entry, bits: StoredBits, at: tuple[Text, ...], seeds: Mapping[str, _Entry]) -> Decision:
    keys = entry.keys
    own_seeds = seed_names(keys.get("seed", ()), seeds)
    for name in own_seeds:
        if name not in seeds:
            raise error_at(name, f"the menu has no seed {name}.{suggest(name, seeds)}")
    is_branch = "cut" not in keys
    return Decision(
        cut=cut_of(entry.name, bits) if is_branch else keys["cut"],
        prescale=keys.get("prescale", Text("1")),
        seeds=own_seeds,
        groups=tuple(dict.fromkeys(keys.get("group", ()))),
        at=keys.get("at", at),
        offline=keys.get("offline"),
        branch=entry.name if is_branch else None,
    )


def seed_names(written: Sequence[Text], seeds: Collection[str]) -> tuple[Text, ...]:
    """The names in texts such as "A or B"."""
    names = []
    for text in written:
        parts = [text] if text in seeds else _OR.split(text.strip())
        names += [Text(name, text.place) for name in parts]
    return tuple(dict.fromkeys(names))
