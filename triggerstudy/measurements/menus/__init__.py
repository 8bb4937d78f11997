"""Trigger menus: their paths, prescales, overlaps and differences."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.menus import plots, report, sections, tables  # noqa: F401
