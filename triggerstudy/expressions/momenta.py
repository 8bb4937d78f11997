"""An object's momentum from whichever fields hold it: pt, eta and phi, or px, py and pz, with a mass or an energy."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.expressions import graph, ops, origins
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.kernels import BadValues
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.terms import Fields, Misuse


class _Names(NamedTuple):
    """The names of a quantity's field, as regular expressions for any letter case."""

    usual: str
    of_classes: str  # failing those: in ROOT::Math's vectors and TLorentzVector, and in EDM4hep, ALICE and LHCb


_NAMES = {
    "pt": _Names("pt", "(fCoordinates_)?fPt"),
    "eta": _Names("eta", "(fCoordinates_)?fEta"),
    "phi": _Names("phi", "(fCoordinates_)?fPhi"),
    "px": _Names("px", "(fCoordinates|fP)_fX|momentum_x|fPx"),
    "py": _Names("py", "(fCoordinates|fP)_fY|momentum_y|fPy"),
    "pz": _Names("pz", "(fCoordinates|fP)_fZ|momentum_z|fPz"),
    "mass": _Names("mass|m", "fCoordinates_fM|fMass"),
    "energy": _Names("energy|e", "fCoordinates_f[ET]|fE|PE"),
}
QUANTITIES = tuple(_NAMES)
_ENERGY_TOLERANCE = 0.01  # relative; files often store these fields with few digits


class _Holder(NamedTuple):
    quantity: str
    is_usual: bool


@lru_cache(maxsize=4096)
def _as_holder(field: str) -> _Holder | None:
    """What a field of this name holds. An object may keep its vector as the member p4."""
    for quantity, names in _NAMES.items():
        if re.fullmatch(names.usual, field, re.IGNORECASE):
            return _Holder(quantity, is_usual=True)
        if re.fullmatch(f"(p4_)?({names.of_classes})", field, re.IGNORECASE):
            return _Holder(quantity, is_usual=False)
    return None


def _holders(fields: Fields) -> dict[str, list[str]]:
    """The fields of each quantity. Those that the user gave last displace the others, and usual names the rest."""
    holders: dict[str, list[str]] = {quantity: [] for quantity in QUANTITIES}
    standing = {}
    for name in sorted(fields.names):
        holder = _as_holder(name)
        if holder:
            holders[holder.quantity].append(name)
            standing[name] = (fields.recency.get(name, 0), holder.is_usual)
    chosen = {}
    for quantity, names in holders.items():
        # A mass and an energy give each other.
        rivals = holders["mass"] + holders["energy"] if quantity in ("mass", "energy") else names
        chosen[quantity] = [name for name in names if standing[name] == max(standing[rival] for rival in rivals)]
    if chosen["mass"] and chosen["px"] == ["momentum_x"]:
        chosen["energy"] = []  # EDM4hep does not keep the two consistent
    return chosen


