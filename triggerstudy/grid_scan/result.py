"""What a grid scan gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.equality import ComparedByContent
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.config.labels import Ends
from triggerstudy.display import saving
from triggerstudy.display.drawing import draw, plot_options
from triggerstudy.display.marks import intervals_of
from triggerstudy.display.shown import plots_of
from triggerstudy.grid_scan.figures import estimate_of, figure_name, figure_names
from triggerstudy.measurements.shared.cells import MAIN, SIGNIFICANCES, YIELDS
from triggerstudy.measurements.shared.context import context_of
from triggerstudy.measurements.shared.record import PathLike, Record
from triggerstudy.stats.estimate import Band, Estimate, Reals

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class ScannedSelection(ComparedByContent):
    """One selection's figures all over the grid.

    Attributes:
        figures: Those that the study can give, by name. Each has the arrays `value`, `low` and `high`, with an axis for
            each parameter.
        doubts: For each figure and each reason for doubt, the numbers of the points that it concerns. The last
            parameter runs fastest.
    """

    figures: dict[str, Band]
    doubts: dict[str, dict[str, list[int]]]

    @classmethod
    def of(cls, rows: Array) -> "ScannedSelection":
        """From an array that has a `Performance` for each point."""
        figures = {}
        doubts: dict[str, dict[str, list[int]]] = {}
        for name in figure_names(rows.flat[0].samples):
            own = [estimate_of(row, name) for row in rows.flat]
            flat = intervals_of(own)
            if np.isnan(flat.value).all():
                continue
            shape = rows.shape
            figures[name] = Band(flat.value.reshape(shape), flat.low.reshape(shape), flat.high.reshape(shape))
            for number, estimate in enumerate(own):
                if estimate.note:
                    doubts.setdefault(name, {}).setdefault(estimate.note, []).append(number)
        return cls(figures, doubts)

    def estimates(self, figure: str) -> list[Estimate]:
        """One figure at each point, with the last parameter running fastest."""
        band = self.figures[figure]
        found = [band[index] for index in np.ndindex(band.value.shape)]
        for note, numbers in self.doubts.get(figure, {}).items():
            for number in numbers:
                found[number] = replace(found[number], note=note)
        return found


@dataclass(frozen=True, repr=False)
class GridScan(Record):
    """Every figure at every point of a grid of one or two parameters. Each point is what a run would give.

    `scan["rate"]` is one figure, as the arrays `value`, `low` and `high`, with an axis for each parameter. A figure is
    any of a run's, such as "efficiency", "purity", "rate", "signal_yield" or "asimov", or else "efficiency(SAMPLE)" or
    "yield(SAMPLE)". Of several selections, `scan[...]`, `at` and `plot` give the first; `of` picks another.

    Attributes:
        parameters: Each parameter's values, as a rising array.
        selections: The figures of "cuts", of a menu, or of "MENU/PATH", by that name.
        shown: The figures that tables and the report show. If it is empty, they show the usual ones.
        definitions: For each selection, the text of each cut or path, with the parameters and defines that it uses.
    """

    parameters: dict[str, Reals]
    selections: dict[str, ScannedSelection]
    shown: list[str]
    definitions: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: PathLike) -> "GridScan":
        """Reads a gridscan.json. `path` is that file, or the folder that holds it."""
        return saving.from_json(cls, path)

    @property
    def selection(self) -> str:
        """The name of the first selection."""
        return next(iter(self.selections))

    @property
    def figures(self) -> dict[str, Band]:
        """Every figure of the first selection, by name."""
        return self.selections[self.selection].figures

    def of(self, selection: str) -> "GridScan":
        """The scan of one selection alone.

        Args:
            selection: "cuts", a menu's name, or "MENU/PATH".
        """
        if not isinstance(selection, str) or selection not in self.selections:
            raise StudyError(f"this scan has no selection {selection}.{suggest(str(selection), self.selections)}")
        return replace(self, selections={selection: self.selections[selection]})

    def showing(self, *figures: str) -> "GridScan":
        """The same scan, whose tables and report show these figures.

        Args:
            figures: Their names, such as "asimov" or "efficiency(ttbar)".
        """
        return replace(self, shown=[self._known(figure) for figure in figures])

    def __getitem__(self, figure: str) -> Band:
        return self.figures[self._known(figure)]

    def at(self, **values: float) -> dict[str, Estimate]:
        """Every figure at one point of the grid, by name.

        Args:
            values: The value of each scanned parameter.
        """
        if values.keys() != self.parameters.keys():
            raise StudyError(f"a point of this scan has a value for {' and '.join(self.parameters)}, and no others.")
        indices = [self._index_of(name, values[name]) for name in self.parameters]
        number = np.ravel_multi_index(indices, [len(own) for own in self.parameters.values()])
        scanned = self.selections[self.selection]
        return {figure: scanned.estimates(figure)[number] for figure in scanned.figures}

    def to_pandas(self, table: str | None = None) -> Any:
        """A pandas DataFrame with every figure, and a row for each point.

        Its index is the parameters, after the selection if there are several. An estimate takes three columns (value,
        low and high), as a fraction or in Hz.

        Args:
            table: "scan" gives the same with the parameters as columns.
        """
        frame = super().to_pandas(table)
        if table is not None:
            return frame
        # The first column is the index already: the selection if there are several, or else the first parameter.
        further_keys = len(self.parameters) if len(self.selections) > 1 else len(self.parameters) - 1
        return frame.set_index(list(frame.columns[:further_keys]), append=True) if further_keys else frame

    def plot(
        self,
        figure: str | None = None,
        ax: "Axes | None" = None,
        contours: str | None = "rate",
        *,
        label: str | None = None,
        colour: Any = None,
        labels: Mapping[str, str | Mapping[str, Any]] | None = None,
        text: str | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        x_range: Ends | None = None,
        y_range: Ends | None = None,
        x_log: bool | None = None,
        y_log: bool | None = None,
    ) -> "Axes":
        """Draws one figure, and returns its matplotlib axes.

        Along one parameter it is a line with its error band, and over two a heat map. The arguments from `label` on
        are those of any result's `plot`.

        Args:
            figure: Which one. By default it is the first that the tables show, which is usually "efficiency".
            ax: The axes to draw on. By default a new figure is made.
            contours: The figure whose labelled contours lie over a heat map, or None for none. In a study without
                rates, "rate" gives those of the background's efficiency.
        """
        name = self._known(figure) if figure is not None else None
        if contours not in (None, "rate"):
            contours = self._known(contours)
            if len(self.parameters) == 1:
                raise StudyError("contours need a scan of two parameters, and this one has only one.")
        scan_plots = plots_of.dispatch(GridScan)  # which, unlike those of other results, takes the contours
        options = plot_options(
            label=label,
            colour=colour,
            labels=labels,
            text=text,
            x_label=x_label,
            y_label=y_label,
            x_range=x_range,
            y_range=y_range,
            x_log=x_log,
            y_log=y_log,
        )
        return draw(self, scan_plots(self, contours), name, ax, options)

    def _known(self, figure: str) -> str:
        name = figure_name(figure, figure_names(self.samples))
        if name not in self.figures:
            raise StudyError(f"this study cannot give {figure} at any point. It has: {', '.join(self.figures)}.")
        return name

    def _index_of(self, parameter: str, value: float) -> int:
        if np.ndim(value) != 0 or not isinstance(np.asarray(value).item(), Real):
            raise StudyError(f"a point has one number for {parameter}, not {value!r}.")
        values = self.parameters[parameter]
        nearest = int(np.abs(values - value).argmin())
        if not np.isclose(values[nearest], value, rtol=1e-9, atol=1e-9 * np.ptp(values)):
            raise StudyError(f"the scan has no point at {parameter} = {value:g}; the nearest is {values[nearest]:g}.")
        return nearest


def shown_figures(scan: GridScan) -> list[str]:
    """Those of the first selection that its table and its report show."""
    wanted = list(scan.shown)
    if not wanted:
        context = context_of(scan)
        wanted = [figure for figure in MAIN if figure != "rejection"]
        if not context.yields_are_rates and not context.yields_are_counts:
            wanted += [*YIELDS, *SIGNIFICANCES]
        if not context.with_role("signal", "background", "labelled"):
            wanted = [f"efficiency({sample})" for sample in scan.samples]
    return [figure for figure in wanted if figure in scan.figures]
