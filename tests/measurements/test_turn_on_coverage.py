"""Toys of known truth. Each function gives the share of intervals that hold the truth, by figure."""

import awkward as ak
import numpy as np
import pytest
from scipy import stats

from triggerstudy import Study

FIT_BINS = {"min": 10, "max": 70, "step": 3}
X95 = stats.norm(30, 4).ppf(0.95)


def measure(events, turn_on, **samples):
    sample = {"role": "data", "events": ak.Array(events), "weight": "w" if "w" in events else 1}
    return Study({"samples": {"d": sample, **samples}, "turn_ons": {"t": turn_on}}).run().turn_ons["t"]


def covered(estimates, truth):
    return np.mean([each.low - 1e-9 <= truth <= each.high + 1e-9 for each in estimates])


def toys_as_bins(toys):
    return {"x": "toy", "bins": list(range(toys + 1))}


def jets(toys, shared=True, per_event=8):
    random = np.random.default_rng(1)
    toy = np.arange(toys).repeat(100)
    decisions = random.random((len(toy), 1 if shared else per_event)) < 0.7
    fired = ak.from_regular(np.broadcast_to(decisions, (len(toy), per_event)).copy())
    turn_on = {"for": "j in Jet", "pass": "j.fired", **toys_as_bins(toys)}
    return {
        "bin": covered(measure({"toy": toy, "Jet": ak.zip({"fired": fired})}, turn_on).samples["d"].efficiency, 0.7)
    }


def prescaled(toys, prescales=(1, 5, 20)):
    random = np.random.default_rng(2)
    toy = np.arange(toys).repeat(400)
    prescale = random.choice(prescales, len(toy))
    events = {"toy": toy, "p": prescale, "fired": random.random(len(toy)) < 0.8 / prescale}
    found = measure(events, {"pass": "fired", "prescale": "p", **toys_as_bins(toys)})
    return {"bin": covered(found.samples["d"].efficiency, 0.8)}


