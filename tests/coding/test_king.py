"""The indexing paper's variance of consistency, against its tables and by enumeration."""

from itertools import product
from math import comb

import numpy as np
import pytest
from coding.plain import analysed, by, written
from pytest import approx

from rejudge._codings.agreement import king

RATES = np.arange(1, 10) / 10
TABLE_7 = {
    3: [1.18, 1.33, 1.46, 1.57, 1.67, 1.75, 1.82, 1.89, 1.95],
    4: [1.36, 1.67, 1.92, 2.14, 2.33, 2.50, 2.65, 2.78, 2.90],
    5: [1.55, 2.00, 2.39, 2.71, 3.00, 3.25, 3.47, 3.67, 3.84],
    6: [1.73, 2.33, 2.85, 3.29, 3.67, 4.00, 4.29, 4.56, 4.79],
    7: [1.91, 2.67, 3.31, 3.86, 4.33, 4.75, 5.12, 5.44, 5.74],
    8: [2.09, 3.00, 3.77, 4.43, 5.00, 5.50, 5.94, 6.33, 6.68],
}
EFFICIENCY = {
    6: [2.9, 2.2, 1.8, 1.5, 1.4, 1.3, 1.2, 1.1, 1.0],
    12: [3.9, 2.5, 2.0, 1.6, 1.4, 1.3, 1.2, 1.1, 1.1],
}


# A few printed cells are off by one in their last digit.
@pytest.mark.parametrize("judges", TABLE_7)
def test_adjustment_factors_are_table_7(judges):
    assert king.adjustment_factor(RATES, judges) == approx(TABLE_7[judges], abs=0.01)


@pytest.mark.parametrize("judges", EFFICIENCY)
def test_relative_efficiency_is_the_papers(judges):
    assert king.relative_efficiency(RATES, judges) == approx(EFFICIENCY[judges], abs=0.1)


@pytest.mark.parametrize(("judges", "rate"), [(2, 0.5), (3, 0.1), (4, 0.3), (6, 0.8)])
def test_the_variance_is_that_of_one_document_by_enumeration(judges, rate):
    votes = np.array([sum(choices) for choices in product([0, 1], repeat=judges)])
    chance = rate**votes * (1 - rate) ** (judges - votes)
    both = votes * (votes - 1) / 2
    either = both + votes * (judges - votes)
    residual = both - (chance @ both) / (chance @ either) * either
    expected = chance @ residual**2 / (chance @ either) ** 2
    found = king.consistency_variance(np.array([rate]), judges, comb(judges, 2))
    assert found == approx([expected])


def simulated(chance):
    chosen = np.random.default_rng(0).random(chance.shape) < chance
    work = written(*("|".join("x" * int(one) for one in row) for row in chosen))
    return by(analysed(work).king_variance, "code")["x"]


def test_it_agrees_with_the_documents_own_where_its_assumption_holds():
    row = simulated(np.full((2000, 4), 0.3))
    assert row["variance"] == approx(0.00032 * 200 / 2000, rel=0.05)
    assert row["document_variance"] == approx(row["variance"], rel=0.15)
    assert row["adjustment_factor"] == approx(1.92, abs=0.03)


def test_it_is_far_too_small_where_a_code_belongs_to_some_documents():
    present = np.arange(2000)[:, None] < np.full(4, 600)
    row = simulated(np.where(present, 0.86, 0.01))
    assert row["document_variance"] / row["variance"] == approx(4.6, rel=0.15)
