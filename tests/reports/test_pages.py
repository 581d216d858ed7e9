"""What a reader gets: the three questions, in words that agree with their numbers."""

import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from collect.studies import Judge, client, ranking_study, serve

import rejudge
from rejudge._data.origin import About, Origin
from rejudge._report import saving
from rejudge._report.cells import cells
from rejudge._report.glossary import Glossary
from rejudge._report.page import Table
from rejudge._report.terminal import print_page
from rejudge._report.words import estimate

HEADINGS = ["The answer", "Whom to trust", "What to do next", "The statistics"]
EXAMPLE = Path(__file__).parents[2] / "examples/rankings/rankings.csv"


def ranked(*orders, **options):
    rows = [
        {"question": "q", "judge": f"j{judge:02}", "item": item, "rank": rank}
        for judge, order in enumerate(orders)
        for rank, item in enumerate(order, 1)
    ]
    return rejudge.rank(pl.DataFrame(rows), quiet=True, **options)


def said(result):
    return " ".join(result.findings)


@pytest.fixture(scope="module")
def coded():
    rows = [
        {"document": f"doc {n:03}", "judge": judge, "code": ["=sum", "tax"][(n + (n < slips)) % 2]}
        for n in range(200)
        for judge, slips in (("ann", 0), ("ben", 0), ("cat", 20))
    ]
    result = rejudge.code(pl.DataFrame(rows), method="majority", quiet=True)
    return replace(result, _origin=Origin(about=About(descriptions={"tax": "Duties and levies"})))


def test_every_form_has_the_same_order(coded, capsys):
    print_page(coded._page)
    for text in (capsys.readouterr().out, coded.report(), coded._repr_html_()):
        assert sorted(HEADINGS, key=text.index) == HEADINGS
        assert "Duties and levies" in text


def test_the_whole_answer_is_at_the_top_and_saves_as_out_writes_it(coded, tmp_path):
    top = coded.report().partition("Whom to trust")[0]
    assert "doc 199" in top
    coded.save(tmp_path)
    saved = re.search(r'download="merged.csv" href="data:text/csv;base64,([^"]+)"', top)[1]
    assert b64decode(saved) == (tmp_path / "merged.csv").read_bytes()


def test_an_option_stays_in_one_piece_and_a_name_stays_text():
    page = ranked(["<b>", "--x"], method="borda").report()
    assert "<code>--truth</code>" in page
    assert "<b>" not in page


def test_an_answer_too_large_to_hold_says_so(coded, monkeypatch):
    monkeypatch.setattr(saving, "MOST_MEGABYTES", 0.002)
    assert "With 200 rows, merged.csv does not fit" in coded.report()


def test_a_study_says_what_was_asked_and_which_end_is_first():
    about = About("Elements", {"q": "Order these by mass."}, {"q": ("Lightest", "Heaviest")})
    result = replace(ranked(["H", "He", "N"], method="borda"), _origin=Origin(about=about))
    assert result.findings[0] == (
        "For 'Order these by mass.', the order from 'Lightest' to 'Heaviest' is 'H', 'He', 'N'."
    )
    assert "<h1>Elements</h1>" in result.report()


def test_a_collected_study_brings_its_words(tmp_path):
    with client() as http, serve(ranking_study(tmp_path, title="Sizes")) as server:
        Judge.join(http, server.shared).rank()
    result = rejudge.rank(server.database, method="borda", quiet=True)
    assert result.findings[0].startswith("For 'Order by ")
    assert "<h1>Sizes</h1>" in result.report()


def test_camps_are_named_with_their_orders_and_the_result_is_open():
    text = said(ranked(*["abcde"] * 11, *["edcba"] * 10))
    assert "camp 1 ('j00', 'j01' and 9 more) says 'a', 'b', 'c', 'd', 'e'" in text
    assert "camp 2 ('j11', 'j12' and 8 more) says 'e', 'd', 'c', 'b', 'a'" in text
    assert "First place is open" in text


def test_among_opinions_a_majority_wins_and_nobody_is_wrong():
    text = said(ranked(*["abcde"] * 70, *["edcba"] * 30, opinion=True))
    assert all(words in text for words in ("camps of 70 and 30", "is clear", "counts alike"))
    assert "mistakes" not in text


def test_a_method_that_weighs_opinions_does_not_say_that_they_count_alike():
    result = rejudge.rank(EXAMPLE, method="weighted-borda", opinion=True, quiet=True)
    assert "weighted-borda weighs the judges" in said(result)
    assert "everyone counts alike" not in said(result)


def test_a_leaderboard_says_which_end_is_best():
    result = rejudge.rank(EXAMPLE, method="borda", leaderboard=True, quiet=True)
    assert f"from best to worst is '{result.leaderboard['item'][0]}', " in result.findings[0]


def test_every_section_of_a_leaderboard_has_a_picture_and_few_paragraphs():
    files = Path(__file__).resolve().parents[2] / "examples/guides"
    options = {"baseline": "current", "require": "tuned > current", "quiet": True}
    for truth in (None, files / "people.jsonl"):
        *sections, steps = rejudge.rank(
            files / "judge_pair.jsonl", truth=truth, **options
        )._page.sections
        assert len(sections) == 4
        assert all(one.chart.build() and len(one.findings) <= 2 for one in sections)
        assert steps.chart


def test_two_judges_get_no_verdict():
    result = ranked("abcdefgh", "badcfehg")
    assert "cannot say which judge is better" in said(result)
    assert "weight" not in result._page.sections[1].table.frame


def test_no_rate_rests_on_one_pair():
    text = said(ranked("ab", "ab", method="borda"))
    assert "too rarely to measure agreement: 1 pair." in text
    assert "0%" not in text


def test_a_flawless_result_reads_as_one():
    truth = pl.DataFrame({"question": "q", "item": list("abcd"), "rank": [1, 2, 3, 4]})
    text = said(ranked("abcd", "abcd", "abdc", method="borda", truth=truth, compare="none"))
    assert "gets none of 6 pairs wrong" in text
    assert estimate(0.0, 0.0, 0.41, as_percent=True) == "0% (at most 41%)"


def test_a_lone_judge_is_measured_against_the_truth():
    truth = pl.DataFrame({"question": "q", "item": list("abcdefgh"), "rank": range(1, 9)})
    text = said(ranked("dcbaefhg", method="borda", truth=truth, compare="none"))
    assert "'j00' got 25% wrong" in text


def test_a_tiny_weight_has_no_digits():
    shown = cells(Table("", pl.DataFrame({"weight": [0.0000005, 1.5]})), 5)
    assert shown.rows == [["under 0.01"], ["1.50"]]


def test_terms_are_explained_once_and_names_are_not_terms():
    glossary = Glossary()
    texts = ["union-3", "kendall w", "The F1 of 'alpha' is high, with few false drops."]
    terms = [term for term, _ in glossary.new_terms(texts)]
    assert terms == ["union-N", "false drop", "F1", "Kendall's W"]
    assert not glossary.new_terms(texts)
