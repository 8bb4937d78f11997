"""Random expressions against a plain Python event loop. Each is generated twice over: as text, and as a function."""

import math
import operator
import random
from itertools import combinations

import awkward as ak
import numpy as np
import pytest
from helpers import random_events, study_of

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def delta_r(a, b):
    return math.hypot(a["eta"] - b["eta"], (a["phi"] - b["phi"] + math.pi) % (2 * math.pi) - math.pi)


def mass(*objects):
    vectors = [(math.cos(o["phi"]), math.sin(o["phi"]), math.sinh(o["eta"]), math.cosh(o["eta"])) for o in objects]
    x, y, z, e = (sum(o["pt"] * v[i] for o, v in zip(objects, vectors)) for i in range(4))
    return math.sqrt(max(e * e - x * x - y * y - z * z, 0))


def unless_missing(function, *values):
    return None if any(value is None for value in values) else function(*values)


class Generator:
    """A function takes the event and the objects in scope; None is a missing value."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), iter("abcdefghijklopqrstuvyz")

    def objects(self, depth, scope):
        kind, name = self.random.randrange(5 if depth else 1), self.random.choice(["Jet", "Mu"])
        if kind <= 1:
            return name, lambda event, held: event[name]
        text, source = self.objects(depth - 1, scope)
        if kind == 2:
            return f"sort({text}, eta)", lambda event, held: sorted(source(event, held), key=lambda o: -o["eta"])
        loops = [variable for variable in scope if variable != "it"]
        if kind == 3 and loops:
            other, limit = self.random.choice(loops), self.random.choice([1.05, 2.05])
            return f"{text}[delta_r(it, {other}) > {limit}]", lambda event, held: [
                o for o in free(source(event, held), held) if delta_r(o, held[other]) > limit
            ]
        if not scope and depth > 1:
            condition, test = self.truth(depth - 1, ["it"])
            return f"{text}[{condition}]", lambda event, held: [
                o for o in source(event, held) if test(event, {"it": o})
            ]
        limit = self.random.choice([10, 20])
        return f"{text}[pt > {limit} or not good]", lambda event, held: [
            o for o in source(event, held) if o["pt"] > limit or not o["good"]
        ]

    def loop(self, depth, scope, body):
        """A generator's text, and a function that lists its values."""
        first, (text, source) = next(self.names), self.objects(depth - 1, scope)
        kind = self.random.randrange(3) if len(scope) < 2 else 0
        names = [first, next(self.names)] if kind else [first]
        inner = [*scope, *names]
        if kind == 2:
            clauses = f"for {first}, {names[1]} in pairs({text})"
        elif kind == 1:
            other_text, other = self.objects(depth - 1, [*scope, first])
            clauses = f"for {first} in {text} for {names[1]} in {other_text}"
        else:
            clauses = f"for {first} in {text}"
        condition, test = self.truth(depth - 1, inner) if self.random.random() < 0.4 else ("", lambda *_: True)
        body_text, value = body(depth - 1, inner)

        def values(event, held):
            candidates = free(source(event, held), held)
            if kind == 1:
                rows = [(a, b) for a in candidates for b in free(other(event, held | {first: a}), held | {first: a})]
            else:
                rows = combinations(candidates, len(names))
            return [value(event, bound) for row in rows if test(event, bound := held | dict(zip(names, row)))]

        return f"{body_text} {clauses}" + (f" if {condition}" if condition else ""), values

    def number(self, depth, scope):
        kind, field = self.random.randrange(8 if depth else 2), self.random.choice(["pt", "pt", "charge"])
        if kind == 0 or (kind == 1 and not scope):
            name = self.random.choice(["met", "n"])
            return name, lambda event, held: event[name]
        if kind == 1 or (kind == 2 and scope):
            name = self.random.choice(scope)
            return f"{name}.{field}", lambda event, held: held[name][field]
        if kind <= 3:
            (left, a), (right, b), op = (
                self.number(depth - 1, scope),
                self.number(depth - 1, scope),
                self.random.choice("+-*"),
            )
            return f"({left} {op} {right})", lambda *at: unless_missing(ARITHMETIC[op], a(*at), b(*at))
        if kind == 4:
            (text, source), index = self.objects(depth - 1, scope), self.random.randrange(3)
            return f"{text}[{index}].{field}", lambda *at: [*(o[field] for o in source(*at)), None, None, None][index]
        if kind == 5:
            (condition, test), (left, a), (right, b) = (
                self.truth(depth - 1, scope),
                self.number(0, scope),
                self.number(depth - 1, scope),
            )
            return f"where({condition}, {left}, {right})", lambda *at: a(*at) if test(*at) else b(*at)
        if kind == 6:
            text, values = self.loop(depth, scope, self.number)
        else:
            text, source = self.objects(depth - 1, scope)
            text, values = f"{text}.{field}", lambda *at: [o[field] for o in source(*at)]
        name = self.random.choice(["sum", "max", "min", "count"] + ["nth"] * (kind == 7))
        reduction = {
            "sum": sum,
            "count": len,
            "max": lambda v: max(v, default=None),
            "min": lambda v: min(v, default=None),
            "nth": lambda v: sorted(v)[-2] if len(v) > 1 else None,
        }[name]
        return f"{name}({text}{', 2' * (name == 'nth')})", lambda *at: reduction(
            [v for v in values(*at) if v is not None]
        )

    def truth(self, depth, scope):
        kind = self.random.randrange(7 if depth else 2)
        if kind == 0 and len(scope) > 1:
            (a, b), (function, limit) = (
                self.random.sample(scope, 2),
                self.random.choice([(delta_r, 2.05), (mass, 30.5)]),
            )
            return f"{function.__name__}({a}, {b}) > {limit}", lambda event, held: function(held[a], held[b]) > limit
        if kind <= 2:
            (text, value), op, limit = (
                self.number(depth, scope),
                self.random.choice(list(COMPARISONS)),
                self.random.choice([0, 1, 2, 15, 30]),
            )
            return f"{text} {op} {limit}", lambda *at: bool(unless_missing(COMPARISONS[op], value(*at), limit))
        if kind == 3:
            text, test = self.truth(depth - 1, scope)
            return f"not ({text})", lambda *at: not test(*at)
        if kind == 4:
            (left, a), (right, b), word = (
                self.truth(depth - 1, scope),
                self.truth(depth - 1, scope),
                self.random.choice(["and", "or"]),
            )
            return f"({left}) {word} ({right})", lambda *at: (all if word == "and" else any)([a(*at), b(*at)])
        text, values = self.loop(depth, scope, self.truth)
        name = self.random.choice(["any", "any", "all", "count"])
        reduction = {"any": any, "all": all, "count": lambda v: sum(v) >= 2}[name]
        return f"{name}({text}){' >= 2' * (name == 'count')}", lambda *at: reduction(values(*at))


