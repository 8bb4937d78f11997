"""What results say of each sample's files and normalisation."""

from dataclasses import dataclass, field

from triggerstudy.display.shown import Named
from triggerstudy.stats.estimate import Real


@dataclass(frozen=True)
class FileRecord:
    path: str
    tree: str
    entries: int
    bytes: int
    identity: str


@dataclass(frozen=True)
class SampleRecord:
    role: str
    events: int  # that were read
    certified: int
    selected: int  # after `where`
    scale: Real
    unit: str
    total: Real  # the normalised yield after `where`
    normalisation: str
    files: list[FileRecord]
    skipped: dict[str, str] = field(default_factory=dict)
    nans: dict[str, int] = field(default_factory=dict)
    defaults_used: dict[str, int] = field(default_factory=dict)  # in how many files


class Samples(Named[SampleRecord]):
    pass
