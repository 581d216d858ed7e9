"""A repeat is no further vote, and a review is later evidence."""

import numpy as np
import polars as pl
import pytest
from coding_models.panels import World, code, coding, f1, frame, merged, written
from polars.testing import assert_frame_equal

kinds = pytest.mark.parametrize("single", [True, False])


@pytest.mark.parametrize("extra", ["", "c"])
def test_five_repeats_lose_to_two_judges(extra):
    stubborn = [coding("d", "p", "a" + extra, repeat=n + 1) for n in range(5)]
    others = [coding("d", judge, "b" + extra) for judge in "qr"]
    assert merged(code(frame(*stubborn, *others))) == {"d": "b" + extra}


@kinds
def test_saying_the_same_again_changes_nothing(single):
    codings = World.of(100, single=single).judged(0.6, 0.8, 0.8)
    again = [codings.filter(judge="j0").with_columns(repeat=pl.lit(n)) for n in (2, 3, 4)]
    once, often = code(codings), code(pl.concat([codings, *again]))
    assert_frame_equal(once.votes, often.votes, abs_tol=1e-6)
    assert_frame_equal(*(got.judges.select("^hit_rate.*$") for got in (once, often)), abs_tol=1e-6)


@kinds
def test_repeats_show_which_of_two_judges_is_erratic(single):
    world = World.of(400, single=single)
    first, second = world.judged(0.95, 0.6), world.judged(0.95, 0.6).with_columns(repeat=pl.lit(2))
    judges = code(pl.concat([first, second])).judges
    assert judges["hit_rate_outlier"].to_list() == ["high", "low"]
    reach = (judges["hit_rate_high"] - judges["hit_rate_low"]).to_numpy()
    assert np.all(np.abs(judges["hit_rate"].to_numpy() - [0.95, 0.6]) < reach)


@pytest.mark.parametrize(
    ("work", "review"),
    [("a", "b"), ("a|a", "b"), ("a|b", "b"), ("ab", "ac"), ("ab|a", ""), ("", "a")],
)
@pytest.mark.parametrize("others", [0, 40])
def test_a_review_that_nothing_contradicts_stands(work, review, others):
    judges = work.count("|") + 1
    background = ["|".join([label] * judges) for label in "ab" * others]
    seen = ";".join(f"j{n}" for n in range(judges))
    codings = [written(work, *background), frame(coding("d0", "v", review, reviews=seen))]
    assert merged(code(pl.concat(codings)))["d0"] == review


@kinds
def test_good_reviews_improve_on_the_judges_and_on_the_reviewer(single):
    world = World.of(500, single=single)
    work = world.look(0.7)
    judges = pl.concat([world.judged(0.7, 0.7), world.rows("p", work)])
    review = world.rows("v", world.review(work, catches=0.7), reviews="p")
    together, *apart = (
        f1(code(source, truth=world.truth))
        for source in (pl.concat([judges, review]), judges, review.drop("reviews"))
    )
    assert together > max(apart)


@kinds
@pytest.mark.parametrize("reviewer", ["copies", "guesses"])
def test_a_useless_reviewer_is_no_further_judge(single, reviewer):
    world = World.of(500, single=single)
    work = world.look(0.6)
    judges = pl.concat([world.judged(0.8, 0.8), world.rows("p", work)])
    answers = work if reviewer == "copies" else world.random.permutation(work)
    reviewed = pl.concat([judges, world.rows("v", answers, reviews="p")])
    plain, result = (code(source, truth=world.truth) for source in (judges, reviewed))
    assert f1(result) > f1(plain) - 0.02
    assert result.judges.filter(judge="p")["estimated_hit_rate"].item() < 0.7


@kinds
@pytest.mark.parametrize("catches", [0.3, 0.9])
def test_rates_that_rest_on_untested_reviews_say_so(single, catches):
    world = World.of(1000, single=single)
    work = world.look(0.75)
    review = world.rows("v", world.review(work, catches=catches), reviews="p")
    result = code(pl.concat([world.rows("p", work), review]))
    judge = result.judges.row(0, named=True)
    assert judge["hit_rate_low"] < 0.75 < judge["hit_rate_high"]
    assert any("test the review" in warning for warning in result.warnings)
