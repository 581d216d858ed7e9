"""Every kind of ranking, small enough to know the answer or simulated with a known truth."""

import numpy as np
import polars as pl
import pytest
from hierarchical.studies import ahead, fit, rank_coverage, share_reversed, simulate, written
from hypothesis import given, settings
from hypothesis import strategies as st

from rejudge._rankings.models.hierarchical import blocks, solver


def test_two_judges_outvote_one_who_repeats():
    a, b = fit(written(x="ab ab ab ab ab", y="ba", z="ba")).score
    assert b > a


def test_copying_a_verdict_does_not_make_it_surer_than_more_judges_would():
    copied = ahead(fit(written(x="ab " * 20, y="ab " * 20)).draws(0))[0, 1]
    assert copied < ahead(fit(written(v="ab", x="ab", y="ab", z="ab")).draws(0))[0, 1]


def test_an_unbeaten_item_is_first_with_a_finite_score():
    score = fit(written(w="ab", x="ab", y="bc", z="cb")).score
    assert np.isfinite(score).all()
    assert score.argmax() == 0


def test_lone_items_count_only_as_the_top_of_a_list():
    whole = {"u": "abc", "v": "bac", "w": "cab"}
    frame = written(**whole, x="c", y="c", z="c")
    assert fit(frame).score == pytest.approx(fit(written(**whole)).score, abs=0.02)
    assert fit(frame, "last").score.argmax() == 2


def test_groups_that_were_never_compared_are_ordered_within_only():
    found = fit(written(u="ab", v="ab", w="ba", x="cd", y="cd", z="dc"))
    a, b, c, d = found.score
    assert a == c > b == d
    assert ahead(found.draws(0))[0, 2] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("judges", "tied"),
    [
        ({"x": "abc", "y": "cba"}, [0, 2]),
        ({"x": "ab bc ca"}, [0, 1, 2]),
        ({"x": "ab=c=d", "y": "ab=c=d"}, [1, 2, 3]),
        ({"x": "a=bc=d", "y": "a=bc=d a=bc=d"}, [0, 1]),
        ({"x": "a=b", "y": "a=b"}, [0, 1]),
    ],
)
def test_items_that_the_rankings_treat_alike_are_tied(judges, tied):
    assert len(set(fit(written(**judges)).score[tied])) == 1


def test_draws_weaken_a_win():
    clear, drawn = (fit(written(w="ab", x="ab", y=v, z=v)).draws(0) for v in ("ab", "a=b"))
    assert 0.5 < ahead(drawn)[0, 1] < ahead(clear)[0, 1]


def test_unanimous_judges_are_believed():
    found = fit(written(**{f"j{n}": "abcdef abcdef" for n in range(10)}))
    assert found.diagnostics["converged"]
    assert np.diagonal(ahead(found.draws(0)), 1).min() > 0.97


def test_one_verdict_on_each_question_still_counts():
    rows = [(q, q % 50, item, rank) for q in range(2000) for item, rank in (("a", 1), ("b", 2))]
    frame = pl.DataFrame(rows, ["question", "judge", "item", "rank"], orient="row")
    draws = pl.when(pl.col("question") % 5 == 4).then(1).otherwise("rank")
    found = fit(frame.with_columns(rank=draws))
    assert 0.65 < ahead(found.draws(0))[0, 1] < 0.85


