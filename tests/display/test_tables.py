"""Every column of every table, against the field of the result that it stands for."""

import csv
import dataclasses
import io
import itertools
import json
import math
from unittest.mock import ANY

import awkward as ak
import pytest
from helpers import csv_frame, random_events, two_samples

from triggerstudy import Results, Study, compare
from triggerstudy.display.numbers import Marked, Quantity
from triggerstudy.display.section import layout_of
from triggerstudy.display.table import Table
from triggerstudy.measurements.turn_ons.result import Line
from triggerstudy.stats.estimate import Estimate

VIEWS = ("cumulative", "alone", "relative", "n_minus_one")
ENDS = ("", " low", " high")
BINS = [0, 10, 20, 30, 40, 60, 80, 120]
MENU = {
    "paths": {
        "A": {"cut": "met > 40", "group": "g", "at": "efficiency >= 0.5"},
        "B": {"cut": "x > 1.5", "prescale": 3},
    },
    "rate_vs": {"n": {"x": "n", "bins": [0, 3, 6]}},
}
TURN_ONS = {
    "t": {
        "x": "met",
        "pass": "met + 9 * x > 40",
        "bins": BINS,
        "fit": "erf",
        "samples": ["s", "b"],
        "ratio": ["s", "b"],
    },
    "family": {"x": "met", "score": "met + 9 * x", "thresholds": [35, 50], "bins": BINS, "fit": "erf", "samples": "b"},
    "map": {
        "x": "met",
        "bins": [0, 30, 99],
        "y": "n",
        "y_bins": [0, 2, 6],
        "pass": "x > 1",
        "samples": "s",
        "regions": {"low": "w < 1"},
    },
}


def with_distinct_numbers(value, numbers):
    """The same JSON with a number of its own in every place, so that no field can pass for another."""
    if isinstance(value, dict):
        kept = ("format", "definition", "statistics")
        return {key: item if key in kept else with_distinct_numbers(item, numbers) for key, item in value.items()}
    if isinstance(value, list):
        return [with_distinct_numbers(item, numbers) for item in value]
    if type(value) is int:
        return next(numbers)
    return next(numbers) / 2**16 if isinstance(value, float) else value


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    samples = two_samples(600, signal={"rate": "50 Hz"}, background={"rate": "1 kHz", "additive": True})
    samples["mixed"] = {
        "is_signal": "n > 2",
        "rate": "200 Hz",
        "additive": True,
        "events": ak.Array(random_events(3, 300)),
    }
    second = {"paths": {"A": "met > 50", "C": "n > 4"}}
    study = {
        "samples": samples,
        "cuts": {"first": "met > 20", "second": "x > 1"},
        "scans": {"scan": {"score": "met", "at": ["efficiency >= 0.3", "efficiency > 2"]}},
        "menus": {"m": MENU, "other": second},
        "turn_ons": TURN_ONS,
    }
    content = with_distinct_numbers(json.loads(Study(study).run().to_json()), itertools.count(1))
    path = tmp_path_factory.mktemp("tables") / "results.json"
    path.write_text(json.dumps(content))
    return Results.load(path)


def percent(estimate, change=False):
    return Quantity(estimate, "%", change)


def hertz(estimate, change=False):
    return Quantity(estimate, "Hz", change)


def cost(row):
    return {
        "Rate": hertz(row.rate),
        "Efficiency": percent(row.efficiency),
        "Rejection 1/εB": Quantity(row.rejection_factor),
        "Purity": percent(row.purity),
    }


def main(row):
    return {**cost(row), "Rejection 1−εB": percent(row.rejection)}


def further(row):
    return {
        "Miss rate": percent(row.miss_rate),
        "False-alarm rate": percent(row.false_alarm_rate),
        "Accuracy": percent(row.accuracy),
        "F1": Quantity(row.f1),
        "Fβ": Quantity(row.f_beta),
    }


def samples_of(row, passed, **labels):
    mixed = row.samples["mixed"]
    parts = {"s": row.samples["s"], "b": row.samples["b"], "mixed (signal)": mixed.signal}
    parts["mixed (background)"] = mixed.background
    return [
        {
            **labels,
            "Sample": name,
            passed: part.passed,
            "Total": part.total,
            "Efficiency": percent(part.efficiency),
            "Rate": hertz(part.rate),
        }
        for name, part in parts.items()
    ]


