"""What is computed from the momenta of several objects: their sum, their mass, and the angles between them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from triggerstudy.expressions import graph, operators
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.momenta import Momentum, mass_from_square, one_minus_cosine
from triggerstudy.expressions.ops import from_formula
from triggerstudy.expressions.terms import Fields, Misuse, Term, broadcast

_COMPONENTS = ("px", "py", "pz", "energy")
_A_SUM = "a sum of four-vectors"


def delta_phi(*terms: Term) -> Term:
    """Of two objects, or of two angles."""
    result, operands = broadcast(terms)
    angles = [term.number if term.value else Momentum(term.objects, "delta_phi").phi() for term in operands]
    return result.holding(graph.elementwise(_DELTA_PHI, angles, Kind.DOUBLE))


def delta_r(*terms: Term) -> Term:
    result, (a, b) = _momenta(terms, "delta_r")
    return result.holding(graph.elementwise(_DELTA_R, [a.eta(), a.phi(), b.eta(), b.phi()], Kind.DOUBLE))


def transverse_mass(*terms: Term) -> Term:
    """Of two objects that are taken as massless, as for a lepton and the missing momentum."""
    result, (a, b) = _momenta(terms, "transverse_mass")
    return result.holding(graph.elementwise(_TRANSVERSE_MASS, [a.pt(), a.phi(), b.pt(), b.phi()], Kind.DOUBLE))


def mass(*terms: Term) -> Term:
    """The invariant mass of the objects together."""
    result, momenta = _momenta(terms, "mass")
    if len(momenta) == 2 and all(momentum.holds("pt", "eta", "phi") for momentum in momenta):
        values = []
        for each in momenta:
            values += [each.pt(), each.eta(), each.phi(), each.squared_mass()]
        return result.holding(graph.elementwise(_MASS_OF_TWO, values, Kind.DOUBLE))
    total = _added(["+"] * (len(momenta) - 1), momenta)
    return result.holding(Momentum(total, "mass").mass())


def vector_sum(symbols: Sequence[str], terms: Sequence[Term]) -> Term:
    """`a + b - c`, of objects."""
    if not set(symbols) <= {"+", "-"} or not all(term.fields for term in terms):
        raise Misuse(
            "objects can only be added to or taken from other objects, as four-vectors. "
            "For a number, name a field, such as .pt, or count them."
        )
    result, momenta = _momenta(terms, _A_SUM)
    return result.with_fields(_added(symbols, momenta))


def collection_sum(objects: Term, total: Callable[[Term], Term]) -> Term:
    """The four-vector of each list's objects together. `total` sums up lists of numbers."""
    momentum = Momentum(objects.objects, _A_SUM)

    def component(name: str) -> Node:
        return total(objects.holding(graph.cast(momentum.get(name), Kind.DOUBLE))).number

    return total(objects.holding(graph.ZERO)).with_fields(Fields(_COMPONENTS, component))


def _momenta(terms: Sequence[Term], user: str) -> tuple[Term, list[Momentum]]:
    """A term that has the places of the result, and the momentum of each term in those places."""
    result, operands = broadcast(terms)
    return result, [Momentum(operand.objects, user) for operand in operands]


def _added(symbols: Sequence[str], momenta: Sequence[Momentum]) -> Fields:
    """A component is compiled only when it is used, so the missing momentum needs no eta to give a sum its pt."""

    def component(name: str) -> Node:
        total, *others = [graph.floating(momentum.get(name)) for momentum in momenta]
        for symbol, other in zip(symbols, others):
            total = operators.binary(symbol, total, other)
        return total

    return Fields(_COMPONENTS, component)


# Kernels


def _delta_phi(first: Any, second: Any) -> Any:
    difference = np.subtract(first, second, dtype=float)
    return difference - 2 * np.pi * np.rint(difference / (2 * np.pi))


def _delta_r(eta1: Any, phi1: Any, eta2: Any, phi2: Any) -> Any:
    return np.sqrt(np.subtract(eta1, eta2, dtype=float) ** 2 + _delta_phi(phi1, phi2) ** 2)


def _transverse_mass(pt1: Any, phi1: Any, pt2: Any, phi2: Any) -> Any:
    return np.sqrt(2 * np.multiply(pt1, pt2, dtype=float) * one_minus_cosine(np.subtract(phi1, phi2, dtype=float)))


def _mass_of_two(*fields: Any) -> Any:
    """From pt, eta, phi and the squared mass of each. It needs no conversion, and has no E² - p² to cancel."""
    pt1, eta1, phi1, squared_mass1, pt2, eta2, phi2, squared_mass2 = fields
    delta_eta = np.subtract(eta1, eta2, dtype=float)
    angles = np.cosh(delta_eta) - 1 + one_minus_cosine(np.subtract(phi1, phi2, dtype=float))
    squared = np.multiply(pt1, pt2, dtype=float) * 2 * angles + (squared_mass1 + squared_mass2)
    if np.any(squared_mass1) or np.any(squared_mass2):
        p1 = pt1 * np.cosh(eta1, dtype=float)
        p2 = pt2 * np.cosh(eta2, dtype=float)
        energies = np.sqrt(np.abs((p1 * p1 + squared_mass1) * (p2 * p2 + squared_mass2)))
        squared = squared + 2 * (energies - p1 * p2)
    return mass_from_square(squared)


_DELTA_PHI = from_formula("delta_phi", _delta_phi, symmetry=-1)
_DELTA_R = from_formula("delta_r", _delta_r, symmetry=1)
_TRANSVERSE_MASS = from_formula("transverse mass", _transverse_mass)
_MASS_OF_TWO = from_formula("mass of two", _mass_of_two, symmetry=1)
