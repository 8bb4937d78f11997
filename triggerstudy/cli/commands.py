"""The command line. Each command is a call of the public API.

The rest of the package is imported only once a command runs, so that --help is instant.
"""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

import triggerstudy
from triggerstudy.base.errors import StudyError, memory_guard
from triggerstudy.cli.options import (
    PATH,
    all_option,
    given,
    load_study,
    opening_options,
    output_options,
    prints_all,
    reading_options,
    refuse,
)
from triggerstudy.cli.process import tuned_process
from triggerstudy.cli.starter_command import init

_STATUS_OF_BAD_INPUT = 2
_STATUS_OF_CTRL_C = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(triggerstudy.__version__, prog_name="triggerstudy")
def commands() -> None:
    """Design physics triggers: efficiency, purity, rejection and rates from ROOT files and YAML cuts."""


@commands.command()
@output_options("triggerstudy-demo")
def demo(output: Path, no_plots: bool) -> None:
    """Make a toy dataset and a study of it, and run that."""
    _check_folder(output, "results", no_plots)
    path = triggerstudy.make_demo(output)
    _show(load_study(path, settings=()).run(), output, no_plots)
    click.echo(f"These are toy events. The study is {path}: edit it, and run or optimize it.")


@commands.command()
@click.argument("file")
@click.option("--match", metavar="TEXT", help="All the branches with this in their names, as Muon or 'HLT_*Mu*'.")
@click.option("--all", "everything", is_flag=True, help="Cut no list short.")
def inspect(file: str, match: str | None, everything: bool) -> None:
    """List the trees, collections and trigger bits of FILE, or of FILE:TREE."""
    click.echo(triggerstudy.inspect(file, match, everything).text())


commands.add_command(init)


@commands.command()
@click.argument("study", type=PATH)
@opening_options
def check(study: Path, settings: tuple[str, ...], **options: Any) -> None:
    """Find every error in STUDY and its files' headers, without reading events."""
    sizes = load_study(study, settings).check(**given(options))
    for sample, size in sizes.items():
        files = "1 file" if size.files == 1 else f"{size.files:,} files"
        click.echo(f"{sample}: {size.events:,} events in {files}")
        for file, reason in sizes.skipped[sample].items():
            click.echo(f"  skipped {file}: {reason}")
    exception = ", apart from the unreadable files, which were left out" if any(sizes.skipped.values()) else ""
    click.echo(f"{study} has no errors{exception}.")


@commands.command()
@click.argument("study", type=PATH)
@output_options("results")
@reading_options
def run(study: Path, output: Path, no_plots: bool, settings: tuple[str, ...], **options: Any) -> None:
    """Measure STUDY's cuts, scans, menus and turn-ons."""
    loaded = load_study(study, settings)
    _check_folder(output, "results", no_plots)
    _show(loaded.run(**given(options)), output, no_plots)


@commands.command()
@click.argument("study", type=PATH)
@output_options("optimization")
@reading_options
def optimize(study: Path, output: Path, no_plots: bool, settings: tuple[str, ...], **options: Any) -> None:
    """Find the best values of STUDY's ranged parameters."""
    loaded = load_study(study, settings)
    _check_folder(output, "optimization", no_plots)
    optimization = loaded.optimize(**given(options))
    _show(optimization, output, no_plots)
    click.echo(f"The study with these values is {optimization.study_path(output)}")


@commands.command()
@click.argument("study", type=PATH)
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="A parameter and its values: MIN:MAX:STEP, or a list with commas. NAME alone takes its range in the study. "
    "May be given for two.",
)
@click.option(
    "--selection",
    multiple=True,
    metavar="NAME",
    help="cuts, a menu or MENU/PATH. May be given for several.  [default: all cuts and menus that --vary changes]",
)
@click.option(
    "--figure",
    "figures",
    multiple=True,
    metavar="NAME",
    help="A figure to print and draw, as asimov or 'efficiency(SAMPLE)'. May be given for several; all are saved.",
)
@output_options("scan")
@reading_options
def scan(
    study: Path, vary: tuple[str, ...], output: Path, no_plots: bool, settings: tuple[str, ...], **options: Any
) -> None:
    """Measure STUDY at every point of a grid of one or two parameters."""
    from triggerstudy.cli.varying import varied_values

    values = varied_values(vary, settings)
    loaded = load_study(study, settings)
    _check_folder(output, "gridscan", no_plots)
    _show(loaded.scan(values, **given(options)), output, no_plots)


