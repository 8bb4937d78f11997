"""What `inspect` finds in a file."""

from dataclasses import dataclass

from triggerstudy.display.shown import Shown, tables_of
from triggerstudy.display.table import Table, filled


def contents_tables(contents: "Contents") -> list[Table]:
    tables = [
        Table.of(
            "trees",
            contents.file,
            ({"Tree": t.name, "Entries": t.entries, "Branches": t.branches} for t in contents.trees),
        )
    ]
    for tree in contents.trees:
        tables += filled(
            Table.of(
                tree.name,
                f"Tree {tree.name}",
                ({"Name": g.name, "Kind": g.kind, "Holds": g.summary(contents.everything)} for g in tree.groups),
            )
        )
    return tables


_SUMMARY_LENGTH = 300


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


tables_of.register(Contents, contents_tables)