KINDS = {
    "no repeats": {"repeats": 1},
    "ties": {"tier": 1.0},
    "top three": {"top": 3},
    "subsets": {"questions": 2, "items": 50, "judges": 100, "subset": 5, "repeats": 1},
    "pairs": {"questions": 3, "items": 40, "judges": 3, "subset": 2, "tasks": 400, "repeats": 1},
    "draws": {"questions": 3, "items": 30, "subset": 2, "tasks": 80, "repeats": 1, "tier": 1.0},
    "both orders": {"questions": 200, "items": 2, "position_bias": 1.0, "swapped": True},
    "no noise": {"noise": 0.0, "repeats": 4},
    "strong position bias": {"position_bias": 4.0},
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_converges_and_covers(kind):
    study = simulate(0, **KINDS[kind])
    found = fit(study.frame)
    assert found.diagnostics["converged"]
    assert share_reversed(found.score, study.location) < 0.2
    assert rank_coverage(found, study.location) > 0.95 - 2.5 * np.sqrt(0.0475 / study.location.size)


def test_uneven_repeats_that_skip_items_still_show_the_noise():
    study = simulate(0, questions=30, repeats=3, noise=0.1, alike=True)
    kept = (pl.col("repeat") == 1) | (pl.col("judge") > "j0003")
    judges = fit(study.frame.filter(kept).sample(fraction=0.95, seed=0)).judges()
    assert np.isnan(judges["noise"][:4]).all()
    assert judges["noise"][4:] == pytest.approx(0.1, rel=0.3)


def test_one_judge_with_repeats_beats_one_of_their_answers():
    study = simulate(0, questions=30, judges=1, repeats=5, bias=0.0, alike=True)
    found, once = fit(study.frame), fit(study.frame.filter(repeat=1))
    errors = [share_reversed(each.score, study.location) for each in (found, once)]
    assert errors[0] < 0.7 * errors[1]
    assert "Add a second judge" in found.warnings[0]
    assert np.isnan(found.judges()["bias"][0])


def test_five_thousand_items():
    study = simulate(0, questions=1, items=5000, judges=4, repeats=2)
    found = fit(study.frame)
    assert found.diagnostics["converged"]
    assert found.judges()["noise"] == pytest.approx(study.noise, rel=0.1)
    assert found.judges()["bias"] == pytest.approx(study.bias, rel=0.1)


def test_names_and_row_order_change_nothing():
    frame = simulate(0, questions=3, position_bias=1.0).frame
    reverse = [
        (-pl.col(name).str.slice(1).cast(int) + 9999).cast(str)
        for name in ("question", "judge", "item")
    ]
    found, renamed = (
        fit(frame),
        fit(frame.with_columns(reverse).sample(fraction=1, shuffle=True, seed=0)),
    )
    assert renamed.score[::-1] == pytest.approx(found.score, abs=1e-4)
    assert renamed.judges()["weight"][::-1] == pytest.approx(found.judges()["weight"], rel=1e-3)


def test_threads_and_blocks_change_nothing(monkeypatch):
    frame = simulate(0, position_bias=1.0).frame
    whole = fit(frame).score
    monkeypatch.setattr(solver, "_ROWS_PER_BLOCK", 500)
    monkeypatch.setattr(blocks, "_ROWS_PER_TASK", 200)
    scores = []
    for threads in "14":
        monkeypatch.setenv("REJUDGE_THREADS", threads)
        scores.append(fit(frame).score.tolist())
    assert scores[0] == scores[1]
    assert scores[0] == pytest.approx(whole, abs=1e-6)


def test_a_warm_start_reaches_the_same_answer():
    frame = simulate(0).frame
    first = fit(frame)
    again = fit(frame, warm_start=first.warm_start)
    assert again.score == pytest.approx(first.score, abs=0.01)
    other_judges = fit(frame.filter(pl.col("judge") > "j0001"), warm_start=first.warm_start)
    assert other_judges.diagnostics["converged"]


def test_predictions_match_new_answers():
    study = simulate(0, questions=100, judges=8, repeats=1)
    found = fit(study.frame.filter((pl.col("judge") > "j0000") | (pl.col("question") < "q0050")))
    pairs = np.arange(500, 1000).reshape(-1, 2)
    new = study.frame.filter(judge="j0000").sort("question", "item")["rank"].to_numpy()[pairs]
    chance = found.predict(np.zeros(len(pairs), int), pairs)
    hit, given = (chance > 0.5) == (new[:, 0] < new[:, 1]), np.maximum(chance, 1 - chance)
    assert hit.mean() == pytest.approx(given.mean(), abs=3 * np.sqrt(0.16 / len(pairs)))
    anyone = np.full(len(pairs), -1)
    assert found.predict(anyone, pairs) == pytest.approx(1 - found.predict(anyone, pairs[:, ::-1]))


def test_the_estimates_have_the_variance_of_the_draws():
    found = fit(simulate(0).frame, panel=False)
    assert found.estimates().variance[:10] == pytest.approx(found.draws(0).var(axis=0), rel=0.2)


def test_a_fit_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(solver, "_MOST_ROUNDS", 3)
    monkeypatch.setattr(solver, "_FEWEST_ROUNDS", 3)
    found = fit(simulate(0, noise=0.1, bias=0.1).frame)
    assert not found.diagnostics["converged"]
    assert "did not converge" in found.warnings[-1]


_ANSWER = st.dictionaries(st.sampled_from("abcde"), st.integers(1, 4), min_size=2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("pq"), st.sampled_from("xyz"), _ANSWER), min_size=1))
def test_any_rankings_give_finite_answers(answers):
    rows = [
        (question, judge, repeat, item, rank, shown)
        for repeat, (question, judge, answer) in enumerate(answers, 1)
        for shown, (item, rank) in enumerate(answer.items(), 1)
    ]
    names = ["question", "judge", "repeat", "item", "rank", "shown"]
    found = fit(pl.DataFrame(rows, names, orient="row"))
    judges = found.judges()
    assert found.diagnostics["converged"]
    assert np.isfinite(found.draws(0)).all()
    assert not np.any((judges["weight_low"] > judges["weight"]) | np.isinf(judges["weight_high"]))
