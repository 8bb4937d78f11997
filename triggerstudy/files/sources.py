"""Turns a sample's `files` into the list of what is read."""

import glob
import os
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text, error_at, suggest, without_secrets
from triggerstudy.base.frozen import frozen
from triggerstudy.config.document import read_text
from triggerstudy.config.loading import resolve
from triggerstudy.config.samples import Sample, names_a_file

Reader = Literal["fast", "uproot"]
READERS: tuple[Reader, ...] = ("fast", "uproot")
READER_VARIABLE = "TRIGGERSTUDY_READER"

WILDCARD = "*"  # in the name of a tree
LIST_SUFFIXES = (".txt", ".list")
_WITH_TREE = re.compile(r"(?P<file>.*\.(root|txt|list)(\.[^:]*)?):(?P<tree>[^:?]+)")
_MOST_SUGGESTIONS = 1000


def reader_named(name: str, place: Place | None = None) -> Reader:
    for reader in READERS:
        if name == reader:
            return reader
    raise StudyError(f"there is no reader {name}. Choose from: {', '.join(READERS)}.", place)


def default_reader() -> Reader:
    """The reader that the environment asks for, or else the fast one."""
    name = os.environ.get(READER_VARIABLE)
    return reader_named(name, Place(READER_VARIABLE)) if name else "fast"


class Friend(NamedTuple):
    """A tree whose entries are the same events as another's."""

    prefix: str
    source: "Source"


@frozen
class Source:
    """One tree of one file, or an array in memory, and how it is to be read."""

    location: str = field(repr=False)  # may hold a token
    tree: str | None = None
    friends: tuple[Friend, ...] = ()
    wants_generator_sums: bool = False
    reader: Reader = field(default_factory=default_reader)
    place: Place | None = field(default=None, compare=False)
    named_directly: bool = field(default=True, compare=False)  # and not through a pattern or a list
    array: Any = field(default=None, compare=False, repr=False)

    @property
    def remote(self) -> bool:
        return is_url(self.location)

    @property
    def files(self) -> list["Source"]:
        """Itself, and then a friend from each of the other files that are read with it."""
        by_location = {self.location: self}
        for friend in self.friends:
            by_location.setdefault(friend.source.location, friend.source)
        return list(by_location.values())

    @property
    def needs_network(self) -> bool:
        return any(file.remote for file in self.files)

    @property
    def wildcards(self) -> int:
        """How many the name of its tree has. With any, it is a pattern."""
        return (self.tree or "").count(WILDCARD)

    def holder_of(self, prefix: str) -> "Source":
        """The friend with this prefix, or itself for none."""
        return dict(self.friends)[prefix] if prefix else self

    @property
    def name(self) -> str:
        """For messages and results. Different URLs can have one name."""
        return without_secrets(self.location)

    def file_id(self) -> Hashable:
        """Equal for a local file and links to it, and for equal URLs."""
        if self.remote:
            return self.location
        try:
            status = Path(self.location).stat()
        except OSError:  # reported when it is opened
            return self.location
        has_inode = status.st_ino != 0
        return (status.st_dev, status.st_ino) if has_inode else self.location


def is_url(location: str) -> bool:
    return "://" in location


def split_tree(text: str) -> tuple[str, str | None]:
    """The two parts of `file.root:tree`."""
    has_query = is_url(text) and "?" in text  # in which a colon may be part of a token
    found = None if has_query else _WITH_TREE.fullmatch(text)
    if found is None:
        return str(text), None
    return found["file"], found["tree"]


def tree_pattern(name: str) -> re.Pattern[str]:
    """A wildcard stands for any part of one name, and so never for a slash."""
    fixed_parts = name.strip("/").split(WILDCARD)
    return re.compile("([^/]*)".join(map(re.escape, fixed_parts)))


