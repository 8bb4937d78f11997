"""Results that list things: events, and what a file holds."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triggerstudy.display.shown import Shown


@dataclass(frozen=True, repr=False)
class EventList(Shown):
    """The events on which two selections disagree, as columns. A number that the files lack is None."""

    first: str
    second: str
    columns: dict[str, list[Any]]

    def __len__(self) -> int:
        return len(self.columns["entry"])

    def save(self, folder: str | os.PathLike[str], plots: bool = False) -> Path:
        """Writes disagreements.csv into a folder. There is nothing to plot."""
        from triggerstudy.display.staging import staged

        with staged(Path(folder), "disagreements") as staging:
            (staging.folder / "disagreements.csv").write_text(self.tables()[0].csv(), encoding="utf-8")
        return Path(folder, "disagreements.csv")
