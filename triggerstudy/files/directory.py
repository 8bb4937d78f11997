"""A ROOT file's top directory, through uproot: which trees it holds, and where."""

from typing import Any, NamedTuple

from triggerstudy.files.access import open_file

RNTUPLE_CLASS = "ROOT::RNTuple"
TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", RNTUPLE_CLASS)


class Key(NamedTuple):
    """Where one object is stored. The key's own bytes come first, and then the object, which may be compressed."""

    class_name: str
    position: int
    stored_bytes: int  # of the key and the object together
    key_bytes: int
    unpacked_bytes: int  # of the object


class Directory:
    """Of a local or remote file. The names of trees may lead through directories, and end in a cycle."""

    def __init__(self, location: str) -> None:
        self.in_uproot: Any = open_file(location)

    @property
    def uuid(self) -> str:
        return str(self.in_uproot.file.uuid)

    @property
    def size(self) -> int:
        """Of the file, in bytes."""
        return int(self.in_uproot.file.fEND)

    def tree_names(self) -> list[str]:
        """The TTrees and RNTuples at any depth."""
        return [name for name, kind in self.in_uproot.classnames(cycle=False).items() if kind in TREE_CLASSES]

    def has_tree(self, name: str) -> bool:
        parent = name.rpartition("/")[0]
        if parent and self.has_tree(parent):
            return False  # uproot would look among that tree's branches
        return name in self.in_uproot and self.key(name).class_name in TREE_CLASSES

    def key(self, name: str) -> Key:
        key = self.in_uproot.key(name)
        return Key(key.fClassName, key.fSeekKey, key.fNbytes, key.fKeylen, key.fObjlen)

    def stored(self, key: Key) -> memoryview:
        """The bytes of a key and its object, as they lie in the file."""
        return memoryview(self.in_uproot.file.source.chunk(key.position, key.position + key.stored_bytes).raw_data)
