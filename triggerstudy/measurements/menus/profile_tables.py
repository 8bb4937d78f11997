"""Tables of a menu's rates in bins, and of their extrapolation."""

from itertools import pairwise

from triggerstudy.display.shown import tables_of
from triggerstudy.display.table import Cells, Table, filled, joined
from triggerstudy.measurements.menus.result import WHOLE_MENU, RateProfile
from triggerstudy.measurements.shared.cells import LABELS, quantity

_BAND = "The errors cover several shapes that fit the bins. They cannot cover a rise that sets in beyond the data."


@tables_of.register
def rate_profile_tables(profile: RateProfile) -> list[Table]:
    """The bins, and the extrapolation if the study asks for one."""
    stem = f"rate_vs_{profile.x_label}"
    return [_bins_table(profile, stem), *filled(extrapolation_table(profile, stem))]


def _bins_table(profile: RateProfile, name: str) -> Table:
    """A line for each bin, with a column for the whole menu and one for each path."""
    headings: list[Cells] = [{"From": low, "To": high} for low, high in pairwise(profile.edges.tolist())]
    if profile.values is not None:
        headings = [{profile.x_label: value} for value in profile.values]
    bands = joined({WHOLE_MENU: profile.total}, profile.paths)
    rows = []
    for index, heading in enumerate(headings):
        figures = {path: quantity(profile.quantity, band[index]) for path, band in bands.items() if band}
        rows.append(joined(heading, figures))
    return Table.of(name, f"{LABELS[profile.quantity]} against {profile.x_label}", rows)


def extrapolation_table(profile: RateProfile, stem: str) -> Table:
    """A line for the whole menu and for each path, with a column for each value asked for. Without any, it is empty."""
    rows = []
    for path, fit in joined({WHOLE_MENU: profile.fit}, profile.path_fits).items() if profile.fit else ():
        row: Cells = {"Path": path}
        for x, estimate in zip(profile.extrapolated_at, fit.extrapolated):
            row[f"At {x:g}"] = quantity(profile.quantity, estimate) if estimate.known else estimate.note
        rows.append(row | {"Best shape": fit.shape})
    title = f"{LABELS[profile.quantity]} extrapolated in {profile.x_label}"
    return Table.of(f"{stem}_extrapolated", title, rows, [_BAND])
