"""Every figure as a function of one threshold."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.curves import plots, sections, tables  # noqa: F401
