"""turn_on.yaml with uproot and awkward, intervals from scipy, and a fit by iminuit.

usage: turn_on_awkward.py PROCESSES FILE...
Prints the passing probes in each bin.
"""

import sys

import awkward as ak
import numpy as np
from chunks import read, spread

FIELDS = ["pt", "eta", "phi", "mass", "charge", "tightId"]
BINS = [3, 5, 8, 12, 16, 20, 25, 30, 40, 60, 100, 1000]


def count(job):
    events = read(job, [f"Muon_{field}" for field in FIELDS])
    muons = ak.zip({field: events[f"Muon_{field}"] for field in FIELDS})
    pairs = ak.flatten(ak.combinations(muons[ak.num(muons) > 1], 2))
    a, b = ak.unzip(pairs[pairs["0"].charge != pairs["1"].charge])
    total = 0
    for muon in (a, b):
        pt, eta, phi, mass = (ak.to_numpy(muon[field]).astype(float) for field in FIELDS[:4])
        total = total + np.array(
            [np.hypot(pt * np.cosh(eta), mass), pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)]
        )
    squared = total[0] ** 2 - (total[1:] ** 2).sum(axis=0)
    counts = 0
    for tag, probe in ((a, b), (b, a)):
        probes = probe[tag.tightId & (tag.pt > 10) & (squared > 20**2) & (squared < 120**2)]
        passing = probes.pt[probes.tightId & (probes.pt + 2 * probes.eta > 20)]
        counts = counts + np.array([np.histogram(ak.to_numpy(pt), BINS)[0] for pt in (passing, probes.pt)])
    return counts


if __name__ == "__main__":
    passed, total = sum(spread(count)[1])
    from iminuit import Minuit
    from scipy import stats

    limits = stats.beta.ppf(0.1587, passed, total - passed + 1), stats.beta.ppf(0.8413, passed + 1, total - passed)
    centres = (np.array(BINS[1:]) + BINS[:-1]) / 2

    def cost(plateau, x50, width):
        return (
            -2
            * stats.binom.logpmf(
                passed, total, np.clip(plateau * stats.norm.cdf(centres, x50, width), 1e-9, 1 - 1e-9)
            ).sum()
        )

    print(limits, Minuit(cost, 0.7, 20, 5).migrad().hesse().values, file=sys.stderr)
    print(*passed)
