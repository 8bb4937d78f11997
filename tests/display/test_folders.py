"""No file in an output folder is lost: neither the user's, nor that of another kind of result."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import error_of, load, random_events, two_samples, write
from PIL import Image

import triggerstudy
from triggerstudy import Optimization, Results, Study
from triggerstudy.display import outputs
from triggerstudy.display.staging import staged

STUDY = """
samples:
  s: {role: signal, files: s.root}
  b: {role: background, files: b.root}
parameters: {low: {value: 20, min: 0, max: 40, step: 10}}
cuts: {c: met > low}
optimize: {maximize: f1}
"""


@pytest.fixture(autouse=True)
def stand_in_plots(monkeypatch):
    """Only the files matter here, and real plots are slow."""

    def render_all(jobs):
        for result, kind, stem in jobs:
            Image.new("RGB", (1, 1)).save(stem.with_suffix(".png"))
            stem.with_suffix(".pdf").write_text(f"{kind} of {type(result).__name__}")

    monkeypatch.setattr(outputs, "render_all", render_all)


def run(cut="met > 9", name="c"):
    menus = {"a": {"paths": {"p": cut}}, "b": {"paths": {"p": "x > 1"}}}
    return Study({"samples": two_samples(50), "cuts": {name: cut}, "menus": menus}).run()


@pytest.fixture(scope="module")
def results():
    return run()


@pytest.fixture(scope="module")
def other_results():
    return run("met > 30", name="other")


@pytest.fixture(scope="module")
def optimization(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write(folder / "s.root", met=random_events(1, 400, 2)["met"])
    write(folder / "b.root", met=random_events(2, 400)["met"])
    return load(folder, STUDY).optimize()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(path, text="mine"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def keep_names_only(folder, kind):
    """Makes the manifest what versions without checksums wrote."""
    manifest = folder / f".triggerstudy-{kind}"
    manifest.write_text(json.dumps([name for name in json.loads(manifest.read_text()) if not name.endswith(".yaml")]))


@pytest.mark.parametrize("name", ["results.json", "report.html", "tables/samples.csv", "plots/cutflow.png"])
@pytest.mark.parametrize("is_edited_output", [False, True])
def test_a_users_file_is_never_overwritten(results, other_results, tmp_path, name, is_edited_output):
    if is_edited_output:
        other_results.save(tmp_path)
    put(tmp_path / name)
    before = contents(tmp_path)
    message = error_of(lambda: results.save(tmp_path))
    assert str(tmp_path / name) in message
    assert ("has been edited" in message) == is_edited_output
    assert contents(tmp_path) == before


def test_a_link_or_a_folder_in_the_way_is_the_users_too(results, tmp_path):
    (tmp_path / "results.json").symlink_to("nowhere")
    (tmp_path / "report.html").mkdir()
    message = error_of(lambda: results.save(tmp_path))
    assert "results.json" in message and "report.html" in message
    assert (tmp_path / "results.json").is_symlink()


def test_stale_outputs_go_unless_they_were_edited(results, other_results, tmp_path):
    results.save(tmp_path)
    put(tmp_path / "tables/curve_c.csv")
    put(tmp_path / "plots/mine.png")
    for _ in range(2):
        other_results.save(tmp_path, plots=False)
        curves = sorted(path.name for path in tmp_path.glob("tables/curve_*"))
        assert curves == ["curve_c.csv", "curve_other.csv"]
        assert [path.name for path in (*tmp_path.glob("plots/*"), *tmp_path.glob("*.html"))] == ["mine.png"]


def test_a_manifest_cannot_point_outside_its_folder(results, tmp_path):
    put(tmp_path / "precious.txt")
    put(tmp_path / "out/.triggerstudy-results", json.dumps(["../precious.txt", str(tmp_path / "precious.txt")]))
    results.save(tmp_path / "out", plots=False)
    assert (tmp_path / "precious.txt").exists()


def test_the_folder_can_be_checked_before_a_run(results, tmp_path):
    outputs.check_folder(tmp_path / "new/folder", "results")
    assert not list(tmp_path.iterdir())
    results.save(tmp_path)
    outputs.check_folder(tmp_path, "results")
    put(tmp_path / "plots/cutflow.png")
    assert "cutflow.png" in error_of(lambda: outputs.check_folder(tmp_path, "results"))
    outputs.check_folder(tmp_path, "results", plots=False)
    outputs.check_folder(tmp_path, "optimization")
    for name in ("optimization.json", "disagreements.csv"):
        put(tmp_path / name)
        assert name in error_of(lambda name=name: outputs.check_folder(tmp_path, name.split(".")[0]))
    assert "is a file" in error_of(lambda: outputs.check_folder(tmp_path / "results.json/out", "results"))


def test_kinds_of_result_share_a_folder(results, optimization, tmp_path):
    kinds = {"results": results, "optimization": optimization, "comparison": results.compare()}
    expected = {}
    pages = []
    for result in kinds.values():
        pages.append(result.save(tmp_path).name)
        assert expected.items() <= contents(tmp_path).items()
        expected = contents(tmp_path)
    assert pages == ["report.html", "optimization-report.html", "comparison-report.html"]
    assert {"tables/samples.csv", "optimization-tables/samples.csv"} <= expected.keys()
    assert [result.save(tmp_path).name for result in kinds.values()] == pages
    assert contents(tmp_path) == expected
    optimization.save(tmp_path, plots=False)
    assert {name.split("/")[0] for name in expected.keys() - contents(tmp_path).keys()} == {
        "optimization-report.html",
        "optimization-plots",
    }


def test_an_edited_optimized_study_is_kept_and_the_new_one_goes_beside_it(optimization, tmp_path):
    for _ in range(2):
        optimization.save(tmp_path, plots=False)
        assert [path.name for path in tmp_path.glob("*.yaml")] == ["optimized.yaml"]
    written = (tmp_path / "optimized.yaml").read_text()
    put(tmp_path / "optimized.yaml")
    for _ in range(2):
        optimization.save(tmp_path, plots=False)
        assert optimization.study_path(tmp_path) == tmp_path / "optimized-2.yaml"
    Optimization.load(tmp_path).save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.glob("*.yaml")} == {
        "optimized.yaml": "mine",
        "optimized-2.yaml": written,
    }


def test_a_folder_without_checksums_can_be_written_again(results, other_results, tmp_path):
    results.save(tmp_path)
    keep_names_only(tmp_path, "results")
    edited = tmp_path / "tables/samples.tex"
    put(edited)
    next_day = edited.stat().st_mtime + 24 * 3600
    os.utime(edited, (next_day, next_day))
    assert "samples.tex" in error_of(lambda: other_results.save(tmp_path))
    edited.unlink()
    other_results.save(tmp_path)
    assert list(Results.load(tmp_path).cuts) == ["other"]
    assert not (tmp_path / "tables/curve_c.csv").exists()


def test_saved_results_are_drawn_again_in_place(results, other_results, tmp_path):
    results.save(tmp_path / "whole", plots=False)
    shutil.copytree(tmp_path / "whole", tmp_path / "copy", copy_function=shutil.copy)
    reformatted = json.dumps(json.loads(results.to_json()), indent=1)
    put(tmp_path / "lone/results.json", reformatted)
    for folder in (tmp_path / "whole", tmp_path / "copy", tmp_path / "lone", tmp_path / "lone"):
        assert Results.load(folder).save(folder) == folder / "report.html"
    assert (tmp_path / "lone/results.json").read_text() == reformatted
    assert "results.json" in error_of(lambda: other_results.save(tmp_path / "lone"))


def test_a_list_of_events_spares_the_users_file(tmp_path):
    events = Study({"samples": two_samples(50)}).disagreements("met > 9", "met > 20")
    assert events.save(tmp_path).read_text().count("\n") == len(events) + 1
    put(tmp_path / "disagreements.csv")
    assert "disagreements.csv" in error_of(lambda: events.save(tmp_path))


@pytest.mark.slow
def test_the_demo_spares_the_users_files(tmp_path):
    triggerstudy.make_demo(tmp_path, scale=0.001)
    put(tmp_path / "demo.yaml")
    triggerstudy.make_demo(tmp_path, scale=0.002)
    put(tmp_path / "toy_top_pairs.root")
    before = contents(tmp_path)
    assert "toy_top_pairs.root" in error_of(lambda: triggerstudy.make_demo(tmp_path, scale=0.001))
    assert contents(tmp_path) == before and before["demo.yaml"] == b"mine"


def test_ctrl_c_leaves_no_hidden_folder_though_a_worker_is_still_writing(results, tmp_path, monkeypatch):
    stems = []
    remove_folder = os.rmdir

    def interrupted(jobs):
        stems.append(jobs[0][2])
        raise KeyboardInterrupt

    def after_a_late_plot(path, **keywords):
        if stems and str(path).endswith("plots"):
            stems.pop().with_suffix(".png").write_text("late")
        remove_folder(path, **keywords)

    monkeypatch.setattr(outputs, "render_all", interrupted)
    monkeypatch.setattr(os, "rmdir", after_a_late_plot)
    with pytest.raises(KeyboardInterrupt):
        results.save(tmp_path)
    assert not stems and not list(tmp_path.iterdir())


DIES_WHILE_WRITING = """
import os, pathlib, sys
from triggerstudy.display.staging import staged
with staged(pathlib.Path(sys.argv[1]), "optimization") as staging:
    staging.stem("plots", "half").write_text("drawn")
    os._exit(9)
"""


def test_the_next_run_clears_up_after_a_killed_one_but_not_after_a_living_one(results, tmp_path):
    subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING, tmp_path], check=False)
    assert len(list(tmp_path.glob(".unfinished-*"))) == 1
    with staged(tmp_path, "demo") as living:
        results.save(tmp_path, plots=False)
        assert list(tmp_path.glob(".unfinished-*")) == [living.folder]


def test_the_page_opens_with_an_optimisations_verdict(optimization, tmp_path):
    page = dataclasses.replace(optimization, verdict="No better.").save(tmp_path).read_text(encoding="utf-8")
    assert page.index("No better.") < page.index("Optimised, on the test half")
