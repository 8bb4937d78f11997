"""What the report of an optimisation holds."""

from pathlib import Path

from triggerstudy.base.errors import StudyError
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.outputs import write_extras, write_text
from triggerstudy.display.section import Answer, Figure, Layout, Section, figures_for, layout_of
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.staging import Staging
from triggerstudy.display.table import filled, joined
from triggerstudy.measurements.shared.cells import MAIN, cells
from triggerstudy.measurements.shared.sections import study_layout
from triggerstudy.measurements.shared.tables import by_sample
from triggerstudy.optimize.result import Optimization


@layout_of.register
def _optimization_layout(result: Optimization) -> Layout:
    title = f"{result.title}: optimisation" if result.title else "Optimisation"
    answers = [_answer("Optimised, on the test half", result, "test"), _answer("At the start", result, "start")]
    sections = [_optimum_section(result), _trade_off_section(result), _profiles_section(result)]
    return study_layout(result, title, answers, sections, result.verdict)


def _answer(title: str, result: Optimization, point: str) -> Answer:
    """The main figures at "test" or "start", led by the goal unless it is one of them."""
    figures = cells(getattr(result, point))
    if result.goal_estimates is None or result.goal in MAIN:
        return Answer(title, figures)
    return Answer(title, joined({f"Goal: {result.goal}": Quantity(result.goal_estimates[point])}, figures))


def _optimum_section(result: Optimization) -> Section:
    tables = [table for table in tables_of(result) if table.name != "samples"]  # the inputs have their own section
    points = {"start": result.start, "best": result.test}
    is_menu = bool(result.path_rates)
    samples = by_sample("optimum_by_sample", "By sample, on the test half", "Point", points, of_menu=is_menu)
    return Section("The optimum", tables, details=[samples])


def _trade_off_section(result: Optimization) -> Section:
    figures = figures_for("front", result.front, "rate", "roc", "rejection", "purity")
    return Section("The trade-off", filled(*tables_of(result.front)), figures)


def _profiles_section(result: Optimization) -> Section:
    figures = [Figure(f"profile_{name}", profile, "profile") for name, profile in result.profiles.items()]
    points = [data_table_of(profile) for profile in result.profiles.values()]
    return Section("Around the optimum", figures=figures, data=points)


@write_extras.register
def _write_study(result: Optimization, staging: Staging, folder: Path) -> None:
    try:
        text = result.study.to_yaml(folder)
    except StudyError:
        return  # the result was loaded from JSON, or its samples are arrays
    write_text(staging.folder / result.study_path(folder).name, text)
