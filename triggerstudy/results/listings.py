"""Results that list things: events, and what a file holds."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triggerstudy.results.values import Shown

_SUMMARY_LENGTH = 300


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
        from triggerstudy.report.files import staged

        with staged(Path(folder), "disagreements") as staging:
            (staging.folder / "disagreements.csv").write_text(self.tables()[0].csv(), encoding="utf-8")
        return Path(folder, "disagreements.csv")


@dataclass(frozen=True)
class BranchGroup:
    name: str
    kind: str
    members: list[str]

    def summary(self, everything: bool) -> str:
        shown: list[str] = []
        length = 0
        for member in self.members:
            if (length := length + len(member) + 2) > _SUMMARY_LENGTH and shown and not everything:
                return f"{', '.join(shown)}, and {len(self.members) - len(shown):,} more"
            shown.append(member)
        return ", ".join(shown)


@dataclass(frozen=True)
class TreeContents:
    name: str
    entries: int
    branches: int
    groups: list[BranchGroup]


@dataclass(frozen=True, repr=False)
class Contents(Shown):
    file: str
    trees: list[TreeContents]
    everything: bool = False