def share(part):
    return {
        "Rate": hertz(part.rate),
        "Pure rate": hertz(part.pure_rate),
        "Proportional rate": hertz(part.proportional_rate),
        "Efficiency": percent(part.efficiency),
        "Efficiency only it brings": percent(part.pure_efficiency),
    }


def working_point(curve, condition, **labels):
    point = curve.working_points[condition]
    return {
        **labels,
        "Asked for": condition,
        "Threshold": f"met {curve.operator} {point.short_threshold}",
        **cost(point.row),
        "Bias": ANY,  # its wording has a test of its own
    }


def cuts_tables(results):
    tables = {"cuts_by_sample": []}
    for view in VIEWS:
        rows = {name: getattr(cut, view) for name, cut in results.cuts.items()}
        tables[f"cuts_{view}"] = [{"Cut": name, **main(row)} for name, row in rows.items()]
        tables[f"cuts_{view}_further"] = [
            {
                "Cut": name,
                **further(row),
                **{key.upper(): Marked(value, None) for key, value in vars(row.confusion).items()},
            }
            for name, row in rows.items()
        ]
    for name, cut in results.cuts.items():
        tables["cuts_by_sample"] += samples_of(cut.cumulative, "Passed", Cut=name)
    return tables


def yields_tables(results):
    tables = {"yields": [], "yields_by_sample": []}
    for name, cut in results.cuts.items():
        step = cut.cumulative
        totals = {
            "Cut": name,
            "Signal yield": hertz(step.signal_yield),
            "Background yield": hertz(step.background_yield),
        }
        tables["yields"].append({**totals, "Efficiency × purity": percent(step.efficiency_purity)})
        tables["yields_by_sample"].append(totals | {row["Sample"]: row["Rate"] for row in samples_of(step, "Passed")})
    return tables


def curve_summary(name, curve):
    best = curve.best_f1
    return {
        "Curve": name,
        "AUC": Quantity(curve.auc),
        "Best F1 at": f"{curve.variable} {curve.operator} {best.short_threshold}",
        "F1": Quantity(best.row.f1),
        "F1 bias": Marked(best.bias["f1"], None, digits=2),
        "Efficiency": percent(best.row.efficiency),
        "Purity": percent(best.row.purity),
    }


def curve_rows(curve):
    columns = {"Threshold": curve.thresholds}
    bands = {"Efficiency": curve.efficiency, "Background efficiency": curve.background_efficiency}
    bands |= {"Purity": curve.purity, "F1": curve.f1, "Rate [Hz]": curve.rate}
    for heading, band in bands.items():
        columns |= {heading: band.value, f"{heading} low": band.low, f"{heading} high": band.high}
    return [dict(zip(columns, values)) for values in zip(*columns.values())]


def curves_tables(results):
    tables = {"curves": [], "curves_n_minus_one": []}
    for name, curve in results.scans.items():
        tables["curves"].append(curve_summary(name, curve))
        tables["curves_n_minus_one"].append(curve_summary(name, curve.n_minus_one))
        tables[f"curve_{name}"] = curve_rows(curve)
        tables[f"curve_{name}_n_minus_one"] = curve_rows(curve.n_minus_one)
    scan = results.scans["scan"]
    unmet = {"Curve": "scan", "Asked for": "efficiency > 2", "Threshold": "none meets it"}
    tables["working_points"] = [
        working_point(scan, "efficiency >= 0.3", Curve="scan") | {"Other cuts": "none"},
        working_point(scan.n_minus_one, "efficiency >= 0.3", Curve="scan") | {"Other cuts": "applied"},
        unmet | {"Other cuts": "none"},
        unmet | {"Other cuts": "applied"},
    ]
    return tables


