"""What the uproot peers share: chunks of files, spread over processes."""

import sys
from concurrent.futures import ProcessPoolExecutor

import uproot

STEP = 500_000


def read(job, branches):
    path, start = job
    tree = uproot.open(path, array_cache=None)["Events"]
    return tree.arrays(filter_name=branches, entry_start=start, entry_stop=start + STEP)


def spread(work):
    """The jobs and their results, for the arguments PROCESSES FILE..."""
    jobs = [(path, start) for path in sys.argv[2:] for start in range(0, uproot.open(path)["Events"].num_entries, STEP)]
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        return jobs, list(pool.map(work, jobs))
