"""New assignments for a study that is under way."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rejudge
from rejudge._io.study_database import StudyAssignments
from rejudge._planning.design.analysis import Staff
from rejudge._planning.design.extension import extend_design

KEYS = ["document", "judge", "reviews", "repeat"]


def people(*names):
    return pl.DataFrame({"judge": names}, {"judge": pl.String})


def under_way(share, seed=0, **design):
    """A design whose analysts have each done about this share of their queue."""
    tasks = rejudge.design(**{"documents": 24, "judges": 5} | design, seed=seed).assignments
    done = pl.col("order") <= share * pl.len().over("judge")
    coded = set(tasks.filter(done, pl.col("reviews").is_null()).select("document", "judge").rows())
    ready = [
        all((document, name) in coded for name in (reviews or "").split(";") if name)
        for document, reviews in tasks.select("document", "reviews").rows()
    ]
    tasks = tasks.with_columns(answered=done & pl.Series(ready)).with_columns(opened="answered")
    seen = tasks.filter("answered").drop_nulls("reviews").select("document", "judge")
    return StudyAssignments(tasks, tasks["document"].unique().sort(), seen, ())


def extended(work, *, documents=(), judges=(), reviewers=(), drop=(), per_document=None, repeats=0):
    staff = Staff(people(*judges), people(*reviewers), None)
    names = pl.Series(documents, dtype=pl.String)
    return extend_design(
        work, names, staff, drop, per_document=per_document, repeats=repeats, seed=0
    )


def name_of(work, number, *, reviewer=False):
    return (
        work.tasks.filter(pl.col("reviews").is_not_null() == reviewer)["judge"]
        .unique()
        .sort()[number]
    )


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 1), st.integers(0, 3), st.integers(0, 5), st.integers(0, 2), st.booleans())
def test_answers_are_kept_and_every_task_can_be_done(share, reviewers, new, hired, leaves):
    work = under_way(share, reviewers=reviewers, repeats=0.2)
    drop = [name_of(work, 0), *([name_of(work, 0, reviewer=True)] if reviewers else [])] * leaves
    added = {"documents": [f"new{n}" for n in range(new)], "judges": ["kim", "lee"][:hired]}
    after = extended(work, drop=drop, repeats=0.5, **added).tables["assignments"]
    answered = set(work.tasks.filter("answered").select(KEYS).rows())
    rows = set(after.select(KEYS).rows())
    assert answered <= rows
    assert not [row for row in rows - answered if row[1] in drop]
    assert not after.select("document", "judge", "repeat").is_duplicated().any()
    assert not after.select("judge", "order").is_duplicated().any()
    first = after.filter(pl.col("reviews").is_null(), repeat=1)
    assert first["document"].value_counts()["count"].to_list() == [3] * (24 + new)
    order = {row[:3]: row[3] for row in after.select("document", "judge", "repeat", "order").rows()}
    for document, judge, reviews, repeat in rows:
        assert all((document, name, None, 1) in rows for name in (reviews or "").split(";") if name)
        assert repeat == 1 or order[document, judge, 1] < order[document, judge, repeat]


def test_a_replacement_takes_over_what_the_leaver_had_not_done():
    work = under_way(0.5)
    leaver = name_of(work, 2)
    tables = extended(work, drop=[leaver], judges=["kim"]).tables
    left = work.tasks.filter(~pl.col("answered"), judge=leaver)["document"]
    assert tables["changes"].select("document", "judge", "taken_from").rows() == [
        (document, "kim", leaver) for document in left
    ]
    assert tables["assignments"].filter("dropped")["judge"].unique().to_list() == [leaver]


def test_new_documents_keep_loads_even_and_a_newcomer_gets_a_share():
    work = under_way(0.3, reviewers=2)
    tables = extended(work, documents=[f"new{n}" for n in range(13)]).tables
    assert np.ptp(tables["loads"].filter(role="analyst")["documents"].to_numpy()) <= 1
    assert tables["changes"]["reviews"].count() == 2 * 13
    waiting = extended(work, judges=["kim"]).tables["loads"].filter(role="analyst")["waiting"]
    assert np.ptp(waiting.to_numpy()) <= 2


def test_with_nobody_left_the_shortfall_is_said():
    work = under_way(0.5, judges=3)
    assert "Nobody is left" in extended(work, drop=[name_of(work, 0)]).warnings[0]


def test_unknown_and_misspelt_names_are_refused():
    work = under_way(0.5)
    with pytest.raises(rejudge.InputError, match="not in the study"):
        extended(work, drop=["nobody"])
    with pytest.raises(rejudge.InputError, match="spell the name as the study does"):
        extended(work, judges=[name_of(work, 0).upper()])
    with pytest.raises(rejudge.InputError, match="Give --extend"):
        rejudge.design(documents=3, judges=3, drop="ana")
