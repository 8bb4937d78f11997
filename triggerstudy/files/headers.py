"""What a file says of itself before any event is read."""

import json
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import xxhash

from triggerstudy.base.errors import StudyError
from triggerstudy.base.schema import LENGTHS, Branch, Schema
from triggerstudy.files.cache import Cache
from triggerstudy.files.fast.storage import Storage
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source


@dataclass(frozen=True)
class Header:
    tree: str
    entries: int
    size: int
    identity: str  # the same wherever the file is moved or copied
    version: str  # changes when its content does
    generator_sums: dict[str, float]
    boundaries: list[int]
    schema: Schema
    stamp: str = ""  # names the open file
    storage: dict[str, Storage | None] = field(default_factory=dict)


def branches_behind(schema: Schema, columns: Collection[str]) -> dict[str, Branch]:
    """The branches that are read for these columns: their own, and their counters."""
    own = [schema.by_name[name] for column in columns if (name := column.removeprefix(LENGTHS)) in schema.by_name]
    return {branch.name: branch for branch in (*own, *(schema.by_name[b.lists] for b in own if b.lists))}


def stamp_of(source: Source) -> str:
    """Changes when a local file does. Its first bytes, with its UUID, cover a rewrite within one tick of the clock."""
    path = Path(source.location)
    with path.open("rb") as file:
        start, status = file.read(256), path.stat()
    if not start.startswith(b"root"):
        raise ValueError("it is not a ROOT file" if start else "it is empty")
    return (
        f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} {xxhash.xxh3_64_hexdigest(start)}"
    )


def read_header(source: Source, columns: Collection[str] = (), cache: Cache | None = None) -> Header:
    """With the storage of these columns, so that the file need not be opened again to read them."""
    if source.array is not None:
        return _array_header(source)
    return attempted(source, lambda: _file_header(source, columns, cache))


def _array_header(source: Source) -> Header:
    import awkward as ak

    from triggerstudy.files.from_awkward import branches_of, leaves

    if not isinstance(source.array, ak.Array) or source.array.ndim > 1 or not source.array.fields:
        raise StudyError("events must be an awkward array with one record for each event.", source.place)
    entries, schema = len(source.array), Schema(tuple(branches_of(leaves(source.array.layout.form))))
    return Header("array", entries, 0, source.name, "", {}, [*range(0, entries, 50_000), entries], schema)


def _file_header(source: Source, columns: Collection[str], cache: Cache | None) -> Header:
    # A remote file is opened afresh by each run, since only its header tells whether it has changed.
    stamp = uuid.uuid4().hex if source.remote else stamp_of(source)
    key = f"header {source!r} {stamp}"
    if cache and not source.remote and (found := cache.get(key)):
        return Header(**json.loads(found[0].tobytes()), schema=_decoded_schema(found[1].tobytes()))

    from triggerstudy.files.event_file import event_file

    file = event_file(source, stamp)
    header = Header(
        tree=file.tree_name,
        entries=file.entries,
        size=file.size,
        identity=f"{file.uuid} {file.tree_name.partition(';')[0]}",
        version=f"{file.version} {file.tree_name} {source.friends} {'' if source.remote else stamp}",
        generator_sums=file.generator_sums() if source.wants_generator_sums else {},
        boundaries=file.boundaries().tolist(),
        schema=file.schema,
        stamp=stamp,
    )
    if cache and not source.remote:
        facts = {name: value for name, value in vars(header).items() if name != "schema"}
        parts = facts, (file.schema.branches, file.schema.aliases)
        cache.put(key, [np.frombuffer(json.dumps(part).encode(), np.uint8) for part in parts])
    return replace(header, storage={name: file.storage(b) for name, b in branches_behind(file.schema, columns).items()})


@lru_cache(maxsize=8)
def _decoded_schema(text: bytes) -> Schema:
    branches, aliases = json.loads(text)
    decoded = (Branch(*fields) for fields in branches)
    return Schema(tuple(b._replace(leaf=tuple(b.leaf)) for b in decoded), tuple(map(tuple, aliases)))
