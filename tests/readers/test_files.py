"""One table, as different programs save it."""

import gzip
import io
import subprocess
import sys
import zipfile
from unittest import mock

import polars as pl
import pytest
import xlsxwriter
from command_line import run
from readers.judgments import orders, refusal, said, sets

import rejudge

CLEAN = """judge,item,rank,seconds
NA,Crème brûlée,1,2.5
NA,"Pie, warm",2,2.5
007,"Pie, warm",1,4
007,Crème brûlée,2,4
"""
SEMICOLONS = CLEAN.replace(",", ";").replace("; warm", ", warm").replace(".", ",").replace('"', "")
FRAME = pl.read_csv(CLEAN.encode(), schema_overrides={"judge": pl.String})
EXPECTED = rejudge.read_rankings(FRAME).frame


def zipped(data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("export.csv", data)
    return packed.getvalue()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "semicolons and decimal commas": SEMICOLONS,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Desserts, March\n\n" + SEMICOLONS,
    "metadata": "Exported,2026-03-09,,\nBy,the kitchen,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n0", "\n  \n,,,\n0") + "\n\n",
    "stray spaces": CLEAN.replace(",", ", ").replace(",  ", ", ").replace("\n", " \n"),
    "headers in another case": CLEAN.replace("judge,item,rank", " JUDGE ,Item,Rank"),
    "ordinals and points": CLEAN.replace(",1,", ",1st,").replace(",2,", ",2.0,"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "joined files": CLEAN.replace('\n007,"', '\njudge,item,rank,seconds\n007,"'),
    "decomposed accents": CLEAN.replace("è", "e\u0300", 1).replace("e b", "e\u00a0b", 1),
    "pasted from a chat": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "JSON": FRAME.write_json(),
    "JSON Lines": FRAME.write_ndjson(),
    "pandas' JSON": FRAME.to_pandas().to_json(),
    "pandas' split JSON": FRAME.to_pandas().to_json(orient="split"),
    "wrapped JSON": f'{{"count": 4, "results": {FRAME.write_json()}}}',
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_the_same(name, file):
    data = SAVED[name]
    read = rejudge.read_rankings(file(data if isinstance(data, bytes) else data.encode()))
    assert read.frame.equals(EXPECTED)
    assert not read.warnings


def test_ids_stay_text():
    assert EXPECTED["judge"].unique().sort().to_list() == ["007", "NA"]


def test_the_note_gives_format_encoding_counts_and_what_was_left_out(file):
    data = ("Title\n" + CLEAN.replace("seconds", "mood")).encode("cp1252")
    notes = rejudge.read_rankings(file(data)).notes
    assert said(notes, "CSV", "Windows-1252", "2 rankings of 2 items by 2 judges")
    assert said(notes, "Kept 'mood'")
    assert said(notes, "1 row above the header")


@pytest.mark.parametrize("name", ["潮建蜡溃", "쌘옻꽤 읒갭", "15 ℃, 63 ㎡", "Dava ✅", "é"])
def test_a_little_utf8_among_ids_is_not_taken_for_windows_1252(name, file):
    rows = [f"ticket-{number},analyst-{number % 3},B0{number % 7}" for number in range(30)]
    assert sets(file("document,judge,code", *rows, f'd,j,"{name}"'))["d", "j", 1] == {name}


def test_another_encoding_can_be_named(file):
    path = file("judge,ranking\nj,чай > кофе\n".encode("cp1251"))
    assert orders(path, encoding="cp1251") == {("all", "j", 1): "чай > кофе"}
    assert "line 2" in refusal(orders, path, encoding="utf-8")


def test_quotes_as_people_type_them(file):
    path = file("judge,item,rank", 'j,5" disk,1', 'j, "two', 'lines",2', 'j,3" disk,3')
    assert orders(path) == {("all", "j", 1): '5" disk > two\nlines > 3" disk'}


def test_a_long_row_far_down_is_named(file):
    rows = [f"j,i{n},{n + 1}" for n in range(300)]
    assert "row 302" in refusal(orders, file("judge,item,rank", *rows, "j,a,b,301"))


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.to_pandas,
        pl.DataFrame.lazy,
        pl.DataFrame.to_dicts,
        lambda frame: frame.to_pandas().astype(object),
        lambda frame: frame.to_pandas().astype({"item": "category", "rank": "Int64"}),
        lambda frame: frame.to_pandas().set_index(["judge", "item"]),
        lambda frame: frame.cast({"judge": pl.Categorical, "rank": pl.Float32}),
        lambda frame: io.StringIO(frame.write_csv()),
    ],
)
def test_frames_and_python_values(convert):
    assert rejudge.read_rankings(convert(FRAME)).frame.equals(EXPECTED)


