"""Rubrics, the crowd within, odd inputs, and what the command shows."""

import json
import pickle
from itertools import product

import numpy as np
import polars as pl
import pytest
from command_line import run
from ratings.rated import covered, frame, panel, truth
from shared_data import shared

import rejudge


def test_a_rubric_has_each_variable_and_their_total(tmp_path):
    (path := tmp_path / "marks.csv").write_text(
        "Judge Name,Project,Story,Craft\nA,Elm,5,4\nA,Fir,2,3\nB,Elm,4,4\nB,Fir,1,3\n"
    )
    rows = rejudge.rate(path, method="mean").estimates.filter(variable="total")
    assert rows.select("document", "rating").rows() == [("Elm", 8.5), ("Fir", 4.5)]
    rows = rejudge.rate(path).estimates.pivot("variable", index="document", values="rating")
    assert rows["total"].to_list() == pytest.approx((rows["Story"] + rows["Craft"]).to_list())


def test_a_totals_interval_allows_for_halo():
    held = []
    for seed in range(10):
        halo, true = panel(seed, 80, [1.0] * 4)
        parts = [
            frame(halo + panel(seed + 50 * k, 80, [0.3] * 4, slope=0)[0], variable=f"v{k}")
            for k in (1, 2, 3)
        ]
        rows = rejudge.rate(pl.concat(parts)).estimates.filter(variable="total")
        held.append(covered(rows, "panel", 3 * true))
    assert 0.92 < np.mean(held) < 0.98


def test_variables_with_different_judges_still_have_a_total():
    one, other = (frame(panel(k, 10, [0.5] * 3)[0], variable=f"v{k}") for k in (1, 2))
    result = rejudge.rate(pl.concat([one, other.with_columns(pl.col("judge") + "x")]))
    assert result.estimates.filter(variable="total")["rating"].is_not_null().sum() == 10
    assert "total" not in result.agreement["variable"]
    assert result.findings


def test_the_crowd_within_by_hand():
    result = rejudge.rate(frame([[[12, 8], [14, 12], [9, 9]]]), truth=truth([10]))
    row = result.repeats.row(0, named=True)
    assert [row[name] for name in ("first", "second", "combined")] == pytest.approx([7, 3, 10 / 3])
    assert row["two_judges"] == pytest.approx((3**2 + 0.5**2 + 1.5**2) / 3)
    assert row["repeat_worth"] == pytest.approx((7 - 10 / 3) / (7 - 11.5 / 3))


def test_steegens_figures():
    folder = shared("data/ratings/steegen")
    result = rejudge.rate(folder / "ratings.csv", truth=folder / "truth.csv")
    errors = result.repeats.select("first", "second", "combined").row(0)
    assert errors == pytest.approx((517.4, 588.9, 467.5), abs=0.05)
    assert result.repeat_tests.select("t", "df").row(0) == pytest.approx((4.02, 139), abs=0.005)


def odd_tables():
    random = np.random.default_rng(0)
    for shape in product((1, 2, 7), (1, 2, 3), (1, 2)):
        yield random.integers(1, 6, shape)
    yield np.full((7, 3, 2), 4)
    yield np.zeros((3, 2))
    yield np.tile(np.arange(8)[:, None, None], (1, 4, 2))
    yield np.where(np.eye(7), 3 + np.arange(7), np.nan)
    yield np.column_stack([np.arange(9), -np.arange(9)])
    yield np.array([[1, 2, 3], [1e9, 2e9, np.nan], [0, 0, 0]])
    yield 1e-9 * random.normal(size=(8, 3)) + 1


@pytest.mark.parametrize("table", list(odd_tables()))
def test_odd_tables_give_ordered_intervals(table):
    rows, known = frame(table), truth(np.arange(len(table)) % 4)
    halves = rows.with_columns(system=pl.lit("a")), rows.with_columns(system=pl.lit("b"))
    rubric = pl.concat(pl.concat(halves).with_columns(variable=pl.lit(name)) for name in "xy")
    for result in (
        rejudge.rate(rows, truth=known, learn=True, missing=""),
        rejudge.rate(rubric, missing="", baseline="a"),
    ):
        assert all(isinstance(one, pl.DataFrame) for one in result.tables.values())
        found = result.estimates
        assert (found["rating_low"] <= found["rating"] + 1e-9).all()
        assert (found["rating"] <= found["rating_high"] + 1e-9).all()
        assert found["rating_low"].is_finite().all()
        assert found.select("rating", "rating_low", "panel_high").null_count().row(0) == (0, 0, 0)
        assert (found["panel_low"] < found["panel_high"]).all()
        assert "undefined" not in " ".join(result.findings)
        json.dumps(dict(result.diagnostics), allow_nan=False)


def test_the_order_of_rows_changes_nothing():
    rows = rejudge.simulate("ratings", documents=30, variables=2, systems=2).ratings
    one, other = rejudge.rate(rows), rejudge.rate(rows.sample(fraction=1, shuffle=True, seed=0))
    assert all(one.tables[name].equals(other.tables[name]) for name in one.tables)
    assert pickle.loads(pickle.dumps(one)).findings == one.findings


def test_simulated_judges_are_what_they_say():
    made = rejudge.simulate("ratings", documents=1500, points=101, per_document=4, seed=1)
    found = rejudge.rate(made.ratings).judges
    for name in ("leniency", "noise", "bias"):
        assert found[name].to_numpy() == pytest.approx(
            made.judges[name].to_numpy(), rel=0.15, abs=2
        )


def test_from_simulation_to_report(tmp_path):
    assert run("simulate", "ratings", "--documents", 20, "--out", tmp_path / "made").status == 0
    files = tmp_path / "made/ratings.csv", "--truth", tmp_path / "made/truth.csv"
    done = run("rate", *files, "--out", tmp_path / "out", "--report", tmp_path / "report.html")
    assert done.status == 0
    assert all(words in done.out for words in ("The answer", "Whom to trust", "What to do next"))
    assert pl.read_csv(tmp_path / "out/estimates.csv").height == 20
    assert "<svg" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"learn": True}, "Give --truth"),
        ({"method": "mode"}, "hierarchical, mean, median"),
        ({"baseline": "a"}, "Add a system column"),
        ({"learn": True, "opinion": True, "truth": truth([1, 2])}, "Leave one of them out"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(rejudge.InputError, match=words):
        rejudge.rate(frame([[1, 2], [3, 4]]), **options)
