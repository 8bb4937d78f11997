"""Efficiencies in bins of one or two variables."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.turn_ons import plots, sections, tables  # noqa: F401
