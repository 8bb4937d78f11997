import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from helpers import assert_same, cli, error_of

from triggerstudy import Results, Study
from triggerstudy.base.errors import FileError
from triggerstudy.run.executors import engine_for


def unreadable():
    raise FileError("cannot read it.")


def results_of(tasks, executor=None, workers=2):
    with engine_for(executor, workers) as engine:
        return list(engine.map(tasks))


def test_results_come_in_order_and_an_unreadable_file_is_one_of_them():
    results = results_of([*(partial(abs, -number) for number in range(20)), unreadable])
    assert results[:20] == list(range(20))
    assert isinstance(results[20], FileError)


def tasks_started_before_the_first_result(executor, workers):
    numbers = iter(range(1000))
    with engine_for(executor, workers) as engine:
        next(engine.map(partial(abs, number) for number in numbers))
    return next(numbers)


def test_three_tasks_are_in_flight_for_each_worker():
    assert tasks_started_before_the_first_result(None, workers=5) == 15


def test_a_lack_of_memory_on_any_executor_is_a_study_error():
    with ThreadPoolExecutor(1) as own:
        for executor in (None, own):
            assert "out of memory" in error_of(partial(results_of, [partial(bytearray, 1 << 60)], executor))


def test_what_is_no_executor_is_refused():
    assert "executor must be" in error_of(lambda: results_of([], executor=4))


@pytest.mark.slow
def test_processes_give_the_same_results(demo, demo_results):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_same(Study.load(demo).run(executor=pool), demo_results)
        optimized = Study.load(demo).replace(optimize={"front": 0})
        assert optimized.optimize(executor=pool).parameters == optimized.optimize().parameters
        assert "worker was killed" in error_of(lambda: results_of([partial(os._exit, 1)], pool))


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=3, silence_logs=60, **loopback) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.mark.slow
def test_the_tasks_in_flight_follow_the_size_of_a_cluster(client):
    assert tasks_started_before_the_first_result(client, workers=None) == 3 * 6


@pytest.mark.slow
def test_the_scheduler_option(demo, demo_results, client, tmp_path):
    scheduler = client.cluster.scheduler
    tasks_before = scheduler.n_tasks
    cli("run", demo, "-o", tmp_path, "--no-plots", "--scheduler", scheduler.address)
    assert scheduler.n_tasks > tasks_before
    assert_same(Results.load(tmp_path), demo_results)
    broken = Study.load(demo).replace(cuts={"flag": "any(Muon.charge)"})
    message = error_of(lambda: broken.run(executor=scheduler.address))
    assert "cuts.flag: Muon_charge is used as a truth value" in message


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_with_a_worker_killed_midway(demo, demo_results, client):
    scheduler = client.cluster.scheduler
    processes = client.run(os.getpid)
    last_header_task = scheduler.n_tasks + 4
    killed = []

    def kill_a_busy_worker():
        for _ in range(3000):
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and scheduler.n_tasks > last_header_task:
                killed.append(busy[0])
                os.kill(processes[busy[0]], signal.SIGKILL)
                return
            time.sleep(0.005)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    results = Study.load(demo).run(executor=client, chunk_size=1000)
    killer.join()
    assert killed
    assert_same(results, demo_results)


# The command line, forking however small the job is. A task that reads events first prints its process's id and
# runs ACTION.
FORKING = """
import os, time
from triggerstudy.cli.commands import main
from triggerstudy.run import executors

own_pool = executors.Engine._pool
own_result = executors._result_or_file_error

def result(task):
    if task.func.__name__ == "tally_portions":
        os.write(1, b"%d\\n" % os.getpid())
        ACTION
    return own_result(task)

executors.Engine._pool = lambda engine, workers, forks: own_pool(engine, workers, workers)
executors._result_or_file_error = result
main()
"""
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


def forking(demo, folder, action):
    script = FORKING.replace("ACTION", action)
    options = ["-o", folder, "--no-plots", "--workers", "2", "--cache", folder / "cache"]
    command = [sys.executable, "-c", script, "run", demo, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.slow
@only_on_linux
def test_forked_workers_give_the_same_results(demo, demo_results, tmp_path):
    with forking(demo, tmp_path, "pass") as run:
        printed, _ = run.communicate()
    assert int(printed.split()[0]) != run.pid
    assert_same(Results.load(tmp_path), demo_results)


@pytest.mark.slow
@only_on_linux
@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_forked_workers_never_outlive_the_run(demo, tmp_path, victim):
    with forking(demo, tmp_path, "time.sleep(600)") as run:
        workers = [int(run.stdout.readline()) for _ in range(2)]
        # The later worker, since its death must not wait for the earlier one's result.
        os.kill(run.pid if victim == "parent" else workers[1], signal.SIGKILL)
        _, errors = run.communicate(timeout=60)  # returns once every process has closed the pipes
    if victim == "worker":
        assert run.returncode == 2
        assert errors == "Error: a worker was killed, perhaps for lack of memory. Try fewer --workers.\n"


@pytest.mark.slow
@only_on_linux
def test_a_forked_worker_out_of_memory_ends_the_run_with_status_2(demo, tmp_path):
    with forking(demo, tmp_path, "bytearray(1 << 60)") as run:
        _, errors = run.communicate(timeout=60)
    assert run.returncode == 2
    assert errors == "Error: out of memory. Try fewer --workers or a smaller --chunk-size.\n"
