"""Every figure at every point of a grid of one or two parameters, from one pass over the events.

A parameter that stands in a selection is counted as the optimiser counts it, with boxes and histograms, but chunk by
chunk, so that no event is kept (count.py). One that decides what is counted, as in a weight, has the sample counted
afresh for each of its values (measurement.py).
"""

# Importing these registers how the results are shown.
from triggerstudy.grid_scan import plots, report, tables  # noqa: F401
