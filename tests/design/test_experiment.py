from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import rejudge
from rejudge._codings.experiment.control import control_table
from rejudge._codings.experiment.mixed import fit_mixed
from rejudge._codings.read import load_codings


@pytest.mark.parametrize(("documents", "judges"), [(30, 8), (6, 20)])
def test_the_mixed_model_is_the_classical_analysis_when_balanced(documents, judges):
    random = np.random.default_rng(3)
    group = np.arange(judges) % 2
    table = random.normal(size=(documents, 1)) + random.normal(0.5 * group)
    table += random.normal(size=table.shape)
    document, judge = np.indices(table.shape).reshape(2, -1)
    fixed = np.column_stack([np.ones(table.size), group[judge]])
    fit = fit_mixed(table.ravel(), fixed, document, judge)

    means = table.mean(axis=0)
    classical = stats.ttest_ind(means[group == 1], means[group == 0]).statistic
    assert fit.effects[1] / fit.covariance[1, 1] ** 0.5 == pytest.approx(classical, rel=5e-3)
    left = table - means - table.mean(axis=1, keepdims=True) + table.mean()
    residual = (left**2).sum() / (documents - 1) / (judges - 1)
    assert fit.residual == pytest.approx(residual, rel=5e-3)
    between = table.mean(axis=1).var(ddof=1) - residual / judges
    assert fit.documents == pytest.approx(between, rel=1e-2)


def two_judges(agreement, batches, random):
    """Each document has a shared code, and with chance 1 - agreement a disputed one too."""
    rows = []
    for document, (chance, batch) in enumerate(zip(agreement, batches, strict=True)):
        rows += [(f"d{document}", judge, "x", batch) for judge in "ab"]
        if random.random() > chance:
            rows.append((f"d{document}", "a", "y", batch))
    column = "date" if isinstance(batches[0], date) else "batch"
    return load_codings(pl.DataFrame(rows, ["document", "judge", "code", column], orient="row"))


BATCHES = [f"batch {1 + n // 30}" for n in range(360)]


def test_a_steady_process_is_rarely_flagged():
    random = np.random.default_rng(0)
    alarms = sum(
        control_table(two_judges([0.6] * 360, BATCHES, random), level=0.95)["drift"].any()
        for _ in range(150)
    )
    assert alarms <= stats.binom.ppf(0.99, 150, 0.05)


def test_one_bad_batch_is_flagged_alone():
    agreement = [0.15 if batch == "batch 10" else 0.8 for batch in BATCHES]
    table = control_table(two_judges(agreement, BATCHES, np.random.default_rng(1)), level=0.95)
    assert table["batch"].to_list() == [f"batch {n}" for n in range(1, 13)]
    assert table.filter("drift")["batch"].to_list() == ["batch 10"]


def test_a_lasting_shift_is_flagged_from_where_it_starts():
    agreement = [0.8] * 240 + [0.5] * 120
    table = control_table(two_judges(agreement, BATCHES, np.random.default_rng(2)), level=0.95)
    assert table["drift"].to_list() == [False] * 8 + [True] * 4


def test_thin_days_are_pooled_into_weeks():
    days = [date(2024, 1, 1) + timedelta(n // 3) for n in range(84)]
    table = control_table(two_judges([0.7] * 84, days, np.random.default_rng(0)), level=0.95)
    assert table["documents"].to_list() == [21] * 4


def test_one_batch_has_no_limits_and_says_why():
    table = control_table(two_judges([0.5] * 20, ["b"] * 20, np.random.default_rng(0)), level=0.95)
    assert table["drift"].to_list() == [None]
    assert "two batches" in table["note"][0]


def test_simulated_judges_err_as_their_parameters_say():
    made = rejudge.simulate("rankings", questions=30, regime="stubborn")
    ranks = made.rankings.pivot("repeat", index=["question", "judge", "item"], values="rank")
    moved = ranks.group_by("judge").agg(moved=(pl.col("1") - pl.col("2")).abs().mean())
    judges = moved.join(made.judges, on="judge")
    assert stats.spearmanr(judges["moved"], judges["noise"]).statistic > 0.9
    assert judges.filter(bias=3).height == 2


def test_simulate_refuses_options_of_the_other_kind():
    with pytest.raises(rejudge.InputError, match="--items does not apply to codings"):
        rejudge.simulate("codings", items=3)
