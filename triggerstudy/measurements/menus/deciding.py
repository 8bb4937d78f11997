"""A short cut for signal samples, in whose events a hundred paths may fire together.

Overlaps and proportional shares are figures of the background. All else that is asked of an event, beyond which paths
fired, is whether the menu or a group accepts it, and whether it would be lost without some path or group. Once two
unprescaled paths have fired, a third in the same groups changes none of those answers. So it is struck out: an event
with Mu20, Mu15, Mu10 and Mu5 is counted as one with Mu20 and Mu15. That leaves few patterns, with few paths in each.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.measurements.menus.booked import BookedMenu
from triggerstudy.measurements.menus.firing import NO_SEED

_ENOUGH = 2  # with one, an event would seem to be that path's alone


def has_struck_paths(menu: BookedMenu) -> bool:
    """If so, each path's own sums must be counted from all its decisions."""
    return not (menu.is_cost or menu.chances_vary) and len(menu.routes.path) == menu.routes.paths


def deciding(menu: BookedMenu, decisions: Iterable[Array]) -> Iterator[Array]:
    """Each route's decisions, without those that decide nothing."""
    if not has_struck_paths(menu):
        yield from decisions
        return
    is_certain = menu.routes.seed == NO_SEED
    for chances in (menu.chances, *menu.columns.values()):
        is_certain &= chances[: menu.routes.paths] >= 1
    groups_of = defaultdict(list)
    for group, paths in menu.groups.items():
        for path in paths:
            groups_of[path].append(group)

    fired_so_far: dict[tuple[str, ...], Array] = {}  # in each event, for each set of groups
    for path, fired in enumerate(decisions):
        if not is_certain[path]:
            yield fired
            continue
        groups = tuple(groups_of[path])
        if groups not in fired_so_far:
            fired_so_far[groups] = np.zeros(len(fired), np.uint8)
        is_kept = fired & (fired_so_far[groups] < _ENOUGH)
        fired_so_far[groups] += is_kept.view(np.uint8)
        yield is_kept
