"""ONNX models give what the library that trained them does, however they were exported."""

from itertools import product

import numpy as np
import pytest
from helpers import error_of, study_of

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 5000)).astype("float32")  # more rows than are run at once
LOGITS = "(float[N, 2] x) => (float[N, 2] y) { y = Identity(x) }"
SOFTMAX = "(float[N, 2] x) => (float[N, 2] y) { y = Softmax(x) }"


def values(file, call="f(a, b)", **keys):
    study = study_of({"a": A, "b": B}, functions={"f": {"onnx": file, **keys}})
    return study.evaluate(call).to_numpy()


@pytest.mark.slow
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), ("background", "signal")])
@pytest.mark.parametrize(
    ("kind", "zipmap"),
    [*product(["boosted", "forest", "linear", "network"], [True, False]), ("double network", False)],
)
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_a_classifier_gives_its_chance_of_class_1(tmp_path, kind, labels, zipmap):
    from skl2onnx import to_onnx
    from sklearn import ensemble, linear_model, neural_network

    classifier = {
        "boosted": ensemble.GradientBoostingClassifier(n_estimators=5),
        "forest": ensemble.RandomForestClassifier(5, max_depth=3, random_state=0),
        "linear": linear_model.LogisticRegression(),
    }.get(kind, neural_network.MLPClassifier([4], max_iter=10, random_state=0))
    inputs = np.column_stack([A, B]).astype(float if "double" in kind else "float32")
    classifier.fit(inputs[:300], np.where(A[:300] + B[:300] ** 2 > 1, labels[1], labels[0]))
    path = tmp_path / "model.onnx"
    path.write_bytes(to_onnx(classifier, inputs[:1], options={"zipmap": zipmap}).SerializeToString())
    np.testing.assert_allclose(values(path), classifier.predict_proba(inputs)[:, 1], atol=1e-5)


@pytest.mark.parametrize(
    "graph",
    [
        "(float[N] p, double[N, 1] q) => (float[N] y) <int64[1] s = {-1}> "
        "{ c = Cast<to=1>(q)  r = Reshape(c, s)  y = Sub(p, r) }",
        "(double[N, 2] x) => (double[N, 1] y) <double[2, 1] w = {1, -1}> { y = MatMul(x, w) }",
        "(float[N, M] x) => (float[N] y) <float[2] w = {1, -1}> { y = MatMul(x, w) }",
        "(float[1, 2] x) => (float[1] y) <float[2] w = {1, -1}> { y = MatMul(x, w) }",
        "(float[64, 2] x) => (float[64] y) <float[2] w = {1, -1}> { y = MatMul(x, w) }",
        "(float[2] x) => (float y) <float[2] w = {1, -1}> { y = MatMul(x, w) }",
        "(float[N, 1, 2] x) => (int64[N, 1] label, float[N, 1] y) <float[2] w = {1, -1}> "
        "{ y = MatMul(x, w)  label = Cast<to=7>(y) }",
    ],
    ids=["named", "double", "any width", "one row", "fixed batch", "no batch", "label"],
)
def test_inputs_of_every_shape_are_filled_in_order(onnx_file, graph):
    np.testing.assert_allclose(values(onnx_file(graph)), A - B, atol=1e-6)


def test_weights_in_a_file_of_their_own_are_read_anew(onnx_file, tmp_path):
    graph = "(float[N, 2] x) => (float[N] y) <float[2] w = {1, -1}> { y = MatMul(x, w) }"
    model = onnx_file(graph, save_as_external_data=True, location="model.onnx.data", size_threshold=0)
    np.testing.assert_allclose(values(model), A - B, atol=1e-6)
    (tmp_path / "model.onnx.data").write_bytes(np.ones(2, "float32").tobytes())
    np.testing.assert_allclose(values(model), A + B, atol=1e-6)


def test_logits_are_never_taken_for_chances(onnx_file):
    model = onnx_file(LOGITS)
    assert "add `softmax: true`" in error_of(lambda: values(model))
    np.testing.assert_allclose(values(model, softmax=True), 1 / (1 + np.exp(A - B)), atol=1e-6)
    np.testing.assert_array_equal(values(model, **{"class": 0}), A)


def test_one_of_several_outputs_or_classes_is_chosen(onnx_file):
    model = onnx_file("(float[N, 3] x) => (float[N, 3] y, float[N, 3] z) { y = Identity(x)  z = Neg(x) }")
    assert "Name one, as `output: y`" in error_of(lambda: values(model))
    assert "Choose one, as `class: 1`" in error_of(lambda: values(model, output="z"))
    assert "Choose from: 0, 1, 2" in error_of(lambda: values(model, output="z", **{"class": 3}))
    np.testing.assert_array_equal(values(model, "f(1, a, b)", output="z", **{"class": 2}), -B)


@pytest.mark.parametrize(
    ("graph", "call", "message"),
    [
        (SOFTMAX, "f(a)", "f takes 2 inputs, not 1"),
        (SOFTMAX, "f(a, 'up')", 'takes a number as its input 2, not "up"'),
        ("(float[N] p, float[N] q) => (float[N] y) { y = Add(p, q) }", "f(a)", "takes 2 inputs (p, q), not 1"),
        ("(float[N, M] x) => (float[N] y) <float[2] w = {1, 1}> { y = MatMul(x, w) }", "f(a)", "f cannot be run"),
        ("(string[N] x) => (string[N] y) { y = Identity(x) }", "f(a)", "only numbers can be given"),
    ],
)
def test_check_finds_wrong_inputs(onnx_file, graph, call, message):
    study = study_of({"a": A}, functions={"f": {"onnx": onnx_file(graph)}}, cuts={"c": f"{call} > 0"})
    assert message in error_of(study.check)


def test_a_fraction_is_not_rounded_for_an_integer_input(onnx_file):
    model = onnx_file("(int64[N] n) => (float[N] y) { y = Cast<to=1>(n) }")
    np.testing.assert_array_equal(values(model, "f(a > 0)"), A > 0)
    assert "takes a whole number as its n" in error_of(lambda: values(model, "f(a)"))
