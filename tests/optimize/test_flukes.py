"""An optimum rests on enough events, keeps its constraints in truth, and says how good it is."""

import awkward as ak
import numpy as np
import pytest
from helpers import error_of
from optimize.toys import one_cut, sample, true_share_of_budget
from scipy.stats import beta, norm

from triggerstudy import Optimization, Study
from triggerstudy.optimize.collect import in_training

RATIO = {"maximize": "S / B"}


def half_of(study, name, training=True):
    events = study.config.samples[name].events
    return events[in_training(study.config.statistics.seed, f"the array {name}", np.arange(len(events))) == training]


def effective(weights):
    return np.sum(weights) ** 2 / np.sum(np.square(weights))


def test_an_optimum_rests_on_ten_events_unless_fewer_are_allowed():
    assert one_cut(RATIO).optimize().train.samples["b"].passed >= 10
    assert 3 <= one_cut(RATIO | {"min_background_events": 3}).optimize().train.samples["b"].passed < 10
    assert one_cut(RATIO | {"min_background_events": 50}).optimize().train.samples["b"].passed >= 50


def test_the_events_are_effective_ones_over_all_the_normalised_backgrounds():
    samples = {
        "s": sample("signal", 4000, 2, seed=0, rate="10 Hz"),
        "light": sample("background", 8000, 0, seed=1, weight_spread=1, rate="1 kHz", additive=True),
        "heavy": sample("background", 500, 0, seed=2, weight_spread=1, rate="1 kHz", additive=True),
    }
    study = one_cut(RATIO, samples=samples)
    result = study.optimize()
    weights = []
    for name in ("light", "heavy"):
        events = half_of(study, name)
        weights += list(events.w[events.x > result.parameters["t"]] / ak.sum(events.w))
    assert effective(weights) >= 10
    assert result.background_events == pytest.approx(effective(weights))


def test_prescaled_events_count_for_less():
    paths = {"tight": "x > t", "loose": {"cut": "x > 2", "prescale": 200}}
    study = one_cut(RATIO | {"menu": "m"}, cuts={}, menus={"m": {"paths": paths}})
    study = study.replace(parameters={"t": {"max": 3}})
    result = study.optimize()
    x = half_of(study, "b").x.to_numpy()
    chances = np.where(x > result.parameters["t"], 1, (x > 2) / 200)
    assert effective(chances) >= 10
    assert result.background_events == pytest.approx(effective(chances))


def test_a_path_whose_rate_is_in_the_goal_needs_ten_events_of_its_own():
    menus = {"m": {"paths": {"high": "x > t", "low": "x < 0"}}}
    study = one_cut({"menu": "m", "maximize": "efficiency / rate(high)"}, background={"rate": "1 kHz"}, menus=menus)
    threshold = study.optimize().parameters["t"]
    assert ak.sum(half_of(study, "b").x > threshold) >= 10


def test_found_cuts_and_the_front_rest_on_ten_events_too():
    result = one_cut(RATIO | {"variables": "x", "front": 5}, cuts={}, parameters={}).optimize()
    assert result.train.samples["b"].passed >= 10
    passed = [point.train.samples["b"].passed for point in result.front.points]
    assert len(passed) == 5
    assert 10 <= min(passed) <= 20


def test_the_error_says_when_no_point_has_enough_events():
    message = error_of(one_cut(RATIO, start=3).replace(parameters={"t": {"min": 3}}).optimize)
    assert "10 effective background events" in message
    assert "min_background_events" in message


def test_the_error_says_when_the_budget_holds_too_few_events():
    budget = {"subject_to": "background_efficiency <= 0.005"}
    assert "min_background_events" in error_of(one_cut(budget).optimize)
    assert one_cut(budget | {"min_background_events": 1}).optimize().train.samples["b"].passed < 10


def test_an_optimum_below_a_hundred_events_is_marked():
    few = one_cut(RATIO).optimize()
    assert "effective background events" in few.goal_estimates["test"].note
    assert "effective background events" in repr(few)
    many = one_cut({"subject_to": "background_efficiency <= 0.2"}).optimize()
    assert many.goal_estimates["test"].note is None
    assert "effective background events" not in repr(many)


