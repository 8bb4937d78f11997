"""Many similar paths at once, which share their work, against a plain event loop and against each path alone."""

import math
import operator
import pickle
import random
from dataclasses import replace
from itertools import combinations, permutations, product

import awkward as ak
import numpy as np
import pytest
from helpers import random_events

from triggerstudy.base import limits
from triggerstudy.base.columns import Chunk, Column
from triggerstudy.base.errors import StudyError, Text
from triggerstudy.base.schema import Branch, Schema
from triggerstudy.expressions.compiler import Compiler
from triggerstudy.expressions.lookup import BranchLookup
from triggerstudy.expressions.program import ProgramBuilder
from triggerstudy.expressions.sharing import thresholds

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FIELDS = ("pt", "eta", "phi", "charge", "good")


class Events:
    """The same events as a chunk, and as rows of numpy scalars, which compare in float32 as arrays do."""

    def __init__(self, seed, size):
        events = random_events(seed, size)
        holes = np.random.default_rng(seed)
        self.columns = {"met": Column(np.where(holes.random(size) < 0.1, np.float32("nan"), events["met"]))}
        self.rows = [{"met": met} for met in self.columns["met"].values]
        branches = [Branch("met", "float", "float32")]
        for name in ("Jet", "Mu"):
            offsets = np.cumsum([0, *ak.num(events[name])])
            fields = {field: ak.to_numpy(ak.flatten(events[name][field])).copy() for field in FIELDS}
            for field in ("pt", "eta"):
                fields[field][holes.random(offsets[-1]) < 0.05] = np.nan
            for field, values in fields.items():
                self.columns[f"{name}_{field}"] = self.columns[f"#n{name}"] = Column(values, offsets)
                branches.append(Branch(f"{name}_{field}", "[]", values.dtype.name, f"n{name}"))
            for row, start, stop in zip(self.rows, offsets, offsets[1:]):
                row[name] = [{field: fields[field][at] for field in FIELDS} for at in range(start, stop)]
        self.schema = Schema(tuple(branches))
        self.chunk = Chunk(self.columns, 0, size)

    def program(self, texts):
        compiler = Compiler(BranchLookup(self.schema, {}, "a.root"), {}, {"soft": 12})
        builder = ProgramBuilder()
        slots = [builder.add(compiler.condition(Text(text))) for text in texts]
        return builder.build(), slots

    def decisions(self, texts, most_events=10**6):
        program, slots = self.program(texts)
        pieces = [values for _, values in program.run_in_pieces(self.chunk, most_events)]
        return [np.concatenate([values[slot] for values in pieces]).tolist() for slot in slots]


def delta_r(a, b):
    phi = (float(a["phi"]) - float(b["phi"]) + math.pi) % (2 * math.pi) - math.pi
    return math.hypot(float(a["eta"]) - float(b["eta"]), phi)


def mass(a, b):
    angles = math.cosh(float(a["eta"]) - float(b["eta"])) - math.cos(float(a["phi"]) - float(b["phi"]))
    return math.sqrt(2 * float(a["pt"]) * float(b["pt"]) * angles)


