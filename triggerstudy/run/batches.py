"""Which of a file's portions share a task, so that fewer tallies are sent between processes.

Tallies are always added up batch by batch, whether a batch is one task or several. So not even the rounding of a sum
depends on the workers.
"""

from collections.abc import Sequence

from triggerstudy.files.ranges import Portion

_PORTIONS_IN_A_BATCH = 4

Task = Sequence[Portion]
Batch = list[Task]  # one task for all its portions, or one for each


def entries_in(portions: Sequence[Portion]) -> int:
    return sum(portion.entries for portion in portions)


def batches_of(portions: Sequence[Portion], entries_left: int, processes: int) -> list[Batch]:
    """For one file. `entries_left` are its own and those of all later files. `processes` is 0 unless they are forks.

    A batch is one task if the other processes will have work for as long as that takes.
    """
    batches: list[Batch] = []
    for start in range(0, len(portions), _PORTIONS_IN_A_BATCH):
        together = portions[start : start + _PORTIONS_IN_A_BATCH]
        entries = entries_in(together)
        if processes and entries_left >= processes * entries:
            batches.append([together])
        else:
            batches.append([[portion] for portion in together])
        entries_left -= entries
    return batches
