import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import cli, lists, random_events, write

import triggerstudy
from triggerstudy import Results, Study

COMMAND = [sys.executable, "-m", "triggerstudy"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed, hardness in (("s1", 1, 2), ("s2", 2, 2), ("b", 3, 1)):
        write(f"{name}.root", **random_events(seed, 800, hardness), HLT_Mu=np.arange(800) % 2 == 0)
    return tmp_path


def test_the_public_names_load_and_help_needs_no_numerical_library():
    assert all(getattr(triggerstudy, name) for name in triggerstudy.__all__)
    code = "import sys, triggerstudy.cli; print(sorted({'numpy', 'pydantic', 'uproot'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_demo_runs_and_keeps_an_edited_study(tmp_path):
    assert "toy events" in cli("demo", "-o", tmp_path, "--no-plots")
    (tmp_path / "demo.yaml").write_text(edited := (tmp_path / "demo.yaml").read_text() + "# mine\n")
    assert triggerstudy.make_demo(tmp_path, scale=0.01).read_text() == edited


def test_from_inspect_through_init_run_and_optimize_to_compare(here):
    listing = cli("inspect", "b.root")
    assert "pt, eta, phi, charge, good" in listing and "trigger bits  HLT_Mu" in listing
    assert "met" not in cli("inspect", "b.root:Events", "--match", "jet")
    cli("init", "--signal", "s1.root", "s2.root", "--background", "b*.root", "-o", "sub/study.yaml")
    assert "signal: 1,600 events in 2 files" in cli("check", "sub/study.yaml")
    assert "1/εB" in cli("run", "sub/study.yaml", "-o", "before", "--no-plots")
    assert "Best, test half" in cli("optimize", "sub/study.yaml")
    cli("run", "optimization/optimized.yaml", "-o", "after", "--no-plots", "--set", "cut_Jet_pt=1.5")
    compared = cli("compare", "before", "after/results.json", "-o", "both")
    assert "unpaired" in compared and "→ 1.5" in compared and (here / "both/plots/comparison_roc.pdf").exists()
    assert "events on which HLT_Mu and n > 2 disagree" in cli(
        "compare", "sub/study.yaml", "--events", "HLT_Mu", "n > 2", "-o", "list"
    )
    assert (here / "list/disagreements.csv").read_text().startswith("sample,passes only,file,entry")
    for path in here.glob("*.root"):
        path.unlink()
    cli("report", "before")
    cli("report", "optimization")
    assert (here / "before/plots/roc.png").exists() and (here / "optimization/optimized.yaml").exists()


def test_init_finds_the_label_of_a_labelled_file(here):
    write("mixed.root", isSignal=(y := np.arange(400) % 2), score=np.random.default_rng(1).normal(-2 * y))
    cli("init", "mixed.root")
    assert Study.load("study.yaml").run().scans["score"].auc.value > 0.85


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run absent.yaml", "cannot read absent.yaml"),
        ("inspect absent.root", "no such file"),
        ("init -o b.root b.root", "exists"),
        ("run", "Missing argument"),
    ],
)
def test_bad_input_exits_with_status_2_and_no_traceback(here, arguments, words):
    done = subprocess.run([*COMMAND, *arguments.split()], capture_output=True, text=True)
    assert done.returncode == 2 and words in done.stderr and "Traceback" not in done.stderr


def test_more_files_than_may_be_open_at_once(here):
    content = (here / write("one.root", x=[1.0, 2.0], v=lists([[1], []]))).read_bytes()
    for number in range(150):
        (here / f"part_{number}.root").write_bytes(content)
    (here / "study.yaml").write_text("samples: {s: {role: signal, files: part_*.root}}\ncuts: {c: x > 1}")
    subprocess.run(
        [*COMMAND, "run", "study.yaml", "--no-plots"],
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
    )
    assert Results.load("results").cuts.selection.samples["s"].passed == 150


def test_ctrl_c_stops_a_run_and_leaves_earlier_outputs(here):
    (here / "study.yaml").write_text("samples: {s: {role: signal, files: b.root}}\ncuts: {c: x > 1}")
    cli("run", "study.yaml", "--no-plots")
    before = (here / "results/results.json").read_bytes()
    script = (
        "import time; from triggerstudy import cli, running\n"
        "running.tally_portion = lambda *_: print('reading', flush=True) or time.sleep(600)\ncli.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, "run", "study.yaml"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "reading\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and "Traceback" not in process.stderr.read()
    assert (here / "results/results.json").read_bytes() == before


def test_the_progress_bar_reaches_its_end(capsys, monkeypatch, here):
    monkeypatch.setenv("FORCE_COLOR", "1")
    Study({"samples": {"s": {"role": "data", "files": "b.root"}}}).run(progress=True)
    assert "100%" in capsys.readouterr().err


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

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    done = subprocess.run([*COMMAND, "run", "study.yaml"], capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and "limit" in done.stderr and "Traceback" not in done.stderr
