"""Labels, units, colours, ranges and texts, from a study and from `.plot()`."""

import awkward as ak
import numpy as np
import pytest
from helpers import cli, error_of, load, random_events, two_samples, write
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.patches import Patch
from mplhep.label import ExpLabel, ExpText, LumiText

from triggerstudy import Results, Study, compare

MET = r"$p_T^\mathrm{miss}$"
KEYS = {
    "cuts": {"hard": "met > 30", "jets": "max(Jet.pt) > 40", "$few$": "n < 5"},
    "scans": {"score": {"score": "x", "at": "efficiency >= 0.5"}},
    "histograms": {"h": {"x": "met", "bins": {"min": 0, "max": 100, "step": 10}, "where": "met >= 1"}},
}
LABELS = {
    "met": {"label": MET, "unit": "GeV"},
    "Jet_pt": {"label": "$p_T$", "unit": "GeV"},
    "hard": {"label": r"Hard $\nu$", "colour": "green", "text": "One cut"},
    "b1": {"label": r"$t\bar{t}$", "colour": "#123456"},
    "score": {"range": [0.5, 2], "log": True},
}


def study(**keys):
    roles = {"s": "signal", "b1": "background", "b2": "background", "d": "data"}
    samples = {
        name: {"role": role, "events": ak.Array(random_events(seed, 300, 2 if role == "signal" else 1))}
        for seed, (name, role) in enumerate(roles.items())
    }
    return Study({"samples": samples, **KEYS, **keys})


@pytest.fixture(scope="module")
def results():
    return study(labels=LABELS, style={"text": r"$\mu$ channel"}).run()


def legend(ax):
    """Each entry's colour, by its text less any AUC."""
    found = {}
    for text, handle in zip(ax.get_legend().texts, ax.get_legend().legend_handles):
        name, _, _ = text.get_text().partition(" (AUC")
        if isinstance(handle, Patch):
            found[name] = to_hex(handle.get_facecolor())
        else:
            found[name] = to_hex(to_rgba_array(handle.get_color())[0])
    return found


def title(ax):
    return ax.get_legend().get_title().get_text()


def test_a_variable_has_its_label_and_unit_on_every_axis(results):
    assert results.histograms["h"].plot("shapes").get_xlabel() == f"{MET} [GeV]"
    assert results.scans["hard"].plot("distribution").get_xlabel() == f"{MET} [GeV]"
    assert results.scans["hard"].plot("thresholds").get_xlabel() == f"Lower threshold on {MET} [GeV]"
    assert results.scans["jets"].plot("distribution").get_xlabel() == "max($p_T$) [GeV]"


def test_the_unit_of_a_sample_follows_its_label():
    run = study(labels={"s": {"label": "$m$ = 125", "unit": "GeV"}, "b2": {"unit": "TeV"}}).run()
    assert {"$m$ = 125 GeV", "b2 TeV"} <= set(legend(run.histograms["h"].plot("log")))
    ax = run.histograms["h"].plot("log", labels={"b1": {"label": "Cosmic rays above 1", "unit": "PeV"}})
    assert "Cosmic rays above 1 PeV" in legend(ax)


def test_a_sample_with_the_name_of_a_variable_leaves_the_unit_to_the_axis():
    samples = {"met": {"role": "signal", "events": ak.Array(random_events(0, 300, 2))}}
    run = Study({"samples": samples, "histograms": KEYS["histograms"], "labels": {"met": {"unit": "GeV"}}}).run()
    ax = run.histograms["h"].plot("log")
    assert ax.get_xlabel() == "met [GeV]"
    assert list(legend(ax)) == ["met"]


def test_a_unit_does_not_pass_to_an_expression_that_may_have_another():
    histograms = {"h": {"x": "met / 1000 + met_2", "bins": [0, 1, 200]}}
    run = study(histograms=histograms, define={"met_2": "met"}, labels={"met": LABELS["met"]}).run()
    assert run.histograms["h"].plot("shapes").get_xlabel() == f"{MET} / 1000 + met_2"


