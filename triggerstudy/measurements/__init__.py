"""One folder for each thing that a study can measure."""
