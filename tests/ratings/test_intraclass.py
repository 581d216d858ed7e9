"""Reliability, against pingouin, dense least squares and simulation."""

import numpy as np
import polars as pl
import pytest
from ratings.rated import frame, panel, thinned

import rejudge
from rejudge._ratings.cells import RatedCells
from rejudge._ratings.intraclass import MEASURES, Intraclass
from rejudge._ratings.read import load_ratings
from rejudge._ratings.two_way import residuals


def agreement(rows):
    return {row["measure"]: row for row in rejudge.rate(rows).agreement.to_dicts()}


@pytest.mark.parametrize(("documents", "judges"), [(6, 4), (40, 2), (25, 7)])
def test_complete_designs_match_pingouin(documents, judges, monkeypatch):
    pingouin = pytest.importorskip("pingouin")
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    rows = frame(panel(0, documents, [0.8] * judges, np.linspace(-1, 1, judges))[0])
    theirs = pingouin.intraclass_corr(rows.to_pandas(), "document", "judge", "rating")
    ours = agreement(rows)
    ends = theirs[next(name for name in theirs if name.startswith("CI95"))]
    for name, value, interval in zip(MEASURES, theirs["ICC"], ends, strict=True):
        assert ours[name]["value"] == pytest.approx(value)
        assert [ours[name]["value_low"], ours[name]["value_high"]] == pytest.approx(
            interval, abs=0.0051
        )


def test_the_variances_are_those_of_repeated_studies():
    ratings, found = load_ratings(frame(np.zeros((80, 4)))), []
    for seed in range(400):
        cells = RatedCells.of(ratings, panel(seed, 80, [1.0] * 4)[0].ravel())
        measures = Intraclass(cells).measures().values()
        found.append([(one.value[0], one.variance[0]) for one in measures])
    value, variance = np.transpose(found)
    # Three standard errors of the simulation.
    assert variance.mean(axis=1) == pytest.approx(value.var(axis=1), rel=0.21)


def test_two_way_residuals_are_least_squares():
    table = thinned(panel(1, 30, [1.0] * 9, np.arange(9))[0], 2)
    row, column = np.nonzero(np.isfinite(table))
    design, values = np.hstack([np.eye(30)[row], np.eye(9)[column]]), table[row, column]
    expected = values - design @ np.linalg.lstsq(design, values)[0]
    assert residuals(row, column, values) == pytest.approx(expected, abs=1e-6)


def test_intervals_cover_on_an_incomplete_design_with_repeats():
    ratings = load_ratings(frame(thinned(np.zeros((40, 8, 2)), 3)))
    true, held = {"icc1": 1 / 2.25, "icc2": 1 / 2.25, "icc3": 1 / 2}, []
    for seed in range(300):
        normal = np.random.default_rng(seed).normal
        values = normal(size=40)[ratings.unit] + normal(0, 0.5, 8)[ratings.judge]
        values += normal(0, 0.6, (40, 8))[ratings.unit, ratings.judge] + normal(0, 0.8, len(values))
        found = Intraclass(RatedCells.of(ratings, values)).measures()
        ends = {name: found[name].interval(0.95) for name in true}
        held.append([low[0] <= true[name] <= high[0] for name, (low, high) in ends.items()])
    # Three standard errors of the simulation.
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.038)


def test_repeats_are_not_averaged_away():
    table = panel(2, 800, [0.0, 0.0, 0.0])[0][:, :, None]
    found = agreement(frame(table + np.random.default_rng(3).normal(size=(800, 3, 5))))
    assert found["icc2"]["value"] == pytest.approx(0.5, abs=0.04)
    assert found["retest"]["value"] == pytest.approx(0.5, abs=0.04)


def test_which_fits_and_the_judges_needed():
    crossed = agreement(frame(panel(4, 2000, [1.1] * 3)[0]))
    assert [name for name, row in crossed.items() if row["fits"]] == ["icc2", "icc2k"]
    assert crossed["icc2"]["judges_needed"] == 5
    nested = frame(panel(4, 50, [1.0] * 3)[0]).with_columns(judge=pl.int_range(150).cast(pl.String))
    nested = agreement(nested)
    assert [name for name, row in nested.items() if row["fits"]] == ["icc1", "icc1k"]
    assert nested["icc3"]["value"] is None
    assert "share several documents" in nested["icc3"]["note"]


def test_adaptive_ratings_do_not_bias_agreement():
    table, _ = panel(5, 100, [1.0] * 4)
    table[np.abs(table[:, 0] - table[:, 1]) < 1.5, 2:] = np.nan
    rows = frame(table).with_columns(adaptive=pl.col("judge") > "j001")
    result, planned = rejudge.rate(rows), rejudge.rate(frame(table[:, :2]))
    assert result.agreement["value"].to_list() == pytest.approx(
        planned.agreement["value"].to_list()
    )
    assert result.estimates["judges"].max() == 4


def test_a_pairs_kappa_is_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    table = (3 + panel(6, 60, [0.7] * 3, [0, 0.5, 0])[0]).round().clip(1, 5)
    pair = rejudge.rate(frame(table)).judge_pairs.row(0, named=True)
    expected = metrics.cohen_kappa_score(*table.T[:2], weights="quadratic", labels=[1, 2, 3, 4, 5])
    assert pair["kappa_quadratic"] == pytest.approx(expected)
