"""Trigger menus: their paths, prescales, overlaps and differences."""
