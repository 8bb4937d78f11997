"""Every example that users are shown is run, on the demo's events."""

import re
import runpy
import shlex
import shutil

import nbformat
import pytest
from helpers import PROJECT, cli
from matplotlib import pyplot
from nbclient import NotebookClient
from ruamel.yaml import YAML

from triggerstudy import Results, Study

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


@pytest.fixture
def checkout(demo, tmp_path, monkeypatch):
    shutil.copytree(demo.parent, tmp_path / "triggerstudy-demo")
    shutil.copytree(PROJECT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    pyplot.close("all")


@pytest.mark.parametrize("name", [path.name for path in sorted(PROJECT.glob("configs/*.yaml"))])
def test_config(checkout, name):
    cli("run", path := checkout / "configs" / name, "--no-plots")
    assert Results.load("results").samples
    if Study.load(path).config.optimize:
        assert "Best, test half" in cli("optimize", path, "--no-plots")
        assert "no errors" in cli("check", "optimization/optimized.yaml")


def test_script(checkout, capsys):
    runpy.run_path(str(checkout / "configs/scan_budgets.py"))
    assert capsys.readouterr().out.count("efficiency 0.") == 3


@pytest.mark.parametrize("path", sorted(PROJECT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebook(path, tmp_path):
    notebook = NotebookClient(nbformat.read(path, 4), timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in data for data in shown) and any(
        "triggerstudy" in data.get("text/html", "") for data in shown
    )
    assert "Traceback" not in nbformat.writes(notebook)  # a slider catches its function's errors


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(checkout, page):
    """YAML is a whole study, or keys that are added to the demo's. Blocks marked `text` need what tests lack."""
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"```(yaml|python|console)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, names)
        elif language == "console":
            for command in re.findall(r"^\$ triggerstudy (.*)", block, re.MULTILINE):
                cli(*shlex.split(command, comments=True))
        elif re.search(r"^samples:", block, re.MULTILINE):
            (checkout / "study.yaml").write_text(block, encoding="utf-8")
            assert Study.load("study.yaml").run().samples
        else:
            study = Study.load("triggerstudy-demo/demo.yaml").replace(**YAML(typ="safe").load(block))
            assert study.optimize().parameters if "optimize:" in block else study.run().samples
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
