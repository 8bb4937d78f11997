"""A list of events, as a result."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triggerstudy.display import outputs
from triggerstudy.display.shown import Shown


@dataclass(frozen=True, repr=False)
class EventList(Shown):
    """The events on which the selections `first` and `second` disagree.

    `columns` holds their samples, run, lumi block and event numbers, files and entries. A number that the files lack
    is None.
    """

    first: str
    second: str
    columns: dict[str, list[Any]]

    def __len__(self) -> int:
        return len(self.columns["entry"])

    def save(self, folder: str | os.PathLike[str], plots: bool = False) -> Path:
        """Writes disagreements.csv into a folder, and returns its path. There is nothing to plot."""
        return outputs.save_table(self, folder)
