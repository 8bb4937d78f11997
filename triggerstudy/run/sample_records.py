"""What results say of each sample's files and normalisation."""

from dataclasses import dataclass, field

from triggerstudy.base.equality import ComparedByContent
from triggerstudy.display.shown import Named
from triggerstudy.stats.estimate import Real

_MOST_FILES_NAMED = 5


@dataclass(frozen=True)
class FileRecord:
    """One tree of one file that a sample names."""

    path: str
    tree: str
    entries: int
    bytes: int
    identity: str


@dataclass(frozen=True)
class SampleRecord(ComparedByContent):
    """What was read of one sample, and what its events count for.

    Attributes:
        events: How many entries were read.
        certified: How many events are left after the lumi mask and `only`.
        selected: How many of those pass `where`; in a study with `for`, how many objects do.
        scale: What a weight of 1 stands for, in `unit`; `normalisation` says why.
        total: The normalised yield after `where`.
        skipped: Why each unreadable file was left out.
        nans: The number of NaN in each branch that has any.
        defaults_used: In how many files each default stood in for its branch.
        definition: The parameters and defines behind its weight, `where`, `only` and `is_signal`.
        point: The numbers, such as a mass, that the study gives it.
    """

    role: str
    events: int
    certified: int
    selected: int
    scale: Real
    unit: str
    total: Real
    normalisation: str
    files: list[FileRecord]
    skipped: dict[str, str] = field(default_factory=dict)
    nans: dict[str, int] = field(default_factory=dict)
    defaults_used: dict[str, int] = field(default_factory=dict)
    definition: dict[str, str] | None = None
    point: dict[str, float] | None = None

    def remarks(self) -> list[str]:
        """What a reader must know of it, beside its caveats."""
        found = []
        if not self.selected:
            found.append("no events are left to count.")
        elif not self.total > 0:
            found.append("its weights do not sum to a positive number, so it has no efficiency.")
        treeless = [file.path for file in self.files if not file.tree]
        if treeless:
            others = " and others" if len(treeless) > _MOST_FILES_NAMED else ""
            found.append(f"no tree of events in {', '.join(treeless[:_MOST_FILES_NAMED])}{others}.")
        for branch, count in self.nans.items():
            found.append(f"{count:,} NaN in {branch}, taken as missing.")
        for branch, count in self.defaults_used.items():
            found.append(f"the default of {branch} stands in for it in {count} of {len(self.files)} files.")
        return found


class Samples(Named[SampleRecord]):
    """Each sample's record, by its name."""

    def caveats_of_inputs(self) -> list[str]:
        """Sentences about skipped files and partial reads."""
        found = []
        for name, sample in self.items():
            found += caveats(name, sample.events, sum(file.entries for file in sample.files), sample.skipped)
        return found


def caveats(sample: str, read: int, stored: int, skipped: dict[str, str]) -> list[str]:
    """How a sample's figures fall short of those of all its events."""
    found = []
    if read < stored:
        found.append(f"{sample}: only {read:,} of {stored:,} events were read.")
    for reason in skipped.values():
        found.append(f"{sample}: skipped, and left out of the normalisation: {reason}")
    return found