def test_names_have_their_labels_and_colours_and_others_stay_plain(results):
    entries = legend(results.scans.plot("roc"))
    assert entries[r"Hard $\nu$"] == "#008000"
    assert r"\$few\$" in entries
    assert legend(results.histograms["h"].plot("yields"))[r"$t\bar{t}$"] == "#123456"
    rows = [label.get_text() for label in results.cuts.plot().get_yticklabels()]
    assert rows == [r"Hard $\nu$", "jets", r"\$few\$"]


def test_a_name_keeps_its_colour_in_every_plot(results):
    together = legend(results.scans.plot("roc"))
    assert len({together[name] for name in ("jets", "score", r"\$few\$")}) == 3
    for kind in ("roc", "purity", "n_minus_one_rejection"):
        assert legend(results.scans["score"].plot(kind))["score"] == together["score"]
    stacked = legend(results.histograms["h"].plot("yields"))["b2"]
    for kind in ("log", "shapes"):
        ax = results.histograms["hard"].plot(kind)
        (line,) = [patch for patch in ax.patches if patch.get_label() == "b2"]
        assert to_hex(line.get_edgecolor()) == stacked


def test_the_text_is_that_of_the_call_the_name_or_the_study(results):
    assert title(results.scans.plot("roc")) == r"$\mu$ channel"
    assert title(results.scans["hard"].plot("roc")) == "One cut"
    assert title(results.scans["hard"].plot("roc", text="Mine")) == "Mine"
    assert title(results.histograms["h"].plot()).startswith(f"$\\mu$ channel\nWith {MET} ≥ 1")
    assert r"$\mu$ channel" in [text.get_text() for text in results.cuts.plot("confusion").texts]


def test_ranges_and_scales(results):
    curve = results.scans["score"]
    ax = curve.plot("thresholds")
    assert (ax.get_xscale(), ax.get_xlim()) == ("log", (0.5, 2))
    ax = curve.plot("thresholds", x_range=(-1, 1), y_range=(0.01, 1), y_log=True)
    assert (ax.get_xscale(), ax.get_xlim(), ax.get_yscale(), ax.get_ylim()) == ("linear", (-1, 1), "log", (0.01, 1))
    ax = curve.plot("roc", labels={"background_efficiency": {"log": True, "label": "Mistag rate"}})
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Mistag rate")
    ax = curve.plot("rejection", y_log=False, x_range=(0.5, None))
    assert (ax.get_yscale(), ax.get_xlim()[0]) == ("linear", 0.5)


def test_nothing_is_stacked_on_an_axis_that_the_user_makes_logarithmic(results):
    def filled(ax):
        return [patch.get_label() for patch in ax.patches if patch.get_fill() and patch.get_label() == "b2"]

    histogram = results.histograms["h"]
    assert filled(histogram.plot("yields")) == filled(histogram.plot("log", y_log=False)) == ["b2"]
    assert filled(histogram.plot("yields", y_log=True)) == []
    assert filled(histogram.plot("yields", labels={"yield": {"log": True}})) == []


def test_a_short_logarithmic_axis_has_plain_numbers_under_the_ratio_alone(results):
    upper, lower = results.histograms["h"].plot("yields", x_log=True, x_range=(10, 100)).figure.axes
    assert upper.get_xticklabels(which="both") == []
    assert {"10", "20", "50", "100"} <= {label.get_text() for label in lower.get_xticklabels()}
    assert not any(label.get_text() for label in lower.get_xticklabels(minor=True))


def test_the_x_label_of_a_plot_with_a_ratio_is_under_the_ratio(results):
    ax = results.histograms["h"].plot("yields", x_label="$x$", y_label="Events")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("", "Events")
    assert ax.figure.axes[1].get_xlabel() == "$x$"


