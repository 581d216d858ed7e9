"""Reading a search, and refusing one."""

import polars as pl
import pytest
from command_line import run
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.pilots import EXAMPLES

import rejudge
from rejudge._planning.search.diagram import diagram
from rejudge._planning.search.syntax import Operation, SearchError, parse, written

NAMES = ["a", "b", "c", "App crash", "R AND D", "fees (late)", 'say "no"', "O'Neil", "not"]
CODES = {name: number for number, name in enumerate(NAMES)}


def both(*operands):
    return Operation("AND", operands)


def negated(operand):
    return Operation("NOT", (operand,))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a OR b AND NOT c", Operation("OR", (0, both(1, negated(2))))),
        ("(a or b)and c", both(Operation("OR", (0, 1)), 2)),
        ("a NOT b", both(0, negated(1))),
        ("App crash AND a", both(3, 0)),
        ('"R AND D" AND "fees (late)"', both(4, 5)),
        ("R AND D", 4),
        ("fees (late)", 5),
        ("fees (late) AND NOT (R AND D)", both(5, negated(4))),
        ("“App crash” AND 'a'", both(3, 0)),
        ("O'Neil AND a", both(7, 0)),
    ],
)
def test_a_search_means_what_it_says(text, tree):
    assert parse(text, CODES) == tree


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a AND", "position 6, the search ends"),
        ("a AND OR b", "position 7, 'OR' stands where a code should"),
        ("a AND (b OR c", "position 7, a bracket is never closed"),
        ("a OR b)", "position 7, a bracket closes"),
        ('a OR "b', "position 6, a quotation mark is never closed"),
        ("(a) (b)", "position 5, AND or OR is missing"),
        ("a b", "position 1, 'a b' is not a code. Join codes"),
        ("a AND app crsh", "position 7, 'app crsh' is not a code. Did you mean 'App crash'?"),
        ("()", "position 2"),
        ("(" * 3000 + "a" + ")" * 3000, "nest over 50 deep"),
        ("NOT " * 2000 + "a", "nest over 50 deep"),
        (" OR ".join("a" * 500), "limit of 200 codes"),
        ("a" * 1_000_000, "the limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_position(text, message):
    with pytest.raises(SearchError) as caught:
        parse(text, CODES)
    assert message in str(caught.value)


def test_a_search_whose_diagram_would_explode_is_refused():
    codes = {f"x{number}": number for number in range(60)}
    every = " AND ".join(codes)
    pairs = " OR ".join(f"(x{number} AND x{number + 30})" for number in range(30))
    with pytest.raises(SearchError, match="too tangled"):
        diagram(parse(f"({every}) OR {pairs}", codes))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("aAND OR()\"'“”\\", min_size=1, max_size=10))
def test_any_code_can_be_written_and_any_text_is_read_or_refused(name):
    assert parse(f"NOT {written(name)}", {name: 0}) == negated(0)
    try:
        assert diagram(parse(name, CODES)).nodes
    except SearchError as error:
        assert "position" in str(error)


def test_the_command_names_the_file_and_the_row(tmp_path):
    queries = tmp_path / "queries.csv"
    queries.write_text("query\nLogin\nLogin AND Logn\n")
    folder = EXAMPLES / "codings"
    arguments = ["--truth", folder / "truth.csv", "--queries", queries, "--out", tmp_path / "out"]
    done = run("search", folder / "codings.csv", *arguments)
    assert done.status == 2
    for part in ("queries.csv, row 3", "position 11", "Did you mean 'Login'?"):
        assert part in done.err
    assert not (tmp_path / "out").exists()


def test_too_many_searches_are_refused():
    folder = EXAMPLES / "codings"
    queries = pl.DataFrame({"query": ["Login"] * 10_001})
    with pytest.raises(rejudge.InputError, match="10,001 searches"):
        rejudge.search(folder / "codings.csv", truth=folder / "truth.csv", queries=queries)
