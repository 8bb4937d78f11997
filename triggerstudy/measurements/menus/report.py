"""What the report of a comparison holds."""

from triggerstudy.display.section import Answer, Layout, Section, layout_of, sections_of
from triggerstudy.display.table import Cells, Table, filled
from triggerstudy.measurements.curves.sliders import curve_sliders
from triggerstudy.measurements.menus.changes import COMPARED
from triggerstudy.measurements.menus.comparison import Comparison, Difference, Selection
from triggerstudy.measurements.menus.result import PathResult
from triggerstudy.measurements.shared.cells import LABELS, cost_and_gain, quantity
from triggerstudy.measurements.shared.sections import expressions_of, with_inputs

_MOST_NAMES_IN_TITLE = 4


@layout_of.register
def _comparison_layout(comparison: Comparison) -> Layout:
    answers = []
    for name, difference in comparison.differences.items():
        answers.append(Answer(f"From {comparison.reference} to {name}", _change_cells(difference)))
    sections = sections_of(comparison)
    sections += [_selection_section(name, selection) for name, selection in comparison.entrants.items()]
    layout = Layout(_title(comparison), answers, sections, notices=comparison.caveats)
    return with_inputs(layout, comparison.runs)


def _title(comparison: Comparison) -> str:
    """Such as "Muon triggers: comparison of baseline and lean"."""
    *others, last = comparison.entrants
    compared = f"{', '.join(others)} and {last}"
    if len(comparison.entrants) > _MOST_NAMES_IN_TITLE:
        compared = f"{comparison.reference} and {len(comparison.differences)} others"
    studies = " / ".join(dict.fromkeys(run.title for run in comparison.runs.values() if run.title))
    return f"{studies}: comparison of {compared}" if studies else f"Comparison of {compared}"


def _change_cells(difference: Difference) -> Cells:
    return {LABELS[figure]: quantity(figure, getattr(difference.change, figure), change=True) for figure in COMPARED}


def _selection_section(name: str, selection: Selection) -> Section:
    """Each of its paths or cuts, with its expression."""
    paths = {path_name: row for path_name, row in selection.rows.items() if isinstance(row, PathResult)}
    heading = "Path" if paths else "Cut"
    title = f"Paths of {name}" if paths else f"Cuts of {name}, each alone"
    if selection.columns:
        title += ", before its table's prescales"
    rows = [{heading: row_name, **cost_and_gain(row)} for row_name, row in selection.rows.items()]
    table = Table.of(f"comparison_of_{name}", title, rows)
    expressions = expressions_of({row_name: selection.definitions[row_name] for row_name in selection.rows})
    curves = {path_name: path.curve for path_name, path in paths.items() if path.curve}
    return Section(name, filled(table), expressions={table.name: expressions}, sliders=curve_sliders(curves))
