"""What every other folder may use: errors, limits, and the forms in which event data is passed around."""
