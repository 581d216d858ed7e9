"""A verified sample that favours doubtful documents must still speak for them all.

Where the sample is exact, each of its documents stands for so many copies of itself, and the
weighted result must equal that of verifying every copy.
"""

import numpy as np
import polars as pl
import pytest
from planning.pilots import coded, frame_of, labelled, least_coverage, long, ranked, truth_of

import rejudge
from rejudge._stats.ratios import proportion, ratio

COPIES = 6


def copied(judgments, truth, unit, heavy):
    """Judgments with copies of the heavy units, the truth of them all, and that of one of each."""
    times = pl.when(pl.col(unit).is_in(list(heavy))).then(COPIES).otherwise(1)
    name = pl.format("{}-{}", unit, "copy").alias(unit)
    judgments, truth = (
        frame.with_columns(copy=pl.int_ranges(times), sampled=1 / times).explode("copy")
        for frame in (judgments, truth)
    )
    return (
        judgments.with_columns(name).drop("copy", "sampled"),
        truth.with_columns(name).drop("copy", "sampled"),
        truth.filter(copy=0).with_columns(name).drop("copy"),
    )


def assert_same(results, **columns):
    whole, drawn = results
    for table, names in columns.items():
        wanted, got = (getattr(one, table).select(names.split()) for one in (whole, drawn))
        np.testing.assert_allclose(got.to_numpy(), wanted.to_numpy(), atol=1e-6, err_msg=table)


@pytest.fixture(scope="module")
def sets():
    true, chosen = coded(np.random.default_rng(0), 60, 3, cell=1.5, codes=4)
    easy = np.argsort(chosen.std(axis=1).sum(axis=1), kind="stable")[:25]
    return copied(frame_of(chosen), truth_of(true), "document", [f"d{one}" for one in easy])


def test_codings_are_scored_as_if_every_copy_were_verified(sets):
    codings, *truths = sets
    assert_same(
        [rejudge.code(codings, truth=truth) for truth in truths],
        scores="precision recall f1 accuracy",
        judges="hit_rate false_rate",
        codes="hit_rate false_rate",
        modes="hit_rate false_rate codes",
        calibration="probability true_share",
    )


def test_so_are_plans_and_searches(sets):
    codings, *truths = sets
    prices = pl.DataFrame({"judge": ["j0"], "cost": 1.0})
    assert_same(
        [rejudge.plan(codings, truth=truth, max_judges=3) for truth in truths],
        options="hit_rate false_rate missed_codes false_codes",
    )
    assert_same(
        [rejudge.plan(codings, truth=truth, prices=prices) for truth in truths],
        panels="accuracy observed_accuracy",
    )
    queries = pl.DataFrame({"query": ["c0", "c1 AND c2", "c0 OR NOT c3"]})
    assert_same(
        [rejudge.search(codings, truth=truth, queries=queries) for truth in truths],
        retrieval="recall correct missed false_drops recall_independent false_drops_independent",
        searches="correct missed false_drops",
        joint="probability",
    )


def test_rankings_are_scored_as_if_every_copy_were_verified():
    rankings, truth = ranked(np.random.default_rng(1), 30, [0.5, 1, 1], [0.3, 0.3, 1], items=4)
    rankings, *truths = copied(rankings, truth, "question", range(1, 11))
    assert_same(
        [rejudge.rank(rankings, truth=t, method="borda", compare="none") for t in truths],
        accuracy="share excess",
        judges="truth_distance",
    )
    whole, drawn = (rejudge.rank(rankings, truth=t, method="borda").repeats[0] for t in truths)
    assert drawn["combined"][0] == pytest.approx(whole["combined"][0])
    whole, drawn = (rejudge.plan(rankings, truth=truth).diagnostics for truth in truths)
    assert drawn["observed_error"] == pytest.approx(whole["observed_error"])


