"""Counting all prescale columns and groups in one product, against an event loop and against counting each apart."""

import math
from unittest import mock

import numpy as np
import pytest
from helpers import assert_same, study_of

from triggerstudy.measurements.menus import count

EVENTS = 300
PATHS = 12
GROUPS = {"low": range(7), "even": range(0, PATHS, 2), "last": [PATHS - 1]}


def table_of(random):
    """The prescales of each path, by column."""
    mixed = random.choice([0, 1, 1, 2, 7, 1000], PATHS)
    return {
        "off": np.zeros(PATHS),
        "on": np.ones(PATHS),
        "mixed": mixed,
        "again": mixed,
        "prescaled": random.choice([0, 3, 50], PATHS),
    }


def events_of(random):
    busyness = random.choice([0.05, 0.2, 0.7], EVENTS)
    events = {f"b{path}": random.random(EVENTS) < busyness for path in range(PATHS)}
    return events | {"w": random.lognormal(0, 1.5, EVENTS) * random.choice([1, -0.2], EVENTS, p=[0.9, 0.1])}


def study_with(table, samples, folder):
    rows = [["Name", *table]]
    paths = {}
    for path in range(PATHS):
        rows.append([f"P{path}", *(f"{column[path]:g}" for column in table.values())])
        paths[f"P{path}"] = {"cut": f"b{path}", "group": [name for name, own in GROUPS.items() if path in own] or None}
    (folder / "table.csv").write_text("\n".join(map(",".join, rows)))
    menus = {
        "m": {"paths": paths, "prescales": {"file": str(folder / "table.csv")}},
        "chosen": {"extends": "m", "prescales": {"file": str(folder / "table.csv"), "column": "mixed"}},
    }
    return study_of(samples["b"]["events"], samples=samples, menus=menus)


def by_event_loop(events, prescales, members):
    """The rate, pure rate and proportional rate of some paths, out of 1 kHz."""
    rates = np.zeros(3)
    for event, weight in enumerate(events["w"]):
        chances = {path: 1 / factor for path, factor in enumerate(prescales) if factor and events[f"b{path}"][event]}
        inside = [chance for path, chance in chances.items() if path in members]
        if inside:
            own = 1 - math.prod(1 - chance for chance in inside)
            others_miss = math.prod(1 - chance for path, chance in chances.items() if path not in members)
            accepted = 1 - (1 - own) * others_miss
            rates += weight * np.array([own, own * others_miss, accepted * sum(inside) / sum(chances.values())])
    return rates * 1000 / events["w"].sum()


def test_every_column_has_the_rates_of_an_event_loop(monkeypatch, tmp_path):
    monkeypatch.setattr(count, "FEWEST_FIRINGS_FOR_A_MATRIX", 0)
    monkeypatch.setattr(count, "FIRINGS_AT_ONCE", 500)
    random = np.random.default_rng(0)
    table = table_of(random)
    events = events_of(random)
    samples = {"b": {"role": "background", "events": events, "weight": "w", "rate": "1 kHz"}}
    for name, column in study_with(table, samples, tmp_path).run().menus["m"].columns.items():
        total, _, _ = by_event_loop(events, table[name], range(PATHS))
        assert column.total.rate.value == pytest.approx(total)
        shares = [(column.paths[f"P{path}"], [path]) for path in range(PATHS)]
        shares += [(column.groups[group], members) for group, members in GROUPS.items()]
        for share, members in shares:
            found = [share.rate.value, share.pure_rate.value, share.proportional_rate.value]
            assert found == pytest.approx(by_event_loop(events, table[name], members), abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("weight", ["w", "1"])
@pytest.mark.parametrize("seed", range(3))
def test_figures_and_intervals_are_those_of_counting_each_column_apart(monkeypatch, tmp_path, seed, weight):
    random = np.random.default_rng(seed)
    samples = {
        "s": {"role": "signal", "events": events_of(random), "weight": weight},
        "b": {"role": "background", "events": events_of(random), "weight": weight, "rate": "1 kHz"},
    }
    study = study_with(table_of(random), samples, tmp_path)
    apart = study.run()
    monkeypatch.setattr(count, "FEWEST_FIRINGS_FOR_A_MATRIX", 0)
    with mock.patch.object(count, "IndependentPaths", wraps=count.IndependentPaths) as together:
        assert_same(study.run(), apart)
    assert together.called
