"""Random expressions against a plain Python event loop. Each is generated twice over: as text, and as a function."""

import math
import operator
import random
from itertools import combinations, count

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


def four_vector(objects):
    vectors = [(math.cos(o["phi"]), math.sin(o["phi"]), math.sinh(o["eta"]), math.cosh(o["eta"])) for o in objects]
    return [sum(o["pt"] * v[i] for o, v in zip(objects, vectors)) for i in range(4)]


def mass(*objects):
    x, y, z, e = four_vector(objects)
    return math.sqrt(max(e * e - x * x - y * y - z * z, 0))


def summed(quantity, objects):
    """Cut to a whole number, so that the last digits decide nothing."""
    x, y, _, e = four_vector(objects)
    return math.floor({"pt": math.hypot(x, y), "energy": e, "mass": mass(*objects)}[quantity] + 0.37)


def transverse_mass(a, b):
    return math.sqrt(2 * a["pt"] * b["pt"] * (1 - math.cos(a["phi"] - b["phi"])))


def unless_missing(function, *values):
    return None if any(value is None for value in values) else function(*values)


class Generator:
    """A function takes the event and the objects in scope; None is a missing value."""

    def __init__(self, seed):
        self.random, self.names = random.Random(seed), (f"o{number}" for number in count())

    def objects(self, depth, scope):
        kind, name = self.random.randrange(8 if depth else 1), self.random.choice(["Jet", "Mu"])
        if kind <= 1:
            return name, lambda event, held: event[name]
        text, source = self.objects(depth - 1, scope)
        if kind == 2:
            return f"sort({text}, eta)", lambda event, held: sorted(source(event, held), key=lambda o: -o["eta"])
        if kind == 5:
            other_text, other = self.objects(depth - 1, scope)
            return f"concat({text}, {other_text})", lambda *at: source(*at) + other(*at)
        if kind == 6:
            start, stop = self.random.choice([(0, 2), (1, 4), (-2, 9), (0, -1)])
            return f"{text}[{start}:{stop}]", lambda *at: source(*at)[start:stop]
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
        kind = self.random.randrange(4) if len(scope) < 2 else 0
        names = [first, *(next(self.names) for _ in range([0, 1, 1, 2][kind]))]
        inner = [*scope, *names]
        if kind == 3:
            clauses = f"for {', '.join(names)} in combinations({text}, 3)"
        elif kind == 2:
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
                rows = [row for row in combinations(candidates, len(names)) if len(set(map(id, row))) == len(row)]
            return [value(event, bound) for row in rows if test(event, bound := held | dict(zip(names, row)))]

        return f"{body_text} {clauses}" + (f" if {condition}" if condition else ""), values

    def best(self, depth, scope):
        """Of a number, or of an object whose field is then taken."""
        direction, whole_object, key_texts = self.random.choice(["lowest", "highest"]), self.random.random() < 0.5, []

        def body(depth, inner):
            own = [name for name in inner if name not in scope]
            key_text, key = self.sum_of(own) if self.random.random() < 0.5 else self.number(depth, inner)
            key_texts.append(key_text)
            text, value = (own[-1], lambda _, held: held[own[-1]]["pt"]) if whole_object else self.number(depth, inner)
            return text, lambda *at: (key(*at), value(*at))

        def chosen(*at):
            keyed = [pair for pair in values(*at) if pair[0] is not None]
            return (min if direction == "lowest" else max)(keyed, key=lambda pair: pair[0], default=(0, None))[1]

        text, values = self.loop(depth, scope, body)
        return f"best({text}, {direction}={key_texts[0]})" + (".pt" if whole_object else ""), chosen

    def sum_of(self, names):
        quantity = self.random.choice(["pt", "energy", "mass"] if len(names) > 1 else ["pt", "energy"])
        text = f"floor(({' + '.join(names)}).{quantity} + 0.37)"
        return text, lambda _, held: summed(quantity, [held[name] for name in names])

    def number_of_objects(self, depth, scope):
        kind = self.random.randrange(7)
        if kind == 0 and scope:
            return self.sum_of(scope)
        if kind == 1 and scope:
            name, index = self.random.choice(scope), self.random.randrange(2)
            return f"{name}.hits[{index}]", lambda _, held: [*held[name]["hits"], None, None][index]
        if kind == 2 and scope:
            name, hit = self.random.choice(scope), next(self.names)
            text = f"sum({hit} * {name}.pt for {hit} in {name}.hits if {hit} > 1)"
            return text, lambda _, held: sum(hit * held[name]["pt"] for hit in held[name]["hits"] if hit > 1)
        if kind <= 2:
            index = self.random.randrange(3)
            return f"count(Jet[{index}].hits)", lambda event, _: sum(len(o["hits"]) for o in event["Jet"][index:][:1])
        if kind == 3:
            text, source = self.objects(depth - 1, scope)
            return f"floor(sum({text}).mass + 0.37)", lambda *at: summed("mass", source(*at))
        return self.best(depth, scope)

    def truth_of_names(self, scope):
        kind, word = self.random.randrange(4), self.random.choice(WORDS)
        if kind == 0 and scope:
            name = self.random.choice(scope)
            return f'{name}.label != "{word}"', lambda _, held: held[name]["label"] != word
        if kind == 1 and scope:
            name = self.random.choice(scope)
            return f"n not in {name}.hits", lambda event, held: event["n"] not in held[name]["hits"]
        if kind == 2:
            return "count(`HLT_Mu*`) == 1", lambda event, _: event["HLT_Mu5"] != event["HLT_Mu9"]
        return f"'{word}' in Mu.label", lambda event, _: word in [o["label"] for o in event["Mu"]]

    def number(self, depth, scope):
        if depth and self.random.random() < 0.3:
            return self.number_of_objects(depth, scope)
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
        if self.random.random() < 0.1:
            return self.truth_of_names(scope)
        kind = self.random.randrange(7 if depth else 2)
        if kind == 0 and len(scope) > 1:
            (a, b), (function, limit) = (
                self.random.sample(scope, 2),
                self.random.choice([(delta_r, 2.05), (mass, 30.5), (transverse_mass, 20.5)]),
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


def events_with_text_and_hits():
    events = random_events(0, 60)
    numbers = np.random.default_rng(1)
    for name in ("Jet", "Mu"):
        counts = ak.num(events[name])
        hit_counts = numbers.poisson(1.5, sum(counts))
        hits = ak.unflatten(numbers.integers(0, 5, sum(hit_counts)), hit_counts)
        labels = ak.Array(numbers.choice(WORDS, sum(counts)).tolist())
        fields = {field: ak.flatten(events[name][field]) for field in events[name].fields}
        events[name] = ak.unflatten(ak.zip(fields | {"hits": hits, "label": labels}, depth_limit=1), counts)
    return ak.Array(events | {name: numbers.random(60) < 0.4 for name in ("HLT_Mu5", "HLT_Jet", "HLT_Mu9")})


WORDS = ["loose", "tight", "very tight"]
EVENTS = events_with_text_and_hits()
ROWS = EVENTS.tolist()


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 60))])
def test_random_expressions_match_an_event_loop(seed):
    study = study_of(EVENTS)
    for number in range(25):
        generator = Generator(1000 * seed + number)
        text, function = (generator.truth if number % 3 else generator.number)(3, [])
        found = study.evaluate(text, chunk_size=23).tolist()
        assert found == [function(row, {}) for row in ROWS], text


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_random_paths_of_one_menu_match_an_event_loop(seed):
    """Together, those that loop over the same collections share their work. test_sharing.py has more regular ones."""
    paths = {}
    for number in range(80 if seed else 25):
        generator = Generator(1000 * seed + number)
        text, values = generator.loop(1 + number % 2, [], generator.truth)
        paths[f"P{number}"] = (f"any({text})", values)
    study = study_of(EVENTS, menus={"m": {"paths": {name: text for name, (text, _) in paths.items()}}})
    found = study.run().menus["m"].paths
    for name, (text, values) in paths.items():
        assert found[name].samples["s"].passed == sum(any(values(row, {})) for row in ROWS), text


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
