"""Prescale tables."""

import numpy as np
import openpyxl
import pytest
from helpers import error_of, write

import triggerstudy
from triggerstudy import Results, Study

TABLE = "Index,Name,Emergency,2p0E34\n0,L1_A,0,10\n1,L1_B,4,2\n"
PATHS = {"L1_A": {"cut": "x > 4", "group": "g"}, "L1_B": "x > 7"}


@pytest.fixture
def study_with(tmp_path):
    """Each of the ten events stands for 100 Hz."""

    def make(table=TABLE, paths=PATHS, seeds=None, branches=None, **prescales):
        events = write(tmp_path / "a.root", x=np.arange(10), **(branches or {}))
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        menu = {"paths": paths, "seeds": seeds, "prescales": {"file": str(tmp_path / "table.csv"), **prescales}}
        return Study({"samples": {"b": {"role": "background", "files": events, "rate": "1 kHz"}}, "menus": {"m": menu}})

    return make


def totals(study):
    return {name: column.total.rate.value for name, column in study.run().menus["m"].columns.items()}


def test_every_column_has_the_figures_of_choosing_it(study_with, tmp_path):
    results = study_with().run()
    menu = results.menus["m"]
    assert menu.total.rate.value == 500 and "before its table's prescales" in repr(menu)
    assert totals(study_with()) == pytest.approx({"Emergency": 50, "2p0E34": 140})
    for name, column in menu.columns.items():
        chosen = study_with(column=name).run().menus["m"]
        assert (column.total, column.groups) == (chosen.total, chosen.groups) and not chosen.columns
        for figure in ("prescale", "rate", "pure_rate", "proportional_rate"):
            assert getattr(column.paths["L1_A"], figure) == getattr(chosen.paths["L1_A"], figure)
    assert menu.columns.tables()[0].columns["Path"] == ["L1_A", "L1_B", "(group g)", "(whole menu)"]
    results.save(tmp_path / "out", plots=False)
    assert Results.load(tmp_path / "out") == results
    assert (tmp_path / "out/tables/menu_m_columns.csv").exists()


@pytest.mark.slow
def test_the_plot_has_the_total_of_each_column(study_with):
    ax = study_with().run().menus["m"].plot("columns")
    assert [label.get_text().split(":")[0] for label in ax.get_yticklabels()] == ["Emergency", "2p0E34"]
    assert list(ax.lines[0].get_xdata()) == pytest.approx([50, 140])


@pytest.mark.parametrize(
    "table",
    [
        "Prescales of 2018,,,\n\nn,L1 Algo Name,Emergency,2e+34\n0,L1_A,0,10\n1,,0,0\n,,,\n2,L1_B,4,2\n",
        "Bit;Seed;Comment;Emergency;2,00E+34\n;Muons\n7;L1_A;new;0;10,0\n9;L1_B;;4;2,0\n",
        "what\tEmergency\t2.0E34\nL1_B_v3\t4\t2\nL1_A_v12\t0\t10\n",
        ",Emergency,2e34\nL1_A,0,10\nL1_B,4,2\n",
        "2e34,Path,Index\n10,L1_A,0\n2,L1_B,1\n",
        "Emergency,2e34,Name\n0,10,L1_A\n4,2,L1_B\n",
        "Slot,Name,2e34\n3,L1_A,10\n4,L1_B,2\n5,L1_C,1\n9,L1_D,1\n",
        "Column,,0,1\nGroup,Name,Emergency,2e34\nmu,L1_A,0,10\njet,L1_B,4,2\n",
    ],
)
def test_tables_are_read_as_people_save_them(study_with, table):
    assert study_with(table, column="2.00E+34").run().menus["m"].total.rate.value == pytest.approx(140)
    assert list(totals(study_with(table)).values())[-1] == pytest.approx(140)
    assert len(totals(study_with(table))) == 1 + ("Emergency" in table)