def test_pandas_needs_no_pyarrow():
    script = (
        "import sys; sys.modules['pyarrow'] = None; import pandas, rejudge;"
        "frame = pandas.DataFrame({'task': [1.0, 2.0], 'worker': 'j', 'label': ['a', None]});"
        "print(rejudge.read_codings(frame).frame.rows())"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout.strip() == "[('1', 'j', 1, 'a'), ('2', 'j', 1, None)]", printed.stderr


def test_a_workbook_with_a_title_and_other_sheets(tmp_path):
    rows = [["Desserts"], [], FRAME.columns, *FRAME.rows()]
    path = workbook(tmp_path / "book.xlsx", about=[["Read me"]], answers=rows)
    assert rejudge.read_rankings(path).frame.equals(EXPECTED)
    path = workbook(tmp_path / "book.xlsx", march=rows, april=[*rows, ["j", "a", "best"]], may=rows)
    assert "--sheet" in refusal(orders, path)
    assert rejudge.read_rankings(path, sheet="May").frame.equals(EXPECTED)
    assert "sheet 'april', row 8" in refusal(orders, path, sheet="april")
    assert "'march', 'april' and 'may'" in refusal(orders, path, sheet="june")


def test_standard_input():
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED["Windows-1252"]))):
        done = run("convert", "-")
    assert done.status == 0
    assert "Crème brûlée" in done.out


def test_a_files_name_is_the_judge_where_no_column_says(file):
    paths = [
        file("item,rank", "a,1", "b,2", name="ann.csv"),
        file("ranking", "b > a", "a = b", name="bob.txt"),
        file("judge,a,b", "cy,2,1", name="rest.csv"),
    ]
    assert orders(paths) == {
        ("all", "ann", 1): "a > b",
        ("all", "bob", 1): "b > a",
        ("all", "bob", 2): "a = b",
        ("all", "cy", 1): "b > a",
    }


def test_files_of_one_name_are_told_apart_by_their_folders(file):
    paths = [file("document,x,y", "d,1,0", name=f"{who}/codes.csv") for who in ("ann", "bob")]
    assert sets(paths) == {("d", "ann", 1): {"x"}, ("d", "bob", 1): {"x"}}


def test_files_are_pieces_of_one_table_unless_they_overlap(file):
    first, second, again = (
        file("judge,item,rank", *rows, name=f"{number}.csv")
        for number, rows in enumerate((["j,a,1", "j,b,2"], ["j,c,3"], ["j,a,2", "j,b,1"]))
    )
    assert orders([first, second]) == {("all", "j", 1): "a > b > c"}
    assert "--keep all" in refusal(orders, [first, again])
    assert list(orders([first, again], keep="all").values()) == ["a > b", "b > a"]
    assert list(orders([first, again], keep="last").values()) == ["b > a"]
    assert "given twice" in refusal(orders, [first, first])


def test_what_cannot_be_read_says_why(file, tmp_path):
    assert "No such file" in refusal(orders, tmp_path / "absent.csv")
    assert "Name the files in it" in refusal(orders, tmp_path)
    assert "is empty" in refusal(orders, file(b""))
    assert "holds no rankings" in refusal(orders, file("judge,item,rank"))
    assert "old Excel" in refusal(orders, file(b"\xd0\xcf\x11\xe0" + bytes(99)))
    assert "line 2" in refusal(orders, file('{"judge": "j"}', '{"judge": }', name="a.jsonl"))
    assert "from a NoneType" in refusal(orders, None)
