"""What the report of an optimisation holds."""

from collections.abc import Iterator
from pathlib import Path

from triggerstudy.base.errors import StudyError
from triggerstudy.config.writing import as_text
from triggerstudy.display.manifest import Manifest
from triggerstudy.display.numbers import Quantity
from triggerstudy.display.outputs import write_extras, write_text
from triggerstudy.display.section import Answer, Figure, Layout, NextStep, Section, figures_for, layout_of
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.display.slider import Slider, Stop
from triggerstudy.display.staging import Staging
from triggerstudy.display.table import filled, joined
from triggerstudy.measurements.curves.sliders import SLIDER_FIGURES
from triggerstudy.measurements.shared.cells import LABELS, MAIN, cells, quantity
from triggerstudy.measurements.shared.sections import expressions_of, expressions_table, study_layout
from triggerstudy.measurements.shared.tables import by_sample
from triggerstudy.optimize.result import Front, Optimization

_MOST_VALUES_IN_ANSWER = 12
_PATHS_TABLE = "path_rates"


@layout_of.register
def _optimization_layout(result: Optimization) -> Layout:
    title = f"{result.title}: optimisation" if result.title else "Optimisation"
    answers = [_answer("Optimised, on the test half", result, "test"), _answer("At the start", result, "start")]
    if len(result.parameters) <= _MOST_VALUES_IN_ANSWER:
        answers.insert(0, Answer("Best values", dict(result.parameters)))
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
    expressions = expressions_of(result.definitions, moved=result.parameters)
    if any(table.name == _PATHS_TABLE for table in tables):
        return Section("The optimum", tables, details=[samples], expressions={_PATHS_TABLE: expressions})
    heading = "Path" if is_menu else "Cut"
    tables += filled(expressions_table("expressions", f"The study's {heading.lower()}s", heading, expressions))
    return Section("The optimum", tables, details=[samples])


def _trade_off_section(result: Optimization) -> Section:
    figures = figures_for("front", result.front, "rate", "roc", "rejection", "purity")
    return Section("The trade-off", filled(*tables_of(result.front)), figures, sliders=_front_sliders(result.front))


def _front_sliders(front: Front) -> Iterator[Slider]:
    stops = []
    for number, point in enumerate(front.points, start=1):
        values = ", ".join(f"{name} = {value:.7g}" for name, value in point.parameters.items())
        figures = {LABELS[figure]: quantity(figure, getattr(point.test, figure)) for figure in SLIDER_FIGURES}
        stops.append(Stop(number, values, figures, remark=f"point {number}"))
    yield Slider("The trade-off, on the test half", "Point", stops)


def _profiles_section(result: Optimization) -> Section:
    figures = [Figure(f"profile_{name}", profile, "profile") for name, profile in result.profiles.items()]
    points = [data_table_of(profile) for profile in result.profiles.values()]
    return Section("Around the optimum", figures=figures, data=points)


@write_extras.register
def _write_study(result: Optimization, staging: Staging, folder: Path) -> NextStep:
    try:
        text = result.study.to_yaml(folder)
    except StudyError:  # the result was loaded from JSON, or its samples are arrays
        name = _study_written_before(result, staging.earlier)
        return _run_the_study(name) if name else _copy_the_values(result)
    name = result.study_path(folder).name
    write_text(staging.folder / name, text)
    return _run_the_study(name)


def _study_written_before(result: Optimization, earlier: Manifest) -> str | None:
    """The name of the study that this very optimisation left in the folder, if it is still as it was."""
    studies = [name for name in earlier.checksums if name.endswith(".yaml")]
    if not studies or not earlier.is_unchanged(studies[-1]):
        return None
    try:
        saved = Optimization.load(earlier.folder)
    except StudyError:
        return None
    return studies[-1] if saved == result else None


def _run_the_study(name: str) -> NextStep:
    text = f"The study with the best values is {name}, in the folder of this page. Run it there for the full report:"
    return NextStep(text, f"triggerstudy run {name} -o results")


def _copy_the_values(result: Optimization) -> NextStep:
    text = (
        "No optimized.yaml in this folder is known to hold these values: it is written only when a study of files has "
        "just been optimised. To use them, put them into your study:"
    )
    changes = {"parameters": {name: f"{value:.15g}" for name, value in result.parameters.items()}, "cuts": result.cuts}
    return NextStep(text, as_text({key: values for key, values in changes.items() if values}))
