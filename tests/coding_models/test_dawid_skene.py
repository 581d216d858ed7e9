"""The classic model, against its definition and its paper."""

import numpy as np
import polars as pl
import pytest
from coding_models.panels import World, code, coding, frame, written
from shared_data import shared


def by_definition(given, steps):
    """`given` is documents by judges by labels: how often each was said."""
    belief = given.sum(axis=1) / given.sum(axis=(1, 2))[:, None]
    for _ in range(steps):
        counts = np.einsum("dk,djl->jkl", belief, given) + 1e-12
        rates = counts / counts.sum(axis=2, keepdims=True)
        belief = belief.mean(axis=0) * (rates ** given[:, :, None]).prod(axis=(1, 3))
        belief /= belief.sum(axis=1, keepdims=True)
    return belief


@pytest.mark.parametrize("single", [True, False])
def test_probabilities_follow_the_definition(single):
    world = World.of(200, single=single, codes=4)
    answers = np.stack([world.look(hit, 0.1) for hit in (0.6, 0.7, 0.8, 0.7, 0.6)], axis=1)
    answers[::3, 0] = False
    rows = [world.rows(f"j{n}", answers[:, n]) for n in range(5)]
    seen = np.ones((200, 5, 1))
    seen[::3, 0] = 0
    rows[0] = rows[0].filter(pl.col("document").str.slice(1).cast(int) % 3 > 0)
    result = code(pl.concat(rows), method="dawid-skene")
    steps = result.diagnostics["steps"] + 1
    if single:
        expected = by_definition(answers * seen, steps)
    else:
        both = (np.stack([~answers[..., c], answers[..., c]], axis=2) * seen for c in range(4))
        expected = np.column_stack([by_definition(given, steps)[:, 1] for given in both])
    place = result.votes.select(pl.col("document", "code").str.slice(1).cast(int)).to_numpy()
    assert result.votes["probability"].to_numpy() == pytest.approx(expected[*place.T], abs=1e-5)


def test_the_anesthesia_example():
    result = code(shared("data/single/anesthesia/codings.csv"), method="dawid-skene")
    shares = result.votes.group_by("code").agg(pl.col("probability").sum() / 45).sort("code")
    assert shares["probability"].to_list() == pytest.approx([0.40, 0.42, 0.11, 0.07], abs=0.006)
    first = result.tables["confusion"].filter(judge="j001")["probability"].to_numpy()
    published = [[0.89, 0.11, 0, 0], [0.07, 0.88, 0.05, 0], [0, 0.34, 0.66, 0], [0, 0, 0.56, 0.44]]
    assert first[4:] == pytest.approx(np.ravel(published[1:]), abs=0.006)
    # The first row is apart by one of its 54 ratings.
    assert first[:4] == pytest.approx(published[0], abs=1 / 54)
    assert any("90 repeats" in warning for warning in result.warnings)


def test_reviews_are_left_out_with_a_warning():
    codings = written("a|a|b", "b|b|b", "a|a|a")
    reviewed = pl.concat([codings, frame(coding("d0", "v", "b", reviews="j0"))])
    plain, result = (code(source, method="dawid-skene") for source in (codings, reviewed))
    assert result.merged.equals(plain.merged)
    assert any("left out 1 review" in warning for warning in result.warnings)
