"""The study and its results as Python objects."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from helpers import error_of, peak_megabytes, study_of, two_samples, write

import triggerstudy
from triggerstudy import Study


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda study: pickle.loads(pickle.dumps(study))])
def test_a_study_can_be_copied_and_pickled(demo, duplicate):
    study = Study.load(demo).replace(menus=None, turn_ons=None, optimize=None)
    results = study.run()
    again = duplicate(study)
    assert again.run().cuts == results.cuts and again.to_yaml() == study.to_yaml()


def test_no_cuts_have_no_selection():
    assert "has no cuts" in error_of(lambda: study_of({"x": [1.0]}).run().cuts.selection)


def public_classes(value, found):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value[:1]:
            public_classes(item, found)
    if type(value).__module__.startswith("triggerstudy"):
        found.add(type(value))
        for name in getattr(value, "__dataclass_fields__", ()):
            public_classes(getattr(value, name), found)
    return found


def test_all_that_users_meet_has_a_docstring(demo_results):
    top_level = [getattr(triggerstudy, name) for name in triggerstudy.__all__]
    for each in {*top_level, *public_classes([demo_results], set()), *public_classes(demo_results.compare(), set())}:
        assert each.__doc__ and not each.__doc__.startswith(f"{each.__name__}("), each
        for name, member in inspect.getmembers(each) if inspect.isclass(each) else ():
            function = member.fget if isinstance(member, property) else member
            if (
                not name.startswith("_")
                and (getattr(function, "__module__", None) or "").startswith("triggerstudy")
                and inspect.isroutine(function)
            ):
                assert inspect.getdoc(function), f"{each.__name__}.{name}"


@pytest.mark.parametrize("method", [Study.run, Study.optimize, Study.evaluate, Study.disagreements])
def test_options_are_real_keywords_that_help_describes(method):
    names = set(inspect.signature(method).parameters) - {"self"}
    assert {"workers", "max_events", "reader"} <= names
    assert all(f"\n    {name}: " in inspect.getdoc(method) for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(("samples", "cuts", "events"), [(20, 6, 50_000), (200, 6, 20_000), (2, 200, 40_000)])
def test_memory_follows_the_job(tmp_path, samples, cuts, events):
    random = np.random.default_rng(0)
    lines = ["luminosity: 1 /fb", "samples:"]
    for number in range(samples):
        branches = {name: random.exponential(30, events).astype("f4") for name in "abcdef"}
        write(tmp_path / f"{number}.root", w=random.normal(1, 0.1, events), **branches)
        role = "background" if number else "signal"
        lines.append(f"  s{number}: {{role: {role}, files: {number}.root, weight: w, cross_section: 1 pb}}")
    lines += ["cuts:", *(f"  c{number}: {'abcdef'[number % 6]} + {number / 100} * w > 0.1" for number in range(cuts))]
    (tmp_path / "study.yaml").write_text("\n".join(lines))
    assert peak_megabytes(tmp_path, "run", "study.yaml", "--no-plots") < 600


@pytest.mark.parametrize("memory_mb", [-1, float("inf"), None])
def test_the_memory_to_keep_is_a_size(memory_mb):
    assert "memory_mb is a number" in error_of(lambda: Study({"samples": two_samples(5)}, memory_mb=memory_mb))
