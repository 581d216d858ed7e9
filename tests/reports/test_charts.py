"""Charts keep their scale and their labels whatever the data."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

from rejudge._report import charts
from rejudge._report.charts.labels import placed, text_width
from rejudge._report.charts.scale import span


def test_one_extreme_judge_leaves_the_axis_and_keeps_their_number():
    frame = pl.DataFrame({"judge": list("abcde"), "noise": [0.5, 0.7, 0.9, 1.1, 250.0]})
    assert span(frame, "noise").high < 2
    chart = charts.intervals(frame, label="judge", value="noise", title="Noise")
    drawn = charts.styled(chart).to_json()
    assert "triangle-right" in drawn
    assert '"250.0"' in drawn


@pytest.mark.parametrize("values", [[0.84, 0.65, 0.53, 0.51, 0.3], [1, 1, 1, 1, 9], [1, 2, 900]])
def test_an_ordinary_leader_stays_on_the_axis(values):
    reach = span(pl.DataFrame({"score": values}), "score")
    assert reach.low <= min(values)
    assert reach.high >= max(values)


def test_labels_of_crowded_dots_do_not_meet():
    dots = [tuple(dot) for dot in np.random.default_rng(0).normal(130, 12, (10, 2))]
    labels = placed([f"majority-{n}" for n in range(10)], dots, (316, 260))
    assert len(labels) == 10
    for one, other in combinations(labels, 2):
        across, down = np.abs(np.subtract(one.centre, other.centre))
        assert across >= text_width(one.text) or down >= 12
