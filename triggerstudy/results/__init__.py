"""Tallies to normalised, frozen values that are saved and loaded as JSON."""
