import os
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from triggerstudy import StudyError
from triggerstudy.base import cgroups, workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups and forked workers are Linux's")

V2 = "30 23 0:26 {top} {folder} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = "37 36 0:33 {top} {folder} rw,relatime - cgroup cgroup rw,cpu,cpuacct"
V1_CPUSET = "39 36 0:35 {top} {folder} rw,relatime - cgroup cgroup rw,cpuset"


def v1_quota(group, microseconds):
    return {f"{group}/cpu.cfs_quota_us": microseconds, f"{group}/cpu.cfs_period_us": 100000}


@pytest.mark.parametrize(
    ("mount", "top", "membership", "files", "expected"),
    [
        (V2, "/", "0::/", {"cpu.max": "400000 100000"}, 4),
        (V2, "/", "0::/", {"cpu.max": "max 100000"}, 64),
        (V2, "/", "0::/", {"cpu.max": "10000 100000"}, 1),
        (V2, "/", "0::/", {"cpu.max": "12800000 100000"}, 64),
        (V2, "/", "0::/job/step/task", {"job/cpu.max": "150000 50000", "job/step/cpu.max": "800000 100000"}, 3),
        (V2, "/", "0::/job", {"job/cpu.max": "250000 100000", "other/cpu.max": "100000 100000"}, 3),
        (V1, "/", "3:cpuset:/\n2:cpu,cpuacct:/job/step", v1_quota("job", 200000) | v1_quota("job/step", -1), 2),
        (V1, "/docker/a1", "2:cpu,cpuacct:/docker/a1", v1_quota(".", 500000), 5),
        (V1, "/docker/a1", "2:cpu,cpuacct:/docker/a1/job", v1_quota(".", 500000) | v1_quota("job", 200000), 2),
        (V1_CPUSET, "/", "3:cpuset:/", v1_quota(".", 100000), 64),
    ],
)
def test_cores_follow_the_strictest_quota(tmp_path, monkeypatch, mount, top, membership, files, expected):
    (tmp_path / "cgroup").write_text(membership + "\n")
    (tmp_path / "mountinfo").write_text(mount.format(top=top, folder=tmp_path / "groups") + "\n")
    for name, content in files.items():
        path = tmp_path / "groups" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert workers.cores() == expected


def test_a_thread_out_of_memory_is_a_study_error():
    with pytest.raises(StudyError, match="out of memory"), workers.local_pool(2, fork=False) as pool:
        pool.submit(np.empty, 1 << 58).result()


def run_forking(script):
    """In a fresh process, since pytest's may have threads."""
    imports = "import multiprocessing, os, time\nfrom triggerstudy.base.workers import *\n"
    command = [sys.executable, "-c", imports + textwrap.dedent(script)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_forked_workers_give_results_in_order_and_pass_errors_on():
    lines = run_forking("""
        with local_pool(2, fork=True) as pool:
            print(list(pool.map(abs, range(0, -9, -1))), pool.submit(os.getpid).result() != os.getpid())
            print(repr(pool.submit(int, "x").exception())[:10])
            print(pool.submit(bytearray, 1 << 60).exception())
        print(can_fork())
    """)
    assert lines[:2] == ["[0, 1, 2, 3, 4, 5, 6, 7, 8] True", "ValueError"]
    assert lines[2].startswith("out of memory")
    assert lines[3] == "True"


def test_leaving_the_pool_ends_its_busy_processes():
    lines = run_forking("""
        try:
            with local_pool(2, fork=True) as pool:
                for _ in range(5):
                    pool.submit(time.sleep, 600)
                raise KeyboardInterrupt
        except KeyboardInterrupt:
            print(multiprocessing.active_children(), can_fork())
    """)
    assert lines == ["[] True"]


def test_a_killed_worker_is_a_study_error():
    lines = run_forking(f"""
        try:
            with local_pool(2, fork=True) as pool:
                list(pool.map(signal.raise_signal, [{signal.SIGKILL:d}] * 20))
        except StudyError as error:
            print(error)
    """)
    assert lines == [workers.KILLED_WORKER]
