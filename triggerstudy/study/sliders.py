"""Sliders for a study's parameters in a notebook, with the figures and a plot that follow them."""

import html
import io
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.display.formats.web import notebook_html
from triggerstudy.display.shown import Shown
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Table
from triggerstudy.grid_scan.request import values_to_try
from triggerstudy.measurements.menus.comparison_tables import change_tables
from triggerstudy.measurements.menus.full_menu import full_menu
from triggerstudy.measurements.menus.tables import menus_notes
from triggerstudy.measurements.shared.cells import cells, cost_and_gain, yield_figures
from triggerstudy.measurements.shared.performance import Performance
from triggerstudy.study.model import StudyConfig
from triggerstudy.study.offline import has_offline_thresholds
from triggerstudy.study.results import CUTS, Results

if TYPE_CHECKING:
    from ipywidgets import Widget

StudyT = TypeVar("StudyT")  # study.py builds on this file, so its class cannot be named here
Values = dict[str, dict[str, float]]  # by selection, and then by parameter

_MOST_MENUS = 2
_PLOT_DPI = 100


@frozen
class Tuning(Generic[StudyT]):
    """What the sliders need of a study."""

    config: StudyConfig
    changed: Callable[[dict[str, Any]], StudyT]  # with these keys merged in
    measure: Callable[[StudyT, Sequence[str]], Results]  # these selections, and little else


