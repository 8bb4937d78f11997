"""The cuts of a study, each seen in four ways."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.cuts import plots, sections, tables  # noqa: F401
