"""Tiny and degenerate input has an answer that a person would give."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coding_models.panels import MODELS, arrays, code, coding, frame, merged, written
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rejudge._codings.models.registry import METHODS
from rejudge._data.codings import CodeTruth
from rejudge._stats.fitted import FitOptions
from rejudge._stats.tables import table

pytestmark = pytest.mark.filterwarnings("error")
both = pytest.mark.parametrize("method", MODELS)


@both
@pytest.mark.parametrize(
    "documents",
    [
        ["ab", "", "c"],
        ["a"] * 30 + ["b"],
        ["a|a|a"],
        ["ab|ab"],
        ["a|a"] * 5,
        ["a|a|a"] * 20 + ["b|b|b"],
        ["a|a"] * 200 + ["b|b"],
        ["ab|ab|ab", "||", "c|c|c"],
        ["|"] * 200 + ["a|a"],
    ],
)
def test_judges_who_never_differ_are_believed(documents, method):
    expected = {f"d{n}": text.split("|")[0] for n, text in enumerate(documents)}
    assert merged(code(written(*documents), method=method)) == expected


@both
@pytest.mark.parametrize("documents", [["a|b"], ["a|b|c"], ["a|b", "a|a", "b|b", "b|a"]])
def test_a_tie_between_labels_shows(documents, method):
    result = code(written(*documents), method=method)
    first = result.merged.filter(document="d0")
    assert first["code"].to_list() == documents[0].split("|")
    assert first["tied"].all()
    assert any("tied" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        (["a|a|b"], ["a"]),
        (["x|x|x", "y|y", "x|x|y"], ["x", "y", "x"]),
        (["ab|a|a", "c|c|cd", "|e|", "a|a|"], ["a", "c", "", "a"]),
    ],
)
def test_two_of_three_win_when_little_else_is_known(documents, expected):
    found = merged(code(written(*documents)))
    assert [found[f"d{n}"] for n in range(len(documents))] == expected


def test_choosing_nothing_is_a_vote_and_not_looking_is_none():
    background = ["x|x|x", "||"] * 10
    votes = code(written("x|", "x||", "x", *background)).votes
    half, third, alone = (votes.filter(document=f"d{n}")["probability"].item() for n in range(3))
    assert third < half < alone


@both
def test_one_judge_has_no_rates_and_the_reason_is_given(method):
    result = code(written("ab", "a", ""), method=method)
    assert result.judges["hit_rate"].is_null().all()
    assert result.review["expected_errors"].is_null().all()
    assert any("cannot be estimated" in warning for warning in result.warnings)


@both
def test_nobody_chose_anything(method):
    result = code(written("|", "|"), method=method, codebook=pl.DataFrame({"code": ["a"]}))
    assert merged(result) == {"d0": "", "d1": ""}
    assert any("No judge chose any code" in warning for warning in result.warnings)


def test_a_lone_judges_changes_of_mind_lead_the_review():
    rows = [
        coding(d, "j", c, repeat=n)
        for d, cs in (("d0", "aaa"), ("d1", "aab"))
        for n, c in enumerate(cs, 1)
    ]
    result = code(frame(*rows))
    assert merged(result) == {"d0": "a", "d1": "a"}
    assert result.review["document"].to_list() == ["d1", "d0"]


def test_two_judges_bring_a_warning():
    assert any("third judge" in warning for warning in code(written("a|a", "a|b")).warnings)


@both
def test_unused_codes_change_only_the_false_rate(method):
    codings = written("ab|ab|a", "c|c|c", "a||", "b|b|", "ac|a|a")
    plain = code(codings, method=method)
    wider = code(codings, method=method, codebook=pl.DataFrame({"code": list("abcxyz")}))
    assert_frame_equal(plain.merged, wider.merged)
    assert_frame_equal(*(got.judges.select("^hit_rate.*$") for got in (plain, wider)))
    assert wider.judges["false_rate"].sum() < plain.judges["false_rate"].sum()


@st.composite
def any_codings(draw):
    codes = st.sampled_from("abc") if draw(st.booleans()) else st.sets(st.sampled_from("abc"))
    rows = []
    for document in range(draw(st.integers(1, 5))):
        judges = sorted(draw(st.sets(st.sampled_from("pqrs"), min_size=1)))
        for judge in judges:
            for repeat in range(draw(st.sampled_from([1, 1, 1, 2]))):
                rows.append(coding(f"d{document}", judge, sorted(draw(codes)), repeat=repeat + 1))
        if draw(st.integers(0, 3)) == 0:
            seen = ";".join(judges[: draw(st.integers(1, 2))])
            rows.append(coding(f"d{document}", "v", sorted(draw(codes)), reviews=seen))
    return frame(*rows, coding("d9", "p", "a"))


def renamed(rows):
    """Every name is swapped for one that sorts the other way."""
    swaps = dict(zip("abcpqrs01234", "cbasrqp43210", strict=True))
    text = pl.col(name for name in ("document", "judge", "code", "reviews") if name in rows)
    return rows.with_columns(text.str.replace_many(swaps))


@settings(max_examples=30, deadline=None, derandomize=True, phases=[Phase.generate])
@given(any_codings())
def test_any_small_input_has_a_sound_answer_whatever_the_names(codings):
    result, other = code(codings), code(renamed(codings).reverse())
    assert result.votes["probability"].is_between(0, 1).all()
    assert_frame_equal(result.votes, renamed(other.votes), check_row_order=False, abs_tol=1e-4)
    for name in ("hit_rate", "false_rate"):
        low, value, high = result.judges.select(f"{name}_low", name, f"{name}_high").drop_nulls()
        assert ((low >= 0) & (low <= value) & (value <= high) & (high <= 1) & (low < high)).all()


@settings(max_examples=30, deadline=None, derandomize=True, phases=[Phase.generate])
@given(any_codings(), st.randoms(use_true_random=False))
def test_every_part_of_a_fit_is_sound_with_any_truth_and_adaptive_codings(source, random):
    codings = arrays(source)
    count, codes = len(codings.documents), codings.codes.extend_constant("z", 1)
    adaptive = np.array([random.random() < random.choice([0, 0.5, 2]) for _ in codings.judge])
    known = np.array([random.random() < 0.4 for _ in range(count)])
    true = np.array([random.randrange(len(codes)) for _ in range(known.sum())], dtype=np.int32)
    truth = CodeTruth(codes, known, np.append(0, np.cumsum(known)), true)
    for options in (FitOptions(), FitOptions(learn=truth), FitOptions(learn=truth, opinion=True)):
        merge = METHODS["hierarchical"].fit(replace(codings, adaptive=adaptive), options)
        candidate = np.arange(len(merge.code))
        for chances in (merge.probability, merge.predict(0 * candidate - 1, candidate)):
            assert ((chances >= 0) & (chances <= 1 + 1e-9)).all()
        if codings.single:
            total = np.bincount(merge.document, merge.probability) + merge.unlisted
            assert total == pytest.approx(1)
        for build in (merge.judges, *merge.tables.values()):
            table(build(), 0.95)
        json.dumps(dict(merge.diagnostics), allow_nan=False)
