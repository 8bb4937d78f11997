"""Plots as files: what is loaded for them, and what becomes of their workers."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_a_run_without_plots_loads_no_plotting_library(demo, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "triggerstudy", "run", str(demo), "--no-plots"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imports
    assert "matplotlib" not in imports
    assert "mplhep" not in imports