def menu_tables(menu):
    parts = {**menu.paths, **{f"(group {name})": group for name, group in menu.groups.items()}}
    paths = [{"Path": name, "Prescale": path.prescale, **share(path)} for name, path in menu.paths.items()]
    whole = {"Path": "(whole menu)", "Rate": hertz(menu.total.rate), "Efficiency": percent(menu.total.efficiency)}
    tables = {"": [*paths, whole], "_signals": [], "_by_sample": []}
    tables["_figures"] = [{"Path": name, **main(row)} for name, row in {**parts, "(whole menu)": menu.total}.items()]
    for name, part in parts.items():
        for signal, sample in {"s": part.samples["s"], "mixed": part.samples["mixed"].signal}.items():
            figures = {"Efficiency": percent(sample.efficiency)}
            figures["Efficiency only it brings"] = percent(part.pure_efficiencies[signal])
            tables["_signals"].append({"Path": name, "Signal": signal, **figures})
    for name, row in {"(whole menu)": menu.total, **menu.paths}.items():
        tables["_by_sample"] += samples_of(row, "Passed before prescales", Path=name)
    tables["_overlaps"] = [
        {"(path)": name, **dict(zip(menu.paths, menu.overlaps.both.value[:, number]))}
        for number, name in enumerate(menu.paths)
    ]
    if menu.name == "m":
        tables["_groups"] = [{"Group": "g", **share(menu.groups["g"])}]
        tables["_thresholds"] = [working_point(menu.paths["A"].curve, "efficiency >= 0.5", Path="A")]
        profile = menu.rate_vs["n"]
        bands = {"(whole menu)": profile.total, **profile.paths}
        tables["_rate_vs_n"] = [
            {"From": profile.edges[i], "To": profile.edges[i + 1], **{k: hertz(band[i]) for k, band in bands.items()}}
            for i in range(2)
        ]
    return {f"menu_{menu.name}{suffix}": rows for suffix, rows in tables.items()}


def comparison_tables(results):
    change = results.changes["m"]["other"]
    figures = {"efficiency": percent, "background_efficiency": percent, "rate": hertz}
    return {
        "comparison": [{"Selection": name, **cost(menu.total)} for name, menu in results.menus.items()],
        "comparison_changes": [
            {
                "Compared": "other",
                "Figure": figure.replace("_", " ").capitalize(),
                "Change": unit(getattr(change, figure), change=True),
                "Gained": Quantity(change.gained[figure], "Hz" if figure == "rate" else "points"),
                "Lost": Quantity(change.lost[figure], "Hz" if figure == "rate" else "points"),
            }
            for figure, unit in figures.items()
        ],
        "comparison_samples": [
            {
                "Compared": "other",
                "Sample": name,
                "Raw events gained": sample.gained,
                "Raw events lost": sample.lost,
                "Change in efficiency": percent(sample.efficiency, change=True),
            }
            for name, sample in change.samples.items()
        ],
        "comparison_definitions": [
            {"Compared": "other", "Path or cut": "C", "Change": "added"},
            {"Compared": "other", "Path or cut": "B", "Change": "removed"},
            {"Compared": "other", "Path or cut": "A", "Change": "cut: met > 40 → met > 50; group: g → none"},
        ],
    }


def bins_of(turn_on):
    x_bins = [{"From": low, "To": high} for low, high in itertools.pairwise(turn_on.edges)]
    if turn_on.y_edges is None:
        return x_bins
    y_bins = [{"y from": low, "y to": high} for low, high in itertools.pairwise(turn_on.y_edges)]
    return [x_bin | y_bin for x_bin, y_bin in itertools.product(x_bins, y_bins)]


def fit_row(variant, sample):
    binned = variant.samples[sample]
    row = {"Turn-on": variant.name, "Sample": sample, "Passed": sum(binned.passed), "Total": sum(binned.total)}
    row["Integrated"] = percent(binned.integrated)
    if binned.fit:
        row |= {
            "Floor": percent(binned.fit.floor),
            "Plateau": percent(binned.fit.plateau),
            "x50": Quantity(binned.fit.x50),
            "x95": Quantity(binned.fit.x95),
        }
        row |= {"Fit": "erf", "p-value": Marked(binned.fit.p_value, None, digits=2)}
    return row


