"""Sliders give the figures of a plain count, wherever they are moved."""

import traceback

import numpy as np
import pytest
from helpers import error_of
from matplotlib import pyplot

from triggerstudy import Study, StudyError

pytestmark = pytest.mark.slow  # each move draws a plot

RANDOM = np.random.default_rng(3)
SIGNAL = {"x": RANDOM.normal(3, 1, 400), "y": RANDOM.normal(2, 1, 400)}
BACKGROUND = {"x": RANDOM.normal(0, 2, 900), "y": RANDOM.normal(0, 1, 900)}


@pytest.fixture
def study():
    return Study(
        {
            "samples": {
                "s": {"role": "signal", "events": SIGNAL},
                "b": {"role": "background", "events": BACKGROUND, "rate": "900 Hz"},
            },
            "parameters": {
                "low_x": {"value": 1.25, "min": 0, "max": 4, "step": 0.5},
                "low_y": {"value": 1, "min": 0, "max": 3, "step": 1},
                "every": 2,
            },
            "cuts": {"x": "x > low_x"},
            "menus": {
                "<old>": {"paths": {"X": "x > low_x", "Y": {"cut": "y > low_y", "prescale": "every"}}},
                "new": {"extends": "<old>", "parameters": {"low_x": 3}},
            },
        }
    )


def shown(sliders):
    """The HTML of the figures, and the bytes of the plot."""
    _, figures, image = sliders._whole.children
    return figures.value, image.value


def test_the_cuts_get_a_slider_for_each_ranged_parameter_that_they_use(study):
    sliders = study.sliders()
    assert sliders.values == {"cuts": {"low_x": 1.25}}
    before = shown(sliders)
    sliders.controls["cuts"]["low_x"].value = 2.5
    assert sliders.results.cuts.selection.efficiency.value == pytest.approx(np.mean(SIGNAL["x"] > 2.5))
    assert sliders.study.run().cuts == sliders.results.cuts
    after = shown(sliders)
    assert "at the start" in after[0] and "at the start" not in before[0] and after[1] != before[1]
    assert not pyplot.get_fignums()


def test_two_menus_move_apart_even_if_one_extends_the_other(study):
    sliders = study.sliders(selection=["<old>", "new"], low_y=None, every=[1, 4])
    sliders.controls["<old>"]["low_y"].value = 2
    sliders.controls["new"]["every"].value = 4
    for menu, low_x, low_y, every in [("<old>", 1.25, 2, 2), ("new", 3, 1, 4)]:
        chance = np.where(BACKGROUND["x"] > low_x, 1, (BACKGROUND["y"] > low_y) / every)
        assert sliders.results.menus[menu].total.rate.value == pytest.approx(chance.sum())
    figures, _ = shown(sliders)
    assert "Changes from &lt;old&gt;" in figures and "<old>" not in figures


def test_a_value_that_the_study_refuses_shows_its_error_and_can_be_taken_back(study):
    sliders = study.sliders(every=[0.5, 3])
    sliders.controls["<old>"]["every"].value = 0.5
    assert "prescale" in shown(sliders)[0] and "<table" not in shown(sliders)[0]
    sliders.controls["<old>"]["every"].value = 3
    assert "<table" in shown(sliders)[0]


def test_plot_and_max_events_have_their_effect(study):
    usual = study.sliders()
    assert shown(study.sliders(plot="confusion"))[1] != shown(usual)[1]
    assert study.sliders(max_events=100).results.samples["b"].selected == 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"low_z": None}, "Did you mean low_"),
        ({"selection": "cuts", "low_y": None}, "nothing in cuts uses a parameter low_y"),
        ({"every": None}, "every has no min and max"),
        ({"selection": "nwe"}, "Did you mean new?"),
        ({"selection": ["cuts", "new"]}, "two different menus"),
        ({"plot": "pie"}, "has no plot 'pie'"),
    ],
)
def test_what_could_have_no_effect_is_refused(study, arguments, message):
    assert message in error_of(lambda: study.sliders(**arguments))


def test_a_scripts_traceback_ends_at_its_call_and_a_slip_is_told_once(study):
    with pytest.raises(StudyError) as raised:
        study.replace(cuts={"x": "z > 1"}).run()
    assert len(traceback.extract_tb(raised.tb)) == 2
    assert str(raised.value).count("z > 1") == 1 and "The same holds for" in str(raised.value)


def test_the_text_of_sliders_says_that_only_some_events_were_read(study):
    sliders = study.sliders(max_events=100)
    assert sliders.results.caveats
    assert all(caveat in repr(sliders) for caveat in sliders.results.caveats)
