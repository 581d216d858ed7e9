"""The command as a user meets it."""

import json
import warnings
from pathlib import Path

import polars as pl
import pytest
from coding.plain import analysed, drawn, frame, written
from command_line import run
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from rejudge import InputError

EXAMPLE = Path(__file__).parents[2] / "examples/codings"
CODINGS, TRUTH, JUDGES = (EXAMPLE / f"{name}.csv" for name in ("codings", "truth", "judges"))
CONTRACT = {
    "merged": ["document", "code", "probability"],
    "agreement": ["code", "measure", "value", "value_low", "value_high", "note"],
    "judges": ["judge", "documents", "hit_rate", "hit_rate_low", "false_rate", "false_rate_high"],
    "modes": ["mode", "hit_rate", "false_rate", "codes", "minutes", "minutes_low"],
    "review": ["document", "expected_errors"],
}


def test_the_example_gives_every_table_and_a_small_report(tmp_path):
    out, report = tmp_path / "out", tmp_path / "report.html"
    done = run(
        "code", CODINGS, "--truth", TRUTH, "--judges", JUDGES, "--out", out, "--report", report
    )
    assert done.status == 0, done.err
    for name, columns in CONTRACT.items():
        assert set(columns) <= set(pl.read_csv(out / f"{name}.csv").columns)
    record = json.loads((out / "run.json").read_text())
    assert {"groups", "anova", "control", "calibration"} <= set(record["tables"])
    assert record["findings"][0].startswith("The merged answer gives")
    assert done.out.index(record["findings"][-1]) < done.out.index("alpha_masi")
    page = report.read_text()
    assert page.index("The answer") < page.index("<svg") < page.index("<table")
    assert len(page) < 400_000


def test_the_summary_stays_short_with_many_documents_and_judges(tmp_path):
    rows = pl.select(row=pl.int_range(30_000)).select(
        document=pl.col("row") // 3, judge=pl.col("row") % 301, code=pl.col("row") // 5 % 40
    )
    rows.write_csv(tmp_path / "labels.csv")
    done = run("code", tmp_path / "labels.csv", "--method", "majority")
    assert "10,000 documents, 301 judges" in done.out
    assert "single-label" in done.out
    assert len(done.out.splitlines()) < 70


def test_rates_without_a_truth_come_with_a_number_of_documents_to_verify():
    result = analysed(written(*["ab|ab", "ab|bc"] * 200))
    [warning] = [warning for warning in result.warnings if "optimistic" in warning]
    # 384 true codes put a share within 0.05, and a document has two: 192 / (1 + 192 / 400).
    assert "Verify 130 documents" in warning
    assert not any("optimistic" in warning for warning in analysed(*drawn(1)).warnings)


def test_the_truth_changes_no_estimate_unless_it_is_learned():
    work, truth = drawn(2)
    blind, scored = (analysed(work, known, method="hierarchical") for known in (None, truth))
    assert blind.merged.equals(scored.merged)
    assert (blind.judges["hit_rate"] == scored.judges["estimated_hit_rate"]).all()
    learned = analysed(work, truth, method="hierarchical", learn=True)
    assert not learned.merged.equals(blind.merged)
    assert learned.scores["note"][0] == "Cross-validated."
    assert learned.scores["f1"][0] < 1


def test_row_order_and_names_change_nothing():
    work, truth = drawn(3, gaps=0.3)
    plain = analysed(work, truth)
    shuffled = analysed(frame(work).sample(fraction=1, shuffle=True, seed=0), truth)
    for name, table in plain.tables.items():
        assert table.equals(shuffled.tables[name])
    backward = {"j0": "z", "j1": "y", "j2": "x", "j3": "w"}
    renamed = analysed(frame(work).with_columns(pl.col("judge").replace(backward)), truth)
    for name in ("agreement", "modes", "merged", "codes"):
        assert_frame_equal(plain.tables[name], renamed.tables[name])


def test_a_lower_level_narrows_the_intervals():
    wide, narrow = (analysed(*drawn(4), level=level) for level in (0.95, 0.8))
    assert (wide.modes["codes_low"] < narrow.modes["codes_low"]).all()
    assert (wide.agreement["value_high"] > narrow.agreement["value_high"]).all()


