"""A branch as it comes out of a file, and the columns that are made of it."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from triggerstudy.base.columns import Array, Column, text_code
from triggerstudy.base.frozen import frozen
from triggerstudy.files.cache import array_of_json


@frozen
class Decoded:
    """A branch's innermost values in some entries, and the offsets of each level of its lists, the outermost first."""

    values: Array
    offsets: tuple[Array, ...] = ()
    texts: Mapping[int, str] | None = None  # by their codes, if the values are codes

    @classmethod
    def of_texts(cls, texts: Sequence[str], offsets: tuple[Array, ...] = ()) -> "Decoded":
        codes = {text: text_code(text) for text in dict.fromkeys(texts)}
        values = np.fromiter(map(codes.__getitem__, texts), np.int64, len(texts))
        return cls(values, offsets, {code: text for text, code in codes.items()})

    @classmethod
    def from_arrays(cls, arrays: list[Array], is_text: bool) -> "Decoded":
        if not is_text:
            return cls(arrays[0], tuple(arrays[1:]))
        codes, *offsets, texts = arrays
        return cls(codes, tuple(offsets), dict(json.loads(texts.tobytes())))

    def to_arrays(self) -> list[Array]:
        """For a cache."""
        if self.texts is None:
            return [self.values, *self.offsets]
        return [self.values, *self.offsets, array_of_json(list(self.texts.items()))]

    @property
    def entries(self) -> int:
        return len(self.offsets[0]) - 1 if self.offsets else len(self.values)

    def column(self) -> Column:
        """The values, with where each event's start."""
        if not self.offsets:
            return Column(self.values, None, self.texts)
        return Column(self.values, self._event_starts(len(self.offsets)), self.texts)

    def inner_lengths(self, level: int) -> Column:
        """The lengths of the lists that lie inside this many others."""
        return Column(np.diff(self.offsets[level]), self._event_starts(level))

    def _event_starts(self, levels: int) -> Array:
        """Where each event starts among the things that lie inside this many lists."""
        starts = self.offsets[0]
        for offsets in self.offsets[1:levels]:
            starts = offsets[starts]
        return starts
