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

pytestmark = pytest.mark.slow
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
    path = checkout / "configs" / name
    cli("run", path, "--no-plots")
    assert Results.load("results").samples
    if Study.load(path).config.optimize:
        assert "Best, test half" in cli("optimize", path, "--no-plots")
        assert "no errors" in cli("check", "optimization/optimized.yaml")


def test_script(checkout, capsys):
    runpy.run_path(str(checkout / "configs/scan_budgets.py"))
    assert capsys.readouterr().out.count("efficiency 0.") == 3


def execute(notebook, folder):
    """In a fresh kernel. Returns the code cells, with their outputs."""
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def printed_by(cell):
    return "".join(output.text for output in cell.outputs if output.get("name") == "stdout")


def shown_as(cell, media_type):
    return [output.data[media_type] for output in cell.outputs if media_type in output.get("data", {})]


@pytest.mark.parametrize("path", sorted(PROJECT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebook(path, tmp_path):
    notebook = nbformat.read(path, 4)
    cells = execute(notebook, tmp_path)
    assert any(".plot(" in cell.source for cell in cells)
    for cell in cells:
        assert len(shown_as(cell, "image/png")) == (1 if ".plot(" in cell.source else 0), cell.source
    assert any("triggerstudy" in "".join(shown_as(cell, "text/html")) for cell in cells)


TWO_SAMPLES = """
import numpy, triggerstudy
samples = {role: {"role": role, "events": {"x": numpy.arange(9.0)}} for role in ("signal", "background")}
study = triggerstudy.Study({"samples": samples, "cuts": {"c": "x > 1"}})
"""


def test_a_notebook_shows_an_error_once_and_without_a_traceback(tmp_path):
    cell = nbformat.v4.new_code_cell(TWO_SAMPLES + "study.replace(cuts={'c': 'y > 1'}).run()")
    cell.metadata.tags = ["raises-exception"]
    execute(nbformat.v4.new_notebook(cells=[cell]), tmp_path)
    (error,) = cell.outputs
    lines = "\n".join(error.traceback).splitlines()
    assert lines[0].startswith("StudyError: cuts.c: y is not") and lines[1:3] == ["    y > 1", "    ^"]
    assert len(lines) == 4


def test_a_progress_bar_leaves_nothing_in_a_saved_notebook(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(TWO_SAMPLES + "study.run(progress=True);")])
    (cell,) = execute(notebook, tmp_path)
    assert [output.data for output in cell.outputs] == [{"text/plain": ""}]
    assert "widget" not in nbformat.writes(notebook)


def test_a_notebooks_own_plots_are_as_they_would_be_without_ours(tmp_path):
    ours = """
import numpy, triggerstudy
sample = {"role": "signal", "events": {"x": numpy.arange(9.0)}}
results = triggerstudy.Study({"samples": {"s": sample}, "cuts": {"c": "x > 1"}, "style": {"experiment": "CMS"}}).run()
results.plot();
"""
    refused = "try:\n    results.plot('confusion')\nexcept triggerstudy.StudyError:\n    pass"
    own = "from matplotlib import pyplot\npyplot.plot([1, 3, 2])\nprint(pyplot.rcParams)"

    def cells_of(*sources):
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        return execute(nbformat.v4.new_notebook(cells=cells), tmp_path)

    (alone,) = cells_of(own)
    cells = cells_of(ours, refused, own)
    assert [len(shown_as(cell, "image/png")) for cell in cells] == [1, 0, 1]
    assert shown_as(cells[-1], "image/png") == shown_as(alone, "image/png")
    assert printed_by(cells[-1]) == printed_by(alone)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(checkout, demo_results, page):
    """YAML is a whole study, or keys that are added to the demo's. Blocks marked `text` need what tests lack."""
    demo_results.save(checkout / "triggerstudy-demo", plots=False)  # as `triggerstudy demo` leaves it
    text = page.read_text(encoding="utf-8")
    names = {}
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
            if "optimize:" in block:
                assert study.optimize().parameters
            else:
                assert study.run().samples
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