def most_events_within(limit, total, confidence):
    """The largest count whose Clopper-Pearson interval ends below the limit."""
    counts = np.arange(total // 2)
    return counts[beta.ppf((1 + confidence) / 2, counts + 1, total - counts) <= limit].max()


@pytest.mark.parametrize("statistics", [{}, {"confidence": 0.1}, {"confidence": 0.999}, {"interval": "normal"}])
def test_a_constraint_holds_at_two_sigma_whatever_the_statistics(statistics):
    study = one_cut({"subject_to": "background_efficiency <= 0.02"}, statistics=statistics)
    counts = study.replace(parameters={"t": {"step": 0.001}}).optimize().train.samples["b"]
    assert counts.passed == most_events_within(0.02, counts.total, 2 * norm.cdf(2) - 1)


def test_the_margin_grows_with_the_free_parameters():
    grid = {"value": -9, "min": -9, "max": -8, "step": 1}
    idle = {f"u{number}": grid for number in range(3)}
    study = one_cut({"subject_to": "background_efficiency <= 0.05"})
    study = study.replace(
        parameters=idle | {"t": {"step": 0.002, "max": 2.5}}, cuts={name: f"x > {name}" for name in idle}
    )
    result = study.optimize()
    sigmas = 4 - np.sqrt(2)  # for four parameters
    assert result.margin_sigmas == pytest.approx(sigmas)
    counts = result.train.samples["b"]
    assert counts.passed == most_events_within(0.05, counts.total, 2 * norm.cdf(sigmas) - 1)


@pytest.mark.parametrize(("end", "confidence"), [("high", 0.5), ("high", 0.999), ("value", None)])
def test_a_named_end_keeps_the_studys_interval(end, confidence):
    study = one_cut(
        {"subject_to": f"background_efficiency.{end} <= 0.02"}, statistics={"confidence": confidence or 0.9}
    )
    counts = study.replace(parameters={"t": {"step": 0.001}}).optimize().train.samples["b"]
    expected = most_events_within(0.02, counts.total, confidence) if confidence else int(0.02 * counts.total)
    assert counts.passed == expected


@pytest.mark.slow
@pytest.mark.parametrize(("events", "parameters", "weight_spread"), [(20, 1, 0), (25, 3, 0), (100, 3, 0), (25, 3, 1)])
def test_fewer_than_one_optimum_in_six_is_truly_over_its_budget(events, parameters, weight_spread):
    shares = [true_share_of_budget(seed, events, parameters, weight_spread) for seed in range(60)]
    answers = np.array([share for share in shares if share is not None])
    assert len(answers) > 30
    assert np.mean(answers > 1) < 1 / 6


def test_one_figure_can_be_named_with_and_without_an_end():
    both = "background_efficiency + background_efficiency.high <= 0.1"
    counts = one_cut({"subject_to": both}).replace(parameters={"t": {"step": 0.001}}).optimize().train.samples["b"]
    passed = np.arange(200)
    upper_ends = [beta.ppf(norm.cdf(sigmas), passed + 1, counts.total - passed) for sigmas in (1, 2)]
    assert counts.passed == passed[sum(upper_ends) <= 0.1].max()


def test_a_goal_that_is_one_figure_has_that_figures_interval():
    result = one_cut({"maximize": "2 * purity", "subject_to": "efficiency > 0.5"}).optimize()
    for name in ("train", "test", "start"):
        assert result.goal_estimates[name].interval == pytest.approx(getattr(result, name).purity.interval.scaled(2))
        assert result.goal_estimates[name].value == result.goal_values[name]


def test_a_goals_interval_is_its_propagated_error():
    result = one_cut({"maximize": "significance"}).optimize()
    s, b = result.test.confusion.tp, result.test.confusion.fp
    errors = {}
    for name, counts in result.test.samples.items():
        errors[name] = np.sqrt(counts.passed * (1 - counts.passed / counts.total)) * 4000 / counts.total
    expected = np.hypot((s + 2 * b) * errors["s"], s * errors["b"]) / (2 * (s + b) ** 1.5)
    goal = result.goal_estimates["test"]
    assert (goal.high - goal.low) / 2 == pytest.approx(expected, rel=0.06)
    (table,) = [table for table in result.tables() if table.name == "optimum"]
    assert table.to_pandas().loc["Best, test half"].iloc[:3].tolist() == pytest.approx(list(goal.interval))


def test_figures_from_the_same_events_are_not_taken_as_independent():
    limit = {"subject_to": "background_efficiency < 0.1"}
    result = one_cut(limit | {"maximize": "efficiency - miss_rate"}).optimize()
    assert result.goal_estimates["test"].interval == pytest.approx(
        result.test.efficiency.interval.scaled(2).shifted(-1)
    )


def test_a_result_that_does_not_beat_the_start_says_so_first(tmp_path):
    study = one_cut({"maximize": "significance"}, statistics={"seed": 1})
    assert study.optimize().verdict == ""
    # The threshold that is best on the test half, which the training half does not choose.
    profile = study.optimize().profiles["t"]
    result = study.replace(parameters={"t": profile.values[np.nanargmax(profile.test)]}).optimize()
    assert result.goal_values["test"] < result.goal_values["start"]
    assert repr(result).startswith("The result does not beat the start on the test half")
    html = result._repr_html_()
    assert html.index("does not beat") < html.index("<table")
    result.save(tmp_path, plots=False)
    assert Optimization.load(tmp_path).verdict == result.verdict


@pytest.mark.slow
def test_the_page_opens_with_the_verdict(tmp_path):
    best = one_cut({"maximize": "significance"}).optimize()
    page = best.study.optimize().save(tmp_path).read_text(encoding="utf-8")
    assert page.index("does not beat the start") < page.index("Optimised, on the test half")


def test_a_start_that_is_already_the_best_is_said_to_be():
    best = one_cut({"maximize": "significance"}).optimize()
    assert "the start is the best point" in best.study.optimize().verdict


def test_a_start_that_breaks_the_constraints_is_no_rival():
    result = one_cut({"subject_to": "background_efficiency <= 0.1"}).optimize()
    assert result.goal_values["test"] < result.goal_values["start"]
    assert result.verdict == ""
    assert "The start breaks background_efficiency <= 0.1" in repr(result)


def test_a_start_that_lacks_only_the_margin_is_said_to():
    loosest = one_cut({"subject_to": "background_efficiency.value <= 0.1"}).optimize()
    limit = max(loosest.train.background_efficiency.value, loosest.test.background_efficiency.value) + 0.001
    result = one_cut({"subject_to": f"background_efficiency <= {limit}"}, start=loosest.parameters["t"]).optimize()
    assert "does not beat" in result.verdict
    assert "safety margin" in result.verdict


def test_a_start_on_a_few_events_is_said_to_be():
    start = np.sort(half_of(one_cut(RATIO), "b", training=False).x.to_numpy())[-2]
    assert "too few background events" in one_cut(RATIO, start=start).optimize().verdict


def test_a_choice_that_follows_a_fluctuation_is_told():
    numbers = np.arange(2000)
    training = in_training(0, "the array b", numbers)
    # Only the training half of the background thins out above 1.
    background = np.where(training & (numbers > 100), 0.5, 1.5)
    samples = {
        "s": {"role": "signal", "events": ak.Array({"x": np.full(500, 1.5)})},
        "b": {"role": "background", "events": ak.Array({"x": background})},
    }
    parameters = {"t": {"value": 0, "min": 0, "max": 1, "step": 1}}
    optimize = {"maximize": "significance", "front": 0}
    study = Study({"samples": samples, "parameters": parameters, "cuts": {"x": "x > t"}, "optimize": optimize})
    assert "follows a fluctuation" in repr(study.optimize())
    assert "follows a fluctuation" not in repr(study.replace(optimize={"min_background_events": 100}).optimize())