@pytest.mark.parametrize(("worst", "verdict"), [("a", "Judges do not"), ("b", "Judges differ")])
def test_the_findings_single_out_a_judge_only_on_evidence(worst, verdict):
    work = written(*[f"a|a|{worst}"] * 30, "a|b|a", "b|a|a", "a|a|b")
    findings = analysed(work, dict.fromkeys(work, "a")).findings
    assert any(finding.startswith(verdict) for finding in findings)


def test_a_poor_judge_with_little_work_does_not_hide_a_clear_difference():
    work = written(*["a|a|a|-"] * 150, *["a|a|b|-"] * 150, *["a|a|a|b"] * 3)
    findings = analysed(work, dict.fromkeys(work, "a")).findings
    assert any(finding.startswith("Judges differ") and "'j2'" in finding for finding in findings)


def test_a_truth_that_belies_the_probabilities_brings_a_warning():
    work, truth = drawn(6, documents=80)
    for known, warned in ((truth, False), (dict.fromkeys(truth, "a"), True)):
        result = analysed(work, known, method="hierarchical")
        assert any("too sure" in warning for warning in result.warnings) == warned


def test_one_false_code_singles_nobody_out():
    work = written("a|a|ab", "b|b|b")
    findings = analysed(work, {name: codings["j0"] for name, codings in work.items()}).findings
    assert not any("far more false codes" in finding for finding in findings)


def test_a_judge_who_picks_everything_is_named():
    work = written(*["a|a|abcd", "b|b|abcd"] * 10)
    findings = analysed(work, {name: codings["j0"] for name, codings in work.items()}).findings
    assert any("'j2' picks far more false codes" in finding for finding in findings)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--method", "vote"], "Choose from: hierarchical"),
        (["--learn"], "Give --truth"),
        (["--learn", "--truth", TRUTH, "--method", "union"], "fixed rule"),
        (["--scale", "ratio"], "Choose from: nominal"),
    ],
)
def test_bad_options_are_refused(options, remedy):
    done = run("code", CODINGS, *options)
    assert (done.status, done.out) == (2, "")
    assert remedy in done.err


@pytest.mark.parametrize(
    ("people", "remedy"),
    [
        ({"judge": ["j0", "j1"]}, "no attribute"),
        ({"judge": ["j0", "j0"], "team": ["x", "y"]}, "listed twice"),
        ({"judge": ["nobody"], "team": ["x"]}, "none of the judges"),
    ],
)
def test_a_bad_table_of_judges_is_refused(people, remedy):
    with pytest.raises(InputError, match=remedy):
        analysed(drawn(5)[0], judges=pl.DataFrame(people))


def test_judges_without_attributes_are_named():
    result = analysed(drawn(5)[0], judges=pl.DataFrame({"judge": ["j0", "j1"], "team": ["x", "y"]}))
    assert any("'j2' and 'j3'" in warning for warning in result.warnings)


SETS = st.sets(st.sampled_from("abc"))
DOCUMENTS = st.tuples(st.dictionaries(st.sampled_from("wxyz"), SETS, min_size=1), SETS)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(DOCUMENTS, min_size=1, max_size=4), st.booleans())
def test_any_small_input_gives_ordered_intervals_or_a_reason(documents, known):
    work = {f"d{number}": codings for number, (codings, _) in enumerate(documents)}
    truth = {f"d{number}": true for number, (_, true) in enumerate(documents)}
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        result = analysed(work, truth if known else None, codebook=list("abc"))
        tables = dict(result.tables)
        assert result.findings
    for name, table in tables.items():
        for estimate in (column[:-4] for column in table.columns if column.endswith("_low")):
            value, low, high = (pl.col(estimate + end) for end in ("", "_low", "_high"))
            assert table.filter((low > value + 1e-9) | (high < value - 1e-9)).is_empty(), name
            gaps = table.filter(value.is_null() | low.is_null() | high.is_null())
            assert gaps.is_empty() or gaps["note"].null_count() == 0, (name, estimate)
