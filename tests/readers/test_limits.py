import gzip
import zipfile
from dataclasses import replace

import polars as pl
import pytest
import xlsxwriter
from readers.judgments import orders, refusal

from rejudge._io import limits

ROWS = [f"j,i{number},{number}" for number in range(1, 31)]


@pytest.fixture
def lowered(monkeypatch):
    return lambda name: monkeypatch.setattr(limits, name, replace(getattr(limits, name), most=20))


@pytest.mark.parametrize("name", ["ROWS", "BYTES", "ITEMS", "CELLS"])
def test_a_text_table_past_a_limit(name, lowered, file):
    lowered(name)
    assert f"limit of 20 {getattr(limits, name).noun}" in refusal(
        orders, file("judge,item,rank", *ROWS)
    )


def test_parquet_rows_are_counted_before_they_are_read(lowered, tmp_path):
    lowered("ROWS")
    pl.DataFrame({"item": range(30)}).write_parquet(tmp_path / "a.parquet")
    assert "limit of 20 rows" in refusal(orders, tmp_path / "a.parquet")


def test_a_file_too_large_is_not_opened(tmp_path):
    with (tmp_path / "sparse.csv").open("wb") as sparse:
        sparse.truncate(limits.BYTES.most + 1)
    assert "2,000,000,000 bytes" in refusal(orders, tmp_path / "sparse.csv")


def test_packed_files_are_measured_unpacked(lowered, file, tmp_path):
    lowered("UNPACKED_BYTES")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 100)
    assert "bytes unpacked" in refusal(orders, tmp_path / "a.xlsx")
    assert "bytes unpacked" in refusal(orders, file(gzip.compress(b" " * 100)))


def test_a_cell_in_a_sheets_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "judge")
        sheet.write("XFD1048576", 1)
    assert "cells in a sheet" in refusal(orders, tmp_path / "a.xlsx")


def test_json_nesting_counts_no_brackets_in_text(file):
    assert "JSON nesting" in refusal(orders, file("[" * 100_000))
    assert orders(file('{"judge": "j", "ranking": "a > b", "text": "\\"' + "[" * 500 + '"}'))


@pytest.mark.parametrize(
    ("lines", "noun"),
    [
        (["999999999999999999999: 1,2"], "voters"),
        (["6000000: 1,2", "6000000: 2,1"], "voters"),
        (["9000000: 1,2,3,4,5,6"], "rows"),
        (["# NUMBER ALTERNATIVES: 999999999", "1: 1,2"], "items"),
    ],
)
def test_preflibs_counts(lines, noun, file):
    assert f" {noun}. " in refusal(orders, file("# DATA TYPE: soi", *lines))


def test_unranked_last_cannot_blow_a_small_file_up():
    frame = pl.DataFrame({"judge": range(8000), "item": range(8000), "rank": 1})
    assert "With --unranked last" in refusal(orders, frame, unranked="last")