def free(objects, held):
    return [o for o in objects if not any(o is other for other in held.values())]


EVENTS = ak.Array(random_events(0, 60))
ROWS = EVENTS.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_random_expressions_match_an_event_loop(seed):
    study = study_of(EVENTS)
    for number in range(25):
        generator = Generator(1000 * seed + number)
        text, function = (generator.truth if number % 3 else generator.number)(3, [])
        found = study.evaluate(text, chunk_size=23).tolist()
        assert found == [function(row, {}) for row in ROWS], text


def test_mass_with_masses_matches_four_vectors():
    def energy_and_momentum(o):
        p = o["pt"] * np.array([math.cos(o["phi"]), math.sin(o["phi"]), math.sinh(o["eta"])])
        return np.array([math.sqrt(p @ p + (o["pt"] / 4) ** 2), *p])

    study = study_of(EVENTS, define={"j": "zip(Jet, M=pt / 4)"})
    for row, found in zip(ROWS, study.evaluate("mass(j[0], j[1], j[2])").tolist()):
        total = sum(map(energy_and_momentum, row["Jet"][:3]), np.zeros(4))
        assert found == (
            pytest.approx(math.sqrt(total[0] ** 2 - total[1:] @ total[1:])) if len(row["Jet"]) > 2 else None
        )
