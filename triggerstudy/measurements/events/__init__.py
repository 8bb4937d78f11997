"""Lists with a line for each event."""

# Importing these registers how the results are shown.
from triggerstudy.measurements.events import tables  # noqa: F401
