"""Every figure as a function of one threshold."""
