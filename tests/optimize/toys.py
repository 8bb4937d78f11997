"""Studies of Gaussian events, in which the true efficiency of any cut is known."""

import sys

import awkward as ak
import numpy as np
from scipy.special import ndtr

from triggerstudy import Study, StudyError

SIGNAL_MEAN = 1.5


def sample(role, size, mean, seed, names="x", weight_spread=0, **keys):
    """Each variable is an independent unit Gaussian. Weights are lognormal, and independent of the variables."""
    random = np.random.default_rng([seed, role == "signal"])
    columns = {name: random.normal(mean, 1, size) for name in names}
    if weight_spread:
        columns["w"] = random.lognormal(0, weight_spread, size)
        keys["weight"] = "w"
    return {"role": role, "events": ak.Array(columns), **keys}


def one_cut(optimize, start=0, signal=None, background=None, **keys):
    samples = {
        "s": sample("signal", 4000, 2, seed=0, **(signal or {})),
        "b": sample("background", 4000, 0, seed=0, **(background or {})),
    }
    study = {
        "samples": samples,
        "parameters": {"t": {"value": start, "min": 0, "max": 5, "step": 0.01}},
        "cuts": {"c": "x > t"},
        "optimize": {"front": 0, **optimize},
    }
    return Study(study | keys)


def true_share_of_budget(seed, events_in_budget, parameters, weight_spread=0, kind="cuts", size=20_000):
    """The true background of one toy's optimum over its budget, or None if the optimiser gives no answer.

    `events_in_budget` is the number of effective background events that the budget stands for in the training half.
    There is a variable for each parameter. `kind` makes them "cuts", the paths of a "menu", or `variables`.
    """
    names = [f"x{number}" for number in range(parameters)]
    effective_share = np.exp(-(weight_spread**2))
    budget = events_in_budget / (size / 2 * effective_share)
    study = {
        "samples": {
            "s": sample("signal", 2000, SIGNAL_MEAN, seed, names),
            "b": sample("background", size, 0, seed, names, weight_spread),
        },
        "optimize": {"subject_to": f"background_efficiency <= {budget:.8f}", "front": 0},
    }
    tests = {name: f"{name} > {name}_min" for name in names}
    if kind == "cuts":
        step = {1: 0.01, 2: 0.1}.get(parameters, 0.25)
        study["parameters"] = {f"{name}_min": {"value": 0, "min": -2, "max": 3.5, "step": step} for name in names}
        study["cuts"] = tests
    elif kind == "menu":
        study["parameters"] = {f"{name}_min": {"value": 3, "min": 2, "max": 5, "step": 0.1} for name in names}
        study["menus"] = {"m": {"paths": tests}}
        study["optimize"]["menu"] = "m"
    else:
        study["optimize"]["variables"] = names
    try:
        best = Study(study).optimize(workers=1, progress=False).parameters
    except StudyError as error:
        assert "no feasible point" in str(error)
        return None
    kept = np.array([ndtr(best.get(f"{name}_max", np.inf)) - ndtr(best.get(f"{name}_min", -np.inf)) for name in names])
    background = 1 - np.prod(1 - kept) if kind == "menu" else np.prod(kept)
    return background / budget


if __name__ == "__main__":
    # Prints one line of the table in docs/optimizing.md: toys.py TOYS EVENTS PARAMETERS WEIGHT_SPREAD KIND
    toys, events, parameters, weight_spread = map(int, sys.argv[1:5])
    shares = [true_share_of_budget(seed, events, parameters, weight_spread, sys.argv[5]) for seed in range(toys)]
    answers = np.array([share for share in shares if share is not None])
    print(f"{np.sum(answers > 1)} of {len(answers)} are over the budget; the median uses {np.median(answers):.0%}")