@commands.command()
@click.argument("inputs", nargs=-1, required=True, metavar="STUDY|RESULTS... [MENU]...")
@click.option(
    "--events",
    nargs=2,
    metavar="A B",
    help="List the events on which two menus, menu/paths, cuts or expressions disagree.",
)
@output_options(None)
@reading_options
def compare(
    inputs: tuple[str, ...],
    events: tuple[str, str] | None,
    output: Path | None,
    no_plots: bool,
    settings: tuple[str, ...],
    **options: Any,
) -> None:
    """Set menus side by side: those of one study or saved run, with paired errors, or those of separate runs."""
    from triggerstudy.cli.comparing import Compared

    compared = Compared.named_by(inputs)
    if not compared.studies:
        refuse({"settings": settings, **options}, "on saved results, whose events are not read again")
    if output is None:
        refuse({"no_plots": no_plots}, "without -o, since nothing is written")
    if events:
        refuse({"no_plots": no_plots}, "beside --events, which draws no plots")
        study = load_study(compared.only_study(), settings)
        _check_folder(output, "disagreements", no_plots)
        _show(study.disagreements(*events, **given(options)), output, no_plots)
    else:
        _check_folder(output, "comparison", no_plots)
        _show(compared.comparison(settings, given(options)), output, no_plots)


@commands.command()
@click.argument("saved", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="DIR", help="The folder to write to.  [default: SAVED's own]")
@all_option
def report(saved: Path, output: Path | None) -> None:
    """Draw the plots and report of SAVED results again, without their event files.

    SAVED is the JSON of a run, an optimisation, a scan or a comparison, or a folder that holds any of those.
    """
    from triggerstudy.cli.saved import load_all, own_folder

    for name, result in load_all(saved).items():
        _show(result, output or own_folder(saved, name), no_plots=False)


@commands.command()
@click.argument("saved", type=PATH)
def show(saved: Path) -> None:
    """Print every table, row and column of SAVED results, without their event files.

    SAVED is the JSON of a run, an optimisation, a scan or a comparison, or a folder that holds any of those.
    """
    from triggerstudy.cli.saved import load_all

    click.echo("\n\n".join(result.text() for result in load_all(saved).values()))


@commands.command()
@click.argument("study", type=PATH)
@click.argument("menu")
@click.option(
    "-o", "--output", type=PATH, default="menu.yaml", show_default=True, metavar="FILE", help="The menu file to write."
)
@click.option(
    "--tune",
    multiple=True,
    metavar="SEED",
    help="Make this seed's thresholds parameters. It may be a pattern, as 'L1_SingleEG*', and be given for several.",
)
def translate(study: Path, menu: str, output: Path, tune: tuple[str, ...]) -> None:
    """Write the CMS level-1 menu that STUDY's MENU imports as a menu file, whose thresholds can be edited."""
    written = triggerstudy.translate_menu(load_study(study, settings=()), menu, output, tune=tune)
    click.echo(f"Wrote {written.menu}, with {written.seeds} seeds. Name it under the study's `menus`.")
    if written.parameters is not None:
        click.echo(f"Wrote {written.parameters}, with the thresholds to tune. Name it under the study's `include`.")
    if written.left_out:
        click.echo(f"{len(written.left_out)} seeds are neither emulated nor stored; the end of the menu lists them.")


@commands.command()
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    click.echo(json.dumps(triggerstudy.Study.json_schema(), indent=1))


def _check_folder(output: Path | None, kind: str, no_plots: bool) -> None:
    """Refuses a folder that this kind of result could not be saved to, before the time to make it is spent."""
    from triggerstudy.display.outputs import check_folder

    if output is not None:
        check_folder(output, kind, plots=not no_plots)


def _show(result: Any, output: Path | None, no_plots: bool) -> None:
    """Saves the result first, so that a closed pipe loses nothing, and prints it even if saving fails."""
    from triggerstudy.display.shown import summary_with_caveats

    written = None
    try:
        if output is not None:
            written = result.save(output, plots=not no_plots)
    finally:
        summary = summary_with_caveats(result)
        click.echo(summary.text() if prints_all() else summary.short_text(_where_the_rest_is(written)))
    if written:
        click.echo(f"\nWrote {written}")


def _where_the_rest_is(written: Path | None) -> str:
    if written is None or written.suffix == ".csv":
        return "--all prints everything."
    return f"`triggerstudy show {shlex.quote(str(written.parent))}` prints everything, as does --all."


def main() -> None:
    """Runs the command that was typed, and turns its errors into a message and an exit status."""
    try:
        with tuned_process(), memory_guard():
            commands.main(standalone_mode=False)
    except StudyError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(_STATUS_OF_BAD_INPUT)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Stopped. Earlier outputs are unchanged.", err=True)
        os._exit(_STATUS_OF_CTRL_C)  # without waiting for the threads' current chunks
