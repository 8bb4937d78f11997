"""The search for the best parameters, on a table of candidate events."""

# Importing these registers how the results are shown.
from triggerstudy.optimize import plots, report, tables  # noqa: F401
