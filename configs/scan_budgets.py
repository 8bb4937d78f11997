"""Optimises one study under several rate budgets. The files are decoded once, and kept between the runs."""

from pathlib import Path

import triggerstudy

study = triggerstudy.Study.load(Path(__file__).with_name("optimize_cuts.yaml"))
for budget in ("300 Hz", "1 kHz", "3 kHz"):
    best = study.replace(optimize={"subject_to": f"rate <= {budget}", "front": 0}).optimize()
    print(f"{budget:>7}: efficiency {best.test.efficiency} at {best.test.rate} Hz, with {best.parameters}")
