"""What a file says of itself before any event is read."""

import json
import uuid
from functools import lru_cache

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.files.cache import Cache, array_of_json
from triggerstudy.files.event_file import directory_of, event_file, without_cycle
from triggerstudy.files.from_awkward import branches_of, leaves_of
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source
from triggerstudy.files.stamps import Stamp, first_stamp, stamp_of, unique_stamp

NO_UUID = str(uuid.UUID(int=0))  # as Geant4 and ROOT's own RNTuple writer leave it
_ARRAY_BOUNDARY_STEP = 50_000


@frozen
class Header:
    """Of one tree in one file, or of an array in memory."""

    tree: str
    entries: int
    size: int  # of the file, in bytes
    uuid: str
    record: str  # a hash of the tree's record
    fingerprint: str  # of the file and its trees; the same wherever it is copied
    generator_sums: dict[str, float]
    boundaries: list[int]  # the entries at which reading is best started, and the end
    event_number_pairs: list[tuple[str, str]]  # branches of the tree and its friends that must be equal
    schema: Schema
    stamp: Stamp

    @property
    def identity(self) -> str:
        """What results record of the file, and what decides an event's half in the optimiser."""
        if not self.fingerprint:
            return self.uuid  # an array's name
        return f"{self.uuid} {without_cycle(self.tree)}"


def version_of(source: Source, fingerprint: str, stamp: Stamp) -> str:
    """Keys all that is cached of a source. It changes with the file, and with the way in which it is read."""
    files = []
    for file, own_stamp in zip(source.files, stamp.each):
        if not file.remote:
            files.append(own_stamp.cache_key)
        elif NO_UUID in fingerprint:
            files.append(file.location)  # little else tells such files apart; a cache on disk keeps only a hash of it
        else:
            files.append(file.name)  # a token may be new for each run
    locations = [file.location for file in source.files]
    friends = [(prefix, locations.index(friend.location), friend.tree) for prefix, friend in source.friends]
    return f"{files} {fingerprint} {friends} {source.reader}"


def trees_in(source: Source) -> list[str]:
    """The names of a file's TTrees and RNTuples."""

    def names() -> list[str]:
        if not source.remote:
            stamp_of(source.location)  # says plainly if it is no ROOT file
        return directory_of(source).tree_names()

    return attempted(source, names)


def read_header(source: Source, cache: Cache | None = None) -> Header:
    """Raises FileError if the file cannot be read."""
    if source.array is not None:
        return _array_header(source)
    stamp = first_stamp(source)
    if cache is None or source.needs_network:
        return attempted(source, lambda: _file_header(source, stamp))
    return attempted(source, lambda: _cached_header(source, stamp, cache))


def _array_header(source: Source) -> Header:
    import awkward as ak

    array = source.array
    if not isinstance(array, ak.Array) or array.ndim > 1 or not array.fields:
        message = "events must be an awkward array with one record for each event, or a DataFrame."
        raise StudyError(message, source.place)
    return Header(
        tree="array",
        entries=len(array),
        size=0,
        uuid=source.name,
        record="",
        fingerprint="",
        generator_sums={},
        boundaries=[*range(0, len(array), _ARRAY_BOUNDARY_STEP), len(array)],
        event_number_pairs=[],
        schema=Schema(tuple(branches_of(leaves_of(array.layout.form)))),
        stamp=unique_stamp(),
    )


def _file_header(source: Source, stamp: Stamp) -> Header:
    file = event_file(source, stamp)
    return Header(
        tree=file.tree_name,
        entries=file.entries,
        size=file.size,
        uuid=file.uuid,
        record=file.record,
        fingerprint=file.fingerprint,
        generator_sums=file.generator_sums() if source.wants_generator_sums else {},
        boundaries=file.boundaries().tolist(),
        event_number_pairs=file.event_number_pairs(),
        schema=file.schema,
        stamp=stamp,
    )


def _cached_header(source: Source, stamp: Stamp, cache: Cache) -> Header:
    key = f"header {version_of(source, '', stamp)} {source.tree} {source.wants_generator_sums}"
    cached = cache.get(key)
    if cached is not None:
        return _from_arrays(cached, stamp)
    header = _file_header(source, stamp)
    cache.put(key, _to_arrays(header))
    return header


def _to_arrays(header: Header) -> list[Array]:
    """The schema is kept apart, since many files share one and it is slow to decode."""
    facts = {name: value for name, value in vars(header).items() if name not in ("schema", "stamp")}
    return [array_of_json(facts), array_of_json([header.schema.branches, header.schema.aliases])]


def _from_arrays(arrays: list[Array], stamp: Stamp) -> Header:
    facts, schema = arrays
    return Header(**json.loads(facts.tobytes()), schema=_schema_from_json(schema.tobytes()), stamp=stamp)


@lru_cache(maxsize=8)
def _schema_from_json(text: bytes) -> Schema:
    listed_branches, aliases = json.loads(text)
    branches = []
    for fields in listed_branches:
        branch = Branch(*fields)
        branches.append(branch._replace(leaf=tuple(branch.leaf), inner_lists=tuple(branch.inner_lists)))
    return Schema(tuple(branches), tuple((name, definition) for name, definition in aliases))
