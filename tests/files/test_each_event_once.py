"""Files are known by what they are; friends hold the same events; a generator sum counts once."""

import shutil
import uuid

import fsspec
import numpy as np
import pytest
import uproot
from files.samples import data_study, values
from helpers import error_of, load, write

from triggerstudy import Study

pytestmark = pytest.mark.usefixtures("reader")


def write_trees(path, trees, **options):
    with uproot.recreate(path, **options) as file:
        for name, branches in trees.items():
            file.mktree(name, {branch: np.asarray(content) for branch, content in branches.items()})
    return str(path)


def totals(**samples):
    results = Study({"samples": samples, "cuts": {"all": "x > -1"}}).run()
    return {name: counts.total for name, counts in results.cuts["all"].alone.samples.items()}


def test_a_file_is_read_once_however_it_is_named(tmp_path):
    folder = tmp_path / "odd [name]: 1"
    folder.mkdir()
    write(folder / "a.root", x=[1.0])
    write(folder / "b.root", x=[2.0])
    (folder / "link.root").symlink_to("a.root")
    (folder / "inputs.txt").write_bytes(b"\xef\xbb\xbf# inputs\r\n\r\n  b.root  \r\n./a.root\r\n")
    assert load(folder, "samples: {s: {role: data, files: [inputs.txt, '*.root']}}").evaluate("x").tolist() == [2, 1]
    (folder / "inputs.txt").write_text("a.root\nc.root\n")
    assert "inputs.txt:2: no file matches c.root" in error_of(lambda: values(folder / "inputs.txt"))


def test_a_tree_is_read_once_with_or_without_its_name_or_cycle_and_through_a_copy_or_url(tmp_path):
    a = write(tmp_path / "a.root", x=[1.0, 2.0])
    b = write(tmp_path / "b.root", x=[3.0])
    copy = shutil.copy(a, tmp_path / "a (1).root")
    assert values([a, b, f"{a}:Events", f"{a}:/Events", f"{a}:Events;1", copy, f"file://{a}"]) == [1, 2, 3]


def test_a_copy_to_which_something_was_added_is_refused(tmp_path):
    original = write(tmp_path / "a.root", x=[1.0])
    with uproot.update(shutil.copy(original, tmp_path / "b.root")) as file:
        file["note"] = "checked" * 1000
    message = error_of(lambda: values(tmp_path / "*.root"))
    assert "a.root and" in message and "b.root hold the same tree" in message


def test_two_cycles_of_a_tree_are_refused(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", {"x": np.arange(2.0)})
        file.mktree("Events", {"x": np.arange(3.0)})
    assert "two cycles" in error_of(lambda: values([f"{tmp_path}/a.root:Events;1", f"{tmp_path}/a.root"]))


@pytest.mark.parametrize("shared_uuid", [0, 12345])
@pytest.mark.parametrize("compression", [None, uproot.ZLIB(1)], ids=repr)
def test_different_files_that_share_a_uuid_all_count(tmp_path, shared_uuid, compression):
    options = {"uuid_function": lambda: uuid.UUID(int=shared_uuid), "compression": compression}
    contents = {"a": np.zeros(500), "b": np.arange(500.0), "c": np.arange(500.0) == 250}
    for name, x in contents.items():
        write_trees(tmp_path / f"{name}.root", {"Events": {"x": x.astype(float)}}, **options)
    shutil.copy(tmp_path / "b.root", tmp_path / "d.root")
    assert values(tmp_path / "*.root") == np.concatenate(list(contents.values())).tolist()


def test_urls_that_differ_only_in_their_query_are_different_files(tmp_path):
    store = fsspec.filesystem("memory")
    urls = [f"memory://{tmp_path.name}/get?id={number}" for number in range(4)]
    for number, url in enumerate(urls):
        write(tmp_path / "a.root", x=[float(number)])
        store.pipe(url, (tmp_path / "a.root").read_bytes() if number < 2 else b"root, but no more")
    study = data_study(urls).replace(cuts={"one": "x == 1"})
    for _ in range(2):
        results = study.run(skip_bad_files=True, cache=tmp_path / "cache")
        counts = results.cuts["one"].alone.samples["s"]
        assert (counts.passed, counts.total, len(results.samples["s"].skipped)) == (1, 2, 2)
    assert "id=" not in results.to_json()


@pytest.fixture
def higgs_and_qcd(tmp_path, monkeypatch):
    write(tmp_path / "higgs.root", x=[5.0, 6.0], w=[1.0, 2.0])
    write(tmp_path / "qcd.root", x=[1.0, 2.0, 3.0], w=[1.0, 1.0, 1.0])
    shutil.copy(tmp_path / "higgs.root", tmp_path / "higgs.root.copy")
    (tmp_path / "all.txt").write_text("qcd.root\nhiggs.root\n")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("signal", "other"),
    [
        ({}, {"files": "*.root"}),
        ({"weight": "w"}, {"files": "*.root"}),
        ({"where": "x > 5"}, {"files": "*.root"}),
        ({"where": "x > 5"}, {"files": "*.root", "where": "x > 5"}),
        ({}, {"files": "*.root", "rate": "1 kHz"}),
        ({}, {"files": "higgs.root:Events"}),
        ({}, {"files": ["qcd.root", "higgs.root.copy"]}),
        ({"weight": "w"}, {"files": "higgs.root.copy"}),
        ({"weight": "w"}, {"files": "all.txt"}),
        ({}, {"files": "*.root", "role": "signal"}),
    ],
    ids=str,
)
def test_a_file_in_two_samples_by_accident_is_refused(higgs_and_qcd, signal, other):
    message = error_of(
        lambda: totals(s={"role": "signal", "files": "higgs.root", **signal}, b={"role": "background", **other})
    )
    assert "higgs.root" in message and "in the sample b and also in s" in message


