"""A study's wishes for its plots."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlotStyle:
    experiment: str | None = None
    label: str = ""
    energy: str = ""
    simulation: bool = False
    math: bool = False
