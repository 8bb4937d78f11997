"""Histograms of any expression, and of each cut's variable with the other cuts applied."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.histograms import plots, sections, tables  # noqa: F401
