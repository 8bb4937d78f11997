"""ROOT::Math::LorentzVector in a branch that is not split, alone or in a std::vector. uproot reads few of these.

Each is stored as some headers, and then its four coordinates.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array, offsets_from_lengths, owners
from triggerstudy.files.decoded import Decoded

_TYPENAME = re.compile(
    r"(?P<list>std::vector<)?ROOT::Math::LorentzVector<ROOT::Math::(?P<system>\w+)<(?P<number>\w+)>>>?"
)
_COORDINATES = {
    "PtEtaPhiM4D": ("fPt", "fEta", "fPhi", "fM"),
    "PtEtaPhiE4D": ("fPt", "fEta", "fPhi", "fE"),
    "PxPyPzM4D": ("fX", "fY", "fZ", "fM"),
    "PxPyPzE4D": ("fX", "fY", "fZ", "fT"),
}
_DTYPES = {"double": ">f8", "float": ">f4", "Double32_t": ">f4"}

# A std::vector starts with its size in bytes and its version, and its length follows.
_SIZE_BYTES = 4
_VERSION_BYTES = 2
_LENGTH_BYTES = 4
# With this bit in its version, its class's version comes before its length; if that is 0, a checksum does too.
_MEMBERWISE = 0x4000
_CHECKSUM_BYTES = 4


class LorentzVectors(NamedTuple):
    """How one branch stores them."""

    in_list: bool
    coordinates: tuple[str, ...]
    dtype: str

    def decoded(self, entries: Decoded, coordinate: str) -> Decoded:
        """One coordinate, from the bytes of each entry."""
        content = entries.values
        (edges,) = entries.offsets
        from_the_end = len(self.coordinates) - self.coordinates.index(coordinate)
        bytes_from_the_end = from_the_end * np.dtype(self.dtype).itemsize
        if not self.in_list:
            return Decoded(_numbers_at(content, edges[1:] - bytes_from_the_end, self.dtype).astype(float))
        offsets, ends = _vectors_in_lists(content, edges)
        return Decoded(_numbers_at(content, ends - bytes_from_the_end, self.dtype).astype(float), (offsets,))


def lorentz_vectors_of(stored: Any) -> LorentzVectors | None:
    """None unless this branch of uproot's holds them."""
    found = _TYPENAME.fullmatch(stored.typename)
    if found is None or found["system"] not in _COORDINATES or found["number"] not in _DTYPES:
        return None
    return LorentzVectors(found["list"] is not None, _COORDINATES[found["system"]], _DTYPES[found["number"]])


def _vectors_in_lists(content: Array, edges: Array) -> tuple[Array, Array]:
    """The offsets of the lists, and the byte at which each vector ends. Those of one list are equally long."""
    positions = edges[:-1] + _SIZE_BYTES
    is_memberwise = (_numbers_at(content, positions, ">u2") & _MEMBERWISE) != 0
    positions += _VERSION_BYTES
    has_checksum = is_memberwise & (_numbers_at(content, positions, ">u2") == 0)
    positions += np.where(is_memberwise, _VERSION_BYTES, 0) + np.where(has_checksum, _CHECKSUM_BYTES, 0)
    lengths = _numbers_at(content, positions, ">u4").astype(np.int64)
    positions += _LENGTH_BYTES

    strides = (edges[1:] - positions) // np.maximum(lengths, 1)
    if not np.array_equal(positions + lengths * strides, edges[1:]):
        raise ValueError("a list of Lorentz vectors does not hold as many as it says")
    offsets = offsets_from_lengths(lengths)
    entry = owners(offsets)
    place_in_list = np.arange(len(entry)) - offsets[entry]
    return offsets, positions[entry] + (place_in_list + 1) * strides[entry]


def _numbers_at(content: Array, positions: Array, dtype: str) -> Array:
    own_bytes = np.add.outer(positions, np.arange(np.dtype(dtype).itemsize))
    return content[own_bytes].view(dtype).ravel()
