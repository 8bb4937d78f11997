"""Writes a result into a folder: its JSON, tables, exports, plots and page."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.display import saving
from triggerstudy.display.manifest import Manifest
from triggerstudy.display.page import Picture, write_page
from triggerstudy.display.rendering import render_all
from triggerstudy.display.section import Layout, layout_of
from triggerstudy.display.shown import Shown, data_table_of
from triggerstudy.display.staging import Staging, refuse_users_files, staged, write_errors_explained

PathLike = str | os.PathLike[str]

_KINDS_OF_ONE_TABLE = ("disagreements",)


@dataclass(frozen=True)
class _ReportNames:
    """Where a report goes within the output folder."""

    page: str = "report.html"
    tables: str = "tables"
    plots: str = "plots"

    def is_page_or_plot(self, name: str) -> bool:
        return name == self.page or name.startswith(f"{self.plots}/")

    def is_part(self, name: str) -> bool:
        return self.is_page_or_plot(name) or name.startswith(f"{self.tables}/")


def _report_names(earlier: Manifest) -> _ReportNames:
    """The usual names, unless another kind of result has its report in the folder: then optimization-report.html."""
    usual = _ReportNames()
    if not any(map(usual.is_part, earlier.files_of_other_kinds())):
        return usual
    kind = earlier.kind
    return _ReportNames(f"{kind}-{usual.page}", f"{kind}-{usual.tables}", f"{kind}-{usual.plots}")


def save(result: Shown, folder: PathLike, plots: bool) -> Path:
    """Writes a result and its report. Returns the path of the page, or without plots that of the JSON."""
    folder = Path(folder)
    kind = saving.kind_of(type(result))
    layout = layout_of(result)
    with staged(folder, kind) as staging:
        names = _report_names(staging.earlier)
        _write_json(result, f"{kind}.json", staging)
        _write_tables(layout, result.caveats, names.tables, staging)
        write_extras(result, staging, folder)
        if plots:
            write_page(staging.folder / names.page, layout, _draw_plots(layout, names.plots, staging))
    return folder / (names.page if plots else f"{kind}.json")


def save_table(result: Shown, folder: PathLike) -> Path:
    """Writes a result that is one table as a CSV file of the table's name, and returns its path."""
    table = data_table_of(result)
    name = f"{table.name}.csv"
    with staged(Path(folder), table.name) as staging:
        write_text(staging.folder / name, table.csv())
    return Path(folder, name)


def check_folder(folder: PathLike, kind: str, plots: bool = True) -> None:
    """Raises now, before a long run, the errors that saving its result can be foreseen to raise. It writes nothing.

    `kind` is "results", "optimization", "comparison" or "disagreements".
    """
    folder = Path(folder)
    with write_errors_explained(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise StudyError(f"cannot write to {folder}: {nearest} is a file.")
        if not os.access(nearest, os.W_OK):
            raise StudyError(f"cannot write to {folder}: Permission denied.")
        earlier = Manifest.read(folder, kind)
        refuse_users_files(earlier, _expected_files(earlier, plots))


def _expected_files(earlier: Manifest, plots: bool) -> list[str]:
    """The names of tables and plots are known only after the run, so they are taken to be the same as last time."""
    if earlier.kind in _KINDS_OF_ONE_TABLE:
        return [f"{earlier.kind}.csv"]
    names = _report_names(earlier)
    expected = [f"{earlier.kind}.json", names.page]
    expected += [name for name in earlier.checksums if names.is_part(name) or name.startswith("exports/")]
    return [name for name in expected if plots or not names.is_page_or_plot(name)]


def free_path(folder: PathLike, kind: str, name: str, spare: Path | None = None) -> Path:
    """Where a file can go that users are meant to edit: optimized.yaml, or else optimized-2.yaml and so on.

    That is the first name which is neither a file of the user's nor the file `spare`. Saving does not change it.
    """
    earlier = Manifest.read(Path(folder), kind)
    usual = Path(folder, name)
    path = usual
    number = 1
    while not earlier.may_write(path.name) or _is_same_file(path, spare):
        number += 1
        path = usual.with_stem(f"{usual.stem}-{number}")
    return path


def _is_same_file(path: Path, other: Path | None) -> bool:
    return other is not None and other.exists() and path.exists() and path.samefile(other)


@singledispatch
def write_extras(result: Any, staging: Staging, folder: Path) -> None:
    """Writes the further files that one kind of result has. `folder` is where they will end up."""


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8, with the same line ends on every system."""
    path.write_text(text, encoding="utf-8", errors="replace", newline="")


def _write_json(result: Shown, name: str, staging: Staging) -> None:
    # A result that is drawn again beside the user's copy of it leaves that copy alone.
    is_users_copy = not staging.earlier.may_write(name) and _holds(staging.earlier.folder / name, result)
    if not is_users_copy:
        write_text(staging.folder / name, saving.to_json(result))


def _holds(path: Path, result: Shown) -> bool:
    try:
        return saving.to_json(saving.from_json(type(result), path)) == saving.to_json(result)
    except StudyError:
        return False


def _write_tables(layout: Layout, caveats: Sequence[str], directory: str, staging: Staging) -> None:
    for section in layout.sections:
        for table in (*section.tables, *section.details):
            stem = staging.stem(directory, table.name)
            write_text(stem.with_suffix(".csv"), table.csv())
            write_text(stem.with_suffix(".tex"), table.with_notes(caveats).latex())
        for table in section.data:
            write_text(staging.stem(directory, table.name).with_suffix(".csv"), table.csv())


def _draw_plots(layout: Layout, directory: str, staging: Staging) -> list[list[Picture]]:
    """Draws every figure, and returns for each section those that had anything to show."""
    jobs = []
    pictures: list[list[Picture]] = []
    for section in layout.sections:
        pictures.append([])
        for figure in section.figures:
            stem = staging.stem(directory, figure.name)
            jobs.append((figure.result, figure.kind, stem))
            pictures[-1].append(Picture(figure.name, stem.with_suffix(".png"), figure.caption))
    render_all(jobs)
    return [[picture for picture in planned if picture.file.exists()] for planned in pictures]