@pytest.mark.slow
def test_a_workbook_with_several_tables_asks_which(study_with, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on version", 2])
    for title, prescale in (("old", 1), ("new", 10)):
        sheet = book.create_sheet(title)
        for row in (["n", "L1 Algo Name", 2e34], [0, "L1_A", prescale], [1, "L1_B", 2]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert "the sheets old, new all hold" in error_of(lambda: study_with(file=f"{tmp_path}/book.xlsx"))
    assert totals(study_with(file=f"{tmp_path}/book.xlsx:new")) == pytest.approx({"2e+34": 140})


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        (TABLE, {"column": "2p1E34"}, "Did you mean 2p0E34?"),
        (TABLE.replace("10", "0.5"), {}, "table.csv:2: a prescale is 0 (off) or at least 1"),
        (TABLE.replace(",10", ","), {}, "table.csv:2: expected a number"),
        (TABLE.replace("10", "ten"), {}, "table.csv:2: expected a number"),
        (TABLE + "2,L1_A,1,1\n", {}, "table.csv:4: L1_A has an earlier row"),
        (TABLE.replace("Emergency", "2p0E34"), {}, "two columns are headed 2p0E34"),
        (TABLE.replace("L1_B", "L1_b"), {}, "the table has no row for L1_B"),
        (TABLE.replace("L1_", "HLT_"), {}, "no row of this table"),
        (TABLE, {"on_stored_bits": True}, "on_stored_bits has no effect"),
        ("nothing,here\n", {}, "has no header"),
    ],
)
def test_a_fault_in_a_table_is_named(study_with, table, keys, words):
    assert words in error_of(lambda: study_with(table, **keys).check())


def test_what_only_the_table_or_only_the_menu_has_is_told(study_with):
    study = study_with(TABLE + "2,L1_C,1,1\n", PATHS | {"L1_D": {"cut": "x < 1", "prescale": 5}}, column="2p0E34")
    results = study.run()
    assert results.menus["m"].total.rate.value == pytest.approx(160)
    assert "rows that the menu lacks: L1_C" in repr(results) and "no row for L1_D" in repr(results)


def test_a_menu_that_extends_changes_the_column_or_one_prescale(study_with):
    others = {
        "calm": {"extends": "m", "prescales": {"column": "Emergency"}},
        "open": {"extends": "m", "paths": {"L1_B": {"prescale": 1}, "New": "x < 1"}},
    }
    results = study_with(column="2p0E34").replace(menus=others).run()
    assert [menu.total.rate.value for menu in results.menus.values()] == pytest.approx([140, 50, 330])
    assert results.compare().differences["calm"].changed["L1_B"] == ["prescale: 2 → 4"]


def test_comparisons_have_the_totals_by_column(study_with):
    before = study_with().run()
    comparison = triggerstudy.compare({"before": before, "after": study_with(TABLE.replace("4,2", "2,2")).run()})
    assert comparison.differences["after"].changed["L1_B"] == ["prescale: 4, 2 → 2, 2"]
    assert comparison.entrants["after"].columns["Emergency"].rate.value == pytest.approx(100)
    assert "by prescale column" in repr(comparison) and "No prescale column is chosen" in repr(comparison)


def test_a_table_of_seeds_is_drawn_once_for_the_paths_behind_them(study_with):
    paths = {"P": {"cut": "x > 2", "seed": "L1_A or L1_B"}, "L1_A": {"cut": "true", "seed": "L1_A"}}
    study = study_with(paths=paths, seeds={"L1_A": "x > 4", "L1_B": "x > 7"})
    assert totals(study) == pytest.approx({"Emergency": 50, "2p0E34": 140})
    assert study.run().menus["m"].columns["2p0E34"].paths["L1_A"].rate.value == pytest.approx(50)


def test_nanoaods_bits_are_prescaled_again_only_on_request(study_with):
    bits = {"L1_A": np.arange(10) > 4, "L1_B": np.arange(10) > 7}
    nanoaod = {"paths": {"L1_*": {}}, "branches": bits | {"luminosityBlock": np.ones(10, "uint32")}}
    assert "would prescale it twice" in error_of(study_with(**nanoaod).check)
    assert totals(study_with(**nanoaod, on_stored_bits=True))["2p0E34"] == pytest.approx(140)
    assert totals(study_with(paths={"L1_*": {}}, branches=bits))["2p0E34"] == pytest.approx(140)


@pytest.mark.slow
def test_the_plot_of_rates_says_when_it_lacks_the_tables_prescales(study_with):
    legend = study_with().run().menus["m"].plot("rates").get_legend()
    assert "before its table's prescales" in legend.get_title().get_text()
