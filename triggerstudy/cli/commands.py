"""The command line. Each command is a call of the public API."""

import gc
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import triggerstudy
from triggerstudy.base.errors import StudyError
from triggerstudy.cli.process import keep_freed_memory

if TYPE_CHECKING:
    from triggerstudy import Study

Command = Callable[..., None]
_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _output(default: str | None) -> Callable[[Command], Command]:
    return _options(
        click.option(
            "-o", "--output", type=_PATH, default=default, show_default=True, metavar="DIR", help="Where to write."
        ),
        click.option("--no-plots", is_flag=True, help="Write no plots and no HTML."),
    )


_reading = _options(
    click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change a parameter."),
    click.option(
        "--workers", type=_COUNT, metavar="N", help="Threads or processes to read with.  [default: every core]"
    ),
    click.option("--chunk-size", type=_COUNT, metavar="EVENTS", help="Events evaluated at a time."),
    click.option("--cache", type=_PATH, metavar="DIR", help="Keep decoded branches here, and resume a killed run."),
    click.option("--cache-gb", type=float, metavar="GB", help="The most that the cache holds.  [default: 20]"),
    click.option("--scheduler", "executor", metavar="ADDRESS", help="Run on a Dask cluster."),
    click.option("--max-events", type=_COUNT, metavar="N", help="A quick look at each sample's first N events."),
    click.option("--skip-bad-files", is_flag=True, help="List unreadable files and go on without them."),
)


def _load(path: Path, settings: tuple[str, ...]) -> "Study":
    study = triggerstudy.Study.load(path, memory_mb=0)
    if malformed := [setting for setting in settings if "=" not in setting]:
        raise StudyError(f"--set takes NAME=VALUE, not {malformed[0]}.")
    values = {name.strip(): value.strip() for name, _, value in (setting.partition("=") for setting in settings)}
    return study.replace(parameters=values) if values else study


def _show(result: Any, output: Path | None, no_plots: bool) -> None:
    # Saved first, so that a closed pipe loses nothing.
    try:
        written = result.save(output, plots=not no_plots) if output else None
    finally:
        click.echo(repr(result))
    if written:
        click.echo(f"\nWrote {written}")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(triggerstudy.__version__, prog_name="triggerstudy")
def commands() -> None:
    """Design physics triggers: efficiency, purity, rejection and rates from ROOT files and YAML cuts."""


@commands.command()
@_output("triggerstudy-demo")
def demo(output: Path, no_plots: bool) -> None:
    """Make a toy dataset and a study of it, and run that."""
    path = triggerstudy.make_demo(output)
    _show(_load(path, ()).run(), output, no_plots)
    click.echo(f"These are toy events. The study is {path}: edit it, and run or optimize it.")


@commands.command()
@click.argument("file")
@click.option("--match", metavar="TEXT", help="Only the branches with this in their names, as Muon or 'HLT_*Mu*'.")
@click.option("--all", "everything", is_flag=True, help="Cut no list short.")
def inspect(file: str, match: str | None, everything: bool) -> None:
    """List the trees, collections and trigger bits of FILE, or of FILE:TREE."""
    contents = triggerstudy.inspect(file, match, everything)
    click.echo("\n\n".join(table.text(sys.maxsize) for table in contents.tables()))


class _FileLists(click.Command):
    """Lets --signal and --background take several files, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for arg in args:
            continues = spelt[-2:-1] in (["--signal"], ["--background"]) and not arg.startswith("-")
            spelt += [spelt[-2], arg] if continues else [arg]
        return super().parse_args(ctx, spelt)


@commands.command(cls=_FileLists)
@click.argument("labelled", nargs=-1)
@click.option("--signal", multiple=True, metavar="FILES", help="Paths or patterns, each with an optional :TREE.")
@click.option("--background", multiple=True, metavar="FILES")
@click.option("--is-signal", metavar="EXPRESSION", help="True for the signal events of the LABELLED files.")
@click.option("-o", "--output", type=_PATH, default="study.yaml", show_default=True, metavar="FILE")
def init(output: Path, **files: Any) -> None:
    """Write a commented starter study, from signal and background files or from LABELLED ones."""
    if output.exists():
        raise StudyError(f"{output} exists; name another file with -o.")
    text = triggerstudy.starter_study(**files, folder=output.parent)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text, encoding="utf-8")
    except OSError as error:
        raise StudyError(f"cannot write {output}: {error.strerror}.") from None
    click.echo(f"Wrote {output}. Next: triggerstudy run {output}")


@commands.command()
@click.argument("study", type=_PATH)
@_reading
def check(study: Path, settings: tuple[str, ...], **options: Any) -> None:
    """Find every error in STUDY and its files' headers, without reading events."""
    for name, (files, events) in _load(study, settings).check(**options).items():
        click.echo(f"{name}: {events:,} events in {files:,} file{'s' * (files != 1)}")
    click.echo(f"{study} has no errors.")