class Paths:
    """Draws paths as text, and as a function. A test is a text, and a function of the event and the legs' objects."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def compared(self, text, value, thresholds, symbols=tuple(ORDERINGS)):
        symbol = self.random.choice(symbols)
        threshold = self.random.choice(thresholds)
        return f"{text} {symbol} {threshold}", lambda *at: ORDERINGS[symbol](value(*at), threshold)

    def own_tests(self, name):
        # Thresholds that are values too, and some that only float64 tells apart.
        pts = [5, 8, 10, 10.0000001, 9.9999999, 12.5, 15, 20, 30]
        tests = [self.compared(f"{name}.pt", lambda _, held: held[name]["pt"], pts, [">", ">="])]
        others = [
            self.compared(f"{name}.pt", lambda _, held: held[name]["pt"], [20, 30, 50]),
            self.compared(f"abs({name}.eta)", lambda _, held: abs(held[name]["eta"]), [0.8, 1.1, 2.1, 2.4]),
            self.compared(f"{name}.eta", lambda _, held: held[name]["eta"], [-1.2, 0, 0.3]),
            self.compared(f"{name}.charge", lambda _, held: held[name]["charge"], [0, 0.5, 300]),
            self.compared("met", lambda event, _: event["met"], [10, 20]),
            (f"{name}.good", lambda _, held: held[name]["good"]),
            (f"not {name}.pt < soft", lambda _, held: not held[name]["pt"] < 12),
            (f"({name}.good or {name}.eta > 0)", lambda _, held: held[name]["good"] or held[name]["eta"] > 0),
        ]
        return tests[: self.random.randrange(12)] + self.random.sample(others, self.random.randrange(3))

    def test_between(self, a, b):
        def difference(_, held):
            return float(held[a]["eta"]) - float(held[b]["eta"])

        choices = [
            self.compared(f"{a}.eta - {b}.eta", difference, [-0.55, 1.05]),
            self.compared(f"abs({a}.eta - {b}.eta)", lambda *at: abs(difference(*at)), [0.55, 1.65]),
            self.compared(f"delta_r({a}, {b})", lambda _, held: delta_r(held[a], held[b]), [1.05, 2.05, 3.05]),
            self.compared(f"mass({a}, {b})", lambda _, held: mass(held[a], held[b]), [20.5, 40.5, 80.5]),
            (f"{a}.charge != {b}.charge", lambda _, held: held[a]["charge"] != held[b]["charge"]),
            (f"{a}.pt > {b}.pt", lambda _, held: held[a]["pt"] > held[b]["pt"]),
            (f"{a}.pt + {b}.pt > met", lambda event, held: float(held[a]["pt"] + held[b]["pt"]) > event["met"]),
        ]
        return self.random.choice(choices)

    def collection(self, name):
        choices = [
            (name, lambda event: event[name]),
            (f"{name}[good]", lambda event: [o for o in event[name] if o["good"]]),
            (f"{name}[pt > 8][eta < 2]", lambda event: [o for o in event[name] if o["pt"] > 8 and o["eta"] < 2]),
            (f"{name}[0:3]", lambda event: event[name][:3]),
        ]
        return self.random.choices(choices, [6, 2, 1, 1])[0]

    def path(self, shape):
        """`shape` has the collection of each leg."""
        names = "abcd"[: len(shape)]
        tests = [test for name in names for test in self.own_tests(name)] or [("true", lambda *_: True)]
        if len(names) > 1 and self.random.random() < 0.6:
            tests += [self.test_between(*self.random.sample(names, 2)) for _ in range(self.random.randint(1, 2))]
        texts, sources = zip(*map(self.collection, shape))
        if len(set(shape)) == 1 < len(shape) and self.random.random() < 0.25:
            loops = f"for {', '.join(names)} in combinations({texts[0]}, {len(names)})"
            choices = lambda event: combinations(sources[0](event), len(names))  # noqa: E731
        else:
            loops = " ".join(f"for {name} in {text}" for name, text in zip(names, texts))
            choices = lambda event: product(*(source(event) for source in sources))  # noqa: E731

        def passing(event):
            for objects in choices(event):
                held = dict(zip(names, objects))
                if len(set(map(id, objects))) == len(objects) and all(test(event, held) for _, test in tests):
                    yield True

        return self.decision(f"{' and '.join(text for text, _ in tests)} {loops}", passing)

    def decision(self, generator, passing):
        count = self.compared(f"count({generator})", lambda event: sum(passing(event)), [1, 2, 3])
        met_text, met_passes = self.compared("met", lambda event: event["met"], [10, 20, 30])
        choices = [
            (f"any({generator})", lambda event: any(passing(event))),
            (f"not any({generator})", lambda event: not any(passing(event))),
            (f"any({generator}) and {met_text}", lambda event: any(passing(event)) and met_passes(event)),
            (f"any({generator}) or {met_text}", lambda event: any(passing(event)) or met_passes(event)),
            (f"{count[0]} and {met_text}", lambda event: count[1](event) and met_passes(event)),
        ]
        return self.random.choices(choices, [6, 1, 2, 1, 2])[0]


EVENTS = Events(0, 40)
SHAPES = ["Jet", "Mu Mu", "Jet Jet", "Mu Jet", "Jet Jet Jet", "Jet Mu Jet", "Jet Jet Jet Jet"]


def check_against_event_loop(paths):
    texts = [text for text, _ in paths]
    assert EVENTS.program(texts)[0].unshared is not None
    for (text, function), found in zip(paths, EVENTS.decisions(texts, most_events=23)):
        assert found == [bool(function(row)) for row in EVENTS.rows], text


@pytest.mark.parametrize("shape", SHAPES)
def test_similar_paths_match_an_event_loop(shape):
    paths = Paths(shape)
    check_against_event_loop([paths.path(shape.split()) for _ in range(14)])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_menus_of_more_paths_than_a_word_has_bits_match_an_event_loop(seed):
    paths = Paths(seed)
    shapes = [SHAPES[seed]] * 220 + SHAPES * 10
    check_against_event_loop([paths.path(shape.split()) for shape in shapes])


def test_thresholds_that_do_not_fit_one_table_match_an_event_loop(monkeypatch):
    monkeypatch.setattr(thresholds, "_MOST_CELLS", 6)
    paths = Paths(1)
    check_against_event_loop([paths.path(["Mu", "Jet"]) for _ in range(14)])


def test_legs_are_matched_to_objects_in_any_order():
    """The hardest jet must go to the last leg where only it passes that one's cut."""
    cuts = ["{0}.pt > 6", "{0}.pt > 15 and {0}.eta < 1", "{0}.good"]
    texts = []
    for order in permutations(cuts):
        tests = " and ".join(cut.format(name) for cut, name in zip(order, "abc"))
        texts.append(f"any({tests} for a in Jet for b in Jet for c in Jet)")
    program, _ = EVENTS.program(texts)
    assert "combine" not in [step.op.name for step in program.steps]
    first, *others = EVENTS.decisions(texts)
    assert any(first) and not all(first)
    assert all(other == first for other in others)


