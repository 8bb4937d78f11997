"""What a ROOT file holds, grouped as a study would use it."""

import os

from triggerstudy.base.errors import StudyError
from triggerstudy.files.event_file import folded
from triggerstudy.files.headers import Header, read_header, trees_in
from triggerstudy.files.sources import Source, split_tree
from triggerstudy.files.tree_patterns import matching_sources
from triggerstudy.study.branch_groups import branch_groups
from triggerstudy.study.contents import Contents, TreeContents


def inspect(file: str | os.PathLike[str], match: str | None = None, everything: bool = False) -> Contents:
    """Lists the trees of a ROOT file, with their collections, fields and trigger bits. It reads no events.

    Each name is listed as a cut writes it: a field follows its group's name and a dot, as in `Jet.pt`. A table that is
    repeated over numbered directories is listed once, under a pattern that can be given as a sample's tree.

    Args:
        file: A path or URL. With `:tree` after it, only the trees that fit that name or pattern are listed.
        match: Keeps the branches whose names hold this text or fit this pattern, in any letter case, such as "muon"
            or "HLT_*Mu*".
        everything: Cuts no list of branches short. With `match`, none is cut short anyway.
    """
    location, tree = split_tree(os.fspath(file))
    source = Source(location, tree)
    names = [str(each.tree) for each in matching_sources(source)] if tree else trees_in(source)
    if not names:
        raise StudyError(f"{source.name} holds no TTree or RNTuple.")
    trees = []
    for pattern, own_names in folded(names).items():
        headers = {name: read_header(Source(location, name)) for name in own_names}
        if len({header.schema for header in headers.values()}) == 1:
            trees.append(_contents(pattern, list(headers.values()), match))
        else:
            trees += [_contents(name, [header], match) for name, header in headers.items()]
    return Contents(source.name, trees, everything or match is not None)


def _contents(name: str, headers: list[Header], match: str | None) -> TreeContents:
    """Of trees with the same branches."""
    schema = headers[0].schema
    entries = sum(header.entries for header in headers)
    return TreeContents(name, entries, len(schema.branches), branch_groups(schema, match), directories=len(headers))
