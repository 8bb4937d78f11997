"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import triggerstudy
from triggerstudy.base.errors import StudyError

if TYPE_CHECKING:
    from triggerstudy.study.study import Study

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)
_PRINTS_ALL = "triggerstudy.prints_all"


def _together(*options: Decorator) -> Decorator:
    """One decorator that adds these options, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _remember_all(context: click.Context, option: click.Parameter, is_given: bool) -> None:
    context.meta[_PRINTS_ALL] = is_given


def prints_all() -> bool:
    """Whether the running command was given --all."""
    return bool(click.get_current_context().meta[_PRINTS_ALL])


all_option = click.option(
    "--all",
    is_flag=True,
    expose_value=False,
    callback=_remember_all,
    help="Print every table, row and column, and not only what fits two screens.",
)


def output_options(default: str | None) -> Decorator:
    """Adds the arguments `output` and `no_plots`, and the option --all."""
    where = "The folder to write to." if default else "The folder to write to. Without it, nothing is written."
    return _together(
        click.option("-o", "--output", type=PATH, default=default, show_default=True, metavar="DIR", help=where),
        click.option("--no-plots", is_flag=True, help="Write no plots and no HTML."),
        all_option,
    )


# Apart from `settings`, each of the following arguments is the keyword of that name in Python.
opening_options = _together(
    click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change a parameter. May be given for several."
    ),
    click.option(
        "--workers", type=_COUNT, metavar="N", help="Threads or processes to read with.  [default: every allowed core]"
    ),
    click.option("--cache", type=PATH, metavar="DIR", help="Keep decoded branches here, and resume a killed run."),
    click.option("--cache-gb", type=float, metavar="GB", help="The most that --cache holds.  [default: 20]"),
    click.option("--scheduler", "executor", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
    click.option("--skip-bad-files", is_flag=True, help="List unreadable files and go on without them."),
    click.option(
        "--reader",
        type=click.Choice(["fast", "uproot"]),
        help="uproot reads everything through uproot and awkward; fast takes short cuts where it is sure of the "
        "layout.  [default: $TRIGGERSTUDY_READER, or else fast]",
    ),
)
reading_options = _together(
    opening_options,
    click.option(
        "--max-events",
        type=_COUNT,
        metavar="N",
        help="A quick look at N events of each sample, spread over all its files and entries.",
    ),
    click.option("--chunk-size", type=_COUNT, metavar="EVENTS", help="The most events evaluated at a time."),
)


def load_study(path: Path, settings: tuple[str, ...]) -> "Study":
    """The study, with the parameters of --set changed."""
    values = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        name = name.strip()
        if not name or not value.strip():
            raise StudyError(f"--set takes NAME=VALUE, not {setting}.")
        if name in values:
            raise StudyError(f"--set gives {name} twice; keep one.")
        values[name] = value.strip()
    study = triggerstudy.Study.load(path, memory_mb=0)  # a command reads once, so keeping branches gains nothing
    return study.replace(parameters=values) if values else study


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those of the running command's options that the user typed."""
    context = click.get_current_context()
    typed = ParameterSource.COMMANDLINE
    return {name: value for name, value in options.items() if context.get_parameter_source(name) == typed}


def refuse(options: dict[str, Any], reason: str) -> None:
    """Raises an error if the user typed any of these options, which would have no effect for this reason."""
    typed = given(options)
    for parameter in click.get_current_context().command.params:
        if parameter.name in typed:
            raise StudyError(f"{parameter.opts[-1]} has no effect {reason}.")