def test_overlaid_curves_are_renamed_and_told_apart(results):
    curve = results.scans["score"]
    ax = curve.plot("roc", label="Run 2", x_range=(0, 0.5), x_label="Fakes")
    curve.plot("roc", ax=ax, label="Run 3")
    curve.plot("roc", ax=ax, label="$HL$", colour=(1, 0, 0))
    entries = legend(ax)
    assert entries["Run 2"] != entries["Run 3"]
    assert entries["$HL$"] == "#ff0000"
    assert (ax.get_xlim(), ax.get_xlabel()) == ((0, 0.5), "Fakes")
    assert [text.get_text() for text in ax.get_legend().texts].count("All cuts") == 1


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        ("roc", {"label": "One"}, "this one has 4"),
        ("roc", {"labels": {"hardd": "A"}}, "does not show hardd. Did you mean hard?"),
        ("roc", {"labels": {"hard": {"unit": "GeV"}}}, "no use for the unit of hard"),
        ("roc", {"labels": {"hard": {"color": "red"}}}, "Did you mean colour?"),
        ("roc", {"colour": "blurple"}, "blurple is no colour"),
        ("roc", {"text": r"$\nope$"}, "cannot typeset"),
        ("roc", {"x_range": (1, 0)}, "lower and then its upper"),
        ("roc", {"x_range": 3}, "its two ends"),
        ("roc", {"x_range": (5, None)}, "nothing of this plot would lie"),
        ("roc", {"x_range": (0, 1), "x_log": True}, "must lie above 0"),
        ("cutflow", {"y_log": True}, "lists names"),
        ("confusion", {"colour": "red"}, "this plot has none"),
    ],
)
def test_an_argument_without_effect_is_refused_before_the_axes_are_touched(results, kind, options, words):
    _, ax = pyplot.subplots()
    part = results.scans if kind == "roc" else results.cuts
    assert words in error_of(lambda: part.plot(kind, ax, **options))
    assert not ax.has_data()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("mte: A", "is named mte. Did you mean met?"),
        ("s: {colour: blurple}", "blurple is no colour"),
        ("s: {colour: none}", "none is no colour"),
        ("s: {colour: }", "needs quotes"),
        (r"s: $\mu_{$", "cannot typeset"),
        ("s: 5 $", "that no other closes"),
        ("s: {log: true}", "s is a sample, and no plot has a use for its log"),
        ("met: {text: Red}", "met is a variable"),
        ("rate: {unit: kHz}", "rate is a figure"),
        ("met: {range: [0, 5], log: true}", "must lie above 0"),
        ("met: {}", "give a label"),
    ],
)
def test_a_bad_label_is_an_error_at_its_line_before_any_file_is_opened(tmp_path, entry, words):
    text = f"samples: {{s: {{role: signal, files: absent.root}}}}\ncuts: {{c: met > 3}}\nlabels:\n  {entry}\n"
    message = error_of(lambda: load(tmp_path, text))
    assert "study.yaml:4" in message
    assert words in message


def test_a_path_from_a_pattern_is_checked_against_the_files(tmp_path):
    write(tmp_path / "a.root", HLT_Mu=np.array([True, False]))
    text = "samples: {s: {role: signal, files: a.root}}\nmenus: {m: {paths: {HLT_*: {}}}}\nlabels: {NAME: Muon}\n"
    load(tmp_path, text.replace("NAME", "HLT_Mu")).check()
    assert "Did you mean HLT_Mu?" in error_of(load(tmp_path, text.replace("NAME", "HLT_Muu")).check)


def test_labels_survive_saving(results, tmp_path):
    loaded = Results.load(results.save(tmp_path, plots=False))
    assert loaded.plot_style == results.plot_style
    assert legend(loaded.scans.plot("roc")) == legend(results.scans.plot("roc"))


@pytest.mark.slow
def test_a_report_of_saved_results_is_drawn_with_their_labels(tmp_path):
    pypdf = pytest.importorskip("pypdf")
    study(cuts={"hard": "met > 30"}, scans={}, histograms={}, labels={"hard": "Жёсткий cut"}).run().save(
        tmp_path, False
    )
    cli("report", tmp_path)
    assert "Жёсткий cut" in pypdf.PdfReader(tmp_path / "plots" / "cutflow.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("keys", "conditions"),
    [
        ({"luminosity": "59800 /pb"}, "59.8 fb⁻¹ (13 TeV)"),
        ({"luminosity": "20 /nb/s"}, "2×10³⁴ cm⁻² s⁻¹ (13 TeV)"),
        ({"exposure": "6.8e20 protons on target"}, "6.8×10²⁰ POT (13 TeV)"),
        ({"exposure": "200 days"}, "200 days (13 TeV)"),
    ],
)
def test_the_heading_has_the_luminosity_or_the_exposure(keys, conditions):
    ax = study(style={"energy": "13 TeV"}, **keys).run().cuts.plot()
    assert [text.get_text() for text in ax.texts if isinstance(text, LumiText)] == [conditions]


