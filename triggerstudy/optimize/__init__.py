"""The search for the best parameters.

The events are read once: problem.py books them, and collect.py notes where in the grid each one passes (boxes.py).
Those that pass anywhere make a pool, and a walker counts it at any point. Grid scans share these parts.
A scanner then gives the figures on one half, and an objective ranks the points. The search is exhaustive.py or local/,
and outcome.py runs it and makes the result.
"""

# Importing these registers how the results are shown.
from triggerstudy.optimize import plots, report, tables  # noqa: F401
