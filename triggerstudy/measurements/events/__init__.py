"""Lists with a line for each event."""
