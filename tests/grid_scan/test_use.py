"""A scan's arguments, tables, plots, files and command."""

import json

import numpy as np
import pytest
from helpers import cli, error_of, load, random_events, two_samples, write
from matplotlib.figure import Figure

from triggerstudy import GridScan, Study
from triggerstudy.display.shown import summary_of

STUDY = """
samples:
  s: {files: s.root, role: signal}
  b: {files: b.root, role: background, rate: 100 kHz}
parameters:
  a: {value: 20, min: 10, max: 30, step: 10}
  b: 1
  c: 0
  unused: 3
cuts:
  cut: met > a + c and x > b
"""


@pytest.fixture
def study(tmp_path):
    for name, events in {"s": random_events(1, 300, 2), "b": random_events(2, 3000)}.items():
        write(tmp_path / f"{name}.root", met=events["met"], x=events["x"])
    return load(tmp_path, STUDY)


def test_values_may_be_ranges_arrays_or_the_studys_own_and_are_sorted(study):
    expected = study.scan(a=[10, 20, 30]).selections
    for values in (range(10, 31, 10), np.array([30, 10, 20]), None):
        scan = study.scan(a=values)
        assert scan.parameters["a"].tolist() == [10, 20, 30]
        assert scan.selections == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one or two parameters, and was given none"),
        ({"a": [1], "b": [1], "c": [1]}, "was given 3: a, b, c"),
        ({"unusd": [1]}, "the study has no parameter unusd"),
        ({"unused": [1]}, "study.yaml:9"),
        ({"a": [1], "unused": [1]}, "scanning unused has no effect"),
        ({"a": []}, "is empty"),
        ({"a": 3}, "must be a list"),
        ({"a": "12"}, "must be a list"),
        ({"a": [1, np.nan]}, "finite numbers"),
        ({"a": [[1, 2]]}, "finite numbers"),
        ({"a": ["10", "20"]}, "one is the text '10'"),
        ({"a": [1, 1.0]}, "twice"),
        ({"b": None}, "b has no min and max"),
        ({"a": range(10**12)}, "limit of 10,000"),
        ({"a": range(101), "b": range(100)}, "limit of 10,000"),
        ({"a": [1], "selection": "menu"}, "there is no selection menu"),
        ({"a": [1], "figures": "eficiency"}, "there is no figure eficiency"),
    ],
)
def test_bad_arguments(study, arguments, message):
    assert message in error_of(lambda: study.scan(**arguments))


def test_errors_that_depend_on_the_study(study):
    def scan_with(values, **changes):
        return error_of(lambda: study.replace(**changes).scan(values))

    assert "has neither" in scan_with({"a": [1]}, cuts=None)
    assert "limit of 1,000" in scan_with({"a": range(1001)}, samples={"s": {"weight": "a"}})
    assert "That is at c = 1e+06" in scan_with({"c": [0, 1e6]}, samples={"b": {"only": "met > c"}})
    assert "cannot be scanned" in scan_with({"b": [1, 2]}, samples={"s": {"event_id": "floor(met / b)"}})
    assert "not 0.5" in scan_with({"b": [0.5, 2]}, menus={"m": {"paths": {"A": {"cut": "x > 1", "prescale": "b"}}}})


@pytest.mark.parametrize(
    ("menu", "message"),
    [
        ({"paths": {"A": {"cut": "met > a", "prescale": "1 + met"}}}, "read for each event cannot be optimised or"),
        (
            {
                "seeds": {"S": {"cut": "x > 1", "prescale": 2}, "T": "x < 0"},
                "paths": {"A": {"cut": "met > a", "seed": "S or T"}},
            },
            "an OR of prescaled seeds cannot be optimised or",
        ),
    ],
)
def test_menus_whose_chances_vary_between_events_are_refused(study, menu, message):
    study = study.replace(menus={"m": menu}, optimize={"menu": "m"})
    assert message in error_of(lambda: study.scan(a=[10, 20]))
    assert message in error_of(study.optimize)
    assert list(study.scan(a=[10, 20], selection="cuts").selections) == ["cuts"]


def test_an_unknown_path_is_named(study):
    study = study.replace(menus={"m": {"paths": {"Met": "met > a"}}})
    assert "no path MET" in error_of(lambda: study.scan(a=[10], selection="m/MET"))


def test_errors_in_using_the_result(study):
    scan = study.scan(a=[10, 20], figures=["purity", "rate"])
    assert "This study cannot give purity at any point." in scan.notes
    assert "cannot give purity" in error_of(lambda: scan["purity"])
    assert "the nearest is 20" in error_of(lambda: scan.at(a=19))
    assert "has a value for a" in error_of(lambda: scan.at(b=1))
    assert "no selection m" in error_of(lambda: scan.of("m"))
    assert "one number for a, not '10'" in error_of(lambda: scan.at(a="10"))
    assert "one number for a, not [10, 20]" in error_of(lambda: scan.at(a=[10, 20]))
    assert "no selection ['cuts']" in error_of(lambda: scan.of(["cuts"]))
    assert "named by one text" in error_of(lambda: scan.showing(["rate", "efficiency"]))
    assert "contours need a scan of two parameters" in error_of(lambda: scan.plot(contours="efficiency"))


def test_names_may_come_in_arrays(study):
    scan = study.scan(a=[10], figures=np.array(["rate", "efficiency"]), selection=np.array(["cuts", "cuts"]))
    assert scan.shown == ["rate", "efficiency"]


