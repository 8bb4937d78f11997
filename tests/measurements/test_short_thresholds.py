"""A printed threshold is short, and whoever types it gets what is printed beside it."""

import awkward as ak
import numpy as np
import pytest

from triggerstudy import Study

CONDITIONS = ["rate <= 37 Hz", "efficiency >= 0.63", "rate <= 0.2 Hz"]


def printed_and_typed(values, keep):
    """For each working point: its printed threshold, its figures, and the events that a plain comparison keeps."""
    samples = {
        "s": {"role": "signal", "events": ak.Array({"x": values["s"]})},
        "b": {"role": "background", "rate": "1 kHz", "events": ak.Array({"x": values["b"]})},
    }
    curves = Study({"samples": samples, "scans": {"x": {"score": "x", "keep": keep, "at": CONDITIONS}}}).run().scans
    table = curves.tables()[-1]
    for condition, cut in zip(table.columns["Asked for"], table.columns["Threshold"]):
        number = cut.split()[-1]
        shares = {}
        for name, x in values.items():
            shares[name] = np.mean(x > float(number) if keep == "above" else x < float(number))
        point = curves["x"].working_points[condition]
        assert repr(point.threshold).removesuffix(".0") in table.csv()
        yield number, point.row, shares


@pytest.mark.parametrize("keep", ["above", "below"])
@pytest.mark.parametrize("size", [300, 90_000])  # the larger has more scores than a curve has cells
@pytest.mark.parametrize("has_spikes", [False, True])
def test_a_printed_threshold_keeps_its_figures_and_its_constraint(keep, size, has_spikes):
    random = np.random.default_rng(size)
    values = {}
    for name, mean in (("s", 40 if keep == "above" else 20), ("b", 30)):
        x = random.normal(mean, 5, size).astype("float32")
        if has_spikes:  # many equal values, at just the numbers that rounding would choose
            x[::2] = x[::2].round(1)
        values[name] = x
    found = list(printed_and_typed(values, keep))
    for number, row, shares in found:
        assert len(number.replace(".", "")) <= 6
        for estimate, typed in ((row.efficiency, shares["s"]), (row.background_efficiency, shares["b"])):
            assert abs(typed - estimate.value) <= 0.25 * (estimate.high - estimate.low) / 2
    loose, efficient, tight = [shares for _, _, shares in found]
    assert loose["b"] <= 0.037 and efficient["s"] >= 0.63 and tight["b"] <= 0.0002
