"""A sample's `files` to the list of what is read."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, Text, error_at, suggest, without_secrets
from triggerstudy.config.document import read_text
from triggerstudy.config.loading import resolve
from triggerstudy.config.samples import Sample

LIST_SUFFIXES = (".txt", ".list")
_WITH_TREE = re.compile(r"(.*\.(?:root|txt|list)(?:\.[^:]*)?):([^:?]+)")


@dataclass(frozen=True)
class Source:
    """One tree of one file, or an array in memory."""

    location: str = field(repr=False)  # may hold a token
    tree: str | None = None
    friends: tuple[tuple[str, str], ...] = ()
    wants_generator_sums: bool = False
    place: Place | None = field(default=None, compare=False)
    array: Any = field(default=None, compare=False, repr=False)

    @property
    def remote(self) -> bool:
        return is_url(self.location)

    @property
    def name(self) -> str:
        return without_secrets(self.location)


def is_url(location: str) -> bool:
    return "://" in location


def split_tree(text: str) -> tuple[str, str | None]:
    # After a URL's ?, a colon may be part of a token.
    found = None if is_url(text) and "?" in text else _WITH_TREE.fullmatch(text)
    return (found[1], found[2]) if found else (str(text), None)


def sources_of(name: Text, sample: Sample) -> list[Source]:
    """Each file and tree once, in the order given."""
    if sample.events is not None:
        return [Source(f"the array {name}", place=name.place, array=sample.events)]
    friends = tuple((str(prefix), str(tree)) for prefix, tree in sample.friends.items())
    found: dict[tuple[object, str | None], Source] = {}
    for entry in sample.files:
        for location, tree, place in _expanded(entry, sample.tree and str(sample.tree), in_list=False):
            source = Source(location, tree, friends, bool(sample.cross_section), place)
            found.setdefault((source.name if source.remote else _file_id(location), tree), source)
    return list(found.values())


def _file_id(path: str) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return path  # reported when it is opened
    return (status.st_dev, status.st_ino) if status.st_ino else path


def _expanded(entry: Text, tree: str | None, in_list: bool) -> Iterator[tuple[str, str | None, Place]]:
    pattern, own_tree = split_tree(entry)
    tree = own_tree or tree
    if is_url(pattern):
        yield pattern, tree, entry.place
        return
    for path in _matches(Text(pattern, entry.place)):
        if not path.endswith(LIST_SUFFIXES) or in_list:
            yield path, tree, entry.place
            continue
        lines = enumerate(map(str.strip, read_text(Path(path), limits.LIST_FILE_BYTES, entry.place).splitlines()), 1)
        place = Place(file=path, folder=Path(path).parent)
        listed = [Text(line, replace(place, line=number)) for number, line in lines if line and line[0] != "#"]
        if not listed:
            raise error_at(entry, f"{path} lists no files.")
        for line in listed:
            yield from _expanded(line, tree, in_list=True)


def _matches(pattern: Text) -> list[str]:
    path = resolve(pattern)
    if "\0" in pattern:
        raise error_at(pattern, "this is not a file name.")
    if os.path.isdir(path):  # noqa: PTH112  (unlike Path's, this test never raises)
        raise error_at(pattern, f"{path} is a folder; write {pattern.rstrip('/')}/*.root.")
    if os.path.lexists(path):
        return [str(path)]
    # The study's own folder is a name, never a pattern.
    folder = Path.home() if pattern.startswith("~/") else pattern.place.folder
    names = glob.glob(pattern.removeprefix("~/"), root_dir=folder, recursive=True)  # noqa: PTH207
    if not names:
        nearby = glob.glob("*.root", root_dir=path.parent)  # noqa: PTH207
        raise error_at(pattern, f"no file matches {pattern} (looked for {path}).{suggest(path.name, nearby[:1000])}")
    return sorted(str(folder / name) for name in names)
