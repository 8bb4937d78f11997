"""Plots as files: what is loaded for them, and what becomes of their workers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.font_manager import fontManager
from matplotlib.image import imread

from triggerstudy.display.rendering import render_all

# Run in a fresh process, since one with threads does not fork. The first plot brings the trouble about.
TROUBLED_RENDERING = """
import multiprocessing, os, signal, sys, time
from pathlib import Path
from triggerstudy import StudyError
from triggerstudy.display import rendering
from triggerstudy.display.shown import Shown, plots_of

def trouble(canvas):
    {trouble}

plots_of.register(Shown, lambda _: dict(trouble=trouble, slow=lambda canvas: time.sleep(600)))
rendering.cores = lambda: 2
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    rendering.render_all([(Shown(), kind, Path(kind)) for kind in ("trouble", "slow", "slow", "slow")])
except (StudyError, KeyboardInterrupt) as error:
    print(type(error).__name__, error, "Workers left:", len(multiprocessing.active_children()), flush=True)
"""


@pytest.mark.slow
def test_a_run_without_plots_loads_no_plotting_library(demo, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "triggerstudy", "run", str(demo), "--no-plots"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert "matplotlib" not in imports
    assert "mplhep" not in imports


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="plots have workers only on Linux")
@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "a worker was killed"),
        ("os.kill(os.getppid(), signal.SIGINT); time.sleep(600)", "KeyboardInterrupt"),
    ],
    ids=["killed worker", "Ctrl-C"],
)
def test_trouble_ends_every_worker_without_a_traceback(trouble, message, tmp_path):
    command = [sys.executable, "-c", TROUBLED_RENDERING.format(trouble=trouble)]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert message in finished.stdout
    assert "Workers left: 0" in finished.stdout
    assert finished.stderr == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_slim_fonts_change_no_plot_and_leave_nothing_behind(demo_results, tmp_path):
    curve = demo_results.scans["muon"]
    render_all([(curve, "distribution", tmp_path / "whole")])
    for run in "ab":
        render_all([(curve, "distribution", tmp_path / f"{run}{number}") for number in range(3)])
    assert all(Path(font.fname).exists() for font in fontManager.ttflist)
    assert (tmp_path / "a0.pdf").read_bytes() == (tmp_path / "b0.pdf").read_bytes()
    assert b"/FontFile2" in (tmp_path / "a0.pdf").read_bytes()
    difference = np.abs(imread(tmp_path / "a0.png") - imread(tmp_path / "whole.png"))
    assert difference.mean() < 0.004  # it has no ligatures, which moves some letters slightly


@pytest.mark.slow
def test_an_experiments_fonts_stay_known_after_a_plain_report():
    script = """
from matplotlib.font_manager import findfont
from triggerstudy.display.fonts import slim_fonts
with slim_fonts():
    import mplhep
findfont("TeX Gyre Heros", fallback_to_default=False)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
