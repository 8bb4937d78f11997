"""The order of scores, which is found without argsort."""

import numpy as np
import pytest

from triggerstudy.stats.score_table import ScoreCells


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_each_score_gets_its_cell_even_if_only_the_last_bits_differ(dtype):
    random = np.random.default_rng(0)
    bases = random.choice([-np.inf, -40.0, -2.0, 0.0, 3.0, 700.0, np.inf, np.nan], 3000).astype(dtype)
    scores = bases * (1 + np.finfo(dtype).eps * random.integers(0, 50, 3000)).astype(dtype)
    cells = ScoreCells.of(scores, strict=False, most_cells=10_000, with_order=True)
    _, expected = np.unique(np.fmax(scores, -np.inf), return_inverse=True)
    assert cells.labels().tolist() == expected.tolist()
