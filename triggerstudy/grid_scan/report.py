"""What the report of a grid scan holds."""

from triggerstudy.display.section import Layout, Section, figures_for, layout_of
from triggerstudy.display.shown import data_table_of, tables_of
from triggerstudy.grid_scan.result import GridScan, shown_figures
from triggerstudy.measurements.shared.sections import study_layout

_MOST_POINTS_UNFOLDED = 30  # a longer table would push the plots out of sight


@layout_of.register
def _scan_layout(scan: GridScan) -> Layout:
    over = f"over {' and '.join(scan.parameters)}"
    title = f"{scan.title}: scan {over}" if scan.title else f"Scan {over}"
    sections = []
    for name, table in zip(scan.selections, tables_of(scan)):
        own = scan.of(name)
        figures = figures_for(f"scan_{name}", own, *shown_figures(own))
        if len(table) <= _MOST_POINTS_UNFOLDED:
            sections.append(Section(table.title, [table], figures))
        else:
            sections.append(Section(table.title, [], figures, details=[table]))
    sections[0].data.append(data_table_of(scan))
    return study_layout(scan, title, [], sections)
