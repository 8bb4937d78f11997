"""Decompresses the menu's branches on every core, and does nothing with them. usage: floor.py PROCESSES FILE...

Prints the seconds that this alone takes: what no evaluation can go below.
"""

import struct
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import uproot
from menu_awkward import BRANCHES

from triggerstudy.files.fast.compression import decompress


def unpack(job):
    path, places = job
    with Path(path).open("rb") as file:
        for seek, size in places:
            file.seek(seek)
            stored = memoryview(file.read(size))
            unpacked, key = struct.unpack_from(">i4xh", stored, 6)
            if size - key != unpacked:
                decompress(stored[key:], struct.unpack_from(">i", stored, key - 5)[0] - key)


jobs = []
for path in sys.argv[2:]:
    for branch in uproot.open(path)["Events"].values(filter_name=[*BRANCHES, "nMuon", "nElectron", "nJet"]):
        places = zip(branch.member("fBasketSeek").tolist(), branch.member("fBasketBytes").tolist())
        jobs.append((path, list(places)[: branch.num_baskets]))
with ProcessPoolExecutor(int(sys.argv[1]), get_context("fork")) as pool:
    for _ in range(2):  # the first round warms the page cache
        start = time.perf_counter()
        list(pool.map(unpack, sorted(jobs, key=lambda job: -sum(size for _, size in job[1]))))
print(time.perf_counter() - start)