def fitted(toys, floor=0.0, plateau=0.95, heavy_fail=False, prescale=1, per_event=1, shared=True, size=5000):
    random = np.random.default_rng(3)
    fits = []
    for _ in range(toys):
        shape = (size // per_event, per_event)
        x = random.uniform(10, 70, shape)
        weight = np.where(random.random(len(x)) < 0.1, 10.0, 1.0) if heavy_fail else np.ones(len(x))
        top = np.where(weight > 1, 1 - 1.9 * (1 - plateau), 1)[:, None] if heavy_fail else plateau
        chance = (floor + (top - floor) * stats.norm.cdf(x, 30, 4)) / prescale
        fired = random.random((len(x), 1) if shared else shape) < chance
        events = {"w": weight, "Jet": ak.zip({"x": ak.from_regular(x), "fired": ak.from_regular(fired)})}
        turn_on = {"for": "j in Jet", "pass": "j.fired", "x": "j.x", "bins": FIT_BINS, "fit": "erf"}
        fits.append(measure(events, turn_on | ({"prescale": prescale} if prescale > 1 else {})).samples["d"].fit)
    truths = {"plateau": plateau, "x50": 30, "x95": X95, "floor": floor}
    return {name: covered([getattr(fit, name) for fit in fits], truth) for name, truth in truths.items()}


def z_masses(random, size, sigma=1.8, shift=0.0, tail=0.12):
    radiated = random.exponential(8, size) * (random.random(size) < tail)
    return 91 + shift + 1.25 * random.standard_cauchy(size) + random.normal(0, sigma, size) - radiated


def probes(random, size, chance, worse, simulated=False):
    """The simulation's resolution is 17 % too good, its peak too high, and its tail a fifth too small."""
    fired = random.random(size) < chance
    sigma, shift, tail = np.where(fired | (not worse), [[1.8], [0], [0.12]], [[2.7], [-1], [0.25]])
    if simulated:
        return z_masses(random, size, sigma / 1.2, shift + 0.3, tail * 0.8), fired
    return z_masses(random, size, sigma, shift, tail), fired


def peak(toys, template=True, size=2000, efficiency=0.92, background=0.3, worse=False, spread=0.0, simulated=5):
    """`background` is in the window, relative to the signal."""
    random = np.random.default_rng(4)
    mass, fired = probes(random, toys * size, efficiency, worse)
    others = int(len(mass) * background / 0.267)
    mass = np.append(mass, 61 + random.exponential(33, others))
    fired = np.append(fired, random.random(others) < 0.1)
    events = {"m": mass, "fired": fired, "toy": random.integers(toys, size=len(mass))}
    events["w"] = random.lognormal(0, spread, len(mass))
    turn_on = {"pass": "fired", "peak": {"mass": "m", "window": [81, 101]}, "samples": "d", **toys_as_bins(toys)}
    samples = {}
    if template:
        mass, fired = probes(random, int(simulated * toys * size), efficiency, worse, simulated=True)
        simulation = ak.Array({"m": mass, "fired": fired, "toy": random.integers(toys, size=len(mass))})
        samples["z"] = {"role": "signal", "events": simulation}
        turn_on["peak"]["template"] = "z"
    return {"bin": covered(measure(events, turn_on, **samples).samples["d"].efficiency, efficiency)}


def fitted_peak(toys, template=True):
    random = np.random.default_rng(5)

    def sample(size, others):
        x = random.uniform(10, 70, size + others)
        chance = np.append(0.95 * stats.norm.cdf(x[:size], 30, 4), np.full(others, 0.1))
        mass = np.append(z_masses(random, size), 61 + random.exponential(33, others))
        return {"x": x, "m": mass, "fired": random.random(len(x)) < chance}

    simulation = {"role": "signal", "events": ak.Array(sample(100_000, 0))}
    peak_keys = {"mass": "m", "window": [81, 101], "template": "z" if template else None}
    turn_on = {"pass": "fired", "x": "x", "bins": FIT_BINS, "fit": "erf", "peak": peak_keys, "samples": "d"}
    fits = [measure(sample(20_000, 10_000), turn_on, z=simulation).samples["d"].fit for _ in range(toys)]
    truths = {"plateau": 0.95, "x50": 30, "x95": X95}
    return {name: covered([getattr(fit, name) for fit in fits], truth) for name, truth in truths.items()}


def tis_tos(toys, size=5000, bins=8):
    random = np.random.default_rng(6)
    found = []
    for _ in range(toys):
        x = random.random(size)
        tis = random.random(size) < 0.04 + 0.16 * x**2
        tos = random.random(size) < 0.1 + 0.8 * x
        events = {"x": x[tis | tos], "tis": tis[tis | tos], "tos": tos[tis | tos]}
        turn_on = {"tis_tos": {"tis": "tis", "tos": "tos"}, "x": "x", "bins": np.linspace(0, 1, bins + 1).tolist()}
        found.append(measure(events, turn_on).samples["d"].integrated)
    x = np.linspace(0, 1, 10_001)
    return {"integrated": covered(found, 1 - np.mean((0.96 - 0.16 * x**2) * (0.9 - 0.8 * x)))}


def scaling(toys, method="fit", thresholds=(28, 30, 32), step=2):
    """The thresholds lie within one resolution, so their points share most of their events."""
    random = np.random.default_rng(7)
    turn_on = {"score": "online", "thresholds": list(thresholds), "x": "x", "bins": FIT_BINS | {"step": step}}
    turn_on["scaling"] = {"points": [90], "method": method}
    lines = []
    for _ in range(toys):
        x = random.uniform(10, 70, 6000)
        lines.append(measure({"x": x, "online": x + random.normal(0, 4, len(x))}, turn_on).scaling["d"]["x90"])
    offset = stats.norm(0, 4).ppf(0.9)
    return {
        "slope": covered([line.slope_estimate for line in lines], 1),
        "offset": covered([line.offset_estimate for line in lines], offset),
        "at 30": covered([line(30) for line in lines], 30 + offset),
    }


def name_of(value):
    return getattr(value, "__name__", None) or str(value)


@pytest.mark.parametrize(
    ("toy", "toys", "options"),
    [
        (jets, 300, {}),
        (jets, 300, {"shared": False}),
        (prescaled, 300, {}),
        (fitted, 5, {"floor": 0.02}),
        (peak, 30, {"size": 500}),
        (peak, 50, {"size": 500, "template": False}),
        (tis_tos, 40, {}),
        (scaling, 10, {"method": "bins"}),
    ],
    ids=name_of,
)
def test_a_few_toys_cover(toy, toys, options):
    noise = np.sqrt(0.68 * 0.32 / toys)
    assert min(toy(toys, **options).values()) > 0.68 - 2.5 * noise


def test_a_point_from_bins_that_hide_the_rise_is_marked():
    random = np.random.default_rng(8)
    x = random.uniform(10, 70, 6000)
    turn_on = {"score": "online", "thresholds": [28, 32], "x": "x", "scaling": {"points": [90], "method": "bins"}}
    events = {"x": x, "online": x + random.normal(0, 4, len(x))}
    narrow, wide = (measure(events, turn_on | {"bins": FIT_BINS | {"step": step}}) for step in (3, 12))
    assert narrow.scaling["d"]["x90"].note is None
    assert "too wide" in wide.scaling["d"]["x90"].note


@pytest.mark.slow
@pytest.mark.parametrize(
    ("toy", "toys", "options"),
    [
        (fitted, 80, {"floor": 0.01}),
        (fitted, 80, {"plateau": 0.9997}),
        (fitted, 80, {"heavy_fail": True}),
        (fitted, 80, {"per_event": 8}),
        (peak, 200, {"worse": True}),
        (peak, 200, {"template": False}),
        (peak, 200, {"background": 0.02, "worse": True, "simulated": 0.2}),
        (fitted_peak, 50, {}),
        (tis_tos, 200, {}),
        (tis_tos, 200, {"bins": 1}),
        (tis_tos, 100, {"bins": 1, "size": 100_000}),
        (scaling, 100, {"method": "bins", "step": 6}),
        (scaling, 50, {}),
        (scaling, 100, {"method": "bins"}),
    ],
    ids=name_of,
)
def test_many_toys_cover(toy, toys, options):
    coverage = toy(toys, **options)
    assert min(coverage.values()) >= 0.6, coverage
