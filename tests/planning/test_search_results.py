"""Searches against brute force, and their models and intervals against simulation."""

import json
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from command_line import run
from planning.pilots import EXAMPLES, coded, frame_of, least_coverage, truth_of
from polars.testing import assert_frame_equal

import rejudge

RULES = {
    "single": (1, 1),
    "union-2": (2, 1),
    "intersection-2": (2, 2),
    "union-3": (3, 1),
    "majority-3": (3, 2),
    "intersection-3": (3, 3),
}


def random_search(rng, depth=3):
    if depth == 0 or rng.random() < 0.2:
        return f"c{rng.integers(5)}"
    operator = rng.choice(["AND", "OR", "AND NOT", "OR NOT"])
    return f"({random_search(rng, depth - 1)} {operator} {random_search(rng, depth - 1)})"


def meets(query, has):
    """Python's own operators have the same precedence, and share no code with the parser."""
    expression = query.replace("AND", "&").replace("OR", "|").replace("NOT", "~")
    return eval(expression, {f"c{code}": has[..., code] for code in range(has.shape[-1])})


def files(chosen, mode):
    judges, votes = RULES[mode]
    teams = combinations(range(chosen.shape[1]), judges)
    return np.array([chosen[:, team].sum(axis=1) >= votes for team in teams])


def search(true, chosen, queries=None, **options):
    queries = queries and pl.DataFrame({"query": queries})
    return rejudge.search(frame_of(chosen), truth=truth_of(true), queries=queries, **options)


@pytest.fixture(scope="module")
def small():
    rng = np.random.default_rng(0)
    true, chosen = coded(rng, 70, 3, codes=5, shared=1.0)
    queries = [random_search(rng) for _ in range(40)]
    queries += ["NOT c0", "c1 AND NOT c1", "c1 OR NOT c1", "c2", "c2"]
    return true, chosen, queries, search(true, chosen, queries)


def test_counts_match_brute_force(small):
    true, chosen, _, result = small
    assert set(result.searches["mode"]) == set(RULES)
    for row in result.searches.to_dicts():
        found, wanted = meets(row["query"], files(chosen, row["mode"])), meets(row["query"], true)
        outcomes = (found & wanted, ~found & wanted, found & ~wanted)
        counts = [outcome.sum(axis=1).mean() for outcome in outcomes]
        assert [row["correct"], row["missed"], row["false_drops"]] == pytest.approx(counts)
        assert (row["recall"] is None) == (row["note"] is not None) == (not wanted.any())


def test_the_independent_model_matches_enumeration(small):
    true, chosen, _, result = small
    patterns = np.array(list(product([False, True], repeat=5)))
    for row in result.searches.to_dicts():
        file = files(chosen, row["mode"])
        rate = np.where(true, file[:, true].mean(), file[:, ~true].mean())[:, None]
        chance = np.where(patterns, rate, 1 - rate).prod(axis=2) @ meets(row["query"], patterns)
        wanted = meets(row["query"], true)
        assert row["false_drops_independent"] == pytest.approx(chance[~wanted].sum(), abs=1e-9)
        if wanted.any():
            assert row["recall_independent"] == pytest.approx(chance[wanted].mean())


def test_lengths_average_their_searches_as_often_as_each_is_run(small):
    *_, queries, result = small
    times = pl.col("searches")
    means = (pl.col("correct", "missed", "false_drops") * times).sum() / times.sum()
    expected = result.searches.group_by("mode", "codes", maintain_order=True).agg(
        times.sum(), means
    )
    assert_frame_equal(result.retrieval.select(expected.columns), expected)
    assert result.retrieval.filter(mode="single")["searches"].sum() == len(queries)


def test_counts_scale_to_the_collection_and_recall_does_not(small):
    true, chosen, queries, result = small
    scaled = search(true, chosen, queries, documents=700).retrieval
    assert scaled["missed"].to_numpy() == pytest.approx(10 * result.retrieval["missed"].to_numpy())
    assert scaled["recall"].equals(result.retrieval["recall"])


def test_joint_probabilities_and_the_line_follow_their_definitions(small):
    true, chosen, *_ = small
    result = search(true, chosen)
    for row in result.joint.filter(mode="single").to_dicts():
        sets = [list(codes) for codes in combinations(range(5), row["codes"])]
        held = [chosen[true[:, codes].all(axis=1)][:, :, codes].all(axis=2) for codes in sets]
        assert row["probability"] == pytest.approx(np.concatenate(held).mean())
    rows = result.retrieval.filter(pl.col("recall") > 0, mode="single")
    residual = np.log(rows["recall"] / rows["recall_line"]).to_numpy() * rows["searches"].to_numpy()
    assert [residual.sum(), residual @ rows["codes"].to_numpy()] == pytest.approx([0, 0], abs=1e-8)
    hit = (chosen & true[:, None]).sum() / (3 * true.sum())
    assert rows["recall_independent"].to_numpy() == pytest.approx(hit ** rows["codes"].to_numpy())


