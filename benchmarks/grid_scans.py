"""Times one 20 × 20 scan on the events that run.py makes: python benchmarks/grid_scans.py FOLDER CASE.

FOLDER holds signal_1.root and background_1.root.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

from triggerstudy import Study

EVENTS_IN_EACH_SAMPLE = 1_000_000
THRESHOLDS = np.linspace(10, 105, 20)
FACTORS = np.linspace(0.8, 1.2, 20)
PATHS = {"A": "MET_pt > 2 * a", "B": "any(Muon.pt > b)", "C": {"cut": "any(Jet.pt > 50)", "prescale": 100}}

# What each case adds to the study, and its values of b.
CASES = {
    "cuts": ({"cuts": {"met": "MET_pt > a", "jets": "count(Jet.pt > b) >= 2"}}, THRESHOLDS),
    "menu": ({"menus": {"menu": {"paths": PATHS}}}, THRESHOLDS),
    "scale": ({"cuts": {"met": "b * MET_pt > a"}}, FACTORS),
    "objects": ({"for": "j in Jet", "cuts": {"jet": "j.pt > a and abs(j.eta) < 2 * b"}}, FACTORS),
    "weight": ({"cuts": {"met": "MET_pt > a"}, "samples": {"signal": {"weight": "genWeight * b ** nJet"}}}, FACTORS),
    "weights": (
        {"cuts": {"met": "MET_pt > 30"}, "samples": {"signal": {"weight": "genWeight * b ** nJet * (a + MET_pt)"}}},
        FACTORS,
    ),
}


def main(folder: str, case: str) -> None:
    samples = {}
    for role in ("signal", "background"):
        samples[role] = {"role": role, "files": str(Path(folder, f"{role}_1.root")), "weight": "genWeight"}
    changes, values_of_b = CASES[case]
    study = Study({"samples": samples, "parameters": {"a": 20, "b": 1}}, memory_mb=0).replace(**changes)
    start = time.process_time()
    study.scan(a=THRESHOLDS, b=values_of_b, workers=1, max_events=EVENTS_IN_EACH_SAMPLE)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{case}: {time.process_time() - start:.1f} s of CPU, {megabytes:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
