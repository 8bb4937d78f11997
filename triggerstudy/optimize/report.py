"""What the report of an optimisation holds."""

from pathlib import Path

from triggerstudy.base.errors import StudyError
from triggerstudy.display.outputs import write_extras, write_text
from triggerstudy.display.section import Figure, Layout, Section, figures_for, layout_of
from triggerstudy.display.shown import tables_of
from triggerstudy.display.staging import Staging
from triggerstudy.display.table import filled
from triggerstudy.measurements.shared.cells import cells
from triggerstudy.measurements.shared.tables import by_sample
from triggerstudy.optimize.result import Optimization


@layout_of.register
def _(result: Optimization) -> Layout:
    *tables, _ = tables_of(result)
    profiles = [Figure(f"profile_{name}", profile, "profile") for name, profile in result.profiles.items()]
    sections = [
        Section(
            "The optimum",
            tables,
            details=[
                by_sample(
                    "optimum_by_sample",
                    "By sample, on the test half",
                    "Point",
                    {"start": result.start, "best": result.test},
                )
            ],
        ),
        Section(
            "The trade-off",
            filled(*tables_of(result.front)),
            figures_for("front", result.front, "rate", "roc", "rejection", "purity"),
        ),
        Section(
            "Around the optimum", figures=profiles, data=[tables_of(profile)[0] for profile in result.profiles.values()]
        ),
        Section("Inputs", tables_of(result.samples)),
    ]
    answers = {"Optimised, on the test half": cells(result.test), "At the start": cells(result.start)}
    return Layout(f"{result.title}: optimisation" if result.title else "Optimisation", answers, sections)


def _study_text(result: Optimization, folder: Path) -> str | None:
    try:
        return result.study.to_yaml(folder)
    except StudyError:
        return None  # loaded from JSON, or made of arrays


@write_extras.register
def _write_study(result: Optimization, staging: Staging, folder: Path) -> None:
    if study := _study_text(result, folder):
        write_text(staging.folder / result.study_path(folder).name, study)
