"""Files of every layout, and damaged ones, under both readers."""

import itertools
import shutil
import uuid

import awkward as ak
import numpy as np
import pytest
import uproot
from files.samples import CODECS, PUBLIC, column_names, columns_in, nested, values
from helpers import SHARED, assert_same, error_of, lists, load, needs_shared, random_events, write

import triggerstudy
from triggerstudy import Study
from triggerstudy.files.headers import read_header, trees_in
from triggerstudy.files.ranges import Span
from triggerstudy.files.sources import Source, split_tree

pytestmark = pytest.mark.usefixtures("reader")

WORK = {
    "cuts": {
        "jets": "count(Jet.pt > 20) >= 2",
        "x": "x > 0.5",
        "pair": "any(mass(a, b) > 30 for a in Mu for b in Jet[good])",
    },
    "menus": {"m": {"paths": {"A": "met > 40", "B": {"cut": "any(Mu.pt > 15)", "prescale": 3}}}},
    "turn_ons": {"t": {"for": "j in Jet", "x": "j.pt", "pass": "j.good", "bins": [0, 10, 30, 500]}},
}


def study(files, **sample):
    return Study({"samples": {"s": {"role": "signal", "files": files, "weight": "w", **sample}}, **WORK})


@pytest.mark.slow
@pytest.mark.parametrize("codec", CODECS, ids=repr)
def test_results_depend_on_no_layout_chunking_or_file_order(tmp_path, codec):
    events = ak.Array(random_events(1, 3000))
    parts = [events[:1700], events[1700:1701], events[1701:]]
    files = [
        write(tmp_path / f"{i}.root", 400, compression=codec, **{f: part[f] for f in part.fields})
        for i, part in enumerate(parts)
    ]
    with uproot.recreate(tmp_path / "rntuple.root", compression=codec) as file:
        file["Events"] = {name: events[name] for name in events.fields}
    expected = study(events).run()
    assert_same(study(files).run(), expected)
    assert_same(study(files[::-1]).run(chunk_size=97, workers=3), expected)
    assert_same(study(tmp_path / "rntuple.root").run(chunk_size=1000, workers=1), expected)


@pytest.mark.parametrize("codec", [*CODECS[:2], pytest.param(CODECS[2], marks=pytest.mark.slow), *CODECS[3:]], ids=repr)
def test_any_range_of_large_baskets_is_read_right(tmp_path, codec):
    events = random_events(2, 90_000)
    source = Source(write(tmp_path / "a.root", 40_000, compression=codec, Mu=events["Mu"][["pt"]], x=events["x"]))
    for start, stop in [(0, 90_000), (39_999, 40_001), (50_000, 50_010), (70_000, 80_000)]:
        columns = columns_in(source, ["Mu_pt", "x"], Span(start, stop))
        found = ak.unflatten(columns["Mu_pt"].values, np.diff(columns["Mu_pt"].offsets))
        assert ak.array_equal(found, events["Mu"].pt[start:stop])
        np.testing.assert_array_equal(columns["x"].values, events["x"][start:stop])


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.name)
def test_every_usable_branch_of_a_public_file_is_what_uproot_reads(path):
    for name in trees_in(Source(str(path)))[:4]:
        source = Source(str(path), name)
        header = read_header(source)
        if not header.entries:
            continue
        tree = uproot.open(path)[name]
        # Of two branches with one name, the first is meant.
        stored = dict(reversed(tree.items())) if isinstance(tree, uproot.TTree) else tree
        usable = [branch for branch in header.schema.branches if branch.dtype]
        branches = usable[:: len(usable) // 150 + 1]
        columns = columns_in(source, column_names(branches), Span(0, header.entries))
        for branch in branches:
            if is_packed(stored[branch.path]):
                continue  # uproot misreads these; test_written_by_root.py compares them with ROOT
            expected = stored[branch.path].array()
            for field in branch.leaf:
                expected = expected[field]
            if branch.lists:
                expected = ak.fill_none(expected, [], axis=0)
            assert plain(nested(columns, branch), branch) == plain(expected, branch), branch.name


def plain(array, branch):
    """NaN is made equal to itself."""
    return (array if branch.dtype == "text" else ak.nan_to_num(array)).tolist()


def is_packed(stored):
    return isinstance(stored, uproot.TBranch) and stored.member("fLeaves")[0].classname in ("TLeafD32", "TLeafF16")


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.name)
@pytest.mark.parametrize("reader", ["fast"], indirect=True)  # the test above compares the readers
def test_inspect_and_init_work_on_every_public_file(path, tmp_path):
    contents = triggerstudy.inspect(path)
    tree = max(contents.trees, key=lambda tree: tree.branches)
    assert tree.name in repr(contents) and tree.groups
    background = shutil.copyfile(path, tmp_path / "background.root")
    with background.open("r+b") as file:  # another UUID makes it another file
        file.seek(file.read(100).index(uproot.open(path).file.uuid.bytes, 47))
        file.write(uuid.uuid4().bytes)
    text = triggerstudy.starter_study([f"{path}:{tree.name}"], [f"{background}:{tree.name}"], folder=tmp_path)
    results = load(tmp_path, text).run()
    events = tree.entries
    event_id = results.definition["samples"]["signal"].get("event_id")
    if event_id:  # its entries are candidates
        columns = uproot.open(path)[tree.name].arrays(event_id, library="np")
        events = len(list(itertools.groupby(zip(*columns.values()))))
    assert results.cuts.selection.samples["signal"].total == events