class Momentum:
    """The quantities of some objects' four-momentum. Each is the field that holds it, or is worked out from others.

    `user` is what a message names as needing a field that is lacking.
    """

    def __init__(self, fields: Fields, user: str) -> None:
        self._fields = fields
        self._user = user
        self.holders = _holders(fields)

    def holds(self, *quantities: str) -> bool:
        """Whether a field holds each of these."""
        return all(self.holders[quantity] for quantity in quantities)

    def gives(self, quantity: str) -> bool:
        """Whether this one is held, or can be worked out."""
        if self.holds(quantity):
            return True
        has_transverse_part = self.holds("pt", "phi") or self.holds("px", "py")
        has_three_momentum = has_transverse_part and (self.holds("eta") or self.holds("pz"))
        if quantity == "mass":
            return has_three_momentum and self.holds("energy")
        return has_three_momentum if quantity in ("eta", "pz", "energy") else has_transverse_part

    def get(self, quantity: str) -> Node:
        method: Callable[[], Node] = getattr(self, quantity)
        return method()

    @property
    def _is_cartesian(self) -> bool:
        """Where both forms are there, pt, eta and phi count, since those are what corrections change."""
        return self.holds("px", "py") and not any(map(self.holds, ("pt", "eta", "phi")))

    def _field(self, quantity: str) -> Node:
        names = self.holders[quantity]
        if not names:
            raise Misuse(f"{self._user} needs the field {quantity}. Add it with zip(objects, {quantity}=...).")
        if len(names) > 1:
            first, second = names[:2]
            raise Misuse(
                f"these objects have both the fields {first} and {second}. "
                f"Say which is meant, as in zip(objects, {first}={first})."
            )
        value = self._fields.get(names[0])
        if not value.kind.is_number:
            raise Misuse(f"{self._user} needs one number for each object in the field {names[0]}.")
        return value

    def pt(self) -> Node:
        if self.holds("pt") or not self.holds("px", "py"):
            return self._field("pt")
        return _per_object(_NORM, self._field("px"), self._field("py"))

    def phi(self) -> Node:
        if self.holds("phi") or not self.holds("px", "py"):
            return self._field("phi")
        return _per_object(_AZIMUTH, self._field("px"), self._field("py"))

    def eta(self) -> Node:
        if self.holds("eta") or not self.holds("pz"):
            return self._field("eta")
        # A pt that was corrected leaves the direction as it is stored.
        pt = _per_object(_NORM, self._field("px"), self._field("py")) if self.holds("px", "py") else self.pt()
        return _per_object(_PSEUDORAPIDITY, pt, self._field("pz"))

    def px(self) -> Node:
        return self._field("px") if self._is_cartesian else _per_object(_PX, self.pt(), self._half_tangent())

    def py(self) -> Node:
        return self._field("py") if self._is_cartesian else _per_object(_PY, self.pt(), self._half_tangent())

    def _half_tangent(self) -> Node:
        return _per_object(_HALF_TANGENT, self.phi())

    def pz(self) -> Node:
        return self._field("pz") if self._is_cartesian else _per_object(_PZ, self.pt(), self.eta())

    def energy(self) -> Node:
        """An object with neither a mass nor an energy is massless."""
        if self.holds("energy") and not self.holds("mass"):
            return self._field("energy")
        return _per_object(_NORM, self.pt(), self.pz(), self.mass())

    def mass(self) -> Node:
        if not self.holds("energy"):
            return self._field("mass") if self.holds("mass") else graph.constant(0.0)
        if self.holds("mass"):
            values = [self.pt(), self.pz(), self._field("mass"), self._field("energy")]
            return graph.elementwise(_MASS_CHECKED_BY_ENERGY, values, Kind.DOUBLE)
        # In steps, so that the components of a sum need not all be held at once.
        squared = _per_object(_SQUARE_OF_SUM, *_summands(self.energy()))
        for component in (self.px(), self.py(), self.pz()):
            squared = _per_object(_MINUS_SQUARE_OF_SUM, squared, *_summands(component))
        return _per_object(_MASS_FROM_SQUARE, squared)

    def squared_mass(self) -> Node:
        """From an energy it may be negative, and is left so, which keeps the energy as it was given."""
        if self.holds("energy") and not self.holds("mass"):
            return graph.elementwise(_SQUARED_MASS, [self.pt(), self.pz(), self.energy()], Kind.DOUBLE)
        return graph.elementwise(ops.MULTIPLY, [self.mass(), self.mass()], Kind.DOUBLE)


def _summands(component: Node) -> tuple[Node, ...]:
    """The two sides of a sum, or else the component alone. A kernel that adds them itself can then work in place."""
    return component.args if component.op is ops.ADD and component.kind is Kind.DOUBLE else (component,)


def _per_object(op: Op, *operands: Node) -> Node:
    """An operation on an object's own fields. In combinations, it is done before the objects are repeated."""
    parts = [origins.before_repeating(operand) for operand in operands]
    indices = {part.rows for part in parts if not part.values.constant}
    index = indices.pop() if len(indices) == 1 else None
    if index is None:
        return graph.elementwise(op, operands, Kind.DOUBLE)
    return graph.take(graph.elementwise(op, [part.values for part in parts], Kind.DOUBLE), index)


