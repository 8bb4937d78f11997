"""Drawings of results. Each takes a result and axes, and neither saves nor shows."""
