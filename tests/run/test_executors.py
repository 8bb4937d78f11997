import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import pytest
from distributed import Client, LocalCluster
from helpers import assert_same, cli, error_of

from triggerstudy import Results, Study


def test_processes_give_the_same_results(demo, demo_results):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_same(Study.load(demo).run(executor=pool), demo_results)
        optimized = Study.load(demo).replace(optimize={"front": 0})
        assert optimized.optimize(executor=pool).parameters == optimized.optimize().parameters


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "silence_logs": 60,
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_results_with_a_worker_killed_midway(demo, demo_results, cluster):
    with Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            for _ in range(3000):
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                # The first four tasks read the files' headers.
                if busy and cluster.scheduler.n_tasks > 4:
                    killed.append(pids[busy[0]])
                    return os.kill(killed[0], signal.SIGKILL)
                time.sleep(0.005)
            return None

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        results = Study.load(demo).run(executor=client, chunk_size=1000)
        killer.join()
    assert killed
    assert_same(results, demo_results)


def test_the_scheduler_option(demo, demo_results, cluster, tmp_path):
    cli("run", demo, "-o", tmp_path, "--no-plots", "--scheduler", cluster.scheduler_address)
    assert_same(Results.load(tmp_path), demo_results)
    broken = Study.load(demo).replace(cuts={"flag": "any(Muon.charge)"})
    assert "cuts.flag: Muon_charge is used as a truth value" in error_of(
        lambda: broken.run(executor=cluster.scheduler_address)
    )


FORKING = """
import os, sys, time
from triggerstudy.cli import commands as cli
from triggerstudy.run import event_loop as running, survey
survey._EVENTS_PER_FORK, tally = 1, running.tally_portion

def tally_portion(*arguments):
    print(os.getpid(), flush=True)
    time.sleep(float(os.environ["PAUSE"]))
    return tally(*arguments)

running.tally_portion = tally_portion
cli.main()
"""


def forking(demo, folder, pause):
    command = [
        sys.executable,
        "-c",
        FORKING,
        "run",
        demo,
        "-o",
        folder,
        "--no-plots",
        "--workers",
        "2",
        "--cache",
        folder / "cache",
    ]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ | {"PAUSE": str(pause)}
    )


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_forked_workers_give_the_same_results_and_never_outlive_the_run(demo, demo_results, tmp_path):
    with forking(demo, tmp_path, 0) as run:
        assert int(run.communicate()[0].split()[0]) != run.pid
    assert_same(Results.load(tmp_path), demo_results)
    for victim, status in (("parent", -signal.SIGKILL), ("worker", 2)):
        with forking(demo, tmp_path, 600) as run:
            worker = int(run.stdout.readline())
            os.kill(run.pid if victim == "parent" else worker, signal.SIGKILL)
            run.communicate(timeout=60)  # returns once every process has closed the pipes
        assert run.returncode == status
