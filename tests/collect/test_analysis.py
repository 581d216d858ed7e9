"""The other commands read a running study's database, and take every name as it was written."""

import polars as pl
import pytest
from collect.studies import EXAMPLES, Judge, coding_study, ranking_study, serve
from command_line import run

import rejudge

AWKWARD = ["007", "7", "NA", "none", "a; b", "a, b", "a > b", "x|y", "=1+1", "[1]", "-", "é"]


def converted(database, kind, folder):
    outcome = run("convert", database, "--as", kind, "--to", folder / "tidy.parquet")
    assert outcome.status == 0, outcome.err
    return pl.read_parquet(folder / "tidy.parquet")


def test_rankings_are_converted_exactly(tmp_path, http):
    with serve(ranking_study(tmp_path, {"q-odd": AWKWARD}, {}, repeats=1)) as server:
        shown = Judge.join(http, server.shared).rank(AWKWARD.index)
        tidy = converted(server.database, "rankings", tmp_path)
    assert tidy.sort("rank")["item"].to_list() == AWKWARD
    assert tidy.sort("shown")["item"].to_list() == shown


@pytest.mark.parametrize("size", [1, 3])
def test_codings_are_converted_exactly(tmp_path, http, size):
    documents = {f"{n:03}": "Text." for n in range(0, len(AWKWARD), size)}
    rows = "".join(f"{name},one,{int(name)}\n" for name in documents)
    path = coding_study(
        tmp_path, documents, dict.fromkeys(AWKWARD, "x"), f"document,judge,order\n{rows}"
    )
    wanted = {name: sorted(AWKWARD[int(name) : int(name) + size]) for name in documents}
    with serve(path) as server:
        for codes in wanted.values():
            Judge(http, server.personal["one"]).code(*codes)
        tidy = converted(server.database, "codings", tmp_path)
    assert dict(tidy.group_by("document").agg(pl.col("code").sort()).rows()) == wanted


def test_the_whole_codebook_counts_although_few_codes_were_chosen(tmp_path, http):
    truth = pl.read_csv(EXAMPLES / "collect" / "coding-truth.csv")
    with serve(EXAMPLES / "coding-study.toml", tmp_path / "answers.sqlite") as server:
        for name in ("analyst-1", "analyst-2", "analyst-3"):
            judge = Judge(http, server.personal[name])
            while "Thank you" not in judge.page():
                judge.code("B01", "B02")
        result = rejudge.code(server.database, truth=truth, method="majority", quiet=True)
    chosen, true = 2 * truth["document"].n_unique(), truth["code"].count()
    right = truth.filter(pl.col("code").is_in(["B01", "B02"])).height
    absent = len(server.study.codebook) * truth["document"].n_unique() - true
    single = result.modes.filter(mode="single").row(0, named=True)
    assert single["hit_rate"] == pytest.approx(right / true)
    assert single["false_rate"] == pytest.approx((chosen - right) / absent)
