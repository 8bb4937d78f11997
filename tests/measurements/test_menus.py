import awkward as ak
import numpy as np
import pytest
from helpers import error_of, two_samples, write

import triggerstudy
from triggerstudy import Study

SIZE, RATE = 400, 1000.0
RANDOM = np.random.default_rng(1)
FIRED = {
    name: RANDOM.random(SIZE) < chance
    for name, chance in {"a": 0.5, "b": 0.3, "c": 0.6, "d": 0.2, "e": 0.4, "l1": 0.7}.items()
}
WEIGHTS, PILE_UP = RANDOM.exponential(1, SIZE), RANDOM.integers(0, 30, SIZE)
PATHS = {
    "A": {"cut": "a", "prescale": 3, "seed": "L", "group": "g"},
    "B": {"cut": "b", "seed": "L"},
    "C": {"cut": "c", "prescale": "p", "group": "g"},
    "D": {"cut": "d"},
    "E": {"cut": "e", "prescale": 0},
}
STUDY = Study(
    {
        "samples": {
            "zb": {
                "role": "background",
                "events": ak.Array(FIRED | {"w": WEIGHTS, "pu": PILE_UP}),
                "weight": "w",
                "rate": "1 kHz",
            }
        },
        "parameters": {"p": 5},
        "menus": {
            "old": {
                "seeds": {"L": {"cut": "l1", "prescale": 2}},
                "paths": PATHS,
                "rate_vs": {"pu": {"x": "pu", "bins": [0, 10, 25]}},
            },
            "new": {"extends": "old", "parameters": {"p": 2}, "paths": {"D": None, "F": "a and e"}},
        },
    }
)


def test_rates_agree_with_prescales_drawn_event_by_event():
    def drawn(prescale):
        return np.random.default_rng(prescale).random((4000, SIZE)) < 1 / prescale

    def rate(accepted, among=slice(None)):
        return pytest.approx(RATE * np.average(np.mean(accepted, axis=0)[among], weights=WEIGHTS[among]), abs=0.7)

    seed = FIRED["l1"] & drawn(2)
    accepts = {
        "A": FIRED["a"] & seed & drawn(3),
        "B": FIRED["b"] & seed,
        "C": FIRED["c"] & drawn(5),
        "D": FIRED["d"] & drawn(1),
    }
    count, menu = np.sum(list(accepts.values()), axis=0), STUDY.run(chunk_size=150).menus["old"]
    assert menu.total.rate.value == rate(count > 0)
    for i, (name, accepted) in enumerate(accepts.items()):
        assert menu.paths[name].rate.value == rate(accepted)
        assert menu.paths[name].pure_rate.value == rate(accepted & (count == 1))
        assert list(menu.overlaps.both.value[i, :4]) == [rate(accepted & other) for other in accepts.values()]
    group = accepts["A"] | accepts["C"]
    assert menu.groups["g"].rate.value == rate(group)
    assert menu.groups["g"].pure_rate.value == rate(group & ~accepts["B"] & ~accepts["D"])
    assert menu.groups["g"].proportional_rate.value == pytest.approx(
        sum(menu.paths[name].proportional_rate.value for name in "AC")
    )
    assert sum(path.proportional_rate.value for path in menu.paths.values()) == pytest.approx(menu.total.rate.value)
    assert menu.rate_vs["pu"].total.value[0] == rate(count > 0, PILE_UP < 10)
    assert menu.rate_vs["pu"].paths["C"].value[1] == rate(accepts["C"], (PILE_UP >= 10) & (PILE_UP < 25))
    assert menu.paths["E"].rate.interval == (0, 0, 0) and menu.paths["E"].samples["zb"].passed == FIRED["e"].sum()
    assert menu.total.samples["zb"].passed == np.sum((FIRED["a"] | FIRED["b"]) & FIRED["l1"] | FIRED["c"] | FIRED["d"])


def test_many_paths_match_numpy():
    fired = np.random.default_rng(2).random((150, 2000)) < np.where(np.arange(2000) % 9, 0.01, 0.3)
    events = ak.Array({f"b{i}": bits for i, bits in enumerate(fired)})
    paths = {name: name for name in events.fields}
    menu = (
        Study(
            {
                "samples": {"b": {"role": "background", "events": events, "rate": "2 kHz"}},
                "menus": {"m": {"paths": paths}},
            }
        )
        .run()
        .menus["m"]
    )
    assert menu.overlaps.both.value == pytest.approx(fired.astype(int) @ fired.T)
    assert [path.pure_rate.value for path in menu.paths.values()] == pytest.approx(
        (fired & (fired.sum(axis=0) == 1)).sum(axis=1)
    )


