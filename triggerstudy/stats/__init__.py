"""Pure functions on arrays: intervals, metrics, curves and fits."""
