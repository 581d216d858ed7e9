"""Small inputs whose right answer is known, and that other tools get wrong."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from ranking.panels import METHODS, MODELS, answers, column, ragged, rank, truth

from rejudge import InputError


def ranks(result):
    return column(result.consensus, "rank")


@pytest.mark.parametrize("method", ["borda", "kemeny", "hierarchical"])
def test_a_repeat_is_not_another_judge(method):
    result = rank(answers(loud="ab ab ab ab ab", two="ba", three="ba"), method)
    assert ranks(result) == {"b": 1, "a": 2}


@pytest.mark.parametrize("method", ["borda", "hierarchical"])
def test_perfect_consistency_stands_beside_the_worst_error(method):
    result = rank(answers(one="cba cba"), method, truth=truth("abc"), compare="none")
    assert result.judges.select("self_distance", "truth_distance").row(0) == (0, 1)
    assert any("Consistent and wrong: 'one'" in finding for finding in result.findings)


def test_answers_that_copy_the_order_shown_are_position_bias():
    frame = answers(one="abc cba").with_columns(shown="rank")
    result = rank(frame, "hierarchical")
    assert set(ranks(result).values()) == {1}
    assert result.judges["position_bias"][0] > 0
    assert result.judges["pattern"][0] == "echoes the order shown"
    assert not any("one order only" in warning for warning in result.warnings)


@pytest.mark.parametrize("method", ["borda", "hierarchical"])
def test_one_shown_order_cannot_tell_position_from_merit(method):
    frame = answers(one="abc abc", two="abc").with_columns(shown="rank")
    result = rank(frame, method)
    assert any("cannot be told from merit" in warning for warning in result.warnings)
    assert ranks(result) == {"a": 1, "b": 2, "c": 3}
    assert result.judges["pattern"].is_null().all()


def test_orders_that_run_in_a_circle_are_not_one_order():
    frame = answers(one="ab bc ca").with_columns(shown="rank")
    assert not any("one order only" in w for w in rank(frame, unranked="unseen").warnings)


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_item_says_nothing_unless_the_rest_come_last(method):
    full = {"one": "abc", "two": "bac", "three": "cab"}
    frame = answers(**full, four="c", five="c", six="c")
    unseen, last = (rank(frame, method, unranked=reading) for reading in ("unseen", "last"))
    without = column(rank(answers(**full), method).consensus, "score")
    tolerance = 0.3 if method.startswith("thurstone") else 1e-3
    assert column(unseen.consensus, "score") == pytest.approx(without, abs=tolerance)
    assert [item for item, place in ranks(last).items() if place == 1] == ["c"]


@pytest.mark.parametrize("method", METHODS)
def test_groups_that_were_never_compared_are_named(method):
    frame = answers(p="ab", q="ab", r="ba", s="cd", t="cd", u="dc")
    result = rank(frame, method, unranked="unseen")
    assert any("('a' and 'b'), ('c' and 'd')" in warning for warning in result.warnings)
    assert column(result.consensus, "group") == {"a": 1, "b": 1, "c": 2, "d": 2}
    assert "no single order" in result.findings[0]
    if method in MODELS:
        assert result.consensus["probability_first"].is_null().all()
        assert result.consensus["rank_high"].min() >= 3
        assert result.precedence["probability"].count() == 2


@pytest.mark.parametrize("method", METHODS)
def test_an_unbeaten_item_has_a_finite_score(method):
    result = rank(answers(p="ab", q="ab", r="bc", s="cb"), method, unranked="unseen")
    assert [item for item, place in ranks(result).items() if place == 1] == ["a"]
    assert np.isfinite(result.consensus["score"].to_numpy()).all()


def test_an_item_twice_in_one_ranking_is_refused():
    with pytest.raises(InputError) as refusal:
        rank(answers("colours", ann="aba"))
    assert all(name in str(refusal.value) for name in ("'ann'", "'colours'", "'a'"))


@pytest.mark.parametrize("method", ["borda", "hierarchical"])
def test_repeating_each_verdict_does_not_shrink_the_leaderboards_interval(method):
    def board(repeats):
        said = ["ab "] * 18 + ["ba "] * 12
        frame = pl.concat(answers(f"q{n}", one=order * repeats) for n, order in enumerate(said))
        return rank(frame, method, leaderboard=True).leaderboard

    once = board(1)
    assert_frame_equal(board(10), once)
    assert once["item"].to_list() == ["a", "b"]
    assert not once["clear_lead"][0]
    # Wilson's interval for 18 of 30 is .42 to .75.
    assert once.select("score_low", "score_high").row(0) == pytest.approx((0.42, 0.75), abs=0.025)


def test_a_truth_for_other_questions_scores_the_shared_ones_and_names_the_rest():
    frame = pl.concat([answers("q1", one="abc"), answers("q2", one="abc")])
    result = rank(frame, truth=pl.concat([truth("acb", "q1"), truth("abc", "q3")]), compare="none")
    assert result.methods.filter(method="borda").select("question", "distance").rows() == [
        ("q1", 1)
    ]
    assert all(name in " ".join(result.warnings) for name in ("'q2'", "'q3'"))


@pytest.mark.parametrize("method", ["hierarchical", "plackett-luce", "kemeny", "borda"])
def test_ties_stay_visible(method):
    result = rank(answers(one="abc", two="bac"), method)
    assert ranks(result) == {"a": 1, "b": 1, "c": 3}
    assert "'a' and 'b' (tied), 'c'" in result.findings[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("judges", "unranked"),
    [
        ({"one": "a=bcd", "two": "abc=d", "three": "abcd"}, None),
        ({"one": "ab", "two": "abc", "three": "a", "four": "abcd"}, "last"),
        ({"one": "abc", "two": "bcd", "three": "ad", "four": "abd", "five": "acd"}, "unseen"),
        ({"one": "ab bc cd ad ac bd", "two": "a=b b=c cd ac bd"}, "unseen"),
        ({"one": "abcd abcd bacd abdc"}, None),
    ],
    ids=["ties", "top-k", "subsets", "pairs with draws", "one judge"],
)
def test_every_kind_of_ranking_in_every_method(method, judges, unranked):
    result = rank(answers(**judges), method, unranked=unranked)
    assert ranks(result) == {"a": 1, "b": 2, "c": 3, "d": 4}


@pytest.mark.parametrize("method", ["hierarchical", "plackett-luce", "kemeny", "weighted-borda"])
def test_row_order_and_names_change_nothing(method):
    frame = ragged(np.random.default_rng(1))
    renamed = frame.sample(fraction=1, shuffle=True, seed=1).with_columns(
        pl.col("judge").replace({"j0": "zz"}), pl.col("item").replace({"i0": "zz"})
    )
    one, other = (rank(f, method, unranked="unseen").consensus for f in (frame, renamed))
    both = one.join(other.with_columns(pl.col("item").replace({"zz": "i0"})), ["question", "item"])
    assert both["score"].to_list() == pytest.approx(both["score_right"].to_list(), abs=0.01)


@pytest.mark.parametrize(("method", "items"), [("kemeny", 2000), ("weighted-borda", 5000)])
def test_thousands_of_items(method, items):
    order = np.arange(items)
    frame = pl.concat(
        pl.DataFrame({"judge": judge, "item": order, "rank": place + 1})
        for judge, place in enumerate([order, order, order ^ 1])
    )
    result = rank(frame, method)
    assert result.consensus["item"].cast(pl.Int64).to_list() == order.tolist()
    assert result.judges["peer_distance"][2] == pytest.approx(1 / (items - 1))
