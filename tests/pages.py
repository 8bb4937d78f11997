"""Follows a page of the docs as its reader would, in the current folder.

    ```console   Each `$ triggerstudy` command is run. The lines under it must be in what it prints, but for `...`.
    ```python    Is run. A picture right under it shows the figure that it drew.
    ```pycon     Is run as a doctest.
    ```yaml      With `samples`, it becomes study.yaml. With the first line `# Add to FILE`, it is added to that file.
                 Otherwise its keys are added to the demo's study. The study is then run.
    ```text      Is not run: it needs files that the tests lack.
    ![...](pictures/NAME.png "FILE")   shows a plot that a command wrote.

`python tests/pages.py` redraws docs/pictures.
"""

import contextlib
import doctest
import io
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import matplotlib
from click.testing import CliRunner
from helpers import PROJECT
from matplotlib import pyplot
from PIL import Image, ImageOps
from ruamel.yaml import YAML

from triggerstudy import Study, make_demo
from triggerstudy.cli.commands import commands

TUTORIAL = PROJECT / "docs/tutorial.md"
GALLERY = PROJECT / "docs/gallery.md"
PICTURES = PROJECT / "docs/pictures"
PICTURE_DPI = 100
PICTURE_COLOURS = 256

STEP = re.compile(
    r"```(?P<language>\w+)\n(?P<block>.*?)```(?:\s*!\[[^]]*\]\(pictures/(?P<drawn>[^ )]+)\))?"
    r'|!\[[^]]*\]\(pictures/(?P<copied>[^ )]+) "(?P<source>[^"]+)"\)',
    re.DOTALL,
)


def follow(page, pictures):
    """Writes the page's pictures into the folder `pictures`, and returns the names that its Python has defined."""
    names = {}
    for step in STEP.finditer(page.read_text(encoding="utf-8")):
        if step["copied"]:
            save_small(step["source"], pictures / step["copied"])
        elif step["language"] == "python":
            exec(step["block"], names)
        elif step["language"] == "pycon":
            run_session(step["block"], names)
        elif step["language"] == "console":
            run_commands(step["block"])
        elif step["language"] == "yaml":
            run_study(step["block"])
        if step["drawn"]:
            drawn = io.BytesIO()
            pyplot.gcf().savefig(drawn, dpi=2 * PICTURE_DPI)
            pyplot.close("all")
            save_small(drawn, pictures / step["drawn"])
    return names


def run_session(block, names):
    session = doctest.DocTestParser().get_doctest(block, {}, "the page", None, 0)
    session.globs = names
    complaints = []
    doctest.DocTestRunner(verbose=False).run(session, out=complaints.append, clear_globs=False)
    assert not complaints, "".join(complaints)


def run_commands(block):
    for command, quoted in re.findall(r"^\$ triggerstudy (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        result = CliRunner().invoke(commands, shlex.split(command, comments=True), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed = "\n" + result.output
        for passage in re.split(r"^\.\.\.\n", quoted, flags=re.MULTILINE):
            assert "\n" + passage in printed, f"`{command}` no longer prints\n{passage}\nbut{printed}"


def run_study(block):
    addition = re.match(r"# Add to (\S+)", block)
    if addition:
        with Path(addition[1]).open("a", encoding="utf-8") as file:
            file.write(block)
    elif re.search(r"^samples:", block, re.MULTILINE):
        Path("study.yaml").write_text(block, encoding="utf-8")
        assert Study.load("study.yaml").run().samples
    else:
        study = Study.load("triggerstudy-demo/demo.yaml").replace(**YAML(typ="safe").load(block))
        if "optimize:" in block:
            assert study.optimize().parameters
        else:
            assert study.run().samples


def save_small(source, path):
    """Few pixels and few colours keep the repository small."""
    picture = Image.open(source)
    dpi, _ = picture.info["dpi"]
    picture = ImageOps.scale(picture.convert("RGB"), PICTURE_DPI / dpi)
    picture.quantize(PICTURE_COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def follow_gallery(pictures):
    make_demo()
    shutil.copytree(PROJECT / "configs", "configs")
    return follow(GALLERY, pictures)


if __name__ == "__main__":
    matplotlib.use("agg")
    shutil.rmtree(PICTURES)
    PICTURES.mkdir()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        follow(TUTORIAL, PICTURES)
        follow_gallery(PICTURES)
