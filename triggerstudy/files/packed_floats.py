"""ROOT's Double32_t and Float16_t, which are stored in fewer bits as a comment such as [0,100,12] says.

uproot takes an array's dimension for that comment, and scales a Float16_t in single precision, so it is read here.
The rules are those of TStreamerElement's GetRange and of TBufferFile.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from triggerstudy.base.columns import Array

_RANGE = re.compile(r"\[([^\[\],]*),([^\[\],]*)(?:,([^\[\]]*))?\]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_MULTIPLES_OF_PI = {"2pi": 2, "2*pi": 2, "twopi": 2, "pi/2": 0.5, "pi/4": 0.25, "pi": 1}  # in the order tried
_MOST_BITS = 32
_MOST_MANTISSA_BITS = 14
_FLOAT16_MANTISSA_BITS = 12


class Packing(NamedTuple):
    """How a value is stored: as steps within a range, as a float with a short mantissa, or as a plain float."""

    dtype: str  # once unpacked
    low: float = 0
    steps_per_unit: float = 0  # if it is stored as steps
    mantissa_bits: int = 0  # if it is stored with a short mantissa

    def unpacked(self, stored: Array) -> Array:
        if self.steps_per_unit:
            stored = stored / self.steps_per_unit + self.low
        return np.asarray(stored, self.dtype)


def has_range(comment: str) -> bool:
    return _RANGE.search(comment) is not None


def packing_of(comment: str, is_float16: bool) -> Packing:
    """From the title of a leaf, or the comment on a class's member."""
    dtype = "float32" if is_float16 else "float64"
    default = Packing(dtype, mantissa_bits=_FLOAT16_MANTISSA_BITS if is_float16 else 0)
    found = _RANGE.search(comment)
    if found is None:
        return default
    low = _limit(found[1])
    high = _limit(found[2])
    bits = int(_number(found[3] or ""))
    if not 2 <= bits <= _MOST_BITS:
        bits = _MOST_BITS
    if low < high:
        steps = min(2**bits, 2**_MOST_BITS - 1)
        return Packing(dtype, low, steps / (high - low))
    if bits <= _MOST_MANTISSA_BITS:
        return Packing(dtype, mantissa_bits=bits)
    return default


def _limit(text: str) -> float:
    text = text.lower().replace(" ", "")
    for spelling, multiple in _MULTIPLES_OF_PI.items():
        if spelling in text:
            sign = -1 if "-" in text else 1
            return sign * multiple * math.pi
    return _number(text)


def _number(text: str) -> float:
    """The number at the start of a text, or 0."""
    found = _NUMBER.match(text.strip())
    return float(found[0]) if found else 0
