"""Efficiencies in bins of one or two variables."""