def turn_on_tables(results):
    plain, family, plane = results.turn_ons.values()
    variants = [(plain, plain, {}), *((family, each, {"Threshold": key}) for key, each in family.thresholds.items())]
    variants += [(plane, plane, {"Region": "(all)"}), (plane, plane.regions["low"], {"Region": "low"})]
    tables = {"turn_ons": [], "turn_on_t": [], "turn_on_family": [], "turn_on_map": [], "scaling": []}
    for whole, variant, labels in variants:
        for sample, binned in variant.samples.items():
            tables["turn_ons"].append(fit_row(variant, sample))
            for i, edges in enumerate(bins_of(whole)):
                figures = {"Passed": binned.passed[i], "Total": binned.total[i]}
                figures["Efficiency"] = percent(binned.efficiency[i])
                tables[f"turn_on_{whole.name}"].append({"Sample": sample, **labels, **edges, **figures})
    tables["turn_on_t_ratio"] = [
        edges | {"s / b": Quantity(value)} for edges, value in zip(bins_of(plain), plain.ratio.values)
    ]
    for point in ("x50", "x95"):
        line = family.scaling["b"][point]
        figures = {"Slope": Quantity(line.slope_estimate), "Offset": Quantity(line.offset_estimate)}
        tables["scaling"].append({"Turn-on": "family", "Sample": "b", "Point": point, **figures})
    return tables


def samples_table(results):
    rows = []
    for name, sample in results.samples.items():
        counts = {"Files": len(sample.files), "Events": sample.events, "Counted": sample.selected}
        rows.append({"Sample": name, "Role": sample.role, "Normalisation": sample.normalisation, **counts})
    return rows


def without_blanks(row):
    return {key: cell for key, cell in row.items() if cell is not None and cell == cell}


def assert_holds(table, expected):
    found = [without_blanks(dict(zip(table.columns, cells))) for cells in zip(*table.columns.values())]
    assert found == [without_blanks(row) for row in expected], table.name


def test_every_cell_of_the_report_is_the_results_own_field(results):
    expected = cuts_tables(results) | curves_tables(results) | comparison_tables(results) | turn_on_tables(results)
    expected |= menu_tables(results.menus["m"]) | menu_tables(results.menus["other"])
    expected |= yields_tables(results)
    expected["samples"] = samples_table(results)
    sections = layout_of(results).sections
    tables = [table for section in sections for table in (*section.tables, *section.details, *section.data)]
    tables = [table for table in tables if not table.name.startswith("histogram")]  # they have tests of their own
    assert sorted(table.name for table in tables) == sorted(expected)
    for table in tables:
        assert_holds(table, expected[table.name])


def test_every_cell_of_a_part_shown_alone_is_its_own_field(results):
    cut = results.cuts["second"]
    assert_holds(cut.tables()[0], [{"View": view, **main(getattr(cut, view))} for view in VIEWS])
    menus = [{"Menu": name, "Paths": 2, **cost(menu.total)} for name, menu in results.menus.items()]
    assert_holds(results.menus.tables()[0], menus)
    path = results.menus["m"].paths["B"]
    figures, samples = path.tables()
    expected = main(path) | further(path) | {"Efficiency × purity": percent(path.efficiency_purity)}
    assert dict(zip(figures.columns["Figure"], figures.columns["Value"])) == expected
    assert_holds(samples, samples_of(path, "Passed (raw)"))


def test_the_page_leads_with_the_selection_and_each_menu(results):
    answers = {answer.title: answer.cells for answer in layout_of(results).answers}
    assert answers == {
        "All cuts together": main(results.cuts["second"].cumulative),
        "Menu m": cost(results.menus["m"].total),
        "Menu other": cost(results.menus["other"].total),
    }
    change = results.changes["m"]["other"]
    (answer,) = layout_of(results.compare()).answers
    assert answer.cells == {
        "Efficiency": percent(change.efficiency, change=True),
        "Background efficiency": percent(change.background_efficiency, change=True),
        "Rate": hertz(change.rate, change=True),
    }


def test_counts_beside_prescaled_efficiencies_say_that_they_are_raw(results):
    menu = results.menus["m"]
    for part in (menu.total, menu.paths["B"], menu.groups["g"]):
        assert "before any weights and prescales" in repr(part)
    assert "whatever its weight and prescale" in repr(results.compare())
    assert "Raw events" not in repr(compare({"a": results, "b": results}, "m"))


