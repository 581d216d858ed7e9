"""PrefLib and TREC files."""

from exports.invented import PREFLIB
from readers.judgments import orders, refusal, said

import rejudge


def test_preflib(file):
    path = file(*PREFLIB, "2: 3, {1, 2}", "1: 2", name="boats.toi")
    tied = "Gull > Skua = Tern: old, slow"
    assert orders(path) == {
        ("boats", "v1", 1): tied,
        ("boats", "v2", 1): tied,
        ("boats", "v3", 1): "Skua",
    }
    other = file(*PREFLIB, "1: 2", name="more.toi")
    assert ("more", "more v1", 1) in orders([path, other])
    assert said(rejudge.read_rankings(other).warnings, "'3' voters", "add up to 1")
    assert "line 6: there is no alternative 4" in refusal(orders, file(*PREFLIB, "3: 4"))
    assert "line 6" in refusal(orders, file(*PREFLIB, "3: 1,{2"))


def test_a_trec_runs_order_is_its_scores(file):
    path = file(
        "301 Q0 d1 1 -2.5 bm25", "301\tQ0  d2 2 1e1 bm25", "301 Q0 d3 3 -2.5 bm25", name="run"
    )
    assert orders(path) == {("301", "bm25", 1): "d2 > d1 = d3"}


def test_preflibs_older_format(file):
    path = file("2", "1,Tern, old ", "2,Skua", "3,3,2", "2,2,1", "1,{1,2}", name="boats.toc")
    assert list(orders(path).values()) == [*["Skua > Tern, old"] * 2, "Skua = Tern, old"]


def test_trec_runs_with_one_tag_are_two_judges(file):
    first = file("# tuned", "1 Q0 a 1 2 kit", "1 Q0 b 2 1 kit", name="one.txt")
    second = file("1 Q0 b 1 2 kit", "1 Q0 a 2 1 kit", name="two.txt")
    assert orders([first, second]) == {("1", "one", 1): "a > b", ("1", "two", 1): "b > a"}
    rest = file("2 Q0 b 1 2 kit", "2 Q0 a 2 1 kit", name="rest.txt")
    assert {judge for _, judge, _ in orders([first, rest])} == {"kit"}
