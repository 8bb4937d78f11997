"""What several measurements share."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.shared import context, input_tables, plots, tables  # noqa: F401
