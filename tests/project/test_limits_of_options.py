"""The limits in docs/scaling.md that are not those of a file: each is tried from the outside."""

import socket

import polars as pl
import pytest

import rejudge

LABELS = pl.DataFrame(
    {
        "document": [f"d{n // 3}" for n in range(36)],
        "judge": ["ann", "bob", "cy"] * 12,
        "label": ["x", "x", "y", "y", "y", "y"] * 6,
    }
)
TRUTH = {f"d{n}": ["xy"[n % 2]] for n in range(12)}
BATTLES = pl.DataFrame(
    {"question": ["p", "q"], "judge": "ann", "left": "a", "right": "b", "label": "a"}
)
RATINGS = pl.DataFrame({"document": "d", "system": ["a", "b"], "judge": "ann", "rating": [2, 3]})


def names(stem, count):
    return [f"{stem}{n}" for n in range(count)]


def prices(count):
    return pl.DataFrame({"judge": ["ann", *names("j", count - 1)], "cost": 1.0})


def with_numbers(frame, headers):
    return frame.with_columns(pl.Series(header, [10.5, 20.5]) for header in headers)


def rated(**columns):
    return pl.DataFrame({"document": "d", "judge": "ann", "rating": 3, **columns})


def battles_of(count):
    systems = names("s", count)
    return pl.DataFrame(
        {"question": systems[1:], "judge": "ann", "left": "s0", "right": systems[1:], "label": "s0"}
    )


def wide_board():
    """Few rows, but 2,000 systems and 25,001 prompts."""
    return rated(document=names("d", 25_001), system=(names("s", 2000) * 13)[:25_001])


PAST = {
    "variables rated": ("1,000 variables", lambda: rejudge.rate(rated(variable=names("v", 1001)))),
    "variables coded": (
        "1,000 variables",
        lambda: rejudge.code(
            LABELS.join(pl.DataFrame({"variable": names("v", 1001)}), how="cross")
        ),
    ),
    "systems ranked": ("2,000", lambda: rejudge.rank(battles_of(2001), leaderboard=True)),
    "systems rated": ("2,000", lambda: rejudge.rate(rated(system=names("s", 2001)))),
    "prompts times systems": ("50,000,000", lambda: rejudge.rate(wide_board())),
    "covariates of ratings": ("200", lambda: rejudge.rate(with_numbers(RATINGS, names("c", 201)))),
    "covariates of pairs": (
        "200",
        lambda: rejudge.rank(with_numbers(BATTLES, names("left_c", 201) + names("right_c", 201))),
    ),
    "control": ("--control .* 20 ", lambda: rejudge.rank(BATTLES, control=names("c", 21))),
    "require": ("--require .* 1,000", lambda: rejudge.rate(RATINGS, require=["a > b"] * 1001)),
    "where": (
        "--where .* 100,000",
        lambda: rejudge.code(LABELS, where={"document": names("d", 100_001)}),
    ),
    "prices for next": ("--prices .* 10,000", lambda: rejudge.next(LABELS, prices=prices(10_001))),
    "prices for plan": (
        "--prices .* 1,000",
        lambda: rejudge.plan(LABELS, truth=TRUTH, prices=prices(1001)),
    ),
    "count": ("--count .* 1,000,000", lambda: rejudge.next(LABELS, count=1_000_001)),
    "verify": ("only 12 documents", lambda: rejudge.next(LABELS, verify=13)),
    "most repeats": ("1,000", lambda: rejudge.next(LABELS, most_repeats=1001)),
    "top": ("--top .* 1,000,000", lambda: rejudge.rate(RATINGS, top=1_000_001)),
    "searches": (
        "10,000",
        lambda: rejudge.search(
            LABELS, truth=TRUTH, queries=pl.DataFrame({"query": ["x"] * 10_001})
        ),
    ),
    "design": ("5,000,000", lambda: rejudge.design(documents=10**9, judges=6)),
    "people": ("100,000", lambda: rejudge.design(documents=10, judges=100_001)),
    "simulated rankings": ("20,000,000", lambda: rejudge.simulate("rankings", questions=10**9)),
    "simulated codings": ("1,000,000", lambda: rejudge.simulate("codings", documents=500_000)),
    "simulated ratings": ("20,000,000", lambda: rejudge.simulate("ratings", documents=10**7)),
    "simulated variables": ("1,000", lambda: rejudge.simulate("ratings", variables=1001)),
    "simulated systems": ("2,000", lambda: rejudge.simulate("ratings", systems=2001)),
}


@pytest.mark.parametrize("name", PAST)
def test_input_past_a_limit_is_refused_and_the_limit_is_named(name):
    said, call = PAST[name]
    with pytest.raises(rejudge.InputError, match=said):
        call()


def test_many_values_of_where_are_each_matched_exactly_or_else_loosely():
    wanted = ["d1", "D2", " d3", *names("absent", 5000)]
    read = rejudge.convert(LABELS, where={"document": wanted}, quiet=True)
    assert set(read.codings["document"]) == {"d1", "d2", "d3"}


def study(folder, url, *, models=1, repeats=1, prompts=1, answers=2):
    question = pl.DataFrame({"question": pl.int_range(prompts, eager=True)})
    question.with_columns(prompt=pl.lit("Why?")).write_csv(folder / "prompts.csv")
    texts = pl.DataFrame({"item": names("s", answers), "text": names("Because ", answers)})
    question.join(texts, how="cross").write_csv(folder / "answers.csv")
    text = f'kind = "rankings"\ntitle = "T"\nrepeats = {repeats}\n'
    text += 'prompts = "prompts.csv"\nanswers = "answers.csv"\n'
    for judge in names("m", models):
        text += f'[[models]]\njudge = "{judge}"\nmodel = "m"\nbase_url = "{url}"\n'
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.mark.parametrize(
    ("size", "said"),
    [
        ({"models": 201}, "200 models"),
        ({"prompts": 200_001}, "200,000"),
        ({"prompts": 5001, "answers": 200}, "1,000,000"),
        ({"answers": 201}, "200 answers"),
        ({"models": 200, "repeats": 10, "prompts": 1001}, "2,000,000 judgments"),
    ],
)
def test_a_study_past_a_limit_is_refused(tmp_path, size, said):
    # The port is this test's own, and nothing is sent to it.
    with socket.socket() as own, pytest.raises(rejudge.InputError, match=said):
        own.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{own.getsockname()[1]}/v1"
        rejudge.ask(study(tmp_path, url, **size), dry_run=True)