def test_ratings_are_scored_as_if_every_copy_were_verified():
    rng = np.random.default_rng(2)
    true, size = rng.normal(size=40), np.repeat([0.3, 1.5], 20)[:, None]
    twice = [long(true[:, None] + size * rng.normal(size=(40, 3)), "rating") for _ in range(2)]
    ratings = pl.concat(one.with_columns(repeat=1 + k) for k, one in enumerate(twice))
    truth = long(true, "rating")
    ratings, *truths = copied(ratings, truth, "document", truth["document"][:20])
    assert_same(
        [rejudge.rate(ratings, truth=truth) for truth in truths],
        scores="rmse mae mean_error correlation coverage",
        judges="rmse",
        repeats="first second combined two_judges repeat_worth",
    )
    whole, drawn = (rejudge.plan(ratings, truth=truth).diagnostics for truth in truths)
    assert drawn["observed_error"] == pytest.approx(whole["observed_error"])


def test_the_replacement_test_is_weighted_too():
    _, votes = labelled(np.random.default_rng(3), 80, [0.8] * 5, labels=3)
    easy = [f"d{one:05}" for one in np.flatnonzero(votes[:, 0] == votes[:, 1])]
    people = long(votes[:, 2:]).with_columns(judge="p" + pl.col("judge"))
    codings, *truths = copied(long(votes[:, :2]), people, "document", easy)
    assert_same([rejudge.code(codings, truth=t) for t in truths], replacement="advantage")


def test_too_many_reference_answers_are_sampled(monkeypatch):
    _, votes = labelled(np.random.default_rng(11), 600, [0.9, 0.5, 0.8, 0.8, 0.8], labels=3)
    people = long(votes[:, 2:]).with_columns(judge="p" + pl.col("judge"))
    whole = rejudge.code(long(votes[:, :2]), truth=people).replacement
    monkeypatch.setattr("rejudge._stats.replacement._MOST_PAIRS", 4500)
    part = rejudge.code(long(votes[:, :2]), truth=people).replacement
    assert part["passes"].to_list() == whole["passes"].to_list() == [True, False]
    assert (whole["advantage"] - part["advantage"]).abs().max() < 0.06
    assert part["note"].str.contains("random part").all()


@pytest.mark.parametrize("easy_errors", [0.01, 0.04, 0.2])
def test_intervals_cover_though_the_heavy_documents_often_show_no_error(easy_errors):
    runs, rng = 2000, np.random.default_rng(4)
    chance, errors = np.repeat([[0.02, 0.4], [easy_errors, 0.35]], [800, 200], axis=1)
    run, document = np.nonzero(rng.random((runs, 1000)) < chance)
    wrong = 1.0 * (rng.random(len(run)) < errors[document])
    found = proportion(ratio(wrong, np.ones(len(run)), run, runs, weight=1 / chance[document]))
    low, high = found.interval(0.95)
    assert found.value.mean() == pytest.approx(errors.mean(), abs=0.006)
    assert np.mean((low <= errors.mean()) & (errors.mean() <= high)) > least_coverage(runs)


def test_learning_undoes_a_sample_that_was_drawn_by_the_truth():
    """One in ten is true, and the sample holds as many true ones as false."""
    rng = np.random.default_rng(5)
    true = 1 * (rng.random(3000) < 0.1)
    votes = np.where(rng.random((3000, 3)) < 0.75, true[:, None], 1 - true[:, None])
    chance = np.where(true, 0.9, 0.1)
    drawn = rng.random(3000) < chance
    truth = long(true).with_columns(sampled=chance).filter(drawn)
    found = rejudge.code(long(votes), truth=truth, learn=True).votes.filter(code="c1")
    unseen = found.join(truth, "document", "anti")["probability"].sum() / (~drawn).sum()
    assert unseen < 0.15


