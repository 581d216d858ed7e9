import csv
import json
import zipfile
from dataclasses import FrozenInstanceError
from html.parser import HTMLParser

import polars as pl
import pytest
from command_line import run
from hypothesis import given, settings
from hypothesis import strategies as st

import rejudge
from rejudge._data.formulas import guarded, unguarded
from rejudge._report import words

AWKWARD = ["=1+1", "@SUM(A1)", "<script>alert(1)</script>", "\x1b[31mred", "[bold]x[/]", "'=quoted"]


@pytest.fixture
def rankings(tmp_path):
    rows = [(judge, item, rank) for judge in AWKWARD[:3] for rank, item in enumerate(AWKWARD, 1)]
    path = tmp_path / "input.parquet"
    pl.DataFrame(rows, ["judge", "item", "rank"], orient="row").write_parquet(path)
    return path


def borda(source, **options):
    return rejudge.rank(source, method="borda", **options)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("'=+-@\t 1.a", max_size=5), min_size=1))
def test_guarding_can_be_undone(texts):
    frame = pl.DataFrame({"text": texts})
    assert frame.select(guarded(pl.col("text"))).select(unguarded(pl.col("text"))).equals(frame)


def test_csv_is_guarded_and_reads_back_unchanged(rankings, tmp_path):
    borda(rankings, out=tmp_path / "out")
    with (tmp_path / "out/consensus.csv").open(newline="") as file:
        assert [row["item"] for row in csv.DictReader(file)][:2] == ["'=1+1", "'@SUM(A1)"]
    scored = borda(rankings, truth=tmp_path / "out/consensus.csv")
    assert scored.methods.filter(method="borda").select("distance", "pairs").row(0) == (0, 15)


def test_a_workbook_holds_text_and_no_formula(rankings, tmp_path):
    borda(rankings, out=tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_name=["consensus", "run"])
    assert sheets["consensus"]["item"].to_list()[:3] == AWKWARD[:3]
    assert ("settings.method", "borda") in sheets["run"].rows()


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_the_report_and_the_notebook(rankings):
    result = borda(rankings)
    report, notebook = Parsed(result.report()), Parsed(result._repr_html_())
    assert "svg" in report.tags
    assert all(link.startswith(("data:", "#")) for link in report.links)
    for page in (report, notebook):
        assert "script" not in page.tags
        assert "<script>alert(1)</script>" in page.text


def test_names_stay_text_in_the_terminal(rankings):
    done = run("rank", rankings, "--method", "borda")
    assert "\x1b" not in done.out + done.err
    assert "\\x1b[31mred" in done.out
    assert "[bold]x[/]" in done.out


def test_json_is_strict_and_whole(rankings):
    printed = run("rank", rankings, "--method", "borda", "--json").out
    result = json.loads(printed, parse_constant=pytest.fail)
    assert [row["item"] for row in result["tables"]["consensus"]] == AWKWARD
    assert result["settings"]["method"] == "borda"


def test_an_input_is_never_overwritten(tmp_path):
    source = tmp_path / "judges.csv"
    source.write_text("judge,item,rank\nj,a,1\nj,b,2\n")
    for option, place in (("--out", tmp_path), ("--report", source)):
        done = run("rank", source, "--method", "borda", option, place)
        assert (done.status, done.out) == (2, "")
        assert "is an input" in done.err
    assert list(tmp_path.iterdir()) == [source]
    assert source.read_text().startswith("judge,item,rank")


def test_tables_of_an_earlier_run_go_and_other_files_stay(rankings, tmp_path):
    out = tmp_path / "out"
    borda(rankings, truth=pl.DataFrame({"item": AWKWARD, "rank": range(1, 7)}), out=out)
    assert (out / "methods.csv").exists()
    (out / "mine.csv").write_text("kept")
    borda(rankings, out=out)
    assert not (out / "methods.csv").exists()
    assert (out / "mine.csv").read_text() == "kept"
    record = json.loads((out / "run.json").read_text())
    assert {"version", "settings", "seed", "warnings", "diagnostics"} <= record.keys()


def test_a_place_that_cannot_be_written_is_refused(rankings):
    assert "is not a folder" in run("rank", rankings, "--out", rankings / "below").err
    assert "is not a file" in run("rank", rankings, "--report", rankings.parent).err


def test_a_result_is_frozen(rankings):
    result = borda(rankings)
    with pytest.raises(FrozenInstanceError):
        result.consensus = None
    result.consensus.drop_in_place("item")
    assert "item" in result.consensus.columns
    with pytest.raises(AttributeError, match="Its tables are: consensus"):
        _ = result.methods


def test_an_unknown_option_is_not_ignored(rankings):
    with pytest.raises(TypeError, match="levle"):
        borda(rankings, levle=0.9)
    assert run("rank", rankings, "--level", 95).status == 2


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.0014, "0.14%"), (0.049, "4.9%"), (0.78, "78%"), (0.996, "99.6%"), (1, "100%")],
)
def test_a_percentage_keeps_what_matters(share, text):
    assert words.percent(share) == text


def test_a_users_headers_stay_text_and_read_back(tmp_path):
    headers = ["judge", "*", "^x$", "=1+1"]
    judges = pl.DataFrame([(f"J{n}", "=a", "b", "c") for n in range(4)], headers, orient="row")
    rejudge.design(documents=8, judges=judges, by="*", out=tmp_path)
    lines = (tmp_path / "roster.csv").read_text().splitlines()
    assert lines[:2] == ["judge,*,^x$,'=1+1,experience", "J0,'=a,b,c,"]
    again = rejudge.design(documents=8, judges=tmp_path / "roster.csv", by="*")
    assert again.roster.drop("experience").equals(judges)
