"""The study as users meet it: what is loaded, run and saved."""

# Importing these registers how the results are shown.
from triggerstudy.study import report, tables, variation_plots  # noqa: F401