def test_a_column_of_rates_and_fractions_is_not_headed_hertz(results):
    frame = csv_frame(results.cuts.selection)
    assert frame.loc["Efficiency", "Value"] == pytest.approx(results.cuts.selection.efficiency.value, rel=1e-12)
    assert frame["Value unit"].fillna("")[["Efficiency", "Rate"]].tolist() == ["", "Hz"]
    assert "[Hz]" not in results.compare().tables()[1].csv()


def test_a_scaling_line_through_doubtful_fits_is_marked(results):
    family = results.turn_ons["family"]
    lines = {"x50": Line(1.5, 2.0), "x95": Line(1.25, 3.0, "a fit is poor")}
    table = dataclasses.replace(family, scaling={"b": lines}).tables()[-1]
    assert [line.count("*") for line in table.text().splitlines()[-3:]] == [0, 2, 1]
    assert table.text().endswith("* A fit is poor.")
    assert table.csv().endswith("family,b,x95,1.25,a fit is poor,3.0,a fit is poor\n")


def test_a_curve_gives_pandas_its_points(results):
    curve = results.scans["scan"]
    frame = curve.to_pandas()
    assert frame.index.tolist() == curve.thresholds.tolist()
    assert frame.rate_high.tolist() == curve.rate.high.tolist()


SMALL = Table.of(
    "small",
    "A title",
    [
        {"Name": "a_1", "Events": 1200, "Share": percent(Estimate(0.25, 0.2, 0.3)), "Rate": hertz(Estimate(4, 3, 7))},
        {
            "Name": "b",
            "Events": 3,
            "Share": percent(Estimate(0.5, 0.4, 0.6, "few events")),
            "Rate": None,
            "No": math.nan,
        },
    ],
    ["A note."],
)


def test_each_format_puts_each_number_in_its_place():
    assert SMALL.text().splitlines() == [
        "A title",
        "Name  Events          Share              Rate",
        "────  ──────  ─────────────  ────────────────",
        "a_1    1,200  25.0 ± 5.0 %   4.0 +3.0 −1.0 Hz",
        "b          3     50 ± 10 %*                 –",
        "* Few events.",
        "A note.",
    ]
    assert list(csv.reader(io.StringIO(SMALL.csv()))) == [
        ["Name", "Events", "Share", "Share low", "Share high", "Share note", *(f"Rate [Hz]{end}" for end in ENDS)],
        ["a_1", "1200", "0.25", "0.2", "0.3", "", "4", "3", "7"],
        ["b", "3", "0.5", "0.4", "0.6", "few events", "", "", ""],
    ]
    assert r"a\_1 & 1,200 & $25.0 \pm 5.0$\,\% & $4.0{}^{+3.0}_{-1.0}$\,Hz \\" in SMALL.latex()
    assert r"b & 3 & $50 \pm 10$\,\%{*} & -- \\" in SMALL.latex()
    assert '<td>4.0 <span class="triggerstudy-errors">+3.0<br>−1.0</span> Hz</td>' in SMALL.html()
    assert '<td>3</td><td class="doubt" title="few events">50 ± 10 %*</td>' in SMALL.html()