@pytest.mark.parametrize(("written", "shown"), [("cms", "CMS"), ("dune", "DUNE"), ("Belle II", "Belle II")])
def test_any_experiment_heads_a_plot_also_in_a_subfigure(written, shown):
    cuts = study(style={"experiment": written, "label": "Preliminary"}).run().cuts
    ax = cuts.plot(ax=pyplot.figure().subfigures(1, 2)[0].subplots())
    heading = {type(text): text.get_text() for text in ax.texts}
    assert (heading[ExpLabel], heading[ExpText]) == (shown, "Preliminary")


def test_a_curve_that_ends_early_is_completed_as_its_auc_is():
    scores = {"s": [[3.0], [2.0], [2.5], []], "b": [[2.2], [1.0], [], []]}
    roles = {"s": "signal", "b": "background"}
    samples = {name: {"role": roles[name], "events": ak.Array({"v": values})} for name, values in scores.items()}
    curve = Study({"samples": samples, "scans": {"v": "max(v)"}}).run().scans["v"]
    ax = curve.plot("roc")
    (completion,) = [line for line in ax.lines if line.get_gid() == "completion"]
    x, y = np.vstack([ax.lines[0].get_xydata(), completion.get_xydata()]).T
    assert np.sum(np.diff(x) * (y[1:] + y[:-1]) / 2) == pytest.approx(curve.auc.value)
    assert "Straight to the corner, for the AUC" in legend(ax)


def test_points_off_a_panel_get_arrows(results):
    def arrows(ax):
        gids = {str(line.get_gid()): len(line.get_xdata()) for line in ax.lines}
        return {gid.removeprefix("off panel "): number for gid, number in gids.items() if gid.startswith("off panel")}

    histogram = results.histograms["h"]
    assert arrows(histogram.plot("yields")) == {}
    assert arrows(histogram.plot("yields", y_range=(0, 20))) == {"above": (histogram.data.value > 20).sum()}
    ax = results.scans["hard"].plot("roc", x_range=(0.9, 1))
    assert arrows(ax) == {"left": 1}
    ax.set_xlim(0, 1)
    assert arrows(ax) == {}


def test_an_at_is_drawn_as_a_line(results):
    curve = results.scans["score"]
    (line,) = [line for line in curve.plot("thresholds").lines if line.get_label().startswith("efficiency ≥ 0.5")]
    assert line.get_xdata()[0] == curve.working_points["efficiency >= 0.5"].threshold
    (line,) = [line for line in curve.plot("roc").lines if line.get_label() == "efficiency ≥ 0.5"]
    assert list(line.get_ydata()) == [0.5, 0.5]


@pytest.mark.parametrize(("size", "fewest", "most"), [(100, 5, 12), (5000, 20, 52)])
def test_few_entries_get_few_bins(size, fewest, most):
    events = ak.Array({"x": np.random.default_rng(1).normal(50, 10, size)})
    run = Study({"samples": {"b": {"role": "background", "events": events}}, "cuts": {"c": "x > 47"}}).run()
    edges = run.histograms["c"].edges
    assert fewest <= len(edges) - 1 <= most
    assert 47 in edges


def test_a_confusion_matrix_gives_rates_in_hertz():
    samples = two_samples(50)
    for sample in samples.values():
        if sample["role"] == "background":
            sample["rate"] = "1 kHz"
    ax = Study({"samples": samples, "cuts": {"c": "met >= 0"}}).run().cuts.plot("confusion")
    amounts = [text.get_text().splitlines()[-1] for text in ax.texts]
    assert amounts[2:4] == ["1,000 Hz", "0 Hz"]
    assert "Hz" not in amounts[0]


def test_a_variable_lends_its_colour_to_what_has_none_of_its_own():
    labels = {"met": {"colour": "#aa0000"}, "Jet.pt": {"colour": "#00aa00"}, "x": {"colour": "#0000aa"}}
    labels["score"] = {"colour": "#111111"}
    menus = {"m": {"paths": {"P": "met > 50"}, "rate_vs": {"r": {"x": "x", "bins": [-9, 0, 9]}}}}
    run = study(labels=labels, menus=menus).run()
    for kind in ("roc", "n_minus_one_purity"):
        colours = legend(run.scans.plot(kind))
        assert [colours[name] for name in ("hard", "jets", "score")] == ["#aa0000", "#00aa00", "#111111"]
    in_profile = legend(run.menus["m"].rate_vs["r"].plot())
    assert (in_profile["Whole menu"], in_profile["P"]) == ("#0000aa", "#aa0000")
    assert legend(run.scans["hard"].plot("roc", labels={"met": {"colour": "#222222"}}))["hard"] == "#222222"


