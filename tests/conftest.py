import os

import matplotlib
import pytest
from matplotlib import pyplot

import triggerstudy

matplotlib.use("agg")
os.environ["COLUMNS"] = "120"  # what is printed must not depend on the terminal that runs the tests


@pytest.fixture(autouse=True)
def no_figures_left_open():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The path of the demo's study, with a tenth of its events."""
    return triggerstudy.make_demo(tmp_path_factory.mktemp("demo"), scale=0.1)


@pytest.fixture(scope="session")
def demo_results(demo):
    return triggerstudy.Study.load(demo).run()


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