def test_paths_share_one_set_of_pairs_and_pickle_alike_each_time():
    texts = [f"any(a.pt > {pt} and delta_r(a, b) < {pt / 10} for a in Mu for b in Jet)" for pt in range(5, 45)]
    program, _ = EVENTS.program(texts)
    operations = [step.op.name for step in program.steps]
    assert operations.count("combine") == operations.count("delta_r") == 1
    assert pickle.dumps(program) == pickle.dumps(EVENTS.program(texts)[0])


def test_each_pair_is_formed_once_if_no_test_cares_which_object_is_which():
    texts = [
        f"any(a.pt > {pt} and b.good and mass(a, b) > {2 * pt} for a in Jet for b in Jet)" for pt in range(5, 45, 4)
    ]
    operations = [step.op.name for step in EVENTS.program(texts)[0].steps]
    assert operations.count("later pairs") == 1 and "combine" not in operations
    assert EVENTS.decisions(texts) == [EVENTS.decisions([text])[0] for text in texts]


def test_an_event_is_not_refused_for_the_combinations_of_all_paths_together(monkeypatch):
    texts = [f"any({leg}.pt > 60 and a.eta > b.eta for a in Jet for b in Jet)" for leg in "ab"]
    expected = EVENTS.decisions(texts)
    each_path = max(len(row["Jet"]) * sum(o["pt"] > 60 for o in row["Jet"]) for row in EVENTS.rows)
    assert 0 < each_path < max(len(row["Jet"]) for row in EVENTS.rows) ** 2
    monkeypatch.setattr(limits, "COMBINATIONS_PER_EVENT", each_path)
    assert EVENTS.decisions(texts) == expected


def test_a_stored_flag_is_checked_on_the_same_objects_as_in_a_path_alone():
    def paths(selection):
        return [f"any(a.charge and b.pt > {pt} for a in Jet[{selection}] for b in Mu)" for pt in (10, 20, 30)]

    positive = paths("charge > 0")
    assert EVENTS.decisions(positive) == [EVENTS.decisions([text])[0] for text in positive]
    with pytest.raises(StudyError, match="used as a truth value"):
        EVENTS.decisions(paths("pt > 10"))


def test_two_objects_that_serve_only_the_same_leg_are_not_paired(monkeypatch):
    texts = [f"any(a.pt > 60 and mass(a, b) > {least} for a in Jet for b in Jet)" for least in (20, 40)]
    expected = [EVENTS.decisions([text])[0] for text in texts]
    program, slots = EVENTS.program(texts)
    with_a_hard_jet = sum(len(row["Jet"]) * sum(o["pt"] > 60 for o in row["Jet"]) for row in EVENTS.rows)
    monkeypatch.setattr(limits, "COMBINATIONS_PER_EVENT", with_a_hard_jet)
    values = replace(program, unshared=None).run(EVENTS.chunk)
    assert [values[slot].tolist() for slot in slots] == expected
