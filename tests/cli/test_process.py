"""The command line as a process of its own: its start-up, exit status, signals and limits."""

import contextlib
import resource
import signal
import subprocess
import sys

import pytest
from helpers import cli, lists, write

import triggerstudy
from triggerstudy import Results, Study
from triggerstudy.cli import commands


def command(arguments, limit=None, size=0):
    def set_limit():
        if limit is not None:
            resource.setrlimit(limit, (size, size))

    line = [sys.executable, "-m", "triggerstudy", *arguments.split()]
    return subprocess.run(line, capture_output=True, text=True, preexec_fn=set_limit)


def test_the_public_names_load_and_help_needs_no_numerical_library():
    assert all(getattr(triggerstudy, name) for name in triggerstudy.__all__)
    code = "import sys, triggerstudy.cli.commands; print({'numpy', 'pydantic', 'uproot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_numpys_seldom_used_modules_wait_until_a_function_of_the_users_needs_them():
    code = """
import sys
from triggerstudy.cli.process import tuned_process
with tuned_process():
    import numpy, scipy.special
    print("numpy.f2py.rules" in sys.modules, "unittest" in sys.modules)
    from numpy.testing import assert_equal
    assert_equal(numpy.f2py.get_include(), numpy.f2py.get_include())
    print("numpy.f2py.rules" in sys.modules, "unittest" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\nTrue True\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        pytest.param("run absent.yaml", "cannot read absent.yaml", marks=pytest.mark.slow),
        pytest.param("inspect absent.root", "no such file", marks=pytest.mark.slow),
        ("init -o b.root b.root", "exists"),
        ("run", "Missing argument"),
    ],
)
def test_bad_input_exits_with_status_2_and_no_traceback(here, arguments, words):
    done = command(arguments)
    assert done.returncode == 2 and words in done.stderr and "Traceback" not in done.stderr


def test_a_lack_of_memory_in_the_main_process_exits_with_status_2(monkeypatch, capsys):
    monkeypatch.setattr(commands, "tuned_process", contextlib.nullcontext)
    monkeypatch.setattr(Study, "json_schema", lambda: bytearray(1 << 60))
    monkeypatch.setattr(sys, "argv", ["triggerstudy", "schema"])
    with pytest.raises(SystemExit, match="2"):
        commands.main()
    assert capsys.readouterr().err.startswith("Error: out of memory.")


@pytest.mark.slow
def test_more_files_than_may_be_open_at_once(here):
    for number in range(150):
        write(f"part_{number}.root", x=[1.0, 2.0 + number], v=lists([[1], []]))
    (here / "study.yaml").write_text("samples: {s: {role: signal, files: part_*.root}}\ncuts: {c: x > 1}")
    assert command("run study.yaml --no-plots", resource.RLIMIT_NOFILE, 32).stderr == ""
    assert Results.load("results").cuts.selection.samples["s"].passed == 150


STUCK = """
import os, signal, time
from triggerstudy.cli.commands import main
from triggerstudy.run import executors

def stuck(task):
    os.write(1, b"reading\\n")
    time.sleep(600)

# A shell starts its background jobs with SIGINT ignored, and their children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
executors._result_or_file_error = stuck
main()
"""


@pytest.mark.slow
def test_ctrl_c_stops_a_run_and_leaves_earlier_outputs(here):
    cli("run", "menus.yaml", "--no-plots")
    before = (here / "results/results.json").read_bytes()
    line = [sys.executable, "-c", STUCK, "run", "menus.yaml"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "reading\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in process.stderr.read()
    assert (here / "results/results.json").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
        "cuts: {c: any(a + b + c + d > 0 for a in v for b in v for c in v for d in v)}",
        "turn_ons: {t: {x: x, pass: x, bins: {min: 0, max: 1e15, step: 1}}}",
        "parameters: {t: {value: 0, min: 0, max: 1e300, step: 1e-300}}",
    ],
    ids=["aliases", "combinations", "bins", "grid"],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(here, text):
    write("many.root", x=[1.0], v=lists([range(1500)]))
    (here / "study.yaml").write_text("samples: {s: {role: signal, files: many.root}}\n" + text)
    done = command("run study.yaml", resource.RLIMIT_DATA, 1 << 30)
    assert done.returncode == 2 and "limit" in done.stderr and "Traceback" not in done.stderr
