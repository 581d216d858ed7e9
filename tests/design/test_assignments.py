from collections import Counter

import numpy as np
import polars as pl
import pytest
from command_line import run
from hypothesis import given, settings
from hypothesis import strategies as st

import rejudge


def analysts(result):
    return result.assignments.filter(pl.col("reviews").is_null()).join(result.roster, on="judge")


def assert_sound(result):
    work = result.assignments
    assert not work.select("document", "judge").is_duplicated().any()
    for _, loads in result.loads.group_by("role"):
        assert np.ptp(loads["documents"].to_numpy()) <= 1
    coded = set(analysts(result).select("document", "judge").iter_rows())
    for document, reviews in work.drop_nulls("reviews").select("document", "reviews").iter_rows():
        assert all((document, judge) in coded for judge in reviews.split(";"))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 40), st.integers(1, 9), st.integers(0, 5), st.data())
def test_crossed_fits_any_size_with_even_loads(documents, judges, reviewers, data):
    per_document = data.draw(st.integers(1, judges))
    levels = data.draw(st.lists(st.sampled_from("abc"), min_size=judges, max_size=judges))
    result = rejudge.design(
        documents=documents,
        judges=pl.DataFrame({"judge": [f"j{n}" for n in range(judges)], "site": levels}),
        reviewers=reviewers,
        per_document=per_document,
    )
    assert_sound(result)
    assert (
        analysts(result)["document"].value_counts()["count"].to_list() == [per_document] * documents
    )


def test_crossed_varies_experience_within_every_document():
    result = rejudge.design(documents=50, judges=12, reviewers=4)
    kinds = analysts(result).group_by("document").agg(pl.col("experience").n_unique())
    assert set(kinds["experience"]) == {2}


@pytest.mark.parametrize(
    ("documents", "judges", "reviewers"), [(24, 12, 4), (6, 3, 2), (72, 18, 6)]
)
def test_king_is_the_papers_figure(documents, judges, reviewers):
    result = rejudge.design(documents=documents, judges=judges, reviewers=reviewers, scheme="king")
    assert_sound(result)
    teams, checks = set(), Counter()
    for _, work in result.assignments.join(result.roster, on="judge").group_by("document"):
        team, reviews = work.filter(pl.col("reviews").is_null()), work.drop_nulls("reviews")
        assert team.height == 3
        assert team["experience"].n_unique() == reviews["experience"].n_unique() == 1
        reviewed = sorted(reviews["reviews"].str.split(";").to_list(), key=len)
        assert [len(names) for names in reviewed] == [1, 2]
        assert sorted(reviewed[0] + reviewed[1]) == sorted(team["judge"])
        teams.add(frozenset(team["judge"]))
        checks.update(reviews.select("judge", "reviews").iter_rows())
    assert len(teams) == judges // 3
    assert set(checks.values()) == {documents // (2 * judges)}


def test_king_crosses_analysts_experience_with_reviewers():
    result = rejudge.design(documents=24, judges=12, reviewers=4, scheme="king")
    level = dict(result.roster.iter_rows())
    checks = result.assignments.filter(~pl.col("reviews").str.contains(";"))
    cells = Counter((level[a], level[b]) for a, b in checks.select("judge", "reviews").iter_rows())
    assert sorted(cells.values()) == [6, 6, 6, 6]


def test_an_impossible_design_names_sizes_that_work():
    done = run("design", "--documents", 25, "--judges", 11, "--reviewers", 4, "--scheme", "king")
    assert done.status == 2
    assert "24 or 48 documents with 12 judges and 4 reviewers" in done.err
    with pytest.raises(rejudge.InputError, match="--judges 4, or --per-document 2"):
        rejudge.design(documents=10, judges=2, per_document=4)


def test_planted_repeats_come_well_after_the_first_look():
    work = rejudge.design(documents=100, judges=6, repeats=0.1).assignments
    again = work.filter(repeat=2).join(work.filter(repeat=1), on=["document", "judge"])
    assert set(again["judge"].value_counts()["count"]) == {5}
    assert (again["order"] - again["order_right"]).min() >= 8


def test_the_seed_decides_and_the_order_of_rows_does_not():
    judges = pl.DataFrame({"judge": list("abcdef"), "experience": list("xxxyyy")})
    first = rejudge.design(documents=20, judges=judges).assignments
    assert first.equals(rejudge.design(documents=20, judges=judges.reverse()).assignments)
    assert not first.equals(rejudge.design(documents=20, judges=judges, seed=1).assignments)


def test_a_name_listed_twice_is_refused(tmp_path):
    (tmp_path / "people.csv").write_text("judge,experience\na,high\nb,low\na,low\n")
    done = run("design", "--documents", 5, "--judges", tmp_path / "people.csv")
    assert done.status == 2
    assert "people.csv, row 4: 'a' is listed twice" in done.err


def test_a_width_without_a_pilot_is_the_binomial_worst_case():
    assert rejudge.design(judges=4, width=0.1).settings["documents"] == 385


def test_the_size_from_a_pilot_gives_about_that_width():
    pilot = rejudge.simulate("codings", documents=1500, judges=60, experience_effect=0)
    sized = rejudge.design(judges=20, width=0.09, pilot=pilot.codings, truth=pilot.truth)
    rates = []
    for seed in range(60):
        study = rejudge.simulate(
            "codings",
            documents=sized.settings["documents"],
            judges=20,
            experience_effect=0,
            seed=seed,
        )
        true = study.truth.drop_nulls()
        rates.append(study.codings.join(true, on=["document", "code"]).height / (3 * true.height))
    # The spread of 60 rates is itself uncertain by 1 / sqrt(2 * 59), or 9%.
    assert 2 * 1.96 * np.std(rates, ddof=1) == pytest.approx(0.09, rel=0.27)