def sources_of(name: Text, sample: Sample, reader: Reader | None = None) -> list[Source]:
    """The sample's files in the order given, less the repeats that show without opening them."""
    if sample.events is not None:
        return [Source(f"the array {name}", place=name.place, array=sample.events)]
    reader = reader or default_reader()
    own = _sources(sample.files, str(sample.tree) if sample.tree else None, reader)
    friends = {str(prefix): _friends(prefix, names, own, reader) for prefix, names in sample.friends.items()}
    sources: dict[Hashable, Source] = {}
    for position, source in enumerate(own):
        own_friends = tuple(Friend(prefix, in_order[position]) for prefix, in_order in friends.items())
        source = replace(source, friends=own_friends, wants_generator_sums=bool(sample.cross_section))
        sources.setdefault((source.file_id(), source.tree), source)
    return list(sources.values())


def _sources(entries: Sequence[Text], tree: str | None, reader: Reader) -> list[Source]:
    sources: list[Source] = []
    for entry in entries:
        sources += _expanded(entry, tree, reader, in_list=False)
    return sources


def _friends(prefix: Text, names: Sequence[Text], own: list[Source], reader: Reader) -> list[Source]:
    """One for each of the sample's own files."""
    if names_a_file(names[0]):
        friends = _sources(names, None, reader)
    else:
        friends = [replace(source, tree=str(names[0]), place=names[0].place) for source in own]
    if len(friends) != len(own):
        message = f"a friend needs one file for each of its sample's, in the same order. The sample has {len(own):,},"
        raise error_at(prefix, f"{message} and {prefix} has {len(friends):,}.")
    for source, friend in zip(own, friends):
        if friend.wildcards > source.wildcards:
            message = f"{friend.tree} has more wildcards than its sample's tree, from which they are filled in."
            raise error_at(prefix, message)
    return friends


def _expanded(entry: Text, tree: str | None, reader: Reader, in_list: bool) -> Iterator[Source]:
    """The files that one URL, path, pattern or list stands for."""
    pattern, own_tree = split_tree(entry)
    tree = own_tree or tree
    if is_url(pattern):
        yield Source(pattern, tree, reader=reader, place=entry.place, named_directly=not in_list)
        return
    pattern = Text(pattern, entry.place)
    path = _checked_path(pattern)
    is_pattern = not os.path.lexists(path)
    matches = _matches(pattern, path) if is_pattern else [str(path)]
    for match in matches:
        if match.endswith(LIST_SUFFIXES) and not in_list:
            for line in _lines(Path(match), entry):
                yield from _expanded(line, tree, reader, in_list=True)
        else:
            yield Source(match, tree, reader=reader, place=entry.place, named_directly=not (is_pattern or in_list))


def _checked_path(pattern: Text) -> Path:
    path = resolve(pattern)
    if "\0" in pattern:
        raise error_at(pattern, "this is not a file name.")
    if os.path.isdir(path):  # noqa: PTH112  (unlike Path's, this test never raises)
        raise error_at(pattern, f"{path} is a folder; write {pattern.rstrip('/')}/*.root.")
    return path


def _matches(pattern: Text, path: Path) -> list[str]:
    # The study's own folder is a name, never a pattern.
    folder = Path.home() if pattern.startswith("~/") else pattern.place.folder
    names = glob.glob(pattern.removeprefix("~/"), root_dir=folder, recursive=True)  # noqa: PTH207
    if not names:
        nearby = glob.glob("*.root", root_dir=path.parent)[:_MOST_SUGGESTIONS]  # noqa: PTH207
        raise error_at(pattern, f"no file matches {pattern} (looked for {path}).{suggest(path.name, nearby)}")
    return sorted(str(folder / name) for name in names)


def _lines(path: Path, entry: Text) -> list[Text]:
    """The lines of a list of files, without blank ones and comments."""
    place = Place(file=str(path), folder=path.parent)
    lines = []
    for number, line in enumerate(read_text(path, limits.LIST_FILE_BYTES, entry.place).splitlines(), 1):
        line = line.strip()
        if line and not line.startswith("#"):
            lines.append(Text(line, replace(place, line=number)))
    if not lines:
        raise error_at(entry, f"{path} lists no files.")
    return lines
