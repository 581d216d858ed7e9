"""Scales, shares, opinions, variables, and codings that were chosen because of earlier answers."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from coding.plain import analysed, drawn, frame, measure, truth_frame, written
from command_line import run
from polars.testing import assert_frame_equal
from pytest import approx
from scipy.stats import binomtest
from statsmodels.stats.inter_rater import cohens_kappa

import rejudge
from rejudge._codings.analysis import analyse
from rejudge._codings.read import load_code_truth, load_codings
from rejudge._codings.study import CodedVariable


def tables_of(codings, truth):
    plain = {"attributes": None, "scale": None, "learn": False, "opinion": False}
    known = load_code_truth(truth_frame(truth), codings)
    study = CodedVariable(
        codings=codings, truth=known, method="majority", level=0.95, seed=0, **plain
    )
    return analyse({None: study}, {})


def test_adaptive_codings_move_the_answer_but_no_measure_of_the_judges():
    work, truth = drawn(3, single=True, documents=60)
    planned = {name: {judge: own[judge] for judge in ("j0", "j1")} for name, own in work.items()}
    bought = {name: work[name] if own["j0"] != own["j1"] else own for name, own in planned.items()}
    codings = load_codings(frame(bought))
    marked = tables_of(replace(codings, adaptive=codings.judge > 1), truth)
    without = tables_of(load_codings(frame(planned)), truth)
    for name in ("agreement", "modes", "judges"):
        expected = without.tables[name].drop("note")
        assert_frame_equal(marked.tables[name].drop("note").head(expected.height), expected)
        assert marked.tables[name]["note"].str.contains("earlier answers").any()
    assert_frame_equal(marked.tables["merged"], tables_of(codings, truth).tables["merged"])
    assert any("earlier answers" in warning for warning in marked.late_warnings())


def test_with_only_adaptive_codings_the_measures_are_undefined():
    work, truth = drawn(3)
    codings = load_codings(frame(work))
    tables = dict(tables_of(replace(codings, adaptive=codings.judge >= 0), truth).tables)
    assert tables["agreement"]["value"].is_null().all()
    assert tables["judges"]["hit_rate"].is_null().all()
    assert tables["merged"]["document"].n_unique() == len(work)


def test_a_scale_adds_weighted_kappa_and_points_to_rate_when_the_mean_differs():
    pairs = written(*["1|1", "1|2", "2|2", "3|2", "3|3", "2|3", "2|3"] * 3)
    result = analysed(pairs, scale="ordinal")
    peer = cohens_kappa(3 * np.array([[1, 1, 0], [0, 1, 2], [0, 1, 1]]), wt="linear")
    assert measure(result, "kappa_linear")["value"] == approx(peer.kappa)
    assert measure(result, "kappa_quadratic")["note"] == "Cohen's."
    assert measure(result, "ac2")["value_low"] < measure(result, "ac2")["value"]
    assert not any("rejudge rate" in warning for warning in result.warnings)
    apart = analysed(written("1|1|5", "2|2|2", "4|5|5"), scale="interval")
    assert any("On 1 document," in text and "rejudge rate" in text for text in apart.warnings)


def test_shares_count_the_merged_answer_and_split_ties():
    shares = analysed(written(*["a|a"] * 6, *["b|b"] * 2, "a|b", "a|b")).shares
    assert shares["code", "judged_share"].rows() == [("a", approx(0.7)), ("b", approx(0.3))]
    row = analysed(written(*["ab|ab"] * 3, *["a|a"] * 7)).shares.row(1, named=True)
    assert (row["share_low"], row["share_high"]) == approx(
        binomtest(3, 10).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize("method", ["majority", "hierarchical"])
def test_two_judges_alone_get_no_verdict(method):
    result = analysed(written(*["ab|a", "bc|c", "ac|a", "b|b"] * 40), method=method)
    assert result.judges["hit_rate_outlier"].is_null().all()
    assert any("cannot say which judge is better" in finding for finding in result.findings)


def test_an_opinion_has_only_the_panels_probability():
    result = rejudge.code(frame(drawn(1, single=True)[0]), opinion=True, quiet=True)
    assert result.settings["opinion"]
    assert result.diagnostics["model"]
    assert result.merged.filter(pl.col("probability") != pl.col("panel_probability")).is_empty()
    assert not any("Verify" in warning for warning in result.warnings)


@pytest.fixture
def variables():
    """Each variable's codings and truth: ordered words, and sets from fewer judges."""
    return {"tone": drawn(1, single=True), "topics": drawn(2, judges=3, documents=20)}


def together(variables):
    return pl.concat(
        frame(work).with_columns(variable=pl.lit(name)) for name, (work, _) in variables.items()
    )


def test_each_variable_is_analysed_as_it_would_be_alone(variables):
    judges = pl.DataFrame({"judge": ["j0", "j1", "j2", "j3"], "team": ["x", "y", "x", "y"]})
    work, truth = variables["topics"]
    known = truth_frame(truth).with_columns(variable=pl.lit("topics"))
    result = analysed(together(variables), known, judges=judges)
    alone = {
        "tone": analysed(variables["tone"][0], judges=judges),
        "topics": analysed(work, truth, judges=judges),
    }
    for variable, own in alone.items():
        for name, table in own.tables.items():
            assert_frame_equal(
                result.tables[name].filter(variable=variable).select(table.columns), table
            )
    assert result.scores["variable"].unique().to_list() == ["topics"]
    assert result.reliability["variable", "alpha"].rows() == [
        ("tone", measure(alone["tone"], "alpha")["value"]),
        ("topics", measure(alone["topics"], "alpha_pooled")["value"]),
    ]


def test_a_variable_has_its_own_scale_on_the_command_line(tmp_path):
    stars = written(*["1|2", "2|2", "3|3", "1|1", "3|2"] * 4)
    together({"stars": (stars, None), "tone": drawn(1, single=True)}).write_csv(tmp_path / "in.csv")
    rejudge.code(tmp_path / "in.csv", method="majority", report=tmp_path / "r.html", quiet=True)
    done = run("code", tmp_path / "in.csv", "--method", "majority", "--scale", "stars=interval")
    assert "Reliability" in done.out
    assert done.out.count("alpha_interval") == 1
    with pytest.raises(rejudge.InputError, match=r"For 'tone'.*VARIABLE=interval"):
        analysed(tmp_path / "in.csv", scale="interval")
    with pytest.raises(rejudge.InputError, match="names the variable 'star'"):
        analysed(tmp_path / "in.csv", scale={"star": "interval"})


def test_a_judge_who_beats_three_copies_is_named():
    work = written(*["a|a|a|a", "b|b|b|b", "a|b|b|b", "b|a|a|a"] * 25)
    truth = {document: own["j0"] for document, own in work.items()}
    advice = analysed(work, truth, method="hierarchical").advice
    assert advice.filter(option="judge").select("judge", "errors").rows() == [("j0", 0)]
    findings = analysed(work, truth, method="hierarchical", learn=True).findings
    assert any("4 judges are worth 2 independent" in text for text in findings)