def test_a_menu_may_have_a_slash_in_its_name(study):
    menus = {"2024": {"paths": {"A": "x > a"}}, "2024/v1": {"paths": {"A": "met > a"}}}
    study = study.replace(menus=menus, optimize={"menu": "2024/v1", "subject_to": ["rate <= 50 kHz"]})
    whole = study.scan(a=[10, 20], selection="2024/v1")
    path = study.scan(a=[10, 20], selection="2024/v1/A")
    assert path["rate"].value.tolist() == whole["rate"].value.tolist()
    ax = whole.plot("rate", Figure().add_subplot())
    assert any(list(line.get_ydata()) == [50_000, 50_000] for line in ax.lines)


def test_a_menu_cannot_take_the_name_of_the_cuts(study):
    study = study.replace(cuts={"high": "x > a"}, menus={"cuts": {"paths": {"A": "met > a"}}})
    assert "Give this menu another name" in error_of(lambda: study.scan(a=[10, 20]))


def test_the_efficiency_of_a_signal_point_has_no_background_in_it():
    events = {"x": np.arange(100.0)}
    samples = {
        "pure": {"events": events, "role": "signal", "point": {"mass": 1}},
        "mixed": {"events": events, "is_signal": "x >= 50", "point": {"mass": 2}},
    }
    scan = Study({"samples": samples, "parameters": {"a": 1}, "cuts": {"cut": "x >= a"}}).scan(a=[50])
    (table,) = [table for table in summary_of(scan).tables if table.name == "scan_by_signal_point"]
    assert table.columns["Signal"] == ["pure"]
    assert "mixed" in table.notes[0]


def test_a_parameter_may_have_the_name_of_an_argument():
    study = Study({"samples": two_samples(50), "parameters": {"cache": 1}, "cuts": {"cut": "met > cache"}})
    assert study.scan({"cache": [0, 1000]})["efficiency"].value[1] == 0


def test_tables(study):
    scan = study.scan(a=[10, 20, 30], b=[0, 1])
    rate = scan["rate"][1, 1]
    frame = scan.to_pandas()
    assert frame.index.names == ["a", "b"]
    assert frame.loc[(20, 1), "rate_high"] == rate.high
    assert frame.loc[(30, 0), "efficiency_of_s"] == scan["efficiency"].value[2, 0]
    (table,) = scan.showing("rate").tables()
    assert table.csv().splitlines()[4] == f"20.0,1.0,{rate.value},{rate.low},{rate.high}"
    assert "kHz" in table.latex()
    assert "Scan of cuts over a and b" in repr(scan)
    assert "<table" in scan._repr_html_()

    both = study.replace(menus={"m": {"paths": {"A": "met > a"}}}).scan(a=[10, 20]).to_pandas()
    assert list(both.index) == [("cuts", 10), ("cuts", 20), ("m", 10), ("m", 20)]


@pytest.mark.slow
def test_a_line_and_a_map_with_rate_contours(study):
    line = study.scan(a=range(0, 100, 10))
    ax = line.plot("rate", Figure().add_subplot())
    assert ax.lines[0].get_ydata().tolist() == line["rate"].value.tolist()
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == line["rate"].high.max()

    scan = study.scan(a=range(0, 100, 10), b=[0, 0.5, 1, 1.5])
    ax = scan.plot(ax=Figure().add_subplot())
    mesh, _contours = ax.collections
    assert np.array_equal(mesh.get_array(), scan["efficiency"].value.T)
    assert "10 kHz" in [label.get_text() for label in ax.texts]
    assert len(scan.plot("rate", Figure().add_subplot(), contours=None).collections) == 1


@pytest.mark.slow
@pytest.mark.parametrize("values", [{"a": [10]}, {"a": [10], "b": [0, 1]}, {"a": [1e5, 2e5], "b": [0, 1]}])
def test_grids_with_one_value_or_nothing_that_passes_are_drawn(study, values, tmp_path):
    study.scan(values, figures="rate").save(tmp_path / "out")
    assert (tmp_path / "out" / "plots" / "scan_cuts_rate.png").exists()


def test_the_command_saves_what_python_gives(study, tmp_path):
    arguments = ["--vary", "a=10:30:10", "--vary", "b=0.1,0.5", "--set", "c=5", "--figure", "efficiency(b)"]
    printed = cli("scan", study.path, *arguments, "-o", tmp_path / "out", "--no-plots")
    assert "Efficiency of" in printed
    assert "Rate" not in printed
    expected = study.replace(parameters={"c": 5}).scan(a=[10, 20, 30], b=[0.1, 0.5])
    loaded = GridScan.load(tmp_path / "out")
    assert loaded.selections == expected.selections
    assert json.loads(loaded.to_json())["parameters"] == {"a": [10, 20, 30], "b": [0.1, 0.5]}
    assert len((tmp_path / "out" / "tables" / "scan.csv").read_text().splitlines()) == 7


@pytest.mark.slow
def test_report_draws_a_saved_scan(study, tmp_path):
    cli("scan", study.path, "--vary", "a", "-o", tmp_path / "out", "--no-plots")
    cli("report", tmp_path / "out")
    assert "Scan of cuts over a" in (tmp_path / "out" / "report.html").read_text()
    assert (tmp_path / "out" / "plots" / "scan_cuts_efficiency.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary a=1:5", "--vary takes NAME=MIN:MAX:STEP"),
        ("--vary a=", "--vary takes"),
        ("--vary a=1:5:0", "the step must be a positive number"),
        ("--vary a=5:1:1", "max is below min"),
        ("--vary a=0:inf:1", "more steps than the limit"),
        ("--vary a=1 --vary a=2", "twice"),
        ("--vary a=1,2 --set a=3", "--set a has no effect"),
    ],
)
def test_bad_options(study, arguments, message):
    assert message in error_of(lambda: cli("scan", study.path, *arguments.split()))
