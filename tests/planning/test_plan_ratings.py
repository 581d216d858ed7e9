"""Plans, panels and next judgments for ratings."""

import numpy as np
import polars as pl
import pytest
from planning.pilots import long

import rejudge


def rated(rng, documents, noise, bias, *, repeats=2, shared=0.0):
    """Ratings and the true values. `noise` and `bias` are by judge."""
    true, judges = rng.normal(size=documents), len(noise)
    seen = (true + shared * rng.normal(size=documents))[:, None]
    seen = seen + bias * rng.normal(size=(documents, judges))
    passes = [
        long(seen + noise * rng.normal(size=seen.shape), "rating").with_columns(repeat=repeat + 1)
        for repeat in range(repeats)
    ]
    return pl.concat(passes), true


def option(result, judges, repeats):
    return result.options.filter(judges=judges, repeats=repeats).row(0, named=True)


@pytest.mark.parametrize(("noise", "bias"), [(0.5, 0.3), (1.5, 1.0)])
@pytest.mark.parametrize("opinion", [False, True])
def test_the_error_is_that_of_a_normal_posterior_or_a_plain_mean(noise, bias, opinion):
    pilot, true = rated(np.random.default_rng(0), 600, np.full(4, noise), np.full(4, bias))
    result = rejudge.plan(pilot, opinion=opinion, truth=None if opinion else long(true, "rating"))
    for judges, repeats in [(1, 1), (4, 2), (12, 1), (12, 5)]:
        exact = ((judges > 1 and not opinion) + judges / (bias**2 + noise**2 / repeats)) ** -0.5
        row = option(result, judges, repeats)
        assert row["rmse"] == pytest.approx(exact, rel=0.15)
        assert row["rmse_low"] < exact < row["rmse_high"]


@pytest.mark.parametrize(
    ("noise", "bias", "verdict"), [(1.0, 0.0, "Ask again"), (0.05, 1.0, "Ask someone else")]
)
def test_repeats_pay_against_noise_but_not_against_bias(noise, bias, verdict):
    pilot, _ = rated(np.random.default_rng(1), 60, np.full(4, noise), np.full(4, bias))
    result = rejudge.plan(pilot, judgment_cost=1, recruit_cost=60)
    assert result.findings[0].startswith(verdict)
    assert option(result, 3, 2)["cost"] == 3 * 2 * 60 + 3 * 60
    assert result.diagnostics["floor"] > 0


def test_a_truth_measures_the_floor():
    pilot, true = rated(np.random.default_rng(2), 500, np.full(5, 0.3), np.zeros(5), shared=0.6)
    result = rejudge.plan(pilot, truth=long(true, "rating"), target=0.3)
    assert result.diagnostics["floor"] == pytest.approx(0.6, rel=0.1)
    assert result.findings[0].startswith("No option reaches a typical error of at most 0.3")
    assert "<svg" in result.report()


def test_panels_are_scored_after_a_line_to_the_truth():
    pilot, true = rated(np.random.default_rng(3), 40, np.array([0.3, 2.0]), np.zeros(2), repeats=1)
    pilot = pilot.with_columns(rating=10 + 3 * pl.col("rating"))
    prices = pl.DataFrame({"judge": ["j0", "j1"], "cost": [2, 1]})
    row = rejudge.plan(pilot, truth=long(true, "rating"), prices=prices).panels.filter("chosen")
    given, others = pilot.filter(judge="j0")["rating"].to_numpy(), ~np.eye(40, dtype=bool)
    lines = [np.polyfit(given[kept], true[kept], 1) for kept in others]
    errors = [np.polyval(line, x) - y for line, x, y in zip(lines, given, true, strict=True)]
    assert row["judges"].item() == "j0"
    assert row["rmse"].item() == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_the_least_rated_documents_come_next():
    pilot, _ = rated(np.random.default_rng(4), 60, np.ones(8), np.zeros(8), repeats=1)
    thin = pl.col("document") < "d00010"
    rows = rejudge.next(pilot.filter(~thin | (pl.col("judge") < "j2")), count=10).assignments
    assert rows.filter(thin).height == 10
