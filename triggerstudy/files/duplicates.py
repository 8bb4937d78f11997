"""Knows files by what they are, so that no event and no generator sum counts twice.

A link or a copy has its original's UUID. But so can a different file: some writers leave the UUID empty, and a file
keeps it when it is updated. So files are one only if they also agree in size and in content.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple, TypeVar

import xxhash

from triggerstudy.base.errors import StudyError, Text
from triggerstudy.base.frozen import frozen
from triggerstudy.config.samples import Sample
from triggerstudy.files.access import open_file
from triggerstudy.files.event_file import without_cycle
from triggerstudy.files.headers import NO_UUID, Header
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source
from triggerstudy.files.stamps import spread_blocks

_COMPARED_BLOCKS = 64
_BLOCK_BYTES = 1_000_000

# Two samples that differ in one of these keys take different events from a file, or count them differently.
_SELECTING_KEYS = ("where", "only", "lumi_mask")
_VARYING_KEYS = (*_SELECTING_KEYS, "weight", "define", "defaults", "friends", "is_signal")


class FileKey(NamedTuple):
    """Equal for a file, links to it and copies of it."""

    uuid: str
    size: int
    content: str  # a hash, where the rest does not tell the study's files apart


_UNKNOWN = FileKey(uuid="", size=0, content="")


@frozen(kw_only=True)
class OpenedFile:
    """A source whose header has been read."""

    source: Source
    header: Header
    key: FileKey = _UNKNOWN  # given by `each_once`


File = TypeVar("File", bound=OpenedFile)


class _SampleFiles(NamedTuple):
    name: Text
    sample: Sample
    by_events: dict[Hashable, OpenedFile]


def each_once(samples: Mapping[Text, Sample], files: Mapping[Text, Sequence[File]]) -> dict[Text, list[File]]:
    """Each sample's files, with their keys and without repeats.

    Raises StudyError where events would count twice, and it is not plain which of them to leave out.
    """
    keys = _file_keys([file for own in files.values() for file in own])
    distinct = {}
    for name, own in files.items():
        distinct[name] = _without_repeats([replace(file, key=keys[file.source.location]) for file in own])
        _check_friends_are_not_shared(distinct[name])
    sample_files = [_SampleFiles(name, samples[name], _by_events(own)) for name, own in distinct.items()]
    for first, second in combinations(sample_files, 2):
        _check_overlap(first, second)
    return distinct


def _file_keys(files: list[OpenedFile]) -> dict[str, FileKey]:
    """Each file's key, by its location. Only files that agree in UUID and size are read to tell them apart."""
    alike: dict[FileKey, list[Source]] = defaultdict(list)
    for file in files:
        alike[FileKey(file.header.uuid, file.header.size, content="")].append(file.source)
    keys = {}
    for key, sources in alike.items():
        hashes = _differing_hashes(sources, key.size)
        for source in sources:
            keys[source.location] = key._replace(content=hashes.get(source.location, ""))
    return keys


def _differing_hashes(sources: list[Source], size: int) -> dict[str, str]:
    """A hash for each of these files of one size, by location. There are none if all the files are equal."""
    if len(sources) == 1:
        return {}
    by_id = {source.file_id(): source for source in sources}
    if len(by_id) == 1:  # links to one file, which need not be read
        return {}
    hashes = {file_id: _content_hash(source, size) for file_id, source in by_id.items()}
    if len(set(hashes.values())) == 1:
        return {}
    return {source.location: hashes[source.file_id()] for source in sources}


def _content_hash(source: Source, size: int) -> str:
    """Of all of a small file, and of blocks from all over a large one."""

    def hashed() -> str:
        content = open_file(source.location).file.source
        digest = xxhash.xxh3_128()
        for start in spread_blocks(size, _COMPARED_BLOCKS, _BLOCK_BYTES):
            digest.update(content.chunk(start, min(start + _BLOCK_BYTES, size)).raw_data)
        return digest.hexdigest()

    return attempted(source, hashed)


def _without_repeats(files: list[File]) -> list[File]:
    kept: dict[tuple[FileKey, str], File] = {}
    for file in files:
        earlier = kept.setdefault((file.key, without_cycle(file.header.tree)), file)
        if earlier.header.record != file.header.record:
            raise StudyError(
                f"{earlier.header.tree} and {file.header.tree} in {file.source.name} are two cycles of one tree, "
                "and a later cycle repeats the events of an earlier one. Name only one.",
                file.source.place,
            )
    return list(kept.values())


def _check_friends_are_not_shared(files: Sequence[OpenedFile]) -> None:
    """A friend holds the events of one tree, so it cannot also stand beside another."""
    trees: dict[Hashable, OpenedFile] = {}  # by their friends
    for file in files:
        if not file.header.entries:
            continue
        for prefix, friend in file.source.friends:
            earlier = trees.setdefault((prefix, friend.file_id(), friend.tree), file)
            if earlier is not file:
                raise StudyError(
                    f"the friend {prefix} is the same tree of {friend.name} for both {earlier.source.name}:"
                    f"{earlier.header.tree} and {file.source.name}:{file.header.tree}. Each needs its own.",
                    friend.place,
                )


def _by_events(files: Sequence[OpenedFile]) -> dict[Hashable, OpenedFile]:
    """The files that hold events, by a key that a copy keeps even if other objects are then added to it."""
    by_events: dict[Hashable, OpenedFile] = {}
    for file in files:
        if not file.header.entries or file.source.array is not None:
            continue
        # An added object changes the size. But without a UUID, the size is needed to tell files apart.
        key = file.key if file.key.uuid == NO_UUID else file.key._replace(size=0)
        earlier = by_events.setdefault((key, file.header.record), file)
        if earlier is not file:
            raise StudyError(
                f"{earlier.source.name} and {file.source.name} hold the same tree {file.header.tree}: one is a copy "
                "of the other, to which something was added. Its events would count twice, so list only one.",
                file.source.place,
            )
    return by_events


def _check_overlap(first: _SampleFiles, second: _SampleFiles) -> None:
    """Two samples may share a file where that is plainly meant."""
    if first.by_events.keys().isdisjoint(second.by_events.keys()):
        return
    if "data" in (first.sample.role, second.sample.role):
        return  # data is never added to another sample
    differing = {key for key in _VARYING_KEYS if getattr(first.sample, key) != getattr(second.sample, key)}
    if _selects(first.sample) and _selects(second.sample) and not differing.isdisjoint(_SELECTING_KEYS):
        return
    # An efficiency and a rate may come from one file: no purity is made of them unless both are normalised.
    never_added = first.sample.role != second.sample.role and first.sample.normalised != second.sample.normalised
    is_variant = bool(differing) or never_added
    same_files = first.by_events.keys() == second.by_events.keys()
    for key, file in second.by_events.items():
        original = first.by_events.get(key)
        if original is None:
            continue
        both_name_it = original.source.named_directly and file.source.named_directly
        is_copy = original.source.file_id() != file.source.file_id()  # which its user may not know
        is_deliberate = not is_copy and (same_files or both_name_it)
        if is_variant and is_deliberate:
            continue
        spelling = "" if original.source.name == file.source.name else f" (as {original.source.name})"
        raise StudyError(
            f"{file.source.name} is in the sample {second.name} and also in {first.name}{spelling}, so its events "
            "would count in both. Leave it out of one, or give each sample the `where` that picks its events.",
            file.source.place,
        )


def _selects(sample: Sample) -> bool:
    return any(getattr(sample, key) is not None for key in _SELECTING_KEYS)