def test_a_path_has_the_interval_of_the_same_cut_and_nothing_firing_gives_a_limit():
    paths = {
        "A": "met > 30",
        "Scaled": {"cut": "met > 10", "prescale": 10, "at": "rate <= 30 Hz"},
        "Never": "met > 1e6",
    }
    samples = two_samples(signal={"weight": "w"}, background={"rate": "1 kHz"})
    results = Study({"samples": samples, "cuts": {"c": "met > 30"}, "menus": {"m": {"paths": paths}}}).run()
    found = results.menus["m"].paths
    assert found["A"].efficiency.interval == pytest.approx(results.cuts["c"].alone.efficiency.interval)
    assert found["Never"].rate.interval == pytest.approx(
        (0, 0, 1000 * (1 - 0.158655254 ** (1 / 3000)))
    ) and "< 0.61 Hz" in repr(results)
    point, met = found["Scaled"].curve.working_points["rate <= 30 Hz"], samples["b"]["events"].met
    assert point.row.rate.value == pytest.approx(100 * ak.mean(met > point.threshold))
    assert point.row.rate.value <= 30 < 100 * ak.mean(met > point.threshold - 1)


def test_menus_of_one_run_compare_with_paired_errors():
    results = STUDY.run()
    difference, (old, new) = (
        results.compare("old", "new").differences["new"],
        (menu.total for menu in results.menus.values()),
    )
    assert (difference.added, difference.removed, difference.changed) == (["F"], ["D"], {"C": ["prescale: 5 → 2"]})
    change = difference.change
    assert change.paired and change.rate.value == pytest.approx(new.rate.value - old.rate.value)
    assert change.rate.value == pytest.approx(change.gained["rate"].value - change.lost["rate"].value)
    assert change.samples["zb"].lost == np.sum(FIRED["d"] & ~(FIRED["a"] & FIRED["e"]))
    assert "Did you mean old?" in error_of(lambda: results.compare("odl", "new"))


def test_a_small_change_has_a_small_error_unless_the_runs_are_separate():
    study = Study(
        {
            "samples": two_samples(),
            "parameters": {"t": 30},
            "define": {"hard": "met > t"},
            "menus": {"m": {"paths": {"A": "hard"}}},
        }
    )
    paired = study.replace(menus={"n": {"extends": "m", "parameters": {"t": 31}}}).run().compare().differences["n"]
    separate = triggerstudy.compare({"before": study.run(), "after": study.replace(parameters={"t": 31}).run()})
    unpaired = separate.differences["after"]
    assert paired.changed == unpaired.changed == {"A": ["parameter t: 30 → 31"]}
    a, b = paired.change.efficiency, unpaired.change.efficiency
    assert a.value == pytest.approx(b.value) and b.high - b.low > 4 * (a.high - a.low)
    assert not unpaired.change.paired and "unpaired" in repr(separate)


def test_disagreeing_events_are_listed(tmp_path):
    big = 2**63 + 5
    path = write(
        tmp_path / "a.root",
        run=[7, 7, 8],
        lumi=[1, 2, 3],
        event=np.array([1, big, 3], "uint64"),
        x=[9.0, 9, 0],
        HLT_X=[True, False, True],
    )
    study = Study({"samples": {"d": {"role": "data", "files": path}}, "menus": {"m": {"paths": {"X": "x > 5"}}}})
    columns = study.disagreements("m/X", "HLT_X", chunk_size=1).columns
    assert list(zip(*(columns[key] for key in ("run", "lumi block", "event", "passes only", "entry")))) == [
        (7, 2, big, "m/X", 1),
        (8, 3, 3, "HLT_X", 2),
    ]
    assert len(study.disagreements("m", "x > 1")) == 0


def test_the_numbers_of_disagreeing_events_are_printed_as_they_are_typed():
    events = ak.Array({"run": [325175], "event": [1234567890], "a": [True], "b": [False]})
    listed = Study({"samples": {"d": {"role": "data", "events": events}}}).disagreements("a", "b")
    assert "325175" in str(listed) and "1234567890" in str(listed)
    assert listed.to_pandas()["event"].tolist() == [1234567890]


def varied_menu():
    paths = {"met": "met > 30", "never": "met < 0"}
    variations = {"scale": {"up": {"define": {"met": "1.1 * met"}}}}
    return Study({"samples": two_samples(), "menus": {"m": {"paths": paths}}, "variations": variations}).run()


def test_a_change_between_runs_says_that_it_lacks_the_systematic_errors():
    results = varied_menu()
    assert "statistical alone" in triggerstudy.compare({"old": results, "new": results}).text()


@pytest.mark.slow
def test_no_systematic_bar_hides_the_arrow_of_a_limit():
    ax = varied_menu().menus["m"].plot("rates", x_log=True)
    bars = [bar for lines in ax.collections if lines.get_gid() == "systematic" for bar in lines.get_segments()]
    assert {round(bar[0, 1]) for bar in bars if len(bar) == 2} == {0}
