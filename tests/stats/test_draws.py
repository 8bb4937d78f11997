from itertools import product

import numpy as np
import pytest

from triggerstudy.stats.draws import Draws, Links

EVENTS, PATHS, SEEDS = 12, 5, 4


def all_outcomes(own, behind, seeds):
    """For one event: the chance of each outcome of every draw, and the paths that it accepts."""
    chances = np.concatenate([own, seeds])
    outcomes = np.array(list(product([False, True], repeat=len(chances))))
    has_seed = (outcomes[:, np.newaxis, len(own) :] & behind).any(axis=2) | ~behind.any(axis=1)
    return np.where(outcomes, chances, 1 - chances).prod(axis=1), outcomes[:, : len(own)] & has_seed


@pytest.mark.parametrize("seed", range(8))
def test_chances_are_those_of_trying_every_outcome(seed):
    random = np.random.default_rng(seed)
    own = random.choice([0, 0.1, 0.5, 0.8, 1], (EVENTS, PATHS))
    seeds = random.choice([0, 0.01, 0.3, 0.5, 0.9, 1], (EVENTS, SEEDS))
    behind = random.random((EVENTS, PATHS, SEEDS)) < 0.1 * (seed + 1)
    event, path, number = np.nonzero(behind)
    links = Links(event * PATHS + path, number, seeds[event, number])
    draws = Draws.of(EVENTS, np.arange(EVENTS).repeat(PATHS), own.ravel(), links)

    found = draws.accept()
    both = np.outer(draws.chance, draws.chance)
    both[draws.shared_seeds.first, draws.shared_seeds.second] = draws.shared_seeds.both
    np.fill_diagonal(both, draws.chance)
    assert draws.accepted() == pytest.approx(found.accepted)
    for event in range(EVENTS):
        chance, accepts = all_outcomes(own[event], behind[event], seeds[event])
        firings = slice(event * PATHS, (event + 1) * PATHS)
        assert found.accepted[event] == pytest.approx(chance @ accepts.any(axis=1))
        assert found.pure[firings] == pytest.approx(chance @ (accepts & (accepts.sum(axis=1, keepdims=True) == 1)))
        assert both[firings, firings] == pytest.approx((accepts.T * chance) @ accepts)


def test_paths_that_share_no_seed_are_not_tried_together():
    links = Links(np.arange(400) // 4, np.arange(400), np.full(400, 0.001))
    draws = Draws.of(1, np.zeros(100, int), np.ones(100), links)
    assert draws.accepted() == pytest.approx([1 - 0.999**400])