def test_a_variable_colours_a_histogram_or_turn_on_only_of_one_sample():
    keys = {
        "histograms": {"h": {"x": "met", "bins": [0, 50, 100]}},
        "turn_ons": {"t": {"pass": "n > 1", "x": "met", "bins": [0, 50, 100]}},
        "labels": {"met": {"colour": "#aa0000"}},
    }
    sample = {"role": "background", "events": ak.Array(random_events(0, 300))}
    run = Study({"samples": {"b": sample}, **keys}).run()
    assert legend(run.histograms["h"].plot("yields"))["b"] == legend(run.turn_ons["t"].plot())["t"] == "#aa0000"
    assert "no plot has a use for its colour" in error_of(
        lambda: Study({"samples": {"b": sample, "c": sample}, **keys})
    )


def test_an_x_label_is_shown_as_written_with_the_range_of_its_variable():
    axis = {"x": "met", "bins": [1, 50, 100], "x_label": "A hard met [TeV]"}
    run = study(
        histograms={"h": axis},
        turn_ons={"t": {"pass": "n > 1", **axis}},
        categories={"c": axis},
        menus={"m": {"paths": {"P": "n > 1"}, "rate_vs": {"r": axis}}},
        labels=LABELS | {"met": {"label": MET, "unit": "GeV", "range": [2, 80], "log": True}},
    ).run()
    for part in (run.turn_ons["t"], run.categories["c"], run.menus["m"].rate_vs["r"], run.histograms["h"]):
        ax = part.plot()
        assert (ax.figure.axes[-1].get_xlabel(), ax.get_xlim(), ax.get_xscale()) == ("A hard met [TeV]", (2, 80), "log")


def test_a_threshold_in_a_legend_has_its_unit(results):
    assert "Cut: keeps > 30 GeV" in legend(results.scans["hard"].plot("distribution"))
    assert "Keeps > 30 GeV" in legend(results.histograms["hard"].plot("shapes"))
    assert "jets at 40 GeV" in legend(results.scans.plot("rate_vs_threshold"))


def test_a_sum_has_the_unit_that_its_terms_share():
    histograms = {"same": {"x": "met + max(Jet.pt)", "bins": [0, 200]}, "mixed": {"x": "met + x", "bins": [0, 200]}}
    run = study(histograms=histograms, labels=LABELS | {"x": {"unit": "cm"}}).run()
    assert run.histograms["same"].plot("shapes").get_xlabel() == f"{MET} + max($p_T$) [GeV]"
    assert run.histograms["mixed"].plot("shapes").get_xlabel() == f"{MET} + x"


def test_a_comparison_has_the_labels_of_every_run():
    menus = {"a": {"paths": {"P": "met > 50"}}, "b": {"paths": {"Q": "met > 60"}}}
    first = study(menus={"a": menus["a"]}, labels={"P": "First P"}).run()
    second = study(menus=menus, labels={"P": "Second P", "Q": "Second Q", "b": "Menu B"}).run()
    ax = compare({"old": first, "new": second}).plot("paths")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["First P", "Second Q"]
    assert list(legend(ax)) == ["old", "new: a", "new: Menu B"]


def test_a_variable_that_gets_no_cut_takes_its_label_out_of_the_optimised_study():
    keys = {
        "histograms": {},
        "define": {"flat": "0 * met"},
        "parameters": {"low": {"value": 1, "min": 0, "max": 4, "step": 1}},
    }
    keys["cuts"] = {"many": "n >= low"}
    labels = {"flat": "Flat", "low": {"label": "Least", "colour": "#aa0000"}}
    best = study(**keys, optimize={"maximize": "f1", "variables": ["flat"]}, labels=labels).optimize()
    assert list(best.study.config.labels) == ["low"]
    assert legend(best.profiles["low"].plot())["Test half"] == "#aa0000"
