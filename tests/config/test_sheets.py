"""Tables are read as people save them, and a doubtful number is never guessed."""

import openpyxl
import pytest

from triggerstudy import StudyError
from triggerstudy.base.errors import Text
from triggerstudy.config.sheets import read_sheet


def with_a_name_column(rows):
    return next((row for row in rows if "name" in row.cells), None)


def values(path):
    sheet = read_sheet(Text(str(path)), with_a_name_column, "a column name")
    name = sheet.header.cells.index("name")
    return {row.cell(name): sheet.number(row, name + 1) for row in sheet.rows}


def saved(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "name,x\na,1.5\nb,-2000",
        "\ufeffname,x\r\na,1.5\r\n\r\nb,-2e3\r\n,\r\n",
        "name,x\ra,1.5\rb,−2000\r",
        'My table; of today\n\nname , x,\n"a", "1.5",\n   \nb, -2000,\n',
        "sep=;\nname;x\na;1,5\nb;-2000,000\n",
        "name\tx\tremark\na\t1.5\tone, two\nb\t-2000\n",
        "#tag: 1 , norm: 2\n#name,x\na,1.5\n#Summary:\n#n,m,k\n#1,2,3\n#name,x\nb,-2000\n",
        "+---+\n| name | x |\n+---+\n| a | 1.5 |\n| b | -2000 |\n+---+\n#Summary:\n| n | m |\n| 1 | 2 |\n",
    ],
)
def test_every_spelling_gives_the_same_table(tmp_path, text):
    assert values(saved(tmp_path, text)) == {"a": 1.5, "b": -2000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name,x\na,"1,234"\n', "table.csv:2: 1,234 under x may have a mark"),
        ("name;x\na;1.000\nb;20\n", "table.csv:2: 1.000 under x may have a mark"),
        ("name;x\na;1,5\nb;1.234,5\n", "table.csv:3: expected a number"),
        ("name,x\n\na,1,5\n", "table.csv:3: this row has 3 cells"),
        ("name,x\na,nan\n", "found nan"),
        ("name,x\na,\n", "found an empty cell"),
        ("name,x\n#N/A,#N/A\n", "found #N/A"),
        ("name,x\n", "no rows"),
        ("", "has no header with a column name"),
    ],
)
def test_faults_name_their_line(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        values(saved(tmp_path, text))


def test_a_workbooks_sheet_is_found_or_named(tmp_path):
    path = tmp_path / "book.xlsx"
    book = openpyxl.Workbook()
    book.active.append(["Only remarks"])
    for row in (["A title"], [], ["name", "x"], ["a", 1.234]):
        (book["one"] if "one" in book else book.create_sheet("one")).append(row)
    book.save(path)
    assert values(path) == {"a": 1.234}

    book.copy_worksheet(book["one"])["B4"] = "many"
    book.save(path)
    assert values(f"{path}:one") == {"a": 1.234}
    for name, message in [("", "Name one"), (":one Copy", "book.xlsx:4: expected a number"), (":on", "mean one")]:
        with pytest.raises(StudyError, match=message):
            values(f"{path}{name}")

    path.write_text("name,x")
    with pytest.raises(StudyError, match="not an Excel workbook"):
        values(path)
