"""What could be read in two ways is asked about, and the advice gives the right result."""

import zipfile
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from command_line import run
from readers.judgments import orders, refusal, said, sets

import rejudge
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._rankings.read import load_rankings

HEADER = "document,judge,code"


def test_a_blank_among_single_labels_is_no_vote(file):
    path = file(HEADER, "d,j,a", "d,k,", "e,j,b", "e,k,b")
    assert load_codings(path).single
    assert ("d", "k", 1) not in sets(path)
    assert sets(path, sets=True)["d", "k", 1] == set()
    sparse = file(HEADER, "d,j,a", "d,k,", "e,j,", "e,k,b", "f,j,")
    assert "--sets" in refusal(sets, sparse)
    assert len(sets(sparse, single=True)) == 2


def test_one_second_label_does_not_turn_labels_into_sets(file):
    path = file(HEADER, *(f"d{n},j,a" for n in range(20)), "d0,j,b")
    assert "row 2" in refusal(sets, path)
    assert sets(path, keep="last")["d0", "j", 1] == {"b"}
    wide = file("document,j,k", *(f"d{n},a,b" for n in range(20)), "e,a;b,a", "f,b,a", "g,b,a")
    assert "row 22" in refusal(sets, wide, layout="judges")


@pytest.mark.parametrize(("marker", "codes"), [("#N/A", "ab"), ("NA", "12"), (".", "12")])
def test_a_marker_that_is_certain_is_missing(marker, codes, file):
    path = file("document,j,k", f"d,{codes[0]},{marker}", f"e,{codes[1]},{codes[1]}")
    assert len(sets(path)) == 3
    assert said(rejudge.read_codings(path).notes, "1 missing answer")


@pytest.mark.parametrize(("marker", "codes"), [("NA", "ab"), ("-", "ab"), ("-99", "12")])
def test_a_marker_that_could_be_a_code_is_asked_about(marker, codes, file):
    path = file(HEADER, f"d,j,{codes[0]}", f"d,k,{marker}", f"{marker},j,{codes[1]}")
    assert "row 3" in refusal(sets, path)
    assert list(sets(path, missing=marker)) == [(marker, "j", 1), ("d", "j", 1)]
    assert sets(path, codebook=[*codes, marker])["d", "k", 1] == {marker}
    assert sets(path, names="exact")["d", "k", 1] == {marker}


@pytest.mark.parametrize(
    "names", [("A", "a"), ("aB3x", "Ab3X"), ("250.0", "250.00"), ("1 12", "11 2")]
)
def test_ids_and_short_codes_are_not_joined_on_a_guess(names, file):
    path = file(HEADER, f"d,j,{names[0]}", f"d,k,{names[1]}")
    assert "--names exact" in refusal(sets, path)
    assert len(load_codings(path, names="exact").codes) == 2
    assert len(load_codings(path, names="loose").codes) == 1
    assert len(load_codings(path, codebook=names).codes) == 2


def test_a_trailing_zero_makes_another_code(file):
    codings = load_codings(file(HEADER, "d,j,1.1", "e,j,1.2"))
    truth = load_code_truth(file("document,code", "d,1.10"), codings)
    assert truth.codes.gather(truth.code).to_list() == ["1.10"]
    assert "not in the codebook" in refusal(sets, file(HEADER, "d,j,1.10"), codebook=["1.1"])


def test_reference_judges_vote_and_a_tie_settles_nothing(file):
    codings = load_codings(file(HEADER, "d,j,a", "e,j,b", "f,j,b"))
    rows = ["d,h,a", "d,i,b", "d,k,b", "e,h,a", "e,i,b", "f,h,"]
    truth = load_code_truth(file(HEADER, *rows), codings)
    assert (truth.known.tolist(), truth.code.tolist()) == ([True, False, False], [1])
    assert truth.reference.code.tolist() == [0, 1, 1, 0, 1]


def test_id_is_the_document_before_a_subject(file):
    path = file("ID,Subject,ann,bob", "1,Hello,a,a", "2,Hello,b,b", "3,Refund,a,b")
    assert {key[:2] for key in sets(path)} == {(d, j) for d in "123" for j in ("ann", "bob")}


def test_a_last_row_is_a_total_only_if_it_holds_totals(file):
    assert ("mean", "j", 1) in sets(file("document,j,k", "d,A,A", "e,B,B", "mean,A,B"))
    assert len(sets(file("document,j,k", "d,A,A", "e,B,B", "Total,2,2"))) == 4


def test_a_ragged_row_near_the_top_is_named(file):
    path = file("name,order", "j,a > b,late", "k,b > a", "l,a > b", "m,a > b")
    assert "row 2: it has more cells" in refusal(orders, path)
    assert "row 2: it has more" in refusal(sets, file("doc,j", "d,a,a", "e,b,b", "f,a,b", "g,a,a"))


def test_a_first_row_that_counts_up(file):
    path = file("1,2,3", "2,3,1")
    assert "--no-header" in refusal(orders, path, layout="ranks")
    assert len(orders(path, layout="ranks", no_header=True)) == 2
    assert len(orders(path, layout="ranks", no_header=False)) == 1
    columns = {"document": 1, "judge": 2, "code": 3}
    assert sets(file("d,j,a"), no_header=True, column=columns) == {("d", "j", 1): {"a"}}


def test_top_lists_are_asked_about_and_subsets_are_not(file):
    tops = file("judge,ranking", *(f"j{n},a > b" for n in range(20)), "k,c > a", "l,c > b")
    assert "--unranked last" in refusal(load_rankings, tops)
    assert rejudge.rank(tops, method="borda", unranked="last").consensus["item"][0] == "a"
    rows = [f"j{n},{' > '.join(some)}" for n, some in enumerate(combinations("abcde", 3))]
    assert not load_rankings(file("judge,ranking", *rows)).origin.warnings


