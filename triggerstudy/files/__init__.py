"""Event files: their headers, and the values of the branches that a study needs."""
