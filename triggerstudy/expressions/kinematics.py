"""delta_phi, delta_r and mass: which fields of the objects they take, and what they compute from them."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.kernels import BadValues
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.terms import Fields, Misuse, Term, broadcast

_MASS_NAMES = ("mass", "m")
_ENERGY_NAMES = ("energy", "e")
_ENERGY_TOLERANCE = 0.01  # relative; files often store these fields with few digits


def delta_phi(*terms: Term) -> Term:
    """Of two objects, or of two angles."""
    result, operands = broadcast(terms)
    angles = [term.value or _required(term.objects, "phi", "delta_phi") for term in operands]
    return result.holding(graph.elementwise(_DELTA_PHI, angles, Kind.DOUBLE))


def delta_r(*terms: Term) -> Term:
    result, operands = broadcast(terms)
    values = [_required(term.objects, name, "delta_r") for term in operands for name in ("eta", "phi")]
    return result.holding(graph.elementwise(_DELTA_R, values, Kind.DOUBLE))


def mass(*terms: Term) -> Term:
    """The invariant mass of the objects together."""
    result, operands = broadcast(terms)
    values = []
    for term in operands:
        pt = _required(term.objects, "pt", "mass")
        eta = _required(term.objects, "eta", "mass")
        phi = _required(term.objects, "phi", "mass")
        values += [pt, eta, phi, _squared_mass(term.objects, pt, eta)]
    return result.holding(graph.elementwise(_MASS, values, Kind.DOUBLE))


def _latest(fields: Fields, spellings: tuple[str, ...]) -> list[str]:
    """The fields with one of these names in any letter case. Those that the user gave last displace the others."""
    found = sorted(name for name in fields.names if name.lower() in spellings)
    latest = max((fields.recency.get(name, 0) for name in found), default=0)
    return [name for name in found if fields.recency.get(name, 0) == latest]


def _at_most_one(fields: Fields, names: list[str]) -> Node | None:
    if len(names) > 1:
        first, second = names[:2]
        raise Misuse(
            f"these objects have both the fields {first} and {second}. "
            f"Say which is meant, as in zip(objects, {first}={first})."
        )
    return fields.get(names[0]) if names else None


def _required(fields: Fields, name: str, function: str) -> Node:
    value = _at_most_one(fields, _latest(fields, (name,)))
    if value is None:
        raise Misuse(f"{function} needs the field {name}. Add it with zip(objects, {name}=...).")
    return value


def _squared_mass(fields: Fields, pt: Node, eta: Node) -> Node:
    """Each object's own, from its mass or its energy. Without either it is massless."""
    names = _latest(fields, _MASS_NAMES + _ENERGY_NAMES)
    own_mass = _at_most_one(fields, [name for name in names if name.lower() in _MASS_NAMES])
    energy = _at_most_one(fields, [name for name in names if name.lower() in _ENERGY_NAMES])
    if own_mass and energy:
        return graph.elementwise(_FROM_MASS_AND_ENERGY, [pt, eta, own_mass, energy], Kind.DOUBLE)
    if energy:
        return graph.elementwise(_FROM_ENERGY, [pt, eta, energy], Kind.DOUBLE)
    if own_mass:
        return graph.elementwise(ops.MULTIPLY, [own_mass, own_mass], Kind.DOUBLE)
    return graph.constant(0.0)


# Kernels


class _Vector(NamedTuple):
    pt: Array
    eta: Array
    phi: Array
    squared_mass: Array


def _momentum(pt: Any, eta: Any) -> Any:
    return np.asarray(pt, float) * np.cosh(np.asarray(eta, float))


def _delta_phi(first: Any, second: Any) -> Any:
    difference = np.subtract(first, second, dtype=float)
    return difference - 2 * np.pi * np.rint(difference / (2 * np.pi))


def _delta_r(eta1: Any, phi1: Any, eta2: Any, phi2: Any) -> Any:
    return np.sqrt(np.subtract(eta1, eta2, dtype=float) ** 2 + _delta_phi(phi1, phi2) ** 2)


def _from_energy(pt: Any, eta: Any, energy: Any) -> Any:
    """E² - p². It may be negative, and is left so, which keeps the energy as it was given."""
    momentum = _momentum(pt, eta)
    return (energy - momentum) * (energy + momentum)


def _from_mass_and_energy(pt: Any, eta: Any, own_mass: Any, energy: Any) -> Any:
    """The mass squared, which is the more precise of the two, provided that the energy says the same."""
    squared_mass = np.square(own_mass, dtype=float)
    expected = np.sqrt(_momentum(pt, eta) ** 2 + squared_mass)
    # Along the beam, pt and eta do not give the momentum.
    if np.any((np.abs(energy - expected) > _ENERGY_TOLERANCE * expected) & (pt > 0)):
        raise BadValues(
            "these objects have a mass and an energy field, which disagree. "
            "Say which mass() should use by naming it again, as in zip(objects, E=E)"
        )
    return squared_mass


def _mass(*fields: Any) -> Any:
    """From the four fields of each `_Vector` in turn. Summing over pairs avoids the cancellation in E² - p²."""
    arrays = [np.asarray(field, float) for field in fields]
    width = len(_Vector._fields)
    vectors = [_Vector(*arrays[start : start + width]) for start in range(0, len(arrays), width)]
    squared: Any = sum(vector.squared_mass for vector in vectors)
    for a, b in combinations(vectors, 2):
        squared = squared + 2 * a.pt * b.pt * (np.cosh(a.eta - b.eta) - np.cos(a.phi - b.phi))
        if a.squared_mass.any() or b.squared_mass.any():
            p_a = _momentum(a.pt, a.eta)
            p_b = _momentum(b.pt, b.eta)
            energies = np.sqrt(np.abs((p_a * p_a + a.squared_mass) * (p_b * p_b + b.squared_mass)))
            squared = squared + 2 * (energies - p_a * p_b)
    return np.sqrt(np.maximum(squared, 0))


_DELTA_PHI = Op("delta_phi", _delta_phi)
_DELTA_R = Op("delta_r", _delta_r)
_FROM_ENERGY = Op("squared mass from energy", _from_energy)
_FROM_MASS_AND_ENERGY = Op("squared mass checked by energy", _from_mass_and_energy)
_MASS = Op("mass", _mass)
