"""The short cuts by which menus of many paths are counted, against the plain way."""

import numpy as np
import pytest
from helpers import study_of

from triggerstudy.measurements.menus import booked, overlaps
from triggerstudy.measurements.menus.overlaps import pair_sums


@pytest.mark.parametrize("paths", [30, 260])
def test_overlaps_are_a_matrix_product_whichever_way_each_pattern_takes(paths, monkeypatch):
    monkeypatch.setattr(overlaps, "_BLOCK_VALUES", 5000)
    random = np.random.default_rng(paths)
    size = 17_000 if paths < 100 else 2500
    fired = random.random((size, paths)) < random.choice([0, 0.01, 0.05, 0.5], (size, 1))
    weight = random.choice([1.5, 3.0, -1.0], size, p=[0.98, 0.01, 0.01])
    weight[::9] = random.normal(size=len(weight[::9]))  # too rare to be counted as bits
    pattern, path = np.nonzero(fired)
    found = pair_sums(pattern, path, np.ones(len(path)), weight, paths)
    np.testing.assert_allclose(found, (fired.T * weight) @ fired, atol=1e-9)


def test_striking_out_paths_changes_no_figure(monkeypatch):
    random = np.random.default_rng(0)

    def events():
        return {"x": random.random(400), "y": random.random(400), "w": random.normal(1, 0.6, 400)}

    paths = {}
    for number in range(21):
        paths[f"P{number}"] = {
            "cut": f"{'xy'[number % 2]} > {0.3 + 0.03 * number}",
            "prescale": [4, 1, 1, 0, 1, 1, 1][number % 7],
            "group": [["a"], ["b"], ["a", "b"]][number % 3],
        }
    samples = {
        "s": {"role": "signal", "events": events(), "weight": "w"},
        "b": {"role": "background", "events": events(), "bunches": 100},
    }
    menus = {"all": {"paths": paths}, "few": {"paths": {"X": "x > 0.6", "Y": "y > 0.7", "Z": "y > 0.8"}}}

    def figures():
        results = study_of(events(), samples=samples, menus=menus).run()
        menu = results.menus["all"]
        shares = [*menu.paths.values(), *menu.groups.values(), *results.menus["few"].paths.values()]
        names = ("efficiency", "pure_efficiency", "proportional_rate")
        estimates = [menu.total.efficiency, *(getattr(share, name) for share in shares for name in names)]
        return [[each.value, each.low, each.high] for each in estimates], menu.overlaps.both.value

    found, found_overlaps = figures()
    monkeypatch.setattr(booked, "_is_cost", lambda _: True)
    expected, expected_overlaps = figures()
    np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_array_equal(found_overlaps, expected_overlaps)