def test_learning_ratings_undoes_it_too():
    rng = np.random.default_rng(6)
    seen, shared = rng.normal(size=(2, 2000))
    chance = np.where(shared > 0, 0.4, 0.08)
    drawn = rng.random(2000) < chance
    ratings = long(seen[:, None] + 0.3 * rng.normal(size=(2000, 3)), "rating")
    truth = long(seen + shared, "rating").with_columns(sampled=chance).filter(drawn)
    found = rejudge.rate(ratings, truth=truth, learn=True).estimates["rating"].to_numpy()
    # Unweighted, the ratings would be 0.53 too high.
    assert abs((found - seen)[~drawn].mean()) < 0.2


def test_the_top_of_the_review_list_does_not_pass_for_the_whole():
    true, votes = labelled(np.random.default_rng(7), 600, [0.85] * 3)
    codings = long(votes)
    truth = long(true).join(rejudge.code(codings).review.head(60), "document", "semi")
    result = rejudge.code(codings, truth=truth)
    assert result.diagnostics["truth_not_random"]
    assert any("do not show how good the whole answer is" in line for line in result.findings)
    assert not any("Against the truth" in line for line in result.findings)
    for table in (result.scores, result.judges, result.modes):
        assert table["note"].str.contains("no random sample").all()
    plan = rejudge.plan(codings, truth=truth)
    assert plan.options.equals(rejudge.plan(codings).options)
    assert "no random sample" in plan.warnings[0]
    with pytest.raises(rejudge.InputError, match="no random sample"):
        rejudge.plan(codings, truth=truth, prices=pl.DataFrame({"judge": ["j0"], "cost": 1}))
    assert not rejudge.code(codings, truth=long(true).head(60)).diagnostics["truth_not_random"]


def test_nor_do_the_most_disputed_ratings_or_rankings():
    rng = np.random.default_rng(8)
    true = rng.normal(size=300)
    ratings = long(true[:, None] + rng.normal(size=(300, 3)), "rating")
    apart = ratings.group_by("document").agg(pl.col("rating").std()).top_k(40, by="rating")
    rated = rejudge.rate(ratings, truth=long(true, "rating").join(apart, "document", "semi"))
    rankings, truth = ranked(rng, 200, [1] * 3, [0] * 3, repeats=1, items=4)
    apart = rejudge.rank(rankings).questions.top_k(30, by=["peer_distance", "question"])
    truth = truth.filter(pl.col("question").cast(pl.String).is_in(apart["question"].implode()))
    for result in (rated, rejudge.rank(rankings, truth=truth, compare="none")):
        assert any("no random sample" in line for line in result.findings)
        assert sum("no random sample" in line for line in result.warnings) == 1


def test_adaptive_rankings_stay_out_of_agreement():
    rankings, truth = ranked(np.random.default_rng(9), 12, [1] * 5, [0.3] * 5, items=4)
    later = (pl.col("judge") > 3) & (pl.col("question") < 5)
    rankings = rankings.filter(later | (pl.col("judge") <= 3))
    results = [
        rejudge.rank(each, truth=truth, method="borda", compare="none")
        for each in (rankings.filter(~later), rankings.with_columns(adaptive=later))
    ]
    assert_same(results, questions="peer_distance self_distance", repeats="first combined")


def test_reviews_of_the_disputes_alone_are_no_option_for_every_document():
    true, votes = labelled(np.random.default_rng(10), 300, [0.8] * 3)
    split = long(true).filter(votes[:, 0] != votes[:, 1])["document"]
    codings = long(votes).with_columns(reviews=pl.when(judge="j2").then(pl.lit("j0;j1")))
    disputed = codings.filter((pl.col("judge") != "j2") | pl.col("document").is_in(split.implode()))
    fair, unfair = (rejudge.plan(each, truth=long(true)) for each in (codings, disputed))
    assert "reconciled" in fair.options["mode"]
    assert "reconciled" not in unfair.options["mode"]
    assert "leaves out 'reconciled'" in unfair.warnings[0]
    modes = rejudge.code(disputed, truth=long(true), method="majority").modes
    assert modes.filter(pl.col("note").str.contains("Holds only"))["mode"].to_list() == [
        "reconciled"
    ]
