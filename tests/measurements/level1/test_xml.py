"""A menu's XML is untrusted: whatever is wrong with it is an error at its file and line."""

import random

import pytest
from helpers import error_of
from level1_menus import Cut, Function, Leg, menu_xml, ntuple, random_events, study_with, written

from triggerstudy import StudyError
from triggerstudy.base import limits

BRANCHES = ntuple(random_events(3))
MUON = Leg("MU", 5)
GOOD = menu_xml({"first": MUON, "second": Function("dist", [MUON, Leg("JET", 30, Cut("ETA", -1, 1))], Cut("DR", 0, 1))})


def complaint(folder, xml):
    return error_of(lambda: study_with(folder, xml, BRANCHES).check())


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (Function("mass_inv_4", [MUON, MUON]), "the function mass_inv_4 is unknown"),
        (Leg("MU", 5, Cut("WIDTH", 0, 1)), "the type WIDTH, which is unknown for MU"),
        (Leg("JET", 5, Cut("QLTY", data="1")), "the type QLTY, which is unknown for JET"),
        (Function("comb", [MUON, MUON], Cut("DR", 0, 1)), "the type DR, which is unknown for comb"),
        (Leg("PHOTON", 5), "the object PHOTON is unknown"),
        (Leg("MU", 5, comparison=".lt."), "the comparison .lt. is unknown"),
        (written(f"EXT_A AND odd{{{MUON.text}}}", MUON), "the function odd is unknown"),
        (Function("dist", [MUON]), "dist cannot take 1"),
        (Function("dist", [MUON, Leg("HTT", 5)]), "HTT, which has no direction"),
        (Function("dist", [MUON, Leg("ETM", 5)], Cut("DR", 0, 1)), "needs an η"),
        (Function("dist", [MUON, Leg("EG", 5)], Cut("CHGCOR", data="os")), "only muons"),
        (Function("comb", [MUON, MUON], Cut("CHGCOR", data="any")), "must be os or ls"),
        (Function("mass_inv_upt", [Leg("JET"), Leg("JET")], Cut("MASSUPT", 1, 2)), "only muons"),
        (Function("dist", [MUON, MUON], Cut("DR", 2, 1)), "above its maximum"),
        (Function("dist", [MUON, MUON], Cut("DR", -2, 1)), "negative"),
        (Leg("MU", 5, Cut("QLTY", data="1+true")), "must list its allowed values"),
        (Leg("MU", 5, Cut("ETA", 1, -1)), "above its maximum"),
        (Leg("MU", "5;true"), "<threshold> must be a number"),
        (Leg("MU", "nan"), "<threshold> must be a number"),
        (Leg("MU", 5, bx=7), "<bx_offset>"),
        (written("MU9"), "found MU9"),
        (written(f"{MUON.text}[ABSENT]", MUON), "found ABSENT"),
        (written(f"({MUON.text}", MUON), "expected ), found the end"),
        (written(f"{MUON.text} or true", MUON), "expected the end, found or"),
        (written(""), "found the end"),
        (written("(" * 5000), "nested deeper"),
        (written("NOT " * 4000), "nested deeper"),
        (written("EXT_A OR " * 5000), "longer than the limit"),
    ],
)
def test_a_faulty_seed_is_refused_by_name(tmp_path, seed, expected):
    message = complaint(tmp_path, menu_xml({"first": MUON, "second": seed}))
    assert "menu.xml:4" in message
    assert expected in message


def test_a_seed_with_something_unknown_can_be_removed(tmp_path):
    xml = menu_xml({"first": MUON, "second": Leg("PHOTON", 5)})
    assert list(study_with(tmp_path, xml, BRANCHES, paths={"second": None}).run().menus["L1"].paths) == ["first"]


@pytest.mark.parametrize(
    ("xml", "line", "expected"),
    [
        ('<!DOCTYPE menu [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>\n<menu>&b;</menu>', 1, "DOCTYPE"),
        ('<!DOCTYPE menu [<!ENTITY a SYSTEM "other.txt">]>\n<menu>&a;</menu>', 1, "DOCTYPE"),
        ("<menu>\n" + "<a>" * 100, 2, "nested deeper"),
        ("<menu>\n" + "<bin>" * 100, 2, "nested deeper"),
        ("", 1, "not valid XML"),
        ("<html/>", 1, "no CMS level-1 menu"),
        ("<bin/>", 1, "no CMS level-1 menu"),
        (GOOD.replace("</expression>", "", 1), 3, "not valid XML"),
        (GOOD.replace("<index>1</index>", ""), 4, "needs one <index>"),
        (GOOD.replace("<index>1<", "<index>0<"), 4, "both have the index 0"),
        (GOOD.replace("<index>1<", "<index>-1<"), 4, "negative"),
        (GOOD.replace("<index>1<", "<index>1.5<"), 4, "whole number"),
        (GOOD.replace("second", "first"), 4, "two seeds have the name first"),
        (GOOD.replace("second", "a&#x202e;b"), 4, "cannot be printed"),
        (GOOD.replace("0.11", "new"), 2, "grammar_version"),
    ],
    ids=range(15),
)
def test_a_faulty_file_is_refused(tmp_path, xml, line, expected):
    message = complaint(tmp_path, xml)
    assert f"menu.xml:{line}:" in message
    assert expected in message


@pytest.mark.parametrize("limit", ["MENU_XML_BYTES", "MENU_XML_ELEMENTS", "MENU_PATHS"])
def test_sizes_are_limited(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "the limit of 1" in complaint(tmp_path, GOOD)


@pytest.mark.slow
def test_no_damage_gives_a_traceback(tmp_path):
    rng = random.Random(0)
    pieces = ["", "-1", "1e9", "0", "MU", "HTT", "ETM", "SLICE", "MUS0", "AXO", "DR", "MASS", "UPT", "(", "{", "é"]
    texts = [position for position in range(len(GOOD) - 1) if GOOD[position] == ">" and GOOD[position + 1] != "<"]
    refused = 0
    for _ in range(300):
        start = rng.choice(texts) + 1
        try:
            study_with(tmp_path, GOOD[:start] + rng.choice(pieces) + GOOD[GOOD.index("<", start) :], BRANCHES).check()
        except StudyError:
            refused += 1
    assert 100 < refused < 300
