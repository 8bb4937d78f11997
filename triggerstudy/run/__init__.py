"""One pass over a study's events, for any list of measurements."""
