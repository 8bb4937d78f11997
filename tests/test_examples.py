"""Every example that users are shown is run, on the demo's events."""

import dataclasses
import re
import runpy
import shutil
from pathlib import Path

import api_page
import nbformat
import pytest
from helpers import PROJECT, cli, error_of, load
from matplotlib import pyplot
from nbclient import NotebookClient
from pages import GALLERY, PICTURES, TUTORIAL, follow, follow_gallery

from triggerstudy import GridScan, Results, Study, starter_study
from triggerstudy.display.drawing import Request
from triggerstudy.display.shown import Shown, plots_of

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


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """The folder for a page's pictures, within the current one."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pictures").mkdir()
    return tmp_path / "pictures"


def pictures_on(page):
    return set(re.findall(r"\(pictures/([^ )]+)", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", sorted(set(PAGES) - {TUTORIAL, GALLERY}), ids=lambda path: path.name)
def test_page(checkout, demo_results, pictures, page):
    demo_results.save(checkout / "triggerstudy-demo", plots=False)  # as `triggerstudy demo` leaves it
    follow(page, pictures)


def test_the_tutorial_can_be_followed_in_an_empty_folder(pictures):
    names = follow(TUTORIAL, pictures)
    assert {path.name for path in pictures.iterdir()} == pictures_on(TUTORIAL)

    # What its sentences say beyond the output that it quotes.
    assert names["results"].cuts.selection.samples["stream"].passed == 126
    starter = starter_study("triggerstudy-demo/toy_w_bosons.root", "triggerstudy-demo/toy_level_1_stream.root")
    assert "MET_pt > cut_MET_pt" in starter and "any(Muon.pt > cut_Muon_pt)" in starter
    misspelt = Path("study.yaml").read_text(encoding="utf-8").replace("mu.pt", "mu.ptt")
    error = error_of(lambda: load(Path(), misspelt).check())
    assert "study.yaml:23" in error and "^^^" in error and "Did you mean pt?" in error


def drawing_function(drawing):
    return getattr(drawing, "func", drawing)


def results_within(value):
    if isinstance(value, Shown):
        yield value
    if isinstance(value, dict):
        parts = value.values()
    elif isinstance(value, list):
        parts = value
    elif dataclasses.is_dataclass(value):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        parts = []
    for part in parts:
        yield from results_within(part)


def test_the_gallery_draws_every_kind_of_plot(pictures, monkeypatch):
    requests = []
    draw_on = Request.draw_on

    def recorded(request, *arguments):
        requests.append(request)
        return draw_on(request, *arguments)

    monkeypatch.setattr(Request, "draw_on", recorded)
    names = follow_gallery(pictures)
    assert {path.name for path in pictures.iterdir()} == pictures_on(GALLERY)

    made = [value for value in names.values() if isinstance(value, Shown)]
    results = list(results_within(made + [request.result for request in requests]))
    for kind_of_result in plots_of.registry:
        assert any(isinstance(result, kind_of_result) for result in results), f"no {kind_of_result} is made"

    # Kinds that differ only in the figure on an axis share a function, and one picture does for them all.
    drawn = {drawing_function(request.drawings[0]) for request in requests}
    named = set(re.findall(r'[`"](\w+)[`"]', GALLERY.read_text(encoding="utf-8")))
    for result in results:
        for kind, drawing in plots_of(result).items():
            assert drawing_function(drawing) in drawn, f"{kind} of {type(result).__name__} has no picture"
            assert kind in named or isinstance(result, GridScan), f"{kind} is not named"


def test_the_pictures_are_those_of_the_pages_and_stay_small():
    assert {path.name for path in PICTURES.iterdir()} == pictures_on(TUTORIAL) | pictures_on(GALLERY)
    assert sum(path.stat().st_size for path in PICTURES.iterdir()) < 1.5e6


def test_the_python_reference_is_current():
    assert api_page.PAGE.read_text(encoding="utf-8") == api_page.page_text(), "run `python tests/api_page.py`"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*\]\((docs/.*)\)", (PROJECT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert {PROJECT / name for name in listed} == set(PROJECT.glob("docs/*.md"))
