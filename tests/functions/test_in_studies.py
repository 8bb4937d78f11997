"""Functions in every part of a study, on every kind of worker, and after their files change."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from helpers import assert_same, error_of, load, numbers, study_of, two_samples, write

from triggerstudy import Study, StudyError
from triggerstudy.files.cache import DiskCache

TIMES = "(double[N] x) => (double[N] y) <double w = {%s}> { y = Mul(x, w) }"


def passed(study, **options):
    return study.run(**options).cuts["c"].alone.samples["s"].passed


@pytest.fixture
def study_file(tmp_path, onnx_file):
    """Its cut is 2x > 100, on x from 0 to 99."""
    write(tmp_path / "a.root", basket=10, x=np.arange(100.0))
    onnx_file(TIMES % 2)
    text = "samples: {s: {role: signal, files: a.root}}\nfunctions: {f: {onnx: model.onnx}}\ncuts: {c: f(x) > 100}\n"
    return load(tmp_path, text).path


@pytest.mark.parametrize("kind", ["python", pytest.param("onnx", marks=pytest.mark.slow)])
def test_a_function_measures_what_its_formula_does(onnx_file, kind):
    def study(double):
        keys = {
            "samples": two_samples(400, signal={"weight": f"{double}(n + 1)"}),
            "parameters": {"t": {"value": 40, "min": 10, "max": 100, "step": 10}},
            "cuts": {"jet": f"any({double}(Jet.pt) > t)", "x": f"{double}(x) > 3"},
            "variations": {"scale": {"up": {"define": {"Jet_pt": f"{double}(Jet_pt)"}}}},
            "optimize": {"subject_to": ["rejection >= 0.9"], "min_background_events": 1},
        }
        return Study(keys)

    def figures(study):
        results = study.run()
        found = {key: value for key, value in numbers(results).items() if not isinstance(value, str)}
        return found | {"up": results.variations["scale"].up.cuts["jet"].alone.efficiency.value}

    function = (lambda x: 2 * x) if kind == "python" else {"onnx": onnx_file(TIMES % 2)}
    called = study("f").replace(functions={"f": function})
    written_out = study("2.0 * ")
    assert figures(called) == pytest.approx(figures(written_out))
    best = called.optimize()
    assert best.parameters == written_out.optimize().parameters
    assert best.study.run().cuts


@pytest.mark.parametrize("normalised", [{}, {"cross_section": "1 pb", "weight": "genWeight * pu(run, ls)"}])
def test_a_table_needs_no_rows_for_events_that_the_sample_does_not_hold(tmp_path, normalised):
    (tmp_path / "lumi.csv").write_text("run,ls,avgpu\n1,1,45\n1,2,55\n")
    (tmp_path / "golden.json").write_text('{"1": [[1, 2]]}')
    sample = {
        "role": "signal",
        "events": {"run": [1, 1, 1, 2], "ls": [1, 2, 3, 1], "genWeight": [1.0] * 4},
        "lumi_mask": tmp_path / "golden.json",
        "only": "pu(run, ls) < 50",
        "weight": "first(ls)",
    }
    keys = {
        "samples": {"s": sample | normalised},
        "luminosity": "1 /pb",
        "functions": {"pu": {"table": tmp_path / "lumi.csv", "keys": ["run", "ls"], "value": "avgpu"}},
        "cuts": {"c": "first(ls) == 1"},
    }
    assert passed(Study(keys, functions={"first": lambda ls: np.ones(2)[ls]})) == 1


def test_a_changed_file_is_not_served_from_a_checkpoint(study_file, onnx_file, tmp_path, monkeypatch):
    monkeypatch.setattr(DiskCache, "remove", lambda *_: None)  # as after a run that was killed
    study = Study.load(study_file)
    assert passed(study, cache=tmp_path / "cache") == 49
    onnx_file(TIMES % 4)
    assert passed(study, cache=tmp_path / "cache") == 74

    factor = tmp_path / "factor.txt"
    study = Study.load(study_file, functions={"f": lambda x: x * float(factor.read_text())})
    for text, expected in [("2", 49), ("4", 74)]:
        factor.write_text(text)
        assert passed(study, cache=tmp_path / "cache") == expected


def test_definitions_tell_a_changed_function(study_file, onnx_file):
    study = Study.load(study_file).replace(define={"score": "f(x)"}, menus={"m": {"paths": {"A": "score > 9"}}})

    def definition(study):
        return study.run().menus["m"].paths["A"].definition["function f"]

    before = definition(study)
    assert before.startswith("model.onnx (") and definition(study) == before
    onnx_file(TIMES % 3)
    assert definition(study) != before

    def scaled(factor):
        return definition(study.replace(functions={"f": lambda x: factor * x}))

    assert scaled(2) == scaled(2) != scaled(3)


def test_written_studies_find_their_files_from_another_folder(study_file, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/functions.yaml").write_text("functions: {g: {table: t.csv, keys: k, value: v}}")
    (tmp_path / "library/t.csv").write_text("k,v\n1,50\n")
    study = load(tmp_path, study_file.read_text() + "include: library/functions.yaml\n")
    folder = tmp_path / "out/deeper"
    folder.mkdir(parents=True)
    changed = study.replace(cuts={"c": "f(x) > g(1)"})
    assert "t.csv" not in changed.to_yaml(folder)
    for each in (changed, changed.replace(functions={"g": {"value": "V"}})):
        assert passed(load(folder, each.to_yaml(folder))) == 74


def test_python_functions_follow_replace_and_pickle(study_file):
    study = Study.load(study_file, functions={"f": lambda x: 4 * x})
    assert passed(study.replace(title="kept")) == passed(pickle.loads(pickle.dumps(study))) == 74
    assert passed(study.replace(functions={"f": np.exp})) == 95
    assert passed(study.replace(functions={"f": {"onnx": study_file.parent / "model.onnx"}})) == 49
    assert "no function f" in error_of(study.replace(functions={"f": None}).check)
    assert "functions=" in study.to_yaml() and "onnx" not in study.to_yaml()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: x, "f takes (x, y), and is given 1 input"),
        (np.hypot, "f takes 2 inputs, not 1"),
        (lambda x: x.sum(), "one number for each of the 2 rows"),
        (lambda x: None, "must return an array of numbers"),
        (lambda x: x.nothing, "f raised AttributeError at line"),
        (3, "expected a Python function"),
    ],
)
def test_a_python_functions_faults_are_errors(function, message):
    study = {"samples": {"s": {"role": "signal", "events": {"x": [1.0, 2.0]}}}, "cuts": {"c": "f(x) > 0"}}
    assert message in error_of(lambda: Study(study, functions={"f": function}).run())


def test_a_python_function_may_decide_and_may_be_unused():
    study = study_of({"x": [1.0, 2.0, np.nan]}, cuts={"c": "f(x)"})
    assert passed(study.replace(functions={"f": lambda x: x > 1, "unused": abs})) == 1


class Pickling(ThreadPoolExecutor):
    """Notes the size of each task."""

    def __init__(self):
        super().__init__(1)
        self.sizes = []

    def submit(self, *task):
        self.sizes.append(len(pickle.dumps(task)))
        return super().submit(*task)


def test_a_task_does_not_carry_its_function(study_file):
    table = np.arange(1e6)
    study = Study.load(study_file, functions={"f": lambda x: 2 * table[x.astype(int)]})
    with Pickling() as executor:
        assert passed(study, executor=executor) == 49
    assert max(executor.sizes) < 50_000


@pytest.mark.slow
def test_other_processes_are_sent_what_they_lack(study_file, onnx_file, tmp_path, pileup_json):
    from distributed import Client

    (tmp_path / "pu.json").write_text(pileup_json)
    (tmp_path / "t.csv").write_text("k,v\n0,1\n1,2\n")
    offset = 3
    functions = {
        "g": lambda x: x + offset,
        "h": {"correctionlib": tmp_path / "pu.json", "name": "Collisions"},
        "t": {"table": tmp_path / "t.csv", "keys": "k", "value": "v"},
    }
    study = Study.load(study_file).replace(functions=functions, cuts={"d": "g(x) * h(x, 'up') * t(x % 2) > 30"})
    lock = threading.Lock()
    unsendable = study.replace(functions={"g": lambda x: x + lock.locked()})
    assert unsendable.run().cuts
    with (
        Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        for executor in (client, pool):
            for factor in (2, 4):
                onnx_file(TIMES % factor)
                offset = 10 * factor
                assert_same(study.run(executor=executor, chunk_size=10), study.run())
            with pytest.raises(StudyError, match="cannot be sent to another process"):
                unsendable.run(executor=executor)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_forked_workers_use_a_model_that_was_trained_with_threads(study_file, tmp_path):
    write(tmp_path / "a.root", basket=100_000, x=np.arange(900_000.0))
    script = """
import os, numpy, sklearn.ensemble, triggerstudy
x = numpy.arange(1000.0)[:, None]
model = sklearn.ensemble.HistGradientBoostingClassifier(max_iter=2).fit(x, x[:, 0] > 500)
parent = os.getpid()
functions = {"g": lambda x: model.predict(x[:, None]) * (os.getpid() != parent)}
study = triggerstudy.Study.load("study.yaml", functions=functions, memory_mb=0)
results = study.replace(cuts={"c": "g(x) == 1 and f(x) >= 2000"}).run(workers=2)
print(results.cuts["c"].alone.samples["s"].passed)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout == "899000\n", done.stderr


def test_small_integers_do_not_wrap_in_a_python_function():
    events = {"a": np.array([3, 200], "uint8"), "b": np.array([5, 100], "uint8")}
    study = Study({"samples": {"s": {"role": "data", "events": events}}}, functions={"f": lambda a, b: 2 * a - 2 * b})
    assert study.evaluate("f(a, b)").tolist() == [-4, 200]
