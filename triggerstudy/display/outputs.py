"""Writes a result into a folder: its JSON, tables, exports, plots and page."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from pathlib import Path
from typing import Any

from triggerstudy.base.errors import StudyError
from triggerstudy.base.frozen import frozen
from triggerstudy.display import saving
from triggerstudy.display.manifest import Manifest
from triggerstudy.display.page.writing import Picture, SavedSection, SavedTable, write_page
from triggerstudy.display.rendering import render_all
from triggerstudy.display.section import NextStep, Section, layout_of
from triggerstudy.display.shown import Shown, data_table_of
from triggerstudy.display.staging import Staging, refuse_users_files, staged, write_errors_explained
from triggerstudy.display.table import Cell, Table

PathLike = str | os.PathLike[str]

_KINDS_OF_ONE_TABLE = ("disagreements",)


@frozen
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
        sections = [_write_tables(section, result.caveats, names.tables, staging) for section in layout.sections]
        next_step = write_extras(result, staging, folder)
        if plots:
            _draw_plots(sections, names.plots, staging)
            write_page(staging.folder / names.page, replace(layout, next_step=next_step), sections)
    return folder / (names.page if plots else f"{kind}.json")


def save_table(result: Shown, folder: PathLike) -> Path:
    """Writes a result that is one table as a CSV file of the table's name, and returns its path."""
    table = data_table_of(result)
    name = f"{table.name}.csv"
    with staged(Path(folder), table.name) as staging:
        _write_csv(staging.folder / name, table, result.caveats)
    return Path(folder, name)


def check_folder(folder: PathLike, kind: str, plots: bool = True) -> None:
    """Raises now, before a long run, the errors that saving its result can be foreseen to raise. It writes nothing.

    `kind` is "results", "optimization", "comparison", "gridscan" or "disagreements".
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
    if plots:
        return expected
    return [name for name in expected if not names.is_page_or_plot(name)]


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
def write_extras(result: Any, staging: Staging, folder: Path) -> NextStep | None:
    """Writes the further files that one kind of result has, and returns what its page should say of them.

    `folder` is where they will end up.
    """
    return None


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8, with the same line ends on every system."""
    path.write_text(text, encoding="utf-8", errors="replace", newline="")


def _write_json(result: Shown, name: str, staging: Staging) -> None:
    # A result that is drawn again beside the user's copy of it leaves that copy alone.
    is_users_copy = not staging.earlier.may_write(name) and _holds(staging.earlier.folder / name, result)
    if not is_users_copy:
        (staging.folder / name).write_bytes(saving.as_bytes(result))


def _holds(path: Path, result: Shown) -> bool:
    try:
        return saving.as_bytes(saving.from_json(type(result), path)) == saving.as_bytes(result)
    except StudyError:
        return False


def _write_tables(section: Section, caveats: Sequence[str], directory: str, staging: Staging) -> SavedSection:
    def write(table: Table) -> SavedTable:
        stem = staging.stem(directory, table.name)
        _write_csv(stem.with_suffix(".csv"), table, caveats)
        write_text(stem.with_suffix(".tex"), table.with_notes(caveats).latex())
        return SavedTable(table, stem)

    saved = SavedSection(section, list(map(write, section.tables)), list(map(write, section.details)))
    for table in section.data:
        _write_csv(staging.stem(directory, table.name).with_suffix(".csv"), table, caveats)
    return saved


def _write_csv(path: Path, table: Table, caveats: Sequence[str]) -> None:
    """CSV has no comments, so caveats head an empty last column. That works for a table without rows too."""
    if caveats:
        empty_column: list[Cell] = [""] * len(table)
        table = replace(table, columns={**table.columns, f"Incomplete: {' '.join(caveats)}": empty_column})
    write_text(path, table.csv())


def _draw_plots(sections: list[SavedSection], directory: str, staging: Staging) -> None:
    """Draws every figure, and gives each section the pictures of those that had anything to show."""
    jobs = []
    for saved in sections:
        for figure in saved.section.figures:
            stem = staging.stem(directory, figure.name)
            jobs.append((figure.result, figure.kind, stem))
            saved.pictures.append(Picture(figure.name, stem, figure.caption))
    render_all(jobs)
    for saved in sections:
        saved.pictures = [picture for picture in saved.pictures if picture.stem.with_suffix(".png").exists()]
