import awkward as ak
import numpy as np
import pytest
from helpers import error_of
from scipy.special import expit, ndtr
from sklearn import metrics as sk

import triggerstudy
from triggerstudy.run.entries import Entries
from triggerstudy.stats.score_table import aligned


def labelled(seed, size=800, digits=1):
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.3
    return labels, np.round(random.normal(labels * 1.2, 1), digits), random.exponential(1, size)


@pytest.mark.parametrize(("seed", "digits", "weighted"), [(0, 1, False), (1, 1, True), (2, 9, True), (3, 0, False)])
def test_curves_match_scikit_learn(seed, digits, weighted):
    labels, scores, weights = labelled(seed, digits=digits)
    weights = weights if weighted else None
    curve = triggerstudy.curve(labels, scores, weights, points=None)
    fpr, tpr, _ = sk.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(labels, scores, sample_weight=weights)
    assert curve.background_efficiency.value == pytest.approx(fpr)
    assert curve.efficiency.value == pytest.approx(tpr)
    assert curve.purity.value[1:] == pytest.approx(precision[::-1][1:])
    assert curve.auc.value == pytest.approx(sk.roc_auc_score(labels, scores, sample_weight=weights))
    assert curve.best_f1.row.f1.value == pytest.approx(
        np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    )
    assert curve.best_f1.row.f1.value == pytest.approx(
        sk.f1_score(labels, scores > curve.best_f1.threshold, sample_weight=weights)
    )


def test_metrics_match_scikit_learn():
    labels, scores, weights = labelled(4)
    row, args = triggerstudy.metrics(labels, scores > 0.5, weights, beta=2), (labels, scores > 0.5)
    tn, fp, fn, tp = sk.confusion_matrix(*args, sample_weight=weights).ravel()
    assert vars(row.confusion) == pytest.approx({"tp": tp, "fp": fp, "tn": tn, "fn": fn})
    for estimate, theirs in [
        (row.efficiency, sk.recall_score),
        (row.purity, sk.precision_score),
        (row.accuracy, sk.accuracy_score),
    ]:
        assert estimate.value == pytest.approx(theirs(*args, sample_weight=weights))
    assert row.f_beta.value == pytest.approx(sk.fbeta_score(*args, beta=2, sample_weight=weights))
    assert (row.miss_rate.value, row.rejection_factor.value) == pytest.approx((fn / (tp + fn), (fp + tn) / fp))


def test_missing_scores_never_pass_and_tie_last():
    labels, scores, _ = labelled(5)
    scores[::3] = np.nan
    curve = triggerstudy.curve(labels, scores, keep="below")
    assert curve.auc.value == pytest.approx(sk.roc_auc_score(labels, np.nan_to_num(-scores, nan=-99)))
    assert curve.efficiency.value[-1] == pytest.approx(np.isfinite(scores[labels]).mean())


def test_bad_arrays_are_refused():
    assert "one number for each event" in error_of(lambda: triggerstudy.curve([0, 1], [1.0]))
    assert "true or false" in error_of(lambda: triggerstudy.metrics([-1, 1], [0, 1]))
    assert "finite" in error_of(lambda: triggerstudy.metrics([0, 1], [0, 1], [1, np.nan]))
    assert "beta: expected greater than 0" in error_of(lambda: triggerstudy.metrics([0, 1], [0, 1], beta=-1))
    assert "not a list" in error_of(lambda: triggerstudy.metrics([[0], [0, 1]], [0, 1]))
    assert "points is a whole number" in error_of(lambda: triggerstudy.curve([0, 1], [0, 1], points=-3))


@pytest.mark.slow
def test_the_auc_interval_covers():
    random, labels, truth = np.random.default_rng(6), np.arange(240) < 80, ndtr(1.5 / np.sqrt(2))
    areas = [triggerstudy.curve(labels, random.normal(1.5 * labels), points=8).auc for _ in range(300)]
    assert 0.62 < np.mean([area.low <= truth <= area.high for area in areas]) < 0.8


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_coarse_table_is_exact_at_its_edges_whatever_the_chunks(strict, dtype):
    random = np.random.default_rng(7)
    scores = np.concatenate(
        [random.normal(0, 3, 3000), expit(random.normal(0, 12, 3000)), [0, -0.0, 1, -1, 0.5, np.nan, np.inf]]
    ).astype(dtype)
    weights = random.normal(1, 1, len(scores))
    whole = Entries(size=len(scores), weights=weights).score_table(scores, strict, 200)
    first, *rest = (
        Entries(size=len(rows), weights=weights[rows]).score_table(scores[rows], strict, 200)
        for rows in np.array_split(random.permutation(len(scores)), 40)
    )
    merged = sum(rest, first)
    assert len(whole.keys) <= 200 and np.array_equal(whole.keys, merged.keys)
    for field in ("n", "w", "w2"):
        assert getattr(merged.sums, field) == pytest.approx(getattr(whole.sums, field))
    cells = aligned([whole], most_cells=150)
    edges, (sums,) = cells.edges, cells.sums
    assert len(edges) <= 150
    running = sums.w.cumsum() - strict * sums.w
    for edge, passed in zip(edges[1:-1].tolist(), running[1:-1]):
        assert passed == pytest.approx(weights[scores > edge if strict else scores >= edge].sum())


def test_a_saturating_score_keeps_its_auc_past_the_limit_on_cells():
    random = np.random.default_rng(8)
    labels = random.random(300_000) < 0.5
    scores = expit(random.normal(14 + 3 * labels, 4))
    study = triggerstudy.Study(
        {"samples": {"mc": {"is_signal": "y", "events": ak.Array({"y": labels, "s": scores})}}, "scans": {"net": "s"}}
    )
    assert study.run(chunk_size=70_000).scans["net"].auc.value == pytest.approx(
        sk.roc_auc_score(labels, scores), abs=1e-6
    )
