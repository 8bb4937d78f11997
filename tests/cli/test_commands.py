import hashlib
import json

import awkward as ak
import click
import numpy as np
import pytest
from helpers import cli, error_of

import triggerstudy
from triggerstudy import Study
from triggerstudy.cli.commands import commands
from triggerstudy.cli.demo import toy


def test_every_command_and_option_has_help():
    for command in commands.commands.values():
        assert command.help
        assert all(option.help for option in command.params if isinstance(option, click.Option)), command.name


@pytest.mark.slow
def test_the_demo_runs_and_keeps_an_edited_study(tmp_path):
    assert "toy events" in cli("demo", "-o", tmp_path, "--no-plots")
    edited = (tmp_path / "demo.yaml").read_text() + "# mine\n"
    (tmp_path / "demo.yaml").write_text(edited)
    assert triggerstudy.make_demo(tmp_path, scale=0.01).read_text() == edited


def test_the_toy_events_are_those_that_the_docs_quote():
    events = toy.events(toy.W_BOSONS, 300, np.random.default_rng(0))
    # Rounded, since the last bits of exp and log differ between processors.
    rounded = [np.round(ak.to_numpy(ak.ravel(values)).astype(float), 1) for values in events.values()]
    assert hashlib.sha256(np.concatenate(rounded).tobytes()).hexdigest()[:16] == "7b47d04fcbf73b40"


def test_inspect_and_schema(here):
    listing = cli("inspect", "b.root")
    assert "pt, eta, phi, charge, good" in listing and "trigger bits  HLT_Mu" in listing
    assert "met" not in cli("inspect", "b.root:Events", "--match", "jet")
    assert json.loads(cli("schema")) == Study.json_schema()


@pytest.mark.parametrize("signal", ["--signal s1.root s2.root", "--signal=s1.root s2.root", "--signal s?.root"])
def test_init_takes_several_files_and_writes_paths_that_hold_from_its_folder(here, signal):
    cli("init", *signal.split(), "--background", "b*.root", "-o", "sub/study.yaml")
    assert cli("check", "sub/study.yaml").splitlines() == [
        "signal: 1,600 events in 2 files",
        "background: 800 events in 1 file",
        "sub/study.yaml has no errors.",
    ]


@pytest.mark.slow
def test_from_init_through_run_and_optimize_to_compare(here):
    cli("init", "--signal", "s1.root", "s2.root", "--background", "b*.root", "-o", "sub/study.yaml")
    assert "1/εB" in cli("run", "sub/study.yaml", "-o", "before", "--no-plots")
    assert "test half" in cli("optimize", "sub/study.yaml")
    cli("run", "optimization/optimized.yaml", "-o", "after", "--no-plots", "--set", "cut_Jet_pt=1.5")
    compared = cli("compare", "before", "after/results.json", "cuts", "-o", "both")
    assert "unpaired" in compared and "→ 1.5" in compared
    assert (here / "both/plots/comparison_roc.pdf").exists()
    for path in here.glob("*.root"):
        path.unlink()
    cli("report", "before")
    cli("report", "optimization")
    assert (here / "before/plots/roc.png").exists()
    assert (here / "optimization/optimized.yaml").exists()


def test_compare_lists_the_events_on_which_two_selections_disagree(here):
    printed = cli("compare", "menus.yaml", "--events", "HLT_Mu", "n > 2", "-o", "list")
    assert "events on which HLT_Mu and n > 2 disagree" in printed
    assert "sample,passes only,file,entry" in (here / "list/disagreements.csv").read_text()


def test_optimize_names_the_file_that_it_wrote_beside_its_input(here):
    assert cli("optimize", "menus.yaml", "--no-plots").endswith("optimization/optimized.yaml\n")
    assert cli("optimize", "optimization/optimized.yaml", "--no-plots").endswith("optimization/optimized-2.yaml\n")
    assert "t" in Study.load("optimization/optimized-2.yaml").config.parameters


def test_optimize_names_the_file_that_it_wrote_beside_an_edited_one(here):
    assert cli("optimize", "menus.yaml", "--no-plots").endswith("optimization/optimized.yaml\n")
    (here / "optimization/optimized.yaml").write_text("# mine")
    named = cli("optimize", "menus.yaml", "--no-plots").split()[-1]
    assert (here / "optimization/optimized.yaml").read_text() == "# mine"
    assert "t" in Study.load(named).config.parameters


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr("triggerstudy.display.outputs.render_all", lambda jobs: None)


def test_report_draws_every_kind_of_result_in_a_folder(here, no_drawing):
    cli("compare", "menus.yaml", "-o", "out", "--no-plots")
    assert cli("report", "out").endswith("Wrote out/report.html\n")
    cli("run", "menus.yaml", "-o", "out", "--no-plots")
    cli("optimize", "menus.yaml", "-o", "out", "--no-plots")
    cli("report", "out")
    assert len(list(here.glob("out/*report.html"))) == 3
    assert "holds none of results.json" in error_of(lambda: cli("report", "."))


def test_report_knows_a_renamed_file_by_its_content_and_replaces_no_other(here, no_drawing):
    cli("compare", "menus.yaml", "-o", "out", "--no-plots")
    (here / "out/comparison.json").rename("out/old.json")
    cli("compare", "menus.yaml", "-o", "out", "--no-plots", "--set", "t=2")
    newer = (here / "out/comparison.json").read_text()
    assert "-o" in error_of(lambda: cli("report", "out/old.json"))
    cli("report", "out/old.json", "-o", "elsewhere")
    assert (here / "out/comparison.json").read_text() == newer
    assert (here / "elsewhere/comparison.json").read_text() == (here / "out/old.json").read_text()


@pytest.mark.parametrize(
    "command", ["run menus.yaml", "optimize menus.yaml", "compare menus.yaml", "compare menus.yaml --events v1 v2"]
)
def test_an_unusable_folder_is_refused_before_any_file_is_opened(here, command):
    (here / "b.root").write_text("not events")
    assert "menus.yaml is a file" in error_of(lambda: cli(*command.split(), "-o", "menus.yaml/out"))


def test_the_progress_bar_reaches_its_end(capsys, monkeypatch, here):
    monkeypatch.setenv("FORCE_COLOR", "1")
    Study({"samples": {"s": {"role": "data", "files": "b.root"}}}).run(progress=True)
    assert "100%" in capsys.readouterr().err


def test_check_names_each_file_that_it_skips(here):
    for name in ("s2.root", "s3.root"):
        (here / name).write_text("damaged")
    output = cli("check", "menus.yaml", "--skip-bad-files")
    first, second = [line for line in output.splitlines() if line.startswith("  skipped ")]
    assert "s2.root: " in first
    assert "s3.root: " in second
    assert "s: 800 events in 1 file" in output