@pytest.mark.parametrize(
    ("signal", "other", "expected"),
    [
        ({"where": "x > 5"}, {"files": "*.root", "where": "x <= 5"}, [1, 4]),
        ({"only": "x > 5"}, {"files": "*.root", "only": "x <= 5"}, [1, 4]),
        ({"where": "x > 5"}, {"files": "higgs.root"}, [1, 2]),
        ({}, {"files": "hig*.root", "role": "signal", "weight": "w"}, [2, 2]),
        ({}, {"files": ["higgs.root", "qcd.root"], "role": "signal", "define": {"x": "1.1 * x"}}, [2, 5]),
        ({}, {"files": "higgs.root", "rate": "1 kHz"}, [2, 2]),
        ({}, {"files": "*.root", "role": "data"}, [2, 5]),
    ],
    ids=str,
)
def test_samples_may_share_a_file_on_purpose(higgs_and_qcd, signal, other, expected):
    found = totals(s={"role": "signal", "files": "higgs.root", **signal}, b={"role": "background", **other})
    assert list(found.values()) == expected


def two_channels(path):
    trees = {"mu": {"x": np.ones(10)}, "el": {"x": np.ones(30)}, "Runs": {"genEventCount": [80]}}
    return write_trees(path, trees)


def yield_study(files):
    sample = {"role": "signal", "files": files, "cross_section": "1 pb"}
    return Study({"luminosity": "1000 /pb", "samples": {"s": sample}, "cuts": {"all": "x > 0"}})


def test_a_files_generator_sum_counts_once_however_many_of_its_trees_are_listed(tmp_path):
    a = two_channels(tmp_path / "a.root")
    b = two_channels(tmp_path / "b.root")
    copy = shutil.copy(a, tmp_path / "copy.root")
    # 40 of 80 generated events, and 50 of 160, of 1000 that are expected.
    assert yield_study([f"{a}:mu", f"{copy}:el"]).run().samples["s"].total == pytest.approx(500)
    assert yield_study([f"{a}:mu", f"{a}:el", f"{b}:mu"]).run().samples["s"].total == pytest.approx(312.5)


def test_a_generator_sum_cannot_stand_for_a_tree_that_was_skipped(tmp_path):
    path = tmp_path / "a.root"
    two_channels(path)
    content = bytearray(path.read_bytes())
    branch = uproot.open(path)["el/x"]
    end = branch.member("fBasketSeek")[0] + branch.member("fBasketBytes")[0]
    content[end - 10 : end] = bytes(10)
    path.write_bytes(content)
    study = yield_study([f"{path}:mu", f"{path}:el"])
    assert "a.root also covers a tree that was skipped" in error_of(lambda: study.run(skip_bad_files=True))


def test_a_friend_must_have_as_many_entries(tmp_path):
    trees = {"Events": {"x": [1.0, 2]}, "emu/Tree": {"x": [5.0, 7]}, "short": {"x": [1.0]}}
    path = write_trees(tmp_path / "a.root", trees)
    assert values(path, "emu.x - x", friends={"emu": "emu/Tree"}) == [4, 5]
    assert "has 1 entries" in error_of(lambda: values(path, friends={"f": "short"}))


@pytest.mark.parametrize("name", ["event", "eventNumber", "run", "luminosityBlock"])
def test_a_friend_must_have_the_same_event_numbers(tmp_path, name):
    numbers = np.array([1, 2, 2**32 + 3, 2**31 + 4])
    trees = {
        "Events": {name: numbers, "x": [1.0, 2, 3, 4]},
        "narrow": {name: numbers.astype("int32"), "y": [5.0, 6, 7, 8]},
        "swapped": {name: numbers[[0, 2, 1, 3]], "y": [5.0, 7, 6, 8]},
    }
    path = write_trees(tmp_path / "a.root", trees)
    assert values(path, "f.y - x", friends={"f": "narrow"}) == [4, 4, 4, 4]
    message = error_of(lambda: values(path, "f.y - x", friends={"f": "swapped"}))
    assert "entry 1 of" in message and f"{name} is 2 but f.{name} is {2**32 + 3}" in message


def test_a_luminosity_is_not_taken_for_a_friends_lumi_block(tmp_path):
    path = write_trees(tmp_path / "a.root", {"Events": {"lumi": [0.5, 0.4]}, "info": {"lumi": [7, 8]}})
    assert values(path, "f.lumi", friends={"f": "info"}) == [7, 8]


def test_friends_are_checked_against_each_other_where_their_tree_has_no_event_numbers(tmp_path):
    trees = {"Events": {"x": [1.0, 2]}, "a": {"event": [1, 2]}, "b": {"Event": [2, 1]}}
    path = write_trees(tmp_path / "a.root", trees)
    assert "a.event is 1 but b.Event is 2" in error_of(lambda: values(path, friends={"a": "a", "b": "b"}))
