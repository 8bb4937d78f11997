"""The float32 short cut for the nearest mass must choose just what the float64 search chooses."""

import awkward as ak
import numpy as np
import pytest
from helpers import study_of

from triggerstudy.expressions import blocks

SIZE = 600


def events_with(spoil, dtype="float32"):
    random = np.random.default_rng(7)
    counts = random.poisson(5, SIZE)
    total = counts.sum()
    jets = {
        "pt": random.exponential(40, total) + 5,
        "eta": random.normal(0, 2, total),
        "phi": random.uniform(-np.pi, np.pi, total),
        "mass": random.exponential(5, total),
    }
    spoil(jets, random)
    fields = {name: values.astype(dtype) for name, values in jets.items()} | {"number": np.arange(total)}
    return {"Jet": ak.unflatten(ak.zip(fields), counts), "met": random.normal(100, 100, SIZE)}


def ordinary(jets, random):
    pass


def twins(jets, random):
    """Neighbours differ in the last places of a float32, or not at all."""
    for values in jets.values():
        values[1::2] = values[:-1:2] * (1 + random.integers(-2, 3, len(values) // 2) * 1e-7)


def forward_and_collinear(jets, random):
    jets["eta"] = 12 + jets["eta"] * 1e-3
    jets["phi"] *= 1e-3
    jets["mass"] *= 1e-3


def odd_values(jets, random):
    for values in jets.values():
        rows = random.choice(len(values), len(values) // 20)
        values[rows] = random.choice([np.nan, np.inf, -999, 0, 1e30, 1e-30, -3], len(rows))


def massless(jets, random):
    del jets["mass"]


def chosen(events, names, key):
    """Which members are chosen, as one number."""
    value = " + ".join(f"{name}.number * {4096**place}" for place, name in enumerate(names))
    members = ", ".join(names)
    text = f"best({value} for {members} in combinations(Jet, {len(names)}), lowest={key})"
    return study_of(events, parameters={"top": 172.5}).evaluate(text).tolist()


@pytest.fixture
def settled(monkeypatch):
    """For each list that the short cut saw, whether it was enough."""
    found = []
    real = blocks.contenders

    def noting(*arguments):
        contends = real(*arguments)
        found.extend(contends.sum(axis=0) == 1)
        return contends

    monkeypatch.setattr(blocks, "contenders", noting)
    return found


@pytest.mark.parametrize("spoil", [ordinary, twins, forward_and_collinear, odd_values, massless])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("names", "key"),
    [
        ("ab", "abs(mass(a, b) - 91)"),
        ("ab", "abs((a + b).mass - 0.05)"),
        ("abc", "abs(top - mass(a, b, c))"),
        ("abc", "abs((a + b + c).mass - met)"),
        ("abcd", "abs(mass(a, b, c, d) - 1e5)"),
    ],
)
def test_the_short_cut_changes_no_choice(spoil, dtype, names, key, settled):
    events = events_with(spoil, dtype)
    expected = chosen(events, names, f"2 * {key}")  # the same order, in a form that takes no short cut
    assert not settled
    assert chosen(events, names, key) == expected
    assert len(settled) > SIZE / 2


def test_nearly_all_ordinary_events_are_settled(settled):
    chosen(events_with(ordinary), "abc", "abs(mass(a, b, c) - top)")
    assert np.mean(settled) > 0.98


@pytest.mark.parametrize("key", ["abs(mass(a, b) - top)", "abs(mass(a, b, c) - a.pt)", "abs((a + b - c).mass - top)"])
def test_other_keys_take_no_short_cut(key, settled):
    events = events_with(ordinary)
    assert chosen(events, "abc", key) == chosen(events, "abc", f"2 * {key}")
    assert not settled
