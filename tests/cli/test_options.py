"""Every option changes a result, or is refused."""

import inspect

import pytest
from click.testing import CliRunner
from helpers import cli, error_of, write

from triggerstudy import Results, Study
from triggerstudy.cli.commands import commands

READING_COMMANDS = ["run menus.yaml", "optimize menus.yaml", "compare menus.yaml", "compare menus.yaml --events v1 v2"]
OPENING_OPTIONS = {
    "--workers 3": {"workers": 3},
    "--scheduler tcp://127.0.0.1:1": {"executor": "tcp://127.0.0.1:1"},
    "--skip-bad-files": {"skip_bad_files": True},
    "--reader uproot": {"reader": "uproot"},
    "--cache-gb 2": {"cache_gb": 2},
}
READING_OPTIONS = OPENING_OPTIONS | {"--max-events 7": {"max_events": 7}, "--chunk-size 9": {"chunk_size": 9}}


class Called(Exception):
    pass


@pytest.mark.parametrize("command", [*READING_COMMANDS, "check menus.yaml"])
def test_options_reach_the_api_under_its_own_keywords(here, monkeypatch, command):
    def spy_on(name):
        signature = inspect.signature(getattr(Study, name))

        def spy(study, *arguments, **keywords):
            signature.bind(study, *arguments, **keywords)
            raise Called(keywords, study.config.parameters["t"].value)

        monkeypatch.setattr(Study, name, spy)

    for name in ("run", "optimize", "check", "disagreements"):
        spy_on(name)
    options = OPENING_OPTIONS if command.startswith("check") else READING_OPTIONS
    for typed, keywords in options.items():
        with pytest.raises(Called) as call:
            cli(*command.split(), *typed.split(), "--set", "t=2.5")
        assert call.value.args == (keywords, 2.5)


def run(*options):
    cli("run", "menus.yaml", "--no-plots", *options)
    return Results.load("results").cuts.selection.samples


@pytest.mark.slow
def test_options_change_a_run(here):
    plain = run()
    assert plain["s"].total == 1600
    assert not (here / "results/report.html").exists()
    assert run("--set", " t = 2 ")["s"].passed < plain["s"].passed
    assert run("--max-events", "100")["s"].total == 100
    assert run("--reader", "uproot", "--cache", "kept")["s"].passed == plain["s"].passed
    assert any(path.is_file() for path in (here / "kept").rglob("*"))
    (here / "s2.root").write_text("damaged")
    assert "cannot read" in error_of(run)
    assert run("--skip-bad-files")["s"].total == 800
    assert "were left out" in cli("check", "menus.yaml", "--skip-bad-files")


def test_inspect_all_cuts_no_list_short(here):
    write("bits.root", **{f"HLT_Path{number}": [True] for number in range(100)})
    assert cli("inspect", "bits.root").count("HLT_Path") < 100
    assert cli("inspect", "bits.root", "--all").count("HLT_Path") == 100


@pytest.mark.parametrize("option", [*READING_OPTIONS, "--cache kept", "--set t=2"])
def test_saved_results_take_no_reading_option(tmp_path, option):
    message = error_of(lambda: cli("compare", tmp_path, *option.split()))
    assert message.startswith(f"{option.split()[0]} has no effect on saved results")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run menus.yaml --set t=1 --set t=2", "--set gives t twice"),
        ("run menus.yaml --set t", "NAME=VALUE"),
        ("run menus.yaml --set t=", "NAME=VALUE"),
        ("run menus.yaml --set =1", "NAME=VALUE"),
        ("run menus.yaml --set u=1", "no parameter u"),
        ("run menus.yaml --cache-gb 1", "cache"),
        ("compare menus.yaml --no-plots", "--no-plots has no effect without -o"),
        ("compare menus.yaml --events v1 v2 -o out --no-plots", "--no-plots has no effect beside --events"),
        ("compare menus.yaml v1 --events v1 v2", "v1 has no effect beside --events"),
        ("compare . --events v1 v2", "--events needs one study"),
        ("compare menus.yaml v1 v2 v1", "v1 is named twice"),
        ("compare menus.yaml ./menus.yaml", "menus.yaml is named twice"),
        ("compare menus.yaml v1 v3", "no menu or saved run v3"),
        ("compare menus.yaml v1", "needs two menus"),
        ("init --signal s1.root --is-signal x>1", "--is-signal is for labelled files"),
        ("init -o b.root b.root", "b.root exists"),
        ("init", "name some files"),
    ],
)
def test_what_could_have_no_effect_is_refused(here, arguments, words):
    assert words in error_of(lambda: cli(*arguments.split()))


@pytest.mark.parametrize("option", ["--max-events", "--chunk-size"])
def test_check_has_no_option_about_events(option):
    result = CliRunner().invoke(commands, ["check", "study.yaml", option, "5"])
    assert result.exit_code == 2 and "No such option" in result.output