def test_a_wide_table_goes_on_in_blocks_that_each_name_the_rows(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    numbers = {f"Column {i}": 1_000_000 + i for i in range(12)}
    text = Table.of("wide", "Wide", [{"Name": "row", **numbers, "Words": "word " * 30}]).text()
    assert max(map(len, text.splitlines())) <= 60
    assert text.count("\nrow ") == text.count("\nName ") == 4
    assert all(f"{number:,}" in text for number in numbers.values())
    assert text.count("word") == 30


def test_a_long_table_says_how_many_rows_it_leaves_out():
    table = Table("long", "Long", {"n": list(range(2500))})
    assert table.text().endswith("199\n... and 2,300 more rows.")
    assert table.html().count("<td>") == 2000 and "500 more rows" in table.html()
    assert len(table.csv().splitlines()) == 2501


def test_paths_named_like_a_heading_keep_a_column_and_a_row_of_their_own():
    names = ["From", "To", "(whole menu)", "(path)", "(group g)", "A", "A low"]
    paths = {name: {"cut": f"met > {10 * number}", "group": "g"} for number, name in enumerate(names, 1)}
    menus = {"m": {"paths": paths, "rate_vs": MENU["rate_vs"]}}
    results = Study({"samples": two_samples(100), "menus": menus}).run()
    menu = results.menus["m"]
    profile = menu.rate_vs["n"]
    frame = csv_frame(profile)
    assert frame.index.tolist() == [0, 3] and frame["To"].tolist() == [3, 6]
    assert frame["From (2)"].tolist() == profile.paths["From"].value.tolist()
    assert frame["(whole menu)"].tolist() == profile.total.value.tolist()
    assert frame["A low"].tolist() == profile.paths["A low"].value.tolist()
    assert frame["A low (2)"].tolist() == profile.paths["A"].low.tolist()
    assert menu.overlaps.to_pandas().shape == (7, 7)
    details = {table.name: table for table in layout_of(results).sections[0].details}
    assert len(set(details["menu_m_figures"].columns["Path"])) == 7 + 2
    assert len(details["menu_m_by_sample"]) == 2 * (7 + 1)


def counting(**roles):
    """Samples whose x runs 0, 1, ... 99, so that `x >= 60` keeps 40 %."""
    return {name: {**keys, "events": ak.Array({"x": list(range(100))})} for name, keys in roles.items()}


def test_separate_runs_show_the_later_less_the_first():
    samples = counting(s={"role": "signal", "where": "x >= 50"}, b={"role": "background", "rate": "1 kHz"})
    runs = {cut: Study({"samples": samples, "cuts": {"c": cut}}).run() for cut in ("x >= 60", "x >= 90")}
    _, overall, by_sample, _ = compare(runs).tables()
    changes = {"Efficiency": -0.6, "Background efficiency": -0.3, "Rate": -300}
    assert overall.to_pandas().set_index("figure").change.to_dict() == pytest.approx(changes)
    assert by_sample.to_pandas().change_in_efficiency.tolist() == pytest.approx([-0.6, -0.3])
    assert "unpaired" in overall.text()


def test_a_study_of_data_alone_shows_each_samples_efficiency():
    samples = counting(a={"role": "data"}, b={"role": "data", "where": "x >= 50"})
    frame = Study({"samples": samples, "cuts": {"c": "x >= 60"}}).run().cuts.to_pandas()
    assert frame.loc["c", ["efficiency_in_a", "efficiency_in_b"]].tolist() == pytest.approx([0.4, 0.8])


def test_a_menu_without_rates_shows_rejection_and_purity():
    samples = counting(s={"role": "signal", "where": "x >= 50"}, b={"role": "background"})
    frame = csv_frame(Study({"samples": samples, "menus": {"m": {"paths": {"p": "x >= 75"}}}}).run().menus["m"])
    assert "Prescale" not in frame
    for path in ("p", "(whole menu)"):
        assert frame.loc[path, ["Efficiency", "Rejection 1/εB", "Purity"]].tolist() == pytest.approx([0.5, 4, 0.5])


def test_the_report_of_an_optimisation_quotes_the_test_half():
    parameters = {"low": {"value": 0, "min": 0, "max": 60, "step": 20}}
    keys = {"parameters": parameters, "cuts": {"c": "met > low"}, "optimize": {"maximize": "accuracy"}}
    result = Study({"samples": two_samples(300), **keys}).optimize()
    assert result.train != result.test != result.start
    layout = layout_of(result)
    best_values, *figures = layout.answers
    assert best_values.cells == result.parameters
    assert [answer.cells for answer in figures] == [
        {"Goal: accuracy": Quantity(result.goal_estimates[point]), **main(getattr(result, point))}
        for point in ("test", "start")
    ]
    (by_sample,) = layout.sections[0].details
    assert by_sample.columns["Point"] == ["start", "start", "best", "best"]
    assert by_sample.columns["Passed"] == [
        row.samples[name].passed for row in (result.start, result.test) for name in "sb"
    ]
