"""What `inspect` finds in a file, and its tables."""

from dataclasses import dataclass

from triggerstudy.display.shown import Shown, summary_of, tables_of
from triggerstudy.display.summary import Summary
from triggerstudy.display.table import Cells, Table, filled

_SUMMARY_CHARACTERS = 300


@dataclass(frozen=True)
class BranchGroup:
    """Branches that belong together, such as the fields of a collection.

    Attributes:
        name: The prefix that they share, or "" if there is none.
        kind: "collection", "lists", "lists of lists", "lists of text", "per event", "text", "trigger bits", "aliases"
            or "cannot be used".
        members: The names of the fields or branches.
    """

    name: str
    kind: str
    members: list[str]

    def summary(self) -> str:
        """As many of the members as fit a few lines, and how many more there are."""
        length = 0
        for count, member in enumerate(self.members):
            length += len(member) + len(", ")
            if count > 0 and length > _SUMMARY_CHARACTERS:
                return f"{', '.join(self.members[:count])}, and {len(self.members) - count:,} more"
        return ", ".join(self.members)


@dataclass(frozen=True)
class TreeContents:
    """One TTree or RNTuple: its numbers of entries and branches, and the branches in groups.

    Where it is repeated over several `directories`, its name is a pattern and its entries are those of them all.
    """

    name: str
    entries: int
    branches: int
    groups: list[BranchGroup]
    directories: int = 1


@dataclass(frozen=True, repr=False)
class Contents(Shown):
    """What a ROOT file holds.

    Attributes:
        file: Its path or URL.
        trees: Each of its trees.
        everything: Whether the tables list every branch, however many there are.
    """

    file: str
    trees: list[TreeContents]
    everything: bool = False


@tables_of.register
def contents_tables(contents: Contents) -> list[Table]:
    """A line for each tree, and then each tree's branches."""
    trees: list[Cells] = []
    branch_tables = []
    any_repeated = any(tree.directories > 1 for tree in contents.trees)
    for tree in contents.trees:
        row: Cells = {"Tree": tree.name, "Entries": tree.entries, "Branches": tree.branches}
        if any_repeated:
            row["Directories"] = tree.directories
        trees.append(row)
        groups = []
        for group in tree.groups:
            members = ", ".join(group.members) if contents.everything else group.summary()
            groups.append({"Name": group.name, "Kind": group.kind, "Holds": members})
        branch_tables.append(Table.of(tree.name, f"Tree {tree.name}", groups))
    return [Table.of("trees", contents.file, trees), *filled(*branch_tables)]


@summary_of.register
def _contents_summary(contents: Contents) -> Summary:
    return Summary(contents_tables(contents), is_short_already=True)
