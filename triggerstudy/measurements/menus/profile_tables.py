"""Tables of a menu's rates in bins, and of their extrapolation."""

from collections.abc import Mapping
from functools import partial

from triggerstudy.display.data_tables import DataTables
from triggerstudy.display.numbers import bin_labels, label_as_number
from triggerstudy.display.shown import data_tables_of, tables_of
from triggerstudy.display.table import Cells, Table, edge_cells, filled, joined
from triggerstudy.measurements.menus.result import WHOLE_MENU, RateFit, RateProfile
from triggerstudy.measurements.shared.cells import LABELS, quantity

_BAND = "The errors cover several shapes that fit the bins. They cannot cover a rise that sets in beyond the data."


@tables_of.register
def rate_profile_tables(profile: RateProfile) -> list[Table]:
    """The bins, and the extrapolation if the study asks for one."""
    stem = f"rate_vs_{profile.x_label}"
    return [_bins_table(profile, stem), *filled(extrapolation_table(profile, stem))]


def _bins_table(profile: RateProfile, name: str) -> Table:
    """A line for each bin, with a column for the whole menu and one for each path."""
    if profile.values is None:
        headings = edge_cells(profile.edges)
    else:
        headings = [{profile.x_label: label_as_number(value)} for value in profile.values]
    bands = joined({WHOLE_MENU: profile.total}, profile.paths)
    rows = []
    for index, heading in enumerate(headings):
        figures = {path: quantity(profile.quantity, band[index]) for path, band in bands.items() if band}
        rows.append(joined(heading, figures))
    table = Table.of(name, f"{LABELS[profile.quantity]} against {profile.x_label}", rows)
    return table.with_priorities(is_series=True).with_users_names([profile.x_label, *profile.paths])


@data_tables_of.register
def _profile_data(profile: RateProfile) -> DataTables:
    tables: DataTables = {"rate_vs": partial(_bins_table, profile, "rate_vs")}
    if profile.fit:
        tables["extrapolated"] = partial(extrapolation_table, profile, "rate_vs")
    return tables


def extrapolation_table(profile: RateProfile, stem: str, menu: str = "the menu") -> Table:
    """A line for the whole menu and for each path, with a column for each value asked for. Without any, it is empty."""
    fits = joined({WHOLE_MENU: profile.fit}, profile.path_fits) if profile.fit else {}
    rows = [{"Path": path, **_extrapolated(profile, fit), "Best shape": fit.shape} for path, fit in fits.items()]
    title = f"{LABELS[profile.quantity]} of {menu} extrapolated in {profile.x_label}"
    return Table.of(f"{stem}_extrapolated", title, rows, [_BAND])


def _extrapolated(profile: RateProfile, fit: RateFit) -> Cells:
    cells: Cells = {}
    for x, estimate in zip(profile.extrapolated_at, fit.extrapolated):
        cells[f"At {x:.12g}"] = quantity(profile.quantity, estimate) if estimate.known else estimate.note
    return cells


def compared_profiles_table(axis: str, profiles: Mapping[str, RateProfile]) -> Table:
    """A line for each selection, with its total in each bin and at each extrapolated value."""
    rows = []
    for name, profile in profiles.items():
        labels = profile.values or bin_labels(profile.edges)
        in_bins = {}
        if profile.total:
            in_bins = {label: quantity(profile.quantity, profile.total[index]) for index, label in enumerate(labels)}
        extrapolated = _extrapolated(profile, profile.fit) if profile.fit else {}
        rows.append(joined({"Selection": name}, in_bins, extrapolated))
    first = next(iter(profiles.values()))
    return Table.of(f"comparison_rate_vs_{axis}", f"{LABELS[first.quantity]} against {first.x_label}", rows)