class Sliders(Generic[StudyT]):
    """What `Study.sliders` gives. It shows itself as the last line of a notebook's cell.

    Attributes:
        study: The study with the values at which the sliders stand, to run, optimise or write with `to_yaml`.
        results: What was measured with those values.
        controls: Each ipywidgets slider, by its selection and then by its parameter.
    """

    def __init__(
        self, tuning: Tuning[StudyT], wanted: Mapping[str, Any], selections: Sequence[str], plot: str | None
    ) -> None:
        config = tuning.config
        _check_selections(config, selections)
        self._tuning = tuning
        self._plot = plot
        self.study = tuning.changed({})
        self.results = tuning.measure(self.study, selections or _selections_of(config))
        self._first_results = self.results
        self._first_values = _values_with_sliders(config, self.results, selections, wanted)

        widgets = _ipywidgets()
        self.controls: dict[str, dict[str, Widget]] = {}
        columns = []
        for selection, values in self._first_values.items():
            sliders = {name: self._slider(name, value, wanted.get(name)) for name, value in values.items()}
            self.controls[selection] = sliders
            columns.append(widgets.VBox([widgets.HTML(f"<b>{html.escape(selection)}</b>"), *sliders.values()]))
        self._figures = widgets.HTML()
        self._image = widgets.Image(format="png", layout={"max_width": "100%", "align_self": "flex-start"})
        self._whole = widgets.VBox([widgets.HBox(columns), self._figures, self._image])
        self._show()

    @property
    def values(self) -> Values:
        """Where each slider stands, by its selection and then by its parameter."""
        found = {}
        for selection, sliders in self.controls.items():
            found[selection] = {name: slider.value for name, slider in sliders.items()}
        return found

    def _slider(self, name: str, start: float, wanted: Any) -> "Widget":
        values = sorted({*values_to_try(self._tuning.config, name, wanted).tolist(), start})
        slider = _ipywidgets().SelectionSlider(
            options=[(f"{value:.10g}", value) for value in values],
            value=start,
            description=name,
            continuous_update=False,  # each move is a run
            style={"description_width": "9em"},
            layout={"width": "28em"},
        )
        slider.observe(self._moved, "value")
        return slider

    def _moved(self, _change: object) -> None:
        """An error goes in place of the figures, since a notebook would show it nowhere else."""
        values = self.values
        if CUTS in values:
            changes: dict[str, Any] = {"parameters": values[CUTS]}
        else:
            changes = {"menus": {menu: {"parameters": own} for menu, own in values.items()}}
        self._figures.layout.visibility = "hidden"  # so that the old figures are not read beside the new values
        try:
            study = self._tuning.changed(changes)
            self.results = self._tuning.measure(study, list(values))
            self.study = study
            self._show()
        except StudyError as error:
            self._figures.value = f"<pre>{html.escape(str(error))}</pre>"
            self._image.layout.display = "none"
        self._figures.layout.visibility = "visible"

    def _show(self) -> None:
        self._image.value = _as_png(self._result_to_plot(), self._plot)
        self._image.layout.display = None
        self._figures.value = notebook_html(self._tables(), self._caveats())

    def _result_to_plot(self) -> Shown:
        selection, *others = self.controls
        if others:
            return self.results.compare(selection, *others)
        return self.results.cuts if selection == CUTS else self.results.menus[selection]

    def _tables(self) -> list[Table]:
        rows = []
        for selection, values in self.values.items():
            moments = {selection: self.results}
            if values != self._first_values[selection]:
                moments[f"{selection}, at the start"] = self._first_results
            for label, results in moments.items():
                total = _total(results, selection)
                rows.append({"Selection": label, **cost_and_gain(total), **cells(total, yield_figures(total))})
        tables = [Table.of("sliders", "Figures", rows)]
        if len(self.controls) > 1:
            tables += change_tables(self.results.compare(*self.controls))[:1]
        return tables

    def _caveats(self) -> list[str]:
        menus = {name: menu for name, menu in self.results.menus.items() if name in self.controls}
        return self.results.caveats + menus_notes(menus)

    def __repr__(self) -> str:
        return Summary(self._tables(), self._caveats()).text()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Where the widgets cannot be shown, the figures are, as text."""
        return self._whole._repr_mimebundle_(**options) | {"text/plain": repr(self)}


def narrowed_to(selections: Sequence[str], config: StudyConfig) -> StudyConfig:
    """The study with its cuts or its menus, or both, and of the rest only what their figures need."""
    has_menus = any(name != CUTS for name in selections)
    left_out = ["scans", "histograms", "categories"]
    if CUTS not in selections:
        left_out.append("cuts")
    if not has_menus:
        left_out.append("menus")
    if not (has_menus and has_offline_thresholds(config.menus)):
        left_out.append("turn_ons")
    return config.model_copy(update={key: {} for key in left_out})


def _ipywidgets() -> Any:
    try:
        import ipywidgets
    except ImportError:
        raise StudyError("sliders need triggerstudy's `notebooks` extra.") from None
    return ipywidgets


def _selections_of(config: StudyConfig) -> list[str]:
    return [CUTS, *config.menus] if config.cuts else list(config.menus)


def _check_selections(config: StudyConfig, selections: Sequence[str]) -> None:
    known = _selections_of(config)
    if not known:
        raise StudyError("sliders tune a study's cuts or menus, and this one has neither.")
    for name in selections:
        if name not in known:
            raise StudyError(f"there is no selection {name}.{suggest(str(name), known)}")
    are_different_menus = CUTS not in selections and len(set(selections)) == len(selections)
    if len(selections) > _MOST_MENUS or (len(selections) > 1 and not are_different_menus):
        raise StudyError("sliders tune the cuts, one menu, or two different menus side by side.")


def _values_with_sliders(
    config: StudyConfig, results: Results, selections: Sequence[str], wanted: Mapping[str, Any]
) -> Values:
    """The present values of the parameters that get a slider. Without `selections`, of the first one that has any."""
    names = list(wanted) or [name for name, parameter in config.parameters.items() if parameter.grid()]
    if not names:
        raise StudyError("no parameter has a min and a max. Give some values, as in sliders(pt=range(20, 50)).")
    found: Values = {}
    for selection in selections or _selections_of(config):
        used = _parameters_used(config, results, selection)
        found[str(selection)] = {str(name): used[name] for name in names if name in used}
    with_sliders = [selection for selection, values in found.items() if values]
    if not selections and with_sliders:
        found = {with_sliders[0]: found[with_sliders[0]]}
    unused = [name for name in names if not any(name in values for values in found.values())]
    if unused and (wanted or not with_sliders):
        hint = "" if unused[0] in config.parameters else suggest(unused[0], config.parameters)
        raise StudyError(f"nothing in {' or '.join(found)} uses a parameter {' or '.join(unused)}.{hint}")
    return found


def _parameters_used(config: StudyConfig, results: Results, selection: str) -> dict[str, float]:
    if selection == CUTS:
        values = config.scope().values()
        definitions = [cut.definition for cut in results.cuts.values()]
        definitions += [sample.definition or {} for sample in results.samples.values()]
        prescales = set()
    else:
        menu = full_menu(config, config.menus, next(name for name in config.menus if name == selection))
        values = menu.parameters
        definitions = [path.definition for path in results.menus[selection].paths.values()]
        prescales = {decision.prescale for decision in menu.decisions}
    parts = set().union(*definitions)
    return {name: value for name, value in values.items() if f"parameter {name}" in parts or name in prescales}


def _total(results: Results, selection: str) -> Performance:
    return results.cuts.selection if selection == CUTS else results.menus[selection].total


def _as_png(result: Shown, kind: str | None) -> bytes:
    from matplotlib import pyplot

    figure = result.plot(kind).get_figure(root=True)
    assert figure is not None
    pyplot.close(figure)  # or the notebook would show it a second time
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=_PLOT_DPI)
    return content.getvalue()
