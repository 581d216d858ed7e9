"""Shared error, and learning from a truth."""

import json

import numpy as np
import polars as pl
import pytest
from hierarchical.studies import ranked

import rejudge


def study(*, shared=0.0, error=(1.0,) * 8, expert=False, questions=40, items=6):
    random = np.random.default_rng(0)
    location = random.normal(size=(questions, items))
    noise = np.array(error)[:, None, None] * random.normal(size=(len(error), questions, items))
    values = location + shared * random.normal(size=location.shape) + noise
    if expert:
        values[0] = location + noise[0] / 4
    return ranked(values), ranked(location[None]).drop("judge")


def rank(frame, truth=None, **options):
    scored = {} if truth is None else {"truth": truth, "compare": "none"}
    return rejudge.rank(frame, quiet=True, **scored, **options)


@pytest.mark.parametrize("method", ["hierarchical", "plackett-luce"])
def test_intervals_allow_for_shared_error_and_opinion_removes_it(method):
    frame, truth = study(shared=0.5, error=(1.0,) * 60, questions=20, items=10)
    about_truth, opinion = (rank(frame, truth, method=method, opinion=x) for x in (False, True))
    assert about_truth.accuracy["coverage"][0] > 0.9 > opinion.accuracy["coverage"][0]
    for end in ("rank_low", "rank_high"):
        # The judges are equally good, so it hardly matters whether they are weighed.
        both = about_truth.consensus.join(opinion.consensus, ["question", "item"])
        assert (both[f"panel_{end}"] == both[f"{end}_right"]).mean() > 0.85
        assert opinion.consensus[f"panel_{end}"].to_list() == opinion.consensus[end].to_list()


def test_a_truth_measures_the_shared_error():
    def measured(shared):
        found = rank(*study(shared=shared, error=(0.5,) * 20), learn=True).diagnostics
        assert not found["learnt"]["follows"]
        return found["shared_error"]["sd"]

    assert measured(0.0) < 0.1
    assert measured(1.0) == pytest.approx(1.0, rel=0.3)


@pytest.mark.parametrize(("questions", "items"), [(200, 2), (1, 120)])
def test_learning_follows_a_judge_who_beats_the_panel(questions, items):
    frame, truth = study(shared=2.0, expert=True, questions=questions, items=items)
    some = truth.filter(pl.col("question") < "q0100", pl.col("item") < "i0060")
    plain, learnt = rank(frame, some), rank(frame, some, learn=True)
    assert plain.diagnostics["advice"]["best_judge"] == "j0000"
    assert plain.diagnostics["advice"]["best_judge_is_better"]
    assert plain.diagnostics["advice"]["learn_is_better"]
    assert learnt.diagnostics["learnt"]["follows"] == ["j0000"]
    assert learnt.judges.sort("weight")["judge"][-1] == "j0000"
    json.dumps([dict(plain.diagnostics), dict(learnt.diagnostics)], allow_nan=False)
    rest = learnt.consensus.join(
        truth.join(some, ["question", "item"], "anti"), ["question", "item"]
    )
    assert np.corrcoef(rest["rank"], rest["rank_right"])[0, 1] > 0.7


def test_equal_judges_get_no_advice():
    advice = rank(*study()).diagnostics["advice"]
    assert not advice["learn_is_better"]
    assert not advice["best_judge_is_better"]


def test_a_questions_own_truth_does_not_move_its_scores():
    frame, truth = study(shared=2.0, expert=True)
    turned = pl.when(question="q0003").then(7 - pl.col("rank")).otherwise("rank")
    results = (rank(frame, each, learn=True) for each in (truth, truth.with_columns(rank=turned)))
    one, other = (result.consensus.filter(question="q0003")["score"] for result in results)
    assert one.to_list() == pytest.approx(other.to_list())


def test_a_truth_that_orders_nothing_teaches_nothing():
    frame, truth = study(questions=2)
    learnt = rank(frame, truth.with_columns(rank=1), learn=True)
    assert learnt.consensus.equals(rank(frame).consensus)
