"""A curve along which the reader of a page can move a threshold."""

from dataclasses import dataclass

from triggerstudy.base.frozen import frozen
from triggerstudy.display.numbers import Quantity


@dataclass(frozen=True, slots=True)
class Stop:
    """One place at which a slider can rest."""

    position: float  # along the axis
    text: str  # such as "Muon.pt > 24"
    figures: dict[str, Quantity]  # by their labels, which are the same at every stop
    remark: str = ""  # small print after the text
    name: str = ""  # a stop with a name gets a button


@frozen
class Slider:
    """The stops of one curve, in any order. It starts at the first that has a name, or else in the middle."""

    name: str
    axis_label: str
    stops: list[Stop]
    view: tuple[float, float] | None = None  # the ends of the axis; by default the outermost stops