# Kernels, which all work in float64


def _norm(first: Any, *others: Any) -> Any:
    """Several times faster than np.hypot, whose care for overflow no momentum needs."""
    total = np.square(first, dtype=float)
    for other in others:
        total = total + np.square(other, dtype=float)
    return np.sqrt(total)


def _azimuth(px: Any, py: Any) -> Any:
    return np.arctan2(py, px, dtype=float)


def _pseudorapidity(pt: Any, pz: Any) -> Any:
    return np.arcsinh(np.divide(pz, pt, dtype=float))


def _half_tangent(phi: Any) -> Any:
    """It gives both the sine and the cosine, and numpy computes it several times faster than either."""
    return np.tan(np.multiply(phi, 0.5, dtype=float))


def one_minus_cosine(angle: Any) -> Any:
    """Several times faster than with np.cos, and it keeps its precision at small angles."""
    squared = np.square(_half_tangent(angle))
    return 2 * squared / (1 + squared)


def _px(pt: Any, half_tangent: Any) -> Any:
    squared = half_tangent * half_tangent
    return (1 - squared) / (1 + squared) * pt


def _py(pt: Any, half_tangent: Any) -> Any:
    return 2 * half_tangent / (1 + half_tangent * half_tangent) * pt


def _pz(pt: Any, eta: Any) -> Any:
    return pt * np.sinh(eta, dtype=float)


def _squared_mass(pt: Any, pz: Any, energy: Any) -> Any:
    momentum = _norm(pt, pz)
    return (energy - momentum) * (energy + momentum)


def _square_of_sum(first: Any, second: Any = None) -> Any:
    if second is None:
        return np.square(first, dtype=float)
    result = np.add(first, second, dtype=float)
    result *= result
    return result


def _minus_square_of_sum(total: Any, first: Any, second: Any = None) -> Any:
    square = _square_of_sum(first, second)
    has_room = isinstance(square, np.ndarray) and square.shape == np.shape(total)
    return np.subtract(total, square, out=square if has_room else None)


def mass_from_square(squared: Any) -> Any:
    """Zero where rounding has left the square negative."""
    result = np.empty(np.shape(squared))
    np.asarray(squared).clip(0.0, np.inf, out=result)  # twice as fast as np.maximum
    return np.sqrt(result, out=result)


def _mass_checked_by_energy(pt: Any, pz: Any, mass: Any, energy: Any) -> Any:
    """The mass, which is the more precise of the two, provided that the energy says the same."""
    expected = _norm(pt, pz, mass)
    # Along the beam, pt and eta do not give the momentum.
    if np.any((np.abs(energy - expected) > _ENERGY_TOLERANCE * expected) & (pt > 0)):
        raise BadValues(
            "these objects have a mass and an energy field, which disagree. "
            "Say which to use by naming it again, as in zip(objects, E=E)"
        )
    return np.where(np.isnan(expected), np.nan, mass)


_NORM = ops.from_formula("norm", _norm)
_AZIMUTH = Op("azimuth", _azimuth)
_PSEUDORAPIDITY = ops.from_formula("pseudorapidity", _pseudorapidity)
_HALF_TANGENT = ops.from_formula("half tangent", _half_tangent)
_PX = ops.from_formula("px", _px)
_PY = ops.from_formula("py", _py)
_PZ = ops.from_formula("pz", _pz)
_SQUARED_MASS = ops.from_formula("squared mass", _squared_mass)
_SQUARE_OF_SUM = Op("square of sum", _square_of_sum)
_MINUS_SQUARE_OF_SUM = Op("minus square of sum", _minus_square_of_sum)
_MASS_FROM_SQUARE = Op("mass from square", mass_from_square)
_MASS_CHECKED_BY_ENERGY = Op("mass checked by energy", _mass_checked_by_energy, is_check=True)