@needs_shared
@pytest.mark.slow
def test_public_layouts():
    def first(file, expression, **sample):
        return values(f"{SHARED}/data/{file}", expression, **sample)[0]

    delphes = uproot.open(SHARED / "data/skhep-testdata/uproot-issue513.root")["Delphes"]
    assert first("skhep-testdata/uproot-issue513.root", "count(Jet)") == delphes["Jet_size"].array()[0]
    friends = {"emu": "l1UpgradeEmuTree/L1UpgradeTree", "ev": "l1EventTree/L1EventTree"}
    l1 = "cms-l1ntuple/L1Ntuple.root:l1UpgradeTree/L1UpgradeTree"
    assert first(l1, "ev.run + count(emu.jetEt) - emu.nJets", friends=friends) == 320040
    assert (
        "triggerMap" in (message := error_of(lambda: first("skhep-testdata/uproot-issue243.root", "triggerMap")))
        and "std::map" in message
    )


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "branch", "words"),
    [
        ("layouts/alice_reduced_dst.root", "fTracks.fMCFlags", "with 0 entries in a tree of 98"),
        ("layouts/cms_hiforest_2010.root:hltanalysis/HltTree", "HLT_HIJet35U_Core", "entries in a tree of"),
        ("skhep-testdata/uproot-issue513.root", "Jet.Constituents", "TRefArray"),
    ],
)
def test_public_branches_that_are_refused_by_name(file, branch, words):
    source = Source(*split_tree(f"{SHARED}/data/{file}"))
    found = next(each for each in read_header(source).schema.branches if each.name.endswith(branch))
    assert found.dtype is None and words in found.typename


def test_split_names_with_nested_fields_and_fixed_arrays(tmp_path):
    # As EDM4hep and PHYSLITE name their branches.
    branches = {"Particles.momentum.x": lists([[3, 1], [2]]), "Particles.PDG": lists([[13, 11], [13]], "int32")}
    path = write(tmp_path / "a.root", **branches, cov=np.arange(6.0).reshape(2, 3))
    assert values(path, "Particles[PDG == 13 and momentum.x > 2].momentum.x") == [[3], []]
    assert values(path, "cov[2] + sum(cov)") == [5, 17]


def test_files_may_differ_in_a_branchs_presence_and_type(tmp_path):
    files = [
        write(
            tmp_path / "new.root",
            x=np.array([2.4], "float32"),
            bit=[True],
            Mu=ak.zip({"pt": lists([[1, 2]]), "id": lists([[0, 1]], "int8")}),
        ),
        write(tmp_path / "old.root", x=np.array([3], "int16"), Mu=ak.zip({"pt": lists([[5, 6]])})),
    ]
    assert values(files, "x > 2.4") == [False, True]
    assert values(files, "bit + count(Mu[id > 0]) + count(Mu.id)", defaults={"bit": False, "Mu_id": 1}) == [4, 4]
    assert "old.root" in (message := error_of(lambda: values(files, "bit"))) and "defaults" in message


def test_files_without_entries_or_a_tree_count_as_empty(tmp_path):
    with uproot.recreate(tmp_path / "treeless.root") as file:
        file["note"] = "nothing passed"
    write(tmp_path / "empty.root", y=np.zeros(0))
    write(tmp_path / "whole.root", x=[1.0, 2.0])
    results = load(tmp_path, "samples: {s: {role: signal, files: '*.root', tree: Events}}\ncuts: {c: x > 1}").run()
    assert results.cuts["c"].alone.samples["s"].total == 2 and "no tree of events in" in results.notes[0]
    assert "none of this sample's files" in error_of(lambda: values(tmp_path / "treeless.root"))
    assert "Did you mean Events?" in error_of(lambda: values(tmp_path / "whole.root", tree="Evnets"))


@pytest.mark.parametrize("names", [("run", "luminosityBlock"), ("runNumber", "lumiBlock"), ("Run", "LS")])
def test_a_lumi_mask_holds_both_ends_of_its_ranges(tmp_path, names):
    numbers = [[1, 1, 1, 1, 1, 2, 3], [4, 5, 7, 8, 20, 5, 5]]
    path = write(
        tmp_path / "a.root", x=np.arange(7), **{name: np.array(v, "uint32") for name, v in zip(names, numbers)}
    )
    (tmp_path / "mask.json").write_text('{"3":[],\r\n\t"1":[[20, "20"], [6, 7], [5, 6],],\n}')
    assert values(path, lumi_mask=tmp_path / "mask.json") == [1, 2, 4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"1": [[1, 2]],\n"1": []}', "mask.json:3"),
        ('{"1": [[1, 2]', "mask.json:1: not valid JSON"),
        ('{\n"1": [[2, 1]]}', "mask.json:2: 1: expected"),
        ("[]", "lists runs"),
        ("[" * 10**5, "limit"),
    ],
    ids=range(5),
)
def test_a_bad_lumi_mask_is_refused(tmp_path, text, words):
    (tmp_path / "mask.json").write_text(text)
    assert words in error_of(
        lambda: values(write(tmp_path / "a.root", x=[1], run=[1], lumi=[1]), lumi_mask=tmp_path / "mask.json")
    )


