"""A grid scan, as a measurement."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from triggerstudy.base import limits
from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, error_at
from triggerstudy.config.settings import Settings
from triggerstudy.config.variations import ShiftSpec
from triggerstudy.grid_scan.booking import CompiledSelection
from triggerstudy.grid_scan.count import GridCounter
from triggerstudy.grid_scan.request import ScanRequest, Selection
from triggerstudy.grid_scan.result import GridScan, ScannedSelection
from triggerstudy.measurements.shared.performance import performances
from triggerstudy.measurements.shared.record import record_fields
from triggerstudy.optimize.conditions import counting_parameters, notes_on
from triggerstudy.optimize.definitions import add_cut_definitions, add_path_definitions
from triggerstudy.optimize.grids import Block, Indices, point_in, shape_of, size_of
from triggerstudy.run.booking import Booking, Definition
from triggerstudy.run.measurement import Measurement
from triggerstudy.run.normalisation import Normalised, SampleTally
from triggerstudy.stats.metrics import Metrics


class GridScanMeasurement(Measurement[GridScan]):
    """A parameter is called counting in a sample where it reaches a weight, `where`, `only`, `is_signal` or `for`.

    That sample is repeated at each value of it, and each repeat scans the other parameter alone.
    `definition` is the study as results record it.
    """

    name = "grid scan"
    is_sliced = False

    def __init__(self, settings: Settings, request: ScanRequest, definition: dict[str, Any]) -> None:
        self._settings = settings
        self._request = request
        self._grids = request.grids
        self._definition = definition
        # Booking fills these with parameters: those that count in each sample, and those that reach each selection.
        self._counting: dict[str, list[str]] = {}
        self._reaching: dict[str, set[str]] = {name: set() for name in request.selections}
        self._in_all_files: dict[str, Selection] = {}  # with the paths that any file has
        self._definitions: dict[str, dict[str, Definition]] = {name: {} for name in request.selections}

    def repeats(self, booking: Booking) -> dict[str, ShiftSpec]:
        counting = self._counting[booking.sample_name]
        if not counting:
            return {}
        written_names = {str(name): name for name in self._settings.parameters}
        shifts = {}
        for point in self._points_along(counting):
            values = {written_names[name]: self._grids[name].values[index] for name, index in point.items()}
            shifts[self._repeat_name(point, booking.sample_name)] = ShiftSpec(parameters=values)
        return shifts

    def book(self, booking: Booking) -> GridCounter | None:
        compiled = {}
        for name, selection in self._request.selections.items():
            own = selection.for_files(booking)
            self._in_all_files[name] = own.joined(self._in_all_files.get(name, own))
            compiled[name] = CompiledSelection(booking, own, list(self._request.cuts.values()), self._grids)
            if booking.shift is None:
                self._add_definitions(self._definitions[name], own, booking)
        if booking.shift is None:
            counting = self._counting_in(booking)
            self._counting[booking.sample_name] = counting
            for name, each in compiled.items():
                self._reaching[name].update(counting, each.parameters)
            # Samples may define a name differently, so only the last one can tell that none uses a parameter.
            if len(self._counting) == len(self._settings.samples):
                self._refuse_unused_parameters()
            if counting:
                return None  # the repeats do the counting

        fixed = booking.shift.parameters if booking.shift else {}
        point = {str(name): int(np.searchsorted(self._grids[name].values, value)) for name, value in fixed.items()}
        selections = {name: each.booked(self._block_at(point)) for name, each in compiled.items()}
        return GridCounter(selections, is_weighted=booking.sample.weight is not None)

    def _add_definitions(self, found: dict[str, Definition], selection: Selection, booking: Booking) -> None:
        if selection.menu is None:
            add_cut_definitions(found, booking, self._request.cuts)
        else:
            add_path_definitions(found, booking, selection.menu, selection.paths)

    def _refuse_unused_parameters(self) -> None:
        used = set().union(*self._reaching.values())
        for name in self._settings.parameters:
            if name in self._grids and name not in used:
                selections = self._request.selections
                message = f"scanning {name} has no effect, since it changes nothing in {' or '.join(selections)}."
                if any(each.menu and name in each.menu.own_names.parameters for each in selections.values()):
                    message += " A menu that sets its own value keeps it."
                raise error_at(name, message)

    def _counting_in(self, booking: Booking) -> list[str]:
        reached = counting_parameters(booking)
        counting = [name for name in self._grids if name in reached]
        for name in counting:
            for text in booking.sample.event_id:
                if name in booking.compiler().single(text).parameters:
                    raise error_at(text, f"{name} decides which entries are one event, so it cannot be scanned.")
        if len(self._points_along(counting)) > limits.SCAN_REPEATS:
            message = (
                f"this depends on {counting[0]}, so the sample is counted afresh at each point, and there are more "
                f"than the limit of {limits.SCAN_REPEATS:,}. Use larger steps."
            )
            raise error_at(reached[counting[0]], message)
        return counting

    def _points_along(self, names: Sequence[str]) -> list[dict[str, int]]:
        """Every combination of the indices of these parameters."""
        combinations = product(*(self._grids[name].allowed.tolist() for name in names))
        return [dict(zip(names, indices)) for indices in combinations]

    def _block_at(self, point: Indices) -> Block:
        """The part of the grid in which some parameters have these indices."""
        return {name: np.array([point[name]]) if name in point else grid.allowed for name, grid in self._grids.items()}

    def _repeat_name(self, point: Indices, sample: str) -> str:
        """The name of the sample's repeat at a point. It is empty if the sample is not repeated."""
        return " ".join(str(point[name]) for name in self._counting[sample])

    def finish(self, sums: Normalised) -> GridScan:
        wanted = [name for name, used in self._reaching.items() if used or self._request.selections_were_named]
        selections = {name: ScannedSelection.of(self._rows(name, sums)) for name in wanted}
        record = record_fields(sums, self._definition)
        if self._settings.variations or self._settings.categories:
            record["notes"].append("A scan leaves out the study's categories and variations.")
        for name in wanted:
            record["notes"] += [f"{name}: {note}" for note in notes_on(self._in_all_files[name].menu)]
        record["notes"] += _notes_on_missing_figures(self._request.shown, selections)
        return GridScan(
            **record,
            parameters={name: grid.values for name, grid in self._grids.items()},
            selections=selections,
            shown=self._request.shown,
            definitions={name: self._definitions[name] for name in wanted},
        )

    def _rows(self, selection: str, sums: Normalised) -> Array:
        """An array with a selection's `Performance` at each point."""
        rows = np.empty(shape_of(self._block_at({})), object)
        counting = [name for name in self._grids if any(name in own for own in self._counting.values())]
        for point in self._points_along(counting):
            block = self._block_at(point)
            found = performances(self._metrics(self._repeat_at(point, sums), selection, point))
            rows[np.ix_(*block.values())] = np.array(found, object).reshape(shape_of(block))
        return rows

    def _repeat_at(self, point: Indices, sums: Normalised) -> Normalised:
        """The pass as it would have been with these values of the counting parameters."""
        read = []
        for sample in sums.read:
            repeat = self._repeat_name(point, sample.inputs.name)
            read.append(SampleTally(sample.inputs, sample.tally.repeats[repeat]) if repeat else sample)
        return Normalised(sums.settings, read)

    def _metrics(self, repeat: Normalised, selection: str, point: Indices) -> Metrics:
        try:
            population = repeat.population
        except StudyError as error:
            values = [f"{name} = {self._grids[name].values[index]:g}" for name, index in point.items()]
            if not values:
                raise
            raise StudyError(f"{error}\nThat is at {', '.join(values)}.") from None
        max_acceptance = self._max_acceptance(selection, self._block_at(point))
        passed = []
        for stratum, tally in zip(population.strata, repeat.tallies(self.name)):
            # A repeat has only its own value of a counting parameter. Another sample has them all.
            own_point = {name: 0 if name in self._counting[stratum.sample] else index for name, index in point.items()}
            accepted = tally.accepted[selection][np.ix_(*self._block_at(own_point).values())]
            passed.append(accepted.limited_to(max_acceptance))
        return Metrics(population, passed)

    def _max_acceptance(self, selection: str, block: Block) -> Array | float:
        prescales = self._in_all_files[selection].prescales(self._grids)
        if not prescales.parameters:
            return prescales.max_acceptance({})
        highest = [prescales.max_acceptance(point_in(block, number)) for number in range(size_of(block))]
        return np.reshape(highest, shape_of(block))


def _notes_on_missing_figures(shown: list[str], selections: dict[str, ScannedSelection]) -> list[str]:
    missing = [name for name in shown if not any(name in each.figures for each in selections.values())]
    return [f"This study cannot give {name} at any point." for name in missing]
