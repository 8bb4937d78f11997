"""The study as users meet it: what is loaded, run and saved."""

# Importing these registers how the results are shown.
import triggerstudy.measurements.events.tables
import triggerstudy.measurements.turn_ons.tables  # noqa: F401
from triggerstudy.study import plots, report, tables  # noqa: F401