def test_a_review_is_its_own_mode_and_a_repeat_is_no_judge():
    codings = pl.DataFrame(
        [
            ("d", "ann", 1, "a", None),
            ("d", "ann", 2, "b", None),
            ("d", "rev", 1, "a", "ann"),
            ("d", "rev", 1, "b", "ann"),
        ],
        ["document", "judge", "repeat", "code", "reviews"],
        orient="row",
    )
    truth = pl.DataFrame({"document": "d", "code": ["a", "b"]})
    result = rejudge.search(codings, truth=truth, queries=pl.DataFrame({"query": ["a AND b"]}))
    assert result.retrieval.select("mode", "recall").rows() == [("single", 0), ("reviewed", 1)]


def test_the_forecast_follows_dependence_where_the_independent_model_cannot():
    true, chosen = coded(np.random.default_rng(1), 3000, 1, codes=8, shared=2.0)
    row = search(true, chosen).retrieval.filter(codes=4).row(0, named=True)
    assert row["recall_low"] < row["recall_forecast"] < row["recall_high"]
    assert row["recall_independent"] < row["recall_low"] - 0.1


def test_the_forecast_knows_that_single_labels_exclude_each_other():
    rng = np.random.default_rng(2)
    label = rng.integers(4, size=2000)
    said = np.where(rng.random(2000) < 0.6, label, rng.integers(4, size=2000))
    labels = np.eye(4, dtype=bool)
    row = search(labels[label], labels[said][:, None], ["c0 AND NOT c1"]).retrieval.to_dicts()[0]
    assert row["recall_forecast"] == pytest.approx(row["recall"], abs=0.005)


def test_the_test_of_independence_holds_its_level_and_has_power():
    def rejections(runs, shared):
        pilots = (coded(np.random.default_rng(seed), 120, 1, shared=shared) for seed in range(runs))
        tests = (search(*pilot, ["c0"]).independence["p_value"][0] for pilot in pilots)
        return np.mean([p_value < 0.05 for p_value in tests])

    assert rejections(60, 0.0) <= 1 - least_coverage(60)
    assert rejections(5, 2.0) == 1


def test_intervals_cover_the_population_of_documents_and_judges():
    world = {"shared": 1.0, "cell": 1.0, "people": 0.5}
    query, runs = "(c0 OR c1) AND c2", 60
    true, chosen = coded(np.random.default_rng(3), 200_000, 1, own_judges=True, **world)
    found, wanted = meets(query, chosen[:, 0]), meets(query, true)
    answers = {
        "recall": found[wanted].mean(),
        "missed": 150 * (wanted & ~found).mean(),
        "false_drops": 150 * (found & ~wanted).mean(),
    }
    rows = pl.concat(
        search(*coded(np.random.default_rng(seed), 150, 3, **world), [query]).retrieval.head(1)
        for seed in range(runs)
    )
    for name, answer in answers.items():
        covered = (rows[f"{name}_low"] <= answer) & (rows[f"{name}_high"] >= answer)
        assert covered.mean() >= least_coverage(runs), name


def test_given_searches_are_compared_with_drawn_ones():
    true, chosen = coded(np.random.default_rng(4), 400, 1)
    chosen[::2, :, 0] = False
    result = search(true, chosen, ["c0"])
    row = result.comparison.row(0, named=True)
    assert row["difference"] == pytest.approx(row["recall_given"] - row["recall_drawn"])
    assert row["difference_high"] < 0
    assert "do not stand in for yours" in result.findings[-1]


def test_the_order_of_rows_changes_nothing(small):
    true, chosen, queries, result = small
    shuffled = frame_of(chosen).sample(fraction=1, shuffle=True, seed=0)
    again = rejudge.search(
        shuffled, truth=truth_of(true).reverse(), queries=pl.DataFrame({"query": queries[::-1]})
    )
    assert_frame_equal(again.retrieval, result.retrieval)


def test_the_command_writes_rates_that_plan_reads(tmp_path):
    folder = EXAMPLES / "codings"
    pilot = [folder / "codings.csv", "--truth", folder / "truth.csv", "--documents", 5000]
    done = run("search", *pilot, "--out", tmp_path, "--report", tmp_path / "report.html")
    assert done.status == 0
    assert "With one judge a document, a search finds" in done.out
    assert (tmp_path / "report.html").read_text().count("<svg") >= 3
    prices = ["--documents", 5000, "--searches", 100, "--hourly", 30, "--miss-cost", 5]
    plan = json.loads(run("plan", "--rates", tmp_path / "rates.csv", *prices, "--json").out)
    assert plan["findings"][0].startswith("Pay for ")


def test_a_drawn_search_counts_its_own_document_once():
    true, chosen = coded(np.random.default_rng(7), 400, 1, codes=40)
    codings, truth = frame_of(chosen), truth_of(true)
    long_searches = pl.col("codes").is_between(8, 10)
    whole, scaled = (
        rejudge.search(codings, truth=known).retrieval.filter(long_searches)
        for known in (truth, truth_of(true[:40]))
    )
    # Counting it ten times over would give about ten matches.
    matches = (pl.col("correct") + pl.col("missed")).mean()
    assert scaled.select(matches).item() == pytest.approx(whole.select(matches).item(), rel=0.3)
