"""The forecasts on real codings. benchmarks/forecasts.py has the larger versions."""

import polars as pl
import pytest
from shared_data import shared

import rejudge


def read(name):
    folder = shared(f"data/codings/{name}")
    codings, truth = (
        pl.read_csv(folder / f, infer_schema=False) for f in ("codings.csv", "truth.csv")
    )
    return codings.filter(pl.col("document").is_in(truth["document"].implode())), truth


@pytest.mark.parametrize("name", ["chexpert", "sonyc", "ecg", "affect"])
def test_two_judges_forecast_three(name):
    codings, truth = read(name)
    observed = rejudge.code(codings, truth=truth, method="majority").modes.filter(mode="union-3")
    seats = codings.select("document", "judge").unique().sort(pl.all())
    forecasts = []
    for seed in range(3):
        two = seats.sample(fraction=1, shuffle=True, seed=seed).group_by("document").head(2)
        plan = rejudge.plan(codings.join(two, on=["document", "judge"]), truth=truth, max_judges=3)
        forecasts.append(plan.options.filter(mode="union-3"))
    assert pl.concat(forecasts)["hit_rate"].mean() == pytest.approx(
        observed["hit_rate"][0], abs=0.03
    )


@pytest.mark.parametrize("name", ["chexpert", "sonyc"])
def test_the_forecast_of_recall(name):
    codings, truth = read(name)
    rows = rejudge.search(codings, truth=truth).retrieval.filter(
        pl.col("codes") <= 3, mode="single"
    )
    assert rows.height == 3
    assert (rows["recall_forecast"] - rows["recall"]).abs().max() < 0.04
