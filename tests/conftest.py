import matplotlib
import pytest

import triggerstudy

matplotlib.use("agg")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The path of the demo's study, with a tenth of its events."""
    return triggerstudy.make_demo(tmp_path_factory.mktemp("demo"), scale=0.1)


@pytest.fixture(scope="session")
def demo_results(demo):
    return triggerstudy.Study.load(demo).run()
