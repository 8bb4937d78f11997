"""Tables, plots and pages. Nothing here knows any kind of result."""
