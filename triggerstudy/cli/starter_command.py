"""The command `init`."""

import shlex
from pathlib import Path
from typing import Any

import click

import triggerstudy
from triggerstudy.base.new_files import refuse_existing, write_new_files
from triggerstudy.cli.options import PATH

_OPTIONS_WITH_FILES = ("--signal", "--background", "--data")


class _FileListsCommand(click.Command):
    """Lets each role's option take several files, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Repeats the option before each of its files, which is how click takes several values."""
        rewritten: list[str] = []
        open_option = None
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
                open_option = option if option in _OPTIONS_WITH_FILES else None
            elif open_option is not None and rewritten[-1] != open_option:
                rewritten.append(open_option)
            rewritten.append(argument)
        return super().parse_args(ctx, rewritten)


@click.command(cls=_FileListsCommand)
@click.argument("labelled", nargs=-1)
@click.option(
    "--signal",
    multiple=True,
    metavar="[NAME=]FILES",
    help="Paths, patterns or URLs, each with an optional :TREE. Each NAME is a sample of its own.",
)
@click.option("--background", multiple=True, metavar="[NAME=]FILES", help="The same, for the background.")
@click.option("--data", multiple=True, metavar="[NAME=]FILES", help="The same, for data to compare them with.")
@click.option("--is-signal", metavar="EXPRESSION", help="True for the signal events of the LABELLED files.")
@click.option(
    "-o", "--output", type=PATH, default="study.yaml", show_default=True, metavar="FILE", help="The study to write."
)
def init(output: Path, **samples: Any) -> None:
    """Write a commented starter study, from signal and background files or from LABELLED ones."""
    refuse_existing(output)
    text = triggerstudy.starter_study(**samples, folder=output.parent)
    write_new_files({output: text})
    click.echo(f"Wrote {output}. Next: triggerstudy run {shlex.quote(str(output))}")
