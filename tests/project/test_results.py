"""Results are typed by verb, and can be pickled."""

import pickle
from pathlib import Path

import pytest

import rejudge

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CODINGS = {"source": EXAMPLES / "codings/codings.csv", "truth": EXAMPLES / "codings/truth.csv"}
CALLS = {
    "rank": {
        "source": EXAMPLES / "llm/rankings.csv",
        "truth": EXAMPLES / "llm/truth.csv",
        "leaderboard": True,
        "compare": "none",
    },
    "code": {**CODINGS, "judges": EXAMPLES / "codings/judges.csv"},
    "rate": {
        "source": EXAMPLES / "ratings/llm/ratings.csv",
        "truth": EXAMPLES / "ratings/llm/truth.csv",
    },
    "next": {"source": CODINGS["source"], "count": 5, "verify": 20},
    "search": CODINGS,
    "plan": CODINGS,
    "design": {"documents": 24, "judges": 6},
    "convert": {"source": CODINGS["source"]},
    "simulate": {"kind": "rankings"},
}


@pytest.fixture(scope="module", params=CALLS)
def result(request):
    return getattr(rejudge, request.param)(**CALLS[request.param], quiet=True)


def test_every_table_is_declared(result):
    assert type(result) is getattr(rejudge, type(result).__name__)
    assert set(result.tables) <= set(type(result).__annotations__)


def test_a_pickled_result_is_whole(result):
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is type(result)
    assert (copy.findings, copy.warnings, copy.notes, copy.settings, copy.diagnostics) == (
        result.findings,
        result.warnings,
        result.notes,
        result.settings,
        result.diagnostics,
    )
    assert list(copy.tables) == list(result.tables)
    assert all(copy.tables[name].equals(frame) for name, frame in result.tables.items())


def test_a_missing_table_names_those_that_there_are(result):
    with pytest.raises(AttributeError, match=next(iter(result.tables))):
        _ = result.concensus
