"""The order of scores, which is found without argsort."""

import numpy as np
import pytest

from triggerstudy.measurements.curves.table import ExtremeScores
from triggerstudy.stats import score_table
from triggerstudy.stats.score_table import ScoreCells


@pytest.fixture(autouse=True, params=["looked up", "sorted"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(score_table, "suits_slots", lambda _: request.param == "looked up")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_score_gets_its_cell_even_if_only_the_last_bits_differ(dtype):
    random = np.random.default_rng(0)
    bases = random.choice([-np.inf, -40.0, -2.0, 0.0, 3.0, 700.0, np.inf, np.nan], 3000).astype(dtype)
    scores = bases * (1 + np.finfo(dtype).eps * random.integers(0, 50, 3000)).astype(dtype)
    _, labels = ScoreCells.labelled(scores, strict=False, most_cells=10_000)
    _, expected = np.unique(np.fmax(scores, -np.inf), return_inverse=True)
    assert labels.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("most_cells", [40, 700, 10_000])
def test_the_cells_are_those_of_a_plain_sort(dtype, strict, most_cells):
    random = np.random.default_rng(1)
    largest = np.finfo(dtype).max
    tiniest = np.finfo(dtype).smallest_subnormal
    kinds = [
        random.normal(0, 30, 2000),
        random.integers(-300, 300, 2000) / 8,  # these lie on the cells' edges
        1 - random.exponential(1e-4, 500),
        random.choice([np.nan, -np.inf, np.inf, 0.0, -0.0, largest, -largest, tiniest, -tiniest], 500),
    ]
    scores = random.permutation(np.concatenate(kinds)).astype(dtype)
    cells, labels = ScoreCells.labelled(scores, strict, most_cells)
    in_order = labels[np.argsort(np.fmax(scores, -np.inf))]
    assert in_order.tolist() == np.repeat(np.arange(len(cells.counts)), cells.counts.astype(int)).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("odd_scores", [[], [np.nan], [-np.inf], [np.nan, -np.nan, -np.inf, np.inf]])
@pytest.mark.parametrize(("size", "most_cells"), [(0, 10), (3000, 50), (3000, 10_000)])
def test_equal_weights_get_the_same_cells_as_any(dtype, odd_scores, size, most_cells):
    random = np.random.default_rng(2)
    scores = random.permutation([*random.normal(0, 30, size), *odd_scores * 100]).astype(dtype)
    cells = ScoreCells.of(scores, True, most_cells)
    expected, _ = ScoreCells.labelled(scores, True, most_cells)
    assert (cells.keys.tolist(), cells.counts.tolist()) == (expected.keys.tolist(), expected.counts.tolist())
    assert cells.counts.sum() == len(scores)


@pytest.mark.parametrize("size", [23, 1300, 1400, 50_000])
@pytest.mark.parametrize("kind", ["continuous", "ties", "equal", "rising", "mostly missing"])
def test_the_extreme_scores_are_the_ends_of_a_plain_sort(size, kind):
    random = np.random.default_rng(3)
    scores = {
        "continuous": random.normal(size=size),
        "ties": random.poisson(2, size).astype(float),
        "equal": np.ones(size),
        "rising": np.arange(float(size)),
        "mostly missing": np.where(random.random(size) < 0.999, -np.inf, random.normal(size=size)),
    }[kind]
    expected = sorted(scores)[:11] + sorted(scores)[-11:]
    assert ExtremeScores.of(None, scores, np.array([size])).scores.tolist() == expected
