"""Finds the requirements in a graph, and replaces those that have relatives by bits of their family's word."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple
from weakref import WeakKeyDictionary

from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.scores import count_test
from triggerstudy.expressions.sharing.families import Family, bits_of, family_of
from triggerstudy.expressions.sharing.requirements import Leg, Requirement, are_distinct, requirement_of

# Fewer paths than these are as fast in the form in which they were compiled.
_FEWEST_WITH_ONE_LOOP = 4
_FEWEST_WITH_COMBINATIONS = 2

_LARGEST_COUNT = 4  # `count(...) >= n` becomes n legs, and each leg doubles the work of matching


class _Reading(NamedTuple):
    """A node of truth values, read as a requirement or as its negation."""

    requirement: Requirement
    is_negated: bool
    forms_combinations: bool  # as it was compiled


class _Use(NamedTuple):
    """A node as an argument of another, or with None as an output."""

    node: Node
    user: Node | None


# Other samples, and the study after an edit, have mostly the same nodes.
_known_readings: WeakKeyDictionary[Node, _Reading] = WeakKeyDictionary()


def with_shared_work(roots: Sequence[Node]) -> list[Node]:
    """Nodes with the same values as these, which are cheaper to evaluate together."""
    nodes = list(graph.in_order(roots))
    readings = _readings_of_uses(roots, nodes)
    bits = bits_of(_families_worth_sharing(list(readings.values())))
    if not bits:
        return list(roots)

    new: dict[Node, Node] = {}  # for the nodes that depend on a requirement

    def replacement(use: _Use) -> Node:
        reading = readings.get(use)
        if reading is None or reading.requirement not in bits:
            return new.get(use.node, use.node)
        bit = bits[reading.requirement]
        return graph.negation(bit) if reading.is_negated else bit

    users = {use.user for use in readings}
    for node in nodes:
        if node in users or not new.keys().isdisjoint(node.args):
            args = [replacement(_Use(arg, node)) for arg in node.args]
            new[node] = node.with_args(args)
    return [replacement(_Use(root, None)) for root in roots]


def _readings_of_uses(roots: Sequence[Node], nodes: list[Node]) -> dict[_Use, _Reading]:
    of_nodes = {}
    for node in nodes:
        if node.kind is not Kind.BOOL:
            continue
        reading = _known_readings.get(node) or _reading_of(node)
        if reading is not None:
            _known_readings[node] = reading
            of_nodes[node] = reading
    readings = {_Use(root, None): of_nodes[root] for root in roots if root in of_nodes}
    for user in nodes:
        for arg in user.args:
            if arg in of_nodes:
                beside = [other for other in user.args if other not in of_nodes] if user.op is ops.AND else []
                readings[_Use(arg, user)] = _with_event_cuts(of_nodes[arg], beside)
    return readings


def _reading_of(node: Node) -> _Reading | None:
    """Of `any(...)`, or of a test such as `count(...) >= 2`, over the lists of events."""
    if node.can_refuse:
        return None
    if node.op is ops.ANY:
        mask, owner, size = node.args
        least = 1
        is_negated = False
    else:
        test = count_test(_with_length_as_count(node))
        if test is None or test.least > _LARGEST_COUNT:
            return None
        mask = test.mask
        owner = test.owner
        size = test.size
        least = test.least
        is_negated = test.negated
    requirement = requirement_of(mask, owner) if size is graph.EVENTS else None
    if requirement is None:
        return None
    forms_combinations = len(requirement.legs) > 1
    if least > 1:
        if forms_combinations:
            return None
        requirement = _several(requirement.legs[0], least)
    return _Reading(requirement, is_negated, forms_combinations)


def _with_length_as_count(node: Node) -> Node:
    """A test of `count(Jet[pt > 30])` as one of how many are true in a mask that is always true."""
    if len(node.args) != 2 or node.args[0].op is not ops.LIST_LENGTHS:
        return node
    lengths, limit = node.args
    owner, _, size = lengths.args
    count = graph.reduce(ops.COUNT, graph.spread(graph.TRUE, graph.length(owner)), owner, size)
    return node.with_args([count, limit])


def _several(leg: Leg, count: int) -> Requirement:
    """That `count` different objects pass a leg's tests."""
    distinct = [are_distinct(leg.collection, *pair) for pair in combinations(range(count), 2)]
    return Requirement((leg,) * count, tuple(distinct))


def _with_event_cuts(reading: _Reading, beside: list[Node]) -> _Reading:
    """In `any(...) and met > 100`, the first leg tests met too, so that other events form no combinations."""
    cuts = [test for test in beside if test.op in ops.ORDERINGS and test.args[1].constant]
    cuts = [cut for cut in cuts if not (cut.constant or cut.can_refuse)]
    if not cuts or reading.is_negated or not family_of(reading.requirement).needs_combinations:
        return reading
    first, *others = reading.requirement.legs
    tests = list(first.tests)
    for cut in cuts:
        quantity, limit = cut.args
        tests.append(graph.node(cut.op, graph.take(quantity, first.collection), limit, kind=cut.kind))
    legs = (Leg(first.collection, tuple(tests)), *others)
    return reading._replace(requirement=Requirement(legs, reading.requirement.between))


def _families_worth_sharing(readings: list[_Reading]) -> dict[Family, list[Requirement]]:
    relatives: dict[Family, list[_Reading]] = defaultdict(list)
    for reading in dict.fromkeys(readings):
        relatives[family_of(reading.requirement)].append(reading)
    families = {}
    for family, members in relatives.items():
        requirements = list(dict.fromkeys(member.requirement for member in members))
        if family.needs_combinations:
            is_worth_it = len(requirements) >= _FEWEST_WITH_COMBINATIONS
        else:
            saves_combinations = any(member.forms_combinations for member in members)
            is_worth_it = saves_combinations or len(requirements) >= _FEWEST_WITH_ONE_LOOP
        if is_worth_it:
            families[family] = requirements
    return families