@commands.command()
@click.argument("study", type=_PATH)
@_output("results")
@_reading
def run(study: Path, output: Path, no_plots: bool, settings: tuple[str, ...], **options: Any) -> None:
    """Measure STUDY's cuts, scans, menus and turn-ons."""
    _show(_load(study, settings).run(**options), output, no_plots)


@commands.command()
@click.argument("study", type=_PATH)
@_output("optimization")
@_reading
def optimize(study: Path, output: Path, no_plots: bool, settings: tuple[str, ...], **options: Any) -> None:
    """Find the best values of STUDY's ranged parameters."""
    result = _load(study, settings).optimize(**options)
    _show(result, output, no_plots)
    click.echo(f"The study with these values is {result.study_path(output)}")


@commands.command()
@click.argument("inputs", nargs=-1, required=True, metavar="STUDY|RESULTS... [MENU]...")
@click.option(
    "--events",
    nargs=2,
    metavar="A B",
    help="List the events on which two menus, menu/paths, cuts or expressions disagree.",
)
@_output(None)
@_reading
def compare(
    inputs: tuple[str, ...],
    events: tuple[str, str] | None,
    output: Path | None,
    no_plots: bool,
    settings: tuple[str, ...],
    **options: Any,
) -> None:
    """Set menus side by side: those of one study or saved run, with paired errors, or those of separate runs."""
    paths = [
        name
        for name in inputs
        if name == inputs[0] or name.endswith((".json", ".yaml", ".yml")) or Path(name, "results.json").exists()
    ]
    menus = [name for name in inputs if name not in paths]
    studies = {
        name: _load(Path(name), settings) for name in paths if not name.endswith(".json") and not Path(name).is_dir()
    }
    if events:
        if len(paths) != 1 or not studies:
            raise StudyError("--events needs one study, since saved results hold no events.")
        _show(studies[paths[0]].disagreements(*events, **options), output, no_plots)
        return
    runs = {
        name: studies[name].run(**options) if name in studies else triggerstudy.Results.load(name) for name in paths
    }
    labelled = {name.removesuffix("results.json").rstrip("/") or name: results for name, results in runs.items()}
    _show(triggerstudy.compare(labelled, *menus) if len(runs) > 1 else runs[paths[0]].compare(*menus), output, no_plots)


@commands.command()
@click.argument("saved", type=_PATH)
@click.option("-o", "--output", type=_PATH, metavar="DIR", help="Where to write.  [default: beside SAVED]")
def report(saved: Path, output: Path | None) -> None:
    """Draw the plots and report of SAVED results again, without their event files."""
    is_optimization = saved.name == "optimization.json" or (saved.is_dir() and not (saved / "results.json").exists())
    kind = triggerstudy.Optimization if is_optimization else triggerstudy.Results
    _show(kind.load(saved), output or (saved if saved.is_dir() else saved.parent), no_plots=False)


@commands.command()
def schema() -> None:
    """Print the JSON Schema of study files, for editors."""
    click.echo(json.dumps(triggerstudy.Study.json_schema(), indent=1))


def main() -> None:
    # The work is spread over workers of our own; the BLAS's would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # start-up makes many objects and no garbage
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        commands.main(standalone_mode=False)
    except StudyError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Stopped. Earlier outputs are unchanged.", err=True)
        os._exit(130)  # without waiting for the workers' current chunks
    finally:
        gc.freeze()  # spares the exit a last collection