def damaged_copy(path, position):
    target = shutil.copy(path, path.with_name("damaged.root"))
    with target.open("r+b") as file:
        file.seek(position)
        file.write(bytes(range(7, 47)))
    return target


@pytest.mark.parametrize("codec", [CODECS[0], *CODECS[2:4]], ids=repr)
def test_damage_to_a_basket_stops_the_run_with_the_files_name(tmp_path, codec):
    write(path := tmp_path / "a.root", compression=codec, **random_events(1, 5000))
    branch = uproot.open(path)["Events"]["Jet_pt"]
    for fraction in (0, 0.1, 0.3):
        target = damaged_copy(path, branch.member("fBasketSeek")[0] + int(fraction * branch.member("fBasketBytes")[0]))
        assert "cannot read" in (message := error_of(study(target).run)) and "damaged.root" in message


def test_skipped_files_are_listed_and_left_out_of_the_normalisation(tmp_path):
    events = random_events(1, 2000) | {"w": np.ones(2000)}
    write(good := tmp_path / "good.root", 500, runs={"genEventCount": [4000]}, **events)
    (tmp_path / "cut.root").write_bytes(good.read_bytes()[:-2000])
    (tmp_path / "zero.root").touch()
    damaged_copy(good, uproot.open(good)["Events"]["Jet_pt"].member("fBasketSeek")[2] + 200)
    sample = {"role": "signal", "files": tmp_path / "*.root", "cross_section": "1 pb"}
    all_files = Study({"luminosity": "1 /fb", "samples": {"s": sample}, **WORK})
    assert "cut.root: it is truncated" in error_of(all_files.run)
    results = all_files.run(skip_bad_files=True, chunk_size=500)
    assert_same(results, all_files.replace(samples={"s": {"files": good}}).run())
    assert results.samples["s"].total == 500 and len(results.samples["s"].skipped) == len(results.notes) == 3
    assert "sum_of_weights" in error_of(
        lambda: all_files.replace(samples={"s": {"sum_of_weights": 1}}).run(skip_bad_files=True)
    )


def test_rntuple_clusters_records_and_optional_values(tmp_path):
    events = ak.Array([{"Mu": [{"p": {"x": 1.0 * i}, "q": -i}] * (i % 3), "o": i % 2 or None} for i in range(9)])
    with uproot.recreate(tmp_path / "a.root") as file:
        file["Events"] = events[:4]
        file["Events"].extend(events[4:])
    assert values(tmp_path / "a.root", "Mu.p.x - 2 * Mu.q") == (events.Mu.p.x * 3).tolist()
    assert values(tmp_path / "a.root", "o > 0") == [bool(i % 2) for i in range(9)]


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "cut", "branch", "expected"),
    [
        (
            "layouts/km3net_orca6_dst.root:E",
            "trks[0].fitinf[0] < 0.01",
            "trks.fitinf",
            lambda a: ak.any(ak.flatten(a[:, :1, :1], axis=2) < 0.01, axis=1),
        ),
        (
            "layouts/alice_reduced_dst.root",
            "count(t.fP[0] > 1 for t in fTracks) > 3",
            "fTracks.fP[3]",
            lambda a: ak.sum(a[:, :, 0] > 1, axis=1) > 3,
        ),
        (
            "coffea/PHYSLITE_example.root",
            "any(j.NumTrkPt500[0] > 15 for j in AnalysisJetsAuxDyn)",
            "AnalysisJetsAuxDyn.NumTrkPt500",
            lambda a: ak.any(a[:, :, 0] > 15, axis=1),
        ),
        ("skhep-testdata/uproot-Zmumu-zstd.root", 'Type == "GT"', "Type", lambda a: a == "GT"),
        (
            "lhcb-tistos/sample.root:TupleB0/DecayTree",
            "Y_ENDVERTEX_COV_[2][2] > 0.05",
            "Y_ENDVERTEX_COV_",
            lambda a: a[:, 2, 2] > 0.05,
        ),
    ],
)
def test_natural_cuts_on_public_files_agree_with_awkward(file, cut, branch, expected):
    source = Source(*split_tree(f"{SHARED}/data/{file}"))
    tree = uproot.open(source.location)[read_header(source).tree]
    passes = values(f"{SHARED}/data/{file}", cut)
    assert passes == expected(tree[branch].array()).tolist() and 0 < sum(passes) < len(passes)
