"""Friends in other files, and patterns over the trees of a file."""

import numpy as np
import pytest
import uproot
from files.samples import data_study, values
from helpers import error_of, lists, write

from triggerstudy import Study
from triggerstudy.files.headers import read_header
from triggerstudy.files.layouts import read_layout
from triggerstudy.files.ranges import portions
from triggerstudy.files.sources import Friend, Source

pytestmark = pytest.mark.usefixtures("reader")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part in (1, 2):
        events = np.arange(5) + 10 * part
        write(f"events{part}.root", 2, event=events, x=events * 1.0)
        write(f"scores{part}.root", 3, tree="ml", event=events, y=events * 3.0, hits=lists([[part]] * 5))
    return tmp_path


@pytest.mark.parametrize("friend", ["scores*.root", "scores*.root:ml", ["scores1.root", "scores2.root:ml"], "ml.txt"])
def test_each_file_has_the_friend_at_its_place(folder, friend):
    (folder / "ml.txt").write_text("scores1.root\nscores2.root\n")
    found = values("events*.root", "ml.y - 3 * x + ml.hits[0]", friends={"ml": friend})
    assert found == [1] * 5 + [2] * 5


@pytest.mark.parametrize(
    ("friend", "words"),
    [
        ("scores1.root", "The sample has 2, and ml has 1"),
        (["scores2.root", "scores1.root"], "scores2.root, event is 10 but ml.event is 20"),
        (["scores1.root", "scores1.root"], "Each needs its own"),
        (["scores1.root", "short.root"], "short.root:Events has 1 entries"),
        (["scores1.root", "scores2.root:lm"], "scores2.root has no tree lm. Did you mean ml?"),
        (["scores1.root", "empty.root"], "empty.root: it is empty"),
        (["scores1.root", "scores3.root"], "no file matches scores3.root"),
        (["ml", "other"], "one tree, or a list of files"),
        ([], "one tree, or a list of files"),
    ],
)
def test_a_friend_that_does_not_fit_is_refused(folder, friend, words):
    write("short.root", y=[1.0])
    (folder / "empty.root").touch()
    assert words in error_of(lambda: values("events*.root", friends={"ml": friend}))


def test_a_file_is_skipped_with_its_bad_friend(folder):
    (folder / "scores2.root").write_text("lost")
    study = data_study("events*.root", friends={"ml": "scores*.root"}).replace(cuts={"c": "ml.y > 0"})
    record = study.run(skip_bad_files=True).samples["s"]
    assert record.events == 5 and "scores2.root: it is not a ROOT file" in record.skipped[str(folder / "events2.root")]


@pytest.mark.parametrize("cache", ["cache", None])
def test_a_rewritten_friend_is_never_served_from_a_cache(folder, cache):
    sample = {"role": "data", "files": "events1.root", "friends": {"ml": "scores1.root"}}
    study = Study({"samples": {"s": sample}}, memory_mb=10)
    assert study.evaluate("ml.y", cache=cache)[0] == 30
    write("scores1.root", tree="ml", y=np.ones(5))
    assert study.evaluate("ml.y", cache=cache)[0] == 1


def test_a_friend_that_changes_during_a_run_is_caught(folder):
    source = Source("events1.root", friends=(Friend("ml", Source("scores1.root")),))
    header = read_header(source)
    (portion,) = portions(source, header, read_layout(source, header, ("ml.y",)), 100)
    write("scores1.root", tree="ml", y=np.ones(5))
    assert "scores1.root: it changed while it was being read" in error_of(portion.range.read)


@pytest.fixture
def tables(folder):
    with uproot.recreate("tables.root") as file, uproot.recreate("more.root") as more:
        for number in (2, 1, 3):
            x = np.full(number, float(number))
            file.mktree(f"DF_{number}/collision", {"x": x})
            file.mktree(f"DF_{number}/extra", {"y": 10 * x})
            more.mktree(f"DF_{number}/score", {"y": 10 * x})
            more.mktree(f"score_{number}", {"y": 10 * x})
        file.mktree("DF_1/inner/collision", {"x": np.zeros(1)})
        file.mktree("extra", {"y": np.zeros(1)})


def test_a_pattern_gives_each_tree_once(tables):
    expected = [1, 2, 2, 3, 3, 3]
    assert values("tables.root:DF_*/collision") == values("tables.root", tree="*/coll*") == expected
    assert values(["tables.root:DF_*/collision", "tables.root:DF_2/collision"]) == expected


@pytest.mark.parametrize("friend", ["extra", "DF_*/extra", "more.root:score", "more.root:score_*"])
def test_friends_follow_the_directory_of_their_tree(tables, friend):
    assert values("tables.root:DF_*/collision", "f.y / x", friends={"f": friend}) == [10] * 6


def test_errors_offer_patterns(tables):
    assert "Did you mean DF_*/collision?" in error_of(lambda: values("tables.root:DF_*/colision"))
    assert "Did you mean DF_*/collision?" in error_of(lambda: values("tables.root:collision"))
    assert "has no tree extra/y" in error_of(lambda: values("tables.root:extra/y"))
    assert "several trees: DF_*/collision, DF_*/extra, " in error_of(lambda: values("tables.root"))
    assert "more wildcards" in error_of(lambda: values("tables.root:DF_*/collision", friends={"f": "*/ex*"}))


def test_a_bad_file_with_a_pattern_can_be_skipped(tables, folder):
    (folder / "bad.root").touch()
    study = data_study(["bad.root", "tables.root"], tree="DF_*/collision")
    assert "bad.root: it is empty" in error_of(lambda: study.evaluate("x"))
    assert len(study.evaluate("x", skip_bad_files=True)) == 6