def test_top_lists_show_in_many_questions_with_few_judges():
    random = np.random.default_rng(0)
    seen = np.argsort(random.normal(size=(40, 1, 8)) + random.normal(size=(40, 4, 8)))
    question, judge, rank = np.indices((40, 4, 4)).reshape(3, -1)
    keys = pl.DataFrame({"question": question, "judge": judge, "rank": rank + 1})
    assert "--unranked" in refusal(load_rankings, keys.with_columns(item=seen[..., :4].ravel()))
    subsets = np.take_along_axis(seen, np.sort(random.random(seen.shape).argsort()[..., :4]), 2)
    assert not load_rankings(keys.with_columns(item=subsets.ravel())).origin.warnings


def test_top_lists_of_six_judges_are_never_taken_for_subsets_where_the_order_depends_on_it():
    random, (judge, rank) = np.random.default_rng(0), np.indices((6, 3)).reshape(2, -1)
    for _ in range(30):
        tops = np.argsort(random.normal(size=6) + random.normal(size=(6, 6)))[:, :3].ravel()
        frame = pl.DataFrame({"judge": judge, "rank": rank + 1, "item": tops})
        if said(rejudge.read_rankings(frame).warnings, "depends on why"):
            continue
        named, ranks = np.bincount(tops), np.bincount(tops, rank + 1)
        named, ranks = named[named > 0], ranks[named > 0]
        unseen, last = ranks / named, ranks + (6 - named) * (4 + len(named)) / 2
        assert (np.subtract.outer(unseen, unseen) * np.subtract.outer(last, last) >= 0).all()


def test_a_slip_among_whole_rankings_needs_no_option(file):
    whole = ["judge,ranking", "j,a > b > c", "k,a > c > b", "l,a > b > c"]
    assert said(load_rankings(file(*whole, "m,a > c")).origin.warnings, "same items in the lead")


def test_a_list_of_labels_is_read_by_its_judges_or_asked_about(file):
    line = '{"id": 1, "labels": ["x", "x", "y"], %s"label": "x"}'
    path = file(
        line % '"annotator_ids": ["j", "k", "l"], ',
        line.replace("1", "2") % '"annotator_ids": ["l", "m", "n"], ',
    )
    assert [(key[:2], *codes) for key, codes in sets(path).items()][2:4] == [
        (("1", "l"), "y"),
        (("2", "l"), "x"),
    ]
    path = file("id,labels", "1,x;x;y", "2,y;x")
    assert "another judge's label" in refusal(sets, path)
    assert list(sets(path, sets=True).values()) == [{"x", "y"}] * 2


def test_a_few_long_lists_show_the_separator(file):
    assert orders(file("judge,ranking", "j,a>b", "k,b", "l,b"))["all", "j", 1] == "a > b"


def test_where_keeps_rows_and_the_last_decision_stands(file):
    rows = ["d,j,yes,vote,2026-03-10", "d,j,no,vote,2026-03-09", "d,j,x,note,", "d,k,no,vote,"]
    path = file(f"{HEADER},kind,timestamp", *rows)
    found = sets(path, where=["kind=Vote", "judge!=k"], keep="last")
    assert found == {("d", "j", 1): {"yes"}}
    assert "'note' and 'vote'" in refusal(sets, path, where={"kind": "poll"})
    assert "no column 'sort'" in refusal(sets, path, where="sort=x", sets=True)
    done = run("convert", path, "--where", "kind!=note", "--keep", "last", "--missing", "no")
    assert done.status == 0


def test_rejected_work_is_asked_about(file):
    path = file(f"{HEADER},Status", "d,j,a,approved", "d,k,b,Rejected")
    assert "--where 'Status!=Rejected'" in refusal(sets, path)
    assert len(sets(path, where="Status!=Rejected")) == 1
    assert len(sets(path, where="Status!=none")) == 2


def test_a_column_that_the_layout_cannot_use_is_refused(file):
    path = file("judge,winner,loser,n", "j,a,b,x")
    assert "--column shown" in refusal(orders, path, column={"shown": "n"})


def test_nested_records_are_not_cut_into_codes(file):
    cell = '"[{""task"":""T0"",""value"":""cat""}]"'
    assert "nested records" in refusal(sets, file("document,judge,annotations", f"d,j,{cell}"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Доставка", "Цена товара", "Качество"]),
        ("cp1250", ["Późna dostawa", "Jakość usług", "Błąd płatności"]),
        ("cp932", ["配送が遅い", "価格について", "品質の問題"]),
        ("cp1252", ["Qualité", "Très bien", "Problème de paiement"]),
    ],
)
def test_excels_encodings(encoding, words, file):
    text = "\n".join([HEADER, *(f"d{n},j,{words[n % 3]}" for n in range(12))])
    assert set(load_codings(file(text.encode(encoding))).codes) == set(words)


def test_rows_in_two_encodings_are_named(file):
    data = f"{HEADER}\nd,j,Café\n".encode() + "d,k,Café\n".encode("cp1252")
    assert "another encoding" in refusal(sets, file(data))


def test_a_zip_of_several_files_is_those_files(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "all.zip", "w") as archive:
        for name, rows in (("ann", "d,a"), ("bob", "d,b"), ("idle", "")):
            archive.writestr(f"{name}.csv", f"document,code\n{rows}")
    assert sets(path) == {("d", "ann", 1): {"a"}, ("d", "bob", 1): {"b"}}
