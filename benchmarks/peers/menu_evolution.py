"""The menu's thresholds by scipy's differential evolution. usage: menu_evolution.py STUDY SECONDS

Prints the signal efficiency and the rate in Hz on the held-out half. Its table of scores is made beforehand and is
not timed, it steers by a tenth of the signal to be quick, and the budget binds only its central value.
"""

import re
import sys
import time

import awkward as ak
import numpy as np
from scipy.optimize import differential_evolution

import triggerstudy

BUDGET, INPUT_RATE = 100e3, 2760 * 11245.5
study = triggerstudy.Study.load(sys.argv[1])
names = list(study.config.parameters)
grids = [np.array(parameter.grid()) for parameter in study.config.parameters.values()]


def table(sample):
    """The weights, and for each path its rows: their events, and a value for each of its parameters."""
    paths = []
    for path in study.config.menus["benchmark"].paths.values():
        values, parameters = zip(*re.findall(r"([\w.]+) > (t\d+)", path.cut))
        if pairs := re.search(r"t\d+ and ((?:a.charge|delta_r).*?) (for .*)\)", path.cut):
            lists = [study.evaluate(f"abs({value} {pairs[2]} if {pairs[1]})", sample) for value in values]
            event, columns = np.repeat(np.arange(len(lists[0])), ak.num(lists[0])), [ak.flatten(each) for each in lists]
        else:
            rank = (re.findall(r">= (\d)", path.cut) or [1])[0]
            columns = [study.evaluate(f"nth({value}, {rank})" if "." in value else value, sample) for value in values]
            event = np.arange(len(columns[0]))
        columns = [ak.to_numpy(ak.fill_none(column, 0)).astype(np.float32) for column in columns]
        paths.append((event, dict(zip(map(names.index, parameters), columns))))
    return ak.to_numpy(study.evaluate("genWeight", sample)), paths


def part(whole, step, first, loosest):
    """Every `step`-th event from the `first`, without the rows that fail the loosest thresholds."""
    weights, paths = whole
    kept = []
    for event, columns in paths:
        rows = np.logical_and.reduce([event % step == first, *(v > loosest[k] for k, v in columns.items())])
        kept.append((event[rows] // step, {k: values[rows] for k, values in columns.items()}))
    return weights[first::step].astype(float), kept


def efficiency(events, indices):
    weights, paths = events
    fired = np.zeros(len(weights), bool)
    for event, columns in paths:
        rows = np.logical_and.reduce([values > float(grids[k][indices[k]]) for k, values in columns.items()])
        fired[event[np.flatnonzero(rows)]] = True
    return weights[np.flatnonzero(fired)].sum() / weights.sum()


def cost(x):
    indices = np.rint(x).astype(int)
    excess = INPUT_RATE * efficiency(training_background, indices) / BUDGET - 1
    return excess if excess > 0 else -efficiency(training_signal, indices)


signal, background, loosest = table("signal"), table("background"), [grid[0] for grid in grids]
training_signal, training_background = part(signal, 20, 0, loosest), part(background, 2, 0, loosest)
end = time.monotonic() + float(sys.argv[2])
result = differential_evolution(
    cost,
    [(0, len(grid) - 1) for grid in grids],
    integrality=[True] * len(grids),
    popsize=5,
    tol=0,
    maxiter=10**6,
    polish=False,
    rng=0,
    callback=lambda intermediate_result: time.monotonic() > end,
)
best = np.rint(result.x).astype(int)
print(
    efficiency(part(signal, 2, 1, loosest), best),
    INPUT_RATE * efficiency(part(background, 2, 1, loosest), best),
    result.nfev,
)
