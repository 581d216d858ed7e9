"""Inputs that other tools get wrong."""

import pytest
from coding.plain import analysed, frame, measure, value, written
from pytest import approx

CORRECTED = ("inconsistency_index", "kappa", "ac1", "alpha")
METHODS = ("hierarchical", "dawid-skene", "majority", "union", "intersection")


def test_masi_weights_are_not_rounded():
    result = analysed(written("ab|a", "c|c", "ab|bc", "b|b"))
    assert value(result, "alpha_masi") == approx(95 / 193, abs=1e-12)


def test_two_empty_sets_agree():
    result = analysed(written("|", "a|a", "a|", "b|b"), sets=True)
    assert value(result, "alpha_masi") == approx(2 / 3)
    assert value(result, "raw") == approx(3 / 4)


def test_a_code_that_nobody_used_has_only_raw_agreement():
    result = analysed(written("a|a", "ab|b", "|b"), codebook=list("abc"))
    assert value(result, "raw", "c") == 1
    for name in CORRECTED:
        assert value(result, name, "c") is None
        assert "Nobody used it" in measure(result, name, "c")["note"]


@pytest.mark.parametrize("coding", ["x", "xy", ""], ids=["label", "set", "nothing"])
@pytest.mark.parametrize("method", ["hierarchical", "majority"])
def test_one_answer_from_everyone_has_only_raw_agreement(coding, method):
    result = analysed(written(*["|".join([coding] * 3)] * 4), method=method, codebook=["x", "y"])
    assert value(result, "raw") == 1
    for name in (*CORRECTED, "alpha_masi", "alpha_jaccard"):
        assert value(result, name) is None
        assert "no variation" in measure(result, name)["note"]
    assert any("undefined" in finding for finding in result.findings)


def test_unequal_numbers_of_judges():
    assert value(analysed(written("x|x|x", "y|y", "x|y")), "alpha") == approx(1 / 2)


def test_a_label_used_once_gives_no_alpha_and_high_raw_agreement():
    result = analysed(written(*["0|0"] * 19, "1|0"))
    assert value(result, "alpha") == approx(0, abs=1e-12)
    assert value(result, "raw") == approx(0.95)
    assert "'1' was used only once" in measure(result, "alpha")["note"]
    assert any("'1' was used only once" in warning for warning in result.warnings)
    assert any("95%" in finding and "alpha is 0 " in finding for finding in result.findings)


def test_kappas_interval_is_not_that_of_the_null():
    def kappa(times):
        table = ["x|x"] * 20 + ["x|y"] * 5 + ["y|x"] * 5 + ["y|y"] * 20
        row = measure(analysed(written(*table * times)), "kappa")
        return row["value"], (row["value_high"] - row["value_low"]) / (2 * 1.96)

    assert kappa(1) == (approx(0.6), approx(0.113, abs=0.005))
    assert kappa(4) == (approx(0.6), approx(0.113 / 2, abs=0.002))


def test_choosing_nothing_is_a_vote_and_not_looking_is_none():
    votes = analysed(written("x||-", "y|y|y"), sets=True).votes.filter(code="x")
    assert votes["votes", "judges", "probability", "tied"].rows() == [(1, 2, 0.5, True)]


@pytest.mark.parametrize("method", ["majority", "hierarchical", "dawid-skene"])
def test_a_tie_is_shown_whatever_the_row_order(method):
    rows = frame(written("x|y"))
    forward, backward = analysed(rows, method=method), analysed(rows.reverse(), method=method)
    assert forward.merged["code", "tied"].rows() == [("x", True), ("y", True)]
    assert forward.merged.equals(backward.merged)
    assert any("tied" in warning for warning in forward.warnings)


@pytest.mark.parametrize("method", METHODS)
def test_one_judge_is_merged_and_has_no_agreement(method):
    result = analysed(written("ab", "b", ""), method=method)
    assert result.merged["code"].to_list() == ["a", "b", "b", None]
    assert result.agreement["value"].is_null().all()
    assert "two judges" in measure(result, "alpha")["note"]
    assert any("only one judge" in warning for warning in result.warnings)
