import csv
import errno
import io
import math
from pathlib import Path

import pytest
from helpers import error_of, two_samples

from triggerstudy import Study
from triggerstudy.display.numbers import Quantity
from triggerstudy.stats.estimate import Estimate

HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    "../../up $x^^$ & 100% \\input{a}",
    "_hidden\x1b[31m",
    "a/b",
    "A_B",
    "a b",
]


@pytest.mark.parametrize(
    ("ends", "unit", "text"),
    [
        ((0.20690, 0.19399, 0.22040), "%", "20.7 ± 1.4 %"),
        ((0.0052, 0.0037, 0.0073), "%", "0.52 +0.21 −0.15 %"),
        ((0, 0, 16.8), "Hz", "< 17 Hz"),
        ((21400, 20000, 22800), "Hz", "21.4 ± 1.4 kHz"),
        ((math.nan, 5.947, math.nan), "", "> 5.95"),
        ((math.nan, 0, 1), "%", "–"),
        ((18234, 14400, 23100), "", "18200 +4900 −3800"),
    ],
)
def test_digits_follow_the_errors(ends, unit, text):
    assert Quantity(Estimate(*ends), unit).text() == text


def test_users_text_stays_text_everywhere(tmp_path):
    turn_on = {"x": "met", "pass": "x > 1", "bins": [0, 20, 200], "x_label": HOSTILE[2]}
    keys = {"title": HOSTILE[0], "style": {"label": HOSTILE[2]}, "turn_ons": {HOSTILE[2]: turn_on}}
    results = Study(
        {"samples": two_samples(200), "cuts": dict.fromkeys(HOSTILE, "1 < met < 90") | {HOSTILE[2]: "met > 1"}, **keys}
    ).run()
    page = results.save(out := tmp_path / "a/b/out").read_text(encoding="utf-8")
    assert "<script" not in page + results._repr_html_() and "&lt;script&gt;" in page and "\x1b" not in repr(results)
    assert all(out in path.parents for path in tmp_path.rglob("*") if path.is_file())
    assert [row[0] for row in csv.reader(io.StringIO((out / "tables/cuts_alone.csv").read_text(encoding="utf-8")))][
        1:3
    ] == [HOSTILE[0], "'=1+1"]
    assert (
        r"\$x\textasciicircum{}\textasciicircum{}\$ \& 100\% \textbackslash{}input\{a\}"
        in (out / "tables/cuts_alone.tex").read_text()
    )


def test_names_that_look_alike_get_files_of_their_own(tmp_path):
    Study({"samples": two_samples(50), "scans": dict.fromkeys(HOSTILE[4:], "met")}).run().save(tmp_path, plots=False)
    assert len({path.name.lower() for path in tmp_path.glob("tables/curve_*.csv")}) == 3


def test_the_report_is_self_contained_and_leads_with_the_answer(demo_results, tmp_path):
    page = demo_results.save(tmp_path).read_text(encoding="utf-8")
    assert page.index("All cuts together") < page.index("<table") and "http" not in page.split("base64")[0]
    assert page.count("<img") == page.count('src="data:image/png') == len(list(tmp_path.glob("plots/*.pdf"))) > 30
    assert all(sample.normalisation in page for sample in demo_results.samples.values())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_fault_while_writing_leaves_earlier_outputs_as_they_were(demo_results, tmp_path, monkeypatch, fault):
    Study({"samples": two_samples(50), "cuts": {"c": "met > 9"}}).run().save(tmp_path, plots=False)
    before, write_text = contents(tmp_path), Path.write_text

    def failing(path, *args, **keywords):
        if path.name == "menu_lean.csv":
            raise fault
        return write_text(path, *args, **keywords)

    monkeypatch.setattr(Path, "write_text", failing)
    if isinstance(fault, OSError):
        assert "No space left" in error_of(lambda: demo_results.save(tmp_path))
    else:
        with pytest.raises(KeyboardInterrupt):
            demo_results.save(tmp_path)
    assert contents(tmp_path) == before


def test_stale_outputs_go_and_other_files_stay(tmp_path):
    study = Study({"samples": two_samples(50), "cuts": {"old": "met > 9"}})
    study.run().save(tmp_path)
    (tmp_path / "plots/mine.png").write_text("mine")
    study.replace(cuts={"old": None, "new": "met > 8"}).run().save(tmp_path, plots=False)
    assert [
        path.name for path in (*tmp_path.glob("plots/*"), *tmp_path.glob("*.html"), *tmp_path.glob("tables/curve_*"))
    ] == ["mine.png", "curve_new.csv"]
