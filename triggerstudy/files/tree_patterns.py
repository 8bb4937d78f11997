"""Patterns over the trees of a file, such as `DF_*/O2collision`, and the friends of the trees that they match."""

import posixpath
import re
from dataclasses import replace

from triggerstudy.files.headers import trees_in
from triggerstudy.files.sources import WILDCARD, Friend, Source, tree_pattern


def matching_sources(source: Source) -> list[Source]:
    """A source for each tree that this one's pattern matches, in the order of their names.

    A source without a pattern stands for itself. So does one that matches nothing, which is reported when it is opened.
    """
    if not source.wildcards:
        return [source]
    assert source.tree is not None
    pattern = tree_pattern(source.tree)
    sources = []
    for name in sorted(trees_in(source)):
        match = pattern.fullmatch(name)
        if match:
            friends = tuple(_friend_of(match, friend) for friend in source.friends)
            sources.append(replace(source, tree=name, friends=friends, named_directly=False))
    return sources or [source]


def _friend_of(match: re.Match[str], friend: Friend) -> Friend:
    """Its wildcards take what those of its tree matched. Without any, it lies in its tree's directory."""
    name = friend.source.tree
    if name is None:
        return friend
    if WILDCARD not in name:
        name = posixpath.join(posixpath.dirname(match.string), name)
    for matched in match.groups():
        name = name.replace(WILDCARD, matched, 1)
    return Friend(friend.prefix, replace(friend.source, tree=name))
